//! Fusion by incremental clustering (Verdoolaege and Janssens, "Scheduling for PPCG", 2017).
//!
//! Each strongly connected component gets a band of its own. Two clusters that a proximity piece
//! links are then merged, with all that lies between them, if one band serves them no worse. A
//! cluster takes part in one merge per round, so a chain of `n` takes `log n` rounds.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use motzkin_presburger::{Int, Result};

use super::{
    Fusion,
    band::FoundBand,
    components::strong_components,
    graph::{Graph, Piece},
    linear::dot,
};

/// Fused loops that are further apart than this reuse nothing.
const MAX_SHIFT: i64 = 8;

/// Vertices that share a band.
pub(super) struct Cluster {
    pub vertices: Vec<usize>,
    pub band: FoundBand,
}

/// Merges the strongly connected `components`, and returns the clusters in a valid order.
pub(super) fn cluster(
    graph: &Graph,
    components: Vec<Vec<usize>>,
    fusion: Fusion,
    mut find_band: impl FnMut(Graph, usize) -> Result<FoundBand>,
) -> Result<Vec<Cluster>> {
    let n_vertices = graph.vertices.len();
    // A cluster goes by its first vertex, under which its band is kept.
    let mut leaders = vec![0; n_vertices];
    let mut bands = vec![FoundBand::default(); n_vertices];
    let mut gains = vec![(0, 0); n_vertices];
    for component in &components {
        let band = find_band(graph.subgraph(component), 0)?;
        for (&vertex, &gain) in component.iter().zip(&band.gains) {
            (leaders[vertex], gains[vertex]) = (component[0], gain);
        }
        bands[component[0]] = band;
    }
    let mut arcs = graph.arcs(|roles| roles.orders());
    let mut pending: Vec<&Piece> =
        graph.pieces.iter().filter(|piece| piece.roles.proximity).collect();
    let mut order = components;
    while !pending.is_empty() {
        let (mut is_merged, mut refused) = (vec![false; n_vertices], BTreeSet::new());
        for piece in core::mem::take(&mut pending) {
            let (from, to) = (leaders[piece.source], leaders[piece.sink]);
            let has_loops = |leader: usize| !bands[leader].band.members.is_empty();
            if from == to || refused.contains(&(from, to)) || !has_loops(from) || !has_loops(to) {
                continue;
            }
            if is_merged[from] || is_merged[to] {
                pending.push(piece);
                continue;
            }
            arcs.extend([(from, to), (to, from)]);
            let merged_order = strong_components(n_vertices, &arcs);
            let merged =
                merged_order.iter().find(|it| it.contains(&from)).expect("components cover all");
            let subgraph = graph.subgraph(merged);
            let kept =
                merged.iter().filter(|_| fusion != Fusion::Maximal).map(|&vertex| gains[vertex].1);
            let band = find_band(subgraph.clone(), kept.max().unwrap_or(0))?;
            let loses = merged
                .iter()
                .zip(&band.gains)
                .any(|(&v, new)| new.0 < gains[v].0 || new.1 < gains[v].1);
            let links = |piece: &&Piece| {
                piece.roles.proximity
                    && (leaders[merged[piece.source]], leaders[merged[piece.sink]]) == (from, to)
            };
            let is_wanted = !band.band.members.is_empty()
                && (fusion == Fusion::Maximal
                    || !loses
                        && subgraph
                            .pieces
                            .iter()
                            .filter(links)
                            .any(|piece| is_close(piece, &band)));
            if is_wanted {
                merged.iter().for_each(|&vertex| leaders[vertex] = merged[0]);
                (bands[merged[0]], is_merged[merged[0]]) = (band, true);
                order = merged_order;
            } else {
                arcs.truncate(arcs.len() - 2);
                refused.insert((from, to));
            }
        }
    }
    let with_band =
        |vertices: Vec<usize>| Cluster { band: core::mem::take(&mut bands[vertices[0]]), vertices };
    Ok(order.into_iter().map(with_band).collect())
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
