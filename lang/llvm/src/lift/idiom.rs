//! Operations on bits that LLVM makes of arithmetic, read back as that arithmetic.

use motzkin_ir::{Binary, Scalar};

use super::term::{Node, Sign, Term, Terms};

const LOW_HALF: u64 = u32::MAX as u64;

impl Terms {
    /// `a op constant`, if it is an idiom.
    pub(super) fn idiom(&mut self, op: Binary, sign: Sign, a: Term, constant: u64) -> Option<Term> {
        let (ty, k) = (self[a].ty, constant.trailing_zeros());
        match op {
            // Flipping all bits that can be set subtracts from them.
            Binary::BitXor if constant == self.possible_bits(a) => {
                Some(self.sum(ty, &[(a, u64::MAX)], constant))
            }
            // `(x << k) & (LOW_HALF << k)` and `(x << 32) >> (32 - k)` extend the low half of `x`.
            Binary::BitAnd if ty == Scalar::U64 && constant.checked_shr(k) == Some(LOW_HALF) => {
                self.low_half(a, k, Sign::Unsigned, k)
            }
            // So does `x & LOW_HALF`, where the mask lacks the low bits that `x` cannot have.
            Binary::BitAnd if ty == Scalar::U64 && k < 32 && constant == LOW_HALF >> k << k => {
                self.shifted_right(a, k)?;
                self.low_half(a, 0, Sign::Unsigned, 0)
            }
            Binary::Shr if ty == Scalar::U64 && constant <= 32 => {
                self.low_half(a, 32, sign, 32 - constant as u32)
            }
            _ => None,
        }
    }

    /// `x` is odd `? a : b` as a product, if one of them is zero: it picks one of two rows.
    pub(super) fn by_parity(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let (bit, zero) = match self[condition].node {
            Node::Not(opposite) => return self.by_parity(opposite, b, a),
            Node::Equal(bit, zero) => (bit, zero),
            _ => return None,
        };
        let ty = self[a].ty;
        if self.possible_bits(bit) != 1 || self.as_constant(zero) != Some(0) || !ty.is_integer() {
            return None;
        }
        let is_set = self.convert(Sign::Unsigned, bit, ty);
        let (row, factor) = match (self.as_constant(a), self.as_constant(b)) {
            (Some(0), None) => (b, is_set),
            (None, Some(0)) => (a, self.sum(ty, &[(is_set, u64::MAX)], 1)),
            _ => return None,
        };
        Some(self.apply(Binary::Mul, Sign::Unsigned, row, factor))
    }

    fn possible_bits(&self, term: Term) -> u64 {
        let mask = match self[term].node {
            Node::Apply(Binary::BitAnd, _, _, mask) => self.as_constant(mask),
            _ => None,
        };
        mask.unwrap_or(self[term].ty.wrap(-1) as u64)
    }

    /// An `x` with `a = x << count`, if `a` plainly is such a multiple.
    fn shifted_right(&mut self, a: Term, count: u32) -> Option<Term> {
        let (mut parts, mut constant) = self.parts(a);
        for factor in parts.iter_mut().map(|part| &mut part.1).chain([&mut constant]) {
            *factor = (factor.trailing_zeros() >= count).then_some(*factor >> count)?;
        }
        Some(self.sum(Scalar::U64, &parts, constant))
    }

    /// For `a = x << before`, the low half of `x`, extended and shifted left by `after`.
    fn low_half(&mut self, a: Term, before: u32, sign: Sign, after: u32) -> Option<Term> {
        let whole = self.shifted_right(a, before)?;
        let half = self.convert(sign, whole, Scalar::U32);
        let extended = self.convert(sign, half, Scalar::U64);
        Some(self.sum(Scalar::U64, &[(extended, 1 << after)], 0))
    }
}
