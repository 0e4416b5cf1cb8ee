//! Integers of any size.
//!
//! Values of up to 127 bits are stored inline, so that the bounds of 64-bit types and their small
//! multiples never allocate. Invariant: a value is boxed only if it does not fit.

use alloc::boxed::Box;
use core::cmp::Ordering;
use core::fmt;
use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Rem, Sub, SubAssign};
use core::str::FromStr;

use num_bigint::{BigInt, ParseBigIntError};
use num_integer::Integer;
use num_traits::{FromPrimitive, Num, One, Signed, ToPrimitive, Zero};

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

    fn as_big(&self) -> alloc::borrow::Cow<'_, BigInt> {
        match &self.0 {
            Repr::Small(word) => alloc::borrow::Cow::Owned({ word.0 }.into()),
            Repr::Big(big) => alloc::borrow::Cow::Borrowed(big),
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

#[inline]
fn small_gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    loop {
        if let (Ok(a), Ok(b)) = (a.try_into(), b.try_into()) {
            return word_gcd(a, b).into();
        }
        if b == 0 {
            return a;
        }
        (a, b) = (b, a % b);
    }
}

/// Euclid's algorithm, which beats the binary one on the tiny or lopsided operands that rows have.
#[inline]
pub(crate) fn word_gcd(mut a: u64, mut b: u64) -> u64 {
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a }
}

/// Lehmer's form of Euclid's algorithm (Knuth, TAOCP 2, algorithm 4.5.2 L): as many steps as the
/// leading bits decide are made on machine integers, and then applied to the whole numbers at once.
fn big_gcd(a: &BigInt, b: &BigInt) -> BigInt {
    const LEADING_BITS: u64 = 62;
    let (mut a, mut b) = (a.abs(), b.abs());
    if a < b {
        core::mem::swap(&mut a, &mut b);
    }
    while !b.is_zero() {
        if let (Some(a), Some(b)) = (a.to_i128(), b.to_i128()) {
            return small_gcd(a, b).into();
        }
        let shift = a.bits() - LEADING_BITS;
        let [mut x, mut y] = [&a, &b].map(|it| (it >> shift).to_i64().expect("it has 62 bits"));
        let (mut upper, mut lower) = ([1, 0], [0, 1]);
        // The true quotient lies between these two.
        while let Some(quotient) = (x + upper[0]).checked_div(y + lower[0])
            && Some(quotient) == (x + upper[1]).checked_div(y + lower[1])
        {
            (upper, lower) = (lower, [0, 1].map(|k| upper[k] - quotient * lower[k]));
            (x, y) = (y, x - quotient * y);
        }
        if upper[1] == 0 {
            a %= &b;
            core::mem::swap(&mut a, &mut b);
        } else {
            [a, b] = [upper, lower].map(|[p, q]| &a * p + &b * q);
        }
    }
    a
}

macro_rules! operator {
    ($trait:ident, $method:ident, $small:expr) => {
        impl $trait<&Int> for &Int {
            type Output = Int;

            #[inline]
            fn $method(self, other: &Int) -> Int {
                self.binary(other, $small, |a, b| a.$method(b))
            }
        }
        forward!($trait, $method, Int, Int, |a, b| (&a).$method(&b));
        forward!($trait, $method, Int, &Int, |a, b| (&a).$method(b));
        forward!($trait, $method, &Int, Int, |a, b| a.$method(&b));
        forward!($trait, $method, Int, i64, |a, b| (&a).$method(&Int::from(b)));
        forward!($trait, $method, &Int, i64, |a, b| a.$method(&Int::from(b)));
    };
}

macro_rules! forward {
    ($trait:ident, $method:ident, $left:ty, $right:ty, |$a:ident, $b:ident| $body:expr) => {
        impl $trait<$right> for $left {
            type Output = Int;

            #[inline]
            fn $method(self, $b: $right) -> Int {
                let $a = self;
                $body
            }
        }
    };
}
operator!(Add, add, i128::checked_add);
operator!(Sub, sub, i128::checked_sub);
operator!(Mul, mul, checked_product);
operator!(Div, div, |a, b| Some(truncated_quotient(a, b)));
operator!(Rem, rem, |a, b| Some(a - truncated_quotient(a, b) * b));

macro_rules! assignment {
    ($($trait:ident, $method:ident, $operator:tt;)*) => {$(
        impl<T: core::borrow::Borrow<Int>> $trait<T> for Int {
            #[inline]
            fn $method(&mut self, other: T) {
                *self = &*self $operator other.borrow();
            }
        }
    )*};
}
assignment! {
    AddAssign, add_assign, +;
    SubAssign, sub_assign, -;
    MulAssign, mul_assign, *;
}

impl Neg for &Int {
    type Output = Int;

    #[inline]
    fn neg(self) -> Int {
        match &self.0 {
            Repr::Small(word) => Int::small(-word.0),
            Repr::Big(big) => Int(Repr::Big(Box::new(-&**big))),
        }
    }
}

impl Neg for Int {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        -&self
    }
}

impl Ord for Int {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => { a.0 }.cmp(&{ b.0 }),
            (Repr::Big(a), Repr::Big(b)) => a.cmp(b),
            (Repr::Big(_), _) => self.signum().cmp(&0),
            (_, Repr::Big(_)) => 0.cmp(&other.signum()),
        }
    }
}

impl PartialOrd for Int {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! from_primitive {
    ($($primitive:ty),*) => {$(
        impl From<$primitive> for Int {
            #[inline]
            fn from(value: $primitive) -> Self {
                Self::small(value as i128)
            }
        }
    )*};
}
from_primitive!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl From<i128> for Int {
    #[inline]
    fn from(value: i128) -> Self {
        if value == i128::MIN { BigInt::from(value).into() } else { Self::small(value) }
    }
}

impl From<BigInt> for Int {
    fn from(value: BigInt) -> Self {
        match value.to_i128() {
            Some(small) if small != i128::MIN => Self::small(small),
            _ => Self(Repr::Big(Box::new(value))),
        }
    }
}

impl From<&Int> for Int {
    #[inline]
    fn from(value: &Int) -> Self {
        value.clone()
    }
}

impl Default for Int {
    fn default() -> Self {
        Self::ZERO
    }
}

impl core::iter::Sum for Int {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, |sum, term| sum + term)
    }
}

impl FromStr for Int {
    type Err = ParseBigIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::from_str_radix(text, 10)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(small) => small.fmt(f),
            None => self.to_i128().map(|wide| wide.fmt(f)).unwrap_or_else(|| self.as_big().fmt(f)),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Zero for Int {
    fn zero() -> Self {
        Self::ZERO
    }

    fn is_zero(&self) -> bool {
        self.is_zero()
    }
}

impl One for Int {
    fn one() -> Self {
        Self::ONE
    }
}

impl Num for Int {
    type FromStrRadixErr = ParseBigIntError;

    fn from_str_radix(text: &str, radix: u32) -> Result<Self, ParseBigIntError> {
        match i128::from_str_radix(text, radix) {
            Ok(small) => Ok(small.into()),
            Err(_) => BigInt::from_str_radix(text, radix).map(Self::from),
        }
    }
}

impl Integer for Int {
    fn div_floor(&self, other: &Self) -> Self {
        self.div_floor(other)
    }

    fn mod_floor(&self, other: &Self) -> Self {
        self.mod_floor(other)
    }

    fn gcd(&self, other: &Self) -> Self {
        self.gcd(other)
    }

    fn lcm(&self, other: &Self) -> Self {
        self.lcm(other)
    }

    fn is_multiple_of(&self, other: &Self) -> bool {
        self.is_multiple_of(other)
    }

    fn is_even(&self) -> bool {
        self.is_multiple_of(&2.into())
    }

    fn is_odd(&self) -> bool {
        !self.is_even()
    }

    fn div_rem(&self, other: &Self) -> (Self, Self) {
        (self / other, self % other)
    }
}
