//! Natural loops as the loop program's.
//!
//! A loop with one exit that each iteration tests becomes a `do` loop if nothing happens after the
//! test, and else a `while` loop with all that comes before the test as its head. In a `do` loop
//! the phis move on before the test, so each value that is used later is saved first.

use motzkin_ir::{Block, Expr, Loop, LoopOrigin, Scalar, Stmt, StmtKind, VarId};

use super::{
    control::Piece,
    lifter::{Lifter, OpenLoop, counter_type},
    merge::Passage,
    recurrence::{Phi, Recurrence},
    skip::Skip,
    term::{Content, Term},
};
use crate::{
    flow::{Direction, LoopId, Tree},
    text::{Class, Definition, LocalId},
};

/// The most instructions that are searched for a load on which a phi depends.
const MAX_SEARCHED: usize = 32;

/// A value that is defined in a loop and used after it, with its term in the loop.
type Escape = (LocalId, Term);

impl Lifter<'_> {
    /// A loop, and the edge that leaves it if it has a test.
    pub(super) fn repeat(&mut self, id: LoopId, out: &mut Vec<Piece>) {
        let flow = self.flow;
        let (header, start, span) = (flow.graph.loops[id].header, self.position, self.span);
        let mut phis = self.header_phis(id);
        let skip = self.fold_skip(header, &mut phis);
        self.loops.push(OpenLoop { start, leaves_outer: None });
        let n_defined = self.defined.len();
        let pieces = self.chain(Tree::plain(header));
        (self.position, self.span) = (flow.positions.back_edges[id], span);
        let nexts = self.take_arrivals(header, Direction::Back);
        phis.iter_mut().zip(nexts).for_each(|(phi, next)| phi.next = next);
        if let Some(Skip { pointer, count, bytes }) = skip {
            phis[pointer].next = self.terms.advance(phis[pointer].next, phis[count].next, bytes);
        }
        let leaves_outer = self.loops.pop().and_then(|open| open.leaves_outer);
        out.extend(leaves_outer.map(|flag| Piece::Plain(self.set(flag, Expr::truth(false)))));

        let test = pieces.iter().enumerate().find_map(|(at, piece)| match piece {
            Piece::Test(stays) => Some((at, *stays)),
            _ => None,
        });
        let (at, stays) = test.unwrap_or((0, self.terms.truth(true)));
        let mut recurrence = Recurrence { start, phis, stays, derived: Vec::new() };
        self.reduce(&mut recurrence);
        if let Some(required) = self.count_chunks(&mut recurrence) {
            out.push(Piece::Plain(self.stmt(StmtKind::Expect(self.plain(required)))));
        }
        // A `do` loop moves its phis on even in its last iteration.
        let can_test_last =
            test.is_some() && recurrence.phis.iter().all(|phi| !self.terms[phi.next].divides);
        if can_test_last && at + 1 == pieces.len() {
            let escapes = self.escapes(id, n_defined);
            self.do_loop(&recurrence, pieces, escapes, out);
        } else if can_test_last
            && at == 0
            && let Some(rotated) = self.rotate(&recurrence)
        {
            let escapes = self.escapes(id, n_defined);
            self.rotated_loop(&recurrence, &rotated, pieces, escapes, out);
        } else {
            self.while_loop(&recurrence, pieces, at, out);
        }
        if let Some(flag) = leaves_outer {
            let leave = vec![self.stmt(StmtKind::Break)];
            out.push(Piece::Plain(self.stmt(StmtKind::If(self.read(flag), leave, Block::new()))));
        }
        if let Some((from, to)) = flow.tree.tests[id] {
            self.pass(from, to, Passage::Plain, out);
        }
    }

    /// Gives each phi of a loop's header a register. Their next values are not yet known.
    fn header_phis(&mut self, id: LoopId) -> Vec<Phi> {
        let (header, mut phis) = (self.flow.graph.loops[id].header, Vec::new());
        let firsts = self.take_arrivals(header, Direction::Forward);
        for ((local, ty), first) in self.phis(header).into_iter().zip(firsts) {
            let own = if self.depends_on_load(local, id) { ty } else { counter_type(ty) };
            let (var, term) = self.register_for(local, own, Content::Index);
            self.values[local] = Some(term);
            if ty == Scalar::Pointer
                && let Some(test) = self.null_test_of_walk(local)
            {
                self.null_tests.insert(term, test);
            }
            phis.push(Phi { var, term, first, next: term });
        }
        phis
    }

    /// A loop whose test stands after the first `n_before` pieces.
    fn while_loop(
        &mut self,
        recurrence: &Recurrence,
        mut pieces: Vec<Piece>,
        n_before: usize,
        out: &mut Vec<Piece>,
    ) {
        let after = pieces.split_off(n_before);
        let head = [self.derivations(recurrence), self.assemble(pieces)].concat();
        let body = [self.assemble(after), self.moves(recurrence)].concat();
        let (condition, latch) = (self.plain(recurrence.stays), Block::new());
        self.enter(
            recurrence,
            Loop { head, condition, body, latch, origin: LoopOrigin::Source },
            out,
        );
    }

    fn do_loop(
        &mut self,
        recurrence: &Recurrence,
        pieces: Vec<Piece>,
        escapes: Vec<Escape>,
        out: &mut Vec<Piece>,
    ) {
        let mut body = [self.derivations(recurrence), self.assemble(pieces)].concat();
        let mut after = Vec::new();
        for (local, term) in escapes {
            let var = self.rebind(local, term);
            match recurrence.phis.iter().find(|phi| phi.next == term) {
                Some(phi) => after.push(Piece::Plain(self.assign(var, phi.term))),
                None => body.push(self.assign(var, term)),
            }
        }
        let again = self.register("again", Scalar::Bool, Content::Data).0;
        body.push(self.assign(again, recurrence.stays));
        body.extend(self.moves(recurrence));
        let leave = StmtKind::If(self.read(again), Block::new(), vec![self.stmt(StmtKind::Break)]);
        let latch = vec![self.stmt(leave)];
        let (head, condition) = (Block::new(), Expr::truth(true));
        self.enter(
            recurrence,
            Loop { head, condition, body, latch, origin: LoopOrigin::Source },
            out,
        );
        out.extend(after);
    }

    /// A loop that starts with its test, as a guard around a `do` loop. What is used after it is a
    /// function of the phis at the test that fails.
    fn rotated_loop(
        &mut self,
        recurrence: &Recurrence,
        rotated: &Recurrence,
        mut pieces: Vec<Piece>,
        escapes: Vec<Escape>,
        out: &mut Vec<Piece>,
    ) {
        for (local, term) in escapes {
            let var = self.rebind(local, term);
            let [first, next] = [self.on_entry(recurrence, term), self.one_later(recurrence, term)];
            out.push(Piece::Plain(self.assign(var, first)));
            pieces.push(Piece::Plain(self.assign(var, next)));
        }
        let mut guarded = Vec::new();
        self.do_loop(rotated, pieces, Vec::new(), &mut guarded);
        let guard = self.on_entry(recurrence, recurrence.stays);
        out.extend(self.branch(guard, guarded, Vec::new()));
    }

    fn enter(&self, recurrence: &Recurrence, repeated: Loop, out: &mut Vec<Piece>) {
        out.extend(recurrence.phis.iter().map(|phi| Piece::Plain(self.assign(phi.var, phi.first))));
        out.push(Piece::Barrier(self.stmt(StmtKind::Loop(repeated))));
    }

    /// Sets the phis that are functions of others.
    fn derivations(&self, recurrence: &Recurrence) -> Block {
        recurrence.derived.iter().map(|(phi, value)| self.assign(phi.var, *value)).collect()
    }

    /// Gives all phis their next values at once.
    fn moves(&mut self, Recurrence { phis, start, .. }: &Recurrence) -> Block {
        let (mut saves, mut moves): (Vec<Stmt>, Vec<Stmt>) = (Vec::new(), Vec::new());
        for (position, phi) in phis.iter().enumerate() {
            let mut next = phi.next;
            let reads = self.terms.registers_since(next, *start);
            if phis[..position].iter().any(|earlier| reads.contains(&earlier.term)) {
                let saved = self.register("next", self.variables[phi.var].ty.scalar, Content::Data);
                saves.push(self.assign(saved.0, next));
                next = saved.1;
            }
            moves.push(self.assign(phi.var, next));
        }
        [saves, moves].concat()
    }

    fn escapes(&mut self, id: LoopId, n_defined: usize) -> Vec<Escape> {
        let start = self.flow.positions.starts[self.flow.graph.loops[id].header];
        let needed = self.still_needed(self.flow.positions.back_edges[id] + 1, n_defined);
        needed.iter().for_each(|local| _ = self.pairs.remove(local));
        let terms = needed.into_iter().filter_map(|local| Some((local, self.values[local]?)));
        terms.filter(|(_, term)| self.terms[*term].birth >= start).collect()
    }

    /// A new register that stands for a value from here on.
    fn rebind(&mut self, local: LocalId, term: Term) -> VarId {
        let ty = self
            .terms
            .as_register(term)
            .map_or(self.terms[term].ty, |var| self.variables[var].ty.scalar);
        let (var, term) = self.register_for(local, ty, Content::Data);
        self.values[local] = Some(term);
        var
    }

    /// Whether a phi of the loop's header plainly takes in data, and so is no counter.
    fn depends_on_load(&self, phi: LocalId, id: LoopId) -> bool {
        let (body, mut seen) = (self.body, vec![phi]);
        for position in 0..MAX_SEARCHED {
            let Some(&local) = seen.get(position) else { break };
            let Definition::Instruction(definition) = body.locals[local].definition else {
                continue;
            };
            let instruction = &body.instructions[definition];
            if self.flow.graph.loops_around(instruction.block).any(|it| it == id) {
                if instruction.class == Class::Load {
                    return true;
                }
                for (mention, _) in body.uses(definition).take(MAX_SEARCHED) {
                    seen.extend((!seen.contains(&mention.local)).then_some(mention.local));
                }
            }
        }
        false
    }
}
