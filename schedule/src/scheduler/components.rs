//! Components of a directed graph, by Kosaraju's two searches.

use alloc::{vec, vec::Vec};

use smallvec::{SmallVec, smallvec};

/// The strongly connected components, each sorted, in an order in which no arc runs backwards.
/// Where the arcs leave a choice, the order of the vertices is kept.
pub(crate) fn strong_components(n_vertices: usize, arcs: &[(usize, usize)]) -> Vec<Vec<usize>> {
    if n_vertices == 1 {
        return vec![vec![0]];
    }
    Digraph::new(n_vertices, arcs).strong_components()
}

/// The components when the directions of the arcs are ignored.
pub(crate) fn weak_components(n_vertices: usize, arcs: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let both_ways: Vec<_> = arcs.iter().flat_map(|&(from, to)| [(from, to), (to, from)]).collect();
    strong_components(n_vertices, &both_ways)
}

/// For each vertex, its neighbours in one direction, sorted.
type Neighbours = Vec<SmallVec<[usize; 4]>>;

/// A directed graph without loops or repeated arcs.
#[derive(Clone)]
pub(super) struct Digraph {
    successors: Neighbours,
    predecessors: Neighbours,
}

impl Digraph {
    pub fn new(n_vertices: usize, arcs: &[(usize, usize)]) -> Self {
        let none = vec![SmallVec::new(); n_vertices];
        let mut graph = Self { successors: none.clone(), predecessors: none };
        arcs.iter().for_each(|&(from, to)| graph.add(from, to));
        graph
    }

    /// Puts two vertices on a cycle.
    pub fn tie(&mut self, (a, b): (usize, usize)) {
        self.add(a, b);
        self.add(b, a);
    }

    /// The sorted component that would hold two vertices if they were tied.
    pub fn between(&self, (a, b): (usize, usize)) -> Vec<usize> {
        let (mut is_later, mut members) = (vec![false; self.successors.len()], Vec::new());
        for root in [a, b] {
            search(&self.successors, root, &mut is_later, &mut members);
        }
        let mut is_excluded: Vec<bool> = is_later.into_iter().map(|is_later| !is_later).collect();
        members.clear();
        for root in [a, b] {
            search(&self.predecessors, root, &mut is_excluded, &mut members);
        }
        members.sort_unstable();
        members
    }

    /// See [`strong_components`].
    pub fn strong_components(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.successors.len()];
        let mut finished = Vec::with_capacity(seen.len());
        for root in (0..seen.len()).rev() {
            search(&self.successors, root, &mut seen, &mut finished);
        }
        seen.fill(false);
        let component = |&root: &usize| {
            let mut members = Vec::new();
            search(&self.predecessors, root, &mut seen, &mut members);
            members.sort_unstable();
            (!members.is_empty()).then_some(members)
        };
        finished.iter().rev().filter_map(component).collect()
    }

    fn add(&mut self, from: usize, to: usize) {
        for (list, vertex) in [(&mut self.successors[from], to), (&mut self.predecessors[to], from)]
        {
            if let Err(position) = list.binary_search(&vertex)
                && from != to
            {
                list.insert(position, vertex);
            }
        }
    }
}

/// Visits the unseen vertices that `root` leads to, and lists each after its neighbours.
fn search(neighbours: &Neighbours, root: usize, seen: &mut [bool], finished: &mut Vec<usize>) {
    if core::mem::replace(&mut seen[root], true) {
        return;
    }
    let mut path: SmallVec<[_; 16]> = smallvec![(root, neighbours[root].iter())];
    while let Some((vertex, rest)) = path.last_mut() {
        if let Some(&next) = rest.rfind(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, neighbours[next].iter()));
        } else {
            finished.push(*vertex);
            path.pop();
        }
    }
}
