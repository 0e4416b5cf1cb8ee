//! Rational numbers with two infinities and an undefined value, as isl writes its optima.

use core::fmt;
use core::ops::{Add, Mul, Neg};

use crate::{Component, Int, Optimum, Rational, Result};

/// A rational number, an infinity, or no number at all.
///
/// ```
/// use motzkin_presburger::{Dim, Multi, Set, Val};
///
/// let ray: Set = "{ [x] : x >= 3 }".parse()?;
/// assert_eq!(Val::of_maximum(ray.dim_max_val(Dim::Out(0), None)?).to_string(), "infty");
/// let bounds: Multi<Val> = "{ [1/2, -infty, NaN] }".parse()?;
/// assert_eq!(bounds.scale(-2).to_string(), "{ [-1, infty, NaN] }");
/// assert_eq!(&Val::Infinity + bounds.at(1), Val::NaN);
/// # Ok::<(), motzkin_presburger::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Val {
    /// A number.
    Finite(Rational),
    /// `infty`.
    Infinity,
    /// `-infty`.
    NegativeInfinity,
    /// The optimum of an empty set, or a result such as `infty − infty`.
    NaN,
}

impl Val {
    /// The value of a greatest element.
    pub fn of_maximum(optimum: Optimum<impl Into<Rational>>) -> Self {
        match optimum {
            Optimum::Empty => Self::NaN,
            Optimum::Unbounded => Self::Infinity,
            Optimum::Bounded(value) => Self::Finite(value.into()),
        }
    }

    /// The value of a least element.
    pub fn of_minimum(optimum: Optimum<impl Into<Rational>>) -> Self {
        -&Self::of_maximum(optimum.map(|value| -value.into()))
    }

    /// −1 or 1 by the sign, and 0 for zero and for `NaN`.
    fn signum(&self) -> i32 {
        match self {
            Self::Finite(value) => value.numer().signum(),
            Self::Infinity => 1,
            Self::NegativeInfinity => -1,
            Self::NaN => 0,
        }
    }
}

impl From<Rational> for Val {
    fn from(value: Rational) -> Self {
        Self::Finite(value)
    }
}

impl Add for &Val {
    type Output = Val;

    fn add(self, other: Self) -> Val {
        match (self, other) {
            (Val::Finite(left), Val::Finite(right)) => Val::Finite(left + right),
            (Val::Finite(_), sum) | (sum, Val::Finite(_)) => sum.clone(),
            _ if self == other => self.clone(),
            _ => Val::NaN,
        }
    }
}

impl Mul for &Val {
    type Output = Val;

    fn mul(self, other: Self) -> Val {
        match (self, other, self.signum() * other.signum()) {
            (Val::Finite(left), Val::Finite(right), _) => Val::Finite(left * right),
            (_, _, 1) => Val::Infinity,
            (_, _, -1) => Val::NegativeInfinity,
            _ => Val::NaN,
        }
    }
}

impl Neg for &Val {
    type Output = Val;

    fn neg(self) -> Val {
        self * &Val::Finite(Int::MINUS_ONE.into())
    }
}

impl Component for Val {
    fn plus(&self, other: &Self) -> Result<Self> {
        Ok(self + other)
    }

    fn times(&self, factor: &Rational) -> Self {
        self * &Self::Finite(factor.clone())
    }
}

impl fmt::Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finite(value) => value.fmt(f),
            Self::Infinity => f.write_str("infty"),
            Self::NegativeInfinity => f.write_str("-infty"),
            Self::NaN => f.write_str("NaN"),
        }
    }
}
