//! Integer optima that do not depend on parameters.

use alloc::vec::Vec;

use super::branch::is_steep;
use super::elimination::{Goal, System};
use super::{Point, Tableau};
use crate::conjunction::{Conjunction, Part};
use crate::function::Expr;
use crate::row::Row;
use crate::{Budget, Error, Int, Result};

/// The least or greatest value of an objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimum<T> {
    /// There is no point.
    Empty,
    /// There are points with ever better values.
    Unbounded,
    /// The best value.
    Bounded(T),
}

impl<T> Optimum<T> {
    /// The best value, if there is one.
    pub fn bounded(self) -> Option<T> {
        if let Self::Bounded(value) = self { Some(value) } else { None }
    }

    /// The outcome with `change` applied to the best value.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Optimum<U> {
        match self {
            Self::Empty => Optimum::Empty,
            Self::Unbounded => Optimum::Unbounded,
            Self::Bounded(value) => Optimum::Bounded(change(value)),
        }
    }
}

/// The least value of `objective` on a union of disjuncts, rounded up.
pub(crate) fn minimum(parts: &[Part], objective: &Expr, budget: &Budget) -> Result<Optimum<Int>> {
    let mut best: Option<Int> = None;
    for part in parts {
        let mut part = Conjunction::clone(part);
        let row = part.embed(objective);
        match part.into_minimum(row, budget)? {
            Optimum::Empty => {}
            Optimum::Unbounded => return Ok(Optimum::Unbounded),
            Optimum::Bounded(value) => best = best.into_iter().chain([value]).min(),
        }
    }
    Ok(best
        .map_or(Optimum::Empty, |least| Optimum::Bounded(least.div_ceil(&objective.denominator))))
}

impl Conjunction {
    /// The least value of `objective` at an integer point: a search between the rational optimum
    /// and the value at some point.
    pub fn into_minimum(mut self, mut objective: Row, budget: &Budget) -> Result<Optimum<Int>> {
        if let Some(corners) = self.corners(budget)? {
            let least = corners.iter().map(|corner| objective.evaluate(corner)).min();
            return Ok(least.map_or(Optimum::Empty, Optimum::Bounded));
        }
        let n_columns = self.n_columns();
        let mut system = System::new(n_columns, Vec::new(), self.inequalities, Goal::Point);
        if system.trail.solve(&mut self.equalities, &mut system.rows).is_none() {
            return Ok(Optimum::Empty);
        }
        system.rows.iter_mut().for_each(Row::tighten);
        if system.rows.iter().any(is_steep) {
            system.unskew(budget)?;
        }
        system.trail.transform(&mut objective);
        let mut tableau = Tableau::from_inequalities(n_columns, &system.rows, budget)?;
        let relaxed = tableau.minimum(&objective, budget)?.map(|least| least.ceil().to_integer());
        if relaxed == Optimum::Empty || !(0..n_columns).any(|column| tableau.is_fractional(column))
        {
            return Ok(relaxed);
        }
        let value_below = |limit: Option<&Int>| -> Result<Option<Int>> {
            let cap = limit.map(|limit| objective.negated().plus_constant(limit));
            let rows = system.rows.iter().cloned().chain(cap).collect();
            let point = System::new(n_columns, Vec::new(), rows, Goal::Point).solve(budget)?;
            Ok(point.map(|point| objective.evaluate(&point)))
        };
        let Some(mut high) = value_below(None)? else { return Ok(Optimum::Empty) };
        let Optimum::Bounded(mut low) = relaxed else { return Ok(Optimum::Unbounded) };
        // The optimum is mostly just above the rational one, and else often the value in hand. So the
        // limits climb from below in growing steps, up to the middle, and at times try the top.
        let mut step = Int::ZERO;
        for turn in (0..4).cycle() {
            if low >= high {
                break;
            }
            let middle = (&low + &high).div_floor(&2.into());
            let limit = if turn == 1 { &high - 1 } else { middle.min(&low + &step) };
            step = step * 2 + 1;
            match value_below(Some(&limit))? {
                Some(value) => high = value,
                None => low = limit + 1,
            }
        }
        Ok(Optimum::Bounded(high))
    }

    /// The lexicographically least values of the visible columns.
    pub fn least_point(&self, budget: &Budget) -> Result<Option<Point>> {
        if let Some(corners) = self.corners(budget)? {
            return Ok(corners.into_iter().min().map(|least| least[..self.n_vars].to_vec()));
        }
        if !self.inequalities.iter().any(is_steep)
            && let Some(point) = self.least_point_by_descent(budget)?
        {
            return Ok(Some(point));
        }
        let (mut face, mut point) = (self.clone(), Vec::with_capacity(self.n_vars));
        for column in 0..self.n_vars {
            match face.clone().into_minimum(Row::unit(column), budget)? {
                Optimum::Empty => return Ok(None),
                Optimum::Unbounded => return Err(Error::Unbounded),
                Optimum::Bounded(value) => {
                    face.equalities.push(Row::unit(column).plus_constant(&-&value));
                    point.push(value);
                }
            }
        }
        Ok((self.n_vars > 0 || !self.is_empty(budget)?).then_some(point))
    }

    /// Fixes each column in turn to its least rational value, rounded up, and backtracks to the
    /// next value where that leaves no point. Gives up after a few such failures.
    fn least_point_by_descent(&self, budget: &Budget) -> Result<Option<Point>> {
        let mut patience = 4 * self.n_columns();
        let mut tableau = Tableau::of(self, budget)?;
        let (mut point, mut before) = (Point::new(), Vec::new());
        while point.len() < self.n_columns() || tableau.is_empty() {
            let axis = Row::unit(point.len());
            match tableau.minimum(&axis, budget)? {
                Optimum::Unbounded => return Ok(None),
                Optimum::Bounded(least) => {
                    point.push(least.ceil().to_integer());
                    before.push(tableau.clone());
                    tableau.add_equality(&axis.plus_constant(&-&point[point.len() - 1]), budget)?;
                }
                Optimum::Empty => {
                    let (Some(value), Some(earlier), 1..) = (point.pop(), before.pop(), patience)
                    else {
                        return Ok(None);
                    };
                    (tableau, patience) = (earlier, patience - 1);
                    tableau.add_inequality(
                        &Row::unit(point.len()).plus_constant(&-(value + 1)),
                        budget,
                    )?;
                }
            }
        }
        point.truncate(self.n_vars);
        Ok(Some(point))
    }
}
