//! Polyhedral cones by their generators: the double description method (Motzkin, Raiffa, Thompson
//! and Thrall, 1953).
//!
//! Constraints cut the cone one at a time. Two rays on opposite sides are combined only if they are
//! adjacent: no third ray meets with equality all the inequalities that both do. A vector is stored
//! as a row whose constant is its first coordinate.

use alloc::vec::Vec;

use bitvec::vec::BitVec;

use crate::row::Row;
use crate::{Budget, Int, Result};

/// A rational cone: all sums of multiples of its lines and non-negative multiples of its rays.
///
/// ```
/// use motzkin_presburger::{Budget, Cone, Int};
///
/// // The segment 2 ≤ x ≤ 5 as the cone of the vectors (t, t·x).
/// let mut cone = Cone::whole(2);
/// cone.add_inequality(&[-2, 1].map(Int::from), &Budget::default())?;
/// cone.add_inequality(&[5, -1].map(Int::from), &Budget::default())?;
/// assert!(cone.rays().eq([[1, 5], [1, 2]].map(|ray| ray.map(Int::from))));
/// # Ok::<(), motzkin_presburger::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cone {
    n_dims: usize,
    lines: Vec<Row>,
    rays: Vec<Ray>,
    n_cuts: usize,
    /// A lower bound on the rank of the inequalities within the equalities.
    rank: usize,
}

#[derive(Clone, Debug)]
struct Ray {
    vector: Row,
    /// For each inequality so far, whether the ray satisfies it strictly.
    is_slack: BitVec,
}

impl Ray {
    /// The bits of `is_slack`, padded with zeros.
    fn words(&self) -> &[usize] {
        self.is_slack.as_raw_slice()
    }
}

impl Cone {
    /// The whole space of this many dimensions, at least one.
    pub fn whole(n_dims: usize) -> Self {
        let lines = (0..n_dims - 1).map(Row::unit).chain([Row::from_constant(Int::ONE)]).collect();
        Self { n_dims, lines, rays: Vec::new(), n_cuts: 0, rank: 0 }
    }

    /// Keeps the vectors `v` with `normal · v = 0`. Missing entries of `normal` are zero.
    pub fn add_equality(&mut self, normal: &[Int], budget: &Budget) -> Result<()> {
        self.restrict(&to_row(normal), budget)
    }

    /// Keeps the vectors `v` with `normal · v ≥ 0`. Missing entries of `normal` are zero.
    pub fn add_inequality(&mut self, normal: &[Int], budget: &Budget) -> Result<()> {
        self.cut(&to_row(normal), budget)
    }

    /// A basis of the greatest linear space within the cone.
    pub fn lines(&self) -> impl Iterator<Item = Vec<Int>> {
        self.lines.iter().map(|line| self.coordinates(line))
    }

    /// The extreme rays, modulo the lines.
    pub fn rays(&self) -> impl Iterator<Item = Vec<Int>> {
        self.rays.iter().map(|ray| self.coordinates(&ray.vector))
    }

    /// The lines and the rays.
    pub(crate) fn into_rows(self) -> (Vec<Row>, Vec<Row>) {
        (self.lines, self.rays.into_iter().map(|ray| ray.vector).collect())
    }

    pub(crate) fn restrict(&mut self, row: &Row, budget: &Budget) -> Result<()> {
        if self.remove_line(row).is_none() {
            let heights = self.heights(row);
            let crossings = self.crossings(&heights, budget)?;
            let mut heights = heights.iter();
            self.rays.retain(|_| heights.next().is_some_and(Int::is_zero));
            self.rays.extend(crossings);
            self.rank = self.rank.saturating_sub(1);
        }
        Ok(())
    }

    pub(crate) fn cut(&mut self, row: &Row, budget: &Budget) -> Result<()> {
        if let Some(vector) = self.remove_line(row) {
            self.rays.iter_mut().for_each(|ray| ray.is_slack.push(false));
            let mut is_slack = BitVec::repeat(false, self.n_cuts);
            is_slack.push(true);
            self.rays.push(Ray { vector, is_slack });
            self.rank += 1;
        } else {
            let heights = self.heights(row);
            let crossings = self.crossings(&heights, budget)?;
            self.rays.extend(crossings);
            let mut heights = heights.iter();
            self.rays.retain_mut(|ray| {
                // The crossings, which come last, have height zero.
                let sign = heights.next().map_or(0, Int::signum);
                ray.is_slack.push(sign > 0);
                sign >= 0
            });
        }
        self.n_cuts += 1;
        Ok(())
    }

    fn coordinates(&self, vector: &Row) -> Vec<Int> {
        let mut coordinates = alloc::vec![Int::ZERO; self.n_dims];
        coordinates[0] = vector.constant();
        vector.terms().for_each(|(column, value)| coordinates[1 + column] = value);
        coordinates
    }

    fn heights(&self, row: &Row) -> Vec<Int> {
        self.rays.iter().map(|ray| dot(row, &ray.vector)).collect()
    }

    /// Takes out a line that crosses the hyperplane of `row`, if there is one, and slides all other
    /// generators along it into that hyperplane. Returns the line, pointing to the positive side.
    fn remove_line(&mut self, row: &Row) -> Option<Row> {
        let index = self.lines.iter().rposition(|line| !dot(row, line).is_zero())?;
        let mut line = self.lines.remove(index);
        if dot(row, &line).is_negative() {
            line.negate();
        }
        let slope = dot(row, &line);
        for vector in
            self.lines[..index].iter_mut().chain(self.rays.iter_mut().map(|ray| &mut ray.vector))
        {
            let height = dot(row, vector);
            if !height.is_zero() {
                *vector = primitive_sum(vector, &slope, &line, &-height);
            }
        }
        Some(line)
    }

    /// The rays in which the two-dimensional faces cross a hyperplane, given the rays' heights above
    /// it. Such a face meets all but two of `rank` independent inequalities with equality, which
    /// rules out most pairs at once.
    fn crossings(&self, heights: &[Int], budget: &Budget) -> Result<Vec<Ray>> {
        let side =
            |sign| self.rays.iter().zip(heights).filter(move |(_, height)| height.signum() == sign);
        let mut crossings = Vec::new();
        for (below, depth) in side(-1) {
            budget.charge_rows(self.rays.len())?;
            for (above, height) in side(1) {
                let either = || above.words().iter().zip(below.words()).map(|(a, b)| a | b);
                let n_slack: usize = either().map(|word| word.count_ones() as usize).sum();
                if self.n_cuts + 2 < self.rank + n_slack {
                    continue;
                }
                budget.charge_rows(1 + self.rays.len() / 16)?;
                let shares_face = |ray: &&Ray| {
                    ray.words().iter().zip(either()).all(|(own, allowed)| own & !allowed == 0)
                };
                if self.rays.iter().filter(shares_face).nth(2).is_none() {
                    let vector = primitive_sum(&above.vector, &-depth, &below.vector, height);
                    let mut is_slack = BitVec::from_vec(either().collect());
                    is_slack.truncate(self.n_cuts);
                    crossings.push(Ray { vector, is_slack });
                }
            }
        }
        Ok(crossings)
    }
}

fn to_row(vector: &[Int]) -> Row {
    vector
        .split_first()
        .map_or(Row::ZERO, |(first, rest)| Row::from_coefficients(rest, first.clone()))
}

pub(crate) fn dot(row: &Row, vector: &Row) -> Int {
    if row.support() & vector.support() == 0 {
        return row.constant() * vector.constant();
    }
    let products = row
        .terms()
        .filter(|term| vector.involves(term.0))
        .map(|(column, value)| value * vector.get(column));
    products.sum::<Int>() + row.constant() * vector.constant()
}

/// `a·first + b·second`, divided by the common factor of its entries.
fn primitive_sum(first: &Row, a: &Int, second: &Row, b: &Int) -> Row {
    let mut sum = first.clone();
    sum.combine(a, b, second);
    sum.divide(&sum.content().gcd(&sum.constant()).max(Int::ONE));
    sum
}
