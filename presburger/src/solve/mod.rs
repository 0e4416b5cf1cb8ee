//! Integer points and optima of conjunctions.
//!
//! The question whether a conjunction has an integer point goes through tiers, each exact when it
//! answers and dearer than the one before:
//!
//! 1. `witness` guesses a point and repairs it.
//! 2. `elimination` solves the equalities and projects out every column whose shadow is exact.
//! 3. `branch` asks the simplex, and branches on fractions for a few steps.
//! 4. `branch` then reduces the basis of the lattice and branches along its thinnest direction,
//!    which ends on every input, bounded or not.

mod basis;
mod branch;
mod elimination;
mod optimum;
mod simplex;
mod tableau;
mod trail;
pub(crate) mod witness;

use alloc::vec::Vec;

pub use optimum::Optimum;
pub(crate) use optimum::minimum;
pub use simplex::{Simplex, Snapshot};
pub(crate) use tableau::{Line, Tableau};
pub(crate) use trail::Trail;

use crate::conjunction::{Conjunction, Verdict};
use crate::row::Row;
use crate::{Budget, Int, Result};
use elimination::{Goal, System};

/// A value for every column.
pub(crate) type Point = Vec<Int>;

/// These take a conjunction whose equalities are in normal form, and whose inequalities mention no
/// pivot.
impl Conjunction {
    pub fn is_empty(&self, budget: &Budget) -> Result<bool> {
        Ok(self.search(&[], Goal::Existence, budget)?.is_none())
    }

    /// An integer point, with values for the locals too.
    pub fn sample(&self, budget: &Budget) -> Result<Option<Point>> {
        self.search(&[], Goal::Point, budget)
    }

    /// Whether there is a point with `row ≥ 0`, given that there is a point at all.
    pub fn admits(&self, row: &Row, budget: &Budget) -> Result<bool> {
        let row = self.reduce_inequality(row);
        Ok(match self.verdict_on_reduced(&row) {
            Verdict::Always => true,
            Verdict::Never => false,
            Verdict::Unknown => self.search(&[row], Goal::Existence, budget)?.is_some(),
        })
    }

    /// Whether there is a point at which none of `rows` is negative.
    pub fn admits_all(&self, rows: &[Row], budget: &Budget) -> Result<bool> {
        let mut open: smallvec::SmallVec<[Row; 4]> = smallvec::SmallVec::new();
        for row in rows {
            let row = self.reduce_inequality(row);
            match self.verdict_on_reduced(&row) {
                Verdict::Always => {}
                Verdict::Never => return Ok(false),
                Verdict::Unknown => open.push(row),
            }
        }
        Ok(self.search(&open, Goal::Existence, budget)?.is_some())
    }

    /// A point with `row ≥ 0`.
    pub fn sample_where(&self, row: &Row, budget: &Budget) -> Result<Option<Point>> {
        self.search(&[self.reduce_inequality(row)], Goal::Point, budget)
    }

    /// Whether `row ≥ 0` at every point.
    pub fn implies(&self, row: &Row, budget: &Budget) -> Result<bool> {
        Ok(!self.admits_all(&[row.complement()], budget)?)
    }

    fn search(&self, extra: &[Row], goal: Goal, budget: &Budget) -> Result<Option<Point>> {
        budget.charge_rows(self.n_rows())?;
        if let Some(guess) = witness::find(self, extra) {
            let point = if goal == Goal::Point {
                guess.iter().map(|&x| x.into()).collect()
            } else {
                Vec::new()
            };
            return Ok(Some(point));
        }
        // An equality with a unit pivot only tells the value of that pivot.
        let matters = |row: &&Row| {
            goal == Goal::Point || !row.last_column().is_some_and(|pivot| row.is_unit(pivot))
        };
        let equalities = self.equalities.iter().filter(matters).cloned().collect();
        let mut inequalities = Vec::with_capacity(self.inequalities.len() + extra.len() + 4);
        inequalities.extend_from_slice(&self.inequalities);
        inequalities.extend_from_slice(extra);
        System::new(self.n_columns(), equalities, inequalities, goal).solve(budget)
    }
}
