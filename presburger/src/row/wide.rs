//! Rows that do not fit inline: a sorted list of terms with coefficients of any size.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Row, WIDTH, fits_constant, mask_of, narrow};
use crate::Int;

/// What the allocations of a wide row cost, in inline rows.
const STEPS_FOR_THE_HEAP: usize = 4;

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

    /// The greatest common divisor of `common` and the coefficients.
    pub fn gcd(&self, mut common: Int) -> Int {
        for (_, value) in &self.terms {
            common = value.gcd(&common);
            if common.is_one() {
                break;
            }
        }
        common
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
        if !own.is_one() {
            self.terms.iter_mut().filter(|term| term.0 >= first).for_each(|term| term.1 *= own);
        }
        // The new columns are appended, and sorted into place if any does not come last.
        let (n_own, mut index) = (self.terms.len(), 0);
        for (column, value) in other.terms().filter(|term| term.0 >= first) {
            index += self.terms[index..n_own].iter().take_while(|term| term.0 < column).count();
            match self.terms[..n_own].get_mut(index).filter(|term| term.0 == column) {
                Some(term) => term.1 += value * factor,
                None => self.terms.push((column, value * factor)),
            }
        }
        if self.terms.len() > n_own {
            self.terms.sort_by_key(|term| term.0);
        }
        self.terms.retain(|term| !term.1.is_zero());
        self.constant = &self.constant * own + other.constant() * factor;
    }

    fn find(&self, column: usize) -> Result<usize, usize> {
        self.terms.binary_search_by_key(&column, |term| term.0)
    }

    fn fits_inline(&self) -> bool {
        self.terms
            .iter()
            .all(|(column, value)| *column < WIDTH && value.to_i64().and_then(narrow).is_some())
            && self.constant.to_i128().is_some_and(fits_constant)
    }
}

impl Row {
    /// The steps that one operation on the row takes, so that huge numbers cannot outrun a budget.
    #[inline]
    pub fn steps(&self) -> usize {
        let Some(wide) = &self.wide else { return 1 };
        let values = wide.terms.iter().map(|term| &term.1).chain([&wide.constant]);
        1 + values.map(Int::extra_steps).sum::<usize>()
    }

    /// The steps that keeping a copy of the row costs, so that a budget bounds memory too.
    pub fn steps_to_keep(&self) -> usize {
        self.steps() + self.wide.as_ref().map_or(0, |wide| STEPS_FOR_THE_HEAP + wide.terms.len())
    }

    /// Applies `edit` to the row as a list of terms, and stores the result inline if it fits.
    #[inline(never)]
    pub(super) fn edit_wide(&mut self, edit: impl FnOnce(&mut Wide)) {
        let mut wide = self.wide.take().unwrap_or_else(|| {
            let mut terms = Vec::with_capacity(self.support().count_ones() as usize + 2);
            terms.extend(self.terms());
            Box::new(Wide { terms, constant: core::mem::replace(self, Self::ZERO).constant() })
        });
        edit(&mut wide);
        self.store(wide);
    }

    #[inline(never)]
    pub(super) fn remapped_wide(&self, target: &dyn Fn(usize) -> usize) -> Self {
        let mut terms: Vec<_> =
            self.terms().map(|(column, value)| (target(column), value)).collect();
        terms.sort_unstable_by_key(|term| term.0);
        let mut row = Self::ZERO;
        row.store(Box::new(Wide { terms, constant: self.constant() }));
        row
    }

    /// Becomes `wide`. The inline coefficients and constant must be zero.
    fn store(&mut self, wide: Box<Wide>) {
        (self.positive, self.negative) = (0, 0);
        if wide.fits_inline() {
            wide.terms.iter().for_each(|(column, value)| self.set(*column, value));
            return self.set_constant(wide.constant);
        }
        for (column, value) in &wide.terms {
            *(if value.is_negative() { &mut self.negative } else { &mut self.positive }) |=
                mask_of(*column);
        }
        self.wide = Some(wide);
    }
}
