//! The elements that accesses touch in one iteration of the loops around them, and a compact buffer
//! that holds them.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{
    Aff, Budget, Dim, Int, Map, MultiAff, Optimum, PwAff, Result, Set, Space, Tuple,
};
use motzkin_scop::{Access, Index};

use super::{
    Planned, Stop,
    plan::{Level, Order, Piece},
};
use crate::scheduler::Row;

/// A subscript whose least value is not affine starts at a constant no further than this from zero.
const NEAR_ZERO: i64 = 1024;

/// From this size on, a buffer is only as long as the part of a tile that is used.
const LONG_TILE: i64 = 256;

/// The loops outside a subtree, reduced to those that determine the rest: for each row, its finest.
pub(super) struct Prefix(Vec<Level>);

/// How a buffer holds a footprint.
#[derive(Default)]
pub(super) struct Layout {
    /// Applies before the subscripts are taken.
    pub shear: Shear,
    pub subscripts: Vec<Subscript>,
}

/// A change of coordinates after which lanes that run along a diagonal move one subscript only.
#[derive(Clone, Default)]
pub(super) struct Shear {
    /// The subscript that grows by one with each lane.
    pub lanes: usize,
    /// The other subscripts that move with the lanes, and their steps.
    pub others: Vec<(usize, i64)>,
}

/// One subscript of a buffer: one of the array's, less the start of the footprint.
pub(super) struct Subscript {
    /// The array's subscript.
    pub position: usize,
    /// A tile loop that the footprint moves with, and its step in each iteration.
    moves_with: Option<(Level, i64)>,
    /// The start of the footprint otherwise, as a row without dimensions.
    start: Row,
    pub extent: PwAff,
}

impl Prefix {
    pub(super) fn of(path: &[Level]) -> Self {
        let mut levels: Vec<Level> =
            path.iter().map(|level| Level { front: None, ..*level }).collect();
        levels.sort_by_key(|level| (level.row, level.tile));
        levels.dedup_by_key(|level| level.row);
        Self(levels)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Maps each instance of the piece to the value of the prefix.
    pub(super) fn values(&self, piece: &Piece) -> Result<Map> {
        let mut functions = self.0.iter().map(|level| Map::from(level.function(piece)));
        functions.try_fold(Map::from_domain(&piece.domain), |graph, function| {
            graph.flat_range_product(&function)
        })
    }

    /// Maps each value of the prefix to the elements that the access touches there.
    pub(super) fn footprint(&self, piece: &Piece, access: &Access) -> Result<Map> {
        let graph = access.append_subscripts(self.values(piece)?)?;
        Ok(Map::from_range(&graph.range()).move_dims(Dim::In(0), Dim::Out(0), self.len()))
    }

    /// The rows that put a statement under the prefix, if its first dimensions are the prefix's.
    pub(super) fn rows(&self, space: &Space) -> Vec<Row> {
        let mut rows = vec![Row::zero(space); self.0.last().map_or(0, |level| level.row + 1)];
        for (dim, level) in self.0.iter().enumerate() {
            rows[level.row] = Row::along(space, dim, level.tile);
        }
        rows
    }

    /// A buffer for the footprint, without the subscripts that the prefix fixes.
    pub(super) fn layout(&self, footprint: &Map, budget: &Budget) -> Planned<Layout> {
        let n_subscripts = footprint.space().n_out();
        let mut subscripts = Vec::new();
        for position in 0..n_subscripts {
            let own = footprint.project_out(Dim::Out(position + 1), n_subscripts - position - 1);
            let own = own.project_out(Dim::Out(0), position);
            if !own.is_single_valued(budget)? {
                subscripts.push(self.subscript(position, &own, budget)?);
            }
        }
        Ok(Layout { shear: Shear::default(), subscripts })
    }

    /// `values` maps the prefix to the values of the subscript.
    fn subscript(&self, position: usize, values: &Map, budget: &Budget) -> Planned<Subscript> {
        let points = values.wrap().flatten();
        let (space, params) = (points.space(), points.space().params_space());
        let bounded = |optimum: Optimum<Int>| optimum.bounded().and_then(|value| value.to_i64());
        let value = Row::along(space, self.len(), 1);
        let constant = |constant| Row { constant, ..Row::zero(&params) };
        for (dim, level) in self.0.iter().enumerate().filter(|(_, level)| level.is_tile()) {
            for step in [level.tile, -level.tile] {
                let offset = value.plus(&Row::along(space, dim, step), -1).to_aff(space);
                let Some(least) = bounded(points.min_val(&offset, budget)?) else { continue };
                let Some(most) = bounded(points.max_val(&offset, budget)?) else { continue };
                if most.saturating_sub(least) < 2 * level.tile {
                    let mut extent =
                        PwAff::constant(params.clone(), level.tile.max(most - least + 1));
                    // A small problem should not pay for mapping a long panel.
                    if level.tile >= LONG_TILE && level.order != Order::Free {
                        let offsets =
                            Map::from(offset.add_constant(-least)).intersect_domain(&points)?;
                        extent =
                            offsets.range().dim_max(0, budget)?.add_constant(1).coalesce(budget)?;
                    }
                    return Ok(Subscript {
                        position,
                        moves_with: Some((*level, step)),
                        start: constant(least),
                        extent,
                    });
                }
            }
        }

        let all: Set = values.range().with_tuple(Tuple::anonymous(1))?;
        let least =
            bounded(all.dim_min_val(Dim::Out(0), budget)?).filter(|least| least.abs() <= NEAR_ZERO);
        let start = match least {
            Some(least) => constant(least),
            None => {
                let least = all.dim_min(0, budget)?.coalesce(budget)?;
                let only = least.pieces().next().filter(|_| least.n_pieces() == 1);
                only.and_then(|(_, value)| Row::of(value)).ok_or(Stop::Unsupported)?
            }
        };
        let extent = all.dim_max(0, budget)?.sub(&start.to_aff(&params).into())?.add_constant(1);
        Ok(Subscript { position, moves_with: None, start, extent: extent.coalesce(budget)? })
    }
}

impl Shear {
    /// The subscripts in the new coordinates if `sign` is 1, and back in the old if it is -1.
    pub(super) fn apply(&self, subscripts: &[Index], sign: i64) -> Planned<Vec<Index>> {
        let mut sheared = subscripts.to_vec();
        for &(position, step) in &self.others {
            let (Index::Affine(own), Index::Affine(lanes)) =
                (&subscripts[position], &subscripts[self.lanes])
            else {
                return Err(Stop::Unsupported);
            };
            sheared[position] = Index::Affine(own.sub(&lanes.scale(sign * step))?);
        }
        Ok(sheared)
    }

    /// A footprint in the new coordinates.
    pub(super) fn footprint(&self, footprint: &Map) -> Result<Map> {
        let space = footprint.space().range();
        let mut back = MultiAff::identity(&space);
        for &(position, step) in &self.others {
            let old =
                Row::along(&space, position, 1).plus(&Row::along(&space, self.lanes, step), 1);
            back = back.with_at(position, &old.to_aff(&space))?;
        }
        footprint.preimage_range_multi_aff(&back)
    }
}

impl Layout {
    /// The buffer's subscripts for an access of `piece` with the given ones.
    pub(super) fn place(&self, piece: &Piece, subscripts: &[Index]) -> Planned<Vec<Index>> {
        let sheared = self.shear.apply(subscripts, 1)?;
        self.subscripts.iter().map(|subscript| subscript.index(piece, &sheared)).collect()
    }
}

impl Subscript {
    /// Pads a subscript within a tile so that the tile's own elements fill whole vectors.
    pub(super) fn align(&mut self, lanes: i64) {
        let extent = self.extent.as_constant().and_then(|extent| extent.to_i64());
        let Some(extent) = extent.filter(|extent| extent % lanes != 0) else { return };
        let padding = self.start.constant.rem_euclid(lanes);
        self.start.constant -= padding;
        self.extent = PwAff::constant(
            self.extent.domain_space(),
            (extent + padding + lanes - 1) / lanes * lanes,
        );
    }

    pub(super) fn is_within_tile(&self) -> bool {
        self.moves_with.is_some()
    }

    fn index(&self, piece: &Piece, subscripts: &[Index]) -> Planned<Index> {
        let space = piece.domain.space();
        let mut start: Aff =
            Row { dims: vec![0; space.n_out()], ..self.start.clone() }.to_aff(space);
        if let Some((level, step)) = self.moves_with {
            start = start.add(&level.function(piece).scale(step))?;
        }
        Ok(match &subscripts[self.position] {
            Index::Affine(function) => Index::Affine(function.sub(&start)?),
            Index::Piecewise(function) => Index::Piecewise(function.sub(&start.into())?),
            Index::Dynamic(_) => return Err(Stop::Unsupported),
        })
    }
}
