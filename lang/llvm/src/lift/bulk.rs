//! `memset`, `memcpy` and `memmove` as loops over elements of the type that the function accesses
//! the memory with.

use hashbrown::HashMap;
use motzkin_ir::{
    Binary, Block, Compare, Expr, ExprKind, Loop, LoopOrigin, Place, Scalar, StmtKind,
};

use super::{
    control::Piece,
    lifter::Lifter,
    term::{Content, Sign, Term},
};
use crate::{
    flow::Direction,
    text::{BlockId, Definition, GlobalId, LocalId, Operand, Operation, Typed},
};

/// The most steps from an address back to the pointer that it is computed from.
const MAX_STEPS: usize = 32;

/// For each pointer that addresses are computed from, the type of the first access.
pub(super) type Elements = HashMap<Root, Scalar>;

/// A pointer that addresses are computed from.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Root {
    Value(LocalId),
    Global(GlobalId),
    /// What is loaded from an address, such as that of a stack slot.
    Content(LocalId),
}

/// The operands of one of the three. Each pointer has the alignment that it is said to have.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub target: (Typed, u32),
    /// A byte or a pointer.
    pub source: (Typed, u32),
    pub bytes: Term,
    pub may_overlap: bool,
}

impl Lifter<'_> {
    /// A move goes down just if its target starts within its source.
    pub(super) fn transfer(&mut self, transfer: Transfer, out: &mut Vec<Piece>) {
        let element = self.element_of(transfer);
        let size = self.terms.constant(element.bytes().into(), Scalar::U64);
        let bytes = self.terms.convert(Sign::Unsigned, transfer.bytes, Scalar::U64);
        let [count, rest] =
            [Binary::Div, Binary::Rem].map(|op| self.plain(bytes).binary(op, self.plain(size)));
        let is_whole = rest.compare(Compare::Eq, Expr::new(ExprKind::Int(0), Scalar::U64));
        out.push(Piece::Plain(self.stmt(StmtKind::Expect(is_whole))));

        let (to, from) = (self.value(transfer.target.0), self.value(transfer.source.0));
        let goes_down = match transfer.may_overlap.then(|| self.terms.difference(to, from)) {
            None => self.terms.truth(false),
            Some(Some(distance)) => {
                let zero = self.terms.constant(0, Scalar::U64);
                self.terms.less(Sign::Signed, zero, distance)
            }
            Some(None) => {
                let end = self.terms.advance(from, bytes, 1);
                let [starts_after, starts_before_end] =
                    [(from, to), (to, end)].map(|(a, b)| self.terms.less(Sign::Unsigned, a, b));
                self.terms.and(starts_after, starts_before_end)
            }
        };
        let pass = |this: &mut Self, is_down| this.pass_over(transfer, element, &count, is_down);
        if let Some(goes_down) = self.terms.as_constant(goes_down) {
            out.extend(pass(self, goes_down == 1));
        } else {
            let [down, up] = [pass(self, true), pass(self, false)]
                .map(|pieces| pieces.into_iter().filter_map(Piece::into_stmt).collect());
            out.push(Piece::Barrier(self.stmt(StmtKind::If(self.plain(goes_down), down, up))));
        }
    }

    /// A loop over `count` elements, from the last if `is_down`.
    fn pass_over(
        &mut self,
        Transfer { target, source, .. }: Transfer,
        element: Scalar,
        count: &Expr,
        is_down: bool,
    ) -> Vec<Piece> {
        let (counter, position) = self.register("element", Scalar::I64, Content::Index);
        let (mut pieces, mut index) = (Vec::new(), position);
        if is_down {
            let (var, length) = self.register("length", Scalar::U64, Content::Index);
            pieces.push(Piece::Plain(self.set(var, count.clone())));
            index = self.terms.sum(Scalar::U64, &[(length, 1), (position, u64::MAX)], u64::MAX);
        }
        let at = |this: &mut Self, (pointer, align): (Typed, u32)| {
            this.memory.is_misaligned |= align < element.bytes();
            let start = this.value(pointer);
            let address = this.terms.advance(start, index, element.bytes().into());
            this.element(address, element, this.rows(pointer))
        };
        let from = self.value(source.0);
        let value = match self.terms.as_constant(from).and_then(|it| repeated(it, element)) {
            _ if source.0.ty == Scalar::Pointer => at(self, source).load(element),
            Some(constant) => constant,
            None => self.express(from, Scalar::U8),
        };
        let store = StmtKind::Assign(Place::Memory(at(self, target)), value);
        let repeat = Loop {
            origin: LoopOrigin::Source,
            head: Block::new(),
            condition: self.express(position, Scalar::U64).compare(Compare::Lt, count.clone()),
            body: vec![self.stmt(store)],
            latch: vec![self.set(counter, self.read(counter).binary(Binary::Add, Expr::int(1)))],
        };
        pieces.push(Piece::Plain(self.set(counter, Expr::int(0))));
        pieces.push(Piece::Barrier(self.stmt(StmtKind::Loop(repeat))));
        pieces
    }

    /// A type that the transfer can be made in: bytes, if there is no better.
    fn element_of(&mut self, Transfer { target, source, bytes, .. }: Transfer) -> Scalar {
        let elements = self.elements.take().unwrap_or_else(|| self.survey_elements());
        let is_copy = source.0.ty == Scalar::Pointer;
        let of = |pointer: Typed| elements.get(&self.root(pointer.operand)?).copied();
        let known = of(target.0).or(is_copy.then(|| of(source.0)).flatten());
        self.elements = Some(elements);
        let from = self.value(source.0);
        let fits = |ty: &Scalar| {
            let byte = self.terms.as_constant(from);
            *ty != Scalar::Bool
                && self.terms.as_constant(bytes).is_none_or(|it| it % u64::from(ty.bytes()) == 0)
                && (is_copy || byte.and_then(|it| repeated(it, *ty)).is_some())
        };
        known.filter(fits).unwrap_or(Scalar::U8)
    }

    fn survey_elements(&self) -> Elements {
        let mut elements = Elements::new();
        for operation in self.operations.iter().flatten() {
            if let Operation::Load { ty, address, .. }
            | Operation::Store { value: Typed { ty, .. }, address, .. } = operation
                && let Some(root) = self.root(address.operand)
            {
                elements.entry(root).or_insert(*ty);
            }
        }
        elements
    }

    /// The pointer that an address is most likely computed from.
    fn root(&self, mut operand: Operand) -> Option<Root> {
        for _ in 0..MAX_STEPS {
            let local = match operand {
                Operand::Local(local) => local,
                Operand::Global(id, _) => return Some(Root::Global(id)),
                Operand::Constant(_) => return None,
            };
            let Definition::Instruction(id) = self.body.locals[local].definition else {
                return Some(Root::Value(local));
            };
            let is_earlier = |from: BlockId| {
                let edge = self.flow.graph.edge(from, self.body.instructions[id].block);
                edge.is_some_and(|edge| edge.direction == Direction::Forward)
            };
            operand = match &self.operations[id] {
                Some(Operation::Address { base, .. }) => base.operand,
                Some(Operation::Load {
                    address: Typed { operand: Operand::Local(slot), .. },
                    ..
                }) => return Some(Root::Content(*slot)),
                Some(Operation::Phi(_, incoming)) => incoming.iter().find(|it| is_earlier(it.1))?.0,
                _ => return Some(Root::Value(local)),
            };
        }
        None
    }
}

/// The value of a type that has one byte throughout, unless that is a NaN or a stray pointer.
fn repeated(byte: u64, ty: Scalar) -> Option<Expr> {
    let bits = byte.wrapping_mul(0x0101_0101_0101_0101);
    let real =
        if ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let kind = match ty {
        Scalar::F32 | Scalar::F64 => (!real.is_nan()).then_some(ExprKind::Float(real.to_bits()))?,
        Scalar::Pointer if byte != 0 => return None,
        _ => ExprKind::Int(ty.wrap(bits.into())),
    };
    Some(Expr::new(kind, ty))
}
