//! Reads C into the loop program, and splices new loops back into the text.
//!
//! [`read`] preprocesses, parses and translates a file. It is tolerant: what the loop program
//! cannot express becomes an opaque statement, and only code that is plainly broken is an error.
//! [`Unit::render`] prints a replacement for some statements, with guards that keep the output
//! right under other `-D` options, and [`Unit::write`] puts it in front of the original text.
//!
//! ```
//! use motzkin_c::{Options, print_block, read};
//!
//! let source = b"#define TWICE(x) (2 * (x))\nvoid f(float *a, long i) { a[i] = TWICE(a[i]); }";
//! let unit = read("f.c".as_ref(), source, &Options::self_contained())?;
//! let function = &unit.program().functions[0];
//! let text = print_block(&function.body, &function.variables);
//! assert_eq!(text, "((float *)a)[i] = 2.0f * ((float *)a)[i];\n");
//! assert_eq!(unit.write(&[]), source);
//! # Ok::<(), motzkin_c::Error>(())
//! ```
//!
//! Invariants: every byte of the source is in the output, in order; the crate knows nothing of
//! polyhedra, and touches the file system only through [`Files`].

mod error;
mod headers;
mod lexer;
mod library;
mod link;
mod literal;
mod lower;
mod obstacle;
mod operator;
mod options;
mod parse;
mod paste;
mod pragma;
mod preprocess;
mod relocate;
mod scope;
mod source;
mod syntax;
mod token;
mod trace;
mod types;
mod typing;
mod unit;
mod write;

pub use error::{Error, Limit, Problem};
pub use motzkin_ir::Location;
pub use options::{Disk, Files, Options};
pub use pragma::Pragma;
pub use relocate::{Immovable, relocate};
pub use unit::{Unit, read, read_linked};
pub use write::{Reason, Refusal, Splice, Witness, c_name, print_block, print_expr};
