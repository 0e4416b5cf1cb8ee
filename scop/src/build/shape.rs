//! One shape for each array.
//!
//! Let the subscripts `x₀ … xₙ` have strides with `sₖ₋₁ = sₖ · sizeₖ`. If each inner `xₖ` stays in
//! one window of `|sizeₖ|` consecutive integers, different subscripts have different addresses.
//! That is all the model needs, and it is assumed where it cannot be proved.
//!
//! A declared shape is kept if it passes. Otherwise the offsets are delinearised, after Grosser,
//! Ramanujam, Pouchet, Sadayappan and Pop (ICS 2015): the counters' coefficients in all accesses
//! suggest a row length, each offset is divided by it, and the quotients are split in turn.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use num_integer::Integer;

use super::{
    Builder, Result,
    body::{ArrayKey, Reference},
    bounds::{Extremes, Verdict},
    inputs::intern,
    polynomial::{Atom, Polynomial, cofactor},
    sets::{ScopeId, Scopes},
    symbols::{Derived, Formula},
};
use crate::{AccessKind, Reason};

/// A flat array is split into rows of a constant length from this length up, if that is provable.
const SHORTEST_ROW: i128 = 8;

/// From this length up it is split on an assumption. Less is more likely the hop of a window.
const SHORTEST_ASSUMED_ROW: i128 = 64;

/// The most row lengths that are tried for one dimension.
const MAX_CANDIDATES: usize = 6;

/// An array with its shape.
pub(super) struct Shaped {
    pub key: ArrayKey,
    pub is_written: bool,
    pub references: Vec<Reference>,
    /// Outermost first.
    pub dimensions: Vec<Dimension>,
    /// The bytes from the member's first element to the one whose subscripts are zero.
    pub offset: Polynomial,
}

pub(super) struct Dimension {
    pub stride: Polynomial,
    /// Whether the stride may be negative when the array is touched.
    pub may_descend: bool,
    /// One for each reference.
    pub subscripts: Vec<Polynomial>,
}

/// An inequality that keeps a subscript in its window, and is not known to hold.
struct Need {
    slack: Polynomial,
    scope: ScopeId,
    /// For a bound from above, the row length that it has.
    size: Option<Polynomial>,
}

/// The offsets of all references as `outer · size + inner`.
struct Split {
    size: Polynomial,
    outer: Vec<Polynomial>,
    inner: Vec<Polynomial>,
}

impl Builder<'_> {
    /// The arrays, in the order of their first accesses.
    pub(super) fn shape_arrays(&mut self) -> Result<Vec<Shaped>> {
        let (mut keys, mut groups) = (Vec::new(), Vec::new());
        for access in self.drafts.iter().flat_map(|draft| &draft.accesses) {
            let index = intern(&mut keys, access.reference.array);
            groups.resize(keys.len(), (false, Vec::new()));
            groups[index].0 |= matches!(access.kind, AccessKind::MustWrite | AccessKind::MayWrite);
            groups[index].1.push(access.reference.clone());
        }
        let shape = |(key, (is_written, references)): (ArrayKey, (bool, Vec<Reference>))| {
            let mut dimensions = match self.declared_shape(&references)? {
                Some(dimensions) => dimensions,
                None => self.flat_shape(&references)?.ok_or_else(|| {
                    Reason::Shape(self.base_name(key.base).into()).at(references[0].span)
                })?,
            };
            // A subscript that is the same everywhere tells no elements apart.
            let mut offset = Polynomial::default();
            dimensions.retain(|Dimension { stride, subscripts, .. }| {
                let is_fixed = subscripts.iter().all(|it| !it.varies() && *it == subscripts[0]);
                if is_fixed {
                    offset = &offset + &(stride * &subscripts[0]);
                }
                !is_fixed
            });
            Ok(Shaped { key, is_written, references, dimensions, offset })
        };
        keys.into_iter().zip(groups).map(shape).collect()
    }

    fn declared_shape(&mut self, references: &[Reference]) -> Result<Option<Vec<Dimension>>> {
        let subscripts = || references.iter().flat_map(|reference| &reference.subscripts);
        let mut strides: Vec<&Polynomial> = subscripts().map(|(stride, _)| stride).collect();
        strides.sort_by_key(|stride| (stride.degree(), stride.leading().map(|it| it.1), *stride));
        strides.dedup();
        let element = i128::from(references[0].array.element.bytes());
        let is_usable = strides.len() > 1
            && strides[0].as_constant().is_some_and(|stride| stride >= element)
            && subscripts().all(|(_, index)| index.has_constant_slopes());
        if !is_usable {
            return Ok(None);
        }
        let (mut dimensions, mut needs) = (Vec::new(), Vec::new());
        for (position, &stride) in strides.iter().enumerate() {
            let index = |reference: &Reference| {
                let indices = reference.subscripts.iter().filter(|(other, _)| other == stride);
                indices.fold(Polynomial::default(), |sum, (_, index)| &sum + index)
            };
            let subscripts: Vec<_> = references.iter().map(index).collect();
            if let Some(outer) = strides.get(position + 1) {
                let Some(size) = outer.divide_exactly(stride) else { return Ok(None) };
                let Some(more) = self.window(&subscripts, references, &size, 1)? else {
                    return Ok(None);
                };
                needs.extend(more);
            }
            dimensions
                .insert(0, Dimension { stride: stride.clone(), may_descend: false, subscripts });
        }
        needs.iter().try_for_each(|need| self.assume(&need.slack, need.scope))?;
        Ok(Some(dimensions))
    }

    fn flat_shape(&mut self, references: &[Reference]) -> Result<Option<Vec<Dimension>>> {
        let element = i128::from(references[0].array.element.bytes());
        let offsets: Vec<_> = references.iter().map(Reference::offset).collect();
        let strides = references.iter().flat_map(|it| &it.subscripts).map(|it| it.0.content());
        let unit = match strides.fold(0, |unit, stride| unit.gcd(&stride)) {
            unit if unit >= element => unit,
            _ => offsets.iter().fold(element, |unit, offset| unit.gcd(&offset.content())),
        };
        // The units that an element covers: more than one if the pitch is counted in bytes.
        let mut width = Integer::div_ceil(&element, &unit);
        let mut stride = Polynomial::from(unit);
        let Some(mut rest) = divide_all(&offsets, unit) else { return Ok(None) };
        let (mut dimensions, mut needs) = (Vec::new(), Vec::<Need>::new());
        while let Some((split, more)) = self.split(&rest, references, width)? {
            let Some(subscripts) = divide_all(&split.inner, width) else { return Ok(None) };
            dimensions
                .insert(0, Dimension { stride: &stride * width, may_descend: false, subscripts });
            core::mem::replace(&mut needs, more)
                .iter()
                .try_for_each(|it| self.assume(&it.slack, it.scope))?;
            (stride, rest, width) = (&stride * &split.size, split.outer, 1);
        }
        let is_affine = rest.iter().all(Polynomial::has_constant_slopes);
        if width > 1 || !(is_affine || offsets.iter().any(Polynomial::is_dynamic)) {
            return Ok(None);
        }
        // The outermost stride is a factor of no other, so its sign is free.
        let mut may_descend = false;
        for Need { slack, scope, size } in needs {
            match size.filter(|size| self.symbols.interval(size).low < 0) {
                Some(size) => {
                    may_descend = true;
                    self.assume_any(&[&slack - &(&size * 2), slack], scope)?;
                }
                None => self.assume(&slack, scope)?,
            }
        }
        dimensions.insert(0, Dimension { stride, may_descend, subscripts: rest });
        Ok(Some(dimensions))
    }

    /// Splits the innermost dimension off `offsets`, if some row length fits them all.
    fn split(
        &mut self,
        offsets: &[Polynomial],
        references: &[Reference],
        width: i128,
    ) -> Result<Option<(Split, Vec<Need>)>> {
        for mut split in candidates(offsets).into_iter().take(MAX_CANDIDATES) {
            let mut needs = self.window(&split.inner, references, &split.size, width)?;
            if needs.is_none() && width == 1 && self.carry(&mut split, references)? {
                needs = self.window(&split.inner, references, &split.size, width)?;
            }
            let Some(needs) = needs else { continue };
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

    /// Moves subscripts that leave `0 .. size` into the row before or after: wholly, or in pieces
    /// if they overhang by a constant. Returns whether that works for each.
    fn carry(&mut self, split: &mut Split, references: &[Reference]) -> Result<bool> {
        let size = self.linearise(&split.size, Scopes::ROOT);
        for (position, reference) in references.iter().enumerate() {
            let inner = self.linearise(&split.inner[position], Scopes::ROOT);
            let Some((rows, rest)) = self.rows_to_carry(&inner, &size, reference.scope)? else {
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
    ) -> Result<Option<(Polynomial, Polynomial)>> {
        if !self.is_reached(scope)? {
            return Ok(Some((0.into(), inner.clone())));
        }
        let Some(range) = self.range(inner, scope)? else { return Ok(None) };
        let may_fold = size.degree() > 0 && !inner.is_dynamic();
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
    fn window(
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

fn divide_all(values: &[Polynomial], divisor: i128) -> Option<Vec<Polynomial>> {
    values.iter().map(|value| value.divide_exactly(&divisor.into())).collect()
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
        let mut slopes: BTreeMap<Atom, Polynomial> = BTreeMap::new();
        for (factor, atom, coefficient) in offset.varying_terms() {
            let slope = slopes.entry(atom).or_default();
            *slope = &*slope + &Polynomial::term(factor, coefficient);
        }
        for size in slopes.values().flat_map(|slope| row_lengths(slope, offsets)) {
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
