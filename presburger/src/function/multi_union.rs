//! A tuple of functions on several spaces, such as the schedule of a band of loops.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{PwMultiAff, UnionPwAff, UnionPwMultiAff};
use crate::{Budget, Error, Result, Space, Tuple, UnionMap, UnionSet};

/// A tuple of [`UnionPwAff`]s, each with pieces of its own.
#[derive(Clone, PartialEq, Eq)]
pub struct MultiUnionPwAff {
    tuple: Tuple,
    members: Arc<[UnionPwAff]>,
}

impl MultiUnionPwAff {
    /// The function with these values, in a tuple without a name.
    pub fn new(members: impl IntoIterator<Item = UnionPwAff>) -> Self {
        let members: Arc<[UnionPwAff]> = members.into_iter().collect();
        Self { tuple: Tuple::anonymous(members.len()), members }
    }

    /// The values of `function`, whose members must all have one range.
    pub fn from_union_pw_multi_aff(function: &UnionPwMultiAff) -> Result<Self> {
        let tuple = function.iter().next().ok_or(Error::NotOneSpace)?.space().output_or_unit();
        if function.iter().any(|member| member.space().output() != Some(&tuple)) {
            return Err(Error::NotOneSpace);
        }
        Self::new((0..tuple.n_dims()).map(|position| function.at(position))).with_tuple(tuple)
    }

    /// The function whose graph is `map`, which must be single-valued and have one range.
    pub fn from_union_map<'b>(
        map: &UnionMap,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Self::from_union_pw_multi_aff(&UnionPwMultiAff::from_union_map(map, budget)?)
    }

    /// The tuple of the values.
    pub fn tuple(&self) -> &Tuple {
        &self.tuple
    }

    /// The same values in `tuple`, which must have as many dimensions.
    pub fn with_tuple(&self, tuple: Tuple) -> Result<Self> {
        let space = |tuple: &Tuple| Space::unit().set_space(tuple.clone());
        space(&self.tuple).require(&space(&tuple), tuple.n_dims() == self.n_out())?;
        Ok(Self { tuple, members: self.members.clone() })
    }

    /// The number of values.
    pub fn n_out(&self) -> usize {
        self.members.len()
    }

    /// The value number `position`.
    pub fn at(&self, position: usize) -> &UnionPwAff {
        &self.members[position]
    }

    /// The values, in order.
    pub fn iter(&self) -> core::slice::Iter<'_, UnionPwAff> {
        self.members.iter()
    }

    /// The values of this function followed by those of `other`.
    pub fn flat_range_product(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).cloned().collect()
    }

    /// The function restricted to `set`.
    pub fn intersect_domain(&self, set: &UnionSet) -> Result<Self> {
        self.try_map(|member| member.intersect_domain(set))
    }

    /// The composition `x ↦ self(inner(x))`.
    pub fn pullback(&self, inner: &UnionPwMultiAff) -> Result<Self> {
        self.try_map(|member| member.pullback(inner))
    }

    /// The function with `change` applied to each value.
    pub fn try_map(&self, change: impl FnMut(&UnionPwAff) -> Result<UnionPwAff>) -> Result<Self> {
        Ok(Self {
            tuple: self.tuple.clone(),
            members: self.iter().map(change).collect::<Result<_>>()?,
        })
    }

    /// The same function with common pieces, defined where all values are. With no values it is
    /// defined nowhere.
    pub fn to_union_pw_multi_aff(&self) -> UnionPwMultiAff {
        let Some(first) = self.members.first() else { return UnionPwMultiAff::default() };
        let on_domain = |domain: Space| {
            let space = domain.with_tuples(domain.output.clone(), Some(self.tuple.clone()));
            let key = domain.with_tuples(domain.output.clone(), Some(Tuple::anonymous(1)));
            let values: Option<Vec<_>> =
                self.iter().map(|member| member.get(&key).cloned()).collect();
            Some(PwMultiAff::from_pw_affs(space, values?).expect("the values share a domain space"))
        };
        let members = first.iter().filter_map(|member| on_domain(member.domain_space()));
        UnionPwMultiAff::from_members(first.space(), members.collect())
    }
}

impl FromIterator<UnionPwAff> for MultiUnionPwAff {
    fn from_iter<I: IntoIterator<Item = UnionPwAff>>(members: I) -> Self {
        Self::new(members)
    }
}

impl From<&MultiUnionPwAff> for UnionMap {
    fn from(function: &MultiUnionPwAff) -> Self {
        Self::from(&function.to_union_pw_multi_aff())
    }
}
