//! What a comparison of old and new code finds.

use std::fmt;

use motzkin_ir::interpret::{Fault, Value};

/// The calls in which the new code did what the source does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them; at least one.
    pub n_calls: u32,
    /// Those in which arrays overlap.
    pub n_overlapping: u32,
    /// For each replacement, those in which its check passed and its loops ran.
    pub n_new: Vec<u32>,
}

/// Why the new code is not shown to be right.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Doubt {
    /// It is wrong.
    #[error(transparent)]
    Mismatch(Box<Mismatch>),
    /// The source stops in every call; this is the first reason.
    #[error("{0}")]
    CannotRun(Fault),
}

/// A call in which the new code does something else than the source.
#[derive(Clone, Debug, thiserror::Error)]
#[error("for {call}, {difference}")]
pub struct Mismatch {
    /// The integer arguments, and the pointers that point into another's array.
    pub call: String,
    /// The first thing that differs.
    pub difference: Difference,
}

/// What the new code does wrong.
#[derive(Clone, Debug)]
pub enum Difference {
    /// It touches memory that is not known to be there.
    Stray(String),
    /// It does something else that has no meaning, or does not end.
    Fault(Fault),
    /// It runs to its end, where the source panics or aborts.
    NoPanic,
    /// A place gets another value. `None` stands for none at all.
    Value {
        /// An element, or the result.
        place: String,
        /// What the source puts there.
        expected: Option<Value>,
        /// What the new code puts there.
        found: Option<Value>,
    },
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: &Option<Value>| match value {
            Some(Value::Int(value)) => value.to_string(),
            Some(Value::Float(value)) => format!("{value:?}"),
            None => "nothing".into(),
        };
        match self {
            Self::Stray(place) => write!(f, "the new code touches {place}, which may not exist"),
            Self::Fault(fault) => write!(f, "the new code stops: {fault}"),
            Self::NoPanic => f.write_str("the source panics, and the new code does not"),
            Self::Value { place, expected, found } => {
                write!(f, "{place} gets {} and should get {}", show(found), show(expected))
            }
        }
    }
}
