//! The ways to run a band of parallel loops.
//!
//! Their iterations are independent, so any of them can be the lanes of a vector or be jammed, in
//! lockstep through all the loops inside. That vectorises ordered sums and recurrences across their
//! neighbours, and reorders no operation of any one result.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use motzkin_scop::{ArrayId, tree::Annotation};

use super::{
    Effort, Options, Planned,
    group::Group,
    plan::{Level, Order, Plan},
    profile::Touch,
    search::{Search, Stage},
    view::{Axis, Motion, SHORT, View},
};
use crate::Machine;

/// The bytes of each row that a wide tile covers, and the same where a later pass should find the
/// tile cached.
const WIDE_BYTES: u32 = 8192;
const REVISITED_BYTES: u32 = 1024;
/// More lanes would make transposed blocks too large for the registers.
const MOST_LANES: u32 = 32;
/// The side of a tile that is transposed, in vectors.
const TRANSPOSED_VECTORS: u32 = 8;
/// Rows that share their loads, or chains that overlap, where there is no register tile.
const SMALL_JAM: u32 = 4;

/// A parallel band around the plain loops of its body.
struct Nest<'a> {
    levels: &'a [Level],
    body: &'a Plan,
    /// The body's piece with the most instances, inside the band.
    heaviest: View<'a>,
    /// The loops around the band.
    outer: &'a [Level],
    lanes: u32,
    machine: &'a Machine,
}

impl Search<'_> {
    /// How many of the group's widest values a vector holds.
    pub(super) fn lanes(&self, group: &Group) -> u32 {
        let widest = group.pieces.iter().map(|piece| piece.profile.widest).max().unwrap_or(1);
        (self.options.machine.vector_bytes / widest).min(MOST_LANES)
    }

    pub(super) fn plan_parallel(
        &mut self,
        group: &Group,
        levels: &[Level],
        stage: Stage,
    ) -> Planned<Plan> {
        if stage != Stage::Lockstep
            && self.options.effort == Effort::Full
            && let Some(plan) = self.without_borders(group, levels, stage)?
        {
            return Ok(plan);
        }
        let body = self.inside(group, levels, Stage::Lockstep)?;
        let plain = body.clone().under(levels);
        if stage == Stage::Lockstep {
            return Ok(plain);
        }
        let heaviest = View::busiest(&plain, &group.path);
        let profiles = || group.pieces.iter().map(|piece| &piece.profile);
        let (Options { machine, .. }, lanes) = (self.options, self.lanes(group));
        let nest = Nest { levels, body: &body, heaviest, outer: &group.path, lanes, machine };

        let mut candidates = vec![plain.clone()];
        if nest.has_long_inner_loop() {
            candidates.push(self.inside(group, levels, stage)?.under(levels));
        }
        let lanewise = profiles().all(|profile| profile.lanewise);
        for &vector in levels.iter().rev() {
            if lanewise {
                nest.in_registers(vector, self.options.effort, &mut candidates);
                nest.transposed(vector, &mut candidates);
            } else {
                nest.scalar(vector, &mut candidates);
            }
            let annotation = if lanewise { nest.vectors(1) } else { Annotation::Independent };
            let bytes = if n_loops(&body) > 1 { REVISITED_BYTES } else { WIDE_BYTES };
            nest.wide(
                vector.annotated(annotation),
                (bytes / machine.vector_bytes * lanes).into(),
                &mut candidates,
            );
        }
        self.cheapest(group, candidates)
    }
}

impl Nest<'_> {
    fn vectors(&self, copies: u32) -> Annotation {
        Annotation::Vector { lanes: self.lanes, copies }
    }

    fn axis(&self, level: Level) -> Option<&Axis> {
        self.heaviest.axes.iter().find(|axis| axis.level.row == level.row && !axis.level.is_tile())
    }

    /// The band's other loops, with those that walk along memory last.
    fn others(&self, chosen: &[Level]) -> Vec<Level> {
        let mut others: Vec<Level> = self.levels.to_vec();
        others.retain(|level| chosen.iter().all(|it| it.row != level.row));
        let touches = &self.heaviest.piece.profile.touches;
        // The further from the last a moving subscript is, the longer its stride.
        let reach = |axis: &Axis| -> usize {
            let of = |touch| {
                axis.steps(touch).rev().enumerate().filter(|it| it.1 != 0.0).map(|it| it.0).max()
            };
            touches.iter().filter(|touch| !touch.placeable).filter_map(of).sum()
        };
        others.sort_by_key(|level| core::cmp::Reverse(self.axis(*level).map_or(0, reach)));
        others
    }

    fn has_long_inner_loop(&self) -> bool {
        let depth = self.outer.len() + self.levels.len();
        self.heaviest.axes_from(depth).iter().map(|axis| axis.trips).product::<f64>() > SHORT
    }

    /// Vectors and a jammed loop in lockstep through the body, with or without panels.
    fn in_registers(&self, vector: Level, effort: Effort, candidates: &mut Vec<Plan>) {
        let long = self.has_long_inner_loop();
        let n_held = held_at_once(self.body, vector).max(1);
        let tile_copies = (self.machine.registers / 8 / n_held).max(1);
        let tile_jam =
            ((self.machine.registers - tile_copies - 3) / (tile_copies * n_held)).clamp(1, 6);
        let mut shapes = vec![(None, 1)];
        if long {
            shapes.extend([(None, 2), (None, 4), (None, 2 * tile_copies)]);
        }
        for jam in self.others(&[vector]).into_iter().rev() {
            let (count, copies) = if long { (tile_jam, tile_copies) } else { (SMALL_JAM, 1) };
            shapes.push((Some(jam.jammed(count)), copies));
            // Narrower panels, for when several have to share the cache.
            shapes.extend((copies > 2).then_some((Some(jam.jammed(count)), copies / 2)));
        }

        for (jam, copies) in shapes {
            let vector = vector.annotated(self.vectors(copies));
            let innermost: Vec<Level> = jam.into_iter().chain([vector]).collect();
            let others = self.others(&innermost);
            let levels = [&others[..], &innermost].concat();
            candidates.push(self.body.clone().under(&levels));
            if !long {
                continue;
            }
            if jam.is_none() && copies <= 2 {
                let mut body = self.body.clone();
                if self.unroll_along_rows(&mut body, &mut [self.outer, &levels].concat()) {
                    candidates.push(body.under(&levels));
                }
            }
            if effort == Effort::Full {
                candidates.extend(self.in_panels(&others, jam, vector));
            }
        }
    }

    /// The register tile of `jam` and `vector`, inside a loop over panels one block of lanes wide.
    fn in_panels(&self, others: &[Level], jam: Option<Level>, vector: Level) -> Vec<Plan> {
        // A panel is reused by the loops that move none of its elements.
        let (mut around, mut within): (Vec<Level>, Vec<Level>) =
            others.iter().partition(|level| self.moves_panel(**level, vector));
        within.extend(jam);
        let is_reused = !within.is_empty();
        within.push(vector);
        around.push(vector.tiled(vector.block().into()));

        // However long the inner loop turns out to be, a panel has to stay in its cache.
        let bytes = if is_reused { self.machine.l2_bytes / 4 } else { self.machine.l1_bytes / 2 };
        let depth = bytes / (vector.block() / self.lanes * self.machine.vector_bytes);
        let may_be_longer = |axis: &Axis| !axis.is_known || axis.trips > depth.into();
        let cut = cut(self.body, depth.into(), &within)
            .filter(|_| self.heaviest.axes.last().is_some_and(may_be_longer));
        let whole = (is_reused || cut.is_none()).then(|| self.body.clone().under(&within));
        cut.into_iter().chain(whole).map(|it| it.under(&around)).collect()
    }

    fn moves_panel(&self, level: Level, vector: Level) -> bool {
        let (Some(axis), Some(lanes)) = (self.axis(level), self.axis(vector)) else { return false };
        let moves = |axis: &Axis, touch| axis.motion(touch) != Motion::Still;
        let mut touches = self.heaviest.piece.profile.touches.iter();
        touches
            .any(|touch| !self.heaviest.is_held(touch) && moves(lanes, touch) && moves(axis, touch))
    }

    /// Unrolls each innermost loop that walks along rows while the lanes go across them, so that
    /// square blocks are loaded and transposed. Says whether there was one.
    fn unroll_along_rows(&self, plan: &mut Plan, path: &mut Vec<Level>) -> bool {
        let depth = path.len();
        path.extend(plan.level());
        let mut found = false;
        if let Plan::Loop(level, body) = plan
            && let Plan::Leaf(piece) = &**body
        {
            let view = View::of(piece, path);
            if let (Some(lanes), Some(own)) =
                (view.vector(), view.axes.last().filter(|it| it.depth == depth))
            {
                found = piece.profile.touches.iter().any(|touch| {
                    view.axes[lanes].motion(touch) == Motion::Strided
                        && own.motion(touch) == Motion::Consecutive
                });
            }
            *level = level.jammed(if found { self.lanes } else { 1 });
        }
        for child in plan.children_mut() {
            found |= self.unroll_along_rows(child, path);
        }
        path.truncate(depth);
        found
    }

    /// Tiles of square blocks, for accesses that run across the others.
    fn transposed(&self, vector: Level, candidates: &mut Vec<Plan>) {
        if self.has_long_inner_loop() {
            return;
        }
        let side = i64::from(TRANSPOSED_VECTORS * self.lanes);
        for across in self.others(&[vector]) {
            let Some((lanes, rows)) = self.axis(vector).zip(self.axis(across)) else { continue };
            let crosses = |touch: &Touch| {
                !touch.placeable
                    && lanes.motion(touch) == Motion::Strided
                    && rows.motion(touch) == Motion::Consecutive
            };
            if !self.heaviest.piece.profile.touches.iter().any(crosses) {
                continue;
            }
            let inner = [
                across.tiled(side),
                vector.tiled(side),
                across.jammed(self.lanes),
                vector.annotated(self.vectors(1)),
            ];
            candidates.push(
                self.body.clone().under(&[&self.others(&[vector, across])[..], &inner].concat()),
            );
        }
    }

    /// For statements with no vector form: `last` innermost in the band, jammed or tiled.
    fn scalar(&self, last: Level, candidates: &mut Vec<Plan>) {
        let others = self.others(&[last]);
        if self.body.has_loop() {
            candidates
                .push(self.body.clone().under(&[&others[..], &[last.jammed(SMALL_JAM)]].concat()));
        } else if let Some((across, rest)) = others.split_last() {
            let side = i64::from(4 * self.lanes);
            let inner = [across.tiled(side), last.tiled(side), *across, last];
            candidates.push(self.body.clone().under(&[rest, &inner].concat()));
        }
    }

    /// `vector` moved below all loops of the body, a wide tile at a time.
    fn wide(&self, vector: Level, width: i64, candidates: &mut Vec<Plan>) {
        let others = self.others(&[vector]);
        if !self.body.has_loop() {
            return candidates.push(self.body.clone().under(&[&others[..], &[vector]].concat()));
        }
        let tiles = [&others[..], &[vector.tiled(width)]].concat();
        for jam in [1, SMALL_JAM] {
            candidates.push(sunk(self.body, vector, jam).under(&tiles));
        }
    }
}

/// `plan` with `vector` around each run of its leaves. A loop around a single statement is jammed,
/// which is legal because it is then innermost but for a parallel loop.
fn sunk(plan: &Plan, vector: Level, jam: u32) -> Plan {
    match plan {
        Plan::Loop(level, body) => {
            let jam_here =
                if matches!(**body, Plan::Leaf(_)) && level.order != Order::Free { jam } else { 1 };
            sunk(body, vector, jam).under(&[level.jammed(jam_here)])
        }
        Plan::Sequence(parts) if plan.has_loop() => {
            let runs = parts.chunk_by(|a, b| !a.has_loop() && !b.has_loop());
            Plan::sequence(
                runs.map(|run| sunk(&Plan::sequence(run.to_vec()), vector, jam)).collect(),
            )
        }
        _ => plan.clone().under(&[vector]),
    }
}

/// `body` inside the loops `within`, with its one loop tiled outside them, so that a panel is at most
/// `depth` long. `None` unless that loop is innermost.
fn cut(body: &Plan, depth: i64, within: &[Level]) -> Option<Plan> {
    let parts = body.clone().into_parts();
    let runs = parts.chunk_by(|a, b| !a.has_loop() && !b.has_loop());
    let nest = |run: &[Plan]| {
        let tile = run[0].level().map(|level| level.tiled(depth));
        Plan::sequence(run.to_vec()).under(within).under(tile.as_slice())
    };
    let is_ordered = parts.iter().filter_map(Plan::level).all(|it| it.order != Order::Free);
    (n_loops(body) == 1 && is_ordered).then(|| Plan::sequence(runs.map(nest).collect()))
}

/// The most vectors that a strand holds throughout one innermost loop: a sum for each statement that
/// may keep one, and the scalars of its own that the loop only reads.
fn held_at_once(plan: &Plan, lanes: Level) -> u32 {
    match plan {
        Plan::Loop(_, body) if !body.has_loop() => {
            let pieces = body.pieces();
            let n_sums = pieces.iter().filter(|piece| piece.profile.latency > 0.0).count();
            let scalars = |writes: bool| -> BTreeSet<ArrayId> {
                let touches = pieces.iter().flat_map(|piece| {
                    let row = &piece.rows[lanes.row];
                    let differs = move |it: &&Touch| it.placeable && it.follows(row);
                    piece.profile.touches.iter().filter(differs)
                });
                touches.filter(|it| it.writes == writes).map(|it| it.array).collect()
            };
            (n_sums + scalars(false).difference(&scalars(true)).count()) as u32
        }
        _ => plan.children().iter().map(|it| held_at_once(it, lanes)).max().unwrap_or(0),
    }
}

fn n_loops(plan: &Plan) -> usize {
    usize::from(plan.level().is_some()) + plan.children().iter().map(n_loops).sum::<usize>()
}
