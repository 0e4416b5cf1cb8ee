//! Listing the integer points of a thin, skewed polytope, with no simplex.
//!
//! A *slab* is two opposite rows, `0 ≤ a·x + c ≤ w`. In a basis that is reduced for the slabs, every
//! variable takes few values unless points are plenty (Kannan, "Minkowski's convex body theorem and
//! integer programming", 1987). Gaussian elimination gives combinations `Σ λᵢ·slabᵢ` that are free of
//! the first `k` variables, and each is again a slab, of width `Σ |λᵢ|·wᵢ`. Those bound variable `k`
//! once the later ones are fixed. The rows themselves bound the first variable that they mention, so
//! all points that the walk reaches satisfy them, and it misses none.

use alloc::vec;
use alloc::vec::Vec;

use super::Point;
use super::basis::Basis;
use crate::row::Row;
use crate::{Budget, Int, Result};

/// The most variables and slabs for which a walk is tried.
const MAX_SIZE: usize = 12;

/// The values that a walk may try before it leaves the question open.
const MAX_NODES: usize = 512;

/// A search for one point of `rows` in the variables `columns`, or for its corners.
pub(super) struct Walk {
    basis: Basis,
    bounds: Vec<Bound>,
    /// The coefficients of each bound, one list after another.
    coefficients: Vec<Int>,
    values: Vec<Int>,
    n_nodes_left: usize,
    /// Whether no value has been passed over.
    is_complete: bool,
}

/// `0 ≤ coefficients·x + constant ≤ width`, whose first variable is `variable`.
struct Bound {
    variable: usize,
    /// Where its coefficients start.
    offset: usize,
    constant: Int,
    width: Option<Int>,
}

impl Walk {
    /// `None` unless the `rows`, which mention only `columns`, are few, are mostly slabs, and have
    /// each column in a slab.
    pub fn new(rows: &[Row], columns: Vec<usize>, budget: &Budget) -> Result<Option<Self>> {
        if columns.is_empty() || columns.len() > MAX_SIZE || rows.len() > 2 * MAX_SIZE {
            return Ok(None);
        }
        let mut sides: Vec<(&Row, Option<Int>)> = Vec::with_capacity(rows.len());
        for row in rows {
            match sides.iter_mut().find(|side| side.1.is_none() && side.0.is_opposite(row)) {
                Some((other, width)) => *width = Some(row.constant() + other.constant()),
                None => sides.push((row, None)),
            }
        }
        let is_confined =
            |&column: &usize| sides.iter().any(|side| side.1.is_some() && side.0.involves(column));
        let is_degenerate = |(row, width): &(&Row, Option<Int>)| {
            row.is_constant() || width.as_ref().is_some_and(Int::is_negative)
        };
        // With more rows outside slabs than in them, the slabs say little about where points are.
        let n_slabs = rows.len() - sides.len();
        if 2 * n_slabs < sides.len()
            || !columns.iter().all(is_confined)
            || sides.iter().any(is_degenerate)
        {
            return Ok(None);
        }
        let mut basis = Basis::new(sides.iter().map(|(row, width)| (*row, width)), columns);
        basis.reduce_roughly(budget)?;
        let n = basis.len();
        let mut walk = Self {
            bounds: Vec::with_capacity(sides.len() * n),
            coefficients: Vec::with_capacity(sides.len() * n * n),
            values: vec![Int::ZERO; n],
            n_nodes_left: MAX_NODES,
            is_complete: true,
            basis,
        };
        for (index, (row, width)) in sides.iter().enumerate() {
            walk.coefficients.extend((0..n).map(|k| walk.basis.coefficient(index, k).clone()));
            walk.add_bound(row.constant(), width.clone());
        }
        walk.add_combinations();
        Ok(Some(walk))
    }

    /// A point over `n_columns` columns or the fact that there is none, if the walk finds out.
    pub fn any_point(mut self, n_columns: usize, budget: &Budget) -> Result<Option<Option<Point>>> {
        let is_found = self.descend(self.values.len() - 1, &mut |_, _| true);
        budget.charge_rows(MAX_NODES - self.n_nodes_left)?;
        let point = is_found.then(|| self.basis.old_point(&self.values, n_columns));
        Ok((is_found || self.is_complete).then_some(point))
    }

    /// Points whose convex hull holds all, if the walk reaches them.
    pub fn corners(mut self, n_columns: usize, budget: &Budget) -> Result<Option<Vec<Point>>> {
        let mut corners = Vec::new();
        self.descend(self.values.len() - 1, &mut |basis, values| {
            corners.push(basis.old_point(values, n_columns));
            false
        });
        budget.charge_rows(MAX_NODES - self.n_nodes_left)?;
        Ok(self.is_complete.then_some(corners))
    }

    /// Makes a bound of the coefficients that were added last, which are not all zero.
    fn add_bound(&mut self, constant: Int, width: Option<Int>) {
        let offset = self.coefficients.len() - self.values.len();
        let variable = self.coefficients[offset..].iter().position(|it| !it.is_zero());
        let variable = variable.expect("a change of basis keeps a row from being constant");
        self.bounds.push(Bound { variable, offset, constant, width });
    }

    /// Adds the slabs that Bareiss's elimination passes through. A line of its matrix has the
    /// coefficients, the constant, and `λᵢ·wᵢ` for each slab `i`.
    fn add_combinations(&mut self) {
        let slabs = self.bounds.iter().filter_map(|bound| Some((bound, bound.width.as_ref()?)));
        let (n, n_slabs) = (self.values.len(), slabs.clone().count());
        let length = n + 1 + n_slabs;
        let mut matrix = Vec::with_capacity(n_slabs * length);
        for (index, (slab, width)) in slabs.enumerate() {
            matrix.extend_from_slice(&self.coefficients[slab.offset..][..n]);
            matrix.push(slab.constant.clone());
            matrix.extend((0..n_slabs).map(|i| if i == index { width.clone() } else { Int::ZERO }));
        }
        let mut lines: Vec<&mut [Int]> = matrix.chunks_exact_mut(length).collect();
        let mut divisor = Int::ONE;
        for k in 0..n - 1 {
            let steepest = (0..lines.len()).max_by_key(|&index| lines[index][k].abs());
            let Some(index) = steepest.filter(|&index| !lines[index][k].is_zero()) else {
                continue;
            };
            let pivot = lines.swap_remove(index);
            for line in &mut lines {
                let factor = core::mem::take(&mut line[k]);
                for (entry, other) in line[k + 1..].iter_mut().zip(&pivot[k + 1..]) {
                    if !entry.is_zero() || !other.is_zero() {
                        *entry = (&*entry * &pivot[k] - other * &factor) / &divisor;
                    }
                }
                if !factor.is_zero() && line[..n].iter().any(|entry| !entry.is_zero()) {
                    let spreads = &line[n + 1..];
                    let fall: Int = spreads.iter().filter(|it| it.is_negative()).cloned().sum();
                    self.coefficients.extend_from_slice(&line[..n]);
                    self.add_bound(&line[n] - fall, Some(spreads.iter().map(Int::abs).sum()));
                }
            }
            divisor = pivot[k].clone();
        }
    }

    /// Tries the values of variable `k` from the middle outwards, and of the first variable only the
    /// two ends. Stops at the first point for which `visit` holds, and tells whether there was one.
    fn descend(&mut self, k: usize, visit: &mut impl FnMut(&Basis, &[Int]) -> bool) -> bool {
        let (least, greatest) = match self.range(k) {
            [Some(least), Some(greatest)] => (least, greatest),
            [least, greatest] => {
                self.is_complete = false;
                let only = least.or(greatest).unwrap_or_default();
                (only.clone(), only)
            }
        };
        if least > greatest {
            return false;
        }
        if k == 0 {
            let n_ends = if least == greatest { 1 } else { 2 };
            return [least, greatest].into_iter().take(n_ends).any(|end| {
                self.values[0] = end;
                visit(&self.basis, &self.values)
            });
        }
        let (mut value, mut step) = ((&least + &greatest).div_floor(&2.into()), 1);
        while least <= value && value <= greatest {
            let Some(n_nodes_left) = self.n_nodes_left.checked_sub(1) else {
                self.is_complete = false;
                return false;
            };
            (self.n_nodes_left, self.values[k]) = (n_nodes_left, value.clone());
            if self.descend(k - 1, visit) {
                return true;
            }
            (value, step) = (value + step, -step - i64::signum(step));
        }
        false
    }

    /// The least and the greatest value that the bounds leave variable `k`, given the later ones.
    fn range(&self, k: usize) -> [Option<Int>; 2] {
        let [mut least, mut greatest]: [Option<Int>; 2] = [None, None];
        for bound in self.bounds.iter().filter(|bound| bound.variable == k) {
            let (slope, later) = (&self.coefficients[bound.offset + k], bound.offset + k + 1);
            let rest = Int::dot(&self.values[k + 1..], |j| &self.coefficients[later + j])
                + &bound.constant;
            let headroom = bound.width.as_ref().map(|width| width - &rest);
            let (below, above) =
                if slope.is_positive() { (Some(rest), headroom) } else { (headroom, Some(rest)) };
            let steps = |room: Int| room.div_floor(&slope.abs());
            least = least.max(below.map(|room| -steps(room)));
            greatest = greatest.into_iter().chain(above.map(steps)).min();
            if greatest.is_some() && least > greatest {
                break;
            }
        }
        [least, greatest]
    }
}
