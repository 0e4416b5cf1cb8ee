//! A function as blocks of instructions, of which only the local names are understood.

use index_vec::{IndexVec, define_index_type};
use motzkin_ir::Span;

use super::{Kind, Range, lexer::Token};

define_index_type! {
    /// A name with a `%`: an argument, an instruction's result, a block or a type.
    pub(crate) struct LocalId = u32;
}

define_index_type! {
    /// A basic block. The entry is the first.
    pub(crate) struct BlockId = u32;
}

define_index_type! {
    /// An instruction. Those of a block are consecutive.
    pub(crate) struct InstructionId = u32;
}

#[derive(Default)]
pub(crate) struct Body {
    /// Each with the text of its type and attributes.
    pub parameters: Vec<(LocalId, Range)>,
    pub locals: IndexVec<LocalId, Local>,
    pub blocks: IndexVec<BlockId, Block>,
    pub instructions: IndexVec<InstructionId, Instruction>,
    pub(super) mentions: Vec<Mention>,
}

pub(crate) struct Local {
    pub(super) name: Name,
    pub definition: Definition,
}

#[derive(Clone, Copy)]
pub(super) enum Name {
    Written(Token),
    Implicit(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definition {
    Argument,
    Instruction(InstructionId),
    Block(BlockId),
    /// It is the name of a type.
    Elsewhere,
}

pub(crate) struct Block {
    pub label: LocalId,
    /// The offset after the label.
    pub start: u32,
    pub first: InstructionId,
    pub terminator: InstructionId,
    /// In the terminator's order, with repeats.
    pub successors: Vec<BlockId>,
}

pub(crate) struct Instruction {
    pub text: Range,
    /// The word that names it.
    pub opcode: Range,
    pub class: Class,
    pub result: Option<LocalId>,
    pub block: BlockId,
    /// For a direct call, the callee.
    pub callee: Range,
    pub(super) mentions: std::ops::Range<usize>,
}

impl Instruction {
    /// What follows `@llvm.` in the name of its callee, if it calls an intrinsic and has no result.
    pub fn void_intrinsic<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        self.callee.of(text).strip_prefix(b"@llvm.").filter(|_| self.result.is_none())
    }

    /// What follows `@llvm.lifetime.`, if it marks the start or the end of an object's life.
    pub fn life_mark<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        self.void_intrinsic(text)?.strip_prefix(b"lifetime.")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Phi,
    Alloca,
    Load,
    Store,
    Call,
    Other,
    Branch,
    Invoke,
    Return,
    /// `unreachable` or `resume`.
    Stop,
    /// A terminator of funclets, of computed jumps or of assembly code.
    Exotic,
}

/// A local name in an instruction's operands.
#[derive(Clone, Copy)]
pub(crate) struct Mention {
    pub local: LocalId,
    pub range: Range,
}

impl Instruction {
    /// For a load or store, the span of its address: its text from the opcode on.
    pub fn access(&self) -> Span {
        Range { start: self.opcode.start, ..self.text }.span()
    }
}

impl Body {
    pub fn mentions(&self, instruction: InstructionId) -> &[Mention] {
        &self.mentions[self.instructions[instruction].mentions.clone()]
    }

    pub fn instructions_of(&self, block: BlockId) -> impl Iterator<Item = InstructionId> + use<> {
        let Block { first, terminator, .. } = self.blocks[block];
        (first.index()..=terminator.index()).map(InstructionId::new)
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstructionId> {
        self.instructions_of(block).take_while(|it| self.instructions[*it].class == Class::Phi)
    }

    /// The block that a local is the label of.
    pub fn block(&self, local: LocalId) -> Option<BlockId> {
        if let Definition::Block(block) = self.locals[local].definition {
            Some(block)
        } else {
            None
        }
    }

    /// The values that an instruction reads, each with the block that it comes from if that is a phi.
    pub fn uses(&self, id: InstructionId) -> impl Iterator<Item = (Mention, Option<BlockId>)> {
        let (mentions, is_phi) = (self.mentions(id), self.instructions[id].class == Class::Phi);
        mentions.iter().enumerate().filter_map(move |(position, mention)| {
            let definition = self.locals[mention.local].definition;
            let from = mentions.get(position + 1).filter(|_| is_phi);
            matches!(definition, Definition::Argument | Definition::Instruction(_))
                .then(|| (*mention, from.and_then(|it| self.block(it.local))))
        })
    }

    /// How an operand names a local.
    pub fn spelling(&self, text: &[u8], local: LocalId) -> String {
        match self.locals[local].name {
            Name::Written(Token { kind: Kind::Label, range, .. }) => {
                format!("%{}", Range { end: range.end - 1, ..range }.shown(text))
            }
            Name::Written(token) => token.range.shown(text),
            Name::Implicit(number) => format!("%{number}"),
        }
    }

    /// The first mention of each name that the function does not define.
    pub(super) fn undefined(&self) -> impl Iterator<Item = Token> {
        self.locals.iter().filter_map(|local| match local.name {
            Name::Written(token) if local.definition == Definition::Elsewhere => Some(token),
            _ => None,
        })
    }

    /// The callees for a [`Summary`](super::module::Summary).
    pub(super) fn callees(&self, text: &[u8]) -> Vec<Range> {
        let calls = self.instructions.iter().filter(|it| {
            matches!(it.class, Class::Call | Class::Invoke)
                && self.instructions[self.blocks[it.block].terminator].class != Class::Stop
                && !it.callee.of(text).starts_with(b"@llvm.")
        });
        calls.map(|call| call.callee).collect()
    }

    /// Whether the blocks cannot be put in an order in which all edges go forward.
    pub fn has_cycle(&self) -> bool {
        let mut n_edges_in: IndexVec<BlockId, usize> = self.blocks.iter().map(|_| 0).collect();
        self.blocks.iter().flat_map(|it| &it.successors).for_each(|it| n_edges_in[*it] += 1);
        let mut free: Vec<_> = self.blocks.indices().filter(|it| n_edges_in[*it] == 0).collect();
        while let Some(block) = free.pop() {
            for &successor in &self.blocks[block].successors {
                n_edges_in[successor] -= 1;
                free.extend((n_edges_in[successor] == 0).then_some(successor));
            }
        }
        n_edges_in.iter().any(|n_edges| *n_edges > 0)
    }
}
