//! The conditions that are known on the way to a place, and terms simplified by them.
//!
//! This does the work of threading jumps. An iterator's `next` merges `Some(x)` and `None` in phis
//! and then branches on the tag; behind that branch, each phi is plainly its first operand.

use hashbrown::HashMap;
use motzkin_ir::Scalar;

use super::term::{Node, Term, Terms};

#[derive(Default)]
pub(super) struct Facts {
    known: HashMap<Term, bool>,
    /// The keys of `known`, in the order in which they were learnt.
    trail: Vec<Term>,
}

impl Facts {
    /// What to give to [`forget`](Self::forget) to return to the present state.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn forget(&mut self, mark: usize) {
        self.trail.drain(mark..).for_each(|term| _ = self.known.remove(&term));
    }

    /// Learns the value of a condition, and what plainly follows from it.
    pub fn learn(&mut self, terms: &mut Terms, condition: Term, holds: bool) {
        if terms.as_constant(condition).is_some() || self.known.contains_key(&condition) {
            return;
        }
        self.known.insert(condition, holds);
        self.trail.push(condition);
        let opposite = Some(u64::from(!holds));
        let implied = match terms[condition].node {
            Node::Not(a) => vec![(a, !holds)],
            Node::Choice(test, a, b) if terms.as_constant(b) == opposite => {
                vec![(test, true), (a, holds)]
            }
            Node::Choice(test, a, b) if terms.as_constant(a) == opposite => {
                vec![(test, false), (b, holds)]
            }
            Node::Less(sign, a, b) if holds => {
                vec![(terms.equal(a, b), false), (terms.less(sign, b, a), false)]
            }
            _ => Vec::new(),
        };
        implied.into_iter().for_each(|(condition, holds)| self.learn(terms, condition, holds));
    }

    /// A term that is equal to the given one wherever the facts hold.
    pub fn simplify(&mut self, terms: &mut Terms, term: Term) -> Term {
        if let Some(known) = self.decide(terms, term) {
            return known;
        }
        let operands = match terms[term].node {
            Node::Choice(condition, a, b) => {
                let condition = self.simplify(terms, condition);
                let arms = [(a, true), (b, false)]
                    .map(|(arm, holds)| self.supposing(terms, condition, holds, arm));
                vec![condition, arms[0], arms[1]]
            }
            ref node => node.operands().into_iter().map(|it| self.simplify(terms, it)).collect(),
        };
        let simpler = terms.rebuild(term, &operands);
        self.decide(terms, simpler).unwrap_or(simpler)
    }

    /// A term simplified by the facts and one more.
    pub fn supposing(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        holds: bool,
        term: Term,
    ) -> Term {
        let mark = self.mark();
        self.learn(terms, condition, holds);
        let simpler = self.simplify(terms, term);
        self.forget(mark);
        simpler
    }

    fn decide(&self, terms: &mut Terms, term: Term) -> Option<Term> {
        let holds = (terms[term].ty == Scalar::Bool).then(|| self.known.get(&term))??;
        Some(terms.truth(*holds))
    }
}
