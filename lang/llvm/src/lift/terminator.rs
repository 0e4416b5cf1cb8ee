//! The ends of blocks: branches, side exits, the exits of loops, and returns.

use motzkin_ir::{Expr, Scalar, StmtKind};

use super::{
    control::Piece,
    lifter::Lifter,
    merge::Passage,
    term::{Content, Term},
};
use crate::{
    flow::{Edge, NodeId},
    text::{BlockId, Class, Instruction, Operation, Range},
};

/// A `switch` with more cases than this is opaque.
const MAX_CASES: usize = 16;

/// A successor, after the condition under which control goes there.
type Way = (Term, BlockId);

impl Lifter<'_> {
    /// The terminator of a node, with the arms that hang below it.
    pub(super) fn terminator(&mut self, id: NodeId, out: &mut Vec<Piece>) {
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
                None => self.side_exit(stays, to, out),
            }
            self.learn(stays);
        }
        match staying[..] {
            [] if has_break => {}
            [] => self.finish(block, out),
            _ => self.choose(id, &staying, out),
        }
    }

    /// A jump straight to `unreachable` has no meaning, so it needs no check.
    fn side_exit(&mut self, stays: Term, to: BlockId, out: &mut Vec<Piece>) {
        let opcode = self.body.instructions[self.body.blocks[to].first].opcode;
        if opcode.of(self.decoder.text) != b"unreachable"
            && self.terms.as_constant(stays) != Some(1)
        {
            out.push(Piece::Plain(self.stmt(StmtKind::Expect(self.expectation(stays)))));
        }
    }

    /// Passes the edges of a node that stay in its loop, each with its arm if it has one.
    fn choose(&mut self, id: NodeId, ways: &[Way], out: &mut Vec<Piece>) {
        let (span, nodes) = (self.span, &self.flow.tree.nodes);
        let take = |this: &mut Self, to: BlockId, out: &mut Vec<Piece>| {
            this.span = span;
            this.pass(nodes[id].block, to, Passage::Plain, out);
            if let Some(&arm) = nodes[id].arms.iter().find(|arm| nodes[**arm].block == to) {
                out.extend(this.chain(arm));
            }
            this.span = span;
        };
        match *ways {
            [(_, to)] => take(self, to, out),
            [(condition, first), (_, second)] => {
                let then = self.arm(condition, |this, out| take(this, first, out));
                let opposite = self.terms.not(condition);
                let otherwise = self.arm(opposite, |this, out| take(this, second, out));
                out.extend(self.branch(condition, then, otherwise));
            }
            _ => {
                for &(condition, to) in ways {
                    let then = self.arm(condition, |this, out| take(this, to, out));
                    out.extend(self.branch(condition, then, Vec::new()));
                }
            }
        }
    }

    /// The successors of a block, each once.
    fn ways(&mut self, block: BlockId, out: &mut Vec<Piece>) -> Vec<Way> {
        let (body, operations) = (self.body, self.operations);
        let (id, successors) = (body.blocks[block].terminator, &body.blocks[block].successors);
        match (&operations[id], &successors[..]) {
            (_, []) => Vec::new(),
            (_, &[only]) => vec![(self.terms.truth(true), only)],
            // If the call is understood, it unwinds only where it is expected not to.
            (_, &[normal, unwind])
                if body.instructions[id].class == Class::Invoke
                    && !self.flow.graph.is_warm(unwind) =>
            {
                self.defined.extend(body.instructions[id].result);
                self.instruction(id, out);
                vec![(self.terms.truth(true), normal)]
            }
            (Some(Operation::Branch(condition, None)), [_, _]) if condition.ty == Scalar::Bool => {
                let selector = self.value(*condition);
                self.switch(selector, &[0], successors)
            }
            (Some(Operation::Branch(value, Some(cases))), _)
                if cases.len() <= MAX_CASES
                    && cases.len() + 1 == successors.len()
                    && !value.ty.is_float() =>
            {
                let selector = self.value(*value);
                self.switch(selector, cases, successors)
            }
            _ => {
                out.push(Piece::Plain(self.not_understood(id)));
                self.any_of(successors.clone())
            }
        }
    }

    /// The first successor is the default, and each other has its case.
    fn switch(&mut self, selector: Term, cases: &[u64], successors: &[BlockId]) -> Vec<Way> {
        let (terms, default) = (&mut self.terms, successors[0]);
        let (mut ways, mut is_default) = (Vec::<Way>::new(), terms.truth(true));
        for (&case, &to) in cases.iter().zip(&successors[1..]).filter(|(_, to)| **to != default) {
            let case = terms.constant(case, terms[selector].ty);
            let matches = terms.equal(selector, case);
            let differs = terms.not(matches);
            is_default = terms.and(is_default, differs);
            match ways.iter_mut().find(|way| way.1 == to) {
                Some(way) => way.0 = terms.or(way.0, matches),
                None => ways.push((matches, to)),
            }
        }
        ways.insert(0, (is_default, default));
        ways
    }

    /// The ways of an opaque terminator, among which a register of unknown value picks.
    fn any_of(&mut self, mut targets: Vec<BlockId>) -> Vec<Way> {
        targets.sort();
        targets.dedup();
        let selector = self.register("way", Scalar::U32, Content::Data).1;
        let way = |(number, to)| {
            let number = self.terms.constant(number, Scalar::U32);
            (self.terms.equal(selector, number), to)
        };
        (0..).zip(targets).map(way).collect()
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
        self.pass(from, to, Passage::Break, out);
        for depth in self.loops.len() + 1 - edge.n_left..self.loops.len() {
            let flag = self.loops[depth]
                .leaves_outer
                .unwrap_or_else(|| self.register("leaves", Scalar::Bool, Content::Data).0);
            self.loops[depth].leaves_outer = Some(flag);
            out.push(Piece::Plain(self.set(flag, Expr::truth(true))));
        }
        out.push(Piece::Plain(self.stmt(StmtKind::Break)));
    }
}
