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

/// The passes of pairwise reduction after which the rest is left to the complete method.
const MAX_PASSES: usize = 64;

/// A change of some variables of a list of rows.
pub(super) struct Basis {
    columns: Vec<usize>,
    /// For each new variable, its coefficient in each row and then in each old variable.
    vectors: Vec<Vec<Int>>,
    /// The weight of each row in the norm.
    weights: Vec<Int>,
}

impl Basis {
    /// The variables `columns` as they are. A row without a width does not count in the norm.
    pub fn new(rows: &[Row], widths: &[Option<Int>], columns: Vec<usize>) -> Self {
        let widest = (widths.iter().flatten().max().unwrap_or(&Int::ZERO) + 1) * 2;
        let weight = |width: &Option<Int>| {
            width.as_ref().map_or(Int::ZERO, |width| (&widest / (width + 1)).pow(2))
        };
        let vector = |&column: &usize| {
            let own = columns.iter().map(|&other| Int::from(u8::from(other == column)));
            rows.iter().map(|row| row.get(column)).chain(own).collect()
        };
        Self {
            vectors: columns.iter().map(vector).collect(),
            weights: widths.iter().map(weight).collect(),
            columns,
        }
    }

    /// Subtracts multiples of one vector from another for as long as that shortens it. This is
    /// cheap and mostly enough, but guarantees nothing. Tells whether anything changed.
    pub fn reduce_pairwise(&mut self, budget: &Budget) -> Result<bool> {
        let n = self.vectors.len();
        let mut gram: Vec<Int> =
            (0..n * n).map(|index| self.product(index / n, index % n)).collect();
        for pass in 0..MAX_PASSES {
            budget.charge_rows(n * n)?;
            let mut is_reduced = true;
            for (k, l) in (0..n * n).map(|index| (index / n, index % n)).filter(|(k, l)| k != l) {
                if gram[k * n + l].abs() * 2 > gram[l * n + l] {
                    let quotient = nearest_quotient(&gram[k * n + l], &gram[l * n + l]);
                    self.subtract(k, l, &quotient);
                    (0..n).for_each(|i| {
                        gram[k * n + i] = &gram[k * n + i] - &quotient * &gram[l * n + i]
                    });
                    (0..n).for_each(|i| {
                        gram[i * n + k] = &gram[i * n + k] - &quotient * &gram[i * n + l]
                    });
                    is_reduced = false;
                }
            }
            if is_reduced {
                return Ok(pass > 0);
            }
        }
        Ok(true)
    }

    /// Reduces the basis, and returns the column of its last vector. Returns `None`, with nothing
    /// changed, if the vectors are linearly dependent.
    pub fn reduce(&mut self, budget: &Budget) -> Result<Option<usize>> {
        let n = self.vectors.len();
        budget.charge_rows(n * n * (n + self.weights.len()))?;
        let Some(mut gram) = GramSchmidt::new(self) else { return Ok(None) };
        let mut k = 1;
        while k < n {
            budget.charge_rows(8 * n + self.weights.len())?;
            for l in (0..k).rev() {
                self.subtract(k, l, &gram.shorten(k, l));
            }
            if gram.swap_if_shorter(k) {
                self.vectors.swap(k - 1, k);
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
            let entries = self.vectors.iter().map(|vector| vector[index].clone());
            Row::from_terms(self.columns.iter().copied().zip(entries), constant)
        };
        rows.iter_mut().enumerate().for_each(|(index, row)| *row = form(index, row.constant()));
        let old = self.columns.iter().zip(rows.len()..);
        trail.replace_all(old.map(|(&column, index)| (column, form(index, Int::ZERO))).collect());
    }

    fn product(&self, k: usize, l: usize) -> Int {
        let terms = self.weights.iter().zip(self.vectors[k].iter().zip(&self.vectors[l]));
        terms.filter(|term| !term.0.is_zero()).map(|(weight, (a, b))| a * b * weight).sum()
    }

    /// Subtracts `factor` times vector `l` from vector `k`.
    fn subtract(&mut self, k: usize, l: usize, factor: &Int) {
        if !factor.is_zero() {
            let [target, source] =
                self.vectors.get_disjoint_mut([k, l]).expect("the vectors differ");
            target.iter_mut().zip(source).for_each(|(entry, step)| *entry -= &*step * factor);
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
        for k in 0..basis.vectors.len() {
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
