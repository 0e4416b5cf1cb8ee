//! Conjunctions of affine constraints, with no space: the form that every algorithm works on.
//!
//! The first `n_vars` columns are visible and the rest are *locals*, which are existentially
//! quantified. The rows alone define the set. That a local is a floor division is a fact which is
//! read off the rows when needed (see `definitions`), so no operation has to maintain it.
//!
//! A conjunction inside a relation is in *normal form* (see `normal_form`).

mod definitions;
mod locals;
mod normal_form;
mod placement;
mod relaxation;
pub(crate) mod rounding;
pub(crate) mod shadow;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

pub(crate) use definitions::Definitions;
pub(crate) use normal_form::{Verdict, merge_parallel};
pub(crate) use placement::{Placement, join, without_covered};
use smallvec::SmallVec;

use crate::Int;
use crate::function::Expr;
use crate::row::Row;

/// One disjunct of a relation.
pub(crate) type Part = Arc<Conjunction>;

/// The disjuncts of a relation.
pub(crate) type Parts = SmallVec<[Part; 2]>;

/// The points `x` for which some locals `e` make all equalities zero and no inequality negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Conjunction {
    pub n_vars: usize,
    pub n_locals: usize,
    pub equalities: Vec<Row>,
    pub inequalities: Vec<Row>,
}

impl Conjunction {
    pub fn universe(n_vars: usize) -> Self {
        Self { n_vars, n_locals: 0, equalities: Vec::new(), inequalities: Vec::new() }
    }

    /// The constraint `1 = 0`, which is not in normal form.
    pub fn contradiction(n_vars: usize) -> Self {
        Self { equalities: alloc::vec![Row::from_constant(Int::ONE)], ..Self::universe(n_vars) }
    }

    pub fn from_point(point: &[Int]) -> Self {
        let fix = |(column, value): (usize, &Int)| Row::unit(column).plus_constant(&-value);
        Self {
            equalities: point.iter().enumerate().map(fix).collect(),
            ..Self::universe(point.len())
        }
    }

    #[inline]
    pub fn n_columns(&self) -> usize {
        self.n_vars + self.n_locals
    }

    #[inline]
    pub fn locals(&self) -> Range<usize> {
        self.n_vars..self.n_columns()
    }

    #[inline]
    pub fn n_rows(&self) -> usize {
        self.equalities.len() + self.inequalities.len()
    }

    pub fn is_universe(&self) -> bool {
        self.n_rows() == 0
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.equalities.iter().chain(&self.inequalities)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut Row> {
        self.equalities.iter_mut().chain(&mut self.inequalities)
    }

    /// The constraints as inequalities, of which an equality gives two.
    pub fn half_spaces(&self) -> impl Iterator<Item = Row> + '_ {
        let halves = self.equalities.iter().flat_map(|row| [row.clone(), row.negated()]);
        halves.chain(self.inequalities.iter().cloned())
    }

    pub fn push(&mut self, row: Row, is_equality: bool) {
        if is_equality { &mut self.equalities } else { &mut self.inequalities }.push(row);
    }

    /// Appends an unconstrained local and returns its column.
    pub fn add_local(&mut self) -> usize {
        self.n_locals += 1;
        self.n_columns() - 1
    }

    /// The same columns with no constraints.
    pub fn without_rows(&self) -> Self {
        Self { n_locals: self.n_locals, ..Self::universe(self.n_vars) }
    }

    /// A copy with further rows.
    pub fn with_rows(&self, equalities: &[Row], inequalities: &[Row]) -> Self {
        Self {
            equalities: [&self.equalities, equalities].concat(),
            inequalities: [&self.inequalities, inequalities].concat(),
            ..self.without_rows()
        }
    }

    /// The value that an equality gives to `column`.
    pub fn fixed_value(&self, column: usize) -> Option<Int> {
        let row = self.equalities.iter().find(|row| row.only_column() == Some(column))?;
        Some(-row.constant())
    }

    /// Whether all rows hold at `point`, which has a value for every column.
    pub fn holds_at(&self, point: &[Int]) -> bool {
        self.equalities.iter().all(|row| row.evaluate(point).is_zero())
            && self.inequalities.iter().all(|row| !row.evaluate(point).is_negative())
    }

    /// The pairs of a point `x` and `values(x)`, in normal form.
    pub fn graph(&self, values: &[Expr]) -> Option<Self> {
        let (n_in, n_out) = (self.n_vars, values.len());
        let mut domain = self.clone();
        let numerators: Vec<Row> = values.iter().map(|value| domain.embed(value)).collect();
        domain.equalities.extend(numerators);
        let first = domain.equalities.len() - n_out;
        let shift = |column| if column < n_in { column } else { column + n_out };
        if domain.n_locals > 0 {
            domain.rows_mut().for_each(|row| *row = row.remapped(shift));
        }
        for (position, value) in values.iter().enumerate() {
            domain.equalities[first + position].set(n_in + position, &-&value.denominator);
        }
        domain.n_vars += n_out;
        domain.simplified()
    }

    /// The points of `n_vars` columns that `values` send into the conjunction, in normal form.
    /// The first `n_params` columns of both are the same.
    pub fn preimage(&self, n_params: usize, values: &[Expr], n_vars: usize) -> Option<Self> {
        let mut result = Self::universe(n_vars);
        let mut images: Vec<Row> = (0..n_params).map(Row::unit).collect();
        for value in values {
            let mut image = result.embed(value);
            if !value.denominator.is_one() {
                let quotient = result.add_local();
                image.set(quotient, &-&value.denominator);
                result.equalities.push(core::mem::replace(&mut image, Row::unit(quotient)));
            }
            images.push(image);
        }
        images.extend(self.locals().map(|_| Row::unit(result.add_local())));
        result.equalities.extend(self.equalities.iter().map(|row| composed(row, &images)));
        result.inequalities.extend(self.inequalities.iter().map(|row| composed(row, &images)));
        result.simplified()
    }

    /// The differences `b − a` of the points `(params, a, b)`, in normal form.
    pub fn deltas(&self, n_params: usize, n_dims: usize) -> Option<Self> {
        let n_vars = n_params + n_dims;
        // With `b = a + δ`, the difference takes the coefficients of `b`, and `a` gains them.
        let swap = Placement::of_blocks(&[(n_params, 0), (n_dims, n_vars), (n_dims, n_params)]);
        let mut result = swap.apply(self, n_vars);
        for row in result.rows_mut() {
            for delta in n_params..n_vars {
                if row.involves(delta) {
                    row.add_term(delta + n_dims, &row.get(delta));
                }
            }
        }
        result.simplified()
    }
}

/// `row` with every column `c` replaced by `images[c]`.
pub(crate) fn composed(row: &Row, images: &[Row]) -> Row {
    let mut result = Row::from_constant(row.constant());
    row.terms().for_each(|(column, factor)| result.add_multiple(&factor, &images[column]));
    result
}
