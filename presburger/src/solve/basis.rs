//! Lattice basis reduction (Lenstra, Lenstra and Lovász, 1982) in integers only, as in Cohen's
//! "A Course in Computational Algebraic Number Theory", algorithm 2.6.7.
//!
//! A polytope whose row `aᵢ` ranges over a width `wᵢ` is, up to a factor that depends on its size
//! alone, the unit ball of the norm `Σ (aᵢ·x / wᵢ)²`. In a basis reduced for that norm, either the
//! last coordinate takes few values on the polytope, or the polytope holds a lattice point.

use alloc::vec;
use alloc::vec::Vec;

use smallvec::SmallVec;

use super::Trail;
use super::estimate::{height, reducing_change};
use crate::row::Row;
use crate::{Budget, Int, Result};

/// One estimate reduces a basis whose entries are below this.
const ESTIMABLE: f64 = (1 << 24) as f64;

/// The scale of a row without a width in an estimate. It keeps the row's coefficients small where
/// the slabs leave a choice.
const FAINT: f64 = 1.0 / 1024.0;

/// A change of some variables of a list of rows.
pub(super) struct Basis {
    columns: Vec<usize>,
    /// For each new variable in turn, its coefficient in each row and then in each old variable.
    entries: Vec<Int>,
    /// For each row, the factor that makes it about as wide as the widest. It is zero for no width.
    scales: Vec<Int>,
}

impl Basis {
    /// The variables `columns` as they are. A row without a width does not count in the norm.
    pub fn new<'a>(
        rows: impl Iterator<Item = (&'a Row, &'a Option<Int>)> + Clone,
        columns: Vec<usize>,
    ) -> Self {
        let widths = rows.clone().map(|(_, width)| width);
        let widest = (widths.clone().flatten().max().unwrap_or(&Int::ZERO) + 1) * 2;
        let scale = |width: &Option<Int>| width.as_ref().map_or(Int::ZERO, |it| &widest / (it + 1));
        let scales: Vec<Int> = widths.map(scale).collect();
        let mut entries = Vec::with_capacity(columns.len() * (scales.len() + columns.len()));
        for &column in &columns {
            entries.extend(rows.clone().map(|(row, _)| row.get(column)));
            entries.extend(columns.iter().map(|&other| Int::from(u8::from(other == column))));
        }
        Self { columns, entries, scales }
    }

    /// The number of variables.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// The coefficient of the new variable `k` in the row number `row`.
    #[inline]
    pub fn coefficient(&self, row: usize, k: usize) -> &Int {
        &self.entries[k * self.length() + row]
    }

    /// The point of `n_columns` old variables at which the new ones have `values`.
    pub fn old_point(&self, values: &[Int], n_columns: usize) -> Vec<Int> {
        let mut point = vec![Int::ZERO; n_columns];
        for (&column, row) in self.columns.iter().zip(self.scales.len()..) {
            point[column] = Int::dot(values, |k| self.coefficient(row, k));
        }
        point
    }

    /// Reduces the basis by estimates, some leading digits at a time as in Lehmer's greatest common
    /// divisor. This is cheap and nearly always enough, but guarantees nothing. There must be
    /// a row and a variable. Tells whether anything changed.
    pub fn reduce_roughly(&mut self, budget: &Budget) -> Result<bool> {
        let mut has_changed = false;
        let (n, mut n_bits_before) = (self.len(), u64::MAX);
        let mut estimates: SmallVec<[f64; 32]> = SmallVec::new();
        loop {
            budget.charge_rows(n * n * n)?;
            estimates.clear();
            for k in 0..n {
                let entries = self.vector(k).iter().zip(&self.scales);
                estimates
                    .extend(entries.map(|(a, scale)| a.estimate() * scale.estimate().max(FAINT)));
            }
            let exponent = |vector| height(vector).to_bits() >> (f64::MANTISSA_DIGITS - 1);
            let n_bits = estimates.chunks_exact(self.scales.len()).map(exponent).sum();
            let is_shrinking = n_bits < core::mem::replace(&mut n_bits_before, n_bits);
            let change = is_shrinking.then(|| reducing_change(&estimates, n)).flatten();
            // With only `n` entries, a change just reorders the vectors.
            let is_real = |change: &Vec<Int>| change.iter().filter(|it| !it.is_zero()).count() > n;
            let Some(change) = change.filter(is_real) else { return Ok(has_changed) };
            self.multiply(&change);
            if height(&estimates) < ESTIMABLE {
                return Ok(true);
            }
            has_changed = true;
        }
    }

    /// Reduces the basis, and returns the column of its last vector. Returns `None`, with nothing
    /// changed, if the vectors are linearly dependent.
    pub fn reduce(&mut self, budget: &Budget) -> Result<Option<usize>> {
        let (n, length) = (self.len(), self.length());
        let steps = 1 + self.entries.iter().map(Int::extra_steps).max().unwrap_or(0);
        budget.charge_rows(steps.saturating_mul(n * n * length))?;
        let Some(mut gram) = GramSchmidt::new(self) else { return Ok(None) };
        let mut k = 1;
        while k < n {
            budget.charge_rows(steps.saturating_mul(7 * n + length))?;
            for l in (0..k).rev() {
                self.subtract(k, l, &gram.shorten(k, l));
            }
            if gram.swap_if_shorter(k) {
                self.entries[(k - 1) * length..(k + 1) * length].rotate_left(length);
                k = (k - 1).max(1);
            } else {
                k += 1;
            }
        }
        Ok(self.columns.last().copied())
    }

    /// Rewrites `rows`, which mention no other columns, in the new variables.
    pub fn apply(&self, rows: &mut [Row], trail: &mut Trail) {
        let form = |index: usize, constant| {
            let entries = (0..self.len()).map(|k| self.coefficient(index, k).clone());
            Row::from_terms(self.columns.iter().copied().zip(entries), constant)
        };
        rows.iter_mut().enumerate().for_each(|(index, row)| *row = form(index, row.constant()));
        let old = self.columns.iter().zip(rows.len()..);
        trail.replace_all(old.map(|(&column, index)| (column, form(index, Int::ZERO))).collect());
    }

    /// The number of entries in a vector.
    fn length(&self) -> usize {
        self.scales.len() + self.columns.len()
    }

    fn vector(&self, k: usize) -> &[Int] {
        &self.entries[k * self.length()..][..self.length()]
    }

    fn product(&self, k: usize, l: usize) -> Int {
        let terms = self.scales.iter().zip(self.vector(k).iter().zip(self.vector(l)));
        terms.filter(|term| !term.0.is_zero()).map(|(scale, (a, b))| a * b * scale * scale).sum()
    }

    /// Replaces the vectors by the combinations of them that the rows of `change` give.
    fn multiply(&mut self, change: &[Int]) {
        let mut entries = Vec::with_capacity(self.entries.len());
        for factors in change.chunks_exact(self.len()) {
            entries.extend(
                (0..self.length()).map(|row| Int::dot(factors, |k| self.coefficient(row, k))),
            );
        }
        self.entries = entries;
    }

    /// Subtracts `factor` times vector `l` from the later vector `k`.
    fn subtract(&mut self, k: usize, l: usize, factor: &Int) {
        if !factor.is_zero() {
            let length = self.length();
            let (earlier, target) = self.entries[..(k + 1) * length].split_at_mut(k * length);
            let steps = &earlier[l * length..];
            target.iter_mut().zip(steps).for_each(|(entry, step)| *entry -= step * factor);
        }
    }
}

fn nearest_quotient(dividend: &Int, divisor: &Int) -> Int {
    (dividend * 2 + divisor).div_floor(&(divisor * 2))
}

/// The Gram–Schmidt data of a basis, scaled to integers.
struct GramSchmidt {
    /// `minors[k]` is the Gram determinant of the first `k` vectors.
    minors: Vec<Int>,
    /// `lambda[k][l]` is `minors[l + 1]` times the component of vector `k` along the `l`-th
    /// orthogonal vector.
    lambda: Vec<Vec<Int>>,
}

impl GramSchmidt {
    fn new(basis: &Basis) -> Option<Self> {
        let (mut minors, mut lambda) = (vec![Int::ONE], Vec::<Vec<Int>>::new());
        for k in 0..basis.len() {
            lambda.push(Vec::with_capacity(k + 1));
            for l in 0..=k {
                let mut product = basis.product(k, l);
                for i in 0..l {
                    product =
                        (&minors[i + 1] * product - &lambda[k][i] * &lambda[l][i]) / &minors[i];
                }
                lambda[k].push(product);
            }
            minors.push(lambda[k].pop().filter(|minor| !minor.is_zero())?);
        }
        Some(Self { minors, lambda })
    }

    /// Subtracts the nearest multiple of vector `l` from vector `k`, and returns the multiplier.
    fn shorten(&mut self, k: usize, l: usize) -> Int {
        let minor = &self.minors[l + 1];
        let quotient = nearest_quotient(&self.lambda[k][l], minor);
        if !quotient.is_zero() {
            self.lambda[k][l] -= &quotient * minor;
            for i in 0..l {
                let step = &quotient * &self.lambda[l][i];
                self.lambda[k][i] -= step;
            }
        }
        quotient
    }

    /// Exchanges vectors `k − 1` and `k` unless they meet Lovász's condition with the factor ¾.
    fn swap_if_shorter(&mut self, k: usize) -> bool {
        let (minors, mixed) = (&self.minors, self.lambda[k][k - 1].clone());
        let swapped = (&minors[k - 1] * &minors[k + 1] + &mixed * &mixed) / &minors[k];
        if &swapped * 4 >= &minors[k] * 3 {
            return false;
        }
        self.lambda[k].pop();
        self.lambda.swap(k - 1, k);
        self.lambda[k].push(mixed.clone());
        for later in &mut self.lambda[k + 1..] {
            let old = later[k].clone();
            later[k] = (&minors[k + 1] * &later[k - 1] - &mixed * &old) / &minors[k];
            later[k - 1] = (&swapped * old + &mixed * &later[k]) / &minors[k + 1];
        }
        self.minors[k] = swapped;
        true
    }
}
