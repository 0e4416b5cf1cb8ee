//! Strips of rows that consecutive passes over an array take in turn, where they are not fused.

use alloc::{vec, vec::Vec};

use motzkin_presburger::Map;
use motzkin_scop::ArrayId;

use super::{
    Planned,
    group::{Edge, Group, agreeing},
    plan::{Level, Order, Piece, Plan},
    profile::Touch,
    search::{Search, Stage},
    windows::{long_rank, short_windows},
};
use crate::scheduler::{BandMember, Row};

/// The rows that consecutive passes over an array take in turn.
const STRIP_ROWS: i64 = 8;
/// The most statements that share strips.
const MOST_IN_STRIP: usize = 32;

impl Search<'_> {
    /// Lets consecutive parts that stream through the same array take it a strip at a time, so that
    /// the later one finds it in the cache. Each keeps its own loops within the strip.
    pub(super) fn share_strips(
        &mut self,
        group: &Group,
        parts: Vec<(Vec<usize>, Plan)>,
    ) -> Planned<Vec<(Vec<usize>, Plan)>> {
        let mut result: Vec<(Vec<usize>, Plan)> = Vec::new();
        for (members, plan) in parts {
            // A write-back gains nothing by itself, but has to go wherever its temporary goes.
            if members.iter().all(|&i| group.pieces[i].statement.origin.is_none())
                && let Some((earlier, before)) = result.last_mut()
            {
                earlier.extend(members);
                before.wrap(|before| Plan::sequence(vec![before, plan]));
                continue;
            }
            if let Some((earlier, before)) = result.last()
                && earlier.len() + members.len() <= MOST_IN_STRIP
                && let shared = streamed_by_both(group, earlier, &members)
                && !shared.is_empty()
            {
                let mut all = [&earlier[..], &members].concat();
                all.sort_unstable();
                let apart = Plan::Sequence(vec![before.clone(), plan.clone()]);
                if let strips @ Plan::Loop(..) = self.in_strips(group.part(&all), &shared, apart)? {
                    result.pop();
                    result.push((all, strips));
                    continue;
                }
            }
            result.push((members, plan));
        }
        Ok(result)
    }

    /// The cheaper of `apart` and a plan of the group in strips of the `shared` arrays.
    fn in_strips(&mut self, mut group: Group, shared: &[ArrayId], apart: Plan) -> Planned<Plan> {
        let band = self.band(&with_short_loops_whole(&group))?;
        group.untie_initial_values();
        // Strips have to run down the rows of each shared array, in every statement.
        let runs_down = |member: &&BandMember| {
            group.pieces.iter().zip(&member.rows).all(|(piece, row)| runs_down(piece, row, shared))
        };
        let Some(member) =
            band.iter().find(runs_down).filter(|it| it.coincident || !self.options.parallel)
        else {
            return Ok(apart);
        };
        let order = if member.coincident { Order::Free } else { Order::Chained };
        let strip =
            Level::new(group.add_row(|i, _| member.rows[i].clone()), order).tiled(STRIP_ROWS);
        let mut inner = group.clone();
        inner.path.push(strip);
        let strips = self.plan(&inner, Stage::Registers)?.under(&[strip]);
        self.cheapest(&group, vec![apart, strips])
    }
}

/// Whether the loop over `row` moves the first subscript of each access to the `shared` arrays, by
/// itself or by dragging a short window along.
fn runs_down(piece: &Piece, row: &Row, shared: &[ArrayId]) -> bool {
    let drags = |dim: usize| {
        short_windows(piece).any(|window| window.dims[dim] != 0 && row.slope(&window.dims) != 0)
    };
    let follows = |slopes: &Vec<f64>| {
        (0..slopes.len()).any(|dim| slopes[dim] != 0.0 && (row.dims[dim] > 0 || drags(dim)))
    };
    let mut touches = piece.profile.touches.iter().filter(|it| shared.contains(&it.array));
    touches.all(|touch| touch.slopes.first().is_some_and(follows))
}

/// The arrays that both lists of pieces stream through: temporaries, which strips shrink, and those
/// of which each instance takes an element of its own, short loops aside.
fn streamed_by_both(group: &Group, first: &[usize], second: &[usize]) -> Vec<ArrayId> {
    let streamed = |&i: &usize| {
        let piece = &group.pieces[i];
        let rank = long_rank(piece, &group.path);
        let is_streamed =
            move |it: &&Touch| it.slopes.len() >= if it.placeable { 2 } else { rank.max(2) };
        piece.profile.touches.iter().filter(is_streamed).map(|touch| touch.array)
    };
    let later: Vec<ArrayId> = second.iter().flat_map(streamed).collect();
    first.iter().flat_map(streamed).filter(|array| later.contains(array)).collect()
}

/// The group with ties between the iterations of each short loop, so that no row cuts through one.
fn with_short_loops_whole(group: &Group) -> Group {
    let mut tied = group.clone();
    for (i, piece) in group.pieces.iter().enumerate() {
        if short_windows(piece).next().is_none() {
            continue;
        }
        let is_short = |dim| short_windows(piece).any(|row| row.last_dim() == Some(dim));
        let pairs = Map::from_domain_and_range(&piece.domain, &piece.domain);
        let long = (0..piece.domain.n_dims()).filter(|&dim| !is_short(dim));
        tied.edges.push(Edge::tie(i, i, agreeing(pairs, long)));
    }
    // As outer loops, they also stop counting towards the rows that a piece still needs.
    for k in 0..group.pieces.iter().map(|piece| short_windows(piece).count()).max().unwrap_or(0) {
        let row = tied.add_row(|_, piece| {
            short_windows(piece).nth(k).cloned().unwrap_or(Row::zero(piece.domain.space()))
        });
        tied.path.push(Level::new(row, Order::Chained));
    }
    tied
}
