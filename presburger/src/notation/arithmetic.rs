//! The grammar of numbers, from the loosest binding to the tightest.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = { "+" | "-" } atom { [ "*" | "/" | "//" | "%" | "mod" ] atom }
//! atom    = digits { "^" digits } | name | function "(" entries ")" | "(" choice ")" | "[" entry "]"
//! ```

use alloc::{format, vec, vec::Vec};

use super::formula::{Column, Formula};
use super::keywords::{is_function_name, is_nan, is_one_of};
use super::lexer::Token;
use super::parser::Parser;
use crate::function::Div;
use crate::row::Row;
use crate::solve::Line;
use crate::{Int, Result};

/// The largest power, in bits, that `^` computes.
const MAX_POWER_BITS: u64 = 1 << 16;

/// What a rule has read. A parenthesis can hold a formula or a number, so every rule returns either,
/// and the rule that uses the result checks which it got.
pub(super) enum Value {
    Number(Line),
    /// The least or the greatest of several numbers, which a comparison may take one by one.
    Extremum {
        is_least: bool,
        terms: Vec<Line>,
    },
    Truth(Formula),
}

impl Parser<'_> {
    pub(super) fn sum(&mut self) -> Result<Value> {
        let start = self.lexer.start;
        let mut value = self.product()?;
        while let Token::Symbol(operator @ ('+' | '-')) = self.lexer.token {
            self.lexer.advance();
            let term = self.product()?;
            let term = self.into_number(term, start)?;
            self.in_place(&mut value, start)?.add(if operator == '+' { 1 } else { -1 }, &term);
        }
        Ok(value)
    }

    /// As in isl, `mod` and `//` bind tighter than a sign and than a literal factor, so `-2i mod 3`
    /// is `-2·(i mod 3)`. Only a sign that touches a literal is part of it: `-7 mod 4` is 1.
    fn product(&mut self) -> Result<Value> {
        let (mut is_negated, mut minus) = (false, None);
        while let Token::Symbol(sign @ ('+' | '-')) = self.lexer.token {
            minus = (sign == '-').then_some(self.lexer.start);
            is_negated ^= sign == '-';
            self.lexer.advance();
        }
        let start = self.lexer.start;
        let mut follows_literal = matches!(self.lexer.token, Token::Number(_));
        let mut value = self.atom()?;
        if follows_literal && minus.is_some_and(|minus| minus + 1 == start) {
            self.in_place(&mut value, start)?.numerator.negate();
            is_negated = !is_negated;
        }
        loop {
            let operator = match self.lexer.token {
                Token::Symbol(operator @ ('*' | '/' | '÷' | '%')) => operator,
                _ if self.is_at_keyword("mod") => '%',
                Token::Name(_) | Token::Symbol('(' | '[') if follows_literal => ' ',
                _ => break,
            };
            if operator != ' ' {
                self.lexer.advance();
            }
            let operand_start = self.lexer.start;
            let scales_rest =
                core::mem::take(&mut follows_literal) && matches!(operator, '*' | ' ');
            let operand = if scales_rest || self.lexer.token == Token::Symbol('-') {
                self.nested(Self::product)?
            } else {
                self.atom()?
            };
            let operand = self.into_number(operand, operand_start)?;
            let left = self.in_place(&mut value, start)?;
            self.apply(operator, left, operand, operand_start)?;
        }
        if is_negated {
            self.in_place(&mut value, start)?.numerator.negate();
        }
        Ok(value)
    }

    /// Applies a multiplicative operator, whose right operand starts at `start`, to `left`.
    fn apply(
        &mut self,
        operator: char,
        left: &mut Line,
        mut right: Line,
        start: usize,
    ) -> Result<()> {
        if matches!(operator, '*' | ' ') {
            if !right.numerator.is_constant() {
                core::mem::swap(left, &mut right);
            }
            let (factor, divisor) = right.as_constant().ok_or_else(|| {
                self.lexer
                    .error_at(start, "the product is not affine: one factor must be a constant")
            })?;
            left.scale(&factor, &divisor);
            return Ok(());
        }
        let (divisor, factor) = (right.as_constant().filter(|(divisor, _)| !divisor.is_zero()))
            .ok_or_else(|| {
                self.lexer.error_at(start, "the divisor must be a constant other than zero")
            })?;
        let mut quotient = left.clone();
        quotient.scale(&factor, &divisor);
        match operator {
            '/' => *left = quotient,
            '÷' => *left = self.floor(quotient),
            _ => {
                let mut multiple = self.floor(quotient);
                multiple.scale(&divisor, &factor);
                left.add(-1, &multiple);
            }
        }
        Ok(())
    }

    fn atom(&mut self) -> Result<Value> {
        let (token, start) = (self.lexer.token, self.lexer.start);
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Symbol('(' | '[')) {
            return Err(self.lexer.expected("an expression"));
        }
        self.lexer.advance();
        Ok(match token {
            Token::Number(digits) => Value::Number(Row::from_constant(self.power(digits)?).into()),
            Token::Name(name) => match self.lookup(name) {
                Some(column)
                    if !(self.lexer.token == Token::Symbol('(') && is_function_name(name)) =>
                {
                    Value::Number(Row::unit(column).into())
                }
                _ if is_one_of(name, &["true"]) => Value::Truth(Formula::truth()),
                _ if is_one_of(name, &["false"]) => Value::Truth(Formula::FALSE),
                _ if is_nan(name) => {
                    Value::Number(Row::unit(self.columns.add(Column::Undefined)).into())
                }
                _ if is_function_name(name) => {
                    self.nested(|parser| parser.call(&name.to_ascii_lowercase(), start))?
                }
                _ => return Err(self.lexer.error_at(start, format!("`{name}` is not declared"))),
            },
            Token::Symbol('(') => {
                let value = self.choice()?;
                self.lexer.expect(')')?;
                value
            }
            _ => {
                let value = self.nested(Self::entry_value)?;
                self.lexer.expect(']')?;
                Value::Number(self.floor(value))
            }
        })
    }

    /// The literal `digits`, raised to each exponent that follows: as in isl, `2^2^3` is 64.
    fn power(&mut self, digits: &str) -> Result<Int> {
        let mut base = integer(digits);
        while self.lexer.eat('^') {
            let exponent = match self.lexer.token {
                Token::Number(digits) => small_exponent(&base, &integer(digits)),
                _ => None,
            };
            base = base.pow(exponent.ok_or_else(|| self.lexer.expected("a small exponent"))?);
            self.lexer.advance();
        }
        Ok(base)
    }

    fn call(&mut self, name: &str, start: usize) -> Result<Value> {
        self.lexer.expect('(')?;
        let mut terms = vec![self.entry_value()?];
        while self.lexer.eat(',') {
            terms.push(self.entry_value()?);
        }
        self.lexer.expect(')')?;
        let mut argument = match (name, &terms[..]) {
            ("min" | "max", _) => return Ok(Value::Extremum { is_least: name == "min", terms }),
            ("floor" | "ceil", [_]) | ("floord" | "ceild", [_, _]) => terms.swap_remove(0),
            _ => {
                let message = format!("`{name}` has the wrong number of arguments");
                return Err(self.lexer.error_at(start, message));
            }
        };
        if let Some(divisor) = terms.pop() {
            self.apply('/', &mut argument, divisor, start)?;
        }
        let sign = if name.starts_with("ceil") { Int::MINUS_ONE } else { Int::ONE };
        argument.numerator.scale(&sign);
        let mut rounded = self.floor(argument);
        rounded.numerator.scale(&sign);
        Ok(Value::Number(rounded))
    }

    fn floor(&mut self, value: Line) -> Line {
        let (mut row, div) = Div::split(value.numerator, value.denominator);
        if let Some(div) = div {
            row.add_term(self.columns.floor(div), &Int::ONE);
        }
        row.into()
    }

    /// A new column, scaled, for the value of the case whose guard holds.
    pub(super) fn chosen(&mut self, cases: Vec<(Formula, Line)>) -> Line {
        let denominator =
            cases.iter().fold(Int::ONE, |common, case| common.lcm(&case.1.denominator));
        let scaled = |(guard, mut value): (Formula, Line)| {
            value.numerator.scale(&(&denominator / value.denominator));
            (guard, value.numerator)
        };
        let column = self.columns.choice(cases.into_iter().map(scaled).collect());
        Line { numerator: Row::unit(column), denominator }
    }

    /// Numbers of which `value` is the least, or the greatest.
    pub(super) fn terms(
        &mut self,
        value: &Value,
        wants_least: bool,
        start: usize,
    ) -> Result<Vec<Line>> {
        match value {
            Value::Extremum { is_least, terms } if *is_least == wants_least => Ok(terms.clone()),
            _ => Ok(vec![self.number(value, start)?]),
        }
    }

    pub(super) fn number(&mut self, value: &Value, start: usize) -> Result<Line> {
        let (is_least, terms) = match value {
            Value::Number(line) => return Ok(line.clone()),
            Value::Truth(_) => {
                return Err(self.lexer.error_at(start, "expected a number, found a condition"));
            }
            Value::Extremum { is_least, terms } => (*is_least, terms),
        };
        let mut cases = Vec::new();
        for (index, term) in terms.iter().enumerate() {
            let mut guard = Formula::truth();
            for (position, other) in terms.iter().enumerate().filter(|other| other.0 != index) {
                let lead = if is_least { self.gap(other, term) } else { self.gap(term, other) };
                // A tie goes to the earlier term.
                let margin = if position < index { Int::MINUS_ONE } else { Int::ZERO };
                guard.require(lead.plus_constant(&margin), false, &self.budget)?;
            }
            cases.push((guard, term.clone()));
        }
        Ok(self.chosen(cases))
    }

    #[expect(clippy::wrong_self_convention, reason = "it is the value that is consumed")]
    fn into_number(&mut self, value: Value, start: usize) -> Result<Line> {
        if let Value::Number(line) = value { Ok(line) } else { self.number(&value, start) }
    }

    /// Makes `value` a number, to be changed in place.
    fn in_place<'v>(&mut self, value: &'v mut Value, start: usize) -> Result<&'v mut Line> {
        if !matches!(value, Value::Number(_)) {
            *value = Value::Number(self.number(value, start)?);
        }
        let Value::Number(line) = value else { unreachable!("it was made a number") };
        Ok(line)
    }
}

/// The value of a number's token.
fn integer(digits: &str) -> Int {
    let unbroken = || digits.replace(['\\', '\r', '\n'], "").parse().expect("these are digits");
    digits.parse::<u64>().map_or_else(|_| unbroken(), Int::from)
}

/// The exponent, unless the power might have more than [`MAX_POWER_BITS`].
fn small_exponent(base: &Int, exponent: &Int) -> Option<u32> {
    let exponent = u32::try_from(exponent.to_i64()?).ok()?;
    (base.to_big().bits().saturating_mul(exponent.into()) <= MAX_POWER_BITS).then_some(exponent)
}
