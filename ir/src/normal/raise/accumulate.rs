//! Stores an accumulator in its loop, where the compiler has kept it in a register.
//!
//! Given `s = *p`, then loops that set `s` and keep clear of `p`, and then `*p = s`, a store after
//! each assignment leaves the same in memory. The element then equals the register throughout.
//!
//! The last store is then idle, but for one case. If the loops do not run, it undoes any other store
//! that has hit the element since the load. It must then stay, or the element would have no access
//! left, and the check would not keep it apart from the other.

use alloc::vec::Vec;

use crate::{
    Expr, ExprKind, Place, StmtKind, VarId,
    normal::{Changes, Node},
};

/// A register that is stored after each of its assignments in some loops.
pub(super) struct Accumulator {
    var: VarId,
    /// The position in its block of the assignment before the loops.
    first: usize,
    /// The store after the loops.
    store: Node,
}

/// Adds the stores after `nodes[first]`, which has set `var` to what is at `address`.
/// `is_same` tells whether another address is that one.
pub(super) fn store_early(
    nodes: &mut Vec<Node>,
    first: usize,
    (var, address): (&Expr, &Expr),
    is_same: &dyn Fn(&Expr) -> bool,
    changes: &Changes,
) -> Option<Accumulator> {
    let (target, element, start) = (var.as_var()?, (address, var.ty), first + 1);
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
    let end = start + nodes[start..].iter().position(may_touch)?;
    let accumulates = |node: &Node| {
        let has_loop = node.to_stmt().is_err();
        has_loop && node.any_stmt(|stmt| stmt.target() == Some(target))
    };
    let (Place::Memory(other), stored) = nodes[end].assignment()? else { return None };
    if stored != var || !is_same(other) || !nodes[start..end].iter().any(accumulates) {
        return None;
    }
    let store = nodes[end].clone();
    let mut between: Vec<Node> = nodes.drain(start..end).collect();
    follow_assignments(&mut between, target, &store);
    nodes.splice(start..start, between);
    Some(Accumulator { var: target, first, store })
}

/// Drops the last stores that are idle. Each that goes may make those after it idle.
pub(super) fn drop_last_stores(nodes: &mut Vec<Node>, all: &[Accumulator], changes: &Changes) {
    // Those whose last store is still to come, each with its new `first`.
    let mut open: Vec<(&Accumulator, usize)> = Vec::new();
    for (position, node) in core::mem::take(nodes).into_iter().enumerate() {
        let ends = |(it, _): &(&Accumulator, usize)| {
            let is_added = nodes.last().is_some_and(|before| sets(before, it.var));
            node.assignment() == it.store.assignment() && !is_added
        };
        if let Some((accumulator, first)) = open.iter().position(ends).map(|at| open.remove(at))
            && !may_undo(&nodes[first..], accumulator.var, changes)
        {
            continue;
        }
        open.extend(all.iter().filter(|it| it.first == position).map(|it| (it, nodes.len())));
        nodes.push(node);
    }
}

/// Whether a store of `var` after `nodes`, of which the first sets it, may be the only access to
/// its element and undo another store.
fn may_undo(nodes: &[Node], var: VarId, changes: &Changes) -> bool {
    let (_, value) = nodes[0].assignment().expect("an accumulator begins with its assignment");
    match value.kind {
        ExprKind::Load(_) => may_store_alone(&nodes[1..], var),
        // Only a store can have put such a value there. A copy may be of an old load.
        _ => !changes.is_known(value),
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
