//! Expressions. Side effects become statements, from left to right, and a pure value remains.
//!
//! That value is read after the effects of the operands to its right. C allows this, since they are
//! either unsequenced, and then must not conflict, or in calls, which may come first. Where C does
//! order effects (`&&`, `||`, `?:`), the earlier value is used up by an `If` before the later ones.

use motzkin_ir::{self as ir, Binary, Block, Place, Scalar, StmtKind, Unary};

use super::{Lowering, Result, place::Yield, unsupported};
use crate::{
    syntax::{Expr, ExprKind, Stmt},
    token::Tokens,
    types::{CType, Shape},
};

impl Lowering<'_> {
    pub(super) fn scalar(&self, ty: &CType, tokens: &Tokens) -> Result<Scalar> {
        ty.scalar().or_else(|what| unsupported(what, tokens))
    }

    /// Appends the side effects of an expression whose value is not used.
    pub(super) fn effect(&mut self, expr: &Expr, out: &mut Block) -> Result<()> {
        match &expr.kind {
            ExprKind::Assign(a, b) if matches!(a.ty.shape, Shape::Record(_)) => {
                self.copy(expr, [a, b], None, out)
            }
            _ if matches!(expr.ty.shape, Shape::Record(_)) => {
                self.whole(expr, out)?;
                self.parts(&expr.ty, &expr.tokens).map(drop)
            }
            ExprKind::Assign(a, b) | ExprKind::Exchange(a, b) => {
                self.assign(expr, [a, b], Yield::Nothing, out).map(drop)
            }
            ExprKind::Call(name, arguments) => self.call_for_effect(expr, *name, arguments, out),
            ExprKind::CallThrough(pointer, arguments) => {
                self.call_through(expr, pointer, arguments, out).map(drop)
            }
            ExprKind::Cast(operand) if expr.ty.shape == Shape::Void => self.effect(operand, out),
            // If both parts are opaque, the last is the likelier to be the point of the whole.
            ExprKind::Comma(a, b) => {
                let first = self.effect(a, out);
                self.effect(b, out).and(first)
            }
            ExprKind::Select(operands) => self.effect_of_select(expr, operands, out),
            ExprKind::Statements(statements, value) => {
                self.inline_statements(expr, statements, out)?;
                self.effect(value, out)
            }
            _ => self.value(expr, out).map(drop),
        }
    }

    /// Appends the side effects of an expression, and returns its value after them.
    ///
    /// Each case is a function of its own, so that a deep expression takes little stack.
    pub(super) fn value(&mut self, expr: &Expr, out: &mut Block) -> Result<ir::Expr> {
        let mut value = match &expr.kind {
            ExprKind::Load(lvalue) => self.load(lvalue, out),
            ExprKind::Address(lvalue) => self.address(lvalue, out),
            ExprKind::Offset(pointer, index) => self.offset(pointer, index, out),
            ExprKind::Cast(a) | ExprKind::Unary(_, a) => self.unary(expr, a, out),
            ExprKind::Binary(_, a, b) | ExprKind::Compare(_, a, b) | ExprKind::Distance(a, b) => {
                self.binary(expr, a, b, out)
            }
            ExprKind::Select(operands) => self.select(expr, operands, out),
            ExprKind::Comma(a, b) => self.effect(a, out).and_then(|()| self.value(b, out)),
            ExprKind::Assign(a, b) => self.assign(expr, [a, b], Yield::New, out),
            ExprKind::Exchange(a, b) => self.assign(expr, [a, b], Yield::Old, out),
            _ => self.leaf(expr, out),
        };
        if let Ok(value) = &mut value {
            value.span = self.span(&expr.tokens);
        }
        value
    }

    #[inline(never)]
    fn load(&mut self, lvalue: &Expr, out: &mut Block) -> Result<ir::Expr> {
        Ok(self.access(lvalue, out)?.1)
    }

    #[inline(never)]
    fn leaf(&mut self, expr: &Expr, out: &mut Block) -> Result<ir::Expr> {
        let returned = |value: Option<ir::Expr>| match value {
            Some(value) => Ok(value.kind),
            None => unsupported("the value of a `void` function", &expr.tokens),
        };
        let kind = match &expr.kind {
            &ExprKind::Int(value) => ir::ExprKind::Int(value),
            ExprKind::Float(value) => ir::ExprKind::Float(value.to_bits()),
            ExprKind::Current => {
                return Ok(self.targets.last().expect("it is in an assignment").clone());
            }
            ExprKind::SizeOf(ty) => return Ok(self.size(ty, &expr.tokens)?.cast(Scalar::U64)),
            ExprKind::Call(name, arguments) => returned(self.call(expr, *name, arguments, out)?)?,
            ExprKind::CallThrough(pointer, arguments) => {
                returned(self.call_through(expr, pointer, arguments, out)?)?
            }
            ExprKind::Literal(_) => return unsupported("a compound literal", &expr.tokens),
            ExprKind::Statements(statements, value) => {
                self.inline_statements(expr, statements, out)?;
                let value = self.value(value, out)?;
                return Ok(self.snapshot(value, &expr.tokens, out));
            }
            ExprKind::Opaque(what, cause) => {
                return unsupported(*what, cause.as_ref().unwrap_or(&expr.tokens));
            }
            _ => unreachable!("an lvalue is an operand only through `Load` or `Address`"),
        };
        Ok(ir::Expr::new(kind, self.scalar(&expr.ty, &expr.tokens)?))
    }

    #[inline(never)]
    fn unary(&mut self, expr: &Expr, operand: &Expr, out: &mut Block) -> Result<ir::Expr> {
        let value = self.value(operand, out)?;
        let scalar = self.scalar(&expr.ty, &expr.tokens)?;
        if expr.ty.variable_lengths().any(|(_, length)| self.length(length).is_none()) {
            return unsupported("a cast to an array whose length may change", &expr.tokens);
        }
        Ok(match expr.kind {
            ExprKind::Unary(Unary::Neg, _) if self.wraps(scalar) => {
                self.arithmetic(Binary::Sub, ir::Expr::new(ir::ExprKind::Int(0), scalar), value)
            }
            ExprKind::Unary(op, _) => {
                ir::Expr::new(ir::ExprKind::Unary(op, Box::new(value)), scalar)
            }
            _ if scalar == Scalar::Pointer && value.as_int() == Some(0) => {
                ir::Expr::new(ir::ExprKind::Int(0), scalar)
            }
            _ => value.cast(scalar),
        })
    }

    #[inline(never)]
    fn binary(&mut self, expr: &Expr, a: &Expr, b: &Expr, out: &mut Block) -> Result<ir::Expr> {
        let (left, right) = (self.value(a, out)?, self.value(b, out)?);
        match expr.kind {
            ExprKind::Binary(op, ..) => Ok(self.arithmetic(op, left, right)),
            ExprKind::Compare(op, ..) => Ok(left.compare(op, right)),
            _ => self.distance(a, left, right),
        }
    }

    #[inline(never)]
    fn distance(&mut self, pointer: &Expr, to: ir::Expr, from: ir::Expr) -> Result<ir::Expr> {
        let size = self.size(pointer.ty.pointee().expect("it is a pointer"), &pointer.tokens)?;
        let bytes = to.cast(Scalar::I64).binary(Binary::Sub, from.cast(Scalar::I64));
        Ok(bytes.binary(Binary::Div, size))
    }

    fn wraps(&self, scalar: Scalar) -> bool {
        self.wrapping && scalar.is_signed()
    }

    #[inline(never)]
    fn arithmetic(&self, op: Binary, left: ir::Expr, right: ir::Expr) -> ir::Expr {
        let scalar = left.ty.scalar;
        if !(self.wraps(scalar)
            && matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl))
        {
            return left.binary(op, right);
        }
        let unsigned = if scalar == Scalar::I64 { Scalar::U64 } else { Scalar::U32 };
        left.cast(unsigned).binary(op, right.cast(unsigned)).cast(scalar)
    }

    #[inline(never)]
    fn select(&mut self, expr: &Expr, operands: &[Expr; 3], out: &mut Block) -> Result<ir::Expr> {
        let condition = self.value(&operands[0], out)?;
        let (mut then, mut otherwise) = (Block::new(), Block::new());
        let (a, b) =
            (self.value(&operands[1], &mut then)?, self.value(&operands[2], &mut otherwise)?);
        if then.is_empty() && otherwise.is_empty() {
            return Ok(condition.select(a, b));
        }
        let ty = a.ty;
        let result = self.temporary("choice", ty, &expr.tokens, out);
        self.push(&mut then, StmtKind::Assign(Place::Var(result), a), &operands[1].tokens);
        self.push(&mut otherwise, StmtKind::Assign(Place::Var(result), b), &operands[2].tokens);
        self.push(out, StmtKind::If(condition, then, otherwise), &expr.tokens);
        Ok(ir::Expr::var(result, ty))
    }

    #[inline(never)]
    fn effect_of_select(
        &mut self,
        expr: &Expr,
        operands: &[Expr; 3],
        out: &mut Block,
    ) -> Result<()> {
        let condition = self.value(&operands[0], out)?;
        let (mut then, mut otherwise) = (Block::new(), Block::new());
        self.discard(&operands[1], &mut then);
        self.discard(&operands[2], &mut otherwise);
        self.push(out, StmtKind::If(condition, then, otherwise), &expr.tokens);
        Ok(())
    }

    fn inline_statements(
        &mut self,
        expr: &Expr,
        statements: &[Stmt],
        out: &mut Block,
    ) -> Result<()> {
        if self.may_jump(&expr.tokens) {
            return unsupported("a jump inside an expression", &expr.tokens);
        }
        let makes_fragments = std::mem::replace(&mut self.makes_fragments, false);
        self.statements(statements, out);
        self.makes_fragments = makes_fragments;
        Ok(())
    }
}
