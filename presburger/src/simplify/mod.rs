//! Searches that rewrite unions of conjunctions: differences, gists, hulls and coalescing.

mod clusters;
mod coalesce;
pub(crate) mod difference;
mod equalities;
pub(crate) mod generators;
mod gist;
mod hull;
mod piece;
mod prune;
mod stride;

pub(crate) use coalesce::coalesce;
pub(crate) use equalities::{affine_hull, detect_equalities};
pub(crate) use generators::farkas_dual;
pub(crate) use gist::{gist, gist_exprs, remove_redundancies};
pub(crate) use hull::{simple_hull, unshifted_simple_hull};
pub(crate) use stride::stride;

use crate::conjunction::{Part, Parts};
use crate::parallel::{self, MANY_DISJUNCTS};
use crate::{Budget, Result};

/// What `rewrite` makes of each disjunct, on several threads if there are many.
fn rewrite_each(
    parts: &[Part],
    budget: &Budget,
    rewrite: impl Fn(&Part, &Budget) -> Result<Option<Part>> + Sync,
) -> Result<Parts> {
    if parts.len() < MANY_DISJUNCTS {
        return parts.iter().filter_map(|part| rewrite(part, budget).transpose()).collect();
    }
    Ok(parallel::map(parts, budget, rewrite)?.into_iter().flatten().collect())
}
