//! The closure of `x -> x + d` on a convex domain `D`.
//!
//! A path of `k` steps from `x` to `y = x + k·d` starts its steps on the segment from `x` to
//! `y − d`, which lies in `D` if its ends do. A constraint that grows along `d` is weakest at the
//! first end, and one that shrinks at the second.

use alloc::vec::Vec;

use crate::conjunction::Conjunction;
use crate::row::Row;
use crate::{Int, Map};

/// The closure of `steps`, if that is empty or such a translation.
pub(super) fn closure(steps: &Map) -> Option<Map> {
    let part = match &steps.parts[..] {
        [] => return Some(steps.clone()),
        [part] if part.n_locals == 0 => part,
        _ => return None,
    };
    let (first_in, n_dims) = (steps.space.n_params(), steps.space.n_in());
    let (inputs, length) = (first_in..first_in + n_dims, part.n_vars);
    let step: Vec<Int> = inputs.clone().map(|x| gap(part, x, x + n_dims)).collect::<Option<_>>()?;
    let mut paths = Conjunction { n_locals: 1, ..Conjunction::universe(part.n_vars) };
    paths.inequalities.push(Row::unit(length).plus_constant(&Int::MINUS_ONE));
    for (x, distance) in inputs.clone().zip(&step) {
        let mut moved = Row::difference(x + n_dims, x);
        moved.set(length, &-distance);
        paths.equalities.push(moved);
    }
    // Every output is a pivot, so the rows without outputs are those of the domain.
    let on_domain = |(_, row): &(usize, &Row)| !row.involves_any(inputs.end..length);
    for (index, row) in part.rows().enumerate().filter(on_domain) {
        let is_equality = index < part.equalities.len();
        let moving = inputs.clone().zip(&step).filter(|(x, d)| !d.is_zero() && row.involves(*x));
        let slope: Int = moving.map(|(x, distance)| row.get(x) * distance).sum();
        if is_equality || !slope.is_negative() {
            paths.push(row.clone(), is_equality);
        }
        if slope.is_negative() || is_equality && !slope.is_zero() {
            let mut at_last = row.clone().plus_constant(&-&slope);
            at_last.set(length, &slope);
            paths.push(at_last, is_equality);
        }
    }
    Some(Map::from_conjunction(steps.space.clone(), paths.simplified()))
}

/// The value of `output − input`, if the equalities make it a constant.
fn gap(part: &Conjunction, input: usize, output: usize) -> Option<Int> {
    // Reducing scales the row, so a spare column stands for the value.
    let value = part.n_columns();
    let mut row = Row::difference(output, input);
    row.set(value, &Int::MINUS_ONE);
    let row = part.reduce(&row);
    let scale = -row.get(value);
    (row.only_column() == Some(value) && row.constant().is_multiple_of(&scale))
        .then(|| row.constant() / scale)
}
