//! Integer points of systems that exact elimination cannot decide.
//!
//! A few steps of branch and bound settle most. The rest follow Lenstra ("Integer programming with
//! a fixed number of variables", 1983): change the basis so that the last coordinate takes few
//! values unless the polytope is wide in every direction, and try each value. Every recursive call
//! has fewer columns or fewer rows.

use alloc::vec::Vec;

use super::basis::Basis;
use super::elimination::{Goal, System};
use super::trail::reduce_by_least;
use super::{Optimum, Point, Tableau, witness};
use crate::conjunction::rounding::Ranges;
use crate::row::Row;
use crate::{Budget, Int, Result};

/// A slab with at most this many values is sliced as it is, with no change of basis.
const MAX_SLICES: usize = 4;

/// The nodes of branch and bound that are tried before slicing: if there is such a slab, and if not.
const FEW_NODES: usize = 8;
const MANY_NODES: usize = 16;

impl System {
    /// A point of the rows, in the variables that the trail leads to.
    pub(super) fn branch(&mut self, budget: &Budget) -> Result<Option<Point>> {
        let mut guess = alloc::vec![0; self.n_columns];
        if !self.rows.iter().all(is_steep)
            && witness::careful([].iter(), self.rows.iter(), &mut guess).is_some()
        {
            return Ok(Some(guess.into_iter().map(Int::from).collect()));
        }
        let mut tableau = Tableau::from_inequalities(self.n_columns, &self.rows, budget)?;
        let slabs = self
            .slab_widths()
            .into_iter()
            .zip(&self.rows)
            .filter_map(|(width, row)| Some((width?, row)));
        let narrow = slabs.min_by(|a, b| a.0.cmp(&b.0)).filter(|slab| slab.0 < MAX_SLICES.into());
        let n_nodes = if narrow.is_some() { FEW_NODES } else { MANY_NODES };
        if let Some(answer) = self.branch_and_bound(&tableau, n_nodes, budget)? {
            return Ok(answer);
        }
        if self.goal == Goal::Refutation {
            return Ok(Some(Point::new()));
        }
        if let Some((width, row)) = narrow {
            return self.slice_along(row, Int::ZERO, width, budget);
        }
        let width =
            |row| Ok(tableau.maximum(row, budget)?.bounded().map(|width| width.to_integer()));
        let widths: Vec<Option<Int>> = self.rows.iter().map(width).collect::<Result<_>>()?;
        if widths.contains(&None) {
            self.recede(&widths, budget)
        } else {
            self.slice(&widths, budget)
        }
    }

    /// Shortens the coefficients of steep slabs, pairs of opposite rows, by a change of variables.
    /// Tells whether there was one to make.
    pub(super) fn unskew(&mut self, budget: &Budget) -> Result<bool> {
        let widths = self.slab_widths();
        let slabs = || self.rows.iter().zip(&widths).filter(|(_, width)| width.is_some());
        // In a loop nest most slabs have a unit coefficient, and the basis is good as it is.
        if 2 * slabs().filter(|(row, _)| is_steep(row)).count() < slabs().count().max(1) {
            return Ok(false);
        }
        let mut basis = Basis::new(self.rows.iter().zip(&widths), self.used_columns());
        let has_changed = basis.reduce_roughly(budget)?;
        if has_changed {
            basis.apply(&mut self.rows, &mut self.trail);
        }
        Ok(has_changed)
    }

    /// For the later of each two opposite rows, the greatest value that the other leaves it.
    fn slab_widths(&self) -> Vec<Option<Int>> {
        let width = |(index, row): (usize, &Row)| {
            let opposite = self.rows[..index].iter().find(|other| other.is_opposite(row));
            Some(row.constant() + opposite?.constant()).filter(|width| !width.is_negative())
        };
        self.rows.iter().enumerate().map(width).collect()
    }

    /// The answer of a short depth-first search, if it reaches one. It branches first on the columns
    /// with the fewest values, and rounds towards zero first so as not to drift along a thin strip.
    fn branch_and_bound(
        &self,
        root: &Tableau,
        n_nodes: usize,
        budget: &Budget,
    ) -> Result<Option<Option<Point>>> {
        if root.is_empty() {
            return Ok(Some(None));
        }
        if let Some(point) = root.integer_sample() {
            return Ok(Some(Some(point)));
        }
        let ranges = Ranges::of(&self.rows, self.n_columns);
        let mut order = self.used_columns();
        order.sort_by_cached_key(|&column| {
            ranges.width(column).map_or((true, Int::ZERO), |width| (false, width))
        });
        let (mut node, mut open) = (root.clone(), Vec::new());
        for _ in 0..n_nodes {
            let bound = if node.is_empty() {
                let Some((parent, bound)) = open.pop() else { return Ok(Some(None)) };
                node = parent;
                bound
            } else if let Some(&column) = order.iter().find(|&&column| node.is_fractional(column)) {
                let value = node.value(column);
                let above = Row::unit(column).plus_constant(&-value.ceil().to_integer());
                let inwards = if value.numer().is_negative() { above } else { above.complement() };
                open.push((node.clone(), inwards.complement()));
                inwards
            } else {
                return Ok(Some(node.integer_sample()));
            };
            node.add_inequality(&bound, budget)?;
        }
        Ok((node.is_empty() && open.is_empty()).then_some(None))
    }

    /// Decides a system in which some rows, those without a width, grow without bound.
    ///
    /// There is then a direction along which all those grow and the others stay constant. Any point
    /// of the others can be pushed along it into the polyhedron.
    fn recede(&self, widths: &[Option<Int>], budget: &Budget) -> Result<Option<Point>> {
        let bounded = self.rows.iter().zip(widths).filter(|(_, width)| width.is_some());
        let core = Self::new(
            self.n_columns,
            Vec::new(),
            bounded.map(|(row, _)| row.clone()).collect(),
            self.goal,
        );
        let mut point = core.solve(budget)?;
        let Some(start) = point.as_mut().filter(|_| self.goal == Goal::Point) else {
            return Ok(point);
        };
        let mut cone = Tableau::new(self.n_columns);
        for (row, width) in self.rows.iter().zip(widths) {
            let mut slope = row.clone();
            slope.set_constant(if width.is_some() { Int::ZERO } else { Int::MINUS_ONE });
            cone.add_inequality(&slope, budget)?;
        }
        let scale = (0..self.n_columns)
            .fold(Int::ONE, |scale, column| scale.lcm(cone.value(column).denom()));
        let ray: Point =
            (0..self.n_columns).map(|column| (cone.value(column) * &scale).to_integer()).collect();
        for row in &self.rows {
            let value = row.evaluate(start);
            if value.is_negative() {
                let n_steps = (-value).div_ceil(&(row.evaluate(&ray) - row.constant()));
                start.iter_mut().zip(&ray).for_each(|(x, step)| *x += step * &n_steps);
            }
        }
        Ok(point)
    }

    /// Decides a system in which row `i` ranges from 0 to `widths[i]`.
    fn slice(&mut self, widths: &[Option<Int>], budget: &Budget) -> Result<Option<Point>> {
        let column = loop {
            let mut basis = Basis::new(self.rows.iter().zip(widths), self.used_columns());
            basis.reduce_roughly(budget)?;
            if let Some(column) = basis.reduce(budget)? {
                basis.apply(&mut self.rows, &mut self.trail);
                break column;
            }
            self.drop_lineality();
        };
        let mut tableau = Tableau::from_inequalities(self.n_columns, &self.rows, budget)?;
        let axis = Row::unit(column);
        let (Optimum::Bounded(least), Optimum::Bounded(greatest)) =
            (tableau.minimum(&axis, budget)?, tableau.maximum(&axis, budget)?)
        else {
            unreachable!("bounded rows of full rank bound every column")
        };
        self.slice_along(&axis, least.ceil().to_integer(), greatest.floor().to_integer(), budget)
    }

    /// Decides a system on which `axis` lies between `least` and `greatest`, value by value.
    fn slice_along(
        &self,
        axis: &Row,
        least: Int,
        greatest: Int,
        budget: &Budget,
    ) -> Result<Option<Point>> {
        // From the middle outwards, since the slices there are the largest.
        let mut below = (&least + &greatest).div_floor(&2.into());
        let mut above = &below + 1;
        while below >= least || above <= greatest {
            for value in
                [&below, &above].into_iter().filter(|&value| least <= *value && *value <= greatest)
            {
                let fixed = alloc::vec![axis.clone().plus_constant(&-value)];
                let point =
                    Self::new(self.n_columns, fixed, self.rows.clone(), self.goal).solve(budget)?;
                if point.is_some() {
                    return Ok(point);
                }
            }
            (below, above) = (below - 1, above + 1);
        }
        Ok(None)
    }

    /// Changes variables so that the columns in use are linearly independent (Hermite's form).
    fn drop_lineality(&mut self) {
        let mut settled = alloc::vec![false; self.n_columns];
        for index in 0..self.rows.len() {
            let mut row = self.rows[index].clone();
            let mut change = |column: usize, value: Row| {
                self.rows.iter_mut().for_each(|row| row.substitute(column, &value));
                self.trail.replace(column, value);
            };
            while let Some(column) =
                reduce_by_least(&mut row, |column| !settled[column], &mut change)
            {
                settled[column] = row.columns().all(|other| other == column || settled[other]);
            }
        }
    }
}

/// Whether the row has coefficients but no unit among them, which is rare in a loop nest.
pub(super) fn is_steep(row: &Row) -> bool {
    !row.is_constant() && !row.columns().any(|column| row.is_unit(column))
}

/// Whether at least half of the rows are steep.
pub(super) fn are_skewed(rows: &[Row]) -> bool {
    let is_gentle = |row: &&Row| !is_steep(row);
    !rows.is_empty() && rows.iter().filter(is_gentle).nth(rows.len() / 2).is_none()
}
