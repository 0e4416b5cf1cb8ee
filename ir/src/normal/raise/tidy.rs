//! Drops the declarations of registers that have gone, and makes one assignment of a branch on data
//! that only picks a register's value. A statement can then be seen to be a single assignment.

use alloc::{vec, vec::Vec};

use crate::{
    Place, Stmt, StmtKind, VarKind,
    normal::{Changes, Node, Normal},
};

pub(super) fn tidy(normal: &mut Normal) {
    let mut is_needed = vec![false; normal.variables.len()];
    normal.visit_vars(&mut |var| is_needed[var.index()] = true);
    let is_stale = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::Declare(var)
            if !is_needed[var.index()] && normal.variables[var].kind == VarKind::Register)
    };
    block(&mut normal.body, &is_stale, &normal.changes);
}

fn block(nodes: &mut Vec<Node>, is_stale: &dyn Fn(&Stmt) -> bool, changes: &Changes) {
    nodes.retain_mut(|node| {
        node.blocks_mut().into_iter().for_each(|inner| block(inner, is_stale, changes));
        if let Some(choice) = as_choice(node, changes) {
            *node = Node::Simple(choice);
        }
        !matches!(node, Node::Simple(stmt) if is_stale(stmt))
    });
}

fn as_choice(node: &Node, changes: &Changes) -> Option<Stmt> {
    let Node::If(condition, then, otherwise, span) = node else { return None };
    let ([then], [otherwise]) = (&then[..], &otherwise[..]) else { return None };
    let ((place, a), (other, b)) = (then.assignment()?, otherwise.assignment()?);
    let &Place::Var(var) = place else { return None };
    (place == other && !changes.is_known(condition)).then(|| Stmt {
        span: *span,
        ..Stmt::set(var, condition.clone().select(a.clone(), b.clone()))
    })
}
