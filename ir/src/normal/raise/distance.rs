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
        let is_fixed = |root: &&Expr| {
            root.as_var()
                .map_or_else(|| self.is_invariant(root), |var| self.role(var) != Role::Assigned)
        };
        if roots[0] != roots[1] {
            return !roots.iter().all(is_fixed);
        }
        let bytes = |ty: Type| i64::from(ty.scalar.bytes());
        let distance =
            (self.is_known(a.0) && self.is_known(b.0)).then(|| distance(a.0, b.0, Casts::Opaque));
        distance.flatten().is_none_or(|distance| -bytes(a.1) < distance && distance < bytes(b.1))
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
            _ => {
                let number =
                    self.known.iter().position(|known| *known == expr).unwrap_or(self.known.len());
                self.known.extend((number == self.known.len()).then_some(expr));
                sum.insert(vec![number], 1);
            }
        }
        Some(sum)
    }

    fn product(&mut self, a: &'a Expr, b: &'a Expr) -> Option<Polynomial> {
        let (a, b, mut product) = (self.polynomial(a)?, self.polynomial(b)?, Polynomial::new());
        for (left, factor) in (a.len() * b.len() <= MAX_TERMS).then_some(a)? {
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
        sum.extend((total != 0).then_some((atoms, total)));
    }
}
