//! A dense layer over `chunks`, whose last piece may be short.

#[no_mangle]
pub fn layer(width: usize, x: &[f32], weights: &[f32], bias: &[f32], y: &mut [f32]) {
    for (input, output) in x.chunks(width).zip(y.chunks_mut(bias.len())) {
        for (unit, cell) in output.iter_mut().enumerate() {
            let mut sum = bias[unit];
            for k in 0..width {
                sum += input[k] * weights[unit * width + k];
            }
            *cell = sum.max(0.0);
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([300, 500, 600], |n, m, p| {
        let (x, weights, bias, y) = (floats(n * p), floats(m * p), floats(m), floats(n * m));
        run(|| super::layer(p.max(1), x, weights, bias, y));
    });
}
