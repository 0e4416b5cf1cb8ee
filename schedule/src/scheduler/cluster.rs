//! Fusion by incremental clustering (Verdoolaege and Janssens, "Scheduling for PPCG", 2017).
//!
//! Each strongly connected component gets a band of its own. Two clusters that a proximity piece
//! links are then merged, with all that lies between them, if one band serves them no worse. A
//! cluster takes part in one merge per round, so a chain of `n` takes `log n` rounds, and the
//! bands of one round can be sought side by side.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use motzkin_presburger::{Int, Result};

use super::{
    Fusion,
    band::{FoundBand, Gain},
    components::Digraph,
    graph::{Graph, Piece},
    linear::dot,
};

/// Fused loops that are further apart than this reuse nothing.
const MAX_SHIFT: i64 = 8;

/// Vertices for which to find a band, and the fewest coincident members that it is worth having.
pub(super) type Request = (Vec<usize>, usize);

/// Merges the strongly connected `components`. Returns the clusters in a valid order, and their bands.
pub(super) fn cluster(
    graph: &Graph,
    components: Vec<Vec<usize>>,
    fusion: Fusion,
    find_bands: impl Fn(&[Request]) -> Result<Vec<FoundBand>>,
) -> Result<(Vec<Vec<usize>>, Vec<FoundBand>)> {
    let n_vertices = graph.vertices.len();
    let mut state = Clustering {
        graph,
        fusion,
        leaders: vec![0; n_vertices],
        bands: vec![FoundBand::default(); n_vertices],
        gains: vec![Gain::default(); n_vertices],
        arcs: Digraph::new(n_vertices, &graph.arcs(|roles| roles.orders())),
    };
    let requests: Vec<Request> = components.into_iter().map(|part| (part, 0)).collect();
    for ((component, _), band) in requests.iter().zip(find_bands(&requests)?) {
        component.iter().zip(&band.gains).for_each(|(&vertex, &gain)| state.gains[vertex] = gain);
        state.unite(component, band);
    }
    let mut pending: Vec<&Piece> =
        graph.pieces.iter().filter(|piece| piece.roles.proximity).collect();
    while !pending.is_empty() {
        let (links, requests) = state.propose(&mut pending);
        for ((link, (merged, _)), band) in links.iter().zip(&requests).zip(find_bands(&requests)?) {
            if state.is_wanted(*link, merged, &band) {
                state.arcs.tie(*link);
                state.unite(merged, band);
            }
        }
    }
    let order = state.arcs.strong_components();
    let bands = order.iter().map(|part| core::mem::take(&mut state.bands[part[0]])).collect();
    Ok((order, bands))
}

/// The leaders of the source and of the sink of a proximity piece.
type Link = (usize, usize);

struct Clustering<'a> {
    graph: &'a Graph,
    fusion: Fusion,
    /// For each vertex, the first of its cluster, under which the band is kept.
    leaders: Vec<usize>,
    bands: Vec<FoundBand>,
    /// For each vertex, what the band of its own component does for it.
    gains: Vec<Gain>,
    /// Their strongly connected components are the clusters.
    arcs: Digraph,
}

impl Clustering<'_> {
    fn unite(&mut self, vertices: &[usize], band: FoundBand) {
        vertices.iter().for_each(|&vertex| self.leaders[vertex] = vertices[0]);
        self.bands[vertices[0]] = band;
    }

    fn link(&self, piece: &Piece) -> Link {
        (self.leaders[piece.source], self.leaders[piece.sink])
    }

    /// Merges of disjoint sets of clusters that leave no cycle if all are made, and so none if some
    /// are. The pieces that have to wait for the outcome stay `pending`.
    fn propose(&self, pending: &mut Vec<&Piece>) -> (Vec<Link>, Vec<Request>) {
        let (mut links, mut requests) = (Vec::new(), Vec::new());
        let (mut arcs, mut is_taken) = (self.arcs.clone(), vec![false; self.leaders.len()]);
        let (mut proposed, mut postponed) = (BTreeSet::new(), BTreeSet::new());
        pending.retain(|piece| {
            let link @ (from, to) = self.link(piece);
            let has_loops = |leader: usize| !self.bands[leader].band.members.is_empty();
            if from == to || proposed.contains(&link) || !has_loops(from) || !has_loops(to) {
                return false;
            }
            if is_taken[from] || is_taken[to] || postponed.contains(&link) {
                return true;
            }
            let merged = arcs.between(link);
            if merged.iter().any(|&vertex| is_taken[vertex]) {
                postponed.insert(link);
                return true;
            }
            arcs.tie(link);
            merged.iter().for_each(|&vertex| is_taken[vertex] = true);
            let kept = merged.iter().filter(|_| self.fusion != Fusion::Maximal);
            let min_coincident =
                kept.map(|&vertex| self.gains[vertex].n_coincident).max().unwrap_or(0);
            requests.push((merged, min_coincident));
            links.push(link);
            proposed.insert(link);
            false
        });
        (links, requests)
    }

    /// Whether the vertices `merged` for the sake of `link` are better off with `band`.
    fn is_wanted(&self, link: Link, merged: &[usize], band: &FoundBand) -> bool {
        let old = merged.iter().map(|&vertex| self.gains[vertex]);
        let loses = old
            .zip(&band.gains)
            .any(|(old, new)| new.n_rows < old.n_rows || new.n_coincident < old.n_coincident);
        let brings_close = || {
            let links = |piece: &&Piece| {
                let ends = (self.leaders[merged[piece.source]], self.leaders[merged[piece.sink]]);
                piece.roles.proximity && ends == link
            };
            self.graph.subgraph(merged).pieces.iter().filter(links).any(|it| is_close(it, band))
        };
        !band.band.members.is_empty()
            && (self.fusion == Fusion::Maximal || !loses && brings_close())
    }
}

/// Whether the band keeps the piece's distances small.
fn is_close(piece: &Piece, found: &FoundBand) -> bool {
    found.band.members.iter().all(|member| {
        let distance = piece.distance(&member.rows);
        let mut generators = piece.cone.lines().chain(piece.cone.rays());
        generators.all(|generator| {
            dot(&distance, generator).abs() <= &generator[0] * Int::from(MAX_SHIFT)
        })
    })
}
