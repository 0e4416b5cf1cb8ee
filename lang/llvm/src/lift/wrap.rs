//! The promises `nsw` and `nuw`, which spare the check some tests that nothing wraps round.
//!
//! An operation that breaks its promise yields poison, for which any value may stand. So its result
//! may be extended by extending its operands. A term cannot carry the promise itself: it also stands
//! for equal operations that make none, and is evaluated where the source does not use it.

use hashbrown::HashMap;
use motzkin_ir::{Binary, Expr, Scalar};

use super::{
    lifter::Lifter,
    term::{Sign, Term},
};
use crate::text::{LocalId, Operand, Typed};

/// For a narrow value that does not wrap round: its term, and that of its extension to 64 bits.
pub(super) type Extensions = HashMap<(LocalId, Sign), [Term; 2]>;

impl Lifter<'_> {
    /// An integer extended to 64 bits.
    pub(super) fn extended(&mut self, operand: Typed, sign: Sign) -> Term {
        let narrow = self.raw(operand);
        match operand.operand {
            // After its loop, a value has another term.
            Operand::Local(local)
                if let Some(&[known, wide]) = self.extensions.get(&(local, sign))
                    && known == narrow =>
            {
                wide
            }
            _ => self.terms.convert(sign, narrow, Scalar::U64),
        }
    }

    /// Notes the extensions of `result = a op b`, which has been defined. Data stays narrow, so that
    /// a vector holds more of it.
    pub(super) fn note_promises(
        &mut self,
        result: LocalId,
        op: Binary,
        flags: &[&str],
        [a, b]: [Typed; 2],
    ) {
        let Some(narrow) = self.values[result] else { return };
        let is_linear = matches!(op, Binary::Add | Binary::Sub | Binary::Mul)
            || (op == Binary::Shl && matches!(b.operand, Operand::Constant(_)));
        if !is_linear || a.ty.bytes() == 8 || self.terms[narrow].size == 1 {
            return;
        }
        for (flag, sign) in [("nsw", Sign::Signed), ("nuw", Sign::Unsigned)] {
            if flags.contains(&flag) {
                let [a, b] = [a, b].map(|it| self.extended(it, sign));
                let wide = self.terms.apply(op, sign, a, b);
                let (own, other) = (&self.terms[wide], &self.terms[narrow]);
                if own.birth == other.birth && own.size <= 2 * other.size {
                    self.extensions.insert((result, sign), [narrow, wide]);
                }
            }
        }
    }

    /// `a op b` in signed arithmetic, if it is in a loop of unoptimised code and promises that.
    /// Nothing there is speculated or frozen, so an overflow has no more meaning than in C.
    pub(super) fn as_in_c(&self, op: Binary, flags: &[&str], [a, b]: [Term; 2]) -> Option<Expr> {
        let ty = Sign::Signed.of(self.terms[a].ty);
        let is_signed = self.stack.is_unoptimised
            && !self.loops.is_empty()
            && flags.contains(&"nsw")
            && matches!(op, Binary::Add | Binary::Sub | Binary::Mul)
            && ty == Scalar::I32;
        is_signed.then(|| self.express(a, ty).binary(op, self.express(b, ty)))
    }
}
