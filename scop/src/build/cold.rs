//! Whether it was reasonable to expect that the cold paths of a run are not taken.
//!
//! The check can rule out `if (j > 0) putchar(',')` too, but only where the loop is over at once.
//! The user is then better served by the inner nests, and by being told of the call.

use motzkin_ir::normal::ColdPath;
use motzkin_presburger::Budget;

use super::{Model, Result};
use crate::{Assumptions, Reason, Scop, Step};

/// The iterations that the check must allow a loop, unless the source has fewer.
const LONG: i64 = 16;

/// The `model`, or a refusal that names the first of the `paths` if they are to blame.
pub(super) fn judged(model: Result<Model>, paths: &[ColdPath], budget: &Budget) -> Result<Model> {
    let Some(path) = paths.iter().min_by_key(|path| path.is_fatal) else { return model };
    let blame = || Reason::from(path.obstacle.clone()).at(path.span);
    match model {
        Ok(model) if path.is_fatal || allows_long_loops(&model.0, &model.1, budget)? => Ok(model),
        Err(refusal) if path.is_fatal && !matches!(refusal.reason, Reason::Empty) => Err(refusal),
        _ => Err(blame()),
    }
}

fn allows_long_loops(scop: &Scop, assumptions: &Assumptions, budget: &Budget) -> Result<bool> {
    let mut allowed = scop.context.clone();
    for step in &assumptions.steps {
        match step {
            Step::Within(set) => allowed = allowed.intersect(set)?,
            Step::Outside(set) => allowed = allowed.subtract(set, budget)?,
            _ => {}
        }
    }
    for domain in scop.statements.iter().map(|statement| &statement.domain) {
        for dim in 0..domain.n_dims() {
            let span = domain.dim_max(dim, budget)?.sub(&domain.dim_min(dim, budget)?)?;
            let long = span.add_constant(1 - LONG).nonneg_set();
            if !long.is_empty(budget)? && long.intersect(&allowed)?.is_empty(budget)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
