//! Tuples of functions that each have pieces of their own.

use alloc::vec::Vec;

use super::{
    Component, Multi, MultiAff, MultiPwAff, MultiUnionPwAff, MultiVal, PwAff, PwMultiAff,
    UnionPwAff, UnionPwMultiAff,
};
use crate::{
    Budget, Dim, Error, Int, Map, Rational, Result, Set, Space, Tuple, UnionMap, UnionSet,
};

/// Lifts the operations that functions on one space and on several have in common.
macro_rules! member_by_member {
    ($($member:ty, $domain:ty, $inner:ty;)*) => {$(
        impl Multi<$member> {
            /// The function restricted to `set`.
            pub fn intersect_domain(&self, set: &$domain) -> Result<Self> {
                self.try_map(|member| member.intersect_domain(set))
            }

            /// The function restricted to the parameter values in `values`.
            pub fn intersect_params(&self, values: &Set) -> Result<Self> {
                self.try_map(|member| member.intersect_params(values))
            }

            /// The same function, with the parameters of `model` first.
            pub fn align_params(&self, model: &Space) -> Self {
                self.map(|member| member.align_params(model))
            }

            /// The composition `x ↦ self(inner(x))`.
            pub fn pullback(&self, inner: &$inner) -> Result<Self> {
                self.try_map(|member| member.pullback(inner))
            }

            /// Every value rounded down.
            pub fn floor(&self) -> Self {
                self.map(<$member>::floor)
            }

            /// The sum of every value with `constant`.
            pub fn add_constant(&self, constant: impl Into<Int>) -> Self {
                let constant: Int = constant.into();
                self.map(|member| member.add_constant(&constant))
            }

            /// The remainder of each value by its own modulus, which must not be zero.
            pub fn modulo_by(&self, moduli: &MultiVal) -> Result<Self> {
                self.sub(&self.scale_down_by(moduli)?.floor().scale_by(moduli)?)
            }

            /// Value by value, the sum where both are defined and the one that is defined elsewhere.
            pub fn union_add<'b>(
                &self,
                other: &Self,
                budget: impl Into<Option<&'b Budget>>,
            ) -> Result<Self> {
                Budget::with(budget, |budget| self.zip_with(other, |a, b| a.union_add(b, budget)))
            }

            /// A simpler function that is the same on `context`.
            pub fn gist<'b>(
                &self,
                context: &$domain,
                budget: impl Into<Option<&'b Budget>>,
            ) -> Result<Self> {
                Budget::with(budget, |budget| self.try_map(|member| member.gist(context, budget)))
            }

            /// The same function in fewer pieces.
            pub fn coalesce<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
                Budget::with(budget, |budget| self.try_map(|member| member.coalesce(budget)))
            }

            /// Whether each two values have the same domain, and are the same on it.
            pub fn is_equal<'b>(
                &self,
                other: &Self,
                budget: impl Into<Option<&'b Budget>>,
            ) -> Result<bool> {
                self.require_tuple_of(other)?;
                Budget::with(budget, |budget| {
                    for (left, right) in self.parts().zip(other.parts()) {
                        if !left.is_equal(right, budget)? {
                            return Ok(false);
                        }
                    }
                    Ok(self.support.is_some() == other.support.is_some())
                })
            }

            /// The points where all values are defined.
            fn common_domain(&self) -> Option<$domain> {
                let domains = self.parts().map(<$member>::domain);
                domains.reduce(|all, own| all.intersect(&own).expect("the domains fit together"))
            }
        }
    )*};
}
member_by_member! {
    PwAff, Set, PwMultiAff;
    UnionPwAff, UnionSet, UnionPwMultiAff;
}

impl MultiPwAff {
    /// The function in the map space `space` whose values are `values`, one for each output. In a
    /// set space it is a function of the parameters.
    pub fn from_pw_affs(space: Space, values: impl IntoIterator<Item = PwAff>) -> Result<Self> {
        let zero = PwAff::constant(space.domain(), 0);
        Self::assemble(space.output_or_unit(), values.into_iter().collect(), [zero])
    }

    /// The function in the map space `space` whose values are all zero.
    pub fn zero(space: Space) -> Self {
        MultiAff::zero(space).into()
    }

    /// The function from each point of the set space `space` to itself.
    pub fn identity(space: &Space) -> Self {
        MultiAff::identity(space).into()
    }

    /// The space of the graph.
    pub fn space(&self) -> Space {
        let domain = self.domain_space();
        domain.with_tuples(domain.output.clone(), Some(self.tuple().clone()))
    }

    /// The set or parameter space of the domain.
    pub fn domain_space(&self) -> Space {
        self.parts().next().expect("there is a member or a support").domain_space()
    }

    /// The points where all values are defined.
    pub fn domain(&self) -> Set {
        self.common_domain().expect("there is a member or a support")
    }

    /// Whether every piece of every value is a constant.
    pub fn is_constant(&self) -> bool {
        self.iter().all(PwAff::is_constant)
    }

    /// Whether a domain or a value mentions one of `count` dimensions from `first` on.
    pub fn involves_dims(&self, first: Dim, count: usize) -> bool {
        self.parts().any(|member| member.involves_dims(first, count))
    }

    /// [`Piecewise::insert_dims`](super::Piecewise::insert_dims) of every value.
    pub fn insert_dims(&self, at: Dim, count: usize) -> Self {
        self.map(|member| member.insert_dims(at, count))
    }

    /// [`Piecewise::drop_dims`](super::Piecewise::drop_dims) of every value.
    pub fn drop_dims(&self, first: Dim, count: usize) -> Self {
        self.map(|member| member.drop_dims(first, count))
    }

    /// [`Piecewise::move_dims`](super::Piecewise::move_dims) of every value.
    pub fn move_dims(&self, to: Dim, first: Dim, count: usize) -> Self {
        self.map(|member| member.move_dims(to, first, count))
    }

    /// The same function on `tuple`, which must have as many dimensions as the domain unless this
    /// is a function of the parameters.
    pub fn with_domain_tuple(&self, tuple: Tuple) -> Result<Self> {
        self.try_map(|member| member.with_domain_tuple(tuple.clone()))
    }

    /// The composition `x ↦ self(inner(x))`.
    pub fn pullback_multi_aff(&self, inner: &MultiAff) -> Result<Self> {
        self.try_map(|member| member.pullback_multi_aff(inner))
    }

    /// `[x -> y] ↦ [self(x) -> other(y)]`.
    pub fn product(&self, other: &Self) -> Result<Self> {
        let (first, second) = MultiAff::projections(&self.space(), &other.space());
        self.pullback_multi_aff(&first)?.range_product(&other.pullback_multi_aff(&second)?)
    }

    /// The values of this function followed by those of `other`.
    pub fn flat_range_product(&self, other: &Self) -> Result<Self> {
        Ok(self.range_product(other)?.flatten_range())
    }
}

impl MultiUnionPwAff {
    /// The values of `function`, whose members must all have one range.
    pub fn from_union_pw_multi_aff(function: &UnionPwMultiAff) -> Result<Self> {
        let tuple = function.iter().next().ok_or(Error::NotOneSpace)?.space().output_or_unit();
        if function.iter().any(|member| member.space().output() != Some(&tuple)) {
            return Err(Error::NotOneSpace);
        }
        let members: Vec<_> = (0..tuple.n_dims()).map(|position| function.at(position)).collect();
        let support = members.is_empty().then(|| UnionPwAff::constant_on(&function.domain(), 0));
        Self::assemble(tuple, members, support)
    }

    /// The function whose graph is `map`, which must be single-valued and have one range.
    pub fn from_union_map<'b>(
        map: &UnionMap,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Self::from_union_pw_multi_aff(&UnionPwMultiAff::from_union_map(map, budget)?)
    }

    /// The function from `domain` to the point of `tuple` whose coordinates are all zero.
    pub fn zero_on(domain: &UnionSet, tuple: Tuple) -> Self {
        let zero = UnionPwAff::constant_on(domain, 0);
        let members = alloc::vec![zero.clone(); tuple.n_dims()];
        let support = members.is_empty().then_some(zero);
        Self::assemble(tuple, members, support).expect("any two members fit")
    }

    /// The set space of the values, with the parameters of all members.
    pub fn space(&self) -> Space {
        let params = self.parts().fold(Space::unit(), |all, own| own.space().align_params(&all));
        params.set_space(self.tuple().clone())
    }

    /// The points where all values are defined. With no values that is the domain which the
    /// function was given, and empty if it was given none.
    pub fn domain(&self) -> UnionSet {
        self.common_domain().unwrap_or_default()
    }

    /// The same function with common pieces, defined on its `domain`.
    pub fn to_union_pw_multi_aff(&self) -> UnionPwMultiAff {
        let Some(first) = self.parts().next() else { return UnionPwMultiAff::default() };
        let on_space = |model: &PwAff| {
            let values = self.iter().map(|member| member.get(model.space()).cloned());
            let values = values.collect::<Option<Vec<_>>>()?;
            Some(with_common_pieces(model, self.tuple(), values))
        };
        UnionPwMultiAff::from_members(first.space(), first.iter().filter_map(on_space).collect())
    }
}

/// The function into `tuple` with `values`, or on the domain of `model` if there are none.
fn with_common_pieces(model: &PwAff, tuple: &Tuple, values: Vec<PwAff>) -> PwMultiAff {
    let space = model.space().with_tuples(model.space().input.clone(), Some(tuple.clone()));
    let function = if values.is_empty() {
        PwMultiAff::new(&model.domain(), &MultiAff::zero(space))
    } else {
        PwMultiAff::from_pw_affs(space, values)
    };
    function.expect("the values share a domain space")
}

impl Component for PwAff {
    fn plus(&self, other: &Self) -> Result<Self> {
        self.add(other)
    }

    fn times(&self, factor: &Rational) -> Self {
        self.scale(factor.numer()).scale_down(factor.denom())
    }

    fn frame(&self) -> Option<Self> {
        Some(Self::constant(self.domain_space(), 0))
    }
}

impl Component for UnionPwAff {
    fn plus(&self, other: &Self) -> Result<Self> {
        self.add(other)
    }

    fn times(&self, factor: &Rational) -> Self {
        self.map(|member| member.times(factor))
    }
}

impl From<PwMultiAff> for MultiPwAff {
    fn from(function: PwMultiAff) -> Self {
        let members: Vec<_> = (0..function.n_out()).map(|position| function.at(position)).collect();
        let zero = PwAff::constant(function.domain_space(), 0);
        let support = members.is_empty().then(|| zero.intersect_domain(&function.domain()));
        let tuple = function.space().output_or_unit();
        (support.transpose().and_then(|support| Self::assemble(tuple, members, support)))
            .expect("the values share a domain space")
    }
}

impl From<MultiAff> for MultiPwAff {
    fn from(function: MultiAff) -> Self {
        PwMultiAff::from(function).into()
    }
}

impl From<PwAff> for MultiPwAff {
    fn from(function: PwAff) -> Self {
        PwMultiAff::from(function).into()
    }
}

impl From<&MultiPwAff> for PwMultiAff {
    fn from(function: &MultiPwAff) -> Self {
        let model = function.parts().next().expect("there is a member or a support");
        with_common_pieces(model, function.tuple(), function.iter().cloned().collect())
    }
}

impl From<&MultiPwAff> for Map {
    fn from(function: &MultiPwAff) -> Self {
        PwMultiAff::from(function).into()
    }
}

impl From<&MultiUnionPwAff> for UnionMap {
    fn from(function: &MultiUnionPwAff) -> Self {
        Self::from(&function.to_union_pw_multi_aff())
    }
}
