//! Dominators and natural loops.
//!
//! Cold blocks are left out, so an edge into one is a side exit. Dominators are found as by Cooper,
//! Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use index_vec::{IndexVec, define_index_type, index_vec};

use super::warmth::warm_blocks;
use crate::{
    Unread,
    text::{BlockId, Body},
};

define_index_type! {
    /// A natural loop. Inner loops come before those around them.
    pub(crate) struct LoopId = u32;
}

pub(crate) struct Graph {
    /// The warm blocks, in reverse postorder.
    pub order: Vec<BlockId>,
    pub blocks: IndexVec<BlockId, Vertex>,
    pub loops: IndexVec<LoopId, Loop>,
}

#[derive(Clone, Default)]
pub(crate) struct Vertex {
    /// Its place in `order`; `None` if it is cold or cannot be reached.
    rank: Option<usize>,
    /// The sources of the edges into a warm block, with repeats, but for back edges.
    pub entries: Vec<BlockId>,
    /// The sources of the back edges.
    pub latches: Vec<BlockId>,
    pub dominator: Option<BlockId>,
    /// The innermost loop that holds it.
    pub inside: Option<LoopId>,
}

pub(crate) struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// The edges that leave it for warm blocks.
    pub exits: Vec<(BlockId, BlockId)>,
}

/// An edge into a warm block.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// How many loops it leaves.
    pub n_left: usize,
    pub direction: Direction,
}

/// Where an edge goes once it has left its loops.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Forward,
    /// To the header of the loop that it is in.
    Back,
}

impl Vertex {
    /// The sources of the edges that come in one direction.
    pub fn sources(&self, direction: Direction) -> &[BlockId] {
        match direction {
            Direction::Forward => &self.entries,
            Direction::Back => &self.latches,
        }
    }
}

impl Graph {
    pub fn of(text: &[u8], body: &Body) -> Result<Self, Unread> {
        let is_warm = warm_blocks(text, body);
        let order = reverse_postorder(body, |_, _, to| is_warm[to]);
        let mut blocks: IndexVec<BlockId, Vertex> =
            index_vec![Vertex::default(); body.blocks.len()];
        order.iter().enumerate().for_each(|(rank, block)| blocks[*block].rank = Some(rank));
        for &from in &order {
            for &to in body.blocks[from].successors.iter().filter(|to| is_warm[**to]) {
                let is_back = blocks[to].rank <= blocks[from].rank;
                let Vertex { entries, latches, .. } = &mut blocks[to];
                if is_back { latches.push(from) } else { entries.push(from) }
            }
        }
        let mut graph = Self { order, blocks, loops: IndexVec::new() };
        graph.find_dominators();
        graph.find_loops()?;
        for position in 0..graph.order.len() {
            let from = graph.order[position];
            for &to in &body.blocks[from].successors {
                let n_left = graph.edge(from, to).map_or(0, |edge| edge.n_left);
                let left: Vec<_> = graph.loops_around(from).take(n_left).collect();
                left.into_iter().for_each(|it| graph.loops[it].exits.push((from, to)));
            }
        }
        Ok(graph)
    }

    pub fn is_warm(&self, block: BlockId) -> bool {
        self.blocks[block].rank.is_some()
    }

    /// The loops that hold a block, from the innermost.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.blocks[block].inside, |it| self.loops[*it].parent)
    }

    /// The loop whose header a block is.
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.blocks[block].inside.filter(|it| self.loops[*it].header == block)
    }

    /// The loop in whose body a block stands, or stands for its own loop.
    pub fn level(&self, block: BlockId) -> Option<LoopId> {
        self.headed_by(block).map_or(self.blocks[block].inside, |it| self.loops[it].parent)
    }

    /// What kind of edge joins a warm block to a successor; `None` for a side exit.
    pub fn edge(&self, from: BlockId, to: BlockId) -> Option<Edge> {
        let (direction, level) = if self.blocks[to].rank? <= self.blocks[from].rank? {
            (Direction::Back, self.blocks[to].inside)
        } else {
            (Direction::Forward, self.level(to))
        };
        let n_left = self.loops_around(from).take_while(|it| Some(*it) != level).count();
        Some(Edge { n_left, direction })
    }

    /// Whether no other edge of the same direction goes where this one does.
    pub fn is_sole(&self, to: BlockId, edge: Edge) -> bool {
        self.blocks[to].sources(edge.direction).len() == 1
    }

    /// Back edges change nothing if the graph is reducible, so one pass will do.
    fn find_dominators(&mut self) {
        for &block in &self.order {
            let blocks = &self.blocks;
            let dominator = blocks[block].entries.iter().copied().reduce(|mut a, mut b| {
                while a != b {
                    let later = if blocks[a].rank > blocks[b].rank { &mut a } else { &mut b };
                    *later = blocks[*later].dominator.expect("only the entry has no dominator");
                }
                a
            });
            self.blocks[block].dominator = dominator;
        }
    }

    /// Walks back from the latches of each header. A walk that gets past it shows another way in.
    fn find_loops(&mut self) -> Result<(), Unread> {
        for &header in self.order.iter().rev() {
            let mut pending = self.blocks[header].latches.clone();
            if pending.is_empty() {
                continue;
            }
            let id = self.loops.push(Loop { header, parent: None, exits: Vec::new() });
            self.blocks[header].inside = Some(id);
            while let Some(block) = pending.pop() {
                if self.blocks[block].rank < self.blocks[header].rank {
                    return Err(Unread::Irreducible);
                }
                let outermost = self.loops_around(block).enumerate().last();
                let entered = match outermost {
                    Some((depth, _)) if depth > super::MAX_DEPTH => return Err(Unread::TooDeep),
                    Some((_, inner)) if inner == id => continue,
                    Some((_, inner)) => {
                        self.loops[inner].parent = Some(id);
                        self.loops[inner].header
                    }
                    None => {
                        self.blocks[block].inside = Some(id);
                        block
                    }
                };
                pending.extend(&self.blocks[entered].entries);
            }
        }
        Ok(())
    }
}

/// The blocks that can be reached along the edges that `is_taken`, which is given their source,
/// their position among its successors, and their target.
pub(super) fn reverse_postorder(
    body: &Body,
    is_taken: impl Fn(BlockId, usize, BlockId) -> bool,
) -> Vec<BlockId> {
    let mut is_seen: IndexVec<BlockId, bool> = index_vec![false; body.blocks.len()];
    let (mut path, mut order) = (vec![(BlockId::new(0), 0)], Vec::new());
    while let Some((block, n_done)) = path.pop() {
        // The last successor comes first, so that the first one ends up first.
        let successors = &body.blocks[block].successors;
        let Some(position) = successors.len().checked_sub(n_done + 1) else {
            order.push(block);
            continue;
        };
        path.push((block, n_done + 1));
        let to = successors[position];
        if is_taken(block, position, to) && !std::mem::replace(&mut is_seen[to], true) {
            path.push((to, 0));
        }
    }
    order.reverse();
    order
}
