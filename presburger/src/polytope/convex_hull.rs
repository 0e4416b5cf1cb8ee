//! The closed convex hull of a union of polyhedra.
//!
//! The generators of the hull are those of all disjuncts together, and its constraints are the
//! generators of the dual cone. The number of vertices is the product of those of independent
//! blocks of columns, so blocks on which all disjuncts agree are set aside first.
//!
//! Where there are still too many, as in a tiled nest, the hull of two polyhedra at a time is found
//! as the shadow of a larger one (Balas, "Disjunctive programming", 1979), with no vertices at all.

use alloc::vec::Vec;

use super::{independent_blocks, restricted_to};
use crate::conjunction::rounding::round_off;
use crate::conjunction::shadow::Bounds;
use crate::conjunction::{Conjunction, Part};
use crate::lexopt::explicit;
use crate::row::Row;
use crate::simplify::detect_equalities;
use crate::simplify::generators::Generators;
use crate::solve::{Tableau, Trail};
use crate::{Basic, Budget, Int, Relation, Result, Union};

/// The steps after which the way through the generators is given up for that through projection.
const STEPS_FOR_GENERATORS: u64 = 60_000;

impl<K> Relation<K> {
    /// The integer points in the closed convex hull of the disjuncts, each taken as a rational
    /// polyhedron. Floor divisions count as further dimensions, so common strides survive.
    ///
    /// ```
    /// use motzkin_presburger::Set;
    ///
    /// let corners: Set = "{ [0, 0]; [4, 0]; [0, 2] }".parse()?;
    /// let triangle: Set = "{ [x, y] : x >= 0 and y >= 0 and x + 2y <= 4 }".parse()?;
    /// assert!(corners.convex_hull(None)?.is_equal(&triangle, None)?);
    /// assert_eq!(corners.simple_hull(None)?.count(None)?, 15.into());
    /// assert!(corners.affine_hull(None)?.is_obviously_universe());
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn convex_hull<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Basic<K>> {
        let hull = Budget::with(budget, |budget| convex_hull(&self.parts, budget))?;
        Ok(Basic(Self::from_conjunction(self.space.clone(), hull)))
    }

    /// The convex hull without existential variables, which are first eliminated as rationals.
    pub fn polyhedral_hull<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Basic<K>> {
        Budget::with(budget, |budget| self.remove_divs(budget)?.convex_hull(budget))
    }
}

impl<K> Union<Relation<K>> {
    /// [`Relation::polyhedral_hull`] of every member.
    pub fn polyhedral_hull<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        self.searched(budget, |member, budget| member.polyhedral_hull(budget).map(Relation::from))
    }
}

fn convex_hull(parts: &[Part], budget: &Budget) -> Result<Option<Conjunction>> {
    let parts = detect_equalities(parts, budget)?;
    let mut hull = match &parts[..] {
        [] => return Ok(None),
        [only] => return Ok(Some(Conjunction::clone(only))),
        [first, ..] => Conjunction::universe(first.n_vars),
    };
    let pieces = explicit(&parts, budget)?;
    let mut pieces: Vec<Conjunction> =
        pieces.iter().map(|piece| hull.import(&piece.part, &piece.definitions)).collect();
    if hull.n_locals > 0 {
        let lift = |piece: &Conjunction| hull.with_rows(&piece.equalities, &piece.inequalities);
        pieces = pieces.iter().filter_map(|piece| lift(piece).normalised()).collect();
    }
    let Some(first) = pieces.first() else { return Ok(None) };
    let is_common = |row: &Row, is_equality: bool| {
        pieces.iter().all(|piece| {
            if is_equality { &piece.equalities } else { &piece.inequalities }.contains(row)
        })
    };
    let mut differs = alloc::vec![false; hull.n_columns()];
    for piece in &pieces {
        for (index, row) in piece.rows().enumerate() {
            if !is_common(row, index < piece.equalities.len()) {
                row.columns().for_each(|column| differs[column] = true);
            }
        }
    }
    let mut blocks = independent_blocks(differs.len(), pieces.iter().flat_map(Conjunction::rows));
    blocks.retain(|block| block.iter().any(|&column| differs[column]));
    let mut columns = blocks.concat();
    columns.sort_unstable();
    for (index, row) in first.rows().enumerate() {
        if !row.columns().any(|column| columns.contains(&column)) {
            hull.push(row.clone(), index < first.equalities.len());
        }
    }
    let pieces: Vec<Conjunction> =
        pieces.iter().map(|piece| tightened(restricted_to(piece, &columns))).collect();
    let facets = match budget.attempt(STEPS_FOR_GENERATORS, |budget| facets(&pieces, budget))? {
        Some(facets) => facets,
        None => facets_by_projection(&pieces, budget)?,
    };
    let restore = |row: &Row| row.remapped(|column| columns[column]);
    hull.equalities.extend(facets.lines.iter().map(restore));
    hull.inequalities.extend(facets.rays.iter().map(restore));
    Ok(hull.simplified())
}

/// The equalities, as lines, and the inequalities, as rays, of the hull of `pieces`.
fn facets(pieces: &[Conjunction], budget: &Budget) -> Result<Generators> {
    let (mut n_columns, mut lines, mut rays) = (0, Vec::new(), Vec::new());
    for piece in pieces {
        n_columns = piece.n_columns();
        let own = Generators::of(piece, budget)?;
        lines.extend(own.lines);
        for ray in own.rays {
            budget.charge_rows(rays.len() / 16)?;
            if !rays.contains(&ray) {
                rays.push(ray);
            }
        }
    }
    // Directions first: they remove most facets before the vertices can multiply them.
    rays.sort_by_key(Row::constant_sign);
    Generators::of_cone(n_columns, &lines, &rays, budget)
}

/// Like `facets`. The hull is the sum of the cones over the pieces, where the constants are the
/// coefficients of a further column. Without constants, no step of the elimination rounds.
fn facets_by_projection(pieces: &[Conjunction], budget: &Budget) -> Result<Generators> {
    let weight = pieces[0].n_vars;
    let cone_over = |piece: &Conjunction| {
        let mut cone = Conjunction { n_vars: weight + 1, ..piece.clone() };
        for row in cone.rows_mut() {
            *row = Row::from_terms(row.terms().chain([(weight, row.constant())]), Int::ZERO);
        }
        cone.inequalities.push(Row::unit(weight));
        cone
    };
    let mut hull = cone_over(&pieces[0]);
    for piece in &pieces[1..] {
        hull = sum_of_cones(&hull, &cone_over(piece), budget)?;
    }
    for row in hull.rows_mut() {
        let constant = row.take(weight);
        row.set_constant(constant);
    }
    Ok(Generators { lines: hull.equalities, rays: hull.inequalities })
}

/// The rational points `x` with `y` in `first` and `x − y` in `second`, for some `y`.
fn sum_of_cones(first: &Conjunction, second: &Conjunction, budget: &Budget) -> Result<Conjunction> {
    let n_vars = first.n_vars;
    let of_y = |row: &Row| row.remapped(|column| column + n_vars);
    let both = |first: &[Row], second: &[Row]| {
        first.iter().map(of_y).chain(second.iter().map(|row| row.minus(&of_y(row)))).collect()
    };
    let mut sum = Conjunction {
        n_vars,
        n_locals: n_vars,
        equalities: both(&first.equalities, &second.equalities),
        inequalities: both(&first.inequalities, &second.inequalities),
    };
    let mut hidden: Vec<usize> = sum.locals().collect();
    loop {
        sum.normalise().expect("a cone holds the origin");
        sum.equalities.retain(|row| row.last_column() < Some(n_vars));
        let mut tableau = Tableau::from_inequalities(2 * n_vars, &sum.inequalities, budget)?;
        let mut kept = Vec::new();
        for (index, row) in sum.inequalities.iter().enumerate().rev() {
            if !(tableau.is_redundant(index, budget)? && tableau.remove(index, budget)?) {
                kept.push(row.clone());
            }
        }
        sum.inequalities = kept;
        let growth = |&index: &usize| Bounds::of(&sum.inequalities, hidden[index]).growth();
        let Some(index) = (0..hidden.len()).min_by_key(growth) else {
            return Ok(Conjunction { n_locals: 0, ..sum });
        };
        let bounds = Bounds::of(&sum.inequalities, hidden.swap_remove(index));
        budget.charge_rows(bounds.growth().unsigned_abs())?;
        bounds.eliminate(&mut sum.inequalities);
    }
}

/// The same integer points in a smaller polyhedron. Small terms are rounded away, and each inequality
/// moves inwards to the first value that it takes on the integer solutions of the equalities: with
/// `x = 2y`, the bound `x ≤ 11` becomes `x ≤ 10`.
fn tightened(mut piece: Conjunction) -> Conjunction {
    round_off(&mut piece.inequalities, piece.n_vars);
    if piece.equalities.iter().all(|row| row.last_column().is_none_or(|pivot| row.is_unit(pivot))) {
        return piece;
    }
    let mut solved = piece.clone();
    if Trail::default().solve(&mut solved.equalities, &mut solved.inequalities).is_some() {
        let rows = piece.inequalities.iter_mut().zip(&solved.inequalities);
        for (row, free) in rows.filter(|(_, free)| !free.is_constant()) {
            row.set_constant(row.constant() - free.constant().mod_floor(&free.content()));
        }
    }
    piece
}
