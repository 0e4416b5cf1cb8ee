//! What is known at a point of the generated code.
//!
//! The facts form a triangular system that is closed under Fourier–Motzkin elimination: what a
//! lower and an upper bound on one variable imply is already implied by the facts on outer
//! variables. [`proof`](super::proof) relies on that to be quick, though not to be right.

use alloc::vec::Vec;

use motzkin_presburger::{Budget, Int};

use super::proof;
use super::{Cases, Form, Level, Var};

/// The number of facts on one level beyond which no consequences are added to it.
const MAX_FACTS: usize = 64;

/// Inequalities that hold, as a stack.
///
/// A proof that is missed costs a redundant bound or guard, never a wrong program. So proofs never
/// fail: they charge the budget, and leave it to the caller's next charge to report that it is spent.
pub(crate) struct Context<'b> {
    /// By level.
    facts: Vec<Vec<Fact>>,
    /// The level of each fact, oldest first.
    trail: Vec<Level>,
    pub budget: &'b Budget,
}

/// An inequality of a [`Context`], with what proofs often ask of it.
#[derive(Clone)]
pub(super) struct Fact {
    pub form: Form,
    pub signature: i64,
    pub is_huge: bool,
}

/// A state of a [`Context`] to return to.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot(usize);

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
        let Some(var) = fact.last_var().filter(|_| !self.states(fact)) else { return };
        let definition = var.definition();
        let is_plain = |row: &Form| var.as_floor().is_some() || !row.is_huge();
        let consequences: Vec<Form> = self
            .facts_at(var.level())
            .iter()
            .map(|other| &other.form)
            .filter(|other| other.last_var() == Some(var))
            .chain(definition.iter().flatten())
            .filter(|other| {
                other.is_lower() != fact.is_lower() && is_plain(fact) && is_plain(other)
            })
            .map(|other| fact.resolve(other))
            .collect();
        let level = usize::from(var.level());
        if self.facts.len() <= level {
            self.facts.resize_with(level + 1, Vec::new);
        }
        self.facts[level].push(Fact {
            form: fact.clone(),
            signature: fact.signature(),
            is_huge: fact.is_huge(),
        });
        self.trail.push(var.level());
        for consequence in &consequences {
            if self.facts_at(consequence.level()).len() < MAX_FACTS && !self.implies(consequence) {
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
        self.facts_at(row.level()).iter().any(|fact| fact.form.subsumes(row))
    }

    /// Whether `row` provably holds.
    pub fn implies(&self, row: &Form) -> bool {
        self.implies_given([], row)
    }

    /// Whether `row` provably holds where `given` do.
    pub fn implies_given<'a>(&self, given: impl IntoIterator<Item = &'a Form>, row: &Form) -> bool {
        self.states(row)
            || self.refutes([row.complement()].into_iter().chain(given.into_iter().cloned()))
    }

    /// Whether `rows` provably cannot all hold.
    pub fn refutes(&self, rows: impl IntoIterator<Item = Form>) -> bool {
        proof::eliminate(self, rows).is_err()
    }

    /// Like [`Self::refutes`], with an exact search where a row has a division, since elimination
    /// sees little of remainders.
    pub fn excludes(&self, rows: &[Form]) -> bool {
        self.refutes(rows.iter().cloned())
            || rows.iter().any(Form::has_floor)
                && proof::is_empty(
                    self.facts
                        .iter()
                        .flatten()
                        .filter(|fact| !fact.is_huge)
                        .map(|fact| &fact.form)
                        .chain(rows),
                    self.budget,
                )
    }

    /// A constant that `objective` does not exceed where `given` hold, if one is found. Any
    /// constant serves where they cannot hold.
    pub fn upper_bound(
        &self,
        given: impl IntoIterator<Item = Form>,
        objective: &Form,
    ) -> Option<Int> {
        let reached = objective.clone().plus_term(&Var::OBJECTIVE, Int::MINUS_ONE);
        proof::eliminate(self, [reached].into_iter().chain(given)).unwrap_or(Some(Int::ZERO))
    }

    /// The value of `form`, if it provably has only one.
    pub fn fixed_value(&self, form: &Form) -> Option<Int> {
        let highest = self.upper_bound([], form)?;
        self.implies(&form.clone().plus(&-&highest)).then_some(highest)
    }

    /// Replaces in `form` each division up to `level` that has only one value; tells if there was one.
    pub fn simplify(&self, form: &mut Form, level: Level) -> bool {
        if !form.has_floor() {
            return false;
        }
        let mut is_changed = false;
        *form = form.replaced(&mut |var| {
            var.as_floor().filter(|_| var.level() <= level)?;
            let value = self.fixed_value(&var.clone().into())?;
            is_changed = true;
            Some(value.into())
        });
        is_changed
    }

    /// Drops from `rows` each that the others and `given` imply, trying the last first.
    pub fn prune(&self, rows: &mut Vec<Form>, given: &[Form]) {
        for i in (0..rows.len()).rev() {
            let row = rows.remove(i);
            if !self.states(&row)
                && !self.excludes(&[&[row.complement()], &rows[..], given].concat())
            {
                rows.insert(i, row);
            }
        }
    }

    /// Cases of which one holds exactly where one of `cases` does, without what the context decides.
    pub fn gist(&self, cases: Cases) -> Cases {
        // A case may rely on the failure of those before it that have one row.
        let (mut kept, mut failed) = (Vec::new(), Vec::new());
        for mut rows in cases {
            if !self.excludes(&[&rows[..], &failed].concat()) {
                self.prune(&mut rows, &failed);
                match &rows[..] {
                    [] => return alloc::vec![rows],
                    [row] => failed.push(row.complement()),
                    _ => {}
                }
                kept.push(rows);
            }
        }
        kept
    }

    pub(super) fn facts_at(&self, level: Level) -> &[Fact] {
        self.facts.get(usize::from(level)).map_or(&[], Vec::as_slice)
    }
}
