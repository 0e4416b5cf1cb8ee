//! Dropping the terms of an inequality that are too small to matter.
//!
//! Let a row be `g·X + R`, where the bounds of single columns confine `R` to one interval
//! `[g·k, g·k + g)`. Then the row is not negative exactly where `X + k` is not. This undoes the
//! coupling that tiling leaves between a point loop and the loops around it: with `0 ≤ i ≤ 15`,
//! `16t + i ≥ 0` is just `t ≥ 0`.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::Conjunction;
use crate::Int;
use crate::row::Row;

/// The least and the greatest value that unit rows allow each column.
pub(crate) struct Ranges(Vec<[Option<Int>; 2]>);

impl Ranges {
    pub fn of(rows: &[Row], n_columns: usize) -> Self {
        let mut ranges = alloc::vec![[None, None]; n_columns];
        for row in rows {
            match row.only_column().filter(|&column| row.is_unit(column)) {
                Some(column) if row.positive() != 0 => ranges[column][0] = Some(-row.constant()),
                Some(column) => ranges[column][1] = Some(row.constant()),
                None => {}
            }
        }
        Self(ranges)
    }

    /// The greatest value of `column` less its least, if it has both.
    pub fn width(&self, column: usize) -> Option<Int> {
        let [least, greatest] = &self.0[column];
        Some(greatest.as_ref()? - least.as_ref()?)
    }

    /// `row` with its terms below some magnitude rounded away, if they can be.
    fn rounded(&self, row: &Row) -> Option<Row> {
        let mut terms: SmallVec<[(usize, Int); 8]> = row.terms().collect();
        terms.sort_by_key(|term| term.1.abs());
        let (mut least, mut spread) = (row.constant(), Int::ZERO);
        for (index, (column, factor)) in terms[..terms.len() - 1].iter().enumerate() {
            spread += self.width(*column)? * factor.abs();
            least += self.0[*column][usize::from(factor.is_negative())].as_ref()? * factor;
            let large = &terms[index + 1..];
            let common = large.iter().fold(Int::ZERO, |common, term| common.gcd(&term.1));
            if least.mod_floor(&common) + &spread < common {
                let mut rounded = Row::from_terms(large.iter().cloned(), least);
                rounded.tighten();
                return Some(rounded);
            }
        }
        None
    }
}

/// Rounds each of the inequalities `rows` that can be, and tells whether there was one.
pub(crate) fn round_off(rows: &mut [Row], n_columns: usize) -> bool {
    let singles = rows.iter().filter(|row| row.support().is_power_of_two());
    let (below, above) =
        singles.fold((0, 0), |sides, row| (sides.0 | row.positive(), sides.1 | row.negative()));
    let is_candidate = |row: &Row| {
        row.support() & below & above != 0 && row.columns().any(|column| !row.is_unit(column))
    };
    if !rows.iter().any(is_candidate) {
        return false;
    }
    let ranges = Ranges::of(rows, n_columns);
    let mut has_changed = false;
    for row in rows.iter_mut().filter(|row| is_candidate(row)) {
        if let Some(rounded) = ranges.rounded(row) {
            (*row, has_changed) = (rounded, true);
        }
    }
    has_changed
}

impl Conjunction {
    /// The same points with fewer locals, if exact elimination finds some to be needless, perhaps
    /// after rounding. Known locals stay known.
    pub fn with_fewer_locals(&self) -> Option<Self> {
        let mut rounded = (self.n_locals > 0).then(|| self.clone())?;
        round_off(&mut rounded.inequalities, self.n_columns());
        let fewer = rounded.simplified().filter(|rounded| rounded.n_locals < self.n_locals)?;
        (fewer.has_known_locals() || !self.has_known_locals()).then_some(fewer)
    }
}
