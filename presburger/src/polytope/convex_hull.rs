//! The closed convex hull of a union of polyhedra.
//!
//! The generators of the hull are those of all disjuncts together, and its constraints are the
//! generators of the dual cone. The number of vertices is the product of those of independent
//! blocks of columns, so blocks on which all disjuncts agree are set aside first.

use alloc::vec::Vec;

use super::{independent_blocks, restricted_to};
use crate::conjunction::rounding::round_off;
use crate::conjunction::{Conjunction, Part};
use crate::lexopt::explicit;
use crate::row::Row;
use crate::simplify::detect_equalities;
use crate::simplify::generators::Generators;
use crate::solve::Trail;
use crate::{Basic, Budget, Relation, Result, Union};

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
        self.remove_divs().convex_hull(budget)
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
    let facets = facets(pieces.iter().map(|piece| restricted_to(piece, &columns)), budget)?;
    let restore = |row: &Row| row.remapped(|column| columns[column]);
    hull.equalities.extend(facets.lines.iter().map(restore));
    hull.inequalities.extend(facets.rays.iter().map(restore));
    Ok(hull.simplified())
}

/// The equalities, as lines, and the inequalities, as rays, of the hull of `pieces`.
fn facets(pieces: impl Iterator<Item = Conjunction>, budget: &Budget) -> Result<Generators> {
    let (mut n_columns, mut lines, mut rays) = (0, Vec::new(), Vec::new());
    for piece in pieces {
        n_columns = piece.n_columns();
        let own = Generators::of(&tightened(piece), budget)?;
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
