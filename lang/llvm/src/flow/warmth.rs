//! Which blocks the loop program shows.
//!
//! A block is *cold* if control can get from it neither to a return nor to a loop, cleanup after an
//! exception aside. The others are *warm*.

use index_vec::{IndexVec, index_vec};

use super::graph::reverse_postorder;
use crate::text::{BlockId, Body, Class};

type Marks = IndexVec<BlockId, bool>;

pub(super) fn warm_blocks(text: &[u8], body: &Body) -> Marks {
    let mut predecessors: IndexVec<BlockId, Vec<BlockId>> =
        index_vec![Vec::new(); body.blocks.len()];
    for (from, block) in body.blocks.iter_enumerated() {
        block.successors.iter().for_each(|to| predecessors[*to].push(from));
    }
    let warm_ways_to = |mut pending: Vec<BlockId>, is_warm: &mut Marks| {
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_warm[block], true) {
                pending.extend(&predecessors[block]);
            }
        }
    };
    let mut is_warm = index_vec![false; body.blocks.len()];
    is_warm[BlockId::new(0)] = true;
    let returns = body.blocks.indices().filter(|block| ending(body, *block) == Class::Return);
    warm_ways_to(returns.collect(), &mut is_warm);
    warm_ways_to(stranded_loops(text, body, &is_warm), &mut is_warm);
    is_warm
}

/// For each loop that leads to no return, its latch, and the exit of that or else those of its
/// header. But a loop that ends in a panic is a copy that was made for a check that fails.
fn stranded_loops(text: &[u8], body: &Body, is_warm: &Marks) -> Vec<BlockId> {
    let panics = |block: &BlockId| {
        let mut callees =
            body.instructions_of(*block).map(|id| body.instructions[id].callee.of(text));
        callees.any(|callee| memchr::memmem::find(callee, b"panicking").is_some())
    };
    let is_normal = |from, position, _| ending(body, from) != Class::Invoke || position == 0;
    let mut is_passed: Marks = index_vec![false; body.blocks.len()];
    let mut blocks = Vec::new();
    for latch in reverse_postorder(body, is_normal) {
        is_passed[latch] = true;
        let successors = &body.blocks[latch].successors;
        for &header in successors {
            if !is_passed[header] || is_warm[latch] || successors.iter().any(panics) {
                continue;
            }
            blocks.push(latch);
            let test = if successors.len() > 1 { latch } else { header };
            if ending(body, test) == Class::Branch {
                blocks.extend(&body.blocks[test].successors);
            }
        }
    }
    blocks
}

fn ending(body: &Body, block: BlockId) -> Class {
    body.instructions[body.blocks[block].terminator].class
}
