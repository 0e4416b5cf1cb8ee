//! Limits on work, counted in steps so that the outcome is the same on every machine.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// A number of steps that searches may take. One step is about one operation on a constraint;
/// one on numbers beyond 128 bits counts as several.
///
/// A budget belongs to one task at a time: [`parallel::map`](crate::parallel::map) gives each of
/// its tasks a copy of what remains.
#[derive(Debug)]
pub struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    /// The limit of [`Budget::default`]: ten seconds of work or more.
    pub const DEFAULT_STEPS: u64 = 100_000_000;

    /// A budget of `limit` steps.
    pub const fn steps(limit: u64) -> Self {
        Self { limit, spent: AtomicU64::new(0) }
    }

    /// A budget that is never spent.
    pub const fn unlimited() -> Self {
        Self::steps(u64::MAX)
    }

    /// Records `n_steps` of work, and fails if that exceeds the limit.
    #[inline]
    pub fn charge(&self, n_steps: u64) -> Result<()> {
        let spent = self.spent().saturating_add(n_steps);
        self.spent.store(spent, Relaxed);
        if spent > self.limit { Err(Error::BudgetSpent) } else { Ok(()) }
    }

    /// The steps taken so far.
    #[inline]
    pub fn spent(&self) -> u64 {
        self.spent.load(Relaxed)
    }

    /// The steps that may still be taken.
    pub fn remaining(&self) -> u64 {
        self.limit.saturating_sub(self.spent())
    }

    /// Runs `search` on the caller's budget, or on a new default one if there is none.
    #[inline]
    pub fn with<'b, R>(budget: impl Into<Option<&'b Self>>, search: impl FnOnce(&Self) -> R) -> R {
        search(budget.into().unwrap_or(&Self::default()))
    }

    /// Runs a search that the caller can do without, and gives `None` if it fails after more than
    /// `n_steps`. Up to that many are charged either way, and only the own limit is an error.
    pub fn attempt<T, E: From<Error>>(
        &self,
        n_steps: u64,
        search: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<Option<T>, E> {
        let share = Self::steps(n_steps.min(self.remaining()));
        let outcome = search(&share);
        self.charge(share.spent().min(n_steps))?;
        if share.spent() > n_steps { Ok(outcome.ok()) } else { outcome.map(Some) }
    }

    /// Charges one step for each of `n_rows` constraints.
    #[inline]
    pub(crate) fn charge_rows(&self, n_rows: usize) -> Result<()> {
        self.charge(n_rows as u64 + 1)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::steps(Self::DEFAULT_STEPS)
    }
}
