//! Why a statement fails, and where.

use std::io;

use super::Value;

/// A failed statement.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}:{column}: {reason}")]
pub struct Error {
    /// The name of the script.
    pub file: String,
    /// The line of the token at fault, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
    /// What is wrong there.
    pub reason: Box<Reason>,
}

/// What is wrong with a statement.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The text is not in the language.
    #[error("{0}")]
    Syntax(String),
    /// A variable has no value.
    #[error("`{0}` is not defined")]
    Undefined(String),
    /// An operator of `iscc` that takes or gives a quasi-polynomial.
    #[error("{0} is not supported: it needs quasi-polynomials")]
    Unsupported(String),
    /// The operator has no meaning for values of these types.
    #[error("`{operator}` does not apply to {types}")]
    Operands {
        /// The operator as it was written.
        operator: String,
        /// The types of its operands, in words.
        types: String,
    },
    /// A list has no item at that position.
    #[error("the list has {0} items, numbered from 0")]
    NoSuchItem(usize),
    /// `assert` was given `False`.
    #[error("the assertion failed")]
    AssertionFailed,
    /// Something is beyond a limit of the calculator.
    #[error("{0} is beyond the calculator's limit")]
    TooLarge(&'static str),
    /// A file cannot be read or written.
    #[error("{path}: {error}")]
    File {
        /// The file as the script names it.
        path: String,
        /// What the system reports.
        error: io::Error,
    },
    /// A result cannot be printed.
    #[error("cannot print the result: {0}")]
    Output(io::Error),
    /// The file given to `read` holds no value.
    #[error(transparent)]
    InFile(Box<Error>),
    /// The file given to `parse_file` is not C.
    #[error(transparent)]
    NotC(#[from] motzkin_c::Error),
    /// The file given to `parse_file` has no nest that can be modelled.
    #[error("{0}")]
    NoNest(String),
    /// An operation on sets has no answer.
    #[error(transparent)]
    Sets(#[from] motzkin_presburger::Error),
    /// There is no schedule.
    #[error(transparent)]
    NoSchedule(#[from] motzkin_schedule::scheduler::ScheduleError),
    /// There are no loops for a schedule.
    #[error(transparent)]
    NoCode(#[from] motzkin_codegen::Error),
}

impl Reason {
    pub(super) fn operands<'v>(
        operator: &str,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Self {
        let types: Vec<_> = values.into_iter().map(Value::type_in_words).collect();
        Self::Operands { operator: operator.into(), types: types.join(" and ") }
    }
}

/// A reason with its byte offset in a script.
#[derive(Debug)]
pub(super) struct Fault {
    offset: usize,
    reason: Box<Reason>,
}

impl Fault {
    pub fn new(offset: usize, reason: Reason) -> Self {
        Self { offset, reason: Box::new(reason) }
    }

    pub fn located(self, file: &str, text: &str) -> Error {
        let (line, column) = motzkin_presburger::place_after(&text[..self.offset]);
        Error { file: file.into(), line, column, reason: self.reason }
    }
}
