//! Guessing an integer point.
//!
//! The search starts from the origin and repairs one violated inequality after another by moving a
//! column as little as it takes. A column only ever moves one way. On the loop nests that compilers
//! ask about, where most inequalities bound one column by others, this is the least fixed point and
//! is reached in a round or two. Failure proves nothing.

use smallvec::{SmallVec, smallvec};

use crate::int::floor_quotient;
use crate::row::{Mask, Row, SHARED_BIT, bits, mask_of};

/// The passes over the inequalities after which a search gives up.
const HASTY_ROUNDS: usize = 4;
const CAREFUL_ROUNDS: usize = 12;

/// Moves `point` from the origin to where no row of the two lists is negative, by always raising
/// the first column that helps. The early columns are the parameters, which mostly bound the others.
#[inline]
pub(super) fn hasty(rows: &[Row], extra: &[Row], point: &mut [i64]) -> Option<()> {
    let (mut raised, mut lowered): (Mask, Mask) = (0, 0);
    for _ in 0..HASTY_ROUNDS {
        // The columns whose fall, and whose rise, can violate a row that has been visited.
        let (mut floored, mut capped, mut is_settled): (Mask, Mask, bool) = (0, 0, true);
        for list in [extra, rows] {
            for row in list {
                let value = row.evaluate_small(point, raised | lowered)?;
                if value < 0 {
                    let (up, down) = (row.positive() & !lowered, row.negative() & !raised);
                    let column = bits(if up != 0 { up } else { down })
                        .next()
                        .filter(|&bit| bit < SHARED_BIT)?;
                    let slope = row.get(column).to_i64()?;
                    let step = i64::try_from(steps_to_cover(-value, slope)).ok()?;
                    point[column] = point[column].checked_add(step * slope.signum())?;
                    let (moved, threatened) =
                        if up != 0 { (&mut raised, capped) } else { (&mut lowered, floored) };
                    *moved |= mask_of(column);
                    is_settled &= threatened & mask_of(column) == 0;
                }
                floored |= row.positive();
                capped |= row.negative();
            }
        }
        if is_settled {
            return Some(());
        }
    }
    None
}

/// Like `hasty`, but keeps each column within its own bounds, prefers fine steps to coarse ones,
/// and makes `equalities` zero too. It starts afresh, whatever `point` is.
pub(super) fn careful<'a>(
    equalities: impl Iterator<Item = &'a Row>,
    rows: impl Iterator<Item = &'a Row>,
    point: &mut [i64],
) -> Option<()> {
    point.fill(0);
    let mut limits: SmallVec<[[i64; 2]; 32]> = smallvec![[-i64::MAX, i64::MAX]; point.len()];
    let mut walk = Walk { point, limits: &mut limits, moved: [0; 2] };
    let mut coupled: SmallVec<[(&Row, bool); 48]> = SmallVec::new();
    for row in rows {
        match row.only_column().filter(|&column| row.is_unit(column)) {
            Some(column) => walk.limit(column, row)?,
            None => coupled.push((row, false)),
        }
    }
    coupled.extend(equalities.map(|row| (row, true)));
    let mut stale = None;
    for _ in 0..CAREFUL_ROUNDS.min(coupled.len() + 2) {
        let mut moved = 0;
        for &(row, is_equality) in &coupled {
            if stale.is_none_or(|stale: Mask| row.support() & (stale | moved) != 0) {
                let value = row.evaluate_small(walk.point, Mask::MAX)?;
                if value < 0 || is_equality && value > 0 {
                    moved |= walk.cover(row, value)?;
                }
            }
        }
        if moved == 0 {
            return Some(());
        }
        stale = Some(moved);
    }
    None
}

/// Gives the pivot of `equality` its value, if that is an integer.
#[inline]
pub(super) fn solve_pivot(equality: &Row, point: &mut [i64]) -> Option<()> {
    let pivot = equality.last_column()?;
    point[pivot] = 0;
    let (rest, factor) =
        (equality.evaluate_small(point, Mask::MAX)?, equality.get(pivot).to_i128()?);
    let value = if factor == 1 { -rest } else { floor_quotient(-rest, factor) };
    (factor == 1 || value.checked_mul(factor)? == -rest).then_some(())?;
    point[pivot] = value.try_into().ok()?;
    Some(())
}

/// `⌈deficit / |slope|⌉`.
#[inline]
fn steps_to_cover(deficit: i128, slope: i64) -> i128 {
    if slope.unsigned_abs() == 1 {
        deficit
    } else {
        -floor_quotient(-deficit, slope.unsigned_abs().into())
    }
}

struct Walk<'a> {
    point: &'a mut [i64],
    /// The least and the greatest value of each column.
    limits: &'a mut [[i64; 2]],
    /// The columns that have been lowered, and those that have been raised.
    moved: [Mask; 2],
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

    /// Takes `row` from `value` to zero or just beyond, and returns the columns that moved.
    fn cover(&mut self, row: &Row, value: i128) -> Option<Mask> {
        let (mut deficit, mut moved) = (value.abs(), 0);
        while deficit > 0 {
            // Raising comes before lowering, then a move that suffices, then a gentle slope.
            let mut best: Option<((bool, bool, u64), usize, i128)> = None;
            for (column, slope) in row.terms() {
                let slope = slope.to_i64()?;
                let is_rise = (slope > 0) == (value < 0);
                let room = i128::from(
                    self.limits[column][usize::from(is_rise)].abs_diff(self.point[column]),
                );
                if room > 0 && self.moved[usize::from(!is_rise)] & mask_of(column) == 0 {
                    let needed = steps_to_cover(deficit, slope);
                    let rank = (!is_rise, room < needed, slope.unsigned_abs());
                    if best.is_none_or(|best| rank < best.0) {
                        best = Some((rank, column, needed.min(room)));
                    }
                }
            }
            let ((is_fall, _, slope), column, step) = best?;
            self.point[column] =
                (i128::from(self.point[column]) + if is_fall { -step } else { step }) as i64;
            self.moved[usize::from(!is_fall)] |= mask_of(column);
            moved |= mask_of(column);
            deficit -= step.checked_mul(slope.into())?;
        }
        Some(moved)
    }
}
