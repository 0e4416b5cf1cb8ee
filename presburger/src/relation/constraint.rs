//! Single constraints, for building a conjunction and for reading one back.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Relation;
use crate::conjunction::{Conjunction, Part};
use crate::row::Row;
use crate::{Aff, Dim, Error, Int, Result, Space};

/// An affine expression that must be zero, or must not be negative.
#[derive(Clone)]
pub struct Constraint {
    space: Space,
    /// The conjunction that holds the row and defines its divisions.
    owner: Part,
    index: usize,
}

impl Constraint {
    /// The constraint `Σ coefficient·dim + constant = 0`.
    pub fn equality(
        space: Space,
        terms: impl IntoIterator<Item = (Dim, impl Into<Int>)>,
        constant: impl Into<Int>,
    ) -> Self {
        let row = linear(&space, terms, constant.into());
        Self::from_row(space, row, true)
    }

    /// The constraint `Σ coefficient·dim + constant ≥ 0`.
    pub fn inequality(
        space: Space,
        terms: impl IntoIterator<Item = (Dim, impl Into<Int>)>,
        constant: impl Into<Int>,
    ) -> Self {
        let row = linear(&space, terms, constant.into());
        Self::from_row(space, row, false)
    }

    /// The constraint `aff = 0`.
    pub fn equality_from_aff(aff: &Aff) -> Self {
        Self::from_aff(aff, true)
    }

    /// The constraint `aff ≥ 0`.
    pub fn inequality_from_aff(aff: &Aff) -> Self {
        Self::from_aff(aff, false)
    }

    /// The space of the constrained points.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Whether the expression must be zero.
    pub fn is_equality(&self) -> bool {
        self.index < self.owner.equalities.len()
    }

    /// The coefficient of `dim`, not counting its uses inside divisions.
    pub fn coefficient(&self, dim: Dim) -> Int {
        self.row().get(self.space.column(dim))
    }

    /// The coefficient of the conjunction's existential variable number `position`.
    pub fn div_coefficient(&self, position: usize) -> Int {
        self.row().get(self.owner.n_vars + position)
    }

    /// The coefficients of the parameters, inputs, outputs and existential variables.
    pub fn coefficients(&self) -> Vec<Int> {
        (0..self.owner.n_columns()).map(|column| self.row().get(column)).collect()
    }

    /// The constant term.
    pub fn constant_term(&self) -> Int {
        self.row().constant()
    }

    /// Whether an existential variable has a coefficient other than zero.
    pub fn involves_divs(&self) -> bool {
        self.row().involves_any(self.owner.locals())
    }

    /// Whether the expression depends on one of `count` dimensions from `first` on, directly or
    /// through an existential variable that is not known to be independent of them.
    pub fn involves_dims(&self, first: Dim, count: usize) -> bool {
        let columns = self.space.columns(first, count);
        self.row().involves_any(columns.clone())
            || self.involves_divs() && {
                let dependent = self.owner.dependent_locals(&self.owner.definitions(), columns);
                self.owner.uses_local(self.row(), &dependent)
            }
    }

    /// The expression as a function on the space (wrapped, for a map). Fails if it uses an
    /// existential variable that is not a known division.
    pub fn aff(&self) -> Result<Aff> {
        Ok(Aff::from_expr(&self.space.wrap(), self.expression()?))
    }

    pub(super) fn of(space: Space, owner: Part, index: usize) -> Self {
        Self { space, owner, index }
    }

    pub(crate) fn owner(&self) -> &Conjunction {
        &self.owner
    }

    pub(crate) fn row(&self) -> &Row {
        let equalities = &self.owner.equalities;
        (equalities.get(self.index))
            .unwrap_or_else(|| &self.owner.inequalities[self.index - equalities.len()])
    }

    /// The points that satisfy the constraint.
    pub(crate) fn to_relation<K>(&self) -> Result<Relation<K>> {
        let mut part = Conjunction::universe(self.space.n_vars());
        let row = part.embed(&self.expression()?);
        part.push(row, self.is_equality());
        Ok(Relation::from_conjunction(self.space.clone(), part.simplified()))
    }

    fn expression(&self) -> Result<crate::function::Expr> {
        if !self.involves_divs() {
            return Ok(self.row().clone().into());
        }
        self.owner.definitions().expression(self.row()).ok_or(Error::UnknownDivision)
    }

    fn from_row(space: Space, row: Row, is_equality: bool) -> Self {
        Self::last_of(Conjunction::universe(space.n_vars()), space, row, is_equality)
    }

    fn from_aff(aff: &Aff, is_equality: bool) -> Self {
        let space = aff.domain_space();
        let mut owner = Conjunction::universe(space.n_vars());
        let row = owner.embed(aff.expr());
        Self::last_of(owner, space, row, is_equality)
    }

    fn last_of(mut owner: Conjunction, space: Space, row: Row, is_equality: bool) -> Self {
        owner.push(row, is_equality);
        let index = if is_equality { owner.equalities.len() } else { owner.n_rows() } - 1;
        Self { space, owner: Arc::new(owner), index }
    }
}

fn linear(
    space: &Space,
    terms: impl IntoIterator<Item = (Dim, impl Into<Int>)>,
    constant: Int,
) -> Row {
    let mut row = Row::from_constant(constant);
    for (dim, coefficient) in terms {
        row.add_term(space.column(dim), &coefficient.into());
    }
    row
}
