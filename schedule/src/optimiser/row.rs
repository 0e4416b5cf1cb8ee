//! Arithmetic on the affine functions that become loops.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Aff, Constraint, Dim, Space};
use motzkin_scop::Index;

use crate::scheduler::Row;

/// Coefficients and constants are at most this large, so that sums and products of a few fit.
pub(super) const LARGEST_COEFFICIENT: i64 = 1 << 20;
const LARGEST_CONSTANT: i64 = 1 << 40;

impl Row {
    pub(super) fn zero(space: &Space) -> Self {
        Self { dims: vec![0; space.n_out()], params: vec![0; space.n_params()], constant: 0 }
    }

    /// `factor` times the dimension at `position`.
    pub(super) fn along(space: &Space, position: usize, factor: i64) -> Self {
        let mut row = Self::zero(space);
        row.dims[position] = factor;
        row
    }

    /// The function as a row, if it is affine with small integer coefficients.
    pub(super) fn of(function: &Aff) -> Option<Self> {
        let space = function.domain_space();
        let plain = (0..function.n_divs()).all(|div| function.div_coefficient(div).is_zero())
            && function.denominator().is_one();
        let coefficient = |dim| function.coefficient(dim).to_i64();
        let row = Self::collect(&space, coefficient, function.constant_term().to_i64()?)?;
        plain.then_some(row)
    }

    /// The same for a subscript.
    pub(super) fn of_index(index: &Index) -> Option<Self> {
        if let Index::Affine(function) = index { Self::of(function) } else { None }
    }

    /// The left-hand side of a constraint on a set, if it has no division.
    pub(super) fn of_constraint(constraint: &Constraint) -> Option<Self> {
        let coefficient = |dim| constraint.coefficient(dim).to_i64();
        let row =
            Self::collect(constraint.space(), coefficient, constraint.constant_term().to_i64()?)?;
        (!constraint.involves_divs()).then_some(row)
    }

    fn collect(
        space: &Space,
        coefficient: impl Fn(Dim) -> Option<i64>,
        constant: i64,
    ) -> Option<Self> {
        let small = |value: &i64| (-LARGEST_COEFFICIENT..=LARGEST_COEFFICIENT).contains(value);
        let all = |count: usize, dim: fn(usize) -> Dim| -> Option<Vec<i64>> {
            (0..count).map(|i| coefficient(dim(i)).filter(small)).collect()
        };
        let (dims, params) = (all(space.n_out(), Dim::Out)?, all(space.n_params(), Dim::Param)?);
        (-LARGEST_CONSTANT..=LARGEST_CONSTANT).contains(&constant).then_some(Self {
            dims,
            params,
            constant,
        })
    }

    /// `self + factor · other`.
    pub(super) fn plus(&self, other: &Self, factor: i64) -> Self {
        let sum = |a: &[i64], b: &[i64]| a.iter().zip(b).map(|(a, b)| a + factor * b).collect();
        Self {
            dims: sum(&self.dims, &other.dims),
            params: sum(&self.params, &other.params),
            constant: self.constant + factor * other.constant,
        }
    }

    /// How much the value grows with one step in `direction`.
    pub(super) fn slope(&self, direction: &[i64]) -> i64 {
        self.dims.iter().zip(direction).map(|(a, b)| a * b).sum()
    }

    /// The outermost dimension that it depends on.
    pub(super) fn first_dim(&self) -> Option<usize> {
        self.dims.iter().position(|&coefficient| coefficient != 0)
    }

    /// The innermost dimension that it depends on.
    pub(super) fn last_dim(&self) -> Option<usize> {
        self.dims.iter().rposition(|&coefficient| coefficient != 0)
    }

    /// Whether it combines several dimensions.
    pub(super) fn is_skewed(&self) -> bool {
        self.dims.iter().filter(|&&coefficient| coefficient != 0).count() > 1
    }

    pub(super) fn is_constant(&self) -> bool {
        self.dims.iter().chain(&self.params).all(|&coefficient| coefficient == 0)
    }
}
