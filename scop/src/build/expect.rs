//! Side exits. The model holds only if none is taken, so the check sees to that for all instances
//! at once. If it cannot, the source runs, and leaves at the same place after the same stores.

use motzkin_ir::{Binary, Block, Compare, Expr, ExprKind, Scalar, Span, Stmt, StmtKind, Unary};

use super::{
    Builder, Result,
    bounds::Verdict,
    inputs::Event,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    sets::ScopeId,
    translate::Site,
};
use crate::Reason;

/// A constant bound beyond this is tightened to it.
const MAX_BOUND: i128 = 1 << 60;

impl Builder<'_> {
    /// Has the check test that `condition` holds at every instance of the site's scope.
    pub(super) fn expect(&mut self, condition: &Expr, site: Site, span: Span) -> Result<()> {
        self.demand(condition, true, site, span).ok_or(Reason::SideExit.at(span))?;
        self.events.push(Event::SideExit(site.scope, span));
        Ok(())
    }

    /// Takes the expectations out of control that is not affine, and demands them whatever it does.
    pub(super) fn take_expectations(&mut self, stmt: &mut Stmt, site: Site) -> Result<()> {
        if !stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Expect(_))) {
            return Ok(());
        }
        let (first, other) = match &stmt.kind {
            StmtKind::If(condition, ..) => self.branch(condition, site),
            _ => (site.unsure(), site.unsure()),
        };
        for (block, site) in stmt.blocks_mut().into_iter().zip([first, other, other]) {
            let mut kept = Block::new();
            for mut inner in core::mem::take(block) {
                if let StmtKind::Expect(condition) = &inner.kind {
                    self.expect(condition, site, inner.span)?;
                } else {
                    self.take_expectations(&mut inner, site)?;
                    kept.push(inner);
                }
            }
            *block = kept;
        }
        Ok(())
    }

    /// Has the check test that `slack` is not negative at any instance of a scope.
    pub(super) fn bound_below(
        &mut self,
        slack: &Polynomial,
        scope: ScopeId,
        span: Span,
    ) -> Result<()> {
        if self.is_plainly_true(slack) || !self.is_reached(scope)? {
            return Ok(());
        }
        let least = self.range(slack, scope)?.ok_or(Reason::SideExit.at(span))?.low;
        match self.verdict(&least, scope, None)? {
            Verdict::Always => Ok(()),
            Verdict::Sometimes => self.assume(&least, scope),
            Verdict::Never => Err(Reason::SideExit.at(span)),
        }
    }

    /// The lesser of a length and what is left of an array, as in the last of some chunks: taken to
    /// be the length, since the other is not affine.
    pub(super) fn whole_chunk(&mut self, a: &Expr, b: &Expr, site: Site) -> Option<Polynomial> {
        let (length, rest) = if self.normal.is_invariant(a) { (a, b) } else { (b, a) };
        let (span, length) = (rest.span, self.affine(length, site).filter(|it| !it.varies())?);
        let slack = self.excess(rest, &length, site)?;
        self.events.push(Event::Bound(slack, site.scope, span));
        Some(length)
    }

    /// What is not negative only if `rest` is at least `length`. The elements that `step_by(d)` has
    /// left are `x / d + 1`.
    fn excess(&mut self, rest: &Expr, length: &Polynomial, site: Site) -> Option<Polynomial> {
        if let ExprKind::Binary(Binary::Add, quotient, one) = &rest.kind
            && let ExprKind::Binary(Binary::Div, x, d) = &quotient.kind
            && (one.as_int(), rest.ty.scalar) == (Some(1), Scalar::U64)
            && !self.normal.is_invariant(x)
            && d.fold().is_none()
        {
            let (x, d) = (self.affine(x, site)?, self.affine(d, site).filter(|it| !it.varies())?);
            return Some(&x - &(&(length + -1) * &d));
        }
        let rest = self.exactly(rest, site)?;
        (!rest.is_dynamic() && !rest.has_constant_slopes()).then(|| &rest - length)
    }

    fn demand(&mut self, condition: &Expr, holds: bool, site: Site, span: Span) -> Option<()> {
        let mut both = |a: (&Expr, bool), b: &Expr| {
            self.demand(a.0, a.1, site, span)?;
            self.demand(b, holds, site, span)
        };
        match &condition.kind {
            ExprKind::Select(a, b, c) if **c == Expr::truth(!holds) => both((a, true), b),
            ExprKind::Select(a, b, c) if **b == Expr::truth(!holds) => both((a, false), c),
            ExprKind::Binary(Binary::BitAnd, a, b) if holds => both((a, true), b),
            ExprKind::Binary(Binary::BitOr, a, b) if !holds => both((a, false), b),
            ExprKind::Unary(Unary::Not, opposite) => self.demand(opposite, !holds, site, span),
            ExprKind::Overflows(op, a, b) if !holds => {
                let (a, b) = (self.exactly(a, site)?, self.exactly(b, site)?);
                let exact = match op {
                    Binary::Add => &a + &b,
                    Binary::Sub => &a - &b,
                    _ => (!a.varies() || !b.varies()).then(|| &a * &b)?,
                };
                for slack in [&exact + MAX_BOUND, &-&exact + MAX_BOUND] {
                    self.events.push(Event::Bound(
                        slack.is_tame().then_some(slack)?,
                        site.scope,
                        span,
                    ));
                }
                Some(())
            }
            _ if self.try_or_undo(|it| it.order(condition, holds, site, span)).is_some() => {
                Some(())
            }
            _ if let Some(formula) = self.formula(condition, site) => {
                let fails =
                    self.scopes.guard(site.scope, if holds { formula.negated() } else { formula });
                self.events.push(Event::Forbid(fails, span));
                Some(())
            }
            // A counter that must not meet what is left of an array is taken to stay below it.
            ExprKind::Compare(op, a, b) if *op == if holds { Compare::Ne } else { Compare::Eq } => {
                let is_counter = a.ty.scalar.is_integer()
                    && self.value(a, site).polynomial.has_constant_slopes();
                let (a, b) = if is_counter { (a, b) } else { (b, a) };
                self.order(&Expr::clone(a).compare(Compare::Lt, Expr::clone(b)), true, site, span)
            }
            _ => None,
        }
    }

    /// Demands an order or equality of integers that need not be affine. The lesser cannot wrap
    /// round from above if it stays below the greater.
    fn order(&mut self, condition: &Expr, holds: bool, site: Site, span: Span) -> Option<()> {
        let ExprKind::Compare(op, a, b) = &condition.kind else { return None };
        let op = a.ty.scalar.is_integer().then(|| if holds { *op } else { op.opposite() })?;
        let (lesser, greater) =
            if matches!(op, Compare::Gt | Compare::Ge) { (b, a) } else { (a, b) };
        let is_loose = op != Compare::Eq;
        let low = match lesser.fold() {
            Some(constant) if is_loose && constant < -MAX_BOUND => (-MAX_BOUND).into(),
            _ => Some(self.value(lesser, site).polynomial).filter(is_number)?,
        };
        let high = match greater.fold() {
            Some(constant) if is_loose && constant > MAX_BOUND => MAX_BOUND.into(),
            _ => self.exactly(greater, site)?,
        };
        let least = Interval::of(a.ty.scalar).low.max(-MAX_BOUND);
        let gap = &(&high - &low) + -i128::from(matches!(op, Compare::Lt | Compare::Gt));
        let other = match op {
            Compare::Ne => return None,
            Compare::Eq => -&gap,
            _ => &low + -least,
        };
        for slack in [gap, other] {
            self.events.push(Event::Bound(slack.is_tame().then_some(slack)?, site.scope, span));
        }
        Some(())
    }

    /// The exact value of an integer.
    fn exactly(&mut self, expr: &Expr, site: Site) -> Option<Polynomial> {
        let value = self.value(expr, site);
        self.confine(value, expr, site).filter(is_number)
    }
}

fn is_number(value: &Polynomial) -> bool {
    !value.atoms().any(|atom| matches!(atom, Atom::Root(_)))
}
