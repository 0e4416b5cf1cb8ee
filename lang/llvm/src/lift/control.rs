//! Chains of nodes as statements: branches, side exits and the exits of loops.

use motzkin_ir::{Expr, Scalar, Stmt, StmtKind};

use super::{
    function::Lifter,
    merge::is_idle,
    site::Point,
    term::{Node, Sign, Term},
};
use crate::{
    flow::{Edge, NodeId, Position},
    text::{BlockId, Class, Instruction, InstructionId, Operation, Range},
};

/// A `switch` with more cases than this is opaque.
const MAX_CASES: usize = 16;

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
            let values = self.arrivals.remove(&(node.block, false)).unwrap_or_default().values();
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
            let flag = self.register("reached", Scalar::Bool, true).0;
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
            let reached = self.terms.register(flag, Scalar::Bool, self.position, true);
            let then = self.arm(reached, |this, out| out.extend(this.chain(merge)));
            own.extend(self.branch(reached, then, Vec::new()));
        }
        let is_plain = own.iter().all(Piece::is_plain);
        let site = entry.filter(|_| !is_plain).map(|entry| self.site(id, entry, start, n_defined));
        if let Some(next) = node.next {
            self.gate(flow.tree.nodes[next].block, start, own.iter_mut().filter(|_| is_plain));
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

    fn terminator(&mut self, id: NodeId, out: &mut Vec<Piece>) {
        let (flow, block) = (self.flow, self.flow.tree.nodes[id].block);
        let test = flow.graph.blocks[block].inside.and_then(|it| flow.tree.tests[it]);
        let (mut staying, mut has_break) = (Vec::new(), false);
        for (condition, to) in self.ways(block, out) {
            let stays = self.terms.not(condition);
            match flow.graph.edge(block, to) {
                Some(Edge { n_left: 0, .. }) => {
                    staying.push((condition, to));
                    continue;
                }
                Some(_) if test == Some((block, to)) => out.push(Piece::Test(stays)),
                Some(edge) => {
                    let then = self.arm(condition, |this, out| this.leave(block, to, edge, out));
                    out.extend(self.branch(condition, then, Vec::new()));
                    has_break = true;
                }
                // A jump straight to `unreachable` has no meaning, so it needs no check.
                None if self.body.instructions[self.body.blocks[to].first]
                    .opcode
                    .of(self.decoder.text)
                    == b"unreachable" => {}
                None if self.terms.as_constant(stays) == Some(1) => {}
                None => {
                    out.push(Piece::Plain(self.stmt(StmtKind::Expect(self.expectation(stays)))))
                }
            }
            self.learn(stays);
        }
        let (span, node) = (self.span, &flow.tree.nodes[id]);
        let take = |this: &mut Self, to: BlockId, out: &mut Vec<Piece>| {
            this.span = span;
            this.pass(block, to, false, out);
            let arm = node.arms.iter().find(|arm| flow.tree.nodes[**arm].block == to);
            out.extend(arm.into_iter().flat_map(|arm| this.chain(*arm)));
            this.span = span;
        };
        match staying[..] {
            [] if has_break => {}
            [] => self.finish(block, out),
            [(_, to)] => take(self, to, out),
            [(condition, first), (_, second)] => {
                let then = self.arm(condition, |this, out| take(this, first, out));
                let opposite = self.terms.not(condition);
                let otherwise = self.arm(opposite, |this, out| take(this, second, out));
                out.extend(self.branch(condition, then, otherwise));
            }
            _ => {
                for (condition, to) in staying {
                    let then = self.arm(condition, |this, out| take(this, to, out));
                    out.extend(self.branch(condition, then, Vec::new()));
                }
            }
        }
    }

    /// The successors of a block, each once, with the condition under which control goes there.
    fn ways(&mut self, block: BlockId, out: &mut Vec<Piece>) -> Vec<(Term, BlockId)> {
        let (body, operations) = (self.body, self.operations);
        let (id, successors) = (body.blocks[block].terminator, &body.blocks[block].successors);
        let (selector, cases) = match (&operations[id], &successors[..]) {
            (_, []) => return Vec::new(),
            (_, &[only]) => return vec![(self.terms.truth(true), only)],
            // If the call is understood, it unwinds only where it is expected not to.
            (_, &[normal, unwind])
                if body.instructions[id].class == Class::Invoke
                    && !self.flow.graph.is_warm(unwind) =>
            {
                self.defined.extend(body.instructions[id].result);
                self.instruction(id, out);
                return vec![(self.terms.truth(true), normal)];
            }
            (Some(Operation::Branch(condition, None)), [_, _]) if condition.ty == Scalar::Bool => {
                (self.value(*condition), vec![0])
            }
            (Some(Operation::Branch(value, Some(cases))), _)
                if cases.len() <= MAX_CASES
                    && cases.len() + 1 == successors.len()
                    && !value.ty.is_float() =>
            {
                (self.value(*value), cases.clone())
            }
            _ => {
                out.push(Piece::Plain(self.not_understood(id)));
                let mut targets = successors.clone();
                targets.sort();
                targets.dedup();
                let selector = self.register("way", Scalar::U32, true).1;
                let way = |(number, to)| {
                    let number = self.terms.constant(number, Scalar::U32);
                    (self.terms.equal(selector, number), to)
                };
                return (0..).zip(targets).map(way).collect();
            }
        };
        let (mut ways, mut is_default) = (Vec::<(Term, BlockId)>::new(), self.terms.truth(true));
        for (case, &to) in
            cases.into_iter().zip(&successors[1..]).filter(|it| *it.1 != successors[0])
        {
            let case = self.terms.constant(case, self.terms[selector].ty);
            let matches = self.terms.equal(selector, case);
            let differs = self.terms.not(matches);
            is_default = self.terms.and(is_default, differs);
            match ways.iter_mut().find(|way| way.1 == to) {
                Some(way) => way.0 = self.terms.or(way.0, matches),
                None => ways.push((matches, to)),
            }
        }
        ways.insert(0, (is_default, successors[0]));
        ways
    }

    /// The end of a block from which control goes to no warm one.
    fn finish(&mut self, block: BlockId, out: &mut Vec<Piece>) {
        let id = self.body.blocks[block].terminator;
        let Instruction { class, opcode, text, .. } = self.body.instructions[id];
        let operand = Range { start: opcode.end, ..text }.of(self.decoder.text).trim_ascii_start();
        let value = match self.operations[id] {
            Some(Operation::Return(value)) => {
                value.map(|it| self.value(it)).map(|it| self.plain(it))
            }
            // No call that uses such a result is inlined.
            _ if class == Class::Return && operand.starts_with(b"{") => None,
            _ => {
                out.push(Piece::Plain(self.not_understood(id)));
                None
            }
        };
        out.push(Piece::Plain(self.stmt(StmtKind::Return(value))));
    }

    /// Passes one of several exits of the innermost loop.
    fn leave(&mut self, from: BlockId, to: BlockId, edge: Edge, out: &mut Vec<Piece>) {
        self.pass(from, to, true, out);
        for depth in self.loops.len() + 1 - edge.n_left..self.loops.len() {
            let flag = self.loops[depth]
                .leaves_outer
                .unwrap_or_else(|| self.register("leaves", Scalar::Bool, true).0);
            self.loops[depth].leaves_outer = Some(flag);
            out.push(Piece::Plain(self.set(flag, Expr::truth(true))));
        }
        out.push(Piece::Plain(self.stmt(StmtKind::Break)));
    }

    /// The pieces that `fill` makes where a condition holds.
    fn arm(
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
        has_any.then(|| (if has_nest { Piece::Barrier } else { Piece::Plain })(self.stmt(kind)))
    }
}
