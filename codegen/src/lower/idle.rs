//! Keeps the lanes that the source does not compute from failing in a square root, which would set
//! `errno`. They are given the operand zero. No other call that can fail has a vector form.

use motzkin_ir::{Expr, ExprKind};

use super::lanes::zero;

/// Changes the calls in `expr`, of which only the `active` lanes count; by default, all.
pub(super) fn spare_idle_lanes(expr: &mut Expr, active: Option<&Expr>) {
    if !expr.any(&mut |part| may_fail(part)) {
        return;
    }
    let is_partial = may_fail(expr);
    match (&mut expr.kind, active) {
        (ExprKind::Select(condition, then, otherwise), _) if condition.ty.is_vector() => {
            spare_idle_lanes(condition, active);
            let holds = Expr::clone(condition);
            for (arm, chosen) in [(then, holds.clone()), (otherwise, holds.negated())] {
                spare_idle_lanes(arm, Some(&active_and(active, chosen)));
            }
        }
        (ExprKind::Math(call), Some(active)) if is_partial => {
            let operand = &mut call.arguments[0];
            spare_idle_lanes(operand, Some(active));
            *operand = active.clone().select(operand.clone(), zero(operand.ty));
        }
        _ => expr.operands_mut().into_iter().for_each(|part| spare_idle_lanes(part, active)),
    }
}

/// The lanes that are `active` and `chosen`.
pub(super) fn active_and(active: Option<&Expr>, chosen: Expr) -> Expr {
    let none = Expr::new(ExprKind::Splat(Expr::truth(false).into()), chosen.ty);
    match active {
        Some(active) => active.clone().select(chosen, none),
        None => chosen,
    }
}

pub(super) fn is_square_root(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Math(call) if call.name.starts_with("sqrt"))
}

fn may_fail(expr: &Expr) -> bool {
    expr.ty.is_vector() && is_square_root(expr)
}
