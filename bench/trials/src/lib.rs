//! Generated loop programs, and the oracles that judge the optimiser by them.
//!
//! A [`Case`] is a function of a string of bytes, each of which makes one choice. So proptest
//! shrinks a case by shrinking its bytes, and a fuzzer's input is a case as it stands. The tests,
//! the `trials` command and the fuzz targets all call [`judge`].

mod author;
mod case;
pub mod compiled;
mod judge;
pub mod standalone;
mod templates;
mod traced;

pub use case::{Case, cases, seeded};
pub use judge::{Finding, Statistics, judge};
pub use traced::trace_dependences;
