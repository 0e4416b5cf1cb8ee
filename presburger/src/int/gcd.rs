//! Greatest common divisors of machine integers and of big ones.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

#[inline]
pub(super) fn small_gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    loop {
        if let (Ok(a), Ok(b)) = (a.try_into(), b.try_into()) {
            return word_gcd(a, b).into();
        }
        if b == 0 {
            return a;
        }
        (a, b) = (b, a % b);
    }
}

/// Euclid's algorithm, which beats the binary one on the tiny or lopsided operands that rows have.
#[inline]
pub(crate) fn word_gcd(mut a: u64, mut b: u64) -> u64 {
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a }
}

/// Lehmer's form of Euclid's algorithm (Knuth, TAOCP 2, algorithm 4.5.2 L): as many steps as the
/// leading bits decide are made on machine integers, and then applied to the whole numbers at once.
pub(super) fn big_gcd(a: &BigInt, b: &BigInt) -> BigInt {
    const LEADING_BITS: u64 = 62;
    let (mut a, mut b) = (a.abs(), b.abs());
    if a < b {
        core::mem::swap(&mut a, &mut b);
    }
    while !b.is_zero() {
        if let (Some(a), Some(b)) = (a.to_i128(), b.to_i128()) {
            return small_gcd(a, b).into();
        }
        let shift = a.bits() - LEADING_BITS;
        let [mut x, mut y] = [&a, &b].map(|it| (it >> shift).to_i64().expect("it has 62 bits"));
        let (mut upper, mut lower) = ([1, 0], [0, 1]);
        // The true quotient lies between these two.
        while let Some(quotient) = (x + upper[0]).checked_div(y + lower[0])
            && Some(quotient) == (x + upper[1]).checked_div(y + lower[1])
        {
            (upper, lower) = (lower, [0, 1].map(|k| upper[k] - quotient * lower[k]));
            (x, y) = (y, x - quotient * y);
        }
        if upper[1] == 0 {
            a %= &b;
            core::mem::swap(&mut a, &mut b);
        } else {
            [a, b] = [upper, lower].map(|[p, q]| &a * p + &b * q);
        }
    }
    a
}
