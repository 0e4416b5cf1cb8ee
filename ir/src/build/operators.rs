//! The operators and methods of formulas.

use alloc::{boxed::Box, format, vec, vec::Vec};
use core::ops;

use super::{Element, Integer, Number, Operand, Real, Slot, Value};
use crate::{Binary, Compare, Expr, ExprKind, MathCall, Scalar, Unary};

impl<'b, T: Element> Value<'b, T> {
    /// The value in another type, by C's rules: an integer wraps, and a fraction is cut off.
    #[track_caller]
    pub fn cast<U: Element>(self) -> Value<'b, U> {
        self.builder.value(self.own().cast(U::SCALAR))
    }

    #[track_caller]
    fn own(self) -> Expr {
        self.expr(self.builder)
    }

    #[track_caller]
    fn binary(self, op: Binary, right: impl Operand<T>) -> Self {
        let (left, right) = (self.own(), right.expr(self.builder));
        self.builder.value(match (op, T::SCALAR) {
            (Binary::BitAnd, Scalar::Bool) => left.and(right),
            (Binary::BitOr, Scalar::Bool) => left.or(right),
            (Binary::Min, Scalar::F32 | Scalar::F64) => math::<T>("fmin", vec![left, right]),
            (Binary::Max, Scalar::F32 | Scalar::F64) => math::<T>("fmax", vec![left, right]),
            _ => left.binary(op, right),
        })
    }

    #[track_caller]
    fn unary(self, op: Unary) -> Self {
        self.builder.value(Expr::new(ExprKind::Unary(op, Box::new(self.own())), T::SCALAR))
    }
}

fn math<T: Element>(name: &str, arguments: Vec<Expr>) -> Expr {
    let name = format!("{name}{}", if T::SCALAR == Scalar::F32 { "f" } else { "" });
    Expr::new(ExprKind::Math(Box::new(MathCall { name, arguments })), T::SCALAR)
}

macro_rules! comparisons {
    ($($method:ident $op:ident $symbol:literal),*) => {
        impl<'b, T: Element> Value<'b, T> {$(
            #[doc = concat!("Whether `self ", $symbol, " other`.")]
            #[track_caller]
            pub fn $method(self, other: impl Operand<T>) -> Value<'b, bool> {
                self.builder.value(self.own().compare(Compare::$op, other.expr(self.builder)))
            }
        )*}
    };
}

comparisons!(eq Eq "==", ne Ne "!=", lt Lt "<", le Le "<=", gt Gt ">", ge Ge ">=");

impl<T: Number> Value<'_, T> {
    /// The lesser value. A NaN gives way to a number.
    #[track_caller]
    pub fn min(self, other: impl Operand<T>) -> Self {
        self.binary(Binary::Min, other)
    }

    /// The greater value. A NaN gives way to a number.
    #[track_caller]
    pub fn max(self, other: impl Operand<T>) -> Self {
        self.binary(Binary::Max, other)
    }

    /// The magnitude.
    #[track_caller]
    pub fn abs(self) -> Self {
        match T::SCALAR {
            Scalar::F32 | Scalar::F64 => self.builder.value(math::<T>("fabs", vec![self.own()])),
            ty if ty.is_signed() => self.max(-self),
            _ => self,
        }
    }
}

macro_rules! functions {
    ($($method:ident $name:literal),*) => {
        impl<T: Real> Value<'_, T> {$(
            #[doc = concat!("C's `", $name, "`.")]
            #[track_caller]
            pub fn $method(self) -> Self {
                self.builder.value(math::<T>($name, vec![self.own()]))
            }
        )*}
    };
}

functions!(sqrt "sqrt", exp "exp", ln "log", sin "sin", cos "cos", tanh "tanh");
functions!(floor "floor", ceil "ceil", round "round");

impl<'b> Value<'b, bool> {
    /// `then` if this holds, and `otherwise` if not.
    #[track_caller]
    pub fn select<T: Element>(
        self,
        then: impl Operand<T>,
        otherwise: impl Operand<T>,
    ) -> Value<'b, T> {
        let builder = self.builder;
        builder.value(self.own().select(then.expr(builder), otherwise.expr(builder)))
    }
}

/// The types of which `&`, `|`, `^` and `!` are defined. Of `bool`s, `&` and `|` evaluate their
/// right operand only if they need it.
pub trait Bits: Element {}

impl<T: Integer> Bits for T {}
impl Bits for bool {}

/// An operator with a value or slot on its left, and the assignment that goes with it.
macro_rules! binary {
    ($class:ident: $($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        binary!(Value, $class, $op, $method);
        binary!(Slot, $class, $op, $method);

        impl<T: $class, O: Operand<T>> ops::$assign<O> for Slot<'_, T> {
            #[track_caller]
            fn $assign_method(&mut self, right: O) {
                self.set(self.binary(Binary::$op, right));
            }
        }
    )*};
    ($left:ident, $class:ident, $op:ident, $method:ident) => {
        impl<'b, T: $class, O: Operand<T>> ops::$op<O> for $left<'b, T> {
            type Output = Value<'b, T>;

            #[track_caller]
            fn $method(self, right: O) -> Value<'b, T> {
                self.binary(Binary::$op, right)
            }
        }
    };
}

binary!(Number: Add add AddAssign add_assign, Sub sub SubAssign sub_assign);
binary!(Number: Mul mul MulAssign mul_assign, Div div DivAssign div_assign);
binary!(Integer: Rem rem RemAssign rem_assign, Shl shl ShlAssign shl_assign);
binary!(Integer: Shr shr ShrAssign shr_assign);
binary!(Bits: BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign);
binary!(Bits: BitXor bitxor BitXorAssign bitxor_assign);

macro_rules! unary {
    ($($operand:ident: $class:ident $op:ident $method:ident),*) => {$(
        impl<'b, T: $class> ops::$op for $operand<'b, T> {
            type Output = Value<'b, T>;

            #[track_caller]
            fn $method(self) -> Value<'b, T> {
                self.unary(Unary::$op)
            }
        }
    )*};
}

unary!(Value: Number Neg neg, Slot: Number Neg neg, Value: Bits Not not, Slot: Bits Not not);

/// Arithmetic with a constant on its left.
macro_rules! constants {
    ($($ty:ty),*) => {$(
        constants!($ty; Value: Add add, Sub sub, Mul mul, Div div);
        constants!($ty; Slot: Add add, Sub sub, Mul mul, Div div);
    )*};
    ($ty:ty; $right:ident: $($op:ident $method:ident),*) => {$(
        impl<'b> ops::$op<$right<'b, $ty>> for $ty {
            type Output = Value<'b, $ty>;

            #[track_caller]
            fn $method(self, right: $right<'b, $ty>) -> Value<'b, $ty> {
                right.builder.value::<$ty>(self.expr(right.builder)).binary(Binary::$op, right)
            }
        }
    )*};
}

constants!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
