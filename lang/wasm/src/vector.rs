//! Vector expressions. An operation that has no vector instruction is done lane by lane.

use alloc::{boxed::Box, vec, vec::Vec};

use motzkin_ir::{Binary, Expr, ExprKind, Scalar, Type, Unary};
use wasm_encoder::{BlockType, Instruction::*, ValType};

use crate::{
    body::Body,
    expand::stem,
    instructions::{self, by_width},
    lanes::{BYTES, Parts, n_parts, signed_of_width, width},
};

impl Body<'_> {
    /// Computes a vector. The parts that are returned must not be changed.
    pub fn vector(&mut self, expr: &Expr) -> Parts {
        if let Some(parts) = self.by_instructions(expr) {
            return parts;
        }
        let simpler = self.expand(expr).unwrap_or_else(|| self.lane_by_lane(expr));
        self.vector(&simpler)
    }

    /// A vector of truth values, each of `wanted` bytes.
    pub fn mask(&mut self, condition: &Expr, wanted: u32) -> Parts {
        let (parts, own) = match &condition.kind {
            ExprKind::Compare(op, a, b)
                if let Some(instruction) = instructions::vector_compare(*op, a.ty.scalar) =>
            {
                let operands = [&self.vector(a), &self.vector(b)];
                (self.zip(&operands, &instruction), width(a.ty))
            }
            _ => (self.vector(condition), width(condition.ty)),
        };
        self.resize(parts, signed_of_width(own), wanted, condition.ty.lanes)
    }

    /// Pushes one lane.
    pub fn extract(&mut self, vector: &Expr, lane: u32) {
        let (parts, ty) = (self.vector(vector), vector.ty);
        let (position, byte) = (lane * width(ty) / BYTES, lane * width(ty) % BYTES);
        let within = (byte / ty.scalar.bytes()) as u8;
        self.emit([
            LocalGet(parts[position as usize]),
            instructions::extract_lane(ty.scalar, within),
        ]);
        if ty.scalar == Scalar::Bool {
            self.emit([I32Const(1), I32And]);
        }
    }

    /// Writes nothing if the outermost operation has no instructions.
    fn by_instructions(&mut self, expr: &Expr) -> Option<Parts> {
        let (ty, scalar) = (expr.ty, expr.ty.scalar);
        Some(match &expr.kind {
            ExprKind::Var(var) => self.home(*var),
            ExprKind::Int(_) | ExprKind::Float(_) => {
                self.splat(&Expr::new(expr.kind.clone(), scalar), ty)
            }
            ExprKind::Splat(lane) => self.splat(lane, ty),
            ExprKind::Gather(lanes) => self.gather(lanes, ty),
            ExprKind::Load(_) | ExprKind::LoadLanes(..) if scalar == Scalar::Bool => {
                let bytes = Expr::new(expr.kind.clone(), Type { scalar: Scalar::U8, ..ty });
                self.vector(&bytes.cast(Scalar::Bool))
            }
            ExprKind::Load(address) => self.load_vector(address, None, ty),
            ExprKind::LoadLanes(address, lanes) => self.load_vector(address, Some(lanes), ty),
            ExprKind::Shuffle(a, b, picks) => {
                let sources = [self.vector(a), self.vector(b)].concat();
                let size = n_parts(ty) as u32 * BYTES;
                let position = |pick: &u32| pick / ty.lanes * size + pick % ty.lanes * width(ty);
                self.pick(&sources, width(ty), &Vec::from_iter(picks.iter().map(position)))
            }
            ExprKind::Unary(op, operand) => {
                let instruction =
                    if *op == Unary::Not { V128Not } else { instructions::vector_negation(scalar) };
                let operand = self.vector(operand);
                self.zip(&[&operand], &instruction)
            }
            ExprKind::Binary(op, a, b) => {
                let instruction = instructions::vector_binary(*op, scalar)?;
                let second = match (op, &b.kind) {
                    (Binary::Shl | Binary::Shr, ExprKind::Splat(count)) => {
                        self.scalar(&(**count).clone().cast(Scalar::I32));
                        vec![self.keep(ValType::I32); n_parts(ty)]
                    }
                    (Binary::Shl | Binary::Shr, _) => return None,
                    _ => self.vector(b),
                };
                let first = self.vector(a);
                self.zip(&[&first, &second], &instruction)
            }
            ExprKind::Compare(op, a, _) => {
                instructions::vector_compare(*op, a.ty.scalar)?;
                self.mask(expr, width(ty))
            }
            ExprKind::Select(condition, then, otherwise) if condition.ty.is_vector() => {
                let mask = self.mask(condition, width(ty));
                let operands = [&self.vector(then), &self.vector(otherwise), &mask];
                self.zip(&operands, &V128Bitselect)
            }
            ExprKind::Select(condition, then, otherwise) => {
                self.branch(condition, [then, otherwise])
            }
            ExprKind::Cast(operand) => self.convert_lanes(operand, ty)?,
            ExprKind::Math(call) => {
                let instruction = instructions::math(stem(&call.name), scalar)?.1?;
                let argument = self.vector(&call.arguments[0]);
                self.zip(&[&argument], &instruction)
            }
            _ => return None,
        })
    }

    fn lane_by_lane(&mut self, expr: &Expr) -> Expr {
        let mut whole = expr.clone();
        for operand in whole.operands_mut() {
            // A constant stays in sight, so that the engine divides by multiplying.
            if !matches!(&operand.kind, ExprKind::Splat(lane) if lane.fold().is_some()) {
                *operand = self.bind(operand);
            }
        }
        let lane = |lane| {
            let mut one = Expr::new(whole.kind.clone(), expr.ty.scalar);
            for operand in one.operands_mut() {
                *operand = match &operand.kind {
                    ExprKind::Splat(value) => (**value).clone(),
                    _ => Expr::new(
                        ExprKind::Extract(Box::new(operand.clone()), lane),
                        operand.ty.scalar,
                    ),
                };
            }
            one
        };
        Expr::new(ExprKind::Gather((0..expr.ty.lanes).map(lane).collect()), expr.ty)
    }

    /// Pushes a value for a lane of a vector of type `ty`, and returns the type that it has there.
    fn lane(&mut self, value: &Expr, ty: Type) -> Scalar {
        if ty.scalar != Scalar::Bool {
            self.scalar(value);
            return ty.scalar;
        }
        let integer = signed_of_width(width(ty));
        let one = Box::new(value.clone().cast(integer));
        self.scalar(&Expr::new(ExprKind::Unary(Unary::Neg, one), integer));
        integer
    }

    fn splat(&mut self, value: &Expr, ty: Type) -> Parts {
        let push = |this: &mut Self| match &value.kind {
            ExprKind::Load(address) if ty.scalar != Scalar::Bool => {
                let loads = [V128Load8Splat, V128Load16Splat, V128Load32Splat, V128Load64Splat];
                let at = this.element(address);
                this.emit([by_width(width(ty), loads)(at)]);
            }
            _ => {
                let scalar = this.lane(value, ty);
                this.emit([instructions::splat(scalar)]);
            }
        };
        let part = if self.is_invariant(value) {
            self.hoist(&Expr::new(ExprKind::Splat(Box::new(value.clone())), ty), push)
        } else {
            push(self);
            self.part()
        };
        vec![part; n_parts(ty)]
    }

    fn gather(&mut self, lanes: &[Expr], ty: Type) -> Parts {
        let fill = |lanes: &[Expr]| {
            for (position, value) in (0..).zip(lanes) {
                let scalar = self.lane(value, ty);
                self.emit([match position {
                    0 => instructions::splat(scalar),
                    _ => instructions::replace_lane(scalar, position),
                }]);
            }
            self.part()
        };
        lanes.chunks((BYTES / width(ty)) as usize).map(fill).collect()
    }

    /// The first vector if a scalar condition holds, and the second if not.
    fn branch(&mut self, condition: &Expr, arms: [&Expr; 2]) -> Parts {
        let result: Parts =
            (0..n_parts(arms[0].ty)).map(|_| self.temporary(ValType::V128)).collect();
        self.scalar(condition);
        for (opening, arm) in [If(BlockType::Empty), Else].into_iter().zip(arms) {
            self.emit([opening]);
            for (part, target) in self.vector(arm).into_iter().zip(&result) {
                self.emit([LocalGet(part), LocalSet(*target)]);
            }
        }
        self.emit([End]);
        result
    }
}
