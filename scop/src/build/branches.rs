//! Branches on data, as single assignments, which are what can run in the lanes of a vector.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Block, Expr, ExprKind, Place, Stmt, StmtKind, VarId};

/// Each part repeats the condition, so a longer block is better tested once.
const MOST_PARTS: usize = 4;

/// `if (c) x = a; else x = b;` as `x = c ? a : b`, which is sure to write.
pub(super) fn as_selection(stmt: Stmt) -> Stmt {
    fn selection(stmt: &Stmt) -> Option<(&Place, Expr)> {
        fn only(block: &Block) -> Option<(&Place, Expr)> {
            if let [stmt] = &block[..] { selection(stmt) } else { None }
        }
        match &stmt.kind {
            StmtKind::Assign(place, value) => Some((place, value.clone())),
            StmtKind::If(condition, then, otherwise) => {
                let ((place, a), (other, b)) = (only(then)?, only(otherwise)?);
                (place == other && a.ty == b.ty).then(|| (place, condition.clone().select(a, b)))
            }
            _ => None,
        }
    }
    let kind = selection(&stmt).map(|(place, value)| StmtKind::Assign(place.clone(), value));
    Stmt { kind: kind.unwrap_or(stmt.kind), span: stmt.span }
}

/// `if (x < best) { best = x; at = i; }` as `if (x < best) at = i; if (x < best) best = x;`.
///
/// The block must set registers only. If the condition reads one of them, that goes last, so
/// that the condition has one value in all parts.
pub(super) fn one_by_one(stmt: &Stmt) -> Option<Vec<Stmt>> {
    let StmtKind::If(condition, then, otherwise) = &stmt.kind else { return None };
    let has_call = condition.any(&mut |part| matches!(part.kind, ExprKind::Math(_)));
    if !otherwise.is_empty() || !(2..=MOST_PARTS).contains(&then.len()) || has_call {
        return None;
    }
    let mut parts: Vec<Update> = then.iter().map(Update::of).collect::<Option<_>>()?;
    if let Some(position) = parts.iter().position(|part| condition.mentions(part.target)) {
        let key = parts.remove(position);
        let passes = |other: &Update| key.commutes_with(other) && !condition.mentions(other.target);
        if !parts[position..].iter().all(passes) {
            return None;
        }
        parts.push(key);
    }
    let alone = |part: Update| Stmt {
        kind: StmtKind::If(condition.clone(), vec![part.stmt.clone()], Block::new()),
        span: stmt.span,
    };
    Some(parts.into_iter().map(alone).collect())
}

/// An assignment to a register.
struct Update<'a> {
    stmt: &'a Stmt,
    target: VarId,
    value: &'a Expr,
}

impl<'a> Update<'a> {
    fn of(stmt: &'a Stmt) -> Option<Self> {
        let StmtKind::Assign(Place::Var(target), value) = &stmt.kind else { return None };
        Some(Self { stmt, target: *target, value })
    }

    fn commutes_with(&self, other: &Self) -> bool {
        self.target != other.target
            && !self.value.mentions(other.target)
            && !other.value.mentions(self.target)
    }
}
