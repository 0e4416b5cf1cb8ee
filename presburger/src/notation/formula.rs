//! Formulas in disjunctive normal form, over the columns that the text of one piece introduces.
//!
//! Every dimension, quantified variable, floor division, minimum and choice gets a column. The last
//! three are total functions of earlier columns, so their definitions hold whatever is negated
//! around their uses, and are added to a clause only when it is finished.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use crate::conjunction::{Conjunction, Parts};
use crate::function::Div;
use crate::row::Row;
use crate::simplify::difference::subtract;
use crate::{Budget, Error, Int, Result};

/// The most clauses that a formula may have.
const MAX_CLAUSES: usize = 100_000;

/// A disjunction of clauses, which are in no normal form and do not count their columns.
#[derive(Clone)]
pub(super) struct Formula(pub Vec<Conjunction>);

impl Formula {
    pub const FALSE: Self = Self(Vec::new());

    pub fn truth() -> Self {
        Self(vec![Conjunction::universe(0)])
    }

    /// The constraint `row = 0` or `row ≥ 0`.
    pub fn atom(row: Row, is_equality: bool) -> Self {
        let mut clause = Conjunction::universe(0);
        clause.push(row, is_equality);
        Self(vec![clause])
    }

    /// The steps that keeping a copy of it costs.
    pub fn size(&self) -> usize {
        self.0.iter().flat_map(Conjunction::rows).map(Row::steps_to_keep).sum()
    }

    /// Adds a constraint to every clause.
    pub fn require(&mut self, row: Row, is_equality: bool, budget: &Budget) -> Result<()> {
        budget.charge(self.0.len().saturating_mul(row.steps_to_keep()) as u64)?;
        if let Some((last, others)) = self.0.split_last_mut() {
            others.iter_mut().for_each(|clause| clause.push(row.clone(), is_equality));
            last.push(row, is_equality);
        }
        Ok(())
    }

    pub fn or(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// The conjunction. The rows that it copies are charged before they take memory.
    pub fn and(mut self, other: &Self, budget: &Budget) -> Result<Self> {
        let copies = |of: &Self, per: &Self| (of.size() as u64).saturating_mul(per.0.len() as u64);
        budget.charge(copies(other, &self))?;
        if let [only] = &other.0[..] {
            for clause in &mut self.0 {
                clause.equalities.extend_from_slice(&only.equalities);
                clause.inequalities.extend_from_slice(&only.inequalities);
            }
            return Ok(self);
        }
        if self.0.len().saturating_mul(other.0.len()) > MAX_CLAUSES {
            return Err(Error::BudgetSpent);
        }
        budget.charge(copies(&self, other))?;
        let pairs = self
            .0
            .iter()
            .flat_map(|a| other.0.iter().map(|b| a.with_rows(&b.equalities, &b.inequalities)));
        Ok(Self(pairs.filter_map(Conjunction::normalised).collect()))
    }
}

/// What a column stands for.
pub(super) enum Column {
    /// A parameter or a dimension.
    Visible,
    Quantified,
    /// The first column of a rational piece, by which all others are to be divided.
    Denominator,
    /// `NaN`, or a function of it. No constraint on it holds.
    Undefined,
    Floor(Div),
    /// The value of the row whose guard holds. The guards are disjoint.
    Choice(Vec<(Formula, Row)>),
}

/// The columns of one piece, in the order in which they were met.
pub(super) struct Columns(pub Vec<Column>);

impl Columns {
    pub fn add(&mut self, column: Column) -> usize {
        self.0.push(column);
        self.0.len() - 1
    }

    pub fn floor(&mut self, div: Div) -> usize {
        if self.is_undefined(&div.numerator) {
            return self.add(Column::Undefined);
        }
        let known = self
            .0
            .iter()
            .position(|column| matches!(column, Column::Floor(other) if *other == div));
        known.unwrap_or_else(|| self.add(Column::Floor(div)))
    }

    pub fn choice(&mut self, mut cases: Vec<(Formula, Row)>) -> usize {
        cases.retain_mut(|(guard, value)| {
            self.homogenise(value);
            self.drop_undefined(guard);
            !guard.0.is_empty() && !self.is_undefined(value)
        });
        self.add(if cases.is_empty() { Column::Undefined } else { Column::Choice(cases) })
    }

    pub fn are_rational(&self) -> bool {
        matches!(self.0.first(), Some(Column::Denominator))
    }

    /// In a rational piece, multiplies the constant of `row` by the denominator.
    pub fn homogenise(&self, row: &mut Row) {
        if self.are_rational() {
            row.add_term(0, &row.constant());
            row.set_constant(Int::ZERO);
        }
    }

    pub fn is_undefined(&self, row: &Row) -> bool {
        row.columns().any(|column| matches!(self.0[column], Column::Undefined))
    }

    fn drop_undefined(&self, formula: &mut Formula) {
        formula.0.retain(|clause| !clause.rows().any(|row| self.is_undefined(row)));
    }

    /// The negation of `formula`, whose quantified columns are those from `first` on.
    pub fn negate(
        &mut self,
        mut formula: Formula,
        first: usize,
        budget: &Budget,
    ) -> Result<Formula> {
        self.drop_undefined(&mut formula);
        if self.0[first..].iter().any(|column| matches!(column, Column::Quantified)) {
            return self.negate_quantified(formula, first, budget);
        }
        let mut negation = Formula::truth();
        for clause in &formula.0 {
            let violations = clause.half_spaces().map(|row| Formula::atom(row.complement(), false));
            negation = negation.and(&violations.fold(Formula::FALSE, Formula::or), budget)?;
        }
        Ok(negation)
    }

    /// Like `negate`, by subtraction, which makes the quantified columns explicit first.
    fn negate_quantified(
        &mut self,
        formula: Formula,
        first: usize,
        budget: &Budget,
    ) -> Result<Formula> {
        let mut parts = Parts::new();
        for clause in self.define(formula, first, budget)?.0 {
            let part = Conjunction { n_vars: first, n_locals: self.0.len() - first, ..clause };
            let part =
                if self.are_rational() { part.rational_shadow(budget)? } else { part.simplified() };
            parts.extend(part.map(Arc::new));
        }
        let rest = subtract(&[Arc::new(Conjunction::universe(first))], &parts, budget)?;
        let offset = self.0.len() - first;
        let n_locals = rest.iter().map(|part| part.n_locals).max().unwrap_or(0);
        self.0.extend((0..n_locals).map(|_| Column::Quantified));
        let mut clauses: Vec<Conjunction> = rest.into_iter().map(Arc::unwrap_or_clone).collect();
        for row in clauses.iter_mut().flat_map(Conjunction::rows_mut) {
            *row = row.remapped(|column| if column < first { column } else { column + offset });
        }
        Ok(Formula(clauses))
    }

    /// Adds to each clause the definitions of the columns from `first` on that it needs.
    pub fn define(&self, mut formula: Formula, first: usize, budget: &Budget) -> Result<Formula> {
        for (column, meaning) in self.0.iter().enumerate().skip(first).rev() {
            let is_user = |clause: &Conjunction| clause.rows().any(|row| row.involves(column));
            match meaning {
                Column::Visible | Column::Quantified | Column::Denominator => {}
                Column::Undefined => self.drop_undefined(&mut formula),
                Column::Floor(div) => {
                    for clause in formula.0.iter_mut().filter(|clause| is_user(clause)) {
                        let bounds = div.bounds(column);
                        budget
                            .charge(bounds.iter().map(Row::steps_to_keep).sum::<usize>() as u64)?;
                        clause.inequalities.extend(bounds);
                    }
                }
                Column::Choice(cases) => {
                    let mut definition = Formula::FALSE;
                    for (guard, value) in cases {
                        let is_chosen = Formula::atom(value.minus(&Row::unit(column)), true);
                        definition = definition.or(guard.clone().and(&is_chosen, budget)?);
                    }
                    let (users, others) = formula.0.into_iter().partition(is_user);
                    formula = Formula(others).or(Formula(users).and(&definition, budget)?);
                }
            }
        }
        Ok(formula)
    }
}
