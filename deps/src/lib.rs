//! Exact dataflow, dependences and the legality of schedules.
//!
//! - [`AccessInfo`] finds the sources of accesses that are given as plain maps.
//! - [`Dependences`] lists the RAW, WAR and WAW dependences of a model.
//! - [`check_schedule`] holds a schedule against dependences, and [`check`] holds a transformed
//!   model against the original. This crate knows no transformation, so they share no code with one.
//!
//! ```
//! use motzkin_deps::{AccessInfo, Order};
//!
//! let order = Order::Map("[n] -> { S[i] -> [i] : 0 <= i < n }".parse()?);
//! let mut accesses = AccessInfo::new("{ S[i] -> A[i - 1] }".parse()?, order);
//! accesses.must_source = "{ S[i] -> A[i] }".parse()?;
//! let flow = accesses.compute_flow(None)?;
//!
//! let expected = "[n] -> { S[i] -> [S[i + 1] -> A[i]] : 0 <= i < n - 1 }".parse()?;
//! assert!(flow.must_dependence.is_equal(&expected, None)?);
//! # Ok::<(), motzkin_presburger::Error>(())
//! ```
#![no_std]

extern crate alloc;

mod check;
mod dataflow;
mod dependences;
mod jscop;
mod legality;
mod loops;
mod order;
mod reductions;
mod reference;
mod search;
mod tiling;
mod violation;

pub use check::check;
pub use dataflow::{AccessInfo, Flow, Order};
pub use dependences::{Analysis, Dependence, DependenceKind, Dependences, Tagging};
pub use jscop::{check_edit, jscop_dependences};
pub use legality::check_schedule;
pub use loops::{Distance, carried_pair, distance_vectors, distances};
pub use reductions::{Parallelism, Reassociation, Reduction, Reductions};
pub use reference::Reference;
pub use violation::{Fault, Limit, Violation, Witness};
