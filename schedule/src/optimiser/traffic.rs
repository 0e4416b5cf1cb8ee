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
const FRESH_LINE: f64 = 40.0;
/// Cycles to move a line into or out of a sheared panel, with its ragged edges.
const SHEARED_LINE: f64 = 16.0;
/// So few instances do not make a prefetcher lose its way along a run.
const BRIEF: f64 = 256.0;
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

/// Accesses that move alike, and so share their lines, by the first of them.
struct Stream<'a> {
    position: usize,
    touch: &'a Touch,
    is_packed: bool,
}

/// A piece's way through memory.
struct Walk<'a> {
    view: &'a View<'a>,
    streams: Vec<Stream<'a>>,
    /// Outermost first.
    sweeps: Vec<Sweep<'a>>,
    /// The position of the loop over panels.
    panel: Option<usize>,
}

/// The cycles for each instance.
pub(super) fn traffic(view: &View<'_>, machine: &Machine) -> f64 {
    let walk = Walk::of(view);
    let footprints = Vec::from_iter((0..=walk.sweeps.len()).map(|first| walk.of_all(first)));
    let near = walk.misses(&footprints, machine.l1_bytes);
    let far = walk.misses(&footprints, machine.l2_bytes);
    let cycles = NEAR_LINE * near.lines + FAR_LINE * far.lines + FAR_RUN * far.runs;
    walk.streams.iter().fold(cycles, |cycles, stream| cycles + walk.buffering(stream))
}

impl<'a> Walk<'a> {
    fn of(view: &'a View<'a>) -> Self {
        let touches = &view.piece.profile.touches;
        let mut streams = Vec::new();
        for (position, touch) in touches.iter().enumerate() {
            let is_first = !touches[..position].iter().any(|other| other.moves_with(touch));
            if is_first && !view.is_scalar(position) {
                streams.push(Stream { position, touch, is_packed: view.is_packed(touch) });
            }
        }
        // Lockstep loops in effect run innermost, a block at a time.
        let (mut sweeps, mut blocks) = (Vec::new(), Vec::new());
        for (position, axis) in view.axes.iter().enumerate() {
            let block = f64::from(axis.level.block()).min(axis.trips);
            sweeps.push(Sweep { position, axis, trips: axis.trips / block, stride: block });
            if block > 1.0 {
                blocks.push(Sweep { position, axis, trips: block, stride: 1.0 });
            }
        }
        sweeps.append(&mut blocks);
        Self { view, streams, sweeps, panel: view.panel() }
    }

    /// The instances in the sweeps from `first` inward.
    fn instances(&self, first: usize) -> f64 {
        self.sweeps[first..].iter().map(|sweep| sweep.trips).product()
    }

    /// What one stream touches in the sweeps from `first` inward.
    fn of_stream(&self, stream: &Stream<'_>, first: usize) -> Footprint {
        let is_in_panel = stream.is_packed && self.panel.is_some_and(|panel| first > panel);
        // The iterations of a block run together, and so cannot share a contracted buffer.
        let moves_on = |sweep: &&Sweep<'_>| {
            let is_within_block = sweep.stride == 1.0 && sweep.axis.level.block() > 1;
            is_within_block || sweep.position >= self.view.contracted[stream.position]
        };
        let sweeps = self.sweeps[first..].iter().filter(moves_on);
        footprint(stream.touch, sweeps, stream.touch.placeable || is_in_panel)
    }

    fn of_all(&self, first: usize) -> Footprint {
        self.streams.iter().fold(Footprint::default(), |sum, it| sum + self.of_stream(it, first))
    }

    /// What each instance misses in a cache, given the `footprints` from each sweep inward.
    fn misses(&self, footprints: &[Footprint], cache_bytes: u32) -> Footprint {
        let axes = &self.view.axes;
        let fits = |it: &Footprint| it.lines * LINE_BYTES <= USABLE * f64::from(cache_bytes);
        let fitting = footprints.iter().position(fits).unwrap_or(self.sweeps.len());
        let (first, inside) =
            (fitting.saturating_sub(1), fitting.min(axes.len().saturating_sub(1)));
        let is_brief = self.instances(inside) <= BRIEF;
        let mut missed = Footprint::default();
        for stream in &self.streams {
            // An earlier statement has just been there, if what lies between them fits.
            let depth = self.view.shared[stream.position];
            let n_shared = axes.iter().take_while(|axis| axis.depth < depth).count();
            if n_shared == 0 || n_shared < fitting.min(axes.len()) {
                // Runs that only the outer loop joins are fetched at different times, unless
                // there is just one and it comes round again at once.
                let outer = self.of_stream(stream, first);
                let inner = self.of_stream(stream, inside);
                let joined = if is_brief && inner.runs <= 1.0 { outer } else { inner };
                missed =
                    missed + Footprint { runs: outer.lines * joined.runs / joined.lines, ..outer };
            }
        }
        let instances = self.instances(first);
        Footprint { lines: missed.lines / instances, runs: missed.runs / instances }
    }

    /// The cycles for each instance that it takes to pack the stream, or to get fresh memory for it.
    fn buffering(&self, stream: &Stream<'_>) -> f64 {
        match self.panel {
            Some(panel) if stream.is_packed => {
                let lines = self.of_stream(stream, panel + 1).lines;
                lines * self.packed_line() / self.instances(panel + 1)
            }
            _ if stream.touch.placeable => {
                let (lines, n_users) = (self.of_stream(stream, 0).lines, stream.touch.users.len());
                lines * FRESH_LINE / self.instances(0) / n_users as f64
            }
            _ => 0.0,
        }
    }

    /// The cycles to pack one line. A sheared panel that is updated moves both in and out.
    fn packed_line(&self) -> f64 {
        let touches = &self.view.piece.profile.touches;
        let is_updated = |write: &Touch| {
            let mut reads = touches.iter().filter(|it| !it.writes);
            reads.any(|read| (read.array, &read.offsets) == (write.array, &write.offsets))
        };
        match self.view.wavefront() {
            Some(_) if touches.iter().any(|it| it.writes && is_updated(it)) => 2.0 * SHEARED_LINE,
            Some(_) => SHEARED_LINE,
            None => 2.0 * TRANSPOSED_LOAD,
        }
    }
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
