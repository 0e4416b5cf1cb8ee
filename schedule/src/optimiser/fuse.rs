//! Which statements share their next loops.
//!
//! Statements start out apart, as far as cycles of dependences allow. A producer and its consumer
//! are then fused where that costs no parallel loop that either of them needs.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Dim, Map};
use motzkin_scop::{ArrayId, Storage};

use super::{
    Planned,
    group::{Edge, Group},
    plan::{Level, Order, Piece, Plan},
    profile::Touch,
    search::{Search, Stage},
    view::{SHORT, View},
};
use crate::scheduler::{BandMember, Row, components::strong_components};

/// The rows that consecutive passes over an array take in turn.
const STRIP_ROWS: i64 = 8;
/// The most statements that share strips.
const MOST_IN_STRIP: usize = 32;

/// Pieces that share their next loops.
#[derive(Clone)]
pub(super) struct Cluster {
    /// Sorted.
    pub members: Vec<usize>,
    /// Their outermost band.
    pub band: Vec<BandMember>,
}

/// What a fusion has to keep, in the order in which fusions are tried.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    /// Nothing: kept apart, the two would need a temporary far larger than the program's arrays.
    Nothing,
    /// As many parallel loops as each of the two has.
    AllParallelLoops,
    /// As many as the poorer has, where the richer has no reuse that the others would expose.
    SomeParallelLoops,
}

impl Cluster {
    fn n_parallel(&self) -> usize {
        self.band.iter().filter(|member| member.coincident).count()
    }
}

impl Search<'_> {
    /// The ways to part the group into clusters that run one after the other: with fusions that cost
    /// no parallel loop, and then, if there are any, with those that do.
    pub(super) fn clusterings(&mut self, group: &Group) -> Planned<Vec<Vec<Cluster>>> {
        let mut apart = Vec::new();
        for members in group.components() {
            apart.push(Cluster { band: self.band(&group.part(&members))?, members });
        }
        let bearable = self.fused(group, apart, Demand::Nothing)?;
        let cautious = self.fused(group, bearable, Demand::AllParallelLoops)?;
        let bold = self.fused(group, cautious.clone(), Demand::SomeParallelLoops)?;
        if bold.len() == cautious.len() {
            return Ok(vec![cautious]);
        }
        Ok(vec![self.fused(group, bold, Demand::AllParallelLoops)?, cautious])
    }

    /// The clusters after every fusion that meets the demand.
    fn fused(
        &mut self,
        group: &Group,
        mut clusters: Vec<Cluster>,
        demand: Demand,
    ) -> Planned<Vec<Cluster>> {
        let mut flows: Vec<&Edge> =
            group.edges.iter().filter(|edge| !edge.flows.is_empty()).collect();
        flows.sort_by_key(|edge| self.temporary_rank(edge).is_none());
        let mut refused = Vec::new();
        for edge in &flows {
            let pair = [edge.source, edge.sink].map(|piece| owner(&clusters, piece));
            let key = pair.map(|i| (clusters[i].members[0], clusters[i].members.len()));
            if pair[0] == pair[1]
                || refused.contains(&key)
                || (demand == Demand::Nothing && !self.is_oversized(edge, group))
            {
                continue;
            }
            match self.fuse(group, &clusters, pair, demand)? {
                Some((order, fused)) => {
                    let mut old: Vec<_> = clusters.into_iter().map(Some).collect();
                    old[pair[0]] = Some(fused);
                    old[pair[1]] = None;
                    let one_of = |part: &Vec<usize>| {
                        old[if part.len() > 1 { pair[0] } else { part[0] }].take()
                    };
                    clusters = order.iter().filter_map(one_of).collect();
                }
                None => refused.push(key),
            }
        }
        Ok(clusters)
    }

    /// Lets consecutive parts that stream through the same array take it a strip at a time, so that
    /// the later one finds it in the cache. Each keeps its own loops within the strip.
    pub(super) fn share_strips(
        &mut self,
        group: &Group,
        parts: Vec<(Vec<usize>, Plan)>,
    ) -> Planned<Vec<(Vec<usize>, Plan)>> {
        // Temporaries, which strips shrink, and the arrays of which each instance takes an element
        // of its own, short loops aside.
        let streamed = |members: &[usize]| -> Vec<ArrayId> {
            let of = |&i: &usize| {
                let piece = &group.pieces[i];
                let rank = long_rank(piece, group);
                let is_streamed = move |it: &&Touch| {
                    it.slopes.len() >= if it.placeable { 2 } else { rank.max(2) }
                };
                piece.profile.touches.iter().filter(is_streamed).map(|touch| touch.array)
            };
            members.iter().flat_map(of).collect()
        };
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
                && let shared = Vec::from_iter(
                    streamed(earlier).into_iter().filter(|it| streamed(&members).contains(it)),
                )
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

    fn in_strips(&mut self, mut group: Group, shared: &[ArrayId], apart: Plan) -> Planned<Plan> {
        let band = self.band(&with_short_loops_whole(&group))?;
        group.untie_initial_values();
        // Strips have to run down the rows of each shared array, in every statement.
        let runs_down = |member: &&BandMember| {
            group.pieces.iter().zip(&member.rows).all(|(piece, row)| {
                let mut touches =
                    piece.profile.touches.iter().filter(|it| shared.contains(&it.array));
                let drags = |dim: usize| {
                    short_windows(piece).any(|it| it.dims[dim] != 0 && row.slope(&it.dims) != 0)
                };
                let along = |slopes: &Vec<f64>| {
                    (0..slopes.len())
                        .any(|dim| slopes[dim] != 0.0 && (row.dims[dim] > 0 || drags(dim)))
                };
                touches.all(|touch| touch.slopes.first().is_some_and(along))
            })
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

    /// The fused cluster and the new order of the clusters, if the fusion meets the demand.
    fn fuse(
        &mut self,
        group: &Group,
        clusters: &[Cluster],
        [a, b]: [usize; 2],
        demand: Demand,
    ) -> Planned<Option<(Vec<Vec<usize>>, Cluster)>> {
        let mut pair = [&clusters[a], &clusters[b]];
        pair.sort_by_key(|cluster| cluster.n_parallel());
        let [poorer, richer] = pair;
        let pieces = |cluster: &Cluster| {
            cluster.members.iter().map(|&i| &group.pieces[i]).collect::<Vec<_>>()
        };
        let lanewise = |cluster| pieces(cluster).iter().all(|piece| piece.profile.lanewise);
        let has_inner_loops = |cluster: &Cluster| {
            pieces(cluster).iter().any(|piece| long_rank(piece, group) > cluster.n_parallel())
        };
        let hopeful = match demand {
            Demand::Nothing => true,
            _ if poorer.n_parallel() == 0 || lanewise(poorer) != lanewise(richer) => false,
            Demand::AllParallelLoops => poorer.n_parallel() == richer.n_parallel(),
            Demand::SomeParallelLoops => {
                poorer.n_parallel() < richer.n_parallel()
                    && has_inner_loops(poorer)
                    && !has_inner_loops(richer)
            }
        };
        if !hopeful {
            return Ok(None);
        }

        // Nothing else may lie on a path from one to the other.
        let arcs = group
            .edges
            .iter()
            .map(|edge| (owner(clusters, edge.source), owner(clusters, edge.sink)));
        let order = strong_components(clusters.len(), &arcs.chain([(b, a)]).collect::<Vec<_>>());
        if order.len() + 1 != clusters.len() {
            return Ok(None);
        }
        let mut members = [&poorer.members[..], &richer.members].concat();
        members.sort_unstable();
        let fused = Cluster { band: self.band(&group.part(&members))?, members };
        let keeps_enough = match demand {
            Demand::Nothing => !fused.band.is_empty(),

            _ => fused.n_parallel() >= poorer.n_parallel() && keeps_loops(&fused, pair),
        };
        Ok(keeps_enough.then_some((order, fused)))
    }

    /// The most dimensions of a temporary that flows along the edge.
    fn temporary_rank(&self, edge: &Edge) -> Option<usize> {
        let arrays = edge.flows.iter().map(|&array| &self.scop.arrays[array]);
        arrays
            .filter(|array| matches!(array.storage, Storage::Temporary { .. }))
            .map(|array| array.n_dims)
            .max()
    }

    fn is_oversized(&self, edge: &Edge, group: &Group) -> bool {
        let n_outer = group.path.iter().filter(|level| !level.is_tile()).count();
        self.temporary_rank(edge)
            .is_some_and(|rank| rank > n_outer + super::expand::most_dims(self.scop))
    }
}

/// The loops that the piece still needs, but for short ones.
fn long_rank(piece: &Piece, group: &Group) -> usize {
    View::free_rank(piece, &group.path).saturating_sub(short_windows(piece).count())
}

/// The group with ties between the iterations of each short loop, so that no row cuts through one.
fn with_short_loops_whole(group: &Group) -> Group {
    let mut tied = group.clone();
    for (i, piece) in
        group.pieces.iter().enumerate().filter(|(_, piece)| short_windows(piece).count() > 0)
    {
        let is_short = |dim| {
            short_windows(piece).any(|row| row.dims.iter().rposition(|&c| c != 0) == Some(dim))
        };
        let pairs = Map::from_domain_and_range(&piece.domain, &piece.domain);
        let long = (0..piece.domain.n_dims()).filter(|&dim| !is_short(dim));
        let relation = long.fold(pairs, |pairs, dim| pairs.equate(Dim::In(dim), Dim::Out(dim)));
        tied.edges.push(Edge::tie(i, i, relation));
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

fn short_windows(piece: &Piece) -> impl Iterator<Item = &Row> {
    piece.windows.iter().filter(|(_, width)| (2..=SHORT as i64).contains(width)).map(|(row, _)| row)
}

fn owner(clusters: &[Cluster], piece: usize) -> usize {
    clusters
        .iter()
        .position(|cluster| cluster.members.contains(&piece))
        .expect("clusters partition the pieces")
}

/// Whether each parallel loop of the fused cluster is, up to a shift, one that its parts have. A
/// fusion that needs a skew or a reversal spoils the walk through memory.
fn keeps_loops(fused: &Cluster, parts: [&Cluster; 2]) -> bool {
    let parallel = |cluster: &'_ Cluster| {
        cluster.band.iter().filter(|it| it.coincident).cloned().collect::<Vec<_>>()
    };
    parts.iter().all(|part| {
        let own = parallel(part);
        parallel(fused).iter().all(|member| {
            part.members.iter().enumerate().all(|(i, piece)| {
                let at = fused.members.iter().position(|other| other == piece);
                at.is_some_and(|at| {
                    own.iter().any(|before| before.rows[i].dims == member.rows[at].dims)
                })
            })
        })
    })
}
