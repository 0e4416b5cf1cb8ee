//! An estimate of the time that a piece spends on cache misses.
//!
//! A cache holds the footprint of as many inner loops as fit, and so serves the reuse of the next
//! loop out. The loops beyond that get nothing from it.

use alloc::{vec, vec::Vec};

use super::{
    cost::TRANSPOSED_LOAD,
    profile::Touch,
    view::{Axis, View},
};
use crate::Machine;

const LINE_BYTES: f64 = 64.0;
/// Cycles for a line from the second-level cache, and from beyond it within a long run.
const NEAR_LINE: f64 = 1.2;
const FAR_LINE: f64 = 5.0;
/// Further cycles for each run of lines from far away, which prefetchers cannot foresee.
const FAR_RUN: f64 = 30.0;
/// Cycles for each line of a large temporary, which the system has to map and clear.
pub(super) const FRESH_LINE: f64 = 40.0;
/// The share of a cache that a footprint can count on.
const USABLE: f64 = 0.75;

/// A loop, or the part of one that lies within or outside its lockstep block.
struct Sweep<'a> {
    /// Its position in the view.
    position: usize,
    axis: &'a Axis,
    trips: f64,
    /// The iterations of the axis in one step.
    stride: f64,
}

/// Cache lines, and the contiguous runs that they form.
#[derive(Clone, Copy, Default)]
struct Footprint {
    lines: f64,
    runs: f64,
}

/// The cycles for each instance.
pub(super) fn traffic(view: &View<'_>, machine: &Machine) -> f64 {
    let touches = &view.piece.profile.touches;
    let is_first_of_its_kind = |&i: &usize| {
        let alike =
            |other: &Touch| other.array == touches[i].array && other.slopes == touches[i].slopes;
        !view.is_scalar(i) && !touches[..i].iter().any(alike)
    };
    let streams: Vec<(usize, bool)> = (0..touches.len())
        .filter(is_first_of_its_kind)
        .map(|i| (i, view.is_packed(&touches[i])))
        .collect();

    // Lockstep loops in effect run innermost, a block at a time.
    let (mut sweeps, mut blocks) = (Vec::new(), Vec::new());
    for (position, axis) in view.axes.iter().enumerate() {
        let block = f64::from(axis.level.block()).min(axis.trips);
        sweeps.push(Sweep { position, axis, trips: axis.trips / block, stride: block });
        blocks.extend((block > 1.0).then_some(Sweep { position, axis, trips: block, stride: 1.0 }));
    }
    sweeps.append(&mut blocks);
    let instances = |first: usize| sweeps[first..].iter().map(|sweep| sweep.trips).product::<f64>();
    let panel = view.panel();
    let of_stream = |&(i, packed): &(usize, bool), first: usize| {
        let compact = touches[i].placeable || (packed && panel.is_some_and(|panel| first > panel));
        let kept = sweeps[first..].iter().filter(|it| {
            it.position >= view.contracted[i] || it.stride == 1.0 && it.axis.level.block() > 1
        });
        footprint(&touches[i], kept, compact)
    };
    let of_all = |first: usize| {
        let sum = |a: Footprint, b: Footprint| Footprint {
            lines: a.lines + b.lines,
            runs: a.runs + b.runs,
        };
        streams.iter().map(|stream| of_stream(stream, first)).fold(Footprint::default(), sum)
    };
    let footprints: Vec<Footprint> = (0..=sweeps.len()).map(of_all).collect();
    let misses = |cache_bytes: u32| {
        let fits = |it: &Footprint| it.lines * LINE_BYTES <= USABLE * f64::from(cache_bytes);
        let first = footprints.iter().position(fits).unwrap_or(sweeps.len()).saturating_sub(1);
        (footprints[first].lines / instances(first), footprints[first].runs / instances(first))
    };

    let (far_lines, far_runs) = misses(machine.l2_bytes);
    let mut cycles =
        NEAR_LINE * misses(machine.l1_bytes).0 + FAR_LINE * far_lines + FAR_RUN * far_runs;
    for stream in &streams {
        if let Some(panel) = panel.filter(|_| stream.1) {
            cycles +=
                of_stream(stream, panel + 1).lines * 2.0 * TRANSPOSED_LOAD / instances(panel + 1);
        } else if touches[stream.0].placeable {
            cycles += of_stream(stream, 0).lines * FRESH_LINE
                / instances(0)
                / touches[stream.0].users.len() as f64;
        }
    }
    cycles
}

/// What an access touches in some loops. A `compact` one lies in a buffer that is laid out for it.
fn footprint<'a>(
    touch: &Touch,
    sweeps: impl Iterator<Item = &'a Sweep<'a>>,
    compact: bool,
) -> Footprint {
    let mut extents = vec![1.0; touch.slopes.len()];
    let mut elements = 1.0;
    for Sweep { axis, trips, stride, .. } in sweeps {
        for (extent, step) in extents.iter_mut().zip(axis.steps(touch)) {
            *extent += step.abs() * stride * (trips - 1.0);
        }
        if axis.steps(touch).any(|step| step != 0.0) {
            elements *= trips;
        }
    }
    let per_line = LINE_BYTES / f64::from(touch.bytes);
    let volume: f64 = extents.iter().product();
    if compact {
        return Footprint { lines: volume.min(elements) / per_line, runs: 1.0 };
    }
    let run = extents.last().copied().filter(|_| touch.dense).unwrap_or(1.0);
    let runs = (volume / run).min(elements);
    Footprint { lines: (runs * (1.0 + (run - 1.0) / per_line)).min(elements), runs }
}
