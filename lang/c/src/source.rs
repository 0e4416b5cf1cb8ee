//! The files that were read, and places in them.

use std::{
    fmt,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use motzkin_ir::Span;

/// The byte-order mark of UTF-8.
const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A place in a file. It displays as `path:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as it was named or found.
    pub path: PathBuf,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// Who wrote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    CommandLine,
    System,
    BuiltIn,
}

impl Origin {
    /// Whether the file means the same under any `-D` options.
    pub fn is_trusted(self) -> bool {
        matches!(self, Self::System | Self::BuiltIn)
    }
}

/// A file; [`Span::file`] is its position in the list of files.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub bytes: Arc<Vec<u8>>,
    pub origin: Origin,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: PathBuf, bytes: Vec<u8>, origin: Origin) -> Self {
        Self { path, bytes: Arc::new(bytes), origin, line_starts: OnceLock::new() }
    }

    /// The offset of the text, which follows any byte-order mark.
    pub fn text_start(&self) -> usize {
        if self.bytes.starts_with(BOM) { BOM.len() } else { 0 }
    }

    /// The number of the line that holds `offset`, and that line's text up to `offset`.
    pub fn line_before(&self, offset: u32) -> (u32, &[u8]) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', &self.bytes);
            let ends = ends.filter(|&at| !self.bytes[at..].starts_with(b"\r\n"));
            std::iter::once(self.text_start()).chain(ends.map(|at| at + 1)).collect()
        });
        let offset = (offset as usize).clamp(self.text_start(), self.bytes.len());
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, &self.bytes[starts[line - 1]..offset])
    }

    /// The line that holds `offset`, without its end.
    pub fn line_at(&self, offset: u32) -> &[u8] {
        let offset = (offset as usize).clamp(self.text_start(), self.bytes.len());
        let rest = &self.bytes[offset - self.line_before(offset as u32).1.len()..];
        &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
    }

    pub fn locate(&self, span: Span) -> Location {
        let (line, before) = self.line_before(span.start);
        let column = String::from_utf8_lossy(before).chars().count() as u32 + 1;
        Location { path: self.path.clone(), line, column }
    }
}
