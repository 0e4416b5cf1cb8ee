//! What the pipeline needs of a file in any language.

mod c;
mod llvm;

use std::{borrow::Cow, error::Error, path::Path};

pub use motzkin_ir::Location;

use motzkin_ir::{Program, Replacement, Span};

use crate::steering::Request;

/// A file that has been read: its loop program, and the text to splice new code into.
pub trait Source: Sync {
    /// The text that goes around one nest.
    type Splice: Send;

    /// The functions that were understood.
    fn program(&self) -> &Program;

    /// Prints a replacement, or says why it cannot stand at its place.
    fn render(&self, replacement: &Replacement) -> Result<Self::Splice, Refusal>;

    /// The main file with the splices in place.
    fn write(&self, splices: &[Self::Splice]) -> Vec<u8>;

    /// Where a span of the program begins.
    fn locate(&self, span: Span) -> Location;

    /// The text of a span; empty if the span is not of this source.
    fn text(&self, span: Span) -> Cow<'_, str>;

    /// The line on which a span begins, without its end.
    fn line(&self, span: Span) -> Cow<'_, str> {
        let margin = " ".repeat(self.locate(span).column.saturating_sub(1) as usize);
        (margin + self.text(span).lines().next().unwrap_or_default()).into()
    }

    /// What the user asks for particular nests, the most specific last.
    fn requests(&self) -> Vec<Request> {
        Vec::new()
    }

    /// The files on which the output depends, the main one first.
    fn files(&self) -> impl Iterator<Item = &Path>;

    /// The parts of the main file that are missing from the program, each with the reason.
    fn unread(&self) -> Vec<(Location, String)> {
        Vec::new()
    }
}

/// A replacement that a [`Source`] cannot write safely.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// What stands in the way: the language's own error, to which it can be downcast.
    pub reason: Box<dyn Error + Send + Sync>,
    /// Where that is, or else the nest.
    pub span: Span,
}
