//! The affine scheduler, and loop and data transformations.
//!
//! [`scheduler`] works on plain sets and maps. [`optimise`] plans fast loops for the model of a
//! program on a given [`Machine`]. Neither generates code.
#![no_std]

extern crate alloc;

mod machine;
mod optimiser;
pub mod scheduler;

pub use machine::Machine;
pub use optimiser::{Effort, Optimised, Options, Step, optimise};
