//! Operations on sets and maps that search, and so take a budget.

use alloc::vec::Vec;

use super::{Basic, Relation, Set};
use crate::conjunction::{Conjunction, Part, Parts, Placement};
use crate::lexopt::{self, Direction};
use crate::simplify::{self, difference};
use crate::{Budget, Dim, Int, PwAff, PwMultiAff, Result, Tuple};

impl<K> Relation<K> {
    /// Whether there is no integer point, for any value of the parameters.
    pub fn is_empty<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        Budget::with(budget, |budget| difference::are_empty(&self.parts, budget))
    }

    /// Whether every point is in `other`.
    pub fn is_subset<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        let (left, right) = self.in_same_space(other)?;
        Budget::with(budget, |budget| difference::is_subset(&left.parts, &right.parts, budget))
    }

    /// Whether no point is in both.
    pub fn is_disjoint<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        let (left, right) = self.in_same_space(other)?;
        Budget::with(budget, |budget| difference::are_disjoint(&left.parts, &right.parts, budget))
    }

    /// The points that are not in `other`.
    pub fn subtract<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (left, right) = self.in_same_space(other)?;
        left.rewritten(budget, |parts, budget| difference::subtract(parts, &right.parts, budget))
    }

    /// The points of the space that are not in the relation.
    pub fn complement<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Self::universe(self.space.clone()).subtract(self, budget)
    }

    /// The same points, in disjuncts that do not overlap.
    pub fn make_disjoint<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.rewritten(budget, difference::make_disjoint)
    }

    /// The same points, with every existential variable a known floor division.
    pub fn compute_divs<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.rewritten(budget, lexopt::compute_divs)
    }

    /// The same points, without the disjuncts that have none.
    pub fn remove_empty_disjuncts<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.rewritten(budget, difference::without_empty)
    }

    /// The same points, in as few disjuncts as merging them two at a time gives.
    pub fn coalesce<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.rewritten(budget, simplify::coalesce)
    }

    /// The same points, with no empty disjunct and every equality of a disjunct written as one.
    pub fn detect_equalities<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.rewritten(budget, simplify::detect_equalities)
    }

    /// The same points, without constraints that the others of their disjunct imply.
    pub fn remove_redundancies<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.rewritten(budget, simplify::remove_redundancies)
    }

    /// A superset without existential variables, which are eliminated as if they were rational.
    pub fn remove_divs<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| self.try_map_parts(&|part| part.without_locals(budget)))
    }

    /// Like `remove_divs`, but keeps the existential variables that are known floor divisions.
    pub fn remove_unknown_divs<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.remove_divs_involving_dims(Dim::Param(0), 0, budget)
    }

    /// Like `remove_divs`, but keeps the known floor divisions that do not depend on any of
    /// `count` dimensions from `first` on.
    pub fn remove_divs_involving_dims<'b>(
        &self,
        first: Dim,
        count: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let columns = self.space.columns(first, count);
        Budget::with(budget, |budget| {
            self.try_map_parts(&|part| {
                let dependent = part.dependent_locals(&part.definitions(), columns.clone());
                let doomed = part.locals().filter(|local| dependent[local - part.n_vars]);
                part.without_columns(doomed.collect(), budget)
            })
        })
    }

    /// A simpler relation that has the same points within `context`.
    pub fn gist<'b>(&self, context: &Self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        let (left, right) = self.in_same_space(context)?;
        left.rewritten(budget, |parts, budget| simplify::gist(parts, &right.parts, budget))
    }

    /// A simpler relation that has the same points for the parameter values in `context`.
    pub fn gist_params<'b>(
        &self,
        context: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.space.require(&context.space, context.space.is_params())?;
        self.gist_at(context, 0, budget)
    }

    /// The smallest affine space that holds all integer points. Strides are not part of it.
    pub fn affine_hull<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Basic<K>> {
        self.rewritten(budget, simplify::affine_hull).map(Basic)
    }

    /// One disjunct that holds all points, bounded by translates of the own constraints.
    pub fn simple_hull<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Basic<K>> {
        self.rewritten(budget, simplify::simple_hull).map(Basic)
    }

    /// One disjunct that holds all points, made of the own constraints that hold throughout.
    pub fn unshifted_simple_hull<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Basic<K>> {
        self.rewritten(budget, simplify::unshifted_simple_hull).map(Basic)
    }

    /// One point, with its parameters fixed too; empty only if the relation is.
    pub fn sample<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Basic<K>> {
        let point = self.sample_point(budget)?;
        let part = point.map(|point| Conjunction::from_point(&point));
        Ok(Basic(Self::from_conjunction(self.space.clone(), part)))
    }

    /// The coordinates of one point, parameters first, or `None` if there is no point.
    pub fn sample_point<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Option<Vec<Int>>> {
        Budget::with(budget, |budget| {
            for part in &self.parts {
                if let Some(mut point) = part.sample(budget)? {
                    point.truncate(part.n_vars);
                    return Ok(Some(point));
                }
            }
            Ok(None)
        })
    }

    /// Whether the point with these coordinates, parameters first, is in the relation.
    pub fn contains<'b>(
        &self,
        point: &[Int],
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        assert_eq!(point.len(), self.space.n_vars(), "the point does not fit {}", self.space);
        let fixed = Conjunction::from_point(point);
        Ok(!self.constrained(&fixed.equalities, &[]).is_empty(budget)?)
    }

    /// For each input and value of the parameters, the lexicographically least output.
    /// Fails with [`Unbounded`](crate::Error::Unbounded) if there is an output but no least one.
    pub fn lexmin<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| self.lexopt(Direction::Min, budget))
    }

    /// Like `lexmin`, for the greatest output.
    pub fn lexmax<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| self.lexopt(Direction::Max, budget))
    }

    /// `lexmin` as a function of the input and the parameters.
    pub fn lexmin_pw_multi_aff<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<PwMultiAff> {
        Budget::with(budget, |budget| self.optimum(Direction::Min, budget))
    }

    /// `lexmax` as a function of the input and the parameters.
    pub fn lexmax_pw_multi_aff<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<PwMultiAff> {
        Budget::with(budget, |budget| self.optimum(Direction::Max, budget))
    }

    /// The least value of the set or output dimension `position`, as a function of the input and
    /// the parameters.
    pub fn dim_min<'b>(
        &self,
        position: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<PwAff> {
        Ok(self.only_output(position).lexmin_pw_multi_aff(budget)?.at(0))
    }

    /// Like `dim_min`, for the greatest value.
    pub fn dim_max<'b>(
        &self,
        position: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<PwAff> {
        Ok(self.only_output(position).lexmax_pw_multi_aff(budget)?.at(0))
    }

    /// The gist in a context on the own dimensions from the `offset`-th on.
    pub(crate) fn gist_at<'b>(
        &self,
        context: &Set,
        offset: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (left, right) = self.aligned(context);
        let n_params = left.space.n_params();
        let inside =
            Placement::of_blocks(&[(n_params, 0), (right.space.n_out(), n_params + offset)]);
        let context = inside.apply_to_all(&right.parts, left.space.n_vars());
        left.rewritten(budget, |parts, budget| simplify::gist(parts, &context, budget))
    }

    fn lexopt(&self, direction: Direction, budget: &Budget) -> Result<Self> {
        let n_out = self.space.n_out();
        self.rewritten(budget, |parts, budget| {
            lexopt::optimal_graph(parts, n_out, direction, budget)
        })
    }

    fn optimum(&self, direction: Direction, budget: &Budget) -> Result<PwMultiAff> {
        let pieces = lexopt::optimum(&self.parts, self.space.n_out(), direction, budget)?;
        let space =
            self.space.with_tuples(self.space.input.clone(), Some(self.space.output_or_unit()));
        Ok(PwMultiAff::from_solutions(space, pieces))
    }

    /// Projects out all outputs but one.
    pub(super) fn only_output(&self, position: usize) -> Self {
        let column = self.space.column(Dim::Out(position));
        let first = column - position;
        let n_after = self.space.n_vars() - column - 1;
        let blocks = [(first, 0), (position, first + 1), (1, first), (n_after, column + 1)];
        let space = self.space.with_tuples(self.space.input.clone(), Some(Tuple::anonymous(1)));
        self.placed(&Placement::of_blocks(&blocks), space)
    }

    fn rewritten<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
        rewrite: impl FnOnce(&[Part], &Budget) -> Result<Parts>,
    ) -> Result<Self> {
        Ok(self.with_parts(Budget::with(budget, |budget| rewrite(&self.parts, budget))?))
    }
}
