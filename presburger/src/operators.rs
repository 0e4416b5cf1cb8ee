//! Operators, on references. Those that can meet a mismatched space give a `Result`, and those that
//! search take the default budget.

use core::ops::{Add, BitAnd, BitOr, Mul, Neg, Not, Sub};

use crate::{Component, Function, Int, Multi, Piecewise, Relation, Result, Union};

macro_rules! binary {
    ([$($generics:tt)*] $type:ty, $trait:ident::$method:ident, |$a:ident, $b:ident| $value:expr) => {
        impl<$($generics)*> $trait for &$type {
            type Output = Result<$type>;

            fn $method(self, other: Self) -> Self::Output {
                let ($a, $b) = (self, other);
                $value
            }
        }
    };
}

macro_rules! set_operators {
    ($($type:ty),*) => {$(
        binary!([K] $type, BitAnd::bitand, |a, b| a.intersect(b));
        binary!([K] $type, BitOr::bitor, |a, b| a.union(b));
        binary!([K] $type, Sub::sub, |a, b| a.subtract(b, None));
    )*};
}
set_operators!(Relation<K>, Union<Relation<K>>);

impl<K> Not for &Relation<K> {
    type Output = Result<Relation<K>>;

    fn not(self) -> Self::Output {
        self.complement(None)
    }
}

macro_rules! arithmetic {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        binary!([$($generics)*] $type, Add::add, |a, b| <$type>::add(a, b));
        binary!([$($generics)*] $type, Sub::sub, |a, b| <$type>::sub(a, b));

        impl<$($generics)*> Neg for &$type {
            type Output = $type;

            fn neg(self) -> $type {
                <$type>::neg(self)
            }
        }

        impl<$($generics)*, Factor: Into<Int>> Mul<Factor> for &$type {
            type Output = $type;

            fn mul(self, factor: Factor) -> $type {
                self.scale(factor)
            }
        }
    )*};
}
arithmetic!([K] Function<K>, [K] Piecewise<K>, [K] Union<Piecewise<K>>, [T: Component] Multi<T>);
