//! Collections with one set, map or piecewise function for each of several spaces.
//!
//! Invariant: the members share one list of parameters, are sorted by their tuples, which differ,
//! and none is obviously empty.

mod maps;
pub(crate) mod pairing;
mod relations;

use alloc::borrow::Cow;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cmp::Ordering;

use crate::space::{merge_params, same_params};
use crate::{Budget, Error, Map, Relation, Result, Set, Space, Tuple, parallel};

/// Up to this many members, a scan that compares digests beats a binary search that compares names.
const FEW_MEMBERS: usize = 16;

/// Sets in several spaces.
pub type UnionSet = Union<Set>;

/// Maps in several spaces.
pub type UnionMap = Union<Map>;

/// What a [`Union`] needs of its members.
pub trait Member: Clone + Send + Sync {
    /// The space that tells the member from the others.
    fn space(&self) -> &Space;
    /// The number of disjuncts in the member, or in its domain.
    fn n_disjuncts(&self) -> usize;
    /// The same value with the parameters of `model` first.
    fn align_params(&self, model: &Space) -> Self;
    /// Adds the contents of `other`, which has the very same space.
    fn merge(&mut self, other: &Self);
}

impl<K> Member for Relation<K> {
    fn space(&self) -> &Space {
        &self.space
    }

    fn n_disjuncts(&self) -> usize {
        self.parts.len()
    }

    fn align_params(&self, model: &Space) -> Self {
        self.align_params(model)
    }

    fn merge(&mut self, other: &Self) {
        self.absorb(other);
    }
}

/// One member for each of several spaces: a [`UnionSet`], a [`UnionMap`], or a union of functions.
///
/// Collecting members merges those of one space. Functions must then have disjoint domains.
#[derive(Clone, PartialEq, Eq)]
pub struct Union<T> {
    /// Has no tuples.
    space: Space,
    members: Arc<Vec<T>>,
}

impl<T: Member> Union<T> {
    /// The union with no members and the parameters of `space`.
    pub fn empty(space: Space) -> Self {
        Self::from_sorted(&space, Vec::new())
    }

    /// The parameter space that all members share.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The members, in the order of their tuples.
    pub fn iter(&self) -> core::slice::Iter<'_, T> {
        self.members.iter()
    }

    /// The number of members.
    pub fn n_members(&self) -> usize {
        self.members.len()
    }

    /// The number of disjuncts in all members.
    pub fn n_disjuncts(&self) -> usize {
        self.iter().map(T::n_disjuncts).sum()
    }

    /// Whether there is no member.
    pub fn is_obviously_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The member with the tuples of `space`.
    pub fn get(&self, space: &Space) -> Option<&T> {
        if self.members.len() <= FEW_MEMBERS {
            return self.iter().find(|member| member.space().has_equal_tuples(space));
        }
        self.position(space).ok().map(|index| &self.members[index])
    }

    /// The only member. Fails if there are none or several.
    pub fn single(&self) -> Result<&T> {
        match &self.members[..] {
            [member] => Ok(member),
            _ => Err(Error::NotOneSpace),
        }
    }

    /// Adds `member`, merged with the one of the same space if there is any.
    pub fn insert(&mut self, mut member: T) {
        if !same_params(&self.space.params, &member.space().params) {
            member = member.align_params(&self.space);
            *self = self.align_params(member.space());
        }
        if member.n_disjuncts() > 0 {
            match self.position(member.space()) {
                Ok(index) => Arc::make_mut(&mut self.members)[index].merge(&member),
                Err(index) => Arc::make_mut(&mut self.members).insert(index, member),
            }
        }
    }

    /// The members for which `keep` holds.
    pub fn filter(&self, mut keep: impl FnMut(&T) -> bool) -> Self {
        Self::from_sorted(&self.space, self.iter().filter(|member| keep(member)).cloned().collect())
    }

    /// The union of what `change` makes of each member.
    pub fn map<U: Member>(&self, change: impl FnMut(&T) -> U) -> Union<U> {
        Union::from_members(&self.space, self.iter().map(change).collect())
    }

    /// Like `map`, for a change that can fail.
    pub fn try_map<U: Member, E>(
        &self,
        change: impl FnMut(&T) -> Result<U, E>,
    ) -> Result<Union<U>, E> {
        Ok(Union::from_members(&self.space, self.iter().map(change).collect::<Result<_, E>>()?))
    }

    /// The same members, with the parameters of `model` first and then the remaining own ones.
    pub fn align_params(&self, model: &Space) -> Self {
        let space = self.space.align_params(model);
        if same_params(&space.params, &self.space.params) {
            return self.clone();
        }
        Self::from_sorted(&space, self.iter().map(|member| member.align_params(&space)).collect())
    }

    /// The union of `members`, in any order, over at least the parameters of `space`.
    pub(crate) fn from_members(space: &Space, mut members: Vec<T>) -> Self {
        let mut space = space.params_space();
        if !members.iter().all(|member| same_params(&member.space().params, &space.params)) {
            for member in &members {
                space.params = merge_params(&space.params, &member.space().params);
            }
            members = members.iter().map(|member| member.align_params(&space)).collect();
        }
        members.retain(|member| member.n_disjuncts() > 0);
        if !members.is_sorted_by(|a, b| compare_tuples(a.space(), b.space()).is_lt()) {
            members.sort_by(|a, b| compare_tuples(a.space(), b.space()));
            members.dedup_by(|later, earlier| {
                let is_same = earlier.space().has_equal_tuples(later.space());
                if is_same {
                    earlier.merge(later);
                }
                is_same
            });
        }
        Self { space, members: Arc::new(members) }
    }

    /// The union of `members`, which are in order and have the parameters of `space`.
    pub(crate) fn from_sorted(space: &Space, mut members: Vec<T>) -> Self {
        debug_assert!(members.iter().all(|member| member.space().params == space.params));
        members.retain(|member| member.n_disjuncts() > 0);
        Self { space: space.params_space(), members: Arc::new(members) }
    }

    /// Applies a search that keeps spaces to every member, on several threads if that pays.
    pub(crate) fn searched<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
        search: impl Fn(&T, &Budget) -> Result<T> + Sync,
    ) -> Result<Self> {
        let members = Budget::with(budget, |budget| parallel::map(&self.members, budget, search))?;
        Ok(Self::from_sorted(&self.space, members))
    }

    /// Both unions over one list of parameters.
    pub(crate) fn aligned<'a, U: Member>(
        &'a self,
        other: &'a Union<U>,
    ) -> (Cow<'a, Self>, Cow<'a, Union<U>>) {
        if same_params(&self.space.params, &other.space.params) {
            return (Cow::Borrowed(self), Cow::Borrowed(other));
        }
        let other = other.align_params(&self.space);
        (Cow::Owned(self.align_params(&other.space)), Cow::Owned(other))
    }

    /// The first member whose input is `tuple`.
    pub(crate) fn with_input(&self, tuple: &Tuple) -> Option<&T> {
        let has_input = |member: &&T| member.space().input() == Some(tuple);
        if self.members.len() <= FEW_MEMBERS {
            return self.iter().find(has_input);
        }
        let first = self.members.partition_point(|member| member.space().input() < Some(tuple));
        self.members.get(first).filter(has_input)
    }

    fn position(&self, space: &Space) -> Result<usize, usize> {
        self.members.binary_search_by(|member| compare_tuples(member.space(), space))
    }
}

pub(crate) fn compare_tuples(left: &Space, right: &Space) -> Ordering {
    (&left.input, &left.output).cmp(&(&right.input, &right.output))
}

impl<T: Member> Default for Union<T> {
    fn default() -> Self {
        Self::empty(Space::unit())
    }
}

impl<T: Member> From<T> for Union<T> {
    fn from(member: T) -> Self {
        Self::from_sorted(&member.space().params_space(), alloc::vec![member])
    }
}

impl<T: Member> FromIterator<T> for Union<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        let members: Vec<T> = members.into_iter().collect();
        let space = members.first().map_or_else(Space::unit, |first| first.space().params_space());
        Self::from_members(&space, members)
    }
}

impl<T: Member> Extend<T> for Union<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, members: I) {
        members.into_iter().for_each(|member| self.insert(member));
    }
}

impl<'a, T: Member> IntoIterator for &'a Union<T> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
