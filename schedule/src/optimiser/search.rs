//! The search for loops, from the outside in.

use alloc::{boxed::Box, vec::Vec};

use motzkin_presburger::Budget;
use motzkin_scop::Scop;

use super::{
    Effort, Options, Planned, cost,
    group::{self, Group},
    plan::{Level, Order, Piece, Plan},
    source::Source,
    view::{Axis, Motion, SHORT, View},
};
use crate::scheduler::{BandMember, BandOptions, BandProblem, BandStatement, DualCache, Edge, Row};

/// Larger skews make loops whose bounds cost more than they gain.
const MOST_COEFFICIENT: i64 = 8;

/// In cycles for each instance of the nest. It keeps the minor parts of a plan small.
const PRICE_OF_CODE: f64 = 1e-5;

/// A later candidate is more elaborate, and may cost only this share of an earlier one.
const CLEARLY_BETTER: f64 = 0.97;

const STEPS_TO_COST_A_PIECE: u64 = 100;

pub(super) struct Search<'a> {
    pub scop: &'a Scop,
    pub source: &'a Source,
    pub options: &'a Options,
    pub budget: &'a Budget,
    duals: DualCache,
    /// The cycles that one more copy of a statement has to save.
    price_of_code: f64,
}

/// Which transformations are still open to a group. Each stage allows those of the later ones.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Stage {
    /// Plain loops only, since the group runs in lockstep.
    Lockstep,
    /// Vectors and jams, within the tiles that are already chosen.
    Registers,
    /// Tiles of loops that carry dependences, too.
    Caches,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        scop: &'a Scop,
        source: &'a Source,
        options: &'a Options,
        budget: &'a Budget,
    ) -> Self {
        Self { scop, source, options, budget, duals: DualCache::default(), price_of_code: 0.0 }
    }

    /// The cheapest plan for all statements of the model.
    pub(super) fn best(&mut self, whole: &Group) -> Planned<Plan> {
        let instances =
            |piece: &Piece| piece.share * piece.profile.nominal_trips.iter().product::<f64>();
        let long = whole.pieces.iter().filter(|piece| piece.windows.is_empty());
        self.price_of_code = PRICE_OF_CODE * long.map(instances).sum::<f64>();
        if !self.options.tile_sizes.is_empty() {
            return self.tiled_as_asked(whole, 0);
        }
        self.within_own_tiles(
            whole,
            0,
            if self.options.effort == Effort::Full { Stage::Caches } else { Stage::Registers },
        )
    }

    /// The cheapest plan for the group that the stage allows.
    pub(super) fn plan(&mut self, group: &Group, stage: Stage) -> Planned<Plan> {
        let mut group = group.clone();
        let has_loops_left = |piece: usize| View::free_rank(&group.pieces[piece], &group.path) > 0;
        group.edges.retain(|edge| !edge.is_tie || has_loops_left(edge.sink));
        let mut clusterings = self.clusterings(&group)?;
        if stage == Stage::Lockstep {
            clusterings.truncate(1);
        }
        let mut candidates = Vec::new();
        for clusters in clusterings {
            let mut parts = Vec::new();
            for cluster in clusters {
                let plan = self.plan_cluster(group.part(&cluster.members), &cluster.band, stage)?;
                parts.push((cluster.members, plan));
            }
            if stage == Stage::Caches {
                parts = self.share_strips(&group, parts)?;
            }
            candidates.push(Plan::sequence(parts.into_iter().map(|(_, plan)| plan).collect()));
        }
        self.cheapest(&group, candidates)
    }

    fn plan_cluster(
        &mut self,
        mut group: Group,
        band: &[BandMember],
        stage: Stage,
    ) -> Planned<Plan> {
        if band.is_empty() {
            return self.without_band(group);
        }
        let parallel = band.iter().any(|member| member.coincident);
        // Within a block, its own steps make simpler loops than any skew.
        if !parallel
            && band[0].rows.iter().any(Row::is_skewed)
            && let Some(steps) = group.steps_of_block()
        {
            return Ok(self.inside(&group, &[steps], stage)?.under(&[steps]));
        }
        let levels = add_loops(&mut group, band, parallel);
        for level in &levels {
            rebase(&mut group, level.row);
        }
        if !parallel {
            return self.plan_carried(&group, &levels, stage);
        }
        orient(&mut group, &levels);
        let mut candidates = alloc::vec![self.plan_parallel(&group, &levels, stage)?];
        if stage == Stage::Caches {
            let carrying = add_loops(&mut group, band, false);
            if carrying.len() >= 2 {
                candidates.extend(self.triangular(&group, &carrying)?.into_iter().flatten());
            }
            // A deep nest may have more parallel loops inside a carrying one, to form register tiles with.
            let is_deep = |piece: &Piece| View::free_rank(piece, &group.path) >= levels.len() + 3;
            if let Some(&first) = carrying.first()
                && group.pieces.iter().any(is_deep)
            {
                candidates.push(self.inside(&group, &[first], stage)?.under(&[first]));
            }
        }
        self.cheapest(&group, candidates)
    }

    /// Either the pieces have no loops left, or the scheduler found no row. The source's order
    /// settles whatever their positions in the text do not.
    fn without_band(&mut self, mut group: Group) -> Planned<Plan> {
        let has_loops_left = |piece| View::free_rank(piece, &group.path) > 0;
        let position = |piece: usize| self.source.place(group.pieces[piece].id).position;
        let runs_back =
            |edge: &group::Edge| !edge.is_tie && position(edge.source) >= position(edge.sink);
        if group.pieces.iter().any(has_loops_left) || group.edges.iter().any(runs_back) {
            return self.source.plan(&group, self.budget);
        }
        group.pieces.sort_by_key(|piece| self.source.place(piece.id).position);
        Ok(Plan::sequence(
            group.pieces.into_iter().map(|piece| Plan::Leaf(Box::new(piece))).collect(),
        ))
    }

    /// The plan of `group` inside the given loops.
    pub(super) fn inside(
        &mut self,
        group: &Group,
        levels: &[Level],
        stage: Stage,
    ) -> Planned<Plan> {
        let mut inner = group.clone();
        for level in levels {
            inner.enter(*level, self.budget)?;
        }
        self.plan(&inner, stage)
    }

    /// The members of the group's outermost permutable band, the parallel ones first.
    pub(super) fn band(&mut self, group: &Group) -> Planned<Vec<BandMember>> {
        if group.pieces.iter().all(|piece| View::free_rank(piece, &group.path) == 0) {
            return Ok(Vec::new());
        }
        let points = || group.path.iter().filter(|level| !level.is_tile());
        let statements = group.pieces.iter().map(|piece| BandStatement {
            domain: piece.domain.clone(),
            fixed: points().map(|level| piece.rows[level.row].dims.clone()).collect(),
        });
        let edges = group.edges.iter().map(|edge| Edge {
            source: edge.source,
            sink: edge.sink,
            relation: edge.relation.clone(),
            validity: true,
            coincidence: true,
            // Without it the rows stay closest to the source's, and the cost model judges locality.
            proximity: false,
        });
        let options = BandOptions {
            parametric_shifts: false,
            max_coefficient: MOST_COEFFICIENT,
            max_constant: Some(8 * MOST_COEFFICIENT),
            ..BandOptions::default()
        };
        let problem =
            BandProblem { statements: statements.collect(), edges: edges.collect(), options };
        Ok(self.duals.outer_band(&problem, self.budget)?.map_or_else(Vec::new, |band| band.members))
    }

    /// The first of the cheapest plans for the group.
    pub(super) fn cheapest(&self, group: &Group, candidates: Vec<Plan>) -> Planned<Plan> {
        let candidates = match <[Plan; 1]>::try_from(candidates) {
            Ok([only]) => return Ok(only),
            Err(several) => several,
        };
        let mut best: Option<(f64, Plan)> = None;
        for plan in candidates {
            self.budget.charge(STEPS_TO_COST_A_PIECE * group.pieces.len() as u64)?;
            let cost = cost::of(&plan, &group.path, &self.options.machine)
                + self.price_of_code * cost::size(&plan);
            if best.as_ref().is_none_or(|(least, _)| cost < CLEARLY_BETTER * least) {
                best = Some((cost, plan));
            }
        }
        Ok(best.expect("each band has its plain loops as a candidate").1)
    }
}

/// Gives the group a row for each member that is `coincident` as asked, and returns their loops.
fn add_loops(group: &mut Group, band: &[BandMember], coincident: bool) -> Vec<Level> {
    let order = if coincident { Order::Free } else { Order::Chained };
    let members = band.iter().filter(|member| member.coincident == coincident);
    members.map(|member| Level::new(group.add_row(|i, _| member.rows[i].clone()), order)).collect()
}

/// Makes a short loop that slides with an outer one, such as `u` from `x - 1` to `x + 1`, count
/// from a fixed start, so that its bounds are the same in all lanes.
fn rebase(group: &mut Group, row: usize) {
    let is_short = |piece: &Piece, shifted: &Row| {
        let parallel =
            |window: &Row| [1, -1].iter().any(|&sign| window.plus(shifted, sign).is_constant());
        piece.windows.iter().any(|(window, width)| *width as f64 <= SHORT && parallel(window))
    };
    for outer in group.path.iter().filter(|level| !level.is_tile()) {
        for factor in [-1, -2, -3, -4, 1] {
            let shifted = |piece: &Piece| piece.rows[row].plus(&piece.rows[outer.row], factor);
            if group.pieces.iter().all(|piece| is_short(piece, &shifted(piece))) {
                return group.pieces.iter_mut().for_each(|piece| piece.rows[row] = shifted(piece));
            }
        }
    }
}

/// Reverses each parallel loop that would walk backwards through what the group writes.
fn orient(group: &mut Group, levels: &[Level]) {
    let path = [&group.path[..], levels].concat();
    let Some(piece) = group.pieces.iter().rfind(|it| View::free_rank(it, &path) == 0) else {
        return;
    };
    let view = View::of(piece, &path);
    let walks_back = |axis: &Axis, touch| {
        axis.motion(touch) == Motion::Consecutive && axis.steps(touch).last() == Some(-1.0)
    };
    let descends = |axis: &&Axis| {
        axis.depth >= group.path.len()
            && piece.profile.fixed_writes().any(|it| walks_back(axis, it))
    };
    let rows: Vec<usize> = view.axes.iter().filter(descends).map(|axis| axis.level.row).collect();
    for piece in &mut group.pieces {
        for &row in &rows {
            piece.rows[row] = Row::zero(piece.domain.space()).plus(&piece.rows[row], -1);
        }
    }
}
