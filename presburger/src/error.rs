//! The ways in which an operation can fail.

use alloc::boxed::Box;
use alloc::string::String;

use crate::{Name, Space};

/// The result of an operation that can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why an operation has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not in isl's notation, or does not describe a value of the requested type.
    #[error("{line}:{column}: {message}")]
    Parse {
        /// The line of the fault, from 1.
        line: usize,
        /// The column of the fault in characters, from 1.
        column: usize,
        /// What is wrong there.
        message: String,
    },
    /// The operands live in spaces that do not fit together.
    #[error("the spaces {left} and {right} do not match")]
    SpaceMismatch {
        /// The space of the first operand.
        left: Box<Space>,
        /// The space of the second operand.
        right: Box<Space>,
    },
    /// The operation takes a pair `[a -> b]` apart, and the space has none in that place.
    #[error("the space {0} does not hold a wrapped pair where one is needed")]
    NotWrapped(Box<Space>),
    /// A parameter was to be given the name of another one.
    #[error("there is a parameter `{0}` already")]
    NameTaken(Name),
    /// The search was given up. Nothing is known about the answer.
    #[error("the budget of steps is spent")]
    BudgetSpent,
    /// An optimum, or a finite set, was asked for and there is none.
    #[error("the set is unbounded")]
    Unbounded,
    /// A function was asked for and the map relates some input to several outputs.
    #[error("the map is not single-valued")]
    NotSingleValued,
    /// The result would not be quasi-affine, as with a product of two variables.
    #[error("the result is not quasi-affine")]
    NotAffine,
    /// An existential variable has no explicit form; `compute_divs` gives it one.
    #[error("an existential variable is not a known floor division")]
    UnknownDivision,
    /// A union was expected to have members in exactly one space.
    #[error("the union does not live in exactly one space")]
    NotOneSpace,
}

impl Error {
    /// The error for two spaces that do not fit together.
    #[cold]
    pub fn mismatch(left: &Space, right: &Space) -> Self {
        Self::SpaceMismatch { left: Box::new(left.clone()), right: Box::new(right.clone()) }
    }
}

/// The line and the column in characters, both from 1, of the place in a text that follows `before`.
/// A line ends in LF, CRLF or CR.
pub fn place_after(before: &str) -> (usize, usize) {
    let n_line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
    let column = before.chars().rev().take_while(|letter| !matches!(letter, '\n' | '\r')).count();
    (1 + n_line_ends, 1 + column)
}
