//! A guess at a reduced lattice basis, by the method of Lenstra, Lenstra and Lovász in floating point.
//!
//! The result is a product of exchanges and of subtractions of integer multiples, and so is an exact
//! change of integer variables however the arithmetic rounds. Rounding can only make it a less
//! useful one. The basic operations of IEEE 754 are all that is used, so every target guesses alike.
//!
//! Each vector is extended by a small multiple of its row of the change. That makes the vectors
//! independent, and ends the reduction before the leading digits are used up.

use alloc::vec::Vec;

use smallvec::{SmallVec, smallvec};

use crate::Int;

/// The weight of the change beside a vector's height: well above the rounding error of 2⁻⁵³.
const DAMPING: f64 = 1.0 / (1_u64 << 40) as f64;

/// The visits to a vector, for each pair of vectors, after which the basis is left as it is.
const VISITS_PER_PAIR: usize = 64;

/// Lovász's factor.
const SHRINKAGE: f64 = 0.75;

/// The largest magnitude of an entry, or 1 if that is less.
pub(super) fn height(entries: &[f64]) -> f64 {
    entries.iter().fold(1.0, |height, entry| entry.abs().max(height))
}

/// For each new vector, its multiple of each of the `n` old ones, which lie one after another in
/// `entries`. `None` if they are beyond the range of floating point.
pub(super) fn reducing_change(entries: &[f64], n: usize) -> Option<Vec<Int>> {
    let (n_entries, scale) = (entries.len() / n, 1.0 / height(entries));
    let length = n_entries + n;
    let mut scratch: SmallVec<[f64; 128]> = smallvec![0.0; 2 * n * length + n];
    let (vectors, rest) = scratch.split_at_mut(n * length);
    let (orthogonal, norms) = rest.split_at_mut(n * length);
    let mut change = alloc::vec![Int::ZERO; n * n];
    for (k, vector) in vectors.chunks_exact_mut(length).enumerate() {
        let own = &entries[k * n_entries..][..n_entries];
        vector.iter_mut().zip(own).for_each(|(entry, value)| *entry = value * scale);
        (vector[n_entries + k], change[k * n + k]) = (DAMPING * height(own) * scale, Int::ONE);
    }
    let mut k = 0;
    for _ in 0..VISITS_PER_PAIR * n * n {
        let (earlier, vector) = split_at_vector(vectors, k, length);
        let (axes, rest) = split_at_vector(orthogonal, k, length);
        let (earlier_changes, own_change) = split_at_vector(&mut change, k, n);
        let mut component = 0.0;
        for l in (0..k).rev() {
            let mut along = dot(vector, &axes[l * length..][..length]) / norms[l];
            if along.abs() > 0.5 {
                let multiple = Int::nearest(along)?;
                along -= multiple.estimate();
                subtract(vector, multiple.estimate(), &earlier[l * length..]);
                for (own, other) in own_change.iter_mut().zip(&earlier_changes[l * n..]) {
                    *own -= &multiple * other;
                }
            }
            if l + 1 == k {
                component = along;
            }
        }
        rest.copy_from_slice(vector);
        for (axis, norm) in axes.chunks_exact(length).zip(&*norms) {
            subtract(rest, dot(rest, axis) / norm, axis);
        }
        norms[k] = dot(rest, rest);
        if k > 0 && norms[k] < (SHRINKAGE - component * component) * norms[k - 1] {
            vector.swap_with_slice(&mut earlier[(k - 1) * length..]);
            own_change.swap_with_slice(&mut earlier_changes[(k - 1) * n..]);
            k -= 1;
        } else if k + 1 == n {
            break;
        } else {
            k += 1;
        }
    }
    Some(change)
}

/// The vectors before number `k`, and that one.
fn split_at_vector<T>(vectors: &mut [T], k: usize, length: usize) -> (&mut [T], &mut [T]) {
    vectors[..(k + 1) * length].split_at_mut(k * length)
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

fn subtract(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(entry, step)| *entry -= factor * step);
}
