//! Conditional reads that may as well always happen, so that their statement has a vector form.
//!
//! An element exists if the nest surely touches it anywhere. The instances whose conditional reads
//! go only to such elements, as all do but the edges of a table, come apart from the others.

use alloc::rc::Rc;

use motzkin_presburger::{Budget, Set};
use motzkin_scop::{Access, AccessKind, Scop, Statement, StatementId};

use super::{Planned, emit::emit, expand::is_affine, group::Group, source::Source};

/// The model with the reads of one loop body made unconditional, if that gives it a vector form.
pub(super) fn speculated(scop: &Scop, source: &Source, budget: &Budget) -> Planned<Option<Scop>> {
    let is_blocked = |statement: &Statement| {
        scop.lanewise(statement).is_none()
            && scop.lanewise(&unconditional(statement)).is_some()
            && statement.accesses.iter().all(|it| is_affine(it.array, scop))
    };
    let deepest = |id: &StatementId| scop.statements[*id].domain.n_dims();
    let blocked = || scop.statements.indices().filter(|&id| is_blocked(&scop.statements[id]));
    let Some(first) = blocked().max_by_key(deepest) else { return Ok(None) };

    let space = scop.statements[first].domain.space();
    let mut safe = scop.statements[first].domain.clone();
    for id in blocked().filter(|&id| source.is_same_body(id, first)) {
        let statement = &scop.statements[id];
        for read in statement.accesses.iter().filter(|it| it.kind == AccessKind::MayRead) {
            let at_risk = instances_at_risk(scop, statement, read, budget)?;
            safe = safe.subtract(&at_risk.with_space(space.clone())?, budget)?;
        }
    }
    let safe: Set = safe.coalesce(budget)?;
    if safe.n_disjuncts() != 1 {
        return Ok(None);
    }

    let mut plan = source.plan(&Group::unrelated(scop), budget)?;
    source.split_body(&mut plan, first, &safe, budget)?;
    for piece in plan.pieces_mut() {
        if source.is_same_body(piece.id, first)
            && is_blocked(&piece.statement)
            && piece.domain.with_space(space.clone())?.is_subset(&safe, budget)?
        {
            piece.statement = Rc::new(unconditional(&piece.statement));
        }
    }
    Ok(Some(emit(&plan, scop)?))
}

/// The instances whose `read` goes to an element that the nest is not sure to touch.
fn instances_at_risk(
    scop: &Scop,
    statement: &Statement,
    read: &Access,
    budget: &Budget,
) -> Planned<Set> {
    let mut unknown = scop.relation(statement, read)?;
    for other in &scop.statements {
        for access in other.accesses.iter().filter(|it| it.array == read.array && it.is_certain()) {
            unknown = unknown.subtract_range(&scop.relation(other, access)?.range(), budget)?;
        }
    }
    Ok(unknown.domain())
}

fn unconditional(statement: &Statement) -> Statement {
    let mut statement = statement.clone();
    for read in statement.accesses.iter_mut().filter(|it| it.kind == AccessKind::MayRead) {
        read.kind = AccessKind::Read;
    }
    statement
}
