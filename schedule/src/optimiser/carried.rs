//! The ways to run a permutable band in which every loop carries a dependence.

use alloc::{vec, vec::Vec};

use motzkin_presburger::Set;
use motzkin_scop::tree::Annotation;

use super::{
    Planned,
    group::Group,
    plan::{Level, Order, Piece, Plan},
    search::{Search, Stage},
    view::View,
};
use crate::scheduler::Row;

/// The rows of a table that are filled together.
const STRIP: i64 = 16;
/// The rows of a recurrence that overlap.
const STAGGERED_ROWS: u32 = 8;
/// The rows that overlap where each is a lane.
const STAGGERED_LANES: u32 = 64;
/// The antidiagonals in a sheared panel, which is to stay in the first-level cache.
const STAGGERED_STEPS: i64 = 128;

impl Search<'_> {
    /// The cheapest way to run the band of `levels` that the stage allows.
    pub(super) fn plan_carried(
        &mut self,
        group: &Group,
        levels: &[Level],
        stage: Stage,
    ) -> Planned<Plan> {
        let mut candidates = vec![self.inside(group, &levels[..1], stage)?.under(&levels[..1])];
        if stage == Stage::Lockstep {
            return Ok(candidates.remove(0));
        }
        if stage == Stage::Caches
            && let Some(blocks) = self.blocked_by_elements(group, levels[0])?
        {
            candidates.push(blocks);
            return self.cheapest(group, candidates);
        }
        let regrouped = self.regrouped(group, &mut candidates[0])?;
        candidates.extend(regrouped);
        let is_in_panel =
            group.path.iter().any(|level| level.is_tile() && level.order == Order::Chained);
        if (is_in_panel || !is_skewed(group, levels)) && !is_vectorised(&candidates[0], group) {
            for &level in &levels[1..] {
                candidates.push(self.inside(group, &[level], Stage::Registers)?.under(&[level]));
            }
        }
        let most_rank = group.pieces.iter().map(|piece| View::free_rank(piece, &group.path)).max();
        if let [outer, inner] = *levels
            && most_rank == Some(2)
            && !drifts_apart(group, levels)
        {
            candidates.push(self.staggered(group, outer, inner)?);
            if is_stored_across(group, inner) {
                candidates.push(self.wavefront(group, outer, inner)?);
            }
            if stage == Stage::Caches && group.pieces.iter().all(|piece| piece.profile.lanewise) {
                candidates.push(self.staggered_lanes(group, outer, inner)?);
            }
        }
        if stage == Stage::Caches {
            candidates.extend(self.for_caches(group, levels, most_rank > Some(2))?);
            candidates.extend(self.split_at_pivot(group)?);
        }
        self.cheapest(group, candidates)
    }

    /// The ways to tile the band or to sweep it. A group `is_deep` if it needs more than two loops.
    fn for_caches(&mut self, group: &Group, levels: &[Level], is_deep: bool) -> Planned<Vec<Plan>> {
        let [outer, inner, ..] = *levels else { return Ok(Vec::new()) };
        let repeated = is_repeated(group, outer);
        let mut candidates = match self.triangular(group, levels)? {
            Some(blocks) => blocks,
            None if repeated && !drifts_apart(group, levels) => {
                vec![self.time_tiled(group, levels)?]
            }
            None => Vec::new(),
        };
        if is_deep && !repeated {
            candidates.push(self.wavefront(group, outer, inner)?);
            candidates.push(self.strips(group, outer, inner)?);
            let (group, columns) = self.across(group, outer, inner)?;
            for (rows, columns) in [(inner, columns), (columns, inner)] {
                candidates.extend(self.panels(&group, rows, columns)?);
            }
        }
        Ok(candidates)
    }

    /// Rows that each lag one step behind the row before, and so run together.
    fn staggered(&mut self, group: &Group, outer: Level, inner: Level) -> Planned<Plan> {
        let (group, diagonal) = with_sum(group, outer, inner);
        let levels = [Level { order: Order::Staggered, ..outer }.jammed(STAGGERED_ROWS), diagonal];
        Ok(self.inside(&group, &levels, Stage::Lockstep)?.under(&levels))
    }

    /// The same with each row in a lane. Packing shears the panel of rows to match.
    fn staggered_lanes(&mut self, group: &Group, outer: Level, inner: Level) -> Planned<Plan> {
        let (group, diagonal) = with_sum(group, outer, inner);
        let lanes = self.lanes(&group);
        let copies = (STAGGERED_LANES / lanes).clamp(1, 4);
        let rows =
            Level::new(outer.row, Order::Free).annotated(Annotation::Vector { lanes, copies });
        let body = self.inside(&group, &[diagonal, rows], Stage::Lockstep)?;
        Ok(body.under(&[
            outer.tiled(rows.block().into()),
            diagonal.tiled(STAGGERED_STEPS),
            diagonal,
            rows,
        ]))
    }

    /// Antidiagonals in order; the instances within one are then independent.
    fn wavefront(&mut self, group: &Group, outer: Level, inner: Level) -> Planned<Plan> {
        let (group, diagonal) = with_sum(group, outer, inner);
        Ok(self.inside(&group, &[diagonal], Stage::Registers)?.under(&[diagonal]))
    }

    /// The group with the row `outer - inner` and a loop over it, if no edge runs against that row;
    /// or else `outer` itself. That undoes a source's order by antidiagonals.
    fn across(&self, group: &Group, outer: Level, inner: Level) -> Planned<(Group, Level)> {
        let mut group = group.clone();
        let row = group.add_row(|_, piece| piece.rows[outer.row].plus(&piece.rows[inner.row], -1));
        let is_legal = !group.has_distance(row, -1, self.budget)?;
        Ok((group, if is_legal { Level::new(row, Order::Chained) } else { outer }))
    }

    /// Strips of `inner`, which stay in the cache while `outer` moves along them.
    fn strips(&mut self, group: &Group, outer: Level, inner: Level) -> Planned<Plan> {
        let (group, diagonal) = with_sum(group, outer, inner);
        let mut candidates = Vec::new();
        for (across, along) in [(inner, outer), (outer, diagonal)] {
            let mut group = group.clone();
            group.path.push(across.tiled(STRIP));
            let body = self.inside(&group, &[along], Stage::Registers)?;
            candidates.push(body.under(&[across.tiled(STRIP), along]));
        }
        self.cheapest(&group, candidates)
    }

    /// Where a loop overwrites the one element that all its iterations read, its iterations before,
    /// at and after that element are parallel in turn.
    fn split_at_pivot(&mut self, group: &Group) -> Planned<Option<Plan>> {
        let Some(pivot) = self.pivot(group)? else { return Ok(None) };
        let thirds = |_, piece: &Piece| {
            let space = piece.domain.space();
            if piece.domain.n_dims() != pivot.dims.len() {
                return Ok(piece.unsplit());
            }
            let side = pivot.to_aff(space);
            Ok(vec![
                (side.neg().pos_set(), None),
                (side.zero_set(), Some((pivot.clone(), 1))),
                (side.pos_set(), None),
            ])
        };
        let parts = group.split(thirds, self.budget)?;
        if parts.components().len() == 1 {
            return Ok(None);
        }
        self.plan(&parts, Stage::Caches).map(Some)
    }

    /// A written subscript less a read one that the outer loops fix, if it changes its sign.
    fn pivot(&self, group: &Group) -> Planned<Option<Row>> {
        for (piece, write) in group.accesses().filter(|(_, access)| access.is_write()) {
            let is_fixed = |row: &Row| {
                let mut points = group.path.iter().filter(|level| !level.is_tile());
                points.any(|level| piece.rows[level.row].dims == row.dims)
            };
            for (position, written) in write.subscripts.iter().enumerate() {
                let Some(moving) = Row::of_index(written).filter(|row| !is_fixed(row)) else {
                    continue;
                };
                let others = group.accesses().filter(|(_, other)| other.array == write.array);
                let rows =
                    others.filter_map(|(_, other)| Row::of_index(&other.subscripts[position]));
                for fixed in rows.filter(is_fixed) {
                    let pivot = moving.plus(&fixed, -1);
                    if self.changes_sign(&pivot, &piece.domain)? {
                        return Ok(Some(pivot));
                    }
                }
            }
        }
        Ok(None)
    }

    fn changes_sign(&self, row: &Row, domain: &Set) -> Planned<bool> {
        let value = row.to_aff(domain.space());
        Ok(!domain.is_disjoint(&value.pos_set(), self.budget)?
            && !domain.is_disjoint(&value.neg().pos_set(), self.budget)?)
    }
}

/// The group with the row `a + b`, and a loop over it.
pub(super) fn with_sum(group: &Group, a: Level, b: Level) -> (Group, Level) {
    let mut group = group.clone();
    let row = group.add_row(|_, piece| piece.rows[a.row].plus(&piece.rows[b.row], 1));
    (group, Level::new(row, Order::Chained))
}

/// Whether the arrays that the group writes have the counter that `innermost` adds to the band in
/// their last subscript but one, as grids have that are stored by antidiagonals.
pub(super) fn is_stored_across(group: &Group, innermost: Level) -> bool {
    group.pieces.iter().all(|piece| {
        let Some(dim) = piece.rows[innermost.row].last_dim() else {
            return true;
        };
        let mut written = piece.profile.fixed_writes();
        written
            .all(|touch| matches!(&touch.slopes[..], [.., a, b] if a[dim] != 0.0 && b[dim] == 0.0))
    })
}

/// Whether each iteration of the loop writes the same elements again, as a loop over time does.
fn is_repeated(group: &Group, level: Level) -> bool {
    group.pieces.iter().all(|piece| {
        let dims = &piece.rows[level.row].dims;
        let written = piece.profile.fixed_writes();
        let mut slopes =
            written.flat_map(|touch| &touch.slopes).flat_map(|slopes| slopes.iter().zip(dims));
        slopes.all(|(&slope, &coefficient)| coefficient == 0 || slope == 0.0)
    })
}

pub(super) fn is_skewed(group: &Group, levels: &[Level]) -> bool {
    group.pieces.iter().any(|piece| levels.iter().any(|level| piece.rows[level.row].is_skewed()))
}

/// Whether a loop is skewed by the first of the `levels` for one piece, and at another rate for
/// another. Tiles and fronts would then visit the gap between the two, which widens with each step.
fn drifts_apart(group: &Group, levels: &[Level]) -> bool {
    levels[1..].iter().any(|&inner| {
        let rate = |piece: &Piece| {
            let clock = piece.rows[levels[0].row].first_dim()?;
            Some([inner, levels[0]].map(|level| piece.rows[level.row].dims[clock]))
        };
        let mut skewed = group.pieces.iter().filter(|piece| piece.rows[inner.row].is_skewed());
        skewed.find_map(rate).is_some_and(|[shift, tick]| {
            group.pieces.iter().filter_map(rate).any(|own| own[0] * tick != shift * own[1])
        })
    })
}

/// Whether the plan's busiest piece runs in vectors.
fn is_vectorised(plan: &Plan, group: &Group) -> bool {
    let view = View::busiest(plan, &group.path);
    view.vector().is_some_and(|vector| view.axes[vector].level.order == Order::Free)
}
