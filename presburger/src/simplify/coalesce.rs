//! Replacing two disjuncts by one with the same integer points.
//!
//! A constraint of one disjunct is *valid* if it holds on the other too, and a *cut* otherwise. The
//! candidate for the union is made of constraints that hold on both: the valid ones, and cuts that
//! have been *wrapped*, turned about a ridge until they hold (Verdoolaege, "Integer set
//! coalescing", 2015). It is the union exactly if none of its points violates a cut of each. That
//! is tested over the integers, so the choice of candidate, and the quick tests that turn most
//! pairs away, can only miss a merge and never make a wrong one.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::difference::without_empty;
use super::piece::Piece;
use crate::conjunction::{Conjunction, Part, Parts};
use crate::row::Row;
use crate::solve::Tableau;
use crate::{Budget, Result};

/// The pairs of cuts beyond which a point is sought before a tableau is built.
const MAX_GUESSES: usize = 6;

pub(crate) fn coalesce(parts: &[Part], budget: &Budget) -> Result<Parts> {
    if parts.len() <= 1 {
        return without_empty(parts, budget);
    }
    let mut pieces = Vec::with_capacity(parts.len());
    for part in parts {
        let part = part.with_fewer_locals().map_or_else(|| part.clone(), Arc::new);
        pieces.extend(Piece::new(part, budget)?);
    }
    // Neighbours then come one after the other, and a grid fills up row by row.
    pieces.sort_by(|a, b| a.visible_point().cmp(b.visible_point()));
    // No two of these merge.
    let mut settled: Vec<Piece> = Vec::with_capacity(pieces.len());
    'pieces: for mut piece in pieces {
        let mut index = settled.len();
        while index > 0 {
            index -= 1;
            match merge(&mut settled[index], &mut piece, budget)? {
                Merge::Apart => {}
                Merge::First => continue 'pieces,
                Merge::Second => drop(settled.remove(index)),
                Merge::Fused(union) => {
                    settled.remove(index);
                    let union = union.irredundant(budget)?.expect("the union has points");
                    piece = Piece::new(Arc::new(union), budget)?.expect("the union has points");
                    index = settled.len();
                }
            }
        }
        settled.push(piece);
    }
    Ok(settled.into_iter().map(|piece| piece.part).collect())
}

/// The outcome for a pair.
enum Merge {
    Apart,
    /// The first holds the second.
    First,
    /// The second holds the first.
    Second,
    Fused(Conjunction),
}

fn merge(first: &mut Piece, second: &mut Piece, budget: &Budget) -> Result<Merge> {
    budget.charge_rows(first.part.n_rows())?;
    if first.escapes(second) || second.escapes(first) || first.is_skew_to(second) {
        return Ok(Merge::Apart);
    }
    let is_strided = first.has_stride() || second.has_stride();
    if !is_strided && (first.is_far_from(second, budget)? || second.is_far_from(first, budget)?) {
        return Ok(Merge::Apart);
    }
    let (a, b) = (&first.part, &second.part);
    let mut common = a.without_rows();
    // Projection distributes over union, so any common set of columns will do. The best is the one
    // in which equal divisions are one column, and each has its definition on both sides.
    if a.n_locals == b.n_locals && first.definitions == second.definitions {
        common.inequalities.extend(first.definitions.rows());
        return merge_aligned(first, second, common, budget);
    }
    common.n_locals = 0;
    let rows = [common.import(a, &first.definitions), common.import(b, &second.definitions)];
    let lift = |rows: &Conjunction| {
        let lifted = common.with_rows(&rows.equalities, &rows.inequalities).normalised();
        Ok(Piece::new(Arc::new(lifted.expect("lifting keeps the points")), budget)?
            .expect("it has points"))
    };
    merge_aligned(&mut lift(&rows[0])?, &mut lift(&rows[1])?, common, budget)
}

/// Merges two pieces over the same columns, which both satisfy `hull`.
fn merge_aligned(
    first: &mut Piece,
    second: &mut Piece,
    mut hull: Conjunction,
    budget: &Budget,
) -> Result<Merge> {
    let mut valid = Vec::with_capacity(first.part.n_rows() + second.part.n_rows());
    let first_cuts = second.cuts_among(&first.part, &mut valid, budget)?;
    if first_cuts.is_empty() {
        return Ok(Merge::First);
    }
    let second_cuts = first.cuts_among(&second.part, &mut valid, budget)?;
    if second_cuts.is_empty() {
        return Ok(Merge::Second);
    }
    hull.inequalities.append(&mut valid);
    let cuts = [first_cuts, second_cuts];
    if is_union(&mut hull, &cuts, budget)? {
        return Ok(Merge::Fused(hull));
    }
    let n_rows = hull.inequalities.len();
    let limit = first.height.clone().max(second.height.clone());
    for ridge in second.ridges(&cuts[0], budget)? {
        first.wrap(ridge, &cuts[1], &limit, &mut hull.inequalities, budget)?;
    }
    for ridge in first.ridges(&cuts[1], budget)? {
        second.wrap(ridge, &cuts[0], &limit, &mut hull.inequalities, budget)?;
    }
    let is_fused = hull.inequalities.len() > n_rows && is_union(&mut hull, &cuts, budget)?;
    Ok(if is_fused { Merge::Fused(hull) } else { Merge::Apart })
}

/// Whether every point of `hull` satisfies all the cuts of one piece or all those of the other.
fn is_union(hull: &mut Conjunction, cuts: &[Vec<Row>; 2], budget: &Budget) -> Result<bool> {
    hull.normalise().expect("the hull holds both pieces");
    let mut open = [Vec::new(), Vec::new()];
    for (open, cuts) in open.iter_mut().zip(cuts) {
        open.extend(cuts.iter().map(|cut| hull.reduce_inequality(&cut.complement())));
    }
    // A point outside both is mostly easy to guess, and proving that there is none is not.
    let pairs = open[0].iter().flat_map(|a| open[1].iter().map(move |b| [a.clone(), b.clone()]));
    if pairs.take(MAX_GUESSES).any(|rows| hull.obviously_admits(&rows)) {
        return Ok(false);
    }
    let tableau = Tableau::from_inequalities(hull.n_columns(), &hull.inequalities, budget)?;
    for first in &open[0] {
        let mut outside = tableau.clone();
        outside.add_inequality(first, budget)?;
        for second in &open[1] {
            if outside.admits(second, budget)?
                && hull.may_admit(&[first.clone(), second.clone()], budget)?
            {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
