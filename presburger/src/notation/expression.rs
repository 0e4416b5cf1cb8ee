//! The inner grammar: formulas and expressions, from the loosest binding to the tightest.
//!
//! ```text
//! choice      = implication [ "?" choice ":" choice ]
//! implication = disjunction [ "implies" implication ]
//! disjunction = conjunction { "or" conjunction }
//! conjunction = literal { "and" literal }
//! literal     = "not" literal | "exists" variables ":" choice | list { comparison list }
//! list        = sum { "," sum }
//! ```
//!
//! A parenthesis can hold a formula or a number, so every rule returns either, and the rule that
//! uses the result checks which it got.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use smallvec::{SmallVec, smallvec};

use super::formula::{Column, Formula};
use super::lexer::{Comparison, Lexer, Token};
use super::parser::Parser;
use crate::function::Div;
use crate::row::Row;
use crate::solve::Line;
use crate::{Int, Result};

/// The largest power, in bits, that `^` computes.
const MAX_POWER_BITS: u64 = 1 << 16;

enum Value {
    Number(Line),
    /// The least or the greatest of several numbers, which a comparison may take one by one.
    Extremum {
        is_least: bool,
        terms: Vec<Line>,
    },
    Truth(Formula),
}

type List = SmallVec<[Value; 1]>;

pub(super) fn is_function_name(name: &str) -> bool {
    is_one_of(name, &["floor", "ceil", "floord", "ceild", "min", "max"])
}

pub(super) fn is_nan(name: &str) -> bool {
    is_one_of(name, &["nan"])
}

/// Whether `text` is one name, and no keyword here or in isl.
pub(super) fn is_plain_name(text: &str) -> bool {
    Lexer::new(text).token == Token::Name(text)
        && !is_function_name(text)
        && !is_one_of(text, &["exists", "true", "false", "mod", "rat", "nan", "infty", "infinity"])
}

/// Keywords are recognised in either case, unless a name of that spelling is declared.
fn is_one_of(name: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| name.eq_ignore_ascii_case(keyword))
}

/// The value of a number's token.
fn literal(digits: &str) -> Int {
    let unbroken = || digits.replace(['\\', '\r', '\n'], "").parse().expect("these are digits");
    digits.parse::<u64>().map_or_else(|_| unbroken(), Int::from)
}

impl Line {
    pub(super) fn as_constant(&self) -> Option<(Int, Int)> {
        self.numerator.is_constant().then(|| (self.numerator.constant(), self.denominator.clone()))
    }

    fn scale(&mut self, factor: &Int, divisor: &Int) {
        self.numerator.scale(&(factor * i64::from(divisor.signum())));
        self.denominator *= divisor.abs();
        self.numerator.cancel(&mut self.denominator);
    }

    pub(super) fn add(&mut self, sign: i64, other: &Self) {
        self.add_multiple(&(&self.denominator * sign), other);
    }
}

impl Parser<'_> {
    pub(super) fn formula(&mut self) -> Result<Formula> {
        let value = self.choice()?;
        self.truth(value)
    }

    /// An expression in a tuple, where a comma ends it.
    pub(super) fn entry_value(&mut self) -> Result<Line> {
        let (start, first) = (self.lexer.start, self.columns.0.len());
        let mut value = self.sum()?;
        if matches!(self.lexer.token, Token::Comparison(_)) {
            value = Value::Truth(self.nested(|parser| parser.rest_of_guard(value, start))?);
        }
        let value =
            self.branches(value, first, |parser| parser.entry_value().map(Value::Number))?;
        self.number(&value, start)
    }

    /// Reads a condition whose `first` number, at `start`, has been read.
    fn rest_of_guard(&mut self, first: Value, start: usize) -> Result<Formula> {
        let mut guard = Formula::truth();
        self.chain(&mut guard, smallvec![first], start)?;
        if self.lexer.eat('&') {
            let others = self.conjunction()?;
            guard = guard.and(&self.truth(others)?, &self.budget)?;
        }
        if self.lexer.eat('|') {
            let others = self.disjunction()?;
            guard = guard.or(self.truth(others)?);
        }
        Ok(guard)
    }

    /// Conjoins to `all` the comparisons that follow `left`, which starts at `start`.
    fn chain(&mut self, all: &mut Formula, mut left: List, start: usize) -> Result<()> {
        while let Token::Comparison(comparison) = self.lexer.token {
            self.lexer.advance();
            let right = self.list()?;
            self.compare(all, comparison, &left, &right, start)?;
            left = right;
        }
        Ok(())
    }

    fn is_at_keyword(&self, keyword: &str) -> bool {
        matches!(self.lexer.token, Token::Name(name)
            if name.eq_ignore_ascii_case(keyword) && self.lookup(name).is_none())
    }

    fn choice(&mut self) -> Result<Value> {
        self.nested(|parser| {
            let first = parser.columns.0.len();
            let mut value = parser.disjunction()?;
            if parser.lexer.token == Token::Symbol('⇒') {
                let premise = parser.truth(value)?;
                parser.lexer.advance();
                let otherwise = parser.columns.negate(premise, first, &parser.budget)?;
                value = Value::Truth(otherwise.or(parser.formula()?));
            }
            parser.branches(value, first, Self::choice)
        })
    }

    /// Reads `? a : b` after `condition`, which introduced the columns from `first` on.
    fn branches(
        &mut self,
        condition: Value,
        first: usize,
        read: fn(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if self.lexer.token != Token::Symbol('?') {
            return Ok(condition);
        }
        let guard = self.truth(condition)?;
        let otherwise = self.columns.negate(guard.clone(), first, &self.budget)?;
        let mut cases = Vec::new();
        for (symbol, guard) in [('?', guard), (':', otherwise)] {
            self.lexer.expect(symbol)?;
            let start = self.lexer.start;
            let value = self.nested(read)?;
            cases.push((guard, self.number(&value, start)?));
        }
        Ok(Value::Number(self.chosen(cases)))
    }

    fn disjunction(&mut self) -> Result<Value> {
        let mut value = self.conjunction()?;
        while self.lexer.token == Token::Symbol('|') {
            let left = self.truth(value)?;
            self.lexer.advance();
            let right = self.conjunction()?;
            value = Value::Truth(left.or(self.truth(right)?));
        }
        Ok(value)
    }

    fn conjunction(&mut self) -> Result<Value> {
        let mut all = None;
        loop {
            if let Some(value) = self.literal(&mut all)? {
                return Ok(value);
            }
            if !self.lexer.eat('&') {
                return Ok(Value::Truth(all.unwrap_or_else(Formula::truth)));
            }
        }
    }

    /// Conjoins a literal to `all`. If it is the first and turns out to be a number, returns that.
    fn literal(&mut self, all: &mut Option<Formula>) -> Result<Option<Value>> {
        let (start, first) = (self.lexer.start, self.columns.0.len());
        let formula = if self.lexer.eat('!') {
            let mut operand = None;
            self.nested(|parser| parser.literal(&mut operand))?;
            let operand = operand.ok_or_else(|| self.lexer.expected("a comparison"))?;
            self.columns.negate(operand, first, &self.budget)?
        } else if self.is_at_keyword("exists") {
            self.quantified()?
        } else {
            let mut left = self.list()?;
            if matches!(self.lexer.token, Token::Comparison(_)) {
                self.chain(all.get_or_insert_with(Formula::truth), left, start)?;
                return Ok(None);
            }
            match left.pop() {
                Some(Value::Truth(formula)) if left.is_empty() => formula,
                value if left.is_empty() && all.is_none() => return Ok(value),
                _ => return Err(self.lexer.expected("a comparison")),
            }
        };
        *all = Some(match all.take() {
            Some(all) => all.and(&formula, &self.budget)?,
            None => formula,
        });
        Ok(None)
    }

    fn quantified(&mut self) -> Result<Formula> {
        self.lexer.advance();
        let (n_names, is_bracketed) = (self.scope.len(), self.lexer.eat('('));
        let mut definitions = Formula::truth();
        while self.lexer.token != Token::Symbol(':')
            && (self.scope.len() == n_names || self.lexer.eat(','))
        {
            let (name, column) = (self.lexer.name()?, self.columns.add(Column::Quantified));
            if self.lexer.token == Token::Comparison(Comparison::Equal) {
                self.lexer.advance();
                let value = self.nested(Self::entry_value)?;
                definitions.require(
                    self.gap(&value, &Row::unit(column).into()),
                    true,
                    &self.budget,
                )?;
            }
            self.scope.push((name, column));
        }
        if self.lexer.token != Token::Symbol(':') {
            return Err(self.lexer.expected("`:`"));
        }
        let body = self.condition(definitions)?;
        self.scope.truncate(n_names);
        if is_bracketed {
            self.lexer.expect(')')?;
        }
        Ok(body)
    }

    fn list(&mut self) -> Result<List> {
        let mut list: List = smallvec![self.sum()?];
        while self.lexer.eat(',') {
            list.push(self.sum()?);
        }
        Ok(list)
    }

    /// Conjoins `left comparison right` to `all`.
    fn compare(
        &mut self,
        all: &mut Formula,
        comparison: Comparison,
        left: &[Value],
        right: &[Value],
        start: usize,
    ) -> Result<()> {
        let Comparison::Order { is_less, is_strict, is_lexicographic } = comparison else {
            for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                let gap = self.difference(a, b, start)?;
                if comparison == Comparison::Equal {
                    all.require(gap, true, &self.budget)?;
                } else {
                    let unequal = Formula::atom(gap.complement(), false)
                        .or(Formula::atom(gap.negated().complement(), false));
                    *all = core::mem::replace(all, Formula::FALSE).and(&unequal, &self.budget)?;
                }
            }
            return Ok(());
        };
        let (lesser, greater) = if is_less { (left, right) } else { (right, left) };
        let margin = if is_strict { Int::MINUS_ONE } else { Int::ZERO };
        if is_lexicographic {
            *all = self.lexicographic(lesser, greater, is_strict, start)?.and(all, &self.budget)?;
            return Ok(());
        }
        for (a, b) in lesser.iter().flat_map(|a| greater.iter().map(move |b| (a, b))) {
            if let (Value::Number(a), Value::Number(b)) = (a, b) {
                all.require(self.gap(b, a).plus_constant(&margin), false, &self.budget)?;
                continue;
            }
            let (lows, highs) = (self.terms(a, false, start)?, self.terms(b, true, start)?);
            for (low, high) in lows.iter().flat_map(|low| highs.iter().map(move |high| (low, high)))
            {
                all.require(self.gap(high, low).plus_constant(&margin), false, &self.budget)?;
            }
        }
        Ok(())
    }

    fn difference(&mut self, left: &Value, right: &Value, start: usize) -> Result<Row> {
        let (left, right) = (self.number(left, start)?, self.number(right, start)?);
        Ok(self.gap(&left, &right))
    }

    fn lexicographic(
        &mut self,
        lesser: &[Value],
        greater: &[Value],
        is_strict: bool,
        start: usize,
    ) -> Result<Formula> {
        if lesser.len() != greater.len() {
            return Err(self.lexer.error_at(start, "the two lists differ in length"));
        }
        let (mut less, mut tied) = (Formula::FALSE, Formula::truth());
        for (a, b) in lesser.iter().zip(greater) {
            let gap = self.difference(a, b, start)?;
            less = less.or(Formula::atom(gap.complement(), false).and(&tied, &self.budget)?);
            tied.require(gap, true, &self.budget)?;
        }
        Ok(if is_strict { less } else { less.or(tied) })
    }

    fn sum(&mut self) -> Result<Value> {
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
        let mut base = literal(digits);
        while self.lexer.eat('^') {
            let exponent = match self.lexer.token {
                Token::Number(digits) => {
                    literal(digits).to_i64().and_then(|it| u32::try_from(it).ok())
                }
                _ => None,
            };
            let exponent = exponent.filter(|&exponent| {
                base.to_big().bits().saturating_mul(exponent.into()) <= MAX_POWER_BITS
            });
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
                return Err(self
                    .lexer
                    .error_at(start, format!("`{name}` has the wrong number of arguments")));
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
    fn terms(&mut self, value: &Value, wants_least: bool, start: usize) -> Result<Vec<Line>> {
        match value {
            Value::Extremum { is_least, terms } if *is_least == wants_least => Ok(terms.clone()),
            _ => Ok(vec![self.number(value, start)?]),
        }
    }

    fn number(&mut self, value: &Value, start: usize) -> Result<Line> {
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

    fn truth(&self, value: Value) -> Result<Formula> {
        if let Value::Truth(formula) = value {
            Ok(formula)
        } else {
            Err(self.lexer.expected("a comparison"))
        }
    }
}
