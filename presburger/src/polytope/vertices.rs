//! The vertices of a polyhedron as functions of its parameters.
//!
//! A vertex in `n` dimensions solves `n` independent constraints with equality. It exists for those
//! values of the parameters at which it satisfies the other constraints too (Loechner and Wilde,
//! *Parameterized polyhedra and their vertices*, 1997). All such choices are tried in turn.

use alloc::vec::Vec;
use core::ops::Range;

use crate::conjunction::Conjunction;
use crate::function::Divs;
use crate::row::Row;
use crate::solve::Tableau;
use crate::{BasicSet, Budget, MultiAff, PwMultiAff, Result, Set};

impl BasicSet {
    /// The vertices of the rational polyhedron, each with the values of the parameters for which it
    /// is one. Existential variables are first eliminated as rationals.
    ///
    /// ```
    /// use motzkin_presburger::BasicSet;
    ///
    /// let set: BasicSet = "[n] -> { [i] : 0 <= 2i <= n }".parse()?;
    /// let vertices: Vec<_> = set.vertices(None)?.iter().map(ToString::to_string).collect();
    /// assert!(vertices.contains(&"[n] -> { [(n/2)] : n >= 0 }".into()));
    /// assert_eq!(vertices.len(), 2);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn vertices<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Vec<PwMultiAff>> {
        Budget::with(budget, |budget| {
            let polyhedron = self.remove_divs(budget)?.remove_redundancies(budget)?;
            let dims = self.space.n_params()..self.space.n_vars();
            let mut pending: Vec<Face> =
                polyhedron.parts.iter().map(|part| Face::whole(part, &dims)).collect();
            let mut vertices: Vec<PwMultiAff> = Vec::new();
            while let Some(face) = pending.pop() {
                budget.charge_rows(face.rest.n_rows() * face.rest.n_rows())?;
                if Tableau::of(&face.rest, budget)?.is_empty() {
                    continue;
                }
                if face.solved.len() < dims.len() {
                    let undecided = (face.n_decided..face.rest.inequalities.len()).rev();
                    pending.extend(undecided.filter_map(|index| face.on_facet(index, &dims)));
                } else {
                    add_vertex(&mut vertices, face.into_vertex(self, &dims, budget)?, budget)?;
                }
            }
            Ok(vertices)
        })
    }
}

/// A face, as equalities that give some dimensions, and the constraints on the others.
#[derive(Clone)]
struct Face {
    /// Each equality with the dimension that only it mentions.
    solved: Vec<(usize, Row)>,
    rest: Conjunction,
    /// The leading inequalities, which may not be chosen for smaller faces.
    n_decided: usize,
}

impl Face {
    fn whole(part: &Conjunction, dims: &Range<usize>) -> Self {
        let mut face = Self { solved: Vec::new(), rest: part.clone(), n_decided: 0 };
        for row in core::mem::take(&mut face.rest.equalities) {
            match row.last_column().filter(|pivot| dims.contains(pivot)) {
                Some(pivot) => face.solved.push((pivot, row)),
                None => face.rest.equalities.push(row),
            }
        }
        face
    }

    fn on_facet(&self, index: usize, dims: &Range<usize>) -> Option<Self> {
        let mut facet = self.rest.inequalities[index].clone();
        let pivot = facet.last_column().filter(|pivot| dims.contains(pivot))?;
        if facet.sign(pivot) < 0 {
            facet.negate();
        }
        let mut face = Self { n_decided: index + 1, ..self.clone() };
        for row in face.rest.rows_mut().chain(face.solved.iter_mut().map(|(_, row)| row)) {
            let factor = row.get(pivot);
            if !factor.is_zero() {
                row.combine(&facet.get(pivot), &-factor, &facet);
            }
        }
        face.solved.push((pivot, facet));
        Some(face)
    }

    fn into_vertex(
        mut self,
        set: &Set,
        dims: &Range<usize>,
        budget: &Budget,
    ) -> Result<PwMultiAff> {
        self.solved.sort_by_key(|(pivot, _)| *pivot);
        let value = |(pivot, mut row): (usize, Row)| {
            let denominator = row.take(pivot);
            Divs::new(dims.start).into_expr(row.negated(), denominator)
        };
        let space = set.space.set_space(set.space.output_or_unit());
        let values = MultiAff::new(space, self.solved.into_iter().map(value).collect());
        let domain = Conjunction { n_vars: dims.start, ..self.rest }.normalised();
        let domain = Set::from_conjunction(set.space.params_space(), domain);
        PwMultiAff::new(
            &domain.remove_empty_disjuncts(budget)?.remove_redundancies(budget)?,
            &values,
        )
    }
}

/// Adds `new` unless it is part of a known vertex, and drops the known ones that are part of it.
fn add_vertex(vertices: &mut Vec<PwMultiAff>, new: PwMultiAff, budget: &Budget) -> Result<()> {
    let is_part_of = |part: &PwMultiAff, whole: &PwMultiAff| {
        whole.intersect_domain(&part.domain())?.is_equal(part, budget)
    };
    for index in (0..vertices.len()).rev() {
        if is_part_of(&new, &vertices[index])? {
            return Ok(());
        }
        if is_part_of(&vertices[index], &new)? {
            vertices.remove(index);
        }
    }
    vertices.extend((new.n_pieces() > 0).then_some(new));
    Ok(())
}
