//! The gaps between the model, whose integers are unbounded and whose arrays are apart, and the
//! program, as a recipe for the run-time check.

use alloc::vec::Vec;

use motzkin_ir::{Block, Expr, Span, VarId};
use motzkin_presburger::{Name, PwAff, Set};

/// No parameter is greater than this in magnitude. Sums of a few stay within [`MAX_COUNTER`].
pub const MAX_PARAMETER: i64 = 1 << 36;

/// No dimension of a statement's instance is greater than this in magnitude.
pub const MAX_COUNTER: i64 = 1 << 40;

/// What must be computed and tested before the model may stand in for the source.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    /// In order. A step is safe to take only if the tests before it have passed.
    pub steps: Vec<Step>,
}

/// One step of the run-time check. The first step that sets a register declares it.
///
/// Sets and functions are of the [`Scop`](crate::Scop)'s parameters, by name. An *exact*
/// expression has only registers and constants at its leaves, and stands for its mathematical
/// value: if a sum, difference or product in it does not fit an `I64`, the check fails.
#[derive(Clone, Debug)]
pub enum Step {
    /// Sets a register to the value of an expression of the source, or to an address that it uses.
    Read {
        /// The register.
        register: VarId,
        /// The expression, which may fault outside `when`.
        value: Expr,
        /// The parameter values for which the source is sure to evaluate it, unless that is all.
        /// For others the register keeps its value, which is at first zero.
        when: Option<Set>,
    },
    /// Sets a register to the value of an exact expression.
    Compute(VarId, Expr),
    /// Sets an `I64` register to the value of a function; to any value outside its domain.
    Apply(VarId, PwAff),
    /// Sets a `Bool` register to whether the parameters lie in a set.
    Decide(VarId, Set),
    /// Tests that a parameter's register is at least this, and at most [`MAX_PARAMETER`].
    Limit(VarId, i64),
    /// Tests that the parameters lie in a set.
    Within(Set),
    /// Tests that the parameters lie outside a set.
    Outside(Set),
    /// Tests an exact expression of type `Bool`.
    Require(Expr),
    /// Tests that two ranges of addresses share no byte.
    Apart(Footprint, Footprint),
    /// Tests that no two rows of a footprint share a byte.
    Distinct(Footprint),
    /// Tests that no loop of the source is skipped for a zero in its data.
    Inspect {
        /// A `Bool` register, which is true before `loops` and must still be so after them.
        passes: VarId,
        /// Make the source's tests, and change nothing else that they do not declare.
        loops: Block,
        /// The first of these tests.
        span: Span,
    },
}

impl Step {
    /// Whether it reads a table of rows or an array, and so takes time in proportion to that.
    pub fn has_loop(&self) -> bool {
        match self {
            Self::Apart(a, b) => a.rows.is_some() || b.rows.is_some(),
            step => matches!(step, Self::Distinct(_) | Self::Inspect { .. }),
        }
    }
}

/// A range of addresses that holds all bytes of an array that the region touches.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The array, or the parameter or pointer that the check loads from there.
    pub name: Name,
    /// An `I64` register: the first byte's address.
    pub start: VarId,
    /// An `I64` register: one more than the last byte's address.
    pub end: VarId,
    /// If there are rows, each has such a range, and `start` and `end` are offsets from its address.
    pub rows: Option<Rows>,
}

/// The entries of a table of pointers that lead to the rows of an array.
#[derive(Clone, Debug)]
pub struct Rows {
    /// The address of entry zero, as a `Pointer` register.
    pub table: Expr,
    /// An `I64` register: the first entry that the source reads.
    pub first: VarId,
    /// An `I64` register: the last. It is less than `first` if the source reads none.
    pub last: VarId,
}
