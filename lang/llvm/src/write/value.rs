//! Operands, and the names of their types.

use std::fmt::{self, Display};

use motzkin_ir::{Scalar, Type, VarId};

/// An operand. It displays with its type.
#[derive(Clone, PartialEq)]
pub(super) struct Value {
    pub name: String,
    pub ty: Type,
    pub root: Root,
}

/// What a pointer is computed from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    /// Nothing that can be accessed.
    Nothing,
    /// The base of an array or buffer. Different ones share no byte that the new code writes.
    Base(VarId),
    Unknown,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", type_name(self.ty), self.name)
    }
}

impl Value {
    pub fn new(name: impl Display, ty: impl Into<Type>) -> Self {
        Self { name: name.to_string(), ty: ty.into(), root: Root::Unknown }
    }

    /// A constant that has the same text in every type.
    pub fn blank(name: &str, ty: Type) -> Self {
        Self { root: Root::Nothing, ..Self::new(name, ty) }
    }
}

pub(super) fn type_name(Type { scalar, lanes }: Type) -> String {
    let lane = match scalar {
        Scalar::Bool => "i1".into(),
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
        Scalar::Pointer => "ptr".into(),
        _ => format!("i{}", 8 * scalar.bytes()),
    };
    if lanes == 1 { lane } else { format!("<{lanes} x {lane}>") }
}

pub(super) fn struct_type(fields: impl Iterator<Item = Type>) -> String {
    format!("{{ {} }}", fields.map(type_name).collect::<Vec<_>>().join(", "))
}

pub(super) fn integer(value: i128, ty: Type) -> Value {
    match ty.scalar {
        Scalar::Pointer if value == 0 => Value { root: Root::Nothing, ..Value::new("null", ty) },
        Scalar::Pointer => Value::new(format_args!("inttoptr (i64 {} to ptr)", value as i64), ty),
        Scalar::Bool => constant((value != 0).to_string(), ty),
        scalar => constant(scalar.wrap_signed(value).to_string(), ty),
    }
}

pub(super) fn constant(lane: String, ty: Type) -> Value {
    let lane = Value::new(lane, ty.scalar);
    if ty.is_vector() {
        Value::new(format_args!("<{}>", vec![lane.to_string(); ty.lanes as usize].join(", ")), ty)
    } else {
        lane
    }
}

/// A constant vector.
pub(super) fn sequence(numbers: impl Iterator<Item = u32>, scalar: Scalar) -> Value {
    let lanes: Vec<String> = numbers.map(|number| Value::new(number, scalar).to_string()).collect();
    Value::new(format_args!("<{}>", lanes.join(", ")), Type { scalar, lanes: lanes.len() as u32 })
}

/// The type that a value has in memory, where a truth value takes a byte.
pub(super) fn stored(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { Type { scalar: Scalar::U8, ..ty } } else { ty }
}

/// A type as the name of an intrinsic has it.
pub(super) fn suffix(Type { scalar, lanes }: Type) -> String {
    let bits = if scalar == Scalar::Bool { 1 } else { 8 * scalar.bytes() };
    let lane = format!("{}{bits}", if scalar.is_float() { 'f' } else { 'i' });
    if lanes == 1 { lane } else { format!("v{lanes}{lane}") }
}
