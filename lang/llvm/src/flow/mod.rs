//! The structure of a control-flow graph.
//!
//! `warmth` sets aside the blocks that only panic or abort, and `graph` finds dominators and natural
//! loops among the rest. `tree` nests the blocks as loops and branches, and `positions` numbers the
//! instructions in that order, so that each region of the tree is an interval.

mod definitions;
mod graph;
mod positions;
mod tree;
mod warmth;

pub(crate) use self::{
    graph::{Direction, Edge, Graph, LoopId},
    positions::{Position, Positions},
    tree::{NodeId, Tree},
};
use crate::{Unread, text::Body};

/// The most blocks in a function.
pub(crate) const MAX_BLOCKS: usize = 20_000;

/// The most branches and loops around a block.
pub(crate) const MAX_DEPTH: usize = 64;

pub(crate) struct Flow {
    pub graph: Graph,
    pub tree: Tree,
    pub positions: Positions,
}

impl Flow {
    pub fn of(text: &[u8], body: &Body) -> Result<Self, Unread> {
        if body.blocks.len() > MAX_BLOCKS {
            return Err(Unread::TooManyBlocks);
        }
        let graph = Graph::of(text, body)?;
        if !definitions::precede_uses(body, &graph) {
            return Err(Unread::UsedTooEarly);
        }
        let tree = Tree::of(body, &graph);
        let positions = Positions::of(body, &graph, &tree)?;
        Ok(Self { graph, tree, positions })
    }
}
