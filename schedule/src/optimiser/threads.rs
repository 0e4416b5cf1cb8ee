//! Which loops run on several threads: the outermost parallel one that is long enough.

use alloc::vec::Vec;

use motzkin_scop::tree::Annotation;

use super::{
    plan::{Level, Order, Plan},
    view::{SHORT, View},
};

/// A thread takes at least this many iterations of a loop that has none inside.
const LEAST_SHARE: i64 = 4096;

/// With no more tiles than this at nominal sizes, a loop inside has more to share out.
const LEAST_TILES: f64 = 4.0;
/// The instances, at nominal sizes, that one run of a parallel loop has at least.
const LEAST_RUN: f64 = 65536.0;

pub(super) fn mark_parallel_loops(plan: &mut Plan) {
    mark(plan, &mut Vec::new());
}

fn mark(plan: &mut Plan, path: &mut Vec<Level>) {
    if let Some(level) = plan.level()
        && matches!(level.order, Order::Free | Order::Reducing)
        && is_long(plan, path)
    {
        let has_inner_loops = plan.children().iter().any(Plan::has_loop);
        match plan {
            Plan::Loop(own, _) if own.annotation == Annotation::Sequential && has_inner_loops => {
                own.annotation = Annotation::Parallel;
            }
            _ => {
                let share =
                    if has_inner_loops { i64::from(level.block()).max(2) } else { LEAST_SHARE };
                plan.wrap(|plan| plan.under(&[level.tiled(share).annotated(Annotation::Parallel)]));
            }
        }
        return;
    }
    if plan.level().is_some_and(|level| level.block() > 1) {
        return;
    }
    let depth = path.len();
    path.extend(plan.level());
    plan.children_mut().iter_mut().for_each(|child| mark(child, path));
    path.truncate(depth);
}

/// Whether the loop has several shares of work, and each run of it far more than starting threads.
fn is_long(plan: &Plan, path: &[Level]) -> bool {
    let has_work = |view: &View<'_>| {
        let inside = view.axes_from(path.len());
        let own = inside.first().filter(|axis| axis.depth == path.len());
        let shares = own.map_or(0.0, |axis| {
            if axis.level.is_tile() { axis.trips * SHORT / LEAST_TILES } else { axis.trips }
        });
        shares > SHORT && inside.iter().map(|axis| axis.trips).product::<f64>() >= LEAST_RUN
    };
    let is_front = path.last().is_some_and(|level| level.front.is_some());
    is_front || View::all(plan, path).iter().any(has_work)
}
