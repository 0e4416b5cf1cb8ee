//! Paths in a finite graph whose edges are maps, by Kleene's algorithm.
//!
//! Once node `r` has had its turn, the edge from `p` to `q` holds all paths that pass only through
//! nodes which have had theirs. Only the cycles at one node need a closure of their own.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::{Closure, compose};
use crate::{Budget, Map, Result};

/// The steps between nodes, which stand for disjoint sets. All maps have the same parameters.
pub(super) struct Graph<Node>(BTreeMap<(Node, Node), Map>);

impl<Node> Default for Graph<Node> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Node: Copy + Ord> Graph<Node> {
    pub fn add(&mut self, from: Node, to: Node, steps: Map) {
        if !steps.is_obviously_empty() {
            self.0.entry((from, to)).and_modify(|edge| edge.absorb(&steps)).or_insert(steps);
        }
    }

    /// The paths between any two nodes, given a way to `close` the cycles at one.
    pub fn closed(
        mut self,
        close: impl Fn(&Map) -> Result<Closure<Map>>,
        budget: &Budget,
    ) -> Result<Closure<Vec<Map>>> {
        let mut is_exact = true;
        for node in self.0.keys().map(|edge| edge.0).collect::<BTreeSet<_>>() {
            let cycles = self.0.remove(&(node, node)).map(|cycle| close(&cycle)).transpose()?;
            let ends = |select: fn(Node, Node) -> (Node, Node)| -> Vec<(Node, Map)> {
                let edges = self.0.iter().map(|(&(from, to), steps)| (select(from, to), steps));
                let touching = edges.filter(|((own, _), _)| *own == node);
                touching.map(|((_, other), steps)| (other, steps.clone())).collect()
            };
            let (mut entries, exits) = (ends(|from, to| (to, from)), ends(|from, to| (from, to)));
            if let Some(cycles) = cycles {
                is_exact &= cycles.is_exact;
                for (from, steps) in &mut entries {
                    self.extend(*from, node, compose(steps, &cycles.map, budget)?, budget)?;
                    *steps = self.0[&(*from, node)].clone();
                }
                for (to, steps) in &exits {
                    self.extend(node, *to, compose(&cycles.map, steps, budget)?, budget)?;
                }
                self.add(node, node, cycles.map);
            }
            for (from, first) in &entries {
                for (to, second) in &exits {
                    self.extend(*from, *to, compose(first, second, budget)?, budget)?;
                }
            }
        }
        Ok(Closure { map: self.0.into_values().collect(), is_exact })
    }

    fn extend(&mut self, from: Node, to: Node, paths: Map, budget: &Budget) -> Result<()> {
        self.add(from, to, paths);
        if let Some(edge) = self.0.get_mut(&(from, to)) {
            *edge = edge.coalesce(budget)?;
        }
        Ok(())
    }
}
