//! Hulls whose facets are parallel to constraints of the disjuncts.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::affine_hull;
use super::difference::without_empty;
use crate::conjunction::{Conjunction, Part, Parts, Verdict};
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
    let pieces = explicit(&occupied, budget)?;
    let pieces: Vec<Conjunction> =
        pieces.iter().map(|piece| hull.import(&piece.part, &piece.definitions)).collect();
    let mut lifted = Vec::with_capacity(pieces.len());
    for piece in &pieces {
        if let Some(piece) = hull.with_rows(&piece.equalities, &piece.inequalities).normalised() {
            lifted.push((Tableau::of(&piece, budget)?, piece));
        }
    }
    let mut tried: Vec<Row> = Vec::new();
    'rows: for mut row in pieces.iter().flat_map(Conjunction::half_spaces) {
        if tried.iter().any(|other| other.is_parallel(&row) && (may_shift || *other == row)) {
            continue;
        }
        tried.push(row.clone());
        let mut margin: Option<Int> = None;
        for (tableau, piece) in &mut lifted {
            if margin.as_ref().is_some_and(|margin| {
                piece.verdict(&row.clone().plus_constant(&-margin)) == Verdict::Always
            }) {
                continue;
            }
            let mut least = tableau.minimum(&row, budget)?.map(|least| least.ceil().to_integer());
            if matches!(least, Optimum::Bounded(_)) && tableau.integer_sample().is_none() {
                least = piece.clone().into_minimum(row.clone(), budget)?;
            }
            match least {
                Optimum::Empty => {}
                Optimum::Bounded(least) if may_shift || !least.is_negative() => {
                    margin = margin.into_iter().chain([least]).min();
                }
                _ => continue 'rows,
            }
        }
        if may_shift {
            row = row.plus_constant(&-margin.unwrap_or_default());
        }
        hull.inequalities.push(row);
    }
    for flat in affine_hull(&occupied, budget)? {
        hull.equalities.extend_from_slice(&flat.equalities);
    }
    let Some(hull) = hull.simplified() else { return Ok(Parts::new()) };
    Ok(hull.irredundant(budget)?.into_iter().map(Arc::new).collect())
}
