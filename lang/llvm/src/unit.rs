//! A module that has been read.

use std::{
    borrow::Cow,
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use motzkin_ir::{FragmentId, Lines, Lowered, Program, Span};

use crate::{
    Error, Location, Problem, Unread,
    error::Fault,
    lift::{Lifted, lift},
    promises::Annotations,
    text::Module,
};

/// The first bytes of bitcode, bare and in Apple's wrapper.
const BITCODE: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

/// A module of LLVM IR: its loop program, and the text to splice new code into.
pub struct Unit {
    path: PathBuf,
    pub(crate) text: Arc<[u8]>,
    pub(crate) module: Module,
    pub(crate) lifted: Lifted,
    lines: OnceLock<Lines>,
    /// What generated names begin with. No name in the module does.
    pub(crate) prefix: OnceLock<String>,
}

/// Reads `bytes` as the textual IR in the file at `path`.
///
/// # Errors
///
/// If the text is bitcode, or its structure is broken: brackets, the names of instructions, the
/// ends of blocks, or names that are not defined just once. Types and dominance are not checked.
pub fn read(path: &Path, bytes: &[u8]) -> Result<Unit, Error> {
    let module = if BITCODE.iter().any(|magic| bytes.starts_with(magic)) {
        Err(Problem::Bitcode.at(0))
    } else if i32::try_from(bytes.len()).is_err() {
        Err(Problem::TooLarge.at(0))
    } else {
        Module::scan(bytes)
    };
    let mut module = module.map_err(|Fault { at, problem }| {
        let before = &bytes[..at as usize];
        Error { location: Lines::of(before).locate(path, before, at), problem }
    })?;
    let (mut lifted, text) = (lift(bytes, &mut module), Arc::<[u8]>::from(bytes));
    let promises = Annotations::new(text.clone(), std::mem::take(&mut module.metadata), &lifted);
    lifted.program.lowered = Some(Lowered::new(promises));
    let (lines, prefix) = (OnceLock::new(), OnceLock::new());
    Ok(Unit { path: path.to_owned(), text, module, lifted, lines, prefix })
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unit").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Unit {
    /// The functions that have loops, and those that they could inline.
    pub fn program(&self) -> &Program {
        &self.lifted.program
    }

    /// The functions whose loops were passed over, each with the reason.
    pub fn unread(&self) -> &[(Span, Unread)] {
        &self.lifted.unread
    }

    /// Where a span of the program begins.
    pub fn locate(&self, span: Span) -> Location {
        self.lines.get_or_init(|| Lines::of(&self.text)).locate(&self.path, &self.text, span.start)
    }

    /// The text of a span; empty if the span is not of this unit.
    pub fn text(&self, span: Span) -> Cow<'_, str> {
        let bytes = self.text.get(span.start as usize..span.end as usize);
        String::from_utf8_lossy(bytes.unwrap_or_default())
    }

    /// The text at which a fragment of the program begins.
    pub fn span_of(&self, fragment: FragmentId) -> Span {
        self.lifted
            .sites
            .get(fragment)
            .and_then(Option::as_ref)
            .map_or(Span::default(), |it| it.span)
    }

    /// The file that was read.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
