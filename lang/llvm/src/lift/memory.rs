//! Addresses, loads and stores.

use hashbrown::{HashMap, HashSet};
use motzkin_ir::{Expr, Place, Scalar, StmtKind};

use super::{
    control::Piece,
    lifter::Lifter,
    stack::Object,
    term::{Node, Sign, Term},
};
use crate::text::{InstructionId, LocalId, Operand, Operation, Typed};

/// The most arrays that an address steps over.
const MAX_ROWS: usize = 32;

/// A load or store, and the operand that is its address.
type Access = (InstructionId, Typed);

#[derive(Default)]
pub(super) struct Memory {
    /// The sizes of the arrays that each address has stepped over.
    rows: HashMap<LocalId, Vec<i64>>,
    /// The pointers that may have left the object that they are computed from.
    pub astray: HashSet<Term>,
    /// Whether some access lacks the natural alignment of its type.
    pub is_misaligned: bool,
}

impl Lifter<'_> {
    /// An instruction that makes or uses an address.
    pub(super) fn access(
        &mut self,
        id: InstructionId,
        operation: &Operation,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let result = self.body.instructions[id].result;
        match *operation {
            Operation::Alloca(..) => {
                return self.stack.objects.contains_key(&result?).then_some(());
            }
            Operation::Address { base, ref indices, offset, ref rows, is_in_bounds } => {
                let parts: Vec<_> = indices
                    .iter()
                    .map(|&(index, stride)| (self.extended(index, Sign::Signed), stride as u64))
                    .collect();
                let (start, bytes) =
                    (self.raw(base), self.terms.sum(Scalar::U64, &parts, offset as u64));
                let address = self.terms.advance(start, bytes, 1);
                self.define(result?, address, out);
                if !is_in_bounds || self.memory.astray.contains(&start) {
                    self.memory.astray.extend([address].into_iter().chain(self.values[result?]));
                }
                let rows = [self.rows(base), rows].concat();
                if (1..=MAX_ROWS).contains(&rows.len()) {
                    self.memory.rows.insert(result?, rows);
                }
            }
            Operation::Load { ty, address, is_aligned, is_never_null } => {
                let value = match self.object(address) {
                    Some(Object::Spill(value)) => {
                        self.values[result?] = Some(self.raw(value));
                        return Some(());
                    }
                    Some(Object::Slot(slot)) => self.read(slot),
                    _ => {
                        let pointer = self.pointer(address, ty, is_aligned)?;
                        self.load(pointer, ty, (id, address))
                    }
                };
                let term = self.hold(result?, value, out);
                if is_never_null {
                    self.never_null(term);
                }
            }
            Operation::Store { value, address, is_aligned } => {
                let term = self.value(value);
                let stmt = match self.object(address) {
                    Some(Object::Spill(_)) => return Some(()),
                    Some(Object::Slot(slot)) => self.assign(slot, term),
                    _ => {
                        let pointer = self.pointer(address, value.ty, is_aligned)?;
                        let place = Place::Memory(self.place(pointer, value.ty, (id, address)));
                        self.stmt(StmtKind::Assign(place, self.plain(term)))
                    }
                };
                out.push(Piece::Plain(stmt));
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn rows(&self, address: Typed) -> &[i64] {
        let Operand::Local(local) = address.operand else { return &[] };
        self.memory.rows.get(&local).map_or(&[], Vec::as_slice)
    }

    fn pointer(&mut self, address: Typed, element: Scalar, is_aligned: bool) -> Option<Term> {
        self.memory.is_misaligned |= !is_aligned;
        (address.ty == Scalar::Pointer && element != Scalar::Bool).then(|| self.value(address))
    }

    /// A load from either of two arrays, which LLVM makes of two loads, is those two again.
    fn load(&mut self, pointer: Term, element: Scalar, access: Access) -> Expr {
        let (base, bytes) = self.terms.base_and_offset(pointer);
        let (condition, a, b) = match self.terms[base].node {
            // One that holds throughout the loop is simply the base.
            Node::Choice(condition, a, b) if self.varies(base) => (condition, a, b),
            _ => return self.place(pointer, element, access).load(element),
        };
        let [a, b] = [a, b].map(|arm| {
            let pointer = self.terms.advance(arm, bytes, 1);
            self.load(pointer, element, access)
        });
        self.plain(condition).select(a, b)
    }

    fn place(&self, pointer: Term, element: Scalar, (id, address): Access) -> Expr {
        let span = self.body.instructions[id].access();
        Expr { span, ..self.element(pointer, element, self.rows(address)) }
    }
}
