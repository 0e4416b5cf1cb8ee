//! What is wrong with a module, and where.

use motzkin_ir::Location;

use crate::flow;

/// A module that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct Error {
    /// Where the problem is.
    pub location: Location,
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
    /// A value is used with another type than it is defined with.
    #[error("a value is used with two types, so the IR is not valid")]
    IllTyped,
    /// Some path reaches a use of a value without passing its definition.
    #[error("a value is used before it is defined, so the IR is not valid")]
    UsedTooEarly,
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
