//! Operations that have no instruction, in terms of those that have one.

use alloc::{boxed::Box, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, ExprKind, MathCall, Scalar, Type, Unary};

use crate::{body::Body, instructions};

/// The functions of the library that [`Body::expand`] writes in line.
const IN_LINE: [&str; 11] = [
    "abs", "labs", "llabs", "fmin", "fmax", "fdim", "round", "lround", "llround", "lrint", "llrint",
];

impl Body<'_> {
    /// Simpler operations with the same value, if there is a rule. Operands may be evaluated here.
    pub fn expand(&mut self, expr: &Expr) -> Option<Expr> {
        let (ty, zero) = (expr.ty, constant(0.0, expr.ty));
        Some(match &expr.kind {
            ExprKind::Binary(op @ (Binary::Min | Binary::Max), a, b) => {
                let (a, b) = (self.bind(a), self.bind(b));
                let order = if *op == Binary::Min { Compare::Lt } else { Compare::Gt };
                a.clone().compare(order, b.clone()).select(a, b)
            }
            ExprKind::Binary(Binary::FloorDiv, a, b) if !ty.is_vector() => match b.fold() {
                Some(divisor) if divisor.count_ones() == 1 => {
                    (**a).clone().binary(Binary::Shr, Expr::int(divisor.trailing_zeros().into()))
                }
                _ => {
                    let (a, b) = (self.bind(a), self.bind(b));
                    let rest = a.clone().binary(Binary::Rem, b.clone());
                    let borrow = rest.compare(Compare::Lt, zero).cast(ty.scalar);
                    a.binary(Binary::Div, b).binary(Binary::Sub, borrow)
                }
            },
            ExprKind::Overflows(op, a, b) => {
                let (a, b) = (self.bind(a), self.bind(b));
                let wrapped = self.bind(&a.clone().binary(*op, b.clone()));
                overflows(*op, a, b, wrapped)
            }
            ExprKind::Math(call) if IN_LINE.contains(&stem(&call.name)) => {
                let arguments: Vec<Expr> = call.arguments.iter().map(|it| self.bind(it)).collect();
                in_line(stem(&call.name), &arguments[0], &arguments[arguments.len() - 1], ty)
            }
            _ => return None,
        })
    }
}

/// The name of a maths function without the suffix for single precision.
pub(crate) fn stem(name: &str) -> &str {
    name.strip_suffix('f').filter(|_| name != "erf").unwrap_or(name)
}

/// The call to the host that does the work of `expr`, if it needs one.
///
/// Single precision is double precision, rounded, so that JavaScript's `Math` can be the host. For
/// two functions that would not be the same value.
pub(crate) fn import(expr: &Expr) -> Option<Expr> {
    let ExprKind::Math(call) = &expr.kind else { return None };
    let name = stem(&call.name);
    if IN_LINE.contains(&name) || instructions::math(name, expr.ty.scalar).is_some() {
        return None;
    } else if matches!(name, "fma" | "nextafter") {
        return Some(expr.clone());
    }
    let wide = |ty: Scalar| if ty.is_float() { Scalar::F64 } else { ty };
    let arguments = call.arguments.iter().map(|it| it.clone().cast(wide(it.ty.scalar)));
    Some(math(name, arguments.collect(), Type { scalar: wide(expr.ty.scalar), ..expr.ty }))
}

/// Whether `a op b` is not `wrapped`, which is its value modulo 2⁶⁴.
fn overflows(op: Binary, a: Expr, b: Expr, wrapped: Expr) -> Expr {
    let is = |value: &Expr, constant| value.clone().compare(Compare::Eq, Expr::int(constant));
    if op == Binary::Mul {
        // Division by 0 or -1 may trap.
        let differs = wrapped.binary(Binary::Div, a.clone()).compare(Compare::Ne, b.clone());
        return is(&a, 0).negated().and(is(&a, -1).select(is(&b, i64::MIN), differs));
    }
    let should_fall =
        b.compare(if op == Binary::Add { Compare::Lt } else { Compare::Gt }, Expr::int(0));
    wrapped.compare(Compare::Lt, a).binary(Binary::BitXor, should_fall)
}

/// A function of `x`, or of `x` and `y`.
fn in_line(name: &str, x: &Expr, y: &Expr, ty: Type) -> Expr {
    let test = |a: &Expr, op, b: &Expr| a.clone().compare(op, b.clone());
    let of_x = |name, argument: Expr| math(name, alloc::vec![argument], x.ty);
    let zero = constant(0.0, x.ty);
    match name {
        "fmin" | "fmax" => {
            let is_better = test(y, if name == "fmin" { Compare::Lt } else { Compare::Gt }, x);
            is_better.binary(Binary::BitOr, test(x, Compare::Ne, x)).select(y.clone(), x.clone())
        }
        "fdim" => test(x, Compare::Le, y).select(zero, x.clone().binary(Binary::Sub, y.clone())),
        "lrint" | "llrint" => of_x("rint", x.clone()).cast(ty.scalar),
        "round" | "lround" | "llround" => {
            // With one half itself, the sum would round up from just below a half.
            let is_single = x.ty.scalar == Scalar::F32;
            let half = if is_single { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
            let half = math("copysign", alloc::vec![constant(half, x.ty), x.clone()], x.ty);
            of_x("trunc", x.clone().binary(Binary::Add, half)).cast(ty.scalar)
        }
        _ => {
            let negated = Expr::new(ExprKind::Unary(Unary::Neg, Box::new(x.clone())), ty);
            test(x, Compare::Lt, &zero).select(negated, x.clone())
        }
    }
}

fn math(name: &str, arguments: Vec<Expr>, ty: Type) -> Expr {
    Expr::new(ExprKind::Math(Box::new(MathCall { name: name.into(), arguments })), ty)
}

/// The value in every lane.
pub(crate) fn constant(value: f64, ty: Type) -> Expr {
    let kind = if ty.scalar.is_float() {
        ExprKind::Float(value.to_bits())
    } else {
        ExprKind::Int(value as i128)
    };
    Expr::new(kind, ty)
}
