//! Affine forms `Σ aᵢ·xᵢ + c` with exact integer coefficients: the only arithmetic on constraints.
//!
//! A row has no length; it is zero in every column that it does not mention. Nearly all rows are
//! *inline*: machine integers in a fixed array, so that a `Vec<Row>` is one flat matrix. Two bit
//! masks tell which coefficients are positive and which negative, and operations visit only those.
//! A row that does not fit moves to the heap by itself, and the rest of its matrix stays as it is.
//!
//! Invariant: a row is on the heap only if it does not fit inline, so `==` is equality of forms.

mod arithmetic;
mod wide;

use alloc::boxed::Box;
use core::cmp::Ordering;
use core::ops::Range;

use crate::Int;
use wide::Wide;

/// An inline coefficient. Its least value is never stored, so that negation cannot overflow.
type Coefficient = i16;

/// The number of inline columns, chosen to fill two cache lines.
const WIDTH: usize = 44;

/// Inline constants are smaller than this, which leaves room to add a dot product to one.
const CONSTANT_LIMIT: u128 = 1 << 125;

/// A set of columns, in which the last bit stands for all columns from [`SHARED_BIT`] on.
pub(crate) type Mask = u64;

/// The bit of a [`Mask`] that several columns share.
pub(crate) const SHARED_BIT: usize = 63;

/// The mask that holds `column`.
#[inline]
pub(crate) fn mask_of(column: usize) -> Mask {
    1 << column.min(SHARED_BIT)
}

/// The positions of the set bits of `mask`, in increasing order.
#[inline]
pub(crate) fn bits(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    core::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// An affine form.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Row {
    positive: Mask,
    negative: Mask,
    constant: i128,
    coefficients: [Coefficient; WIDTH],
    /// If present, `constant` and `coefficients` are zero. The masks are always valid.
    wide: Option<Box<Wide>>,
}

impl Row {
    pub const ZERO: Self =
        Self { positive: 0, negative: 0, constant: 0, coefficients: [0; WIDTH], wide: None };

    pub fn from_constant(constant: Int) -> Self {
        let mut row = Self::ZERO;
        row.set_constant(constant);
        row
    }

    /// The form `x[column]`.
    pub fn unit(column: usize) -> Self {
        let mut row = Self::ZERO;
        row.set(column, &Int::ONE);
        row
    }

    /// The form `x[left] − x[right]`.
    pub fn difference(left: usize, right: usize) -> Self {
        let mut row = Self::unit(left);
        row.add_term(right, &Int::MINUS_ONE);
        row
    }

    /// The form with these terms, whose columns differ.
    pub fn from_terms(terms: impl IntoIterator<Item = (usize, Int)>, constant: Int) -> Self {
        let mut row = Self::from_constant(constant);
        terms.into_iter().for_each(|(column, value)| row.set(column, &value));
        row
    }

    pub fn from_coefficients(coefficients: &[Int], constant: Int) -> Self {
        Self::from_terms(coefficients.iter().cloned().enumerate(), constant)
    }

    #[inline]
    pub fn get(&self, column: usize) -> Int {
        match &self.wide {
            None => self.inline(column).into(),
            Some(wide) => wide.get(column).cloned().unwrap_or_default(),
        }
    }

    /// The sign of the coefficient of `column`.
    #[inline]
    pub fn sign(&self, column: usize) -> i32 {
        if column < SHARED_BIT {
            (self.positive >> column & 1) as i32 - (self.negative >> column & 1) as i32
        } else {
            self.wide.as_ref().and_then(|wide| wide.get(column)).map_or(0, Int::signum)
        }
    }

    #[inline]
    pub fn involves(&self, column: usize) -> bool {
        self.support() & mask_of(column) != 0 && (column < SHARED_BIT || self.sign(column) != 0)
    }

    #[inline]
    pub fn involves_any(&self, columns: Range<usize>) -> bool {
        if columns.end <= SHARED_BIT {
            return self.support() & (mask_of(columns.end) - 1) & !(mask_of(columns.start) - 1)
                != 0;
        }
        self.columns().any(|column| columns.contains(&column))
    }

    /// Whether the coefficient of `column` is 1 or −1.
    #[inline]
    pub fn is_unit(&self, column: usize) -> bool {
        match &self.wide {
            None => self.inline(column).abs() == 1,
            Some(wide) => wide.get(column).is_some_and(|value| value.abs().is_one()),
        }
    }

    #[inline]
    pub fn constant(&self) -> Int {
        match &self.wide {
            None => self.constant.into(),
            Some(wide) => wide.constant.clone(),
        }
    }

    #[inline]
    pub fn constant_sign(&self) -> i32 {
        match &self.wide {
            None => self.constant.cmp(&0) as i32,
            Some(wide) => wide.constant.signum(),
        }
    }

    /// The columns with a positive coefficient.
    #[inline]
    pub fn positive(&self) -> Mask {
        self.positive
    }

    /// The columns with a negative coefficient.
    #[inline]
    pub fn negative(&self) -> Mask {
        self.negative
    }

    /// The columns with a coefficient other than zero.
    #[inline]
    pub fn support(&self) -> Mask {
        self.positive | self.negative
    }

    #[inline]
    pub fn is_constant(&self) -> bool {
        self.support() == 0
    }

    pub fn is_zero(&self) -> bool {
        self.is_constant() && self.constant_sign() == 0
    }

    /// The columns with a coefficient other than zero, in increasing order.
    #[inline]
    pub fn columns(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        let (mut inline, mut spilled) = match &self.wide {
            None => (bits(self.support()), [].iter()),
            Some(wide) => (bits(0), wide.terms.iter()),
        };
        core::iter::from_fn(move || inline.next().or_else(|| spilled.next().map(|term| term.0)))
    }

    /// The columns with a coefficient other than zero, each with its coefficient.
    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, Int)> + '_ {
        let (mut inline, mut spilled) = match &self.wide {
            None => (bits(self.support()), [].iter()),
            Some(wide) => (bits(0), wide.terms.iter()),
        };
        core::iter::from_fn(move || match inline.next() {
            Some(column) => Some((column, self.inline(column).into())),
            None => spilled.next().cloned(),
        })
    }

    #[inline]
    pub fn last_column(&self) -> Option<usize> {
        match &self.wide {
            None => self.support().checked_ilog2().map(|column| column as usize),
            Some(wide) => wide.terms.last().map(|term| term.0),
        }
    }

    /// The column, if there is exactly one.
    #[inline]
    pub fn only_column(&self) -> Option<usize> {
        let is_single = self.support().is_power_of_two()
            && self.wide.as_ref().is_none_or(|wide| wide.terms.len() == 1);
        if is_single { self.last_column() } else { None }
    }

    #[inline]
    pub fn set(&mut self, column: usize, value: &Int) {
        match value.to_i64().and_then(narrow) {
            Some(value) if column < WIDTH && self.wide.is_none() => self.set_inline(column, value),
            _ => self.edit_wide(|wide| wide.set(column, value.clone())),
        }
    }

    /// Sets the coefficient of `column` to zero, and returns what it was.
    #[inline]
    pub fn take(&mut self, column: usize) -> Int {
        let value = self.get(column);
        self.set(column, &Int::ZERO);
        value
    }

    #[inline]
    pub fn add_term(&mut self, column: usize, value: &Int) {
        self.set(column, &(self.get(column) + value));
    }

    #[inline]
    pub fn set_constant(&mut self, constant: Int) {
        match constant.to_i128().filter(|&constant| fits_constant(constant)) {
            Some(constant) if self.wide.is_none() => self.constant = constant,
            _ => self.edit_wide(|wide| wide.constant = constant),
        }
    }

    #[inline]
    pub fn add_constant(&mut self, addend: &Int) {
        let sum = addend.to_i64().map(|addend| self.constant + i128::from(addend));
        match sum.filter(|&sum| fits_constant(sum) && self.wide.is_none()) {
            Some(sum) => self.constant = sum,
            None => self.set_constant(self.constant() + addend),
        }
    }

    #[inline]
    pub fn plus_constant(mut self, addend: &Int) -> Self {
        self.add_constant(addend);
        self
    }

    /// Whether the coefficients are the same, whatever the constants.
    #[inline]
    pub fn is_parallel(&self, other: &Self) -> bool {
        self.positive == other.positive && self.negative == other.negative && self.matches(other, 1)
    }

    /// Whether the coefficients are each other's negation, whatever the constants.
    #[inline]
    pub fn is_opposite(&self, other: &Self) -> bool {
        self.positive == other.negative
            && self.negative == other.positive
            && self.matches(other, -1)
    }

    #[inline]
    pub fn compare_constants(&self, other: &Self) -> Ordering {
        if self.wide.is_none() && other.wide.is_none() {
            return self.constant.cmp(&other.constant);
        }
        self.constant().cmp(&other.constant())
    }

    /// The sign of the sum of the constants: for opposite inequalities, of the room between them.
    #[inline]
    pub fn room_sign(&self, other: &Self) -> i32 {
        if self.wide.is_none() && other.wide.is_none() {
            return (self.constant + other.constant).cmp(&0) as i32;
        }
        (self.constant() + other.constant()).signum()
    }

    /// A hash that parallel and opposite rows share. Its high bits are the best mixed.
    #[inline]
    pub fn direction_hash(&self) -> u64 {
        let first = self.support().trailing_zeros() as usize;
        let magnitude = match &self.wide {
            None => self.inline(first).unsigned_abs().into(),
            Some(_) => self.get(first).to_i64().map_or(0, i64::unsigned_abs),
        };
        (self.support() ^ magnitude.rotate_left(40)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// The same form with each column `c` moved to `target(c)`. No two may meet.
    #[inline]
    pub fn remapped(&self, target: impl Fn(usize) -> usize) -> Self {
        if self.wide.is_none() {
            let mut row = Self { constant: self.constant, ..Self::ZERO };
            let fits = bits(self.support()).all(|column| {
                let (value, column) = (self.inline(column), target(column));
                let Some(slot) = row.coefficients.get_mut(column) else { return false };
                *slot = value;
                row.positive |= Mask::from(value > 0) << column;
                row.negative |= Mask::from(value < 0) << column;
                true
            });
            if fits {
                return row;
            }
        }
        self.remapped_wide(&target)
    }

    #[inline]
    fn inline(&self, column: usize) -> Coefficient {
        self.coefficients.get(column).copied().unwrap_or(0)
    }

    #[inline]
    fn set_inline(&mut self, column: usize, value: Coefficient) {
        self.coefficients[column] = value;
        self.positive = self.positive & !(1 << column) | Mask::from(value > 0) << column;
        self.negative = self.negative & !(1 << column) | Mask::from(value < 0) << column;
    }

    /// Whether the coefficients are `sign` times those of `other`, given that the masks agree.
    #[inline]
    fn matches(&self, other: &Self, sign: Coefficient) -> bool {
        if self.wide.is_none() && other.wide.is_none() {
            return bits(self.support())
                .all(|column| self.inline(column) == sign * other.inline(column));
        }
        self.terms().eq(other.terms().map(|(column, value)| (column, value * i64::from(sign))))
    }
}

impl core::fmt::Debug for Row {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.terms().try_for_each(|(column, value)| write!(f, "{value}x{column} + "))?;
        write!(f, "{}", self.constant())
    }
}

#[inline]
fn narrow(value: i64) -> Option<Coefficient> {
    (value.unsigned_abs() <= Coefficient::MAX as u64).then_some(value as Coefficient)
}

#[inline]
fn fits_constant(constant: i128) -> bool {
    constant.unsigned_abs() < CONSTANT_LIMIT
}
