//! The grammar of tuples, among them the list of parameters.
//!
//! ```text
//! tuple = [ name ] "[" ( tuple "->" tuple | [ entry { "," entry } ] ) "]"
//! entry = [ new name "=" ] ( value | [ expression ] ":" [ expression ] ) | new name | "*"
//! value = expression [ ":" formula ] | "(" expression ":" formula { ";" expression ":" formula } ")"
//! ```

use alloc::vec::Vec;
use alloc::{format, vec};

use super::formula::{Column, Formula};
use super::keywords::{is_function_name, is_nan};
use super::lexer::{Comparison, Token};
use super::parser::Parser;
use crate::row::Row;
use crate::solve::Line;
use crate::{Name, Result, Tuple};

impl<'a> Parser<'a> {
    /// Reads `[names] ->`, if the text starts with that.
    pub(super) fn parameters(&mut self) -> Result<()> {
        let starts_list = match self.lexer.peek() {
            Token::Name(_) => !self.opens_with_named_tuple(),
            Token::Symbol(']') => self.is_arrow_after_tuple(),
            _ => false,
        };
        if !starts_list || !self.lexer.eat('[') {
            return Ok(());
        }
        // Their columns come before those of the divisions in their values.
        let is_comma = |token: &Token| *token == Token::Symbol(',');
        let n_declared = usize::from(self.lexer.token != Token::Symbol(']'))
            + self.lexer.outermost_tokens().filter(is_comma).count();
        let first = self.columns.0.len();
        self.columns.0.extend((0..n_declared).map(|_| Column::Visible));
        let mut assumed = self.assumed.clone();
        for column in first..first + n_declared {
            if column > first {
                self.lexer.expect(',')?;
            }
            let start = self.lexer.start;
            let name = self.lexer.name()?;
            if self.lookup(name).is_some() {
                let message = format!("the parameter `{name}` is declared twice");
                return Err(self.lexer.error_at(start, message));
            }
            if let Some(value) = self.declared(name, column, &mut assumed)? {
                assumed.require(self.gap(&value, &Row::unit(column).into()), true, &self.budget)?;
            }
        }
        self.assumed = assumed;
        self.lexer.expect(']')?;
        self.lexer.expect('→')
    }

    /// Reads a tuple of dimensions, which without a name would be printed as `letter` and a number.
    pub(super) fn tuple(&mut self, condition: &mut Formula, letter: char) -> Result<Tuple> {
        let first = self.entries.len();
        self.shape(&mut |parser| {
            let position = parser.entries.len() - first;
            let is_positional = |name: &&str| {
                name.strip_prefix(letter).is_some_and(|digits| digits.parse() == Ok(position))
            };
            Ok(parser.entry(condition)?.filter(|name| !is_positional(name)).map(Name::from))
        })
    }

    /// Reads a tuple with `entry`, which returns the name of its dimension.
    pub(super) fn shape(
        &mut self,
        entry: &mut dyn FnMut(&mut Self) -> Result<Option<Name>>,
    ) -> Result<Tuple> {
        let name = self.lexer.tuple_name().inspect(|_| self.lexer.advance());
        self.lexer.expect('[')?;
        let tuple = if self.is_at_pair() {
            self.nested(|parser| {
                let first = parser.shape(entry)?;
                parser.lexer.expect('→')?;
                Ok(Tuple::pair(first, parser.shape(entry)?))
            })?
        } else {
            let mut names = Vec::new();
            while self.lexer.token != Token::Symbol(']')
                && (names.is_empty() || self.lexer.eat(','))
            {
                names.push(entry(self)?);
            }
            Tuple::from_dim_names(names)
        };
        self.lexer.expect(']')?;
        Ok(if let Some(name) = name { tuple.with_name(name) } else { tuple })
    }

    /// Whether an arrow follows the tuple that starts here.
    pub(super) fn is_arrow_after_tuple(&self) -> bool {
        let (mut ahead, mut depth) = (self.lexer.clone(), 0_usize);
        loop {
            match ahead.token {
                Token::Symbol('[') => depth += 1,
                Token::Symbol(']') if depth <= 1 => return ahead.peek() == Token::Symbol('→'),
                Token::Symbol(']') => depth -= 1,
                Token::End => return false,
                _ => {}
            }
            ahead.advance();
        }
    }

    /// Whether `(expression : formula` starts here.
    pub(super) fn is_at_cases(&self) -> bool {
        let (mut ahead, mut depth) = (self.lexer.clone(), 0_usize);
        loop {
            match (ahead.token, depth) {
                (Token::Symbol('('), _) => depth += 1,
                (Token::Symbol(':'), 1) => return true,
                (_, 0) | (Token::Symbol(')' | '?'), 1) | (Token::End, _) => return false,
                (Token::Symbol(')'), _) => depth -= 1,
                _ => {}
            }
            ahead.advance();
        }
    }

    /// Whether `: formula` starts here, and not the end of a range.
    fn is_at_guard(&self) -> bool {
        let entry = || self.lexer.outermost_tokens().take_while(|it| *it != Token::Symbol(','));
        self.lexer.token == Token::Symbol(':')
            && entry().any(|token| matches!(token, Token::Comparison(_)))
            && !entry().any(|token| token == Token::Symbol('?'))
    }

    fn opens_with_named_tuple(&self) -> bool {
        let mut ahead = self.lexer.clone();
        ahead.advance();
        ahead.peek() == Token::Symbol('[')
    }

    /// Whether a tuple starts here. A bracket that no arrow follows is a floor, as in `[i/2]`.
    fn is_at_pair(&self) -> bool {
        match self.lexer.token {
            Token::Symbol('[') => self.is_arrow_after_tuple(),
            _ => self.lexer.tuple_name().is_some() && self.lexer.peek() == Token::Symbol('['),
        }
    }

    /// Reads one dimension, and returns its name if that is new.
    fn entry(&mut self, condition: &mut Formula) -> Result<Option<&'a str>> {
        let column = self.columns.add(Column::Visible);
        let (name, value) = match self.lexer.token {
            Token::Name(name)
                if self.lookup(name).is_none()
                    && !is_nan(name)
                    && !(is_function_name(name) && self.lexer.peek() == Token::Symbol('(')) =>
            {
                let start = self.lexer.start;
                self.lexer.advance();
                if name == "infty" {
                    return Err(self.lexer.error_at(start, format!("`{name}` is not a number")));
                }
                if matches!(self.lexer.token, Token::Symbol('+' | '-' | '*' | '/' | '÷' | '%')) {
                    return Err(self.lexer.error_at(start, format!("`{name}` is not declared")));
                }
                (Some(name), self.declared(name, column, condition)?)
            }
            Token::Symbol('*') => {
                self.lexer.advance();
                (None, None)
            }
            _ => (None, self.value_or_range(column, condition)?),
        };
        self.entries.push((column, value));
        Ok(name)
    }

    /// Reads what may follow a new name, and brings that into scope.
    fn declared(
        &mut self,
        name: &'a str,
        column: usize,
        condition: &mut Formula,
    ) -> Result<Option<Line>> {
        self.scope.push((name, column));
        if self.lexer.token != Token::Comparison(Comparison::Equal) {
            return Ok(None);
        }
        self.lexer.advance();
        self.value_or_range(column, condition)
    }

    /// Returns the value of `column`, or adds its range to `condition`.
    fn value_or_range(&mut self, column: usize, condition: &mut Formula) -> Result<Option<Line>> {
        if self.is_at_cases() {
            return self.sum_of_cases(condition).map(Some);
        }
        let own = Line::from(Row::unit(column));
        let mut value =
            (self.lexer.token != Token::Symbol(':')).then(|| self.entry_value()).transpose()?;
        if value.is_some() && self.is_at_guard() {
            *condition = self.condition(condition.clone())?;
        } else if self.lexer.eat(':') {
            if let Some(least) = value.take() {
                condition.require(self.gap(&own, &least), false, &self.budget)?;
            }
            if !matches!(self.lexer.token, Token::Symbol(',' | ']')) {
                let greatest = self.entry_value()?;
                condition.require(self.gap(&greatest, &own), false, &self.budget)?;
            }
        }
        Ok(value)
    }

    /// The sum of the cases whose guards hold. That one of them does is added to `condition`.
    fn sum_of_cases(&mut self, condition: &mut Formula) -> Result<Line> {
        let (mut sum, mut any) = (Line::from(Row::ZERO), Formula::FALSE);
        self.lexer.advance();
        loop {
            let value = self.entry_value()?;
            let first = self.columns.0.len();
            let guard = self.condition(Formula::truth())?;
            let otherwise = self.columns.negate(guard.clone(), first, &self.budget)?;
            let term = self.chosen(vec![(guard.clone(), value), (otherwise, Row::ZERO.into())]);
            sum.add(1, &term);
            any = any.or(guard);
            if !self.lexer.eat(';') {
                break;
            }
        }
        *condition = any.and(condition, &self.budget)?;
        self.lexer.expect(')').map(|()| sum)
    }
}
