//! The equalities that hold at all integer points.
//!
//! The search keeps a basis of the *candidates*, the affine forms that vanish at every point found
//! so far (Karr, "Affine relationships among variables of a program", 1976). A candidate is either
//! confirmed, or there is a point where it is not zero, which takes one dimension from the basis.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::rewrite_each;
use crate::conjunction::{Conjunction, Part, Parts};
use crate::row::{Mask, Row, SHARED_BIT, bits, mask_of};
use crate::{Budget, Int, Result};

pub(crate) fn detect_equalities(parts: &[Part], budget: &Budget) -> Result<Parts> {
    rewrite_each(parts, budget, |part, budget| {
        Ok(part.implicit_equalities(budget)?.and_then(|found| match &found[..] {
            [] => Some(part.clone()),
            found => part.with_rows(found, &[]).simplified().map(Arc::new),
        }))
    })
}

/// No disjunct if there is no point, and otherwise one, with equalities only.
pub(crate) fn affine_hull(parts: &[Part], budget: &Budget) -> Result<Parts> {
    let mut hull: Option<Conjunction> = None;
    for part in parts {
        match &mut hull {
            Some(hull) => {
                hull.equalities = part.confirm(core::mem::take(&mut hull.equalities), budget)?
            }
            None => {
                let Some(mut equalities) = part.implicit_equalities(budget)? else { continue };
                equalities.extend_from_slice(&part.equalities);
                hull = Conjunction { equalities, ..part.without_rows() }.normalised();
                if let Some(hull) = &mut hull {
                    hull.equalities.retain(|row| row.last_column() < Some(part.n_vars));
                    hull.n_locals = 0;
                }
            }
        }
    }
    Ok(hull.and_then(Conjunction::normalised).into_iter().map(Arc::new).collect())
}

impl Conjunction {
    /// The normal form over the same columns with all equalities written, unless there is no point.
    pub(super) fn with_equalities(mut self, budget: &Budget) -> Result<Option<Self>> {
        let Some(found) = self.implicit_equalities(budget)? else { return Ok(None) };
        self.equalities.extend(found);
        Ok(self.normalised())
    }

    /// The equalities that hold and do not follow from the written ones, unless there is no point.
    fn implicit_equalities(&self, budget: &Budget) -> Result<Option<Vec<Row>>> {
        if let Some(corners) = self.corners(budget)? {
            return Ok(corners.split_first().map(|(first, others)| {
                let mut basis = Self::from_point(first).equalities;
                others
                    .iter()
                    .for_each(|point| keep_vanishing(&mut basis, |row| row.evaluate(point)));
                basis
            }));
        }
        let Some(point) = self.sample(budget)? else { return Ok(None) };
        let loose = self.loose_columns(&point);
        let is_pivot = |column| self.equalities.iter().any(|row| row.last_column() == Some(column));
        let suspects = (0..self.n_columns())
            .filter(|&column| loose & mask_of(column) == 0 && !is_pivot(column));
        let candidates = suspects.map(|column| Row::unit(column).plus_constant(&-&point[column]));
        self.confirm(candidates.collect(), budget).map(Some)
    }

    /// A basis of the combinations of `candidates` that vanish at every point.
    fn confirm(&self, mut candidates: Vec<Row>, budget: &Budget) -> Result<Vec<Row>> {
        let mut confirmed = Vec::new();
        while let Some(candidate) = candidates.last() {
            let point = if self.reduce(candidate).is_zero() {
                None
            } else if let Some(point) =
                self.sample_where(&candidate.negated().complement(), budget)?
            {
                Some(point)
            } else {
                self.sample_where(&candidate.complement(), budget)?
            };
            let Some(point) = point else {
                confirmed.extend(candidates.pop());
                continue;
            };
            keep_vanishing(&mut candidates, |row| row.evaluate(&point));
            let mentioned = candidates.iter().fold(0, |mask, row| mask | row.support());
            let pivots = self
                .equalities
                .iter()
                .filter_map(Row::last_column)
                .fold(0, |mask, pivot| mask | mask_of(pivot));
            if mentioned & pivots == 0 && mentioned != 0 {
                for column in bits(mentioned & self.loose_columns(&point)) {
                    keep_vanishing(&mut candidates, |row| row.get(column));
                }
            }
        }
        Ok(confirmed)
    }

    /// Columns along which a step of one from `point`, with the pivots following, stays inside.
    fn loose_columns(&self, point: &[Int]) -> Mask {
        let (mut no_rise, mut no_fall) = (0, 0);
        for row in &self.inequalities {
            let slack = row.evaluate(point);
            for (column, _) in row.terms().filter(|(_, value)| value.abs() > slack) {
                *(if row.sign(column) < 0 { &mut no_rise } else { &mut no_fall }) |=
                    mask_of(column);
            }
        }
        let is_stride = |row: &&Row| row.last_column().is_some_and(|pivot| !row.is_unit(pivot));
        let strided =
            self.equalities.iter().filter(is_stride).fold(0, |mask, row| mask | row.support());
        !(no_rise & no_fall | strided | mask_of(SHARED_BIT))
    }
}

/// Replaces `basis` by a basis of its combinations on which the linear map `value` is zero.
fn keep_vanishing(basis: &mut Vec<Row>, value: impl Fn(&Row) -> Int) {
    let Some(index) = basis.iter().rposition(|row| !value(row).is_zero()) else { return };
    let spent = basis.remove(index);
    let weight = value(&spent);
    for row in &mut basis[..index] {
        let excess = value(row);
        if !excess.is_zero() {
            row.combine(&weight, &-excess, &spent);
            row.reduce_equality();
        }
    }
}
