//! Locals as floor divisions.
//!
//! A *window* is a fact `0 ≤ r ≤ k`: an equality, or two opposite inequalities. If `r = f − d·e`
//! with `k < d`, then `e = ⌊f/d⌋` at every solution. A local is *known* if a window defines it so
//! from the visible columns and from locals that are known already.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::{Conjunction, Verdict};
use crate::Int;
use crate::function::{Div, Divs, Expr, Lengths};
use crate::row::Row;

/// The fact `0 ≤ row ≤ width`.
pub(crate) struct Window<'a> {
    pub row: &'a Row,
    pub width: Int,
}

/// The values of known locals. Each mentions only visible columns and locals earlier in the list.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Definitions {
    n_vars: usize,
    known: Vec<(usize, Div)>,
}

impl Definitions {
    pub fn new(n_vars: usize) -> Self {
        Self { n_vars, known: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &Div)> {
        self.known.iter().map(|(column, div)| (*column, div))
    }

    pub fn get(&self, column: usize) -> Option<&Div> {
        self.iter().find(|known| known.0 == column).map(|known| known.1)
    }

    /// The column that is defined as `div`.
    pub fn find(&self, div: &Div) -> Option<usize> {
        self.iter().find(|known| known.1 == div).map(|known| known.0)
    }

    pub fn push(&mut self, column: usize, div: Div) {
        self.known.push((column, div));
    }

    /// Forgets the definitions that would have more than `limit` terms if written out in full.
    pub fn forget_longer_than(&mut self, limit: u64) {
        let mut lengths = Lengths::default();
        self.known.retain(|(column, div)| lengths.record(*column, div) <= limit);
    }

    /// The inequalities that give the known locals their values.
    pub fn rows(&self) -> impl Iterator<Item = Row> + '_ {
        self.iter().flat_map(|(column, div)| div.bounds(column))
    }

    /// Gives the known locals in `point` the values that its visible columns determine.
    pub fn complete(&self, point: &mut [Int]) {
        for (column, div) in self.iter() {
            point[column] = div.numerator.evaluate(point).div_floor(&div.denominator);
        }
    }

    /// `row` as a function of the visible columns, if all its locals are known.
    pub fn expression(&self, row: &Row) -> Option<Expr> {
        if row.last_column().is_none_or(|last| last < self.n_vars) {
            return Some(row.clone().into());
        }
        let mut divs = Divs::new(self.n_vars);
        let mut values: Vec<(usize, Row)> = Vec::with_capacity(self.len());
        let translate = |row: &Row, values: &[(usize, Row)]| {
            let mut result = Row::from_constant(row.constant());
            for (column, factor) in row.terms() {
                if column < self.n_vars {
                    result.add_term(column, &factor);
                } else {
                    result.add_multiple(&factor, &values.iter().find(|value| value.0 == column)?.1);
                }
            }
            Some(result)
        };
        for (column, div) in self.iter() {
            let value = divs.floor(translate(&div.numerator, &values)?, div.denominator.clone());
            values.push((column, value));
        }
        Some(divs.into_expr(translate(row, &values)?, Int::ONE))
    }
}

impl Conjunction {
    /// The locals that are known.
    pub fn definitions(&self) -> Definitions {
        self.definitions_from(self.n_vars)
    }

    /// The columns from `first` on that are known as functions of those before it.
    pub fn definitions_from(&self, first: usize) -> Definitions {
        let mut definitions = Definitions::new(first);
        self.visit_known(first, |column, window| definitions.push(column, window.define(column)));
        definitions
    }

    #[inline]
    pub fn has_known_locals(&self) -> bool {
        match self.n_locals {
            0 => true,
            1 => self.has_window_on(self.n_vars),
            n_locals => self.visit_known(self.n_vars, |_, _| {}) == n_locals,
        }
    }

    /// Whether some window is narrower than its coefficient of `column`.
    fn has_window_on(&self, column: usize) -> bool {
        let bounds = |sign| self.inequalities.iter().filter(move |row| row.sign(column) == sign);
        self.equalities.iter().any(|row| row.involves(column))
            || bounds(1).any(|lower| {
                bounds(-1).any(|upper| {
                    upper.is_opposite(lower)
                        && lower.constant() + upper.constant() < lower.get(column)
                })
            })
    }

    /// Calls `visit` with each known column from `first` on and a window that defines it from the
    /// earlier ones, and returns their number.
    fn visit_known(&self, first: usize, mut visit: impl FnMut(usize, &Window<'_>)) -> usize {
        if first == self.n_columns() {
            return 0;
        }
        let mut windows = self.windows_from(first);
        windows.sort_by_key(|window| window.row.last_column());
        let mut known: SmallVec<[usize; 8]> = SmallVec::new();
        loop {
            let n_known = known.len();
            windows.retain(|window| {
                let mut open = window
                    .row
                    .columns()
                    .filter(|column| *column >= first && !known.contains(column));
                let (column, another) = (open.next(), open.next());
                if let (Some(column), None) = (column, another)
                    && window.width < window.row.get(column).abs()
                {
                    visit(column, window);
                    known.push(column);
                }
                another.is_some()
            });
            if known.len() == n_known || windows.is_empty() {
                return known.len();
            }
        }
    }

    /// A local that equals `div`: one that obviously does, or else a new one with its definition.
    pub fn local_for(&mut self, div: &Div) -> usize {
        let is_twin = |&column: &usize| {
            !div.numerator.involves(column)
                && div.bounds(column).iter().all(|row| self.verdict(row) == Verdict::Always)
        };
        self.locals().find(is_twin).unwrap_or_else(|| {
            let column = self.add_local();
            let bounds = div.bounds(column).map(|row| self.reduce_inequality(&row));
            self.inequalities.extend(bounds);
            column
        })
    }

    /// The numerator of `expr` as a row, with locals for its divisions.
    pub fn embed(&mut self, expr: &Expr) -> Row {
        let columns = self.embed_divs(expr);
        relocated(&expr.numerator, self.n_vars, &columns)
    }

    /// A local for each division of `expr`.
    pub fn embed_divs(&mut self, expr: &Expr) -> SmallVec<[usize; 8]> {
        let n_vars = self.n_vars;
        let mut columns: SmallVec<[usize; 8]> = SmallVec::new();
        for div in &expr.divs {
            let numerator = relocated(&div.numerator, n_vars, &columns);
            columns.push(self.local_for(&Div { numerator, denominator: div.denominator.clone() }));
        }
        columns
    }

    /// The rows of `other` over the own columns. The conjunction gains a local for each local of
    /// `other`, with its definition if it has one, and so keeps its points.
    pub fn import(&mut self, other: &Self, definitions: &Definitions) -> Self {
        if other.n_locals == 0 {
            return Self { n_locals: self.n_locals, ..other.clone() };
        }
        let n_vars = self.n_vars;
        let unknown = |local| if definitions.get(local).is_none() { self.add_local() } else { 0 };
        let mut columns: SmallVec<[usize; 8]> = other.locals().map(unknown).collect();
        for (column, div) in definitions.iter() {
            let numerator = relocated(&div.numerator, n_vars, &columns);
            columns[column - n_vars] =
                self.local_for(&Div { numerator, denominator: div.denominator.clone() });
        }
        let rows = |rows: &[Row]| rows.iter().map(|row| relocated(row, n_vars, &columns)).collect();
        Self {
            equalities: rows(&other.equalities),
            inequalities: rows(&other.inequalities),
            ..self.without_rows()
        }
    }

    /// The windows that mention a column from `first` on.
    pub fn windows_from(&self, first: usize) -> SmallVec<[Window<'_>; 8]> {
        let is_relevant = |row: &&Row| row.last_column() >= Some(first);
        let equalities = self.equalities.iter().filter(is_relevant);
        let mut windows: SmallVec<_> =
            equalities.map(|row| Window { row, width: Int::ZERO }).collect();
        let rows: SmallVec<[&Row; 32]> = self.inequalities.iter().filter(is_relevant).collect();
        for (index, row) in rows.iter().enumerate() {
            if let Some(other) = rows[..index].iter().find(|other| other.is_opposite(row)) {
                windows.push(Window { row, width: row.constant() + other.constant() });
            }
        }
        windows
    }
}

impl Window<'_> {
    /// The value that the window gives to `column`, whose coefficient exceeds its width.
    fn define(&self, column: usize) -> Div {
        let denominator = self.row.get(column).abs();
        let mut numerator = match self.row.sign(column) {
            1 => self.row.negated().plus_constant(&self.width),
            _ => self.row.clone(),
        };
        numerator.take(column);
        // A narrow window may start the remainders or end them, and so be negated by one inequality.
        // A round constant makes twins look alike.
        let at_end = &denominator - &self.width - 1;
        if (numerator.constant() + &at_end).is_multiple_of(&denominator) {
            numerator.add_constant(&at_end);
        }
        Div { numerator, denominator }
    }
}

/// `row` with its `k`-th local moved to `columns[k]`, where several may meet.
fn relocated(row: &Row, n_vars: usize, columns: &[usize]) -> Row {
    let mut result = row.clone();
    if row.last_column() >= Some(n_vars) {
        let locals = || row.terms().filter(|term| term.0 >= n_vars);
        locals().for_each(|(column, _)| drop(result.take(column)));
        locals().for_each(|(column, value)| result.add_term(columns[column - n_vars], &value));
    }
    result
}
