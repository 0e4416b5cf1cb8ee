//! Changing the dimensions that a function takes and gives, and editing its terms.

use alloc::vec::Vec;

use super::{Aff, Expr, Function, MultiAff, Piecewise, PwAff, PwMultiAff, UnionPwAff, as_set_dim};
use crate::{Budget, Dim, Int, Map, Name, Result, Set, Space, Union, UnionSet};

impl Aff {
    /// The function with `value` as the coefficient of `dim`, outside its divisions.
    ///
    /// ```
    /// use motzkin_presburger::{Aff, Dim, Space};
    ///
    /// let space: Space = "[n] -> { S[i] }".parse()?;
    /// let aff = Aff::zero(space).with_coefficient(Dim::Out(0), 2).with_constant(1);
    /// assert_eq!(aff.add_coefficient(Dim::Param(0), -1).to_string(), "[n] -> { S[i] -> [(2i - n + 1)] }");
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn with_coefficient(&self, dim: Dim, value: impl Into<Int>) -> Self {
        self.plus_term(dim, value.into() * self.denominator() - self.coefficient(dim))
    }

    /// The sum with `value` times `dim`.
    pub fn add_coefficient(&self, dim: Dim, value: impl Into<Int>) -> Self {
        self.plus_term(dim, value.into() * self.denominator())
    }

    /// The function with `value` as its constant term, outside its divisions.
    pub fn with_constant(&self, value: impl Into<Int>) -> Self {
        let denominator = self.denominator();
        let change = value.into() * &denominator - self.constant_term();
        self.scale(&denominator).add_constant(change).scale_down(denominator)
    }

    /// Adds `factor` times `dim` to the numerator.
    fn plus_term(&self, dim: Dim, factor: Int) -> Self {
        let term = Self::var(self.domain_space(), dim).scale(factor).scale_down(self.denominator());
        self.add(&term).expect("both have the same space")
    }
}

impl MultiAff {
    /// The function that takes `count` dimensions from `first` on out of the set space `space`.
    pub fn project_out_map(space: &Space, first: usize, count: usize) -> Self {
        Self::identity(space).drop_values(first, count)
    }

    /// The function without `count` values from `first` on. Their tuple loses its name.
    pub fn drop_values(&self, first: usize, count: usize) -> Self {
        let mut exprs = self.exprs.to_vec();
        exprs.drain(first..first + count);
        Self::new(self.space.without_dims(Dim::Out(first), count), exprs.into())
    }

    /// `[x -> y] ↦ [self(x) -> other(y)]`.
    pub fn product(&self, other: &Self) -> Result<Self> {
        let (first, second) = Self::projections(&self.space, &other.space);
        self.pullback(&first)?.range_product(&other.pullback(&second)?)
    }

    /// `[x -> y] ↦ x` and `[x -> y] ↦ y`, for the domains of two function spaces.
    pub(super) fn projections(first: &Space, second: &Space) -> (Self, Self) {
        let pair = first.map_space(first.input_or_unit(), second.input_or_unit());
        (Self::domain_map(&pair), Self::range_map(&pair))
    }
}

impl<K> Function<K> {
    /// The function on the domain that [`Relation::move_dims`](crate::Relation::move_dims) gives.
    pub fn move_dims(&self, to: Dim, first: Dim, count: usize) -> Self {
        let (domain, to, first) = (self.domain_space(), as_set_dim(to), as_set_dim(first));
        let (columns, rest) = (domain.columns(first, count), domain.without_dims(first, count));
        let target = rest.columns(to, 0).start;
        let place = |column: usize| {
            let left = if column < columns.start { column } else { column.saturating_sub(count) };
            Expr::var(match columns.contains(&column) {
                true => target + column - columns.start,
                false => left + if left < target { 0 } else { count },
            })
        };
        let values: Vec<Expr> = (0..self.n_vars()).map(place).collect();
        let exprs = self.exprs.iter().map(|expr| expr.composed(0, &values, values.len()));
        Self::new(self.space_on(&rest.with_more_dims(to, count)), exprs.collect())
    }

    /// The same function with `name` for a parameter or a dimension of its domain. Fails if another
    /// parameter has that name.
    pub fn with_dim_name(&self, dim: Dim, name: impl Into<Name>) -> Result<Self> {
        let domain = self.domain_space().with_dim_name(as_set_dim(dim), name)?;
        Ok(Self::new(self.space_on(&domain), self.exprs.clone()))
    }
}

impl<K> Piecewise<K> {
    /// Whether the function is defined nowhere.
    pub fn is_empty<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        self.domain().is_empty(budget)
    }

    /// The same function with `count` unused dimensions appended to its domain.
    pub fn add_dims(&self, count: usize) -> Self {
        self.insert_dims(Dim::Out(self.space().n_in()), count)
    }

    /// The function with `count` dimensions from `first` on set to zero and taken out of its domain.
    pub fn drop_dims(&self, first: Dim, count: usize) -> Self {
        let first = as_set_dim(first);
        let section = |domain: &Set| {
            let dims = domain.space.dims().skip_while(|&dim| dim != first).take(count);
            dims.fold(domain.clone(), |set, dim| set.fix(dim, 0)).project_out(first, count)
        };
        self.reshaped(section, |value| value.drop_dims(first, count))
    }

    /// The function on the domain that [`Relation::move_dims`](crate::Relation::move_dims) gives.
    pub fn move_dims(&self, to: Dim, first: Dim, count: usize) -> Self {
        let moved = |domain: &Set| domain.move_dims(as_set_dim(to), as_set_dim(first), count);
        self.reshaped(moved, |value| value.move_dims(to, first, count))
    }

    /// [`Function::with_dim_name`] on every piece.
    pub fn with_dim_name(&self, dim: Dim, name: impl Into<Name>) -> Result<Self> {
        let space = self.zero_value().with_dim_name(dim, name)?.space;
        let relabel = |value: &Function<K>| Function::new(space.clone(), value.exprs.clone());
        Ok(self.reshaped(|domain| domain.relabelled(space.domain()), relabel))
    }

    /// The function restricted to the points where a parameter or a dimension equals `value`.
    pub fn fix(&self, dim: Dim, value: impl Into<Int>) -> Self {
        let value: Int = value.into();
        self.reshaped(|domain| domain.fix(as_set_dim(dim), &value), Function::clone)
    }

    fn reshaped(
        &self,
        on_domain: impl Fn(&Set) -> Set,
        on_value: impl Fn(&Function<K>) -> Function<K>,
    ) -> Self {
        let pieces = self.pieces().map(|(domain, value)| (on_domain(domain), on_value(value)));
        Self::from_pieces(on_value(&self.zero_value()).space, pieces.collect())
    }
}

impl PwMultiAff {
    /// The only point of `set`, as a function of the parameters. Fails if there are several.
    pub fn from_set<'b>(set: &Set, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        let function = Self::from_map(&Map::from_range(set), budget)?;
        let space = function.space().range();
        let relabel = |value: &MultiAff| MultiAff::new(space.clone(), value.exprs.clone());
        Ok(function.reshaped(Set::params, relabel))
    }

    /// The function with `value` as its value number `position`, where both are defined.
    pub fn with_at(&self, position: usize, value: &PwAff) -> Result<Self> {
        self.combined(&value.clone().into(), |all, own| all.with_at(position, &own.at(0)))
    }

    /// [`MultiAff::drop_values`] on every piece.
    pub fn drop_values(&self, first: usize, count: usize) -> Self {
        self.reshaped(Set::clone, |value| value.drop_values(first, count))
    }

    /// `[x -> y] ↦ [self(x) -> other(y)]`.
    pub fn product(&self, other: &Self) -> Result<Self> {
        let (first, second) = MultiAff::projections(self.space(), other.space());
        self.pullback_multi_aff(&first)?.range_product(&other.pullback_multi_aff(&second)?)
    }
}

impl<K> Union<Piecewise<K>> {
    /// Whether both have the same domain and the same values on it.
    pub fn is_equal<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        Budget::with(budget, |budget| {
            for member in self.iter().chain(other) {
                let is_equal = match (self.get(member.space()), other.get(member.space())) {
                    (Some(left), Some(right)) => {
                        !core::ptr::eq(member, left) || left.is_equal(right, budget)?
                    }
                    _ => member.is_empty(budget)?,
                };
                if !is_equal {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}

impl UnionPwAff {
    /// `function`, which may be one of the parameters alone, on `domain`.
    pub fn on_domain(domain: &UnionSet, function: &PwAff) -> Result<Self> {
        domain.try_map(|set| function.intersect_domain(set))
    }
}
