//! Copies of floating-point registers, which inlining leaves behind for arguments and results.
//!
//! After `x = y`, a read of `x` is a read of `y` until either is set again. The copy itself is then
//! mostly dead. Integers and pointers are left to `propagate`.

use alloc::collections::BTreeMap;

use crate::{Block, Expr, Place, StmtKind, VarId};

/// For each register that holds a copy, the original.
type Originals = BTreeMap<VarId, VarId>;

/// Bypasses the copies to registers from `first` on. The source's own stay as they are written.
pub(super) fn bypass_copies(body: &mut Block, first: VarId) {
    block(body, first, Originals::new());
}

fn block(body: &mut Block, first: VarId, mut originals: Originals) {
    for stmt in body {
        // What a loop sets is unknown at its test already.
        let is_loop = matches!(stmt.kind, StmtKind::Loop(_));
        if is_loop {
            stmt.visit(&mut |inner| forget(&inner.kind, &mut originals));
        }
        let mut original = |part: &Expr| {
            Some(Expr::var(*originals.get(&part.as_var()?)?, part.ty).in_place_of(part))
        };
        if !originals.is_empty() {
            stmt.exprs_mut().into_iter().for_each(|expr| expr.rewrite(&mut original));
        }
        stmt.blocks_mut().into_iter().for_each(|inner| block(inner, first, originals.clone()));
        if !is_loop {
            stmt.visit(&mut |inner| forget(&inner.kind, &mut originals));
        }
        if let StmtKind::Assign(Place::Var(copy), value) = &stmt.kind
            && *copy >= first
            && value.ty.scalar.is_float()
        {
            originals.extend(value.as_var().map(|original| (*copy, original)));
        }
    }
}

/// Drops what is known of the register that a statement sets or declares.
fn forget(kind: &StmtKind, originals: &mut Originals) {
    if let StmtKind::Declare(var) | StmtKind::Assign(Place::Var(var), _) = kind {
        originals.retain(|copy, original| copy != var && original != var);
    }
}
