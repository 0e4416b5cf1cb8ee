//! Linear combinations, common factors and values of rows.
//!
//! Each operation has a loop on machine integers, and falls back on the list of terms as soon as
//! an operand or a result does not fit.

use num_integer::Integer;

use super::{Mask, Row, bits, fits_constant, narrow};
use crate::Int;
use crate::int::{checked_product, floor_quotient, word_gcd};

impl Row {
    #[inline]
    pub fn negate(&mut self) {
        if self.wide.is_some() {
            return self.edit_wide(|wide| wide.map(|value| -value));
        }
        self.coefficients.iter_mut().for_each(|value| *value = -*value);
        self.constant = -self.constant;
        core::mem::swap(&mut self.positive, &mut self.negative);
    }

    #[inline]
    pub fn negated(&self) -> Self {
        let mut row = self.clone();
        row.negate();
        row
    }

    /// `−self − 1`, which is not negative exactly where `self` is negative.
    #[inline]
    pub fn complement(&self) -> Self {
        let mut row = self.negated();
        row.add_constant(&Int::MINUS_ONE);
        row
    }

    /// Multiplies by `factor`.
    pub fn scale(&mut self, factor: &Int) {
        if factor.is_zero() {
            *self = Self::ZERO;
        } else if !factor.is_one() {
            self.combine(factor, &Int::ZERO, &Self::ZERO);
        }
    }

    /// `self − other`.
    pub fn minus(&self, other: &Self) -> Self {
        let mut row = self.clone();
        row.combine_small(1, -1, other);
        row
    }

    /// Adds `factor·other`.
    #[inline]
    pub fn add_multiple(&mut self, factor: &Int, other: &Self) {
        self.combine(&Int::ONE, factor, other);
    }

    /// Becomes `own·self + factor·other`, where `own` is not zero.
    #[inline]
    pub fn combine(&mut self, own: &Int, factor: &Int, other: &Self) {
        let small = |value: &Int| i32::try_from(value.to_i128()?).ok();
        match (small(own), small(factor)) {
            (Some(own), Some(factor)) => self.combine_small(own.into(), factor.into(), other),
            _ => self.edit_wide(|wide| wide.combine(own, factor, other, 0)),
        }
    }

    /// Cancels `column` by adding a multiple of `pivot` to the least positive multiple of the row.
    #[inline]
    pub fn eliminate(&mut self, column: usize, pivot: &Self) {
        if self.wide.is_some() || pivot.wide.is_some() {
            let (own, theirs) = (self.get(column), pivot.get(column));
            let common = own.gcd(&theirs) * i64::from(theirs.signum());
            return self.combine(&(theirs / &common), &-(own / &common), pivot);
        }
        let (own, theirs) = (i64::from(self.inline(column)), i64::from(pivot.inline(column)));
        if theirs.abs() == 1 {
            return self.combine_small(1, -own * theirs, pivot);
        }
        let common = word_gcd(own.unsigned_abs(), theirs.unsigned_abs()) as i64 * theirs.signum();
        self.combine_small(theirs / common, -own / common, pivot);
    }

    /// Replaces `x[column]` by `value`, which may mention that column itself.
    #[inline]
    pub fn substitute(&mut self, column: usize, value: &Self) {
        if self.involves(column) {
            let factor = self.take(column);
            self.add_multiple(&factor, value);
        }
    }

    /// Replaces `x[column]` by its negation.
    pub fn flip(&mut self, column: usize) {
        if self.involves(column) {
            self.set(column, &-self.get(column));
        }
    }

    /// The greatest common divisor of the coefficients; zero for a constant.
    #[inline]
    pub fn content(&self) -> Int {
        match &self.wide {
            None => self.inline_gcd(0).into(),
            Some(wide) => wide.gcd(Int::ZERO),
        }
    }

    /// Divides every coefficient and the constant by the positive `divisor`, rounding down.
    pub fn divide(&mut self, divisor: &Int) {
        match divisor.to_i64().and_then(narrow) {
            Some(1) => {}
            Some(divisor) if self.wide.is_none() => {
                for column in bits(self.support()) {
                    self.set_inline(column, Integer::div_floor(&self.inline(column), &divisor));
                }
                self.constant = floor_quotient(self.constant, divisor.into());
            }
            _ => self.edit_wide(|wide| wide.map(|value| value.div_floor(divisor))),
        }
    }

    /// Divides `self ≥ 0` by its content, which keeps its integer solutions.
    #[inline]
    pub fn tighten(&mut self) {
        if self.wide.is_some() || self.inline_gcd(0) > 1 {
            self.divide(&self.content().max(Int::ONE));
        }
    }

    /// Divides `self = 0` by its content, and tells whether it has an integer solution.
    #[inline]
    pub fn reduce_equality(&mut self) -> bool {
        let content = self.content();
        if content.is_one() {
            return true;
        }
        let is_solvable = self.constant().is_multiple_of(&content);
        if is_solvable && !content.is_zero() {
            self.divide(&content);
        }
        is_solvable
    }

    /// Divides the row and `denominator` by their common factor.
    #[inline]
    pub fn cancel(&mut self, denominator: &mut Int) {
        if denominator.is_one() {
            return;
        }
        let mut common = match (&self.wide, denominator.to_i64()) {
            (None, Some(denominator)) => self.inline_gcd(denominator.unsigned_abs()).into(),
            (None, None) => self.content().gcd(denominator),
            (Some(wide), _) => wide.gcd(denominator.clone()),
        };
        if !common.is_one() {
            common = self.constant().gcd(&common);
        }
        if !common.is_one() {
            self.divide(&common);
            *denominator = &*denominator / common;
        }
    }

    /// Takes the nearest multiple of the positive `divisor` out of every coefficient and the
    /// constant, leaving them in `(−divisor/2, divisor/2]`, and returns the quotients.
    pub fn take_quotient(&mut self, divisor: &Int) -> Self {
        let bias = (divisor - 1) / 2;
        let nearest = |value: Int| (value + &bias).div_floor(divisor);
        let terms = self.terms().map(|(column, value)| (column, nearest(value)));
        let quotient = Self::from_terms(terms, nearest(self.constant()));
        self.add_multiple(&-divisor, &quotient);
        quotient
    }

    /// The largest magnitude of a coefficient.
    pub fn height(&self) -> Int {
        match &self.wide {
            None => {
                self.coefficients.iter().fold(0, |height, value| value.abs().max(height)).into()
            }
            Some(wide) => wide.terms.iter().map(|term| term.1.abs()).max().unwrap_or_default(),
        }
    }

    /// The value at `point`.
    #[inline]
    pub fn evaluate(&self, point: &[Int]) -> Int {
        let add_term = |sum: i128, column: usize| {
            Some(sum + i128::from(self.inline(column)) * i128::from(point[column].to_i64()?))
        };
        let small =
            self.wide.is_none().then(|| bits(self.support()).try_fold(self.constant, add_term));
        small.flatten().map_or_else(|| self.evaluate_exactly(point), Int::from)
    }

    /// The value at `point`, which is zero outside `used`, or `None` if the value is too large.
    #[inline]
    pub fn evaluate_small(&self, point: &[i64], used: Mask) -> Option<i128> {
        if self.wide.is_some() {
            return self.evaluate_wide(point);
        }
        let term = |column| i128::from(self.inline(column)) * i128::from(point[column]);
        Some(bits(self.support() & used).fold(self.constant, |sum, column| sum + term(column)))
    }

    #[inline(never)]
    fn evaluate_exactly(&self, point: &[Int]) -> Int {
        self.terms().fold(self.constant(), |sum, (column, value)| sum + value * &point[column])
    }

    #[inline(never)]
    fn evaluate_wide(&self, point: &[i64]) -> Option<i128> {
        let wide = self.wide.as_ref()?;
        let add_term = |sum: i128, (column, value): &(usize, Int)| {
            sum.checked_add(checked_product(value.to_i128()?, point[*column].into())?)
        };
        wide.terms
            .iter()
            .try_fold(wide.constant.to_i128()?, add_term)
            .filter(|&sum| sum > i128::MIN)
    }

    /// The greatest common divisor of `common` and the inline coefficients.
    #[inline]
    fn inline_gcd(&self, mut common: u64) -> u64 {
        for column in bits(self.support()) {
            common = word_gcd(common, self.inline(column).unsigned_abs().into());
            if common == 1 {
                break;
            }
        }
        common
    }

    /// `combine` for factors of at most 32 bits.
    fn combine_small(&mut self, own: i64, factor: i64, other: &Self) {
        let constant = if own == 1 && factor.abs() == 1 {
            Some(if factor > 0 {
                self.constant + other.constant
            } else {
                self.constant - other.constant
            })
        } else {
            let left = checked_product(self.constant, own.into());
            left.zip(checked_product(other.constant, factor.into()))
                .and_then(|(a, b)| a.checked_add(b))
        };
        let mut first_left = 0;
        if let Some(constant) = constant.filter(|&constant| fits_constant(constant))
            && self.wide.is_none()
            && other.wide.is_none()
        {
            let changed = other.support() | if own == 1 { 0 } else { self.support() };
            let overflow = bits(changed).find(|&column| {
                let sum =
                    own * i64::from(self.inline(column)) + factor * i64::from(other.inline(column));
                narrow(sum).map(|sum| self.set_inline(column, sum)).is_none()
            });
            let Some(column) = overflow else {
                self.constant = constant;
                return;
            };
            first_left = column;
        }
        self.edit_wide(|wide| wide.combine(&own.into(), &factor.into(), other, first_left));
    }
}
