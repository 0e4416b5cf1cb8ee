//! Back substitution for many right-hand sides, with a reversed range and unchecked indices.

#[no_mangle]
pub fn solve(n: usize, m: usize, u: &[f64], x: &mut [f64]) {
    for column in 0..m {
        for i in (0..n).rev() {
            let mut rest = x[i * m + column];
            for j in i + 1..n {
                rest -= unsafe { u.get_unchecked(i * n + j) } * x[j * m + column];
            }
            x[i * m + column] = rest / u[i * n + i];
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([700, 500, 0], |n, m, _| {
        let (u, x) = (doubles(n * n), doubles(n * m));
        (0..n).for_each(|i| u[i * n + i] += 2.0 * n as f64);
        run(|| super::solve(n, m, u, x));
    });
}
