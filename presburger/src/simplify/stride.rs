//! Strides: congruences that the equalities of a set impose on one of its columns.

use num_integer::Integer;

use crate::conjunction::{Conjunction, Part};
use crate::function::{Divs, Expr};
use crate::row::Row;
use crate::solve::Line;
use crate::{Budget, Int, Result};

/// The fact `x ≡ offset (mod stride)`. A stride of zero says that `x = offset`.
struct Congruence {
    stride: Int,
    offset: Line,
}

/// A stride of `column` on all of `parts`, and an offset in the columns before it.
pub(crate) fn stride(parts: &[Part], column: usize, budget: &Budget) -> Result<(Int, Expr)> {
    let mut common: Option<Congruence> = None;
    for part in super::detect_equalities(parts, budget)? {
        let own = congruence(&part, column);
        common = Some(match common {
            Some(common) => common.either(&own),
            None => own,
        });
    }
    Ok(match common {
        Some(Congruence { stride, offset: Line { mut numerator, denominator } })
            if stride > Int::ONE =>
        {
            numerator.take_quotient(&(&stride * &denominator));
            numerator.set_constant(numerator.constant().mod_floor(&(&stride * &denominator)));
            (stride, Divs::new(parts[0].n_vars).into_expr(numerator, denominator))
        }
        _ => (Int::ONE, Expr::constant(Int::ZERO)),
    })
}

/// What the equalities `a·x + f + (later columns) = 0` say of `x`: with `g` the common factor of the
/// later coefficients, `a·x + f ≡ 0 (mod g)`.
fn congruence(part: &Conjunction, column: usize) -> Congruence {
    let mut known = Congruence { stride: Int::ONE, offset: Row::ZERO.into() };
    for row in part.equalities.iter().filter(|row| row.involves(column)) {
        let later = row.terms().filter(|term| term.0 > column);
        let modulus = later.fold(Int::ZERO, |common, term| common.gcd(&term.1));
        let mut numerator =
            Row::from_terms(row.terms().filter(|term| term.0 < column), row.constant());
        let bezout = row.get(column).extended_gcd(&modulus);
        numerator.scale(&-bezout.x);
        let own = Congruence {
            stride: modulus / &bezout.gcd,
            offset: Line { numerator, denominator: bezout.gcd },
        };
        if own.stride.is_zero() {
            return own;
        }
        known = known.both(&own);
    }
    known
}

impl Congruence {
    /// What follows from both facts, by the Chinese remainder theorem.
    fn both(self, other: &Self) -> Self {
        let bezout = self.stride.extended_gcd(&other.stride);
        let weights =
            [&other.stride / &bezout.gcd * bezout.y, &self.stride / &bezout.gcd * bezout.x];
        Self {
            offset: mix(&self.offset, &other.offset, weights),
            stride: self.stride.lcm(&other.stride),
        }
    }

    /// What holds if either fact does: the stride must divide the difference of the offsets.
    fn either(self, other: &Self) -> Self {
        let gap = mix(&self.offset, &other.offset, [Int::ONE, Int::MINUS_ONE]);
        let spread = if gap.denominator.is_one() {
            gap.numerator.content().gcd(&gap.numerator.constant())
        } else {
            Int::ONE
        };
        Self { stride: self.stride.gcd(&other.stride).gcd(&spread), offset: self.offset }
    }
}

/// `weights[0]·first + weights[1]·second`.
fn mix(first: &Line, second: &Line, weights: [Int; 2]) -> Line {
    let mut numerator = first.numerator.clone();
    numerator.scale(&(&weights[0] * &second.denominator));
    numerator.add_multiple(&(&weights[1] * &first.denominator), &second.numerator);
    let mut denominator = &first.denominator * &second.denominator;
    numerator.cancel(&mut denominator);
    Line { numerator, denominator }
}
