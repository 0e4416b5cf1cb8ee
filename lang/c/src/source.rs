//! The files that were read, and places in them.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use motzkin_ir::{Lines, Location, Span};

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
    /// Whether it is a main file with headers pasted into it. Its `#line`s then say where its text
    /// is from, and nothing lies beside it.
    pub is_pasted: bool,
    pub lines: OnceLock<Lines>,
}

impl Source {
    pub fn new(path: PathBuf, bytes: Vec<u8>, origin: Origin) -> Self {
        Self { path, bytes: Arc::new(bytes), origin, is_pasted: false, lines: OnceLock::new() }
    }

    /// The offset of the text, which follows any byte-order mark.
    pub fn text_start(&self) -> usize {
        Lines::first_start(&self.bytes)
    }

    /// The number of the line that holds `offset`, and that line's text up to `offset`.
    pub fn line_before(&self, offset: u32) -> (u32, &[u8]) {
        self.lines().before(&self.bytes, offset)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::of(&self.bytes))
    }

    /// The line that holds `offset`, without its end.
    pub fn line_at(&self, offset: u32) -> &[u8] {
        let offset = (offset as usize).clamp(self.text_start(), self.bytes.len());
        let rest = &self.bytes[offset - self.line_before(offset as u32).1.len()..];
        &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
    }

    pub fn locate(&self, span: Span) -> Location {
        self.lines().locate(&self.path, &self.bytes, span.start)
    }
}
