//! Integer points and optima of conjunctions.
//!
//! The question whether a conjunction has an integer point goes through tiers, each exact when it
//! answers and dearer than the one before:
//!
//! 1. `witness` guesses a point and repairs it.
//! 2. `elimination` solves the equalities and projects out every column whose shadow is exact.
//! 3. `enumeration` walks through a thin polytope of skewed slabs in a reduced basis. It comes
//!    before the elimination too, which can do nothing with such slabs.
//! 4. `branch` asks the simplex, and branches on fractions for a few steps.
//! 5. `branch` then reduces the basis of the lattice and branches along its thinnest direction,
//!    which ends on every input, bounded or not.

mod basis;
mod branch;
mod elimination;
mod enumeration;
mod estimate;
mod line;
mod optimum;
mod simplex;
mod tableau;
mod trail;
mod witness;

use alloc::vec::Vec;

use smallvec::SmallVec;

pub(crate) use line::Line;
pub use optimum::Optimum;
pub(crate) use optimum::minimum;
pub use simplex::{Simplex, Snapshot};
pub(crate) use tableau::Tableau;
pub(crate) use trail::Trail;

use crate::conjunction::{Conjunction, Verdict};
use crate::row::Row;
use crate::{Budget, Int, Result};
use branch::are_skewed;
use elimination::{Goal, System, walk_if_skewed};
use enumeration::Walk;

/// The number of inequalities from which a second, careful guess is worth making.
const CAREFUL_ROWS: usize = 8;

/// A value for every column.
pub(crate) type Point = Vec<Int>;

/// These take a conjunction whose equalities are in normal form, and whose inequalities mention no
/// pivot.
impl Conjunction {
    pub fn is_empty(&self, budget: &Budget) -> Result<bool> {
        Ok(self.search(&[], Goal::Existence, budget)?.is_none())
    }

    /// Whether it can be shown without much work that there is no point.
    pub fn is_refuted(&self, budget: &Budget) -> Result<bool> {
        Ok(self.search(&[], Goal::Refutation, budget)?.is_none())
    }

    /// Whether exact elimination alone shows that there is no point.
    pub fn is_refuted_by_elimination(&self, budget: &Budget) -> Result<bool> {
        Ok(self.decide(&[], Goal::Glance, budget)?.is_none())
    }

    /// An integer point, with values for the locals too.
    pub fn sample(&self, budget: &Budget) -> Result<Option<Point>> {
        self.search(&[], Goal::Point, budget)
    }

    /// Points whose convex hull holds all, if this is a skewed polytope that has few.
    pub fn corners(&self, budget: &Budget) -> Result<Option<Vec<Point>>> {
        if !self.equalities.is_empty() || !are_skewed(&self.inequalities) {
            return Ok(None);
        }
        let walk = Walk::new(&self.inequalities, (0..self.n_columns()).collect(), budget)?;
        walk.map_or(Ok(None), |walk| walk.corners(self.n_columns(), budget))
    }

    /// `is_empty`, for a caller that has guessed at a point in vain.
    pub fn is_empty_past_guessing(&self, budget: &Budget) -> Result<bool> {
        Ok(self.decide(&[], Goal::Existence, budget)?.is_none())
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
        self.admits_with(rows, Goal::Existence, budget)
    }

    /// Like `admits_all`, but answers yes where finding out would be dear.
    pub fn may_admit(&self, rows: &[Row], budget: &Budget) -> Result<bool> {
        self.admits_with(rows, Goal::Refutation, budget)
    }

    /// Whether a point is guessed at once at which none of `rows`, which mention no pivot, is
    /// negative.
    #[inline]
    pub fn obviously_admits(&self, rows: &[Row]) -> bool {
        self.guess(rows, Goal::Existence).is_some()
    }

    /// A point with `row ≥ 0`.
    pub fn sample_where(&self, row: &Row, budget: &Budget) -> Result<Option<Point>> {
        self.search(&[self.reduce_inequality(row)], Goal::Point, budget)
    }

    /// Whether `row ≥ 0` at every point.
    pub fn implies(&self, row: &Row, budget: &Budget) -> Result<bool> {
        Ok(!self.admits_all(&[row.complement()], budget)?)
    }

    fn admits_with(&self, rows: &[Row], goal: Goal, budget: &Budget) -> Result<bool> {
        let mut open: SmallVec<[Row; 4]> = SmallVec::new();
        for row in rows {
            let row = self.reduce_inequality(row);
            if open.iter().any(|other| other.is_opposite(&row) && other.room_sign(&row) < 0) {
                return Ok(false);
            }
            match self.verdict_on_reduced(&row) {
                Verdict::Always => {}
                Verdict::Never => return Ok(false),
                Verdict::Unknown => open.push(row),
            }
        }
        Ok(self.search(&open, goal, budget)?.is_some())
    }

    #[inline]
    fn search(&self, extra: &[Row], goal: Goal, budget: &Budget) -> Result<Option<Point>> {
        budget.charge_rows(self.n_rows())?;
        match self.guess(extra, goal) {
            Some(point) => Ok(Some(point)),
            None => self.decide(extra, goal, budget),
        }
    }

    fn guess(&self, extra: &[Row], goal: Goal) -> Option<Point> {
        let (mut inline, mut spilled) = ([0; 32], Vec::new());
        let point = inline.get_mut(..self.n_columns()).unwrap_or_else(|| {
            spilled.resize(self.n_columns(), 0);
            &mut spilled
        });
        let strides = || self.equalities.iter().filter(|row| !has_unit_pivot(row));
        let is_found = witness::hasty(&self.inequalities, extra, point).is_some()
            && strides().all(|row| witness::solve_pivot(row, point).is_some());
        if !is_found {
            // Elimination decides a small system in the time that a careful search takes to fail.
            (self.inequalities.len() >= CAREFUL_ROWS && !are_skewed(&self.inequalities))
                .then_some(())?;
            witness::careful(strides(), extra.iter().chain(&self.inequalities), point)?;
        }
        if goal != Goal::Point {
            return Some(Point::new());
        }
        self.equalities.iter().try_for_each(|row| witness::solve_pivot(row, point))?;
        Some(point.iter().map(|&value| value.into()).collect())
    }

    #[inline(never)]
    fn decide(&self, extra: &[Row], goal: Goal, budget: &Budget) -> Result<Option<Point>> {
        if self.equalities.is_empty()
            && extra.is_empty()
            && let Some(answer) = walk_if_skewed(&self.inequalities, self.n_columns(), budget)?
        {
            return Ok(answer);
        }
        let matters = |row: &&Row| goal == Goal::Point || !has_unit_pivot(row);
        let equalities = self.equalities.iter().filter(matters).cloned().collect();
        let mut inequalities = Vec::with_capacity(self.inequalities.len() + extra.len() + 4);
        inequalities.extend(self.inequalities.iter().filter(|row| !row.is_zero()).cloned());
        inequalities.extend_from_slice(extra);
        System::new(self.n_columns(), equalities, inequalities, goal).solve(budget)
    }
}

/// Such an equality only tells the value of its pivot, and excludes no values of the other columns.
#[inline]
fn has_unit_pivot(equality: &Row) -> bool {
    equality.last_column().is_some_and(|pivot| equality.is_unit(pivot))
}
