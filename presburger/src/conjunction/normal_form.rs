//! The normal form of a conjunction, which answers many questions by comparing rows.
//!
//! - No row is constant, and the coefficients of each have no common factor.
//! - The last column of an equality is its *pivot*. It is positive there, and in no other row.
//! - No two inequalities are parallel, and opposite ones leave room for at least two values.
//!
//! Functions that return an `Option` return `None` when they find the conjunction to be empty.

use alloc::vec::Vec;

use smallvec::{SmallVec, smallvec};

use super::Conjunction;
use crate::row::{Row, mask_of};

/// What is known of an inequality on a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Always,
    Never,
    Unknown,
}

impl Conjunction {
    /// The normal form, without the locals that can be eliminated exactly and cheaply.
    pub fn simplified(mut self) -> Option<Self> {
        if self.n_locals == 0 {
            return self.normalised();
        }
        self.eliminate_locals()?;
        self.drop_unused_locals();
        Some(self)
    }

    /// The normal form, over the same columns.
    pub fn normalised(mut self) -> Option<Self> {
        self.normalise()?;
        Some(self)
    }

    pub fn normalise(&mut self) -> Option<()> {
        loop {
            self.make_echelon()?;
            let n_equalities = self.equalities.len();
            merge_parallel(&mut self.inequalities, &mut self.equalities)?;
            if self.equalities.len() == n_equalities {
                return Some(());
            }
        }
    }

    /// A positive multiple of `row`, modulo the equalities, that mentions no pivot.
    pub fn reduce(&self, row: &Row) -> Row {
        let mut row = row.clone();
        for equality in &self.equalities {
            if let Some(pivot) = equality.last_column()
                && row.involves(pivot)
            {
                row.eliminate(pivot, equality);
            }
        }
        row
    }

    /// Like `reduce`, with one multiplier for all `rows`.
    pub fn reduce_together(&self, rows: &mut [Row]) {
        for equality in &self.equalities {
            let Some(pivot) = equality.last_column() else { continue };
            if rows.iter().any(|row| row.involves(pivot)) {
                rows.iter_mut()
                    .for_each(|row| row.combine(&equality.get(pivot), &-row.get(pivot), equality));
            }
        }
    }

    /// The inequality `row ≥ 0` in the terms of the normal form.
    pub fn reduce_inequality(&self, row: &Row) -> Row {
        let mut row = self.reduce(row);
        row.tighten();
        row
    }

    /// What a parallel or opposite row shows of `row ≥ 0`.
    pub fn verdict(&self, row: &Row) -> Verdict {
        let is_reduced =
            self.equalities.iter().filter_map(Row::last_column).all(|pivot| !row.involves(pivot));
        if is_reduced && row.content().is_one() {
            return self.verdict_on_reduced(row);
        }
        self.verdict_on_reduced(&self.reduce_inequality(row))
    }

    /// `verdict` for a row that `reduce_inequality` returned.
    pub fn verdict_on_reduced(&self, row: &Row) -> Verdict {
        if row.is_constant() {
            return if row.constant_sign() < 0 { Verdict::Never } else { Verdict::Always };
        }
        for own in self.inequalities.iter().filter(|own| own.support() == row.support()) {
            if own.is_parallel(row) && own.compare_constants(row).is_le() {
                return Verdict::Always;
            }
            if own.is_opposite(row) && own.room_sign(row) < 0 {
                return Verdict::Never;
            }
        }
        Verdict::Unknown
    }

    /// Gauss–Jordan elimination on the last column of each equality.
    pub fn make_echelon(&mut self) -> Option<()> {
        if self.equalities.is_empty() {
            return Some(());
        }
        // The columns of two or more equalities: only such a pivot has to be eliminated.
        let (mut seen, mut shared) = (0, 0);
        for row in &self.equalities {
            shared |= seen & row.support();
            seen |= row.support();
        }
        let mut index = 0;
        while index < self.equalities.len() {
            let (earlier, rest) = self.equalities.split_at_mut(index);
            let (row, later) = rest.split_first_mut().expect("the index is in range");
            row.reduce_equality().then_some(())?;
            let Some(pivot) = row.last_column() else {
                self.equalities.swap_remove(index);
                continue;
            };
            if row.sign(pivot) < 0 {
                row.negate();
            }
            if shared & mask_of(pivot) != 0 {
                shared |= row.support();
                for other in earlier.iter_mut().filter(|other| other.involves(pivot)) {
                    other.eliminate(pivot, row);
                    other.reduce_equality().then_some(())?;
                }
                for other in later.iter_mut().filter(|other| other.involves(pivot)) {
                    other.eliminate(pivot, row);
                }
            }
            index += 1;
        }
        let used = self.inequalities.iter().fold(0, |used, row| used | row.support());
        for equality in &self.equalities {
            let pivot = equality.last_column().expect("constant equalities are gone");
            if used & mask_of(pivot) != 0 {
                for row in self.inequalities.iter_mut().filter(|row| row.involves(pivot)) {
                    row.eliminate(pivot, equality);
                }
            }
        }
        Some(())
    }
}

/// Tightens the inequalities `rows`, drops the constant ones and all but the strongest of parallel
/// ones, and moves two opposite ones that leave a single value to `equalities`.
pub(crate) fn merge_parallel(rows: &mut Vec<Row>, equalities: &mut Vec<Row>) -> Option<()> {
    const VACANT: u32 = 0;
    // An open-addressed table of the rows kept so far, each as its index plus one.
    let n_slots = (2 * rows.len()).next_power_of_two().max(64);
    let mut table: SmallVec<[u32; 128]> = smallvec![VACANT; n_slots];
    let (table, shift) = (&mut table[..], 64 - n_slots.ilog2());
    let mut tight: SmallVec<[(usize, usize); 4]> = SmallVec::new();
    let mut n_kept = 0;
    for index in 0..rows.len() {
        let (kept, rest) = rows.split_at_mut(index);
        let row = &mut rest[0];
        if row.is_constant() {
            (row.constant_sign() >= 0).then_some(())?;
            continue;
        }
        row.tighten();
        let mut slot = (row.direction_hash() >> shift) as usize;
        let (mut parallel, mut opposite) = (None, None);
        while table[slot] != VACANT {
            let other = table[slot] as usize - 1;
            if kept[other].is_parallel(row) {
                parallel = Some(other);
            } else if kept[other].is_opposite(row) {
                opposite = Some(other);
            }
            slot = (slot + 1) & (n_slots - 1);
        }
        if parallel.is_some_and(|other| kept[other].compare_constants(row).is_le()) {
            continue;
        }
        let place = parallel.unwrap_or(n_kept);
        if let Some(other) = opposite {
            match kept[other].room_sign(row) {
                -1 => return None,
                0 => tight.push((other, place)),
                _ => {}
            }
        }
        if place != index {
            core::mem::swap(&mut kept[place], row);
        }
        if parallel.is_none() {
            n_kept += 1;
            table[slot] = n_kept as u32;
        }
    }
    rows.truncate(n_kept);
    if !tight.is_empty() {
        for (first, second) in tight {
            equalities.push(core::mem::replace(&mut rows[first], Row::ZERO));
            rows[second] = Row::ZERO;
        }
        rows.retain(|row| !row.is_constant());
    }
    Some(())
}
