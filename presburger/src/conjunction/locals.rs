//! Getting rid of locals where that is exact and cheap, and finding what they depend on.

use alloc::vec::Vec;
use core::ops::Range;

use smallvec::SmallVec;

use super::shadow::Bounds;
use super::{Conjunction, Definitions};
use crate::Int;
use crate::row::{Row, mask_of};

/// The most rows that the exact elimination of one local may add.
pub(super) const MAX_GROWTH: isize = 16;

impl Conjunction {
    /// Normalises, and eliminates locals until no exact rule applies. Their columns remain.
    pub(super) fn eliminate_locals(&mut self) -> Option<()> {
        self.substitute_locals();
        loop {
            self.normalise()?;
            let used = self.rows().fold(0, |used, row| used | row.support());
            if used < mask_of(self.n_vars) {
                return Some(());
            }
            self.reduce_strides();
            let has_changed =
                self.substitute_locals() || self.project_locals() || self.merge_twins()?;
            if !has_changed {
                return Some(());
            }
        }
    }

    /// The normal form, without the locals that an equality gives outright.
    pub fn substituted(mut self) -> Option<Self> {
        self.normalise()?;
        while self.n_locals > 0 && {
            self.reduce_strides();
            self.substitute_locals()
        } {
            self.normalise()?;
        }
        self.drop_unused_locals();
        Some(self)
    }

    /// Closes the gaps that eliminated locals have left.
    pub fn drop_unused_locals(&mut self) {
        let (first, used) = (self.n_vars, self.rows().fold(0, |used, row| used | row.support()));
        if used < mask_of(first) {
            self.n_locals = 0;
            return;
        }
        let mut targets: SmallVec<[usize; 32]> = SmallVec::new();
        let (mut n_kept, mut first_gap) = (0, None);
        for column in self.locals() {
            targets.push(first + n_kept);
            if used & mask_of(column) != 0 && self.rows().any(|row| row.involves(column)) {
                n_kept += 1;
            } else {
                first_gap = first_gap.or(Some(column));
            }
        }
        self.n_locals = n_kept;
        for row in
            self.rows_mut().filter(|row| first_gap.is_some() && row.last_column() > first_gap)
        {
            *row = row
                .remapped(|column| if column < first { column } else { targets[column - first] });
        }
    }

    /// The same points with one local for two that the other columns only meet as `k·u + v`, such
    /// as two levels of tiles. With that sum in place of `v`, little is left to bound `u`.
    pub fn with_fused_locals(&self) -> Option<Self> {
        let pairs = self.locals().flat_map(|u| self.locals().map(move |v| (u, v)));
        pairs.filter(|(u, v)| u != v).find_map(|(u, v)| {
            let old_v =
                Row::from_terms([(u, -self.coupling_ratio(u, v)?), (v, Int::ONE)], Int::ZERO);
            let mut fused = self.clone();
            fused.rows_mut().for_each(|row| row.substitute(v, &old_v));
            fused.simplified().filter(|fused| fused.n_locals < self.n_locals)
        })
    }

    /// The `k ≠ 0` for which all rows with further columns have `u` and `v` only as `k·u + v`.
    fn coupling_ratio(&self, u: usize, v: usize) -> Option<Int> {
        let is_coupling = |row: &&Row| {
            (row.involves(u) || row.involves(v))
                && row.columns().any(|other| other != u && other != v)
        };
        let mut coupling = self.rows().filter(is_coupling).peekable();
        let first = coupling.peek().filter(|row| row.involves(v))?;
        let ratio = first.get(u) / first.get(v);
        let is_shared = !ratio.is_zero() && coupling.all(|row| row.get(u) == row.get(v) * &ratio);
        is_shared.then_some(ratio)
    }

    /// For each local, whether it is not known to be independent of `columns`.
    pub fn dependent_locals(&self, definitions: &Definitions, columns: Range<usize>) -> Vec<bool> {
        let mut dependent = alloc::vec![true; self.n_locals];
        for (column, div) in definitions.iter() {
            dependent[column - self.n_vars] = div.numerator.involves_any(columns.clone())
                || self.uses_local(&div.numerator, &dependent);
        }
        dependent
    }

    /// Whether `row` mentions one of the locals that `chosen` marks.
    pub fn uses_local(&self, row: &Row, chosen: &[bool]) -> bool {
        row.columns().any(|column| column >= self.n_vars && chosen[column - self.n_vars])
    }

    /// Keeps the rows whose dependence on `columns` is as `wanted`, and the definitions they need.
    pub fn filtered_by_dependence(&self, columns: Range<usize>, wanted: bool) -> Option<Self> {
        let definitions = self.definitions();
        let dependent = self.dependent_locals(&definitions, columns.clone());
        let keep = |row: &Row| {
            wanted == (row.involves_any(columns.clone()) || self.uses_local(row, &dependent))
        };
        let mut filtered = self.clone();
        filtered.equalities.retain(keep);
        filtered.inequalities.retain(keep);
        if wanted {
            filtered.inequalities.extend(definitions.rows());
        }
        filtered.simplified()
    }

    /// Removes the equality at `index`, after using it to cancel `column` everywhere else.
    pub fn eliminate_by(&mut self, index: usize, column: usize) {
        let equality = self.equalities.swap_remove(index);
        for row in self.rows_mut().filter(|row| row.involves(column)) {
            row.eliminate(column, &equality);
        }
    }

    /// Eliminates each local that has a unit coefficient in an equality.
    fn substitute_locals(&mut self) -> bool {
        let n_before = self.equalities.len();
        let mut index = 0;
        while let Some(row) = self.equalities.get(index) {
            match self.unit_local(row) {
                Some(column) => self.eliminate_by(index, column),
                None => index += 1,
            }
        }
        self.equalities.len() < n_before
    }

    #[inline]
    fn unit_local(&self, row: &Row) -> Option<usize> {
        let last = row.last_column().filter(|&last| last >= self.n_vars)?;
        if row.is_unit(last) {
            return Some(last);
        }
        row.columns().filter(|&column| column >= self.n_vars && row.is_unit(column)).last()
    }

    /// Shrinks the coefficients of each stride `d·e + f = 0`. Its pivot `e` is in no other row, so
    /// only `f` modulo `d` matters.
    fn reduce_strides(&mut self) {
        for row in &mut self.equalities {
            if let Some(pivot) =
                row.last_column().filter(|&pivot| pivot >= self.n_vars && !row.is_unit(pivot))
            {
                let modulus = row.take(pivot);
                if row.height().max(row.constant().abs()) * 2 > modulus {
                    row.take_quotient(&modulus);
                }
                row.set(pivot, &modulus);
            }
        }
    }

    /// Eliminates the locals that are in no equality and have an exact, small shadow.
    fn project_locals(&mut self) -> bool {
        let used = self.inequalities.iter().fold(0, |used, row| used | row.support());
        let mut has_changed = false;
        for column in self.locals().rev().filter(|&column| used & mask_of(column) != 0) {
            if self.equalities.iter().any(|row| row.involves(column)) {
                continue;
            }
            let bounds = Bounds::of(&self.inequalities, column);
            // Rows that grow in number are better merged first, in the next round.
            let limit = if has_changed { 0 } else { MAX_GROWTH };
            if !bounds.is_empty() && bounds.growth() <= limit && bounds.is_exact(&self.inequalities)
            {
                bounds.eliminate(&mut self.inequalities);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Eliminates a local that is a copy of another one, up to sign and an affine offset.
    ///
    /// For two windows `0 ≤ r ≤ k` and `0 ≤ s ≤ l`, the form `r ∓ s` has a range of `k + l`. If
    /// its coefficients have a factor so large that only one multiple is in that range, the form
    /// is constant.
    fn merge_twins(&mut self) -> Option<bool> {
        let windows = self.windows_from(self.n_vars);
        for (index, first) in windows.iter().enumerate() {
            for second in &windows[..index] {
                let (Some(a), Some(b)) = (first.row.last_column(), second.row.last_column()) else {
                    continue;
                };
                let others = |row: &Row| row.support() & !mask_of(a) & !mask_of(b);
                if a == b || others(first.row) != others(second.row) {
                    continue;
                }
                for sign in [Int::MINUS_ONE, Int::ONE] {
                    let mut form = first.row.clone();
                    form.add_multiple(&sign, second.row);
                    if sign.is_negative() {
                        form = form.plus_constant(&second.width);
                    }
                    let (content, range) = (form.content(), &first.width + &second.width);
                    let least = form.constant().mod_floor(&content);
                    if least > range {
                        return None;
                    }
                    if least + &content > range {
                        form.divide(&content);
                        if let Some(column) = self.unit_local(&form) {
                            drop(windows);
                            self.equalities.push(form);
                            self.eliminate_by(self.equalities.len() - 1, column);
                            return Some(true);
                        }
                    }
                }
            }
        }
        Some(false)
    }
}
