//! Expressions over exact integers and truth values.

use alloc::boxed::Box;

use motzkin_ir::{self as ir, Binary, Compare, ExprKind, Scalar, Unary};
use motzkin_presburger::{Int, Name};

use crate::{Error, Result};

/// An integer or a truth value. `Display` prints it as C, with `min`, `max` and `floord`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// An integer constant.
    Int(Int),
    /// A truth value.
    Bool(bool),
    /// A parameter or a counter.
    Name(Name),
    /// The opposite of an integer.
    Neg(Box<Expr>),
    /// An operation on two values.
    Binary(Op, Box<Expr>, Box<Expr>),
    /// The second operand if the first holds, else the third.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
}

/// The operations on two values. Every divisor is a positive constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the undocumented names are those of `core::ops` and `core::cmp`")]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// The quotient, rounded down.
    FloorDiv,
    /// The quotient, where the division is exact or the dividend is not negative, so that the
    /// direction of rounding does not matter.
    Div,
    /// The remainder, where the dividend is not negative or the result is only compared with zero,
    /// so that its sign does not matter.
    Rem,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// The right operand may rely on the left one being true.
    And,
    /// The right operand may rely on the left one being false.
    Or,
}

impl Expr {
    /// `self op right`.
    pub fn binary(self, op: Op, right: Self) -> Self {
        Self::Binary(op, Box::new(self), Box::new(right))
    }

    /// `self ? then : otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        Self::Select(Box::new(self), Box::new(then), Box::new(otherwise))
    }

    /// Whether the expression reads `name`.
    pub fn mentions(&self, name: &Name) -> bool {
        match self {
            Self::Int(_) | Self::Bool(_) => false,
            Self::Name(own) => own == name,
            Self::Neg(a) => a.mentions(name),
            Self::Binary(_, a, b) => a.mentions(name) || b.mentions(name),
            Self::Select(a, b, c) => a.mentions(name) || b.mentions(name) || c.mentions(name),
        }
    }

    /// The same expression in the loop program, as an `I64` or a `Bool`. `value_of` gives an `I64`
    /// for each name. Fails if a constant does not fit 64 bits.
    pub fn to_ir(&self, value_of: &mut impl FnMut(&Name) -> ir::Expr) -> Result<ir::Expr> {
        Ok(match self {
            Self::Int(value) => {
                ir::Expr::int(value.to_i64().ok_or_else(|| Error::ConstantTooLarge(value.clone()))?)
            }
            Self::Bool(value) => ir::Expr::truth(*value),
            Self::Name(name) => value_of(name),
            Self::Neg(a) => {
                let operand = Box::new(a.to_ir(value_of)?);
                ir::Expr::new(ExprKind::Unary(Unary::Neg, operand), Scalar::I64)
            }
            Self::Binary(op, a, b) => op.to_ir(a.to_ir(value_of)?, b.to_ir(value_of)?),
            Self::Select(a, b, c) => {
                a.to_ir(value_of)?.select(b.to_ir(value_of)?, c.to_ir(value_of)?)
            }
        })
    }
}

impl Op {
    fn to_ir(self, a: ir::Expr, b: ir::Expr) -> ir::Expr {
        match self {
            Self::Add => a.binary(Binary::Add, b),
            Self::Sub => a.binary(Binary::Sub, b),
            Self::Mul => a.binary(Binary::Mul, b),
            Self::FloorDiv => a.binary(Binary::FloorDiv, b),
            Self::Div => a.binary(Binary::Div, b),
            Self::Rem => a.binary(Binary::Rem, b),
            Self::Min => a.binary(Binary::Min, b),
            Self::Max => a.binary(Binary::Max, b),
            Self::Eq => a.compare(Compare::Eq, b),
            Self::Ne => a.compare(Compare::Ne, b),
            Self::Lt => a.compare(Compare::Lt, b),
            Self::Le => a.compare(Compare::Le, b),
            Self::Gt => a.compare(Compare::Gt, b),
            Self::Ge => a.compare(Compare::Ge, b),
            Self::And => a.and(b),
            Self::Or => a.or(b),
        }
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self::Int(value.into())
    }
}
