//! Finds, opens and closes files.

use std::path::{Path, PathBuf};

use motzkin_ir::Span;

use super::{Preprocessor, malformed};
use crate::{
    Limit, Problem,
    error::Result,
    headers,
    lexer::Lexer,
    source::{Origin, Source},
    token::{Class, Token},
    trace::Included,
};

/// A file that is being read.
pub(super) struct Inclusion {
    pub lexer: Lexer,
    pub trusted: bool,
    /// The offset of its first token, or of that of the last header that is pasted into it.
    pub first_token: u32,
    /// How many conditionals were open before it.
    pub n_outer_conditionals: usize,
    /// Its position in `Trace::included`, if it has one.
    pub recorded: Option<usize>,
    found: Found,
}

/// A file, and the position in the search path at which `#include_next` goes on from it.
#[derive(Clone, Copy)]
pub(super) struct Found {
    file: u32,
    next_dir: usize,
}

/// The operand of `#include`.
pub(super) struct HeaderName {
    name: String,
    quoted: bool,
}

impl Preprocessor<'_> {
    pub(super) fn file(&mut self) -> &mut Inclusion {
        self.open_files.last_mut().expect("a file is open")
    }

    fn with_lexer<T>(&mut self, read: impl FnOnce(&mut Lexer, &mut super::Symbols) -> T) -> T {
        read(&mut self.open_files.last_mut().expect("a file is open").lexer, &mut self.symbols)
    }

    pub(super) fn lex(&mut self) -> Token {
        self.with_lexer(Lexer::next)
    }

    pub(super) fn peek(&mut self) -> Token {
        self.with_lexer(Lexer::peek)
    }

    pub(super) fn lex_on_line(&mut self) -> Option<Token> {
        self.with_lexer(Lexer::next_on_line)
    }

    /// Opens the main file, behind the predefined macros and the command line's.
    pub(super) fn open_main_file(&mut self) -> Result<()> {
        let defines = self.options.defines.iter().map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {name} {value}")
        });
        let undefines = self.options.undefines.iter().map(|name| format!("#undef {name}"));
        let forced = self.options.forced_includes.iter().map(|name| format!("#include \"{name}\""));
        // As in compilers, an option ends with its first line. The comment keeps a final backslash
        // from joining it to the next option.
        let line =
            |text: String| format!("{} /**/\n", text.split(['\n', '\r']).next().unwrap_or(""));
        let options = defines.chain(undefines).chain(forced);
        let command_line = options.map(line).collect::<String>().into_bytes();
        let predefined = headers::predefined(self.options).into_bytes();
        self.sources.push(Source::new("<command line>".into(), command_line, Origin::CommandLine));
        self.sources.push(Source::new("<built in>".into(), predefined, Origin::BuiltIn));
        (0..3).try_for_each(|file| self.open(Found { file, next_dir: 0 }, Span::default()))
    }

    fn open(&mut self, found: Found, span: Span) -> Result<()> {
        let source = &self.sources[found.file as usize];
        // Even an empty file takes time to open.
        self.n_bytes += source.bytes.len() + 512;
        Limit::Bytes.check(self.n_bytes, span)?;
        Limit::IncludeDepth.check(self.open_files.len(), span)?;
        let mut lexer = Lexer::new(found.file, source);
        self.open_files.push(Inclusion {
            first_token: lexer.peek(&mut self.symbols).span.start,
            lexer,
            trusted: source.origin.is_trusted(),
            n_outer_conditionals: self.conditionals.len(),
            recorded: None,
            found,
        });
        Ok(())
    }

    pub(super) fn close_file(&mut self) -> Result<()> {
        let file = self.open_files.pop().expect("a file is open");
        if let Some(own) = file.recorded {
            self.trace.included[own].tokens.end = self.output.len();
        }
        if let Some(span) = file.lexer.open_comment {
            return Err(Problem::Unclosed("the comment".to_owned()).at(span));
        }
        match self.conditionals.get(file.n_outer_conditionals) {
            Some(open) => Err(Problem::Unclosed("the conditional".to_owned()).at(open.span)),
            None => Ok(()),
        }
    }

    /// Carries out `#include`, or with `later_only`, `#include_next`.
    pub(super) fn include(&mut self, line: &[Token], later_only: bool, span: Span) -> Result<()> {
        let header = self.header_name(line, span)?;
        let Some(found) = self.find_header(&header, later_only) else {
            let is_optional = self.is_trusted(span) || headers::is_platform(&header.name);
            return if is_optional {
                Ok(())
            } else {
                Err(Problem::MissingHeader(header.name).at(span))
            };
        };
        let path = &self.sources[found.file as usize].path;
        let guarded = self.include_guards.get(&found.file).is_some_and(|&it| self.is_defined(it));
        if guarded {
            return Ok(());
        } else if !self.read_once.is_empty()
            && let Some(first) = self.read_once.get(&self.options.files.identity(path))
        {
            if let &Some(first) = first {
                self.trace.included[first].is_movable = false;
            }
            return Ok(());
        }
        let parent = self.file().recorded;
        self.open(found, span)?;
        let is_users = self.sources[found.file as usize].origin == Origin::User;
        if is_users && (span.file == 0 || parent.is_some()) {
            self.file().recorded = Some(self.trace.included.len());
            self.trace.included.push(Included {
                file: found.file,
                parent,
                directive: span,
                tokens: self.output.len()..self.output.len(),
                pragma_once: None,
                is_movable: true,
            });
        }
        Ok(())
    }

    pub(super) fn header_name(&mut self, line: &[Token], span: Span) -> Result<HeaderName> {
        let is_computed = line.first().is_some_and(|token| token.class == Class::Name);
        let line = if is_computed { self.expand_alone(line, span)? } else { line.to_vec() };
        match (line.first(), line.iter().position(|token| token.word() == ">")) {
            (Some(string), _) if string.class == Class::String => {
                let name = self.symbols.text(string.symbol).trim_matches('"').to_owned();
                Ok(HeaderName { name, quoted: true })
            }
            (Some(open), Some(close)) if open.word() == "<" => {
                Ok(HeaderName { name: self.symbols.spell(&line[1..close]), quoted: false })
            }
            _ => Err(malformed("the header's name must be \"file\" or <file>", span)),
        }
    }

    pub(super) fn find_header(&mut self, header: &HeaderName, later_only: bool) -> Option<Found> {
        let current = self.file().found;
        if header.quoted && !later_only {
            let Source { path, origin, is_pasted, .. } = &self.sources[current.file as usize];
            let beside = path.parent().unwrap_or(Path::new("")).join(&header.name);
            let origin = if *origin == Origin::CommandLine { Origin::User } else { *origin };
            let is_absolute = Path::new(&header.name).is_absolute();
            if (is_absolute || !is_pasted)
                && let Some(file) = self.load(beside, origin)
            {
                return Some(Found { file, ..current });
            }
            let mut paths = self.options.quote_dirs.iter().map(|dir| dir.join(&header.name));
            if let Some(file) = paths.find_map(|path| self.load(path, Origin::User)) {
                return Some(Found { file, next_dir: 0 });
            }
        }
        let user = self.options.include_dirs.iter().map(|dir| (dir, Origin::User));
        let system = self.options.system_include_dirs.iter().map(|dir| (dir, Origin::System));
        // As in gcc, naming a system directory with -I does not make it the user's.
        let user = user.filter(|(dir, _)| !self.options.system_include_dirs.contains(dir));
        let built_in = PathBuf::from(headers::DIRECTORY);
        let dirs: Vec<_> = user.chain(system).chain([(&built_in, Origin::BuiltIn)]).collect();
        let mut dirs =
            dirs.into_iter().enumerate().skip(if later_only { current.next_dir } else { 0 });
        dirs.find_map(|(position, (dir, origin))| {
            Some(Found { file: self.load(dir.join(&header.name), origin)?, next_dir: position + 1 })
        })
    }

    /// The number of the file at `path`, which is read at most once.
    fn load(&mut self, path: PathBuf, origin: Origin) -> Option<u32> {
        *self.known_paths.entry(path).or_insert_with_key(|path| {
            let bytes = match origin {
                Origin::BuiltIn => headers::find(path)?.into(),
                _ => self.options.files.read(path)?,
            };
            self.sources.push(Source::new(path.clone(), bytes, origin));
            Some(self.sources.len() as u32 - 1)
        })
    }
}
