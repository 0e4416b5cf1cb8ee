//! Checks that the run-time check must not pass by mistake, nor load beyond: one under a condition
//! on data, one before an invariant load, a subscript that goes below zero, and a short last chunk.

#[no_mangle]
pub fn where_positive(n: usize, m: usize, a: &[f32], out: &mut [f32]) {
    for j in 0..m {
        for i in 0..n {
            if a[i * m + j] > 0.0 {
                out[i * m + j] = 1.0;
            }
        }
    }
}

#[no_mangle]
pub fn bound_in_table(n: usize, which: usize, widths: &[u32], a: &mut [f32]) {
    for j in 0..n {
        a[j] += 1.0;
        for i in 0..widths[which] as usize {
            a[i * n + j] *= 0.5;
        }
    }
}

#[no_mangle]
pub fn from_above(n: usize, m: usize, first: usize, a: &mut [f32]) {
    for j in 0..m {
        for i in first..=n {
            a[i * m + j] += a[i.wrapping_sub(1).wrapping_mul(m).wrapping_add(j)];
        }
    }
}

#[no_mangle]
pub fn ragged(m: usize, a: &[f32], out: &mut [f32]) {
    for (row, target) in a.chunks(m).zip(out.chunks_mut(m)) {
        for (j, cell) in target.iter_mut().enumerate() {
            *cell = row.iter().fold(row[j], |sum, x| sum + x);
        }
    }
}

#[no_mangle]
pub fn counts(n: usize, m: usize, image: &[u8], table: &mut [u32]) {
    for j in 0..m {
        for i in 0..n {
            table[j * 256 + usize::from(image[i * m + j])] += 1;
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    trap!([130, 140, 0], |n, m, _| {
        let (a, out) = (floats((n + 1) * m), floats((n + 1) * m));
        let (image, table, widths) = (bytes(n * m), uints(256 * m, 0, 9), uints(3, 0, m as i64));
        for missing in [0, 1, m + 1] {
            let short = |len: usize| len.saturating_sub(missing);
            run(|| super::where_positive(n, m, a, &mut out[..short(n * m)]));
            run(|| super::bound_in_table(n, 2 + missing, widths, &mut out[..short(n * m)]));
            run(|| super::from_above(n, m, 1, &mut out[..short((n + 1) * m)]));
            run(|| super::from_above(n, m, missing, out));
            run(|| super::ragged(m, &a[..short(n * m)], &mut out[..n * m]));
            run(|| super::ragged(m, &a[..n * m], &mut out[..short(n * m)]));
            run(|| super::counts(n, m, image, &mut table[..short(256 * m)]));
        }
    });
}
