//! Quasi-affine functions: affine expressions with floor divisions by constants.
//!
//! A function has one value ([`Aff`]) or a tuple of them ([`MultiAff`]); one type serves both. Its
//! space is that of its graph: `domain -> range`, or just `range` for a function of the parameters.

mod aff;
mod expr;
mod multi;
mod multi_aff;
mod multi_function;
mod piecewise;
mod pw_aff;
mod pw_multi_aff;
mod reshape;
mod simplify;
mod union;

use alloc::borrow::Cow;
use alloc::sync::Arc;
use core::marker::PhantomData;

pub(crate) use expr::{Div, Divs, Expr, Lengths};
pub use multi::{Component, Multi, MultiPwAff, MultiUnionPwAff, MultiVal};
pub use piecewise::{Piecewise, PwAff, PwMultiAff};
pub use union::{UnionPwAff, UnionPwMultiAff};

use crate::conjunction::{Conjunction, Placement};
use crate::space::{merge_params, same_params};
use crate::{BasicMap, Budget, Dim, Int, Map, Relation, Result, Set, Space, Tuple};

/// Marks a function as having one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {}

/// Marks a function as having a tuple of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {}

/// A quasi-affine function from the points of a set space to the rationals.
pub type Aff = Function<Scalar>;

/// A tuple of quasi-affine functions on one set space.
pub type MultiAff = Function<Vector>;

/// A quasi-affine function that is defined on a whole space: an [`Aff`] or a [`MultiAff`].
///
/// The dimensions of the domain are named by `Dim::Out`, as in a set, or equally by `Dim::In`. A
/// function of the parameters alone can be combined with a function on any space.
pub struct Function<K> {
    pub(crate) space: Space,
    pub(crate) exprs: Arc<[Expr]>,
    kind: PhantomData<fn() -> K>,
}

impl<K> Function<K> {
    /// The space of the graph.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The set or parameter space on which the function is defined.
    pub fn domain_space(&self) -> Space {
        self.space.domain()
    }

    /// The same function, with the parameters of `model` first and then the remaining own ones.
    pub fn align_params(&self, model: &Space) -> Self {
        let params = merge_params(&model.params, &self.space.params);
        if same_params(&params, &self.space.params) {
            return self.clone();
        }
        let placement = Placement::of_params(&self.domain_space(), &params);
        self.placed(&placement, self.space.with_params(&params))
    }

    /// The sum, value by value.
    pub fn add(&self, other: &Self) -> Result<Self> {
        let (left, right) = self.in_same_space(other)?;
        let n_vars = left.n_vars();
        let sums = left.exprs.iter().zip(&*right.exprs).map(|(a, b)| a.add(b, n_vars));
        Ok(Self::new(left.space.clone(), sums.collect()))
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
        let factor = factor.into();
        self.map_exprs(|expr, n_vars| expr.scaled(&factor, &Int::ONE, n_vars))
    }

    /// The exact quotient by `divisor`, which must not be zero.
    pub fn scale_down(&self, divisor: impl Into<Int>) -> Self {
        let divisor = divisor.into();
        assert!(!divisor.is_zero(), "division by zero");
        self.map_exprs(|expr, n_vars| expr.scaled(&Int::ONE, &divisor, n_vars))
    }

    /// The sum with `constant`.
    pub fn add_constant(&self, constant: impl Into<Int>) -> Self {
        let constant = Expr::constant(constant.into());
        self.map_exprs(|expr, n_vars| expr.add(&constant, n_vars))
    }

    /// The value rounded down.
    pub fn floor(&self) -> Self {
        self.map_exprs(Expr::floor)
    }

    /// The value rounded up.
    pub fn ceil(&self) -> Self {
        self.neg().floor().neg()
    }

    /// `floor(self / divisor)`. The divisor must not be zero.
    pub fn floor_div(&self, divisor: impl Into<Int>) -> Self {
        self.scale_down(divisor).floor()
    }

    /// `ceil(self / divisor)`. The divisor must not be zero.
    pub fn ceil_div(&self, divisor: impl Into<Int>) -> Self {
        self.scale_down(divisor).ceil()
    }

    /// `self − modulus · floor(self / modulus)`. The modulus must not be zero.
    pub fn modulo(&self, modulus: impl Into<Int>) -> Self {
        let modulus = modulus.into();
        self.sub(&self.floor_div(&modulus).scale(modulus)).expect("both have the same space")
    }

    /// The composition `x ↦ self(inner(x))`. The values of `inner` must be integers.
    pub fn pullback(&self, inner: &MultiAff) -> Result<Self> {
        let fits = self.space.input.is_none() || self.space.input == inner.space.output;
        self.space.require(&inner.space, fits)?;
        let outer = self.align_params(&inner.space);
        let inner = inner.align_params(&outer.space);
        let (n_params, values) = (outer.space.n_params(), &inner.exprs[..outer.space.n_in()]);
        let exprs = outer.exprs.iter().map(|expr| expr.composed(n_params, values, inner.n_vars()));
        let space = outer.space.with_tuples(inner.space.input.clone(), outer.space.output.clone());
        Ok(Self::new(space, exprs.collect()))
    }

    /// Whether the value depends on one of `count` dimensions from `first` on, as it is written.
    pub fn involves_dims(&self, first: Dim, count: usize) -> bool {
        let columns = self.domain_space().columns(as_set_dim(first), count);
        self.exprs.iter().any(|expr| expr.involves_any(columns.clone()))
    }

    /// The same function with `count` unused dimensions inserted into its domain before `at`.
    pub fn insert_dims(&self, at: Dim, count: usize) -> Self {
        let (domain, at) = (self.domain_space(), as_set_dim(at));
        let column = domain.columns(at, 0).start;
        let blocks = [(column, 0), (self.n_vars() - column, column + count)];
        self.placed(
            &Placement::of_blocks(&blocks),
            self.space_on(&domain.with_more_dims(at, count)),
        )
    }

    /// The function with `count` dimensions from `first` on set to zero and taken out of its domain.
    pub fn drop_dims(&self, first: Dim, count: usize) -> Self {
        let (domain, first) = (self.domain_space(), as_set_dim(first));
        let columns = domain.columns(first, count);
        let value = |column: usize| match column {
            _ if column < columns.start => Expr::var(column),
            _ if column < columns.end => Expr::constant(Int::ZERO),
            _ => Expr::var(column - count),
        };
        let values: alloc::vec::Vec<Expr> = (0..self.n_vars()).map(value).collect();
        let exprs = self.exprs.iter().map(|expr| expr.composed(0, &values, values.len() - count));
        Self::new(self.space_on(&domain.without_dims(first, count)), exprs.collect())
    }

    /// The same function on `tuple`, which must have as many dimensions as the domain unless this
    /// is a function of the parameters.
    pub fn with_domain_tuple(&self, tuple: Tuple) -> Result<Self> {
        let space = self.space_on(&self.space.set_space(tuple));
        self.space.require(&space, !self.space.is_map() || space.n_in() == self.space.n_in())?;
        Ok(self.placed(&Placement::identity(self.n_vars()), space))
    }

    /// A simpler function that has the same values on `context`.
    pub fn gist<'b>(&self, context: &Set, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        let (context, function) = self.aligned_with_set(context)?;
        let exprs = Budget::with(budget, |budget| {
            crate::simplify::gist_exprs(&function.exprs, &context.parts, budget)
        })?;
        Ok(Self::new(function.space, exprs.into()))
    }

    pub(crate) fn new(space: Space, exprs: Arc<[Expr]>) -> Self {
        Self { space, exprs, kind: PhantomData }
    }

    /// The number of parameters and dimensions of the domain.
    pub(crate) fn n_vars(&self) -> usize {
        self.space.n_params() + self.space.n_in()
    }

    /// The graph over the points of `domain`, which has the very same domain space.
    pub(crate) fn graph_over(&self, domain: &Conjunction) -> Option<Conjunction> {
        domain.graph(&self.exprs)
    }

    /// `set` and the function, on one space.
    pub(crate) fn aligned_with_set(&self, set: &Set) -> Result<(Set, Self)> {
        let function = self.align_params(&set.space);
        let set = set.align_params(&function.space);
        match (&function.space.input, &set.space.output) {
            (None, Some(tuple)) => Ok((set.clone(), function.with_domain_tuple(tuple.clone())?)),
            (Some(_), None) => {
                Ok((Set::universe(function.domain_space()).restricted(&set, 0), function))
            }
            (own, other) => {
                self.space.require(&set.space, own == other)?;
                Ok((set, function))
            }
        }
    }

    fn map_exprs(&self, change: impl Fn(&Expr, usize) -> Expr) -> Self {
        Self::new(
            self.space.clone(),
            self.exprs.iter().map(|expr| change(expr, self.n_vars())).collect(),
        )
    }

    /// The space of a function with the same range on `domain`.
    fn space_on(&self, domain: &Space) -> Space {
        domain.with_tuples(domain.output.clone(), self.space.output.clone())
    }

    fn placed(&self, placement: &Placement, space: Space) -> Self {
        let n_vars = space.n_params() + space.n_in();
        Self::new(space, self.exprs.iter().map(|expr| expr.placed(placement, n_vars)).collect())
    }

    /// Both functions on one domain space.
    fn on_same_domain<'a, L>(
        &'a self,
        other: &'a Function<L>,
    ) -> Result<(Cow<'a, Self>, Cow<'a, Function<L>>)> {
        let (mut left, mut right) = (Cow::Borrowed(self), Cow::Borrowed(other));
        if !same_params(&self.space.params, &other.space.params) {
            right = Cow::Owned(other.align_params(&self.space));
            left = Cow::Owned(self.align_params(&right.space));
        }
        match (&self.space.input, &other.space.input) {
            (None, Some(tuple)) => left = Cow::Owned(left.with_domain_tuple(tuple.clone())?),
            (Some(tuple), None) => right = Cow::Owned(right.with_domain_tuple(tuple.clone())?),
            (own, theirs) => self.space.require(&other.space, own == theirs)?,
        }
        Ok((left, right))
    }

    fn in_same_space<'a>(&'a self, other: &'a Self) -> Result<(Cow<'a, Self>, Cow<'a, Self>)> {
        self.space.require(&other.space, self.space.output == other.space.output)?;
        self.on_same_domain(other)
    }
}

/// The name that a set gives to a dimension of the domain of a function.
fn as_set_dim(dim: Dim) -> Dim {
    match dim {
        Dim::In(position) => Dim::Out(position),
        _ => dim,
    }
}

/// The space of the graph as a map, in which a function of the parameters has the input `[]`.
fn graph_space(space: &Space) -> Space {
    space.map_space(space.input_or_unit(), space.output_or_unit())
}

impl<K> From<&Function<K>> for BasicMap {
    fn from(function: &Function<K>) -> Self {
        let graph = function.graph_over(&Conjunction::universe(function.n_vars()));
        Self(Relation::from_conjunction(graph_space(&function.space), graph))
    }
}

impl<K> From<&Function<K>> for Map {
    fn from(function: &Function<K>) -> Self {
        BasicMap::from(function).into()
    }
}

impl<K> From<Function<K>> for Map {
    fn from(function: Function<K>) -> Self {
        Self::from(&function)
    }
}

impl<K> Clone for Function<K> {
    fn clone(&self) -> Self {
        Self::new(self.space.clone(), self.exprs.clone())
    }
}

impl<K> PartialEq for Function<K> {
    fn eq(&self, other: &Self) -> bool {
        self.space == other.space && self.exprs == other.exprs
    }
}

impl<K> Eq for Function<K> {}
