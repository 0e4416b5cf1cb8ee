//! Loops of which a compiler has made two versions: one for arrays that are apart and a stride of
//! one, and the original for all other cases. The model assumes the usual case, and has one version.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Compare, Expr, ExprKind, Scalar, Span, Unary};

use super::{
    Builder, Result, inputs::Event, polynomial::Polynomial, sets::ScopeId, translate::Site,
};
use crate::{Reason, Step};

/// A comparison, and whether it holds.
type Literal<'a> = (&'a Expr, bool);

impl Builder<'_> {
    /// If `condition` is such a test, assumes its usual value and returns that.
    pub(super) fn usual_version(
        &mut self,
        condition: &Expr,
        scope: ScopeId,
        span: Span,
    ) -> Result<Option<bool>> {
        for to_original in [true, false] {
            let (site, reasons) = (Site::sure(scope), alternatives((condition, to_original)));
            let overlaps: Vec<_> = reasons.iter().filter_map(|reason| overlap(*reason)).collect();
            // Outside all loops, a test for a stride of one is more likely the author's.
            let stride =
                reasons.iter().find(|it| is_stride_test(**it) && self.normal.is_invariant(it.0));
            if let Some(&(test, holds)) =
                stride.filter(|_| !overlaps.is_empty() || !self.scopes[scope].loops.is_empty())
            {
                self.expect(
                    &if holds { test.clone() } else { test.clone().negated() },
                    site,
                    span,
                )?;
                return Ok(Some(to_original));
            } else if overlaps.len() == reasons.len() {
                for ends in overlaps {
                    let ends = ends.map(|end| self.value(end, site).polynomial);
                    self.events.push(Event::Apart(ends, scope, span));
                }
                self.events.push(Event::SideExit(scope, span));
                return Ok(Some(!to_original));
            }
        }
        Ok(None)
    }

    /// Has the check test that `a < b` fails at all instances of a scope, or else `c < d` does.
    pub(super) fn keep_apart(
        &mut self,
        ends: &[Polynomial; 4],
        scope: ScopeId,
        span: Span,
    ) -> Result<()> {
        if !self.is_reached(scope)? {
            return Ok(());
        }
        let mut ranges = Vec::new();
        for end in ends {
            let range = self.range(end, scope)?.ok_or(Reason::GuardedLoop.at(span))?;
            let [low, high] = [self.exact_expr(&range.low)?, self.exact_expr(&range.high)?];
            let high = Expr::var(self.computed("highest", high), Scalar::I64);
            self.check.later.push(Step::Require(low.clone().compare(Compare::Ge, Expr::int(0))));
            ranges.push((low, high));
        }
        let clears =
            |a: usize, b: usize| ranges[a].0.clone().compare(Compare::Ge, ranges[b].1.clone());
        self.check.later.push(Step::Require(clears(0, 1).or(clears(2, 3))));
        Ok(())
    }
}

/// Literals of which one is true just when the given one is.
fn alternatives((condition, holds): Literal) -> Vec<Literal> {
    let either = |a, b| [alternatives(a), alternatives((b, holds))].concat();
    match &condition.kind {
        ExprKind::Unary(Unary::Not, opposite) => alternatives((opposite, !holds)),
        ExprKind::Select(a, b, c) if **b == Expr::truth(holds) => either((a, true), c),
        ExprKind::Select(a, b, c) if **c == Expr::truth(holds) => either((a, false), b),
        _ => vec![(condition, holds)],
    }
}

/// Whether a literal says `x != 1`.
fn is_stride_test((test, holds): Literal) -> bool {
    let op = if holds { Compare::Ne } else { Compare::Eq };
    matches!(&test.kind, ExprKind::Compare(own, _, one) if *own == op && one.as_int() == Some(1))
}

/// The four pointers, if a literal says `a < b && c < d`.
fn overlap((test, holds): Literal<'_>) -> Option<[&Expr; 4]> {
    fn order((test, fails): Literal<'_>) -> Option<[&Expr; 2]> {
        let ExprKind::Compare(op, a, b) = &test.kind else { return None };
        (*op == if fails { Compare::Ge } else { Compare::Lt } && a.ty.scalar == Scalar::Pointer)
            .then_some([a, b])
    }
    let [first, second] = alternatives((test, !holds))[..] else { return None };
    let ([a, b], [c, d]) = (order(first)?, order(second)?);
    Some([a, b, c, d])
}
