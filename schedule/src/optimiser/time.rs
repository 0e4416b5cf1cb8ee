//! Tiles in time, for stencils.

use alloc::{vec, vec::Vec};

use super::{
    Planned,
    carried::{is_stored_across, with_sum},
    group::Group,
    plan::{Level, Order, Piece, Plan},
    profile::Touch,
    search::{Search, Stage},
};
use crate::Machine;

/// The steps in time that a tile of a line, of a plane and of an unskewed volume takes.
const LINE_STEPS: i64 = 128;
const PLANE_STEPS: i64 = 24;
const VOLUME_STEPS: i64 = 16;
/// The thickness of the front that moves through a plane, and through a volume.
const FRONT_ROWS: i64 = 4;
const FRONT_PLANES: i64 = 2;
/// The length assumed for the rows of a volume, which are not tiled.
const NOMINAL_ROW: i64 = 256;
/// The width of what one thread takes at a time: tiles of a line, rows of a plane or of a volume.
const SHARED_TILES: i64 = 8;
const SHARED_PLANE_ROWS: i64 = 128;
const SHARED_VOLUME_ROWS: i64 = 32;

/// How many multiples of time a new row may take to become legal.
const MOST_EXTRA_SKEW: i64 = 3;

impl Search<'_> {
    /// Several steps in time on one tile of space, which the band has skewed so that it is legal.
    pub(super) fn time_tiled(&mut self, group: &Group, levels: &[Level]) -> Planned<Plan> {
        let (mut group, time, mut space) = (group.clone(), levels[0], levels[1..].to_vec());
        self.untangle(&mut group, time, &mut space)?;
        if let [.., outer, inner] = &mut space[..]
            && is_stored_across(&group, *inner)
        {
            let (with_diagonal, diagonal) = with_sum(&group, *outer, *inner);
            (group, *inner, *outer) = (with_diagonal, *outer, diagonal);
        }
        let mut tiles = self.cache_tiles(&group, time, &space);
        if self.options.parallel && !group.path.iter().any(|level| level.order == Order::Free) {
            self.add_front(&mut group, time, &space, &mut tiles)?;
        }
        group.path.extend(&tiles);
        Ok(self.inside(&group, &[time], Stage::Registers)?.under(&[time]).under(&tiles))
    }

    /// Tiles that fit a cache, that of time first. The outermost loop of space comes last, in thin
    /// tiles: a front that moves through the cache and brings in each row once.
    fn cache_tiles(&self, group: &Group, time: Level, space: &[Level]) -> Vec<Level> {
        let Machine { l1_bytes, l2_bytes, .. } = self.options.machine;
        let (l1, l2) = (i64::from(l1_bytes), 3 * i64::from(l2_bytes) / 4);
        let point_bytes = point_bytes(group);
        let power_of_two = |size: i64| 1 << size.max(2).ilog2();
        match *space {
            [] => vec![],
            [line] => vec![time.tiled(LINE_STEPS), line.tiled(power_of_two(l1 / point_bytes))],
            [rows, line] => {
                let n_live_rows = PLANE_STEPS * skew(group, time, rows) + FRONT_ROWS;
                let width = power_of_two(l2 / (point_bytes * n_live_rows));
                vec![time.tiled(PLANE_STEPS), line.tiled(width), rows.tiled(FRONT_ROWS)]
            }
            [planes, rows, ..] => {
                let skew = skew(group, time, planes);
                let steps = (VOLUME_STEPS / skew).max(2);
                let n_live_planes = steps * skew + FRONT_PLANES;
                let height = power_of_two(l2 / (point_bytes * NOMINAL_ROW * n_live_planes));
                vec![time.tiled(steps), rows.tiled(height), planes.tiled(FRONT_PLANES)]
            }
        }
    }

    /// Adds to `tiles` a wavefront of larger ones, for threads to share.
    ///
    /// Tiles on one antidiagonal of two permutable rows are independent. With the mirror image of the
    /// skewed row they are diamonds, and all of space starts at once (Bandishti, Pananilath and
    /// Bondhugula, 2012). With time instead, there are only as many as there are tiles in time.
    fn add_front(
        &self,
        group: &mut Group,
        time: Level,
        space: &[Level],
        tiles: &mut Vec<Level>,
    ) -> Planned<()> {
        let shared = match space.len() {
            1 => tiles[1].tiled(SHARED_TILES * tiles[1].tile),
            2 => space[0].tiled(SHARED_PLANE_ROWS),
            _ => tiles[1].tiled(SHARED_VOLUME_ROWS),
        };
        if let Some(mirror) = self.mirrored(group, time, shared)? {
            let front = Level { front: Some((mirror, shared.tile)), ..shared };
            tiles.splice(1..1, [front, Level { row: mirror, order: Order::Free, ..shared }]);
        } else {
            let front = Level { front: Some((time.row, tiles[0].tile)), ..shared };
            tiles.splice(..1, [front, Level { order: Order::Free, ..tiles[0] }]);
        }
        Ok(())
    }

    /// Takes out of each row of space the others that it need not contain, and sorts the rows like the
    /// source's loops.
    fn untangle(&self, group: &mut Group, time: Level, space: &mut [Level]) -> Planned<()> {
        let counters = |group: &Group, row: usize| counters_of_space(group, row, time);
        for (own, other) in (1..space.len()).flat_map(|own| (0..own).map(move |other| (own, other)))
        {
            for extra in 0..MOST_EXTRA_SKEW {
                let row = group.add_row(|_, it| {
                    it.rows[space[own].row]
                        .plus(&it.rows[space[other].row], -1)
                        .plus(&it.rows[time.row], extra)
                });
                if counters(group, row).len() >= counters(group, space[own].row).len() {
                    break;
                } else if !group.has_distance(row, -1, self.budget)? {
                    space[own].row = row;
                    break;
                }
            }
        }
        space.sort_by_key(|level| counters(group, level.row).last().copied());
        Ok(())
    }

    /// A new row that is skewed in time like `space`, but runs the other way, if no edge runs against it.
    fn mirrored(&self, group: &mut Group, time: Level, space: Level) -> Planned<Option<usize>> {
        for extra in 0..MOST_EXTRA_SKEW {
            let mirror = |_, piece: &Piece| {
                let (clock, mut row) = (&piece.rows[time.row], piece.rows[space.row].clone());
                for (coefficient, _) in row.dims.iter_mut().zip(&clock.dims).filter(|it| *it.1 == 0)
                {
                    *coefficient = -*coefficient;
                }
                row.plus(clock, extra)
            };
            let row = group.add_row(mirror);
            if !group.has_distance(row, -1, self.budget)? {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }
}

/// The bytes that all grids together hold for one point.
fn point_bytes(group: &Group) -> i64 {
    let mut grids: Vec<_> = group.pieces.iter().flat_map(|piece| &piece.profile.touches).collect();
    grids.retain(|touch| !touch.placeable);
    grids.sort_by_key(|touch| touch.array);
    grids.dedup_by_key(|touch| touch.array);
    // A subscript such as `t % 2` picks one of two planes.
    let n_planes = |touch: &Touch| if touch.uneven.contains(&true) { 2 } else { 1 };
    grids.iter().map(|touch| n_planes(touch) * i64::from(touch.bytes)).sum::<i64>().max(1)
}

/// How far the loop over `space` shifts with each step in time, but at least 1.
fn skew(group: &Group, time: Level, space: Level) -> i64 {
    let of = |piece: &Piece| Some(piece.rows[space.row].dims[piece.rows[time.row].first_dim()?]);
    group.pieces.iter().filter_map(of).map(i64::abs).fold(1, i64::max)
}

/// The dimensions of the deepest piece that the row depends on, and that time does not.
fn counters_of_space(group: &Group, row: usize, time: Level) -> Vec<usize> {
    let piece = group.pieces.iter().max_by_key(|it| it.domain.n_dims()).expect("there is a piece");
    let (own, clock) = (&piece.rows[row].dims, &piece.rows[time.row].dims);
    (0..own.len()).filter(|&dim| own[dim] != 0 && clock[dim] == 0).collect()
}
