//! Hulls whose facets are parallel to constraints of the disjuncts.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::affine_hull;
use super::difference::without_empty;
use crate::conjunction::{Conjunction, Part, Parts};
use crate::lexopt::explicit;
use crate::row::Row;
use crate::solve::Tableau;
use crate::{Budget, Int, Optimum, Result};

/// At most one disjunct: each constraint of `parts`, moved outwards until it holds on all.
pub(crate) fn simple_hull(parts: &[Part], budget: &Budget) -> Result<Parts> {
    hull(parts, true, budget)
}

/// At most one disjunct: the constraints of `parts` that hold on all.
pub(crate) fn unshifted_simple_hull(parts: &[Part], budget: &Budget) -> Result<Parts> {
    hull(parts, false, budget)
}

fn hull(parts: &[Part], may_shift: bool, budget: &Budget) -> Result<Parts> {
    if parts.len() <= 1 {
        return Ok(parts.into());
    }
    let occupied = without_empty(parts, budget)?;
    if occupied.len() <= 1 {
        return Ok(occupied);
    }
    // All disjuncts over the same columns, in which every local has its definition.
    let mut hull = Conjunction::universe(parts[0].n_vars);
    let simpler =
        occupied.iter().map(|part| part.with_fewer_locals().map_or_else(|| part.clone(), Arc::new));
    let pieces = explicit(&simpler.collect::<Parts>(), budget)?;
    let pieces: Vec<Conjunction> =
        pieces.iter().map(|piece| hull.import(&piece.part, &piece.definitions)).collect();
    let mut lifted = Vec::with_capacity(pieces.len());
    for piece in &pieces {
        if let Some(piece) = hull.with_rows(&piece.equalities, &piece.inequalities).normalised() {
            lifted.push((Tableau::of(&piece, budget)?, piece));
        }
    }
    let mut tried: Vec<Row> = Vec::new();
    for row in pieces.iter().flat_map(Conjunction::half_spaces) {
        if tried.iter().any(|other| other.is_parallel(&row) && (may_shift || *other == row)) {
            continue;
        }
        tried.push(row.clone());
        match least_value(&mut lifted, &row, budget)? {
            Some(least) if may_shift => hull.inequalities.push(row.plus_constant(&-least)),
            Some(least) if !least.is_negative() => hull.inequalities.push(row),
            _ => {}
        }
    }
    for flat in affine_hull(&occupied, budget)? {
        hull.equalities.extend_from_slice(&flat.equalities);
    }
    let Some(hull) = hull.simplified() else { return Ok(Parts::new()) };
    Ok(hull.irredundant(budget)?.into_iter().map(Arc::new).collect())
}

/// The least value of `row` at an integer point of `pieces`, if there is one.
fn least_value(
    pieces: &mut [(Tableau, Conjunction)],
    row: &Row,
    budget: &Budget,
) -> Result<Option<Int>> {
    let mut relaxed = Vec::with_capacity(pieces.len());
    for (tableau, piece) in pieces {
        match tableau.minimum(row, budget)? {
            Optimum::Bounded(least) => relaxed.push((least.ceil().to_integer(), &*piece)),
            Optimum::Unbounded => return Ok(None),
            Optimum::Empty => {}
        }
    }
    // Only the pieces whose rational minimum is below the best so far need an integer search.
    relaxed.sort_by(|a, b| a.0.cmp(&b.0));
    let mut best: Option<Int> = None;
    for (bound, piece) in relaxed {
        if best.as_ref().is_some_and(|best| *best <= bound) {
            break;
        }
        let least = match piece.admits(&row.negated().plus_constant(&bound), budget)? {
            true => Some(bound),
            false => piece.clone().into_minimum(row.clone(), budget)?.bounded(),
        };
        best = best.into_iter().chain(least).min();
    }
    Ok(best)
}
