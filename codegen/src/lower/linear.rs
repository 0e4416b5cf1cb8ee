//! Integer values of the form `Σ coefficient · atom + constant + step · lane`.
//!
//! In this form it is plain whether two strands differ by a constant, and how a value changes from
//! one lane to the next. The arithmetic wraps; that is exact, since every value is known to fit.

use alloc::{boxed::Box, vec, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Scalar, Unary};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Linear {
    /// Different `I64` expressions, each with a coefficient that is not zero.
    terms: Vec<(Expr, i64)>,
    constant: i64,
    lane: i64,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }
}

impl Linear {
    pub(super) fn atom(value: Expr) -> Self {
        match value.as_int().and_then(|value| i64::try_from(value).ok()) {
            Some(constant) => constant.into(),
            None => Self { terms: vec![(value, 1)], ..Self::default() },
        }
    }

    /// The increase from one lane to the next.
    pub(super) fn lane(&self) -> i64 {
        self.lane
    }

    pub(super) fn with_lane(self, lane: i64) -> Self {
        Self { lane, ..self }
    }

    /// The value in the given lane.
    pub(super) fn at_lane(&self, lane: &Self) -> Self {
        self.clone().with_lane(0).plus_times(lane, self.lane)
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        (self.terms.is_empty() && self.lane == 0).then_some(self.constant)
    }

    pub(super) fn is_over_registers(&self) -> bool {
        self.terms.iter().all(|(atom, _)| matches!(atom.kind, ExprKind::Var(_)))
    }

    /// `self - other`, if that is constant.
    pub(super) fn distance_from(&self, other: &Self) -> Option<i64> {
        let same = self.lane == other.lane
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term));
        same.then(|| self.constant.wrapping_sub(other.constant))
    }

    /// How far one list of subscripts lies past another, if they differ by a constant in the last.
    pub(super) fn distance_along_row(subscripts: &[Self], others: &[Self]) -> Option<i64> {
        let mut gaps = subscripts.iter().zip(others).rev().map(|(a, b)| a.distance_from(b));
        gaps.next()?.filter(|_| gaps.all(|gap| gap == Some(0)))
    }

    pub(super) fn offset(mut self, amount: i64) -> Self {
        self.constant = self.constant.wrapping_add(amount);
        self
    }

    pub(super) fn times(&self, factor: i64) -> Self {
        Self::default().plus_times(self, factor)
    }

    pub(super) fn minus(self, other: &Self) -> Self {
        self.plus_times(other, -1)
    }

    /// `self + factor · other`.
    pub(super) fn plus_times(mut self, other: &Self, factor: i64) -> Self {
        let add = |sum: &mut i64, value: i64| *sum = sum.wrapping_add(value.wrapping_mul(factor));
        for (atom, coefficient) in &other.terms {
            let known = self.terms.iter().position(|(own, _)| own == atom);
            let position = known.unwrap_or_else(|| {
                self.terms.push((atom.clone(), 0));
                self.terms.len() - 1
            });
            add(&mut self.terms[position].1, *coefficient);
        }
        self.terms.retain(|(_, coefficient)| *coefficient != 0);
        add(&mut self.constant, other.constant);
        add(&mut self.lane, other.lane);
        self
    }

    /// `⌊self / divisor⌋` in lane 0, for a positive divisor.
    pub(super) fn floor_div(&self, divisor: i64) -> Self {
        if self.terms.iter().any(|(_, coefficient)| coefficient % divisor != 0) {
            return Self::atom(self.to_ir().binary(Binary::FloorDiv, Expr::int(divisor)));
        }
        let terms = self.terms.iter().map(|(atom, factor)| (atom.clone(), factor / divisor));
        Self { terms: terms.collect(), constant: self.constant.div_euclid(divisor), lane: 0 }
    }

    /// The least (`Min`) or the greatest (`Max`) of one or more values, in lane 0.
    pub(super) fn extreme(op: Binary, values: impl IntoIterator<Item = Self>) -> Self {
        let mut rivals: Vec<Self> = Vec::new();
        for value in values {
            match rivals.iter_mut().find_map(|rival| Some((value.distance_from(rival)?, rival))) {
                Some((distance, rival)) if (distance < 0) == (op == Binary::Min) => *rival = value,
                Some(_) => {}
                None => rivals.push(value),
            }
        }
        // `-min(a, b)` reads better than `max(-a, -b)`.
        let leads_negative =
            |value: &Self| value.terms.first().map_or(value.constant, |term| term.1) < 0;
        let combine = |a: Self, b: Self| {
            if !(leads_negative(&a) && leads_negative(&b)) {
                return Self::atom(a.to_ir().binary(op, b.to_ir()));
            }
            let opposite = if op == Binary::Min { Binary::Max } else { Binary::Min };
            Self::atom(a.times(-1).to_ir().binary(opposite, b.times(-1).to_ir())).times(-1)
        };
        rivals.into_iter().reduce(combine).expect("an extreme is taken of at least one value")
    }

    /// Whether the value in lane 0 is at least zero.
    pub(super) fn is_non_negative(&self) -> Expr {
        if self.terms.is_empty() {
            return Expr::truth(self.constant >= 0);
        }
        let mut right = self.times(-1);
        right.terms.retain(|(_, coefficient)| *coefficient > 0);
        self.clone().plus_times(&right, 1).to_ir().compare(Compare::Ge, right.to_ir())
    }

    /// The value in lane 0.
    pub(super) fn to_ir(&self) -> Expr {
        let (added, subtracted): (Vec<_>, Vec<_>) = self.terms.iter().partition(|term| term.1 > 0);
        let terms = added.into_iter().chain(subtracted).map(|(atom, coefficient)| {
            let size = match coefficient.wrapping_abs() {
                1 => atom.clone(),
                size => Expr::int(size).binary(Binary::Mul, atom.clone()),
            };
            (size, *coefficient < 0)
        });
        let constant = (Expr::int(self.constant.wrapping_abs()), self.constant < 0);
        let mut terms = terms.chain((self.constant != 0).then_some(constant));
        let first = match terms.next() {
            _ if self.terms.is_empty() => return Expr::int(self.constant),
            Some((size, true)) => {
                Expr::new(ExprKind::Unary(Unary::Neg, Box::new(size)), Scalar::I64)
            }
            Some((size, false)) => size,
            None => Expr::int(0),
        };
        terms.fold(first, |sum, (size, negative)| {
            sum.binary(if negative { Binary::Sub } else { Binary::Add }, size)
        })
    }
}
