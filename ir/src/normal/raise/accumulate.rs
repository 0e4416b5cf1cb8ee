//! Stores an accumulator in its loop, where the compiler has kept it in a register.
//!
//! Given `s = *p`, then loops that set `s` and keep clear of `p`, and then `*p = s`, a store after
//! each assignment leaves the same in memory. The element then equals the register throughout.
//!
//! If the loops do not run, the last store undoes any other that has hit the element since the load.
//! The check must then keep the two apart, so that store stays unless the element has an earlier one.

use alloc::vec::Vec;

use crate::{
    Expr, ExprKind, Place, StmtKind, VarId,
    normal::{Changes, Node},
};

/// Makes that change in `nodes[start..]`. The node before has set `var` to what is at `address`.
/// `is_same` tells whether another address is that one.
pub(super) fn store_early(
    nodes: &mut Vec<Node>,
    start: usize,
    (var, address): (&Expr, &Expr),
    is_same: &dyn Fn(&Expr) -> bool,
    changes: &Changes,
) {
    let Some(target) = var.as_var() else { return };
    let element = (address, var.ty);
    let may_touch = |node: &Node| {
        let mut is_loaded = false;
        node.visit_exprs(&mut |part| is_loaded |= changes.may_load(element, part));
        is_loaded
            || node.any_stmt(|stmt| match &stmt.kind {
                StmtKind::Assign(Place::Memory(other), stored) => {
                    changes.may_overlap(element, (other, stored.ty))
                }
                // No store can be put into an irregular loop.
                kind => matches!(kind, StmtKind::Loop(_)),
            })
    };
    let Some(n_between) = nodes[start..].iter().position(may_touch) else { return };
    let end = start + n_between;
    let accumulates = |node: &Node| {
        let has_loop = node.to_stmt().is_err();
        has_loop && node.any_stmt(|stmt| stmt.target() == Some(target))
    };
    if let Some((Place::Memory(other), stored)) = nodes[end].assignment()
        && stored == var
        && is_same(other)
        && nodes[start..end].iter().any(accumulates)
    {
        let stores_there = |node: &Node| match node.assignment() {
            Some((Place::Memory(other), _)) => is_same(other),
            _ => false,
        };
        let first = nodes[start - 1].assignment().map(|(_, value)| &value.kind);
        let is_fresh = matches!(first, Some(ExprKind::Load(_)));
        let may_undo = !is_fresh || may_store_alone(&nodes[start..end], target);
        let must_stay = may_undo && !nodes[..start].iter().any(stores_there);
        let store = if must_stay { nodes[end].clone() } else { nodes.remove(end) };
        let mut between: Vec<Node> = nodes.drain(start..end).collect();
        follow_assignments(&mut between, target, &store);
        nodes.splice(start..start, between);
    }
}

/// Whether a run of `nodes` may store to memory, and not set `var`.
fn may_store_alone(nodes: &[Node], var: VarId) -> bool {
    let may_store = |node: &Node| match node {
        Node::If(_, then, otherwise, _) => {
            may_store_alone(then, var) || may_store_alone(otherwise, var)
        }
        Node::Counted(counted) => may_store_alone(&counted.body, var),
        Node::Simple(_) | Node::Irregular(..) => node.stores(),
    };
    !nodes.iter().any(|node| sets(node, var)) && nodes.iter().any(may_store)
}

fn follow_assignments(nodes: &mut Vec<Node>, var: VarId, store: &Node) {
    for mut node in core::mem::take(nodes) {
        node.blocks_mut().into_iter().for_each(|inner| follow_assignments(inner, var, store));
        let follower = sets(&node, var).then(|| store.clone());
        nodes.push(node);
        nodes.extend(follower);
    }
}

fn sets(node: &Node, var: VarId) -> bool {
    matches!(node, Node::Simple(stmt) if stmt.target() == Some(var))
}
