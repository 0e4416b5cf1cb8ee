//! The words of a script. A set, map or schedule between braces is one word, with its parameters.

use super::error::{Fault, Reason};

/// The symbols of several characters, each before those that it starts with.
const LONG_SYMBOLS: [&str; 11] =
    [":=", "->*", "->-", "->", "<<=", ">>=", "<<", ">>", "<=", ">=", "=="];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Number,
    /// A string, with its quotes.
    Text,
    /// `{ ... }` or `[ ... ] -> { ... }`.
    Braces,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> Word<'a> {
    /// The first word of `script` from the byte `from` on. A bracket opens a list of parameters
    /// only if `may_have_parameters`, since `list[0] -> { ... }` has none.
    pub fn at(script: &'a str, from: usize, may_have_parameters: bool) -> Result<Self, Fault> {
        let offset = skip_blanks(script, from);
        let rest = &script[offset..];
        let run = |goes_on: fn(char) -> bool| rest.find(|c| !goes_on(c)).unwrap_or(rest.len());
        let unclosed = |what| Fault::new(offset, Reason::Syntax(format!("{what} is not closed")));
        let (kind, length) = match rest.chars().next() {
            None => (Kind::End, 0),
            Some('0'..='9') => (Kind::Number, run(|c| c.is_ascii_digit())),
            Some('a'..='z' | 'A'..='Z' | '_') => {
                (Kind::Name, run(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '\'')))
            }
            Some('"') => {
                let end = rest[1..]
                    .find(['"', '\n', '\r'])
                    .filter(|&end| rest[1 + end..].starts_with('"'));
                (Kind::Text, end.ok_or_else(|| unclosed("the string"))? + 2)
            }
            Some('{') => (Kind::Braces, braced_length(rest).ok_or_else(|| unclosed("the `{`"))?),
            Some('[') if may_have_parameters && opens_parameters(rest) => {
                (Kind::Braces, braced_length(rest).ok_or_else(|| unclosed("the set or map"))?)
            }
            Some(first) => {
                let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                (Kind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
            }
        };
        Ok(Self { kind, text: &rest[..length], offset })
    }

    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    pub fn fault(&self, reason: Reason) -> Fault {
        Fault::new(self.offset, reason)
    }
}

/// Whether a brace is open at the end of `script`, or its last word is not a semicolon.
pub(super) fn is_unfinished(script: &str) -> bool {
    let (mut from, mut is_open) = (0, false);
    loop {
        match Word::at(script, from, false) {
            Ok(Word { kind: Kind::End, .. }) => return is_open,
            Ok(word) => (from, is_open) = (word.end(), word.text != ";"),
            Err(_) => return script[skip_blanks(script, from)..].starts_with('{'),
        }
    }
}

fn skip_blanks(script: &str, from: usize) -> usize {
    let mut rest = script[from..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once(['\n', '\r']).map_or("", |(_, later)| later).trim_start();
    }
    script.len() - rest.len()
}

/// Whether a brace comes before the end of the statement.
fn opens_parameters(text: &str) -> bool {
    text.find([';', '{']).is_some_and(|at| text[at..].starts_with('{'))
}

/// The length of `text` up to the brace that closes its first one.
fn braced_length(text: &str) -> Option<usize> {
    let (mut depth, mut is_comment, mut is_quoted) = (0_usize, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b'\r' => is_comment = false,
            _ if is_comment => {}
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'#' => is_comment = true,
            b'{' => depth += 1,
            b'}' if depth <= 1 => return Some(index + 1),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}
