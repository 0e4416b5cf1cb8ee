//! Gaussian elimination with `while` loops.

#[no_mangle]
pub fn eliminate(n: usize, a: &mut [f64]) {
    assert!(a.len() >= n * n);
    let mut k = 0;
    while k < n {
        let mut i = k + 1;
        while i < n {
            a[i * n + k] /= a[k * n + k];
            let mut j = k + 1;
            while j < n {
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
                j += 1;
            }
            i += 1;
        }
        k += 1;
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([900, 0, 0], |n, _, _| {
        let a = doubles(n * n);
        (0..n).for_each(|i| a[i * n + i] += 2.0 * n as f64);
        run(|| super::eliminate(n, a));
    });
}
