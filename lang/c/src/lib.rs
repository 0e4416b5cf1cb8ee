//! Reads C into the loop program, and splices new loops back into the text.

mod error;
mod headers;
mod lexer;
mod library;
mod literal;
mod lower;
mod obstacle;
mod operator;
mod options;
mod parse;
mod preprocess;
mod scope;
mod source;
mod syntax;
mod token;
mod trace;
mod types;
mod typing;
mod unit;

pub use error::{Error, Limit, Problem};
pub use options::{Disk, Files, Options};
pub use source::Location;
pub use unit::{Unit, read};
