//! Arrays of arrays with a constant size.

pub const N: usize = 200;

#[no_mangle]
pub fn multiply(a: &[[f32; N]; N], b: &[[f32; N]; N], c: &mut [[f32; N]; N]) {
    for (i, row) in c.iter_mut().enumerate() {
        for (j, cell) in row.iter_mut().enumerate() {
            for k in 0..N {
                *cell += a[i][k] * b[k][j];
            }
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([6, 0, 0], |n, _, _| {
        let square = || unsafe { &mut *floats(super::N * super::N).as_mut_ptr().cast() };
        let (a, b, c) = (square(), square(), square());
        run(|| (0..n.min(6)).for_each(|_| super::multiply(a, b, c)));
    });
}
