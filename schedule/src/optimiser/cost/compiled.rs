//! What gcc or clang makes of the source's own loops, which a plan has to beat.

use alloc::vec::Vec;

use motzkin_scop::{ArrayId, tree::Annotation};

use super::{loop_spans, of_view, views};
use crate::Machine;
use crate::optimiser::{
    plan::{Level, Order, Plan},
    profile::Touch,
    view::{Axis, Motion, SHORT, View},
};

/// Compilers unroll short loops within each other up to this many copies of the body. Both gcc and
/// clang unroll a window of 5 by 5, and neither does one of 9 by 9.
const UNROLLED: f64 = 32.0;
/// gcc also limits the size of the copies, which their cycles of arithmetic stand for here.
const UNROLLED_CYCLES: f64 = 100.0;
/// A short loop is vectorised by itself if its length is a multiple of this.
const LEAST_LANES: f64 = 8.0;

/// The cost of the source's own loops. A compiler unrolls short ones, and vectorises an innermost
/// one that walks along its arrays, if it is parallel or an integer reduction.
pub(in crate::optimiser) fn as_compiled(plan: &Plan, machine: &Machine) -> f64 {
    let mut views = views(plan, &[]);
    let mut spans = Vec::new();
    loop_spans(plan, 0, &mut 0, &mut spans);
    for (depth, pieces) in spans {
        let body = &views[pieces.clone()];
        let may_reduce = !shows_running_total(body, depth);
        if !body.iter().all(|it| is_vectorised(it, depth, body.len() as f64, may_reduce)) {
            continue;
        }
        for view in &mut views[pieces] {
            view.is_contiguous = true;
            for axis in view.axes.iter_mut().filter(|axis| axis.depth == depth) {
                let level = Level::new(axis.level.row, Order::Free);
                axis.level = level.annotated(Annotation::Independent);
            }
        }
    }
    views.iter().map(|view| of_view(view, machine)).sum()
}

/// Whether a compiler would vectorise the piece along the loop at `depth`. If the source has
/// unrolled that loop, its statements together walk along the arrays. So do the copies of a short
/// inner loop that fills the gaps between the lanes.
fn is_vectorised(view: &View<'_>, depth: usize, n_statements: f64, may_reduce: bool) -> bool {
    let profile = &view.piece.profile;
    let touches = || profile.touches.iter().filter(|touch| !touch.placeable);
    let Some(position) = view.axes.iter().position(|axis| axis.depth == depth) else {
        return false;
    };
    let (axis, inner) = (&view.axes[position], &view.axes[position + 1..]);
    let fills_vectors = inner.is_empty() && axis.trips % LEAST_LANES == 0.0;
    let reduces = may_reduce && touches().all(|it| !it.writes || axis.motion(it) == Motion::Still);
    let walks = |touch: &Touch| {
        let fills = |inner: &Axis| {
            inner.motion(touch) == Motion::Consecutive
                && axis.group_size(touch).is_some_and(|size| size <= inner.trips)
        };
        axis.motion(touch) != Motion::Strided
            || axis.step_in_row(touch) == Some(n_statements)
            || inner.iter().any(fills)
    };
    (fills_vectors || innermost_loop(view) == Some(position))
        && (axis.level.order == Order::Free || (profile.integral && reduces))
        && touches().all(walks)
}

/// The position of the innermost loop that is not unrolled.
fn innermost_loop(view: &View<'_>) -> Option<usize> {
    let mut copies = 1.0;
    view.axes.iter().rposition(|axis| {
        copies *= axis.trips;
        axis.trips > SHORT
            || !axis.is_known
            || copies > UNROLLED
            || copies * view.piece.profile.throughput > UNROLLED_CYCLES
    })
}

/// Whether a scalar that the loop at `depth` updates is read by another statement of its `body`, as in
/// a search that keeps the place of its best. That is no reduction.
fn shows_running_total(body: &[View<'_>], depth: usize) -> bool {
    let does = |view: &View<'_>, array: ArrayId, writes: bool| {
        view.piece.profile.touches.iter().any(|it| it.array == array && it.writes == writes)
    };
    let mut own = body.iter().filter(|view| view.axes.last().is_some_and(|it| it.depth == depth));
    own.any(|view| {
        let mut written = view.piece.profile.touches.iter().filter(|it| it.writes && it.placeable);
        written.any(|it| {
            let only_reads = |other| does(other, it.array, false) && !does(other, it.array, true);
            does(view, it.array, false) && body.iter().any(only_reads)
        })
    })
}
