//! Multiplies two matrices, and prints the time and a hash of the product's bits.

use std::time::Instant;

fn main() {
    let n: usize = std::env::args().nth(1).map_or(600, |size| size.parse().expect("a size"));
    let a: Vec<f64> = (0..n * n).map(|at| (at as f64).sin()).collect();
    let b: Vec<f64> = (0..n * n).map(|at| (at as f64).cos()).collect();
    let mut c = vec![0.0; n * n];
    let start = Instant::now();
    product::multiply(n, &a, &b, &mut c);
    eprintln!("{:.1?}", start.elapsed());
    println!("{:016x}", c.iter().fold(0u64, |hash, cell| hash.rotate_left(5) ^ cell.to_bits()));
}
