//! From a plan back to a model.

use alloc::{boxed::Box, vec, vec::Vec};

use motzkin_presburger::{Name, PwAff, Result, Set, Tuple, UnionPwAff, UnionSet};
use motzkin_scop::{
    Index, Schedule, Scop, Statement,
    tree::{Annotation, Band, LoopType, Member, Node},
};

use super::{
    plan::{Level, Order, Piece, Plan},
    view::View,
};

/// `scop` with one statement for each piece of the plan, in the plan's order.
pub(super) fn emit(plan: &Plan, scop: &Scop) -> Result<Scop> {
    let mut result = Scop { statements: Default::default(), ..scop.clone() };
    for piece in plan.pieces() {
        let name = result.unused_name(&piece.statement.name);
        result.statements.push(renamed(piece, name)?);
    }
    let statements = result.statements.as_raw_slice();
    let domain = statements.iter().map(|statement| statement.domain.clone()).collect();
    result.schedule = Schedule { domain, root: node(plan, statements, &[])? };
    keep_jams_whole(&mut result.schedule.root, false);
    Ok(result)
}

fn renamed(piece: &Piece, name: Name) -> Result<Statement> {
    let tuple = Tuple::named(name.clone(), piece.domain.n_dims());
    let mut statement = Statement::clone(&piece.statement);
    for index in statement.accesses.iter_mut().flat_map(|access| &mut access.subscripts) {
        match index {
            Index::Affine(function) => *function = function.with_domain_tuple(tuple.clone())?,
            Index::Piecewise(function) => *function = function.with_domain_tuple(tuple.clone())?,
            Index::Dynamic(_) => {}
        }
    }
    Ok(Statement { name, domain: piece.domain.with_tuple(tuple)?, ..statement })
}

/// The tree of `plan`, whose pieces became the given statements.
fn node(plan: &Plan, statements: &[Statement], outer: &[Level]) -> Result<Node> {
    Ok(match plan {
        Plan::Leaf(_) => Node::Leaf,
        Plan::Mark(label, body) => {
            Node::Mark(label.clone(), Box::new(node(body, statements, outer)?))
        }
        Plan::Sequence(parts) => {
            let (mut children, mut rest) = (Vec::new(), statements);
            for part in parts {
                let own;
                (own, rest) = rest.split_at(part.pieces().len());
                let filter: UnionSet =
                    own.iter().map(|it| Set::universe(it.domain.space().clone())).collect();
                children.push((filter, node(part, own, outer)?));
            }
            Node::Sequence(children)
        }
        Plan::Loop(level, body) => {
            let mut function = UnionPwAff::default();
            for (piece, statement) in body.pieces().into_iter().zip(statements) {
                let tuple = Tuple::named(statement.name.clone(), statement.domain.n_dims());
                function.insert(PwAff::from(level.function(piece).with_domain_tuple(tuple)?));
            }
            // Where each piece takes one value only, a loop from one to the other would mostly idle.
            let path = [outer, &[*level]].concat();
            let is_pinned =
                |piece: &Piece| View::free_rank(piece, outer) == View::free_rank(piece, &path);
            let only_orders = !level.is_tile() && body.pieces().into_iter().all(is_pinned);
            let member = Member {
                loop_type: if only_orders { LoopType::Separate } else { LoopType::Default },
                coincident: level.order == Order::Free,
                annotation: level.emitted_annotation(),
                ..Member::new(function)
            };
            Node::Band(
                Band { members: vec![member], ..Band::default() },
                Box::new(node(body, statements, &path)?),
            )
        }
    })
}

/// A jam that carries dependences runs in lockstep only through a loop that stays in one piece.
fn keep_jams_whole(node: &mut Node, mut in_jam: bool) {
    if let Node::Band(band, _) = node {
        for member in &mut band.members {
            if in_jam {
                member.loop_type = LoopType::Atomic;
            }
            in_jam |= matches!(member.annotation, Annotation::Jam(_)) && !member.coincident;
        }
    }
    node.children_mut().for_each(|child| keep_jams_whole(child, in_jam));
}
