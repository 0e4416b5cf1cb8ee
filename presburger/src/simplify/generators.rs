//! The vertices, rays and lines of a rational polyhedron, and the Farkas dual that they give.
//!
//! This is the double description method (Motzkin, Raiffa, Thompson and Thrall, 1953) on the cone
//! `{(x, t) : a·x + c·t ≥ 0}`. A vector is stored as a row whose constant is `t`. Constraints cut
//! the cone one at a time, and two rays on opposite sides are combined only if they are adjacent:
//! no third ray meets with equality all the constraints that both do.

use alloc::vec::Vec;

use bitvec::vec::BitVec;

use crate::conjunction::{Conjunction, Part};
use crate::row::Row;
use crate::{Budget, Int, Result};

/// The cone of all sums of multiples of `lines` and non-negative multiples of `rays`.
pub(crate) struct Generators {
    pub lines: Vec<Row>,
    pub rays: Vec<Row>,
}

/// All `(c₀, c)` with `c₀ + c·x ≥ 0` on the rational points of `parts`, in normal form.
pub(crate) fn farkas_dual(
    parts: &[Part],
    n_vars: usize,
    budget: &Budget,
) -> Result<Option<Conjunction>> {
    let mut dual = Conjunction::universe(1 + n_vars);
    let as_constraint = |vector: &Row| {
        let visible = vector
            .terms()
            .filter(|term| term.0 < n_vars)
            .map(|(column, value)| (column + 1, value));
        Row::from_terms(visible.chain([(0, vector.constant())]), Int::ZERO)
    };
    for part in parts {
        let mut inequalities = alloc::vec![Row::from_constant(Int::ONE)];
        inequalities.extend_from_slice(&part.inequalities);
        let cone = Generators::of_cone(part.n_columns(), &part.equalities, &inequalities, budget)?;
        if cone.rays.iter().any(|ray| ray.constant_sign() > 0) {
            dual.equalities.extend(cone.lines.iter().map(as_constraint));
            dual.inequalities.extend(cone.rays.iter().map(as_constraint));
        }
    }
    Ok(dual.normalised())
}

impl Generators {
    /// The generators of the cone on which, as dot products that include the constants,
    /// `equalities` are zero and `inequalities` are not negative.
    pub fn of_cone(
        n_columns: usize,
        equalities: &[Row],
        inequalities: &[Row],
        budget: &Budget,
    ) -> Result<Self> {
        let lines = (0..n_columns).map(Row::unit).chain([Row::from_constant(Int::ONE)]).collect();
        let mut cone = Cone { lines, rays: Vec::new(), n_cuts: 0 };
        for equality in equalities {
            cone.remove_line(equality);
        }
        for inequality in inequalities {
            cone.cut(inequality, budget)?;
        }
        Ok(Self { lines: cone.lines, rays: cone.rays.into_iter().map(|ray| ray.vector).collect() })
    }
}

struct Cone {
    lines: Vec<Row>,
    rays: Vec<Ray>,
    n_cuts: usize,
}

struct Ray {
    vector: Row,
    /// For each inequality so far, whether the ray satisfies it strictly.
    is_slack: BitVec,
}

impl Cone {
    /// Takes out a line that crosses the hyperplane of `row`, if there is one, and slides all other
    /// generators along it into that hyperplane. Returns the line, pointing to the positive side.
    fn remove_line(&mut self, row: &Row) -> Option<Row> {
        let index = self.lines.iter().rposition(|line| !dot(row, line).is_zero())?;
        let mut line = self.lines.remove(index);
        if dot(row, &line).is_negative() {
            line.negate();
        }
        let slope = dot(row, &line);
        for vector in self.lines.iter_mut().chain(self.rays.iter_mut().map(|ray| &mut ray.vector)) {
            let height = dot(row, vector);
            if !height.is_zero() {
                *vector = primitive_sum(vector, &slope, &line, &-height);
            }
        }
        Some(line)
    }

    fn cut(&mut self, row: &Row, budget: &Budget) -> Result<()> {
        if let Some(vector) = self.remove_line(row) {
            self.rays.push(Ray { vector, is_slack: BitVec::repeat(false, self.n_cuts) });
        }
        let heights: Vec<Int> = self.rays.iter().map(|ray| dot(row, &ray.vector)).collect();
        let side = |sign| {
            (0..heights.len()).filter(|&index| heights[index].signum() == sign).collect::<Vec<_>>()
        };
        let (inside, mut crossings) = (side(1), Vec::new());
        for below in side(-1) {
            budget.charge_rows(inside.len() * (1 + self.rays.len() / 16))?;
            for &above in &inside {
                let (a, b) = (&self.rays[above], &self.rays[below]);
                let mut is_slack = a.is_slack.clone() | &b.is_slack;
                let shares_face = |ray: &Ray| {
                    let words = ray.is_slack.as_raw_slice().iter().zip(is_slack.as_raw_slice());
                    words.into_iter().all(|(own, allowed)| own & !allowed == 0)
                };
                if self.rays.iter().filter(|ray| shares_face(ray)).nth(2).is_none() {
                    is_slack.push(false);
                    let vector =
                        primitive_sum(&a.vector, &-&heights[below], &b.vector, &heights[above]);
                    crossings.push(Ray { vector, is_slack });
                }
            }
        }
        let mut heights = heights.iter();
        self.rays.retain_mut(|ray| {
            let sign = heights.next().map_or(0, Int::signum);
            ray.is_slack.push(sign > 0);
            sign >= 0
        });
        self.rays.extend(crossings);
        self.n_cuts += 1;
        Ok(())
    }
}

fn dot(row: &Row, vector: &Row) -> Int {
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
