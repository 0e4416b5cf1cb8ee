//! Schedule trees, and polyhedral models of loop nests.
//!
//! [`detect`] finds the [`Region`]s of a function in the loop program. Each has a [`Scop`], which
//! says who touches which element and when, and the [`Assumptions`] under which that is true. The
//! crate knows no source language, no dependences and no code generation.
//!
//! ```
//! use motzkin_presburger::Map;
//!
//! let source = "void transpose(int n, int m, float *to, const float *from) {
//!     for (int i = 0; i < n; i++)
//!         for (int j = 0; j < m; j++)
//!             to[j * n + i] = from[i * m + j];
//! }";
//! let options = motzkin_c::Options::self_contained();
//! let unit = motzkin_c::read("transpose.c".as_ref(), source.as_bytes(), &options)?;
//! let function = unit.program().functions.last_idx();
//! let scop = motzkin_scop::detect(unit.program(), function, 1, None).remove(0)?.scop;
//! let statement = &scop.statements[0];
//! let written: Map = "[n, m] -> { S0[i, j] -> to[j, i] : 0 <= i < n and 0 <= j < m }".parse()?;
//! assert!(scop.relation(statement, &statement.accesses[1])?.is_equal(&written, None)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]

extern crate alloc;

mod assumptions;
mod build;

mod detect;
mod display;

mod hints;

pub mod jscop;
mod lanewise;
mod model;
mod prepare;
mod query;
mod region;
pub mod tree;
mod update;

pub use assumptions::{Assumptions, Footprint, MAX_COUNTER, MAX_PARAMETER, Rows, Step};
pub use detect::detect;
pub use hints::{Hints, Prefetch, Threshold};
pub use lanewise::{Assignment, is_one_instruction};
pub use model::{
    Access, AccessKind, Array, ArrayId, Index, Parameter, Scop, Statement, StatementId, Storage,
};
pub use region::{Reason, Region, Rejection};
pub use tree::Schedule;
pub use update::Update;
