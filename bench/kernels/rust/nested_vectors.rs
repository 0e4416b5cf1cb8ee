//! Vectors of vectors: each row is an allocation of its own.

#[no_mangle]
pub fn multiply(a: &[Vec<f64>], b: &[Vec<f64>], c: &mut [Vec<f64>]) {
    for i in 0..c.len() {
        for j in 0..c[i].len() {
            for k in 0..b.len() {
                c[i][j] += a[i][k] * b[k][j];
            }
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([400, 420, 440], |n, m, p| {
        let rows = |n, m| (0..n).map(|_| doubles(m).to_vec()).collect::<Vec<_>>();
        let (a, b, mut c, out) = (rows(n, p), rows(p, m), rows(n, m), doubles(n * m));
        run(|| { super::multiply(&a, &b, &mut c); out.copy_from_slice(&c.concat()) });
    });
}
