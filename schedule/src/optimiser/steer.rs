//! Tiles of the source's own loops, in the sizes that the user asks for.
//!
//! The tile loops move above all point loops, which distributes what is not perfectly nested.
//! Nothing here asks whether that is legal: the checker refuses the plan with the pair it breaks.

use alloc::vec::Vec;

use super::{
    Planned,
    group::Group,
    plan::{Level, Order, Plan},
    search::{Search, Stage},
};

impl Search<'_> {
    /// The group with its loops from `depth` on tiled as the options say.
    pub(super) fn tiled_as_asked(&mut self, group: &Group, depth: usize) -> Planned<Plan> {
        let (source, sizes) = (self.source, &self.options.tile_sizes);
        let is_deep = group.pieces.iter().any(|it| source.place(it.id).loops.len() > depth);
        if !is_deep || sizes.iter().skip(depth).all(|&size| size == 0) {
            return self.plan(group, Stage::Registers);
        }
        let mut parts = Vec::new();
        for (mut part, row) in source.parts(group, depth) {
            let tile = match row.filter(|_| sizes[depth] > 0) {
                Some(row) => {
                    let free = part.is_independent_of(row, self.budget)?;
                    let order = if free { Order::Free } else { Order::Chained };
                    Some(Level::new(row, order).tiled(sizes[depth].into()))
                }
                None => None,
            };
            match tile {
                Some(level) if !level.is_tile() => part.enter(level, self.budget)?,
                _ => part.path.extend(tile),
            }
            parts.push(self.tiled_as_asked(&part, depth + 1)?.under(tile.as_slice()));
        }
        Ok(Plan::sequence(parts))
    }
}
