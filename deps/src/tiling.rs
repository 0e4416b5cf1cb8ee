//! Seeing through tiling.
//!
//! Dataflow depends only on the order of accesses to the same element, and a legal tiling changes
//! none of that. So the tile loops are left out wherever that is shown to keep the order of all
//! such pairs, and the search for last writes then needs no floor divisions.

use alloc::{borrow::Cow, vec, vec::Vec};
use core::cmp::Ordering::{Equal, Greater, Less};

use motzkin_presburger::{Aff, Budget, Int, Map, Result};
use motzkin_scop::tree::Step;

use crate::order::{Gap, gaps, split};

/// The most outer levels from which the start of a tile is put together.
const MAX_TILE_TERMS: usize = 3;

/// An access to the array at hand.
pub(crate) struct Timed<'t, 'a> {
    /// From instances to elements.
    pub relation: &'t Map,
    pub steps: &'t mut Cow<'a, [Step<'a>]>,
    pub is_sink: bool,
    pub is_source: bool,
    /// Whether it is a source that hides others.
    pub is_certain: bool,
    /// The number of leading levels to leave alone.
    pub scope: usize,
}

impl Timed<'_, '_> {
    /// Whether the order of its accesses and those of `other` can change what a search finds.
    fn meets(&self, other: &Self) -> bool {
        self.is_source && (other.is_sink || other.is_certain)
    }
}

/// Replaces the ways of all accesses to one array by ways without tile loops, if they are as good.
pub(crate) fn drop_tiles(accesses: &mut [Timed], budget: &Budget) -> Result<()> {
    let is_tiled =
        |access: &Timed| access.steps[access.scope..].iter().any(|step| divided(step).is_some());
    if !accesses.iter().any(|access| access.is_source) || !accesses.iter().any(is_tiled) {
        return Ok(());
    }
    let Some(flat) = flatten(accesses)? else { return Ok(()) };
    for (a, first) in accesses.iter().enumerate() {
        for (b, second) in accesses.iter().enumerate().skip(a) {
            if (first.meets(second) || second.meets(first))
                && !tiles_agree((first, &flat[a]), (second, &flat[b]), budget)?
            {
                return Ok(());
            }
        }
    }
    for (access, flat) in accesses.iter_mut().zip(flat) {
        *access.steps = Cow::Owned(flat.steps);
    }
    Ok(())
}

/// A way whose tile loops are zero and whose point loops run over the whole range.
struct Flat<'a> {
    steps: Vec<Step<'a>>,
    is_tile: Vec<bool>,
}

/// The flat way of each access, unless the values of some member do not fit one pattern.
fn flatten<'a>(accesses: &[Timed<'_, 'a>]) -> Result<Option<Vec<Flat<'a>>>> {
    let unchanged = |access: &Timed<'_, 'a>| Flat {
        steps: access.steps.to_vec(),
        is_tile: vec![false; access.steps.len()],
    };
    let mut flats: Vec<Flat> = accesses.iter().map(unchanged).collect();
    for (index, access) in accesses.iter().enumerate() {
        for level in access.scope..access.steps.len() {
            let Some(value) = divided(&flats[index].steps[level]) else { continue };
            let origin = tile_origin(value, &access.steps[..level], MAX_TILE_TERMS);
            for (peer, flat) in accesses.iter().zip(&mut flats) {
                if let Some(step) = flat.steps.get_mut(level)
                    && is_same_member(step, &access.steps[level])
                    && let Step::Value(value, _) = step
                {
                    let Some(origin) = &origin else {
                        (*value, flat.is_tile[level]) = (value.scale(0), true);
                        continue;
                    };
                    // Adding multiples of outer levels to all values of a member keeps the order.
                    for (outer, factor) in origin {
                        let tile = peer.steps[*outer].value().expect("peers share the way above");
                        *value = value.add(&tile.scale(factor))?;
                    }
                    if value.n_divs() > 0 {
                        return Ok(None);
                    }
                }
            }
        }
    }
    Ok(Some(flats))
}

/// Whether each pair of accesses to one element that a tile loop orders is ordered the same way by
/// the levels below it.
fn tiles_agree(
    (first, first_flat): (&Timed, &Flat),
    (second, second_flat): (&Timed, &Flat),
    budget: &Budget,
) -> Result<bool> {
    let flat_gaps: Vec<Gap> = gaps(&first_flat.steps, &second_flat.steps).collect();
    let is_tile = &first_flat.is_tile[..flat_gaps.len()];
    if !is_tile.contains(&true) {
        return Ok(true);
    }
    let mut tied = first.relation.apply_range(&second.relation.reverse())?;
    for (level, flat_gap) in flat_gaps.iter().enumerate() {
        if !is_tile[level] {
            tied = flat_gap.select(&tied, Equal);
            continue;
        }
        let gap = Gap::between(&first.steps[level], &second.steps[level]);
        let arguments = untiled(gap);
        let gap = arguments.as_ref().map_or(gap, |(first, second)| Gap::Varying(first, second));
        for order in [Less, Greater] {
            let (reversed, unordered) = split(
                gap.select(&tied, order),
                flat_gaps[level..].iter().copied(),
                order.reverse(),
            )?;
            if !reversed.is_empty(budget)? || !unordered.is_empty(budget)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// The value of a step, if it has a floor division.
fn divided<'s>(step: &'s Step) -> Option<&'s Aff> {
    step.value().filter(|value| value.n_divs() > 0)
}

fn is_same_member(first: &Step, second: &Step) -> bool {
    let member = |step: &Step| match step {
        Step::Value(_, member) => {
            Some(member.map(|(band, position)| (core::ptr::from_ref(band), position)))
        }
        _ => None,
    };
    member(first) == member(second)
}

/// Multiples of at most `n_terms` of the `outer` levels that cancel the divisions of `value`. For a
/// point loop `f mod T` that is `T` times its tile loop `⌊f/T⌋`, which in a wavefront is itself a
/// difference of two levels.
fn tile_origin(value: &Aff, outer: &[Step], n_terms: usize) -> Option<Vec<(usize, Int)>> {
    let Some(division) = value.divs().pop() else { return Some(Vec::new()) };
    let (wanted, n_terms) = (value.div_coefficient(value.n_divs() - 1), n_terms.checked_sub(1)?);
    outer.iter().enumerate().rev().find_map(|(level, step)| {
        let tile = divided(step)?;
        let offered = tile.div_coefficient(tile.divs().iter().position(|it| *it == division)?);
        let factor =
            (!offered.is_zero() && wanted.is_multiple_of(&offered)).then(|| -&wanted / offered)?;
        let mut terms = tile_origin(&value.add(&tile.scale(&factor)).ok()?, outer, n_terms)?;
        terms.push((level, factor));
        Some(terms)
    })
}

/// For a gap between `k·⌊f⌋` and `k·⌊g⌋` with `k > 0`, the rational functions `f` and `g`. Where
/// the values differ, these differ the same way.
pub(crate) fn untiled(gap: Gap) -> Option<(Aff, Aff)> {
    let Gap::Varying(first, second) = gap else { return None };
    let argument = |value: &Aff| {
        let is_plain = value.n_divs() == 1 && value.denominator().is_one();
        let factor = is_plain.then(|| value.div_coefficient(0)).filter(Int::is_positive)?;
        let argument = value.divs().pop()?;
        // The engine keeps whole multiples outside the floor, and they go back in.
        let outside = value.sub(&argument.floor().scale(&factor)).ok()?.scale_down(&factor);
        (outside.n_divs() == 0 && outside.denominator().is_one())
            .then_some((factor, argument.add(&outside).ok()?))
    };
    let ((first_factor, first), (second_factor, second)) = (argument(first)?, argument(second)?);
    (first_factor == second_factor).then_some((first, second))
}
