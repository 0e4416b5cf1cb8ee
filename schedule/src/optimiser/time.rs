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
        let mut arrays: Vec<_> =
            group.pieces.iter().flat_map(|piece| &piece.profile.touches).collect();
        arrays.retain(|touch| !touch.placeable);
        arrays.sort_by_key(|touch| touch.array);
        arrays.dedup_by_key(|touch| touch.array);
        // A subscript such as `t % 2` picks one of two planes.
        let n_planes = |touch: &Touch| if touch.uneven.contains(&true) { 2 } else { 1 };
        let point_bytes =
            arrays.iter().map(|touch| n_planes(touch) * i64::from(touch.bytes)).sum::<i64>().max(1);
        let skew = group.pieces.iter().flat_map(|piece| {
            let along_time = piece.rows[time.row].dims.iter().position(|&c| c != 0);
            along_time.map(|dim| piece.rows[space[0].row].dims[dim].abs())
        });
        let skew = skew.max().unwrap_or(1).max(1);
        let (l1, l2) =
            (i64::from(self.options.machine.l1_bytes), i64::from(self.options.machine.l2_bytes));
        let power_of_two = |size: i64| 1 << size.max(2).ilog2();

        // The outermost loop of space comes last, in thin tiles: a front that moves through the
        // cache and brings in each row once.
        let mut tiles = match space[..] {
            [line] => vec![time.tiled(128), line.tiled(power_of_two(l1 / point_bytes))],
            [rows, line] => {
                let steps = 24;
                let width = power_of_two(3 * l2 / 4 / (point_bytes * (steps * skew + 4)));
                vec![time.tiled(steps), line.tiled(width), rows.tiled(4)]
            }
            [planes, rows, ..] => {
                let steps = (16 / skew).max(2);
                let height =
                    power_of_two(3 * l2 / 4 / (point_bytes * NOMINAL_ROW * (steps * skew + 2)));
                vec![time.tiled(steps), rows.tiled(height), planes.tiled(2)]
            }
            [] => vec![],
        };
        if self.options.parallel && !group.path.iter().any(|level| level.order == Order::Free) {
            let shared = match space.len() {
                1 => tiles[1].tiled(SHARED_TILES * tiles[1].tile),
                2 => space[0].tiled(SHARED_PLANE_ROWS),
                _ => tiles[1].tiled(SHARED_VOLUME_ROWS),
            };
            // Tiles on one antidiagonal of two permutable rows are independent. With the mirror image of the
            // skewed row they are diamonds, and all of space starts at once (Bandishti, Pananilath and
            // Bondhugula, 2012). With time instead, there are only as many as there are tiles in time.
            match self.mirrored(&mut group, time, shared)? {
                Some(mirror) => {
                    let front = Level { front: Some((mirror, shared.tile)), ..shared };
                    tiles
                        .splice(1..1, [front, Level { row: mirror, order: Order::Free, ..shared }]);
                }
                None => {
                    let front = Level { front: Some((time.row, tiles[0].tile)), ..shared };
                    tiles.splice(..1, [front, Level { order: Order::Free, ..tiles[0] }]);
                }
            }
        }
        group.path.extend(&tiles);
        Ok(self.inside(&group, &[time], Stage::Registers)?.under(&[time]).under(&tiles))
    }

    /// Takes out of each row of space the others that it need not contain, and sorts the rows like the
    /// source's loops.
    fn untangle(&self, group: &mut Group, time: Level, space: &mut [Level]) -> Planned<()> {
        let counters = |group: &Group, row: usize| {
            let piece = group
                .pieces
                .iter()
                .max_by_key(|it| it.domain.n_dims())
                .expect("a group has a piece");
            let dims = piece.rows[row].dims.iter().zip(&piece.rows[time.row].dims).enumerate();
            Vec::from_iter(dims.filter(|(_, (own, tick))| **own != 0 && **tick == 0).map(|it| it.0))
        };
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
                row.dims
                    .iter_mut()
                    .zip(&clock.dims)
                    .filter(|(_, tick)| **tick == 0)
                    .for_each(|(c, _)| *c = -*c);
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
