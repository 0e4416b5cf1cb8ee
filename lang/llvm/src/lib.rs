//! Reads textual LLVM IR into the loop program, and splices new loops back into the text.
//!
//! [`read`] splits a module into functions and instructions, recovers loops and branches from each
//! control-flow graph, and turns SSA values back into expressions. What the loop program cannot
//! express becomes an opaque statement. [`Unit::render`] prints a replacement as a function of its
//! own, and [`Unit::write`] puts a call to it in front of the original blocks.
//!
//! ```
//! let text = b"define void @clear(ptr %a, i64 %n) {
//! entry:
//!   br label %loop
//! loop:
//!   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
//!   %cell = getelementptr float, ptr %a, i64 %i
//!   store float 0.0, ptr %cell, align 4
//!   %next = add i64 %i, 1
//!   %again = icmp slt i64 %next, %n
//!   br i1 %again, label %loop, label %exit
//! exit:
//!   ret void
//! }";
//! let unit = motzkin_llvm::read("clear.ll".as_ref(), text)?;
//! assert_eq!(unit.program().functions[0].name, "clear");
//! assert_eq!(unit.write(&[]), text);
//! # Ok::<(), motzkin_llvm::Error>(())
//! ```
//!
//! Invariants: a function without a splice is in the output byte for byte; the crate knows nothing
//! of polyhedra, and uses no LLVM library.

mod error;
mod flow;
mod lift;
mod promises;
mod text;
mod unit;
mod write;

pub use error::{Error, Problem, Unread};
pub use motzkin_ir::Location;
pub use unit::{Unit, read};
pub use write::{Refusal, Splice};
