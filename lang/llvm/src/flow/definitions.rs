//! The rule of SSA form on which the lifter relies: every path to a use passes the definition.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::Graph;
use crate::text::{BlockId, Body, Definition};

/// Whether each value that a warm block uses is defined before that.
pub(super) fn precede_uses(body: &Body, graph: &Graph) -> bool {
    let dominated = dominator_subtrees(graph);
    let mut warm = graph.order.iter().flat_map(|&block| body.instructions_of(block));
    warm.all(|user| {
        body.uses(user).all(|(mention, from)| {
            let Definition::Instruction(definer) = body.locals[mention.local].definition else {
                return true;
            };
            // A phi reads its operand at the end of the block that it comes from.
            let place = from.unwrap_or(body.instructions[user].block);
            match body.instructions[definer].block {
                _ if !graph.is_warm(place) => true,
                home if home == place => from.is_some() || definer < user,
                home => dominated[home].contains(&dominated[place].start),
            }
        })
    })
}

/// For each warm block, the numbers in preorder of those that it dominates, its own first.
fn dominator_subtrees(graph: &Graph) -> IndexVec<BlockId, Range<usize>> {
    let mut sizes: IndexVec<BlockId, usize> = index_vec![1; graph.blocks.len()];
    for &block in graph.order.iter().rev() {
        if let Some(dominator) = graph.blocks[block].dominator {
            sizes[dominator] += sizes[block];
        }
    }
    // A range grows as the block's children are numbered.
    let mut subtrees: IndexVec<BlockId, Range<usize>> = index_vec![0..0; graph.blocks.len()];
    for &block in &graph.order {
        let start = graph.blocks[block].dominator.map_or(0, |dominator| {
            subtrees[dominator].end += sizes[block];
            subtrees[dominator].end - sizes[block]
        });
        subtrees[block] = start..start + 1;
    }
    subtrees
}
