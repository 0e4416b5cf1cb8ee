//! Bounds for every loop of a piece, by Fourier–Motzkin elimination from the innermost level out.
//!
//! The shadows may hold points above which there is no instance. That costs empty iterations only,
//! since the required rows stay. Chernikov's rule keeps the number of rows down: a combination of
//! more than `k + 1` required rows, from which `k` variables were eliminated, is redundant.

use alloc::vec::Vec;

use motzkin_presburger::Budget;

use super::Row;
use crate::Result;
use crate::affine::{Form, Level, Var};

/// A row with its derivation.
struct Derived {
    row: Row,
    /// Bit `i`: the required row `i` is among those that it combines. Omitting one is safe.
    ancestors: u64,
    /// Bit `i`: the variable that is eliminated `i`-th occurs in an ancestor. Adding one is safe.
    variables: u64,
}

/// `required` and its consequences, innermost first, or `None` if they contradict each other.
///
/// A required row that is parallel to a consequence of inner rows, and no tighter, is dropped.
pub(super) fn project(required: Vec<Form>, budget: &Budget) -> Result<Option<Vec<Row>>> {
    let mut rows: Vec<Row> =
        required.into_iter().map(|form| Row::required(form.tightened())).collect();
    let mut order = Vec::new();
    rows.iter().for_each(|row| list_floors(&row.form, &mut order));
    let definitions = order.iter().filter_map(Var::definition).flatten();
    rows.extend(definitions.map(|form| Row { form, support: Some(Level::MAX) }));
    let last_level = rows.iter().map(|row| row.form.level()).max().unwrap_or(0);
    let inner_vars = rows.iter().flat_map(|row| row.form.terms()).map(|(var, _)| var);
    order.extend(inner_vars.filter(|var| var.level() > 0 && !var.is_counter()).cloned());
    order.extend((1..=last_level).map(Var::counter));
    order.sort_by(|a, b| b.cmp(a));
    order.dedup();

    let is_tracked = rows.len() <= 64 && order.len() <= 64;
    let place = |var: &Var| order.binary_search_by(|other| var.cmp(other)).ok();
    let mut buckets: Vec<Vec<Derived>> = (0..=order.len()).map(|_| Vec::new()).collect();
    let file = |buckets: &mut [Vec<Derived>], new: Derived| match new.row.form.last_var() {
        Some(var) => {
            let bucket = &mut buckets[place(var).unwrap_or(order.len())];
            new.add_to(bucket);
            true
        }
        None => !new.row.form.constant.is_negative(),
    };
    for (i, row) in rows.into_iter().enumerate() {
        let (mut ancestors, mut variables) = (0, 0);
        if is_tracked {
            ancestors = 1 << i;
            let places = row.form.terms().iter().filter_map(|(var, _)| place(var));
            variables = places.fold(0, |mask, place| mask | 1 << place);
        }
        if !file(&mut buckets, Derived { row, ancestors, variables }) {
            return Ok(None);
        }
    }

    let mut result = Vec::new();
    for (step, var) in order.iter().enumerate() {
        let bucket = core::mem::take(&mut buckets[step]);
        let eliminated = u64::MAX >> 63_usize.saturating_sub(step);
        for lower in bucket.iter().filter(|bound| bound.row.form.is_lower()) {
            budget.charge(bucket.len() as u64 * 4)?;
            for upper in bucket.iter().filter(|bound| !bound.row.form.is_lower()) {
                if let Some(new) = lower.resolve(upper, var.level(), eliminated)
                    && !file(&mut buckets, new)
                {
                    return Ok(None);
                }
            }
        }
        let rows = bucket.into_iter().map(|bound| bound.row);
        result.extend(rows.filter(|row| row.is_required() || var.as_floor().is_none()));
    }
    result.extend(buckets.into_iter().flatten().map(|bound| bound.row));
    Ok(Some(result))
}

/// Adds to `floors` the divisions in `form` that are not of parameters alone, inner ones first.
pub(super) fn list_floors(form: &Form, floors: &mut Vec<Var>) {
    for (var, _) in form.terms() {
        if let Some(floor) = var.as_floor().filter(|_| var.level() > 0 && !floors.contains(var)) {
            list_floors(&floor.numerator, floors);
            floors.push(var.clone());
        }
    }
}

impl Derived {
    /// The consequence of two opposite bounds on a variable of `level`, unless it is redundant.
    fn resolve(&self, other: &Self, level: Level, eliminated: u64) -> Option<Self> {
        let (ancestors, variables) =
            (self.ancestors | other.ancestors, self.variables | other.variables);
        if ancestors.count_ones() > (variables & eliminated).count_ones() + 1 {
            return None;
        }
        let support = self.row.support.unwrap_or(level).min(other.row.support.unwrap_or(level));
        let row = Row { form: self.row.form.resolve(&other.row.form), support: Some(support) };
        Some(Self { row, ancestors, variables })
    }

    /// Adds the row to those on its variable, keeping only the tightest of parallel ones.
    fn add_to(self, bucket: &mut Vec<Self>) {
        let Some(twin) = bucket.iter_mut().find(|other| other.row.form.is_parallel(&self.row.form))
        else {
            return bucket.push(self);
        };
        twin.ancestors &= self.ancestors;
        twin.variables |= self.variables;
        let (new, old) = (&self.row, &twin.row);
        if (&old.form.constant, new.support) > (&new.form.constant, old.support) {
            twin.row = self.row;
        }
    }
}
