//! A backward pass that drops dead assignments, and folds a register into the assignment that
//! follows its definition if nothing else reads it: `v = a[i]; s += v * v` needs no `v`.

use alloc::vec::Vec;

use super::{Node, Normal};
use crate::{Expr, ExprKind, Live, Place, Stmt, StmtKind, VarId, liveness::step_back};

/// The largest expression that folding may make.
const MAX_SIZE: usize = 400;

pub(super) fn sweep(normal: &mut Normal, live_out: &Live) {
    let mut live = live_out.clone();
    normal.body = block(core::mem::take(&mut normal.body), &mut live);
    normal.copies.retain(|(copy, _)| live.contains(copy));
}

fn block(nodes: Vec<Node>, live: &mut Live) -> Vec<Node> {
    // In reverse order.
    let mut kept: Vec<Node> = Vec::new();
    // The assignment that comes next, and the registers whose values only it reads.
    let mut next: Option<(usize, Live)> = None;
    for mut node in nodes.into_iter().rev() {
        match &mut node {
            Node::Simple(stmt @ Stmt { kind: StmtKind::Assign(..), .. }) => {
                if stmt.target().is_some_and(|var| !live.remove(&var)) {
                    continue;
                }
                let mut dying = Live::new();
                for expr in stmt.exprs() {
                    expr.visit_vars(&mut |var| dying.extend(live.insert(var).then_some(var)));
                }
                if let (StmtKind::Assign(Place::Var(var), value), Some((position, last_reads))) =
                    (&stmt.kind, &mut next)
                    && last_reads.remove(var)
                    && let Node::Simple(user) = &mut kept[*position]
                    && fold(*var, value, user)
                {
                    last_reads.extend(dying);
                    continue;
                }
                next = Some((kept.len(), dying));
            }
            Node::Simple(other) => {
                step_back(other, live);
                if let (StmtKind::Expect(condition), Some((_, last_reads))) =
                    (&other.kind, &mut next)
                {
                    condition.visit_vars(&mut |var| _ = last_reads.remove(&var));
                }
            }
            Node::If(condition, then, otherwise, _) => {
                let mut other = live.clone();
                *then = block(core::mem::take(then), live);
                *otherwise = block(core::mem::take(otherwise), &mut other);
                if then.is_empty() && otherwise.is_empty() {
                    continue;
                }
                live.extend(other);
                note_reads(condition, live);
                next = None;
            }
            Node::Counted(counted) => {
                live.extend(exposed(&counted.body));
                let mut inside = live.clone();
                counted.body = block(core::mem::take(&mut counted.body), &mut inside);
                counted.controls().for_each(|expr| note_reads(expr, live));
                next = None;
            }
            Node::Irregular(stmt, _) => {
                step_back(stmt, live);
                next = None;
            }
        }
        kept.push(node);
    }
    kept.reverse();
    kept
}

fn note_reads(expr: &Expr, live: &mut Live) {
    expr.visit_vars(&mut |var| _ = live.insert(var));
}

/// The variables that `nodes` may read before they set them.
pub(super) fn exposed(nodes: &[Node]) -> Live {
    let mut live = Live::new();
    step_back_over(nodes, &mut live);
    live
}

pub(super) fn step_back_over(nodes: &[Node], live: &mut Live) {
    for node in nodes.iter().rev() {
        match node {
            Node::Simple(stmt) | Node::Irregular(stmt, _) => step_back(stmt, live),
            Node::If(condition, then, otherwise, _) => {
                let mut other = live.clone();
                step_back_over(then, live);
                step_back_over(otherwise, &mut other);
                live.extend(other);
                note_reads(condition, live);
            }
            Node::Counted(counted) => {
                live.extend(exposed(&counted.body));
                counted.controls().for_each(|expr| note_reads(expr, live));
            }
        }
    }
}

/// Replaces `var` by `value` in `user`, unless that makes a load conditional or repeats much work.
fn fold(var: VarId, value: &Expr, user: &mut Stmt) -> bool {
    let (mut n_uses, mut size) = (0, 0);
    for expr in user.exprs() {
        expr.visit_vars(&mut |used| n_uses += usize::from(used == var));
        size += expr.size();
    }
    let repeats_call = n_uses > 1 && value.any(&mut |part| matches!(part.kind, ExprKind::Math(_)));
    let is_sure = user.exprs().into_iter().any(|expr| surely_reads(expr, var));
    let has_load = value.any(&mut |part| matches!(part.kind, ExprKind::Load(_)));
    let folds = !repeats_call && (is_sure || !has_load) && size + n_uses * value.size() <= MAX_SIZE;
    if folds {
        user.rewrite(&mut |part| (part.as_var() == Some(var)).then(|| value.clone()));
    }
    folds
}

pub(super) fn surely_reads(expr: &Expr, var: VarId) -> bool {
    match &expr.kind {
        ExprKind::Var(read) => *read == var,
        ExprKind::Select(condition, ..) => surely_reads(condition, var),
        _ => expr.operands().into_iter().any(|operand| surely_reads(operand, var)),
    }
}
