//! Hulls whose facets are parallel to constraints of the disjuncts.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::difference::without_empty;
use super::{affine_hull, detect_equalities};
use crate::conjunction::{Conjunction, Part, Parts, Verdict};
use crate::lexopt::explicit;
use crate::row::Row;
use crate::solve::Tableau;
use crate::{Budget, Int, Optimum, Result};

/// At most one disjunct: each constraint of `parts` or of their rational shadows on the visible
/// columns, and each bound on a division, moved until it holds on all and touches one.
pub(crate) fn simple_hull(parts: &[Part], budget: &Budget) -> Result<Parts> {
    hull(parts, true, budget)
}

/// At most one disjunct: the constraints of `parts` that hold on all.
pub(crate) fn unshifted_simple_hull(parts: &[Part], budget: &Budget) -> Result<Parts> {
    hull(parts, false, budget)
}

fn hull(parts: &[Part], may_shift: bool, budget: &Budget) -> Result<Parts> {
    if parts.len() <= 1 {
        return Ok(parts.into());
    }
    // A hidden equality changes the directions of the rows that it is substituted in.
    let occupied =
        if may_shift { detect_equalities(parts, budget)? } else { without_empty(parts, budget)? };
    if occupied.len() <= 1 {
        return Ok(occupied);
    }
    // All disjuncts over the same columns, in which every local has its definition.
    let mut hull = Conjunction::universe(parts[0].n_vars);
    let simpler =
        occupied.iter().map(|part| part.with_fewer_locals().map_or_else(|| part.clone(), Arc::new));
    let pieces = explicit(&simpler.collect::<Parts>(), budget)?;
    let mut guides = Vec::new();
    if may_shift {
        for part in occupied.iter().filter_map(|part| part.with_windows_rounded()) {
            guides.extend(part.without_locals(budget)?);
        }
        let forms = parts.iter().chain(pieces.iter().map(|piece| &piece.part));
        for part in forms.filter(|part| part.n_locals > 0) {
            guides.extend(part.without_locals(budget)?);
        }
    }
    let pieces: Vec<Conjunction> =
        pieces.iter().map(|piece| hull.import(&piece.part, &piece.definitions)).collect();
    let whole = match occupied.iter().any(|part| part.n_locals > 0) {
        true => lifted(&hull, &pieces, budget)?,
        false => occupied,
    };
    let mut tableaus = alloc::vec![None; whole.len()];
    let mut tried: Vec<Row> = Vec::new();
    let axes = hull.locals().filter(|_| may_shift).map(Row::unit);
    let rows = pieces.iter().chain(&guides).flat_map(Conjunction::half_spaces);
    for row in rows.chain(axes.flat_map(|axis| [axis.negated(), axis])) {
        if tried.iter().any(|other| other.is_parallel(&row) && (may_shift || *other == row)) {
            continue;
        }
        tried.push(row.clone());
        match least_value(&whole, &mut tableaus, &row, budget)? {
            Some(least) if may_shift => hull.inequalities.push(row.plus_constant(&-least)),
            Some(least) if !least.is_negative() => hull.inequalities.push(row),
            _ => {}
        }
    }
    for flat in affine_hull(&whole, budget)? {
        hull.equalities.extend_from_slice(&flat.equalities);
    }
    let Some(hull) = hull.simplified() else { return Ok(Parts::new()) };
    Ok(hull.irredundant(budget)?.into_iter().map(Arc::new).collect())
}

/// The `pieces` that have points, with the divisions of `common` as visible columns.
fn lifted(common: &Conjunction, pieces: &[Conjunction], budget: &Budget) -> Result<Parts> {
    let open = Conjunction { n_vars: common.n_columns(), n_locals: 0, ..common.clone() };
    let lift = |piece: &Conjunction| open.with_rows(&piece.equalities, &piece.inequalities);
    let lifted = pieces.iter().filter_map(|piece| lift(piece).normalised());
    without_empty(&lifted.map(Arc::new).collect::<Parts>(), budget)
}

/// The least value of `row` at an integer point of `pieces`, if there is one. Each piece has a
/// place in `tableaus`, which is filled on first use.
fn least_value(
    pieces: &[Part],
    tableaus: &mut [Option<Tableau>],
    row: &Row,
    budget: &Budget,
) -> Result<Option<Int>> {
    budget.charge_rows(pieces.len())?;
    if pieces.iter().any(|piece| piece.falls_along_an_axis(row)) {
        return Ok(None);
    }
    // The row mostly touches the piece that it comes from, which spares the search there.
    let holds = |piece: &Part| piece.verdict(row) == Verdict::Always;
    let is_touched = pieces.iter().any(|piece| {
        holds(piece) && piece.obviously_admits(&[piece.reduce_inequality(&row.negated())])
    });
    let mut relaxed = Vec::new();
    for (piece, tableau) in pieces.iter().zip(tableaus) {
        if is_touched && holds(piece) {
            continue;
        }
        let tableau = match tableau {
            Some(tableau) => tableau,
            None => tableau.insert(Tableau::of(piece, budget)?),
        };
        match tableau.minimum(row, budget)? {
            Optimum::Bounded(least) => relaxed.push((least.ceil().to_integer(), piece)),
            Optimum::Unbounded => return Ok(None),
            Optimum::Empty => {}
        }
    }
    // Only the pieces whose rational minimum is below the best so far need an integer search.
    relaxed.sort_by(|a, b| a.0.cmp(&b.0));
    let mut best = is_touched.then_some(Int::ZERO);
    for (bound, piece) in relaxed {
        if best.as_ref().is_some_and(|best| *best <= bound) {
            break;
        }
        let least = match piece.admits(&row.negated().plus_constant(&bound), budget)? {
            true => Some(bound),
            false => Conjunction::clone(piece).into_minimum(row.clone(), budget)?.bounded(),
        };
        best = best.into_iter().chain(least).min();
    }
    Ok(best)
}

impl Conjunction {
    /// The same points with further rows, if there are any to add: `X + c ≥ 0` for each row
    /// `g·X ± w` in which a window confines `w` to at most `g` values.
    fn with_windows_rounded(&self) -> Option<Self> {
        let mut rounded = Vec::new();
        let is_steep = |row: &&Row| row.columns().any(|column| !row.is_unit(column));
        let mut steep = self.inequalities.iter().filter(is_steep).peekable();
        steep.peek()?;
        let windows = self.windows_from(0);
        for row in steep {
            for window in windows.iter().filter(|w| w.row.support() & !row.support() == 0) {
                let mut sum = row.clone();
                sum.add_multiple(&Int::ONE, window.row);
                let rests = [sum, row.minus(window.row).plus_constant(&window.width)];
                rounded.extend(rests.into_iter().filter(|rest| rest.content() > window.width));
            }
        }
        (!rounded.is_empty()).then(|| self.with_rows(&[], &rounded))?.normalised()
    }

    /// Whether `row` falls without end along a column that no inequality stops, given a point.
    fn falls_along_an_axis(&self, row: &Row) -> bool {
        let row = self.reduce_inequality(row);
        let is_stopped =
            |column| self.inequalities.iter().any(|bound| bound.sign(column) == row.sign(column));
        !row.columns().all(is_stopped)
    }
}
