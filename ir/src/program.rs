//! Programs, functions and variables, and what the optimiser hands back to a writer.

use alloc::{string::String, vec::Vec};
use core::ops::RangeInclusive;

use index_vec::{IndexVec, define_index_type};

use crate::{Block, FragmentId, Lowered, Type, Variables};

define_index_type! {
    /// A variable of one function.
    pub struct VarId = u32;
}

define_index_type! {
    /// A function of one program.
    pub struct FunctionId = u32;
}

/// A range of bytes in a source file. Text that comes from a macro has the span of its use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The reader's number for the file; 0 is the main one.
    pub file: u32,
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// The functions whose bodies a reader could see.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// In source order.
    pub functions: IndexVec<FunctionId, Function>,
    /// Present if it is a compiler's output.
    pub lowered: Option<Lowered>,
    /// Whether a store may change an object of another type, even if it is no compiler's output.
    pub is_untyped: bool,
}

/// A function with its body.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name in the source.
    pub name: String,
    /// The variables that receive the arguments, all of kind [`VarKind::Register`].
    pub parameters: Vec<VarId>,
    /// The type of the returned value.
    pub result: Option<Type>,
    /// Every variable that the body names, globals too.
    pub variables: Variables,
    /// The statements.
    pub body: Block,
    /// Where the name stands.
    pub span: Span,
}

/// A named value or object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The name in the source, or a hint for a generated variable. Names need not be unique.
    pub name: String,
    /// The type of a register; `Pointer` for an object.
    pub ty: Type,
    /// Where it lives.
    pub kind: VarKind,
    /// For a pointer: while the function runs, memory that is written and is reached through this
    /// pointer is reached through pointers derived from it only.
    pub restrict: bool,
    /// Code that the program does not show may read it, so it is live everywhere.
    pub observed: bool,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VarKind {
    /// A value with no address: only assignments to it by name change it.
    Register,
    /// A local array or structure, or a local scalar whose address is taken. As an expression the
    /// variable is the object's address. Different objects never overlap.
    Local {
        /// The size, if it is constant.
        bytes: Option<u64>,
    },
    /// Like `Local`, but it outlives the call.
    Global {
        /// Equal in all functions that name the same object.
        identity: u32,
        /// The size, if it is known.
        bytes: Option<u64>,
    },
}

impl Variable {
    /// A register that makes no promises.
    pub fn register(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            kind: VarKind::Register,
            restrict: false,
            observed: false,
        }
    }
}

/// New code for a run of consecutive fragments of one block.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// The function that holds the fragments.
    pub function: FunctionId,
    /// The first and the last fragment of the run.
    pub fragments: RangeInclusive<FragmentId>,
    /// The functions whose bodies were copied into the new code.
    pub inlined: Vec<FunctionId>,
    /// The function's variables under their own indices, then new ones.
    pub variables: Variables,
    /// A `Bool` register. It is false before `body`; if it is still false afterwards, `body` has
    /// changed nothing that the source can see, and the original fragments must run.
    pub done: VarId,
    /// The size of the vector registers that `body` is tuned for; 0 if it is to run with any.
    pub vector_bytes: u32,
    /// The run-time check and the new loops. Each register or local object that it uses is
    /// declared in it, is the counter of a [`For`](crate::For), names a [`Buffer`](crate::Buffer),
    /// is `done`, or is in scope before the first fragment.
    pub body: Block,
}
