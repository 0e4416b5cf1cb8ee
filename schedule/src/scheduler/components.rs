//! Components of a directed graph, by Kosaraju's two searches.

use alloc::{vec, vec::Vec};

/// The strongly connected components, each sorted, in an order in which no arc runs backwards.
/// Where the arcs leave a choice, the order of the vertices is kept.
pub(crate) fn strong_components(n_vertices: usize, arcs: &[(usize, usize)]) -> Vec<Vec<usize>> {
    if n_vertices == 1 {
        return vec![vec![0]];
    }
    let forward = Adjacency::new(n_vertices, arcs.iter().copied());
    let mut seen = vec![false; n_vertices];
    let mut finished = Vec::with_capacity(n_vertices);
    for root in (0..n_vertices).rev() {
        forward.search(root, &mut seen, &mut finished);
    }
    let backward = Adjacency::new(n_vertices, arcs.iter().map(|&(from, to)| (to, from)));
    seen.fill(false);
    let component = |&root: &usize| {
        let mut members = Vec::new();
        backward.search(root, &mut seen, &mut members);
        members.sort_unstable();
        (!members.is_empty()).then_some(members)
    };
    finished.iter().rev().filter_map(component).collect()
}

/// The components when the directions of the arcs are ignored.
pub(crate) fn weak_components(n_vertices: usize, arcs: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let both_ways: Vec<_> = arcs.iter().flat_map(|&(from, to)| [(from, to), (to, from)]).collect();
    strong_components(n_vertices, &both_ways)
}

struct Adjacency {
    /// Sorted.
    arcs: Vec<(usize, usize)>,
    /// Where the arcs of each vertex start, and their end.
    starts: Vec<usize>,
}

impl Adjacency {
    fn new(n_vertices: usize, arcs: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut arcs: Vec<_> = arcs.filter(|(from, to)| from != to).collect();
        arcs.sort_unstable();
        let starts = (0..=n_vertices).map(|v| arcs.partition_point(|arc| arc.0 < v)).collect();
        Self { arcs, starts }
    }

    /// Visits the unseen vertices that `root` leads to, and lists each after its successors.
    fn search(&self, root: usize, seen: &mut [bool], finished: &mut Vec<usize>) {
        if core::mem::replace(&mut seen[root], true) {
            return;
        }
        let successors = |v: usize| self.arcs[self.starts[v]..self.starts[v + 1]].iter().rev();
        let mut path = vec![(root, successors(root))];
        while let Some((vertex, rest)) = path.last_mut() {
            if let Some(&(_, next)) = rest.find(|arc| !seen[arc.1]) {
                seen[next] = true;
                path.push((next, successors(next)));
            } else {
                finished.push(*vertex);
                path.pop();
            }
        }
    }
}
