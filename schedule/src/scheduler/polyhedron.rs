//! Dependence polyhedra by their generators.
//!
//! A polyhedron `P` is kept as the cone `{ (h, h·x) : h ≥ 0, x ∈ P }`. A ray with `h > 0` is a
//! vertex of `P` and one with `h = 0` is a direction in which `P` is unbounded. An affine function
//! is non-negative on `P` exactly if it is so on every generator, so the generators are the
//! constraints that Farkas' lemma puts on a schedule, with the multipliers already eliminated.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, Cone, Int, Result};

use super::linear::dot;

/// The cone of a polyhedron, with its generators written out.
#[derive(Clone, Debug, Default)]
pub(super) struct Polyhedron {
    /// Left out if the polyhedron is known to have one point at most.
    cone: Option<Cone>,
    lines: Vec<Vec<Int>>,
    rays: Vec<Vec<Int>>,
}

impl Polyhedron {
    /// The polyhedron whose constraints are the given rows, constant first.
    pub fn new(
        width: usize,
        equalities: &[Vec<Int>],
        inequalities: &[Vec<Int>],
        budget: &Budget,
    ) -> Result<Self> {
        let mut cone = Cone::whole(width);
        equalities.iter().try_for_each(|row| cone.add_equality(row, budget))?;
        cone.add_inequality(&[Int::ONE], budget)?;
        inequalities.iter().try_for_each(|row| cone.add_inequality(row, budget))?;
        Ok(Self::of_cone(cone))
    }

    /// A single point, given with its `h`.
    pub fn of_point(point: Vec<Int>) -> Self {
        Self { rays: vec![point], ..Self::default() }
    }

    fn of_cone(cone: Cone) -> Self {
        Self { lines: cone.lines().collect(), rays: cone.rays().collect(), cone: Some(cone) }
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
        self.rays.iter().map(Vec::as_slice)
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

    /// The part where `row` is zero, given that it is not zero throughout.
    pub fn section(&self, row: &[Int], budget: &Budget) -> Result<Self> {
        let vertices = || self.rays().filter(|ray| ray[0].is_positive());
        let is_missed =
            || self.satisfies(row) && vertices().all(|vertex| dot(row, vertex).is_positive());
        let Some(mut cone) = self.cone.as_ref().filter(|_| !is_missed()).cloned() else {
            return Ok(Self::default());
        };
        cone.add_equality(row, budget)?;
        Ok(Self::of_cone(cone))
    }
}
