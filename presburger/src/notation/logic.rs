//! The grammar of formulas, from the loosest binding to the tightest.
//!
//! ```text
//! choice      = implication [ "?" choice ":" choice ]
//! implication = disjunction [ "implies" implication ]
//! disjunction = conjunction { "or" conjunction }
//! conjunction = literal { "and" literal }
//! literal     = "not" literal | "exists" variables ":" choice | list { comparison list }
//! list        = sum { "," sum }
//! ```

use alloc::vec::Vec;

use smallvec::{SmallVec, smallvec};

use super::arithmetic::Value;
use super::formula::{Column, Formula};
use super::lexer::{Comparison, Token};
use super::parser::Parser;
use crate::row::Row;
use crate::solve::Line;
use crate::{Int, Result};

type List = SmallVec<[Value; 1]>;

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

    pub(super) fn is_at_keyword(&self, keyword: &str) -> bool {
        matches!(self.lexer.token, Token::Name(name)
            if name.eq_ignore_ascii_case(keyword) && self.lookup(name).is_none())
    }

    pub(super) fn choice(&mut self) -> Result<Value> {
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

    fn truth(&self, value: Value) -> Result<Formula> {
        if let Value::Truth(formula) = value {
            Ok(formula)
        } else {
            Err(self.lexer.expected("a comparison"))
        }
    }
}
