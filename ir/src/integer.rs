//! The meaning of integer operations, for constant folding and for the interpreter.

use crate::{Binary, Compare, Expr, ExprKind, Scalar, Unary};

impl Scalar {
    /// The value of this integer type that is congruent to `value`. Addresses count as unsigned.
    pub const fn wrap(self, value: i128) -> i128 {
        if self.is_signed() {
            self.wrap_signed(value)
        } else {
            value & ((1 << (8 * self.bytes())) - 1)
        }
    }

    /// Like [`wrap`](Self::wrap), for the signed type of this size.
    pub const fn wrap_signed(self, value: i128) -> i128 {
        let spare = 128 - 8 * self.bytes();
        (value << spare) >> spare
    }

    /// The result of an operation whose exact value is `value`; `None` on signed overflow.
    pub(crate) fn result(self, value: i128) -> Option<i128> {
        let wrapped = self.wrap(value);
        (wrapped == value || !self.is_signed()).then_some(wrapped)
    }
}

impl Unary {
    /// The result in the integer or truth type `ty`; `None` where C gives it no meaning.
    pub(crate) fn on_integer(self, a: i128, ty: Scalar) -> Option<i128> {
        match self {
            Self::Not if ty == Scalar::Bool => Some(1 - a),
            Self::Not => Some(ty.wrap(!a)),
            Self::Neg => ty.result(-a),
        }
    }
}

impl Binary {
    /// The result in the integer or truth type `ty`; `None` where C gives it no meaning.
    pub(crate) fn on_integers(self, a: i128, b: i128, ty: Scalar) -> Option<i128> {
        let shift = || (0..i128::from(8 * ty.bytes())).contains(&b).then_some(b);
        ty.result(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            // Only `U64`s can overflow here, and their low bits are right all the same.
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.checked_div(b)?,
            Self::Rem => a - b * ty.result(a.checked_div(b)?)?,
            Self::FloorDiv => (b > 0).then(|| a.div_euclid(b))?,
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::Shl => a << shift()?,
            Self::Shr => a >> shift()?,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        })
    }
}

impl Compare {
    /// The comparison that holds of `b` and `a` just when this one holds of `a` and `b`.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }

    /// The comparison that holds of two integers just when this one does not.
    pub fn opposite(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

impl Expr {
    /// The value of integer arithmetic on constants.
    pub fn fold(&self) -> Option<i128> {
        let ty = self.ty.scalar;
        match &self.kind {
            ExprKind::Int(value) => Some(*value),
            _ if !ty.is_integer() => None,
            ExprKind::Cast(a) => Some(ty.wrap(a.fold()?)),
            ExprKind::Unary(op, a) => op.on_integer(a.fold()?, ty),
            ExprKind::Binary(op, a, b) => op.on_integers(a.fold()?, b.fold()?, ty),
            _ => None,
        }
    }

    /// `self op right`, without the operation if both are constants or one is neutral.
    pub fn folded(self, op: Binary, right: Self) -> Self {
        match (self.fold(), op, right.fold()) {
            (Some(0), Binary::Add, _) | (Some(1), Binary::Mul, _) => right,
            (_, Binary::Add | Binary::Sub, Some(0))
            | (_, Binary::Mul | Binary::FloorDiv, Some(1)) => self,
            _ => {
                let whole = self.binary(op, right);
                whole.fold().map(|value| Self::new(ExprKind::Int(value), whole.ty)).unwrap_or(whole)
            }
        }
    }

    /// `self op right` on integers, made in an unsigned type so that it wraps round.
    pub fn wrapping(self, op: Binary, right: Self) -> Self {
        let scalar = self.ty.scalar;
        let unsigned = if scalar.bytes() > 4 { Scalar::U64 } else { Scalar::U32 };
        self.cast(unsigned).binary(op, right.cast(unsigned)).cast(scalar)
    }

    /// The opposite of a truth value.
    pub fn negated(self) -> Self {
        match self.kind {
            ExprKind::Unary(Unary::Not, operand) => *operand,
            _ => {
                let (ty, span) = (self.ty, self.span);
                Self { kind: ExprKind::Unary(Unary::Not, self.into()), ty, span }
            }
        }
    }
}
