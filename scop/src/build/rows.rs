//! Splitting flat offsets into rows, and what keeps a subscript within one row.

use alloc::{vec, vec::Vec};

use num_integer::Integer;

use super::{
    Builder, Result,
    body::Reference,
    bounds::{Extremes, Verdict},
    inputs::intern,
    polynomial::{Atom, Polynomial, cofactor},
    sets::{ScopeId, Scopes},
    symbols::{Derived, Formula},
};

/// A flat array is split into rows of a constant length from this length up, if that is provable.
const SHORTEST_ROW: i128 = 8;

/// From this length up it is split on an assumption. Less is more likely the hop of a window.
const SHORTEST_ASSUMED_ROW: i128 = 64;

/// The most row lengths that are tried for one dimension.
const MAX_CANDIDATES: usize = 6;

/// An inequality that keeps a subscript in its window, and is not known to hold.
pub(super) struct Need {
    pub slack: Polynomial,
    pub scope: ScopeId,
    /// For a bound from above, the row length that it has.
    pub size: Option<Polynomial>,
}

/// The offsets of all references as `outer · size + inner`.
pub(super) struct Split {
    pub size: Polynomial,
    pub outer: Vec<Polynomial>,
    pub inner: Vec<Polynomial>,
}

impl Builder<'_> {
    /// Splits the innermost dimension off `offsets`, if some row length fits them all.
    pub(super) fn split(
        &mut self,
        offsets: &[Polynomial],
        references: &[Reference],
        width: i128,
        may_fold: bool,
    ) -> Result<Option<(Split, Vec<Need>)>> {
        for mut split in candidates(offsets).into_iter().take(MAX_CANDIDATES) {
            let mut needs = self.window(&split.inner, references, &split.size, width)?;
            if needs.is_none() && width == 1 && self.carry(&mut split, references, may_fold)? {
                needs = self.window(&split.inner, references, &split.size, width)?;
            }
            let Some(needs) = needs else { continue };
            if needs.is_empty() && self.is_tiling(&split, references)? {
                continue;
            }
            let is_first_row = |scope| {
                references
                    .iter()
                    .zip(&split.outer)
                    .any(|(it, row)| it.scope == scope && row.is_zero())
            };
            // A loop along the first row, with a bound of its own, may well run over all rows.
            let is_doubtful = needs.iter().any(|need| {
                let is_shared = |other: &Need| {
                    !is_first_row(other.scope)
                        && (&other.slack - &need.slack).as_constant().is_some()
                };
                let in_rows = references
                    .iter()
                    .zip(&split.outer)
                    .any(|(it, row)| it.scope == need.scope && row.varies());
                is_first_row(need.scope) && !in_rows && !needs.iter().any(is_shared)
            });
            let is_short = split.size.as_constant().is_some_and(|size| size < SHORTEST_ASSUMED_ROW);
            if needs.is_empty() || !(is_doubtful || is_short) {
                return Ok(Some((split, needs)));
            }
        }
        Ok(None)
    }

    /// Whether the rows are tiles of a constant length, of which the parameters cut the last short.
    /// The box around whole tiles would reach past the array, into its neighbour.
    fn is_tiling(&mut self, split: &Split, references: &[Reference]) -> Result<bool> {
        if split.size.as_constant().is_none() {
            return Ok(false);
        }
        let scopes = references.iter().map(|reference| reference.scope);
        let extremes = self.ranges(split.inner.iter().zip(scopes))?;
        Ok(extremes.is_some_and(|it| it.highs.iter().any(|(_, high)| high.degree() > 0)))
    }

    /// Moves subscripts that leave `0 .. size` into the row before or after: wholly, or in pieces
    /// if they overhang by a constant. Returns whether that works for each.
    fn carry(
        &mut self,
        split: &mut Split,
        references: &[Reference],
        may_fold: bool,
    ) -> Result<bool> {
        let size = self.linearise(&split.size, Scopes::ROOT);
        for (position, reference) in references.iter().enumerate() {
            let inner = self.linearise(&split.inner[position], Scopes::ROOT);
            let Some((rows, rest)) =
                self.rows_to_carry(&inner, &size, reference.scope, may_fold)?
            else {
                return Ok(false);
            };
            split.outer[position] = &split.outer[position] + &rows;
            split.inner[position] = rest;
        }
        Ok(true)
    }

    /// `(rows, rest)` with `inner = rows · size + rest`, and `rest` plausibly in `0 .. size`.
    fn rows_to_carry(
        &mut self,
        inner: &Polynomial,
        size: &Polynomial,
        scope: ScopeId,
        may_fold: bool,
    ) -> Result<Option<(Polynomial, Polynomial)>> {
        if !self.is_reached(scope)? {
            return Ok(Some((0.into(), inner.clone())));
        }
        let Some(range) = self.range(inner, scope)? else { return Ok(None) };
        let may_fold = may_fold && size.degree() > 0 && !inner.is_dynamic();
        let below = range.low.as_constant().map(|_| &-inner + -1).filter(|_| may_fold);
        let above = (&range.high - size).as_constant().map(|_| inner - size).filter(|_| may_fold);
        let folds = [(-1, below), (1, above)].into_iter().filter(|fold| fold.1.is_some());
        for (rows, overhang) in [(0, None), (-1, None), (1, None)].into_iter().chain(folds) {
            let (mut rows, mut rest) = (Polynomial::from(rows), inner - &(size * rows));
            if let Some(condition) = overhang.map(Formula::NonNegative) {
                rows =
                    self.derive(Derived::Choice(condition.clone(), rows, 0.into()), Scopes::ROOT);
                rest = self.derive(Derived::Choice(condition, rest, inner.clone()), Scopes::ROOT);
            }
            let Some(extremes) = self.ranges([(&rest, scope)])? else { break };
            if self.needs(extremes, &Polynomial::default(), size, 1)?.is_some() {
                return Ok(Some((rows, rest)));
            }
        }
        Ok(None)
    }

    /// What keeps elements of `width` units at `subscripts` in one window of `size` units, if
    /// that is plausible.
    pub(super) fn window(
        &mut self,
        subscripts: &[Polynomial],
        references: &[Reference],
        size: &Polynomial,
        width: i128,
    ) -> Result<Option<Vec<Need>>> {
        let subscripts: Vec<_> =
            subscripts.iter().map(|it| self.linearise(it, Scopes::ROOT)).collect();
        let scopes = references.iter().map(|reference| reference.scope);
        let Some(extremes) = self.ranges(subscripts.iter().zip(scopes))? else { return Ok(None) };
        let (start, size) = (window_start(&extremes), self.linearise(size, Scopes::ROOT));
        self.needs(extremes, &start, &size, width)
    }

    fn needs(
        &mut self,
        extremes: Extremes,
        start: &Polynomial,
        size: &Polynomial,
        width: i128,
    ) -> Result<Option<Vec<Need>>> {
        let last = &(start + size) + -width;
        let lows = extremes.lows.into_iter().map(|(scope, low)| Need {
            slack: &low - start,
            scope,
            size: None,
        });
        let highs = extremes.highs.into_iter();
        let highs = highs.map(|(scope, high)| Need {
            slack: &last - &high,
            scope,
            size: Some(size.clone()),
        });
        let mut needs = Vec::new();
        for need in lows.chain(highs) {
            match self.verdict(&need.slack, need.scope, Some(size))? {
                Verdict::Always => {}
                Verdict::Sometimes => needs.push(need),
                Verdict::Never => return Ok(None),
            }
        }
        Ok(Some(needs))
    }
}

/// The least subscript where that is plain. Else zero, less any constant overhang, past the
/// parameters that all the lows share. Any choice is sound; a poor one fails the check.
fn window_start(extremes: &Extremes) -> Polynomial {
    let lows = || extremes.lows.iter().map(|(_, low)| low);
    let Some(first) = lows().next() else { return Polynomial::default() };
    let shared = first.filter(|atoms, coefficient| {
        matches!(atoms, [Atom::Parameter(_)])
            && lows().all(|low| low.coefficient(atoms) == coefficient)
    });
    let constants = lows().map(|low| (low - &shared).as_constant().unwrap_or(0));
    &shared + constants.min().unwrap_or(0)
}

/// The ways to divide `offsets` that leave affine remainders, the most promising first.
fn candidates(offsets: &[Polynomial]) -> Vec<Split> {
    let mut sizes = Vec::new();
    for offset in offsets {
        for size in offset.slopes().values().flat_map(|slope| row_lengths(slope, offsets)) {
            intern(&mut sizes, size);
        }
    }
    let divide = |size: Polynomial| {
        let parts = offsets.iter().map(|offset| offset.divide(&size));
        let (outer, inner): (Vec<_>, Vec<_>) = parts.collect::<Option<_>>()?;
        let is_useful = inner.iter().all(Polynomial::has_constant_slopes)
            && outer.iter().any(Polynomial::varies);
        is_useful.then_some(Split { size, outer, inner })
    };
    let mut splits: Vec<Split> = sizes.into_iter().filter_map(divide).collect();
    splits.sort_by_key(|split| {
        let n_counters = split.inner.iter().map(|inner| inner.varying_terms().count()).max();
        (split.size.degree(), n_counters, split.size.terms().count())
    });
    splits
}

/// The row lengths that a counter's coefficient suggests.
fn row_lengths(slope: &Polynomial, offsets: &[Polynomial]) -> Vec<Polynomial> {
    if let Some(constant) = slope.as_constant() {
        return if constant.abs() >= SHORTEST_ROW {
            vec![constant.abs().into()]
        } else {
            Vec::new()
        };
    }
    let mut lengths = Vec::new();
    // A walk along a diagonal adds a constant to the row length.
    for slope in [slope.clone(), slope + -slope.coefficient(&[])] {
        let Some(primitive) = slope.divide_exactly(&slope.content().into()) else { continue };
        let Some((leading, _)) = primitive.leading() else { continue };
        // `2·n·i` walks over every other row of length `n`, or over rows of length `2·n`.
        let multiples = offsets.iter().flat_map(Polynomial::terms);
        let multiples = multiples.filter(|(atoms, _)| cofactor(atoms, leading).is_some());
        let common =
            multiples.fold(slope.content(), |common, (_, coefficient)| common.gcd(&coefficient));
        for length in [common, slope.content(), -common].map(|factor| &primitive * factor) {
            if length.terms().any(|(atoms, coefficient)| !atoms.is_empty() && coefficient > 0) {
                lengths.push(length);
            }
        }
    }
    lengths
}
