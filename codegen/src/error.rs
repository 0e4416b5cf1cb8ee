//! Why code could not be generated.

use alloc::{boxed::Box, string::String};

use motzkin_presburger::{Int, Space};

/// A result of this crate.
pub type Result<T> = core::result::Result<T, Error>;

/// Why code could not be generated.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An operation on sets failed, or the budget is spent.
    #[error(transparent)]
    Presburger(#[from] motzkin_presburger::Error),
    /// The loop program cannot express the code, or not without the risk of a wrong result.
    #[error("the new loops would have {0}")]
    Inexpressible(&'static str),
    /// A constant does not fit the loop program's integers.
    #[error("the constant {0} does not fit 64 bits")]
    ConstantTooLarge(Int),
    /// A loop would have no first iteration.
    #[error("the loop at depth {depth} has no lower bound")]
    NoLowerBound {
        /// The number of schedule dimensions around it.
        depth: usize,
    },
    /// A band gives no value to a statement that reaches it.
    #[error("a band member is not defined on the statement {0}")]
    Unscheduled(String),
    /// A set or function does not have one dimension for each value that it is applied to.
    #[error("{space} should have {expected} dimensions")]
    WrongDimension {
        /// Its space.
        space: Box<Space>,
        /// The number of outer band members, or of the statement's dimensions.
        expected: usize,
    },
    /// An option is none of `separate[d]`, `atomic[d]`, `unroll[d]` and `separation_class[[d] -> [c]]`.
    #[error("{0} is not an AST option")]
    UnknownOption(Box<Space>),
    /// A function has no value anywhere in the context.
    #[error("the function is defined nowhere")]
    Undefined,
    /// Nodes and band members nest too deeply.
    #[error("the schedule is nested more than {limit} deep")]
    TooDeep {
        /// The deepest nesting that is allowed.
        limit: usize,
    },
    /// Divisions nest so that an expression would be too long to write.
    #[error("an expression would have more than {limit} terms inside divisions")]
    TooManyDivisions {
        /// The largest number that is allowed.
        limit: u64,
    },
    /// There are too many parameters, or a statement has too many dimensions and divisions.
    #[error("there are more than {limit} variables")]
    TooManyVariables {
        /// The largest number that is allowed.
        limit: usize,
    },
}
