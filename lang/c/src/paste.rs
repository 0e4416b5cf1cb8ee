//! Puts headers that have loops in place of their `#include`s, since only the main file is rewritten.
//!
//! Sources that are made from templates include one file several times, under different macros. Each
//! inclusion gets a copy of its own, between `#line` directives that keep all names and numbers.

use std::path::Path;

use hashbrown::HashSet;
use motzkin_ir::{Span, Stmt, StmtKind};

use crate::{
    Error, Unit,
    link::link,
    relocate,
    source::{Origin, Source},
    token::Tokens,
    trace::Included,
    unit::read_source,
};

/// A header with one of these words may mean something else in a main file.
const SIGNS_OF_A_FIXED_PLACE: [&str; 4] =
    ["include_next", "system_header", "__INCLUDE_LEVEL__", "__BASE_FILE__"];

impl Unit {
    /// The unit with the user's headers pasted into its main file, if any has `least_depth` loops
    /// around each other in a function that is used. Places are still given in the files themselves.
    ///
    /// The new text is meant to be compiled from an empty folder. So the main file must have been
    /// [relocated](relocate), and `beside` does the same for the names in a header, given its path.
    /// A header that cannot be moved stays where it is.
    ///
    /// # Errors
    ///
    /// If the new text is beyond a [`Limit`](crate::Limit).
    pub fn with_headers_pasted(
        &self,
        least_depth: usize,
        beside: impl Fn(&Path, &str) -> Option<String>,
    ) -> Result<Option<Self>, Error> {
        let wanted = self.functions_with_included_loops(least_depth);
        if wanted.is_empty() {
            return Ok(None);
        }
        let main = &self.sources[0];
        let text = Paster { unit: self, wanted, beside: &beside }.file(0, None);
        let Some(text) = text.filter(|text| text[..] != main.bytes[main.text_start()..]) else {
            return Ok(None);
        };
        let source =
            Source { is_pasted: true, ..Source::new(main.path.clone(), text, Origin::User) };
        read_source(source, &self.options, &self.others, link).map(Some)
    }

    /// The tokens of each such function, in order.
    fn functions_with_included_loops(&self, least_depth: usize) -> Vec<Tokens> {
        let is_included_nest = &mut |stmt: &Stmt| {
            stmt.span.file != 0
                && matches!(stmt.kind, StmtKind::Loop(_))
                && depth(stmt) >= least_depth
        };
        let functions = self.lowered.program.functions.iter().zip(&self.lowered.functions);
        let mut functions: Vec<_> = functions
            .filter(|it| it.0.body.iter().any(|stmt| stmt.any(is_included_nest)))
            .collect();
        if !functions.is_empty() {
            let named = self.names.named_in(&(0..self.text.tokens.len()));
            let used: HashSet<_> = named.map(|id| self.names.declarations[id].name).collect();
            let private = self.private_functions();
            functions.retain(|(function, _)| {
                let name = self.text.symbols.find(function.name.as_bytes());
                name.is_some_and(|name| used.contains(&name) || !private.contains(&name))
            });
        }
        functions.into_iter().map(|(_, own)| own.tokens.clone()).collect()
    }
}

/// The most loops around a part of the statement, where a call may have one.
fn depth(stmt: &Stmt) -> usize {
    let inner = stmt.blocks().into_iter().flatten().map(depth).max().unwrap_or(0);
    inner + usize::from(matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::Call { .. }))
}

struct Paster<'a> {
    unit: &'a Unit,
    /// The functions whose text is to be in the main file, in order.
    wanted: Vec<Tokens>,
    beside: &'a dyn Fn(&Path, &str) -> Option<String>,
}

impl Paster<'_> {
    /// The text of the main file or of an inclusion, with the wanted headers in it.
    fn file(&self, file: u32, inclusion: Option<usize>) -> Option<Vec<u8>> {
        let (source, all) = (&self.unit.sources[file as usize], &self.unit.text.trace.included);
        let mut edits: Vec<(Span, Vec<u8>)> = Vec::new();
        for (position, header) in all.iter().enumerate().filter(|it| it.1.parent == inclusion) {
            edits.extend(self.header(position, source).map(|text| (header.directive, text)));
        }
        let starts: Vec<u32> = edits.iter().map(|(span, _)| span.start).collect();
        for end in self.unit.text.trace.ends_of_groups_around(file, &starts) {
            let marker = line_directive(source.line_before(end).0, &source.path)?;
            edits.push((Span { file, start: end, end }, [b"\n", &marker[..]].concat()));
        }
        edits.extend(inclusion.and_then(|own| all[own].pragma_once).map(|it| (it, Vec::new())));
        edits.sort_by_key(|(span, _)| span.start);

        let beside = |name: &str| (self.beside)(&source.path, name);
        let (mut text, mut copied) = (Vec::new(), source.text_start());
        for (span, replacement) in edits {
            text.extend(relocate(&source.bytes[copied..span.start as usize], beside).ok()?);
            text.extend(replacement);
            copied = span.end as usize;
        }
        text.extend(relocate(&source.bytes[copied..], beside).ok()?);
        Some(text)
    }

    /// What takes the place of a directive in `outer`, if its header is wanted and can be moved.
    fn header(&self, position: usize, outer: &Source) -> Option<Vec<u8>> {
        let Included { file, directive, tokens, is_movable, .. } =
            &self.unit.text.trace.included[position];
        let next = self.wanted.get(self.wanted.partition_point(|it| it.end <= tokens.start))?;
        if !is_movable || tokens.is_empty() || tokens.end <= next.start {
            return None;
        }
        let source = &self.unit.sources[*file as usize];
        let has = |word: &str| memchr::memmem::find(&source.bytes, word.as_bytes()).is_some();
        if SIGNS_OF_A_FIXED_PLACE.into_iter().any(has) {
            return None;
        }
        let start = line_directive(1, &source.path)?;
        let end = line_directive(outer.line_before(directive.end).0, &outer.path)?;
        // The second line end is for a header that ends in a backslash.
        Some([start, self.file(*file, Some(position))?, b"\n\n".to_vec(), end].concat())
    }
}

/// `None` if the path cannot stand as it is between quotes.
fn line_directive(line: u32, path: &Path) -> Option<Vec<u8>> {
    let is_odd = |letter: char| letter.is_control() || "\"\\?".contains(letter);
    let path = path.to_str().filter(|path| !path.contains(is_odd))?;
    Some(format!("#line {line} \"{path}\"\n").into_bytes())
}
