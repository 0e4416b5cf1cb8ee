//! Loops whose step is not a constant: `for (i = first; i < end; i += step)`.
//!
//! If `first`, `end` and `step` are invariant, then so is the number of iterations,
//! `⌈(end − first) / step⌉`, and the loop is one that counts up to it. That needs `step > 0`, and
//! that `end + step` lies in the type of the comparison. The left side is congruent to
//! `first + step · k` in that type, and so equal to it up to the test that fails.

use super::{Induction, Recurrence, constant, mentions_any, wide, without_overflow};
use crate::{Binary, Compare, Expr, ExprKind, Scalar, VarId, Variables, normal::Changes};

/// Bounds and steps beyond this are not allowed for, so that no 64-bit sum of a few wraps round.
const MAX_MAGNITUDE: i128 = 1 << 36;

/// The number of iterations, and the condition on entry under which it is right.
pub(super) struct Strided {
    pub trips: Expr,
    pub requirement: Expr,
}

impl Expr {
    /// Whether this is the number of iterations that the normal form has made for a loop whose step
    /// is not a constant. Its span is then that of the loop's test.
    pub fn is_trip_count(&self) -> bool {
        let ExprKind::Binary(Binary::Div, span, divisor) = &self.kind else { return false };
        matches!((&span.kind, &divisor.kind), (ExprKind::Select(a, ..), ExprKind::Select(b, ..)) if a == b)
            && divisor.is_plainly_positive()
    }
}

impl Recurrence {
    /// Counts a loop whose whole test is `test`. Its step must be safe to evaluate early.
    pub(super) fn strided(
        &self,
        test: &Expr,
        placeholders: &[VarId],
        variables: &Variables,
        changes: &Changes,
    ) -> Option<Strided> {
        let (op, left, end) = match &test.kind {
            ExprKind::Compare(op @ (Compare::Lt | Compare::Le), a, b) => (*op, a, b),
            ExprKind::Compare(op @ (Compare::Gt | Compare::Ge), a, b) => (op.mirrored(), b, a),
            _ => return None,
        };
        let induction = self.shifted(left, placeholders, false)?;
        let [term] = &induction.step[..] else { return None };
        let (step, first, end) = (&term.index, self.on_entry(left), Expr::clone(end));
        let is_fit = step.fold().is_none() && !step.may_trap(variables);
        if !is_fit || ![step, &first, &end].into_iter().all(|it| changes.is_invariant(it)) {
            return None;
        }

        // The source does not evaluate the step of a loop that it does not enter.
        let is_entered = first.clone().compare(op, end.clone());
        let if_entered = |then, otherwise| is_entered.clone().select(then, otherwise);
        let ty = end.ty.scalar;
        let (least, greatest) = ty.range()?;
        let bound = |value| Expr::new(ExprKind::Int(value), ty);
        let fits = if ty.bytes() < 8 {
            step.clone().compare(Compare::Le, constant(greatest).folded(Binary::Sub, wide(&end)))
        } else {
            (step.clone().compare(Compare::Le, constant(MAX_MAGNITUDE)))
                .and(bound(least.max(-MAX_MAGNITUDE)).compare(Compare::Le, first.clone()))
                .and(end.clone().compare(Compare::Le, bound(MAX_MAGNITUDE)))
        };
        let requirement = constant(0).compare(Compare::Lt, step.clone()).and(fits);

        // This may be evaluated before the requirement is tested, so it neither overflows nor traps.
        let unsigned = |expr: Expr| expr.cast(Scalar::U64);
        let number = |value| Expr::new(ExprKind::Int(value), Scalar::U64);
        let divisor = unsigned(step.clone().binary(Binary::Max, constant(1)));
        let span = (unsigned(end).folded(Binary::Sub, unsigned(first)))
            .folded(Binary::Add, divisor.clone())
            .folded(Binary::Sub, number((op == Compare::Lt).into()));
        let trips = if_entered(span, number(0)).binary(Binary::Div, if_entered(divisor, number(1)));
        Some(Strided {
            trips: Expr { span: test.span, ..without_overflow(&trips) }.cast(Scalar::I64),
            requirement: if_entered(requirement, Expr::truth(true)),
        })
    }

    /// The induction variable from which the integer `expr` differs by a fixed amount: modulo the
    /// size of its type, or else `exactly`.
    fn shifted(&self, expr: &Expr, placeholders: &[VarId], exactly: bool) -> Option<&Induction> {
        let ty = expr.ty.scalar;
        if !ty.is_integer() || ty == Scalar::Bool || (exactly && !ty.is_signed()) {
            return None;
        }
        let is_fixed = |part| !mentions_any(part, placeholders);
        let (rest, exactly) = match &expr.kind {
            ExprKind::Var(var) => return self.induction(*var).filter(|it| !(exactly && it.wraps)),
            ExprKind::Cast(a) if a.ty.scalar.bytes() < ty.bytes() => (a, true),
            ExprKind::Cast(a) if a.ty.scalar.bytes() == ty.bytes() && !exactly => (a, false),
            ExprKind::Binary(Binary::Add | Binary::Sub, a, b) if is_fixed(b) => (a, exactly),
            ExprKind::Binary(Binary::Add, a, b) if is_fixed(a) => (b, exactly),
            _ => return None,
        };
        self.shifted(rest, placeholders, exactly)
    }
}
