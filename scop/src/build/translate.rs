//! Typed expressions as polynomials over unbounded integers.
//!
//! Sums and products commute with reduction modulo a power of two. So a polynomial that is only
//! congruent to an expression will do until the value is compared, divided or widened. There it
//! must be confined to its type's range, which becomes an assumption unless intervals show it.
//! Signed arithmetic on exact values is exact, since a program that overflows has no meaning.

use motzkin_ir::{Binary, Expr, ExprKind, Scalar, Unary};

use super::{
    Builder,
    inputs::Event,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    sets::ScopeId,
    symbols::{Derived, Formula},
};

/// No affine value is greater than this in magnitude, so generated code can add a few in `I64`.
const MAX_AFFINE: i64 = 1 << 58;

/// Nor is any coefficient greater than this.
const MAX_COEFFICIENT: i128 = 1 << 22;

/// A polynomial that is congruent to an expression, modulo the size of its type.
#[derive(Clone)]
pub(super) struct Value {
    pub polynomial: Polynomial,
    /// Whether it is known to be equal.
    pub is_exact: bool,
}

impl Value {
    pub fn exact(polynomial: Polynomial) -> Self {
        Self { polynomial, is_exact: true }
    }

    fn congruent(polynomial: Polynomial) -> Self {
        Self { polynomial, is_exact: false }
    }
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// At instances of this scope only.
    pub scope: ScopeId,
    /// Whether at all of them.
    pub is_sure: bool,
    /// Whether it is in a loop's test, where nothing may wrap round even harmlessly.
    pub is_test: bool,
}

impl Site {
    pub fn sure(scope: ScopeId) -> Self {
        Self { scope, is_sure: true, is_test: false }
    }

    pub fn test(scope: ScopeId) -> Self {
        Self { is_test: true, ..Self::sure(scope) }
    }

    pub fn unsure(self) -> Self {
        Self { is_sure: false, ..self }
    }
}

impl Builder<'_> {
    /// An integer or pointer, in which what cannot be analysed is an atom.
    pub(super) fn value(&mut self, expr: &Expr, site: Site) -> Value {
        let analyse =
            |this: &mut Self| this.analyse(expr, site).filter(|it| it.polynomial.is_tame());
        self.try_or_undo(analyse)
            .or_else(|| self.try_or_undo(|this| Some(Value::exact(this.hoist(expr, site)?.into()))))
            .unwrap_or_else(|| {
                self.symbols.dynamics.push((expr.clone().cast(Scalar::I64), rough_range(expr)));
                let polynomial = Atom::Dynamic(self.symbols.dynamics.len() - 1).into();
                Value {
                    polynomial,
                    is_exact: expr.ty.scalar.is_signed() || expr.ty.scalar.bytes() < 8,
                }
            })
    }

    /// The exact value of an integer, if it is quasi-affine.
    pub(super) fn affine(&mut self, expr: &Expr, site: Site) -> Option<Polynomial> {
        let value = self.value(expr, site);
        let value = Value { polynomial: self.as_affine(&value.polynomial, site)?, ..value };
        self.confine(value, expr, site).filter(|value| self.is_moderate(value))
    }

    pub(super) fn as_affine(&mut self, value: &Polynomial, site: Site) -> Option<Polynomial> {
        let is_unknown = |atom| matches!(atom, Atom::Dynamic(_) | Atom::Root(_));
        if !value.has_constant_slopes() || value.atoms().any(is_unknown) {
            return None;
        }
        let value = self.linearise(value, site.scope);
        self.is_moderate(&value).then_some(value)
    }

    /// Whether an affine value is small enough for generated code to compute with in `I64`.
    pub(super) fn is_moderate(&self, value: &Polynomial) -> bool {
        value
            .terms()
            .all(|(atoms, coefficient)| atoms.is_empty() || coefficient.abs() <= MAX_COEFFICIENT)
            && self.symbols.interval(value).is_within(Interval::around_zero(MAX_AFFINE))
    }

    /// Makes `value` equal to `expr`, by an assumption if need be.
    pub(super) fn confine(&mut self, value: Value, expr: &Expr, site: Site) -> Option<Polynomial> {
        let Value { polynomial, is_exact } = value;
        let range = Interval::of(expr.ty.scalar);
        if let Some(constant) = expr.fold() {
            return Some(constant.into());
        }
        if !is_exact && !self.symbols.interval(&polynomial).is_within(range) {
            if polynomial.is_dynamic() || polynomial.atoms().any(|it| matches!(it, Atom::Root(_))) {
                return None;
            }
            self.events.push(Event::Confine(polynomial.clone(), range, site.scope, expr.span));
        }
        Some(polynomial)
    }

    fn analyse(&mut self, expr: &Expr, site: Site) -> Option<Value> {
        let ty = expr.ty.scalar;
        if ty == Scalar::Bool {
            let condition = self.formula(expr, site)?;
            return Some(self.operation(Derived::Choice(condition, 1.into(), 0.into()), site));
        }
        if let Some(constant) = expr.fold() {
            let nearest = ty.wrap_signed(constant);
            return Some(Value { polynomial: nearest.into(), is_exact: nearest == constant });
        }
        Some(match &expr.kind {
            _ if ty.is_float() => return None,
            ExprKind::Var(var) => self.bindings.get(var)?.clone(),
            ExprKind::Cast(operand) if !operand.ty.scalar.is_float() => {
                let value = self.value(operand, site);
                let is_kept = Interval::of(operand.ty.scalar).is_within(Interval::of(ty));
                if operand.ty.scalar.bytes() < ty.bytes() {
                    Value { polynomial: self.confine(value, operand, site)?, is_exact: is_kept }
                } else {
                    Value { is_exact: value.is_exact && is_kept, ..value }
                }
            }
            ExprKind::Address(address) => {
                let mut sum =
                    &self.value(&address.base, site).polynomial + i128::from(address.offset);
                for subscript in &address.subscripts {
                    let term =
                        self.arithmetic(Binary::Mul, &subscript.index, &subscript.stride, site)?;
                    sum = &sum + &term.polynomial;
                }
                Value::congruent(sum)
            }
            ExprKind::Unary(op, operand) => {
                let Value { polynomial, is_exact } = self.value(operand, site);
                let polynomial = &-&polynomial + -i128::from(*op == Unary::Not);
                Value { polynomial, is_exact: is_exact && ty.is_signed() }
            }
            ExprKind::Binary(op, a, b) => self.arithmetic(*op, a, b, site)?,
            ExprKind::Select(condition, then, otherwise) if ty.is_integer() => {
                self.choice(condition, then, otherwise, site)?
            }
            ExprKind::Math(call) if ["abs", "labs", "llabs"].contains(&call.name.as_str()) => {
                let value = self.affine(call.arguments.first()?, site)?;
                self.operation(Derived::Max(-&value, value), site)
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, op: Binary, a: &Expr, b: &Expr, site: Site) -> Option<Value> {
        let ty = a.ty.scalar;
        let power = || b.fold().filter(|shift| (0..48).contains(shift)).map(|shift| 1i128 << shift);
        let divisor = || b.fold().filter(|divisor| (1..1 << 48).contains(divisor));
        Some(match op {
            Binary::Add | Binary::Sub | Binary::Mul => {
                let (a, b) = (self.value(a, site), self.value(b, site));
                let polynomial = match op {
                    Binary::Add => &a.polynomial + &b.polynomial,
                    Binary::Sub => &a.polynomial - &b.polynomial,
                    _ if a.polynomial.varies() && b.polynomial.varies() => return None,
                    _ => &a.polynomial * &b.polynomial,
                };
                Value { polynomial, is_exact: a.is_exact && b.is_exact && ty.is_signed() }
            }
            Binary::Shl => Value::congruent(&self.value(a, site).polynomial * power()?),
            Binary::Shr | Binary::FloorDiv => {
                let divisor = if op == Binary::Shr { power()? } else { divisor()? };
                let dividend = self.affine(a, site)?;
                match dividend.divide_exactly(&divisor.into()) {
                    Some(quotient) => Value::exact(quotient),
                    None => self.operation(Derived::Floor(dividend, divisor), site),
                }
            }
            Binary::Rem if b.fold().is_none() => self.ring_position(a, b, site)?,
            // As in `x / step`, in a loop that takes such steps from zero.
            Binary::Div if b.fold().is_none() && !self.normal.is_invariant(a) => {
                let (dividend, divisor) = (self.value(a, site), self.affine(b, site)?);
                let quotient = self.confine(dividend, a, site)?.divide_exactly(&divisor);
                Value::exact(quotient.filter(|_| !divisor.varies())?)
            }
            Binary::Div | Binary::Rem => {
                let (dividend, divisor) = (self.affine(a, site)?, divisor()?);
                let is_floor = !ty.is_signed() || self.symbols.interval(&dividend).low >= 0;
                let rounding = if is_floor { Derived::Floor } else { Derived::Quotient };
                let quotient = match dividend.divide_exactly(&divisor.into()) {
                    Some(quotient) => Value::exact(quotient),
                    None => self.operation(rounding(dividend.clone(), divisor), site),
                };
                let remainder = &dividend - &(&quotient.polynomial * divisor);
                if op == Binary::Div { quotient } else { Value::exact(remainder) }
            }
            // A compiler masks with 30 bits or more only to say that a size fits them.
            Binary::BitAnd
                if self.normal.is_lowered
                    && let Some(mask) =
                        b.fold().filter(|it| *it >> 29 > 0 && (it + 1).count_ones() == 1)
                    && (site.is_test || self.normal.is_invariant(a)) =>
            {
                let value = self.value(a, site).polynomial;
                let value = self.as_affine(&value, site)?;
                self.events.push(Event::Confine(
                    value.clone(),
                    Interval::new(0, mask),
                    site.scope,
                    a.span,
                ));
                Value::exact(value)
            }
            // A mask of the low bits is a remainder, of any congruent value.
            Binary::BitAnd => {
                let modulus = divisor().map(|mask| mask + 1).filter(|it| it.count_ones() == 1)?;
                let value = self.value(a, site).polynomial;
                let value = self.as_affine(&value, site)?;
                let floor = self.derive(Derived::Floor(value.clone(), modulus), site.scope);
                Value::exact(&value - &(&floor * modulus))
            }
            Binary::Min if let Some(length) = self.try_or_undo(|it| it.whole_chunk(a, b, site)) => {
                Value::exact(length)
            }
            Binary::Min | Binary::Max => {
                let (a, b) = (self.affine(a, site)?, self.affine(b, site)?);
                let extreme = if op == Binary::Max { Derived::Max } else { Derived::Min };
                self.operation(extreme(a, b), site)
            }
            Binary::BitOr | Binary::BitXor => return None,
        })
    }

    /// `a % n` where `a` moves by single steps, on the assumption that it goes round at most once.
    fn ring_position(&mut self, a: &Expr, n: &Expr, site: Site) -> Option<Value> {
        let (position, size) = (self.affine(a, site)?, self.affine(n, site)?);
        let is_walk = position.varying_terms().map(|term| term.2.abs()).eq([1]);
        if !is_walk || size.varies() {
            return None;
        }
        let (wrapped, range) = (&position - &size, Interval::new(0, i128::MAX));
        for bounded in [position.clone(), &(&size - &wrapped) + -1] {
            self.events.push(Event::Confine(bounded, range, site.scope, a.span));
        }
        let choice = Derived::Choice(Formula::NonNegative(wrapped.clone()), wrapped, position);
        Some(self.operation(choice, site))
    }

    fn operation(&mut self, derived: Derived, site: Site) -> Value {
        Value::exact(self.derive(derived, site.scope))
    }

    fn choice(&mut self, condition: &Expr, a: &Expr, b: &Expr, site: Site) -> Option<Value> {
        let condition = self.formula(condition, site)?;
        let sites = [condition.clone(), condition.negated()].map(|it| self.narrow(site, it));
        let (a, b) = (self.affine(a, sites[0])?, self.affine(b, sites[1])?);
        if let Formula::NonNegative(slack) = &condition {
            let tests =
                |difference: Polynomial| matches!((&difference - slack).as_constant(), Some(0 | 1));
            if tests(&b - &a) {
                return Some(self.operation(Derived::Min(a, b), site));
            } else if tests(&a - &b) {
                return Some(self.operation(Derived::Max(a, b), site));
            }
        }
        Some(self.operation(Derived::Choice(condition, a, b), site))
    }
}

/// The range of an integer that its outermost operations alone imply.
fn rough_range(expr: &Expr) -> Interval {
    let whole = Interval::of(expr.ty.scalar);
    let constant = |expr: &Expr| expr.fold().filter(|value| *value >= 0);
    let range = match &expr.kind {
        ExprKind::Cast(operand) if !operand.ty.scalar.is_float() => Some(rough_range(operand)),
        ExprKind::Binary(Binary::BitAnd, _, mask) => {
            constant(mask).map(|mask| Interval::new(0, mask))
        }
        ExprKind::Binary(Binary::Shr, value, shift) => {
            constant(shift).map(|shift| rough_range(value).map(|end| end >> shift.min(64)))
        }
        ExprKind::Binary(Binary::Rem, value, modulus) => constant(modulus).map(|modulus| {
            Interval::new(if rough_range(value).low < 0 { 1 - modulus } else { 0 }, modulus - 1)
        }),
        _ => None,
    };
    range.filter(|range| range.is_within(whole)).unwrap_or(whole)
}
