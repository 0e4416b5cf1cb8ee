//! The model of a static control part: who touches which element, and when.
//!
//! Invariant: every set and function in a [`Scop`] has the Scop's parameters, in their order.

use alloc::{string::String, vec::Vec};

use index_vec::{IndexVec, define_index_type};
use motzkin_ir::{Block, Expr, Scalar, Span, VarId, Variables};
use motzkin_presburger::{Aff, Name, PwAff, Set};

use crate::Schedule;

define_index_type! {
    /// A statement of one [`Scop`].
    pub struct StatementId = u32;
}

define_index_type! {
    /// An array of one [`Scop`].
    pub struct ArrayId = u32;
}

/// A region of a function whose control and subscripts are described by integer sets.
#[derive(Clone, Debug)]
pub struct Scop {
    /// The integers that the region does not change.
    pub parameters: Vec<Parameter>,
    /// The parameter values for which the run-time check may pass. All else holds within it only.
    pub context: Set,
    /// The memory that the statements touch. Different arrays share no element that is written.
    pub arrays: IndexVec<ArrayId, Array>,
    /// In source order.
    pub statements: IndexVec<StatementId, Statement>,
    /// The order of the statements' instances.
    pub schedule: Schedule,
    /// The function's variables under their own indices, then those that the model adds.
    pub variables: Variables,
    /// The text of the region.
    pub span: Span,
}

/// An integer that is fixed while the region runs.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name in sets.
    pub name: Name,
    /// An `I64` register, which the run-time check declares and sets.
    pub register: VarId,
}

/// The memory reached from one base pointer, or a scalar, which has no dimensions.
#[derive(Clone, Debug)]
pub struct Array {
    /// The name of its tuple; no other array or statement has it.
    pub name: Name,
    /// The type of an element.
    pub element: Scalar,
    /// The number of subscripts.
    pub n_dims: usize,
    /// Where the elements are.
    pub storage: Storage,
}

/// Where an array's elements are. In an array that is written, different subscripts name different
/// elements.
#[derive(Clone, Debug)]
pub enum Storage {
    /// The program's memory, which lives before and after the region.
    Memory {
        /// The address of the element whose subscripts are all zero.
        base: Expr,
        /// For each subscript, its stride in bytes as an `I64`. Like `base`, the strides are
        /// constants or registers that the run-time check sets.
        ///
        /// The first may instead be a `Pointer`, to a table with a pointer for each value of the
        /// first subscript. `base` is then an `I64`, the offset in bytes from that pointer.
        strides: Vec<Expr>,
    },
    /// A register of the function that is declared outside the region.
    Register {
        /// The register.
        var: VarId,
        /// Whether its value may be read after the region.
        live_out: bool,
    },
    /// Memory with no value before the region and no use after it. Each subscript runs from zero
    /// to just below its extent, a function of the parameters.
    Temporary {
        /// One for each subscript.
        extents: Vec<PwAff>,
        /// With `Some(label)`, each visit to a mark node of this label gets a fresh array, and all
        /// accesses stand below such a node.
        private_to: Option<String>,
    },
}

impl Storage {
    /// Whether the first subscript selects a row from a table of pointers.
    pub fn has_table(&self) -> bool {
        matches!(self, Self::Memory { base, strides }
            if base.ty.scalar == Scalar::I64 && strides.first().is_some_and(|it| it.ty.scalar == Scalar::Pointer))
    }
}

/// Code that runs once for each point of its domain.
#[derive(Clone, Debug)]
pub struct Statement {
    /// The name of its tuple; no other statement or array has it.
    pub name: Name,
    /// The statement of the untransformed model whose instances these are, with the same
    /// coordinates, body and list of accesses (which may name other elements). `None` marks an
    /// added copy, whose accesses are one `Read` and then one `MustWrite` of the value read. With
    /// a third, a `Read` of its target, it stores only if that holds another value.
    pub origin: Option<StatementId>,
    /// Its instances, with one dimension for each loop around it.
    pub domain: Set,
    /// For each dimension, the `I64` register by which `body` reads it.
    pub counters: Vec<VarId>,
    /// In an instance, reads take the values from before it, unless it has written them itself.
    pub accesses: Vec<Access>,
    /// One `Assign`, unless control inside it is not affine. It touches arrays only through the
    /// accesses' handles; other registers in it are counters, are declared in it, or keep one
    /// value throughout the region.
    pub body: Block,
    /// Where it stands in the source.
    pub span: Span,
}

/// One reference to an array.
#[derive(Clone, Debug)]
pub struct Access {
    /// The array.
    pub array: ArrayId,
    /// What it does to the element.
    pub kind: AccessKind,
    /// One for each dimension of the array.
    pub subscripts: Vec<Index>,
    /// The register that stands for the element in the statement's body, as an operand if this is
    /// a read and as the target if it is a write. No other access has it.
    pub handle: VarId,
    /// Where it stands in the source.
    pub span: Span,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// Every instance reads the element.
    Read,
    /// An instance reads it only under a condition that the model does not see, so it is not
    /// known to exist.
    MayRead,
    /// Every instance writes the element.
    MustWrite,
    /// An instance may write it, or one of the elements that its subscripts allow.
    MayWrite,
}

/// One subscript of an access.
#[derive(Clone, Debug)]
pub enum Index {
    /// A quasi-affine function of the statement's instance.
    Affine(Aff),
    /// One with several pieces, which cover the statement's domain.
    Piecewise(PwAff),
    /// An `I64` expression like those of the body; the access may touch the whole dimension.
    Dynamic(Expr),
}
