//! Proofs that inequalities contradict a context.
//!
//! Since the context is closed under elimination, it is enough to eliminate variables from the
//! *new* inequalities, innermost first, against each other and against the facts: resolution with a
//! set of support. In a loop nest that mostly means following one bound per loop outward. Each
//! consequence is rounded as integers allow, and Chernikov's rule drops those that combine more
//! premises than the eliminated variables call for.

use alloc::{collections::BTreeSet, vec::Vec};

use motzkin_presburger::{BasicSet, Budget, Int, Space, Tuple};

use super::{Context, Form, Var};

/// The number of inequalities that a proof keeps at a time. Further ones are dropped.
const MAX_WIDTH: usize = 32;
/// What one resolution costs in steps of the budget.
const RESOLUTION_STEPS: usize = 16;

/// The inequalities have no integer solution.
pub(super) struct Contradiction;

/// An inequality with a bit for each premise that it combines. Premises may share a bit.
struct Lemma {
    form: Form,
    signature: i64,
    premises: u128,
}

/// Eliminates from `rows` every variable but the objective, and returns its upper bound if any.
pub(super) fn eliminate(
    context: &Context,
    rows: impl IntoIterator<Item = Form>,
) -> Result<Option<Int>, Contradiction> {
    let mut n_premises = 0;
    let mut next_premise = || {
        n_premises += 1;
        1_u128.rotate_left(n_premises)
    };
    let (mut work, mut current) = (Vec::<Lemma>::new(), Vec::new());
    for row in rows {
        admit(context, &mut work, row.reduced(), next_premise())?;
    }
    let mut n_eliminated = 0;
    while let Some(var) = work.iter().filter_map(|lemma| lemma.form.last_var()).max().cloned() {
        if var == Var::OBJECTIVE {
            return Ok(work.pop().map(|bound| bound.form.constant));
        }
        n_eliminated += 1;
        current.clear();
        current.extend(work.extract_if(.., |lemma| lemma.form.last_var() == Some(&var)));
        if context
            .budget
            .charge((RESOLUTION_STEPS * current.len() * (current.len() / 4 + 2)) as u64)
            .is_err()
        {
            break;
        }
        let definition = var.definition();
        let facts =
            context.facts_at(var.level()).iter().filter(|fact| fact.form.last_var() == Some(&var));
        // The bounds of machine types help only to prove others of their kind.
        let facts = facts.map(|fact| (&fact.form, fact.is_huge && definition.is_none()));
        for (fact, is_huge) in facts.chain(definition.iter().flatten().map(|row| (row, false))) {
            let (premise, is_lower) = (next_premise(), fact.is_lower());
            for Lemma { form, premises, .. } in &current {
                if form.is_lower() != is_lower && (!is_huge || form.is_huge()) {
                    admit(context, &mut work, form.resolve(fact), premises | premise)?;
                }
            }
        }
        for lower in current.iter().filter(|lemma| lemma.form.is_lower()) {
            for upper in current.iter().filter(|lemma| !lemma.form.is_lower()) {
                let premises = lower.premises | upper.premises;
                if premises.count_ones() <= n_eliminated + 1 {
                    admit(context, &mut work, lower.form.resolve(&upper.form), premises)?;
                }
            }
        }
    }
    Ok(None)
}

/// Adds `new` to `work`, unless a fact or another lemma is parallel to it and as tight.
fn admit(
    context: &Context,
    work: &mut Vec<Lemma>,
    new: Form,
    premises: u128,
) -> Result<(), Contradiction> {
    if new.is_constant() {
        return if new.constant.is_negative() { Err(Contradiction) } else { Ok(()) };
    }
    let signature = new.signature();
    for fact in context.facts_at(new.level()) {
        if fact.signature == signature && fact.form.subsumes(&new) {
            return Ok(());
        }
        let is_opposite = fact.signature == signature.wrapping_neg() && fact.form.is_opposite(&new);
        if is_opposite && (&fact.form.constant + &new.constant).is_negative() {
            return Err(Contradiction);
        }
    }
    if let Some(twin) =
        work.iter_mut().find(|other| other.signature == signature && other.form.is_parallel(&new))
    {
        twin.premises &= premises;
        if new.constant < twin.form.constant {
            twin.form.constant = new.constant;
        }
    } else if work.len() < MAX_WIDTH {
        work.push(Lemma { form: new, signature, premises });
    }
    Ok(())
}

/// Whether the engine's exact search, within a modest number of steps, finds `rows` unsatisfiable.
pub(super) fn is_empty<'a>(rows: impl Iterator<Item = &'a Form>, budget: &Budget) -> bool {
    const STEPS: u64 = 20_000;
    let mut rows: Vec<Form> = rows.cloned().collect();
    let (mut columns, mut n_seen) = (BTreeSet::new(), 0);
    while let Some(row) = rows.get(n_seen) {
        let new = row.terms().iter().map(|(var, _)| var).filter(|&var| columns.insert(var.clone()));
        let definitions: Vec<Form> = new.filter_map(Var::definition).flatten().collect();
        rows.extend(definitions);
        n_seen += 1;
    }
    let dense = |row: &Form| [row.dense(&columns), alloc::vec![row.constant.clone()]].concat();
    let space = Space::unit().set_space(Tuple::anonymous(columns.len()));
    let set = BasicSet::from_rows(space, 0, &[], &rows.iter().map(dense).collect::<Vec<_>>());
    budget.attempt(STEPS, |budget| set.is_empty(budget)) == Ok(Some(true))
}
