//! The tokens of isl's notation.

use alloc::format;
use alloc::string::String;

use crate::{Error, Result, place_after};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// Digits, with the backslashes and line ends that continue a long number.
    Number(&'a str),
    /// Punctuation. `->` is `→`, and the words `and`, `or`, `not`, `implies` and `mod` are `&`, `|`,
    /// `!`, `⇒` and `%`. The floor division `//` is `÷`.
    Symbol(char),
    Comparison(Comparison),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Equal,
    Unequal,
    /// `<`, `<=`, `>` or `>=`; doubled, as in `<<=`, it compares lists lexicographically.
    Order {
        is_less: bool,
        is_strict: bool,
        is_lexicographic: bool,
    },
}

/// A stream of tokens with one of lookahead.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    pub token: Token<'a>,
    /// Where `token` starts and ends.
    pub start: usize,
    end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut lexer = Self { text, token: Token::End, start: 0, end: 0 };
        lexer.advance();
        lexer
    }

    /// The token after the current one.
    pub fn peek(&self) -> Token<'a> {
        let mut ahead = self.clone();
        ahead.advance();
        ahead.token
    }

    /// Skips `symbol` if it comes next, and tells whether it did.
    #[inline]
    pub fn eat(&mut self, symbol: char) -> bool {
        let is_next = matches!(self.token, Token::Symbol(next) if next == symbol);
        if is_next {
            self.advance();
        }
        is_next
    }

    pub fn expect(&mut self, symbol: char) -> Result<()> {
        match symbol {
            _ if self.eat(symbol) => Ok(()),
            '→' => Err(self.expected("`->`")),
            _ => Err(self.expected(&format!("`{symbol}`"))),
        }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.token else { return Err(self.expected("a name")) };
        self.advance();
        Ok(name)
    }

    /// The name of the tuple that starts here, if it has one. It may be a word such as `mod`.
    pub fn tuple_name(&self) -> Option<&'a str> {
        let word = &self.text[self.start..self.end];
        let is_word = word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        is_word.then_some(word)
    }

    /// The tokens from here that no bracket encloses, up to a bracket that closes.
    pub fn outermost_tokens(&self) -> impl Iterator<Item = Token<'a>> {
        let (mut ahead, mut depth) = (self.clone(), 0_usize);
        core::iter::from_fn(move || {
            loop {
                let token = ahead.token;
                ahead.advance();
                match token {
                    Token::End => return None,
                    Token::Symbol('(' | '[') => depth += 1,
                    Token::Symbol(')' | ']') => depth = depth.checked_sub(1)?,
                    _ if depth == 0 => return Some(token),
                    _ => {}
                }
            }
        })
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let message = match self.token {
            Token::End => format!("expected {what}, but the text ends"),
            _ => format!("expected {what}, found `{}`", &self.text[self.start..self.end]),
        };
        self.error_at(self.start, message)
    }

    #[cold]
    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        let (line, column) = place_after(&self.text[..offset]);
        Error::Parse { line, column, message: message.into() }
    }

    pub fn advance(&mut self) {
        self.start = self.skip(self.end, |byte| byte.is_ascii_whitespace());
        // Comments, and backslashes that continue a line.
        while let [b'#', ..] | [b'\\', b'\n' | b'\r', ..] = self.text.as_bytes()[self.start..] {
            let line_end = self.skip(self.start, |byte| !matches!(byte, b'\n' | b'\r'));
            self.start = self.skip(line_end, |byte| byte.is_ascii_whitespace());
        }
        let start = self.start;
        let (token, length) = match &self.text.as_bytes()[start..] {
            [] => (Token::End, 0),
            [b'0'..=b'9', ..] => {
                let end = self.end_of_number(start);
                (Token::Number(&self.text[start..end]), end - start)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let end = self.skip(start, |byte| {
                    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\'')
                });
                (word(&self.text[start..end]), end - start)
            }
            [first @ (b'<' | b'>'), rest @ ..] => {
                let is_lexicographic = rest.first() == Some(first);
                let is_strict = rest.get(usize::from(is_lexicographic)) != Some(&b'=');
                let order =
                    Comparison::Order { is_less: *first == b'<', is_strict, is_lexicographic };
                (
                    Token::Comparison(order),
                    1 + usize::from(is_lexicographic) + usize::from(!is_strict),
                )
            }
            [b'=', b'=', ..] => (Token::Comparison(Comparison::Equal), 2),
            [b'=', ..] => (Token::Comparison(Comparison::Equal), 1),
            [b'!', b'=', ..] => (Token::Comparison(Comparison::Unequal), 2),
            [b'-', b'>', ..] => (Token::Symbol('→'), 2),
            [b'/', b'/', ..] => (Token::Symbol('÷'), 2),
            [b'&', b'&', ..] | [b'/', b'\\', ..] => (Token::Symbol('&'), 2),
            [b'|', b'|', ..] | [b'\\', b'/', ..] => (Token::Symbol('|'), 2),
            [byte, ..] if byte.is_ascii() => (Token::Symbol(char::from(*byte)), 1),
            _ => (
                Token::Symbol(char::REPLACEMENT_CHARACTER),
                self.text.ceil_char_boundary(start + 1) - start,
            ),
        };
        (self.token, self.end) = (token, start + length);
    }

    fn end_of_number(&self, mut end: usize) -> usize {
        loop {
            end = self.skip(end, |byte| byte.is_ascii_digit());
            match self.text.as_bytes()[end..] {
                [b'\\', b'\n' | b'\r', b'0'..=b'9', ..] => end += 2,
                [b'\\', b'\r', b'\n', b'0'..=b'9', ..] => end += 3,
                _ => return end,
            }
        }
    }

    #[inline]
    fn skip(&self, from: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
        from + self.text.as_bytes()[from..].iter().take_while(|&&byte| is_skipped(byte)).count()
    }
}

fn word(text: &str) -> Token<'_> {
    let is = |keyword| text.eq_ignore_ascii_case(keyword);
    match text.len() {
        2 if is("or") => Token::Symbol('|'),
        3 if is("and") => Token::Symbol('&'),
        3 if is("not") => Token::Symbol('!'),
        3 if text == "mod" => Token::Symbol('%'),
        7 if is("implies") => Token::Symbol('⇒'),
        _ => Token::Name(text),
    }
}
