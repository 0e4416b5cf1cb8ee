//! An estimate of a plan's running time, in cycles, at nominal sizes.
//!
//! An instance costs the greatest of its arithmetic, its loads and stores, and the chain of
//! latencies that its loops cannot hide, plus the cache lines that it brings in (`traffic`).

mod block;
mod compiled;

use alloc::vec::Vec;
use core::ops::Range;

use motzkin_scop::{ArrayId, tree::Annotation};

use self::block::Block;
pub(super) use self::{block::TRANSPOSED_LOAD, compiled::as_compiled};
use super::{
    plan::{Level, Piece, Plan},
    profile::Touch,
    traffic::traffic,
    view::{Axis, Motion, View},
};
use crate::Machine;

/// The share of the lesser costs that does not hide behind the greatest.
const EXPOSED: f64 = 0.25;
/// The further instructions for a product or comparison of 64-bit integers in vectors of 16 bytes.
const EMULATION: f64 = 7.0;
/// The gain expected of several threads.
pub(super) const THREADED_GAIN: f64 = 1.8;

/// The cost of `plan` inside the loops of `outer`.
pub(super) fn of(plan: &Plan, outer: &[Level], machine: &Machine) -> f64 {
    let cost = |view: View<'_>| {
        let threaded = view.axes.iter().any(|axis| axis.level.annotation == Annotation::Parallel);
        of_view(&view, machine) / if threaded { THREADED_GAIN } else { 1.0 }
    };
    views(plan, outer).into_iter().map(cost).sum()
}

/// The number of copies of statements in the plan's code.
pub(super) fn size(plan: &Plan) -> f64 {
    let mut size = 0.0;
    plan.visit(&mut Vec::new(), &mut |_, path| {
        let copies = |level: &Level| match level.annotation {
            Annotation::Vector { copies, .. } => copies + 1,
            _ => level.block(),
        };
        size += path.iter().map(|level| f64::from(copies(level))).product::<f64>();
    });
    size
}

/// Lists each loop's depth and the positions of the pieces inside it.
fn loop_spans(plan: &Plan, depth: usize, next: &mut usize, spans: &mut Vec<(usize, Range<usize>)>) {
    let (first, is_loop) = (*next, plan.level().is_some());
    *next += usize::from(matches!(plan, Plan::Leaf(_)));
    for child in plan.children() {
        loop_spans(child, depth + usize::from(is_loop), next, spans);
    }
    spans.extend(is_loop.then_some((depth, first..*next)));
}

/// The views of the plan's pieces, each knowing how far its temporaries can be contracted.
fn views<'a>(plan: &'a Plan, outer: &[Level]) -> Vec<View<'a>> {
    let mut spans = Vec::new();
    loop_spans(plan, outer.len(), &mut 0, &mut spans);
    let pieces = plan.pieces();
    let uses =
        |piece: &Piece, array: ArrayId| piece.profile.touches.iter().any(|it| it.array == array);
    // The number of loops that hold all users of a temporary.
    let scope = |touch: &Touch| {
        let users: Vec<usize> =
            (0..pieces.len()).filter(|&i| uses(pieces[i], touch.array)).collect();
        if !touch.users.iter().all(|id| users.iter().any(|&i| pieces[i].id == *id)) {
            return outer.len();
        }
        let holds_all = |range: &Range<usize>| users.iter().all(|user| range.contains(user));
        outer.len() + spans.iter().filter(|(_, range)| holds_all(range)).count()
    };
    let mut views = Vec::new();
    plan.visit(&mut outer.to_vec(), &mut |piece, path| {
        let mut view = View::of(piece, path);
        let contracted = |touch: &Touch| {
            let scope = match touch.placeable {
                true if piece.fleeting.contains(&touch.array) => path.len(),
                true => scope(touch),
                false => 0,
            };
            let private = |axis: &&Axis| axis.depth < scope && axis.motion(touch) != Motion::Still;
            view.axes.iter().take_while(private).count()
        };
        view.contracted = piece.profile.touches.iter().map(contracted).collect();
        let shared = |touch: &Touch| {
            let covers = |earlier: &View<'_>| {
                let mut touches = earlier.piece.profile.touches.iter();
                touches.any(|it| it.array == touch.array && earlier.rank(it) >= view.rank(touch))
            };
            let Some(earlier) = views.iter().rposition(covers) else {
                return 0;
            };
            let holds_both =
                |range: &Range<usize>| range.contains(&earlier) && range.contains(&views.len());
            outer.len() + spans.iter().filter(|(_, range)| holds_both(range)).count()
        };
        view.shared = piece.profile.touches.iter().map(shared).collect();
        views.push(view);
    });
    views
}

fn of_view(view: &View<'_>, machine: &Machine) -> f64 {
    let block = Block::of(view, machine);
    let profile = &view.piece.profile;
    let is_emulated = machine.vector_bytes == 16 && block.useful_lanes() > 1.0;
    let arithmetic =
        profile.throughput + if is_emulated { EMULATION * profile.long_integers } else { 0.0 };
    let (transfers, latency) = (block.transfers_and_control(), block.latency());
    let most = arithmetic.max(transfers).max(latency);
    let core = most + EXPOSED * (arithmetic + transfers + latency - most);
    view.instances() * (core / block.useful_lanes() + traffic(view, machine))
}
