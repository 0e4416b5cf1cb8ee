//! Tests for null, which is how Rust marks the `None` of an iterator over references.

use motzkin_ir::Scalar;

use super::{
    lifter::Lifter,
    term::{Node, Term},
};
use crate::text::{Definition, LocalId, Operand, Operation, Typed};

/// The most values that are searched for the origins of a pointer.
const MAX_SEARCHED: usize = 32;

impl Lifter<'_> {
    pub(super) fn never_null(&mut self, register: Term) {
        self.null_tests.insert(register, self.terms.truth(false));
    }

    /// Whether a pointer is null. One that stays within its object is so only if its base is.
    pub(super) fn is_null(&mut self, pointer: Term) -> Term {
        match self.terms[pointer].node {
            _ if let Some(test) = self.null_tests.get(&pointer) => *test,
            Node::Offset(base, _) if !self.memory.astray.contains(&pointer) => self.is_null(base),
            Node::Choice(condition, a, b) => {
                let (a, b) = (self.is_null(a), self.is_null(b));
                self.terms.choice(condition, a, b)
            }
            _ => {
                let null = self.terms.constant(0, Scalar::Pointer);
                self.terms.equal(pointer, null)
            }
        }
    }

    /// The test for a phi of the loop that begins here, if it only walks within the objects of
    /// pointers from before the loop, and all of those have that test.
    pub(super) fn null_test_of_walk(&mut self, phi: LocalId) -> Option<Term> {
        let (body, flow, operations) = (self.body, self.flow, self.operations);
        let (mut seen, mut tests) = (vec![Operand::Local(phi)], Vec::new());
        for position in 0..MAX_SEARCHED {
            let id = match seen.get(position) {
                None => return tests.pop().filter(|last| tests.iter().all(|test| test == last)),
                Some(&Operand::Local(local))
                    if flow.positions.of_definition(body, &flow.graph, local) >= self.position
                        && let Definition::Instruction(id) = body.locals[local].definition =>
                {
                    id
                }
                Some(&operand) => {
                    let pointer = self.raw(Typed { ty: Scalar::Pointer, operand });
                    let test = self.is_null(pointer);
                    tests.push(self.simplify(test));
                    continue;
                }
            };
            let sources: Vec<Operand> = match operations[id].as_ref()? {
                Operation::Address { base, is_in_bounds: true, .. } => vec![base.operand],
                Operation::Phi(_, incoming) => incoming.iter().map(|it| it.0).collect(),
                Operation::Plain { name: "select", operands, .. } => {
                    operands[1..].iter().map(|it| it.operand).collect()
                }
                _ => return None,
            };
            if sources.len() > MAX_SEARCHED {
                return None;
            }
            for source in sources {
                if !seen.contains(&source) {
                    seen.push(source);
                }
            }
        }
        None
    }
}
