//! Piecewise functions with a tuple of values.

use alloc::vec::Vec;

use super::{MultiAff, PwAff, PwMultiAff};
use crate::lexopt::Solution;
use crate::{Budget, Error, Map, Result, Set, Space, Tuple};

impl PwMultiAff {
    /// The function in the map space `space` that is defined nowhere.
    pub fn empty(space: Space) -> Self {
        Self::from_pieces(space, Vec::new())
    }

    /// The function from each point of the set space `space` to itself.
    pub fn identity(space: &Space) -> Self {
        MultiAff::identity(space).into()
    }

    /// The function whose graph is `map`. Fails if the map is not single-valued.
    pub fn from_map<'b>(map: &Map, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| {
            if !map.is_single_valued(budget)? {
                return Err(Error::NotSingleValued);
            }
            map.lexmin_pw_multi_aff(budget)
        })
    }

    /// The function in the map space `space` whose values are `values`, one for each output. It is
    /// defined where they all are.
    pub fn from_pw_affs(space: Space, values: impl IntoIterator<Item = PwAff>) -> Result<Self> {
        let none =
            MultiAff::zero(space.with_tuples(space.input.clone(), Some(Tuple::anonymous(0))));
        let append = |all: Self, value: PwAff| all.flat_range_product(&value.into());
        values.into_iter().try_fold(none.into(), append)?.with_range_tuple(space.output_or_unit())
    }

    /// The number of values.
    pub fn n_out(&self) -> usize {
        self.space().n_out()
    }

    /// The value number `position`.
    pub fn at(&self, position: usize) -> PwAff {
        let space = self.space().with_tuples(self.space().input.clone(), Some(Tuple::anonymous(1)));
        self.map_values(space, |value| value.at(position))
    }

    /// The same values in `tuple`, which must have as many dimensions.
    pub fn with_range_tuple(&self, tuple: Tuple) -> Result<Self> {
        let space = self.space().with_tuples(self.space().input.clone(), Some(tuple));
        self.space().require(&space, space.n_out() == self.n_out())?;
        Ok(self
            .map_values(space.clone(), |value| MultiAff::new(space.clone(), value.exprs.clone())))
    }

    /// `x ↦ [self(x) -> other(x)]`.
    pub fn range_product(&self, other: &Self) -> Result<Self> {
        self.combined(other, MultiAff::range_product)
    }

    /// Like `range_product`, with a flat tuple of values.
    pub fn flat_range_product(&self, other: &Self) -> Result<Self> {
        self.combined(other, MultiAff::flat_range_product)
    }

    pub(crate) fn from_solutions(space: Space, solutions: Vec<Solution>) -> Self {
        let piece = |solution: Solution| {
            (
                Set::new(space.domain(), solution.domain),
                MultiAff::new(space.clone(), solution.values.into()),
            )
        };
        let pieces = solutions.into_iter().map(piece).collect();
        Self::from_pieces(space, pieces)
    }
}

impl From<PwAff> for PwMultiAff {
    fn from(function: PwAff) -> Self {
        function.map_values(function.space().clone(), |value| value.clone().into())
    }
}
