//! When a jam that carries dependences may run in lockstep.
//!
//! Its claim is about the schedule tree: instances may run by the value of the member below it, then
//! by statement, and only then by the jammed member. Lockstep follows the AST, which need only be
//! right within one iteration of the jam. So the AST has to have the tree's shape.

use alloc::vec::Vec;

use motzkin_scop::tree::{Annotation, Node};

use super::lockstep::holds_loop;
use crate::ast;

/// Whether a jammed member that is not coincident has more than one member below it; `room` is how
/// many more there may be.
pub(super) fn has_deep_jam(node: &Node, mut room: Option<i32>) -> bool {
    if let Node::Band(band, _) = node {
        for member in &band.members {
            let carrying = matches!(member.annotation, Annotation::Jam(_)) && !member.coincident;
            room = room.map(|room| room - 1).or(carrying.then_some(1));
        }
    }
    room.is_some_and(|room| room < 0) || node.children().any(|child| has_deep_jam(child, room))
}

/// Whether lockstep through the loop's body is the order that its jam claims to be legal.
///
/// The generator may have split or removed the loop of the member below, or have given it a counter
/// whose origin moves with the jam. It may also call a statement once for each convex part of its
/// domain, and all strands would then finish one part before any starts the next.
pub(super) fn keeps_schedule_order(header: &ast::For) -> bool {
    let mut node = &*header.body;
    loop {
        match (node, node.children().as_slice()) {
            (ast::Node::Call(_), _) => return true,
            (ast::Node::For(ast::For { is_rescaled, body, .. }), _) => {
                return !is_rescaled && !holds_loop(body) && !repeats_statement(body);
            }
            (_, [only]) => node = only,
            _ => return false,
        }
    }
}

fn repeats_statement(body: &ast::Node) -> bool {
    let (mut called, mut repeats) = (Vec::new(), false);
    body.walk(&mut |node| {
        if let ast::Node::Call(call) = node {
            repeats |= called.contains(&&call.statement);
            called.push(&call.statement);
        }
    });
    repeats
}
