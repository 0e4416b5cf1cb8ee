//! Motzkin finds the loop nests of C or LLVM IR and rewrites them to give the same bits sooner.
//!
//! ```
//! use motzkin::{Options, c};
//!
//! let source = b"void scale(int n, double a[n][n]) {
//!   for (int j = 0; j < n; j++)
//!     for (int i = 0; i < n; i++)
//!       a[i][j] *= 2;
//! }";
//! let unit = c::read("scale.c".as_ref(), source, &c::Options::default())?;
//! let output = motzkin::optimise(&unit, &Options::default());
//! assert!(output.nests[0].outcome.is_ok());
//! assert!(output.text.len() > source.len());
//! # Ok::<(), c::Error>(())
//! ```
//!
//! Each stage is a crate of its own, re-exported here, and can be used without the others above it.

pub mod calc;
pub mod explain;
mod host;
#[doc(hidden)]
pub mod input;
mod jscop;
mod notation;
mod pipeline;
pub mod plot;
mod source;
pub mod standalone;
pub mod steering;
mod thrift;
pub mod verify;

pub use host::host_machine;
pub use jscop::{ImportError, Imported, export_jscop, import_jscop, named_regions};
pub use motzkin_c as c;
pub use motzkin_codegen as codegen;
pub use motzkin_deps as deps;
pub use motzkin_ir as ir;
pub use motzkin_llvm as llvm;
pub use motzkin_presburger as presburger;
pub use motzkin_rust as rust;
pub use motzkin_schedule as schedule;
pub use motzkin_schedule::{Machine, Options};
pub use motzkin_scop as scop;
pub use motzkin_wasm as wasm;
pub use pipeline::{
    Candidate, Nest, Output, Rewrite, Unchanged, candidates, find_regions, lower, optimise,
    rewrite, splice,
};
pub use source::{Location, Refusal, Source};
pub use thrift::least_depth;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial-compiler.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/builder.md")]
struct BuilderPage;
