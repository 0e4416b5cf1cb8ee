//! The values of expressions.

use alloc::{vec, vec::Vec};

use super::{Fault, Frame, Interpreter, Problem, Result, Value, Vector, math};
use crate::{Binary, Expr, ExprKind, Lanes, Scalar, Type};

impl Interpreter<'_> {
    pub(super) fn holds(&mut self, condition: &Expr, frame: &Frame) -> Result<bool> {
        Ok(self.integer(condition, frame)? != 0)
    }

    pub(super) fn integer(&mut self, expr: &Expr, frame: &Frame) -> Result<i128> {
        Ok(self.scalar(expr, frame)?.integer()?)
    }

    pub(super) fn scalar(&mut self, expr: &Expr, frame: &Frame) -> Result<Value> {
        let value = self.one_lane(expr, frame).and_then(|lane| Ok(lane.ok_or(Problem::Unset)?));
        value.map_err(|fault| fault.within(expr.span))
    }

    /// The lanes of a vector, or the one lane of a scalar.
    pub(super) fn vector(&mut self, expr: &Expr, frame: &Frame) -> Result<Vector> {
        if !expr.ty.is_vector() {
            return Ok(vec![Some(self.scalar(expr, frame)?)]);
        }
        let lanes = self.all_lanes(expr, frame).map_err(|fault| fault.within(expr.span))?;
        if lanes.len() == expr.ty.lanes as usize {
            Ok(lanes)
        } else {
            Err(Problem::IllTyped.into())
        }
    }

    /// The active lanes of a value of type `ty` at `address`, each with its own address.
    pub(super) fn lane_addresses(
        &mut self,
        address: &Expr,
        active: Option<&Lanes>,
        ty: Type,
        frame: &Frame,
    ) -> Result<impl Iterator<Item = (usize, u64)> + use<>> {
        let (start, n_lanes) = (self.integer(address, frame)?, i128::from(ty.lanes));
        let (first, end) = match active {
            Some(lanes) => (self.integer(&lanes.first, frame)?, self.integer(&lanes.end, frame)?),
            None => (0, n_lanes),
        };
        let bytes = i128::from(ty.scalar.bytes());
        Ok((first.max(0)..end.min(n_lanes))
            .map(move |lane| (lane as usize, (start + lane * bytes) as u64)))
    }

    pub(super) fn one_lane(&mut self, expr: &Expr, frame: &Frame) -> Result<Option<Value>> {
        Ok(Some(match &expr.kind {
            _ if expr.ty.is_vector() => return Err(Problem::IllTyped.into()),
            ExprKind::Int(value) => Value::Int(*value),
            ExprKind::Float(bits) => Value::Float(f64::from_bits(*bits)),
            ExprKind::Var(var) => return Ok(frame.values[var.index()].first().copied().flatten()),
            ExprKind::Address(address) => {
                let mut sum = self.integer(&address.base, frame)? + i128::from(address.offset);
                for subscript in &address.subscripts {
                    let index = self.integer(&subscript.index, frame)?;
                    sum = sum
                        .wrapping_add(index.wrapping_mul(self.integer(&subscript.stride, frame)?));
                }
                Value::Int(Scalar::Pointer.wrap(sum))
            }
            ExprKind::Load(address) => {
                let address = self.integer(address, frame)? as u64;
                return Ok(self.read(address, expr.ty.scalar)?);
            }
            ExprKind::Select(condition, then, otherwise) => {
                let arm = if self.holds(condition, frame)? { then } else { otherwise };
                self.scalar(arm, frame)?
            }
            ExprKind::Extract(vector, lane) => {
                return Ok(*self
                    .vector(vector, frame)?
                    .get(*lane as usize)
                    .ok_or(Problem::IllTyped)?);
            }
            ExprKind::Unary(_, a) | ExprKind::Cast(a) => operate(expr, &[self.scalar(a, frame)?])?,
            ExprKind::Binary(_, a, b) | ExprKind::Compare(_, a, b) => {
                operate(expr, &[self.scalar(a, frame)?, self.scalar(b, frame)?])?
            }
            _ => {
                let operands =
                    expr.operands().into_iter().map(|operand| self.scalar(operand, frame));
                operate(expr, &operands.collect::<Result<Vec<_>>>()?)?
            }
        }))
    }

    fn all_lanes(&mut self, expr: &Expr, frame: &Frame) -> Result<Vector> {
        let n_lanes = expr.ty.lanes as usize;
        match &expr.kind {
            ExprKind::Var(var) if frame.values[var.index()].is_empty() => Ok(vec![None; n_lanes]),
            ExprKind::Var(var) => Ok(frame.values[var.index()].clone()),
            ExprKind::Load(address) => self.load(address, None, expr.ty, frame),
            ExprKind::LoadLanes(address, active) => {
                self.load(address, Some(active), expr.ty, frame)
            }
            ExprKind::Int(_) | ExprKind::Float(_) => {
                let lane = Expr::new(expr.kind.clone(), expr.ty.scalar);
                Ok(vec![Some(self.scalar(&lane, frame)?); n_lanes])
            }
            ExprKind::Splat(lane) => Ok(vec![self.one_lane(lane, frame)?; n_lanes]),
            ExprKind::Gather(lanes) => {
                lanes.iter().map(|lane| self.one_lane(lane, frame)).collect()
            }
            ExprKind::Shuffle(a, b, picks) => {
                let both = [self.vector(a, frame)?, self.vector(b, frame)?].concat();
                let pick = |pick: &u32| Ok(*both.get(*pick as usize).ok_or(Problem::IllTyped)?);
                picks.iter().map(pick).collect()
            }
            ExprKind::Select(condition, then, otherwise) if !condition.ty.is_vector() => {
                let arm = if self.holds(condition, frame)? { then } else { otherwise };
                self.vector(arm, frame)
            }
            _ => {
                let operands = expr.operands();
                if operands.iter().any(|operand| operand.ty.lanes != expr.ty.lanes) {
                    return Err(Problem::IllTyped.into());
                }
                let operands = operands.into_iter().map(|operand| self.vector(operand, frame));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                let lane =
                    |lane| operate_on_lane(expr, operands.iter().map(|it| it[lane]).collect());
                (0..n_lanes).map(lane).collect()
            }
        }
    }

    fn load(
        &mut self,
        address: &Expr,
        active: Option<&Lanes>,
        ty: Type,
        frame: &Frame,
    ) -> Result<Vector> {
        let mut lanes = vec![Some(Value::Int(0).convert(ty.scalar)?); ty.lanes as usize];
        for (lane, address) in self.lane_addresses(address, active, ty, frame)? {
            lanes[lane] = self.read(address, ty.scalar)?;
        }
        Ok(lanes)
    }
}

/// One lane of an operation on vectors. Only an integer division can fault.
fn operate_on_lane(expr: &Expr, operands: Vector) -> Result<Option<Value>> {
    let ty = expr.ty.scalar;
    let is_division = ty.is_integer()
        && matches!(expr.kind, ExprKind::Binary(Binary::Div | Binary::Rem | Binary::FloorDiv, ..));
    match (&expr.kind, &operands[..]) {
        (ExprKind::Select(..), &[Some(condition), then, otherwise]) => {
            return Ok(if condition.integer()? != 0 { then } else { otherwise });
        }
        (_, [_, None]) if is_division => return Err(Problem::Unset.into()),
        (_, [None, Some(Value::Int(0))]) if is_division => {
            return Err(Problem::DivisionByZero.into());
        }
        _ => {}
    }
    let Some(operands) = operands.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    match operate(expr, &operands) {
        Err(Problem::Overflow) if !is_division => Ok(match (&expr.kind, &operands[..]) {
            (ExprKind::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), ..), &[a, b]) => {
                Some(a.binary(*op, b, Scalar::U64)?.convert(ty)?)
            }
            (ExprKind::Unary(op, _), &[a]) => Some(a.unary(*op, Scalar::U64)?.convert(ty)?),
            _ => None,
        }),
        result => result.map(Some).map_err(Fault::from),
    }
}

/// The outermost operation of `expr` on the values of its operands.
fn operate(expr: &Expr, operands: &[Value]) -> Result<Value, Problem> {
    let ty = expr.ty.scalar;
    let is_shift = |op: &Binary| matches!(op, Binary::Shl | Binary::Shr);
    match (&expr.kind, operands) {
        (ExprKind::Cast(_), &[a]) => a.convert(ty),
        (ExprKind::Unary(op, operand), &[a]) if operand.ty == expr.ty => a.unary(*op, ty),
        (ExprKind::Binary(op, left, right), &[a, b])
            if left.ty == expr.ty && (right.ty == expr.ty || is_shift(op)) =>
        {
            a.binary(*op, b, ty)
        }
        (ExprKind::Compare(op, left, right), &[a, b]) if left.ty == right.ty => a.compare(*op, b),
        (ExprKind::Overflows(op, ..), &[a, b]) => {
            Ok(Value::Int(op.on_integers(a.integer()?, b.integer()?, Scalar::I64).is_none().into()))
        }
        (ExprKind::Math(call), _) if call.is_foreign() => math::stand_in(operands, ty),
        (ExprKind::Math(call), _) => math::call(&call.name, operands, ty),
        _ => Err(Problem::IllTyped),
    }
}
