//! Operations on single dimensions of a set or map: adding, moving, bounding and removing them.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Relation;
use crate::conjunction::{Conjunction, Placement};
use crate::row::Row;
use crate::{Constraint, Dim, Int, Name, Result, Space};

impl<K> Relation<K> {
    /// Quantifies `count` dimensions from `first` on away. Their tuple loses its name.
    pub fn project_out(&self, first: Dim, count: usize) -> Self {
        self.projected(self.space.columns(first, count), self.space.without_dims(first, count))
    }

    /// Frees `count` dimensions from `first` on of all constraints, exactly, and keeps the space.
    pub fn eliminate(&self, first: Dim, count: usize) -> Self {
        let (columns, n_vars) = (self.space.columns(first, count), self.space.n_vars());
        let blocks = [(columns.start, 0), (count, n_vars), (n_vars - columns.end, columns.end)];
        self.placed(&Placement::of_blocks(&blocks), self.space.clone())
    }

    /// Inserts `count` unconstrained dimensions before `at`, which is not a parameter.
    pub fn insert_dims(&self, at: Dim, count: usize) -> Self {
        let column = self.space.columns(at, 0).start;
        let blocks = [(column, 0), (self.space.n_vars() - column, column + count)];
        self.placed(&Placement::of_blocks(&blocks), self.space.with_more_dims(at, count))
    }

    /// Appends `count` unconstrained set or output dimensions.
    pub fn add_dims(&self, count: usize) -> Self {
        self.insert_dims(Dim::Out(self.space.n_out()), count)
    }

    /// Takes out `count` dimensions from `first` on, and inserts them before `to`, which counts
    /// what is left and is not a parameter.
    pub fn move_dims(&self, to: Dim, first: Dim, count: usize) -> Self {
        let rest = self.space.without_dims(first, count);
        let target = rest.columns(to, 0).start;
        self.moved(self.space.columns(first, count), target, rest.with_more_dims(to, count))
    }

    /// Turns the dimensions from `first` on into new last parameters, one for each of `names`.
    /// Fails if a name is taken.
    pub fn move_dims_to_params(&self, first: Dim, names: &[Name]) -> Result<Self> {
        let rest = self.space.without_dims(first, names.len());
        let all = Space::params(rest.params.iter().chain(names));
        rest.require(&all, all.n_params() == rest.n_params() + names.len())?;
        let columns = self.space.columns(first, names.len());
        Ok(self.moved(columns, rest.n_params(), rest.with_params(&all.params)))
    }

    /// The same constraints in `space`, which must have as many parameters and dimensions in all.
    pub fn with_space(&self, space: Space) -> Result<Self> {
        let fits = space.n_vars() == self.space.n_vars() && space.is_map() == self.space.is_map();
        self.space.require(&space, fits)?;
        Ok(self.relabelled(space))
    }

    /// Drops the parameters that no constraint mentions.
    pub fn drop_unused_params(&self) -> Self {
        let unused = (0..self.space.n_params()).rev().map(Dim::Param);
        let unused = unused.filter(|&param| !self.involves_dims(param, 1));
        unused.fold(self.clone(), |relation, param| relation.project_out(param, 1))
    }

    /// Whether a constraint mentions one of `count` dimensions from `first` on.
    pub fn involves_dims(&self, first: Dim, count: usize) -> bool {
        let columns = self.space.columns(first, count);
        self.parts.iter().any(|part| part.rows().any(|row| row.involves_any(columns.clone())))
    }

    /// The points where `dim` equals `value`.
    pub fn fix(&self, dim: Dim, value: impl Into<Int>) -> Self {
        self.constrained(&[self.offset_from(dim, value.into())], &[])
    }

    /// The points where `dim` is at least `value`.
    pub fn lower_bound(&self, dim: Dim, value: impl Into<Int>) -> Self {
        self.constrained(&[], &[self.offset_from(dim, value.into())])
    }

    /// The points where `dim` is at most `value`.
    pub fn upper_bound(&self, dim: Dim, value: impl Into<Int>) -> Self {
        self.constrained(&[], &[self.offset_from(dim, value.into()).negated()])
    }

    /// The points where `left = right`.
    pub fn equate(&self, left: Dim, right: Dim) -> Self {
        self.constrained(&[self.gap(left, right)], &[])
    }

    /// The points where `left < right`.
    pub fn order_lt(&self, left: Dim, right: Dim) -> Self {
        self.constrained(&[], &[self.gap(left, right).complement()])
    }

    /// The points where `left ≤ right`.
    pub fn order_le(&self, left: Dim, right: Dim) -> Self {
        self.constrained(&[], &[self.gap(right, left)])
    }

    /// The points that satisfy `constraint`.
    pub fn add_constraint(&self, constraint: &Constraint) -> Result<Self> {
        self.intersect(&constraint.to_relation()?)
    }

    /// The value of `dim`, if every disjunct has an equality that fixes it to that value.
    pub fn obviously_fixed_value(&self, dim: Dim) -> Option<Int> {
        let column = self.space.column(dim);
        let mut values = self.parts.iter().map(|part| part.fixed_value(column));
        let first = values.next()??;
        values.all(|value| value.as_ref() == Some(&first)).then_some(first)
    }

    /// A superset: drops each constraint that depends on one of `count` dimensions from `first`
    /// on, directly or through a division.
    pub fn drop_constraints_involving_dims(&self, first: Dim, count: usize) -> Self {
        let columns = self.space.columns(first, count);
        self.map_parts(|part| part.filtered_by_dependence(columns.clone(), false))
    }

    /// A superset: keeps only the constraints that depend on one of `count` dimensions from
    /// `first` on, and the definitions of their divisions.
    pub fn drop_constraints_not_involving_dims(&self, first: Dim, count: usize) -> Self {
        let columns = self.space.columns(first, count);
        self.map_parts(|part| part.filtered_by_dependence(columns.clone(), true))
    }

    /// Adds rows over the columns of the space to every disjunct.
    pub(crate) fn constrained(&self, equalities: &[Row], inequalities: &[Row]) -> Self {
        self.map_parts(|part| part.with_rows(equalities, inequalities).simplified())
    }

    pub(crate) fn map_parts(&self, change: impl Fn(&Conjunction) -> Option<Conjunction>) -> Self {
        self.with_parts(self.parts.iter().filter_map(|part| change(part).map(Arc::new)).collect())
    }

    pub(crate) fn try_map_parts(
        &self,
        change: &dyn Fn(&Conjunction) -> Result<Option<Conjunction>>,
    ) -> Result<Self> {
        let mut changed = Self::empty(self.space.clone());
        for part in &self.parts {
            changed.parts.extend(change(part)?.map(Arc::new));
        }
        Ok(changed)
    }

    /// Takes `columns` out and inserts them before column `target` of the rest.
    fn moved(&self, columns: core::ops::Range<usize>, target: usize, space: Space) -> Self {
        let mut order: Vec<usize> =
            (0..columns.start).chain(columns.end..self.space.n_vars()).collect();
        order.splice(target..target, columns);
        self.placed(&Placement::of_order(&order), space)
    }

    /// The row `dim − value`.
    fn offset_from(&self, dim: Dim, value: Int) -> Row {
        Row::unit(self.space.column(dim)).plus_constant(&-value)
    }

    /// The row `left − right`.
    fn gap(&self, left: Dim, right: Dim) -> Row {
        Row::difference(self.space.column(left), self.space.column(right))
    }
}
