//! Keeps the lanes that the source does not compute from failing in a library call, which would set
//! `errno`. They are given an operand for which the function is defined.

use motzkin_ir::{Expr, ExprKind, Type};

/// The functions that never set `errno`, without the `f` of their `float` forms.
const TOTAL: &str =
    "atan cbrt ceil copysign erf fabs floor fmax fmin nearbyint rint round tanh trunc";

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
                spare_idle_lanes(arm, Some(&both(active, chosen)));
            }
        }
        (ExprKind::Math(call), Some(active)) if is_partial => {
            let safe: f64 = if call.name.starts_with("atanh") { 0.5 } else { 1.0 };
            for operand in &mut call.arguments {
                spare_idle_lanes(operand, Some(active));
                let Type { scalar, .. } = operand.ty;
                let kind = if scalar.is_float() {
                    ExprKind::Float(safe.to_bits())
                } else {
                    ExprKind::Int(0)
                };
                let safe = Expr::new(ExprKind::Splat(Expr::new(kind, scalar).into()), operand.ty);
                *operand = active.clone().select(operand.clone(), safe);
            }
        }
        _ => expr.operands_mut().into_iter().for_each(|part| spare_idle_lanes(part, active)),
    }
}

/// The lanes that are `active` and `chosen`.
pub(super) fn both(active: Option<&Expr>, chosen: Expr) -> Expr {
    let none = Expr::new(ExprKind::Splat(Expr::truth(false).into()), chosen.ty);
    match active {
        Some(active) => active.clone().select(chosen, none),
        None => chosen,
    }
}

fn may_fail(expr: &Expr) -> bool {
    let ExprKind::Math(call) = &expr.kind else { return false };
    let is_total = |name| call.name == name || call.name.strip_suffix('f') == Some(name);
    expr.ty.is_vector() && expr.ty.scalar.is_float() && !TOTAL.split(' ').any(is_total)
}
