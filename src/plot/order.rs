//! When each dot runs, and in which tile.
//!
//! Real tiles are far larger than a picture, so a tile loop `⌊f / size⌋` is drawn as `⌊f / 4⌋`. A
//! loop whose iterations run in lockstep, as vectors or jammed, is drawn as a tile loop with the
//! loop over the lanes innermost.

use std::collections::BTreeMap;

use motzkin_presburger::{Aff, Budget, Int, Result, Space, Tuple};
use motzkin_scop::tree::{Annotation, Placement, Step, Timeline};

use super::{
    Panel,
    window::{Values, value_of},
};

const MAX_TILE_SIZE: u32 = 4;

#[derive(Default)]
struct Time {
    /// These compare lexicographically.
    coordinates: Vec<Int>,
    /// How many of them name the tile: up to the end of the first run of tile loops.
    n_tile_coordinates: Option<usize>,
    is_shrunk: bool,
}

/// Ranks and tiles the dots of `panel`. `tuples` has each statement's names in `timeline`. Dots to
/// which it gives no time come first.
pub(super) fn arrange(
    mut panel: Panel,
    timeline: &Timeline,
    tuples: &[Vec<Tuple>],
    values: &Values,
    budget: &Budget,
) -> Result<Panel> {
    let (mut in_order, mut is_shrunk) = (BTreeMap::new(), false);
    for (position, dot) in panel.dots.iter().enumerate() {
        let mut time = Time::default();
        for placement in tuples[dot.statement].iter().flat_map(|it| timeline.placements_of(it)) {
            let point = |space: &Space| -> Vec<Int> {
                let parameters = space.param_names().iter().map(|name| value_of(values, name));
                parameters.chain(dot.instance.iter().cloned()).collect()
            };
            if placement.domain.contains(&point(placement.domain.space()), budget)? {
                time = Time::of(placement, point);
                break;
            }
        }
        is_shrunk |= time.is_shrunk;
        in_order.insert((time.coordinates, position), time.n_tile_coordinates);
    }
    let mut last_tile = None;
    for (rank, ((time, position), n_tile_coordinates)) in in_order.iter().enumerate() {
        panel.dots[*position].rank = rank;
        let Some(tile) = n_tile_coordinates.map(|length| &time[..length]) else { continue };
        match panel.tiles.last_mut() {
            Some(dots) if last_tile == Some(tile) => dots.push(*position),
            _ => panel.tiles.push(vec![*position]),
        }
        last_tile = Some(tile);
    }
    if is_shrunk {
        panel.notes.push(format!("Tiles and vectors are drawn {MAX_TILE_SIZE} wide at most."));
    }
    Ok(panel)
}

impl Time {
    /// The time of the instance, whose coordinates in a space are given by `point`.
    fn of(placement: &Placement, point: impl Fn(&Space) -> Vec<Int>) -> Self {
        let (mut time, mut lanes, mut is_inside_tile) = (Self::default(), Vec::new(), false);
        for step in &placement.steps {
            let (function, member) = match step {
                Step::Value(function, member) => (function, member),
                Step::Mark(_) => continue,
                Step::Sequence(child) | Step::Set(child) => {
                    time.coordinates.push((*child).into());
                    continue;
                }
            };
            let point = point(function.space());
            let value = function.eval(&point).floor().to_integer();
            let width = match member.map(|(band, member)| band.members[member].annotation) {
                Some(
                    Annotation::Vector { lanes, copies }
                    | Annotation::ReducingVector { lanes, copies },
                ) => lanes * copies,
                Some(Annotation::Jam(copies)) => copies,
                _ => 1,
            };
            let tile_loop = if width > 1 {
                lanes.push(value.clone());
                Some((value.clone(), width.into()))
            } else {
                as_quotient(function, &value, &point)
            };
            let is_tile_loop = tile_loop.is_some() || function.n_divs() > 0;
            time.coordinates.push(tile_loop.map_or(value, |(numerator, size)| {
                time.is_shrunk |= size > MAX_TILE_SIZE.into();
                numerator.div_floor(&size.min(MAX_TILE_SIZE.into()))
            }));
            is_inside_tile |= !is_tile_loop && time.n_tile_coordinates.is_some();
            if is_tile_loop && !is_inside_tile {
                time.n_tile_coordinates = Some(time.coordinates.len());
            }
        }
        time.coordinates.extend(lanes);
        time
    }
}

/// `f` at `point`, and `d`, if the function is `⌊f / d⌋`. It has `value` there.
///
/// The engine writes such a function as `g + ⌊e / d⌋` or as `g − ⌊e / d⌋`. Either way `f` is
/// `d · value` plus a remainder, which is `e mod d` or `d − 1` less that.
fn as_quotient(function: &Aff, value: &Int, point: &[Int]) -> Option<(Int, Int)> {
    let [argument] = &function.divs()[..] else { return None };
    let (sign, size) = (function.div_coefficient(0), argument.denominator());
    let remainder = argument.scale(&size).eval(point).to_integer().mod_floor(&size);
    let remainder = if sign.is_positive() { remainder } else { &size - Int::ONE - remainder };
    sign.abs().is_one().then(|| (&size * value + remainder, size))
}
