//! Eliminating locals as if they were rational, which gives a superset.
//!
//! The result can have exponentially many constraints: `−eᵢ ≤ xᵢ ≤ eᵢ` and `Σ eᵢ ≤ 1` cast a shadow
//! with a facet in every orthant. So this is a search, and takes a budget.

use alloc::vec::Vec;

use super::Conjunction;
use super::locals::MAX_GROWTH;
use super::shadow::Bounds;
use crate::solve::Tableau;
use crate::{Budget, Result};

/// What each row beyond [`MAX_GROWTH`] is charged before it is made, which bounds the memory.
const STEPS_PER_NEW_ROW: usize = 32;

impl Conjunction {
    /// A superset in normal form with no locals, or `None` if that is plainly empty.
    pub fn without_locals(&self, budget: &Budget) -> Result<Option<Self>> {
        self.without_columns(self.locals().collect(), budget)
    }

    /// Like `without_locals`, for the locals in `columns` alone.
    pub fn without_columns(
        &self,
        mut columns: Vec<usize>,
        budget: &Budget,
    ) -> Result<Option<Self>> {
        let mut relaxed = self.clone();
        while let Some(index) = relaxed.cheapest_of(&columns) {
            relaxed.eliminate_rationally(columns.remove(index), budget)?;
            if relaxed.normalise().is_none() {
                return Ok(None);
            }
            let n_added = relaxed.inequalities.len().saturating_sub(self.inequalities.len());
            if n_added > MAX_GROWTH.unsigned_abs() && !relaxed.drop_rationally_redundant(budget)? {
                return Ok(None);
            }
        }
        Ok(relaxed.simplified())
    }

    /// The position of the last of `columns` whose elimination adds the fewest rows.
    fn cheapest_of(&self, columns: &[usize]) -> Option<usize> {
        let growth = |&index: &usize| Bounds::of(&self.inequalities, columns[index]).growth();
        (0..columns.len()).rev().min_by_key(growth)
    }

    fn eliminate_rationally(&mut self, column: usize, budget: &Budget) -> Result<()> {
        if let Some(index) = self.equalities.iter().position(|row| row.involves(column)) {
            self.eliminate_by(index, column);
            return Ok(());
        }
        let bounds = Bounds::of(&self.inequalities, column);
        if let Ok(n_beyond @ 1..) = usize::try_from(bounds.growth() - MAX_GROWTH) {
            budget.charge_rows(n_beyond.saturating_mul(STEPS_PER_NEW_ROW))?;
        }
        bounds.eliminate(&mut self.inequalities);
        Ok(())
    }

    /// Drops the inequalities that simpler ones imply, and tells whether there is a rational point.
    fn drop_rationally_redundant(&mut self, budget: &Budget) -> Result<bool> {
        let mut rows = core::mem::take(&mut self.inequalities);
        rows.sort_by_cached_key(|row| (row.support().count_ones(), row.height()));
        let mut tableau = Tableau::new(self.n_columns());
        for row in rows {
            if tableau.admits(&row.complement(), budget)? {
                tableau.add_inequality(&row, budget)?;
                self.inequalities.push(row);
            }
        }
        Ok(!tableau.is_empty())
    }
}
