//! Tuples of values that are independent of each other: numbers, or functions that each have pieces
//! of their own.
//!
//! Invariant: piecewise members share their parameters and their domain space. A tuple of no
//! functions keeps its domain in `support`.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use super::{PwAff, UnionPwAff};
use crate::{Int, Rational, Result, Space, Tuple};

/// A tuple of rational numbers, such as the sizes of a tile.
pub type MultiVal = Multi<Rational>;

/// A tuple of [`PwAff`]s on one space, such as the subscripts of an access.
pub type MultiPwAff = Multi<PwAff>;

/// A tuple of [`UnionPwAff`]s, such as the schedule of a band of loops.
pub type MultiUnionPwAff = Multi<UnionPwAff>;

/// What a [`Multi`] needs of its members.
pub trait Component: Clone {
    /// The sum, where both are defined.
    fn plus(&self, other: &Self) -> Result<Self>;
    /// The product with `factor`.
    fn times(&self, factor: &Rational) -> Self;
    /// Zero on the whole domain space, if the members of a tuple must share one.
    fn frame(&self) -> Option<Self> {
        None
    }
}

/// A tuple of members: a [`MultiVal`], a [`MultiPwAff`] or a [`MultiUnionPwAff`].
///
/// ```
/// use motzkin_presburger::{Map, MultiPwAff, MultiVal};
///
/// let subscripts: MultiPwAff = "{ S[i] -> A[max(i, 0), 2i] }".parse()?;
/// assert_eq!(subscripts.at(0).n_pieces(), 2);
/// let sizes: MultiVal = "{ A[4, 8] }".parse()?;
/// let tile = Map::from(&subscripts.scale_down_by(&sizes)?.floor());
/// assert!(tile.is_equal(&"{ S[i] -> A[floor(max(i, 0)/4), floor(i/4)] }".parse()?, None)?);
/// # Ok::<(), motzkin_presburger::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Multi<T> {
    tuple: Tuple,
    members: Arc<[T]>,
    /// Zero on the domain. Present only if there are no members, and the domain is known.
    pub(crate) support: Option<T>,
}

impl<T: Component> Multi<T> {
    /// The tuple of the values.
    pub fn tuple(&self) -> &Tuple {
        &self.tuple
    }

    /// The same values in `tuple`, which must have as many dimensions.
    pub fn with_tuple(&self, tuple: Tuple) -> Result<Self> {
        let space = Space::unit().set_space(tuple.clone());
        self.range_space().require(&space, tuple.n_dims() == self.n_out())?;
        Ok(Self { tuple, ..self.clone() })
    }

    /// The number of values.
    pub fn n_out(&self) -> usize {
        self.members.len()
    }

    /// The value number `position`.
    pub fn at(&self, position: usize) -> &T {
        &self.members[position]
    }

    /// The values, in order.
    pub fn iter(&self) -> core::slice::Iter<'_, T> {
        self.members.iter()
    }

    /// The tuple with `member` as its value number `position`.
    pub fn with_at(&self, position: usize, member: T) -> Result<Self> {
        let mut members = self.members.to_vec();
        members[position] = member;
        Self::assemble(self.tuple.clone(), members, self.at(position).frame())
    }

    /// The tuple, without its name, from which `count` values from `first` on are taken out.
    pub fn drop_values(&self, first: usize, count: usize) -> Self {
        let mut members = self.members.to_vec();
        members.drain(first..first + count);
        self.selection(self.tuple.spliced(first..first + count, 0), members)
    }

    /// `[a -> b]` for the values `a` of this tuple and `b` of `other`.
    pub fn range_product(&self, other: &Self) -> Result<Self> {
        let members = self.iter().chain(other.iter()).cloned().collect();
        let tuple = Tuple::pair(self.tuple.clone(), other.tuple.clone());
        Self::assemble(tuple, members, self.supports(other))
    }

    /// `a` for `[a -> b]`.
    pub fn range_factor_domain(&self) -> Result<Self> {
        let (first, _) = self.range_space().halves(Some(&self.tuple))?;
        Ok(self.slice(0..first.n_dims(), first))
    }

    /// `b` for `[a -> b]`.
    pub fn range_factor_range(&self) -> Result<Self> {
        let (first, second) = self.range_space().halves(Some(&self.tuple))?;
        Ok(self.slice(first.n_dims()..self.n_out(), second))
    }

    /// The same values in a flat tuple without a name.
    pub fn flatten_range(&self) -> Self {
        Self { tuple: self.tuple.flattened(), ..self.clone() }
    }

    /// The sum, value by value.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.zip_with(other, T::plus)
    }

    /// The difference, value by value.
    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.add(&other.neg())
    }

    /// The negation.
    pub fn neg(&self) -> Self {
        self.scale(-1)
    }

    /// The product with `factor`.
    pub fn scale(&self, factor: impl Into<Int>) -> Self {
        let factor = Rational::from(factor.into());
        self.map(|member| member.times(&factor))
    }

    /// The exact quotient by `divisor`, which must not be zero.
    pub fn scale_down(&self, divisor: impl Into<Int>) -> Self {
        let factor = Rational::new(Int::ONE, divisor.into());
        self.map(|member| member.times(&factor))
    }

    /// The product of each value with its own factor. Both tuples must be the same.
    pub fn scale_by(&self, factors: &MultiVal) -> Result<Self> {
        self.require_tuple_of(factors)?;
        let members = self.iter().zip(factors.iter()).map(|(member, factor)| member.times(factor));
        Ok(Self { members: members.collect(), ..self.clone() })
    }

    /// The exact quotient of each value by its own divisor, which must not be zero.
    pub fn scale_down_by(&self, divisors: &MultiVal) -> Result<Self> {
        self.scale_by(&divisors.map(Rational::recip))
    }

    /// The tuple with `change` applied to each value.
    pub fn try_map(&self, change: impl FnMut(&T) -> Result<T>) -> Result<Self> {
        let mut members = self.parts().map(change).collect::<Result<Vec<_>>>()?;
        let support = members.split_off(self.n_out());
        Self::assemble(self.tuple.clone(), members, support)
    }

    /// The tuple of `members`, each restricted to where the zero functions `supports` are defined.
    pub(crate) fn assemble(
        tuple: Tuple,
        mut members: Vec<T>,
        supports: impl IntoIterator<Item = T>,
    ) -> Result<Self> {
        let given = Space::unit().set_space(Tuple::anonymous(members.len()));
        Space::unit().set_space(tuple.clone()).require(&given, tuple.n_dims() == members.len())?;
        let mut zeros = supports.into_iter().chain(members.iter().filter_map(T::frame));
        let common = zeros.next().map(|first| zeros.try_fold(first, |all, zero| all.plus(&zero)));
        let support = common.transpose()?.map(|zero| zero.times(&Int::ZERO.into()));
        if let Some(zero) = &support {
            members = members.iter().map(|member| zero.plus(member)).collect::<Result<_>>()?;
        }
        Ok(Self { tuple, support: support.filter(|_| members.is_empty()), members: members.into() })
    }

    /// The members, or else the support.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &T> {
        self.iter().chain(&self.support)
    }

    /// Applies a change that keeps the spaces of all members alike.
    pub(super) fn map(&self, change: impl Fn(&T) -> T) -> Self {
        self.try_map(|member| Ok(change(member))).expect("the members change alike")
    }

    pub(super) fn zip_with(
        &self,
        other: &Self,
        mut combine: impl FnMut(&T, &T) -> Result<T>,
    ) -> Result<Self> {
        self.require_tuple_of(other)?;
        if let (Some(left), Some(right)) = (&self.support, &other.support) {
            return Self::assemble(self.tuple.clone(), Vec::new(), [combine(left, right)?]);
        }
        let members = self.iter().zip(other.iter()).map(|(left, right)| combine(left, right));
        Self::assemble(self.tuple.clone(), members.collect::<Result<_>>()?, self.supports(other))
    }

    pub(super) fn require_tuple_of<U: Component>(&self, other: &Multi<U>) -> Result<()> {
        self.range_space().require(&other.range_space(), self.tuple == other.tuple)
    }

    fn range_space(&self) -> Space {
        Space::unit().set_space(self.tuple.clone())
    }

    fn supports(&self, other: &Self) -> Vec<T> {
        self.support.iter().chain(&other.support).cloned().collect()
    }

    fn slice(&self, positions: Range<usize>, tuple: Tuple) -> Self {
        self.selection(tuple, self.members[positions].to_vec())
    }

    fn selection(&self, tuple: Tuple, members: Vec<T>) -> Self {
        let support = self.support.clone().or_else(|| self.members.first()?.frame());
        Self::assemble(tuple, members, support).expect("the members come from one tuple")
    }
}

/// Members that need not fit each other can be collected.
macro_rules! collectable {
    ($($member:ty),*) => {$(
        impl Multi<$member> {
            /// These values, in a tuple without a name.
            pub fn new(members: impl IntoIterator<Item = $member>) -> Self {
                let members: Arc<[$member]> = members.into_iter().collect();
                Self { tuple: Tuple::anonymous(members.len()), members, support: None }
            }

            /// The values of this tuple followed by those of `other`.
            pub fn flat_range_product(&self, other: &Self) -> Self {
                self.range_product(other).expect("any two members fit").flatten_range()
            }
        }

        impl FromIterator<$member> for Multi<$member> {
            fn from_iter<I: IntoIterator<Item = $member>>(members: I) -> Self {
                Self::new(members)
            }
        }
    )*};
}
collectable!(Rational, UnionPwAff);

impl MultiVal {
    /// Zero for every dimension of `tuple`.
    pub fn zero(tuple: Tuple) -> Self {
        let members = (0..tuple.n_dims()).map(|_| Int::ZERO.into()).collect();
        Self { tuple, members, support: None }
    }
}

impl Component for Rational {
    fn plus(&self, other: &Self) -> Result<Self> {
        Ok(self + other)
    }

    fn times(&self, factor: &Self) -> Self {
        self * factor
    }
}

impl<'a, T: Component> IntoIterator for &'a Multi<T> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
