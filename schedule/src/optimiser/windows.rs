//! Windows: functions of a statement's counters that take only a few values, as the offset within a
//! filter or a block does. A loop over one is short, and a window of one value needs no loop.

use alloc::vec::Vec;

use motzkin_presburger::{BasicSet, Set};

use super::{
    plan::{Level, Piece},
    view::{SHORT, View},
};
use crate::scheduler::Row;

/// A function, and the number of values that it takes.
pub(super) type Window = (Row, i64);

/// The functions of a set's dimensions that two of its constraints confine to a constant range.
pub(super) fn windows(domain: &Set) -> Vec<Window> {
    let common = |mut kept: Vec<Window>, others: Vec<Window>| {
        kept.retain(|window| others.contains(window));
        kept
    };
    domain.basic_sets().map(|part| convex_windows(&part)).reduce(common).unwrap_or_default()
}

fn convex_windows(part: &BasicSet) -> Vec<Window> {
    let mut found = Vec::new();
    let mut lower: Vec<Row> = Vec::new();
    for constraint in part.constraints() {
        let Some(row) = Row::of_constraint(&constraint) else { continue };
        if row.first_dim().is_none() {
            continue;
        }
        let opposite = lower.iter().map(|other| other.plus(&row, 1)).find(Row::is_constant);
        match opposite {
            _ if constraint.is_equality() => found.push((row, 1)),
            Some(sum) => found.push((row, sum.constant + 1)),
            None => lower.push(row),
        }
    }
    found
}

/// The piece's windows whose loops a compiler would unroll.
pub(super) fn short_windows(piece: &Piece) -> impl Iterator<Item = &Row> {
    piece.windows.iter().filter(|(_, width)| (2..=SHORT as i64).contains(width)).map(|(row, _)| row)
}

/// How many more loops the piece needs inside those of `path`, but for short ones.
pub(super) fn long_rank(piece: &Piece, path: &[Level]) -> usize {
    View::free_rank(piece, path).saturating_sub(short_windows(piece).count())
}
