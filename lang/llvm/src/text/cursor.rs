//! A place among the tokens of one instruction or type.

use motzkin_ir::Scalar;

use super::{
    Kind,
    layout::scalar,
    lexer::{Token, number},
};

const FAST_MATH: [&str; 8] = ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const PROMISES: [&str; 8] =
    ["nsw", "nuw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw"];

pub(super) struct Cursor<'a, 't> {
    text: &'t [u8],
    tokens: &'a [Token],
}

impl<'a, 't> Cursor<'a, 't> {
    pub fn new(text: &'t [u8], tokens: &'a [Token]) -> Self {
        Self { text, tokens }
    }

    pub fn take(&mut self) -> Option<Token> {
        self.tokens.split_off_first().copied()
    }

    fn take_if(&mut self, test: impl FnOnce(Token) -> bool) -> Option<Token> {
        test(*self.tokens.first()?).then(|| self.take())?
    }

    pub fn word(&mut self) -> Option<&'t [u8]> {
        Some(self.take_if(|token| token.kind == Kind::Word)?.range.of(self.text))
    }

    pub fn expect(&mut self, punctuation: u8) -> Option<()> {
        self.take_if(|token| token.kind == Kind::Punctuation(punctuation)).map(drop)
    }

    /// Takes the word if it comes next.
    pub fn skip(&mut self, word: &[u8]) -> bool {
        let text = self.text;
        self.take_if(|token| token.word(text) == word).is_some()
    }

    pub fn flags(&mut self) -> Vec<&'t str> {
        let mut flags = Vec::new();
        while let Some(flag) = FAST_MATH.iter().chain(&PROMISES).find(|it| self.skip(it.as_bytes()))
        {
            flags.push(*flag);
        }
        flags
    }

    pub fn scalar(&mut self) -> Option<Scalar> {
        scalar(self.word()?).filter(|_| !self.skip(b"addrspace"))
    }

    /// Takes a comma if an operand follows it, rather than an alignment or metadata.
    pub fn more(&mut self) -> bool {
        let is_operand = |it: &Token| it.kind != Kind::Metadata && it.word(self.text) != b"align";
        self.tokens.get(1).is_some_and(is_operand) && self.expect(b',').is_some()
    }

    /// The number after the word `align`, anywhere in what remains.
    pub fn alignment(&self) -> Option<u32> {
        let pair = self.tokens.windows(2).find(|pair| pair[0].word(self.text) == b"align")?;
        number(pair[1].word(self.text))
    }
}
