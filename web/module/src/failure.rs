//! Errors, and their way to JavaScript.
//!
//! An export that returned a `Result` would return several values, which costs engines more than a
//! small operation takes. So it reports its failure by a call, and returns a dummy.

use std::fmt::Display;

use motzkin_presburger::Error;
use wasm_bindgen::prelude::*;

// The path is from the generated bindings.
#[wasm_bindgen(raw_module = "../../src/error.ts")]
extern "C" {
    fn reportFailure(kind: &str, reason: &str, line: u32, column: u32, file: &str);
}

pub type Result<T> = std::result::Result<T, Box<Failure>>;

pub struct Failure {
    /// One of `ErrorKind` in `error.ts`.
    kind: &'static str,
    reason: String,
    /// Zero if there is no place.
    line: u32,
    column: u32,
    /// Empty if the text is no file.
    file: String,
}

/// The result of an export's `work`.
pub fn answer<T: Default>(work: impl FnOnce() -> Result<T>) -> T {
    work().unwrap_or_else(|failure| {
        failure.report();
        T::default()
    })
}

impl Failure {
    /// A failure with no place.
    pub fn new(kind: &'static str, reason: &dyn Display) -> Box<Self> {
        Box::new(Self { kind, reason: reason.to_string(), line: 0, column: 0, file: String::new() })
    }

    /// A failure at a place in a source file.
    #[cfg(feature = "loops")]
    pub fn at(kind: &'static str, reason: &dyn Display, place: &motzkin::Location) -> Box<Self> {
        let (line, column, file) = (place.line, place.column, place.path.display().to_string());
        Box::new(Self { line, column, file, ..*Self::new(kind, reason) })
    }

    #[inline(never)]
    #[allow(clippy::boxed_local, reason = "the box is freed here, not in every export")]
    fn report(self: Box<Self>) {
        reportFailure(self.kind, &self.reason, self.line, self.column, &self.file);
    }
}

impl From<Error> for Box<Failure> {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Parse { line, column, message } => {
                let (line, column) = (*line as u32, *column as u32);
                return Self::new(Failure { line, column, ..*Failure::new("syntax", message) });
            }
            Error::BudgetSpent => "budget",
            Error::Unbounded => "unbounded",
            Error::SpaceMismatch { .. } | Error::NotWrapped(_) | Error::NotOneSpace => "space",
            _ => "invalid",
        };
        Failure::new(kind, &error)
    }
}
