//! An estimate of a plan's running time, in cycles, at nominal sizes.
//!
//! An instance costs the greatest of its arithmetic, its loads and stores, and the chain of
//! latencies that its loops cannot hide, plus the cache lines that it brings in. A cache holds the
//! footprint of as many inner loops as fit; the loops outside those get no reuse from it.

use alloc::{vec, vec::Vec};

use motzkin_scop::tree::Annotation;

use super::{
    plan::{Level, Order, Plan},
    profile::Touch,
    view::{Axis, Motion, SHORT, View},
};
use crate::Machine;

const LINE_BYTES: f64 = 64.0;
/// Cycles for a line from the second-level cache, and from beyond it within a long run.
const NEAR_LINE: f64 = 1.2;
const FAR_LINE: f64 = 5.0;
/// Further cycles for each run of lines from far away, which prefetchers cannot foresee.
const FAR_RUN: f64 = 15.0;
const LOAD: f64 = 0.5;
const STORE: f64 = 1.0;
/// Cycles for each vector of a block that is transposed in registers.
const TRANSPOSED_LOAD: f64 = 3.0;
/// Cycles for each iteration of an innermost loop.
const LOOP_OVERHEAD: f64 = 0.5;
/// Further latency where a value comes back through memory.
const FORWARDING: f64 = 4.0;
/// The gain expected of several threads.
const THREADED_GAIN: f64 = 1.8;

/// The cost of `plan` inside the loops of `outer`.
pub(super) fn of(plan: &Plan, outer: &[Level], machine: &Machine) -> f64 {
    let mut total = 0.0;
    plan.visit(&mut outer.to_vec(), &mut |piece, path| {
        let threaded = path.iter().any(|level| level.annotation == Annotation::Parallel);
        total +=
            of_view(&View::of(piece, path), machine) / if threaded { THREADED_GAIN } else { 1.0 };
    });
    total
}

/// The cost of the source's own loops. A compiler unrolls short ones, and vectorises an innermost
/// one that walks along its arrays, if it is parallel or an integer reduction.
pub(super) fn as_compiled(plan: &Plan, machine: &Machine) -> f64 {
    let mut total = 0.0;
    plan.visit(&mut Vec::new(), &mut |piece, path| {
        let mut view = View::of(piece, path);
        let profile = &piece.profile;
        if let Some(axis) = view.axes.iter_mut().rfind(|axis| axis.trips > SHORT) {
            let touches = || profile.touches.iter().filter(|touch| !touch.placeable);
            let reduces =
                touches().all(|touch| !touch.writes || axis.motion(touch) == Motion::Still);
            let innermost = !plan.has_long_loop_below(&path[..=axis.depth], piece);
            if (axis.level.order == Order::Free || (profile.integral && reduces))
                && innermost
                && touches().all(|touch| axis.motion(touch) != Motion::Strided)
            {
                axis.level =
                    Level { order: Order::Free, ..axis.level }.annotated(Annotation::Independent);
            }
        }
        total += of_view(&view, machine);
    });
    total
}

impl Plan {
    /// Whether the loop around `piece` that ends `path` holds a long loop.
    fn has_long_loop_below(&self, path: &[Level], piece: &super::plan::Piece) -> bool {
        let holds = |plan: &&Plan| plan.pieces().iter().any(|it| core::ptr::eq(*it, piece));
        let (mut node, mut depth) = (self, 0);
        while depth < path.len() {
            depth += usize::from(node.level().is_some());
            let Some(child) = node.children().iter().find(holds) else { break };
            node = child;
        }
        let mut found = false;
        node.visit(&mut path.to_vec(), &mut |other, whole| {
            found |= View::of(other, whole)
                .axes
                .iter()
                .any(|it| it.depth >= path.len() && it.trips > SHORT);
        });
        found
    }
}

pub(super) fn of_view(view: &View<'_>, machine: &Machine) -> f64 {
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
    let copies = copies.min(vector.map_or(1.0, |axis| (axis.trips / lanes).max(1.0)));
    let jams: Vec<(&Axis, u32)> = view
        .axes
        .iter()
        .filter(|axis| !axis.level.is_vector() && axis.level.block() > 1)
        .map(|axis| {
            (axis, if axis.trips < f64::from(axis.level.block()) { 1 } else { axis.level.block() })
        })
        .collect();
    let strands = |counts: &dyn Fn(&Axis) -> bool| -> f64 {
        copies
            * jams
                .iter()
                .filter(|(axis, _)| counts(axis))
                .map(|(_, n)| f64::from(*n))
                .product::<f64>()
    };
    let all_strands = strands(&|_| true);

    let block = Block { view, vector, lanes, copies, jams: &jams };
    let transfers = (block.transfers() + LOOP_OVERHEAD) / all_strands;
    let latency = match view.axes.last() {
        Some(axis) if axis.level.order != Order::Free => {
            let through_memory =
                profile.touches.iter().any(|touch| touch.writes && !view.is_held(touch));
            let chain = profile.latency
                + if through_memory && profile.latency > 0.0 { FORWARDING } else { 0.0 };
            let sequential =
                view.axes.iter().rev().take_while(|axis| axis.level.order != Order::Free);
            let length: f64 = sequential.map(|axis| axis.trips).product();
            chain * (length / (4.0 * SHORT)).min(1.0)
                / strands(&|axis| axis.level.order != Order::Chained)
        }
        _ => 0.0,
    };
    let core = profile.throughput.max(transfers).max(latency) + 0.1 * (transfers + latency);
    view.instances() * (core / useful_lanes + traffic(view, machine))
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
    jams: &'a [(&'a Axis, u32)],
}

impl Block<'_> {
    /// The cycles of the block's loads and stores. Strands share the elements they have in common.
    fn transfers(&self) -> f64 {
        let innermost_is_lockstep =
            self.view.axes.last().is_some_and(|axis| axis.level.is_vector());
        let mut seen: Vec<(&Touch, Vec<f64>)> = Vec::new();
        let mut cycles = 0.0;
        for touch in &self.view.piece.profile.touches {
            let in_register = if touch.placeable { !innermost_is_lockstep } else { false };
            if self.view.is_held(touch) || in_register {
                continue;
            }
            let mut elements = vec![touch.offsets.clone()];
            for &(axis, count) in self.jams {
                let shifted = |start: &Vec<f64>, copy: u32| {
                    start
                        .iter()
                        .zip(axis.steps(touch))
                        .map(|(at, step)| at + step * f64::from(copy))
                        .collect()
                };
                elements = elements
                    .iter()
                    .flat_map(|start| (0..count).map(|copy| shifted(start, copy)))
                    .collect();
            }
            for element in elements {
                let same = |(other, at): &(&Touch, Vec<f64>)| {
                    (other.array, other.writes) == (touch.array, touch.writes)
                        && *at == element
                        && other.slopes == touch.slopes
                };
                if !seen.iter().any(same) {
                    cycles += self.transfer(touch);
                    seen.push((touch, element));
                }
            }
        }
        cycles
    }

    fn transfer(&self, touch: &Touch) -> f64 {
        let unit = if touch.writes { STORE } else { LOAD };
        let transposable = |&(axis, count): &(&Axis, u32)| {
            f64::from(count) == self.lanes && axis.motion(touch) == Motion::Consecutive
        };
        match self.vector.map_or(Motion::Still, |axis| axis.motion(touch)) {
            Motion::Still => unit,
            _ if touch.placeable || self.view.is_packed(touch) => unit * self.copies,
            // An unaligned vector lies in two cache lines.
            Motion::Consecutive => 1.5 * unit * self.copies,
            Motion::Strided if !touch.writes && self.jams.iter().any(transposable) => {
                TRANSPOSED_LOAD * self.copies
            }
            Motion::Strided => 2.0 * unit * self.lanes * self.copies,
        }
    }
}

/// The cycles that one instance spends on cache misses.
fn traffic(view: &View<'_>, machine: &Machine) -> f64 {
    let mut streams: Vec<&Touch> = Vec::new();
    for touch in view.piece.profile.touches.iter().filter(|touch| !touch.placeable) {
        if !streams.iter().any(|other| other.array == touch.array && other.slopes == touch.slopes) {
            streams.push(touch);
        }
    }
    // Lockstep loops in effect run innermost, a block at a time.
    let mut loops: Vec<(&Axis, f64)> = Vec::new();
    let block = |axis: &Axis| f64::from(axis.level.block()).min(axis.trips);
    loops.extend(view.axes.iter().map(|axis| (axis, axis.trips / block(axis))));
    loops.extend(
        view.axes.iter().filter(|axis| axis.level.block() > 1).map(|axis| (axis, block(axis))),
    );

    let footprint = |first: usize| {
        let (mut lines, mut runs) = (0.0, 0.0);
        for touch in &streams {
            let packed = view.is_packed(touch) && view.panel().is_some_and(|panel| first > panel);
            let own = lines_and_runs(touch, &loops[first..], packed);
            (lines, runs) = (lines + own.0, runs + own.1);
        }
        (lines, runs)
    };
    let footprints: Vec<(f64, f64)> = (0..=loops.len()).map(footprint).collect();
    let misses = |cache_bytes: u32| {
        // The loop just outside the widest footprint that fits still finds that footprint there.
        let fits = |(lines, _): &(f64, f64)| lines * LINE_BYTES <= 0.75 * f64::from(cache_bytes);
        let first = footprints.iter().position(fits).unwrap_or(loops.len()).saturating_sub(1);
        let instances: f64 = loops[first..].iter().map(|(_, trips)| trips).product();
        (footprints[first].0 / instances, footprints[first].1 / instances)
    };
    let (far_lines, far_runs) = misses(machine.l2_bytes);
    let packing = streams.iter().filter(|touch| view.is_packed(touch)).map(|touch| {
        let inside = &loops[view.panel().map_or(0, |panel| panel + 1)..];
        let instances: f64 = inside.iter().map(|(_, trips)| trips).product();
        lines_and_runs(touch, inside, true).0 * (TRANSPOSED_LOAD + STORE) / instances
    });
    NEAR_LINE * misses(machine.l1_bytes).0
        + FAR_LINE * far_lines
        + FAR_RUN * far_runs
        + packing.sum::<f64>()
}

/// The cache lines that an access touches in some loops, and the contiguous runs that they form.
fn lines_and_runs(touch: &Touch, loops: &[(&Axis, f64)], packed: bool) -> (f64, f64) {
    let mut extents = vec![1.0; touch.slopes.len()];
    let mut elements = 1.0;
    for (i, (axis, trips)) in loops.iter().enumerate() {
        let is_block_loop = loops[i + 1..].iter().any(|(inner, _)| core::ptr::eq(*inner, *axis));
        let stride = if is_block_loop { axis.trips / trips } else { 1.0 };
        for (extent, step) in extents.iter_mut().zip(axis.steps(touch)) {
            *extent += step.abs() * stride * (trips - 1.0);
        }
        if axis.steps(touch).any(|step| step != 0.0) {
            elements *= trips;
        }
    }
    let per_line = LINE_BYTES / f64::from(touch.bytes);
    let volume: f64 = extents.iter().product();
    let run = extents.last().copied().filter(|_| touch.dense).unwrap_or(1.0);
    if packed {
        return (volume.min(elements) / per_line, 1.0);
    }
    let runs = (volume / run).min(elements);
    ((runs * (1.0 + (run - 1.0) / per_line)).min(elements), runs)
}
