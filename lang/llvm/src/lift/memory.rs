//! Addresses, loads and stores, stack slots, and `memset` and `memcpy` as loops.

use hashbrown::{HashMap, HashSet};
use motzkin_ir::{
    Binary, Block, Compare, Expr, ExprKind, Loop, Place, Scalar, StmtKind, VarId, VarKind,
};

use super::{
    Origin,
    control::Piece,
    function::{Lifter, counter_type},
    term::{Sign, Term},
};
use crate::flow::Tree;
use crate::text::{
    BlockId, Class, Definition, GlobalId, InstructionId, LocalId, Operand, Operation, Typed,
};

/// The most steps from an address back to the pointer that it is computed from.
const MAX_STEPS: usize = 32;

pub(super) struct Memory {
    /// The register that takes the place of each stack slot that is only loaded and stored whole.
    slots: HashMap<LocalId, VarId>,
    /// Those that a cold block loads.
    pub read_when_cold: Vec<VarId>,
    /// The objects whose life is one stretch of one chain of blocks.
    scoped: HashMap<LocalId, VarId>,
    /// For each pointer that addresses are computed from, the type of the first access.
    elements: HashMap<Root, Scalar>,
    /// The sizes of the arrays that each address has stepped over.
    rows: HashMap<LocalId, Vec<i64>>,
    /// The pointers that may have left the object that they are computed from.
    pub astray: HashSet<Term>,
    pub is_aligned: bool,
}

/// A pointer that addresses are computed from.
#[derive(PartialEq, Eq, Hash)]
enum Root {
    Value(LocalId),
    Global(GlobalId),
    /// What is loaded from an address, such as that of a stack slot.
    Content(LocalId),
}

impl Default for Memory {
    fn default() -> Self {
        let (slots, scoped, elements, rows, astray) = Default::default();
        Self { slots, read_when_cold: Vec::new(), scoped, elements, rows, astray, is_aligned: true }
    }
}

/// How a function uses the address of a stack object.
#[derive(Default)]
struct Uses {
    /// Whether for anything but loads and stores of its own type, and marks of its life.
    escapes: bool,
    is_read_when_cold: bool,
    /// The warm instructions that mark the start of its life, and those that mark its end.
    marks: [Vec<InstructionId>; 2],
}

impl Lifter<'_> {
    /// Gives the stack objects their variables, and returns the declarations of those that live
    /// throughout the function.
    pub(super) fn survey_memory(&mut self) -> Block {
        let (body, operations) = (self.body, self.operations);
        for operation in operations.iter().flatten() {
            if let Operation::Load { ty, address, .. }
            | Operation::Store { value: Typed { ty, .. }, address, .. } = operation
            {
                let root = self.root(address.operand);
                root.into_iter()
                    .for_each(|root| _ = self.memory.elements.entry(root).or_insert(*ty));
            }
        }
        let allocas = body.instructions_of(BlockId::new(0)).filter_map(|id| match operations[id] {
            Some(Operation::Alloca(bytes, ty)) => Some((body.instructions[id].result?, bytes, ty)),
            _ => None,
        });
        let allocas: Vec<_> = allocas.collect();
        let uses = self.uses_of(allocas.iter().map(|it| (it.0, it.2)).collect());
        let mut declarations = Block::new();
        for (local, bytes, ty) in allocas {
            let uses = &uses[&local];
            if let Some(ty) = ty.filter(|_| !uses.escapes) {
                let var = self.register(&self.name(local), counter_type(ty), true).0;
                self.origins.insert(var, Origin::Slot(local));
                self.memory.slots.insert(local, var);
                self.memory.read_when_cold.extend(uses.is_read_when_cold.then_some(var));
                declarations.push(StmtKind::Declare(var).into());
                continue;
            }
            let (var, term) = self.register_for(local, Scalar::Pointer, false);
            self.variables[var].kind = VarKind::Local { bytes: Some(bytes.unsigned_abs()) };
            self.never_null(term);
            self.values[local] = Some(term);
            if self.is_one_stretch(&uses.marks) {
                self.memory.scoped.insert(local, var);
            } else {
                declarations.push(StmtKind::Declare(var).into());
            }
        }
        declarations
    }

    /// Whether an instruction does nothing that the loop program must show but, at most, begin the
    /// life of an object.
    pub(super) fn is_mere_hint(&mut self, id: InstructionId, out: &mut Vec<Piece>) -> bool {
        let (text, instruction) = (self.decoder.text, &self.body.instructions[id]);
        let Some(name) = instruction.callee.of(text).strip_prefix(b"@llvm.") else { return false };
        if name.starts_with(b"lifetime.") {
            let Some(&var) =
                self.body.mentions(id).first().and_then(|it| self.memory.scoped.get(&it.local))
            else {
                return true;
            };
            // No region may hold one mark without the other.
            let end = StmtKind::If(Expr::truth(false), Block::new(), Block::new());
            out.push(Piece::Fence(self.stmt(if name.starts_with(b"lifetime.start") {
                StmtKind::Declare(var)
            } else {
                end
            })));
        } else if name == b"assume"
            && let Some(Operation::Call(call)) = &self.operations[id]
            && let [(condition @ Typed { ty: Scalar::Bool, .. }, _)] = call.arguments[..]
        {
            let condition = self.value(condition);
            self.learn(condition);
        }
        [
            &b"lifetime."[..],
            b"assume",
            b"experimental.noalias.scope.decl",
            b"prefetch",
            b"donothing",
        ]
        .iter()
        .any(|it| name.starts_with(it))
    }

    /// An instruction that makes or uses an address.
    pub(super) fn access(
        &mut self,
        operation: &Operation,
        result: Option<LocalId>,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        match *operation {
            Operation::Alloca(..) => {
                let local = result?;
                return (self.memory.slots.contains_key(&local) || self.values[local].is_some())
                    .then_some(());
            }
            Operation::Address { base, ref indices, offset, ref rows, is_in_bounds } => {
                let wide = |this: &mut Self, index| {
                    let index = this.raw(index);
                    this.terms.convert(Sign::Signed, index, Scalar::U64)
                };
                let parts: Vec<_> = indices
                    .iter()
                    .map(|&(index, stride)| (wide(self, index), stride as u64))
                    .collect();
                let (start, bytes) =
                    (self.raw(base), self.terms.sum(Scalar::U64, &parts, offset as u64));
                let address = self.terms.advance(start, bytes, 1);
                self.define(result?, address, out);
                if !is_in_bounds || self.memory.astray.contains(&start) {
                    self.memory.astray.extend([address].into_iter().chain(self.values[result?]));
                }
                let rows = [self.rows(base), rows].concat();
                self.memory.rows.extend(
                    result.zip((!rows.is_empty() && rows.len() <= MAX_STEPS).then_some(rows)),
                );
            }
            Operation::Load { ty, address, is_aligned, is_never_null } => {
                let value = match self.slot(address) {
                    Some(slot) => self.read(slot),
                    None => self.place(address, ty, is_aligned)?.load(ty),
                };
                let term = self.hold(result?, value, out);
                if is_never_null {
                    self.never_null(term);
                }
            }
            Operation::Store { value, address, is_aligned } => {
                let term = self.value(value);
                let stmt = match self.slot(address) {
                    Some(slot) => self.assign(slot, term),
                    None => {
                        let place = Place::Memory(self.place(address, value.ty, is_aligned)?);
                        self.stmt(StmtKind::Assign(place, self.plain(term)))
                    }
                };
                out.push(Piece::Plain(stmt));
            }
            _ => return None,
        }
        Some(())
    }

    /// `memset` with a byte or `memcpy` from an address, as a loop over elements of the type that
    /// the function accesses the target with.
    pub(super) fn fill(
        &mut self,
        target: (Typed, u32),
        source: (Typed, u32),
        length: Typed,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let is_copy = source.0.ty == Scalar::Pointer;
        let element_of =
            |pointer: Typed| self.memory.elements.get(&self.root(pointer.operand)?).copied();
        let known = element_of(target.0).or(is_copy.then(|| element_of(source.0)).flatten());
        let (from, bytes) = (self.value(source.0), self.value(length));
        let byte = self.terms.as_constant(from).filter(|_| !is_copy);
        let fits = |ty: &Scalar| {
            self.terms.as_constant(bytes).is_none_or(|it| it % u64::from(ty.bytes()) == 0)
        };
        let element = known.filter(|ty| {
            *ty != Scalar::Bool
                && fits(ty)
                && (is_copy || byte.and_then(|it| repeated(it, *ty)).is_some())
        });
        let element = element.unwrap_or(Scalar::U8);
        let (counter, index) = self.register("element", Scalar::I64, false);
        let at = |this: &mut Self, (pointer, align): (Typed, u32)| {
            this.memory.is_aligned &= align >= element.bytes();
            let start = this.value(pointer);
            let address = this.terms.advance(start, index, element.bytes().into());
            this.element(address, element, this.rows(pointer))
        };
        let value = match byte {
            _ if is_copy => at(self, source).load(element),
            Some(byte) => repeated(byte, element)?,
            None => self.express(from, Scalar::U8),
        };
        let store = StmtKind::Assign(Place::Memory(at(self, target)), value);
        let (bytes, size) = (
            self.plain(bytes).cast(Scalar::U64),
            Expr::new(ExprKind::Int(element.bytes().into()), Scalar::U64),
        );
        let is_whole = bytes
            .clone()
            .binary(Binary::Rem, size.clone())
            .compare(Compare::Eq, Expr::new(ExprKind::Int(0), Scalar::U64));
        let repeat = Loop {
            head: Block::new(),
            condition: self
                .express(index, Scalar::U64)
                .compare(Compare::Lt, bytes.binary(Binary::Div, size)),
            body: vec![self.stmt(store)],
            latch: vec![self.set(counter, self.read(counter).binary(Binary::Add, Expr::int(1)))],
        };
        out.extend(
            [self.stmt(StmtKind::Expect(is_whole)), self.set(counter, Expr::int(0))]
                .map(Piece::Plain),
        );
        out.push(Piece::Barrier(self.stmt(StmtKind::Loop(repeat))));
        Some(())
    }

    fn slot(&self, address: Typed) -> Option<VarId> {
        let Operand::Local(local) = address.operand else { return None };
        self.memory.slots.get(&local).copied()
    }

    fn rows(&self, address: Typed) -> &[i64] {
        let Operand::Local(local) = address.operand else { return &[] };
        self.memory.rows.get(&local).map_or(&[], Vec::as_slice)
    }

    fn place(&mut self, address: Typed, element: Scalar, is_aligned: bool) -> Option<Expr> {
        self.memory.is_aligned &= is_aligned;
        let pointer = (address.ty == Scalar::Pointer && element != Scalar::Bool)
            .then(|| self.value(address))?;
        Some(Expr { span: self.span, ..self.element(pointer, element, self.rows(address)) })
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
                self.flow
                    .graph
                    .edge(from, self.body.instructions[id].block)
                    .is_some_and(|it| !it.is_back)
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

    fn uses_of(&self, objects: HashMap<LocalId, Option<Scalar>>) -> HashMap<LocalId, Uses> {
        let mut all: HashMap<LocalId, Uses> =
            objects.keys().map(|local| (*local, Uses::default())).collect();
        for (id, instruction) in
            self.body.instructions.iter_enumerated().filter(|_| !objects.is_empty())
        {
            let is_warm = self.flow.graph.is_warm(instruction.block);
            for local in self.body.mentions(id).iter().map(|mention| mention.local) {
                let Some(uses) = all.get_mut(&local) else { continue };
                let is_access = !is_warm && matches!(instruction.class, Class::Load | Class::Store);
                let cold = is_access.then(|| self.decoder.operation(self.body, id)).flatten();
                match cold.as_ref().or(self.operations[id].as_ref()) {
                    _ if instruction
                        .callee
                        .of(self.decoder.text)
                        .starts_with(b"@llvm.lifetime.") =>
                    {
                        let is_end = instruction
                            .callee
                            .of(self.decoder.text)
                            .starts_with(b"@llvm.lifetime.end");
                        uses.marks[usize::from(is_end)].extend(is_warm.then_some(id));
                    }
                    Some(Operation::Load { ty, .. }) if Some(*ty) == objects[&local] => {
                        uses.is_read_when_cold |= !is_warm
                    }
                    Some(Operation::Store { value, .. })
                        if Some(value.ty) == objects[&local]
                            && value.operand != Operand::Local(local) => {}
                    _ => uses.escapes = true,
                }
            }
        }
        all
    }

    /// Whether one start and then one end stand in one chain inside a loop.
    fn is_one_stretch(&self, [starts, ends]: &[Vec<InstructionId>; 2]) -> bool {
        let (&[start], &[end]) = (&starts[..], &ends[..]) else { return false };
        let [first, last] = [start, end].map(|id| self.body.instructions[id].block);
        self.flow.graph.blocks[first].inside.is_some()
            && (first != last || start < end)
            && self.flow.tree.chain(Tree::plain(first)).any(|node| node == Tree::plain(last))
    }
}

/// The value of a type that has one byte throughout, unless that is a NaN or a stray pointer.
fn repeated(byte: u64, ty: Scalar) -> Option<Expr> {
    let bits = byte * 0x0101_0101_0101_0101;
    let real =
        if ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let kind = match ty {
        Scalar::F32 | Scalar::F64 => (!real.is_nan()).then_some(ExprKind::Float(real.to_bits()))?,
        Scalar::Pointer if byte != 0 => return None,
        _ => ExprKind::Int(ty.wrap(bits.into())),
    };
    Some(Expr::new(kind, ty))
}
