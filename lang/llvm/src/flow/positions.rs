//! The instructions, numbered in the order of the tree.
//!
//! A value that is defined in an interval of the tree is needed after it just if its last use lies
//! beyond. For that, a cold block counts as standing at the last warm one that leads to it, and a
//! phi reads its operand on the edge. Each loop ends in two places that hold no instruction: one for
//! its back edge and one for its exit.

use index_vec::{IndexVec, index_vec};

use super::{Direction, Graph, LoopId, MAX_DEPTH, NodeId, Tree};
use crate::{
    Unread,
    text::{BlockId, Body, Definition, InstructionId, LocalId},
};

/// A place in the order. Arguments stand at zero, before all instructions.
pub(crate) type Position = u32;

pub(crate) struct Positions {
    /// For a warm block, its first instruction; for a cold one, where all of it counts as standing.
    pub starts: IndexVec<BlockId, Position>,
    /// The back edge of each loop.
    pub back_edges: IndexVec<LoopId, Position>,
    /// What follows each node with its arms and merges.
    pub ends: IndexVec<NodeId, Position>,
    pub last_uses: IndexVec<LocalId, Position>,
    next: Position,
}

impl Positions {
    pub fn of(body: &Body, graph: &Graph, tree: &Tree) -> Result<Self, Unread> {
        let mut positions = Self {
            starts: index_vec![0; body.blocks.len()],
            back_edges: index_vec![0; graph.loops.len()],
            ends: index_vec![0; tree.nodes.len()],
            last_uses: index_vec![0; body.locals.len()],
            next: 1,
        };
        positions.number(body, tree, Tree::plain(BlockId::new(0)), 0)?;
        positions.place_cold_blocks(body, graph);
        for id in body.instructions.indices() {
            for (mention, from) in body.uses(id) {
                let position = positions.of_use(body, graph, tree, id, from);
                let last = &mut positions.last_uses[mention.local];
                *last = position.max(*last);
            }
        }
        Ok(positions)
    }

    pub fn of_instruction(&self, body: &Body, graph: &Graph, id: InstructionId) -> Position {
        let block = body.instructions[id].block;
        let offset =
            if graph.is_warm(block) { id.raw() - body.blocks[block].first.raw() } else { 0 };
        self.starts[block] + offset
    }

    pub fn of_definition(&self, body: &Body, graph: &Graph, local: LocalId) -> Position {
        match body.locals[local].definition {
            Definition::Instruction(id) => self.of_instruction(body, graph, id),
            _ => 0,
        }
    }

    /// Where an instruction reads an operand, which for a phi comes `from` a block.
    pub fn of_use(
        &self,
        body: &Body,
        graph: &Graph,
        tree: &Tree,
        id: InstructionId,
        from: Option<BlockId>,
    ) -> Position {
        let Some(from) = from else { return self.of_instruction(body, graph, id) };
        let to = body.instructions[id].block;
        let tested = graph.blocks[from].inside.filter(|it| tree.tests[*it] == Some((from, to)));
        let sole = graph.edge(from, to).filter(|edge| graph.is_sole(to, *edge));
        match (sole.map(|edge| edge.direction), graph.headed_by(to), tested) {
            (Some(Direction::Back), Some(repeated), _) => self.back_edges[repeated],
            (Some(_), ..) => self.starts[to],
            (None, _, Some(left)) => self.back_edges[left] + 1,
            (None, _, None) => self.of_instruction(body, graph, body.blocks[from].terminator),
        }
    }

    fn number(
        &mut self,
        body: &Body,
        tree: &Tree,
        first: NodeId,
        depth: usize,
    ) -> Result<(), Unread> {
        if depth > MAX_DEPTH {
            return Err(Unread::TooDeep);
        }
        for id in tree.chain(first) {
            let node = &tree.nodes[id];
            if let Some(repeated) = node.repeats {
                self.number(body, tree, Tree::plain(node.block), depth + 1)?;
                self.back_edges[repeated] = self.next;
                self.next += 2;
            } else {
                self.starts[node.block] = self.next;
                self.next += body.instructions_of(node.block).count() as Position;
            }
            for child in node.arms.iter().chain(&node.merges) {
                self.number(body, tree, *child, depth + 1)?;
            }
            self.ends[id] = self.next;
        }
        Ok(())
    }

    fn place_cold_blocks(&mut self, body: &Body, graph: &Graph) {
        let mut warm = graph.order.clone();
        warm.sort_by_key(|block| self.starts[*block]);
        for &block in warm.iter().rev() {
            let position = self.of_instruction(body, graph, body.blocks[block].terminator);
            let mut pending = body.blocks[block].successors.clone();
            while let Some(cold) = pending.pop() {
                if self.starts[cold] == 0 {
                    self.starts[cold] = position;
                    pending.extend(&body.blocks[cold].successors);
                }
            }
        }
    }
}
