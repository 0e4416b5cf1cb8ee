//! An estimate of a plan's running time, in cycles, at nominal sizes.
//!
//! An instance costs the greatest of its arithmetic, its loads and stores, and the chain of
//! latencies that its loops cannot hide, plus the cache lines that it brings in (`traffic`).

use alloc::{vec, vec::Vec};
use core::ops::Range;

use motzkin_scop::{ArrayId, tree::Annotation};

use super::{
    plan::{Level, Order, Piece, Plan},
    profile::{Profile, Touch},
    traffic::traffic,
    view::{Axis, Motion, SHORT, View},
};
use crate::Machine;

const LOAD: f64 = 0.5;
const STORE: f64 = 1.0;
/// Cycles for each vector of a block that is transposed in registers.
pub(super) const TRANSPOSED_LOAD: f64 = 3.0;
/// Cycles for each iteration of an innermost loop, and for starting one.
const LOOP_STEP: f64 = 0.5;
const LOOP_START: f64 = 8.0;
/// Further latency where a value comes back through memory.
const FORWARDING: f64 = 4.0;
/// The share of the lesser costs that does not hide behind the greatest.
const EXPOSED: f64 = 0.25;
/// The most rows that the first-level cache and its prefetcher follow well at once.
const MOST_ROWS: usize = 16;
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

/// The cost of the source's own loops. A compiler unrolls short ones, and vectorises an innermost
/// one that walks along its arrays, if it is parallel or an integer reduction.
pub(super) fn as_compiled(plan: &Plan, machine: &Machine) -> f64 {
    let mut views = views(plan, &[]);
    let mut spans = Vec::new();
    loop_spans(plan, 0, &mut 0, &mut spans);
    let is_long = |axis: &Axis| axis.trips > SHORT || !axis.is_known;
    for (depth, pieces) in spans {
        let views = &mut views[pieces];
        let vectorisable = views.iter().all(|view| {
            let profile = &view.piece.profile;
            view.axes.iter().rfind(|axis| is_long(axis)).is_some_and(|axis| {
                let touches = || profile.touches.iter().filter(|touch| !touch.placeable);
                let reduces = touches().all(|it| !it.writes || axis.motion(it) == Motion::Still);
                axis.depth == depth
                    && (axis.level.order == Order::Free || (profile.integral && reduces))
                    && touches().all(|touch| axis.motion(touch) != Motion::Strided)
            })
        });
        let axes = views.iter_mut().flat_map(|view| &mut view.axes);
        for axis in axes.filter(|axis| vectorisable && axis.depth == depth) {
            axis.level = Level::new(axis.level.row, Order::Free).annotated(Annotation::Independent);
        }
    }
    views.iter().map(|view| of_view(view, machine)).sum()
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
    let profile = &view.piece.profile;
    let compiled =
        |axis: &Axis| axis.level.annotation == Annotation::Independent && profile.straight;
    let vector =
        view.vector().or_else(|| view.axes.iter().position(compiled)).map(|i| &view.axes[i]);
    let (lanes, copies) = match vector.map(|axis| axis.level.annotation) {
        Some(Annotation::Vector { lanes, copies }) => (f64::from(lanes), f64::from(copies)),
        Some(_) => (f64::from(machine.vector_bytes / profile.widest), 1.0),
        None => (1.0, 1.0),
    };
    let useful_lanes =
        vector.map_or(1.0, |axis| axis.trips / round_up(axis.trips / lanes).max(1.0));
    let whole = |axis: &Axis| axis.trips >= f64::from(axis.level.block());
    let copies = if vector.is_some_and(whole) { copies } else { 1.0 };
    let is_jam = |axis: &&Axis| matches!(axis.level.annotation, Annotation::Jam(_)) && whole(axis);
    let jams: Vec<&Axis> = view.axes.iter().filter(is_jam).collect();
    let strands = |counts: fn(&&&Axis) -> bool| -> f64 {
        copies
            * jams.iter().filter(counts).map(|axis| f64::from(axis.level.block())).product::<f64>()
    };

    let block = Block { view, vector, lanes, copies, jams: &jams };
    let innermost = view.axes.iter().rfind(|axis| axis.trips > SHORT || axis.level.is_vector());
    let control = innermost
        .map_or(0.0, |axis| LOOP_STEP + LOOP_START * f64::from(axis.level.block()) / axis.trips);
    let transfers = (block.transfers() + control) / strands(|_| true);
    let latency = match view.axes.last() {
        Some(axis)
            if axis.level.order != Order::Free
                && profile.latency > 0.0
                && feeds_itself(profile, axis) =>
        {
            let through_memory =
                profile.touches.iter().any(|touch| touch.writes && !view.is_held(touch));
            let chain = profile.latency + if through_memory { FORWARDING } else { 0.0 };
            // The processor overlaps short chains by itself.
            let sequential =
                view.axes.iter().rev().take_while(|axis| axis.level.order != Order::Free);
            let length: f64 = sequential.map(|axis| axis.trips).product();
            chain * (length / (4.0 * SHORT)).min(1.0)
                / strands(|axis| matches!(axis.level.order, Order::Free | Order::Staggered))
        }
        _ => 0.0,
    };
    let most = profile.throughput.max(transfers).max(latency);
    let core = most + EXPOSED * (profile.throughput + transfers + latency - most);
    view.instances() * (core / useful_lanes + traffic(view, machine))
}

/// Whether an iteration of the loop may read what an earlier one has written. It cannot if all such
/// reads differ from the write in a subscript that the loop does not move.
fn feeds_itself(profile: &Profile, axis: &Axis) -> bool {
    let Some(write) = profile.touches.iter().find(|touch| touch.writes) else { return false };
    let is_out_of_reach = |read: &Touch| {
        let mut gaps = read.offsets.iter().zip(&write.offsets).zip(axis.steps(write));
        read.slopes == write.slopes && gaps.any(|((a, b), step)| a != b && step == 0.0)
    };
    let mut reads =
        profile.touches.iter().filter(|it| !it.writes && it.array == write.array).peekable();
    reads.peek().is_none() || !reads.all(is_out_of_reach)
}

fn round_up(value: f64) -> f64 {
    let whole = value as u64 as f64;
    if whole < value { whole + 1.0 } else { whole }
}

/// All the strands of a piece that run in lockstep.
struct Block<'a> {
    view: &'a View<'a>,
    vector: Option<&'a Axis>,
    lanes: f64,
    copies: f64,
    jams: &'a [&'a Axis],
}

impl Block<'_> {
    /// The cycles of the block's loads and stores. Strands share the elements they have in common.
    fn transfers(&self) -> f64 {
        let mut seen: Vec<(&Touch, Vec<f64>)> = Vec::new();
        let mut cycles = 0.0;
        for (i, touch) in self.view.piece.profile.touches.iter().enumerate() {
            if self.view.is_scalar(i) {
                continue;
            }
            // An element in a register moves once for the loops that it stays through.
            let still =
                self.view.axes.iter().rev().take_while(|it| it.motion(touch) == Motion::Still);
            let stay: f64 = if self.view.is_held(touch) {
                still.map(|axis| axis.trips / f64::from(axis.level.block())).product()
            } else {
                1.0
            };
            let mut elements = vec![touch.offsets.clone()];
            for axis in self.jams {
                let shifted = |start: &Vec<f64>, copy: u32| {
                    start
                        .iter()
                        .zip(axis.steps(touch))
                        .map(|(at, step)| at + step * f64::from(copy))
                        .collect()
                };
                let copies = 0..axis.level.block();
                elements = elements
                    .iter()
                    .flat_map(|start| copies.clone().map(|copy| shifted(start, copy)))
                    .collect();
            }
            for element in elements {
                let same = |(other, at): &(&Touch, Vec<f64>)| {
                    other.writes == touch.writes && *at == element && other.moves_with(touch)
                };
                if !seen.iter().any(same) {
                    cycles += self.transfer(touch) / stay.max(1.0);
                    seen.push((touch, element));
                }
            }
        }
        let mut rows: Vec<_> =
            seen.iter().map(|(touch, at)| (touch.array, at.split_last().map(|it| it.1))).collect();
        rows.sort_by(|a, b| a.partial_cmp(b).unwrap_or(core::cmp::Ordering::Equal));
        rows.dedup();
        let streams = self
            .view
            .axes
            .last()
            .is_some_and(|axis| axis.level.is_vector() && axis.trips > 4.0 * SHORT);
        if streams && rows.len() > MOST_ROWS { 2.0 * cycles } else { cycles }
    }

    fn transfer(&self, touch: &Touch) -> f64 {
        let unit = if touch.writes { STORE } else { LOAD };
        let transposable = |axis: &&Axis| {
            f64::from(axis.level.block()) == self.lanes && axis.motion(touch) == Motion::Consecutive
        };
        match self.vector.map_or(Motion::Still, |axis| axis.motion(touch)) {
            Motion::Still => unit,
            _ if touch.placeable || self.view.is_packed(touch) => unit * self.copies,
            // An unaligned vector lies in two cache lines.
            Motion::Consecutive => 1.5 * unit * self.copies,
            Motion::Strided if !touch.writes && self.jams.iter().any(transposable) => {
                TRANSPOSED_LOAD * self.copies
            }
            Motion::Strided => {
                let spacing = self.vector.and_then(|axis| axis.spacing(touch));
                2.0 * unit * spacing.unwrap_or(self.lanes) * self.copies
            }
        }
    }
}
