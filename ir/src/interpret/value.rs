//! Scalars, and C's operations on them.

use core::{
    cmp::Ordering,
    ops::{Add, Div, Mul, Sub},
};

use super::Problem;
use crate::{Binary, Compare, Scalar, Unary};

/// A scalar. Equality is of bits, but all NaNs are equal.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// An integer, a truth value or an address.
    Int(i128),
    /// An `F64`, or the one that equals an `F32`.
    Float(f64),
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Value {
    /// C's conversion. Fails if a floating-point value is outside an integer type.
    pub fn convert(self, ty: Scalar) -> Result<Self, Problem> {
        Ok(match (self, ty) {
            (Self::Int(value), Scalar::Bool) => Self::Int((value != 0).into()),
            (Self::Float(value), Scalar::Bool) => Self::Int((value != 0.0).into()),
            (Self::Int(value), Scalar::F32) => Self::Float((value as f32).into()),
            (Self::Float(value), Scalar::F32) => Self::Float((value as f32).into()),
            (Self::Int(value), Scalar::F64) => Self::Float(value as f64),
            (Self::Float(_), Scalar::F64) => self,
            (Self::Int(value), _) => Self::Int(ty.wrap(value)),
            (Self::Float(value), _)
                if !value.is_nan() && ty.wrap(value as i128) == value as i128 =>
            {
                Self::Int(value as i128)
            }
            (Self::Float(_), _) => return Err(Problem::Overflow),
        })
    }

    pub(super) fn integer(self) -> Result<i128, Problem> {
        if let Self::Int(value) = self { Ok(value) } else { Err(Problem::IllTyped) }
    }

    pub(super) fn unary(self, op: Unary, ty: Scalar) -> Result<Self, Problem> {
        match (self, op) {
            (Self::Int(value), _) => {
                op.on_integer(value, ty).map(Self::Int).ok_or(Problem::Overflow)
            }
            (Self::Float(value), Unary::Neg) => Ok(Self::Float(-value)),
            (Self::Float(_), Unary::Not) => Err(Problem::IllTyped),
        }
    }

    pub(super) fn binary(self, op: Binary, right: Self, ty: Scalar) -> Result<Self, Problem> {
        match (self, right) {
            (Self::Int(_), Self::Int(0))
                if matches!(op, Binary::Div | Binary::Rem | Binary::FloorDiv) =>
            {
                Err(Problem::DivisionByZero)
            }
            (Self::Int(a), Self::Int(b)) => {
                op.on_integers(a, b, ty).map(Self::Int).ok_or(Problem::Overflow)
            }
            (Self::Float(a), Self::Float(b)) if ty == Scalar::F32 => {
                Ok(Self::Float(on_reals(op, a as f32, b as f32)?.into()))
            }
            (Self::Float(a), Self::Float(b)) => on_reals(op, a, b).map(Self::Float),
            _ => Err(Problem::IllTyped),
        }
    }

    pub(super) fn compare(self, op: Compare, right: Self) -> Result<Self, Problem> {
        let order = match (self, right) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(&b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(&b),
            _ => return Err(Problem::IllTyped),
        };
        let test = match op {
            Compare::Eq => Ordering::is_eq,
            Compare::Ne => Ordering::is_ne,
            Compare::Lt => Ordering::is_lt,
            Compare::Le => Ordering::is_le,
            Compare::Gt => Ordering::is_gt,
            Compare::Ge => Ordering::is_ge,
        };
        Ok(Self::Int(order.map_or(op == Compare::Ne, test).into()))
    }

    /// Its form in memory, with one NaN for all.
    pub fn to_bits(self, ty: Scalar) -> u64 {
        match self {
            Self::Int(value) => value as u64,
            Self::Float(value) => {
                let value = if value.is_nan() { f64::NAN } else { value };
                if ty == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
            }
        }
    }

    /// The scalar of type `ty` with this form in memory.
    pub fn from_bits(bits: u64, ty: Scalar) -> Self {
        match ty {
            Scalar::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Self::Float(f64::from_bits(bits)),
            Scalar::Bool => Self::Int((bits != 0).into()),
            _ => Self::Int(ty.wrap(bits.into())),
        }
    }
}

fn on_reals<T>(op: Binary, a: T, b: T) -> Result<T, Problem>
where
    T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
{
    match op {
        Binary::Add => Ok(a + b),
        Binary::Sub => Ok(a - b),
        Binary::Mul => Ok(a * b),
        Binary::Div => Ok(a / b),
        _ => Err(Problem::IllTyped),
    }
}
