//! Questions about the rational points of a set: its optima, and the way back from
//! its Farkas dual.

use alloc::vec::Vec;

use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::simplify::generators::Generators;
use crate::solve::Tableau;
use crate::{Aff, Basic, BasicSet, Budget, Optimum, Rational, Result, Set, Space};

impl Set {
    /// The least value of `objective` over the rational points of the disjuncts, and over all values
    /// of the parameters. Floor divisions count as rational variables between their bounds.
    ///
    /// Constraints are tightened for the integers when they are read or built, so this is the optimum
    /// of the constraints that the set prints.
    ///
    /// ```
    /// use motzkin_presburger::{Aff, Optimum, Rational, Set};
    ///
    /// let set: Set = "{ [x, y] : x + 2y <= 2 and 2x + y <= 2 }".parse()?;
    /// let sum: Aff = "{ [x, y] -> [x + y] }".parse()?;
    /// let four_thirds = Rational::new(4.into(), 3.into());
    /// assert_eq!(set.rational_max(&sum, None)?, Optimum::Bounded(four_thirds));
    /// assert_eq!(set.max_val(&sum, None)?, Optimum::Bounded(1.into()));
    /// assert_eq!(set.rational_min(&sum, None)?, Optimum::Unbounded);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn rational_min<'b>(
        &self,
        objective: &Aff,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Rational>> {
        let (set, objective) = objective.aligned_with_set(self)?;
        Budget::with(budget, |budget| {
            let mut minima = Vec::new();
            for part in &set.parts {
                let mut part = Conjunction::clone(part);
                let row = part.embed(objective.expr());
                match Tableau::of(&part, budget)?.minimum(&row, budget)? {
                    Optimum::Unbounded => return Ok(Optimum::Unbounded),
                    least => minima.extend(least.bounded()),
                }
            }
            let least = minima.into_iter().min().map_or(Optimum::Empty, Optimum::Bounded);
            Ok(least.map(|least| least / objective.denominator()))
        })
    }

    /// Like `rational_min`, for the greatest value.
    pub fn rational_max<'b>(
        &self,
        objective: &Aff,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Rational>> {
        Ok(self.rational_min(&objective.neg(), budget)?.map(|least| -least))
    }

    /// The inverse of [`coefficients`](Self::coefficients): the points `x` of `space`, parameters
    /// first, with `c₀ + c·x ≥ 0` for every rational point `(c₀, c)` of this set.
    ///
    /// ```
    /// use motzkin_presburger::Set;
    ///
    /// let set: Set = "[n] -> { S[i] : 0 <= i <= n }".parse()?;
    /// let dual = set.coefficients(None)?;
    /// let cone: Set = "{ [c0, cn, ci] : c0 >= 0 and cn >= 0 and cn + ci >= 0 }".parse()?;
    /// assert!(dual.is_equal(&cone, None)?);
    /// assert!(dual.solutions(set.space(), None)?.is_equal(&set, None)?);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn solutions<'b>(
        &self,
        space: &Space,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<BasicSet> {
        let n_vars = space.n_vars();
        self.space.require(space, !space.is_map() && self.n_dims() == 1 + n_vars)?;
        let constant = self.space.n_params();
        let as_constraint = |vector: &Row| {
            let terms = (0..n_vars).map(|column| (column, vector.get(constant + 1 + column)));
            Row::from_terms(terms, vector.get(constant))
        };
        let mut points = Conjunction::universe(n_vars);
        Budget::with(budget, |budget| {
            for part in &self.parts {
                let Generators { lines, rays } = Generators::of(part, budget)?;
                if rays.iter().any(|ray| ray.constant_sign() > 0) {
                    points.equalities.extend(lines.iter().map(as_constraint));
                    points.inequalities.extend(rays.iter().map(as_constraint));
                }
            }
            Ok(Basic(Self::from_conjunction(space.clone(), points.normalised())))
        })
    }
}
