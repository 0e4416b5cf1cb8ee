//! A time loop that swaps two slices.

#[no_mangle]
pub fn smooth<'a>(steps: usize, h: usize, w: usize, mut old: &'a mut [f64], mut new: &'a mut [f64]) {
    for _ in 0..steps {
        for y in 1..h - 1 {
            for x in 1..w - 1 {
                let across = old[y * w + x - 1] + old[y * w + x + 1];
                new[y * w + x] = 0.25 * (across + old[(y - 1) * w + x] + old[(y + 1) * w + x]);
            }
        }
        std::mem::swap(&mut old, &mut new);
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([1200, 1300, 30], |n, m, p| {
        let (a, b) = (doubles(n * m), doubles(n * m));
        run(|| super::smooth(p, n.max(1), m.max(1), a, b));
    });
}
