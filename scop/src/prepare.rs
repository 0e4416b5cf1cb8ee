//! Rewrites that change the bodies or the dataflow of statements, but no result.
//!
//! The checker compares dataflow, so it cannot judge them. They come before it, and like the rest of
//! modelling they are tested by interpretation.

mod commute;
mod forward;
mod hoist;
mod narrow;
mod ranges;

use motzkin_presburger::{Budget, Result};

use crate::{AccessKind, Scop};

impl Scop {
    /// An equivalent model that leaves an optimiser more freedom.
    pub fn prepared(&self, budget: &Budget) -> Result<Self> {
        let exact = self.with_stores_forwarded(budget)?.with_exact_updates();
        exact.with_ranges_first(budget)?.narrowed(budget)?.with_invariants_hoisted(budget)
    }

    /// The model in which `if (c) x = e` counts as `x = c ? e : x` wherever it surely reads `x`.
    /// That makes its dataflow exact; `Statement::may_skip_store` still tells the two apart.
    fn with_exact_updates(&self) -> Self {
        let mut scop = self.clone();
        for statement in &mut scop.statements {
            let Some(target) = statement.assignment().map(|it| it.target) else { continue };
            let write = &statement.accesses[target];
            if statement
                .accesses
                .iter()
                .any(|it| it.kind == AccessKind::Read && it.is_same_element(write))
            {
                statement.accesses[target].kind = AccessKind::MustWrite;
            }
        }
        scop
    }
}
