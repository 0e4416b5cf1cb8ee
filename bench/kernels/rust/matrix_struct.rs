//! A matrix type with `Index`, whose sizes and data are loaded from a structure.

use std::ops::{Index, IndexMut};

pub struct Matrix<'a> {
    pub rows: usize,
    pub cols: usize,
    pub data: &'a mut [f64],
}

impl Index<(usize, usize)> for Matrix<'_> {
    type Output = f64;

    fn index(&self, (row, col): (usize, usize)) -> &f64 {
        &self.data[row * self.cols + col]
    }
}

impl IndexMut<(usize, usize)> for Matrix<'_> {
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut f64 {
        &mut self.data[row * self.cols + col]
    }
}

#[no_mangle]
pub fn multiply(a: &Matrix, b: &Matrix, c: &mut Matrix) {
    assert_eq!(a.cols, b.rows);
    for i in 0..a.rows {
        for j in 0..b.cols {
            for k in 0..a.cols {
                c[(i, j)] += a[(i, k)] * b[(k, j)];
            }
        }
    }
}

#[cfg(driver)]
mod driver {
    include!(env!("DRIVER_RS"));
    bench!([500, 520, 540], |n, m, p| {
        let matrix = |rows, cols| super::Matrix { rows, cols, data: doubles(rows * cols) };
        let (a, b, mut c) = (matrix(n, p), matrix(p, m), matrix(n, m));
        run(|| super::multiply(&a, &b, &mut c));
    });
}
