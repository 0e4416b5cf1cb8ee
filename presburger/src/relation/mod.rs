//! Sets and maps in one space.
//!
//! A set is a relation with no input tuple, so one type serves both, with a marker to keep them
//! apart. Its methods align parameters and check spaces, and leave the mathematics to functions on
//! conjunctions.

mod basic;
mod constraint;
mod derived;
mod dims;
mod map;
mod order;
mod products;
mod search;
mod set;
mod tiles;

use alloc::borrow::Cow;
use alloc::sync::Arc;
use core::marker::PhantomData;

pub use basic::{Basic, BasicMap, BasicSet};
pub use constraint::Constraint;
pub use set::Stride;
pub use tiles::FixedBox;

use crate::conjunction::{Conjunction, Parts, Placement, join};
use crate::simplify::difference;
use crate::space::{Params, merge_params, same_params};
use crate::{Result, Space};

/// Marks a [`Relation`] as a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Points {}

/// Marks a [`Relation`] as a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairs {}

/// A set of integer points in one space, or a set of parameter values.
pub type Set = Relation<Points>;

/// A relation between the points of two tuples.
pub type Map = Relation<Pairs>;

/// A finite union of conjunctions of affine constraints: a [`Set`] or a [`Map`].
///
/// `==` compares the way in which two relations are written; `is_equal` compares their points.
pub struct Relation<K> {
    pub(crate) space: Space,
    pub(crate) parts: Parts,
    kind: PhantomData<fn() -> K>,
}

impl<K> Relation<K> {
    /// The relation with no points.
    pub fn empty(space: Space) -> Self {
        Self::new(space, Parts::new())
    }

    /// The relation with all points of `space`.
    pub fn universe(space: Space) -> Self {
        let everything = Conjunction::universe(space.n_vars());
        Self::from_conjunction(space, Some(everything))
    }

    /// The space of the points.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The number of disjuncts.
    pub fn n_disjuncts(&self) -> usize {
        self.parts.len()
    }

    /// The disjuncts, which may overlap.
    pub fn disjuncts(&self) -> impl ExactSizeIterator<Item = Basic<K>> + '_ {
        self.parts.iter().map(|part| Basic(self.with_parts(Parts::from_elem(part.clone(), 1))))
    }

    /// Whether there is no disjunct. A relation may be empty and not show it.
    pub fn is_obviously_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether some disjunct has no constraints.
    pub fn is_obviously_universe(&self) -> bool {
        self.parts.iter().any(|part| part.is_universe())
    }

    /// The same points, with the parameters of `model` first and then the remaining own ones.
    pub fn align_params(&self, model: &Space) -> Self {
        self.with_params(&merge_params(&model.params, &self.space.params)).into_owned()
    }

    /// The points in both relations. A set of parameter values fits any space.
    pub fn intersect(&self, other: &Self) -> Result<Self> {
        if other.space.is_params() != self.space.is_params() {
            let (full, values) =
                if other.space.is_params() { (self, other) } else { (other, self) };
            return full.intersect_params(&values.clone().cast());
        }
        let (left, right) = self.in_same_space(other)?;
        Ok(left.with_parts(difference::intersect(&left.parts, &right.parts)))
    }

    /// The points whose parameters lie in `values`, which must have no tuple.
    pub fn intersect_params(&self, values: &Set) -> Result<Self> {
        self.space.require(&values.space, values.space.is_params())?;
        Ok(self.restricted(values, 0))
    }

    /// The points in either relation.
    pub fn union(&self, other: &Self) -> Result<Self> {
        let (left, right) = self.in_same_space(other)?;
        let mut united = left.into_owned();
        united.absorb(&right);
        Ok(united)
    }

    /// The parameter values for which there is a point.
    pub fn params(&self) -> Set {
        let n_params = self.space.n_params();
        self.projected(n_params..self.space.n_vars(), self.space.params_space())
    }

    /// Adds the disjuncts of `other`, which lives in the very same space.
    pub(crate) fn absorb(&mut self, other: &Self) {
        // A universe that was absorbed comes first. A search for one would make a union quadratic.
        if self.parts.first().is_some_and(|part| part.is_universe()) || self.parts == other.parts {
            return;
        }
        if other.is_obviously_universe() {
            self.parts.clear();
        }
        self.parts.extend(other.parts.iter().cloned());
    }

    #[inline]
    pub(crate) fn new(space: Space, parts: Parts) -> Self {
        Self { space, parts, kind: PhantomData }
    }

    /// The relation with the one disjunct `part`, which is in normal form, or with none.
    pub(crate) fn from_conjunction(space: Space, part: Option<Conjunction>) -> Self {
        Self::new(space, part.into_iter().map(Arc::new).collect())
    }

    #[inline]
    pub(crate) fn with_parts(&self, parts: Parts) -> Self {
        Self::new(self.space.clone(), parts)
    }

    /// The same constraints in a space with as many columns.
    pub(crate) fn relabelled<L>(&self, space: Space) -> Relation<L> {
        debug_assert_eq!(space.n_vars(), self.space.n_vars());
        Relation::new(space, self.parts.clone())
    }

    pub(crate) fn cast<L>(self) -> Relation<L> {
        Relation::new(self.space, self.parts)
    }

    /// Moves the columns into `space`. Those placed past its end become existential.
    pub(crate) fn placed<L>(&self, placement: &Placement, space: Space) -> Relation<L> {
        let n_vars = space.n_vars();
        Relation::new(space, placement.apply_to_all(&self.parts, n_vars))
    }

    /// Quantifies `columns` away, which leaves the columns of `space`.
    pub(crate) fn projected<L>(
        &self,
        columns: core::ops::Range<usize>,
        space: Space,
    ) -> Relation<L> {
        let n_after = self.space.n_vars() - columns.end;
        let blocks =
            [(columns.start, 0), (columns.len(), space.n_vars()), (n_after, columns.start)];
        self.placed(&Placement::of_blocks(&blocks), space)
    }

    /// Moves the columns of two relations into `space`, and intersects them there.
    pub(crate) fn joined<L, M>(
        &self,
        placement: &Placement,
        other: &Relation<L>,
        other_placement: &Placement,
        space: Space,
    ) -> Relation<M> {
        let parts = join(&self.parts, placement, &other.parts, other_placement, space.n_vars());
        Relation::new(space, parts)
    }

    /// Intersects with `set`, whose dimensions are the own ones from the `offset`-th on.
    pub(crate) fn restricted(&self, set: &Set, offset: usize) -> Self {
        let (left, right) = self.aligned(set);
        let n_params = left.space.n_params();
        let inside =
            Placement::of_blocks(&[(n_params, 0), (right.space.n_out(), n_params + offset)]);
        left.joined(&Placement::identity(left.space.n_vars()), &right, &inside, left.space.clone())
    }

    /// The same points over `params`, which include the own parameters.
    pub(crate) fn with_params(&self, params: &Params) -> Cow<'_, Self> {
        if same_params(&self.space.params, params) {
            return Cow::Borrowed(self);
        }
        let placement = Placement::of_params(&self.space, params);
        Cow::Owned(self.placed(&placement, self.space.with_params(params)))
    }

    /// Both relations over one list of parameters.
    #[inline]
    pub(crate) fn aligned<'a, L>(
        &'a self,
        other: &'a Relation<L>,
    ) -> (Cow<'a, Self>, Cow<'a, Relation<L>>) {
        if same_params(&self.space.params, &other.space.params) {
            return (Cow::Borrowed(self), Cow::Borrowed(other));
        }
        let params = merge_params(&self.space.params, &other.space.params);
        (self.with_params(&params), other.with_params(&params))
    }

    /// Both relations over one list of parameters, provided that their tuples are the same.
    #[inline]
    pub(crate) fn in_same_space<'a>(
        &'a self,
        other: &'a Self,
    ) -> Result<(Cow<'a, Self>, Cow<'a, Self>)> {
        self.space.require(&other.space, self.space.has_equal_tuples(&other.space))?;
        Ok(self.aligned(other))
    }
}

impl<K> Clone for Relation<K> {
    fn clone(&self) -> Self {
        self.with_parts(self.parts.iter().cloned().collect())
    }
}

impl<K> PartialEq for Relation<K> {
    fn eq(&self, other: &Self) -> bool {
        self.space == other.space && self.parts == other.parts
    }
}

impl<K> Eq for Relation<K> {}
