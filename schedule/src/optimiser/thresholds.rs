//! The sizes from which a plan pays, measured on its busiest statement.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use motzkin_presburger::{Budget, PwAff, Result};
use motzkin_scop::{Hints, Threshold, tree::Annotation};

use super::{
    plan::{Order, Plan},
    profile::Touch,
    view::{Axis, Motion, SHORT, View},
    windows::windows,
};

/// The instances that outweigh the run-time check and the set-up of buffers.
const LEAST_WORK: i64 = 1 << 13;
/// The points of a grid, and of each of its rows, from which tiles in time outweigh their edges.
const LEAST_GRID: i64 = 1 << 14;
const LEAST_STENCIL_ROW: i64 = 96;
/// The length from which the blocks off the diagonal outweigh those on it.
const LEAST_BLOCKED: i64 = 160;
/// The cycles in one run of a parallel loop that outweigh waking the threads and moving data between
/// their caches.
const LEAST_THREADED_CYCLES: f64 = 300_000.0;
/// The lanes times the rows that share a packed panel, or times its length, that outweigh copying it.
const LEAST_FACE: i64 = 48;
/// The same for the rows and the length alone, where the source is within [`MODEST_GAIN`] of the plan.
const LEAST_SHARING: i64 = 8;
const LEAST_PANEL: i64 = 16;
const MODEST_GAIN: f64 = 6.0;

/// `cycles` is the plan's estimated cost on one thread, and `source_cycles` that of the source.
pub(super) fn of(plan: &Plan, cycles: f64, source_cycles: f64, budget: &Budget) -> Result<Hints> {
    // Arithmetic tells a loop that the source has unrolled from its remainder, which may be empty.
    let work = |view: &View<'_>| view.instances() * view.piece.profile.throughput.max(1.0);
    let busiest = View::all(plan, &[]).into_iter().max_by(|a, b| work(a).total_cmp(&work(b)));
    let busiest = busiest.expect("a plan has a piece");
    let mut transformed = for_transforming(&busiest, budget)?;
    transformed.extend(for_sharing(&busiest, source_cycles < MODEST_GAIN * cycles, budget)?);
    for view in View::all(plan, &[]).iter().filter(|view| 2.0 * work(view) >= work(&busiest)) {
        transformed.extend(for_transposing(view, budget)?);
    }
    let transformed = without_implied(transformed, budget)?;
    let on_threads = View::all(plan, &[]).into_iter().filter_map(|view| {
        let is_parallel = |axis: &Axis| axis.level.annotation == Annotation::Parallel;
        Some((view.axes.iter().position(is_parallel)?, view))
    });
    let on_threads = on_threads.max_by(|a, b| a.1.instances().total_cmp(&b.1.instances()));
    let least = LEAST_THREADED_CYCLES * busiest.instances() / cycles;
    let least = (least as i64).clamp(1, 1 << 30);
    let threaded = on_threads.map(|(parallel, view)| work_in_a_run(&view, parallel, budget));
    let threaded = threaded.transpose()?.map(|factors| Threshold { factors, least });
    Ok(Hints { transformed, threaded: Vec::from_iter(threaded), ..Hints::default() })
}

/// Drops each threshold that is no more than a product of others.
fn without_implied(mut thresholds: Vec<Threshold>, budget: &Budget) -> Result<Vec<Threshold>> {
    thresholds.sort_by_key(|it| (it.factors.len(), Reverse(it.least)));
    let mut kept: Vec<Threshold> = Vec::new();
    for threshold in thresholds {
        let (mut rest, mut least) = (threshold.factors.clone(), 1i64);
        for known in kept.iter().rev().filter(|it| !it.factors.is_empty()) {
            while let Some(quotient) = divided(&rest, &known.factors, budget)? {
                (rest, least) = (quotient, least.saturating_mul(known.least));
            }
        }
        if !rest.is_empty() || least < threshold.least {
            kept.push(threshold);
        }
    }
    Ok(kept)
}

/// The product without the divisor's factors, if it has them all.
fn divided(product: &[PwAff], divisor: &[PwAff], budget: &Budget) -> Result<Option<Vec<PwAff>>> {
    let mut rest = product.to_vec();
    for factor in divisor {
        let matches = rest.iter().map(|it| it.is_equal(factor, budget));
        let matches = matches.collect::<Result<Vec<_>>>()?;
        let Some(position) = matches.iter().position(|&it| it) else { return Ok(None) };
        rest.remove(position);
    }
    Ok(Some(rest))
}

/// The factors of the work in one run of the parallel loop at the given position.
fn work_in_a_run(view: &View<'_>, parallel: usize, budget: &Budget) -> Result<Vec<PwAff>> {
    let mut spans = spans(view, budget)?;
    for axis in view.axes[..parallel].iter().filter(|axis| axis.level.front.is_none()) {
        if let Some(dim) = dim_of(&axis.direction) {
            spans[dim] = PwAff::constant(view.piece.domain.space().params_space(), axis.level.tile);
        }
    }
    Ok(spans)
}

fn for_transforming(view: &View<'_>, budget: &Budget) -> Result<Vec<Threshold>> {
    let spans = spans(view, budget)?;
    let touches = || view.piece.profile.touches.iter().filter(|touch| !touch.placeable);
    let cuts_panel = |axis: &Axis| {
        view.wavefront().is_none()
            && view.panel().is_some_and(|panel| view.axes[panel].depth == axis.depth)
    };
    let is_carrying_tile =
        |axis: &Axis| axis.level.is_tile() && axis.level.order != Order::Free && !cuts_panel(axis);
    let is_time =
        |axis: &Axis| touches().all(|it| !it.writes || axis.steps(it).all(|step| step == 0.0));
    let is_skewed = |axis: &Axis| view.piece.rows[axis.level.row].is_skewed();
    let tiles = || view.axes.iter().filter(|axis| is_carrying_tile(axis));
    let is_time_tile =
        |axis: &&Axis| axis.level.is_tile() && is_time(axis) && tiles().any(is_skewed);
    let time = view.axes.iter().find(is_time_tile).and_then(|axis| dim_of(&axis.direction));

    let mut transformed = vec![Threshold { factors: spans.clone(), least: LEAST_WORK }];
    let grid =
        time.filter(|_| spans.len() > 2).map(|time| [&spans[..time], &spans[time + 1..]].concat());
    transformed.extend(grid.map(|factors| Threshold { factors, least: LEAST_GRID }));
    for (i, axis) in view.axes.iter().enumerate() {
        let along_rows =
            || i + 1 == view.axes.len() && touches().all(|it| axis.motion(it) != Motion::Strided);
        let is_unmasked = |touch: &Touch| match axis.motion(touch) {
            Motion::Still => false,
            Motion::Consecutive => touch.bytes < 4 && view.panel().is_none(),
            Motion::Strided => !view.is_packed(touch) && !view.is_held(touch),
        };
        let least = match axis.level.annotation {
            Annotation::Vector { .. } if time.is_some() => LEAST_STENCIL_ROW,
            Annotation::Vector { lanes, .. } if along_rows() => 4 * i64::from(lanes),
            // Masks do not reach lanes that lie apart, nor on most processors narrow ones.
            Annotation::Vector { lanes, .. } if !axis.is_known && touches().any(is_unmasked) => {
                i64::from(lanes)
            }
            Annotation::Vector { lanes, .. } => i64::from(lanes / 2).max(2),
            _ if time.is_none() && is_carrying_tile(axis) && axis.level.tile as f64 >= SHORT => {
                LEAST_BLOCKED.max(3 * axis.level.tile)
            }
            _ => continue,
        };
        transformed.extend(
            dim_of(&axis.direction)
                .map(|dim| Threshold { factors: vec![spans[dim].clone()], least }),
        );
    }
    Ok(transformed)
}

/// The loops around a packed access: its lanes, those that use it again, and those that walk along it.
fn around_packed<'a>(view: &'a View<'_>) -> Option<[Vec<&'a Axis>; 3]> {
    let packed = view.piece.profile.touches.iter().find(|touch| view.is_packed(touch))?;
    let inside = view.axes[view.panel()? + 1..].iter().filter(|axis| !axis.level.is_tile());
    let (lanes, others): (_, Vec<_>) = inside.partition(|axis| axis.level.is_vector());
    let (rows, length) = others.into_iter().partition(|axis| axis.motion(packed) == Motion::Still);
    Some([lanes, rows, length])
}

/// A panel that is packed to be used again needs rows that use it, and sums worth holding in registers.
fn for_sharing(view: &View<'_>, is_modest: bool, budget: &Budget) -> Result<Vec<Threshold>> {
    let Some([lanes, rows, length]) = around_packed(view).filter(|it| !it[1].is_empty()) else {
        return Ok(Vec::new());
    };
    let mut needs = [&rows, &length].map(|axes| ([&lanes[..], axes].concat(), LEAST_FACE)).to_vec();
    if is_modest {
        needs.extend([(rows, LEAST_SHARING), (length, LEAST_PANEL)]);
    }
    let spans = spans(view, budget)?;
    Ok(needs.iter().filter_map(|(axes, least)| on_product(axes, &spans, *least)).collect())
}

/// A panel that is packed only to put its lanes side by side must be half full.
fn for_transposing(view: &View<'_>, budget: &Budget) -> Result<Option<Threshold>> {
    let Some([lanes, ..]) = around_packed(view).filter(|it| it[1].is_empty()) else {
        return Ok(None);
    };
    Ok(on_product(&lanes, &spans(view, budget)?, i64::from(lanes[0].level.block() / 2)))
}

/// None if the source fixes all the trips, since the cost model has then judged them.
fn on_product(axes: &[&Axis], spans: &[PwAff], least: i64) -> Option<Threshold> {
    let dims = axes.iter().filter_map(|axis| dim_of(&axis.direction));
    let factors = dims.map(|dim| spans[dim].clone()).collect();
    axes.iter().any(|axis| !axis.is_known).then_some(Threshold { factors, least })
}

/// The number of values that each dimension of the statement takes.
fn spans(view: &View<'_>, budget: &Budget) -> Result<Vec<PwAff>> {
    let domain = &view.piece.statement.domain;
    let windows = windows(domain);
    let span = |dim: usize| {
        Ok(match windows.iter().find(|(row, _)| row.last_dim() == Some(dim)) {
            Some((_, width)) => PwAff::constant(domain.space().params_space(), *width),
            None => {
                domain.dim_max(dim, budget)?.sub(&domain.dim_min(dim, budget)?)?.add_constant(1)
            }
        })
    };
    (0..domain.n_dims()).map(span).collect()
}

fn dim_of(direction: &[i64]) -> Option<usize> {
    direction.iter().position(|&step| step != 0)
}
