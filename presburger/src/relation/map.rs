//! Operations that only maps have: composition, restriction, and orders.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{BasicMap, Map, Set};
use crate::conjunction::{Conjunction, Placement};
use crate::row::Row;
use crate::simplify::difference;
use crate::{Budget, MultiAff, Result, Space, Tuple};

impl Map {
    /// The map from each point of a set space to itself. For a map space, from each input to the
    /// output with the same coordinates, as far as both have them.
    pub fn identity(space: &Space) -> Self {
        Self::lex_eq_first(space, usize::MAX)
    }

    /// The pairs of points of `space` that agree in their first `n_dims` coordinates. Here and in
    /// the other orders, `space` is a map space or the set space of both sides.
    pub fn lex_eq_first(space: &Space, n_dims: usize) -> Self {
        let (space, gaps) = coordinate_gaps(space, n_dims);
        Self::universe(space).constrained(&gaps, &[])
    }

    /// The pairs whose input is lexicographically less than their output.
    pub fn lex_lt(space: &Space) -> Self {
        Self::lex_lt_first(space, usize::MAX)
    }

    /// The pairs whose input is lexicographically at most their output.
    pub fn lex_le(space: &Space) -> Self {
        Self::lex_le_first(space, usize::MAX)
    }

    /// The pairs whose input is lexicographically greater than their output.
    pub fn lex_gt(space: &Space) -> Self {
        Self::lex_lt(&space.reverse()).reverse()
    }

    /// The pairs whose input is lexicographically at least their output.
    pub fn lex_ge(space: &Space) -> Self {
        Self::lex_le(&space.reverse()).reverse()
    }

    /// Like `lex_lt`, comparing only the first `n_dims` coordinates.
    pub fn lex_lt_first(space: &Space, n_dims: usize) -> Self {
        let (space, gaps) = coordinate_gaps(space, n_dims);
        let everything = Conjunction::universe(space.n_vars());
        let level =
            |k: usize| everything.with_rows(&gaps[..k], &[gaps[k].complement()]).simplified();
        Self::new(space, (0..gaps.len()).filter_map(level).map(Arc::new).collect())
    }

    /// Like `lex_le`, comparing only the first `n_dims` coordinates.
    pub fn lex_le_first(space: &Space, n_dims: usize) -> Self {
        let (space, gaps) = coordinate_gaps(space, n_dims);
        let Some((last, earlier)) = gaps.split_last() else { return Self::universe(space) };
        let mut order = Self::lex_lt_first(&space, earlier.len());
        order.absorb(&Self::universe(space).constrained(earlier, &[last.negated()]));
        order
    }

    /// All pairs of a point of `domain` and a point of `range`.
    pub fn from_domain_and_range(domain: &Set, range: &Set) -> Self {
        let (domain, range) = domain.aligned(range);
        let space =
            domain.space.map_space(domain.space.output_or_unit(), range.space.output_or_unit());
        let (n_params, first_out) = (space.n_params(), domain.space.n_vars());
        let outputs = Placement::of_blocks(&[(n_params, 0), (space.n_out(), first_out)]);
        domain.joined(&Placement::identity(first_out), &range, &outputs, space)
    }

    /// The map from the points of `domain` to `[]`.
    pub fn from_domain(domain: &Set) -> Self {
        let space = &domain.space;
        domain.relabelled(space.map_space(space.output_or_unit(), Tuple::anonymous(0)))
    }

    /// The map from `[]` to the points of `range`.
    pub fn from_range(range: &Set) -> Self {
        range.relabelled(range.space.map_space(Tuple::anonymous(0), range.space.output_or_unit()))
    }

    /// The disjuncts, which may overlap.
    pub fn basic_maps(&self) -> impl ExactSizeIterator<Item = BasicMap> + '_ {
        self.disjuncts()
    }

    /// The input tuple.
    pub fn domain_tuple(&self) -> &Tuple {
        self.space.input().expect("a map has an input tuple")
    }

    /// The output tuple.
    pub fn range_tuple(&self) -> &Tuple {
        self.space.output().expect("a map has an output tuple")
    }

    /// The same pairs with the input in `tuple`, which must have as many dimensions.
    pub fn with_domain_tuple(&self, tuple: Tuple) -> Result<Self> {
        self.with_space(self.space.map_space(tuple, self.space.output_or_unit()))
    }

    /// The same pairs with the output in `tuple`, which must have as many dimensions.
    pub fn with_range_tuple(&self, tuple: Tuple) -> Result<Self> {
        self.with_space(self.space.map_space(self.space.input_or_unit(), tuple))
    }

    /// The inverse relation.
    pub fn reverse(&self) -> Self {
        let (n_params, n_in, n_out) = self.shape();
        let swap =
            Placement::of_blocks(&[(n_params, 0), (n_in, n_params + n_out), (n_out, n_params)]);
        self.placed(&swap, self.space.reverse())
    }

    /// The inputs that have an output.
    pub fn domain(&self) -> Set {
        let (n_params, n_in, n_out) = self.shape();
        self.projected(n_params + n_in..n_params + n_in + n_out, self.space.domain())
    }

    /// The outputs that have an input.
    pub fn range(&self) -> Set {
        let (n_params, n_in, _) = self.shape();
        self.projected(n_params..n_params + n_in, self.space.range())
    }

    /// The pairs whose input is in `set`.
    pub fn intersect_domain(&self, set: &Set) -> Result<Self> {
        self.require_side(&self.space.input, set)?;
        Ok(self.restricted(set, 0))
    }

    /// The pairs whose output is in `set`.
    pub fn intersect_range(&self, set: &Set) -> Result<Self> {
        self.require_side(&self.space.output, set)?;
        Ok(self.restricted(set, self.space.n_in()))
    }

    /// The pairs whose input is not in `set`.
    pub fn subtract_domain<'b>(
        &self,
        set: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.subtract(&Self::universe(self.space.clone()).intersect_domain(set)?, budget)
    }

    /// The pairs whose output is not in `set`.
    pub fn subtract_range<'b>(
        &self,
        set: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.subtract(&Self::universe(self.space.clone()).intersect_range(set)?, budget)
    }

    /// A simpler map that has the same pairs for the inputs in `context`.
    pub fn gist_domain<'b>(
        &self,
        context: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.require_side(&self.space.input, context)?;
        self.gist_at(context, 0, budget)
    }

    /// A simpler map that has the same pairs for the outputs in `context`.
    pub fn gist_range<'b>(
        &self,
        context: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.require_side(&self.space.output, context)?;
        self.gist_at(context, self.space.n_in(), budget)
    }

    /// `a -> c` for `a -> b` in this map and `b -> c` in `next`.
    pub fn apply_range(&self, next: &Self) -> Result<Self> {
        self.space.require(&next.space, self.space.output == next.space.input)?;
        let (first, next) = self.aligned(next);
        let ((n_params, n_a, n_b), n_c) = (first.shape(), next.space.n_out());
        let (c, b) = (n_params + n_a, n_params + n_a + n_c);
        let left = Placement::of_blocks(&[(c, 0), (n_b, b)]);
        let right = Placement::of_blocks(&[(n_params, 0), (n_b, b), (n_c, c)]);
        let space = first.space.with_tuples(first.space.input.clone(), next.space.output.clone());
        Ok(first.joined(&left, &next, &right, space))
    }

    /// `c -> b` for `a -> b` in this map and `a -> c` in `other`.
    pub fn apply_domain(&self, other: &Self) -> Result<Self> {
        self.space.require(&other.space, self.space.input == other.space.input)?;
        let (first, other) = self.aligned(other);
        let ((n_params, n_a, n_b), n_c) = (first.shape(), other.space.n_out());
        let (b, a) = (n_params + n_c, n_params + n_c + n_b);
        let left = Placement::of_blocks(&[(n_params, 0), (n_a, a), (n_b, b)]);
        let right = Placement::of_blocks(&[(n_params, 0), (n_a, a), (n_c, n_params)]);
        let space = first.space.with_tuples(other.space.output.clone(), first.space.output.clone());
        Ok(first.joined(&left, &other, &right, space))
    }

    /// `x -> b` for `function(x) -> b` in this map.
    pub fn preimage_domain_multi_aff(&self, function: &MultiAff) -> Result<Self> {
        Self::from(function).apply_range(self)
    }

    /// `a -> x` for `a -> function(x)` in this map.
    pub fn preimage_range_multi_aff(&self, function: &MultiAff) -> Result<Self> {
        self.apply_range(&Self::from(function).reverse())
    }

    /// The differences `b − a` of the pairs `a -> b`. Both tuples must be the same.
    pub fn deltas(&self) -> Result<Set> {
        self.space.require(&self.space.reverse(), self.space.input == self.space.output)?;
        let (n_params, n_dims, _) = self.shape();
        let parts = self.map_parts(|part| part.deltas(n_params, n_dims)).parts;
        Ok(Set::new(self.space.range(), parts))
    }

    /// `a -> b` where the output of `a` is lexicographically less than that of `b` in `other`.
    pub fn lex_lt_map(&self, other: &Self) -> Result<Self> {
        self.ordered_by(&Self::lex_lt(&self.space.range()), other)
    }

    /// `a -> b` where the output of `a` is lexicographically at most that of `b` in `other`.
    pub fn lex_le_map(&self, other: &Self) -> Result<Self> {
        self.ordered_by(&Self::lex_le(&self.space.range()), other)
    }

    /// `a -> b` where the output of `a` is lexicographically greater than that of `b` in `other`.
    pub fn lex_gt_map(&self, other: &Self) -> Result<Self> {
        self.ordered_by(&Self::lex_gt(&self.space.range()), other)
    }

    /// `a -> b` where the output of `a` is lexicographically at least that of `b` in `other`.
    pub fn lex_ge_map(&self, other: &Self) -> Result<Self> {
        self.ordered_by(&Self::lex_ge(&self.space.range()), other)
    }

    /// Whether no input has two outputs.
    pub fn is_single_valued<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        let n_out = self.space.n_out();
        Budget::with(budget, |budget| difference::is_single_valued(&self.parts, n_out, budget))
    }

    /// Whether no output has two inputs.
    pub fn is_injective<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        self.reverse().is_single_valued(budget)
    }

    /// Whether the map is single-valued and injective.
    pub fn is_bijective<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        Budget::with(budget, |budget| {
            Ok(self.is_single_valued(budget)? && self.is_injective(budget)?)
        })
    }

    /// The `lexmin` for the inputs in `domain`, and the part of `domain` that has no output.
    pub fn partial_lexmin<'b>(
        &self,
        domain: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<(Self, Set)> {
        Budget::with(budget, |budget| self.partial(domain, budget, |map| map.lexmin(budget)))
    }

    /// The `lexmax` for the inputs in `domain`, and the part of `domain` that has no output.
    pub fn partial_lexmax<'b>(
        &self,
        domain: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<(Self, Set)> {
        Budget::with(budget, |budget| self.partial(domain, budget, |map| map.lexmax(budget)))
    }

    fn partial(
        &self,
        domain: &Set,
        budget: &Budget,
        optimise: impl Fn(&Self) -> Result<Self>,
    ) -> Result<(Self, Set)> {
        let feasible = self.intersect_domain(domain)?;
        let optimum = optimise(&feasible)?;
        if optimum.is_obviously_empty() {
            return Ok((optimum, domain.clone()));
        }
        // Both have the same domain. The optimum's is explicit, but often in more pieces.
        let mut covered = feasible.domain();
        if !covered.parts.iter().all(|part| part.has_known_locals()) {
            covered = optimum.domain();
        }
        Ok((optimum, domain.subtract(&covered, budget)?))
    }

    fn ordered_by(&self, order: &Self, other: &Self) -> Result<Self> {
        self.apply_range(order)?.apply_range(&other.reverse())
    }

    fn require_side(&self, side: &Option<Tuple>, set: &Set) -> Result<()> {
        self.space.require(&set.space, set.space.is_params() || *side == set.space.output)
    }

    /// The numbers of parameters, inputs and outputs.
    pub(super) fn shape(&self) -> (usize, usize, usize) {
        (self.space.n_params(), self.space.n_in(), self.space.n_out())
    }
}

/// The map space for `space`, and `input − output` for at most `n_dims` leading coordinates.
fn coordinate_gaps(space: &Space, n_dims: usize) -> (Space, Vec<Row>) {
    let space = if space.is_map() { space.clone() } else { space.map_from_set() };
    let (n_params, n_in) = (space.n_params(), space.n_in());
    let columns = n_params..n_params + n_dims.min(n_in).min(space.n_out());
    (space, columns.map(|column| Row::difference(column, column + n_in)).collect())
}
