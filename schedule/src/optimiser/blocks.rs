//! Tiles of one loop, with the instances inside split so that most have parallel loops.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Result, Set};

use super::{
    Planned,
    carried::is_skewed,
    group::Group,
    plan::{Level, Order, Piece, Plan, Region},
    search::{Search, Stage},
    view::View,
};
use crate::scheduler::Row;

/// The steps of a factorisation that one block takes.
const LEADING_BLOCK: i64 = 64;
/// The columns of a factorisation that one block finishes.
const FOLLOWING_BLOCK: i64 = 32;
/// The steps in a block whose pivots are copied. Its own rows and columns cost more than the rest.
const PIVOT_BLOCK: i64 = 32;
/// The vectors in one row of a table's panel.
const PANEL_VECTORS: u32 = 4;
/// The size of blocks under `always`.
const TINY_BLOCK: i64 = 4;

impl Search<'_> {
    /// The ways to block a band that is triangular, if it is.
    pub(super) fn triangular(
        &mut self,
        group: &Group,
        levels: &[Level],
    ) -> Planned<Option<Vec<Plan>>> {
        let ranked = if is_skewed(group, levels) { None } else { self.ranked(group, levels)? };
        let Some((leader, followers)) = ranked else { return Ok(None) };
        let mut plans = vec![self.blocked(group, levels, leader, LEADING_BLOCK)?];
        if let Some(&follower) = followers.last() {
            plans.push(self.blocked(group, levels, follower, FOLLOWING_BLOCK)?);
        }
        Ok(Some(plans))
    }

    /// A member that no other falls below, like the pivot of an elimination, and the others, with
    /// those that fewer fall below last.
    fn ranked(&self, group: &Group, levels: &[Level]) -> Planned<Option<(Level, Vec<Level>)>> {
        let mut ranks = Vec::new();
        for &level in levels {
            let mut n_below = 0;
            for other in levels.iter().filter(|other| other.row != level.row) {
                let mut falls_below = false;
                for piece in &group.pieces {
                    let behind = other.function(piece).lt_set(&level.function(piece))?;
                    falls_below = falls_below || !piece.domain.is_disjoint(&behind, self.budget)?;
                }
                n_below += usize::from(falls_below);
            }
            ranks.push((n_below, level));
        }
        ranks.sort_by_key(|(n_below, _)| core::cmp::Reverse(*n_below));
        let leader = ranks.pop().filter(|(n_below, _)| *n_below == 0);
        Ok(leader.map(|(_, leader)| (leader, ranks.into_iter().map(|(_, level)| level).collect())))
    }

    /// Tiles of one member, with each other member split at the tile's ends. What lies before the
    /// tile is finished, and what lies after it cannot feed it, so those parts have parallel loops.
    fn blocked(
        &mut self,
        group: &Group,
        levels: &[Level],
        member: Level,
        size: i64,
    ) -> Planned<Plan> {
        let size = if self.options.always { TINY_BLOCK } else { size };
        let tile = member.tiled(size);
        let mut inner = group.clone();
        inner.untie_initial_values();
        inner.enter(tile, self.budget)?;
        for other in levels.iter().filter(|level| level.row != member.row) {
            let thirds = |_, piece: &Piece| {
                if piece.rows[other.row].is_constant() {
                    return Ok(piece.unsplit());
                }
                let (value, start) = (other.function(piece), tile.function(piece).scale(size));
                let end = start.add_constant(size);
                let within = value.ge_set(&start)?.intersect(&value.lt_set(&end)?)?;
                let window = (piece.rows[other.row].clone(), size);
                Ok(vec![
                    (value.lt_set(&start)?, None),
                    (within, Some(window)),
                    (value.ge_set(&end)?, None),
                ])
            };
            inner = inner.split(thirds, self.budget)?;
        }
        Ok(self.plan(&inner, Stage::Registers)?.under(&[tile]))
    }

    /// Blocks of steps that read copies of their pivots, split by the elements that they touch.
    pub(super) fn blocked_by_elements(
        &mut self,
        group: &Group,
        steps: Level,
    ) -> Planned<Option<Plan>> {
        let writes = |array| group.accesses().any(|(_, it)| it.is_write() && it.array == array);
        let is_pivot_copy = |piece: &&Piece| {
            piece.statement.origin.is_none()
                && !piece.profile.touches[0].placeable
                && writes(piece.profile.touches[0].array)
        };
        let Some(copy) = group.pieces.iter().find(is_pivot_copy) else { return Ok(None) };
        let array = copy.statement.accesses[0].array;
        let own = |piece: usize| {
            let accesses = group.pieces[piece].statement.accesses.iter();
            accesses.filter(|it| it.array == array).max_by_key(|it| it.is_write())
        };
        // A statement that only computes a scalar goes with the one that it is tied to.
        let element = |piece: usize| {
            own(piece).or_else(|| {
                let mut ties = group.edges.iter().filter(|edge| edge.is_tie && edge.sink == piece);
                ties.find_map(|edge| own(edge.source))
            })
        };
        let (mut inner, mut levels) = (group.clone(), vec![steps]);
        for position in 0..self.scop.arrays[array].n_dims {
            let row = inner.add_row(|i, piece| {
                let row = element(i).and_then(|access| Row::of_index(&access.subscripts[position]));
                row.filter(|row| row.dims.len() == piece.domain.n_dims())
                    .unwrap_or(Row::zero(piece.domain.space()))
            });
            levels.push(Level::new(row, Order::Chained));
        }
        self.blocked(&inner, &levels, steps, PIVOT_BLOCK).map(Some)
    }

    /// Panels of a table's `columns`, a row at a time. The terms of an entry that need nothing from the
    /// panel's own row come apart from the others, and are parallel along that row.
    pub(super) fn panels(
        &mut self,
        group: &Group,
        rows: Level,
        columns: Level,
    ) -> Planned<Option<Plan>> {
        let width = if self.options.always {
            TINY_BLOCK
        } else {
            (PANEL_VECTORS * self.lanes(group)).into()
        };
        let levels = [columns.tiled(width), rows];
        let mut inner = group.clone();
        inner.untie_initial_values();
        for level in levels {
            inner.enter(level, self.budget)?;
        }
        let cycles = inner.components();
        let by_readiness = |own: usize, piece: &Piece| {
            let late = fed_within_cycle(&inner, &cycles, own)?;
            if View::free_rank(piece, &inner.path) < 2 {
                return Ok(piece.unsplit());
            }
            self.before_and_in_panel(piece, &late, levels[0])
        };
        let parts = inner.split(by_readiness, self.budget)?;
        if parts.pieces.len() == inner.pieces.len() {
            return Ok(None);
        }
        Ok(Some(self.plan(&parts, Stage::Registers)?.under(&levels)))
    }

    /// Cuts the piece's innermost loop where its `late` instances start, if they lie within a
    /// constant distance of the panel.
    fn before_and_in_panel(&self, piece: &Piece, late: &Set, panel: Level) -> Result<Vec<Region>> {
        let space = piece.domain.space();
        let terms = Row::along(space, space.n_out() - 1, 1);
        let offset = terms.to_aff(space).sub(&panel.function(piece).scale(panel.tile))?;
        let least = late.min_val(&offset, self.budget)?.bounded();
        let most = late.max_val(&offset, self.budget)?.bounded();
        let Some((least, _)) = least.zip(most) else { return Ok(piece.unsplit()) };
        let side = offset.add_constant(-least);
        let (before, within) = (side.neg().pos_set(), side.add_constant(1).pos_set());
        Ok(vec![(before, None), (within, Some((terms, panel.tile)))])
    }
}

/// The instances of the piece `own` that depend on another piece on one of its `cycles`.
fn fed_within_cycle(group: &Group, cycles: &[Vec<usize>], own: usize) -> Result<Set> {
    let is_together = |other| cycles.iter().any(|it| it.contains(&other) && it.contains(&own));
    let mut fed = Set::empty(group.pieces[own].domain.space().clone());
    for edge in &group.edges {
        if edge.sink == own && edge.source != own && !edge.is_tie && is_together(edge.source) {
            fed = fed.union(&edge.relation.range())?;
        }
    }
    Ok(fed)
}
