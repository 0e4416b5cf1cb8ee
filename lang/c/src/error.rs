//! Why a file cannot be read, and the limits of the reader.

use motzkin_ir::Span;

use crate::Location;

/// A fault in the input. It displays as `file:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct Error {
    /// Where it stands.
    pub location: Location,
    /// What is wrong.
    pub problem: Problem,
}

/// The kinds of fault in the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// The grammar needs something else here.
    #[error("expected {expected}, found {found}")]
    Syntax {
        /// What may stand here.
        expected: String,
        /// What does.
        found: String,
    },
    /// A bracket, comment, conditional or macro call that has no end.
    #[error("{0} is never closed")]
    Unclosed(String),
    /// A closing bracket or a directive that belongs to nothing.
    #[error("{0} matches nothing before it")]
    Unmatched(String),
    /// A constant that is not well formed.
    #[error("`{0}` is not a valid constant")]
    Constant(String),
    /// A directive that is unknown or not well formed, or a wrong use of a macro.
    #[error("{0}")]
    Preprocessor(String),
    /// An `#include` of a file that is in none of the directories.
    #[error("cannot find the header `{0}`; name its directory with -I")]
    MissingHeader(String),
    /// The input is too large or too deep.
    #[error("{} exceeds the limit of {}", .0.what(), .0.value())]
    Limit(Limit),
}

/// What the reader bounds, so that time, memory and stack are bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The bytes of all files, counted each time that they are included.
    Bytes,
    /// The tokens after preprocessing.
    Tokens,
    /// The tokens of all function bodies that are read.
    Code,
    /// The files that include one another.
    IncludeDepth,
    /// The tokens that macros copy and produce.
    Expansion,
    /// The nesting of statements, brackets, declarators and macro arguments.
    Nesting,
    /// The operators on a path from the root of an expression.
    ExpressionDepth,
}

impl Limit {
    /// The most that is accepted.
    pub const fn value(self) -> usize {
        match self {
            Self::Bytes => 1 << 26,
            Self::Tokens => 1 << 21,
            Self::Code => 1 << 20,
            Self::IncludeDepth => 200,
            Self::Expansion => 1 << 24,
            Self::Nesting => 128,
            Self::ExpressionDepth => 400,
        }
    }

    const fn what(self) -> &'static str {
        match self {
            Self::Bytes => "the number of bytes read",
            Self::Tokens => "the number of tokens",
            Self::Code => "the number of tokens in functions",
            Self::IncludeDepth => "the depth of includes",
            Self::Expansion => "the number of tokens in macro expansions",
            Self::Nesting => "the nesting",
            Self::ExpressionDepth => "the depth of the expression",
        }
    }

    /// Fails if `amount` is beyond the limit.
    pub(crate) fn check(self, amount: usize, span: Span) -> Result<()> {
        if amount > self.value() { Err(Problem::Limit(self).at(span)) } else { Ok(()) }
    }
}

/// An [`Error`] whose line and column have not been looked up.
#[derive(Debug)]
pub(crate) struct Fault {
    pub span: Span,
    pub problem: Problem,
}

/// The fault is boxed to keep the frames of recursive descent small.
pub(crate) type Result<T> = std::result::Result<T, Box<Fault>>;

impl Problem {
    pub(crate) fn at(self, span: Span) -> Box<Fault> {
        Box::new(Fault { span, problem: self })
    }
}
