//! The intrinsics on integers, as plain arithmetic.

use motzkin_ir::{Binary, Scalar};

use super::term::{Sign, Term, Terms};

impl Terms {
    /// The result of the intrinsic whose name has these parts.
    pub(super) fn intrinsic(
        &mut self,
        name: &[&str],
        sign: Sign,
        arguments: &[Term],
    ) -> Option<Term> {
        let [a, b, ..] = *arguments else { return None };
        let ty = self[a].ty;
        Some(match name {
            ["expect"] => a,
            _ if !ty.is_integer() => return None,
            ["abs"] => {
                let negated = self.sum(ty, &[(a, u64::MAX)], 0);
                self.apply(Binary::Max, Sign::Signed, a, negated)
            }
            _ if self[b].ty != ty => return None,
            ["smin" | "umin"] => self.apply(Binary::Min, sign, a, b),
            ["smax" | "umax"] => self.apply(Binary::Max, sign, a, b),
            ["usub", "sat"] => {
                let greater = self.apply(Binary::Max, sign, a, b);
                self.advance(greater, b, u64::MAX)
            }
            ["uadd", "sat"] => {
                let room = self.sum(ty, &[(b, u64::MAX)], u64::MAX);
                let fitting = self.apply(Binary::Min, sign, a, room);
                self.advance(fitting, b, 1)
            }
            [operation @ ("sadd" | "ssub"), "sat"] if ty != Scalar::U64 => {
                let wide = if ty == Scalar::U32 { Scalar::U64 } else { Scalar::U32 };
                let (low, high) = sign.of(ty).range()?;
                let [low, high] = [low, high].map(|it| self.constant(it as u64, wide));
                let [a, b] = [a, b].map(|it| self.convert(sign, it, wide));
                let exact = self.advance(a, b, if *operation == "sadd" { 1 } else { u64::MAX });
                let below = self.apply(Binary::Min, sign, exact, high);
                let within = self.apply(Binary::Max, sign, below, low);
                self.convert(sign, within, ty)
            }
            [direction @ ("fshl" | "fshr")] => {
                let width = u64::from(8 * ty.bytes());
                let count =
                    self.as_constant(*arguments.get(2)?).filter(|it| (1..width).contains(it))?;
                let left = if *direction == "fshl" { count } else { width - count };
                let [left, right] = [left, width - left].map(|it| self.constant(it, ty));
                let (high, low) = (
                    self.apply(Binary::Shl, sign, a, left),
                    self.apply(Binary::Shr, sign, b, right),
                );
                self.apply(Binary::BitOr, sign, high, low)
            }
            _ => return None,
        })
    }

    /// The wrapped result of an operation, and whether it differs from the exact one.
    pub(super) fn checked(
        &mut self,
        operation: &str,
        sign: Sign,
        a: Term,
        b: Term,
    ) -> Option<[Term; 2]> {
        let op = match operation {
            "add" => Binary::Add,
            "sub" => Binary::Sub,
            "mul" => Binary::Mul,
            _ => return None,
        };
        let wrapped = self.apply(op, sign, a, b);
        let overflows = match (op, sign) {
            (Binary::Add, Sign::Unsigned) => self.less(sign, wrapped, a),
            (Binary::Sub, Sign::Unsigned) => self.less(sign, a, b),
            _ if self[a].ty == Scalar::U64 => self.overflows(op, sign, a, b),
            _ => {
                let [a, b, wide] = [a, b, wrapped].map(|it| self.convert(sign, it, Scalar::U64));
                let exact = self.apply(op, sign, a, b);
                let fits = self.equal(exact, wide);
                self.not(fits)
            }
        };
        Some([wrapped, overflows])
    }
}
