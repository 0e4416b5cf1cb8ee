//! The vertices, rays and lines of a rational polyhedron, and the Farkas dual that they give.
//!
//! They are the generators of the [`Cone`] `{(x, t) : a·x + c·t ≥ 0}`. A vector is stored as a row
//! whose constant is `t`.

use alloc::vec::Vec;

use crate::conjunction::{Conjunction, Part};
use crate::row::Row;
use crate::{Budget, Cone, Int, Result};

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
        let cone = Generators::of(part, budget)?;
        if cone.rays.iter().any(|ray| ray.constant_sign() > 0) {
            dual.equalities.extend(cone.lines.iter().map(as_constraint));
            dual.inequalities.extend(cone.rays.iter().map(as_constraint));
        }
    }
    Ok(dual.normalised())
}

impl Generators {
    /// The generators of the rational points of `part`, locals included. Those with a positive
    /// constant are its vertices, with that constant as their denominator.
    pub fn of(part: &Conjunction, budget: &Budget) -> Result<Self> {
        let mut inequalities = alloc::vec![Row::from_constant(Int::ONE)];
        inequalities.extend_from_slice(&part.inequalities);
        Self::of_cone(part.n_columns(), &part.equalities, &inequalities, budget)
    }

    /// The generators of the cone on which, as dot products that include the constants,
    /// `equalities` are zero and `inequalities` are not negative.
    pub fn of_cone(
        n_columns: usize,
        equalities: &[Row],
        inequalities: &[Row],
        budget: &Budget,
    ) -> Result<Self> {
        let mut cone = Cone::whole(1 + n_columns);
        equalities.iter().try_for_each(|row| cone.restrict(row, budget))?;
        inequalities.iter().try_for_each(|row| cone.cut(row, budget))?;
        let (lines, rays) = cone.into_rows();
        Ok(Self { lines, rays })
    }
}
