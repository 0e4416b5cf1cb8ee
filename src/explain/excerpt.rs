//! Pieces of the source, with enough around them to be shown.

use motzkin_ir::Span;

use crate::{Location, Source};

/// The most characters that are kept of a line. Generated files may have all nests on one.
const MAX_WIDTH: usize = 500;

/// What is kept begins a multiple of this many characters into the line, so that pieces that are
/// close together are mostly shown with the same part of it.
const STRIDE: u32 = 300;

/// A piece of the source, with enough around it to be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// Where it begins.
    pub location: Location,
    /// The number of the line on which it ends.
    pub last_line: u32,
    /// Its text, as far as that is on the first line.
    pub text: String,
    /// That line, from `first_column` on and up to 500 characters.
    pub line: String,
    /// The column at which `line` begins. It is 1 unless the line is very long.
    pub first_column: u32,
}

impl Excerpt {
    pub(super) fn of(source: &impl Source, span: Span) -> Self {
        let (location, whole) = (source.locate(span), source.text(span));
        let last_line = location.line + whole.lines().count().saturating_sub(1) as u32;
        let text = whole.lines().next().unwrap_or_default().trim_end().to_owned();
        let first_column = 1 + location.column.saturating_sub(1) / STRIDE * STRIDE;
        let line =
            source.line(span).chars().skip(first_column as usize - 1).take(MAX_WIDTH).collect();
        Self { location, last_line, text, line, first_column }
    }

    /// A place whose text is not known.
    pub(super) fn blank(location: Location) -> Self {
        let (text, line) = Default::default();
        Self { last_line: location.line, location, text, line, first_column: 1 }
    }
}
