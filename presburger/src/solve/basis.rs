//! Lattice basis reduction (Lenstra, Lenstra and Lovász, 1982) in integers only, as in Cohen's
//! "A Course in Computational Algebraic Number Theory", algorithm 2.6.7.
//!
//! A polytope whose row `aᵢ` ranges over a width `wᵢ` is, up to a factor that depends on its size
//! alone, the unit ball of the norm `Σ (aᵢ·x / wᵢ)²`. In a basis reduced for that norm, either the
//! last coordinate takes few values on the polytope, or the polytope holds a lattice point.

use alloc::vec;
use alloc::vec::Vec;

use super::Trail;
use crate::row::Row;
use crate::{Budget, Int, Result};

/// Changes the variables `columns` of `rows` to a reduced basis, and returns its last column.
/// Returns `None`, with nothing changed, if the columns are linearly dependent.
pub(super) fn reduce_basis(
    rows: &mut [Row],
    widths: &[Int],
    mut columns: Vec<usize>,
    trail: &mut Trail,
    budget: &Budget,
) -> Result<Option<usize>> {
    let n = columns.len();
    budget.charge_rows(n * n * (n + rows.len()))?;
    let Some(mut gram) = GramSchmidt::new(rows, widths, &columns) else { return Ok(None) };
    let mut k = 1;
    while k < n {
        budget.charge_rows(8 * n + rows.len())?;
        for l in (0..k).rev() {
            let quotient = gram.shorten(k, l);
            if !quotient.is_zero() {
                let mut value = Row::unit(columns[l]);
                value.set(columns[k], &-quotient);
                rows.iter_mut().for_each(|row| row.substitute(columns[l], &value));
                trail.replace(columns[l], value);
            }
        }
        if gram.swap_if_shorter(k) {
            columns.swap(k - 1, k);
            k = (k - 1).max(1);
        } else {
            k += 1;
        }
    }
    Ok(columns.pop())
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
    fn new(rows: &[Row], widths: &[Int], columns: &[usize]) -> Option<Self> {
        let widest = (widths.iter().max()? + 1) * 4;
        let weights: Vec<Int> = widths.iter().map(|width| &widest / (width + 1)).collect();
        let vector = |&column: &usize| {
            rows.iter().zip(&weights).map(|(row, weight)| row.get(column) * weight).collect()
        };
        let vectors: Vec<Vec<Int>> = columns.iter().map(vector).collect();
        let (mut minors, mut lambda) = (vec![Int::ONE], Vec::<Vec<Int>>::new());
        for k in 0..vectors.len() {
            lambda.push(Vec::with_capacity(k + 1));
            for l in 0..=k {
                let mut product: Int = vectors[k].iter().zip(&vectors[l]).map(|(a, b)| a * b).sum();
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
        let quotient = (&self.lambda[k][l] * 2 + minor).div_floor(&(minor * 2));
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
