//! Lexicographic minima by projection.
//!
//! Eliminating the unknowns from the last to the first gives each a *level*: its bounds in terms of
//! the earlier ones. Going forwards again, each unknown takes the greatest of its lower bounds.
//! That is the minimum of a relaxation, so it is the minimum itself if it satisfies the upper
//! bounds too. At a level whose shadow is exact it does; at any other that is checked.

use alloc::vec::Vec;

use super::Solution;
use super::context::Context;
use super::problem::Problem;
use crate::conjunction::merge_parallel;
use crate::conjunction::shadow::Bounds;
use crate::row::Row;
use crate::{Budget, Error, Int, Result};

/// The most rows that projection may add before pivoting is the cheaper way.
const MAX_GROWTH: usize = 64;

struct Level {
    /// The bounds of which the unknown takes the tightest. A local may take an upper bound.
    near: Vec<Row>,
    far: Vec<Row>,
    is_exact: bool,
}

/// A context, with the values that the leading unknowns have on it.
type Branch = (Context, Vec<Row>);

impl Problem {
    /// The solutions, or `None` if this method does not find them.
    pub fn solve_by_levels(&self, budget: &Budget) -> Result<Option<Vec<Solution>>> {
        let Some((mut levels, shadow)) = self.project(budget)? else { return Ok(None) };
        let Some(context) = self.context_with(shadow.into_iter(), budget)? else {
            return Ok(Some(Vec::new()));
        };
        // The last locals need no value if it is sure that they have one.
        while levels.last().is_some_and(|level| level.is_exact)
            && !self.is_output(self.unknowns[levels.len() - 1])
        {
            levels.pop();
        }
        let mut solutions = Vec::new();
        let mut open: Vec<Branch> = alloc::vec![(context, Vec::with_capacity(levels.len()))];
        while let Some((context, values)) = open.pop() {
            let depth = values.len();
            let Some(level) = levels.get(depth) else {
                solutions.push(self.solution(context, &values));
                continue;
            };
            let column = self.unknowns[depth];
            if level.near.is_empty() && self.is_output(column) {
                let is_certain = levels[depth..].iter().all(|level| level.is_exact);
                return if is_certain { Err(Error::Unbounded) } else { Ok(None) };
            }
            let bounds = level.near.iter().map(|row| self.at(row, &values)).collect();
            'branches: for (mut context, value) in tightest(context, bounds, column, budget)? {
                let mut values = values.clone();
                values.push(value);
                for row in level.far.iter().filter(|_| !level.is_exact) {
                    let condition = self.at(row, &values);
                    if context.set.implies(&condition, budget)? {
                        continue;
                    }
                    // Other values of the earlier unknowns might leave room.
                    if level
                        .near
                        .iter()
                        .chain([row])
                        .any(|row| row.involves_any(self.span.start..column))
                    {
                        return Ok(None);
                    }
                    if !context.try_assume(condition, budget)? {
                        continue 'branches;
                    }
                }
                open.push((context, values));
            }
        }
        Ok(Some(solutions))
    }

    /// The levels, and what is left of the rows, unless they grow too many.
    fn project(&self, budget: &Budget) -> Result<Option<(Vec<Level>, Vec<Row>)>> {
        let mut rows = self.rows.clone();
        let mut levels = Vec::with_capacity(self.unknowns.len());
        for &column in self.unknowns.iter().rev() {
            budget.charge_rows(rows.len())?;
            let bounds = Bounds::of(&rows, column);
            if rows.len().saturating_add_signed(bounds.growth()) > self.rows.len() + MAX_GROWTH {
                return Ok(None);
            }
            let (mut near, mut far): (Vec<Row>, Vec<Row>) =
                bounds.to_rows(&rows).into_iter().partition(|row| row.sign(column) > 0);
            if !self.is_output(column)
                && !far.is_empty()
                && (near.is_empty() || far.len() < near.len())
            {
                core::mem::swap(&mut near, &mut far);
            }
            levels.push(Level { near, far, is_exact: bounds.is_exact(&rows) });
            bounds.eliminate(&mut rows);
            let mut equalities = Vec::new();
            if merge_parallel(&mut rows, &mut equalities).is_none() {
                return Ok(Some((Vec::new(), alloc::vec![Row::from_constant(Int::MINUS_ONE)])));
            }
            rows.extend(equalities.into_iter().flat_map(|row| [row.negated(), row]));
        }
        levels.reverse();
        Ok(Some((levels, rows)))
    }
}

/// Splits `context` by which of `bounds` on `column`, all on one side, is the tightest, and gives
/// the value of that bound on each part. With no bound the value is zero.
fn tightest(
    mut context: Context,
    bounds: Vec<Row>,
    column: usize,
    budget: &Budget,
) -> Result<Vec<(Context, Row)>> {
    let sign = bounds.first().map_or(1, |row| row.sign(column));
    // `a·x + f ≥ 0` gives `±x ≥ −⌊f / |a|⌋`.
    let limit = |mut row: Row| {
        let slope = row.take(column).abs();
        context.floor(row, slope).negated()
    };
    let mut limits: Vec<Row> = bounds.into_iter().map(limit).collect();
    // A tie goes to the earlier limit, which should be the simpler.
    limits.sort_by_key(Row::support);
    // How far the limit `index` is beyond each other one, less one for those before `first_tie`.
    let leads = |limits: &[Row], index: usize, first_tie: usize| -> Vec<Row> {
        let others = limits.iter().enumerate().filter(|other| other.0 != index);
        others
            .map(|(other, row)| {
                limits[index].minus(row).plus_constant(&-Int::from(u8::from(other < first_tie)))
            })
            .collect()
    };
    for index in (0..limits.len()).rev() {
        if limits.len() > 1
            && !context.set.admits_all(&leads(&limits, index, usize::MAX), budget)?
        {
            limits.remove(index);
        }
    }
    let value = |limit: &Row| if sign > 0 { limit.clone() } else { limit.negated() };
    if limits.len() <= 1 {
        return Ok(alloc::vec![(context, limits.first().map_or(Row::ZERO, value))]);
    }
    let branch = |(index, limit)| {
        let mut context = context.clone();
        context.assume(leads(&limits, index, index));
        (context, value(limit))
    };
    Ok(limits.iter().enumerate().map(branch).collect())
}
