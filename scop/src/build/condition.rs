//! Conditions as formulas over affine values.

use alloc::vec;

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Scalar, Unary};

use super::{
    Builder,
    inputs::Event,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    symbols::{Derived, Formula},
    translate::Site,
};

impl Builder<'_> {
    /// A condition, if it is quasi-affine. A failure leaves nothing behind.
    pub(super) fn formula(&mut self, expr: &Expr, site: Site) -> Option<Formula> {
        self.try_or_undo(|this| this.analyse_condition(expr, site)).or_else(|| {
            let flag = self.try_or_undo(|this| this.hoist(expr, site))?;
            Some(Formula::NonNegative(&Polynomial::from(flag) + -1))
        })
    }

    /// The part of `site` where `condition` holds.
    pub(super) fn narrow(&mut self, site: Site, condition: Formula) -> Site {
        Site { scope: self.scopes.guard(site.scope, condition), ..site }
    }

    fn analyse_condition(&mut self, expr: &Expr, site: Site) -> Option<Formula> {
        Some(match &expr.kind {
            ExprKind::Int(value) => Formula::truth(*value != 0),
            ExprKind::Unary(Unary::Not, operand) => self.formula(operand, site)?.negated(),
            ExprKind::Cast(operand) if operand.ty.scalar.is_integer() => {
                let value = self.affine(operand, site)?;
                self.compare(Compare::Ne, &value)
            }
            ExprKind::Compare(op, a, b) if a.ty.scalar == Scalar::Pointer => {
                let difference = &self.value(a, site).polynomial - &self.value(b, site).polynomial;
                let difference = self.as_affine(&difference, site)?;
                self.compare(*op, &difference)
            }
            ExprKind::Compare(op, a, b) if !a.ty.scalar.is_float() => {
                let forward = self.try_or_undo(|this| this.range_test(a, *op, b, site));
                let mirrored = |this: &mut Self| this.range_test(b, op.mirrored(), a, site);
                match forward.or_else(|| self.try_or_undo(mirrored)) {
                    Some(test) => test,
                    None => {
                        let difference = &self.affine(a, site)? - &self.affine(b, site)?;
                        self.compare(*op, &difference)
                    }
                }
            }
            ExprKind::Binary(op @ (Binary::BitAnd | Binary::BitOr), a, b) => {
                let parts = vec![self.formula(a, site)?, self.formula(b, site)?];
                if *op == Binary::BitAnd { Formula::All(parts) } else { Formula::Any(parts) }
            }
            ExprKind::Select(condition, then, otherwise) => {
                let holds = self.formula(condition, site)?;
                let fails = holds.negated();
                let sites = [&holds, &fails].map(|it| self.narrow(site, it.clone()));
                let (then, otherwise) =
                    (self.formula(then, sites[0])?, self.formula(otherwise, sites[1])?);
                if otherwise == Formula::truth(false) {
                    Formula::All(vec![holds, then])
                } else if then == Formula::truth(true) {
                    Formula::Any(vec![holds, otherwise])
                } else if condition.size() <= 32 {
                    Formula::Any(vec![
                        Formula::All(vec![holds, then]),
                        Formula::All(vec![fails, otherwise]),
                    ])
                } else {
                    // Both copies of a long condition would be copied again by the choices around.
                    return None;
                }
            }
            _ => return None,
        })
    }

    /// `a op b` for unsigned values, where `a` may have wrapped round from below zero, as in the
    /// idiom `(unsigned)x < width`. It is then above `b`, which is assumed to be in the lower half.
    fn range_test(&mut self, a: &Expr, op: Compare, b: &Expr, site: Site) -> Option<Formula> {
        let ty = a.ty.scalar;
        if site.is_test || !matches!(ty, Scalar::U32 | Scalar::U64) || self.normal.is_invariant(a) {
            return None;
        }
        let value = self.value(a, site);
        let left = self.as_affine(&value.polynomial, site)?;
        if value.is_exact || self.symbols.interval(&left).low >= 0 {
            return None;
        }
        let right = self.affine(b, site)?;
        let half = 1 << (8 * ty.bytes() - 1);
        for (value, limits) in
            [(&left, Interval::new(-half, 2 * half - 1)), (&right, Interval::new(0, half - 1))]
        {
            if !self.symbols.interval(value).is_within(limits) {
                self.events.push(Event::Confine(value.clone(), limits, site.scope, a.span));
            }
        }
        let (unwrapped, holds) =
            (Formula::NonNegative(left.clone()), self.compare(op, &(&left - &right)));
        Some(match op {
            Compare::Eq | Compare::Ne => holds,
            Compare::Lt | Compare::Le => Formula::All(vec![unwrapped, holds]),
            Compare::Gt | Compare::Ge => Formula::Any(vec![unwrapped.negated(), holds]),
        })
    }

    /// `difference op 0`.
    fn compare(&self, op: Compare, difference: &Polynomial) -> Formula {
        let at_least = |bound: i128| self.non_negative(difference + -bound, 0);
        let at_most = |bound: i128| self.non_negative(&-difference + bound, 0);
        match op {
            Compare::Eq => Formula::All(vec![at_least(0), at_most(0)]),
            Compare::Ne => Formula::Any(vec![at_least(1), at_most(-1)]),
            Compare::Lt => at_most(-1),
            Compare::Le => at_most(0),
            Compare::Gt => at_least(1),
            Compare::Ge => at_least(0),
        }
    }

    /// `value ≥ 0`, where a bound by a minimum becomes two bounds, which keeps domains convex.
    pub(super) fn non_negative(&self, value: Polynomial, depth: usize) -> Formula {
        const MAX_SPLITS: usize = 4;
        for (_, atom, coefficient) in value.varying_terms() {
            if let Atom::Derived(index) = atom
                && let extreme @ (Derived::Min(a, b) | Derived::Max(a, b)) =
                    &self.symbols.derived[index]
                && depth < MAX_SPLITS
            {
                let rest = &value - &Polynomial::term(&[atom], coefficient);
                let parts =
                    [a, b].map(|it| self.non_negative(&rest + &(it * coefficient), depth + 1));
                return if (coefficient > 0) == matches!(extreme, Derived::Min(..)) {
                    Formula::All(parts.into())
                } else {
                    Formula::Any(parts.into())
                };
            }
        }
        Formula::NonNegative(value)
    }
}
