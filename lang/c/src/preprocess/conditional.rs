//! Conditional directives: which group is read, and what the skipped ones hold.

use motzkin_ir::Span;

use super::{Preprocessor, definition::macro_name, malformed};
use crate::{
    Problem,
    error::Result,
    token::{Class, Symbol, Token, depth_after},
    trace::{Choice, Group, MarkKind},
};

/// The most tokens that a [`Choice`] keeps.
const MAX_CHOICE: usize = 4096;

/// An `#if` whose `#endif` has not been read.
pub(super) struct Conditional {
    pub span: Span,
    /// Whether one of its groups has been chosen.
    decided: bool,
    seen_else: bool,
    /// The macro that it tests, if it may be the include guard of its file.
    guard: Option<Symbol>,
    /// The negations of the tests that failed.
    failed: Vec<String>,
    /// The names that its tests looked up.
    names: Vec<Symbol>,
    /// The number of definitions before it.
    n_earlier: usize,
    /// The position in the trace of the innermost group that is being read.
    group: Option<usize>,
    /// The position of the group that its tests have chosen.
    chosen: Option<usize>,
    /// The positions of the marks of its own directives.
    own_marks: Vec<usize>,
    /// Whether its skipped text has an effect beyond its own statements.
    skips_structure: bool,
}

impl Preprocessor<'_> {
    pub(super) fn open_conditional(
        &mut self,
        name: Token,
        line: &[Token],
        span: Span,
    ) -> Result<()> {
        let negated = self.symbols.bytes(name.symbol) == b"ifndef";
        let tested = match line {
            [name] if negated => Some(name.symbol),
            [not, defined, name] | [not, defined, _, name, _]
                if not.word() == "!" && self.symbols.bytes(defined.symbol) == b"defined" =>
            {
                Some(name.symbol)
            }
            _ => None,
        };
        let is_header = span.file != 0 || self.sources[0].is_pasted;
        let guard = tested.filter(|_| is_header && self.file().first_token == span.start);
        self.conditionals.push(Conditional {
            span,
            decided: false,
            seen_else: false,
            guard,
            failed: Vec::new(),
            names: Vec::new(),
            n_earlier: self.trace.definitions.len(),
            group: self.conditionals.last().and_then(|outer| outer.group),
            chosen: None,
            own_marks: self.trace.marks.len().checked_sub(1).into_iter().collect(),
            skips_structure: false,
        });
        if self.enters(name, line, span)? { Ok(()) } else { self.skip_groups() }
    }

    /// Carries out the `#elif`, `#else` or `#endif` that ends a group which was read.
    pub(super) fn continue_conditional(
        &mut self,
        name: Token,
        line: &[Token],
        span: Span,
    ) -> Result<()> {
        if self.conditionals.len() <= self.file().n_outer_conditionals {
            return Err(
                Problem::Unmatched(format!("`#{}`", self.symbols.text(name.symbol))).at(span)
            );
        }
        if let Some(innermost) = self.conditionals.last_mut() {
            innermost.own_marks.extend(self.trace.marks.len().checked_sub(1));
        }
        let mut groups = self.conditionals.iter().rev().map(|conditional| conditional.group);
        if let Some(group) = groups.next().flatten()
            && Some(group) != groups.next().flatten()
        {
            self.trace.groups[group].tokens.end = self.output.len();
        }
        if self.enters(name, line, span)? { Ok(()) } else { self.skip_groups() }
    }

    /// Whether the user's text that is being read was chosen by a test of `name`.
    pub(super) fn is_under_test_of(&self, name: Symbol) -> bool {
        let mut groups = self.conditionals.iter().filter_map(|conditional| conditional.group);
        groups.any(|group| self.trace.groups[group].names.contains(&name))
    }

    /// Whether the text after a directive of the innermost conditional is read.
    fn enters(&mut self, name: Token, line: &[Token], span: Span) -> Result<bool> {
        let mut conditional = self.conditionals.pop().expect("a conditional is open");
        let directive = self.symbols.text(name.symbol).into_owned();
        if span != conditional.span && !self.is_trusted(span) {
            let end = line.last().unwrap_or(&name).span.end;
            self.trace.branches.push(Span { end, ..conditional.span });
        }
        if directive == "endif" {
            if let Some(guard) = conditional.guard
                && self.peek().class == Class::End
            {
                self.include_guards.insert(span.file, guard);
            }
            if !self.is_trusted(span) {
                self.record_choice(conditional, span);
            }
            return Ok(true);
        } else if conditional.seen_else {
            return Err(malformed(format!("`#{directive}` follows `#else`"), span));
        }
        conditional.seen_else = directive == "else";
        conditional.guard.take_if(|_| directive.starts_with("el"));
        let enters = !conditional.decided
            && match directive.trim_start_matches("el") {
                "if" => self.evaluate(line, span)?,
                "ifdef" => self.is_defined(macro_name(line, span)?),
                "ifndef" => !self.is_defined(macro_name(line, span)?),
                _ => true,
            };
        let is_guard = enters && conditional.guard.is_some();
        if !conditional.decided && !self.is_trusted(span) && !is_guard {
            self.record_test(&mut conditional, &directive, line, enters, span);
        }
        conditional.decided |= enters;
        self.conditionals.push(conditional);
        Ok(enters)
    }

    fn record_test(
        &mut self,
        conditional: &mut Conditional,
        directive: &str,
        line: &[Token],
        holds: bool,
        span: Span,
    ) {
        let test = match directive.trim_start_matches("el") {
            "if" => Some(format!("({})", self.symbols.spell(line))),
            "ifdef" => Some(format!("defined({})", self.symbols.spell(&line[..1]))),
            "ifndef" => Some(format!("!defined({})", self.symbols.spell(&line[..1]))),
            _ => None,
        };
        conditional.names.extend(line.iter().filter(|it| it.is_identifier()).map(|it| it.symbol));
        conditional.names.append(&mut self.current.macros);
        if !holds {
            conditional.failed.extend(test.map(|test| format!("!{test}")));
            return;
        }
        conditional.failed.extend(test);
        conditional.chosen = Some(self.trace.groups.len());
        self.trace.groups.push(Group {
            tokens: self.output.len()..usize::MAX,
            parent: conditional.group.replace(self.trace.groups.len()),
            condition: conditional.failed.join(" && "),
            names: std::mem::take(&mut conditional.names),
            n_earlier: conditional.n_earlier,
            span,
        });
    }

    /// Marks a conditional that has just ended as a choice, if it is one.
    fn record_choice(&mut self, mut conditional: Conditional, end: Span) {
        let Some(start) = conditional.own_marks.first().map(|&first| self.trace.marks[first].at)
        else {
            return;
        };
        let tokens = start..self.output.len();
        // Only a short one can be inside a nest, and the test of the braces is to stay linear.
        if conditional.skips_structure
            || tokens.len() > MAX_CHOICE
            || self.trace.definitions.len() > conditional.n_earlier
            || !has_whole_braces(&self.output[tokens.clone()])
        {
            return;
        }
        if !conditional.decided {
            self.record_test(&mut conditional, "else", &[], true, end);
            self.trace.groups.last_mut().expect("it has been added").tokens.end = tokens.end;
        }
        let Some(group) = conditional.chosen else { return };
        for position in conditional.own_marks {
            self.trace.marks[position].kind = MarkKind::Choice(self.trace.choices.len());
        }
        self.trace.choices.push(Choice { tokens, group });
    }

    /// Skips to the next group of the innermost conditional that is read, or to its end.
    fn skip_groups(&mut self) -> Result<()> {
        let trusted = self.file().trusted;
        let (mut depth, mut text) = (0usize, Vec::new());
        loop {
            if trusted {
                self.file().lexer.skip_to_directive();
            }
            let token = self.lex();
            if token.class == Class::End {
                // Closing the file reports the open conditional.
                return Ok(());
            } else if !(token.starts_line && token.word() == "#") {
                text.push(token);
                continue;
            }
            let Some(name) = self.lex_on_line() else { continue };
            let span = Span { end: name.span.end, ..token.span };
            let directive = self.symbols.bytes(name.symbol);
            let is_own = depth == 0 && directive.starts_with(b"el");
            match directive {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" if depth == 0 => {
                    self.note_skipped(&std::mem::take(&mut text));
                    let line = self.rest_of_line();
                    if self.enters(name, &line, span)? {
                        return Ok(());
                    }
                }
                b"define" | b"undef" if !trusted => {
                    let line = self.rest_of_line();
                    self.skip_definition(line, span);
                }
                b"pragma" if !trusted => {
                    let line = self.rest_of_line();
                    self.note_pragma(&self.symbols.spell(&line), span);
                }
                _ => {}
            }
            if !is_own {
                // What a skipped directive would do to the text around it is not known.
                self.conditionals.last_mut().expect("a conditional is open").skips_structure = true;
            }
            while !trusted && self.lex_on_line().is_some() {}
        }
    }

    /// Records what a skipped group would do to the code around it.
    fn note_skipped(&mut self, text: &[Token]) {
        self.mention(self.output.len(), text, |_| true);
        let innermost = self.conditionals.last_mut().expect("a conditional is open");
        innermost.skips_structure |= !has_whole_braces(text);
        for triple in text.windows(3) {
            let follows_type =
                triple[0].class == Class::Name && !matches!(triple[0].word(), "return" | "else");
            if follows_type && triple[1].is_identifier() && triple[2].word() == "(" {
                self.trace.doubtful.insert(triple[1].symbol);
            }
        }
        if let Some(first) = text.first().filter(|token| token.word() == "else") {
            self.mark(MarkKind::Suffix, first.span);
        }
        if let Some(last) = text.last().filter(|it| !matches!(it.word(), ";" | "{" | "}" | ":")) {
            self.mark(MarkKind::Prefix, last.span);
        }
    }
}

/// Whether each brace among the tokens has its partner there.
fn has_whole_braces(tokens: &[Token]) -> bool {
    depth_after(tokens, ["{", "}"]) == Some(0)
}
