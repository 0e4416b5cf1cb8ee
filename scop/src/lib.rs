//! Schedule trees, and polyhedral models of loop nests.
#![no_std]

extern crate alloc;

mod model;
pub mod tree;

pub use model::{
    Access, AccessKind, Array, ArrayId, Index, Parameter, Scop, Statement, StatementId, Storage,
};
pub use tree::Schedule;
