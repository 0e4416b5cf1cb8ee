//! Loads and divisions that the check would make too early.
//!
//! The check evaluates what can fault only where the model says that the source does. That verdict
//! rests on the values that the check has loaded before, and only afterwards does the check learn
//! whether the region overwrites them. The verdict is sound if no store can reach such a value
//! before the source first evaluates the risky expression. Otherwise the region has no model.
//!
//! Here alone the model leans on C's rule that a store changes only objects of its own type, unless
//! one of the two types is a character. In a compiler's output, it leans on what that promises,
//! and beside `memset` on nothing.

use motzkin_ir::{Expr, ExprKind, Scalar, Separation};

use super::{
    Builder, Result,
    sets::{ScopeId, Scopes},
    shape::Shaped,
};
use crate::{AccessKind, Reason};

/// An expression that can fault, and that the check evaluates.
pub(super) struct Risk {
    pub expr: Expr,
    pub scope: ScopeId,
    /// The statements that stand before it.
    pub n_statements: usize,
    /// The check's loads up to this expression's last.
    pub n_loads: usize,
    /// Whether a side exit stands before it.
    pub follows_exit: bool,
}

impl Builder<'_> {
    /// Fails if a store to one of `arrays` can change whether a risk is taken safely. `loads` are
    /// those of the check, in its order.
    pub(super) fn rule_out_premature_faults(
        &self,
        arrays: &[Shaped],
        loads: &[Shaped],
    ) -> Result<()> {
        for risk in &self.check.risks {
            for load in grounds(risk, &loads[..risk.n_loads]) {
                let mut stores = arrays.iter().filter(|array| {
                    (self.normal.is_untyped || may_alias(array.key.element, load.key.element))
                        && self.may_be_written_before(array, risk)
                        && !self.are_apart(array, load)
                        && self.separation(array, load) == Separation::None
                });
                if let Some(array) = stores.next() {
                    let reason = Reason::Premature(self.base_name(array.key.base).into());
                    return Err(reason.at(risk.expr.span));
                }
            }
        }
        Ok(())
    }

    fn may_be_written_before(&self, array: &Shaped, risk: &Risk) -> bool {
        let outermost = |scope: ScopeId| self.scopes[scope].loops.first();
        self.drafts.iter().enumerate().any(|(position, draft)| {
            let writes = draft.accesses.iter().any(|access| {
                access.reference.array == array.key
                    && matches!(access.kind, AccessKind::MustWrite | AccessKind::MayWrite)
            });
            // An earlier iteration may run the store and skip the risk.
            let overtakes = !self.scopes.encloses(risk.scope, draft.scope)
                && outermost(risk.scope).is_some_and(|it| outermost(draft.scope) == Some(it));
            writes && (position < risk.n_statements || overtakes)
        })
    }
}

/// The loads on whose values it may depend whether the risk is safe.
fn grounds<'a>(risk: &Risk, loads: &'a [Shaped]) -> &'a [Shaped] {
    let (ExprKind::Load(address), [earlier @ .., own]) = (&risk.expr.kind, loads) else {
        return loads;
    };
    let is_direct = !address.any(&mut |part| matches!(part.kind, ExprKind::Load(_)));
    // A structure is there if one of its members is.
    let is_there = earlier.iter().any(|it| it.key.base == own.key.base && it.offset == own.offset);
    if is_direct && (is_there || (risk.scope == Scopes::ROOT && !risk.follows_exit)) {
        &[]
    } else {
        earlier
    }
}

fn may_alias(a: Scalar, b: Scalar) -> bool {
    a == b
        || a.bytes().min(b.bytes()) == 1
        || (a.is_integer() && b.is_integer() && a.bytes() == b.bytes())
}
