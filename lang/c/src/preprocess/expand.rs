//! Macro replacement (C17 §6.10.3).
//!
//! A replacement is pushed back on the input, followed by a token that marks its end. Until that
//! is read the macro is busy, and its name, if met, is painted so that it is never replaced.

use std::rc::Rc;

use motzkin_ir::Span;

use super::{
    Preprocessor,
    definition::{Macro, Pattern},
    malformed,
};
use crate::{
    Limit, Problem,
    error::Result,
    lexer::first_token,
    token::{Class, Token, quote},
};

/// An argument as it was written, and, once that is needed, with its macros replaced.
struct Argument {
    written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl Preprocessor<'_> {
    /// Replaces all macros in `tokens`, as if nothing followed them.
    pub(super) fn expand_alone(&mut self, tokens: &[Token], span: Span) -> Result<Vec<Token>> {
        if tokens.iter().all(|token| self.macro_named(token).is_none()) {
            return Ok(tokens.to_vec());
        }
        self.alone(tokens, span, |_, token| Ok(token))
    }

    /// Like `expand_alone`, but each resulting token goes through `finish`, which may read on.
    pub(super) fn alone(
        &mut self,
        tokens: &[Token],
        span: Span,
        mut finish: impl FnMut(&mut Self, Token) -> Result<Token>,
    ) -> Result<Vec<Token>> {
        Limit::Nesting.check(self.depth + 1, span)?;
        self.charge(tokens.len(), span)?;
        let floor = self.pending.len();
        self.pending.push(Token::end(span));
        self.pending.extend(tokens.iter().rev());
        self.depth += 1;
        let mut expanded = Vec::with_capacity(tokens.len());
        let mut read = || {
            while let Some(token) = self.next_replaced()?.filter(|it| it.class != Class::End) {
                expanded.push(finish(self, token)?);
            }
            Ok(())
        };
        let outcome = read();
        self.depth -= 1;
        // Only a failure leaves tokens behind, and macros busy.
        while self.pending.len() > floor {
            self.next_pending();
        }
        outcome.map(|()| expanded)
    }

    /// The next pending token that is not replaced.
    pub(super) fn next_replaced(&mut self) -> Result<Option<Token>> {
        while let Some(token) = self.next_pending() {
            let Some(definition) = self.macro_named(&token).filter(|_| !token.painted) else {
                return Ok(Some(token));
            };
            let definition = Rc::clone(definition);
            let trusted = definition.trusted && !self.overridable.contains(&token.symbol);
            if (trusted && self.keep_system_macros) || !self.replace(token, &definition)? {
                return Ok(Some(token));
            }
            if self.open_files.last().is_some_and(|file| !file.trusted) {
                self.current.has_trusted |= trusted;
                self.current.has_untrusted |= !trusted;
                self.current.macros.push(token.symbol);
            }
        }
        Ok(None)
    }

    /// The next pending token, as it stands.
    pub(super) fn next_pending(&mut self) -> Option<Token> {
        let mut spaced = false;
        loop {
            let mut token = self.pending.pop()?;
            let definition = self.macro_named(&token);
            token.spaced |= spaced;
            if token.class != Class::EndOfMacro {
                token.painted |= definition.is_some_and(|it| it.busy.get());
                return Some(token);
            }
            definition.inspect(|it| it.busy.set(false));
            spaced = token.spaced;
        }
    }

    /// Pushes the replacement of `name`, unless it needs arguments and has none.
    fn replace(&mut self, name: Token, definition: &Macro) -> Result<bool> {
        let pattern = self.pattern(definition, name.span)?;
        let is_dynamic = definition.trusted && pattern.body.is_empty();
        let mut replacement = if pattern.parameters.is_some() {
            let next = self.pending.iter().rfind(|it| it.class != Class::EndOfMacro).copied();
            if next.unwrap_or_else(|| self.peek()).word() != "(" {
                return Ok(false);
            }
            let mut arguments = self.arguments(name, pattern)?;
            self.substitute(pattern, &pattern.body, &mut arguments, name.span)?
        } else if is_dynamic && let Some(token) = self.dynamic_value(name) {
            vec![token]
        } else {
            self.substitute(pattern, &pattern.body, &mut [], name.span)?
        };
        self.charge(replacement.len() + 1, name.span)?;
        // The space before an empty replacement passes to whatever follows.
        let spaced = name.spaced && replacement.is_empty();
        if let Some(first) = replacement.first_mut() {
            first.spaced = name.spaced;
        }
        definition.busy.set(true);
        self.pending.push(Token { class: Class::EndOfMacro, spaced, ..name });
        self.pending
            .extend(replacement.into_iter().rev().map(|it| Token { span: name.span, ..it }));
        Ok(true)
    }

    /// The value of `__LINE__` or the like. These are predefined as empty.
    fn dynamic_value(&mut self, name: Token) -> Option<Token> {
        let source = &self.sources[name.span.file as usize];
        let spelling = self.symbols.bytes(name.symbol);
        let (is_line, is_counter) = (spelling == b"__LINE__", spelling == b"__COUNTER__");
        let (class, text) = match self.symbols.bytes(name.symbol) {
            b"__LINE__" => {
                self.trace.uses_line |= name.span.file == 0;
                let (line, _) = source.line_before(name.span.start);
                (Class::Number, self.trace.presumed_line(name.span.file, line).to_string())
            }
            b"__FILE__" => (Class::String, quote(&source.path.to_string_lossy())),
            b"__COUNTER__" => {
                self.counter += 1;
                (Class::Number, (self.counter - 1).to_string())
            }
            _ => return None,
        };
        self.current.depends_on_place |= is_counter;
        Some(Token { painted: is_line, ..self.made_up(class, &text, name) })
    }

    /// Reads the parenthesised arguments, from the file if the pending tokens run out.
    fn arguments(&mut self, name: Token, pattern: &Pattern) -> Result<Vec<Argument>> {
        let n_parameters = pattern.parameters.as_ref().map_or(0, Vec::len);
        let mut arguments = Vec::with_capacity(n_parameters);
        let (mut written, mut depth) = (Vec::new(), 0usize);
        loop {
            let token = match self.next_pending() {
                Some(token) => token,
                None => {
                    let token = self.next_in_file()?;
                    self.current.call.push(token);
                    token
                }
            };
            self.charge(1, name.span)?;
            let takes_rest = pattern.variadic && arguments.len() + 1 == n_parameters;
            let word = token.word();
            if token.class == Class::End {
                let call = format!("the call of {}", self.symbols.describe(&name));
                return Err(Problem::Unclosed(call).at(name.span));
            } else if depth == 1 && (word == ")" || (word == "," && !takes_rest)) {
                arguments.push(Argument { written: std::mem::take(&mut written), expanded: None });
            } else if depth > 0 {
                written.push(token);
            }
            depth = depth + usize::from(word == "(") - usize::from(word == ")");
            if depth == 0 {
                break;
            }
        }
        if pattern.variadic && arguments.len() + 1 == n_parameters {
            arguments.push(Argument { written, expanded: None });
        } else if n_parameters == 0 {
            arguments.pop_if(|argument| argument.written.is_empty());
        }
        if arguments.len() != n_parameters {
            let name_text = self.symbols.describe(&name);
            let message = format!("the macro {name_text} has the wrong number of arguments");
            return Err(malformed(message, name.span));
        }
        Ok(arguments)
    }

    /// `body` with its parameters replaced, and `#` and `##` applied.
    fn substitute(
        &mut self,
        pattern: &Pattern,
        mut body: &[Token],
        arguments: &mut [Argument],
        span: Span,
    ) -> Result<Vec<Token>> {
        self.charge(body.len(), span)?;
        let mut result: Vec<Token> = Vec::with_capacity(2 * body.len());
        // Where the operand that `##` would extend begins, and whether a `##` was just read.
        let (mut operand_start, mut pastes, mut spaced) = (0, false, false);
        while let [token, rest @ ..] = body {
            body = rest;
            if token.word() == "##" {
                pastes = true;
                continue;
            }
            let start = result.len();
            if let Some(position) = pattern.parameter(token) {
                let is_rest = pattern.variadic && position + 1 == arguments.len();
                let argument = &mut arguments[position];
                if pastes || body.first().is_some_and(|next| next.word() == "##") {
                    // In GNU C, `, ## __VA_ARGS__` drops the comma if there are no arguments.
                    if pastes && is_rest && result.last().is_some_and(|it| it.word() == ",") {
                        pastes = false;
                        if result.pop_if(|_| argument.written.is_empty()).is_some() {
                            operand_start = result.len();
                            continue;
                        }
                    }
                    result.extend(&argument.written);
                } else {
                    if argument.expanded.is_none() {
                        argument.expanded = Some(self.expand_alone(&argument.written, span)?);
                    }
                    result.extend(argument.expanded.iter().flatten());
                }
                Limit::Tokens.check(result.len(), span)?;
            } else if token.word() == "#"
                && let Some(position) = body.first().and_then(|next| pattern.parameter(next))
            {
                let text = quote(&self.symbols.spell(&arguments[position].written));
                self.charge(text.len(), span)?;
                result.push(self.made_up(Class::String, &text, *token));
                body = &body[1..];
            } else if pattern.variadic && self.symbols.bytes(token.symbol) == b"__VA_OPT__" {
                let optional = self.optional_part(body, span)?;
                body = &body[optional.len() + 2..];
                if let Some(last) = arguments.last()
                    && !self.expand_alone(&last.written, span)?.is_empty()
                {
                    result.extend(self.substitute(pattern, optional, arguments, span)?);
                }
            } else {
                result.push(*token);
            }

            spaced |= token.spaced && !pastes;
            if let Some(first) = result.get_mut(start) {
                first.spaced = std::mem::take(&mut spaced);
            }
            if !std::mem::take(&mut pastes) {
                operand_start = start;
            } else if operand_start < start && start < result.len() {
                let right = result.remove(start);
                result[start - 1] = self.paste(result[start - 1], right, span)?;
            }
        }
        Ok(result)
    }

    /// What stands between the parentheses that `body` begins with.
    fn optional_part<'b>(&self, body: &'b [Token], span: Span) -> Result<&'b [Token]> {
        let mut depth = 0;
        for (position, token) in body.iter().enumerate() {
            depth += i32::from(token.word() == "(") - i32::from(token.word() == ")");
            if depth == 0 && position > 0 {
                return Ok(&body[1..position]);
            } else if depth <= 0 || self.symbols.bytes(token.symbol) == b"__VA_OPT__" {
                break;
            }
        }
        Err(malformed("`__VA_OPT__` needs one operand in parentheses", span))
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Token> {
        let text = [self.symbols.bytes(left.symbol), self.symbols.bytes(right.symbol)].concat();
        self.charge(1 + text.len() / 8, span)?;
        match first_token(&text) {
            Some((class, length)) if length == text.len() => {
                Ok(Token { class, symbol: self.symbols.intern(&text), painted: false, ..left })
            }
            _ => {
                let text = String::from_utf8_lossy(&text);
                Err(malformed(format!("`##` yields `{text}`, which is not one token"), span))
            }
        }
    }

    fn charge(&mut self, n_tokens: usize, span: Span) -> Result<()> {
        self.n_expanded += n_tokens;
        Limit::Expansion.check(self.n_expanded, span)?;
        Limit::Tokens.check(self.output.len() + self.pending.len(), span)?;
        Limit::Bytes.check(self.symbols.n_bytes(), span)
    }
}
