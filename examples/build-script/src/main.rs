//! Times the product that `build.rs` has generated against the same loops in plain Rust.

use std::time::Instant;

include!(concat!(env!("OUT_DIR"), "/matmul.rs"));

fn by_hand(n: usize, m: usize, p: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..m {
            c[i * m + j] = (0..p).fold(0.0, |sum, k| sum + a[i * p + k] * b[k * m + j]);
        }
    }
}

fn matrix(len: usize) -> Vec<f64> {
    (0..len).map(|index| (index as f64).sin()).collect()
}

fn main() {
    let n = 600;
    let (a, mut slow, mut fast) = (matrix(n * n), vec![0.0; n * n], vec![0.0; n * n]);
    let start = Instant::now();
    by_hand(n, n, n, &a, &a, &mut slow);
    println!("by hand:   {:.1?}", start.elapsed());
    let start = Instant::now();
    matmul(n as i64, n as i64, n as i64, &a, &a, &mut fast);
    println!("generated: {:.1?}", start.elapsed());
    assert!(fast == slow, "the results differ");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generated_product_has_the_same_bits() {
        for (n, m, p) in [(0, 0, 0), (1, 1, 1), (3, 2, 0), (37, 41, 29), (64, 64, 300)] {
            let (a, b) = (matrix(n * p), matrix(p * m));
            let (mut expected, mut found) = (matrix(n * m), matrix(n * m));
            by_hand(n, m, p, &a, &b, &mut expected);
            matmul(n as i64, m as i64, p as i64, &a, &b, &mut found);
            assert_eq!(found, expected, "{n} by {m} by {p}");
        }
    }

    #[test]
    #[should_panic = "`b` has 1599 elements, but the index is 1599"]
    fn a_short_slice_is_named_in_a_panic() {
        matmul(40, 40, 40, &matrix(1600), &matrix(1599), &mut matrix(1600));
    }
}
