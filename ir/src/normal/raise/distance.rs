//! The distance between two addresses, where that is a constant.
//!
//! Both become polynomials modulo 2⁶⁴ over whatever is not a sum or product.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use crate::{
    Binary, Expr, ExprKind, Type,
    normal::{Changes, Role},
};

/// The most terms in a product.
const MAX_TERMS: usize = 256;

/// How conversions between integers of different sizes count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Casts {
    /// As unknown functions, so that the distance is right.
    Opaque,
    /// As if nothing wrapped round, so that the distance is only likely.
    Ignored,
}

/// Coefficients by the sorted numbers of their atoms.
type Polynomial = BTreeMap<Vec<usize>, u64>;

/// `a − b` in bytes.
pub(super) fn distance(a: &Expr, b: &Expr, casts: Casts) -> Option<i64> {
    if a == b {
        return Some(0);
    }
    let mut atoms = Atoms { known: Vec::new(), casts };
    let mut difference = atoms.polynomial(a)?;
    add(&mut difference, atoms.polynomial(b)?, u64::MAX);
    let constant = difference.remove(&Vec::new()).unwrap_or(0);
    difference.is_empty().then_some(constant as i64)
}

impl Changes {
    /// Whether two accesses in one iteration may share a byte. The addresses may be evaluated at
    /// different places in it.
    pub(super) fn may_overlap(&self, a: (&Expr, Type), b: (&Expr, Type)) -> bool {
        let roots = [a.0.root().0, b.0.root().0];
        let is_fixed = |root: &&Expr| match root.as_var() {
            Some(var) => self.role(var) != Role::Assigned,
            None => self.is_invariant(root),
        };
        if roots[0] != roots[1] {
            return !roots.iter().all(is_fixed);
        } else if !self.is_known(a.0) || !self.is_known(b.0) {
            return true;
        }
        let bytes = |ty: Type| i64::from(ty.scalar.bytes());
        distance(a.0, b.0, Casts::Opaque).is_none_or(|it| -bytes(a.1) < it && it < bytes(b.1))
    }
}

struct Atoms<'a> {
    /// Each stands for its value, extended to 64 bits as its type says.
    known: Vec<&'a Expr>,
    casts: Casts,
}

impl<'a> Atoms<'a> {
    fn polynomial(&mut self, expr: &'a Expr) -> Option<Polynomial> {
        let (ty, mut sum) = (expr.ty.scalar, Polynomial::new());
        // Whether its arithmetic counts as that modulo 2⁶⁴.
        let is_open = ty.bytes() == 8 || self.casts == Casts::Ignored;
        match (&expr.kind, expr.fold()) {
            (_, Some(value)) => {
                let value = if is_open { ty.wrap_signed(value) } else { value };
                add(&mut sum, [(Vec::new(), 1)].into(), value as u64);
            }
            (ExprKind::Cast(operand), _) if is_open && !operand.ty.scalar.is_float() => {
                return self.polynomial(operand);
            }
            (ExprKind::Binary(op @ (Binary::Add | Binary::Sub), a, b), _) if is_open => {
                sum = self.polynomial(a)?;
                add(&mut sum, self.polynomial(b)?, if *op == Binary::Add { 1 } else { u64::MAX });
            }
            (ExprKind::Binary(Binary::Mul, a, b), _) if is_open => return self.product(a, b),
            (ExprKind::Address(address), _) => {
                sum = self.polynomial(&address.base)?;
                add(&mut sum, [(Vec::new(), 1)].into(), address.offset as u64);
                for subscript in &address.subscripts {
                    add(&mut sum, self.product(&subscript.index, &subscript.stride)?, 1);
                }
            }
            _ => _ = sum.insert(vec![self.number(expr)], 1),
        }
        Some(sum)
    }

    fn number(&mut self, atom: &'a Expr) -> usize {
        self.known.iter().position(|known| *known == atom).unwrap_or_else(|| {
            self.known.push(atom);
            self.known.len() - 1
        })
    }

    fn product(&mut self, a: &'a Expr, b: &'a Expr) -> Option<Polynomial> {
        let (a, b, mut product) = (self.polynomial(a)?, self.polynomial(b)?, Polynomial::new());
        if a.len() * b.len() > MAX_TERMS {
            return None;
        }
        for (left, factor) in a {
            let times = |(right, coefficient): (&Vec<usize>, &u64)| {
                let mut atoms = [&left[..], right].concat();
                atoms.sort_unstable();
                (atoms, *coefficient)
            };
            add(&mut product, b.iter().map(times).collect(), factor);
        }
        Some(product)
    }
}

fn add(sum: &mut Polynomial, other: Polynomial, factor: u64) {
    for (atoms, coefficient) in other {
        let total = sum.remove(&atoms).unwrap_or(0).wrapping_add(coefficient.wrapping_mul(factor));
        if total != 0 {
            sum.insert(atoms, total);
        }
    }
}
