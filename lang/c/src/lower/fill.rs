//! `memset`, `memcpy` and `memmove`, as loops over the elements that their arguments point to.

use motzkin_ir::{
    self as ir, Binary, Block, Compare, Loop, LoopOrigin, Place, Scalar, StmtKind, Subscript,
};

use super::{Lowering, Result, place::displaced};
use crate::{
    syntax::{Expr, ExprKind},
    token::Tokens,
    types::{Number, Shape},
};

/// The operands of a call, in registers.
struct Fill {
    target: ir::Expr,
    /// A pointer to copy from, or the value of every element.
    source: ir::Expr,
    element: Scalar,
    n_elements: ir::Expr,
    origin: LoopOrigin,
}

impl Lowering<'_> {
    /// Translates a call whose value is not used, and says whether it is one of the three.
    pub(super) fn fill(
        &mut self,
        call: &Expr,
        name: &str,
        arguments: &[Expr],
        out: &mut Block,
    ) -> Result<bool> {
        let ([target, source, length], tokens) = (arguments, &call.tokens) else {
            return Ok(false);
        };
        let Some(element) = element_of(target).filter(|_| length.ty.integer().is_some()) else {
            return Ok(false);
        };
        let is_copy = matches!(name, "memcpy" | "memmove") && element_of(source) == Some(element);
        let is_byte = element.bytes() == 1 && source.ty.integer().is_some();
        if !is_copy && !(name == "memset" && (is_byte || source.as_int() == Some(0))) {
            return Ok(false);
        }

        let values = [self.value(target, out)?, self.value(source, out)?, self.value(length, out)?];
        let is_whole = is_multiple(&values[2], element.bytes().into());
        let [target, source, length] = values.map(|value| self.snapshot(value, tokens, out));
        let source = match element {
            _ if is_copy => source,
            Scalar::F32 | Scalar::F64 => ir::Expr::new(ir::ExprKind::Float(0), element),
            _ => source.cast(element),
        };
        let unsigned = |value: u32| ir::Expr::new(ir::ExprKind::Int(value.into()), Scalar::U64);
        let mut n_elements = length.cast(Scalar::U64);
        if !is_whole {
            let rest = n_elements.clone().binary(Binary::Rem, unsigned(element.bytes()));
            self.push(out, StmtKind::Expect(rest.compare(Compare::Eq, unsigned(0))), tokens);
        }
        if element.bytes() > 1 {
            n_elements = n_elements.binary(Binary::Div, unsigned(element.bytes()));
        }
        let origin = if name == "memmove" { LoopOrigin::Move } else { LoopOrigin::Fill };
        let n_elements = n_elements.cast(Scalar::I64);
        self.elementwise(&Fill { target, source, element, n_elements, origin }, tokens, out);
        Ok(true)
    }

    fn elementwise(&mut self, fill: &Fill, tokens: &Tokens, out: &mut Block) {
        let span = self.span(tokens);
        let stmt = |kind| ir::Stmt { kind, span };
        let register = self.temporary("element", Scalar::I64.into(), tokens, out);
        let set = |value| stmt(StmtKind::Assign(Place::Var(register), value));
        let count = ir::Expr::var(register, Scalar::I64);
        let repeat = |index: ir::Expr| {
            let at = |base: &ir::Expr| {
                let stride = ir::Expr::int(fill.element.bytes().into());
                let subscript = Subscript { index: index.clone(), stride };
                ir::Expr { span, ..displaced(base.clone(), Some(subscript), 0) }
            };
            let value = match fill.source.ty.scalar {
                Scalar::Pointer => at(&fill.source).load(fill.element),
                _ => fill.source.clone(),
            };
            stmt(StmtKind::Loop(Loop {
                head: Block::new(),
                condition: count.clone().compare(Compare::Lt, fill.n_elements.clone()),
                body: vec![stmt(StmtKind::Assign(Place::Memory(at(&fill.target)), value))],
                latch: vec![set(count.clone().binary(Binary::Add, ir::Expr::int(1)))],
                origin: fill.origin,
            }))
        };
        out.push(set(ir::Expr::int(0)));
        let upward = repeat(count.clone());
        out.push(if fill.origin == LoopOrigin::Move {
            let last = fill.n_elements.clone().binary(Binary::Sub, ir::Expr::int(1));
            let downward = repeat(last.binary(Binary::Sub, count.clone()));
            let [to, from] = [&fill.target, &fill.source].map(|it| it.clone().cast(Scalar::U64));
            stmt(StmtKind::If(to.compare(Compare::Le, from), vec![upward], vec![downward]))
        } else {
            upward
        });
    }
}

/// The type of the numbers that a pointer leads to, before any cast to another pointer.
fn element_of(pointer: &Expr) -> Option<Scalar> {
    if let ExprKind::Cast(operand) = &pointer.kind
        && let Some(element) = element_of(operand)
    {
        return Some(element);
    }
    let mut pointee = pointer.ty.pointee()?;
    while let Shape::Array(element, _) = &pointee.shape {
        pointee = element;
    }
    let number = pointee.number().filter(|it| *it != Number::Bool && !pointee.qualifiers.volatile);
    number.map(Number::scalar)
}

/// Whether `length` is plainly a multiple of `size`, a power of two, which wrapping does not change.
fn is_multiple(length: &ir::Expr, size: i128) -> bool {
    match &length.kind {
        _ if size == 1 => true,
        _ if !length.ty.scalar.is_integer() => false,
        ir::ExprKind::Int(value) => value % size == 0,
        ir::ExprKind::Cast(operand) => is_multiple(operand, size),
        ir::ExprKind::Binary(Binary::Mul, a, b) => is_multiple(a, size) || is_multiple(b, size),
        _ => false,
    }
}
