//! Which accesses to fetch early: vectors along the rows of an array that is not in the cache. The
//! processor's own prefetching starts afresh at each row and each page.

use alloc::vec::Vec;

use motzkin_scop::{Prefetch, Scop, StatementId, Storage};

use super::{
    plan::Plan,
    profile::Touch,
    view::{Axis, Motion, SHORT, View},
};
use crate::Machine;

/// How much should be on its way at any time.
const LEAD_BYTES: f64 = 4096.0;

/// The lead in each of the rows that a transposed block spans.
const ROW_LEAD_BYTES: f64 = 512.0;

/// The statements are numbered in the order of the plan's pieces.
pub(super) fn of(plan: &Plan, scop: &Scop, machine: &Machine) -> Vec<Prefetch> {
    let mut prefetches = Vec::new();
    for (position, view) in View::all(plan, &[]).iter().enumerate() {
        let touches = &view.piece.profile.touches;
        for (access, touch) in touches.iter().enumerate() {
            let array = &scop.arrays[view.piece.statement.accesses[access].array];
            if matches!(array.storage, Storage::Memory { .. })
                && !touches[..access].iter().any(|other| other.moves_with(touch))
                && let Some(lead) = lead(view, touch, machine)
            {
                prefetches.push(Prefetch { statement: StatementId::new(position), access, lead });
            }
        }
    }
    prefetches
}

/// For each subscript, how far ahead to fetch.
fn lead(view: &View<'_>, touch: &Touch, machine: &Machine) -> Option<Vec<i64>> {
    let lanes = &view.axes[view.vector()?];
    let is_transposed = |touch: &Touch| !touch.placeable && lanes.motion(touch) == Motion::Strided;
    if is_transposed(touch) {
        return lead_along_rows(view, touch);
    }
    let is_plain = lanes.motion(touch) == Motion::Consecutive && !touch.uneven.contains(&true);
    // Blocks that are transposed keep as many lines on their way as the cache can take.
    if !is_plain || view.piece.profile.touches.iter().any(is_transposed) {
        return None;
    }
    lead_across_rows(view, touch, machine)
}

/// The lead of a transposed block, further along each of its rows.
fn lead_along_rows(view: &View<'_>, touch: &Touch) -> Option<Vec<i64>> {
    let walks_row =
        |axis: &&Axis| axis.level.block() > 1 && axis.motion(touch) == Motion::Consecutive;
    let steps = view.axes.last().filter(walks_row)?.steps(touch);
    Some(steps.map(|step| (step * ROW_LEAD_BYTES) as i64 / i64::from(touch.bytes)).collect())
}

/// The lead of a vector, some rows further on, unless those are in the cache.
fn lead_across_rows(view: &View<'_>, touch: &Touch, machine: &Machine) -> Option<Vec<i64>> {
    let moves = |axis: &Axis| axis.motion(touch) != Motion::Still;
    let jumps = |axis: &Axis| !axis.level.is_tile() && axis.motion(touch) == Motion::Strided;
    let position = view.axes.iter().rposition(|axis| jumps(axis) && axis.trips > SHORT)?;
    let rows = &view.axes[position];
    let revisits = |axis: &Axis| !moves(axis) && axis.trips > SHORT && axis.level.block() == 1;
    if view.axes[position + 1..].iter().any(revisits) {
        return None;
    }
    // A loop across a small window would ask for the same lines in each of its iterations.
    let slides = |axis: &Axis| {
        axis.motion(touch) == Motion::Consecutive && axis.level.block() == 1 && axis.trips <= SHORT
    };
    if view.axes.last().is_some_and(slides) {
        return None;
    }
    // What one iteration of `rows` takes: the loops inside whole, and a block of those outside.
    let extent = |(i, axis): (usize, &Axis)| {
        if i > position { axis.trips } else { axis.level.block().into() }
    };
    let along = view.axes.iter().enumerate().filter(|(i, axis)| *i != position && moves(axis));
    let run_bytes = along.map(extent).product::<f64>() * f64::from(touch.bytes);

    // A loop that comes back to the same elements finds them in the cache, if they fit.
    let mut bytes = run_bytes * rows.trips;
    for axis in view.axes[..position].iter().rev() {
        if moves(axis) {
            bytes *= axis.trips / f64::from(axis.level.block());
        } else if axis.trips > 2.0 * f64::from(axis.level.block())
            && bytes < f64::from(machine.l2_bytes)
        {
            return None;
        }
    }
    let ahead = (LEAD_BYTES / run_bytes).min(SHORT).max(rows.level.block().into());
    Some(rows.steps(touch).map(|step| (step * ahead) as i64).collect())
}
