//! The simplex tableau over the rationals.
//!
//! The *unknowns* are the variables, which are free, and the values of the inequalities, which are
//! *restricted* to be non-negative. As many unknowns as there are variables stand for the columns,
//! and a line gives each other one in terms of those. The *sample* is the point where all columns
//! are zero. Invariant: unless the tableau is empty, the sample satisfies every inequality.
//!
//! Ties are broken by the least unknown (Bland, 1977), so no search cycles.

use alloc::vec::Vec;

use super::{Line, Optimum};
use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::{Budget, Int, Rational, Result};

/// An unknown. The order is that of Bland's rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Unknown {
    Variable(u32),
    Slack(u32),
    /// An inequality that is being tested for redundancy.
    Relaxed,
}

impl Unknown {
    fn is_restricted(self) -> bool {
        matches!(self, Self::Slack(_))
    }
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Column(u32),
    Line(u32),
}

/// A rational polyhedron with one of its points.
#[derive(Clone, Debug)]
pub(crate) struct Tableau {
    lines: Vec<(Unknown, Line)>,
    columns: Vec<Unknown>,
    variables: Vec<Place>,
    n_slacks: u32,
    is_empty: bool,
}

impl Tableau {
    pub fn new(n_vars: usize) -> Self {
        Self {
            lines: Vec::new(),
            columns: (0..n_vars as u32).map(Unknown::Variable).collect(),
            variables: (0..n_vars as u32).map(Place::Column).collect(),
            n_slacks: 0,
            is_empty: false,
        }
    }

    pub fn from_inequalities(n_vars: usize, rows: &[Row], budget: &Budget) -> Result<Self> {
        let mut tableau = Self::new(n_vars);
        tableau.lines.reserve(rows.len() + 2);
        rows.iter().try_for_each(|row| tableau.add_inequality(row, budget))?;
        Ok(tableau)
    }

    /// The rational relaxation of `part`, with its locals as further variables.
    pub fn of(part: &Conjunction, budget: &Budget) -> Result<Self> {
        let mut tableau = Self::new(part.n_columns());
        tableau.lines.reserve(part.n_rows() + 2);
        part.equalities.iter().try_for_each(|row| tableau.add_equality(row, budget))?;
        part.inequalities.iter().try_for_each(|row| tableau.add_inequality(row, budget))?;
        Ok(tableau)
    }

    pub fn n_vars(&self) -> usize {
        self.variables.len()
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn add_variable(&mut self) -> usize {
        self.variables.push(Place::Column(self.columns.len() as u32));
        self.columns.push(Unknown::Variable(self.variables.len() as u32 - 1));
        self.variables.len() - 1
    }

    pub fn add_inequality(&mut self, row: &Row, budget: &Budget) -> Result<()> {
        if !self.is_empty {
            let index = self.push_slack(row);
            self.is_empty = !self.restore(index, budget)?;
        }
        Ok(())
    }

    pub fn add_equality(&mut self, row: &Row, budget: &Budget) -> Result<()> {
        if self.is_empty {
            return Ok(());
        }
        // Bring the sample onto the hyperplane from the side where the form is negative.
        let index = self.push_slack(row);
        let numerator = &mut self.lines[index].1.numerator;
        if numerator.constant_sign() > 0 {
            numerator.negate();
        }
        let slack = self.lines[index].0;
        if !self.restore(index, budget)? {
            self.is_empty = true;
            return Ok(());
        }
        if self.lines[index].0 == slack {
            let Some(column) = self.lines[index].1.numerator.last_column() else {
                self.lines.pop();
                return Ok(());
            };
            self.pivot(index, column, budget)?;
        }
        // The slack is a column and stays zero for good.
        let column =
            self.columns.iter().position(|&unknown| unknown == slack).expect("it was pivoted");
        for (_, line) in self.lines.iter_mut().filter(|(_, line)| line.numerator.involves(column)) {
            line.numerator.take(column);
        }
        Ok(())
    }

    /// The greatest value of `row`. The sample moves to a point that attains it.
    pub fn maximum(&mut self, row: &Row, budget: &Budget) -> Result<Optimum<Rational>> {
        if self.is_empty {
            return Ok(Optimum::Empty);
        }
        let objective = self.climb(row, |_| false, budget)?;
        Ok(objective.map_or(Optimum::Unbounded, |line| Optimum::Bounded(line.sample())))
    }

    /// The least value of `row`. The sample moves to a point that attains it.
    pub fn minimum(&mut self, row: &Row, budget: &Budget) -> Result<Optimum<Rational>> {
        Ok(self.maximum(&row.negated(), budget)?.map(|greatest| -greatest))
    }

    /// Whether there is a point with `row ≥ 0`.
    pub fn admits(&mut self, row: &Row, budget: &Budget) -> Result<bool> {
        let is_met = |line: &Line| line.numerator.constant_sign() >= 0;
        Ok(!self.is_empty && self.climb(row, is_met, budget)?.is_none_or(|line| is_met(&line)))
    }

    /// Whether the inequality that was added as number `slack` is above −1 wherever the others hold.
    pub fn is_redundant(&mut self, slack: usize, budget: &Budget) -> Result<bool> {
        let slack = Unknown::Slack(slack as u32);
        let Some(index) = self.lowered_into_line(slack, budget)? else { return Ok(false) };
        // The line is free to fall below zero for the time of the test.
        self.lines[index].0 = Unknown::Relaxed;
        let is_redundant = loop {
            let line = &self.lines[index].1;
            if (line.numerator.constant() + &line.denominator).signum() <= 0 {
                break false;
            }
            let Some((column, sign)) = self.moving_column(&line.numerator, -1) else { break true };
            let Some(blocker) = self.blocking_line(column, sign) else { break false };
            self.pivot(blocker, column, budget)?;
        };
        self.lines[index].0 = slack;
        self.restore(index, budget)?;
        Ok(is_redundant)
    }

    /// Drops the inequality that was added as number `slack`, and tells whether that was possible:
    /// it is not if nothing else bounds its value below.
    pub fn remove(&mut self, slack: usize, budget: &Budget) -> Result<bool> {
        let slack = Unknown::Slack(slack as u32);
        let index = self.lowered_into_line(slack, budget)?;
        Ok(index.map(|index| self.lines[index].1 = Row::ZERO.into()).is_some())
    }

    /// The line of `slack`. If it is a column, it falls until another inequality stops it, if any.
    fn lowered_into_line(&mut self, slack: Unknown, budget: &Budget) -> Result<Option<usize>> {
        let Some(column) = self.columns.iter().position(|&unknown| unknown == slack) else {
            return Ok(self.lines.iter().position(|line| line.0 == slack));
        };
        let blocker = self.blocking_line(column, -1);
        blocker.map(|blocker| self.pivot(blocker, column, budget).map(|()| blocker)).transpose()
    }

    /// The least `λ ≥ 0` for which `form + λ·ridge` is nowhere negative, if there is one. The ridge
    /// must be positive throughout.
    ///
    /// This is Dinkelbach's method: wherever the sum so far is negative, at a vertex or far along a
    /// ray, `λ` grows to make it zero there. The search goes on from the same vertex.
    pub fn least_multiple(
        &mut self,
        form: &Row,
        ridge: &Row,
        budget: &Budget,
    ) -> Result<Option<Rational>> {
        let (mut form, mut ridge) = (self.express(form), self.express(ridge));
        // `λ = multiple / weight`.
        let (mut multiple, mut weight) = (Int::ZERO, Int::ONE);
        loop {
            let mut gain = form.numerator.negated();
            gain.combine(
                &(&weight * &ridge.denominator),
                &-(&multiple * &form.denominator),
                &ridge.numerator,
            );
            let (depth, height) = if gain.constant_sign() > 0 {
                (form.numerator.constant(), ridge.numerator.constant())
            } else {
                let Some((column, sign)) = self.moving_column(&gain, 1) else {
                    return Ok(Some(Rational::new(multiple, weight)));
                };
                if let Some(blocker) = self.blocking_line(column, sign) {
                    self.pivot(blocker, column, budget)?;
                    form.substitute(column, &self.lines[blocker].1);
                    ridge.substitute(column, &self.lines[blocker].1);
                    continue;
                }
                let slope = |line: &Line| line.numerator.get(column) * i64::from(sign);
                (slope(&form), slope(&ridge))
            };
            if !height.is_positive() {
                return Ok(None);
            }
            (multiple, weight) = (-depth * &ridge.denominator, height * &form.denominator);
        }
    }

    /// Whether the value of `variable` at the sample is a fraction.
    pub fn is_fractional(&self, variable: usize) -> bool {
        let Place::Line(index) = self.variables[variable] else { return false };
        let line = &self.lines[index as usize].1;
        !line.denominator.is_one() && !line.numerator.constant().is_multiple_of(&line.denominator)
    }

    /// The value of `variable` at the sample.
    pub fn value(&self, variable: usize) -> Rational {
        match self.variables[variable] {
            Place::Column(_) => Rational::from_integer(Int::ZERO),
            Place::Line(index) => self.lines[index as usize].1.sample(),
        }
    }

    /// The sample, if it is an integer point.
    pub fn integer_sample(&self) -> Option<Vec<Int>> {
        let variables = 0..self.n_vars();
        let is_integer = !variables.clone().any(|variable| self.is_fractional(variable));
        is_integer.then(|| variables.map(|variable| self.value(variable).to_integer()).collect())
    }

    /// The form `row` of the variables in terms of the columns.
    fn express(&self, row: &Row) -> Line {
        let mut line = Line::from(Row::from_constant(row.constant()));
        for (variable, mut factor) in row.terms() {
            if !line.denominator.is_one() {
                factor *= &line.denominator;
            }
            match self.variables[variable] {
                Place::Column(column) => line.numerator.add_term(column as usize, &factor),
                Place::Line(index) => line.add_multiple(&factor, &self.lines[index as usize].1),
            }
        }
        line
    }

    fn push_slack(&mut self, row: &Row) -> usize {
        self.lines.push((Unknown::Slack(self.n_slacks), self.express(row)));
        self.n_slacks += 1;
        self.lines.len() - 1
    }

    /// Raises the line `index` to zero if it is negative, and tells whether that is possible. If
    /// it has to be raised, its unknown ends as a column.
    fn restore(&mut self, index: usize, budget: &Budget) -> Result<bool> {
        while self.lines[index].1.numerator.constant_sign() < 0 {
            let row = &self.lines[index].1.numerator;
            let Some((column, sign)) = self.moving_column(row, 1) else { return Ok(false) };
            let reaches_zero = |&blocker: &usize| {
                let other = &self.lines[blocker].1.numerator;
                -row.constant() * other.get(column).abs()
                    <= other.constant() * row.get(column).abs()
            };
            let Some(blocker) =
                self.blocking_line(column, sign).filter(|blocker| !reaches_zero(blocker))
            else {
                return self.pivot(index, column, budget).map(|_| true);
            };
            self.pivot(blocker, column, budget)?;
        }
        Ok(true)
    }

    /// Raises `row` until it `is_enough` or greatest, and returns its line, or `None` if it grows
    /// without bound.
    fn climb(
        &mut self,
        row: &Row,
        is_enough: impl Fn(&Line) -> bool,
        budget: &Budget,
    ) -> Result<Option<Line>> {
        let mut objective = self.express(row);
        while !is_enough(&objective) {
            let Some((column, sign)) = self.moving_column(&objective.numerator, 1) else { break };
            let Some(blocker) = self.blocking_line(column, sign) else { return Ok(None) };
            self.pivot(blocker, column, budget)?;
            objective.substitute(column, &self.lines[blocker].1);
        }
        Ok(Some(objective))
    }

    /// A column that can move so that `row` changes in `direction`, with the sign of the move.
    fn moving_column(&self, row: &Row, direction: i32) -> Option<(usize, i32)> {
        let can_move = |&column: &usize| {
            row.sign(column) == direction || !self.columns[column].is_restricted()
        };
        let column = row.columns().filter(can_move).min_by_key(|&column| self.columns[column])?;
        Some((column, row.sign(column) * direction))
    }

    /// The restricted line that first reaches zero as `column` moves in the direction `sign`.
    fn blocking_line(&self, column: usize, sign: i32) -> Option<usize> {
        let mut best: Option<(usize, Int, Int)> = None;
        for (index, (unknown, line)) in self.lines.iter().enumerate() {
            if line.numerator.sign(column) != -sign || !unknown.is_restricted() {
                continue;
            }
            let (room, slope) = (line.numerator.constant(), line.numerator.get(column).abs());
            let is_first = best.as_ref().is_none_or(|(other, other_room, other_slope)| {
                let order = (&room * other_slope).cmp(&(other_room * &slope));
                order.then(unknown.cmp(&self.lines[*other].0)).is_lt()
            });
            if is_first {
                best = Some((index, room, slope));
            }
        }
        best.map(|best| best.0)
    }

    /// Exchanges the unknowns of the line `index` and of `column`.
    fn pivot(&mut self, index: usize, column: usize, budget: &Budget) -> Result<()> {
        budget
            .charge_rows(self.lines.len().saturating_mul(self.lines[index].1.numerator.steps()))?;
        let solved = self.lines[index].1.solved_for(column);
        for (other, (_, line)) in self.lines.iter_mut().enumerate() {
            if line.numerator.involves(column) && other != index {
                line.substitute(column, &solved);
            }
        }
        let (unknown, line) = &mut self.lines[index];
        *line = solved;
        core::mem::swap(unknown, &mut self.columns[column]);
        if let Unknown::Variable(variable) = *unknown {
            self.variables[variable as usize] = Place::Line(index as u32);
        }
        Ok(())
    }
}
