//! Replacing two disjuncts by one with the same integer points.
//!
//! A constraint of one disjunct is *valid* if it holds on the other too, and a *cut* otherwise. The
//! candidate for the union is made of constraints that hold on both: the valid ones, and cuts that
//! have been *wrapped*, turned about a ridge until they hold (Verdoolaege, "Integer set
//! coalescing", 2015). It is the union exactly if none of its points violates a cut of each. That
//! is tested over the integers, so the choice of candidate can only miss a merge, never make a
//! wrong one.

use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::conjunction::{Conjunction, Part, Parts, Verdict};
use crate::row::Row;
use crate::solve::{Point, Tableau};
use crate::{Budget, Int, Optimum, Result};

pub(crate) fn coalesce(parts: &[Part], budget: &Budget) -> Result<Parts> {
    if parts.len() <= 1 {
        return Ok(parts.into());
    }
    // No two of these merge.
    let mut settled: Vec<Piece> = Vec::with_capacity(parts.len());
    'parts: for part in parts {
        let Some(mut piece) = Piece::new(part.clone(), budget)? else { continue };
        let mut index = settled.len();
        while index > 0 {
            index -= 1;
            match merge(&mut settled[index], &mut piece, budget)? {
                Merge::Apart => {}
                Merge::First => continue 'parts,
                Merge::Second => drop(settled.remove(index)),
                Merge::Fused(union) => {
                    settled.remove(index);
                    let union =
                        union.irredundant(budget)?.expect("the union has the points of both");
                    piece = Piece::new(Arc::new(union), budget)?
                        .expect("the union has the points of both");
                    index = settled.len();
                }
            }
        }
        settled.push(piece);
    }
    Ok(settled.into_iter().map(|piece| piece.part).collect())
}

/// The outcome for a pair.
enum Merge {
    Apart,
    /// The first holds the second.
    First,
    /// The second holds the first.
    Second,
    Fused(Conjunction),
}

/// A disjunct with one of its points.
struct Piece {
    part: Part,
    point: Point,
    /// Built on first use.
    tableau: Option<Tableau>,
}

/// The constraints of one piece, sorted by whether they hold on another.
#[derive(Default)]
struct Sorted {
    valid: Vec<Row>,
    cuts: Vec<Row>,
}

fn merge(first: &mut Piece, second: &mut Piece, budget: &Budget) -> Result<Merge> {
    let (a, b) = (&first.part, &second.part);
    budget.charge_rows(a.n_rows())?;
    if !first.has_stride() && !second.has_stride() && a.is_obviously_beyond(b, &Int::ONE) {
        return Ok(Merge::Apart);
    }
    if b.is_obviously_within(a) {
        return Ok(Merge::First);
    }
    if a.is_obviously_within(b) {
        return Ok(Merge::Second);
    }
    let mut common = Conjunction::universe(a.n_vars);
    if a.n_locals == 0 && b.n_locals == 0 {
        return merge_aligned(first, second, common, budget);
    }
    // Projection distributes over union, so any common set of columns will do. The best is the one
    // in which equal divisions are one column, and each has its definition on both sides.
    let definitions = [a.definitions(), b.definitions()];
    let rows = if a.n_locals == b.n_locals
        && definitions[0].len() < a.n_locals
        && definitions[1].len() < b.n_locals
    {
        common.n_locals = a.n_locals;
        [Conjunction::clone(a), Conjunction::clone(b)]
    } else {
        [common.import(a, &definitions[0]), common.import(b, &definitions[1])]
    };
    let lift = |rows: &Conjunction| match common
        .with_rows(&rows.equalities, &rows.inequalities)
        .normalised()
    {
        Some(lifted) => Piece::new(Arc::new(lifted), budget),
        None => Ok(None),
    };
    match (lift(&rows[0])?, lift(&rows[1])?) {
        (Some(mut first), Some(mut second)) => {
            merge_aligned(&mut first, &mut second, common, budget)
        }
        _ => unreachable!("lifting keeps the points"),
    }
}

/// Merges two pieces over the same columns, which both satisfy `hull`.
fn merge_aligned(
    first: &mut Piece,
    second: &mut Piece,
    mut hull: Conjunction,
    budget: &Budget,
) -> Result<Merge> {
    let is_strided = first.has_stride() || second.has_stride();
    if !is_strided && (first.is_far_from(second, budget)? || second.is_far_from(first, budget)?) {
        return Ok(Merge::Apart);
    }
    let of_first = first.sorted_by(second, budget)?;
    if of_first.cuts.is_empty() {
        return Ok(Merge::First);
    }
    let of_second = second.sorted_by(first, budget)?;
    if of_second.cuts.is_empty() {
        return Ok(Merge::Second);
    }
    let cuts = [of_first.cuts, of_second.cuts];
    hull.inequalities.extend(of_first.valid.into_iter().chain(of_second.valid));
    if is_union(&mut hull, &cuts, budget)? {
        return Ok(Merge::Fused(hull));
    }
    let n_rows = hull.inequalities.len();
    let limit =
        first.part.rows().chain(second.part.rows()).map(Row::height).max().unwrap_or_default();
    for ridge in second.ridges(&cuts[0], budget)? {
        first.wrap(ridge, &cuts[1], &limit, &mut hull.inequalities, budget)?;
    }
    for ridge in first.ridges(&cuts[1], budget)? {
        second.wrap(ridge, &cuts[0], &limit, &mut hull.inequalities, budget)?;
    }
    let is_fused = hull.inequalities.len() > n_rows && is_union(&mut hull, &cuts, budget)?;
    Ok(if is_fused { Merge::Fused(hull) } else { Merge::Apart })
}

/// Whether every point of `hull` satisfies all the cuts of one piece or all those of the other.
fn is_union(hull: &mut Conjunction, cuts: &[Vec<Row>; 2], budget: &Budget) -> Result<bool> {
    hull.normalise().expect("the hull holds both pieces");
    for first in &cuts[0] {
        for second in &cuts[1] {
            if hull.admits_all(&[first.complement(), second.complement()], budget)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

impl Piece {
    fn new(part: Part, budget: &Budget) -> Result<Option<Self>> {
        Ok(part.sample(budget)?.map(|point| Self { part, point, tableau: None }))
    }

    /// Whether a local is in an equality, so that neighbouring points can be far apart.
    fn has_stride(&self) -> bool {
        self.part.equalities.iter().any(|row| row.last_column() >= Some(self.part.n_vars))
    }

    /// Whether the piece may have a point with `row ≥ 0`. It has none if the answer is no.
    fn may_meet(&mut self, row: &Row, budget: &Budget) -> Result<bool> {
        if !row.evaluate(&self.point).is_negative() {
            return Ok(true);
        }
        let row = self.part.reduce_inequality(row);
        match self.part.verdict_on_reduced(&row) {
            Verdict::Never => Ok(false),
            Verdict::Always => Ok(true),
            Verdict::Unknown if self.part.n_locals > 0 => self.part.admits(&row, budget),
            Verdict::Unknown => {
                let tableau = match &mut self.tableau {
                    Some(tableau) => tableau,
                    vacant => vacant.insert(Tableau::from_inequalities(
                        self.part.n_vars,
                        &self.part.inequalities,
                        budget,
                    )?),
                };
                tableau.admits(&row, budget)
            }
        }
    }

    /// Whether `other` misses one of the constraints by two or more.
    fn is_far_from(&self, other: &mut Self, budget: &Budget) -> Result<bool> {
        for row in self.part.half_spaces() {
            if !other.may_meet(&row.plus_constant(&Int::ONE), budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn sorted_by(&self, other: &mut Self, budget: &Budget) -> Result<Sorted> {
        let mut sorted = Sorted::default();
        for row in self.part.half_spaces() {
            if other.may_meet(&row.complement(), budget)? {
                &mut sorted.cuts
            } else {
                &mut sorted.valid
            }
            .push(row);
        }
        Ok(sorted)
    }

    /// The `cuts` of another piece, each relaxed by one, that hold on this piece and are worth
    /// wrapping around: all of them if all hold, and else those in whose boundary the piece lies.
    fn ridges(&mut self, cuts: &[Row], budget: &Budget) -> Result<Vec<Row>> {
        let (mut holding, mut touching) = (Vec::new(), Vec::new());
        for cut in cuts {
            let ridge = cut.clone().plus_constant(&Int::ONE);
            if !self.may_meet(&ridge.complement(), budget)? {
                if !self.may_meet(cut, budget)? {
                    touching.push(ridge.clone());
                }
                holding.push(ridge);
            }
        }
        Ok(if holding.len() == cuts.len() { holding } else { touching })
    }

    /// Adds to `rows` the `ridge`, which is positive on this piece and not negative on the other,
    /// and each of the other's `cuts` plus the least multiple of the ridge that makes it hold here.
    /// Results with a coefficient above `limit` are left out.
    ///
    /// The multiple is the greatest value of `−cut / ridge`, a linear program on the cone over the
    /// piece, cut at `ridge = 1`.
    fn wrap(
        &self,
        ridge: Row,
        cuts: &[Row],
        limit: &Int,
        rows: &mut Vec<Row>,
        budget: &Budget,
    ) -> Result<()> {
        let scale = self.part.n_columns();
        let homogeneous = |row: &Row| {
            let mut row = row.clone();
            row.set(scale, &row.constant());
            row.set_constant(Int::ZERO);
            row
        };
        let mut cone = Tableau::new(scale + 1);
        cone.add_equality(&homogeneous(&ridge).plus_constant(&Int::MINUS_ONE), budget)?;
        self.part
            .equalities
            .iter()
            .try_for_each(|row| cone.add_equality(&homogeneous(row), budget))?;
        cone.add_inequality(&Row::unit(scale), budget)?;
        self.part
            .inequalities
            .iter()
            .try_for_each(|row| cone.add_inequality(&homogeneous(row), budget))?;
        for cut in cuts {
            if let Optimum::Bounded(least) = cone.minimum(&homogeneous(cut), budget)?
                && !least.numer().is_positive()
            {
                let mut wrapped = cut.clone();
                wrapped.combine(least.denom(), &-least.numer(), &ridge);
                wrapped.tighten();
                if wrapped.height() <= *limit {
                    rows.push(wrapped);
                }
            }
        }
        rows.push(ridge);
        Ok(())
    }
}
