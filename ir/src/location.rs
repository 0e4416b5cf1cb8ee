//! Lines and columns, for readers of text files. A line ends in LF, CRLF or CR.

use std::{
    fmt,
    path::{Path, PathBuf},
    string::String,
    vec::Vec,
};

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

/// The offsets at which the lines of a text begin.
#[derive(Debug)]
pub struct Lines(Vec<usize>);

impl Lines {
    /// The offset of the first line, which follows any byte-order mark.
    pub fn first_start(text: &[u8]) -> usize {
        text.len() - text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).len()
    }

    /// Finds the lines.
    pub fn of(text: &[u8]) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text);
        let ends = ends.filter(|&at| !text[at..].starts_with(b"\r\n"));
        Self([Self::first_start(text)].into_iter().chain(ends.map(|at| at + 1)).collect())
    }

    /// The number of the line that holds `offset`, and that line's text up to `offset`.
    pub fn before<'t>(&self, text: &'t [u8], offset: u32) -> (u32, &'t [u8]) {
        let offset = (offset as usize).clamp(self.0[0], text.len());
        let line = self.0.partition_point(|&start| start <= offset);
        (line as u32, &text[self.0[line - 1]..offset])
    }

    /// The place of `offset` in the text.
    pub fn locate(&self, path: &Path, text: &[u8], offset: u32) -> Location {
        let (line, before) = self.before(text, offset);
        let column = String::from_utf8_lossy(before).chars().count() as u32 + 1;
        Location { path: path.into(), line, column }
    }
}
