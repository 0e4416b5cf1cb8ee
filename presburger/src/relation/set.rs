//! Operations that only sets have.

use alloc::vec::Vec;

use super::{Basic, BasicSet, Map, Set};
use crate::conjunction::Placement;
use crate::function::Expr;
use crate::simplify;
use crate::{Aff, Budget, Dim, Int, MultiAff, Name, Optimum, PwMultiAff, Result, Space, Tuple};

/// The fact that a dimension equals `offset` modulo `stride` throughout a set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stride {
    /// Positive; one if nothing is known.
    pub stride: Int,
    /// A function on the space of the set that does not involve the dimension.
    pub offset: Aff,
}

impl Set {
    /// The tuple, unless this is a set of parameter values.
    pub fn tuple(&self) -> Option<&Tuple> {
        self.space.output()
    }

    /// The number of dimensions.
    pub fn n_dims(&self) -> usize {
        self.space.n_out()
    }

    /// The disjuncts, which may overlap.
    pub fn basic_sets(&self) -> impl ExactSizeIterator<Item = BasicSet> + '_ {
        self.disjuncts()
    }

    /// The same points in `tuple`, which must have as many dimensions.
    pub fn with_tuple(&self, tuple: Tuple) -> Result<Self> {
        self.with_space(self.space.set_space(tuple))
    }

    /// The same points in a tuple called `name`.
    pub fn with_tuple_name(&self, name: impl Into<Name>) -> Self {
        self.relabelled(self.space.set_space(self.space.output_or_unit().with_name(name)))
    }

    /// The same points in a flat tuple without a name.
    pub fn flatten(&self) -> Self {
        self.relabelled(self.space.set_space(self.space.output_or_unit().flattened()))
    }

    /// The map `a -> b` for the set `[a -> b]`.
    pub fn unwrap(&self) -> Result<Map> {
        Ok(self.relabelled(self.space.unwrap()?))
    }

    /// The map from each point to itself.
    pub fn identity(&self) -> Map {
        Map::identity(&self.space).restricted(self, 0)
    }

    /// The image under `map`.
    pub fn apply(&self, map: &Map) -> Result<Self> {
        self.space.require(&map.space, self.space.output == map.space.input)?;
        let (set, map) = self.aligned(map);
        let (n_params, n_in, n_out) = (map.space.n_params(), map.space.n_in(), map.space.n_out());
        let hidden = n_params + n_out;
        let source = Placement::of_blocks(&[(n_params, 0), (n_in, hidden)]);
        let step = Placement::of_blocks(&[(n_params, 0), (n_in, hidden), (n_out, n_params)]);
        Ok(set.joined(&source, &map, &step, map.space.range()))
    }

    /// The points that `function` sends into the set.
    pub fn preimage_multi_aff(&self, function: &MultiAff) -> Result<Self> {
        self.space.require(function.space(), self.space.output == function.space().output)?;
        let set = self.align_params(function.space());
        let function = function.align_params(&set.space);
        let space = function.domain_space();
        let (n_params, n_vars) = (space.n_params(), space.n_vars());
        let parts = set.map_parts(|part| part.preimage(n_params, &function.exprs, n_vars)).parts;
        Ok(Self::new(space, parts))
    }

    /// The points that `function` sends into the set.
    pub fn preimage_pw_multi_aff(&self, function: &PwMultiAff) -> Result<Self> {
        self.space.require(function.space(), self.space.output == function.space().output)?;
        let nothing = Self::empty(function.domain_space().align_params(&self.space));
        function.pieces().try_fold(nothing, |all, (domain, value)| {
            all.union(&self.preimage_multi_aff(value)?.intersect(domain)?)
        })
    }

    /// The set `[a -> b]` of all pairs of a point `a` of this set and a point `b` of `other`.
    pub fn product(&self, other: &Self) -> Self {
        Map::from_domain_and_range(self, other).wrap()
    }

    /// Like `product`, in a flat tuple.
    pub fn flat_product(&self, other: &Self) -> Self {
        self.product(other).flatten()
    }

    /// The least value of `objective` over all points and all values of the parameters. A
    /// fractional objective is rounded up.
    pub fn min_val<'b>(
        &self,
        objective: &Aff,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Int>> {
        let (set, objective) = objective.aligned_with_set(self)?;
        Budget::with(budget, |budget| crate::solve::minimum(&set.parts, objective.expr(), budget))
    }

    /// The greatest value of `objective`. A fractional objective is rounded down.
    pub fn max_val<'b>(
        &self,
        objective: &Aff,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Int>> {
        Ok(self.min_val(&objective.neg(), budget)?.map(|least| -least))
    }

    /// The least value of `dim` over all points and all values of the parameters.
    pub fn dim_min_val<'b>(
        &self,
        dim: Dim,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Int>> {
        self.min_val(&Aff::var(self.space.clone(), dim), budget)
    }

    /// The greatest value of `dim` over all points and all values of the parameters.
    pub fn dim_max_val<'b>(
        &self,
        dim: Dim,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Int>> {
        self.max_val(&Aff::var(self.space.clone(), dim), budget)
    }

    /// A stride that the equalities of all disjuncts impose on dimension `position`. Its offset
    /// depends only on the parameters and on earlier dimensions.
    pub fn stride<'b>(
        &self,
        position: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Stride> {
        let column = self.space.column(Dim::Out(position));
        let (stride, offset): (Int, Expr) =
            Budget::with(budget, |budget| simplify::stride(&self.parts, column, budget))?;
        Ok(Stride { stride, offset: Aff::from_expr(&self.space, offset) })
    }

    /// The Farkas dual: all `(c₀, c)` such that `c₀ + c·x ≥ 0` at every rational point `x` of
    /// every disjunct, where `x` lists the parameters and then the dimensions.
    ///
    /// The result is a cone in a flat tuple of `1 + n_params + n_dims` dimensions, with no
    /// parameters. Existential variables count as rational.
    pub fn coefficients<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<BasicSet> {
        let n_vars = self.space.n_vars();
        let dual =
            Budget::with(budget, |budget| simplify::farkas_dual(&self.parts, n_vars, budget))?;
        let space = Space::unit().set_space(Tuple::anonymous(1 + n_vars));
        Ok(Basic(Self::from_conjunction(space, dual)))
    }
}

impl BasicSet {
    /// The lexicographically least point, with the parameters as its first coordinates, or `None`
    /// if the set is empty. Fails with [`Unbounded`](crate::Error::Unbounded) if none is least.
    pub fn lexmin_point<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Option<Vec<Int>>> {
        let Some(part) = self.parts.first() else { return Ok(None) };
        Budget::with(budget, |budget| part.least_point(budget))
    }
}
