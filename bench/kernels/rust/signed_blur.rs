//! A blur with signed 32-bit coordinates, inclusive ranges and a saturating cast.

#[no_mangle]
pub fn blur(h: i32, w: i32, image: &[u8], out: &mut [u8]) {
    for x in 2..w - 2 {
        for y in 2..h - 2 {
            let mut sum = 0.0f32;
            for dy in -2..=2 {
                for dx in -2..=2 {
                    sum += f32::from(image[((y + dy) * w + x + dx) as usize]);
                }
            }
            out[(y * w + x) as usize] = (sum / 25.0) as u8;
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([1500, 1700, 0], |n, m, _| {
        let (image, out) = (bytes(n * m), bytes(n * m));
        run(|| super::blur(n as i32, m as i32, image, out));
    });
}
