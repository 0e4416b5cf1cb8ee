//! Expressions that make vectors and rearrange their lanes.

use alloc::{boxed::Box, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Lanes, Scalar, Type};

use super::linear::Linear;

pub(super) fn splat(value: Expr, lanes: u32) -> Expr {
    if value.ty.lanes == lanes {
        return value;
    }
    let ty = Type { lanes, ..value.ty };
    Expr::new(ExprKind::Splat(Box::new(value)), ty)
}

/// The vector whose lanes are `first`, `first + step`, and so on.
pub(super) fn ramp(first: Expr, step: i64, lanes: u32) -> Expr {
    let scalar = first.ty.scalar;
    let steps = (0..i64::from(lanes)).map(|lane| Expr::int(lane * step).cast(scalar));
    splat(first, lanes)
        .binary(Binary::Add, Expr::new(ExprKind::Gather(steps.collect()), Type { scalar, lanes }))
}

/// Which lanes are active, as a vector of truth values.
pub(super) fn active_lanes(Lanes { first, end }: &Lanes, lanes: u32) -> Expr {
    let narrow = |value: &Expr| value.clone().cast(Scalar::I32);
    let offset = ramp(narrow(&Linear::atom(first.clone()).times(-1).to_ir()), 1, lanes);
    let count = Linear::atom(end.clone()).minus(&Linear::atom(first.clone())).to_ir();
    // A lane before the first has a negative offset, which is large when unsigned.
    offset.cast(Scalar::U32).compare(Compare::Lt, splat(count.cast(Scalar::U32), lanes))
}

/// Lanes picked by position from `a` and then `b`.
pub(super) fn shuffle(a: Expr, b: Expr, picks: Vec<u32>) -> Expr {
    let ty = a.ty;
    Expr::new(ExprKind::Shuffle(Box::new(a), Box::new(b), picks), ty)
}

pub(super) fn extract(vector: &Expr, lane: u32) -> Expr {
    Expr::new(ExprKind::Extract(Box::new(vector.clone()), lane), vector.ty.scalar)
}

/// One vector's worth of the lanes of `a` and then `b`, from lane `start`.
pub(super) fn window(a: Expr, b: Expr, start: i64) -> Expr {
    let picks = (0..a.ty.lanes).map(|lane| lane + start as u32).collect();
    shuffle(a, b, picks)
}

pub(super) fn reversed(vector: Expr) -> Expr {
    let ty = vector.ty;
    shuffle(vector, zero(ty), (0..ty.lanes).rev().collect())
}

/// The same lanes, counted from the other end.
pub(super) fn mirrored(Lanes { first, end }: &Lanes, lanes: u32) -> Lanes {
    let from_end =
        |lane: &Expr| Linear::from(i64::from(lanes)).minus(&Linear::atom(lane.clone())).to_ir();
    Lanes { first: from_end(end), end: from_end(first) }
}

pub(super) fn zero(ty: Type) -> Expr {
    let kind = if ty.scalar.is_float() { ExprKind::Float(0) } else { ExprKind::Int(0) };
    splat(Expr::new(kind, ty.scalar), ty.lanes)
}
