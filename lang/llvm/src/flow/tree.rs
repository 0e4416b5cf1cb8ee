//! The blocks of a reducible graph, nested as loops and branches.
//!
//! In the body of one loop, with each inner loop as a single node, the graph has no cycle. Each node
//! hangs below its dominator: as an *arm* if one edge of that leads to it and no other, and else as
//! a *merge*. A child that every path gets to, unless it leaves the loop, is the `next` of a chain.

use std::collections::BTreeSet;

use index_vec::{IndexVec, define_index_type};

use super::{Graph, LoopId};
use crate::text::{BlockId, Body};

define_index_type! {
    /// A block, under its own number, or a whole loop.
    pub(crate) struct NodeId = u32;
}

pub(crate) struct Tree {
    pub nodes: IndexVec<NodeId, Node>,
    /// For each loop, its only exit, if that is tested once in every iteration.
    pub tests: IndexVec<LoopId, Option<(BlockId, BlockId)>>,
}

pub(crate) struct Node {
    /// The block, or the loop's header.
    pub block: BlockId,
    pub repeats: Option<LoopId>,
    pub arms: Vec<NodeId>,
    /// In an order in which edges go forward.
    pub merges: Vec<NodeId>,
    pub next: Option<NodeId>,
    /// The block that control gets to after the node, its arms and its merges, if there is just one.
    pub exit: Option<BlockId>,
}

impl Tree {
    pub fn of(body: &Body, graph: &Graph) -> Self {
        let blocks = body.blocks.indices().map(|block| (block, None));
        let loops = graph.loops.iter_enumerated().map(|(id, it)| (it.header, Some(id)));
        let node = |(block, repeats)| Node {
            block,
            repeats,
            arms: Vec::new(),
            merges: Vec::new(),
            next: None,
            exit: None,
        };
        let nodes = blocks.chain(loops).map(node).collect();
        let mut tree = Self { nodes, tests: graph.loops.iter().map(|_| None).collect() };
        for &block in &graph.order[1..] {
            let dominator = graph.blocks[block].dominator.expect("only the entry has no dominator");
            let around =
                graph.loops_around(dominator).take_while(|it| Some(*it) != graph.level(block));
            let parent = around.last().map_or(Self::plain(dominator), |it| tree.whole(it));
            let child = tree.entered_at(graph, block);
            tree.nodes[parent].merges.push(child);
        }
        // For each node, the blocks outside it and its children that control goes on to.
        let mut targets: IndexVec<NodeId, BTreeSet<BlockId>> =
            tree.nodes.iter().map(|_| BTreeSet::new()).collect();
        for &block in graph.order.iter().rev() {
            let stays = |to: &BlockId| graph.edge(block, *to).is_some_and(|edge| edge.n_left == 0);
            let own = body.blocks[block].successors.iter().copied().filter(stays);
            tree.arrange(graph, Self::plain(block), own.collect(), &mut targets);
            if let Some(id) = graph.headed_by(block) {
                tree.tests[id] = tree
                    .test(graph, id)
                    .filter(|(from, _)| body.blocks[*from].successors.len() == 2);
                let level = graph.loops[id].parent;
                let stays = |to: &BlockId| {
                    graph.level(*to) == level
                        || level.is_some_and(|it| graph.loops[it].header == *to)
                };
                let own = graph.loops[id].exits.iter().map(|exit| exit.1).filter(stays);
                tree.arrange(graph, tree.whole(id), own.collect(), &mut targets);
            }
        }
        tree
    }

    /// The node of a block by itself.
    pub fn plain(block: BlockId) -> NodeId {
        NodeId::new(block.index())
    }

    /// The node that a forward edge into a block leads to.
    pub fn entered_at(&self, graph: &Graph, block: BlockId) -> NodeId {
        graph.headed_by(block).map_or(Self::plain(block), |it| self.whole(it))
    }

    /// A node and those that follow it in its chain.
    pub fn chain(&self, first: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(first), |node| self.nodes[*node].next)
    }

    fn whole(&self, id: LoopId) -> NodeId {
        NodeId::new(self.nodes.len() - self.tests.len() + id.index())
    }

    fn test(&self, graph: &Graph, id: LoopId) -> Option<(BlockId, BlockId)> {
        let [exit] = graph.loops[id].exits[..] else { return None };
        self.chain(Self::plain(graph.loops[id].header))
            .any(|node| node == Self::plain(exit.0))
            .then_some(exit)
    }

    /// Sorts a node's children, given where its own edges go.
    fn arrange(
        &mut self,
        graph: &Graph,
        id: NodeId,
        mut reached: BTreeSet<BlockId>,
        targets: &mut IndexVec<NodeId, BTreeSet<BlockId>>,
    ) {
        let has_arms = self.nodes[id].repeats.is_none_or(|it| self.tests[it].is_some());
        let children = std::mem::take(&mut self.nodes[id].merges);
        let is_arm =
            |child: &NodeId| has_arms && graph.blocks[self.nodes[*child].block].entries.len() == 1;
        let (mut arms, mut merges): (Vec<_>, Vec<_>) = children.into_iter().partition(is_arm);
        // Only the last merge, or an arm that is alone, can be one that every path gets to.
        let is_lone_arm = merges.is_empty() && arms.len() == 1;
        let last = if is_lone_arm { arms.pop() } else { merges.pop() };
        let mut pass = |child: NodeId, reached: &mut BTreeSet<BlockId>| {
            reached.remove(&self.nodes[child].block);
            reached.extend(std::mem::take(&mut targets[child]));
        };
        let only =
            |reached: &BTreeSet<BlockId>| reached.first().copied().filter(|_| reached.len() == 1);
        arms.iter().chain(&merges).for_each(|child| pass(*child, &mut reached));
        let next = last.filter(|last| only(&reached) == Some(self.nodes[*last].block));
        last.into_iter().for_each(|last| pass(last, &mut reached));
        let exit = next.map_or(only(&reached), |next| Some(self.nodes[next].block));
        match next {
            Some(_) => {}
            None if is_lone_arm => arms.extend(last),
            None => merges.extend(last),
        }
        targets[id] = reached;
        self.nodes[id] = Node { arms, merges, next, exit, ..self.nodes[id] };
    }
}
