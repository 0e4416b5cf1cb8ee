//! Stack objects. One that is only loaded and stored whole is a variable, as all are in unoptimised
//! code.

use hashbrown::HashMap;
use motzkin_ir::{Block, Expr, Scalar, StmtKind, VarId, VarKind};

use super::{
    Origin,
    control::Piece,
    lifter::{Lifter, counter_type},
    term::Content,
};
use crate::{
    flow::Tree,
    text::{BlockId, Class, Definition, InstructionId, LocalId, Operand, Operation, Typed},
};

#[derive(Default)]
pub(super) struct Stack {
    pub objects: HashMap<LocalId, Object>,
    /// The slots that a cold block loads.
    pub read_when_cold: Vec<VarId>,
    /// Whether the code is as a front end writes it: it spills arguments, and freezes nothing.
    pub is_unoptimised: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Object {
    /// It holds an argument throughout.
    Spill(Typed),
    /// A register takes its place.
    Slot(VarId),
    /// It stays in memory, and its life is one stretch of one chain of blocks.
    Scoped(VarId),
    /// It stays in memory throughout the function.
    Lasting,
}

/// How a function uses the address of a stack object.
#[derive(Default)]
struct Uses {
    /// Its type, if that is a scalar.
    ty: Option<Scalar>,
    /// Whether for anything but loads and stores of that type, and marks of its life.
    escapes: bool,
    is_read_when_cold: bool,
    n_stores: usize,
    /// An argument that the first block stores in it.
    argument: Option<Typed>,
    /// The warm instructions that mark the start of its life.
    starts: Vec<InstructionId>,
    /// Those that mark its end.
    ends: Vec<InstructionId>,
}

impl Lifter<'_> {
    /// Gives the stack objects their variables, and returns the declarations of those that live
    /// throughout the function.
    pub(super) fn survey_stack(&mut self) -> Block {
        let (body, operations) = (self.body, self.operations);
        let allocas = body.instructions_of(BlockId::new(0)).filter_map(|id| match operations[id] {
            Some(Operation::Alloca(bytes, ty)) => Some((body.instructions[id].result?, bytes, ty)),
            _ => None,
        });
        let allocas: Vec<_> = allocas.collect();
        let mut uses =
            allocas.iter().map(|it| (it.0, Uses { ty: it.2, ..Uses::default() })).collect();
        self.find_uses(&mut uses);
        let mut declarations = Block::new();
        for (local, bytes, _) in allocas {
            let uses = &uses[&local];
            let object = match (uses.ty.filter(|_| !uses.escapes), uses.argument) {
                (Some(_), Some(argument)) if uses.n_stores == 1 => Object::Spill(argument),
                (Some(ty), _) => {
                    let var = self.register(&self.name(local), counter_type(ty), Content::Data).0;
                    self.origins.insert(var, Origin::Slot(local));
                    self.stack.read_when_cold.extend(uses.is_read_when_cold.then_some(var));
                    declarations.push(StmtKind::Declare(var).into());
                    Object::Slot(var)
                }
                (None, _) => {
                    let (var, term) = self.register_for(local, Scalar::Pointer, Content::Index);
                    self.variables[var].kind = VarKind::Local { bytes: Some(bytes.unsigned_abs()) };
                    self.never_null(term);
                    self.values[local] = Some(term);
                    if self.is_one_stretch(uses) {
                        Object::Scoped(var)
                    } else {
                        declarations.push(StmtKind::Declare(var).into());
                        Object::Lasting
                    }
                }
            };
            self.stack.objects.insert(local, object);
        }
        let is_variable = |it: &Object| matches!(it, Object::Spill(_) | Object::Slot(_));
        self.stack.is_unoptimised = self.stack.objects.values().any(is_variable)
            && body.instructions.iter().all(|it| it.opcode.of(self.decoder.text) != b"freeze");
        declarations
    }

    /// The stack object that an address names.
    pub(super) fn object(&self, address: Typed) -> Option<Object> {
        let Operand::Local(local) = address.operand else { return None };
        self.stack.objects.get(&local).copied()
    }

    /// A mark of the start or end of an object's life. No region may hold one without the other.
    pub(super) fn mark_life(&mut self, id: InstructionId, is_start: bool, out: &mut Vec<Piece>) {
        let object =
            self.body.mentions(id).first().and_then(|it| self.stack.objects.get(&it.local));
        if let Some(&Object::Scoped(var)) = object {
            let end = StmtKind::If(Expr::truth(false), Block::new(), Block::new());
            out.push(Piece::Fence(self.stmt(if is_start { StmtKind::Declare(var) } else { end })));
        }
    }

    /// The first of the instructions at the end of a block that only set counters and pointers, as
    /// the first clause of a `for` does. The terminator if there are none.
    pub(super) fn initialisers(&self, block: BlockId) -> InstructionId {
        let (mut first, start) =
            (self.body.blocks[block].terminator, self.body.blocks[block].first);
        let is_slot = |address| matches!(self.object(address), Some(Object::Slot(_)));
        let mut has_store = false;
        while first > start {
            match self.operations[first - 1] {
                Some(Operation::Store { value, address, .. })
                    if is_slot(address) && !value.ty.is_float() =>
                {
                    has_store = true
                }
                _ if !has_store => break,
                Some(Operation::Load { address, .. })
                    if matches!(self.object(address), Some(Object::Slot(_) | Object::Spill(_))) => {
                }
                Some(
                    Operation::Address { .. }
                    | Operation::Plain {
                        name: "add" | "sub" | "mul" | "sext" | "zext" | "trunc",
                        ..
                    },
                ) => {}
                _ => break,
            }
            first -= 1;
        }
        first
    }

    fn find_uses(&self, all: &mut HashMap<LocalId, Uses>) {
        if all.is_empty() {
            return;
        }
        let body = self.body;
        let is_argument = |operand| match operand {
            Operand::Local(local) => body.locals[local].definition == Definition::Argument,
            _ => false,
        };
        for (id, instruction) in body.instructions.iter_enumerated() {
            let is_warm = self.flow.graph.is_warm(instruction.block);
            let mark = instruction.life_mark(self.decoder.text);
            for local in body.mentions(id).iter().map(|mention| mention.local) {
                let Some(uses) = all.get_mut(&local) else { continue };
                let is_access = !is_warm && matches!(instruction.class, Class::Load | Class::Store);
                let cold = is_access.then(|| self.decoder.operation(body, id)).flatten();
                match cold.as_ref().or(self.operations[id].as_ref()) {
                    _ if mark.is_some() && !is_warm => {}
                    _ if mark.is_some_and(|it| it.starts_with(b"end")) => uses.ends.push(id),
                    _ if mark.is_some() => uses.starts.push(id),
                    Some(&Operation::Load { ty, .. }) if Some(ty) == uses.ty => {
                        uses.is_read_when_cold |= !is_warm
                    }
                    Some(&Operation::Store { value, .. })
                        if Some(value.ty) == uses.ty && value.operand != Operand::Local(local) =>
                    {
                        uses.n_stores += 1;
                        uses.argument =
                            (instruction.block == 0 && is_argument(value.operand)).then_some(value);
                    }
                    _ => uses.escapes = true,
                }
            }
        }
    }

    /// Whether one start and then one end stand in one chain inside a loop.
    fn is_one_stretch(&self, Uses { starts, ends, .. }: &Uses) -> bool {
        let (&[start], &[end]) = (&starts[..], &ends[..]) else { return false };
        let [first, last] = [start, end].map(|id| self.body.instructions[id].block);
        self.flow.graph.blocks[first].inside.is_some()
            && (first != last || start < end)
            && self.flow.tree.chain(Tree::plain(first)).any(|node| node == Tree::plain(last))
    }
}
