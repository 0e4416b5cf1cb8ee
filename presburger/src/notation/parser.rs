//! The outer grammar: parameters, pieces and tuples.
//!
//! ```text
//! object = [ "[" names "]" "->" ] "{" [ piece { ";" piece } ] "}"
//! piece  = [ tuple [ "->" tuple ] ] [ ":" [ formula ] ]
//! tuple  = [ name ] "[" ( tuple "->" tuple | [ entry { "," entry } ] ) "]"
//! entry  = [ new name "=" ] ( expression | [ expression ] ":" [ expression ] ) | new name
//! ```

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::expression::is_function_name;
use super::formula::{Column, Columns, Formula};
use super::lexer::{Comparison, Lexer, Token};
use crate::conjunction::{Conjunction, Definitions};
use crate::function::{Div, Divs, Expr, Function};
use crate::row::Row;
use crate::solve::Line;
use crate::{Budget, Error, Int, Relation, Result, Set, Space, Tuple};

/// How deep brackets may nest.
const MAX_DEPTH: usize = 64;

/// The most pieces that the choices in one tuple of values may give.
const MAX_CASES: u64 = 10_000;

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    /// The parameter space.
    pub params: Space,
    /// The names in scope, innermost last, each with its column.
    pub scope: Vec<(&'a str, usize)>,
    pub columns: Columns,
    depth: usize,
    /// The column of each dimension of the piece, with the expression that it was given as.
    entries: Vec<(usize, Option<Line>)>,
}

/// A piece whose tuples and formula have been read.
struct Piece {
    space: Space,
    condition: Formula,
    /// The number of columns when the tuples ended.
    n_tuple_columns: usize,
}

impl<'a> Parser<'a> {
    /// Reads the parameters, and then all the rest of `text` with `read`.
    pub fn read<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Self {
            lexer: Lexer::new(text),
            params: Space::unit(),
            scope: Vec::with_capacity(32),
            columns: Columns(Vec::with_capacity(32)),
            depth: 0,
            entries: Vec::new(),
        };
        let value =
            parser.parameters().and_then(|()| read(&mut parser)).map_err(|error| match error {
                Error::BudgetSpent => {
                    parser.lexer.error_at(parser.lexer.start, "the formula has too many cases")
                }
                _ => error,
            })?;
        if parser.lexer.token == Token::End {
            Ok(value)
        } else {
            Err(parser.lexer.expected("the end"))
        }
    }

    /// Reads `{ piece; ... }`, and calls `piece` at the start of each.
    pub fn pieces(&mut self, mut piece: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.lexer.expect('{')?;
        while !self.lexer.eat('}') {
            self.scope.truncate(self.params.n_params());
            self.columns.0.truncate(self.params.n_params());
            self.entries.clear();
            piece(self)?;
            if !self.lexer.eat(';') {
                return self.lexer.expect('}');
            }
        }
        Ok(())
    }

    /// Reads a piece as a set or a map.
    pub fn relation<K>(&mut self) -> Result<Relation<K>> {
        let Piece { space, condition, .. } = self.piece()?;
        self.finish(space, condition)
    }

    /// Reads a piece whose last tuple holds values, and returns its space and its cases.
    pub fn function<K>(&mut self) -> Result<(Space, Vec<(Set, Function<K>)>)> {
        let start = self.lexer.start;
        let Piece { space, condition, n_tuple_columns } = self.piece()?;
        let targets = self.targets(space.n_in());
        let place = |row: &Row| row.remapped(|column| targets[column]);
        let n_vars = space.n_params() + space.n_in();
        let mut cases = alloc::vec![(condition, Definitions::new(n_vars))];
        for (column, meaning) in self.columns.0[..n_tuple_columns].iter().enumerate() {
            let options = match meaning {
                Column::Visible | Column::Quantified => continue,
                Column::Floor(div) => &[(Formula::truth(), div.numerator.clone())][..],
                Column::Choice(options) => options,
            };
            let denominator =
                if let Column::Floor(div) = meaning { &div.denominator } else { &Int::ONE };
            for (condition, definitions) in core::mem::take(&mut cases) {
                for (guard, value) in options {
                    let mut definitions = definitions.clone();
                    definitions.push(
                        targets[column],
                        Div { numerator: place(value), denominator: denominator.clone() },
                    );
                    cases.push((condition.clone().and(guard)?, definitions));
                }
            }
            Budget::steps(MAX_CASES).charge_rows(cases.len())?;
        }
        let mut pieces = Vec::new();
        for (condition, definitions) in cases {
            let expr = |(_, value): &(usize, Option<Line>)| {
                let Line { numerator, denominator } = value.as_ref()?;
                let Expr { divs, numerator, .. } = definitions.expression(&place(numerator))?;
                Some(Divs::of(n_vars, divs).into_expr(numerator, denominator.clone()))
            };
            let exprs: Option<_> = self.entries[space.n_in()..].iter().map(expr).collect();
            let exprs = exprs.filter(|_| !space.is_params());
            let exprs = exprs
                .ok_or_else(|| self.lexer.error_at(start, "expected a tuple of expressions"))?;
            pieces.push((
                self.finish(space.domain(), condition)?,
                Function::new(space.clone(), exprs),
            ));
        }
        Ok((space, pieces))
    }

    /// Runs `read` one level of nesting deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self
                .lexer
                .error_at(self.lexer.start, format!("more than {MAX_DEPTH} levels of nesting")));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub fn lookup(&self, name: &str) -> Option<usize> {
        self.scope.iter().rev().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn parameters(&mut self) -> Result<()> {
        let mut ahead = self.lexer.clone();
        let has_params = ahead.eat('[') && {
            while matches!(ahead.token, Token::Name(_) | Token::Symbol(',')) {
                ahead.advance();
            }
            ahead.eat(']') && ahead.eat('→')
                || self.lexer.peek() != Token::Symbol('{') && ahead.token != Token::End
        };
        if !has_params {
            return Ok(());
        }
        self.lexer.advance();
        while !self.lexer.eat(']') {
            if !self.scope.is_empty() {
                self.lexer.expect(',')?;
            }
            let start = self.lexer.start;
            let name = self.lexer.name()?;
            if self.lookup(name).is_some() {
                return Err(self
                    .lexer
                    .error_at(start, format!("the parameter `{name}` is declared twice")));
            }
            self.scope.push((name, self.columns.add(Column::Visible)));
        }
        self.params.params = self.scope.iter().map(|entry| entry.0.into()).collect();
        self.lexer.expect('→')
    }

    fn piece(&mut self) -> Result<Piece> {
        let mut condition = Formula::truth();
        let (mut input, mut output) = (None, None);
        if self.lexer.token != Token::Symbol(':') {
            output = Some(self.tuple(&mut condition)?);
            if self.lexer.eat('→') {
                input = output.replace(self.tuple(&mut condition)?);
            }
        }
        let n_tuple_columns = self.columns.0.len();
        if self.lexer.eat(':') && !matches!(self.lexer.token, Token::Symbol(';' | '}')) {
            condition = self.formula()?.and(&condition)?;
        }
        Ok(Piece { space: self.params.with_tuples(input, output), condition, n_tuple_columns })
    }

    fn tuple(&mut self, condition: &mut Formula) -> Result<Tuple> {
        let name =
            matches!(self.lexer.token, Token::Name(_)).then(|| self.lexer.name()).transpose()?;
        self.lexer.expect('[')?;
        let tuple = if self.is_at_pair() {
            self.nested(|parser| {
                let first = parser.tuple(condition)?;
                parser.lexer.expect('→')?;
                Ok(Tuple::pair(first, parser.tuple(condition)?))
            })?
        } else {
            let first = self.entries.len();
            while self.lexer.token != Token::Symbol(']')
                && (self.entries.len() == first || self.lexer.eat(','))
            {
                self.entry(condition)?;
            }
            Tuple::anonymous(self.entries.len() - first)
        };
        self.lexer.expect(']')?;
        Ok(name.map_or(tuple.clone(), |name| tuple.with_name(name)))
    }

    /// Whether a tuple starts here. A bracket that no arrow follows is a floor, as in `[i/2]`.
    fn is_at_pair(&self) -> bool {
        match self.lexer.token {
            Token::Name(_) => self.lexer.peek() == Token::Symbol('['),
            Token::Symbol('[') => {
                let (mut ahead, mut depth) = (self.lexer.clone(), 0_usize);
                loop {
                    match ahead.token {
                        Token::Symbol('[') => depth += 1,
                        Token::Symbol(']') if depth == 1 => {
                            return ahead.peek() == Token::Symbol('→');
                        }
                        Token::Symbol(']') => depth -= 1,
                        Token::Symbol('→') | Token::End => return true,
                        _ => {}
                    }
                    ahead.advance();
                }
            }
            _ => false,
        }
    }

    fn entry(&mut self, condition: &mut Formula) -> Result<()> {
        let column = self.columns.add(Column::Visible);
        if let Token::Name(name) = self.lexer.token
            && self.lookup(name).is_none()
            && !is_function_name(name)
        {
            self.lexer.advance();
            self.scope.push((name, column));
            if self.lexer.token != Token::Comparison(Comparison::Equal) {
                self.entries.push((column, None));
                return Ok(());
            }
            self.lexer.advance();
        } else if self.lexer.eat('*') {
            self.entries.push((column, None));
            return Ok(());
        }
        let own = Line::from(Row::unit(column));
        let mut value =
            (self.lexer.token != Token::Symbol(':')).then(|| self.entry_value()).transpose()?;
        if self.lexer.eat(':') {
            if let Some(least) = value.take() {
                condition.require(own.gap(&least), false);
            }
            if !matches!(self.lexer.token, Token::Symbol(',' | ']')) {
                condition.require(self.entry_value()?.gap(&own), false);
            }
        }
        self.entries.push((column, value));
        Ok(())
    }

    /// The place of each column when the parameters and the first `n_dims` entries are visible.
    fn targets(&self, n_dims: usize) -> Vec<usize> {
        let n_params = self.params.n_params();
        let mut dims =
            self.entries[..n_dims].iter().map(|entry| entry.0).zip(n_params..).peekable();
        let mut locals = n_params + n_dims..;
        let target = |column| match dims.next_if(|dim| dim.0 == column) {
            Some((_, target)) => Some(target),
            None if column < n_params => Some(column),
            None => locals.next(),
        };
        (0..self.columns.0.len()).filter_map(target).collect()
    }

    /// The relation in `space`, whose dimensions are the leading entries.
    fn finish<K>(&self, space: Space, mut condition: Formula) -> Result<Relation<K>> {
        let (n_vars, n_columns) = (space.n_vars(), self.columns.0.len());
        let entries = &self.entries[..n_vars - space.n_params()];
        for (column, value) in entries {
            if let Some(value) = value {
                condition.require(value.gap(&Row::unit(*column).into()), true);
            }
        }
        let mut clauses = self.columns.define(condition, space.n_params())?.0;
        if entries.last().is_some_and(|entry| entry.0 >= n_vars) {
            let targets = self.targets(entries.len());
            for row in clauses.iter_mut().flat_map(Conjunction::rows_mut) {
                *row = row.remapped(|column| targets[column]);
            }
        }
        let close =
            |clause| Conjunction { n_vars, n_locals: n_columns - n_vars, ..clause }.substituted();
        Ok(Relation::new(space, clauses.into_iter().filter_map(close).map(Arc::new).collect()))
    }
}
