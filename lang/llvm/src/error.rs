//! What is wrong with a module, and where.

use std::path::PathBuf;

use memchr::memchr2_iter;

use crate::{flow, text::BOM};

/// A module that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{line}:{column}: {problem}", path.display())]
pub struct Error {
    /// The file, as it was named.
    pub path: PathBuf,
    /// The line of the problem, counted from 1.
    pub line: u32,
    /// Its column, in characters and counted from 1.
    pub column: u32,
    /// What it is.
    pub problem: Problem,
}

/// What is wrong with a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The file is in LLVM's binary format.
    #[error(
        "this is LLVM bitcode; make text of it with `llvm-dis`, or compile with `clang -S \
         -emit-llvm` or `rustc --emit=llvm-ir`"
    )]
    Bitcode,
    /// The file has 2 GiB or more.
    #[error("the file has 2 GiB or more")]
    TooLarge,
    /// A byte that no token begins with.
    #[error("this character does not belong in LLVM IR")]
    Stray,
    /// A bracket, string or comment has no end.
    #[error("this `{0}` is not closed")]
    Unclosed(char),
    /// A closing bracket matches no opening one.
    #[error("this `{0}` closes nothing")]
    Unopened(char),
    /// Something else stands where the named thing should.
    #[error("expected {0}")]
    Expected(&'static str),
    /// The word is not the name of an instruction.
    #[error("`{0}` is not an instruction")]
    UnknownInstruction(String),
    /// A value, block or type is used and has no definition.
    #[error("`{0}` is not defined")]
    Undefined(String),
    /// Two values, blocks or functions have one name.
    #[error("`{0}` is defined twice")]
    Redefined(String),
}

/// Why the loops of a function are not looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unread {
    /// A cycle can be entered at two blocks.
    #[error("a loop can be entered in the middle")]
    Irreducible,
    /// The function has more blocks than the limit.
    #[error("the function has more than {} blocks", flow::MAX_BLOCKS)]
    TooManyBlocks,
    /// Its branches and loops are nested more deeply than the limit.
    #[error("branches and loops are nested more than {} deep", flow::MAX_DEPTH)]
    TooDeep,
    /// It has the named feature, with which blocks cannot be split or operations moved.
    #[error("the function has {0}")]
    Feature(&'static str),
    /// The target's pointers do not have 64 bits.
    #[error("the target's pointers do not have 64 bits")]
    NarrowPointers,
}

/// A problem at an offset in the text.
pub(crate) struct Fault {
    pub at: u32,
    pub problem: Problem,
}

impl Problem {
    pub(crate) fn at(self, at: u32) -> Fault {
        Fault { at, problem: self }
    }
}

/// The offsets at which the lines of a text begin.
#[derive(Debug)]
pub(crate) struct Lines(Vec<u32>);

impl Lines {
    pub fn of(text: &[u8]) -> Self {
        let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let ends = memchr2_iter(b'\n', b'\r', text).filter(|at| !text[*at..].starts_with(b"\r\n"));
        let starts = [first].into_iter().chain(ends.map(|end| end + 1));
        Self(starts.map(|start| start as u32).collect())
    }

    /// The line and column of an offset.
    pub fn locate(&self, text: &[u8], at: u32) -> (u32, u32) {
        let line = self.0.partition_point(|start| *start <= at).max(1);
        let before = text.get(self.0[line - 1] as usize..at as usize).unwrap_or_default();
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        (line as u32, column as u32)
    }
}
