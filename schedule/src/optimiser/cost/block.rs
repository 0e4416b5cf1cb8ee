//! The cycles that the strands of a piece, running in lockstep, spend on anything but arithmetic and
//! cache misses.

use alloc::{vec, vec::Vec};
use core::cmp::Ordering;

use motzkin_scop::tree::Annotation;

use crate::Machine;
use crate::optimiser::{
    plan::Order,
    profile::{Profile, Touch},
    view::{Axis, Motion, SHORT, View},
};

/// Cycles between two loads, and between two stores.
const LOAD: f64 = 0.5;
const STORE: f64 = 1.0;
/// Cycles for each vector of a block that is transposed in registers.
pub(in crate::optimiser) const TRANSPOSED_LOAD: f64 = 3.0;
/// Cycles for each iteration of an innermost loop, and for starting one.
const LOOP_STEP: f64 = 0.5;
const LOOP_START: f64 = 8.0;
/// Further latency where a value comes back through memory.
const FORWARDING: f64 = 4.0;
/// The most rows that the first-level cache and its prefetcher follow well at once.
const MOST_ROWS: usize = 16;

/// All the strands of a piece that run in lockstep.
pub(super) struct Block<'a> {
    view: &'a View<'a>,
    /// The loop that is vectorised, by the plan or by the compiler.
    vector: Option<&'a Axis>,
    lanes: f64,
    /// The vectors in flight.
    copies: f64,
    jams: Vec<&'a Axis>,
}

/// An access, and the offsets of the element that one strand touches by it.
type Element<'a> = (&'a Touch, Vec<f64>);

impl<'a> Block<'a> {
    pub(super) fn of(view: &'a View<'a>, machine: &Machine) -> Self {
        let profile = &view.piece.profile;
        let is_compiled =
            |axis: &Axis| axis.level.annotation == Annotation::Independent && profile.straight;
        let position = view.vector().or_else(|| view.axes.iter().position(is_compiled));
        let vector = position.map(|position| &view.axes[position]);
        let (lanes, copies) = match vector.map(|axis| axis.level.annotation) {
            Some(Annotation::Vector { lanes, copies }) => (lanes, copies),
            Some(_) => (machine.vector_bytes / profile.widest, 1),
            None => (1, 1),
        };
        let fills_a_block = |axis: &Axis| axis.trips >= f64::from(axis.level.block());
        let copies = if vector.is_some_and(fills_a_block) { copies } else { 1 };
        let is_jam = |axis: &&Axis| matches!(axis.level.annotation, Annotation::Jam(_));
        let jams = view.axes.iter().filter(is_jam).filter(|axis| fills_a_block(axis)).collect();
        Self { view, vector, lanes: lanes.into(), copies: copies.into(), jams }
    }

    /// The mean number of active lanes.
    pub(super) fn useful_lanes(&self) -> f64 {
        self.vector.map_or(1.0, |axis| axis.trips / round_up(axis.trips / self.lanes).max(1.0))
    }

    /// The cycles of loads, stores and the innermost loop's own steps, for each strand.
    pub(super) fn transfers_and_control(&self) -> f64 {
        let is_a_loop = |axis: &&Axis| axis.trips > SHORT || axis.level.is_vector();
        let control = self.view.axes.iter().rfind(is_a_loop).map_or(0.0, |axis| {
            LOOP_STEP + LOOP_START * f64::from(axis.level.block()) / axis.trips
        });
        (self.transfers() + control) / self.n_strands(|_| true)
    }

    /// The cycles for which each strand waits for the iteration before it.
    pub(super) fn latency(&self) -> f64 {
        let (view, profile) = (self.view, &self.view.piece.profile);
        let is_ordered = |axis: &&Axis| axis.level.order != Order::Free;
        let innermost = view.axes.last().filter(is_ordered);
        if !innermost.is_some_and(|axis| profile.latency > 0.0 && feeds_itself(profile, axis)) {
            return 0.0;
        }
        let through_memory = profile.touches.iter().any(|it| it.writes && !view.is_held(it));
        let chain = profile.latency + if through_memory { FORWARDING } else { 0.0 };
        // The processor overlaps short chains by itself.
        let length: f64 =
            view.axes.iter().rev().take_while(is_ordered).map(|it| it.trips).product();
        // A subscript such as `x / 8` starts a new chain every few iterations.
        let writes = profile.fixed_writes();
        let steps = writes.flat_map(|write| innermost.into_iter().flat_map(|it| it.steps(write)));
        let runs = steps.filter(|step| step.abs() < 1.0).map(|step| 1.0 / step.abs());
        let length = runs.fold(length, f64::min);
        let overlapping = self.n_strands(|order| matches!(order, Order::Free | Order::Staggered));
        chain * (length / (4.0 * SHORT)).min(1.0) / overlapping
    }

    /// The number of strands, from the vectors and from the jams whose order `counts`.
    fn n_strands(&self, counts: fn(Order) -> bool) -> f64 {
        let jams = self.jams.iter().filter(|axis| counts(axis.level.order));
        self.copies * jams.map(|axis| f64::from(axis.level.block())).product::<f64>()
    }

    /// The cycles of the block's loads and stores. Strands share the elements they have in common.
    fn transfers(&self) -> f64 {
        let mut seen: Vec<Element<'_>> = Vec::new();
        let mut cycles = 0.0;
        for (position, touch) in self.view.piece.profile.touches.iter().enumerate() {
            if self.view.is_scalar(position) {
                continue;
            }
            let stay = self.stay(touch);
            for element in self.elements(touch) {
                let is_same = |(other, offsets): &Element<'_>| {
                    other.writes == touch.writes && *offsets == element && other.moves_with(touch)
                };
                if !seen.iter().any(is_same) {
                    cycles += self.transfer(touch) / stay;
                    seen.push((touch, element));
                }
            }
        }
        let is_stream = |axis: &Axis| axis.level.is_vector() && axis.trips > 4.0 * SHORT;
        let is_crowded = self.view.axes.last().is_some_and(is_stream) && n_rows(&seen) > MOST_ROWS;
        if is_crowded { 2.0 * cycles } else { cycles }
    }

    /// The blocks for which an element moves only once, since it stays in a register.
    fn stay(&self, touch: &Touch) -> f64 {
        if !self.view.is_held(touch) {
            return 1.0;
        }
        let still = self.view.axes.iter().rev().take_while(|it| it.motion(touch) == Motion::Still);
        still.map(|axis| axis.trips / f64::from(axis.level.block())).product::<f64>().max(1.0)
    }

    /// The offsets of the access in each strand of the jams.
    fn elements(&self, touch: &Touch) -> Vec<Vec<f64>> {
        let mut elements = vec![touch.offsets.clone()];
        for axis in &self.jams {
            for start in core::mem::take(&mut elements) {
                for copy in (0..axis.level.block()).map(f64::from) {
                    let moved = start.iter().zip(axis.steps(touch));
                    elements.push(moved.map(|(offset, step)| offset + step * copy).collect());
                }
            }
        }
        elements
    }

    /// Whether a copy of the access would be made element by element, and serve only once.
    fn is_gathered(&self, touch: &Touch) -> bool {
        let helps = |axis: &Axis| axis.trips > 1.0 && axis.motion(touch) != Motion::Strided;
        !self.view.axes.iter().any(helps)
    }

    fn transfer(&self, touch: &Touch) -> f64 {
        let unit = if touch.writes { STORE } else { LOAD };
        let transposable = |axis: &&Axis| {
            f64::from(axis.level.block()) == self.lanes && axis.motion(touch) == Motion::Consecutive
        };
        match self.vector.map_or(Motion::Still, |axis| axis.motion(touch)) {
            Motion::Still => unit,
            _ if touch.placeable || (self.view.is_packed(touch) && !self.is_gathered(touch)) => {
                unit * self.copies
            }
            // An unaligned vector lies in two cache lines.
            Motion::Consecutive => 1.5 * unit * self.copies,
            Motion::Strided if self.view.is_contiguous => 1.5 * unit,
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

/// The number of different rows that the elements lie in.
fn n_rows(elements: &[Element<'_>]) -> usize {
    let mut rows = Vec::new();
    for (touch, offsets) in elements {
        rows.push((touch.array, offsets.split_last().map(|(_, outer)| outer)));
    }
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    rows.dedup();
    rows.len()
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
