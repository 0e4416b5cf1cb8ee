//! The loop program: typed, structured loops, branches, loads and stores.
//!
//! Every language is read into this form and written from it, so that detection, run-time checks,
//! vector lowering and verification are each written once.
//!
//! Invariants: expressions have no side effects; every conversion is an explicit
//! [`ExprKind::Cast`]; control is structured. The crate knows no language and no polyhedra.
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod build;
mod expr;
mod integer;
pub mod interpret;
mod liveness;
#[cfg(feature = "std")]
mod location;
mod lowered;
pub mod normal;
mod print;
mod program;
mod splice;
mod stmt;
mod types;
mod variables;
mod walk;

pub use expr::{Address, Binary, Compare, Expr, ExprKind, Lanes, MathCall, Subscript, Unary};
pub use liveness::{Live, Liveness};
#[cfg(feature = "std")]
pub use location::{Lines, Location};
pub use lowered::{Lowered, Promises, Separation};
pub use print::Printer;
pub use program::{Function, FunctionId, Program, Replacement, Span, VarId, VarKind, Variable};
pub use stmt::{
    Block, Buffer, Execution, For, Fragment, FragmentId, Loop, LoopOrigin, Opaque, Place, Stmt,
    StmtKind,
};
pub use types::{Scalar, Type};
pub use variables::Variables;
