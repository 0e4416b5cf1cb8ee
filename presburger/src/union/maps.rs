//! Operations that relate unions of sets and unions of maps.
//!
//! Members whose spaces do not fit an operation contribute nothing to its result.

use super::pairing::{input, output};
use super::{Member, Union, UnionMap, UnionSet};
use crate::{Budget, Map, Result, Set};

impl UnionSet {
    /// The image under `map`.
    pub fn apply(&self, map: &UnionMap) -> Result<Self> {
        self.paired(output, map, input, Set::apply)
    }

    /// The map from each point to itself.
    pub fn identity(&self) -> UnionMap {
        self.map(Set::identity)
    }

    /// The maps `a -> b` for the members `[a -> b]`.
    pub fn unwrap(&self) -> UnionMap {
        self.where_defined(Set::unwrap)
    }

    /// The set `[a -> b]` of all pairs of a point `a` of this union and a point `b` of `other`.
    pub fn product(&self, other: &Self) -> Self {
        UnionMap::from_domain_and_range(self, other).wrap()
    }
}

/// Lifts operations that need a nested tuple to unions.
macro_rules! where_nested {
    ($($name:ident),*) => {$(
        #[doc = concat!("[`Map::", stringify!($name), "`] of the members that have the tuples for it.")]
        pub fn $name(&self) -> Self {
            self.where_defined(Map::$name)
        }
    )*};
}

impl UnionMap {
    /// All pairs of a point of `domain` and a point of `range`.
    pub fn from_domain_and_range(domain: &UnionSet, range: &UnionSet) -> Self {
        domain.crossed(range, Map::from_domain_and_range)
    }

    /// The map from the points of `domain` to `[]`.
    pub fn from_domain(domain: &UnionSet) -> Self {
        domain.map(Map::from_domain)
    }

    /// The map from `[]` to the points of `range`.
    pub fn from_range(range: &UnionSet) -> Self {
        range.map(Map::from_range)
    }

    /// The inverse relation.
    pub fn reverse(&self) -> Self {
        self.map(Map::reverse)
    }

    /// The inputs that have an output.
    pub fn domain(&self) -> UnionSet {
        self.map(Map::domain)
    }

    /// The outputs that have an input.
    pub fn range(&self) -> UnionSet {
        self.map(Map::range)
    }

    /// The sets `[a -> b]` of the pairs `a -> b`.
    pub fn wrap(&self) -> UnionSet {
        self.map(Map::wrap)
    }

    /// `[a -> b] -> a` for `a -> b`.
    pub fn domain_map(&self) -> Self {
        self.map(Map::domain_map)
    }

    /// `[a -> b] -> b` for `a -> b`.
    pub fn range_map(&self) -> Self {
        self.map(Map::range_map)
    }

    /// The differences `b − a` of the pairs `a -> b` within one space.
    pub fn deltas(&self) -> UnionSet {
        self.where_defined(Map::deltas)
    }

    where_nested!(
        curry,
        uncurry,
        zip,
        domain_factor_domain,
        domain_factor_range,
        range_factor_domain,
        range_factor_range,
        factor_domain,
        factor_range
    );

    /// The pairs whose input is in `set`.
    pub fn intersect_domain(&self, set: &UnionSet) -> Result<Self> {
        self.paired(input, set, output, |map, set| Ok(map.restricted(set, 0)))
    }

    /// The pairs whose output is in `set`.
    pub fn intersect_range(&self, set: &UnionSet) -> Result<Self> {
        self.paired(output, set, output, Map::intersect_range)
    }

    /// The pairs whose input is not in `set`.
    pub fn subtract_domain<'b>(
        &self,
        set: &UnionSet,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.subtract(&self.universe().intersect_domain(set)?, budget)
    }

    /// The pairs whose output is not in `set`.
    pub fn subtract_range<'b>(
        &self,
        set: &UnionSet,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.subtract(&self.universe().intersect_range(set)?, budget)
    }

    /// A simpler union that has the same pairs for the inputs in `context`.
    pub fn gist_domain<'b>(
        &self,
        context: &UnionSet,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (maps, sets) = self.aligned(context);
        maps.searched(budget, |map, budget| {
            map.gist_at(&sets.extract(&map.space.domain()), 0, budget)
        })
    }

    /// A simpler union that has the same pairs for the outputs in `context`.
    pub fn gist_range<'b>(
        &self,
        context: &UnionSet,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (maps, sets) = self.aligned(context);
        maps.searched(budget, |map, budget| {
            map.gist_range(&sets.extract(&map.space.range()), budget)
        })
    }

    /// `a -> c` for `a -> b` in this union and `b -> c` in `next`.
    pub fn apply_range(&self, next: &Self) -> Result<Self> {
        self.paired(output, next, input, Map::apply_range)
    }

    /// `c -> b` for `a -> b` in this union and `a -> c` in `other`.
    pub fn apply_domain(&self, other: &Self) -> Result<Self> {
        self.paired(input, other, input, Map::apply_domain)
    }

    /// `[a -> c] -> [b -> d]` for `a -> b` in this union and `c -> d` in `other`.
    pub fn product(&self, other: &Self) -> Self {
        self.crossed(other, Map::product)
    }

    /// `a -> [b -> c]` for `a -> b` in this union and `a -> c` in `other`.
    pub fn range_product(&self, other: &Self) -> Result<Self> {
        self.paired(input, other, input, Map::range_product)
    }

    /// Like `range_product`, with flat output tuples.
    pub fn flat_range_product(&self, other: &Self) -> Result<Self> {
        self.paired(input, other, input, Map::flat_range_product)
    }

    /// `[a -> b] -> c` for `a -> c` in this union and `b -> c` in `other`.
    pub fn domain_product(&self, other: &Self) -> Result<Self> {
        self.paired(output, other, output, Map::domain_product)
    }

    /// `a -> b` where the output of `a` is lexicographically less than that of `b` in `other`.
    pub fn lex_lt_union_map(&self, other: &Self) -> Result<Self> {
        self.paired(output, other, output, Map::lex_lt_map)
    }

    /// `a -> b` where the output of `a` is lexicographically at most that of `b` in `other`.
    pub fn lex_le_union_map(&self, other: &Self) -> Result<Self> {
        self.paired(output, other, output, Map::lex_le_map)
    }

    /// `a -> b` where the output of `a` is lexicographically greater than that of `b` in `other`.
    pub fn lex_gt_union_map(&self, other: &Self) -> Result<Self> {
        self.paired(output, other, output, Map::lex_gt_map)
    }

    /// `a -> b` where the output of `a` is lexicographically at least that of `b` in `other`.
    pub fn lex_ge_union_map(&self, other: &Self) -> Result<Self> {
        self.paired(output, other, output, Map::lex_ge_map)
    }

    /// Whether no input has two outputs, in one space or in two.
    pub fn is_single_valued<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        Budget::with(budget, |budget| {
            for rivals in self.members.chunk_by(|a, b| a.space.input == b.space.input) {
                for (index, map) in rivals.iter().enumerate() {
                    for earlier in &rivals[..index] {
                        if !earlier.domain().is_disjoint(&map.domain(), budget)? {
                            return Ok(false);
                        }
                    }
                    if !map.is_single_valued(budget)? {
                        return Ok(false);
                    }
                }
            }
            Ok(true)
        })
    }

    /// Whether no output has two inputs.
    pub fn is_injective<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        self.reverse().is_single_valued(budget)
    }
}

impl<T: Member> Union<T> {
    /// The union of the results of `change`, which fails only for a space that does not fit it.
    pub(crate) fn where_defined<U: Member>(&self, change: impl Fn(&T) -> Result<U>) -> Union<U> {
        Union::from_members(
            &self.space,
            self.iter().filter_map(|member| change(member).ok()).collect(),
        )
    }
}
