//! The directions in which a polyhedron goes on for ever.
//!
//! A rational direction of a polyhedron that has an integer point leads to infinitely many of them,
//! so for such a polyhedron the rational test decides the integer question.

use core::ops::Range;

use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::solve::Tableau;
use crate::{Budget, Int, Optimum, Relation, Result, Set};

/// The directions of `part` that leave the columns `fixed` as they are.
pub(crate) fn recession_cone(
    part: &Conjunction,
    fixed: Range<usize>,
    budget: &Budget,
) -> Result<Tableau> {
    let mut cone = part.clone();
    for row in cone.rows_mut() {
        *row = Row::from_terms(row.terms().filter(|term| !fixed.contains(&term.0)), Int::ZERO);
    }
    Tableau::of(&cone.normalised().expect("a cone holds the origin"), budget)
}

impl<K> Relation<K> {
    /// Whether there are finitely many points for each value of the parameters.
    pub fn is_bounded<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        Budget::with(budget, |budget| self.is_bounded_from(self.space.n_params(), budget))
    }

    /// Whether there are finitely many points for each value of the columns before `first`.
    pub(super) fn is_bounded_from(&self, first: usize, budget: &Budget) -> Result<bool> {
        for part in &self.parts {
            let mut cone = recession_cone(part, 0..first, budget)?;
            let axes = (first..part.n_vars).map(Row::unit);
            for direction in axes.flat_map(|axis| [axis.negated(), axis]) {
                if cone.maximum(&direction, budget)? == Optimum::Unbounded {
                    if !part.is_empty(budget)? {
                        return Ok(false);
                    }
                    break;
                }
            }
        }
        Ok(true)
    }
}

impl Set {
    /// Whether there is at most one point for each value of the parameters.
    pub fn is_singleton<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        crate::Map::from_range(self).is_single_valued(budget)
    }
}
