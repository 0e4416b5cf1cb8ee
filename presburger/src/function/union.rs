//! Piecewise functions on several spaces.

use super::{Piecewise, PwAff, PwMultiAff};
use crate::union::pairing::{input, output, tuples};
use crate::{Aff, Budget, Int, Map, Result, Set, Tuple, Union, UnionMap, UnionSet};

/// A function with one value on the points of several spaces.
pub type UnionPwAff = Union<PwAff>;

/// A function with a tuple of values on the points of several spaces.
pub type UnionPwMultiAff = Union<PwMultiAff>;

/// Lifts operations on a piecewise function that cannot fail to every member.
macro_rules! for_each_member {
    ($($name:ident($($argument:ident)?)),*) => {$(
        #[doc = concat!("[`Piecewise::", stringify!($name), "`] of every member.")]
        pub fn $name(&self $(, $argument: impl Into<Int>)?) -> Self {
            $(let $argument: Int = $argument.into();)?
            self.map(|member| member.$name($(&$argument)?))
        }
    )*};
}

impl<K> Union<Piecewise<K>> {
    /// The member whose domain has the tuple `tuple`.
    pub fn on_tuple(&self, tuple: &Tuple) -> Option<&Piecewise<K>> {
        self.with_input(tuple)
    }

    /// The points where the function is defined.
    pub fn domain(&self) -> UnionSet {
        self.map(Piecewise::domain)
    }

    /// The function restricted to `set`.
    pub fn intersect_domain(&self, set: &UnionSet) -> Result<Self> {
        self.paired(input, set, output, Piecewise::intersect_domain)
    }

    /// The function restricted to the parameter values in `values`.
    pub fn intersect_params(&self, values: &Set) -> Result<Self> {
        self.try_map(|member| member.intersect_params(values))
    }

    /// The sum, where both are defined.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.paired(tuples, other, tuples, Piecewise::add)
    }

    /// The difference, where both are defined.
    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.paired(tuples, other, tuples, Piecewise::sub)
    }

    /// The sum where both are defined, and the one that is defined elsewhere.
    pub fn union_add<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (left, right) = self.aligned(other);
        let mut sum = left.searched(budget, |member, budget| match right.get(member.space()) {
            Some(addend) => member.union_add(addend, budget),
            None => Ok(member.clone()),
        })?;
        sum.extend(right.iter().filter(|member| left.get(member.space()).is_none()).cloned());
        Ok(sum)
    }

    for_each_member!(
        neg(),
        floor(),
        scale(factor),
        scale_down(divisor),
        add_constant(constant),
        floor_div(divisor),
        modulo(modulus)
    );

    /// The composition `x ↦ self(inner(x))`.
    pub fn pullback(&self, inner: &UnionPwMultiAff) -> Result<Self> {
        self.paired(input, inner, output, Piecewise::pullback)
    }

    /// A simpler function that is the same on `context`.
    pub fn gist<'b>(
        &self,
        context: &UnionSet,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (function, context) = self.aligned(context);
        function.searched(budget, |member, budget| {
            member.gist(&context.extract(&member.domain_space()), budget)
        })
    }

    /// [`Piecewise::coalesce`] of every member.
    pub fn coalesce<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.searched(budget, |member, budget| member.coalesce(budget))
    }
}

impl UnionPwAff {
    /// The constant `value` on `domain`.
    pub fn constant_on(domain: &UnionSet, value: impl Into<Int>) -> Self {
        let value = value.into();
        domain.map(|set| {
            let constant = Aff::constant(set.space.clone(), &value);
            PwAff::from_pieces(constant.space.clone(), alloc::vec![(set.clone(), constant)])
        })
    }

    /// The points where the value is zero.
    pub fn zero_set(&self) -> UnionSet {
        self.map(PwAff::zero_set)
    }
}

impl UnionPwMultiAff {
    /// The function whose graph is `map`. Fails if a member is not single-valued.
    pub fn from_union_map<'b>(
        map: &UnionMap,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| map.try_map(|member| PwMultiAff::from_map(member, budget)))
    }

    /// The value number `position` of every member.
    pub fn at(&self, position: usize) -> UnionPwAff {
        self.map(|member| member.at(position))
    }
}

impl<K> From<&Union<Piecewise<K>>> for UnionMap {
    fn from(function: &Union<Piecewise<K>>) -> Self {
        function.map(|member| Map::from(member))
    }
}
