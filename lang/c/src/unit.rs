//! A file that has been read.

use std::{
    borrow::Cow,
    fmt,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use hashbrown::HashSet;
use motzkin_ir::{Program, Span};

use crate::{
    Error, Limit, Location, Options,
    error::Fault,
    link::{Link, Linked, link},
    lower::{Lowered, lower},
    parse::parse,
    preprocess::{Text, preprocess},
    scope::Names,
    source::{Origin, Source},
    syntax::Tree,
    token::Symbol,
};

/// A C file with all that it includes: its loop program, and the text to splice new code into.
pub struct Unit {
    pub(crate) options: Options,
    /// The files whose functions it may inline.
    pub(crate) others: Vec<PathBuf>,
    /// The main file is first.
    pub(crate) sources: Vec<Source>,
    pub(crate) text: Text,
    pub(crate) names: Names,
    pub(crate) lowered: Lowered,
    /// The functions of linked files that this one calls.
    pub(crate) links: Vec<Link>,
    /// A hash of all that decides what its functions mean, once that is needed.
    pub(crate) fingerprint: OnceLock<u64>,
    pub(crate) private_functions: OnceLock<HashSet<Symbol>>,
    /// What generated names begin with. No name in the source does, in either case.
    pub(crate) prefix: String,
    /// The sources before those of linked files.
    n_own_sources: usize,
    unread: Vec<Error>,
}

/// Reads `bytes` as the C file at `path`, beside which its quoted headers are looked for.
///
/// # Errors
///
/// If a directive or ordinary code is not well formed, a header is missing, or the file is beyond
/// a [`Limit`]. Code that is merely not understood is passed over; see [`Unit::unread`].
pub fn read(path: &Path, bytes: &[u8], options: &Options) -> Result<Unit, Error> {
    read_source(main_source(path, bytes), options, &[], |_, _, _, _, _| Linked::default())
}

/// Like [`read`], and loops may inline the functions of the `others`, which are read with the same
/// options. New code that does so runs only if the program has the function's
/// [`Witness`](crate::Witness).
///
/// # Errors
///
/// Those of [`read`]. Another file that cannot be read is passed over.
pub fn read_linked(
    path: &Path,
    bytes: &[u8],
    options: &Options,
    others: &[PathBuf],
) -> Result<Unit, Error> {
    read_source(main_source(path, bytes), options, others, link)
}

fn main_source(path: &Path, bytes: &[u8]) -> Source {
    let kept = &bytes[..bytes.len().min(Limit::Bytes.value())];
    Source::new(path.to_owned(), kept.to_vec(), Origin::User)
}

/// `link` is a parameter, so that a program with no other files does not carry its code.
pub(crate) fn read_source(
    main: Source,
    options: &Options,
    others: &[PathBuf],
    link: fn(&Tree, &Text, &Options, &[PathBuf], &mut Vec<Source>) -> Linked,
) -> Result<Unit, Error> {
    let mut sources = vec![main];
    let parsed = preprocess(&mut sources, options)
        .and_then(|text| Ok((parse(&text, &sources, options)?, text)));
    let locate = |Fault { span, problem }| Error {
        location: sources[span.file as usize].locate(span),
        problem,
    };
    let (mut tree, text) = parsed.map_err(|fault| locate(*fault))?;
    let unread = std::mem::take(&mut tree.unread).into_iter().map(locate).collect();
    let n_own_sources = sources.len();
    let Linked { callees, functions, links } = link(&tree, &text, options, others, &mut sources);
    let mut lowered = lower(&mut tree, &text, options, callees);
    lowered.program.functions.extend(functions);
    let prefix = text.symbols.unused_prefix();
    Ok(Unit {
        options: options.clone(),
        others: others.to_vec(),
        sources,
        text,
        names: tree.names,
        lowered,
        links,
        fingerprint: OnceLock::new(),
        private_functions: OnceLock::new(),
        prefix,
        n_own_sources,
        unread,
    })
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Unit");
        fields
            .field("path", &self.sources[0].path)
            .field("unread", &self.unread)
            .finish_non_exhaustive()
    }
}

impl Unit {
    /// The functions that were understood, but for those in system headers.
    pub fn program(&self) -> &Program {
        &self.lowered.program
    }

    /// Why each declaration or function that is missing from the program was passed over.
    pub fn unread(&self) -> &[Error] {
        &self.unread
    }

    /// Where a span of the program begins.
    pub fn locate(&self, span: Span) -> Location {
        let source = self.sources.get(span.file as usize).unwrap_or(&self.sources[0]);
        let location = source.locate(span);
        match self.text.trace.renumbering(span.file, location.line).filter(|_| source.is_pasted) {
            Some(it) => Location {
                path: it.name.clone().map_or(location.path, PathBuf::from),
                line: it.number_of(location.line),
                ..location
            },
            None => location,
        }
    }

    /// The source text of a span; empty if the span is not of this unit.
    pub fn text(&self, span: Span) -> Cow<'_, str> {
        let source = self.sources.get(span.file as usize);
        let bytes = source.and_then(|it| it.bytes.get(span.start as usize..span.end as usize));
        String::from_utf8_lossy(bytes.unwrap_or_default())
    }

    /// The line on which a span begins, without its end.
    pub fn line(&self, span: Span) -> Cow<'_, str> {
        let source = self.sources.get(span.file as usize).unwrap_or(&self.sources[0]);
        String::from_utf8_lossy(source.line_at(span.start))
    }

    /// The files on which the output depends, the main one first.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        paths_on_disk(&self.sources)
    }

    /// Those of the [files](Self::files) that are linked, or are read for a linked one.
    pub fn linked_files(&self) -> impl Iterator<Item = &Path> {
        paths_on_disk(&self.sources[self.n_own_sources..])
    }
}

fn paths_on_disk(sources: &[Source]) -> impl Iterator<Item = &Path> {
    let is_real = |source: &&Source| matches!(source.origin, Origin::User | Origin::System);
    sources.iter().filter(is_real).map(|source| source.path.as_path())
}
