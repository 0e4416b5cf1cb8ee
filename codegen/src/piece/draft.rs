//! From a statement's constraints and schedule to a [`Piece`].
//!
//! A draft relates the counters to *local* variables: the instance's coordinates and the floor
//! divisions. Unimodular changes of the local variables bring each equality to the shape
//! `a·y = e(counters)`, which defines `y` and demands that `a` divide `e`. A local variable that
//! inequalities pin to one value is a floor division of the counters. Any that remains takes
//! several values at one point of the schedule, and becomes the counter of a further inner loop.

use alloc::{sync::Arc, vec::Vec};

use motzkin_presburger::{Budget, Int, Tuple};

use super::lattice::{self, Congruence};
use super::{Origin, Piece, shadow};
use crate::affine::{Conjunction, Form, Level, Var};
use crate::{Error, Result};

/// A convex part of a statement's instances, with the schedule that they have met so far.
#[derive(Clone, Debug)]
pub(crate) struct Draft {
    pub statement: Tuple,
    /// The instance's coordinates, which are local variables.
    pub dims: Arc<[Form]>,
    pub constraints: Conjunction,
    n_locals: usize,
}

/// The constraints have no integer solution.
pub(super) struct Empty;

impl Draft {
    /// All instances of `statement`.
    pub fn new(statement: &Tuple) -> Result<Self> {
        let (dims, constraints) = (Arc::default(), Conjunction::default());
        Self { statement: statement.clone(), dims, constraints, n_locals: 0 }.expanded(statement)
    }

    /// The same constraints, for instances of `statement` with new local variables as coordinates.
    pub fn expanded(self, statement: &Tuple) -> Result<Self> {
        let n_locals = self.n_locals + statement.n_dims();
        check_count(n_locals)?;
        let dims = (self.n_locals..n_locals).map(|index| local(index).into()).collect();
        Ok(Self { statement: statement.clone(), dims, constraints: self.constraints, n_locals })
    }

    /// The piece for the leaf number `leaf`, which stands below `level`, or `None` if there are
    /// plainly no instances. The piece knows the values of its divisions if `keeps_floors`.
    pub fn finish(
        &self,
        leaf: usize,
        level: Level,
        keeps_floors: bool,
        budget: &Budget,
    ) -> Result<Option<Piece>> {
        let mut floors = Vec::new();
        let mut system = self.opened(&mut floors)?;
        if keeps_floors {
            system.values.extend((0..floors.len()).map(|i| Form::from(local(self.n_locals + i))));
        } else {
            floors.clear();
        }
        let size = system.equalities.len() * (system.equalities.len() + system.inequalities.len());
        budget.charge(size as u64)?;
        if system.solve_locals().and_then(|()| system.solve_counters()).is_err() {
            return Ok(None);
        }
        system.close_floors();
        let last_level = system.scan_remaining_locals(level)?;
        let System { mut inequalities, congruences, values, .. } = system;
        let Ok(strides) = lattice::strides(congruences, &mut inequalities) else { return Ok(None) };
        let Some(inner) = shadow::project(inequalities, budget)? else { return Ok(None) };
        let dims = if keeps_floors { self.dims.to_vec() } else { Vec::new() };
        let statement = self.statement.clone();
        let origin = Arc::new(Origin { statement, leaf, last_level, dims, floors });
        Ok(Some(Piece { origin, pending: Vec::new(), own: Vec::new(), inner, strides, values }))
    }

    /// The constraints with a new local variable for each division that is not of parameters
    /// alone. `floors` lists those divisions.
    fn opened(&self, floors: &mut Vec<Var>) -> Result<System> {
        let Conjunction { equalities, inequalities } = &self.constraints;
        equalities.iter().chain(inequalities).for_each(|form| shadow::list_floors(form, floors));
        check_count(self.n_locals + floors.len())?;
        let open = |form: &Form| {
            if !form.has_floor() {
                return form.clone();
            }
            form.replaced(&mut |var| {
                Some(local(self.n_locals + floors.iter().position(|floor| floor == var)?).into())
            })
        };
        let definitions = floors.iter().filter_map(Var::definition).flatten();
        let mut rows: Vec<Form> = inequalities.iter().map(open).collect();
        rows.extend(definitions.map(|row| open(&row)));
        Ok(System {
            equalities: equalities.iter().rev().map(open).collect(),
            inequalities: rows,
            congruences: Vec::new(),
            values: self.dims.to_vec(),
        })
    }
}

fn local(index: usize) -> Var {
    Var::numbered(Var::LOCAL, index)
}

fn check_count(n_locals: usize) -> Result<()> {
    let limit = Var::MAX_COUNT;
    if n_locals > limit { Err(Error::TooManyVariables { limit }) } else { Ok(()) }
}

/// The terms of `form` in local variables, innermost first.
fn locals(form: &Form) -> impl Iterator<Item = &(Var, Int)> {
    form.terms().iter().rev().take_while(|(var, _)| var.level() == Var::LOCAL)
}

/// Divides an equality by the common factor of its coefficients.
fn primitive(equality: Form) -> core::result::Result<Form, Empty> {
    let content = equality.content(&Int::ZERO);
    if equality.constant.is_multiple_of(&content) {
        Ok(equality.divided(&content))
    } else {
        Err(Empty)
    }
}

/// A draft while it is being solved.
struct System {
    equalities: Vec<Form>,
    inequalities: Vec<Form>,
    congruences: Vec<Congruence>,
    /// Forms whose values must be kept.
    values: Vec<Form>,
}

impl System {
    /// Leaves no local variable in the equalities.
    fn solve_locals(&mut self) -> core::result::Result<(), Empty> {
        let mut solved = Vec::new();
        while let Some(equality) = self.equalities.pop() {
            let equality = primitive(equality)?;
            let Some((var, a)) = locals(&equality).min_by_key(|(_, a)| a.abs()) else {
                solved.push(equality);
                continue;
            };
            if a.abs().is_one() || locals(&equality).count() == 1 {
                self.eliminate(var, &equality);
                continue;
            }
            // A step of Euclid's algorithm on the coefficients of the local variables.
            let others = locals(&equality).filter(|(other, _)| other != var);
            let value = others
                .fold(Form::from(var.clone()), |sum, (y, b)| sum.plus_term(y, -b.div_floor(a)));
            let var = var.clone();
            self.equalities.push(equality);
            self.substitute(&var, &value);
        }
        self.equalities = solved;
        Ok(())
    }

    /// Turns each equality into the only two bounds on its innermost counter.
    fn solve_counters(&mut self) -> core::result::Result<(), Empty> {
        let priority = |form: &Form| form.last().map(|(var, a)| (var.clone(), -a.abs()));
        while let Some(at) =
            (0..self.equalities.len()).max_by_key(|&i| priority(&self.equalities[i]))
        {
            let equality = primitive(self.equalities.swap_remove(at))?;
            match equality.last_var() {
                None => continue,
                Some(var) if var.is_counter() => self.eliminate(var, &equality),
                Some(_) => {}
            }
            self.inequalities.extend([equality.negated(), equality]);
        }
        Ok(())
    }

    /// Removes `var` by `equality`, which is `a·var + e = 0`, and records that `a` divides `e`.
    fn eliminate(&mut self, var: &Var, equality: &Form) {
        let a = equality.coefficient(var).expect("the equality holds the variable");
        let (scale, rest) = (a.abs(), equality.without(var));
        let numerator = if a.is_positive() { rest.negated() } else { rest };
        let cancel = |form: &mut Form| {
            let Some(b) = form.coefficient(var) else { return false };
            *form = Form::combine(
                &scale,
                form,
                &if a.is_positive() { -b } else { b.clone() },
                equality,
            );
            true
        };
        for form in self.equalities.iter_mut().chain(&mut self.inequalities) {
            cancel(form);
        }
        for congruence in &mut self.congruences {
            if cancel(&mut congruence.form) {
                congruence.modulus *= &scale;
            }
        }
        if !scale.is_one() {
            self.congruences.push(Congruence { form: numerator.clone(), modulus: scale.clone() });
        }
        if !var.is_counter() {
            let value = numerator.floor(&scale);
            for form in &mut self.values {
                form.substitute(var, &value);
            }
        }
    }

    /// Replaces a local variable everywhere. The congruences hold none.
    fn substitute(&mut self, var: &Var, value: &Form) {
        for form in self.equalities.iter_mut().chain(&mut self.inequalities).chain(&mut self.values)
        {
            form.substitute(var, value);
        }
    }

    /// Replaces each local `y` with `e − k ≤ d·y ≤ e`, for `k < d` and `e` free of them, by `⌊e/d⌋`.
    fn close_floors(&mut self) {
        loop {
            let alone = self.inequalities.iter().filter(|row| locals(row).count() == 1);
            let rows: Vec<Form> = alone.map(|row| row.clone().reduced()).collect();
            let pins = |upper: &&Form| rows.iter().any(|lower| lower.pins_with(upper));
            let Some(upper) = rows.iter().find(pins) else { return };
            self.substitute(upper.last_var().expect("it holds a local variable"), &upper.limit());
        }
    }

    /// Makes the remaining local variables the counters below `level`; returns the last level.
    fn scan_remaining_locals(&mut self, level: Level) -> Result<Level> {
        let forms = self.inequalities.iter().chain(&self.values);
        let mut remaining: Vec<Var> = forms.flat_map(locals).map(|(var, _)| var.clone()).collect();
        remaining.sort();
        remaining.dedup();
        let mut last = level;
        for var in &remaining {
            last += 1;
            crate::plan::check_nesting(usize::from(last))?;
            self.substitute(var, &Var::counter(last).into());
        }
        Ok(last)
    }
}
