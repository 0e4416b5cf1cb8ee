//! Fourier–Motzkin elimination of one column from a list of inequalities.
//!
//! Bounds `a·x ≥ l` and `b·x ≤ u` have a rational `x` between them where `a·u − b·l ≥ 0`, the
//! *real shadow*, and surely an integer one where `a·u − b·l ≥ (a − 1)(b − 1)`, the *dark shadow*
//! (Pugh, "The Omega test", 1991). Where the two are the same, elimination is exact.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::row::Row;

/// The inequalities that bound one column, by their index.
pub(crate) struct Bounds {
    column: usize,
    lower: SmallVec<[u32; 12]>,
    upper: SmallVec<[u32; 12]>,
}

impl Bounds {
    #[inline]
    pub fn of(rows: &[Row], column: usize) -> Self {
        let mut bounds = Self { column, lower: SmallVec::new(), upper: SmallVec::new() };
        for (index, row) in rows.iter().enumerate() {
            if row.involves(column) {
                if row.sign(column) > 0 { &mut bounds.lower } else { &mut bounds.upper }
                    .push(index as u32);
            }
        }
        bounds
    }

    pub fn is_empty(&self) -> bool {
        self.lower.is_empty() && self.upper.is_empty()
    }

    /// Whether there are more lower bounds than upper ones.
    pub fn leans_low(&self) -> bool {
        self.lower.len() > self.upper.len()
    }

    /// The number of rows that elimination adds, less the number that it removes.
    pub fn growth(&self) -> isize {
        let (n_lower, n_upper) = (self.lower.len() as isize, self.upper.len() as isize);
        n_lower * n_upper - n_lower - n_upper
    }

    /// Whether every integer point of the real shadow has an integer point above it.
    pub fn is_exact(&self, rows: &[Row]) -> bool {
        let column = self.column;
        let steep = |index: &u32| Some(&rows[*index as usize]).filter(|row| !row.is_unit(column));
        self.lower.iter().filter_map(steep).all(|lower| {
            self.upper.iter().filter_map(steep).all(|upper| shadows_agree(lower, upper, column))
        })
    }

    /// Replaces the bounds by their real shadow, which is not normalised.
    pub fn eliminate(&self, rows: &mut Vec<Row>) {
        let (few, many) =
            if self.leans_low() { (&self.upper, &self.lower) } else { (&self.lower, &self.upper) };
        let Some((&last, others)) = few.split_last() else { return remove(rows, many) };
        for &first in others {
            for &second in many {
                let mut row = rows[second as usize].clone();
                row.eliminate(self.column, &rows[first as usize]);
                rows.push(row);
            }
        }
        for &second in many {
            let [row, pivot] = (rows.get_disjoint_mut([second as usize, last as usize]))
                .expect("no row is both a lower and an upper bound");
            row.eliminate(self.column, pivot);
        }
        remove(rows, few);
    }

    /// Copies of the bounds.
    pub fn to_rows(&self, rows: &[Row]) -> Vec<Row> {
        self.lower.iter().chain(&self.upper).map(|&index| rows[index as usize].clone()).collect()
    }
}

/// Removes the rows at the increasing `indices`, and does not keep the order of the others.
fn remove(rows: &mut Vec<Row>, indices: &[u32]) {
    for &index in indices.iter().rev() {
        rows.swap_remove(index as usize);
    }
}

/// Whether the real and the dark shadow of two bounds have the same integer points.
fn shadows_agree(lower: &Row, upper: &Row, column: usize) -> bool {
    let (a, b) = (lower.get(column), -upper.get(column));
    if a == b && lower.is_opposite(upper) {
        let room = lower.constant() + upper.constant();
        return room.is_negative() || room >= a - 1;
    }
    let mut real = lower.clone();
    real.combine(&b, &a, upper);
    let (constant, content) = (real.constant(), real.content());
    let dark = &constant - (a - 1) * (b - 1);
    if content.is_zero() {
        return constant.is_negative() || !dark.is_negative();
    }
    constant.div_floor(&content) == dark.div_floor(&content)
}
