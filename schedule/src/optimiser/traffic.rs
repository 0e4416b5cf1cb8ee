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
/// Cycles to move a line into or out of a sheared panel, with its ragged edges.
const SHEARED_LINE: f64 = 16.0;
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

impl core::ops::Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lines: self.lines + other.lines, runs: self.runs + other.runs }
    }
}

/// The cycles for each instance.
pub(super) fn traffic(view: &View<'_>, machine: &Machine) -> f64 {
    let touches = &view.piece.profile.touches;
    let is_first_of_its_kind = |&i: &usize| {
        !view.is_scalar(i) && !touches[..i].iter().any(|other| other.moves_with(&touches[i]))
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
    let of_all =
        |first| streams.iter().fold(Footprint::default(), |sum, it| sum + of_stream(it, first));
    let footprints: Vec<Footprint> = (0..=sweeps.len()).map(of_all).collect();
    let misses = |cache_bytes: u32| {
        let fits = |it: &Footprint| it.lines * LINE_BYTES <= USABLE * f64::from(cache_bytes);
        let fitting = footprints.iter().position(fits).unwrap_or(sweeps.len());
        let (first, innermost) = (fitting.saturating_sub(1), view.axes.len().saturating_sub(1));
        let mut missed = Footprint::default();
        for stream in &streams {
            // An earlier statement has just been there, if what lies between them fits.
            let shared =
                view.axes.iter().take_while(|axis| axis.depth < view.shared[stream.0]).count();
            if shared == 0 || shared < fitting.min(view.axes.len()) {
                // Runs that only the outer loop joins are fetched at different times.
                let (Footprint { lines, .. }, inner) =
                    (of_stream(stream, first), of_stream(stream, fitting.min(innermost)));
                missed = missed + Footprint { lines, runs: lines * inner.runs / inner.lines };
            }
        }
        (missed.lines / instances(first), missed.runs / instances(first))
    };

    let (far_lines, far_runs) = misses(machine.l2_bytes);
    let mut cycles =
        NEAR_LINE * misses(machine.l1_bytes).0 + FAR_LINE * far_lines + FAR_RUN * far_runs;
    for stream in &streams {
        if let Some(panel) = panel.filter(|_| stream.1) {
            let reads = |write: &Touch| {
                touches.iter().any(|it| {
                    !it.writes && (it.array, &it.offsets) == (write.array, &write.offsets)
                })
            };
            let per_line = match view.wavefront() {
                Some(_) if touches.iter().any(|touch| touch.writes && reads(touch)) => {
                    2.0 * SHEARED_LINE
                }
                Some(_) => SHEARED_LINE,
                None => 2.0 * TRANSPOSED_LOAD,
            };
            cycles += of_stream(stream, panel + 1).lines * per_line / instances(panel + 1);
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
    let pitch = touch.pitch.filter(|pitch| (1.0..per_line).contains(pitch));
    let (run, per_line) = match extents.last().zip(pitch) {
        Some((run, pitch)) => (*run, per_line / pitch),
        None => (1.0, per_line),
    };
    let runs = (volume / run).min(elements);
    Footprint { lines: (runs * (1.0 + (run - 1.0) / per_line)).min(elements), runs }
}
