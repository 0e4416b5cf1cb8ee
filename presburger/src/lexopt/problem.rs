//! A lexicographic minimum over inequalities alone.
//!
//! The columns are laid out as: the inputs and parameters, the locals that are functions of those,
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
        let (mut system, definitions) = arrange(part, n_out);
        let first = part.n_vars - n_out + definitions.len();
        let span = first..part.n_columns();
        let mut outputs: Vec<Row> = (first..first + n_out).map(Row::unit).collect();
        if direction == Direction::Max {
            for row in system.rows_mut().chain(&mut outputs) {
                (first..first + n_out).for_each(|column| row.flip(column));
            }
        }
        system.make_echelon()?;
        while dissolve_congruence(&mut system, first, &mut outputs) {
            system.make_echelon()?;
        }
        let mut set = Conjunction::universe(part.n_vars - n_out);
        set.n_locals = span.end + 1 - set.n_vars;
        set.inequalities.extend(definitions.rows());
        let context = Context { set, definitions };
        let mut problem = Self {
            context,
            unknowns: span.clone().collect(),
            span,
            rows: system.inequalities,
            outputs,
        };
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
        let Some(pivot) = equality.last_column().filter(|pivot| self.span.contains(pivot)) else {
            return self.context.set.equalities.push(equality);
        };
        if !equality.is_unit(pivot) && equality.involves_any(self.span.start..pivot) {
            return self.rows.extend([equality.negated(), equality]);
        }
        let factor = equality.take(pivot);
        let value = self.context.floor(equality.negated(), factor.clone());
        if !factor.is_one() {
            equality.add_multiple(&factor, &value);
            self.context.set.inequalities.extend([equality.negated(), equality]);
        }
        self.outputs.iter_mut().for_each(|output| output.substitute(pivot, &value));
        self.unknowns.retain(|&column| column != pivot);
    }
}

/// `part` with the locals that do not depend on its last `n_out` visible columns moved before
/// those, and their definitions.
fn arrange(part: &Conjunction, n_out: usize) -> (Conjunction, Definitions) {
    let n_in = part.n_vars - n_out;
    let (mut system, mut moved) = (part.clone(), Definitions::new(n_in));
    if part.n_locals == 0 {
        return (system, moved);
    }
    let definitions = part.definitions();
    let dependent = part.dependent_locals(&definitions, n_in..part.n_vars);
    let independent = || definitions.iter().filter(|(column, _)| !dependent[column - part.n_vars]);
    let order = (0..n_in)
        .chain(independent().map(|(column, _)| column))
        .chain(n_in..part.n_vars)
        .chain(part.locals().filter(|column| dependent[column - part.n_vars]));
    let mut target = alloc::vec![0; part.n_columns()];
    order.enumerate().for_each(|(place, column)| target[column] = place);
    system.rows_mut().for_each(|row| *row = row.remapped(|column| target[column]));
    for (column, div) in independent() {
        let numerator = div.numerator.remapped(|column| target[column]);
        moved.push(target[column], Div { numerator, denominator: div.denominator.clone() });
    }
    (system, moved)
}

/// Simplifies an equality `d·z + a·y + f = 0` between unknowns, with `y` the last one before `z`.
///
/// If `d` divides `a`, then `z` absorbs `y`. If the two are coprime, `y = d·y′ − f/a (mod d)` makes
/// the pivot a unit. Tells whether there was such an equality.
fn dissolve_congruence(system: &mut Conjunction, first: usize, outputs: &mut [Row]) -> bool {
    let change = system.equalities.iter().find_map(|equality| {
        let z = equality.last_column().filter(|&pivot| !equality.is_unit(pivot))?;
        let y = equality.columns().filter(|column| (first..z).contains(column)).last()?;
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
    system.rows_mut().chain(outputs).for_each(|row| row.substitute(column, &value));
    true
}
