//! Schedule trees, and polyhedral models of loop nests.
#![no_std]

extern crate alloc;

mod assumptions;
mod build;
mod detect;
mod display;
pub mod jscop;
mod lanewise;
mod model;
mod query;
mod region;
pub mod tree;
mod work;

pub use assumptions::{Assumptions, Footprint, MAX_COUNTER, MAX_PARAMETER, Step};
pub use detect::detect;
pub use lanewise::Assignment;
pub use model::{
    Access, AccessKind, Array, ArrayId, Index, Parameter, Scop, Statement, StatementId, Storage,
};
pub use region::{Reason, Region, Rejection};
pub use tree::Schedule;
pub use work::{Threshold, Thresholds};
