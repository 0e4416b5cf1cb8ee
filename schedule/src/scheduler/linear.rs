//! Integer vectors, and the directions that a statement's schedule does not tell apart yet.

use alloc::vec::Vec;

use motzkin_presburger::Int;

/// The inner product, over the length of the shorter vector.
pub(super) fn dot(left: &[Int], right: &[Int]) -> Int {
    let mut sum = Int::ZERO;
    for (a, b) in left.iter().zip(right) {
        if !a.is_zero() && !b.is_zero() {
            sum = &sum + &(a * b);
        }
    }
    sum
}

pub(super) fn negated(vector: &[Int]) -> Vec<Int> {
    vector.iter().map(|entry| -entry).collect()
}

/// Given the values of a linear form on `target` and on `pivot`, the latter positive, replaces
/// `target` by the primitive vector along `pivot_value·target − value·pivot`, where the form is 0.
fn cancel(target: &mut [Int], value: &Int, pivot: &[Int], pivot_value: &Int) {
    if *pivot_value != Int::ONE {
        target.iter_mut().for_each(|entry| *entry = &*entry * pivot_value);
    }
    for (entry, step) in target.iter_mut().zip(pivot).filter(|(_, step)| !step.is_zero()) {
        *entry = &*entry - &(value * step);
    }
    let divisor = content(target.iter());
    if divisor > Int::ONE {
        target.iter_mut().for_each(|entry| *entry = entry.div_floor(&divisor));
    }
}

/// The greatest common divisor.
pub(super) fn content<'a>(entries: impl Iterator<Item = &'a Int>) -> Int {
    let mut divisor = Int::ZERO;
    for entry in entries.filter(|entry| !entry.is_zero()) {
        divisor = divisor.gcd(entry);
        if divisor == Int::ONE {
            break;
        }
    }
    divisor
}

/// A basis of the vectors orthogonal to some rows. A new row is linearly independent of those
/// exactly if it is not orthogonal to the whole basis.
///
/// Invariant: the basis is in echelon form with positive leading entries, so its first vector
/// belongs to the outermost loop that is still free.
#[derive(Clone, Debug)]
pub(crate) struct Kernel(Vec<Vec<Int>>);

impl Kernel {
    /// The kernel of no rows.
    pub fn full(n_dims: usize) -> Self {
        let unit = |k| (0..n_dims).map(|i| Int::from(i64::from(i == k))).collect();
        Self((0..n_dims).map(unit).collect())
    }

    pub fn basis(&self) -> &[Vec<Int>] {
        &self.0
    }

    /// How many more independent rows there can be.
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// Adds a row, and says whether it was independent.
    pub fn add_row(&mut self, row: &[Int]) -> bool {
        let Some(last) = self.0.iter().rposition(|vector| !dot(row, vector).is_zero()) else {
            return false;
        };
        let mut pivot = self.0.remove(last);
        if dot(row, &pivot).is_negative() {
            pivot = negated(&pivot);
        }
        let pivot_value = dot(row, &pivot);
        for vector in &mut self.0[..last] {
            let value = dot(row, vector);
            cancel(vector, &value, &pivot, &pivot_value);
        }
        true
    }
}
