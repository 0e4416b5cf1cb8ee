//! Searches that rewrite unions of conjunctions: differences, gists, hulls and coalescing.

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
