//! Subtracts the mean of each column, with `iter_mut` and `chunks_exact_mut`.

#[no_mangle]
pub fn centre(data: &mut [f64], means: &mut [f64]) {
    let cols = means.len();
    if cols == 0 {
        return;
    }
    let rows = data.len() / cols;
    for (j, mean) in means.iter_mut().enumerate() {
        *mean = (0..rows).map(|i| data[i * cols + j]).sum::<f64>() / rows as f64;
        for row in data.chunks_exact_mut(cols) {
            row[j] -= *mean;
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([2500, 2700, 0], |n, m, _| {
        let (data, means) = (doubles(n * m), doubles(m));
        run(|| super::centre(data, means));
    });
}
