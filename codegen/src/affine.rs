//! The generator's view of integer sets: conjunctions of quasi-affine inequalities whose variables
//! are ordered from the outermost to the innermost.
//!
//! In such a *triangular* system, an inequality belongs to its innermost variable, and is a lower or
//! an upper bound on it. That is the shape of a loop nest, so most questions that the generator asks
//! are answered by following a few bounds outward, with no general set operation.

mod context;
mod form;
mod import;
mod inequality;
mod proof;

pub(crate) use context::Context;
pub(crate) use form::{Form, Level, Var};
pub(crate) use import::{Conjunction, Importer};

/// Alternatives, each a list of inequalities.
pub(crate) type Cases = alloc::vec::Vec<alloc::vec::Vec<Form>>;
