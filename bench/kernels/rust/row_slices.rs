//! A matrix product that cuts out each row as a slice, and walks it with `enumerate` and `zip`.

#[no_mangle]
pub fn multiply(n: usize, m: usize, p: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for i in 0..n {
        let out = &mut c[i * m..(i + 1) * m];
        out.fill(0.0);
        for (k, &factor) in a[i * p..][..p].iter().enumerate() {
            for (cell, &other) in out.iter_mut().zip(&b[k * m..k * m + m]) {
                *cell += factor * other;
            }
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([580, 620, 660], |n, m, p| {
        let (a, b, c) = (floats(n * p), floats(p * m), floats(n * m));
        run(|| super::multiply(n, m, p, a, b, c));
    });
}
