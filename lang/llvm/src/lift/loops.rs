//! Natural loops as the loop program's.
//!
//! A loop with one exit that each iteration tests becomes a `do` loop if nothing happens after the
//! test, and else a `while` loop with all that comes before the test as its head. In a `do` loop
//! the phis move on before the test, so each value that is used later is saved first.

use motzkin_ir::{Block, Expr, Loop, Scalar, Stmt, StmtKind, VarId};

use super::{
    control::Piece,
    function::{Lifter, OpenLoop, counter_type},
    recurrence::{Phi, Recurrence},
    skip::Skip,
    term::Term,
};
use crate::{
    flow::{LoopId, Tree},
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
        let firsts = self.arrivals.remove(&(header, false)).unwrap_or_default().values();
        let mut phis = Vec::new();
        for ((local, ty), first) in self.phis(header).into_iter().zip(firsts) {
            let own = if self.depends_on_load(local, id) { ty } else { counter_type(ty) };
            let (var, term) = self.register_for(local, own, false);
            self.values[local] = Some(term);
            if ty == Scalar::Pointer
                && let Some(test) = self.null_test_of_walk(local)
            {
                self.null_tests.insert(term, test);
            }
            phis.push(Phi { var, term, first, next: term });
        }
        let skip = self.fold_skip(header, &mut phis);
        self.loops.push(OpenLoop { start, leaves_outer: None });
        let n_defined = self.defined.len();
        let mut pieces = self.chain(Tree::plain(header));
        (self.position, self.span) = (flow.positions.back_edges[id], span);
        let nexts = self.arrivals.remove(&(header, true)).unwrap_or_default().values();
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
        out.extend(
            self.count_chunks(&mut recurrence)
                .map(|it| Piece::Plain(self.stmt(StmtKind::Expect(self.plain(it))))),
        );
        let is_speculable = recurrence.phis.iter().all(|phi| !self.terms[phi.next].divides);
        if test.is_some() && at + 1 == pieces.len() && is_speculable {
            let escapes = self.escapes(id, n_defined);
            self.do_loop(&recurrence, pieces, escapes, out);
        } else if let Some(rotated) =
            (test.is_some() && at == 0 && is_speculable).then(|| self.rotate(&recurrence)).flatten()
        {
            let escapes = self.escapes(id, n_defined);
            self.rotated_loop(&recurrence, &rotated, pieces, escapes, out);
        } else {
            let after = pieces.split_off(at);
            let head = [self.derivations(&recurrence), self.assemble(pieces)].concat();
            let body = [self.assemble(after), self.moves(&recurrence)].concat();
            let condition = self.plain(recurrence.stays);
            self.enter(
                &recurrence,
                Loop {
                    head,
                    condition,
                    body,
                    latch: Block::new(),
                    origin: motzkin_ir::LoopOrigin::Source,
                },
                out,
            );
        }
        if let Some(flag) = leaves_outer {
            let leave = vec![self.stmt(StmtKind::Break)];
            out.push(Piece::Plain(self.stmt(StmtKind::If(self.read(flag), leave, Block::new()))));
        }
        if let Some((from, to)) = flow.tree.tests[id] {
            self.pass(from, to, false, out);
        }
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
        let again = self.register("again", Scalar::Bool, true).0;
        body.push(self.assign(again, recurrence.stays));
        body.extend(self.moves(recurrence));
        let leave = StmtKind::If(self.read(again), Block::new(), vec![self.stmt(StmtKind::Break)]);
        let latch = vec![self.stmt(leave)];
        self.enter(
            recurrence,
            Loop {
                head: Block::new(),
                condition: Expr::truth(true),
                body,
                latch,
                origin: motzkin_ir::LoopOrigin::Source,
            },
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
                let saved = self.register("next", self.variables[phi.var].ty.scalar, true);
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
        let (var, term) = self.register_for(local, ty, true);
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
