//! Phis. Each edge copies its operands to registers. Where plain branches lead to a merge, a phi also
//! gets a term that chooses by their conditions, as in gated single assignment form.

use motzkin_ir::{Block, Expr, Place, Scalar, Stmt, StmtKind, VarId};

use super::{
    control::Piece,
    lifter::{Lifter, MAX_TERM},
    term::{Content, Entry, Term},
};
use crate::{
    flow::{Direction, Position},
    text::{BlockId, InstructionId, LocalId, Operation, Typed},
};

/// The most edges whose values a phi's term chooses among.
const MAX_GATED: usize = 4;

/// How the loop program takes an edge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passage {
    Plain,
    /// By a `Break`, since it leaves a loop that has other exits.
    Break,
}

/// The edges into a block that have been passed.
#[derive(Default)]
pub(super) struct Arrivals {
    /// For each phi, the register that the edges set, unless there is only one edge.
    pub registers: Option<Vec<Term>>,
    edges: Vec<Arrival>,
    /// Whether an edge comes from the middle of a loop, or goes back.
    is_from_loop: bool,
}

struct Arrival {
    /// The conditions under which control takes the edge, where those are known.
    path: Option<Vec<Term>>,
    /// For each phi.
    values: Vec<Term>,
}

impl Arrivals {
    /// The value of each phi.
    fn values(mut self) -> Vec<Term> {
        let Some(Arrival { values, .. }) = self.edges.pop() else { return Vec::new() };
        let Some(mut registers) = self.registers else { return values };
        if self.is_from_loop {
            return registers;
        }
        // The registers of a term that all edges bring are set before any of them.
        for (position, value) in values.into_iter().enumerate() {
            if self.edges.iter().all(|edge| edge.values[position] == value) {
                registers[position] = value;
            }
        }
        registers
    }
}

impl Lifter<'_> {
    /// The phis of a block that are understood, each with its type.
    pub(super) fn phis(&self, block: BlockId) -> Vec<(LocalId, Scalar)> {
        let typed = |id: InstructionId| match self.operations[id] {
            Some(Operation::Phi(ty, _)) => Some((self.body.instructions[id].result?, ty)),
            _ => None,
        };
        self.body.phis(block).filter_map(typed).collect()
    }

    /// The value of each phi of a block, once all edges in a direction have been passed.
    pub(super) fn take_arrivals(&mut self, block: BlockId, direction: Direction) -> Vec<Term> {
        self.arrivals.remove(&(block, direction)).unwrap_or_default().values()
    }

    /// Passes an edge into a warm block.
    pub(super) fn pass(
        &mut self,
        from: BlockId,
        to: BlockId,
        passage: Passage,
        out: &mut Vec<Piece>,
    ) {
        let edge = self.flow.graph.edge(from, to).expect("both blocks are warm");
        let (is_break, is_back) = (passage == Passage::Break, edge.direction == Direction::Back);
        let values = self.operands(from, to, out);
        let mut arrivals = self.arrivals.remove(&(to, edge.direction)).unwrap_or_default();
        if is_break || !self.flow.graph.is_sole(to, edge) {
            let registers = arrivals.registers.get_or_insert_with(|| self.merge_registers(to));
            for (register, value) in registers.iter().zip(&values) {
                if let Some(var) = self.terms.as_register(*register) {
                    out.push(Piece::Plain(self.assign(var, *value)));
                }
            }
        }
        arrivals.is_from_loop |= is_break || is_back;
        let is_gated = !is_break && !values.is_empty() && arrivals.edges.len() < MAX_GATED;
        arrivals.edges.push(Arrival { path: is_gated.then(|| self.path.clone()), values });
        self.arrivals.insert((to, edge.direction), arrivals);
        if !is_back && let Some(&flag) = self.flags.get(&to) {
            out.push(Piece::Plain(self.set(flag, Expr::truth(true))));
        }
    }

    /// What an edge brings to each of the [`phis`](Self::phis). Any other phi makes it opaque.
    fn operands(&mut self, from: BlockId, to: BlockId, out: &mut Vec<Piece>) -> Vec<Term> {
        let (body, operations, mut values) = (self.body, self.operations, Vec::new());
        for id in body.phis(to) {
            if let (Some(Operation::Phi(ty, incoming)), Some(_)) =
                (&operations[id], body.instructions[id].result)
            {
                if let Some(&(operand, _)) = incoming.iter().find(|it| it.1 == from) {
                    values.push(self.value(Typed { ty: *ty, operand }));
                    continue;
                }
                values.push(self.terms.constant(0, *ty));
            }
            out.push(Piece::Plain(self.not_understood(id)));
        }
        values
    }

    /// The registers that several edges set for the phis of a block.
    fn merge_registers(&mut self, block: BlockId) -> Vec<Term> {
        let is_header = self.flow.graph.headed_by(block).is_some();
        let phis = self.phis(block);
        let register = |(local, ty)| {
            if is_header {
                self.register(&self.name(local), ty, Content::Data).1
            } else {
                self.register_for(local, ty, Content::Data).1
            }
        };
        phis.into_iter().map(register).collect()
    }

    /// Gives each phi of a merge that all paths from `start` get to a term that chooses among its
    /// operands, if that needs no register from after `start`. Drops its copies from `pieces`.
    pub(super) fn gate(&mut self, block: BlockId, start: Position, pieces: &mut [Piece]) {
        let Some(Arrivals { registers: Some(registers), edges, .. }) =
            self.arrivals.get_mut(&(block, Direction::Forward))
        else {
            return;
        };
        let (terms, n_outer) = (&mut self.terms, self.path.len());
        let taken = |edge: &Arrival| {
            let (always, path) = (terms.truth(true), &edge.path.as_ref()?[n_outer..]);
            Some(path.iter().fold(always, |all, part| terms.and(all, *part)))
        };
        let Some(conditions) = edges.iter().map(taken).collect::<Option<Vec<_>>>() else { return };
        let loop_start = self.loops.last().map_or(Position::MAX, |it| it.start);
        let mut dropped = Vec::new();
        for (position, register) in registers.iter_mut().enumerate() {
            let mut choices =
                conditions.iter().zip(edges.iter().map(|edge| edge.values[position])).rev();
            let Some((_, last)) = choices.next() else { continue };
            let term = choices
                .fold(last, |rest, (condition, value)| terms.choice(*condition, value, rest));
            let Entry { ty, size, birth, data_birth, .. } = terms[term];
            let is_index = size <= MAX_TERM && data_birth < loop_start && !ty.is_float();
            if birth < start && (size == 1 || is_index) {
                dropped.extend(terms.as_register(std::mem::replace(register, term)));
            }
        }
        if dropped.is_empty() {
            return;
        }
        for piece in pieces {
            if let Piece::Plain(stmt) = piece {
                drop_copies(stmt, &dropped);
            }
        }
    }
}

/// Removes the assignments to some registers from the arms of a branch.
fn drop_copies(stmt: &mut Stmt, registers: &[VarId]) {
    let clean = |block: &mut Block| {
        block.iter_mut().for_each(|inner| drop_copies(inner, registers));
        block.retain(|inner| match &inner.kind {
            StmtKind::Assign(Place::Var(var), _) => !registers.contains(var),
            _ => !is_idle(inner),
        });
    };
    stmt.blocks_mut().into_iter().for_each(clean);
}

pub(super) fn is_idle(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::If(_, then, otherwise) if then.is_empty() && otherwise.is_empty())
}
