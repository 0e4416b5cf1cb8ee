//! A piece as its loops see it: which way each loop steps through it, and how often.

use alloc::{vec, vec::Vec};

use motzkin_presburger::Int;

use super::{
    plan::{Level, Order, Piece, Plan},
    profile::Touch,
    row::LARGEST_COEFFICIENT,
};
use crate::scheduler::{Row, linear::Kernel};

/// Compilers unroll loops with no more iterations than this, and processors overlap them.
pub(super) const SHORT: f64 = 16.0;

pub(super) struct View<'a> {
    pub piece: &'a Piece,
    /// The loops that take more than one value, outermost first.
    pub axes: Vec<Axis>,
    /// For each access to a temporary, the number of outer axes whose iterations can share a buffer.
    pub contracted: Vec<usize>,
    /// For each access, the most loops that it shares with an earlier piece that uses its array.
    pub shared: Vec<usize>,
    /// Whether the lanes of all accesses count as neighbours, since other statements fill the gaps.
    pub is_contiguous: bool,
}

pub(super) struct Axis {
    pub level: Level,
    /// The position of the loop in the path.
    pub depth: usize,
    /// The change of the instance from one iteration to the next, with all other loops fixed.
    pub direction: Vec<i64>,
    pub trips: f64,
    /// Whether the number of trips is a constant of the source, and no guess.
    pub is_known: bool,
}

/// How an access moves with a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Motion {
    Still,
    /// To a neighbouring element in memory.
    Consecutive,
    Strided,
}

impl<'a> View<'a> {
    pub(super) fn of(piece: &'a Piece, path: &[Level]) -> Self {
        let mut axes = point_axes(piece, path);
        // A window or a tile shortens the innermost loop that moves its function.
        let innermost = |axes: &[Axis], row: &Row| {
            axes.iter().rposition(|axis| !axis.level.is_tile() && row.slope(&axis.direction) != 0)
        };
        for (row, width) in piece.windows.iter().filter(|(_, width)| *width > 1) {
            if let Some(i) = innermost(&axes, row) {
                let trips = (*width as f64 / row.slope(&axes[i].direction).abs() as f64).max(1.0);
                axes[i].trips = if axes[i].is_known { axes[i].trips.min(trips) } else { trips };
                axes[i].is_known = true;
            }
        }
        for (depth, level) in path.iter().enumerate().rev().filter(|(_, level)| level.is_tile()) {
            let row = &piece.rows[level.row];
            let Some(i) = innermost(&axes, row) else { continue };
            let size = (level.tile / row.slope(&axes[i].direction).abs()).max(1);
            let direction = axes[i].direction.iter().map(|step| step * size).collect();
            let trips = (axes[i].trips / size as f64).max(1.0);
            axes[i].trips /= trips;
            axes.push(Axis { level: *level, depth, direction, trips, is_known: false });
        }
        axes.sort_by_key(|axis| axis.depth);
        let none = vec![0; piece.profile.touches.len()];
        Self { piece, axes, contracted: none.clone(), shared: none, is_contiguous: false }
    }

    /// The view of each of the plan's pieces, in order, inside the loops of `outer`.
    pub(super) fn all(plan: &'a Plan, outer: &[Level]) -> Vec<Self> {
        let mut views = Vec::new();
        plan.visit(&mut outer.to_vec(), &mut |piece, path| views.push(Self::of(piece, path)));
        views
    }

    /// The view of the plan's piece with the most instances.
    pub(super) fn busiest(plan: &'a Plan, outer: &[Level]) -> Self {
        let busier = |a: &Self, b: &Self| a.instances().total_cmp(&b.instances());
        Self::all(plan, outer).into_iter().max_by(busier).expect("a plan has a piece")
    }

    /// How many more loops the piece needs inside those of `path`.
    pub(super) fn free_rank(piece: &Piece, path: &[Level]) -> usize {
        let mut free = free_directions(piece);
        for level in path.iter().filter(|level| !level.is_tile()) {
            free.add_row(&integers(&piece.rows[level.row]));
        }
        free.rank()
    }

    /// The axes of the loops from `depth` inward.
    pub(super) fn axes_from(&self, depth: usize) -> &[Axis] {
        &self.axes[self.axes.partition_point(|axis| axis.depth < depth)..]
    }

    /// Whether the access stays on one element throughout the loops from `depth` inward.
    pub(super) fn is_still_from(&self, depth: usize, touch: &Touch) -> bool {
        self.axes_from(depth).iter().all(|axis| axis.motion(touch) == Motion::Still)
    }

    /// The number of the piece's instances at nominal sizes.
    pub(super) fn instances(&self) -> f64 {
        self.piece.share * self.axes.iter().map(|axis| axis.trips).product::<f64>()
    }

    /// The number of long loops that move the access.
    pub(super) fn rank(&self, touch: &Touch) -> usize {
        let moves = |axis: &&Axis| {
            axis.motion(touch) != Motion::Still && !(axis.is_known && axis.trips <= SHORT)
        };
        self.axes
            .iter()
            .filter(|axis| !axis.level.is_tile())
            .filter(moves)
            .count()
            .min(touch.slopes.len())
    }

    /// The position of the vector loop.
    pub(super) fn vector(&self) -> Option<usize> {
        self.axes.iter().position(|axis| axis.level.is_vector())
    }

    /// The position of the loop over panels: tiles of the vector loop that are one block wide.
    pub(super) fn panel(&self) -> Option<usize> {
        let vector = self.axes[self.vector()?].level;
        let is_panel = |axis: &Axis| {
            axis.level.row == vector.row
                && (2..=2 * i64::from(vector.block())).contains(&axis.level.tile)
        };
        let first = self.axes.iter().position(is_panel)?;
        // Tiles directly inside cut the panel shorter.
        let cuts = |axis: &&Axis| axis.level.is_tile() && axis.level.order != Order::Free;
        Some(first + self.axes[first + 1..].iter().take_while(cuts).count())
    }

    /// The loop that steps from one antidiagonal of a panel to the next, if the lanes run along those.
    pub(super) fn wavefront(&self) -> Option<&Axis> {
        let (panel, vector) = (self.panel()?, self.axes[self.vector()?].level);
        let is_chained =
            |axis: &Axis| axis.level.row == vector.row && axis.level.order != Order::Free;
        self.axes.get(panel + 1).filter(|_| self.axes[..=panel].iter().any(is_chained))
    }

    /// Whether the access stays on one element throughout the innermost loop, which is no lockstep
    /// loop of independent iterations, so that the element can be kept in a register.
    pub(super) fn is_held(&self, touch: &Touch) -> bool {
        !touch.is_pinned && self.axes.last().is_some_and(|axis| axis.motion(touch) == Motion::Still)
    }

    /// Whether the access at `position` is to a temporary that contracts to a scalar.
    pub(super) fn is_scalar(&self, position: usize) -> bool {
        let touch = &self.piece.profile.touches[position];
        let inner = &self.axes[self.contracted[position]..];
        touch.placeable && inner.iter().all(|axis| axis.motion(touch) == Motion::Still)
    }

    /// Whether it pays to copy each panel of the access to a buffer with the lanes side by side.
    pub(super) fn is_packed(&self, touch: &Touch) -> bool {
        let (Some(panel), Some(vector)) = (self.panel(), self.vector()) else { return false };
        let lanes = &self.axes[vector];
        let inside = || self.axes.iter().enumerate().skip(panel + 1).filter(|(i, _)| *i != vector);
        let Some(subscript) = lanes.steps(touch).position(|step| step == 1.0) else { return false };
        let separate = inside().all(|(_, axis)| axis.steps(touch).nth(subscript) == Some(0.0));
        let reused =
            inside().any(|(_, axis)| axis.trips > SHORT && axis.motion(touch) == Motion::Still);
        let is_cut = self.axes[panel].level.order != Order::Free;
        let updated =
            || self.piece.profile.touches.iter().any(|it| it.writes && it.array == touch.array);
        let is_long =
            |axis: &Axis| (is_cut || axis.trips > SHORT) && axis.motion(touch) != Motion::Still;
        let long = self.axes[vector + 1..].iter().chain(self.wavefront()).any(is_long);
        separate
            && long
            && !touch.placeable
            && !touch.is_pinned
            && !touch.uneven.contains(&true)
            && !self.is_held(touch)
            && (reused || (lanes.motion(touch) == Motion::Strided && (is_cut || updated())))
    }
}

impl Axis {
    /// The change of each subscript from one iteration to the next.
    pub(super) fn steps<'a>(
        &'a self,
        touch: &'a Touch,
    ) -> impl DoubleEndedIterator<Item = f64> + 'a {
        let step = |slopes: &Vec<f64>| {
            slopes.iter().zip(&self.direction).map(|(a, &b)| a * b as f64).sum()
        };
        touch.slopes.iter().map(step)
    }

    /// How many elements the access moves on with each iteration, if it stays in its row.
    pub(super) fn step_in_row(&self, touch: &Touch) -> Option<f64> {
        let mut steps = self.steps(touch).rev();
        let step = steps.next()? * touch.pitch?;
        (steps.all(|step| step == 0.0) && !self.is_uneven(touch)).then_some(step)
    }

    /// The same, if that is only a few.
    pub(super) fn spacing(&self, touch: &Touch) -> Option<f64> {
        self.step_in_row(touch).filter(|step| [2.0, 3.0, 4.0].contains(step))
    }

    /// The same, where the few may also be a whole short row, such as the colours of a pixel.
    pub(super) fn group_size(&self, touch: &Touch) -> Option<f64> {
        let mut steps = self.steps(touch).rev();
        let is_next_row =
            steps.next() == Some(0.0) && steps.next() == Some(1.0) && steps.all(|step| step == 0.0);
        let row = touch
            .row_pitch
            .filter(|length| is_next_row && *length <= 4.0 && !self.is_uneven(touch));
        self.spacing(touch).or(row)
    }

    fn is_uneven(&self, touch: &Touch) -> bool {
        touch.uneven.iter().zip(&self.direction).any(|(&uneven, &step)| uneven && step != 0)
    }

    pub(super) fn motion(&self, touch: &Touch) -> Motion {
        if self.is_uneven(touch) {
            return Motion::Strided;
        }
        let mut steps = self.steps(touch).rev();
        match (steps.next().unwrap_or(0.0), steps.all(|step| step == 0.0)) {
            (0.0, true) => Motion::Still,
            (1.0 | -1.0, true) if touch.pitch == Some(1.0) => Motion::Consecutive,
            _ => Motion::Strided,
        }
    }
}

/// The axes of the loops that are no tiles and take more than one value, at nominal sizes.
fn point_axes(piece: &Piece, path: &[Level]) -> Vec<Axis> {
    let n_dims = piece.domain.n_dims();
    let mut fixed = free_directions(piece);
    let mut free = fixed.clone();
    let mut points: Vec<(usize, Vec<Int>)> = Vec::new();
    for (depth, level) in path.iter().enumerate().filter(|(_, level)| !level.is_tile()) {
        let row = integers(&piece.rows[level.row]);
        if free.add_row(&row) {
            points.push((depth, row));
        }
    }

    let mut axes = Vec::new();
    for (i, (depth, row)) in points.iter().enumerate() {
        let mut others = fixed.clone();
        for (_, row) in &points[i + 1..] {
            others.add_row(row);
        }
        let own = &piece.rows[path[*depth].row];
        let mut vectors = others.basis().iter().map(|it| it.iter().map(small).collect::<Vec<_>>());
        let mut direction = vectors.find(|it| own.slope(it) != 0).unwrap_or(vec![0; n_dims]);
        let sign = own.slope(&direction).signum();
        direction.iter_mut().for_each(|step| *step *= sign);
        let moved =
            direction.iter().zip(&piece.profile.nominal_trips).filter(|(step, _)| **step != 0);
        let trips = moved.map(|(_, trips)| *trips).reduce(f64::min).unwrap_or(1.0);
        axes.push(Axis { level: path[*depth], depth: *depth, direction, trips, is_known: false });
        fixed.add_row(row);
    }
    axes
}

/// A step so long that products with it might overflow is as good as any other for an estimate.
fn small(step: &Int) -> i64 {
    step.to_i64().unwrap_or(1).clamp(-LARGEST_COEFFICIENT, LARGEST_COEFFICIENT)
}

fn integers(row: &Row) -> Vec<Int> {
    row.dims.iter().map(|&coefficient| coefficient.into()).collect()
}

/// The directions that the equalities of the piece's domain allow.
fn free_directions(piece: &Piece) -> Kernel {
    let mut free = Kernel::full(piece.domain.n_dims());
    for (row, _) in piece.windows.iter().filter(|(_, width)| *width == 1) {
        free.add_row(&integers(row));
    }
    free
}
