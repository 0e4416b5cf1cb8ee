//! Integers of any size.
//!
//! Values of up to 127 bits are stored inline, so that the bounds of 64-bit types and their small
//! multiples never allocate. Invariant: a value is boxed only if it does not fit.

mod gcd;
mod traits;

use alloc::borrow::Cow;
use alloc::boxed::Box;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive};

pub(crate) use gcd::word_gcd;
use gcd::{big_gcd, small_gcd};

/// An exact fraction.
pub type Rational = num_rational::Ratio<Int>;

/// An exact integer. `/` and `%` round towards zero, as they do for Rust's integers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    /// Never `i128::MIN`, so that negation cannot overflow.
    Small(Word),
    Big(Box<BigInt>),
}

/// An `i128` aligned like a pointer, which makes an `Int` three words long.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(8))]
struct Word(i128);

impl Int {
    /// 0.
    pub const ZERO: Self = Self::small(0);
    /// 1.
    pub const ONE: Self = Self::small(1);
    /// −1.
    pub const MINUS_ONE: Self = Self::small(-1);

    /// The value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// The value, if its magnitude is below 2¹²⁷.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        if let Repr::Small(word) = self.0 { Some(word.0) } else { None }
    }

    /// The value as num-bigint has it.
    pub fn to_big(&self) -> BigInt {
        self.as_big().into_owned()
    }

    /// −1, 0 or 1, by the sign.
    #[inline]
    pub fn signum(&self) -> i32 {
        match &self.0 {
            Repr::Small(word) => { word.0 }.cmp(&0) as i32,
            Repr::Big(big) => 1 - 2 * i32::from(big.is_negative()),
        }
    }

    /// Whether the value is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_i128() == Some(0)
    }

    /// Whether the value is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_i128() == Some(1)
    }

    /// Whether the value is below 0.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.signum() < 0
    }

    /// Whether the value is above 0.
    #[inline]
    pub fn is_positive(&self) -> bool {
        self.signum() > 0
    }

    /// The magnitude.
    #[inline]
    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The value raised to `exponent`.
    pub fn pow(&self, exponent: u32) -> Self {
        num_traits::pow(self.clone(), exponent as usize)
    }

    /// The quotient, rounded down.
    #[inline]
    pub fn div_floor(&self, divisor: &Self) -> Self {
        self.binary(divisor, |a, b| Some(floor_quotient(a, b)), Integer::div_floor)
    }

    /// The quotient, rounded up.
    #[inline]
    pub fn div_ceil(&self, divisor: &Self) -> Self {
        -(-self).div_floor(divisor)
    }

    /// The remainder of `div_floor`, which has the sign of `divisor`.
    #[inline]
    pub fn mod_floor(&self, divisor: &Self) -> Self {
        let small = |a: i128, b| Some(a.wrapping_sub(floor_quotient(a, b).wrapping_mul(b)));
        self.binary(divisor, small, Integer::mod_floor)
    }

    /// Whether `divisor` divides the value. Zero divides only zero.
    #[inline]
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        if divisor.is_zero() { self.is_zero() } else { self.mod_floor(divisor).is_zero() }
    }

    /// The greatest common divisor, which is not negative.
    #[inline]
    pub fn gcd(&self, other: &Self) -> Self {
        self.binary(other, |a, b| Some(small_gcd(a, b)), big_gcd)
    }

    /// The least common multiple, which is not negative.
    pub fn lcm(&self, other: &Self) -> Self {
        if self.is_zero() { Self::ZERO } else { (self / self.gcd(other) * other).abs() }
    }

    /// The steps that arithmetic on the value takes beyond that on a machine integer.
    pub(crate) fn extra_steps(&self) -> usize {
        let Repr::Big(big) = &self.0 else { return 0 };
        let n_words = big.bits().div_ceil(64) as usize;
        n_words.saturating_mul(2 + n_words / 16)
    }

    /// The value in floating point, which may guide a search but must not decide its answer.
    #[inline]
    pub(crate) fn estimate(&self) -> f64 {
        match (self.to_i64(), self.to_i128()) {
            (Some(small), _) => small as f64,
            (_, Some(wide)) => wide as f64,
            _ => self.as_big().to_f64().unwrap_or(f64::INFINITY),
        }
    }

    /// An integer next to `value`, if that is finite.
    #[inline]
    pub(crate) fn nearest(value: f64) -> Option<Self> {
        if value.abs() < i64::MAX as f64 {
            return Some(((value + 0.5_f64.copysign(value)) as i64).into());
        }
        BigInt::from_f64(value).map(Self::from)
    }

    /// `Σ factors[i]·value(i)`.
    #[inline]
    pub(crate) fn dot<'a>(factors: &[Self], value: impl Fn(usize) -> &'a Self) -> Self {
        let terms = || factors.iter().enumerate().map(|(index, factor)| (factor, value(index)));
        let add_term = |sum: i128, (a, b): (&Self, &Self)| {
            sum.checked_add(checked_product(a.to_i128()?, b.to_i128()?)?)
        };
        let exact = || terms().filter(|term| !term.0.is_zero()).map(|(a, b)| a * b).sum();
        terms().try_fold(0, add_term).map_or_else(exact, Self::from)
    }

    #[inline]
    const fn small(value: i128) -> Self {
        Self(Repr::Small(Word(value)))
    }

    fn as_big(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Repr::Small(word) => Cow::Owned({ word.0 }.into()),
            Repr::Big(big) => Cow::Borrowed(big),
        }
    }

    /// Applies `small` if both operands are inline and it does not overflow, and `big` otherwise.
    #[inline]
    fn binary(
        &self,
        other: &Self,
        small: impl FnOnce(i128, i128) -> Option<i128>,
        big: fn(&BigInt, &BigInt) -> BigInt,
    ) -> Self {
        if let (Some(a), Some(b)) = (self.to_i128(), other.to_i128())
            && let Some(result) = small(a, b)
            && result != i128::MIN
        {
            return Self::small(result);
        }
        self.binary_big(other, big)
    }

    #[cold]
    fn binary_big(&self, other: &Self, operation: fn(&BigInt, &BigInt) -> BigInt) -> Self {
        operation(&self.as_big(), &other.as_big()).into()
    }
}

/// The operands as `i64`s that can be divided without overflow, if they are such.
#[inline]
fn narrowed(a: i128, b: i128) -> Option<(i64, i64)> {
    Some((i64::try_from(a).ok().filter(|&a| a != i64::MIN)?, i64::try_from(b).ok()?))
}

/// `a·b`, with one machine multiplication where that is enough.
#[inline]
pub(crate) fn checked_product(a: i128, b: i128) -> Option<i128> {
    match narrowed(a, b) {
        Some((a, b)) => Some(i128::from(a) * i128::from(b)),
        None => a.checked_mul(b),
    }
}

/// `⌊a / b⌋` for `a > i128::MIN`.
#[inline]
pub(crate) fn floor_quotient(a: i128, b: i128) -> i128 {
    match narrowed(a, b) {
        Some((a, b)) => Integer::div_floor(&a, &b).into(),
        None => Integer::div_floor(&a, &b),
    }
}

#[inline]
fn truncated_quotient(a: i128, b: i128) -> i128 {
    narrowed(a, b).map_or_else(|| a / b, |(a, b)| (a / b).into())
}
