//! A second opinion on the accumulators that the model names.
//!
//! The model finds updates by matching patterns, and lowering regroups whatever it finds. Here its
//! claim is given, and the new value is only expanded into the terms of the claimed operator. The
//! claim holds if one term is the accumulator itself, not subtracted, and no other mentions it.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Scalar};
use motzkin_scop::{Array, ArrayId, Index, Statement, Storage};

use crate::{Limit, Violation};

/// Confirms that `array` is a scalar outside memory, and that whichever of `statements` touch it do
/// nothing with it but `x = x ⊕ e`, for the associative and commutative `operator`.
pub(super) fn confirm_accumulator(
    (id, operator): (ArrayId, Binary),
    array: &Array,
    statements: &[&Statement],
) -> Result<(), Violation> {
    use Binary::{Add, BitAnd, BitOr, BitXor, Max, Min, Mul};
    let may_regroup = matches!(operator, Add | Mul | BitAnd | BitOr | BitXor | Min | Max)
        && array.n_dims == 0
        && !matches!(array.storage, Storage::Memory { .. });
    for statement in statements.iter().filter(|it| it.accesses.iter().any(|it| it.array == id)) {
        if !may_regroup || !is_update(statement, id, operator) {
            return Err(Violation::Unsupported(Limit::NoUpdate, statement.name.clone()));
        }
    }
    Ok(())
}

fn is_update(statement: &Statement, scalar: ArrayId, operator: Binary) -> bool {
    let Some(assignment) = statement.assignment() else { return false };
    let target = &statement.accesses[assignment.target];
    let old = by_element(&Expr::var(target.handle, assignment.value.ty), statement);
    let uses_old = |expr: &Expr| old.as_var().is_some_and(|var| expr.mentions(var));
    let mut subscripts = statement.accesses.iter().flat_map(|access| &access.subscripts);
    let looks_up_by_old = subscripts.any(|index| match index {
        Index::Dynamic(value) => uses_old(&by_element(value, statement)),
        Index::Affine(_) | Index::Piecewise(_) => false,
    });
    if target.array != scalar || looks_up_by_old {
        return false;
    }
    // A condition that ignores the accumulator only picks which updates there are.
    let mut new = by_element(assignment.value, statement);
    let condition = assignment.condition.map(|condition| by_element(condition, statement));
    if let Some(condition) = condition.filter(uses_old) {
        new = condition.select(new, old.clone());
    }
    let mut uses = terms(&new, operator).into_iter().filter(|term| uses_old(term.value));
    match (uses.next(), uses.next()) {
        (Some(only), None) => *only.value == old && !only.is_subtracted,
        _ => false,
    }
}

/// `expr` with one handle for all accesses to one element.
fn by_element(expr: &Expr, statement: &Statement) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |part| {
        let own = statement.accesses.iter().find(|it| Some(it.handle) == part.as_var())?;
        let first = statement.accesses.iter().find(|it| it.is_same_element(own))?;
        Some(Expr::var(first.handle, part.ty))
    });
    expr
}

#[derive(Clone, Copy)]
struct Term<'a> {
    value: &'a Expr,
    is_subtracted: bool,
}

/// The values that `operator` combines into `whole`.
fn terms(whole: &Expr, operator: Binary) -> Vec<Term<'_>> {
    // The low bits of a sum, product or bitwise result depend on the operands' low bits alone.
    let keeps_low_bits = |scalar: Scalar| {
        let is_modular = !matches!(operator, Binary::Min | Binary::Max);
        is_modular && scalar.is_integer() && scalar.bytes() >= whole.ty.scalar.bytes()
    };
    let (mut pending, mut terms) = (vec![Term { value: whole, is_subtracted: false }], Vec::new());
    while let Some(term) = pending.pop() {
        let part = |value| Term { value, ..term };
        match &term.value.kind {
            ExprKind::Binary(own, a, b) if *own == operator => pending.extend([part(a), part(b)]),
            ExprKind::Binary(Binary::Sub, a, b) if operator == Binary::Add => {
                pending.extend([part(a), Term { value: b, is_subtracted: !term.is_subtracted }]);
            }
            ExprKind::Cast(a)
                if [a.ty, term.value.ty].iter().all(|it| keeps_low_bits(it.scalar)) =>
            {
                pending.push(part(a));
            }
            ExprKind::Select(test, a, b) if choice(test, a, b) == Some(operator) => {
                pending.extend([part(a), part(b)]);
            }
            ExprKind::Math(call) if extreme_named(&call.name) == Some(operator) => {
                pending.extend(call.arguments.iter().map(part));
            }
            _ => terms.push(term),
        }
    }
    terms
}

/// Which of its two values `test ? then : otherwise` always takes, if `test` compares them.
fn choice(test: &Expr, then: &Expr, otherwise: &Expr) -> Option<Binary> {
    let ExprKind::Compare(order, left, right) = &test.kind else { return None };
    let takes_left = (&**left, &**right) == (then, otherwise);
    if !takes_left && (&**left, &**right) != (otherwise, then) {
        return None;
    }
    match (order, takes_left) {
        (Compare::Lt | Compare::Le, true) | (Compare::Gt | Compare::Ge, false) => Some(Binary::Min),
        (Compare::Gt | Compare::Ge, true) | (Compare::Lt | Compare::Le, false) => Some(Binary::Max),
        (Compare::Eq | Compare::Ne, _) => None,
    }
}

fn extreme_named(function: &str) -> Option<Binary> {
    match function {
        "fmin" | "fminf" => Some(Binary::Min),
        "fmax" | "fmaxf" => Some(Binary::Max),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
