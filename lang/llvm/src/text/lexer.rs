//! Tokens, and statements: the tokens up to the end of a line that no bracket spans.

use memchr::{memchr2, memmem};
use motzkin_ir::Span;

use crate::{Problem, error::Fault};

/// Which bytes can be part of a name, keyword or number.
const IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'+' | b'$' | b'.' | b'_' | b'\\');
        byte += 1;
    }
    table
};

/// Some bytes of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Range {
    pub start: u32,
    pub end: u32,
}

impl Range {
    pub fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }

    /// The bytes as a string, for a message or for the output.
    pub fn shown(self, text: &[u8]) -> String {
        String::from_utf8_lossy(self.of(text)).into_owned()
    }

    pub fn span(self) -> Span {
        Span { file: 0, start: self.start, end: self.end }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A keyword, type or number.
    Word,
    String,
    /// `%name`: a value, a block or a type.
    Local,
    /// `@name`.
    Global,
    /// `!name`, or a lone `!`.
    Metadata,
    /// `#0`, or the name of a debug record.
    Hash,
    /// `name:`.
    Label,
    Punctuation(u8),
    LineEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub range: Range,
    /// The brackets around it in its statement. A bracket is not around itself.
    pub depth: u32,
}

impl Token {
    /// The text of a word; empty for any other token.
    pub fn word(self, text: &[u8]) -> &[u8] {
        if self.kind == Kind::Word { self.range.of(text) } else { &[] }
    }

    /// The name of a value, block or global, without its sigil, colon or needless quotes.
    pub fn name(self, text: &[u8]) -> &[u8] {
        let whole = self.range.of(text);
        match if self.kind == Kind::Label { &whole[..whole.len() - 1] } else { &whole[1..] } {
            [b'"', bare @ .., b'"'] if !bare.first().is_some_and(u8::is_ascii_digit) => bare,
            name => name,
        }
    }

    /// Whether it is this punctuation, outside all brackets.
    pub fn is_outer(self, punctuation: u8) -> bool {
        self.depth == 0 && self.kind == Kind::Punctuation(punctuation)
    }
}

#[derive(Clone)]
pub(crate) struct Lexer<'t> {
    text: &'t [u8],
    at: usize,
    /// The brackets that are open, each with its offset.
    open: Vec<(u8, u32)>,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], at: u32) -> Self {
        Self { text, at: at as usize, open: Vec::new() }
    }

    /// The tokens of a range that has been read before.
    pub fn tokens(text: &[u8], range: Range) -> Vec<Token> {
        let mut lexer = Lexer::new(&text[..range.end as usize], range.start);
        let tokens = std::iter::from_fn(|| lexer.next().ok().filter(|it| it.kind != Kind::End));
        tokens.filter(|token| token.kind != Kind::LineEnd).collect()
    }

    /// The next token that is not the end of a line.
    pub fn first(&mut self) -> Result<Token, Fault> {
        loop {
            let token = self.next()?;
            if token.kind != Kind::LineEnd {
                return Ok(token);
            }
        }
    }

    /// Reads the rest of a statement, up to the end of its line or a brace that it has not opened.
    pub fn finish(&mut self, tokens: &mut Vec<Token>) -> Result<(), Fault> {
        loop {
            let token = self.next()?;
            match token.kind {
                Kind::LineEnd | Kind::End => return Ok(()),
                Kind::Punctuation(b'}') if token.depth == u32::MAX => {
                    self.at = token.range.start as usize;
                    return Ok(());
                }
                _ => tokens.push(token),
            }
        }
    }

    /// Whether the next line begins with one of `words`.
    pub fn continues_with(&self, words: &[&[u8]]) -> bool {
        self.clone().first().is_ok_and(|token| words.contains(&token.word(self.text)))
    }

    /// Takes the last opening brace as that of a function's body, whose lines are statements.
    pub fn enter_body(&mut self) {
        self.open.pop();
    }

    /// The next token. Lines do not end inside brackets. A brace that closes nothing has the depth
    /// `u32::MAX`, since it may end a function.
    pub fn next(&mut self) -> Result<Token, Fault> {
        self.skip_blanks()?;
        let start = self.at as u32;
        let mut depth = self.open.len() as u32;
        let Some(&byte) = self.text.get(self.at) else {
            return match self.open.last() {
                Some(&(bracket, at)) => Err(Problem::Unclosed(bracket.into()).at(at)),
                None => Ok(Token { kind: Kind::End, range: Range { start, end: start }, depth }),
            };
        };
        self.at += 1;
        let kind = match byte {
            b'\n' | b'\r' => Kind::LineEnd,
            b'%' => self.name(Kind::Local)?,
            b'@' => self.name(Kind::Global)?,
            b'!' => self.word(Kind::Metadata),
            b'#' => self.word(Kind::Hash),
            b'"' => self.string().map(|()| self.label_or(Kind::String))?,
            b'(' | b'[' | b'{' | b'<' => {
                self.open.push((byte, start));
                Kind::Punctuation(byte)
            }
            b')' | b']' | b'}' | b'>' => {
                match self.open.pop() {
                    Some((b'(', _)) if byte == b')' => {}
                    Some((opening, _)) if opening + 2 == byte => {}
                    Some((opening, at)) => return Err(Problem::Unclosed(opening.into()).at(at)),
                    None if byte == b'}' => {}
                    None => return Err(Problem::Unopened(byte.into()).at(start)),
                }
                depth = depth.wrapping_sub(1);
                Kind::Punctuation(byte)
            }
            b'=' | b',' | b'*' | b'|' | b':' => Kind::Punctuation(byte),
            _ if IS_WORD[usize::from(byte)] || byte == b'^' => {
                self.word(Kind::Word);
                self.label_or(Kind::Word)
            }
            _ => return Err(Problem::Stray.at(start)),
        };
        Ok(Token { kind, range: Range { start, end: self.at as u32 }, depth })
    }

    fn skip_blanks(&mut self) -> Result<(), Fault> {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [b' ' | b'\t', ..] => 1,
                [b'\n' | b'\r', ..] if !self.open.is_empty() => 1,
                [b';', ..] => memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', inside @ ..] => {
                    4 + memmem::find(inside, b"*/")
                        .ok_or(Problem::Unclosed('/').at(self.at as u32))?
                }
                _ => return Ok(()),
            };
        }
    }

    fn word(&mut self, kind: Kind) -> Kind {
        let rest = &self.text[self.at..];
        self.at += rest.iter().take_while(|byte| IS_WORD[usize::from(**byte)]).count();
        kind
    }

    fn name(&mut self, kind: Kind) -> Result<Kind, Fault> {
        match self.text.get(self.at) {
            Some(b'"') => {
                self.at += 1;
                self.string().map(|()| kind)
            }
            Some(byte) if IS_WORD[usize::from(*byte)] => Ok(self.word(kind)),
            _ => Err(Problem::Expected("a name").at(self.at as u32)),
        }
    }

    /// Skips what follows an opening quote. LLVM writes a quote or a line end inside as a number.
    fn string(&mut self) -> Result<(), Fault> {
        let rest = &self.text[self.at..];
        let end = memchr2(b'"', b'\n', rest).filter(|end| rest[*end] == b'"');
        self.at += 1 + end.ok_or(Problem::Unclosed('"').at(self.at as u32 - 1))?;
        Ok(())
    }

    fn label_or(&mut self, kind: Kind) -> Kind {
        let is_label = self.text.get(self.at) == Some(&b':');
        self.at += usize::from(is_label);
        if is_label { Kind::Label } else { kind }
    }
}

/// The number that a word or name is, if it is one.
pub(super) fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}
