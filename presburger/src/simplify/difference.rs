//! Differences of unions, and the tests that come down to an emptiness.
//!
//! With all locals of `B` known, `B = c₁ ∧ … ∧ cₙ` can be negated, and `A − B` is the disjoint union
//! of the sets `A ∧ c₁ ∧ … ∧ cₖ₋₁ ∧ ¬cₖ`.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::slice::from_ref;

use super::clusters;
use super::prune::{Setting, needed, selected};
use crate::conjunction::{
    Conjunction, Definitions, Part, Parts, Placement, Verdict, join, without_covered,
};
use crate::lexopt::{Explicit, compute_divs, explicit};
use crate::row::Row;
use crate::{Budget, Int, Result, parallel};

pub(crate) fn are_empty(parts: &[Part], budget: &Budget) -> Result<bool> {
    if parts.len() > 1 && parts.iter().any(|part| part.obviously_admits(&[])) {
        return Ok(false);
    }
    for part in parts {
        let is_empty = if parts.len() > 1 {
            part.is_empty_past_guessing(budget)
        } else {
            part.is_empty(budget)
        };
        if !is_empty? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn without_empty(parts: &[Part], budget: &Budget) -> Result<Parts> {
    let mut kept = Parts::new();
    for part in parts {
        if !part.is_empty(budget)? {
            kept.push(part.clone());
        }
    }
    Ok(kept)
}

/// The intersection of two unions over the same visible columns.
pub(crate) fn intersect(left: &[Part], right: &[Part]) -> Parts {
    let in_cluster = |left: &[Part], right: &[Part], _: &Budget| Ok(intersect_pairs(left, right));
    clusters::unite(left, right, &Budget::unlimited(), in_cluster).expect("nothing is charged")
}

pub(crate) fn are_disjoint(left: &[Part], right: &[Part], budget: &Budget) -> Result<bool> {
    clusters::all(left, right, budget, are_disjoint_in_cluster)
}

/// Whether `left` lies within `right`.
pub(crate) fn is_subset(left: &[Part], right: &[Part], budget: &Budget) -> Result<bool> {
    clusters::all(left, right, budget, is_subset_in_cluster)
}

pub(crate) fn subtract(left: &[Part], right: &[Part], budget: &Budget) -> Result<Parts> {
    clusters::unite(left, right, budget, subtract_in_cluster)
}

pub(crate) fn make_disjoint(parts: &[Part], budget: &Budget) -> Result<Parts> {
    clusters::unite(parts, parts, budget, |parts, _, budget| disjoint_in_cluster(parts, budget))
}

fn intersect_pairs(left: &[Part], right: &[Part]) -> Parts {
    let n_vars = left.first().map_or(0, |part| part.n_vars);
    let same = Placement::identity(n_vars);
    join(left, &same, right, &same, n_vars)
}

fn are_disjoint_in_cluster(left: &[Part], right: &[Part], budget: &Budget) -> Result<bool> {
    for a in left {
        for b in right {
            if !a.obviously_misses(b)
                && !are_empty(&intersect_pairs(from_ref(a), from_ref(b)), budget)?
            {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn subtract_in_cluster(left: &[Part], right: &[Part], budget: &Budget) -> Result<Parts> {
    if right.is_empty() {
        return Ok(left.into());
    }
    let mut pieces = without_covered(left.iter().filter(|part| !right.contains(part)).cloned());
    if pieces.len() >= parallel::MANY_DISJUNCTS {
        let right = compute_divs(right, budget)?;
        let rests = parallel::map(&pieces, budget, |piece, budget| {
            subtract_in_cluster(from_ref(piece), &right, budget)
        })?;
        return Ok(without_covered(rests.into_iter().flatten()));
    }
    // The pieces of one disjunct are disjoint, but those of two may repeat each other.
    let (n_overlapping, mut is_cut) = (pieces.len(), false);
    for removed in right {
        budget.charge_rows(pieces.len())?;
        if pieces.iter().all(|piece| piece.obviously_misses(removed)) {
            continue;
        }
        for Explicit { part, definitions } in explicit(from_ref(removed), budget)? {
            for piece in core::mem::take(&mut pieces) {
                if piece.obviously_misses(&part)
                    || !cut(&piece, &part, &definitions, &mut pieces, budget)?
                {
                    pieces.push(piece);
                } else {
                    is_cut = true;
                }
            }
        }
    }
    Ok(if is_cut && n_overlapping > 1 { without_covered(pieces) } else { pieces })
}

fn disjoint_in_cluster(parts: &[Part], budget: &Budget) -> Result<Parts> {
    if parts.len() <= 1 {
        return Ok(parts.into());
    }
    let mut pieces = Parts::new();
    for index in 0..parts.len() {
        pieces.extend(subtract_in_cluster(&parts[index..=index], &parts[..index], budget)?);
    }
    Ok(pieces)
}

/// A point of what is left of `left` is either outside `right`, or tells which disjunct to subtract
/// next, so disjuncts that do not matter are never looked at again.
fn is_subset_in_cluster(left: &[Part], right: &[Part], budget: &Budget) -> Result<bool> {
    let is_open = |part: &&Part| !right.iter().any(|other| part.is_obviously_within(other));
    let mut open: Vec<Part> = left.iter().filter(is_open).cloned().collect();
    if open.is_empty() {
        return Ok(true);
    }
    let right = explicit(right, budget)?;
    while let Some(piece) = open.pop() {
        let Some(mut point) = piece.sample(budget)? else { continue };
        budget.charge_rows(right.len())?;
        let holds_point = |Explicit { part, definitions }: &&Explicit| {
            point.resize(part.n_columns(), Int::ZERO);
            definitions.complete(&mut point);
            part.holds_at(&point)
        };
        let Some(cover) = right.iter().find(holds_point) else { return Ok(false) };
        let Setting { mut context, rows } = Setting::new(&piece, &cover.part, &cover.definitions);
        for row in rows.half_spaces() {
            if !context.implies(&row, budget)? {
                if right.len() == 1 {
                    return Ok(false);
                }
                open.extend(context.with_rows(&[], &[row.complement()]).simplified().map(Arc::new));
                context.inequalities.push(context.reduce_inequality(&row));
            }
        }
    }
    Ok(true)
}

/// Whether the last `n_out` visible columns are a function of the others.
pub(crate) fn is_single_valued(parts: &[Part], n_out: usize, budget: &Budget) -> Result<bool> {
    let Some(n_vars) = parts.first().map(|part| part.n_vars) else { return Ok(true) };
    let first = n_vars - n_out;
    let (left, right) =
        (Placement::identity(n_vars), Placement::of_blocks(&[(first, 0), (n_out, n_vars)]));
    for (index, a) in parts.iter().enumerate() {
        let n_rivals = if a.is_obviously_single_valued(n_out) { index } else { index + 1 };
        for b in &parts[..n_rivals] {
            for both in join(from_ref(a), &left, from_ref(b), &right, n_vars + n_out) {
                for column in first..n_vars {
                    let gap = Row::difference(column, column + n_out);
                    if !both.implies(&gap, budget)?
                        || !Arc::ptr_eq(a, b) && !both.implies(&gap.negated(), budget)?
                    {
                        return Ok(false);
                    }
                }
            }
        }
    }
    Ok(true)
}

/// Adds the pieces of `piece − removed` to `pieces`, unless the two are disjoint; tells which.
fn cut(
    piece: &Conjunction,
    removed: &Conjunction,
    definitions: &Definitions,
    pieces: &mut Parts,
    budget: &Budget,
) -> Result<bool> {
    let mut setting = Setting::new(piece, removed, definitions);
    let Setting { context, rows } = &mut setting;
    rows.inequalities.retain(|row| context.verdict(row) != Verdict::Always);
    rows.equalities.retain(|row| !context.reduce(row).is_zero());
    if rows.is_universe() {
        return Ok(true);
    }
    if !setting.is_satisfiable(budget)? {
        return Ok(false);
    }
    let needed = needed(from_ref(&setting), budget)?;
    let Setting { mut context, rows } = setting;
    let halves: Vec<Row> = rows.half_spaces().take(needed.halves.len()).collect();
    for row in
        selected(&halves, &needed.halves).chain(selected(&rows.inequalities, &needed.inequalities))
    {
        pieces.extend(context.with_rows(&[], &[row.complement()]).simplified().map(Arc::new));
        context.inequalities.push(row.clone());
    }
    Ok(true)
}

impl Conjunction {
    /// Whether one constraint of each contradicts the other outright.
    pub fn obviously_misses(&self, other: &Self) -> bool {
        let is_visible = |row: &&Row| row.last_column() < Some(self.n_vars);
        let cuts_off = |equality: &Row, row: &Row| {
            equality.is_parallel(row) && equality.compare_constants(row).is_gt()
                || equality.is_opposite(row) && equality.room_sign(row) < 0
        };
        let equality_misses = |a: &Self, b: &Self| {
            a.equalities.iter().filter(is_visible).any(|equality| {
                let mut alike = b.rows().filter(|row| row.support() == equality.support());
                alike.any(|row| cuts_off(equality, row))
            })
        };
        equality_misses(self, other)
            || equality_misses(other, self)
            || self
                .inequalities
                .iter()
                .filter(is_visible)
                .any(|a| other.inequalities.iter().any(|b| a.is_opposite(b) && a.room_sign(b) < 0))
    }

    /// Whether each constraint of `other` is obviously implied, locals being matched by position.
    pub fn is_obviously_within(&self, other: &Self) -> bool {
        let is_known = |row: &Row| {
            // A combination of the equalities ends in a pivot, and is the equality there if that is parallel.
            let own = self.equalities.iter().find(|own| own.last_column() == row.last_column());
            own.is_some_and(|own| {
                if own.is_parallel(row) {
                    own.compare_constants(row).is_eq()
                } else {
                    self.reduce(row).is_zero()
                }
            })
        };
        // The last rows are the likeliest to differ.
        other.n_locals <= self.n_locals
            && other.equalities.len() <= self.equalities.len()
            && other.equalities.iter().rev().all(is_known)
            && other.inequalities.iter().rev().all(|row| self.verdict(row) == Verdict::Always)
    }

    /// Whether windows give each of the last `n_out` visible columns as a function of the others.
    pub fn is_obviously_single_valued(&self, n_out: usize) -> bool {
        let outputs = self.n_vars - n_out..self.n_vars;
        let is_output_pivot =
            |row: &&Row| row.last_column().is_some_and(|pivot| outputs.contains(&pivot));
        if self.equalities.iter().filter(is_output_pivot).count() == n_out {
            return true;
        }
        let definitions = self.definitions_from(outputs.start);
        outputs.into_iter().all(|column| definitions.get(column).is_some())
    }
}
