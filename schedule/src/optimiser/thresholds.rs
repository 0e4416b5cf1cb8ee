//! The sizes from which a plan pays, measured on its busiest statement.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, PwAff, Result};
use motzkin_scop::{Hints, Threshold, tree::Annotation};

use super::{
    plan::{Order, Plan},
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

/// `cycles` is the plan's estimated cost on one thread.
pub(super) fn of(plan: &Plan, cycles: f64, budget: &Budget) -> Result<Hints> {
    let busiest = View::busiest(plan, &[]);
    let transformed = for_transforming(&busiest, budget)?;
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
        let least = match axis.level.annotation {
            Annotation::Vector { .. } if time.is_some() => LEAST_STENCIL_ROW,
            Annotation::Vector { lanes, .. } if along_rows() => 4 * i64::from(lanes),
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
