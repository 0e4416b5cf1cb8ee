//! Guessing an integer point.
//!
//! The search starts from the origin, moved into the bounds of each single column, and repairs one
//! violated inequality after another by moving a column as little as it takes. A column only ever
//! moves one way. On the loop nests that compilers ask about, where most inequalities bound one
//! column by others, this is the least fixed point and is reached in a round or two. Failure proves
//! nothing.

use smallvec::{SmallVec, smallvec};

use crate::conjunction::Conjunction;
use crate::int::floor_quotient;
use crate::row::{Mask, Row, mask_of};

/// A point whose coordinates are machine integers.
pub(crate) type Guess = SmallVec<[i64; 32]>;

/// The passes over the inequalities after which the search gives up.
const MAX_ROUNDS: usize = 6;

/// A point of `part` at which none of `extra`, which mention no pivot, is negative.
pub(crate) fn find(part: &Conjunction, extra: &[Row]) -> Option<Guess> {
    let mut point = repair(&part.inequalities, extra, part.n_columns())?;
    solve_pivots(&part.equalities, &mut point)?;
    Some(point)
}

/// Gives the pivots of `equalities`, which are in normal form, their values, if these are integers.
pub(crate) fn solve_pivots(equalities: &[Row], point: &mut [i64]) -> Option<()> {
    for row in equalities {
        let pivot = row.last_column()?;
        point[pivot] = 0;
        let (rest, factor) = (row.evaluate_small(point)?, row.get(pivot).to_i128()?);
        let value = if factor == 1 { -rest } else { floor_quotient(-rest, factor) };
        (factor == 1 || value.checked_mul(factor)? == -rest).then_some(())?;
        point[pivot] = value.try_into().ok()?;
    }
    Some(())
}

/// A point of `n_columns` coordinates at which no row of the two lists is negative.
pub(crate) fn repair(rows: &[Row], extra: &[Row], n_columns: usize) -> Option<Guess> {
    let mut point: Guess = smallvec![0; n_columns];
    let mut limits: SmallVec<[[i64; 2]; 32]> = smallvec![[-i64::MAX, i64::MAX]; n_columns];
    let mut walk = Walk { point: &mut point, limits: &mut limits, raised: 0, lowered: 0 };
    let mut coupled: SmallVec<[&Row; 48]> = SmallVec::new();
    for row in extra.iter().chain(rows) {
        match row.only_column().filter(|&column| row.is_unit(column)) {
            Some(column) => walk.limit(column, row)?,
            None => coupled.push(row),
        }
    }
    // The columns that have moved since the rows were last checked.
    let mut stale = Mask::MAX;
    for round in 0..MAX_ROUNDS {
        let mut moved = 0;
        for row in coupled.iter().filter(|row| round == 0 || row.support() & stale != 0) {
            let value = row.evaluate_small(walk.point)?;
            if value < 0 {
                moved |= walk.raise(row, -value)?;
            }
        }
        if moved == 0 {
            return Some(point);
        }
        stale = Mask::MAX;
    }
    None
}

struct Walk<'a> {
    point: &'a mut [i64],
    /// The least and the greatest value of each column.
    limits: &'a mut [[i64; 2]],
    raised: Mask,
    lowered: Mask,
}

impl Walk<'_> {
    /// Takes in the bound `±x[column] + c ≥ 0`.
    #[inline]
    fn limit(&mut self, column: usize, row: &Row) -> Option<()> {
        let constant = row.constant().to_i128()?;
        let bound =
            i64::try_from(constant.min(i64::MAX.into())).ok().filter(|&bound| bound > i64::MIN)?;
        let [least, greatest] = &mut self.limits[column];
        if row.positive() != 0 {
            *least = (*least).max(-bound);
        } else {
            *greatest = (*greatest).min(bound);
        }
        (least <= greatest).then(|| self.point[column] = 0.max(*least).min(*greatest))
    }

    /// Increases `row` by at least `deficit`, and returns the columns that moved. It prefers raising
    /// a column to lowering one, and early columns, which are the parameters.
    fn raise(&mut self, row: &Row, mut deficit: i128) -> Option<Mask> {
        let mut moved = 0;
        for (sign, barred) in [(1, self.lowered), (-1, self.raised)] {
            let candidates = if sign > 0 { row.positive() } else { row.negative() } & !barred;
            if candidates == 0 {
                continue;
            }
            for column in row.columns().filter(|&column| candidates & mask_of(column) != 0) {
                let slope = i128::from(row.get(column).to_i64()?) * sign;
                let position = i128::from(self.point[column]);
                let room =
                    (i128::from(self.limits[column][usize::from(sign > 0)]) - position) * sign;
                if slope <= 0 || room == 0 {
                    continue;
                }
                let step =
                    room.min(if slope == 1 { deficit } else { -floor_quotient(-deficit, slope) });
                self.point[column] = (position + sign * step) as i64;
                *(if sign > 0 { &mut self.raised } else { &mut self.lowered }) |= mask_of(column);
                moved |= mask_of(column);
                deficit -= step.checked_mul(slope)?;
                if deficit <= 0 {
                    return Some(moved);
                }
            }
        }
        None
    }
}
