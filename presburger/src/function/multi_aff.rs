//! Functions with a tuple of values.

use alloc::vec::Vec;

use super::{Aff, Expr, MultiAff};
use crate::{Int, Result, Space, Tuple};

impl MultiAff {
    /// The function in the map space `space` whose values are `affs`, one for each output. In a
    /// set space it is a function of the parameters.
    pub fn from_affs(space: Space, affs: impl IntoIterator<Item = Aff>) -> Result<Self> {
        let affs: Vec<Aff> = affs.into_iter().collect();
        let space = affs.iter().fold(space, |space, aff| {
            space.with_params(&crate::space::merge_params(&space.params, &aff.space.params))
        });
        let model = Self::zero(space);
        let given =
            model.space.with_tuples(model.space.input.clone(), Some(Tuple::anonymous(affs.len())));
        model.space.require(&given, affs.len() == model.n_out())?;
        let expr = |aff: &Aff| {
            model.space.require(&aff.space, model.space.is_map() || !aff.space.is_map())?;
            Ok(model.on_same_domain(aff)?.1.expr().clone())
        };
        let exprs = affs.iter().map(expr).collect::<Result<_>>()?;
        Ok(Self::new(model.space, exprs))
    }

    /// The function in the map space `space` whose values are all zero.
    pub fn zero(space: Space) -> Self {
        let exprs = (0..space.n_out()).map(|_| Expr::constant(Int::ZERO)).collect();
        Self::new(space, exprs)
    }

    /// The function from each point of the set space `space` to itself.
    pub fn identity(space: &Space) -> Self {
        Self::selection(&space.range(), 0, space.output_or_unit())
    }

    /// `[a -> b] ↦ a` for the map space `a -> b`.
    pub fn domain_map(space: &Space) -> Self {
        Self::selection(&space.wrap(), 0, space.input_or_unit())
    }

    /// `[a -> b] ↦ b` for the map space `a -> b`.
    pub fn range_map(space: &Space) -> Self {
        Self::selection(&space.wrap(), space.n_in(), space.output_or_unit())
    }

    /// The number of values.
    pub fn n_out(&self) -> usize {
        self.exprs.len()
    }

    /// The value number `position`.
    pub fn at(&self, position: usize) -> Aff {
        Aff::from_expr(&self.domain_space(), self.exprs[position].clone())
    }

    /// The values, in order.
    pub fn affs(&self) -> impl ExactSizeIterator<Item = Aff> + '_ {
        (0..self.n_out()).map(|position| self.at(position))
    }

    /// The function with `aff` as its value number `position`.
    pub fn with_at(&self, position: usize, aff: &Aff) -> Result<Self> {
        let (function, aff) = self.on_same_domain(aff)?;
        let mut exprs = function.exprs.to_vec();
        exprs[position] = aff.expr().clone();
        Ok(Self::new(function.space.clone(), exprs.into()))
    }

    /// The same values in `tuple`, which must have as many dimensions.
    pub fn with_range_tuple(&self, tuple: Tuple) -> Result<Self> {
        let space = self.space.with_tuples(self.space.input.clone(), Some(tuple));
        self.space.require(&space, space.n_out() == self.n_out())?;
        Ok(Self::new(space, self.exprs.clone()))
    }

    /// `x ↦ [self(x) -> other(x)]`.
    pub fn range_product(&self, other: &Self) -> Result<Self> {
        let (left, right) = self.on_same_domain(other)?;
        let range = Tuple::pair(left.space.output_or_unit(), right.space.output_or_unit());
        let exprs = left.exprs.iter().chain(&*right.exprs).cloned().collect();
        Ok(Self::new(left.space.with_tuples(left.space.input.clone(), Some(range)), exprs))
    }

    /// Like `range_product`, with a flat tuple of values.
    pub fn flat_range_product(&self, other: &Self) -> Result<Self> {
        self.range_product(other)?.with_range_tuple(Tuple::anonymous(self.n_out() + other.n_out()))
    }

    /// The function that copies the dimensions of `domain` from `first` on into `range`.
    fn selection(domain: &Space, first: usize, range: Tuple) -> Self {
        let exprs = (0..range.n_dims()).map(|k| Expr::var(domain.n_params() + first + k)).collect();
        Self::new(domain.with_tuples(domain.output.clone(), Some(range)), exprs)
    }
}

impl From<Aff> for MultiAff {
    fn from(aff: Aff) -> Self {
        Self::new(aff.space, aff.exprs)
    }
}
