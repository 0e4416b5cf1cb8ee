//! `#define` and `#undef`.

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use motzkin_ir::Span;

use super::{Preprocessor, malformed};
use crate::{
    error::Result,
    lexer::Lexer,
    source::Origin,
    token::{Class, Symbol, Token},
    trace::{Definition, Effect},
};

/// System macros whose meaning depends on the compiler or its options.
const CONFIGURABLE: [&[u8]; 5] =
    [b"assert", b"__GNUC__", b"__GNUC_MINOR__", b"__GNUC_PATCHLEVEL__", b"__STDC_VERSION__"];

pub(super) struct Macro {
    pattern: OnceCell<Pattern>,
    /// Reads the rest of its line, if that is put off until it is used. Few of the system's ever are.
    unread: Option<Lexer>,
    /// Whether it means the same in every compilation.
    pub trusted: bool,
    /// Whether it is from the command line.
    pub is_option: bool,
    /// Whether its expansion is being rescanned.
    pub busy: Cell<bool>,
}

/// What follows the name in a `#define`.
pub(super) struct Pattern {
    /// None for an object-like macro.
    pub parameters: Option<Vec<Symbol>>,
    /// Whether the last parameter takes all remaining arguments.
    pub variadic: bool,
    pub body: Vec<Token>,
}

impl Pattern {
    /// The position of the parameter that `token` names.
    pub fn parameter(&self, token: &Token) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|&name| name == token.symbol)
    }
}

impl Preprocessor<'_> {
    pub(super) fn macro_named(&self, token: &Token) -> Option<&Rc<Macro>> {
        self.macros.get(token.symbol.index())?.as_ref()
    }

    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.macros.get(name.index()).is_some_and(Option::is_some)
    }

    /// Carries out `#define`, given the rest of its line.
    pub(super) fn define(&mut self, line: Vec<Token>, span: Span) -> Result<()> {
        let name = macro_name(&line, span)?;
        let definition = self.parse_macro(line)?;
        self.bind(name, Some(Rc::new(definition)));
        Ok(())
    }

    /// Carries out a `#define` of the system, of which only the keyword has been read.
    pub(super) fn define_lazily(&mut self, span: Span) -> Result<()> {
        let token = self.lex_on_line();
        let name = macro_name(token.as_slice(), span)?;
        if CONFIGURABLE.contains(&self.symbols.bytes(name)) {
            let line = token.into_iter().chain(self.rest_of_line()).collect();
            return self.define(line, span);
        }
        let unread = Some(self.file().lexer.clone());
        self.file().lexer.skip_line();
        let (pattern, busy) = (OnceCell::new(), Cell::new(false));
        self.bind(
            name,
            Some(Rc::new(Macro { pattern, unread, trusted: true, is_option: false, busy })),
        );
        Ok(())
    }

    /// The pattern of a macro that is used at `span`.
    pub(super) fn pattern<'m>(&mut self, definition: &'m Macro, span: Span) -> Result<&'m Pattern> {
        if let Some(pattern) = definition.pattern.get() {
            return Ok(pattern);
        }
        let mut lexer = definition.unread.clone().expect("a macro has a pattern or its text");
        let line = std::iter::from_fn(|| lexer.next_on_line(&mut self.symbols)).collect();
        let pattern = self.parse_pattern(line, span)?;
        Ok(definition.pattern.get_or_init(|| pattern))
    }

    /// Gives `name` a definition, or none.
    pub(super) fn bind(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        let effect = if definition.is_some() { Effect::Defines } else { Effect::Undefines };
        self.record_definition(name, effect, definition.as_deref());
        if self.macros.len() <= name.index() {
            self.macros.resize(self.symbols.len(), None);
        }
        self.macros[name.index()] = definition;
    }

    /// Records a `#define` or `#undef` in the user's skipped text.
    pub(super) fn skip_definition(&mut self, line: Vec<Token>, span: Span) {
        if let Ok(name) = macro_name(&line, span) {
            let definition = self.parse_macro(line).ok();
            self.overridable.insert(name);
            self.record_definition(name, Effect::Skipped, definition.as_ref());
        }
    }

    fn record_definition(&mut self, name: Symbol, effect: Effect, definition: Option<&Macro>) {
        let pattern = definition.filter(|it| !it.trusted).and_then(|it| it.pattern.get());
        let body = pattern.map_or_else(Vec::new, |it| {
            let free = |token: &&Token| {
                (token.is_identifier() || token.is_jump()) && it.parameter(token).is_none()
            };
            it.body.iter().filter(free).map(|token| token.symbol).collect()
        });
        let is_option = definition.is_some_and(|it| it.is_option);
        let is_default = is_option || (definition.is_some() && self.is_under_test_of(name));
        let (at, n_earlier) = (self.output.len(), self.trace.definitions.len());
        self.trace.definitions.push(Definition { name, at, n_earlier, effect, is_default, body });
    }

    /// Parses a line that begins with the macro's name.
    fn parse_macro(&mut self, mut line: Vec<Token>) -> Result<Macro> {
        let name = line.remove(0);
        let pattern = self.parse_pattern(line, name.span)?.into();
        let trusted =
            self.is_trusted(name.span) && !CONFIGURABLE.contains(&self.symbols.bytes(name.symbol));
        let is_option = self.origin(name.span) == Origin::CommandLine;
        Ok(Macro { pattern, unread: None, trusted, is_option, busy: Cell::new(false) })
    }

    fn parse_pattern(&mut self, mut line: Vec<Token>, name: Span) -> Result<Pattern> {
        let (mut parameters, mut variadic, mut body_start) = (None, false, 0);
        if line.first().is_some_and(|token| token.word() == "(" && !token.spaced) {
            let bad = || malformed("the macro's parameters are not a list of names", name);
            let close = line.iter().position(|token| token.word() == ")").ok_or_else(bad)?;
            let mut names = Vec::new();
            for item in line[1..close].split(|token| token.word() == ",").filter(|_| close > 1) {
                let parameter = match item {
                    _ if variadic => return Err(bad()),
                    [dots] if dots.word() == "..." => self.symbols.intern(b"__VA_ARGS__"),
                    [name] if name.class == Class::Name => name.symbol,
                    [name, dots] if name.class == Class::Name && dots.word() == "..." => {
                        name.symbol
                    }
                    _ => return Err(bad()),
                };
                variadic = item.iter().any(|token| token.word() == "...");
                names.push(parameter);
            }
            (parameters, body_start) = (Some(names), close + 1);
        }
        line.drain(..body_start);
        line.shrink_to_fit();
        if let Some(paste) =
            line.first().into_iter().chain(line.last()).find(|it| it.word() == "##")
        {
            return Err(malformed("`##` stands at an end of the macro", paste.span));
        }
        Ok(Pattern { parameters, variadic, body: line })
    }
}

/// The name that the operands of a directive begin with.
pub(super) fn macro_name(line: &[Token], directive: Span) -> Result<Symbol> {
    match line.first() {
        Some(name) if name.class == Class::Name => Ok(name.symbol),
        _ => Err(malformed("the directive needs the name of a macro", directive)),
    }
}
