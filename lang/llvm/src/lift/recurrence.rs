//! The phis of a loop's header, reduced to those that count.
//!
//! Rotating an iterator's loop leaves phis that run one step ahead of the element or behind it. Each
//! rule here guesses that a phi is always a function of another, and proves it by induction: it is
//! so on entry, and it is so after the back edge.

use motzkin_ir::{Binary, Scalar, VarId};

use super::{
    lifter::{Lifter, MAX_TERM},
    term::{Content, Node, Sign, Term},
};
use crate::flow::Position;

/// A loop with more phis than this keeps them all.
const MAX_PHIS: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Phi {
    pub var: VarId,
    pub term: Term,
    pub first: Term,
    /// Its value after the back edge, which need be right only if the loop goes on.
    pub next: Term,
}

#[derive(Clone)]
pub(super) struct Recurrence {
    /// Where the loop begins: a register from before is invariant.
    pub start: Position,
    pub phis: Vec<Phi>,
    /// The condition under which the loop goes on.
    pub stays: Term,
    /// The other phis, each as a function of those in `phis`.
    pub derived: Vec<(Phi, Term)>,
}

impl Lifter<'_> {
    pub(super) fn reduce(&mut self, recurrence: &mut Recurrence) {
        while recurrence.phis.len() <= MAX_PHIS {
            let rules = [Self::constants, Self::leaders, Self::followers];
            let Some(pairs) =
                rules.iter().map(|rule| rule(self, recurrence)).find(|it| !it.is_empty())
            else {
                return;
            };
            let mut reduced = recurrence.clone();
            for (term, value) in &pairs {
                if let Some(position) = reduced.phis.iter().position(|phi| phi.term == *term) {
                    reduced.derived.push((reduced.phis.remove(position), *value));
                }
            }
            let stays = self.terms.substitute(reduced.stays, &pairs);
            reduced.stays = self.simplify(stays);
            for phi in &mut reduced.phis {
                let next = self.terms.substitute(phi.next, &pairs);
                phi.next = self.facts.supposing(&mut self.terms, reduced.stays, true, next);
            }
            reduced.derived.iter_mut().for_each(|it| it.1 = self.terms.substitute(it.1, &pairs));
            if !self.is_small(&reduced) {
                return;
            }
            *recurrence = reduced;
        }
    }

    /// The loop with its test moved to the end of the iteration before, if the test reads a phi
    /// that does not step evenly, such as the flag of an inclusive range.
    pub(super) fn rotate(&mut self, recurrence: &Recurrence) -> Option<Recurrence> {
        let tested = self.terms.registers_since(recurrence.stays, recurrence.start);
        let mut phis = recurrence.phis.iter().filter(|phi| tested.contains(&phi.term));
        if phis.all(|phi| self.step_of(phi, recurrence.start).is_some()) {
            return None;
        }
        let mut rotated = Recurrence {
            stays: self.one_later(recurrence, recurrence.stays),
            ..recurrence.clone()
        };
        for phi in &mut rotated.phis {
            phi.next = self.facts.supposing(&mut self.terms, rotated.stays, true, phi.next);
        }
        self.reduce(&mut rotated);
        self.is_small(&rotated).then_some(rotated)
    }

    /// Gives a counter to a loop that takes `size` from a length for as long as that much is left.
    /// Returns what must hold on entry for the new test to be the old one.
    pub(super) fn count_chunks(&mut self, recurrence: &mut Recurrence) -> Option<Term> {
        let Node::Not(ends) = self.terms[recurrence.stays].node else { return None };
        let Node::Less(Sign::Unsigned, left, size) = self.terms[ends].node else { return None };
        let ty = self.terms[size].ty;
        if ty != Scalar::U64
            || self.terms[size].birth >= recurrence.start
            || self.terms.as_constant(size).is_some()
        {
            return None;
        }
        let taken = self.terms.sum(ty, &[(size, u64::MAX)], 0);
        let length = *recurrence
            .phis
            .iter()
            .find(|it| self.terms.difference(it.next, it.term) == Some(taken))?;
        // The test is of what is left before this iteration's chunk, or after it.
        let is_after = left == length.next;
        if !is_after && left != length.term {
            return None;
        }
        let (var, term) = self.register("chunk", Scalar::I64, Content::Index);
        let terms = &mut self.terms;
        let (zero, next) = (terms.constant(0, ty), terms.sum(ty, &[(term, 1)], 1));
        let n_chunks = terms.apply(Binary::Div, Sign::Unsigned, length.first, size);
        recurrence.stays = terms.less(Sign::Unsigned, if is_after { next } else { term }, n_chunks);
        recurrence.phis.push(Phi { var, term, first: zero, next });
        let (has_size, lacks_one) = (
            terms.less(Sign::Unsigned, zero, size),
            terms.less(Sign::Unsigned, length.first, size),
        );
        let has_one = terms.not(lacks_one);
        Some(if is_after { terms.and(has_size, has_one) } else { has_size })
    }

    /// A function of the phis, at the first test.
    pub(super) fn on_entry(&mut self, recurrence: &Recurrence, term: Term) -> Term {
        let term = self.at(recurrence, term, |phi| phi.first);
        self.simplify(term)
    }

    /// A function of the phis, at the next test.
    pub(super) fn one_later(&mut self, recurrence: &Recurrence, term: Term) -> Term {
        let term = self.at(recurrence, term, |phi| phi.next);
        self.facts.supposing(&mut self.terms, recurrence.stays, true, term)
    }

    fn at(&mut self, recurrence: &Recurrence, term: Term, value: fn(&Phi) -> Term) -> Term {
        let derived: Vec<_> =
            recurrence.derived.iter().map(|(phi, value)| (phi.term, *value)).collect();
        let own: Vec<_> = recurrence.phis.iter().map(|phi| (phi.term, value(phi))).collect();
        let term = self.terms.substitute(term, &derived);
        self.terms.substitute(term, &own)
    }

    fn is_small(&self, recurrence: &Recurrence) -> bool {
        let terms = recurrence
            .phis
            .iter()
            .map(|phi| phi.next)
            .chain(recurrence.derived.iter().map(|it| it.1));
        terms.chain([recurrence.stays]).all(|term| self.terms[term].size <= 2 * MAX_TERM)
    }

    /// The invariant amount that each iteration adds to a phi.
    fn step_of(&mut self, phi: &Phi, start: Position) -> Option<Term> {
        self.terms.difference(phi.next, phi.term).filter(|step| self.terms[*step].birth < start)
    }

    /// The phis that never change.
    fn constants(&mut self, recurrence: &Recurrence) -> Vec<(Term, Term)> {
        let phis =
            recurrence.phis.iter().filter(|phi| phi.next == phi.term || phi.next == phi.first);
        phis.map(|phi| (phi.term, phi.first)).collect()
    }

    /// If `x' = y`, then a phi with `z' = f(y)` is `f(x)`, provided that it starts so. `y` itself
    /// must be such a phi.
    fn leaders(&mut self, recurrence: &Recurrence) -> Vec<(Term, Term)> {
        for x in recurrence.phis.iter().filter(|x| x.next != x.term) {
            let pairs = self.functions_of(recurrence, x, x.next, x.term);
            if pairs.iter().any(|pair| pair.0 == x.next) {
                return pairs;
            }
        }
        Vec::new()
    }

    /// If `y' = y + step`, then a phi with `z' = f(y)` is `f(y − step)`, provided that it starts so.
    fn followers(&mut self, recurrence: &Recurrence) -> Vec<(Term, Term)> {
        let mut pairs = Vec::new();
        for y in &recurrence.phis {
            let Some(step) = self.step_of(y, recurrence.start) else { continue };
            let before = self.terms.advance(y.term, step, u64::MAX);
            pairs.extend(self.functions_of(recurrence, y, y.term, before));
        }
        pairs
    }

    /// The phis but `own` that are a [function of](Self::function_of) `y`, each with that function.
    fn functions_of(
        &mut self,
        recurrence: &Recurrence,
        own: &Phi,
        y: Term,
        before: Term,
    ) -> Vec<(Term, Term)> {
        let others = recurrence.phis.iter().filter(|z| z.term != own.term);
        others.filter_map(|z| Some((z.term, self.function_of(recurrence, z, y, before)?))).collect()
    }

    /// `f(before)`, if `z' = f(y)` and `z` starts as that. `before` is the last value of `y`.
    fn function_of(
        &mut self,
        recurrence: &Recurrence,
        z: &Phi,
        y: Term,
        before: Term,
    ) -> Option<Term> {
        if self.terms[z.term].ty.is_float()
            || self.terms[z.next].divides
            || self.terms.registers_since(z.next, recurrence.start) != [y]
        {
            return None;
        }
        let value = self.terms.substitute(z.next, &[(y, before)]);
        (self.on_entry(recurrence, value) == self.simplify(z.first)).then_some(value)
    }
}
