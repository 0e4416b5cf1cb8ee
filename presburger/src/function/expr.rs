//! Quasi-affine expressions, with no space.
//!
//! Over `n_vars` columns, division number `k` is column `n_vars + k`, and mentions only earlier
//! columns. Invariant: every division is used and in lowest terms, no two are the same, and the
//! coefficients of each are at most half its denominator in magnitude.

use alloc::vec::Vec;
use core::ops::Range;

use crate::conjunction::{Placement, composed};
use crate::row::Row;
use crate::{Int, Rational};

/// `⌊numerator / denominator⌋`, with a positive denominator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Div {
    pub numerator: Row,
    pub denominator: Int,
}

impl Div {
    /// The inequalities `0 ≤ numerator − denominator·x[column] < denominator`.
    pub fn bounds(&self, column: usize) -> [Row; 2] {
        let mut remainder = self.numerator.clone();
        remainder.add_term(column, &-&self.denominator);
        let slack = remainder.complement().plus_constant(&self.denominator);
        [remainder, slack]
    }

    /// Like `split`, but the division has a positive last coefficient and comes with a sign, by
    /// `⌊f/d⌋ = −⌊(d − 1 − f)/d⌋`. Rounding up and rounding down then share their divisions.
    pub fn split_upright(numerator: Row, denominator: Int) -> (Row, Option<(Int, Self)>) {
        let (mut whole, div) = Self::split(numerator, denominator);
        let Some(Self { numerator, denominator }) = div else { return (whole, None) };
        if numerator.last_column().is_some_and(|last| numerator.sign(last) > 0) {
            return (whole, Some((Int::ONE, Self { numerator, denominator })));
        }
        let mut numerator = numerator.complement().plus_constant(&denominator);
        whole.add_multiple(&Int::MINUS_ONE, &numerator.take_quotient(&denominator));
        (whole, Some((Int::MINUS_ONE, Self { numerator, denominator })))
    }

    /// Writes `⌊numerator / denominator⌋` as an affine part and a reduced division, if one is left.
    pub fn split(mut numerator: Row, mut denominator: Int) -> (Row, Option<Self>) {
        if denominator.is_one() {
            return (numerator, None);
        }
        let mut whole = numerator.take_quotient(&denominator);
        let common = numerator.content().gcd(&denominator);
        numerator.divide(&common);
        denominator = denominator / common;
        if denominator.is_one() {
            whole.add_multiple(&Int::ONE, &numerator);
            return (whole, None);
        }
        whole.add_multiple(&Int::ONE, &numerator.take_quotient(&denominator));
        (whole, Some(Self { numerator, denominator }))
    }
}

/// For each column that is a division, the number of terms that it takes to write it out in full.
/// That may double from one division to the next.
#[derive(Default)]
pub(crate) struct Lengths(Vec<u64>);

impl Lengths {
    /// Notes that `column` is `div`, whose own divisions are known, and returns its length.
    pub fn record(&mut self, column: usize, div: &Div) -> u64 {
        let n_own = div.numerator.columns().count() as u64;
        let length = self.inside_divisions(&div.numerator).saturating_add(n_own);
        self.0.resize(self.0.len().max(column + 1), 0);
        self.0[column] = length;
        length
    }

    fn inside_divisions(&self, row: &Row) -> u64 {
        row.columns().filter_map(|column| self.0.get(column).copied()).fold(0, u64::saturating_add)
    }
}

/// `numerator / denominator`, in lowest terms and with a positive denominator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Expr {
    pub divs: Vec<Div>,
    pub numerator: Row,
    pub denominator: Int,
}

impl Expr {
    pub fn constant(value: Int) -> Self {
        Row::from_constant(value).into()
    }

    pub fn var(column: usize) -> Self {
        Row::unit(column).into()
    }

    pub fn add(&self, other: &Self, n_vars: usize) -> Self {
        let mut divs = Divs { n_vars, list: self.divs.clone() };
        let mut sum = self.numerator.clone();
        sum.combine(&other.denominator, &self.denominator, &divs.import(other));
        divs.into_expr(sum, &self.denominator * &other.denominator)
    }

    /// The product with `factor / divisor`.
    pub fn scaled(&self, factor: &Int, divisor: &Int, n_vars: usize) -> Self {
        let mut numerator = self.numerator.clone();
        numerator.scale(&(factor * i64::from(divisor.signum())));
        Divs { n_vars, list: self.divs.clone() }
            .into_expr(numerator, &self.denominator * divisor.abs())
    }

    pub fn floor(&self, n_vars: usize) -> Self {
        let mut divs = Divs { n_vars, list: self.divs.clone() };
        let value = divs.floor(self.numerator.clone(), self.denominator.clone());
        divs.into_expr(value, Int::ONE)
    }

    /// The expression over `n_vars` columns in which the first `n_kept` columns stay and the others
    /// are replaced by `values`, rounded down.
    pub fn composed(&self, n_kept: usize, values: &[Self], n_vars: usize) -> Self {
        let mut divs = Divs::new(n_vars);
        let mut images: Vec<Row> = (0..n_kept).map(Row::unit).collect();
        for (position, value) in values.iter().enumerate() {
            let is_used = self.involves_any(n_kept + position..n_kept + position + 1);
            let numerator = if is_used { divs.import(value) } else { Row::ZERO };
            images.push(divs.floor(numerator, value.denominator.clone()));
        }
        let numerator = divs.import_through(self, images);
        divs.into_expr(numerator, self.denominator.clone())
    }

    /// The expression with its columns moved into a space of `n_vars` columns.
    pub fn placed(&self, placement: &Placement, n_vars: usize) -> Self {
        let place =
            |div: &Div| Div { numerator: placement.row(&div.numerator, n_vars), ..div.clone() };
        Self {
            divs: self.divs.iter().map(place).collect(),
            numerator: placement.row(&self.numerator, n_vars),
            denominator: self.denominator.clone(),
        }
    }

    pub fn involves_any(&self, columns: Range<usize>) -> bool {
        let mut rows = self.divs.iter().map(|div| &div.numerator).chain([&self.numerator]);
        rows.any(|row| row.involves_any(columns.clone()))
    }

    /// The number of terms that it takes to write out the divisions.
    pub fn division_terms(&self, n_vars: usize) -> u64 {
        let mut lengths = Lengths::default();
        for (column, div) in (n_vars..).zip(&self.divs) {
            lengths.record(column, div);
        }
        lengths.inside_divisions(&self.numerator)
    }

    /// The fraction that division number `position` rounds down.
    pub fn div_argument(&self, position: usize, n_vars: usize) -> Self {
        let Div { numerator, denominator } = self.divs[position].clone();
        Divs { n_vars, list: self.divs[..position].to_vec() }.into_expr(numerator, denominator)
    }

    pub fn evaluate(&self, point: &[Int]) -> Rational {
        let mut point = point.to_vec();
        for div in &self.divs {
            point.push(div.numerator.evaluate(&point).div_floor(&div.denominator));
        }
        Rational::new(self.numerator.evaluate(&point), self.denominator.clone())
    }
}

impl From<Row> for Expr {
    fn from(numerator: Row) -> Self {
        Self { divs: Vec::new(), numerator, denominator: Int::ONE }
    }
}

/// The divisions of an expression that is being built.
pub(crate) struct Divs {
    n_vars: usize,
    list: Vec<Div>,
}

impl Divs {
    pub fn new(n_vars: usize) -> Self {
        Self { n_vars, list: Vec::new() }
    }

    /// Goes on from the divisions of an expression.
    pub fn of(n_vars: usize, list: Vec<Div>) -> Self {
        Self { n_vars, list }
    }

    /// A row for `⌊numerator / denominator⌋`.
    pub fn floor(&mut self, numerator: Row, denominator: Int) -> Row {
        let (mut value, div) = Div::split(numerator, denominator);
        if let Some(div) = div {
            let position = self.list.iter().position(|known| *known == div).unwrap_or_else(|| {
                self.list.push(div);
                self.list.len() - 1
            });
            value.add_term(self.n_vars + position, &Int::ONE);
        }
        value
    }

    /// The numerator of `expr`, with each of its visible columns `c` replaced by `images[c]`.
    pub fn import_through(&mut self, expr: &Expr, mut images: Vec<Row>) -> Row {
        for div in &expr.divs {
            images.push(self.floor(composed(&div.numerator, &images), div.denominator.clone()));
        }
        composed(&expr.numerator, &images)
    }

    /// The expression `numerator / denominator`, without the divisions that it does not use.
    pub fn into_expr(mut self, mut numerator: Row, mut denominator: Int) -> Expr {
        numerator.cancel(&mut denominator);
        for position in (0..self.list.len()).rev() {
            let column = self.n_vars + position;
            let later = &self.list[position + 1..];
            if !numerator.involves(column)
                && !later.iter().any(|div| div.numerator.involves(column))
            {
                self.list.remove(position);
                let later = self.list[position..].iter_mut().map(|div| &mut div.numerator);
                for row in later.chain([&mut numerator]) {
                    *row = row.remapped(|other| other - usize::from(other > column));
                }
            }
        }
        Expr { divs: self.list, numerator, denominator }
    }

    /// The numerator of `expr`, which has the same visible columns.
    fn import(&mut self, expr: &Expr) -> Row {
        if self.list.starts_with(&expr.divs) {
            return expr.numerator.clone();
        }
        self.import_through(expr, (0..self.n_vars).map(Row::unit).collect())
    }
}
