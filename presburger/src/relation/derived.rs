//! Operations on sets, maps and their unions that are short combinations of others.

use super::{Basic, Map, Relation, Set};
use crate::conjunction::Conjunction;
use crate::lexopt::explicit;
use crate::{
    Budget, Dim, MultiAff, Name, PwMultiAff, Result, Space, Tuple, Union, UnionMap, UnionSet,
};

impl<K> Relation<K> {
    /// The same points with `name` for `dim`. Fails if that gives two parameters one name.
    ///
    /// ```
    /// use motzkin_presburger::{Dim, Set};
    ///
    /// let set: Set = "[n] -> { S[row, col] : 0 <= row < col < n }".parse()?;
    /// let row = set.space().find_dim("row").unwrap();
    /// let columns = set.project_out(row, 1).with_dim_name(Dim::Param(0), "width")?;
    /// assert_eq!(columns.to_string(), "[width] -> { [col] : 0 < col < width }");
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn with_dim_name(&self, dim: Dim, name: impl Into<Name>) -> Result<Self> {
        Ok(self.relabelled(self.space.with_dim_name(dim, name)?))
    }
}

/// Derives the other comparisons by inclusion from `is_subset`.
macro_rules! inclusions {
    ($($type:ty),*) => {$(
        impl<K> $type {
            /// Whether both have the same points.
            pub fn is_equal<'b>(
                &self,
                other: &Self,
                budget: impl Into<Option<&'b Budget>>,
            ) -> Result<bool> {
                Budget::with(budget, |budget| {
                    Ok(self.is_subset(other, budget)? && other.is_subset(self, budget)?)
                })
            }

            /// Whether every point is in `other`, which has more.
            pub fn is_strict_subset<'b>(
                &self,
                other: &Self,
                budget: impl Into<Option<&'b Budget>>,
            ) -> Result<bool> {
                Budget::with(budget, |budget| {
                    Ok(self.is_subset(other, budget)? && !other.is_subset(self, budget)?)
                })
            }
        }
    )*};
}
inclusions!(Relation<K>, Union<Relation<K>>);

/// Derives the orders between the points of two sets from those between the outputs of two maps.
macro_rules! set_orders {
    ($($name:ident, $by_map:ident, $by_union:ident, $relation:literal;)*) => {$(
        impl Set {
            #[doc = concat!("`a -> b` for each point `a` that is lexicographically ", $relation)]
            /// a point `b` of `other`.
            pub fn $name(&self, other: &Self) -> Result<Map> {
                self.identity().$by_map(&other.identity())
            }
        }

        impl UnionSet {
            #[doc = concat!("[`Set::", stringify!($name), "`] of each two members of one space.")]
            pub fn $name(&self, other: &Self) -> Result<UnionMap> {
                self.identity().$by_union(&other.identity())
            }
        }
    )*};
}
set_orders! {
    lex_lt_set, lex_lt_map, lex_lt_union_map, "less than";
    lex_le_set, lex_le_map, lex_le_union_map, "at most";
    lex_gt_set, lex_gt_map, lex_gt_union_map, "greater than";
    lex_ge_set, lex_ge_map, lex_ge_union_map, "at least";
}

impl Set {
    /// The set `[x -> [e]]` of the points `x`, each with the values `e` of the floor divisions of all
    /// disjuncts.
    pub fn lift<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        let pieces = Budget::with(budget, |budget| explicit(&self.parts, budget))?;
        let mut all = Conjunction::universe(self.space.n_vars());
        let rows: alloc::vec::Vec<Conjunction> =
            pieces.iter().map(|piece| all.import(&piece.part, &piece.definitions)).collect();
        let pair = Tuple::pair(self.space.output_or_unit(), Tuple::anonymous(all.n_locals));
        (all.n_vars, all.n_locals) = (all.n_columns(), 0);
        let parts = rows.iter().filter_map(|own| {
            all.with_rows(&own.equalities, &own.inequalities).normalised().map(Into::into)
        });
        Ok(Self::new(self.space.set_space(pair.with_name("lifted")), parts.collect()))
    }
}

impl From<&PwMultiAff> for Set {
    /// The values of a function of the parameters, or else the wrapped graph.
    fn from(function: &PwMultiAff) -> Self {
        Map::from(function).relabelled(function.space().wrap())
    }
}

impl Map {
    /// `[a -> b] -> b − a` for `a -> b`. Both tuples must be the same.
    pub fn deltas_map(&self) -> Result<Self> {
        let gap = MultiAff::range_map(&self.space).sub(&MultiAff::domain_map(&self.space))?;
        Self::from(gap).intersect_domain(&self.wrap())
    }
}

impl<K> Union<Relation<K>> {
    /// Quantifies `count` parameters from number `first` on away.
    pub fn project_out_params(&self, first: usize, count: usize) -> Self {
        let members = self.iter().map(|member| member.project_out(Dim::Param(first), count));
        Self::from_sorted(&self.space().without_dims(Dim::Param(first), count), members.collect())
    }

    /// One point of one member, with its parameters fixed too; empty only if the union is.
    pub fn sample<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| {
            for member in self {
                let point: Basic<K> = member.sample(budget)?;
                if !point.is_obviously_empty() {
                    return Ok(point.into());
                }
            }
            Ok(Self::empty(self.space().clone()))
        })
    }
}

impl UnionMap {
    /// [`Map::deltas_map`] of the members within one space.
    pub fn deltas_map(&self) -> Self {
        self.where_defined(Map::deltas_map)
    }

    /// Whether the union is single-valued and injective.
    pub fn is_bijective<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        Budget::with(budget, |budget| {
            Ok(self.is_single_valued(budget)? && self.is_injective(budget)?)
        })
    }
}

/// Gives spaces the operations that rearrange the tuples of maps.
macro_rules! space_of {
    ($($name:ident($($other:ident)?)),*) => {$(
        #[doc = concat!("The space of [`Map::", stringify!($name), "`].")]
        pub fn $name(&self $(, $other: &Self)?) -> Result<Self> {
            Ok(self.as_map()?.$name($(&$other.as_map()?)?)?.space)
        }
    )*};
}

impl Space {
    space_of!(
        curry(),
        uncurry(),
        zip(),
        domain_factor_domain(),
        domain_factor_range(),
        range_factor_domain(),
        range_factor_range(),
        range_product(other),
        domain_product(other)
    );

    /// The space of [`Set::product`] or of [`Map::product`]. Both must be of one kind.
    pub fn product(&self, other: &Self) -> Result<Self> {
        self.require(other, self.is_map() == other.is_map())?;
        if self.is_map() {
            Ok(self.as_map()?.product(&other.as_map()?).space)
        } else {
            Ok(Self::from_domain_and_range(self, other).wrap())
        }
    }

    /// `a -> b` for the set spaces `a` and `b`, in which a parameter space counts as `[]`.
    pub fn from_domain_and_range(domain: &Self, range: &Self) -> Self {
        range.align_params(domain).map_space(domain.output_or_unit(), range.output_or_unit())
    }

    /// The space of [`Map::domain_map`].
    pub fn domain_map(&self) -> Result<Self> {
        Ok(self.as_map()?.domain_map().space)
    }

    /// The space of [`Map::range_map`].
    pub fn range_map(&self) -> Result<Self> {
        Ok(self.as_map()?.range_map().space)
    }

    /// The space of [`Relation::insert_dims`].
    pub fn insert_dims(&self, at: Dim, count: usize) -> Self {
        Set::empty(self.clone()).insert_dims(at, count).space
    }

    /// The space of [`Relation::add_dims`].
    pub fn add_dims(&self, count: usize) -> Self {
        self.insert_dims(Dim::Out(self.n_out()), count)
    }

    /// The space of [`Relation::project_out`].
    pub fn drop_dims(&self, first: Dim, count: usize) -> Self {
        Set::empty(self.clone()).project_out(first, count).space
    }

    /// Whether this is a set space `[a -> b]`.
    pub fn is_wrapping(&self) -> bool {
        !self.is_map() && self.output().is_some_and(|tuple| tuple.as_pair().is_some())
    }

    fn as_map(&self) -> Result<Map> {
        self.require(&self.map_from_set(), self.is_map()).map(|()| Map::empty(self.clone()))
    }
}
