//! The incremental simplex, for callers that ask many questions of one polyhedron.

use alloc::vec::Vec;

use super::{Optimum, Tableau};
use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::{Basic, Budget, Int, Rational, Result};

/// A rational polyhedron that grows by one constraint at a time and can be rolled back.
///
/// An affine form is given as `coefficients` and a `constant`. There may be fewer coefficients
/// than variables; the missing ones are zero. After an error, roll back before going on.
#[derive(Clone, Debug)]
pub struct Simplex(Tableau);

/// A state of a [`Simplex`] to return to.
#[derive(Clone, Debug)]
pub struct Snapshot(Tableau);

impl Simplex {
    /// The whole space of `n_vars` variables, which may take either sign.
    pub fn new(n_vars: usize) -> Self {
        Self(Tableau::new(n_vars))
    }

    /// The rational relaxation of a conjunction. Its variables are the parameters, inputs, outputs
    /// and existential variables, as [`Constraint::coefficients`](crate::Constraint) lists them.
    pub fn from_basic<'b, K>(
        basic: &Basic<K>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let nothing = Conjunction::contradiction(basic.space().n_vars());
        let part = basic.parts.first().map_or(&nothing, |part| part);
        Budget::with(budget, |budget| Tableau::of(part, budget)).map(Self)
    }

    /// The number of variables.
    pub fn n_vars(&self) -> usize {
        self.0.n_vars()
    }

    /// Appends an unconstrained variable and returns its position.
    pub fn add_variable(&mut self) -> usize {
        self.0.add_variable()
    }

    /// Demands `coefficients·x + constant ≥ 0`.
    pub fn add_inequality<'b>(
        &mut self,
        coefficients: &[Int],
        constant: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<()> {
        let row = Row::from_coefficients(coefficients, constant.into());
        Budget::with(budget, |budget| self.0.add_inequality(&row, budget))
    }

    /// Demands `coefficients·x + constant = 0`.
    pub fn add_equality<'b>(
        &mut self,
        coefficients: &[Int],
        constant: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<()> {
        let row = Row::from_coefficients(coefficients, constant.into());
        Budget::with(budget, |budget| self.0.add_equality(&row, budget))
    }

    /// The present state.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.0.clone())
    }

    /// Returns to an earlier state.
    pub fn rollback(&mut self, snapshot: Snapshot) {
        self.0 = snapshot.0;
    }

    /// Whether there is no rational point.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `coefficients·x + constant > −1` at every rational point, which proves it to be
    /// non-negative at every integer one.
    pub fn implies<'b>(
        &mut self,
        coefficients: &[Int],
        constant: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        let violation = Row::from_coefficients(coefficients, constant.into()).complement();
        Ok(!Budget::with(budget, |budget| self.0.admits(&violation, budget))?)
    }

    /// The least value of `coefficients·x + constant`. The sample moves to a point that attains it.
    pub fn minimise<'b>(
        &mut self,
        coefficients: &[Int],
        constant: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Rational>> {
        let row = Row::from_coefficients(coefficients, constant.into());
        Budget::with(budget, |budget| self.0.minimum(&row, budget))
    }

    /// The greatest value of `coefficients·x + constant`.
    pub fn maximise<'b>(
        &mut self,
        coefficients: &[Int],
        constant: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Optimum<Rational>> {
        let row = Row::from_coefficients(coefficients, constant.into());
        Budget::with(budget, |budget| self.0.maximum(&row, budget))
    }

    /// A rational point, unless there is none.
    pub fn sample(&self) -> Option<Vec<Rational>> {
        (!self.is_empty())
            .then(|| (0..self.n_vars()).map(|variable| self.0.value(variable)).collect())
    }
}
