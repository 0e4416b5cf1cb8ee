//! Addresses, as polynomials modulo 2³².
//!
//! Sums, products and conversions between types of 32 bits or more all commute with reduction
//! modulo 2³². So an address can be multiplied out, whatever wraps round in it, and its terms
//! regrouped: those that the innermost loop does not change, those that it does, and a constant.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Expr, ExprKind, Scalar, Unary};
use wasm_encoder::{Instruction::*, MemArg};

use crate::{body::Body, heap, instructions::at_offset};

/// A product with more terms than this is not multiplied out.
const MAX_TERMS: usize = 16;

/// An access's offset cannot be negative. So that the neighbours before an element share its
/// base too, bases are this much lower than they need be.
const BIAS: i32 = 64;

/// A coefficient and its factors.
type Term<'e> = (i32, Vec<&'e Expr>);

impl Body<'_> {
    /// Pushes the base for an access to the element at `address`, and returns its offset.
    pub fn element(&mut self, address: &Expr) -> MemArg {
        let mut terms = expand(address);
        let constant = terms.iter().find(|(_, factors)| factors.is_empty()).map_or(0, |it| it.0);
        let offset = constant.wrapping_add(BIAS).rem_euclid(heap::FIRST_ADDRESS / 2);
        add(&mut terms, (-offset, Vec::new()));
        self.polynomial(terms);
        at_offset(offset as u64)
    }

    /// Pushes an address.
    pub fn address(&mut self, address: &Expr) {
        self.polynomial(expand(address));
    }

    fn polynomial(&mut self, terms: Vec<Term<'_>>) {
        let (fixed, varying): (Vec<_>, Vec<_>) = (terms.into_iter())
            .partition(|(_, factors)| factors.iter().all(|factor| self.is_invariant(factor)));
        let key = as_expr(&fixed);
        if self.is_invariant(&key) {
            let local = self.hoist(&key, |this| this.sum(&fixed));
            self.emit([LocalGet(local)]);
        } else {
            self.sum(&fixed);
        }
        if !varying.is_empty() {
            self.sum(&varying);
            self.emit([I32Add]);
        }
    }

    fn sum(&mut self, terms: &[Term<'_>]) {
        self.emit(terms.is_empty().then_some(I32Const(0)));
        for (position, (coefficient, factors)) in terms.iter().enumerate() {
            // With the invariant factors first, their product is invariant too.
            let (fixed, varying): (Vec<&Expr>, _) =
                factors.iter().partition(|factor| self.is_invariant(factor));
            if fixed.is_empty() {
                self.product(*coefficient, &varying);
            } else {
                let key = as_expr(&[(*coefficient, fixed.clone())]);
                let local = self.hoist(&key, |this| this.product(*coefficient, &fixed));
                self.product(1, &varying);
                self.emit([LocalGet(local), I32Mul]);
            }
            self.emit((position > 0).then_some(I32Add));
        }
    }

    fn product(&mut self, coefficient: i32, factors: &[&Expr]) {
        self.emit([I32Const(coefficient)]);
        for factor in factors {
            self.scalar(factor);
            self.emit(matches!(factor.ty.scalar, Scalar::I64 | Scalar::U64).then_some(I32WrapI64));
            self.emit([I32Mul]);
        }
    }
}

/// The terms of an integer or pointer. No two have the same factors, and none is zero.
fn expand(expr: &Expr) -> Vec<Term<'_>> {
    let atom = || vec![(1, vec![expr])];
    let minus_one = || vec![(-1, Vec::new())];
    match &expr.kind {
        ExprKind::Int(value) => plus(Vec::new(), vec![(*value as i32, Vec::new())]),
        _ if expr.ty.scalar.bytes() < 4 => atom(),
        ExprKind::Cast(operand) if !operand.ty.scalar.is_float() => expand(operand),
        ExprKind::Unary(Unary::Neg, a) => times(&expand(a), &minus_one()),
        ExprKind::Binary(Binary::Add, a, b) => plus(expand(a), expand(b)),
        ExprKind::Binary(Binary::Sub, a, b) => plus(expand(a), times(&expand(b), &minus_one())),
        ExprKind::Binary(Binary::Mul, a, b) => match (expand(a), expand(b)) {
            (a, b) if a.len() * b.len() <= MAX_TERMS => times(&a, &b),
            _ => atom(),
        },
        ExprKind::Address(address) => {
            let start = plus(expand(&address.base), vec![(address.offset as i32, Vec::new())]);
            (address.subscripts.iter())
                .fold(start, |sum, it| plus(sum, times(&expand(&it.index), &expand(&it.stride))))
        }
        _ => atom(),
    }
}

fn add<'e>(sum: &mut Vec<Term<'e>>, term: Term<'e>) {
    match sum.iter_mut().find(|(_, factors)| *factors == term.1) {
        Some((coefficient, _)) => *coefficient = coefficient.wrapping_add(term.0),
        None => sum.push(term),
    }
    sum.retain(|(coefficient, _)| *coefficient != 0);
}

fn plus<'e>(mut a: Vec<Term<'e>>, b: Vec<Term<'e>>) -> Vec<Term<'e>> {
    b.into_iter().for_each(|term| add(&mut a, term));
    a
}

fn times<'e>(a: &[Term<'e>], b: &[Term<'e>]) -> Vec<Term<'e>> {
    let mut product = Vec::new();
    for (left, right) in a.iter().flat_map(|left| b.iter().map(move |right| (left, right))) {
        add(&mut product, (left.0.wrapping_mul(right.0), [&left.1[..], &right.1].concat()));
    }
    product
}

/// The sum as a `U32`, which serves to recognise it again.
fn as_expr(terms: &[Term<'_>]) -> Expr {
    let constant = |value: i32| Expr::new(ExprKind::Int((value as u32).into()), Scalar::U32);
    let product = |(coefficient, factors): &Term<'_>| {
        let factors = factors.iter().map(|&factor| factor.clone().cast(Scalar::U32));
        factors.fold(constant(*coefficient), |product, factor| product.binary(Binary::Mul, factor))
    };
    terms.iter().map(product).fold(constant(0), |sum, term| sum.binary(Binary::Add, term))
}
