//! Bounds for every loop of a piece, by Fourier–Motzkin elimination from the innermost level out.
//!
//! The shadows may hold points above which there is no instance. That costs empty iterations only,
//! since the required rows stay. Chernikov's rule keeps the number of rows down: a combination of
//! more than `k + 1` required rows, from which `k` variables were eliminated, is redundant.

use alloc::{collections::BTreeSet, vec::Vec};

use motzkin_presburger::{Budget, Simplex};

use super::Row;
use crate::Result;
use crate::affine::{Form, Level, Var};

/// With more pairs of bounds on a variable than this, a tableau first weeds out redundant rows.
const MAX_PAIRS: usize = 24;
/// Likewise for the rows that are left on the parameters.
const MAX_PARAMETER_ROWS: usize = 12;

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
    for row in rows {
        if !file(&mut buckets, Derived { row, ancestors: 0, variables: 0 }) {
            return Ok(None);
        }
    }
    restart(&mut buckets, place);

    let mut result = Vec::new();
    for (step, var) in order.iter().enumerate() {
        let n_lower = buckets[step].iter().filter(|bound| bound.row.form.is_lower()).count();
        if n_lower * (buckets[step].len() - n_lower) > MAX_PAIRS {
            if !drop_redundant(&mut buckets[step..], budget)? {
                return Ok(None);
            }
            restart(&mut buckets[step..], place);
        }
        let bucket = core::mem::take(&mut buckets[step]);
        let eliminated = bit(step).map(|bit| bit | (bit - 1));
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
    if buckets[order.len()].len() > MAX_PARAMETER_ROWS
        && !drop_redundant(&mut buckets[order.len()..], budget)?
    {
        return Ok(None);
    }
    result.extend(buckets.into_iter().flatten().map(|bound| bound.row));
    Ok(Some(result))
}

/// Makes the present rows the ancestors of all further ones. The last bucket takes no part.
fn restart(buckets: &mut [Vec<Derived>], place: impl Fn(&Var) -> Option<usize>) {
    let n_variables = buckets.len() - 1;
    for (i, bound) in buckets[..n_variables].iter_mut().flatten().enumerate() {
        let places = bound.row.form.terms().iter().filter_map(|(var, _)| place(var));
        let variables = places.map(bit).try_fold(0, |mask, bit| Some(mask | bit?));
        (bound.ancestors, bound.variables) = (bit(i).unwrap_or(0), variables.unwrap_or(u64::MAX));
    }
}

fn bit(position: usize) -> Option<u64> {
    (position < 64).then(|| 1 << position)
}

/// Drops consequences that other rows on the same variable and on outer ones imply, and tells
/// whether the rows may have a solution.
///
/// Each row is tested only against those kept before it, so that one growing tableau serves. A
/// second pass in the opposite order finds nearly all that the first one leaves.
fn drop_redundant(buckets: &mut [Vec<Derived>], budget: &Budget) -> Result<bool> {
    let terms = buckets.iter().flatten().flat_map(|bound| bound.row.form.terms());
    let columns: BTreeSet<Var> = terms.map(|(var, _)| var.clone()).collect();

    let mut outer = Simplex::new(columns.len());
    for bucket in buckets.iter_mut().rev().filter(|bucket| !bucket.is_empty()) {
        bucket.sort_by_key(|bound| (!bound.row.is_required(), bound.row.form.terms().len()));
        let start = outer.snapshot();
        for start in [None, Some(start)] {
            if let Some(start) = start {
                outer.rollback(start);
                bucket.reverse();
            }
            for bound in core::mem::take(bucket) {
                let (row, constant) = (bound.row.form.dense(&columns), &bound.row.form.constant);
                if bound.row.is_required() || !outer.implies(&row, constant, budget)? {
                    outer.add_inequality(&row, constant, budget)?;
                    bucket.push(bound);
                }
            }
        }
    }
    Ok(!outer.is_empty())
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
    fn resolve(&self, other: &Self, level: Level, eliminated: Option<u64>) -> Option<Self> {
        let (ancestors, variables) =
            (self.ancestors | other.ancestors, self.variables | other.variables);
        if eliminated.is_some_and(|all| ancestors.count_ones() > (variables & all).count_ones() + 1)
        {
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
