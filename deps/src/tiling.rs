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

/// An access to the array at hand.
pub(crate) struct Timed<'t, 'a> {
    /// From instances to elements.
    pub relation: &'t Map,
    pub steps: &'t mut Cow<'a, [Step<'a>]>,
    /// Only the order of pairs with a source in them matters.
    pub is_source: bool,
    /// The number of leading levels to leave alone.
    pub scope: usize,
}

/// Replaces the ways of all accesses to one array by ways without tile loops, if they are as good.
pub(crate) fn drop_tiles(accesses: &mut [Timed], budget: &Budget) -> Result<()> {
    let is_tiled =
        |access: &Timed| access.steps[access.scope..].iter().any(|step| divided(step).is_some());
    if !accesses.iter().any(|access| access.is_source) || !accesses.iter().any(is_tiled) {
        return Ok(());
    }
    let mut flat: Vec<Vec<Step>> = accesses.iter().map(|access| access.steps.to_vec()).collect();
    let mut is_tile: Vec<Vec<bool>> = flat.iter().map(|steps| vec![false; steps.len()]).collect();
    for (index, access) in accesses.iter().enumerate() {
        for level in access.scope..access.steps.len() {
            if divided(&flat[index][level]).is_none() {
                continue;
            }
            let origin = tile_origin(&access.steps[..=level]);
            for (peer, steps) in accesses.iter().enumerate().map(|(peer, it)| (peer, &it.steps)) {
                if is_tile[peer].get(level) != Some(&false)
                    || !is_same_member(&steps[level], &access.steps[level])
                {
                    continue;
                }
                let Step::Value(value, _) = &mut flat[peer][level] else { continue };
                // Adding a multiple of an outer level to all values of a member keeps the order.
                if let Some((outer, factor)) = &origin
                    && let Step::Value(tile, _) = &steps[*outer]
                {
                    *value = value.add(&tile.scale(factor))?;
                    if value.n_divs() > 0 {
                        return Ok(());
                    }
                } else {
                    (*value, is_tile[peer][level]) = (value.scale(0), true);
                }
            }
        }
    }
    for (a, first) in accesses.iter().enumerate().filter(|(_, access)| access.is_source) {
        for (b, second) in
            accesses.iter().enumerate().filter(|(b, access)| !access.is_source || *b >= a)
        {
            let flat_gaps: Vec<Gap> = gaps(&flat[a], &flat[b]).collect();
            if is_tile[a][..flat_gaps.len()].contains(&true)
                && !tiles_agree(first, second, &flat_gaps, &is_tile[a], budget)?
            {
                return Ok(());
            }
        }
    }
    for (access, steps) in accesses.iter_mut().zip(flat) {
        *access.steps = Cow::Owned(steps);
    }
    Ok(())
}

/// Whether each pair of accesses to one element that a tile loop orders is ordered the same way by
/// the levels below it.
fn tiles_agree(
    first: &Timed,
    second: &Timed,
    flat_gaps: &[Gap],
    is_tile: &[bool],
    budget: &Budget,
) -> Result<bool> {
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

/// If the last step is a point loop `f mod T`, the level of its tile loop `⌊f/T⌋`, and `T`.
fn tile_origin(steps: &[Step]) -> Option<(usize, Int)> {
    let (last, outer) = steps.split_last()?;
    let point = divided(last)?;
    outer.iter().enumerate().rev().find_map(|(level, step)| {
        let tile = divided(step).filter(|tile| !tile.div_coefficient(0).is_zero())?;
        let size = -point.div_coefficient(0) / tile.div_coefficient(0);
        (point.add(&tile.scale(&size)).ok()?.n_divs() == 0).then_some((level, size))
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
