//! Piecewise functions with one value: signs, minima and maxima, and C's division.

use alloc::vec::Vec;

use super::{Aff, PwAff};
use crate::{Budget, Dim, Error, Int, Rational, Result, Set, Space};

impl PwAff {
    /// The function on the set space `domain` that is defined nowhere.
    pub fn empty(domain: Space) -> Self {
        Self::from_pieces(Aff::zero(domain).space, Vec::new())
    }

    /// The value of `dim` on the set space `domain`.
    pub fn var(domain: Space, dim: Dim) -> Self {
        Aff::var(domain, dim).into()
    }

    /// The constant `value` on the set space `domain`.
    pub fn constant(domain: Space, value: impl Into<Int>) -> Self {
        Aff::constant(domain, value).into()
    }

    /// The value, if every piece is the same constant integer.
    pub fn as_constant(&self) -> Option<Int> {
        let mut values = self.pieces().map(|(_, value)| value.as_constant());
        let first = values.next()??;
        values.all(|value| value.as_ref() == Some(&first)).then_some(first)
    }

    /// Whether every piece is a constant.
    pub fn is_constant(&self) -> bool {
        self.pieces().all(|(_, value)| value.is_constant())
    }

    /// The value at the point with these coordinates, parameters first, if it is defined there.
    pub fn eval<'b>(
        &self,
        point: &[Int],
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Option<Rational>> {
        Budget::with(budget, |budget| {
            for (domain, value) in self.pieces() {
                if domain.contains(point, budget)? {
                    return Ok(Some(value.eval(point)));
                }
            }
            Ok(None)
        })
    }

    /// The product. Fails unless, wherever both are defined, one factor is constant.
    pub fn mul(&self, other: &Self) -> Result<Self> {
        self.combined(other, Aff::mul)
    }

    /// The points where the value is zero.
    pub fn zero_set(&self) -> Set {
        self.where_value(Aff::zero_set)
    }

    /// The points where the value is defined and not zero.
    pub fn non_zero_set(&self) -> Set {
        self.where_value(Aff::non_zero_set)
    }

    /// The points where the value is defined and not negative.
    pub fn nonneg_set(&self) -> Set {
        self.where_value(Aff::nonneg_set)
    }

    /// The points where the value is positive.
    pub fn pos_set(&self) -> Set {
        self.where_value(Aff::pos_set)
    }

    /// The lesser value, where both are defined.
    pub fn min(&self, other: &Self) -> Result<Self> {
        other.sub(self)?.select_by_sign(self, other)
    }

    /// The greater value, where both are defined.
    pub fn max(&self, other: &Self) -> Result<Self> {
        self.sub(other)?.select_by_sign(self, other)
    }

    /// The lesser value where both are defined, and the one that is defined elsewhere.
    pub fn union_min<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| self.extended(other, self.min(other)?, budget))
    }

    /// The greater value where both are defined, and the one that is defined elsewhere.
    pub fn union_max<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| self.extended(other, self.max(other)?, budget))
    }

    /// C's `self ? if_true : if_false`.
    pub fn cond(&self, if_true: &Self, if_false: &Self) -> Result<Self> {
        let chosen = if_true.intersect_domain(&self.non_zero_set())?;
        chosen.union_disjoint(&if_false.intersect_domain(&self.zero_set())?)
    }

    /// C's quotient, which is rounded towards zero. The divisor must not be zero.
    pub fn tdiv_q(&self, divisor: impl Into<Int>) -> Self {
        let quotient = self.scale_down(divisor);
        quotient.select_by_sign(&quotient.floor(), &quotient.ceil()).expect("all have one space")
    }

    /// C's remainder, which has the sign of the dividend. The divisor must not be zero.
    pub fn tdiv_r(&self, divisor: impl Into<Int>) -> Self {
        let modulus = divisor.into().abs();
        let negative = self.neg().modulo(&modulus).neg();
        self.select_by_sign(&self.modulo(modulus), &negative).expect("all have one space")
    }

    /// [`tdiv_q`](Self::tdiv_q) by a function whose pieces are constant integers. The result is
    /// undefined where the divisor is zero.
    ///
    /// ```
    /// use motzkin_presburger::PwAff;
    ///
    /// let (value, divisor): (PwAff, PwAff) =
    ///     ("{ [i] -> [i] }".parse()?, "{ [i] -> [i < 0 ? 2 : 3] }".parse()?);
    /// let quotient = "{ [i] -> [i < 0 ? ceil(i/2) : floor(i/3)] }".parse()?;
    /// assert!(value.tdiv_q_by(&divisor)?.is_equal(&quotient, None)?);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn tdiv_q_by(&self, divisor: &Self) -> Result<Self> {
        self.divided_by(divisor, Self::tdiv_q)
    }

    /// [`tdiv_r`](Self::tdiv_r) by a function, as in [`tdiv_q_by`](Self::tdiv_q_by).
    pub fn tdiv_r_by(&self, divisor: &Self) -> Result<Self> {
        self.divided_by(divisor, Self::tdiv_r)
    }

    /// The exact quotient by a function, as in [`tdiv_q_by`](Self::tdiv_q_by).
    pub fn div(&self, divisor: &Self) -> Result<Self> {
        self.divided_by(divisor, Self::scale_down)
    }

    fn divided_by(&self, divisor: &Self, divide: fn(&Self, Int) -> Self) -> Result<Self> {
        let mut result = self.intersect_domain(&Set::empty(divisor.domain_space()))?;
        for (domain, value) in divisor.pieces() {
            let constant = value.as_constant().ok_or(Error::NotAffine)?;
            if !constant.is_zero() {
                result =
                    result.union_disjoint(&divide(&self.intersect_domain(domain)?, constant))?;
            }
        }
        Ok(result)
    }

    /// `self ≥ 0 ? non_negative : negative`.
    fn select_by_sign(&self, non_negative: &Self, negative: &Self) -> Result<Self> {
        let chosen = non_negative.intersect_domain(&self.nonneg_set())?;
        chosen.union_disjoint(&negative.intersect_domain(&self.neg().pos_set())?)
    }

    fn where_value(&self, select: impl Fn(&Aff) -> Set) -> Set {
        self.locus(|domain, value| domain.restricted(&select(value), 0))
    }
}
