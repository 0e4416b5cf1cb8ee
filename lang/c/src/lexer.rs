//! Splits a file into preprocessing tokens (C17 §5.1.1.2, phases 1 to 3, without trigraphs).

use std::sync::Arc;

use memchr::{memchr, memchr_iter, memchr2};
use motzkin_ir::Span;

use crate::{
    source::Source,
    token::{Class, Symbols, Token},
};

/// For each continuation, its offset in the joined text and the bytes removed up to and including it.
type Cuts = Arc<[(usize, usize)]>;

/// Reads one file, with one token of look-ahead. A copy is cheap, and reads on from the same place.
#[derive(Clone)]
pub(crate) struct Lexer {
    file: u32,
    /// The file without its line continuations.
    text: Arc<Vec<u8>>,
    cuts: Cuts,
    /// The cuts that are not behind the start of the last span.
    n_passed: usize,
    at: usize,
    starts_line: bool,
    peeked: Option<Token>,
    /// The start of a comment that runs to the end of the file.
    pub open_comment: Option<Span>,
}

impl Lexer {
    pub fn new(file: u32, source: &Source) -> Self {
        let (text, cuts) = join_continued_lines(&source.bytes);
        let at = source.text_start();
        let (starts_line, peeked, open_comment) = (true, None, None);
        Self { file, text, cuts, n_passed: 0, at, starts_line, peeked, open_comment }
    }

    pub fn peek(&mut self, symbols: &mut Symbols) -> Token {
        let token = self.next(symbols);
        self.peeked = Some(token);
        token
    }

    pub fn next(&mut self, symbols: &mut Symbols) -> Token {
        if let Some(token) = self.peeked.take() {
            return token;
        }
        let spaced = self.skip_blanks();
        let start = self.at;
        let Some((class, length)) = first_token(&self.text[start..]) else {
            return Token::end(self.span(start, start));
        };
        self.at += length;
        let symbol = symbols.intern(&self.text[start..self.at]);
        let starts_line = std::mem::take(&mut self.starts_line);
        Token { spaced, starts_line, ..Token::new(class, symbol, self.span(start, self.at)) }
    }

    /// The next token, if it is on the current line.
    pub fn next_on_line(&mut self, symbols: &mut Symbols) -> Option<Token> {
        if self.peek(symbols).starts_line { None } else { self.peeked.take() }
    }

    /// Drops everything before the next `#` that starts a line, without recording spellings.
    pub fn skip_to_directive(&mut self) {
        if self.peeked.is_some_and(|token| token.starts_line && token.word() == "#") {
            return;
        }
        self.peeked = None;
        loop {
            self.skip_blanks();
            match self.text[self.at..] {
                [] => return,
                [b'#', ..] | [b'%', b':', ..] if self.starts_line => return,
                _ => self.skip_line(),
            }
        }
    }

    /// Drops the rest of the line, without recording spellings. No token may have been peeked at.
    pub fn skip_line(&mut self) {
        self.starts_line = false;
        while !self.starts_line {
            let rest = &self.text[self.at..];
            // Only comments and literals can hide the end of a line, or the start of a comment.
            let is_notable = |byte: &u8| matches!(byte, b'\n' | b'\r' | b'/' | b'"' | b'\'');
            self.at += rest.iter().position(is_notable).unwrap_or(rest.len());
            if !self.skip_blanks() {
                let Some((_, length)) = first_token(&self.text[self.at..]) else { return };
                self.at += length;
            }
        }
    }

    /// Passes white space and comments, and says whether there were any.
    fn skip_blanks(&mut self) -> bool {
        let start = self.at;
        loop {
            self.at += match &self.text[self.at..] {
                [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] => 1,
                [b'\n' | b'\r', ..] => {
                    self.starts_line = true;
                    1
                }
                rest @ [b'/', b'/', ..] => memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                rest @ [b'/', b'*', ..] => {
                    let length = comment_length(rest);
                    let passed = length.unwrap_or(rest.len());
                    self.open_comment = length.is_none().then(|| self.span(self.at, self.at + 2));
                    passed
                }
                _ => return self.at > start,
            };
        }
    }

    /// `start` is not before that of any earlier call.
    fn span(&mut self, start: usize, end: usize) -> Span {
        self.n_passed += self.cuts[self.n_passed..].iter().take_while(|cut| cut.0 <= start).count();
        let original = |offset: usize, n_cuts: usize| {
            (offset + n_cuts.checked_sub(1).map_or(0, |last| self.cuts[last].1)) as u32
        };
        let before = self.n_passed;
        let within = self.cuts[before..].iter().take_while(|cut| cut.0 < end).count();
        Span {
            file: self.file,
            start: original(start, before),
            end: original(end, before + within),
        }
    }
}

/// Removes each backslash that ends a line, with that line end. As in gcc and clang, blanks may
/// stand between the two.
fn join_continued_lines(bytes: &Arc<Vec<u8>>) -> (Arc<Vec<u8>>, Cuts) {
    let (mut text, mut cuts, mut copied) = (Vec::new(), Vec::new(), 0);
    for at in memchr_iter(b'\\', bytes) {
        let blanks = bytes[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let line_end = match bytes[at + 1 + blanks..] {
            [b'\r', b'\n', ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            _ => continue,
        };
        text.reserve(bytes.len() - copied);
        text.extend_from_slice(&bytes[copied..at]);
        copied = at + 1 + blanks + line_end;
        cuts.push((text.len(), copied - text.len()));
    }
    if cuts.is_empty() {
        return (Arc::clone(bytes), cuts.into());
    }
    text.extend_from_slice(&bytes[copied..]);
    (Arc::new(text), cuts.into())
}

/// The length of the `/* */` comment that `text` begins with, if it ends.
fn comment_length(text: &[u8]) -> Option<usize> {
    let mut at = 2;
    loop {
        at += 1 + memchr(b'/', text.get(at + 1..)?)?;
        if text[at - 1] == b'*' {
            return Some(at + 1);
        }
    }
}

fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The class and length of the token that `text` begins with, unless it is empty.
pub(crate) fn first_token(text: &[u8]) -> Option<(Class, usize)> {
    Some(match text {
        [] => return None,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let continues = |pair: &&[u8]| match pair {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.'] => true,
                _ => continues_name(pair[1]),
            };
            (Class::Number, 1 + text.windows(2).take_while(continues).count())
        }
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(text, 1),
        [b'u', b'8', b'"', ..] => quoted(text, 2),
        [first, ..] if continues_name(*first) => {
            (Class::Name, text.iter().take_while(|&&byte| continues_name(byte)).count())
        }
        _ => (Class::Punctuator, punctuator_length(text)),
    })
}

/// A literal whose opening quote is at `start`. If it is not closed on its line, which is harmless
/// in skipped text, the rest of the line is one stray token.
fn quoted(text: &[u8], start: usize) -> (Class, usize) {
    let mut at = start + 1;
    loop {
        at += match text[at..] {
            [] | [b'\n' | b'\r', ..] => return (Class::Punctuator, at),
            [b'"', ..] if text[start] == b'"' => return (Class::String, at + 1),
            [b'\'', ..] if text[start] == b'\'' => return (Class::Character, at + 1),
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}

fn punctuator_length(text: &[u8]) -> usize {
    match text {
        [b'%', b':', b'%', b':', ..] => 4,
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), second, ..]
            if first == second =>
        {
            2
        }
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..]
        | [b'<' | b'>' | b'=' | b'!', b'=', ..]
        | [b'-' | b':' | b'%', b'>', ..]
        | [b'<', b':' | b'%', ..]
        | [b'%', b':', ..] => 2,
        _ => 1,
    }
}
