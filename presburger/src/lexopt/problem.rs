//! A lexicographic minimum over inequalities alone.
//!
//! The columns are laid out as: the inputs and parameters, divisions of those,
//! the *unknowns* (the outputs and then the other locals), one spare column, and the divisions that
//! the search adds. Replacing an unknown by a positive multiple of a new one plus earlier columns
//! keeps the lexicographic order, and so the equalities can be substituted.

use alloc::vec::Vec;
use core::ops::Range;

use num_integer::Integer;

use super::context::Context;
use super::{Direction, Solution};
use crate::conjunction::{Conjunction, Definitions};
use crate::function::Div;
use crate::row::Row;
use crate::{Budget, Int, Result};

pub(super) struct Problem {
    pub context: Context,
    /// The columns of the unknowns, including those that have been substituted.
    pub span: Range<usize>,
    /// The unknowns that are left, in order.
    pub unknowns: Vec<usize>,
    pub rows: Vec<Row>,
    /// The original outputs, in terms of the unknowns and the context.
    pub outputs: Vec<Row>,
}

impl Problem {
    /// `None` if there is obviously no solution.
    pub fn new(part: &Conjunction, n_out: usize, direction: Direction) -> Option<Self> {
        let n_in = part.n_vars - n_out;
        let mut draft = Draft {
            system: part.clone(),
            first: n_in,
            outputs: (n_in..part.n_vars).map(Row::unit).collect(),
            definitions: Definitions::new(n_in),
            facts: Vec::new(),
        };
        if direction == Direction::Max {
            for row in draft.system.rows_mut().chain(&mut draft.outputs) {
                (n_in..part.n_vars).for_each(|column| row.flip(column));
            }
            draft.system.make_echelon()?;
        }
        while draft.improve() {
            draft.system.normalise()?;
        }
        let Draft { system, first, outputs, definitions, facts } = draft;
        let span = first..system.n_columns();
        let mut set = Conjunction::universe(n_in);
        set.n_locals = span.end + 1 - n_in;
        set.equalities = facts;
        set.inequalities.extend(definitions.rows());
        let context = Context { set, definitions };
        let unknowns = span.clone().collect();
        let mut problem = Self { context, unknowns, span, rows: system.inequalities, outputs };
        system.equalities.into_iter().for_each(|equality| problem.absorb(equality));
        problem.context.set.normalise()?;
        Some(problem)
    }

    /// Whether the answer can depend on an input or a parameter.
    pub fn has_parameters(&self) -> bool {
        self.rows.iter().any(|row| {
            self.involves_unknowns(row) && row.columns().any(|column| !self.span.contains(&column))
        })
    }

    pub fn involves_unknowns(&self, row: &Row) -> bool {
        row.involves_any(self.span.clone())
    }

    /// Whether the unknown `column` stands for an output, and not for a local.
    pub fn is_output(&self, column: usize) -> bool {
        column < self.span.start + self.outputs.len()
    }

    /// `row` with the leading unknowns replaced by `values`.
    pub fn at(&self, row: &Row, values: &[Row]) -> Row {
        let mut row = row.clone();
        self.unknowns.iter().zip(values).for_each(|(&column, value)| row.substitute(column, value));
        row
    }

    /// The solution in which the leading unknowns, all outputs among them, have `values`.
    pub fn solution(&self, context: Context, values: &[Row]) -> Solution {
        context.into_solution(self.outputs.iter().map(|output| self.at(output, values)))
    }

    /// The context, narrowed by those of `rows` that mention no unknown, unless it is then empty.
    pub fn context_with(
        &self,
        rows: impl Iterator<Item = Row>,
        budget: &Budget,
    ) -> Result<Option<Context>> {
        let mut context = self.context.clone();
        context.set.inequalities.extend(rows.filter(|row| !self.involves_unknowns(row)));
        Ok((context.set.normalise().is_some() && !context.set.is_empty(budget)?).then_some(context))
    }

    pub fn solve_without_parameters(&self, budget: &Budget) -> Result<Vec<Solution>> {
        let Some(context) = self.context_with(self.rows.iter().cloned(), budget)? else {
            return Ok(Vec::new());
        };
        let n_vars = self.unknowns.iter().filter(|&&column| self.is_output(column)).count();
        let position = |column| self.unknowns.partition_point(|&unknown| unknown < column);
        let rows = self
            .rows
            .iter()
            .filter(|row| self.involves_unknowns(row))
            .map(|row| row.remapped(position));
        let system = Conjunction {
            n_vars,
            n_locals: self.unknowns.len() - n_vars,
            equalities: Vec::new(),
            inequalities: rows.collect(),
        };
        let values = system
            .least_point(budget)?
            .map(|point| point.into_iter().map(Row::from_constant).collect::<Vec<_>>());
        Ok(values.map(|values| self.solution(context, &values)).into_iter().collect())
    }

    /// Takes in an equality whose pivot is in no other row.
    fn absorb(&mut self, mut equality: Row) {
        let pivot = equality.last_column().expect("the equality mentions an unknown");
        if !equality.is_unit(pivot) {
            return self.rows.extend([equality.negated(), equality]);
        }
        equality.take(pivot);
        equality.negate();
        self.outputs.iter_mut().for_each(|output| output.substitute(pivot, &equality));
        self.unknowns.retain(|&column| column != pivot);
    }
}

/// A problem whose equalities are still being brought into a form that can be substituted.
struct Draft {
    system: Conjunction,
    /// The column of the first unknown.
    first: usize,
    outputs: Vec<Row>,
    /// The columns between the inputs and the unknowns.
    definitions: Definitions,
    /// The equalities without unknowns. Kept in the system, they would scale the others.
    facts: Vec<Row>,
}

impl Draft {
    /// Takes one step towards unit pivots, and tells whether there was one to take.
    fn improve(&mut self) -> bool {
        let first = Some(self.first);
        self.facts.extend(self.system.equalities.extract_if(.., |row| row.last_column() < first));
        self.pin_window() || self.dissolve_congruence()
    }

    /// Turns a window `0 ≤ g·u + f ≤ k`, where `u` is a form in the unknowns, `f` one in the
    /// context and `k < g`, into the equality `u + ⌊f/g⌋ = 0`. Tells whether there was one.
    fn pin_window(&mut self) -> bool {
        let first = self.first;
        let pin = self.system.windows_from(first).into_iter().find_map(|window| {
            let terms = || window.row.terms().filter(|term| term.0 >= first);
            let common = terms().fold(Int::ZERO, |common, term| common.gcd(&term.1));
            (common > window.width && !common.is_one()).then(|| {
                let unknowns = Row::from_terms(terms(), Int::ZERO);
                (window.row.minus(&unknowns), unknowns, common)
            })
        });
        let Some((mut remainder, unknowns, common)) = pin else { return false };
        let (mut quotient, div) = Div::split_upright(remainder.clone(), common.clone());
        let mut window = remainder.clone();
        window.add_multiple(&Int::ONE, &unknowns);
        let was_equality = self.system.equalities.extract_if(.., |row| *row == window).count() > 0;
        let last = self.system.equalities.len();
        self.system.equalities.push(unknowns);
        if let Some((sign, div)) = div {
            let column = self.definitions.find(&div).unwrap_or_else(|| self.insert(div));
            quotient.add_term(column, &sign);
        }
        self.system.equalities[last].divide(&common);
        self.system.equalities[last].add_multiple(&Int::ONE, &quotient);
        if was_equality {
            remainder.add_multiple(&-common, &quotient);
            self.facts.push(remainder);
        }
        true
    }

    /// Makes a column for `div` before the unknowns.
    fn insert(&mut self, div: Div) -> usize {
        let column = self.first;
        for row in self.system.rows_mut().chain(&mut self.outputs) {
            if row.last_column() >= Some(column) {
                *row = row.remapped(|other| other + usize::from(other >= column));
            }
        }
        self.system.add_local();
        self.definitions.push(column, div);
        self.first += 1;
        column
    }

    /// Simplifies an equality `d·z + a·y + f = 0`, with `y` the last unknown before the pivot `z`.
    ///
    /// If `d` divides `a`, then `z` absorbs `y`. If the two are coprime, `y = d·y′ − f/a (mod d)`
    /// makes the pivot a unit. Tells whether there was such an equality.
    fn dissolve_congruence(&mut self) -> bool {
        let change = self.system.equalities.iter().find_map(|equality| {
            let z = equality.last_column().filter(|&pivot| !equality.is_unit(pivot))?;
            let y = equality.columns().filter(|column| (self.first..z).contains(column)).last()?;
            let mut rest = equality.clone();
            let (d, a) = (rest.take(z), rest.take(y));
            if a.is_multiple_of(&d) {
                return Some((z, Row::from_terms([(y, -(a / d)), (z, Int::ONE)], Int::ZERO)));
            }
            let bezout = a.extended_gcd(&d);
            bezout.gcd.is_one().then(|| {
                rest.scale(&-bezout.x);
                rest.take_quotient(&d);
                rest.set(y, &d);
                (y, rest)
            })
        });
        let Some((column, value)) = change else { return false };
        self.system
            .rows_mut()
            .chain(&mut self.outputs)
            .for_each(|row| row.substitute(column, &value));
        true
    }
}
