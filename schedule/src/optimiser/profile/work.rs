//! The arithmetic in a statement's body, in cycles.

use alloc::vec::Vec;

use motzkin_ir::{Binary, Block, Expr, ExprKind, Scalar, StmtKind, VarId};
use motzkin_scop::is_one_instruction;

/// Cycles for a call to the maths library.
const CALL_CYCLES: f64 = 20.0;
/// Cycles for a loop inside a statement, whose length is not known.
const LOOP_CYCLES: f64 = 200.0;
/// Cycles between two divisions or square roots.
const DIVISION_CYCLES: f64 = 6.0;
/// Cycles between two simple operations.
const SIMPLE_CYCLES: f64 = 0.35;

/// How far back equal expressions are looked for.
const MOST_REMEMBERED: usize = 64;

/// The fields of a [`Profile`](super::Profile) that the body decides.
pub(super) struct Work<'a> {
    pub throughput: f64,
    /// The cycles of those that are products or comparisons of 64-bit integers.
    pub long_integers: f64,
    pub latency: f64,
    pub widest: u32,
    pub straight: bool,
    /// The registers whose values an earlier instance may have produced.
    fed_back: &'a [VarId],
    /// A compiler computes equal expressions once.
    seen: Vec<&'a Expr>,
}

impl<'a> Work<'a> {
    pub(super) fn of(body: &'a Block, fed_back: &'a [VarId]) -> Self {
        let seen = Vec::new();
        let mut work = Self {
            throughput: 0.0,
            long_integers: 0.0,
            latency: 0.0,
            widest: 1,
            straight: true,
            fed_back,
            seen,
        };
        work.block(body);
        work
    }

    fn block(&mut self, block: &'a Block) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Assign(_, value) => self.value(value),
                StmtKind::If(condition, then, otherwise) => {
                    self.value(condition);
                    self.block(then);
                    self.block(otherwise);
                }
                StmtKind::Loop(_) => {
                    self.throughput += LOOP_CYCLES;
                    self.straight = false;
                }
                _ => {}
            }
        }
    }

    fn value(&mut self, value: &'a Expr) {
        self.operations(value);
        self.latency += self.longest_chain(value).unwrap_or(0.0);
    }

    fn operations(&mut self, expr: &'a Expr) {
        if self.seen.iter().rev().take(MOST_REMEMBERED).any(|it| *it == expr) {
            return;
        }
        self.seen.push(expr);
        let (cycles, _) = price(expr);
        self.throughput += cycles;
        if let ExprKind::Binary(Binary::Mul | Binary::Min | Binary::Max, a, _)
        | ExprKind::Compare(_, a, _) = &expr.kind
            && matches!(a.ty.scalar, Scalar::I64 | Scalar::U64)
        {
            self.long_integers += cycles;
        }
        self.straight &= cycles < CALL_CYCLES;
        // A counter is an `I64` only until it is cast to the source's type.
        if !matches!(expr.kind, ExprKind::Var(_)) || expr.ty.scalar != Scalar::I64 {
            self.widest = self.widest.max(expr.ty.scalar.bytes());
        }
        expr.operands().into_iter().for_each(|operand| self.operations(operand));
    }

    /// The most cycles from a register that is fed back to the value of `expr`.
    fn longest_chain(&self, expr: &Expr) -> Option<f64> {
        if expr.as_var().is_some_and(|var| self.fed_back.contains(&var)) {
            return Some(0.0);
        }
        let chains = expr.operands().into_iter().filter_map(|operand| self.longest_chain(operand));
        chains.reduce(f64::max).map(|cycles| cycles + price(expr).1)
    }
}

/// The cycles between two such operations, and from operands to result.
fn price(expr: &Expr) -> (f64, f64) {
    let latency = if expr.ty.scalar.is_float() { 3.0 } else { 1.0 };
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Var(_) => (0.0, 0.0),
        ExprKind::Binary(Binary::Div | Binary::Rem, _, divisor) if divisor.as_int().is_none() => {
            (DIVISION_CYCLES, 2.0 * DIVISION_CYCLES)
        }
        ExprKind::Math(call) if call.name.starts_with("sqrt") => {
            (DIVISION_CYCLES, 3.0 * DIVISION_CYCLES)
        }
        ExprKind::Math(call) if !is_one_instruction(&call.name) => (CALL_CYCLES, 2.0 * CALL_CYCLES),
        _ => (SIMPLE_CYCLES, latency),
    }
}
