//! Operations that unions of sets and unions of maps share. Each works space by space.

use super::Union;
use super::pairing::tuples;
use crate::conjunction::without_covered;
use crate::{Basic, Budget, Relation, Result, Set, Space};

/// Lifts searches that rewrite one relation to unions.
macro_rules! for_each_member {
    ($($name:ident),*) => {$(
        #[doc = concat!("[`Relation::", stringify!($name), "`] of every member.")]
        pub fn $name<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
            self.searched(budget, |member, budget| member.$name(budget).map(Relation::from))
        }
    )*};
}

impl<K> Union<Relation<K>> {
    /// The member with the tuples of `space`, or the empty relation there.
    pub fn extract(&self, space: &Space) -> Relation<K> {
        self.get(space).cloned().unwrap_or_else(|| Relation::empty(space.align_params(&self.space)))
    }

    /// All points of the spaces of the members.
    pub fn universe(&self) -> Self {
        self.map(|member| Relation::universe(member.space.clone()))
    }

    /// The points in either. This cannot fail, and returns a `Result` as it does for one space.
    pub fn union(&self, other: &Self) -> Result<Self> {
        let (left, right) = self.aligned(other);
        if left.is_obviously_empty() || right.is_obviously_empty() {
            return Ok(if left.is_obviously_empty() { right } else { left }.into_owned());
        }
        Ok(Self::from_members(&left.space, left.iter().chain(right.iter()).cloned().collect()))
    }

    /// The points in both.
    pub fn intersect(&self, other: &Self) -> Result<Self> {
        self.paired(tuples, other, tuples, Relation::intersect)
    }

    /// The points whose parameters lie in `values`, which must have no tuple.
    pub fn intersect_params(&self, values: &Set) -> Result<Self> {
        let values = values.align_params(&self.space);
        self.align_params(&values.space).try_map(|member| member.intersect_params(&values))
    }

    /// The parameter values for which there is a point.
    pub fn params(&self) -> Set {
        Set::new(
            self.space.clone(),
            without_covered(self.iter().flat_map(|member| member.params().parts)),
        )
    }

    /// The points that are not in `other`.
    pub fn subtract<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let (left, right) = self.aligned(other);
        left.searched(budget, |member, budget| match right.get(&member.space) {
            Some(removed) => member.subtract(removed, budget),
            None => Ok(member.clone()),
        })
    }

    /// A simpler union that has the same points within `context`.
    pub fn gist<'b>(&self, context: &Self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        let (left, right) = self.aligned(context);
        left.searched(budget, |member, budget| member.gist(&right.extract(&member.space), budget))
    }

    /// A simpler union that has the same points for the parameter values in `context`.
    pub fn gist_params<'b>(
        &self,
        context: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let context = context.align_params(&self.space);
        let aligned = self.align_params(&context.space);
        aligned.searched(budget, |member, budget| member.gist_params(&context, budget))
    }

    /// Whether there is no point.
    pub fn is_empty<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        self.all(budget, |member, budget| member.is_empty(budget))
    }

    /// Whether every point is in `other`.
    pub fn is_subset<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        self.all(budget, |member, budget| match other.get(&member.space) {
            Some(larger) => member.is_subset(larger, budget),
            None => member.is_empty(budget),
        })
    }

    /// Whether no point is in both.
    pub fn is_disjoint<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        self.all(budget, |member, budget| {
            other.get(&member.space).map_or(Ok(true), |other| member.is_disjoint(other, budget))
        })
    }

    for_each_member!(
        coalesce,
        compute_divs,
        detect_equalities,
        remove_redundancies,
        remove_divs,
        remove_empty_disjuncts,
        make_disjoint,
        affine_hull,
        simple_hull,
        lexmin,
        lexmax
    );

    fn all<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
        holds: impl Fn(&Relation<K>, &Budget) -> Result<bool>,
    ) -> Result<bool> {
        Budget::with(budget, |budget| {
            for member in self {
                if !holds(member, budget)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}

impl<K> From<Basic<K>> for Union<Relation<K>> {
    fn from(basic: Basic<K>) -> Self {
        basic.0.into()
    }
}
