//! Loops that scan a schedule tree.
//!
//! [`generate`] turns a schedule into an [`ast`] that runs each instance once, in order. It needs
//! only sets and maps; [`Generator`] also takes schedule maps, and [`Hooks`].
//!
//! ```
//! use motzkin_scop::Schedule;
//!
//! let schedule: Schedule = r#"{
//!     domain: "[n] -> { S[i] : 0 <= i < n }",
//!     child: { schedule: "[{ S[i] -> [(floor(i / 4))] }, { S[i] -> [(i)] }]" }
//! }"#.parse()?;
//! let code = motzkin_codegen::generate(&schedule, &"[n] -> { : n > 0 }".parse()?, None)?;
//! assert_eq!(
//!     code.to_string(),
//!     "for (int c0 = 0; c0 <= (n - 1) / 4; c0 += 1)
//!   for (int c1 = 4 * c0; c1 <= min(n - 1, 4 * c0 + 3); c1 += 1)
//!     S(c1);
//! "
//! );
//! # Ok::<(), motzkin_codegen::Error>(())
//! ```
#![no_std]

extern crate alloc;

mod affine;
pub mod ast;
pub mod check;
mod error;
mod generate;
mod hooks;
mod input;
mod lower;
mod piece;
mod plan;
mod render;
mod scan;

pub use error::{Error, Result};
pub use generate::{Generator, generate};
pub use hooks::{Hooks, Site};
pub use input::MapInput;
pub use lower::lower;
pub use plan::MAX_NESTING;
pub use scan::MAX_UNROLL;
