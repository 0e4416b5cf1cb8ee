//! `step_by` on a slice's iterator, which skips no elements in its first step and a fixed number in
//! each later one.
//!
//! Its pointer `p` and that number `s` are phis, and neither steps evenly. The element's address
//! `q = p + bytes · s` does, so it takes the place of `p`. That change of variables is right for any
//! two phis; the search only finds those for which it pays.

use motzkin_ir::Scalar;

use super::{lifter::Lifter, recurrence::Phi, term::Content};
use crate::{
    flow::Tree,
    text::{BlockId, Definition, LocalId, Operand, Operation},
};

/// `p` and `s`, by their positions among the phis.
#[derive(Clone, Copy)]
pub(super) struct Skip {
    pub pointer: usize,
    pub count: usize,
    pub bytes: u64,
}

impl Lifter<'_> {
    /// Puts `q` in place of `p` among the phis of a loop that begins here, but for its next value.
    pub(super) fn fold_skip(&mut self, header: BlockId, phis: &mut [Phi]) -> Option<Skip> {
        let locals: Vec<LocalId> = self.phis(header).into_iter().map(|it| it.0).collect();
        let skip = self.find_skip(header, &locals)?;
        let (p, s) = (phis[skip.pointer], phis[skip.count]);
        let (var, term) = self.register("element", Scalar::Pointer, Content::Index);
        self.null_tests.extend(self.null_tests.get(&p.term).copied().map(|test| (term, test)));
        let before_skip = self.terms.advance(term, s.term, skip.bytes.wrapping_neg());
        self.values[locals[skip.pointer]] = Some(before_skip);
        let first = self.terms.advance(p.first, s.first, skip.bytes);
        phis[skip.pointer] = Phi { var, term, first, next: term };
        Some(skip)
    }

    fn find_skip(&self, header: BlockId, phis: &[LocalId]) -> Option<Skip> {
        let (body, flow) = (self.body, self.flow);
        let is_invariant = |operand: Operand| match operand {
            Operand::Local(it) => {
                flow.positions.of_definition(body, &flow.graph, it) < self.position
            }
            _ => true,
        };
        let count = phis.iter().position(|local| {
            let Definition::Instruction(id) = body.locals[*local].definition else { return false };
            matches!(&self.operations[id], Some(Operation::Phi(Scalar::U64, incoming))
                if incoming.iter().all(|it| is_invariant(it.0)))
        })?;
        let blocks = flow.tree.chain(Tree::plain(header)).map(|node| flow.tree.nodes[node].block);
        blocks.flat_map(|block| body.instructions_of(block)).find_map(|id| {
            let Some(Operation::Address { base, indices, is_in_bounds: true, .. }) =
                &self.operations[id]
            else {
                return None;
            };
            let &[(index, bytes)] = &indices[..] else { return None };
            let pointer = phis.iter().position(|it| base.operand == Operand::Local(*it))?;
            let is_skip = index.operand == Operand::Local(phis[count])
                && index.ty == Scalar::U64
                && self.phis(header)[pointer].1 == Scalar::Pointer;
            is_skip.then_some(Skip { pointer, count, bytes: bytes as u64 })
        })
    }
}
