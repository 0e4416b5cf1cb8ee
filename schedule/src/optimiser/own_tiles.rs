//! Nests that the source has tiled itself.
//!
//! The cost model takes the trips of all loops for independent, so it would count far too many
//! tiles, and jam them as if they were neighbours. The loops over the tiles therefore stay, with
//! those around them, and the search begins inside.

use alloc::vec::Vec;

use super::{
    Planned,
    group::Group,
    plan::{Level, Order, Piece, Plan},
    search::{Search, Stage},
    view::SHORT,
};

impl Search<'_> {
    /// The cheapest plan that keeps the source's loops over tiles, from `depth` on.
    pub(super) fn within_own_tiles(
        &mut self,
        group: &Group,
        depth: usize,
        stage: Stage,
    ) -> Planned<Plan> {
        let mut parts = self.source.parts(group, depth);
        for (part, row) in &mut parts {
            row.take_if(|_| !self.holds_tiles(part, depth));
        }
        if parts.iter().all(|(_, row)| row.is_none()) {
            return self.plan(group, stage);
        }
        let mut plans = Vec::new();
        for (mut part, row) in parts {
            plans.push(match row {
                Some(row) => {
                    let is_free = !part.carries(row, self.budget)?;
                    let level = Level::new(row, if is_free { Order::Free } else { Order::Chained });
                    part.enter(level, self.budget)?;
                    self.within_own_tiles(&part, depth + 1, stage)?.under(&[level])
                }
                None => self.plan(&part, stage)?,
            });
        }
        Ok(Plan::sequence(plans))
    }

    /// Whether a loop from `depth` on counts tiles that have two loops or more in them.
    fn holds_tiles(&self, group: &Group, depth: usize) -> bool {
        let is_deep = |part: &Group| part.pieces.iter().any(|it| it.domain.n_dims() > depth + 2);
        let moves = |piece: &&Piece| subscripts(piece).any(|slopes| slopes[depth] != 0.0);
        let mut loops = self.source.parts(group, depth).into_iter().map(|(part, _)| part);
        loops.any(|part| {
            is_deep(&part) && {
                let mut moved = part.pieces.iter().filter(moves).peekable();
                moved.peek().is_some() && moved.all(|piece| counts_tiles(piece, depth))
                    || self.holds_tiles(&part, depth + 1)
            }
        })
    }
}

/// The slopes of each subscript of the program's arrays.
fn subscripts(piece: &Piece) -> impl Iterator<Item = &Vec<f64>> {
    piece.profile.touches.iter().filter(|touch| !touch.placeable).flat_map(|touch| &touch.slopes)
}

/// Whether each step of the dimension moves the subscripts as far as a later one does in all its steps.
fn counts_tiles(piece: &Piece, dim: usize) -> bool {
    let is_within = |inner: usize, width: f64| {
        inner > dim && width >= SHORT && subscripts(piece).all(|it| it[dim] == width * it[inner])
    };
    let mut windows = piece.windows.iter();
    windows.any(|(row, width)| row.last_dim().is_some_and(|inner| is_within(inner, *width as f64)))
}
