//! The value of the operand of `#if` (C17 §6.10.1).

use motzkin_ir::Span;

use super::{Preprocessor, malformed};
use crate::{
    Limit, Problem,
    error::{Fault, Result},
    literal::{self, Literal},
    operator::Operator,
    token::{Class, Symbols, Token},
    types::Number,
};

/// A `long` or an `unsigned long`; without a value if computing it divides by zero.
#[derive(Clone, Copy)]
struct Value(Option<i128>, Number);

impl Preprocessor<'_> {
    pub(super) fn evaluate(&mut self, line: &[Token], span: Span) -> Result<bool> {
        let mut tokens = self.alone(line, span, Self::answer_query)?;
        tokens.push(Token::end(span));
        let plain_char = Number::plain_char(self.options);
        let mut evaluator =
            Evaluator { tokens: &tokens, symbols: &self.symbols, plain_char, depth: 0 };
        let Value(value, _) = evaluator.conditional()?;
        if evaluator.tokens.len() > 1 {
            return Err(evaluator.expected("an operator"));
        }
        Ok(value.ok_or_else(|| malformed("the condition divides by zero", span))? != 0)
    }

    /// Replaces `defined X` and `__has_include(X)` by a number.
    fn answer_query(&mut self, token: Token) -> Result<Token> {
        let next = |this: &mut Self| match this.next_pending() {
            Some(next) if next.class != Class::End => Ok(next),
            _ => Err(malformed("the operand is missing or not closed", token.span)),
        };
        let answer = match self.symbols.bytes(token.symbol) {
            b"defined" => {
                let mut name = next(self)?;
                if name.word() == "(" {
                    name = next(self)?;
                    next(self)?;
                }
                self.is_defined(name.symbol)
            }
            query @ (b"__has_include" | b"__has_include_next") => {
                let later_only = query.ends_with(b"next");
                let mut operand = vec![next(self)?];
                while operand.last().is_some_and(|last| last.word() != ")") || operand.len() < 2 {
                    operand.push(next(self)?);
                }
                let header = self.header_name(&operand[1..operand.len() - 1], token.span)?;
                self.find_header(&header, later_only).is_some()
            }
            _ => return Ok(token),
        };
        Ok(self.made_up(Class::Number, if answer { "1" } else { "0" }, token))
    }
}

struct Evaluator<'a> {
    /// What remains, which always includes the final `End`.
    tokens: &'a [Token],
    symbols: &'a Symbols,
    plain_char: Number,
    depth: usize,
}

impl Evaluator<'_> {
    fn eat(&mut self, word: &str) -> bool {
        let found = self.tokens[0].word() == word;
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expected(&self, what: &str) -> Box<Fault> {
        let found = self.symbols.describe(&self.tokens[0]);
        Problem::Syntax { expected: what.to_owned(), found }.at(self.tokens[0].span)
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Value>) -> Result<Value> {
        self.depth += 1;
        Limit::Nesting.check(self.depth, self.tokens[0].span)?;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Result<Value> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?;
        if !self.eat(":") {
            return Err(self.expected("`:`"));
        }
        let otherwise = self.nested(Self::conditional)?;
        let ty = then.1.common(otherwise.1);
        let chosen = condition.0.and_then(|value| if value != 0 { then.0 } else { otherwise.0 });
        Ok(Value(chosen.map(|value| ty.wrap(value)), ty))
    }

    fn binary(&mut self, weakest: u8) -> Result<Value> {
        let mut left = self.unary()?;
        while let Some((operator, precedence)) = Operator::parse(self.tokens[0].word())
            && precedence >= weakest
        {
            self.tokens = &self.tokens[1..];
            let right = self.binary(precedence + 1)?;
            let ty = if operator.is_shift() { left.1 } else { left.1.common(right.1) };
            let value = match (operator, left.0, right.0) {
                (Operator::And, Some(0), _) => Some(0),
                (Operator::Or, Some(a), _) if a != 0 => Some(1),
                (_, Some(a), Some(b)) => {
                    operator.fold(ty.wrap(a), ty.wrap(b), ty).or(operator.is_shift().then_some(0))
                }
                _ => None,
            };
            left = Value(
                value,
                if let Operator::Arithmetic(_) = operator { ty } else { Number::Long },
            );
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Value> {
        let token = self.tokens[0];
        if self.eat("(") {
            let value = self.nested(Self::conditional)?;
            return if self.eat(")") { Ok(value) } else { Err(self.expected("`)`")) };
        } else if ["+", "-", "~", "!"].into_iter().any(|word| self.eat(word)) {
            let Value(value, ty) = self.nested(Self::unary)?;
            return Ok(match token.word() {
                "-" => Value(value.map(|value| ty.wrap(-value)), ty),
                "~" => Value(value.map(|value| ty.wrap(!value)), ty),
                "!" => Value(value.map(|value| (value == 0).into()), Number::Long),
                _ => Value(value, ty),
            });
        }
        let text = self.symbols.text(token.symbol);
        let literal = match token.class {
            Class::Name => Some(Literal::Int(0, Number::Long)),
            Class::Number => literal::number(&text),
            Class::Character => literal::character(text.as_bytes(), self.plain_char),
            _ => None,
        };
        let Some(Literal::Int(value, _)) = literal else { return Err(self.expected("an integer")) };
        self.tokens = &self.tokens[1..];
        let unsigned = token.class == Class::Number && text.contains(['u', 'U']);
        let unsigned = unsigned || Number::Long.wrap(value) != value;
        Ok(Value(Some(value), if unsigned { Number::ULong } else { Number::Long }))
    }
}
