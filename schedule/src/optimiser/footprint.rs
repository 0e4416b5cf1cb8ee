//! The elements that accesses touch in one iteration of the loops around them, and a compact buffer
//! that holds them.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Aff, Budget, Dim, Int, Map, Optimum, PwAff, Result, Set, Space, Tuple};
use motzkin_scop::{Access, Index};

use super::{
    Planned, Stop,
    plan::{Level, Piece},
};
use crate::scheduler::Row;

/// A subscript whose least value is not affine starts at a constant no further than this from zero.
const NEAR_ZERO: i64 = 1024;

/// The loops outside a subtree, reduced to those that determine the rest: for each row, its finest.
pub(super) struct Prefix(Vec<Level>);

/// How a buffer holds a footprint.
pub(super) struct Layout {
    pub subscripts: Vec<Subscript>,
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

    /// Maps each value of the prefix to the elements that the access touches there.
    pub(super) fn footprint(&self, piece: &Piece, access: &Access) -> Result<Map> {
        let functions = self.0.iter().map(|level| Map::from(level.function(piece)));
        let mut graph = Map::from_domain(&piece.domain);
        for function in functions {
            graph = graph.flat_range_product(&function)?;
        }
        for index in &access.subscripts {
            graph = match index {
                Index::Affine(function) => graph.flat_range_product(&function.into())?,
                Index::Piecewise(function) => graph.flat_range_product(&function.into())?,
                Index::Dynamic(_) => graph.add_dims(1),
            };
        }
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
        Ok(Layout { subscripts })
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
                    let extent = PwAff::constant(params.clone(), level.tile.max(most - least + 1));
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

impl Subscript {
    pub(super) fn is_within_tile(&self) -> bool {
        self.moves_with.is_some()
    }

    /// The buffer's subscript for an access of `piece` with the given subscripts.
    pub(super) fn index(&self, piece: &Piece, subscripts: &[Index]) -> Planned<Index> {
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
