//! Simplifying sets and functions in a context.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::difference::is_subset;
use super::prune::{Proof, Setting, needed, needed_inequalities, selected};
use super::rewrite_each;
use crate::conjunction::rounding::round_off;
use crate::conjunction::{Conjunction, Definitions, Part, Parts, composed, without_covered};
use crate::function::{Divs, Expr};
use crate::row::Row;
use crate::{Budget, Int, Result};

/// Disjuncts with fewer constraints that have the same points within `context`.
pub(crate) fn gist(parts: &[Part], context: &[Part], budget: &Budget) -> Result<Parts> {
    let Some(n_vars) = parts.first().map(|part| part.n_vars) else { return Ok(Parts::new()) };
    let universe = || Ok(Parts::from_elem(Arc::new(Conjunction::universe(n_vars)), 1));
    if context.is_empty() || parts.iter().any(|part| part.is_universe()) {
        return universe();
    }
    if context.iter().any(|part| part.is_universe()) {
        return Ok(parts.into());
    }
    let shared = shared_equalities(context);
    let mut results = Parts::new();
    for part in parts {
        let part = if part.rows().any(|row| mentions_pivot(row, &shared)) {
            let mut reduced = part.without_rows();
            reduced.equalities.extend(part.equalities.iter().map(|row| shared.reduce(row)));
            reduced.inequalities.extend(part.inequalities.iter().map(|row| shared.reduce(row)));
            let Some(reduced) = reduced.simplified() else { continue };
            Arc::new(reduced)
        } else {
            part.clone()
        };
        match gist_part(&part, context, budget)? {
            Some(simple) if simple.is_universe() => return universe(),
            Some(simple) => results.push(Arc::new(simple)),
            None => {}
        }
    }
    let results = without_covered(results);
    if results.len() > 1 && is_subset(context, &results, budget)? {
        return universe();
    }
    Ok(results)
}

/// The disjuncts that add a point, as far as is obvious, without their implied inequalities.
pub(crate) fn remove_redundancies(parts: &[Part], budget: &Budget) -> Result<Parts> {
    let pruned = rewrite_each(parts, budget, |part, budget| {
        if part.is_empty(budget)? {
            return Ok(None);
        }
        // Between disjuncts that differ by rounding alone, one can then be seen to hold the other.
        let mut rounded = (parts.len() > 1 && part.n_locals == 0).then(|| Conjunction::clone(part));
        rounded = rounded.and_then(|mut part| {
            round_off(&mut part.inequalities, part.n_vars).then(|| part.normalised())?
        });
        Ok(rounded.as_ref().unwrap_or(part).irredundant(budget)?.map(Arc::new))
    })?;
    Ok(without_covered(pruned))
}

/// Expressions with the same values on `context`, in which its equalities have been used.
pub(crate) fn gist_exprs(exprs: &[Expr], context: &[Part], budget: &Budget) -> Result<Vec<Expr>> {
    let hull;
    let context = match context {
        [only] => only,
        _ => {
            hull = super::affine_hull(context, budget)?;
            let Some(hull) = hull.first() else { return Ok(exprs.to_vec()) };
            hull
        }
    };
    exprs.iter().map(|expr| gist_expr(expr, context, budget)).collect()
}

impl Conjunction {
    /// The same points without implied inequalities. Known locals stay known.
    pub(crate) fn irredundant(&self, budget: &Budget) -> Result<Option<Self>> {
        let mut context = self.without_rows();
        context.inequalities.extend(self.definitions().rows());
        let settings = [Setting { context, rows: self.clone() }];
        let is_needed = needed_inequalities(&settings, Proof::Rational, budget)?;
        let [Setting { mut context, rows }] = settings;
        context.inequalities.extend(selected(&rows.inequalities, &is_needed).cloned());
        context.equalities = rows.equalities;
        Ok(context.simplified())
    }
}

fn gist_part(part: &Part, context: &[Part], budget: &Budget) -> Result<Option<Conjunction>> {
    // An unknown local is a further variable, on which the context says nothing.
    let definitions = part.definitions();
    let settings: Vec<Setting> =
        context.iter().map(|context| Setting::new(context, part, &definitions)).collect();
    let mut is_met = false;
    for setting in &settings {
        is_met = is_met || setting.is_satisfiable(budget)?;
    }
    if !is_met {
        return Ok(None);
    }
    let simple = pruned(part, &definitions, &settings, budget)?;
    if let Some(simple) = &simple
        && !simple.has_known_locals()
        && is_subset(context, &[Arc::new(simple.clone())], budget)?
    {
        return Ok(Some(Conjunction::universe(part.n_vars)));
    }
    Ok(simple)
}

fn pruned(
    part: &Conjunction,
    definitions: &Definitions,
    settings: &[Setting],
    budget: &Budget,
) -> Result<Option<Conjunction>> {
    let needed = needed(settings, budget)?;
    let mut simple = part.without_rows();
    let equalities = part.equalities.iter().zip(needed.halves.chunks(2));
    simple.equalities.extend(
        equalities.filter(|(_, halves)| halves.contains(&true)).map(|(row, _)| row.clone()),
    );
    simple.inequalities.extend(selected(&part.inequalities, &needed.inequalities).cloned());
    if simple.rows().any(|row| row.involves_any(part.locals())) {
        simple.inequalities.extend(definitions.rows());
    }
    Ok(simple.simplified())
}

/// The equalities with a unit pivot and no local that all of `context` obviously satisfies.
fn shared_equalities(context: &[Part]) -> Conjunction {
    let first = &context[0];
    let is_shared = |row: &&Row| {
        row.last_column().is_some_and(|pivot| pivot < first.n_vars && row.is_unit(pivot))
            && context[1..].iter().all(|other| other.reduce(row).is_zero())
    };
    let equalities = first.equalities.iter().filter(is_shared).cloned().collect();
    Conjunction { equalities, ..Conjunction::universe(first.n_vars) }
}

fn mentions_pivot(row: &Row, shared: &Conjunction) -> bool {
    shared.equalities.iter().filter_map(Row::last_column).any(|pivot| row.involves(pivot))
}

fn gist_expr(expr: &Expr, context: &Conjunction, budget: &Budget) -> Result<Expr> {
    if expr.numerator.is_constant() {
        return Ok(expr.clone());
    }
    let n_vars = context.n_vars;
    let mut lifted = context.clone();
    let div_columns = lifted.embed_divs(expr);
    let known = match lifted.normalised() {
        Some(lifted) => lifted.with_equalities(budget)?,
        None => None,
    };
    let Some(known) = known else { return Ok(expr.clone()) };
    // The value of a form in the visible columns, where the equalities give one.
    let visible_value = |form: &Row| {
        let marker = known.n_columns();
        let mut value = form.clone();
        value.set(marker, &Int::ONE);
        value = known.reduce(&value);
        let mut scale = value.take(marker);
        value.cancel(&mut scale);
        (scale.is_one() && !value.involves_any(known.locals())).then_some(value)
    };
    let mut divs = Divs::new(n_vars);
    let mut images: Vec<Row> = (0..n_vars).map(Row::unit).collect();
    let in_lifted: Vec<Row> =
        images.iter().cloned().chain(div_columns.iter().map(|&column| Row::unit(column))).collect();
    if let Some(value) = visible_value(&composed(&expr.numerator, &in_lifted)) {
        return Ok(divs.into_expr(value, expr.denominator.clone()));
    }
    for image in &mut images {
        *image = visible_value(image).unwrap_or_else(|| image.clone());
    }
    for (div, form) in expr.divs.iter().zip(&in_lifted[n_vars..]) {
        let rounded = || divs.floor(composed(&div.numerator, &images), div.denominator.clone());
        images.push(visible_value(form).unwrap_or_else(rounded));
    }
    Ok(divs.into_expr(composed(&expr.numerator, &images), expr.denominator.clone()))
}
