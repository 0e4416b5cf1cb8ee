//! Rows that do not fit inline: a sorted list of terms with coefficients of any size.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Row, WIDTH, fits_constant, mask_of, narrow};
use crate::Int;

/// Invariant: the columns increase, and no coefficient is zero.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Wide {
    pub terms: Vec<(usize, Int)>,
    pub constant: Int,
}

impl Wide {
    pub fn get(&self, column: usize) -> Option<&Int> {
        self.find(column).ok().map(|index| &self.terms[index].1)
    }

    pub fn set(&mut self, column: usize, value: Int) {
        match self.find(column) {
            Ok(index) if value.is_zero() => drop(self.terms.remove(index)),
            Ok(index) => self.terms[index].1 = value,
            Err(_) if value.is_zero() => {}
            Err(index) => self.terms.insert(index, (column, value)),
        }
    }

    /// Replaces every coefficient and the constant by what `change` makes of it.
    pub fn map(&mut self, change: impl Fn(&Int) -> Int) {
        self.terms.retain_mut(|(_, value)| {
            *value = change(value);
            !value.is_zero()
        });
        self.constant = change(&self.constant);
    }

    /// Becomes `own·self + factor·other` in the constant and in the columns from `first` on.
    pub fn combine(&mut self, own: &Int, factor: &Int, other: &Row, first: usize) {
        let capacity = self.terms.len() + other.support().count_ones() as usize;
        let mut left = core::mem::replace(&mut self.terms, Vec::with_capacity(capacity))
            .into_iter()
            .peekable();
        let scaled = |(column, value): (usize, Int)| {
            (column, if column < first || own.is_one() { value } else { value * own })
        };
        for (column, value) in other.terms().filter(|term| term.0 >= first) {
            while let Some(term) = left.next_if(|term| term.0 < column) {
                self.terms.push(scaled(term));
            }
            let mut sum = value * factor;
            if let Some(term) = left.next_if(|term| term.0 == column) {
                sum += scaled(term).1;
            }
            if !sum.is_zero() {
                self.terms.push((column, sum));
            }
        }
        self.terms.extend(left.map(scaled));
        self.constant = &self.constant * own + other.constant() * factor;
    }

    fn find(&self, column: usize) -> Result<usize, usize> {
        self.terms.binary_search_by_key(&column, |term| term.0)
    }

    fn to_inline(&self) -> Option<Row> {
        if self.terms.last().is_some_and(|term| term.0 >= WIDTH) {
            return None;
        }
        let constant = self.constant.to_i128().filter(|&constant| fits_constant(constant))?;
        let mut row = Row { constant, ..Row::ZERO };
        for (column, value) in &self.terms {
            row.set_inline(*column, narrow(value.to_i64()?)?);
        }
        Some(row)
    }
}

impl Row {
    /// Applies `edit` to the row as a list of terms, and stores the result inline if it fits.
    #[inline(never)]
    pub(super) fn edit_wide(&mut self, edit: impl FnOnce(&mut Wide)) {
        let mut wide = self.wide.take().unwrap_or_else(|| {
            Box::new(Wide { terms: self.terms().collect(), constant: self.constant() })
        });
        edit(&mut wide);
        *self = Self::from_wide(wide);
    }

    #[inline(never)]
    pub(super) fn remapped_wide(&self, target: &dyn Fn(usize) -> usize) -> Self {
        let mut terms: Vec<_> =
            self.terms().map(|(column, value)| (target(column), value)).collect();
        terms.sort_unstable_by_key(|term| term.0);
        Self::from_wide(Box::new(Wide { terms, constant: self.constant() }))
    }

    fn from_wide(wide: Box<Wide>) -> Self {
        wide.to_inline().unwrap_or_else(|| {
            let mut row = Self::ZERO;
            for (column, value) in &wide.terms {
                let mask = if value.is_negative() { &mut row.negative } else { &mut row.positive };
                *mask |= mask_of(*column);
            }
            Self { wide: Some(wide), ..row }
        })
    }
}
