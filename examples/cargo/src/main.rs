//! An ordinary program that knows nothing of Motzkin: it multiplies two matrices, and prints a hash
//! of the product's bits.

use std::time::Instant;

fn multiply(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            c[i * n + j] = (0..n).map(|k| a[i * n + k] * b[k * n + j]).sum();
        }
    }
}

fn main() {
    let n: usize = std::env::args().nth(1).map_or(600, |size| size.parse().expect("a size"));
    let a: Vec<f64> = (0..n * n).map(|at| (at as f64).sin()).collect();
    let b: Vec<f64> = (0..n * n).map(|at| (at as f64).cos()).collect();
    let mut c = vec![0.0; n * n];
    let start = Instant::now();
    multiply(n, &a, &b, &mut c);
    eprintln!("{:.1?}", start.elapsed());
    println!("{:016x}", c.iter().fold(0u64, |hash, cell| hash.rotate_left(5) ^ cell.to_bits()));
}
