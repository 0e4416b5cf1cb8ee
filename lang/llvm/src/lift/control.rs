//! Chains of nodes as statements, with a fragment for each node that holds a loop or call.

use motzkin_ir::{Expr, Scalar, Stmt, StmtKind};

use super::{
    lifter::Lifter,
    merge::is_idle,
    site::Point,
    term::{Content, Node, Sign, Term},
};
use crate::{
    flow::{Direction, NodeId, Position},
    text::{Class, InstructionId},
};

/// A part of a chain.
pub(super) enum Piece {
    /// A statement that holds no loop or call.
    Plain(Stmt),
    /// A fragment that does.
    Nest(Stmt),
    /// A statement that holds a loop or call and is no fragment, so that regions end at it.
    Barrier(Stmt),
    /// Another statement at which they end.
    Fence(Stmt),
    /// The place where a loop with one exit is left, unless the condition holds.
    Test(Term),
}

/// Where a node begins, and what stands between there and its loop.
struct Prelude {
    /// `None` if there are several ways in.
    entry: Option<Point>,
    start: Position,
    pieces: Vec<Piece>,
}

impl Piece {
    pub fn into_stmt(self) -> Option<Stmt> {
        match self {
            Self::Plain(stmt) | Self::Nest(stmt) | Self::Barrier(stmt) | Self::Fence(stmt) => {
                Some(stmt)
            }
            Self::Test(_) => None,
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Plain(_) | Self::Fence(_) | Self::Test(_))
    }
}

impl Lifter<'_> {
    /// What is learnt in a chain is forgotten after it.
    pub(super) fn chain(&mut self, first: NodeId) -> Vec<Piece> {
        let (flow, mark, n_defined, mut out) =
            (self.flow, self.facts.mark(), self.defined.len(), Vec::new());
        let mut prelude = None;
        for node in flow.tree.chain(first) {
            prelude = self.step(node, prelude, n_defined, &mut out);
        }
        self.facts.forget(mark);
        out
    }

    /// A node with its arms and merges. Values from `n_defined` on are those of its chain. Returns
    /// what belongs to the loop that comes next.
    fn step(
        &mut self,
        id: NodeId,
        prelude: Option<Prelude>,
        n_defined: usize,
        out: &mut Vec<Piece>,
    ) -> Option<Prelude> {
        let (flow, body) = (self.flow, self.body);
        let (node, block) = (&flow.tree.nodes[id], &body.blocks[flow.tree.nodes[id].block]);
        if node.repeats.is_some() {
            self.visit(block.first);
            let entry = match flow.graph.blocks[node.block].entries[..] {
                [from] => Some(Point::Edge(from, node.block)),
                _ => None,
            };
            let prelude = prelude.unwrap_or_else(|| self.prelude(entry));
            self.branching(id, prelude, n_defined, out);
            return None;
        }
        if flow.graph.headed_by(node.block).is_none() {
            let values = self.take_arrivals(node.block, Direction::Forward);
            for ((local, _), value) in self.phis(node.block).into_iter().zip(values) {
                self.values[local] = Some(value);
            }
        }
        let enters_loop = node.next.map(|it| &flow.tree.nodes[it]).is_some_and(|next| {
            next.repeats.is_some()
                && block.successors == [next.block]
                && flow.graph.blocks[next.block].entries == [node.block]
        });
        let tail = if enters_loop { self.initialisers(node.block) } else { block.terminator };
        self.instructions(block.first, tail, n_defined, out);
        self.visit(tail);
        let mut prelude =
            (tail < block.terminator).then(|| self.prelude(Some(Point::Before(tail))));
        let out = prelude.as_mut().map_or(out, |it| &mut it.pieces);
        self.instructions(tail, block.terminator, n_defined, out);
        self.visit(block.terminator);
        self.branching(id, self.prelude(Some(Point::Before(block.terminator))), n_defined, out);
        prelude
    }

    fn prelude(&self, entry: Option<Point>) -> Prelude {
        Prelude { entry, start: self.position, pieces: Vec::new() }
    }

    /// The instructions from `first` to before `end`.
    fn instructions(
        &mut self,
        first: InstructionId,
        end: InstructionId,
        n_defined: usize,
        out: &mut Vec<Piece>,
    ) {
        let body = self.body;
        for id in (first.index()..end.index()).map(InstructionId::new) {
            self.visit(id);
            self.defined.extend(body.instructions[id].result);
            if body.instructions[id].class != Class::Phi {
                let n_before = out.len();
                self.instruction(id, out);
                if !out[n_before..].iter().all(Piece::is_plain) {
                    let own = out.split_off(n_before);
                    out.push(self.lone_nest(id, own, n_defined));
                }
            }
        }
    }

    /// A loop or terminator with the arms and merges that hang below it.
    fn branching(&mut self, id: NodeId, prelude: Prelude, n_defined: usize, out: &mut Vec<Piece>) {
        let (flow, Prelude { entry, start, pieces: mut own }) = (self.flow, prelude);
        let node = &flow.tree.nodes[id];
        for merge in &node.merges {
            let flag = self.register("reached", Scalar::Bool, Content::Data).0;
            self.flags.insert(flow.tree.nodes[*merge].block, flag);
            own.push(Piece::Plain(self.set(flag, Expr::truth(false))));
        }
        match node.repeats {
            Some(repeated) => self.repeat(repeated, &mut own),
            None => self.terminator(id, &mut own),
        }
        for &merge in &node.merges {
            let flag = self.flags[&flow.tree.nodes[merge].block];
            self.position = flow.positions.starts[flow.tree.nodes[merge].block];
            let reached = self.terms.register(flag, Scalar::Bool, self.position, Content::Data);
            let then = self.arm(reached, |this, out| out.extend(this.chain(merge)));
            own.extend(self.branch(reached, then, Vec::new()));
        }
        let is_plain = own.iter().all(Piece::is_plain);
        let site = entry.filter(|_| !is_plain).map(|entry| self.site(id, entry, start, n_defined));
        if let Some(next) = node.next {
            let with_copies = if is_plain { &mut own[..] } else { &mut [] };
            self.gate(flow.tree.nodes[next].block, start, with_copies);
        }
        match site {
            _ if is_plain => out.extend(
                own.into_iter().filter(|it| !matches!(it, Piece::Plain(stmt) if is_idle(stmt))),
            ),
            Some(site) if site.exit.is_some() || node.repeats.is_some() => {
                out.push(self.nest(own, site))
            }
            _ => out.extend(own.into_iter().filter_map(Piece::into_stmt).map(Piece::Barrier)),
        }
    }

    /// The pieces that `fill` makes where a condition holds.
    pub(super) fn arm(
        &mut self,
        condition: Term,
        fill: impl FnOnce(&mut Self, &mut Vec<Piece>),
    ) -> Vec<Piece> {
        let (mark, mut out) = (self.facts.mark(), Vec::new());
        self.learn(condition);
        self.path.push(condition);
        fill(self, &mut out);
        self.path.pop();
        self.facts.forget(mark);
        out
    }

    /// A branch whose first arm has the loops or, if neither has any, is not empty.
    pub(super) fn branch(
        &mut self,
        mut condition: Term,
        mut then: Vec<Piece>,
        mut otherwise: Vec<Piece>,
    ) -> Option<Piece> {
        let weight = |arm: &[Piece]| (!arm.iter().all(Piece::is_plain), !arm.is_empty());
        if weight(&then) < weight(&otherwise) {
            (condition, then, otherwise) = (self.terms.not(condition), otherwise, then);
        }
        let (has_nest, has_any) = weight(&then);
        // The size in a loop's guard `n != 0` is unsigned. Said so, it is one inequality.
        if let Node::Not(opposite) = self.terms[condition].node
            && let Node::Equal(size, zero) = self.terms[opposite].node
            && has_nest
            && self.terms.as_constant(zero) == Some(0)
            && self.terms[size].ty.is_integer()
        {
            condition = self.terms.less(Sign::Unsigned, zero, size);
        }
        let kind =
            StmtKind::If(self.plain(condition), self.assemble(then), self.assemble(otherwise));
        let piece = if has_nest { Piece::Barrier } else { Piece::Plain };
        has_any.then(|| piece(self.stmt(kind)))
    }
}
