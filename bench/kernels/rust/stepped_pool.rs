//! Pooling by the greatest of four, with `step_by`.

#[no_mangle]
pub fn pool(h: usize, w: usize, image: &[f32], out: &mut [f32]) {
    for x in (0..2 * w).step_by(2) {
        for y in (0..2 * h).step_by(2) {
            let at = y * 2 * w + x;
            let upper = image[at].max(image[at + 1]);
            out[y / 2 * w + x / 2] = upper.max(image[at + 2 * w].max(image[at + 2 * w + 1]));
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([3000, 3200, 0], |n, m, _| {
        let (image, out) = (floats(4 * (n / 2) * (m / 2)), floats(n / 2 * (m / 2)));
        run(|| super::pool(n / 2, m / 2, image, out));
    });
}
