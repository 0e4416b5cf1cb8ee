//! Scalar expressions, which go on the stack.
//!
//! Invariant: a value of fewer than 32 bits is extended to an `i32` as its sign demands.

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Scalar, Unary};
use wasm_encoder::{BlockType, Instruction::*, ValType};

use crate::{
    body::{Body, needs_guard},
    expand::{constant, import, stem},
    instructions::{self, value_type, zero},
};

impl Body<'_> {
    pub fn scalar(&mut self, expr: &Expr) {
        let ty = expr.ty.scalar;
        match &expr.kind {
            &ExprKind::Int(value) => self.emit([match value_type(ty) {
                ValType::I32 => I32Const(value as i32),
                ValType::I64 => I64Const(value as i64),
                ValType::F32 => F32Const((value as f32).into()),
                _ => F64Const((value as f64).into()),
            }]),
            &ExprKind::Float(bits) => self.emit([match ty {
                Scalar::F32 => F32Const((f64::from_bits(bits) as f32).into()),
                _ => F64Const(f64::from_bits(bits).into()),
            }]),
            ExprKind::Var(var) => {
                let local = self.home(*var)[0];
                self.emit([LocalGet(local)]);
            }
            ExprKind::Address(_) => self.address(expr),
            ExprKind::Load(address) => {
                let at = self.element(address);
                self.emit([instructions::load(ty, at)]);
                if ty == Scalar::Bool {
                    self.narrow(ty);
                }
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, a, b) if let Some(instruction) = instructions::binary(*op, ty) => {
                self.scalar(a);
                self.scalar(b);
                self.emit(
                    instructions::conversion(b.ty.scalar, ty).into_iter().chain([instruction]),
                );
                if !matches!(op, Binary::BitAnd | Binary::BitOr | Binary::BitXor) {
                    self.narrow(ty);
                }
            }
            ExprKind::Compare(op, a, b) => {
                self.scalar(a);
                self.scalar(b);
                self.emit([instructions::compare(*op, a.ty.scalar)]);
            }
            ExprKind::Select(condition, then, otherwise) => self.select(condition, then, otherwise),
            ExprKind::Cast(operand) => {
                self.scalar(operand);
                self.convert(operand.ty.scalar, ty);
            }
            ExprKind::Extract(vector, lane) => self.extract(vector, *lane),
            ExprKind::Math(call)
                if let Some((instruction, _)) = instructions::math(stem(&call.name), ty) =>
            {
                call.arguments.iter().for_each(|argument| self.scalar(argument));
                self.emit([instruction]);
            }
            _ if let Some(Expr { kind: ExprKind::Math(call), ty: wide, .. }) = import(expr) => {
                call.arguments.iter().for_each(|argument| self.scalar(argument));
                self.emit([Call(self.callees.imports[&call.name])]);
                self.convert(wide.scalar, ty);
            }
            _ => {
                let simpler = self.expand(expr).expect("every scalar operation has a rule");
                self.scalar(&simpler);
            }
        }
    }

    /// Converts the value on the stack, as C does.
    pub fn convert(&mut self, from: Scalar, to: Scalar) {
        match to {
            _ if from == to => {}
            Scalar::Bool => {
                self.emit([zero(value_type(from)), instructions::compare(Compare::Ne, from)]);
            }
            _ => {
                self.emit(instructions::conversion(from, to));
                self.narrow(to);
            }
        }
    }

    /// Restores the invariant for an `i32` on the stack that may lie outside its type.
    fn narrow(&mut self, ty: Scalar) {
        match ty {
            Scalar::Bool => self.convert(Scalar::I32, ty),
            Scalar::I8 => self.emit([I32Extend8S]),
            Scalar::I16 => self.emit([I32Extend16S]),
            Scalar::U8 => self.emit([I32Const(0xff), I32And]),
            Scalar::U16 => self.emit([I32Const(0xffff), I32And]),
            _ => {}
        }
    }

    fn unary(&mut self, op: Unary, operand: &Expr) {
        let ty = operand.ty;
        let last = match (op, ty.scalar) {
            (Unary::Not, Scalar::Bool) => I32Eqz,
            (Unary::Neg, Scalar::F32) => F32Neg,
            (Unary::Neg, Scalar::F64) => F64Neg,
            _ => {
                let minuend = constant(if op == Unary::Neg { 0.0 } else { -1.0 }, ty);
                return self.scalar(&minuend.binary(Binary::Sub, operand.clone()));
            }
        };
        self.scalar(operand);
        self.emit([last]);
    }

    fn select(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) {
        if [then, otherwise].iter().any(|arm| arm.any(&mut needs_guard)) {
            self.scalar(condition);
            self.emit([If(BlockType::Result(value_type(then.ty.scalar)))]);
            self.scalar(then);
            self.emit([Else]);
            self.scalar(otherwise);
            self.emit([End]);
        } else {
            [then, otherwise, condition].into_iter().for_each(|operand| self.scalar(operand));
            self.emit([Select]);
        }
    }
}
