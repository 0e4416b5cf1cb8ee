//! Each statement is its origin but for the elements that it names, or is a copy. The rest of the
//! check looks at accesses alone, and relies on that.

use motzkin_ir::{Compare, Expr};
use motzkin_scop::{
    Access,
    AccessKind::{MayRead, MustWrite, Read},
    Scop, Statement,
};

use crate::{Limit, Violation};

pub(super) fn check_statements(original: &Scop, transformed: &Scop) -> Result<(), Violation> {
    for statement in &transformed.statements {
        let is_well_formed = match statement.origin {
            Some(origin) => (original.statements.get(origin))
                .is_some_and(|origin| is_same_code((original, origin), (transformed, statement))),
            None => is_copy(transformed, statement),
        };
        if !is_well_formed {
            return Err(Violation::Unsupported(Limit::Malformed, statement.name.clone()));
        }
    }
    Ok(())
}

/// A conditional read may have become certain; whether its element exists is checked later.
fn is_same_code((before, old): (&Scop, &Statement), (after, new): (&Scop, &Statement)) -> bool {
    let is_kept = |(old, new): (&Access, &Access)| {
        (old.kind == new.kind || (old.kind, new.kind) == (MayRead, Read))
            && old.handle == new.handle
            && before.arrays[old.array].element == after.arrays[new.array].element
    };
    old.domain.n_dims() == new.domain.n_dims()
        && (&old.counters, &old.body) == (&new.counters, &new.body)
        && old.accesses.len() == new.accesses.len()
        && old.accesses.iter().zip(&new.accesses).all(is_kept)
}

/// Whether the statement is `to = from` or `if (from != to) to = from`, with no conversion. The
/// second is a copy only of integers: `0.0` and `-0.0` compare equal.
fn is_copy(scop: &Scop, statement: &Statement) -> bool {
    let ([from, to, further @ ..], Some(assignment)) =
        (&statement.accesses[..], statement.assignment())
    else {
        return false;
    };
    let element = scop.arrays[from.array].element;
    let value = |read: &Access| Expr::var(read.handle, element);
    let condition = match further {
        [] => None,
        [old] if old.kind == Read && old.is_same_element(to) && element.is_integer() => {
            Some(value(from).compare(Compare::Ne, value(old)))
        }
        _ => return false,
    };
    (from.kind, to.kind) == (Read, MustWrite)
        && scop.arrays[to.array].element == element
        && (assignment.target, assignment.value) == (1, &value(from))
        && assignment.condition == condition.as_ref()
}
