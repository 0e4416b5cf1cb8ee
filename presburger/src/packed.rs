//! A compact binary form, for a host that keeps values in memory of its own.
//!
//! Unlike the notation, it keeps the way in which a value is written, so every operation treats the
//! unpacked value exactly as it treats the original. It is no exchange format: bytes are only for
//! the build that packed them, and any others may panic or give a meaningless value.
//!
//! ```
//! use motzkin_presburger::{Set, packed::Pack};
//!
//! let set: Set = "[n] -> { S[i] : 0 <= i < n and i mod 3 = 1 }".parse()?;
//! let mut bytes = Vec::new();
//! set.pack(&mut bytes);
//! assert_eq!(Set::unpack(&mut &bytes[..]), set);
//! # Ok::<(), motzkin_presburger::Error>(())
//! ```

use alloc::{string::String, sync::Arc, vec::Vec};

use num_bigint::BigInt;

use crate::conjunction::Conjunction;
use crate::function::{Div, Expr};
use crate::row::Row;
use crate::{Function, Int, Member, Name, Piecewise, Relation, Space, Tuple, Union};

/// A value with a packed form.
pub trait Pack: Sized {
    /// Appends the value to `bytes`.
    fn pack(&self, bytes: &mut Vec<u8>);

    /// Takes a value that `pack` wrote off the front of `bytes`.
    fn unpack(bytes: &mut &[u8]) -> Self;
}

/// LEB128: seven bits to a byte, the lowest first, with the top bit set on all bytes but the last.
impl Pack for u64 {
    #[inline]
    fn pack(&self, bytes: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let length = 1 + bytes.iter().take_while(|&&byte| byte >= 0x80).count();
        take(bytes, length).iter().rev().fold(0, |high, byte| high << 7 | Self::from(byte & 0x7f))
    }
}

impl Pack for usize {
    #[inline]
    fn pack(&self, bytes: &mut Vec<u8>) {
        (*self as u64).pack(bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        u64::unpack(bytes) as Self
    }
}

impl Pack for bool {
    fn pack(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        take(bytes, 1) == [1]
    }
}

/// An `i64` is one more than its zigzag code. Zero announces the bytes of any other integer.
impl Pack for Int {
    #[inline]
    fn pack(&self, bytes: &mut Vec<u8>) {
        if let Some(small) = self.to_i64().filter(|&small| small != i64::MIN) {
            return (((small << 1) ^ (small >> 63)).cast_unsigned() + 1).pack(bytes);
        }
        bytes.push(0);
        match self.to_i128() {
            Some(word) => pack_bytes(&word.to_le_bytes(), bytes),
            None => pack_bytes(&self.to_big().to_signed_bytes_le(), bytes),
        }
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        match u64::unpack(bytes).checked_sub(1) {
            Some(code) => ((code >> 1).cast_signed() ^ -(code & 1).cast_signed()).into(),
            None => BigInt::from_signed_bytes_le(unpack_bytes(bytes)).into(),
        }
    }
}

impl Pack for String {
    fn pack(&self, bytes: &mut Vec<u8>) {
        pack_bytes(self.as_bytes(), bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self::from_utf8_lossy(unpack_bytes(bytes)).into_owned()
    }
}

impl Pack for Name {
    fn pack(&self, bytes: &mut Vec<u8>) {
        pack_bytes(self.as_bytes(), bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self::from(&*String::from_utf8_lossy(unpack_bytes(bytes)))
    }
}

impl<T: Pack> Pack for Option<T> {
    fn pack(&self, bytes: &mut Vec<u8>) {
        pack_option(self.as_ref(), bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        bool::unpack(bytes).then(|| T::unpack(bytes))
    }
}

impl<T: Pack> Pack for Vec<T> {
    fn pack(&self, bytes: &mut Vec<u8>) {
        pack_all(self, bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        (0..usize::unpack(bytes)).map(|_| T::unpack(bytes)).collect()
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.0.pack(bytes);
        self.1.pack(bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        (A::unpack(bytes), B::unpack(bytes))
    }
}

/// Packs the fields of a structure in order.
macro_rules! pack_fields {
    ($type:ident { $($field:ident),* }) => {
        impl Pack for $type {
            fn pack(&self, bytes: &mut Vec<u8>) {
                $(self.$field.pack(bytes);)*
            }

            fn unpack(bytes: &mut &[u8]) -> Self {
                Self { $($field: Pack::unpack(bytes)),* }
            }
        }
    };
}
pack_fields!(Conjunction { n_vars, n_locals, equalities, inequalities });
pack_fields!(Div { numerator, denominator });
pack_fields!(Expr { divs, numerator, denominator });

impl Pack for Tuple {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.as_pair().is_some().pack(bytes);
        if let Some((first, second)) = self.as_pair() {
            first.pack(bytes);
            second.pack(bytes);
        } else {
            self.n_dims().pack(bytes);
            (0..self.n_dims()).for_each(|position| pack_option(self.dim_name(position), bytes));
        }
        pack_option(self.name(), bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let shape = if bool::unpack(bytes) {
            Self::pair(Self::unpack(bytes), Self::unpack(bytes))
        } else {
            Self::from_dim_names(Vec::unpack(bytes))
        };
        match Option::<Name>::unpack(bytes) {
            Some(name) => shape.with_name(name),
            None => shape,
        }
    }
}

impl Pack for Space {
    fn pack(&self, bytes: &mut Vec<u8>) {
        pack_all(&self.params, bytes);
        self.input.pack(bytes);
        self.output.pack(bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let params = Vec::unpack(bytes).into();
        Self { params, input: Pack::unpack(bytes), output: Pack::unpack(bytes) }
    }
}

/// The constant, then each term as its column plus one and its coefficient, then zero.
impl Pack for Row {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.constant().pack(bytes);
        for (column, coefficient) in self.terms() {
            (column + 1).pack(bytes);
            coefficient.pack(bytes);
        }
        bytes.push(0);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let constant = Int::unpack(bytes);
        let next = || Some((usize::unpack(bytes).checked_sub(1)?, Int::unpack(bytes)));
        Self::from_terms(core::iter::from_fn(next), constant)
    }
}

impl<K> Pack for Relation<K> {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.space.pack(bytes);
        self.parts.len().pack(bytes);
        self.parts.iter().for_each(|part| part.pack(bytes));
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let space = Space::unpack(bytes);
        Self::new(space, Vec::<Conjunction>::unpack(bytes).into_iter().map(Arc::new).collect())
    }
}

impl<K> Pack for Function<K> {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.space.pack(bytes);
        pack_all(&self.exprs, bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self::new(Space::unpack(bytes), Vec::unpack(bytes).into())
    }
}

impl<K> Pack for Piecewise<K> {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.space().pack(bytes);
        self.n_pieces().pack(bytes);
        for (domain, value) in self.pieces() {
            domain.pack(bytes);
            value.pack(bytes);
        }
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self::from_pieces(Space::unpack(bytes), Vec::unpack(bytes))
    }
}

impl<T: Member + Pack> Pack for Union<T> {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.space().pack(bytes);
        pack_all(self.iter().as_slice(), bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self::from_sorted(&Space::unpack(bytes), Vec::unpack(bytes))
    }
}

fn pack_all<T: Pack>(items: &[T], bytes: &mut Vec<u8>) {
    items.len().pack(bytes);
    items.iter().for_each(|item| item.pack(bytes));
}

fn pack_option<T: Pack>(item: Option<&T>, bytes: &mut Vec<u8>) {
    item.is_some().pack(bytes);
    if let Some(item) = item {
        item.pack(bytes);
    }
}

fn pack_bytes(content: &[u8], bytes: &mut Vec<u8>) {
    content.len().pack(bytes);
    bytes.extend_from_slice(content);
}

fn unpack_bytes<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let length = usize::unpack(bytes);
    take(bytes, length)
}

fn take<'a>(bytes: &mut &'a [u8], length: usize) -> &'a [u8] {
    bytes.split_off(..length).expect("the bytes are those of `pack`")
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;
    use core::{fmt::Display, str::FromStr};

    use super::*;
    use crate::{Error, PwMultiAff, Set, UnionMap, UnionPwAff};

    fn survives<T: Pack + Display + PartialEq + FromStr<Err = Error>>(text: &str) {
        let value: T = text.parse().unwrap();
        let mut bytes = Vec::new();
        value.pack(&mut bytes);
        let rest = &mut &bytes[..];
        let copy = T::unpack(rest);
        assert!(copy == value && rest.is_empty(), "{text}");
        assert_eq!(copy.to_string(), value.to_string());
    }

    #[test]
    fn values_come_back_as_they_were_written() {
        survives::<Set>("[n] -> { : n > 0 }");
        survives::<Set>("{ [i] : false }");
        survives::<Set>("[n] -> { T[S[i, j] -> [k]] : exists e : 3i <= 7e <= 3i + j or k < n }");
        survives::<UnionMap>("[n, m] -> { A[i] -> B[i mod 3]; B[] -> [x, y] : x < m - 100000y }");
        survives::<PwMultiAff>(
            "[n] -> { S[i] -> [floor(i / 3), n] : i < n; S[i] -> [0, 1] : i > n }",
        );
        survives::<UnionPwAff>("{ S[i] -> [(i / 2)]; T[i, j] -> [(floor((i + j) / 32))] }");
    }

    #[test]
    fn integers_of_every_size_come_back() {
        for exponent in [0, 6, 7, 62, 63, 64, 126, 127, 128, 300] {
            for offset in [-1, 0, 1] {
                let magnitude = Int::from(2).pow(exponent) + Int::from(offset);
                for value in [-&magnitude, magnitude] {
                    let mut bytes = Vec::new();
                    value.pack(&mut bytes);
                    assert_eq!(Int::unpack(&mut &bytes[..]), value);
                }
            }
        }
    }
}
