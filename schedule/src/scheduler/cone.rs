//! Polyhedral cones by their generators: the double description method (Motzkin, Raiffa, Thompson
//! and Thrall, 1953), with the combinatorial test of adjacency.
//!
//! A polyhedron `P` is kept as the cone `{ (h, h·x) : h ≥ 0, x ∈ P }`. A ray with `h > 0` is a
//! vertex of `P` and one with `h = 0` is a direction in which `P` is unbounded. An affine function
//! is non-negative on `P` exactly if it is so on every generator, so the generators are the
//! constraints that Farkas' lemma puts on a schedule, with the multipliers already eliminated.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, Int, Result};

use super::linear::{cancel, dot, negated};

/// All sums of multiples of the lines and non-negative multiples of the rays.
#[derive(Clone, Debug)]
pub(super) struct Cone {
    lines: Vec<Vec<Int>>,
    rays: Vec<Ray>,
    n_inequalities: u32,
    /// A lower bound on the dimension of the cone modulo its lines.
    pointed_rank: u32,
}

#[derive(Clone, Debug)]
struct Ray {
    direction: Vec<Int>,
    /// Bit `k` is set if inequality `k` holds with equality.
    tight: u128,
}

impl Cone {
    /// The cone of the polyhedron whose constraints are the given rows, constant first.
    /// Inequalities past the 127th are ignored, which can only enlarge it.
    pub fn of_polyhedron<'a>(
        width: usize,
        equalities: impl Iterator<Item = &'a [Int]>,
        inequalities: impl Iterator<Item = &'a [Int]>,
        budget: &Budget,
    ) -> Result<Self> {
        let unit = |k: usize| {
            let mut row = vec![Int::ZERO; width];
            row[k] = Int::ONE;
            row
        };
        let origin = Ray { direction: unit(0), tight: 0 };
        let lines = (1..width).map(unit).collect();
        let mut cone = Self { lines, rays: vec![origin], n_inequalities: 1, pointed_rank: 1 };
        for row in equalities {
            cone.add_equality(row, budget)?;
        }
        for row in inequalities.take(127) {
            cone.add_inequality(row, budget)?;
        }
        Ok(cone)
    }

    /// The cone of a single point, given with its `h`.
    pub fn of_point(direction: Vec<Int>) -> Self {
        let rays = vec![Ray { direction, tight: 0 }];
        Self { lines: Vec::new(), rays, n_inequalities: 1, pointed_rank: 1 }
    }

    /// Whether the polyhedron has no rational point.
    pub fn is_empty(&self) -> bool {
        self.rays().all(|ray| ray[0].is_zero())
    }

    /// The directions in which the polyhedron is unbounded both ways.
    pub fn lines(&self) -> impl Iterator<Item = &[Int]> {
        self.lines.iter().map(Vec::as_slice)
    }

    /// The vertices, and the directions in which the polyhedron is unbounded one way.
    pub fn rays(&self) -> impl Iterator<Item = &[Int]> {
        self.rays.iter().map(|ray| ray.direction.as_slice())
    }

    /// A point that lies on no proper face.
    pub fn interior(&self) -> Vec<Int> {
        let width = self.rays().next().map_or(0, <[Int]>::len);
        (0..width).map(|column| self.rays().map(|ray| ray[column].clone()).sum()).collect()
    }

    /// Whether `row` is zero throughout.
    pub fn annuls(&self, row: &[Int]) -> bool {
        self.lines().chain(self.rays()).all(|generator| dot(row, generator).is_zero())
    }

    /// Whether `row` is non-negative throughout.
    pub fn satisfies(&self, row: &[Int]) -> bool {
        self.lines().all(|line| dot(row, line).is_zero())
            && self.rays().all(|ray| !dot(row, ray).is_negative())
    }

    /// Keeps the part where `row` is zero.
    pub fn add_equality(&mut self, row: &[Int], budget: &Budget) -> Result<()> {
        if self.take_crossing_line(row).is_none() {
            let values = self.values(row);
            let crossings = self.crossings(&values, budget)?;
            self.retain_rays(&values, Int::is_zero);
            self.rays.extend(crossings);
            self.pointed_rank = self.pointed_rank.saturating_sub(1);
        }
        Ok(())
    }

    fn add_inequality(&mut self, row: &[Int], budget: &Budget) -> Result<()> {
        let bit = 1 << self.n_inequalities;
        self.n_inequalities += 1;
        if let Some(direction) = self.take_crossing_line(row) {
            self.rays.iter_mut().for_each(|ray| ray.tight |= bit);
            self.rays.push(Ray { direction, tight: bit - 1 });
            self.pointed_rank += 1;
            return Ok(());
        }
        let values = self.values(row);
        let crossings = self.crossings(&values, budget)?;
        for (ray, _) in self.rays.iter_mut().zip(&values).filter(|(_, value)| value.is_zero()) {
            ray.tight |= bit;
        }
        self.retain_rays(&values, |value| !value.is_negative());
        self.rays.extend(crossings.into_iter().map(|ray| Ray { tight: ray.tight | bit, ..ray }));
        Ok(())
    }

    /// Removes a line on which `row` is not zero, and slides all other generators along it into
    /// the hyperplane `row = 0`. Returns the half of the line on which `row` is positive.
    fn take_crossing_line(&mut self, row: &[Int]) -> Option<Vec<Int>> {
        let mut values = self.lines.iter().map(|line| dot(row, line)).enumerate();
        let (first, value) = values.find(|(_, value)| !value.is_zero())?;
        let line = self.lines.remove(first);
        let (line, value) =
            if value.is_negative() { (negated(&line), -value) } else { (line, value) };
        let rays = self.rays.iter_mut().map(|ray| &mut ray.direction);
        for generator in self.lines[first..].iter_mut().chain(rays) {
            let excess = dot(row, generator);
            if !excess.is_zero() {
                cancel(generator, &excess, &line, &value);
            }
        }
        Some(line)
    }

    fn values(&self, row: &[Int]) -> Vec<Int> {
        self.rays().map(|ray| dot(row, ray)).collect()
    }

    fn retain_rays(&mut self, values: &[Int], keep: impl Fn(&Int) -> bool) {
        let mut values = values.iter();
        self.rays.retain(|_| values.next().is_some_and(&keep));
    }

    /// The rays where the cone's two-dimensional faces cross a hyperplane. Two rays span such a
    /// face exactly if no third is tight on all inequalities on which both are.
    fn crossings(&self, values: &[Int], budget: &Budget) -> Result<Vec<Ray>> {
        let mut crossings = Vec::new();
        let valued = || self.rays.iter().zip(values);
        for (below, deficit) in valued().filter(|(_, value)| value.is_negative()) {
            budget.charge(1 + self.rays.len() as u64 / 16)?;
            for (above, surplus) in valued().filter(|(_, value)| value.is_positive()) {
                let tight = below.tight & above.tight;
                if tight.count_ones() + 2 >= self.pointed_rank
                    && self.rays.iter().filter(|ray| ray.tight & tight == tight).nth(2).is_none()
                {
                    budget.charge(1 + self.rays.len() as u64 / 16)?;
                    let mut direction = below.direction.clone();
                    cancel(&mut direction, deficit, &above.direction, surplus);
                    crossings.push(Ray { direction, tight });
                }
            }
        }
        Ok(crossings)
    }
}
