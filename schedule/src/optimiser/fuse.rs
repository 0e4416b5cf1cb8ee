//! Which statements share their next loops.
//!
//! Statements start out apart, as far as cycles of dependences allow. A producer and its consumer
//! are then fused where that costs no parallel loop that either of them needs.

use alloc::{vec, vec::Vec};

use motzkin_scop::Storage;

use super::{
    Planned,
    expand::most_dims,
    group::{Edge, Group},
    search::Search,
    windows::long_rank,
};
use crate::scheduler::{BandMember, components::strong_components};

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
    fn parallel(&self) -> impl Iterator<Item = &BandMember> {
        self.band.iter().filter(|member| member.coincident)
    }

    fn n_parallel(&self) -> usize {
        self.parallel().count()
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
            pieces(cluster).iter().any(|piece| long_rank(piece, &group.path) > cluster.n_parallel())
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
        self.temporary_rank(edge).is_some_and(|rank| rank > n_outer + most_dims(self.scop))
    }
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
    let has_loop = |part: &Cluster, member: &BandMember| {
        part.members.iter().enumerate().all(|(position, piece)| {
            let Ok(in_fused) = fused.members.binary_search(piece) else { return false };
            part.parallel().any(|own| own.rows[position].dims == member.rows[in_fused].dims)
        })
    };
    fused.parallel().all(|member| parts.iter().all(|part| has_loop(part, member)))
}
