//! Operators, conversions, and the traits that let an [`Int`] be part of a fraction.

use alloc::boxed::Box;
use core::cmp::Ordering;
use core::fmt;
use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Rem, Sub, SubAssign};
use core::str::FromStr;

use num_bigint::{BigInt, ParseBigIntError};
use num_integer::Integer;
use num_traits::{Num, One, ToPrimitive, Zero};

use super::{Int, Repr, checked_product, truncated_quotient};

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
