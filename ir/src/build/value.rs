//! Formulas, the places that can be assigned, and arrays. All are `Copy`.

use alloc::{boxed::Box, vec::Vec};
use core::{marker::PhantomData, ops::Deref};

use super::{Builder, Element, MAX_FORMULA, Mistake, here};
use crate::{Address, Binary, Expr, ExprKind, Scalar, Subscript, interpret};

/// A formula of type `T`. It combines by operators with others and with constants.
#[derive(Clone, Copy, Debug)]
pub struct Value<'b, T> {
    pub(super) builder: &'b Builder,
    formula: usize,
    ty: PhantomData<T>,
}

/// A local or an element of an array: a [`Value`] that can also be set, or changed by `+=`.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'b, T>(Value<'b, T>);

/// An array with `N` subscripts.
#[derive(Clone, Copy, Debug)]
pub struct Array<'b, T, const N: usize> {
    /// The address, though under the type of an element.
    base: Value<'b, T>,
    /// In bytes.
    strides: [Value<'b, i64>; N],
}

/// What stands for a `T` in a formula: a [`Value`], a [`Slot`] or a constant.
pub trait Operand<T> {
    /// Its expression in the function that `builder` records.
    #[track_caller]
    fn expr(self, builder: &Builder) -> Expr;
}

/// An integer [`Operand`], or a tuple of `N` of them.
pub trait Subscripts<const N: usize> {
    /// Their expressions, outermost first.
    #[track_caller]
    fn exprs(self, builder: &Builder) -> [Expr; N];
}

impl Builder {
    #[track_caller]
    pub(super) fn value<T: Element>(&self, mut expr: Expr) -> Value<'_, T> {
        if expr.size() > MAX_FORMULA {
            self.fail(Mistake::Formula);
            expr = zero(expr.ty.scalar);
        }
        let formulas = &mut self.0.borrow_mut().formulas;
        formulas.push(Expr { span: here(), ..expr });
        Value { builder: self, formula: formulas.len() - 1, ty: PhantomData }
    }
}

/// What stands for a faulty formula, so that the description can run to its end.
fn zero(ty: Scalar) -> Expr {
    Expr::new(ExprKind::Int(0), ty)
}

impl<T: Element> Operand<T> for T {
    fn expr(self, _: &Builder) -> Expr {
        match self.into() {
            interpret::Value::Int(value) => Expr::new(ExprKind::Int(value), T::SCALAR),
            interpret::Value::Float(value) => {
                Expr::new(ExprKind::Float(value.to_bits()), T::SCALAR)
            }
        }
    }
}

impl<T: Element> Operand<T> for Value<'_, T> {
    fn expr(self, builder: &Builder) -> Expr {
        if !core::ptr::eq(self.builder, builder) {
            builder.fail(Mistake::Foreign);
            return zero(T::SCALAR);
        }
        builder.0.borrow().formulas[self.formula].clone()
    }
}

impl<T: Element> Operand<T> for Slot<'_, T> {
    fn expr(self, builder: &Builder) -> Expr {
        self.0.expr(builder)
    }
}

impl<I: Operand<i64>> Subscripts<1> for I {
    fn exprs(self, builder: &Builder) -> [Expr; 1] {
        [self.expr(builder)]
    }
}

macro_rules! tuples {
    ($($len:literal: ($($ty:ident $position:tt),*);)*) => {$(
        impl<$($ty: Operand<i64>),*> Subscripts<$len> for ($($ty,)*) {
            fn exprs(self, builder: &Builder) -> [Expr; $len] {
                [$(self.$position.expr(builder)),*]
            }
        }
    )*};
}

tuples! {
    2: (A 0, B 1);
    3: (A 0, B 1, C 2);
    4: (A 0, B 1, C 2, D 3);
    5: (A 0, B 1, C 2, D 3, E 4);
    6: (A 0, B 1, C 2, D 3, E 4, F 5);
}

impl<'b, T: Element> Slot<'b, T> {
    pub(super) fn new(value: Value<'b, T>) -> Self {
        Self(value)
    }

    /// Adds the statement `self = value`.
    #[track_caller]
    pub fn set(self, value: impl Operand<T>) {
        let builder = self.builder;
        builder.assign(self.expr(builder), value.expr(builder));
    }

    /// Adds a statement that sets it to a formula of its old value.
    #[track_caller]
    pub fn update<O: Operand<T>>(self, new: impl FnOnce(Value<'b, T>) -> O) {
        self.set(new(self.0));
    }
}

impl<'b, T> Deref for Slot<'b, T> {
    type Target = Value<'b, T>;

    fn deref(&self) -> &Value<'b, T> {
        &self.0
    }
}

impl<'b, T: Element, const N: usize> Array<'b, T, N> {
    pub(super) fn new(builder: &'b Builder, base: Expr, extents: [Expr; N]) -> Self {
        let size = Expr::int(T::SCALAR.bytes().into());
        let stride = |dim: usize| {
            let inner = extents[dim + 1..].iter().cloned();
            builder
                .value(inner.rfold(size.clone(), |bytes, extent| extent.folded(Binary::Mul, bytes)))
        };
        Self { base: builder.value(base), strides: core::array::from_fn(stride) }
    }

    /// The element with these subscripts, which count from zero.
    #[track_caller]
    pub fn at(self, subscripts: impl Subscripts<N>) -> Slot<'b, T> {
        let builder = self.base.builder;
        let subscript =
            |(index, stride): (Expr, Value<i64>)| Subscript { index, stride: stride.expr(builder) };
        let subscripts: Vec<_> =
            subscripts.exprs(builder).into_iter().zip(self.strides).map(subscript).collect();
        let address = Address { base: self.base.expr(builder), subscripts, offset: 0 };
        Slot(builder.value(
            Expr::new(ExprKind::Address(Box::new(address)), Scalar::Pointer).load(T::SCALAR),
        ))
    }
}
