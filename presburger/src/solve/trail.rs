//! The changes of variables and the eliminations that lead from one system to a simpler one, kept
//! so that a point of the simpler system can be carried back.

use alloc::vec::Vec;

use crate::Int;
use crate::row::Row;

#[derive(Clone)]
enum Step {
    /// The old `x[column]` is `value` at the new point.
    Replace { column: usize, value: Row },
    /// Several replacements, made at once.
    ReplaceAll(Vec<(usize, Row)>),
    /// The old `x[column]` is any integer within `bounds`, and there is one.
    Choose { column: usize, bounds: Vec<Row> },
}

/// A sequence of steps, each of which keeps the integer points in correspondence.
#[derive(Clone, Default)]
pub(crate) struct Trail {
    steps: Vec<Step>,
}

impl Trail {
    pub fn replace(&mut self, column: usize, value: Row) {
        self.steps.push(Step::Replace { column, value });
    }

    pub fn replace_all(&mut self, values: Vec<(usize, Row)>) {
        self.steps.push(Step::ReplaceAll(values));
    }

    pub fn choose(&mut self, column: usize, bounds: Vec<Row>) {
        self.steps.push(Step::Choose { column, bounds });
    }

    /// Changes variables so that `equalities` hold identically, in them and in `rows`. Returns
    /// `None` if they have no integer solution.
    pub fn solve(&mut self, equalities: &mut Vec<Row>, rows: &mut [Row]) -> Option<()> {
        while let Some(mut equality) = equalities.pop() {
            equality.reduce_equality().then_some(())?;
            let mut change = |column: usize, value: Row| {
                equalities
                    .iter_mut()
                    .chain(&mut *rows)
                    .for_each(|row| row.substitute(column, &value));
                self.replace(column, value);
            };
            if let Some(column) = isolate(&mut equality, |_| true, &mut change) {
                let mut value = Row::unit(column);
                value.add_multiple(&-equality.get(column), &equality);
                change(column, value);
            }
        }
        Some(())
    }

    /// Rewrites `row` in the new variables. The trail must hold no eliminations.
    pub fn transform(&self, row: &mut Row) {
        for step in &self.steps {
            match step {
                Step::Replace { column, value } => row.substitute(*column, value),
                Step::ReplaceAll(values) => {
                    let factors: Vec<Int> = values.iter().map(|value| row.take(value.0)).collect();
                    values
                        .iter()
                        .zip(&factors)
                        .for_each(|(value, factor)| row.add_multiple(factor, &value.1));
                }
                Step::Choose { .. } => unreachable!("a form in an eliminated column has no image"),
            }
        }
    }

    /// Turns a point in the new variables into one in the old.
    pub fn recover(&self, point: &mut [Int]) {
        for step in self.steps.iter().rev() {
            match step {
                Step::Replace { column, value } => point[*column] = value.evaluate(point),
                Step::ReplaceAll(values) => {
                    let old: Vec<Int> =
                        values.iter().map(|value| value.1.evaluate(point)).collect();
                    values.iter().zip(old).for_each(|(value, old)| point[value.0] = old);
                }
                Step::Choose { column, bounds } => {
                    point[*column] = Int::ZERO;
                    for row in bounds {
                        let value = row.evaluate(point);
                        if value.is_negative() {
                            let slope = row.get(*column);
                            point[*column] -=
                                value.div_floor(&slope.abs()) * i64::from(slope.signum());
                        }
                    }
                }
            }
        }
    }
}

/// Euclid's algorithm on the columns of `row` that are `eligible`: changes variables, telling
/// `change` of each step, until one of them has a unit coefficient or is the only one left.
pub(super) fn isolate(
    row: &mut Row,
    eligible: impl Fn(usize) -> bool,
    change: &mut impl FnMut(usize, Row),
) -> Option<usize> {
    loop {
        if let Some(column) =
            row.columns().filter(|&column| eligible(column) && row.is_unit(column)).last()
        {
            return Some(column);
        }
        let column = reduce_by_least(row, &eligible, change)?;
        if row.columns().all(|other| other == column || !eligible(other)) {
            return Some(column);
        }
    }
}

/// One step of Euclid's algorithm: reduces the `eligible` coefficients modulo the least of them,
/// whose column it returns.
pub(super) fn reduce_by_least(
    row: &mut Row,
    eligible: impl Fn(usize) -> bool,
    change: &mut impl FnMut(usize, Row),
) -> Option<usize> {
    let terms = || row.terms().filter(|term| eligible(term.0));
    let (column, least) = terms().min_by_key(|term| term.1.abs())?;
    let mut value = Row::from_terms(terms(), Int::ZERO).take_quotient(&least.abs());
    if least.is_positive() {
        value.negate();
    }
    value.set(column, &Int::ONE);
    row.substitute(column, &value);
    change(column, value);
    Some(column)
}
