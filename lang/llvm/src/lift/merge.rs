//! Phis. Each edge copies its operands to registers. Where plain branches lead to a merge, a phi also
//! gets a term that chooses by their conditions, as in gated single assignment form.

use motzkin_ir::{Block, Expr, Place, Scalar, Stmt, StmtKind, VarId};

use super::{
    control::Piece,
    function::{Lifter, MAX_TERM},
    term::Term,
};
use crate::{
    flow::Position,
    text::{BlockId, InstructionId, LocalId, Operation, Typed},
};

/// The most edges whose values a phi's term chooses among.
const MAX_GATED: usize = 4;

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
    pub fn values(mut self) -> Vec<Term> {
        let Some(Arrival { values, .. }) = self.edges.pop() else { return Vec::new() };
        let Some(mut registers) = self.registers else { return values };
        // The registers of a term that all edges bring are set before any of them.
        for (position, value) in values.into_iter().enumerate().filter(|_| !self.is_from_loop) {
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

    /// Passes an edge into a warm block. `is_break` if it leaves a loop that has other exits.
    pub(super) fn pass(
        &mut self,
        from: BlockId,
        to: BlockId,
        is_break: bool,
        out: &mut Vec<Piece>,
    ) {
        let (body, operations) = (self.body, self.operations);
        let edge = self.flow.graph.edge(from, to).expect("both blocks are warm");
        let mut values = Vec::new();
        for id in body.phis(to) {
            let mut is_understood = false;
            if let (Some(Operation::Phi(ty, incoming)), Some(_)) =
                (&operations[id], body.instructions[id].result)
            {
                let operand = incoming.iter().find(|it| it.1 == from).map(|it| it.0);
                is_understood = operand.is_some();
                values.push(match operand {
                    Some(operand) => self.value(Typed { ty: *ty, operand }),
                    None => self.terms.constant(0, *ty),
                });
            }
            if !is_understood {
                out.push(Piece::Plain(self.not_understood(id)));
            }
        }
        let mut arrivals = self.arrivals.remove(&(to, edge.is_back)).unwrap_or_default();
        if is_break || !self.flow.graph.is_sole(to, edge) {
            let registers = arrivals.registers.get_or_insert_with(|| self.merge_registers(to));
            for (register, value) in registers.iter().zip(&values) {
                out.extend(
                    self.terms
                        .as_register(*register)
                        .map(|var| Piece::Plain(self.assign(var, *value))),
                );
            }
        }
        arrivals.is_from_loop |= is_break || edge.is_back;
        let is_gated = !is_break && !values.is_empty() && arrivals.edges.len() < MAX_GATED;
        arrivals.edges.push(Arrival { path: is_gated.then(|| self.path.clone()), values });
        self.arrivals.insert((to, edge.is_back), arrivals);
        if let Some(&flag) = self.flags.get(&to).filter(|_| !edge.is_back) {
            out.push(Piece::Plain(self.set(flag, Expr::truth(true))));
        }
    }

    /// The registers that several edges set for the phis of a block.
    fn merge_registers(&mut self, block: BlockId) -> Vec<Term> {
        let is_header = self.flow.graph.headed_by(block).is_some();
        let phis = self.phis(block);
        let register = |(local, ty)| {
            if is_header {
                self.register(&self.name(local), ty, true).1
            } else {
                self.register_for(local, ty, true).1
            }
        };
        phis.into_iter().map(register).collect()
    }

    /// Gives each phi of a merge that all paths from `start` get to a term that chooses among its
    /// operands, if that needs no register from after `start`. Drops its copies from `pieces`.
    pub(super) fn gate<'p>(
        &mut self,
        block: BlockId,
        start: Position,
        pieces: impl Iterator<Item = &'p mut Piece>,
    ) {
        let Some(Arrivals { registers: Some(registers), edges, .. }) =
            self.arrivals.get_mut(&(block, false))
        else {
            return;
        };
        let (terms, n_outer) = (&mut self.terms, self.path.len());
        let taken = |edge: &Arrival| {
            let always = terms.truth(true);
            Some(
                edge.path.as_ref()?[n_outer..]
                    .iter()
                    .fold(always, |all, part| terms.and(all, *part)),
            )
        };
        let Some(conditions) = edges.iter().map(taken).collect::<Option<Vec<_>>>() else { return };
        let (loop_start, mut dropped) =
            (self.loops.last().map_or(Position::MAX, |it| it.start), Vec::new());
        for (position, register) in registers.iter_mut().enumerate() {
            let mut choices =
                conditions.iter().zip(edges.iter().map(|edge| edge.values[position])).rev();
            let Some((_, last)) = choices.next() else { continue };
            let term = choices
                .fold(last, |rest, (condition, value)| terms.choice(*condition, value, rest));
            let entry = &terms[term];
            if entry.birth < start
                && (entry.size == 1
                    || entry.size <= MAX_TERM
                        && entry.data_birth < loop_start
                        && !entry.ty.is_float())
            {
                dropped.extend(terms.as_register(std::mem::replace(register, term)));
            }
        }
        for piece in pieces.filter(|_| !dropped.is_empty()) {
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
