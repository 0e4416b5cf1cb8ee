//! Parametric integer programming (Feautrier, 1988): the lexicographic dual simplex with Gomory
//! cuts, which splits the context wherever the sign of a line depends on the parameters.
//!
//! Each unknown `x` is written `x′ − M` with `x′ ≥ 0`, where the *big parameter* `M` is larger than
//! any other value and divisible by everything. The columns of the unknowns hold non-negative
//! quantities, all zero at the current solution, and every column is lexicographically positive.

use alloc::vec::Vec;

use super::Solution;
use super::context::Context;
use super::problem::Problem;
use crate::row::Row;
use crate::solve::Line;
use crate::{Budget, Error, Int, Result};

/// One branch of the search.
#[derive(Clone)]
struct Branch<'a> {
    problem: &'a Problem,
    context: Context,
    /// Quantities that must not be negative: the shifted unknowns, and then the constraints.
    lines: Vec<Line>,
    /// For each line, whether it is known to hold on the context.
    holds: Vec<bool>,
}

enum Progress {
    Continue,
    Infeasible,
    Solved,
}

impl Problem {
    pub fn solve_by_pivoting(&self, budget: &Budget) -> Result<Vec<Solution>> {
        let Some(context) = self.context_with(self.rows.iter().cloned(), budget)? else {
            return Ok(Vec::new());
        };
        let shifted = |row: &Row| {
            let total: Int =
                row.terms().filter(|term| self.span.contains(&term.0)).map(|term| term.1).sum();
            let mut row = row.clone();
            row.set(self.span.end, &-total);
            row.tighten();
            row
        };
        let constraints = self.rows.iter().filter(|row| self.involves_unknowns(row)).map(shifted);
        let lines: Vec<Line> = self
            .unknowns
            .iter()
            .copied()
            .map(Row::unit)
            .chain(constraints)
            .map(Line::from)
            .collect();
        let mut open = alloc::vec![Branch {
            problem: self,
            context,
            holds: alloc::vec![false; lines.len()],
            lines
        }];
        let mut solutions = Vec::new();
        while let Some(mut branch) = open.pop() {
            loop {
                let steps = branch.lines.iter().map(|line| line.numerator.steps());
                budget.charge_rows(4 * steps.sum::<usize>())?;
                match branch.step(&mut open, budget)? {
                    Progress::Continue => continue,
                    Progress::Infeasible => {}
                    Progress::Solved => solutions.push(branch.into_solution()?),
                }
                break;
            }
        }
        Ok(solutions)
    }
}

impl Branch<'_> {
    /// Makes one pivot, split or cut. The other half of a split goes to `open`.
    fn step(&mut self, open: &mut Vec<Self>, budget: &Budget) -> Result<Progress> {
        let big = self.problem.span.end;
        if let Some(index) = self.lines.iter().position(|line| line.numerator.sign(big) < 0) {
            return Ok(self.pivot(index));
        }
        let mut undecided = None;
        for index in 0..self.lines.len() {
            if self.holds[index] || self.lines[index].numerator.sign(big) > 0 {
                continue;
            }
            let value = self.value(index);
            if !self.context.set.admits(&value.complement(), budget)? {
                self.holds[index] = true;
            } else if !self.context.set.admits(&value, budget)? {
                return Ok(self.pivot(index));
            } else if self.rising_columns(index).next().is_none() {
                self.context.assume([value]);
                self.holds[index] = true;
                return Ok(Progress::Continue);
            } else {
                undecided = undecided.or(Some((index, value)));
            }
        }
        let Some((index, value)) = undecided else { return self.cut(budget) };
        // A pivot on a line that is at most zero loses nothing, and saves a split.
        if self.context.set.admits(&value.negated().complement(), budget)? {
            let mut other = self.clone();
            self.context.assume([value.complement()]);
            other.context.assume([value]);
            other.holds[index] = true;
            open.push(other);
        }
        Ok(self.pivot(index))
    }

    /// The numerator of the line at the current solution, without the big parameter.
    fn value(&self, index: usize) -> Row {
        let (row, span) = (&self.lines[index].numerator, &self.problem.span);
        Row::from_terms(
            row.terms().filter(|term| !(span.start..=span.end).contains(&term.0)),
            row.constant(),
        )
    }

    fn rising_columns(&self, index: usize) -> impl Iterator<Item = usize> {
        let row = &self.lines[index].numerator;
        row.columns().filter(|&column| self.problem.span.contains(&column) && row.sign(column) > 0)
    }

    /// Raises the line to zero along the column that increases the unknowns least.
    fn pivot(&mut self, index: usize) -> Progress {
        let row = &self.lines[index].numerator;
        let unknowns = &self.lines[..self.problem.unknowns.len()];
        let column = self.rising_columns(index).min_by(|&a, &b| {
            let steps = |column, scale| {
                unknowns.iter().map(move |line| line.numerator.get(column) * row.get(scale))
            };
            steps(a, b).cmp(steps(b, a))
        });
        let Some(column) = column else { return Progress::Infeasible };
        let solved = self.lines[index].solved_for(column);
        for (line, holds) in self.lines.iter_mut().zip(&mut self.holds) {
            if line.numerator.involves(column) {
                line.substitute(column, &solved);
                *holds = false;
            }
        }
        Progress::Continue
    }

    /// Cuts off the current solution where the first unknown is a fraction.
    ///
    /// If `(p + Σ aⱼ·tⱼ) / d` is an integer, then `Σ (aⱼ mod d)·tⱼ − (−p mod d)` is a non-negative
    /// multiple of `d`.
    fn cut(&mut self, budget: &Budget) -> Result<Progress> {
        for index in 0..self.problem.unknowns.len() {
            let (value, denominator) = (self.value(index), self.lines[index].denominator.clone());
            if denominator.is_one() {
                continue;
            }
            let mut remainder = value.negated();
            let quotient = self.context.floor(remainder.clone(), denominator.clone());
            remainder.add_multiple(&-&denominator, &quotient);
            let is_fraction = remainder.clone().plus_constant(&Int::MINUS_ONE);
            if !self.context.set.admits(&is_fraction, budget)? {
                continue;
            }
            let mut numerator = remainder.negated();
            for (column, factor) in self.lines[index]
                .numerator
                .terms()
                .filter(|term| self.problem.span.contains(&term.0))
            {
                numerator.set(column, &factor.mod_floor(&denominator));
            }
            if self.problem.involves_unknowns(&numerator) {
                self.lines.push(Line { numerator, denominator });
                self.holds.push(false);
                return Ok(self.pivot(self.lines.len() - 1));
            }
            if !self.context.try_assume(numerator, budget)? {
                return Ok(Progress::Infeasible);
            }
        }
        Ok(Progress::Solved)
    }

    fn into_solution(mut self) -> Result<Solution> {
        let problem = self.problem;
        let mut values = Vec::new();
        for index in
            (0..problem.unknowns.len()).filter(|&index| problem.is_output(problem.unknowns[index]))
        {
            let denominator = self.lines[index].denominator.clone();
            if self.lines[index].numerator.get(problem.span.end) != denominator {
                return Err(Error::Unbounded);
            }
            let value = self.value(index).negated();
            values.push(self.context.floor(value, denominator).negated());
        }
        Ok(problem.solution(self.context, &values))
    }
}
