//! Interval arithmetic: a cheap and rough bound on what the integer sets would answer exactly.
//!
//! The ends saturate far beyond 64 bits, where all values are alike too large.

use core::ops::{Add, Mul};

use motzkin_ir::Scalar;

const SATURATED: i128 = 1 << 100;

/// The integers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Self {
        Self { low: low.clamp(-SATURATED, SATURATED), high: high.clamp(-SATURATED, SATURATED) }
    }

    pub fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// From `-limit` to `limit`.
    pub fn around_zero(limit: i64) -> Self {
        Self::new((-limit).into(), limit.into())
    }

    /// The values of an integer or truth type; of `U64` for any other.
    pub fn of(ty: Scalar) -> Self {
        let (low, high) = ty.range().unwrap_or((0, u64::MAX.into()));
        Self { low, high }
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The image under a function that never decreases.
    pub fn map(self, function: impl Fn(i128) -> i128) -> Self {
        let end = |end: i128| if end.abs() == SATURATED { end } else { function(end) };
        Self::new(end(self.low), end(self.high))
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let low =
            if self.low.min(other.low) == -SATURATED { -SATURATED } else { self.low + other.low };
        let high =
            if self.high.max(other.high) == SATURATED { SATURATED } else { self.high + other.high };
        Self::new(low, high)
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let times = |end: i128| {
            Self::point(end.saturating_mul(other.low))
                .hull(Self::point(end.saturating_mul(other.high)))
        };
        times(self.low).hull(times(self.high))
    }
}
