//! Tells the directives apart, and carries out pragmas.

use motzkin_ir::Span;

use super::{Preprocessor, definition::macro_name, malformed};
use crate::{
    error::Result,
    token::{Class, Token},
    trace::{Mark, MarkKind, Renumbering},
};

impl Preprocessor<'_> {
    /// Carries out the directive whose `#` was just read.
    pub(super) fn directive(&mut self, hash: Span) -> Result<()> {
        let Some(name) = self.lex_on_line() else { return Ok(()) };
        if self.file().trusted && self.symbols.bytes(name.symbol) == b"define" {
            self.current.depends_on_place = true;
            return self.define_lazily(hash);
        }
        let line = self.rest_of_line();
        let span = Span { end: line.last().unwrap_or(&name).span.end, ..hash };
        // A directive may stand among the arguments of a macro.
        let mut interrupted = std::mem::take(&mut self.current);
        interrupted.depends_on_place = true;
        if self.symbols.bytes(name.symbol) != b"pragma" {
            self.mark(MarkKind::Directive, span);
        }
        match self.symbols.bytes(name.symbol) {
            b"define" => self.define(line, span)?,
            b"undef" => self.bind(macro_name(&line, span)?, None),
            b"if" | b"ifdef" | b"ifndef" => self.open_conditional(name, &line, span)?,
            b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" => {
                self.continue_conditional(name, &line, span)?;
            }
            b"include" | b"import" => self.include(&line, false, span)?,
            b"include_next" => self.include(&line, true, span)?,
            b"pragma" => self.pragma(&line, span),
            b"error" => {
                return Err(malformed(format!("#error {}", self.symbols.spell(&line)), span));
            }
            b"line" => self.renumber(&line, span)?,
            b"warning" | b"ident" | b"sccs" => {}
            _ if name.class == Class::Number => self.renumber(&[name], span)?,
            _ => {
                let message = format!("{} is not a directive", self.symbols.describe(&name));
                return Err(malformed(message, name.span));
            }
        }
        self.current = interrupted;
        Ok(())
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let mut line = Vec::with_capacity(16);
        line.extend(std::iter::from_fn(|| self.lex_on_line()));
        line
    }

    /// Carries out `#line`. `__FILE__` is left as it is, since no nest that is changed can use it.
    fn renumber(&mut self, operands: &[Token], span: Span) -> Result<()> {
        let operands = self.expand_alone(operands, span)?;
        let text = |position: usize| operands.get(position).map(|it| self.symbols.text(it.symbol));
        let number = text(0).and_then(|number| number.parse().ok());
        let name = text(1).map(|name| name.trim_matches('"').to_owned());
        let number = number.ok_or_else(|| malformed("the directive needs a line number", span))?;
        let line = self.sources[span.file as usize].line_before(span.end).0 + 1;
        self.trace.renumberings.push(Renumbering { file: span.file, line, number, name });
        if number == 1 && self.sources[span.file as usize].is_pasted {
            self.file().first_token = self.peek().span.start;
        }
        Ok(())
    }

    /// Follows `#pragma pack`. An operand that is not known, such as a label, counts as packing.
    fn pack(&mut self, operands: &[&str]) {
        let at = self.output.len();
        let open = self.trace.packed.last_mut().filter(|last| last.end == usize::MAX);
        let was_packed = open.map(|open| open.end = at).is_some();
        let is_packed = match operands {
            ["push", rest @ ..] => {
                self.saved_packings.push(was_packed);
                was_packed || !rest.is_empty()
            }
            ["pop", rest @ ..] => {
                self.saved_packings.pop().unwrap_or(was_packed) || !rest.is_empty()
            }
            ["show"] => was_packed,
            _ => !operands.is_empty(),
        };
        self.trace.packed.extend(is_packed.then_some(at..usize::MAX));
    }

    fn pragma(&mut self, line: &[Token], span: Span) {
        let operand = line.get(2).filter(|token| token.class == Class::String).map(|token| {
            let name = self.symbols.text(token.symbol).trim_matches('"').to_owned();
            self.symbols.intern(name.as_bytes())
        });
        match (line.first().map(|token| self.symbols.bytes(token.symbol)), operand) {
            (Some(b"once"), _) => {
                let path = &self.sources[span.file as usize].path;
                let identity = self.options.files.identity(path);
                let own = self.file().recorded;
                self.read_once.insert(identity, own);
                if let Some(own) = own {
                    self.trace.included[own].pragma_once = Some(span);
                }
            }
            (Some(b"push_macro"), Some(name)) => {
                self.saved_macros.push((name, self.macros.get(name.index()).cloned().flatten()));
            }
            (Some(b"pop_macro"), Some(name)) => {
                if let Some(last) = self.saved_macros.iter().rposition(|saved| saved.0 == name) {
                    let (_, definition) = self.saved_macros.remove(last);
                    self.bind(name, definition);
                }
            }
            _ => {}
        }
        self.obey_pragma(&self.symbols.spell(line), span);
    }

    pub(super) fn pragma_operator(&mut self, string: Token) {
        let text = self.symbols.text(string.symbol).trim_matches('"').to_owned();
        self.obey_pragma(&text, string.span);
    }

    fn obey_pragma(&mut self, text: &str, span: Span) {
        let text = text.trim();
        let (name, request) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if name == "motzkin" && span.file == 0 {
            let mark = Mark { at: self.output.len(), kind: MarkKind::Request, span };
            self.trace.requests.push((mark, request.to_owned()));
        }
        self.note_pragma(text, span);
    }

    /// Records what a pragma, skipped or not, means for the statements around it.
    pub(super) fn note_pragma(&mut self, text: &str, span: Span) {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let kind = match words.filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            [] | ["scop" | "endscop" | "message" | "region" | "endregion" | "mark", ..] => return,
            ["omp", "threadprivate", ref names @ ..] => {
                for name in names {
                    self.trace.doubtful.insert(self.symbols.intern(name.as_bytes()));
                }
                MarkKind::Pragma
            }
            ["weak" | "redefine_extname", ref names @ ..] => {
                for name in names {
                    self.trace.replaceable.insert(self.symbols.intern(name.as_bytes()));
                }
                MarkKind::Pragma
            }
            ["STDC" | "float_control", ..]
            | ["GCC", "optimize" | "target" | "pop_options" | "reset_options", ..]
            | ["clang", "fp" | "attribute", ..] => {
                self.trace
                    .arithmetic_pragmas
                    .extend((!self.is_trusted(span)).then_some(self.output.len()));
                MarkKind::Pragma
            }
            ["pack", ref operands @ ..] => {
                self.pack(operands);
                MarkKind::Pragma
            }
            ["motzkin", ..] => MarkKind::Request,
            ["omp" | "acc", ..] => MarkKind::Parallel,
            ["GCC", "ivdep" | "unroll" | "novector", ..]
            | ["clang", "loop", ..]
            | ["unroll" | "nounroll" | "unroll_and_jam" | "nounroll_and_jam", ..]
            | ["ivdep" | "vector" | "novector" | "simd" | "loop_count", ..] => MarkKind::LoopHint,
            _ => MarkKind::Pragma,
        };
        self.mark(kind, span);
    }
}
