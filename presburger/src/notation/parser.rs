//! The outer grammar: objects and their pieces.
//!
//! ```text
//! object = [ tuple "->" ] "{" [ piece { ";" piece } ] "}"
//! piece  = [ "rat" ":" ] [ tuple [ "->" tuple ] ] [ ":" [ formula ] ]
//! ```

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::formula::{Column, Columns, Formula};
use super::lexer::{Lexer, Token};
use crate::conjunction::{Conjunction, Definitions};
use crate::function::{Div, Divs, Expr, Function, Piecewise};
use crate::polytope::DENOMINATOR;
use crate::row::Row;
use crate::solve::Line;
use crate::{Budget, Error, Int, PwAff, Relation, Result, Set, Space, Tuple};

/// How deep brackets may nest.
const MAX_DEPTH: usize = 64;

/// The most pieces that the choices in one tuple of values may give.
const MAX_CASES: u64 = 10_000;

/// The constraints that a text may expand to, besides `ROWS_PER_BYTE` for its length.
const MAX_ROWS: u64 = 4_000_000;
const ROWS_PER_BYTE: u64 = 4;

/// What a term within a function's divisions counts as. A function has no way to name a division, so
/// printing repeats it wherever it is used; this keeps that in proportion to the text.
const ROWS_PER_TERM: u64 = 8;

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    /// The parameter space.
    pub params: Space,
    /// What the list of parameters says of them, as in `[n = 0:9]`.
    pub assumed: Formula,
    /// The names in scope, innermost last, each with its column.
    pub scope: Vec<(&'a str, usize)>,
    pub columns: Columns,
    /// One step for each constraint that is made or copied, which bounds the memory. The search
    /// that negates a quantifier draws on it too.
    pub budget: Budget,
    /// The number of columns that the parameters and their values take.
    n_shared_columns: usize,
    depth: usize,
    /// The column of each dimension of the piece, with the expression that it was given as.
    pub entries: Vec<(usize, Option<Line>)>,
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
        Self::new(text).read_all(read)
    }

    /// Like `read`, for rational points. A further, first parameter is their common denominator.
    pub fn read_rational<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Self::new(text);
        let column = parser.columns.add(Column::Denominator);
        parser.scope.push((DENOMINATOR, column));
        parser.assumed = Formula::atom(Row::unit(column).plus_constant(&Int::MINUS_ONE), false);
        parser.read_all(read)
    }

    fn new(text: &'a str) -> Self {
        Self {
            lexer: Lexer::new(text),
            params: Space::unit(),
            assumed: Formula::truth(),
            scope: Vec::with_capacity(32),
            columns: Columns(Vec::with_capacity(32)),
            budget: Budget::steps(MAX_ROWS + ROWS_PER_BYTE * text.len() as u64),
            n_shared_columns: 0,
            depth: 0,
            entries: Vec::new(),
        }
    }

    fn read_all<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outcome = self.parameters().and_then(|()| {
            if !self.scope.is_empty() {
                self.params.params = self.scope.iter().map(|entry| entry.0.into()).collect();
            }
            self.n_shared_columns = self.columns.0.len();
            read(&mut self)
        });
        let value = outcome.map_err(|error| match error {
            Error::BudgetSpent => {
                self.lexer.error_at(self.lexer.start, "the text expands to too many cases or terms")
            }
            _ => error,
        })?;
        self.lexer.eat(';');
        if self.lexer.token == Token::End { Ok(value) } else { Err(self.lexer.expected("the end")) }
    }

    /// A positive multiple of `left − right`.
    pub fn gap(&self, left: &Line, right: &Line) -> Row {
        let mut row = left.numerator.clone();
        row.combine(&right.denominator, &-&left.denominator, &right.numerator);
        self.columns.homogenise(&mut row);
        row
    }

    /// Reads `{ piece; ... }`, and calls `piece` at the start of each.
    pub fn pieces(&mut self, mut piece: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.lexer.expect('{')?;
        while !self.lexer.eat('}') {
            self.scope.truncate(self.params.n_params());
            self.columns.0.truncate(self.n_shared_columns);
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

    /// Reads a piece whose last tuple holds values.
    pub fn function<K>(&mut self) -> Result<Piecewise<K>> {
        let start = self.lexer.start;
        let piece = self.piece()?;
        Ok(Piecewise::from_pieces(piece.space.clone(), self.values(piece, start)?))
    }

    /// The function on `domain`, whose tuple has been read, that is `value` where `condition` holds.
    pub fn scalar(&mut self, domain: &Space, value: Line, condition: Formula) -> Result<PwAff> {
        let space = domain.with_tuples(domain.output.clone(), Some(Tuple::anonymous(1)));
        let piece =
            Piece { space: space.clone(), condition, n_tuple_columns: self.columns.0.len() };
        self.entries.push((self.columns.add(Column::Visible), Some(value)));
        let cases = self.values(piece, self.lexer.start);
        self.entries.pop();
        Ok(PwAff::from_pieces(space, cases?))
    }

    /// Conjoins the formula after a colon, if one follows, to `known`.
    pub fn condition(&mut self, known: Formula) -> Result<Formula> {
        if self.lexer.eat(':') && !matches!(self.lexer.token, Token::Symbol(';' | '}')) {
            self.formula()?.and(&known, &self.budget)
        } else {
            Ok(known)
        }
    }

    /// The cases of a piece that starts at `start`, and whose last tuple holds values.
    fn values<K>(&self, piece: Piece, start: usize) -> Result<Vec<(Set, Function<K>)>> {
        let Piece { space, condition, n_tuple_columns } = piece;
        let mut values = self.entries[space.n_in()..].iter().flat_map(|entry| &entry.1);
        if values.any(|value| self.columns.is_undefined(&value.numerator)) {
            return Ok(Vec::new());
        }
        let targets = self.targets(space.n_in());
        let place = |row: &Row| row.remapped(|column| targets[column]);
        let n_vars = space.n_params() + space.n_in();
        let mut cases = alloc::vec![(condition, Definitions::new(n_vars))];
        for (column, meaning) in self.columns.0[..n_tuple_columns].iter().enumerate() {
            let options = match meaning {
                Column::Floor(div) => &[(Formula::truth(), div.numerator.clone())][..],
                Column::Choice(options) => options,
                _ => continue,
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
                    self.budget.charge_rows(condition.size())?;
                    cases.push((condition.clone().and(guard, &self.budget)?, definitions));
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
            let exprs: Option<Arc<[_]>> = self.entries[space.n_in()..].iter().map(expr).collect();
            let exprs = exprs.filter(|_| !space.is_params());
            let exprs = exprs
                .ok_or_else(|| self.lexer.error_at(start, "expected a tuple of expressions"))?;
            for expr in exprs.iter() {
                self.budget.charge(expr.division_terms(n_vars).saturating_mul(ROWS_PER_TERM))?;
            }
            pieces.push((
                self.finish(space.domain(), condition)?,
                Function::new(space.clone(), exprs),
            ));
        }
        Ok(pieces)
    }

    /// Runs `read` one level of nesting deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            let message = format!("more than {MAX_DEPTH} levels of nesting");
            return Err(self.lexer.error_at(self.lexer.start, message));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub fn lookup(&self, name: &str) -> Option<usize> {
        self.scope.iter().rev().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn piece(&mut self) -> Result<Piece> {
        self.budget.charge_rows(self.assumed.size())?;
        let mut condition = self.assumed.clone();
        let (mut input, mut output) = (None, None);
        let start = self.lexer.start;
        let is_rational =
            self.lexer.token == Token::Name("rat") && self.lexer.peek() == Token::Symbol(':');
        if is_rational {
            self.lexer.advance();
            self.lexer.advance();
        }
        if self.lexer.token != Token::Symbol(':') {
            output = Some(self.tuple(&mut condition, 'i')?);
            if self.lexer.eat('→') {
                input = output.replace(self.tuple(&mut condition, 'o')?);
            }
        }
        let n_tuple_columns = self.columns.0.len();
        let condition = self.condition(condition)?;
        let has_floors = || self.columns.0.iter().any(|it| matches!(it, Column::Floor(_)));
        let fault = match (is_rational, self.columns.are_rational()) {
            (true, false) if !self.is_cone(&condition) => {
                Some("a `rat` piece that is no cone has fractions; read it as a rational set")
            }
            (false, true) => Some("expected `rat:`"),
            (true, true) if has_floors() => Some("a `rat` piece cannot round"),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(self.lexer.error_at(start, fault));
        }
        Ok(Piece { space: self.params.with_tuples(input, output), condition, n_tuple_columns })
    }

    /// Whether the piece is closed under scaling, so that its integer points give its rational ones.
    fn is_cone(&self, condition: &Formula) -> bool {
        let values = self.entries.iter().filter_map(|entry| Some(&entry.1.as_ref()?.numerator));
        let mut rows = condition.0.iter().flat_map(Conjunction::rows).chain(values);
        self.columns.0.iter().all(|column| matches!(column, Column::Visible))
            && rows.all(|row| row.constant_sign() == 0)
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
    pub fn finish<K>(&self, space: Space, mut condition: Formula) -> Result<Relation<K>> {
        let (n_vars, n_columns) = (space.n_vars(), self.columns.0.len());
        let entries = &self.entries[..n_vars - space.n_params()];
        for (column, value) in entries {
            if let Some(value) = value {
                condition.require(
                    self.gap(value, &Row::unit(*column).into()),
                    true,
                    &self.budget,
                )?;
            }
        }
        let mut clauses = self.columns.define(condition, space.n_params(), &self.budget)?.0;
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
