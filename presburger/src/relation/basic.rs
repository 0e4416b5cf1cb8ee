//! Sets and maps of one disjunct, whose constraints can be listed.

use alloc::vec::Vec;
use core::ops::Deref;

use super::{Constraint, Pairs, Points, Relation};
use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::{Aff, Budget, Dim, Int, Result, Space};

/// A set that is one conjunction of constraints.
pub type BasicSet = Basic<Points>;

/// A map that is one conjunction of constraints.
pub type BasicMap = Basic<Pairs>;

/// One conjunction of constraints: a [`BasicSet`] or a [`BasicMap`].
///
/// It dereferences to a [`Relation`], and so has all its operations. Those that keep a
/// conjunction one are repeated here with the narrower type.
pub struct Basic<K>(pub(crate) Relation<K>);

/// Repeats operations of `Relation` that never split a disjunct.
macro_rules! narrowed {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("[`Relation::", stringify!($name), "`], as one disjunct.")]
        pub fn $name(&self, $($argument: $type),*) -> $result {
            Basic(self.0.$name($($argument),*))
        }
    )*};
}

impl<K> Basic<K> {
    /// The conjunction that nothing satisfies.
    pub fn empty(space: Space) -> Self {
        Self(Relation::empty(space))
    }

    /// The conjunction of no constraints.
    pub fn universe(space: Space) -> Self {
        Self(Relation::universe(space))
    }

    /// The points of `space` that satisfy all `constraints`.
    pub fn from_constraints(
        space: Space,
        constraints: impl IntoIterator<Item = Constraint>,
    ) -> Result<Self> {
        let mut plain = Conjunction::universe(space.n_vars());
        let mut others = Vec::new();
        for constraint in constraints {
            if *constraint.space() == space && !constraint.involves_divs() {
                plain.push(constraint.row().clone(), constraint.is_equality());
            } else {
                others.push(constraint);
            }
        }
        let plain = Self(Relation::from_conjunction(space, plain.simplified()));
        others.iter().try_fold(plain, |basic, constraint| basic.add_constraint(constraint))
    }

    /// The points for which some values of `n_existentials` further variables make all
    /// `equalities` zero and all `inequalities` non-negative.
    ///
    /// A row lists the coefficients of the parameters, inputs, outputs and existential variables,
    /// and last the constant.
    pub fn from_rows(
        space: Space,
        n_existentials: usize,
        equalities: &[Vec<Int>],
        inequalities: &[Vec<Int>],
    ) -> Self {
        let mut part = Conjunction::universe(space.n_vars());
        part.n_locals = n_existentials;
        let n_columns = part.n_columns();
        let row = |entries: &Vec<Int>| {
            assert_eq!(entries.len(), n_columns + 1, "the row does not fit {space}");
            Row::from_coefficients(&entries[..n_columns], entries[n_columns].clone())
        };
        part.equalities = equalities.iter().map(row).collect();
        part.inequalities = inequalities.iter().map(row).collect();
        Self(Relation::from_conjunction(space, part.simplified()))
    }

    /// The constraints, equalities first. Those that define divisions are among them.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint> + use<K> {
        let space = self.space.clone();
        let part = match self.parts.first() {
            Some(part) => part.clone(),
            None => Conjunction::contradiction(space.n_vars()).into(),
        };
        (0..part.n_rows()).map(move |index| Constraint::of(space.clone(), part.clone(), index))
    }

    /// The number of constraints.
    pub fn n_constraints(&self) -> usize {
        self.parts.first().map_or(1, |part| part.n_rows())
    }

    /// The number of existential variables.
    pub fn n_divs(&self) -> usize {
        self.parts.first().map_or(0, |part| part.n_locals)
    }

    /// The value `floor(...)` of each existential variable, or `None` where it is not known, as a
    /// function on the space (wrapped, for a map). After `compute_divs` all are known.
    pub fn divs(&self) -> Vec<Option<Aff>> {
        let Some(part) = self.parts.first() else { return Vec::new() };
        let (definitions, space) = (part.definitions(), self.space.wrap());
        let value = |column| definitions.expression(&Row::unit(column));
        part.locals().map(|column| Some(Aff::from_expr(&space, value(column)?))).collect()
    }

    /// The points in both.
    pub fn intersect(&self, other: &Self) -> Result<Self> {
        self.0.intersect(other).map(Self)
    }

    /// The points that satisfy `constraint`.
    pub fn add_constraint(&self, constraint: &Constraint) -> Result<Self> {
        self.0.add_constraint(constraint).map(Self)
    }

    /// [`Relation::detect_equalities`], as one disjunct.
    pub fn detect_equalities<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.0.detect_equalities(budget).map(Self)
    }

    /// [`Relation::remove_redundancies`], as one disjunct.
    pub fn remove_redundancies<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.0.remove_redundancies(budget).map(Self)
    }

    /// [`Relation::remove_divs`], as one disjunct.
    pub fn remove_divs<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.0.remove_divs(budget).map(Self)
    }

    /// [`Relation::gist`], as one disjunct.
    pub fn gist<'b>(&self, context: &Self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.0.gist(context, budget).map(Self)
    }

    narrowed! {
        align_params(model: &Space) -> Self;
        params() -> BasicSet;
        project_out(first: Dim, count: usize) -> Self;
        eliminate(first: Dim, count: usize) -> Self;
        insert_dims(at: Dim, count: usize) -> Self;
        add_dims(count: usize) -> Self;
        move_dims(to: Dim, first: Dim, count: usize) -> Self;
        fix(dim: Dim, value: impl Into<Int>) -> Self;
        lower_bound(dim: Dim, value: impl Into<Int>) -> Self;
        upper_bound(dim: Dim, value: impl Into<Int>) -> Self;
        equate(left: Dim, right: Dim) -> Self;
        order_lt(left: Dim, right: Dim) -> Self;
        order_le(left: Dim, right: Dim) -> Self;
        drop_constraints_involving_dims(first: Dim, count: usize) -> Self;
        drop_constraints_not_involving_dims(first: Dim, count: usize) -> Self;
    }
}

impl BasicSet {
    /// The map `a -> b` for the set `[a -> b]`.
    pub fn unwrap(&self) -> Result<BasicMap> {
        self.0.unwrap().map(Basic)
    }

    /// The image under `map`.
    pub fn apply(&self, map: &BasicMap) -> Result<Self> {
        self.0.apply(map).map(Self)
    }

    /// The points that `function` sends into the set.
    pub fn preimage_multi_aff(&self, function: &crate::MultiAff) -> Result<Self> {
        self.0.preimage_multi_aff(function).map(Self)
    }

    narrowed! {
        flatten() -> Self;
    }
}

impl BasicMap {
    /// [`Map::identity`](crate::Map::identity), as one disjunct.
    pub fn identity(space: &Space) -> Self {
        Self(Relation::<Pairs>::identity(space))
    }

    /// All pairs of a point of `domain` and a point of `range`.
    pub fn from_domain_and_range(domain: &BasicSet, range: &BasicSet) -> Self {
        Self(Relation::from_domain_and_range(domain, range))
    }

    /// The pairs whose input is in `set`.
    pub fn intersect_domain(&self, set: &BasicSet) -> Result<Self> {
        self.0.intersect_domain(set).map(Self)
    }

    /// The pairs whose output is in `set`.
    pub fn intersect_range(&self, set: &BasicSet) -> Result<Self> {
        self.0.intersect_range(set).map(Self)
    }

    /// `a -> c` for `a -> b` in this map and `b -> c` in `next`.
    pub fn apply_range(&self, next: &Self) -> Result<Self> {
        self.0.apply_range(next).map(Self)
    }

    /// The differences `b − a` of the pairs `a -> b`.
    pub fn deltas(&self) -> Result<BasicSet> {
        self.0.deltas().map(Basic)
    }

    narrowed! {
        reverse() -> Self;
        domain() -> BasicSet;
        range() -> BasicSet;
        wrap() -> BasicSet;
    }
}

impl<K> Deref for Basic<K> {
    type Target = Relation<K>;

    fn deref(&self) -> &Relation<K> {
        &self.0
    }
}

impl<K> From<Basic<K>> for Relation<K> {
    fn from(basic: Basic<K>) -> Self {
        basic.0
    }
}

impl<K> From<&Basic<K>> for Relation<K> {
    fn from(basic: &Basic<K>) -> Self {
        basic.0.clone()
    }
}

impl<K> Clone for Basic<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K> PartialEq for Basic<K> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K> Eq for Basic<K> {}
