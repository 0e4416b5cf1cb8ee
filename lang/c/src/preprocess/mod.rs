//! The preprocessor (C17 §6.10, with the GNU extensions), which keeps a [`Trace`] of its choices.

mod condition;
mod conditional;
mod definition;
mod directive;
mod expand;
mod include;

use std::{path::PathBuf, rc::Rc};

use hashbrown::{HashMap, HashSet};
use motzkin_ir::Span;

use self::{conditional::Conditional, definition::Macro, include::Inclusion};
use crate::{
    Limit, Options, Problem,
    error::{Fault, Result},
    source::{Origin, Source},
    token::{Class, Symbol, Symbols, Token, depth_after},
    trace::{Check, MacroUse, Mark, MarkKind, Mention, Trace},
};

/// The preprocessed text.
#[derive(Debug)]
pub(crate) struct Text {
    /// The last has class `End`.
    pub tokens: Vec<Token>,
    pub symbols: Symbols,
    pub trace: Trace,
}

/// Preprocesses `sources[0]`, and appends the other files that it reads.
pub(crate) fn preprocess(sources: &mut Vec<Source>, options: &Options) -> Result<Text> {
    let mut preprocessor = Preprocessor {
        options,
        sources,
        symbols: Symbols::new(),
        output: Vec::new(),
        trace: Trace::default(),
        open_files: Vec::new(),
        known_paths: HashMap::new(),
        include_guards: HashMap::new(),
        read_once: HashMap::new(),
        conditionals: Vec::new(),
        macros: Vec::new(),
        saved_macros: Vec::new(),
        saved_packings: Vec::new(),
        overridable: HashSet::new(),
        pending: Vec::new(),
        current: CurrentUse::default(),
        keep_system_macros: false,
        depth: 0,
        counter: 0,
        n_bytes: 0,
        n_expanded: 0,
    };
    preprocessor.run()?;
    let Preprocessor { output: tokens, symbols, mut trace, .. } = preprocessor;
    trace.definitions.sort_by_key(|definition| definition.name);
    Ok(Text { tokens, symbols, trace })
}

struct Preprocessor<'a> {
    options: &'a Options,
    sources: &'a mut Vec<Source>,
    symbols: Symbols,
    output: Vec<Token>,
    trace: Trace,
    /// The innermost is last.
    open_files: Vec<Inclusion>,
    /// Each path that was tried, with the number of the file that is there.
    known_paths: HashMap<PathBuf, Option<u32>>,
    /// Files that are empty whenever the given macro is defined.
    include_guards: HashMap<u32, Symbol>,
    /// The identities of files with `#pragma once`, each with any position in `Trace::included`.
    read_once: HashMap<PathBuf, Option<usize>>,
    conditionals: Vec<Conditional>,
    /// By the index of the name.
    macros: Vec<Option<Rc<Macro>>>,
    /// The stack of `#pragma push_macro`.
    saved_macros: Vec<(Symbol, Option<Rc<Macro>>)>,
    /// The stack of `#pragma pack`: whether members are packed.
    saved_packings: Vec<bool>,
    /// Macros that the user's skipped text defines, so that the system's are not to be trusted.
    overridable: HashSet<Symbol>,
    /// Tokens to be read, last first, before any more of the file.
    pending: Vec<Token>,
    current: CurrentUse,
    /// Whether the system's macros are left as they stand.
    keep_system_macros: bool,
    /// The nesting of arguments that are being expanded.
    depth: usize,
    /// The next value of `__COUNTER__`.
    counter: u32,
    n_bytes: usize,
    n_expanded: usize,
}

/// What has happened since the outermost macro was met.
#[derive(Default)]
struct CurrentUse {
    /// The tokens taken from the file.
    call: Vec<Token>,
    /// The macros that were replaced, if the use is in a user's file.
    macros: Vec<Symbol>,
    has_trusted: bool,
    has_untrusted: bool,
    depends_on_place: bool,
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Result<()> {
        self.open_main_file()?;
        loop {
            let token = self.next_in_file()?;
            Limit::Tokens.check(self.output.len(), token.span)?;
            if token.class == Class::End {
                self.close_file()?;
                if self.open_files.is_empty() {
                    self.output.push(token);
                    return Ok(());
                }
            } else if self.macro_named(&token).is_some() {
                self.outermost_use(token)?;
            } else {
                self.emit(token);
            }
        }
    }

    /// The next token of the current file that is not part of a directive or skipped.
    fn next_in_file(&mut self) -> Result<Token> {
        loop {
            let token = self.lex();
            if !(token.starts_line && token.word() == "#") {
                return Ok(token);
            }
            self.directive(token.span)?;
        }
    }

    /// Appends to the output, and takes a complete `_Pragma("...")` off it again.
    fn emit(&mut self, token: Token) {
        if token.word() == ")"
            && let [.., operator, open, text] = self.output[..]
            && (operator.word(), open.word(), text.class) == ("_Pragma", "(", Class::String)
        {
            self.output.truncate(self.output.len() - 3);
            self.trace.rewind(self.output.len());
            self.current.depends_on_place = true;
            self.pragma_operator(text);
        } else {
            self.output.push(token);
        }
    }

    /// Expands a macro that stands in the file itself, and records the use.
    fn outermost_use(&mut self, name: Token) -> Result<()> {
        let start = self.output.len();
        self.current = CurrentUse { call: vec![name], ..CurrentUse::default() };
        self.pending.push(name);
        while let Some(token) = self.next_replaced()? {
            self.emit(token);
        }
        let start = start.min(self.output.len());
        let mut current = std::mem::take(&mut self.current);
        current.macros.sort_unstable();
        current.macros.dedup();
        current.macros.shrink_to_fit();
        let last = current.call.last().map_or(name.span, |token| token.span);
        let span =
            if last.file == name.span.file { Span { end: last.end, ..name.span } } else { last };
        self.output[start..].iter_mut().for_each(|token| token.span = span);
        if current.macros.is_empty() {
            return Ok(());
        }

        let check = if current.depends_on_place || !is_balanced(&self.output[start..]) {
            Check::Impossible
        } else if !current.has_untrusted {
            Check::Trusted
        } else if current.has_trusted {
            self.keep_system_macros = true;
            let partial = self.expand_alone(&current.call, span);
            self.keep_system_macros = false;
            partial.map_or(Check::Impossible, |it| Check::SameAs(self.symbols.spell(&it)))
        } else {
            Check::Text
        };
        if start == self.output.len() && !current.depends_on_place {
            self.mark(MarkKind::Prefix, span);
        }
        if current.call.len() > 1 {
            let kept: HashSet<_> = self.output[start..].iter().map(|token| token.symbol).collect();
            let dropped =
                |name| !kept.contains(&name) && current.macros.binary_search(&name).is_err();
            self.mention(start, &current.call, dropped);
        }
        let (tokens, call) = (start..self.output.len(), self.symbols.spell(&current.call));
        self.trace.uses.push(MacroUse { tokens, span, call, macros: current.macros, check });
        Ok(())
    }

    /// Records the identifiers and jumps among `tokens` that the parser does not see.
    fn mention(&mut self, at: usize, tokens: &[Token], is_hidden: impl Fn(Symbol) -> bool) {
        for (position, token) in tokens.iter().enumerate() {
            if (token.is_identifier() || token.is_jump()) && is_hidden(token.symbol) {
                let addressed = matches!(tokens[..position], [.., before, and]
                    if and.word() == "&" && matches!(before.word(), "(" | ")" | "," | "=" | "{"));
                self.trace.mentions.push(Mention { at, name: token.symbol, addressed });
            }
        }
    }

    fn mark(&mut self, kind: MarkKind, span: Span) {
        if !self.is_trusted(span) {
            self.trace.marks.push(Mark { at: self.output.len(), kind, span });
        }
    }

    fn is_trusted(&self, span: Span) -> bool {
        self.origin(span).is_trusted()
    }

    fn origin(&self, span: Span) -> Origin {
        self.sources[span.file as usize].origin
    }

    fn made_up(&mut self, class: Class, text: &str, like: Token) -> Token {
        Token { class, symbol: self.symbols.intern(text.as_bytes()), painted: false, ..like }
    }
}

/// Whether the tokens can be the argument of a macro.
fn is_balanced(tokens: &[Token]) -> bool {
    depth_after(tokens, ["(", ")"]) == Some(0)
}

fn malformed(message: impl Into<String>, span: Span) -> Box<Fault> {
    Problem::Preprocessor(message.into()).at(span)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The output, spaced as `#` would space it.
    fn expanded(source: &str) -> String {
        let mut sources = vec![Source::new("test.c".into(), source.into(), Origin::User)];
        let text = preprocess(&mut sources, &Options::self_contained()).unwrap();
        text.symbols.spell(&text.tokens).trim_end().to_owned()
    }

    #[test]
    fn a_macro_is_not_replaced_within_itself() {
        assert_eq!(expanded("#define x (x + y)\n#define y x\nx y"), "(x + x) (x + y)");
        assert_eq!(expanded("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)"), "2*9*g");
        assert_eq!(expanded("#define id(a) a\n#define z z[0]\nid(id(z)) id"), "z[0] id");
    }

    #[test]
    fn operands_of_hashes_are_not_expanded() {
        let macros = "#define N 1\n#define cat(a, b, c) a ## b ## c\n#define str(a) #a\n\
            #define xstr(a) str(a)\n";
        let of = |call| expanded(&format!("{macros}{call}"));
        assert_eq!(of("cat(N, 2, ) cat(, , N) cat(, , ) cat(+, , =)"), "N2 1 +=");
        assert_eq!(of("str( N  \"a\\n\" ) xstr(N+ N)"), r#""N \"a\\n\"" "1+ 1""#);
    }

    #[test]
    fn variadic_macros_take_the_rest() {
        let gnu = "#define log(format, rest...) f(format, ## rest)\nlog(a) log(a, b, c)";
        assert_eq!(expanded(gnu), "f(a) f(a, b, c)");
        let optional = "#define g(...) f(0 __VA_OPT__(, 1,) __VA_ARGS__)\ng() g(a)";
        assert_eq!(expanded(optional), "f(0 ) f(0 , 1, a)");
    }

    #[test]
    fn conditions_are_computed_in_the_widest_types() {
        let holds = |test| expanded(&format!("#define A\n#if {test}\nyes\n#endif")) == "yes";
        assert!(holds("-1 > 0u && 0xffffffff > -1 && 1 << 40"));
        assert!(holds("defined A && !defined(B) && !B && 'a' == 97"));
        assert!(holds("1 || 1 / 0"));
        assert!(!holds("0 ? 1 / 0 : -7 / 2 != -3"));
    }

    #[test]
    fn a_definition_can_be_saved_and_restored() {
        let source =
            "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA";
        assert_eq!(expanded(source), "A 1");
    }
}
