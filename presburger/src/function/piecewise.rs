//! Functions that are quasi-affine on each of several sets.
//!
//! Invariant: the domains of the pieces are disjoint and not obviously empty, and all domains and
//! values have the parameters and tuples of the whole.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Function, Scalar, Vector, graph_space};
use crate::{Budget, Dim, Int, Map, Member, MultiAff, Result, Set, Space, Tuple};

/// A partial function with one value, quasi-affine on each of several disjoint sets.
pub type PwAff = Piecewise<Scalar>;

/// A partial function with a tuple of values, quasi-affine on each of several disjoint sets.
pub type PwMultiAff = Piecewise<Vector>;

/// A partial function that is quasi-affine on each of several sets: a [`PwAff`] or a
/// [`PwMultiAff`]. Arithmetic on two of them is defined where both are.
pub struct Piecewise<K> {
    space: Space,
    pieces: Arc<Vec<(Set, Function<K>)>>,
}

/// Lifts operations on a function that cannot fail to every piece.
macro_rules! for_each_value {
    ($($name:ident($($argument:ident)?)),*) => {$(
        #[doc = concat!("[`Function::", stringify!($name), "`] on every piece.")]
        pub fn $name(&self $(, $argument: impl Into<Int>)?) -> Self {
            $(let $argument: Int = $argument.into();)?
            self.map_values(self.space.clone(), |value| value.$name($(&$argument)?))
        }
    )*};
}

impl<K> Piecewise<K> {
    /// The function that is `value` on `domain` and undefined elsewhere.
    pub fn new(domain: &Set, value: &Function<K>) -> Result<Self> {
        let (domain, value) = value.aligned_with_set(domain)?;
        Ok(Self::from_pieces(value.space.clone(), alloc::vec![(domain, value)]))
    }

    /// The space of the graph.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The set or parameter space of the domain.
    pub fn domain_space(&self) -> Space {
        self.space.domain()
    }

    /// Each domain with the value on it.
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = (&Set, &Function<K>)> + Clone {
        self.pieces.iter().map(|(domain, value)| (domain, value))
    }

    /// The number of pieces.
    pub fn n_pieces(&self) -> usize {
        self.pieces.len()
    }

    /// The value, if there is just one piece, whatever its domain.
    pub fn single_value(&self) -> Option<&Function<K>> {
        if let [(_, value)] = &self.pieces[..] { Some(value) } else { None }
    }

    /// The points where the function is defined.
    pub fn domain(&self) -> Set {
        self.locus(|domain, _| domain.clone())
    }

    /// The same function, with the parameters of `model` first and then the remaining own ones.
    pub fn align_params(&self, model: &Space) -> Self {
        let space = self.space.align_params(model);
        if space == self.space {
            return self.clone();
        }
        let pieces =
            self.pieces().map(|(d, value)| (d.align_params(&space), value.align_params(&space)));
        Self::from_pieces(space.clone(), pieces.collect())
    }

    /// The function restricted to `set`, which may be a set of parameter values.
    pub fn intersect_domain(&self, set: &Set) -> Result<Self> {
        let function = self.on_domain_of(&set.space)?;
        function.map_domains(|domain| domain.intersect(set))
    }

    /// The function restricted to the parameter values in `values`.
    pub fn intersect_params(&self, values: &Set) -> Result<Self> {
        self.align_params(&values.space).map_domains(|domain| domain.intersect_params(values))
    }

    /// The function restricted to the points outside `set`.
    pub fn subtract_domain<'b>(
        &self,
        set: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let function = self.on_domain_of(&set.space)?;
        let set = Set::universe(function.domain_space()).intersect(set)?;
        Budget::with(budget, |budget| function.map_domains(|domain| domain.subtract(&set, budget)))
    }

    /// The sum, where both are defined.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.combined(other, Function::add)
    }

    /// The difference, where both are defined.
    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.combined(other, Function::sub)
    }

    for_each_value!(
        neg(),
        floor(),
        ceil(),
        scale(factor),
        scale_down(divisor),
        add_constant(constant),
        floor_div(divisor),
        ceil_div(divisor),
        modulo(modulus)
    );

    /// The sum where both are defined, and the one that is defined elsewhere.
    pub fn union_add<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| self.extended(other, self.add(other)?, budget))
    }

    /// The function that has the pieces of both, whose domains the caller knows to be disjoint.
    pub fn union_disjoint(&self, other: &Self) -> Result<Self> {
        self.space.require(&other.space, self.space.output == other.space.output)?;
        let (mut left, right) = self.on_same_domain(other)?;
        left.merge(&right);
        Ok(left)
    }

    /// The composition `x ↦ self(inner(x))`.
    pub fn pullback(&self, inner: &PwMultiAff) -> Result<Self> {
        let inner = inner.align_params(&self.space);
        let space = inner.space.with_tuples(inner.space.input.clone(), self.space.output.clone());
        inner.pieces().try_fold(Self::from_pieces(space, Vec::new()), |all, (domain, value)| {
            all.union_disjoint(&self.pullback_multi_aff(value)?.intersect_domain(domain)?)
        })
    }

    /// The composition `x ↦ self(inner(x))`.
    pub fn pullback_multi_aff(&self, inner: &MultiAff) -> Result<Self> {
        let outer = self.on_domain_of(&inner.space.range())?;
        let inner = &inner.align_params(&outer.space);
        let space = outer.space.with_tuples(inner.space.input.clone(), outer.space.output.clone());
        let piece = |(domain, value): (&Set, &Function<K>)| {
            Ok((domain.preimage_multi_aff(inner)?, value.pullback(inner)?))
        };
        Ok(Self::from_pieces(space, outer.pieces().map(piece).collect::<Result<_>>()?))
    }

    /// Whether a domain or a value mentions one of `count` dimensions from `first` on.
    pub fn involves_dims(&self, first: Dim, count: usize) -> bool {
        let first = super::as_set_dim(first);
        self.pieces()
            .any(|(d, value)| d.involves_dims(first, count) || value.involves_dims(first, count))
    }

    /// The same function with `count` unused dimensions inserted into its domain before `at`.
    pub fn insert_dims(&self, at: Dim, count: usize) -> Self {
        let at = super::as_set_dim(at);
        let domain = self.domain_space().with_more_dims(at, count);
        let pieces = self
            .pieces()
            .map(|(d, value)| (d.insert_dims(at, count), value.insert_dims(at, count)));
        Self::from_pieces(
            domain.with_tuples(domain.output.clone(), self.space.output.clone()),
            pieces.collect(),
        )
    }

    /// The same function on `tuple`, which must have as many dimensions as the domain unless this
    /// is a function of the parameters.
    pub fn with_domain_tuple(&self, tuple: Tuple) -> Result<Self> {
        let n_new = if self.space.is_map() { 0 } else { tuple.n_dims() };
        let piece = |(domain, value): (&Set, &Function<K>)| {
            Ok((
                domain.add_dims(n_new).with_tuple(tuple.clone())?,
                value.with_domain_tuple(tuple.clone())?,
            ))
        };
        let pieces = self.pieces().map(piece).collect::<Result<_>>()?;
        Ok(Self::from_pieces(
            self.space.with_tuples(Some(tuple), self.space.output.clone()),
            pieces,
        ))
    }

    pub(crate) fn from_pieces(space: Space, mut pieces: Vec<(Set, Function<K>)>) -> Self {
        let is_aligned = |part: &Space| part.params == space.params;
        debug_assert!(pieces.iter().all(|it| is_aligned(&it.0.space) && is_aligned(&it.1.space)));
        pieces.retain(|(domain, _)| !domain.is_obviously_empty());
        Self { space, pieces: Arc::new(pieces) }
    }

    pub(super) fn map_values<L>(
        &self,
        space: Space,
        change: impl Fn(&Function<K>) -> Function<L>,
    ) -> Piecewise<L> {
        Piecewise::from_pieces(
            space,
            self.pieces().map(|(d, value)| (d.clone(), change(value))).collect(),
        )
    }

    /// The union of the subsets that `select` picks from the pieces.
    pub(super) fn locus(&self, select: impl Fn(&Set, &Function<K>) -> Set) -> Set {
        let mut points = Set::empty(self.domain_space());
        self.pieces().for_each(|(domain, value)| points.absorb(&select(domain, value)));
        points
    }

    /// Combines the values wherever both functions are defined.
    pub(super) fn combined(
        &self,
        other: &Self,
        combine: impl Fn(&Function<K>, &Function<K>) -> Result<Function<K>>,
    ) -> Result<Self> {
        let (left, right) = self.on_same_domain(other)?;
        let mut pieces = Vec::new();
        for (left_domain, left_value) in left.pieces() {
            for (right_domain, right_value) in right.pieces() {
                let domain = left_domain.intersect(right_domain)?;
                if !domain.is_obviously_empty() {
                    pieces.push((domain, combine(left_value, right_value)?));
                }
            }
        }
        let space = match pieces.first() {
            Some((_, value)) => value.space.clone(),
            None => combine(&left.zero_value(), &right.zero_value())?.space,
        };
        Ok(Self::from_pieces(space, pieces))
    }

    /// Extends `shared`, which is defined where both functions are, by each where it is alone.
    pub(super) fn extended(&self, other: &Self, shared: Self, budget: &Budget) -> Result<Self> {
        let shared = shared.map_domains(|domain| domain.remove_empty_disjuncts(budget))?;
        if shared.pieces.is_empty() {
            return self.union_disjoint(other);
        }
        let only_left = self.subtract_domain(&other.domain(), budget)?;
        let only_right = other.subtract_domain(&self.domain(), budget)?;
        shared.union_disjoint(&only_left)?.union_disjoint(&only_right)
    }

    pub(super) fn zero_value(&self) -> Function<K> {
        Function::new(self.space.clone(), MultiAff::zero(self.space.clone()).exprs)
    }

    pub(super) fn map_domains(&self, change: impl Fn(&Set) -> Result<Set>) -> Result<Self> {
        let piece = |(domain, value): (&Set, &Function<K>)| Ok((change(domain)?, value.clone()));
        Ok(Self::from_pieces(self.space.clone(), self.pieces().map(piece).collect::<Result<_>>()?))
    }

    /// The function with the parameters of `domain` too, and on its tuple if it has one.
    pub(super) fn on_domain_of(&self, domain: &Space) -> Result<Self> {
        let function = self.align_params(&domain.align_params(&self.space));
        match (&self.space.input, &domain.output) {
            (None, Some(tuple)) => function.with_domain_tuple(tuple.clone()),
            (own, other) => {
                self.space.require(domain, other.is_none() || own == other).map(|()| function)
            }
        }
    }

    pub(super) fn on_same_domain(&self, other: &Self) -> Result<(Self, Self)> {
        let left = self.on_domain_of(&other.domain_space())?;
        let right = other.align_params(&left.space).on_domain_of(&left.domain_space())?;
        Ok((left, right))
    }
}

impl<K> Member for Piecewise<K> {
    fn space(&self) -> &Space {
        &self.space
    }

    fn n_disjuncts(&self) -> usize {
        self.pieces().map(|(domain, _)| domain.n_disjuncts()).sum()
    }

    fn align_params(&self, model: &Space) -> Self {
        self.align_params(model)
    }

    fn merge(&mut self, other: &Self) {
        Arc::make_mut(&mut self.pieces).extend(other.pieces.iter().cloned());
    }
}

impl<K> From<Function<K>> for Piecewise<K> {
    fn from(value: Function<K>) -> Self {
        Self::from_pieces(
            value.space.clone(),
            alloc::vec![(Set::universe(value.domain_space()), value)],
        )
    }
}

impl<K> From<&Piecewise<K>> for Map {
    fn from(function: &Piecewise<K>) -> Self {
        let graphs = function.pieces().flat_map(|(domain, value)| {
            domain.parts.iter().filter_map(|part| value.graph_over(part).map(Arc::new))
        });
        Self::new(graph_space(&function.space), graphs.collect())
    }
}

impl<K> From<Piecewise<K>> for Map {
    fn from(function: Piecewise<K>) -> Self {
        Self::from(&function)
    }
}

impl<K> Clone for Piecewise<K> {
    fn clone(&self) -> Self {
        Self { space: self.space.clone(), pieces: self.pieces.clone() }
    }
}

impl<K> PartialEq for Piecewise<K> {
    fn eq(&self, other: &Self) -> bool {
        self.space == other.space && self.pieces == other.pieces
    }
}

impl<K> Eq for Piecewise<K> {}
