//! Affine forms with a denominator: the lines of a tableau, and the numbers in a text.

use crate::row::Row;
use crate::{Int, Rational};

/// The value `numerator / denominator`, with a positive denominator.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub numerator: Row,
    pub denominator: Int,
}

impl Line {
    /// The numerator and the denominator, if the value is a constant.
    pub fn as_constant(&self) -> Option<(Int, Int)> {
        self.numerator.is_constant().then(|| (self.numerator.constant(), self.denominator.clone()))
    }

    /// Multiplies by `factor / divisor`.
    pub fn scale(&mut self, factor: &Int, divisor: &Int) {
        self.numerator.scale(&(factor * i64::from(divisor.signum())));
        self.denominator *= divisor.abs();
        self.numerator.cancel(&mut self.denominator);
    }

    /// Adds `sign·other`.
    pub fn add(&mut self, sign: i64, other: &Self) {
        self.add_multiple(&(&self.denominator * sign), other);
    }

    /// With the line's own unknown taking the place of `column`, the old unknown of that column.
    pub fn solved_for(&self, column: usize) -> Self {
        let mut numerator = self.numerator.clone();
        let slope = numerator.get(column);
        numerator.set(column, &-&self.denominator);
        if slope.is_positive() {
            numerator.negate();
        }
        Self { numerator, denominator: slope.abs() }
    }

    /// Replaces the unknown of `column` by `value`.
    #[inline]
    pub fn substitute(&mut self, column: usize, value: &Self) {
        let factor = self.numerator.take(column);
        self.add_multiple(&factor, value);
    }

    /// Adds `factor·value` to the numerator.
    #[inline]
    pub fn add_multiple(&mut self, factor: &Int, value: &Self) {
        self.numerator.combine(&value.denominator, factor, &value.numerator);
        if !value.denominator.is_one() {
            self.denominator *= &value.denominator;
        }
        self.numerator.cancel(&mut self.denominator);
    }

    /// The value where all columns are zero.
    pub(super) fn sample(&self) -> Rational {
        match self.denominator.is_one() {
            true => Rational::from_integer(self.numerator.constant()),
            false => Rational::new(self.numerator.constant(), self.denominator.clone()),
        }
    }
}

impl From<Row> for Line {
    fn from(numerator: Row) -> Self {
        Self { numerator, denominator: Int::ONE }
    }
}
