//! Functions with one value: building them, reading them back and comparing them.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Aff, Expr, as_set_dim};
use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::{Dim, Error, Int, Rational, Result, Set, Space, Tuple};

impl Aff {
    /// The value of `dim` on the set space `domain`.
    pub fn var(domain: Space, dim: Dim) -> Self {
        Self::from_expr(&domain, Expr::var(domain.column(as_set_dim(dim))))
    }

    /// The constant `value` on the set space `domain`.
    pub fn constant(domain: Space, value: impl Into<Int>) -> Self {
        Self::from_expr(&domain, Expr::constant(value.into()))
    }

    /// Zero on the set space `domain`.
    pub fn zero(domain: Space) -> Self {
        Self::constant(domain, 0)
    }

    /// `coefficients·x + constant`, where `x` lists the parameters and then the dimensions.
    pub fn from_coefficients(
        domain: Space,
        coefficients: &[Int],
        constant: impl Into<Int>,
    ) -> Self {
        assert_eq!(coefficients.len(), domain.n_vars(), "the coefficients do not fit {domain}");
        Self::from_expr(&domain, Row::from_coefficients(coefficients, constant.into()).into())
    }

    /// The coefficient of `dim` in the numerator, not counting its uses inside divisions.
    pub fn coefficient(&self, dim: Dim) -> Int {
        let dim = if let Dim::Out(position) = dim { Dim::In(position) } else { dim };
        self.expr().numerator.get(self.space.column(dim))
    }

    /// The coefficient in the numerator of the division number `position`.
    pub fn div_coefficient(&self, position: usize) -> Int {
        self.expr().numerator.get(self.n_vars() + position)
    }

    /// The constant term of the numerator.
    pub fn constant_term(&self) -> Int {
        self.expr().numerator.constant()
    }

    /// The positive denominator of the whole expression.
    pub fn denominator(&self) -> Int {
        self.expr().denominator.clone()
    }

    /// The number of floor divisions, nested ones included.
    pub fn n_divs(&self) -> usize {
        self.expr().divs.len()
    }

    /// The number of terms inside the divisions when all are written out, as printing does. It may
    /// double with each division, as in a remainder of a remainder.
    pub fn n_division_terms(&self) -> u64 {
        self.expr().division_terms(self.n_vars())
    }

    /// The argument `e / d` of each division `floor(e / d)`, inner ones first.
    pub fn divs(&self) -> Vec<Self> {
        let argument = |position| self.expr().div_argument(position, self.n_vars());
        (0..self.n_divs()).map(|position| self.with_expr(argument(position))).collect()
    }

    /// Whether the value is the same everywhere, as it is written.
    pub fn is_constant(&self) -> bool {
        self.expr().numerator.is_constant()
    }

    /// The value, if it is a constant integer.
    pub fn as_constant(&self) -> Option<Int> {
        (self.is_constant() && self.expr().denominator.is_one()).then(|| self.constant_term())
    }

    /// The value at the point with these coordinates, parameters first.
    pub fn eval(&self, point: &[Int]) -> Rational {
        assert_eq!(point.len(), self.n_vars(), "the point does not fit {}", self.space);
        self.expr().evaluate(point)
    }

    /// The product. Fails unless one factor is constant.
    pub fn mul(&self, other: &Self) -> Result<Self> {
        let (left, right) = self.in_same_space(other)?;
        let (variable, factor) = if right.is_constant() { (left, right) } else { (right, left) };
        if !factor.is_constant() {
            return Err(Error::NotAffine);
        }
        Ok(variable.scale(factor.constant_term()).scale_down(factor.denominator()))
    }

    /// The points where the value is zero.
    pub fn zero_set(&self) -> Set {
        self.locus(|part, row| part.equalities.push(row))
    }

    /// The points where the value is not negative.
    pub fn nonneg_set(&self) -> Set {
        self.locus(|part, row| part.inequalities.push(row))
    }

    /// The points where the value is positive.
    pub fn pos_set(&self) -> Set {
        self.locus(|part, row| part.inequalities.push(row.plus_constant(&Int::MINUS_ONE)))
    }

    /// The points where the value is not zero.
    pub fn non_zero_set(&self) -> Set {
        let mut points = self.pos_set();
        points.absorb(&self.neg().pos_set());
        points
    }

    pub(crate) fn from_expr(domain: &Space, expr: Expr) -> Self {
        assert!(!domain.is_map(), "{domain} is not a set space");
        let space = domain.with_tuples(domain.output.clone(), Some(Tuple::anonymous(1)));
        Self::new(space, Arc::new([expr]))
    }

    pub(crate) fn expr(&self) -> &Expr {
        &self.exprs[0]
    }

    fn with_expr(&self, expr: Expr) -> Self {
        Self::new(self.space.clone(), Arc::new([expr]))
    }

    /// The points that satisfy what `constrain` demands of the numerator.
    fn locus(&self, constrain: impl FnOnce(&mut Conjunction, Row)) -> Set {
        let mut part = Conjunction::universe(self.n_vars());
        let row = part.embed(self.expr());
        constrain(&mut part, row);
        Set::from_conjunction(self.domain_space(), part.simplified())
    }
}

/// Derives the comparisons of two functions from the sign of their difference.
macro_rules! comparisons {
    ($($function:ty),*) => {$(
        impl $function {
            /// The points where `self = other`.
            pub fn eq_set(&self, other: &Self) -> Result<Set> {
                Ok(self.sub(other)?.zero_set())
            }

            /// The points where `self ≠ other`.
            pub fn ne_set(&self, other: &Self) -> Result<Set> {
                Ok(self.sub(other)?.non_zero_set())
            }

            /// The points where `self ≥ other`.
            pub fn ge_set(&self, other: &Self) -> Result<Set> {
                Ok(self.sub(other)?.nonneg_set())
            }

            /// The points where `self > other`.
            pub fn gt_set(&self, other: &Self) -> Result<Set> {
                Ok(self.sub(other)?.pos_set())
            }

            /// The points where `self ≤ other`.
            pub fn le_set(&self, other: &Self) -> Result<Set> {
                other.ge_set(self)
            }

            /// The points where `self < other`.
            pub fn lt_set(&self, other: &Self) -> Result<Set> {
                other.gt_set(self)
            }
        }
    )*};
}
comparisons!(Aff, super::PwAff);
