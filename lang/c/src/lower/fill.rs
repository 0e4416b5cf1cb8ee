//! `memset`, `memcpy` and `memmove`, as loops over the elements that their arguments point to.

use motzkin_ir::{
    self as ir, Binary, Block, Compare, Loop, LoopOrigin, Place, Scalar, StmtKind, Subscript,
};

use super::{Lowering, Result, place::displaced, record::Part};
use crate::{
    syntax::{Expr, ExprKind},
    token::Tokens,
    types::{CType, Number, Shape},
};

/// The operands of a call, in registers.
struct Fill {
    target: ir::Expr,
    /// A pointer to copy from, or the value of every element.
    source: ir::Expr,
    /// The numbers that an element consists of, in the order of their addresses and without gaps.
    parts: Vec<Part>,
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
        if !matches!(name, "memset" | "memcpy" | "memmove") || length.ty.integer().is_none() {
            return Ok(false);
        }
        let Some(parts) = self.element_of(target, tokens) else { return Ok(false) };
        let size = n_bytes(&parts);
        let fits = match name {
            "memset" => source.as_int() == Some(0) || (size == 1 && source.ty.integer().is_some()),
            _ => self.element_of(source, tokens).is_some_and(|own| own == parts),
        };
        if !fits {
            return Ok(false);
        }

        let values = [self.value(target, out)?, self.value(source, out)?, self.value(length, out)?];
        let is_whole = size.is_power_of_two() && is_multiple(&values[2], size.into());
        let [target, source, length] = values.map(|value| self.snapshot(value, tokens, out));
        let unsigned = |value: u32| ir::Expr::new(ir::ExprKind::Int(value.into()), Scalar::U64);
        let mut n_elements = length.cast(Scalar::U64);
        if !is_whole {
            let rest = n_elements.clone().binary(Binary::Rem, unsigned(size));
            self.push(out, StmtKind::Expect(rest.compare(Compare::Eq, unsigned(0))), tokens);
        }
        if size > 1 {
            n_elements = n_elements.binary(Binary::Div, unsigned(size));
        }
        let origin = if name == "memmove" { LoopOrigin::Move } else { LoopOrigin::Fill };
        let n_elements = n_elements.cast(Scalar::I64);
        self.elementwise(&Fill { target, source, parts, n_elements, origin }, tokens, out);
        Ok(true)
    }

    /// The numbers in what a pointer leads to, before any cast to another pointer. Behind one that
    /// has only ever been a `void *` lie bytes.
    fn element_of(&mut self, pointer: &Expr, tokens: &Tokens) -> Option<Vec<Part>> {
        let casts = std::iter::successors(Some(pointer), |it| match &it.kind {
            ExprKind::Cast(operand) => Some(&**operand),
            _ => None,
        });
        let pointees: Vec<_> = casts.filter_map(|it| it.ty.pointee()).collect();
        if pointees.is_empty() || pointees.iter().any(|it| it.qualifiers.volatile) {
            None
        } else if pointees.iter().all(|it| it.shape == Shape::Void) {
            Some(vec![Part::alone(Scalar::U8)])
        } else {
            pointees.into_iter().rev().find_map(|pointee| self.numbers_in(pointee, tokens))
        }
    }

    /// The numbers that make up an element of this type, if it has nothing else.
    fn numbers_in(&mut self, mut ty: &CType, tokens: &Tokens) -> Option<Vec<Part>> {
        while let Shape::Array(element, _) = &ty.shape {
            ty = element;
        }
        if let Some(number) = ty.number() {
            let is_plain = number != Number::Bool && !ty.qualifiers.volatile;
            return is_plain.then(|| vec![Part::alone(number.scalar())]);
        }
        let size = ty.layout(&self.tree.names.records)?.size;
        let parts = self.parts(ty, tokens).ok()?;
        let are_numbers = parts.iter().all(|part| part.scalar != Scalar::Pointer);
        (are_numbers && u64::from(n_bytes(&parts)) == size).then_some(parts)
    }

    fn elementwise(&mut self, fill: &Fill, tokens: &Tokens, out: &mut Block) {
        let span = self.span(tokens);
        let stmt = |kind| ir::Stmt { kind, span };
        let register = self.temporary("element", Scalar::I64.into(), tokens, out);
        let set = |value| stmt(StmtKind::Assign(Place::Var(register), value));
        let count = ir::Expr::var(register, Scalar::I64);
        let store = |index: &ir::Expr, part: &Part| {
            let at = |base: &ir::Expr| {
                let stride = ir::Expr::int(n_bytes(&fill.parts).into());
                let subscript = Subscript { index: index.clone(), stride };
                ir::Expr { span, ..part.address_in(&displaced(base.clone(), Some(subscript), 0)) }
            };
            let value = match part.scalar {
                _ if fill.source.ty.scalar == Scalar::Pointer => at(&fill.source).load(part.scalar),
                Scalar::F32 | Scalar::F64 => ir::Expr::new(ir::ExprKind::Float(0), part.scalar),
                _ => fill.source.clone().cast(part.scalar),
            };
            stmt(StmtKind::Assign(Place::Memory(at(&fill.target)), value))
        };
        let repeat = |body: Block| {
            stmt(StmtKind::Loop(Loop {
                head: Block::new(),
                condition: count.clone().compare(Compare::Lt, fill.n_elements.clone()),
                body,
                latch: vec![set(count.clone().binary(Binary::Add, ir::Expr::int(1)))],
                origin: fill.origin,
            }))
        };
        out.push(set(ir::Expr::int(0)));
        let upward = repeat(fill.parts.iter().map(|part| store(&count, part)).collect());
        out.push(if fill.origin == LoopOrigin::Move {
            let last = fill.n_elements.clone().binary(Binary::Sub, ir::Expr::int(1));
            let index = last.binary(Binary::Sub, count.clone());
            let downward = repeat(fill.parts.iter().rev().map(|it| store(&index, it)).collect());
            let [to, from] = [&fill.target, &fill.source].map(|it| it.clone().cast(Scalar::U64));
            stmt(StmtKind::If(to.compare(Compare::Le, from), vec![upward], vec![downward]))
        } else {
            upward
        });
    }
}

fn n_bytes(parts: &[Part]) -> u32 {
    parts.iter().map(|part| part.scalar.bytes()).sum()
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
