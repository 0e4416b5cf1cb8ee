//! What is known at a point of the generated code, and proofs from it.
//!
//! The facts form a triangular system that is closed under Fourier–Motzkin elimination: what a
//! lower and an upper bound on one variable imply is already implied by the facts on outer
//! variables. To refute further inequalities it is thus enough to eliminate variables from *those*,
//! innermost first, against each other and against the facts: resolution with a set of support.
//! Each consequence is rounded as integers allow.
//!
//! A proof that is found is right. One that is missed costs a redundant bound or guard, never a
//! wrong program, so the search is cut short where it would grow. It charges the budget, and leaves
//! it to the caller's next charge to report that the budget is spent.

use alloc::vec::Vec;

use motzkin_presburger::{Budget, Int};

use super::{Form, Level, Var};

/// The number of inequalities that a proof keeps at a time.
const MAX_WIDTH: usize = 64;

/// Inequalities that hold, as a stack.
pub(crate) struct Context<'b> {
    /// By level.
    facts: Vec<Vec<Form>>,
    /// The level of each fact, oldest first.
    trail: Vec<Level>,
    pub budget: &'b Budget,
}

/// A state of a [`Context`] to return to.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot(usize);

/// The inequalities have no integer solution.
struct Contradiction;

impl<'b> Context<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Self { facts: Vec::new(), trail: Vec::new(), budget }
    }

    /// A copy that charges another budget.
    pub fn fork<'c>(&self, budget: &'c Budget) -> Context<'c> {
        Context { facts: self.facts.clone(), trail: self.trail.clone(), budget }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.trail.len())
    }

    /// Forgets what was assumed since `snapshot`.
    pub fn rollback(&mut self, snapshot: Snapshot) {
        for level in self.trail.drain(snapshot.0..) {
            self.facts[usize::from(level)].pop();
        }
    }

    /// Adds a fact and its consequences.
    pub fn assume(&mut self, fact: &Form) {
        let Some(var) = fact.last_var() else { return };
        if self.states(fact) {
            return;
        }
        let definition = var.definition();
        let consequences: Vec<Form> = (self.facts_on(var).chain(definition.iter().flatten()))
            .filter(|other| {
                is_worth_resolving(fact, other) && (!fact.is_huge() || var.as_floor().is_some())
            })
            .map(|other| fact.resolve(other))
            .collect();
        let level = usize::from(var.level());
        if self.facts.len() <= level {
            self.facts.resize_with(level + 1, Vec::new);
        }
        self.facts[level].push(fact.clone());
        self.trail.push(var.level());
        for consequence in &consequences {
            if self.facts_at(consequence.level()).len() < MAX_WIDTH && !self.implies(consequence) {
                self.assume(consequence);
            }
        }
    }

    /// Adds those rows of the `cases` that hold in all of them.
    pub fn assume_one_of(&mut self, cases: &[Vec<Form>]) {
        for (i, case) in cases.iter().enumerate() {
            for row in case {
                let mut others = cases[..i].iter().chain(&cases[i + 1..]);
                if others.all(|other| self.implies_given(other, row)) {
                    self.assume(row);
                }
            }
        }
    }

    /// Whether `row` is trivially true, or is a fact but for a looser constant.
    pub fn states(&self, row: &Form) -> bool {
        if row.is_constant() {
            return !row.constant.is_negative();
        }
        self.facts_at(row.level()).iter().any(|fact| fact.subsumes(row))
    }

    /// Whether `row` provably holds.
    pub fn implies(&self, row: &Form) -> bool {
        self.implies_given([], row)
    }

    /// Whether `row` provably holds where `given` do.
    pub fn implies_given<'a>(&self, given: impl IntoIterator<Item = &'a Form>, row: &Form) -> bool {
        self.states(row) || self.refutes(given.into_iter().cloned().chain([row.complement()]))
    }

    /// Whether `rows` provably cannot all hold.
    pub fn refutes(&self, rows: impl IntoIterator<Item = Form>) -> bool {
        self.eliminate(rows).is_err()
    }

    /// A constant that `objective` does not exceed where `given` hold, if one is found. Any
    /// constant serves where they cannot hold.
    pub fn upper_bound(
        &self,
        given: impl IntoIterator<Item = Form>,
        objective: &Form,
    ) -> Option<Int> {
        let reached = objective.clone().plus_term(&Var::OBJECTIVE, Int::MINUS_ONE);
        match self.eliminate(given.into_iter().chain([reached])) {
            Ok(left) => left.first().map(|bound| bound.constant.clone()),
            Err(Contradiction) => Some(Int::ZERO),
        }
    }

    /// Drops from `rows` each that the others imply, trying the last first.
    pub fn prune(&self, rows: &mut Vec<Form>) {
        for i in (0..rows.len()).rev() {
            let row = rows.remove(i);
            if !self.implies_given(&*rows, &row) {
                rows.insert(i, row);
            }
        }
    }

    fn facts_at(&self, level: Level) -> &[Form] {
        self.facts.get(usize::from(level)).map_or(&[], Vec::as_slice)
    }

    fn facts_on<'a>(&'a self, var: &'a Var) -> impl Iterator<Item = &'a Form> {
        self.facts_at(var.level()).iter().filter(move |fact| fact.last_var() == Some(var))
    }

    /// Eliminates every variable but the objective, and returns what is left.
    fn eliminate(&self, rows: impl IntoIterator<Item = Form>) -> Result<Vec<Form>, Contradiction> {
        let mut work = Vec::new();
        for row in rows {
            admit(&mut work, row.reduced())?;
        }
        let mut current = Vec::new();
        while let Some(var) = work.iter().filter_map(Form::last_var).max().cloned() {
            if var == Var::OBJECTIVE {
                return Ok(work);
            }
            current.clear();
            current.extend(work.extract_if(.., |row| row.last_var() == Some(&var)));
            if self.budget.charge((current.len() * (current.len() + 4)) as u64).is_err() {
                break;
            }
            let definition = var.definition();
            for (i, row) in current.iter().enumerate() {
                let known = self.facts_on(&var).filter(|fact| is_worth_resolving(row, fact));
                for other in known.chain(definition.iter().flatten()).chain(&current[..i]) {
                    if row.is_lower() != other.is_lower() {
                        admit(&mut work, row.resolve(other))?;
                    }
                }
            }
        }
        Ok(Vec::new())
    }
}

/// Whether the two bound a variable from opposite sides. The bounds of machine types help only to
/// prove others of their kind.
fn is_worth_resolving(row: &Form, fact: &Form) -> bool {
    row.is_lower() != fact.is_lower() && (!fact.is_huge() || row.is_huge())
}

/// Adds `row` to `work`, keeping only the tightest of parallel inequalities.
fn admit(work: &mut Vec<Form>, row: Form) -> Result<(), Contradiction> {
    if row.is_constant() {
        return if row.constant.is_negative() { Err(Contradiction) } else { Ok(()) };
    }
    if let Some(twin) = work.iter_mut().find(|other| other.is_parallel(&row)) {
        if row.constant < twin.constant {
            twin.constant = row.constant;
        }
    } else if work.len() < MAX_WIDTH {
        work.push(row);
    }
    Ok(())
}
