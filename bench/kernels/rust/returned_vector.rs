//! A product into a new vector, which must be dropped if an index is out of bounds.

#[no_mangle]
pub fn product(n: usize, m: usize, p: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut c = vec![0.0; n * m];
    for i in 0..n {
        for j in 0..m {
            c[i * m + j] = (0..p).map(|k| a[i * p + k] * b[k * m + j]).sum();
        }
    }
    c
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([500, 520, 540], |n, m, p| {
        let (a, b, c) = (doubles(n * p), doubles(p * m), doubles(n * m));
        run(|| c.copy_from_slice(&super::product(n, m, p, a, b)));
    });
}
