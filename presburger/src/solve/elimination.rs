//! Deciding a system by exact eliminations, as far as they go.

use alloc::vec::Vec;

use super::branch::are_skewed;
use super::enumeration::Walk;
use super::{Point, Trail};
use crate::conjunction::merge_parallel;
use crate::conjunction::rounding::round_off;
use crate::conjunction::shadow::Bounds;
use crate::row::{Mask, Row, SHARED_BIT, bits, mask_of};
use crate::{Budget, Int, Result};

/// The most rows that one elimination may add before the simplex is the cheaper way.
const MAX_GROWTH: isize = 8;

/// What a search has to deliver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Only whether there is a point. The point that is returned means nothing.
    Existence,
    /// Like `Existence`, but a search that gets long may claim that there is a point.
    Refutation,
    /// Like `Refutation`, but the search ends where exact elimination does.
    Glance,
    Point,
}

/// Constraints on integer columns, in no particular form.
pub(super) struct System {
    pub n_columns: usize,
    pub equalities: Vec<Row>,
    pub rows: Vec<Row>,
    pub goal: Goal,
    pub trail: Trail,
}

impl System {
    pub fn new(n_columns: usize, equalities: Vec<Row>, rows: Vec<Row>, goal: Goal) -> Self {
        Self { n_columns, equalities, rows, goal, trail: Trail::default() }
    }

    pub fn solve(mut self, budget: &Budget) -> Result<Option<Point>> {
        budget.charge_rows(4 * self.rows.iter().map(Row::steps).sum::<usize>())?;
        let mut point = self.reduce_and_search(budget)?;
        if let Some(point) = point.as_mut().filter(|_| self.goal == Goal::Point) {
            self.trail.recover(point);
        }
        Ok(point)
    }

    /// A point in the variables that the trail leads to.
    fn reduce_and_search(&mut self, budget: &Budget) -> Result<Option<Point>> {
        if self.eliminate().is_none() {
            return Ok(None);
        }
        if self.goal == Goal::Glance {
            return Ok(Some(Point::new()));
        }
        if let Some(answer) = walk_if_skewed(&self.rows, self.n_columns, budget)? {
            return Ok(answer);
        }
        if self.unskew(budget)? && self.eliminate().is_none() {
            return Ok(None);
        }
        match self.goal {
            _ if !self.rows.is_empty() => self.branch(budget),
            Goal::Point => Ok(Some(alloc::vec![Int::ZERO; self.n_columns])),
            _ => Ok(Some(Point::new())),
        }
    }

    /// The columns that some row mentions.
    pub fn used_columns(&self) -> Vec<usize> {
        used_columns(&self.rows, self.n_columns)
    }

    /// Leaves no equality, and no column with an exact and small shadow.
    fn eliminate(&mut self) -> Option<()> {
        let size_limit = 2 * self.rows.len() + 16;
        loop {
            if !self.equalities.is_empty() {
                self.trail.solve(&mut self.equalities, &mut self.rows)?;
                self.rows.iter_mut().for_each(Row::tighten);
            }
            while self.shrink()? {}
            if self.rows.is_empty() {
                return Some(());
            }
            let n_rows = self.rows.len();
            merge_parallel(&mut self.rows, &mut self.equalities)?;
            if self.rows.len() < n_rows {
                continue;
            }
            let limit = if n_rows < size_limit { MAX_GROWTH } else { 0 };
            let candidates = self
                .used_columns()
                .into_iter()
                .map(|column| (column, Bounds::of(&self.rows, column)));
            let exact = candidates
                .filter(|(_, bounds)| bounds.growth() <= limit && bounds.is_exact(&self.rows));
            let Some((column, bounds)) = exact.min_by_key(|(_, bounds)| bounds.growth()) else {
                if round_off(&mut self.rows, self.n_columns) {
                    continue;
                }
                return Some(());
            };
            self.project(column, &bounds);
        }
    }

    /// Makes the eliminations that remove rows and add none: of the columns that are bounded on
    /// one side only, or else of one column that has a single bound on some side. Tells whether
    /// there were any.
    fn shrink(&mut self) -> Option<bool> {
        let (mut lower, mut lower_twice, mut upper, mut upper_twice): (Mask, Mask, Mask, Mask) =
            (0, 0, 0, 0);
        let mut index = 0;
        while let Some(row) = self.rows.get(index) {
            if row.is_constant() {
                (row.constant_sign() >= 0).then_some(())?;
                self.rows.swap_remove(index);
                continue;
            }
            lower_twice |= lower & row.positive();
            upper_twice |= upper & row.negative();
            lower |= row.positive();
            upper |= row.negative();
            index += 1;
        }
        let exact_bits = mask_of(SHARED_BIT) - 1;
        let one_sided = (lower ^ upper) & exact_bits;
        if one_sided != 0 && self.goal != Goal::Point {
            self.rows.retain(|row| row.support() & one_sided == 0);
            return Some(true);
        }
        let single = (lower | upper) & !(lower_twice & upper_twice) & exact_bits;
        for column in bits(if one_sided != 0 { one_sided } else { single }) {
            let bounds = Bounds::of(&self.rows, column);
            if bounds.is_exact(&self.rows) {
                self.project(column, &bounds);
                return Some(true);
            }
        }
        Some(false)
    }

    fn project(&mut self, column: usize, bounds: &Bounds) {
        if self.goal == Goal::Point {
            self.trail.choose(column, bounds.to_rows(&self.rows));
        }
        bounds.eliminate(&mut self.rows);
    }
}

/// A point of `rows` or the fact that there is none, if they are skewed and a walk finds out.
pub(super) fn walk_if_skewed(
    rows: &[Row],
    n_columns: usize,
    budget: &Budget,
) -> Result<Option<Option<Point>>> {
    if !are_skewed(rows) {
        return Ok(None);
    }
    let walk = Walk::new(rows, used_columns(rows, n_columns), budget)?;
    walk.map_or(Ok(None), |walk| walk.any_point(n_columns, budget))
}

fn used_columns(rows: &[Row], n_columns: usize) -> Vec<usize> {
    let used = rows.iter().fold(0, |used, row| used | row.support());
    let is_used = |&column: &usize| {
        used & mask_of(column) != 0
            && (column < SHARED_BIT || rows.iter().any(|row| row.involves(column)))
    };
    (0..n_columns).filter(is_used).collect()
}
