//! Tokens, and the table of their spellings.

use std::{borrow::Cow, hash::BuildHasher, ops::Range};

use hashbrown::{DefaultHashBuilder, HashSet, HashTable};
use motzkin_ir::Span;

index_vec::define_index_type! {
    /// A spelling. The first ones are `WORDS`, then `ALIASES`.
    pub(crate) struct Symbol = u32;
}

/// Positions in the list of tokens that the preprocessor yields.
pub(crate) type Tokens = Range<usize>;

/// The punctuators and keywords.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "", "(", ")", "[", "]", "{", "}", ".", "->", "++", "--", "&", "*", "+", "-", "~", "!", "/", "%",
    "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "^", "|", "&&", "||", "?", ":", ";", "...", "=",
    "*=", "/=", "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|=", ",", "#", "##",
    "auto", "break", "case", "char", "const", "continue", "default", "do", "double", "else", "enum",
    "extern", "float", "for", "goto", "if", "inline", "int", "long", "register", "restrict",
    "return", "short", "signed", "sizeof", "static", "struct", "switch", "typedef", "union",
    "unsigned", "void", "volatile", "while", "_Alignas", "_Alignof", "_Atomic", "_Bool", "_Complex",
    "_Generic", "_Noreturn", "_Pragma", "_Static_assert", "_Thread_local", "asm", "typeof",
    "__attribute__", "__auto_type", "__extension__", "__int128", "__label__", "__real__",
    "__builtin_choose_expr", "__builtin_offsetof", "__builtin_types_compatible_p",
    "__builtin_va_arg",
];

/// Other spellings of words. Words that the reader treats alike share an entry of `WORDS`.
#[rustfmt::skip]
const ALIASES: &[(&str, &str)] = &[
    ("<:", "["), (":>", "]"), ("<%", "{"), ("%>", "}"), ("%:", "#"), ("%:%:", "##"),
    ("__const", "const"), ("__const__", "const"), ("__inline", "inline"), ("__inline__", "inline"),
    ("__restrict", "restrict"), ("__restrict__", "restrict"), ("__signed", "signed"),
    ("__signed__", "signed"), ("__volatile", "volatile"), ("__volatile__", "volatile"),
    ("__alignof", "_Alignof"), ("__alignof__", "_Alignof"), ("__complex__", "_Complex"),
    ("__thread", "_Thread_local"), ("__asm", "asm"), ("__asm__", "asm"), ("__typeof", "typeof"),
    ("__typeof__", "typeof"), ("__attribute", "__attribute__"), ("__imag__", "__real__"),
    ("__real", "__real__"), ("__imag", "__real__"), ("__builtin_convertvector", "__builtin_va_arg"),
];

impl Symbol {
    /// The usual spelling of a punctuator or keyword; empty for anything else.
    pub fn word(self) -> &'static str {
        match WORDS.get(self.index()) {
            Some(word) => word,
            None => ALIASES.get(self.index() - WORDS.len()).map_or("", |alias| alias.1),
        }
    }
}

/// The classes of preprocessing token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// An identifier or a keyword.
    Name,
    Number,
    Character,
    String,
    /// A punctuator, or a byte that begins no token.
    Punctuator,
    /// The end of a file, or of a list of tokens that is expanded alone.
    End,
    /// The end of the expansion of the macro that the token names.
    EndOfMacro,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub class: Class,
    pub symbol: Symbol,
    pub span: Span,
    /// Whether white space precedes it.
    pub spaced: bool,
    /// Whether it is the first of its line.
    pub starts_line: bool,
    /// Whether it is a macro's name that was met within that macro, and so is never replaced.
    /// On a number: whether it is the value of `__LINE__`, which no guard can confirm.
    pub painted: bool,
}

impl Token {
    pub fn new(class: Class, symbol: Symbol, span: Span) -> Self {
        Self { class, symbol, span, spaced: false, starts_line: false, painted: false }
    }

    pub fn end(span: Span) -> Self {
        Self { starts_line: true, ..Self::new(Class::End, Symbol::new(0), span) }
    }

    pub fn word(&self) -> &'static str {
        self.symbol.word()
    }

    pub fn is_jump(&self) -> bool {
        matches!(self.word(), "goto" | "break" | "continue" | "return")
    }

    /// Whether it is a name that is not a keyword.
    pub fn is_identifier(&self) -> bool {
        self.class == Class::Name && self.word().is_empty()
    }
}

/// The place of a run of tokens, which is that of the first if the run crosses files.
pub(crate) fn span_of(all: &[Token], tokens: &Tokens) -> Span {
    let first = all[tokens.start].span;
    let last = all[tokens.end.max(tokens.start + 1) - 1].span;
    if first.file == last.file { Span { end: last.end.max(first.end), ..first } } else { first }
}

/// Every spelling that was met, each stored once.
#[derive(Debug)]
pub(crate) struct Symbols {
    bytes: Vec<u8>,
    /// Symbol `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<(Symbol, u32)>,
    hasher: DefaultHashBuilder,
    /// The spellings of one byte, which half of all tokens have.
    by_byte: [Option<Symbol>; 256],
}

impl Symbols {
    pub fn new() -> Self {
        let table = HashTable::with_capacity(3500);
        let (hasher, by_byte) = (Default::default(), [None; 256]);
        let mut symbols = Self { bytes: Vec::new(), bounds: vec![0], table, hasher, by_byte };
        for word in WORDS.iter().chain(ALIASES.iter().map(|alias| &alias.0)) {
            symbols.intern(word.as_bytes());
        }
        symbols
    }

    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        self.find(text).unwrap_or_else(|| self.add(text))
    }

    fn add(&mut self, text: &[u8]) -> Symbol {
        let entry = (Symbol::new(self.len()), self.hasher.hash_one(text) as u32);
        self.bytes.extend_from_slice(text);
        self.bounds.push(self.bytes.len() as u32);
        match *text {
            [byte] => self.by_byte[usize::from(byte)] = Some(entry.0),
            _ => _ = self.table.insert_unique(widen(entry.1), entry, |entry| widen(entry.1)),
        }
        entry.0
    }

    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<Symbol> {
        if let [byte] = *text {
            return self.by_byte[usize::from(byte)];
        }
        let hash = self.hasher.hash_one(text) as u32;
        let found = self.table.find(widen(hash), |entry| self.bytes(entry.0) == text);
        found.map(|entry| entry.0)
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The length of all spellings together.
    pub fn n_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.bytes[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    /// The first of `mz_`, `mz1_`, `mz2_`, ... that begins no spelling, in either case.
    pub fn unused_prefix(&self) -> String {
        let spellings = (0..self.len()).map(|index| self.bytes(Symbol::new(index)));
        let used: HashSet<_> = spellings
            .filter(|text| matches!(text, [b'm' | b'M', b'z' | b'Z', ..]))
            .filter_map(|text| text[2..].split(|&byte| byte == b'_').next())
            .collect();
        let mut marks = std::iter::once(String::new()).chain((1..).map(|n: u64| n.to_string()));
        let mark = marks.find(|mark| !used.contains(mark.as_bytes()));
        format!("mz{}_", mark.expect("only finitely many are used"))
    }

    /// The tokens on one line, with one space wherever the source has any.
    pub fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.spaced && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(&self.text(token.symbol));
        }
        text
    }

    /// The token as an error message names it.
    pub fn describe(&self, token: &Token) -> String {
        match token.class {
            Class::End => "the end of the input".to_owned(),
            _ => format!("`{}`", self.text(token.symbol).replace(char::is_control, "\u{fffd}")),
        }
    }
}

/// The table looks at both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// `text` as a string literal.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// How many brackets of one kind the tokens leave open; `None` if they close one that they did not open.
pub(crate) fn depth_after(tokens: &[Token], [open, close]: [&str; 2]) -> Option<usize> {
    tokens.iter().try_fold(0usize, |depth, token| match token.word() {
        word if word == open => Some(depth + 1),
        word if word == close => depth.checked_sub(1),
        _ => Some(depth),
    })
}
