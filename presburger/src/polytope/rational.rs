//! Sets of rational points.
//!
//! A point `x / t` is kept as all integer points `(t, x)` with `t ≥ 1`, where `t` is a further,
//! first parameter. Then `a·x/t + c ≥ 0` is `a·x + c·t ≥ 0`, and the strict `> 0` is `≥ 1`. Every
//! multiple of a member is a member, so the Boolean operations and the tests on integer points are
//! exact for the rational ones.
//!
//! Invariant: there are no locals, and a row has a constant, which is negative, only if it is strict.

use alloc::vec::Vec;

use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::{Budget, Dim, Int, Pairs, Points, Rational, Relation, Result, Space};

/// The name of the parameter `t`, which no text can spell.
pub(crate) const DENOMINATOR: &str = "/";

/// A set of rational points, which isl's notation marks with `rat:`.
pub type RationalSet = RationalRelation<Points>;

/// A relation between rational points.
pub type RationalMap = RationalRelation<Pairs>;

/// A union of polyhedra whose dimensions and parameters are rational: a [`RationalSet`] or a
/// [`RationalMap`]. A strict comparison excludes only its boundary, whereas isl moves it by one.
///
/// ```
/// use motzkin_presburger::{Rational, RationalSet};
///
/// let segment: RationalSet = "{ rat: [x] : 0 <= 2x <= 3 }".parse()?;
/// let rest = segment.subtract(&"{ rat: [x] : x <= 1 }".parse()?, None)?;
/// assert_eq!(rest.to_string(), "{ rat: [x] : x >= 0 and 3 >= 2x and x > 1 }");
/// assert!(rest.contains(&[Rational::new(5.into(), 4.into())], None)?);
/// assert!(rest.integer_points().is_empty(None)?);
/// # Ok::<(), motzkin_presburger::Error>(())
/// ```
pub struct RationalRelation<K>(Relation<K>);

impl<K> RationalRelation<K> {
    /// The space of the points.
    pub fn space(&self) -> Space {
        self.0.space().drop_dims(Dim::Param(0), 1)
    }

    /// The points whose coordinates and parameters are all integers.
    pub fn integer_points(&self) -> Relation<K> {
        self.0.fix(Dim::Param(0), 1).project_out(Dim::Param(0), 1)
    }

    /// The points in both.
    pub fn intersect(&self, other: &Self) -> Result<Self> {
        self.require_tuples_of(other)?;
        self.0.intersect(&other.0).map(Self)
    }

    /// The points in either.
    pub fn union(&self, other: &Self) -> Result<Self> {
        self.require_tuples_of(other)?;
        self.0.union(&other.0).map(Self)
    }

    /// The points that are not in `other`.
    pub fn subtract<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        self.require_tuples_of(other)?;
        self.0.subtract(&other.0, budget).map(Self)
    }

    /// Whether there is no point.
    pub fn is_empty<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<bool> {
        self.0.is_empty(budget)
    }

    /// Whether every point is in `other`.
    pub fn is_subset<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        self.require_tuples_of(other)?;
        self.0.is_subset(&other.0, budget)
    }

    /// Whether the point with these coordinates, parameters first, is in the relation.
    pub fn contains<'b>(
        &self,
        point: &[Rational],
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        let scale = point.iter().fold(Int::ONE, |scale, value| scale.lcm(value.denom()));
        let numerators = point.iter().map(|value| (value * &scale).to_integer());
        self.0.contains(&[scale.clone()].into_iter().chain(numerators).collect::<Vec<_>>(), budget)
    }

    /// The rational points of `cone`, whose locals are rational too.
    pub(crate) fn from_cone(cone: &Relation<K>, budget: &Budget) -> Result<Self> {
        cone.try_map_parts(&|part| part.rational_shadow(budget)).map(Self)
    }

    /// For each disjunct, its rows without the denominator, and how each compares with zero.
    pub(crate) fn disjuncts(&self) -> impl Iterator<Item = Vec<(Row, &'static str)>> {
        let constraints = |part: &Conjunction| {
            let equalities = part.equalities.iter().map(|row| (row, "="));
            let bounds = part.inequalities.iter();
            let bounds = bounds.map(|row| (row, if row.constant_sign() < 0 { ">" } else { ">=" }));
            let plain = |(row, relation): (&Row, _)| {
                let terms = row.terms().filter_map(|(at, value)| Some((at.checked_sub(1)?, value)));
                (Row::from_terms(terms, row.get(0)), relation)
            };
            let is_vacuous = |row: &Row| row.is_constant() && row.constant_sign() > 0;
            equalities.chain(bounds).map(plain).filter(|(row, _)| !is_vacuous(row)).collect()
        };
        self.0.parts.iter().map(move |part| constraints(part))
    }

    fn require_tuples_of(&self, other: &Self) -> Result<()> {
        self.space().require(&other.space(), self.0.space().has_equal_tuples(other.0.space()))
    }
}

impl Conjunction {
    /// For a cone with no positive constants, the points that have a multiple in it.
    pub(crate) fn rational_shadow(&self, budget: &Budget) -> Result<Option<Self>> {
        let Some(mut shadow) = self.without_locals(budget)? else { return Ok(None) };
        for row in shadow.inequalities.iter_mut().filter(|row| row.constant_sign() < 0) {
            row.set_constant(Int::MINUS_ONE);
        }
        Ok(Some(shadow))
    }
}

impl<K> Clone for RationalRelation<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
