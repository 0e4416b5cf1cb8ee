//! A finite impulse response, with `windows` and `fold`.

#[no_mangle]
pub fn filter(signal: &[f32], taps: &[f32], out: &mut [f32]) {
    for (window, cell) in signal.windows(taps.len()).zip(out.iter_mut()) {
        *cell = window.iter().zip(taps).fold(0.0, |sum, (x, tap)| sum + x * tap);
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([400000, 96, 0], |n, m, _| {
        let (signal, taps, out) = (floats(n + m), floats(m + 1), floats(n));
        run(|| super::filter(signal, taps, out));
    });
}
