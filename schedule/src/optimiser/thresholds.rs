//! The sizes from which a plan pays, measured on its busiest statement.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, PwAff, Result};
use motzkin_scop::{Hints, Threshold, tree::Annotation};

use super::{plan::Plan, profile::windows, view::View};
use crate::scheduler::Row;

/// The instances that outweigh the run-time check and the set-up of buffers.
const LEAST_WORK: i64 = 1 << 12;
/// The instances in one run of a parallel loop that outweigh waking the threads.
const LEAST_THREADED_WORK: i64 = 1 << 17;

pub(super) fn of(plan: &Plan, budget: &Budget) -> Result<Hints> {
    let view = View::busiest(plan, &[]);
    let domain = &view.piece.statement.domain;
    let windows = windows(domain);
    let mut spans: Vec<PwAff> = Vec::new();
    for dim in 0..domain.n_dims() {
        let confines =
            |row: &Row| row.dims.iter().rposition(|&coefficient| coefficient != 0) == Some(dim);
        spans.push(match windows.iter().find(|(row, _)| confines(row)) {
            Some((_, width)) => PwAff::constant(domain.space().params_space(), *width),
            None => {
                domain.dim_max(dim, budget)?.sub(&domain.dim_min(dim, budget)?)?.add_constant(1)
            }
        });
    }
    let dim_of = |direction: &[i64]| direction.iter().position(|&step| step != 0);

    let mut transformed = vec![Threshold { factors: spans.clone(), least: LEAST_WORK }];
    for axis in &view.axes {
        if let (Annotation::Vector { lanes, .. }, Some(dim)) =
            (axis.level.annotation, dim_of(&axis.direction))
        {
            transformed.push(Threshold {
                factors: vec![spans[dim].clone()],
                least: (lanes / 2).max(2).into(),
            });
        }
    }
    let parallel = view.axes.iter().position(|axis| axis.level.annotation == Annotation::Parallel);
    let serial = view.axes[..parallel.unwrap_or(0)].iter().filter(|axis| !axis.level.is_tile());
    let serial: Vec<usize> = serial.filter_map(|axis| dim_of(&axis.direction)).collect();
    let factors = spans
        .iter()
        .enumerate()
        .filter(|(dim, _)| !serial.contains(dim))
        .map(|(_, span)| span.clone());
    let threaded =
        parallel.map(|_| Threshold { factors: factors.collect(), least: LEAST_THREADED_WORK });
    Ok(Hints { transformed, threaded: Vec::from_iter(threaded), ..Hints::default() })
}
