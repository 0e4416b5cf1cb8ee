//! The Rust types that stand for the loop program's scalars.

use alloc::vec::Vec;

use crate::{
    Scalar,
    interpret::{Interpreter, Problem, Value},
};

/// A number or `bool`.
pub trait Element: Copy + Into<Value> {
    /// The loop program's type.
    const SCALAR: Scalar;

    /// The element that equals a value of that type.
    fn of(value: Value) -> Self;
}

/// A type with arithmetic.
pub trait Number: Element {}

/// A signed or unsigned integer type.
pub trait Integer: Number {}

/// `f32` or `f64`.
pub trait Real: Number {}

macro_rules! numbers {
    ($class:ident, $variant:ident: $($ty:ty => $scalar:ident),*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }

        impl Element for $ty {
            const SCALAR: Scalar = Scalar::$scalar;

            fn of(value: Value) -> Self {
                match value {
                    Value::Int(value) => value as Self,
                    Value::Float(value) => value as Self,
                }
            }
        }

        impl Number for $ty {}
        impl $class for $ty {}
    )*};
}

numbers!(Integer, Int: i8 => I8, i16 => I16, i32 => I32, i64 => I64);
numbers!(Integer, Int: u8 => U8, u16 => U16, u32 => U32, u64 => U64);
numbers!(Real, Float: f32 => F32, f64 => F64);

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Int(value.into())
    }
}

impl Element for bool {
    const SCALAR: Scalar = Scalar::Bool;

    fn of(value: Value) -> Self {
        value != Value::Int(0)
    }
}

impl Interpreter<'_> {
    /// The address of a new array with a copy of these elements, to be an argument.
    pub fn array<T: Element>(&mut self, elements: &[T]) -> Value {
        let size = T::SCALAR.bytes() as usize;
        let start = self.memory.allocate((elements.len() * size) as u64);
        for (address, &element) in (start..).step_by(size).zip(elements) {
            self.memory.store(address, T::SCALAR, element.into()).expect("the array has room");
        }
        start.into()
    }

    /// The first `len` elements at an address.
    ///
    /// # Errors
    ///
    /// If one is outside every array, or has no value.
    pub fn elements<T: Element>(&self, array: Value, len: usize) -> Result<Vec<T>, Problem> {
        let addresses = (u64::of(array)..).step_by(T::SCALAR.bytes() as usize).take(len);
        let load = |address| self.memory.load(address, T::SCALAR)?.ok_or(Problem::Unset);
        addresses.map(|address| load(address).map(T::of)).collect()
    }
}
