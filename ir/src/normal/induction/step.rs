//! The steps of induction variables, in forms that have a value even if the loop is not entered.

use super::wide;
use crate::{Binary, Expr, ExprKind, Scalar, Span, Unary};

/// A step as an `I64`. Its sums and products of `int`s are made in that type, where they have the same
/// value if the source evaluates them, and room if it does not.
pub(super) fn wide_step(step: &Expr) -> Expr {
    match &step.kind {
        _ if step.fold().is_some() => wide(step),
        ExprKind::Cast(a) if a.ty.scalar == Scalar::I32 && step.ty.scalar == Scalar::I64 => {
            wide_step(a)
        }
        _ if step.ty.scalar != Scalar::I32 => wide(step),
        ExprKind::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b) => {
            Expr { span: step.span, ..wide_step(a).binary(*op, wide_step(b)) }
        }
        ExprKind::Unary(Unary::Neg, a) => {
            Expr { span: step.span, ..Expr::int(0).binary(Binary::Sub, wide_step(a)) }
        }
        _ => wide(step),
    }
}

/// `-expr` as an `I64`. Only the least 64-bit value has no such negative, and it wraps round.
pub(super) fn negative(expr: &Expr) -> Expr {
    let ty = if expr.ty.scalar.bytes() == 8 { Scalar::U64 } else { Scalar::I64 };
    let zero = Expr::new(ExprKind::Int(0), ty);
    zero.folded(Binary::Sub, wide_step(expr).cast(ty)).cast(Scalar::I64)
}

/// Whether an integer is made of others by sums and products, or as trip counts are.
pub(super) fn is_arithmetic(expr: &Expr) -> bool {
    !expr.any(&mut |part| match &part.kind {
        ExprKind::Binary(Binary::Shl | Binary::Shr, _, amount) => amount.fold().is_none(),
        kind => part.ty.scalar.is_float() || matches!(kind, ExprKind::Math(_)),
    })
}

/// Lets the source's signed operations wrap round where they could overflow. Those that count
/// iterations have no place in the source, and stay as they are. A second application changes nothing.
pub(super) fn without_overflow(expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |part| {
        let ty = part.ty.scalar;
        if !ty.is_signed()
            || part.span == Span::default()
            || magnitude(part) < 1 << (8 * ty.bytes() - 1)
        {
            return None;
        }
        let wrapping = match &part.kind {
            ExprKind::Binary(
                op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl),
                a,
                b,
            ) => without_overflow(a).wrapping(*op, without_overflow(b)),
            ExprKind::Unary(Unary::Neg, a) => {
                Expr::new(ExprKind::Int(0), ty).wrapping(Binary::Sub, without_overflow(a))
            }
            _ => return None,
        };
        Some(Expr { span: part.span, ..wrapping })
    });
    expr
}

/// A bound on the absolute value of an integer, if its sums and products are exact.
fn magnitude(expr: &Expr) -> u128 {
    let of_type =
        |expr: &Expr| 1 << (8 * expr.ty.scalar.bytes() - u32::from(expr.ty.scalar.is_signed()));
    match &expr.kind {
        ExprKind::Int(value) => value.unsigned_abs(),
        ExprKind::Cast(a) if a.ty.scalar.is_integer() && expr.ty.scalar.is_signed() => {
            a.fold().map_or(of_type(a), i128::unsigned_abs)
        }
        ExprKind::Binary(Binary::Add | Binary::Sub, a, b) => {
            magnitude(a).saturating_add(magnitude(b))
        }
        ExprKind::Binary(Binary::Mul, a, b) => magnitude(a).saturating_mul(magnitude(b)),
        _ => of_type(expr),
    }
}
