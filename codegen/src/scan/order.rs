//! Sorts the pieces of a level into clusters that can run one after another.
//!
//! There is an edge from one piece to another unless it is proved that, for the same outer
//! counters, no instance of the first has to run before one of the second. The clusters are the
//! strongly connected components of that graph, in topological order.

use alloc::vec::Vec;

use bitvec::vec::BitVec;
use motzkin_scop::tree::LoopType;

use super::hull::Class;
use super::{Scan, branch_of};
use crate::Result;
use crate::affine::{Form, Level};
use crate::piece::{Piece, forms};
use crate::plan::{Loop, Step};

impl Scan<'_> {
    /// The clusters of `pieces`, in order. Within each, the pieces keep their order.
    pub(super) fn clusters(
        &self,
        nest: &Loop,
        loop_type: LoopType,
        pieces: Vec<Piece>,
    ) -> Result<Vec<Vec<Piece>>> {
        if pieces.len() <= 1 {
            return Ok(if pieces.is_empty() { Vec::new() } else { alloc::vec![pieces] });
        }
        let classes = Class::partition(&pieces, nest.level);
        if classes.len() == 1 {
            return Ok(alloc::vec![pieces]);
        }
        let is_tied = |a: &Class, b: &Class| {
            let shares = |&i: &usize| {
                b.members.iter().any(|&j| pieces[i].origin.statement == pieces[j].origin.statement)
            };
            loop_type == LoopType::Atomic && a.members.iter().any(shares)
        };
        let fixed: Option<Vec<_>> = classes.iter().map(Class::fixed_value).collect();
        let order = match fixed {
            Some(values) if loop_type != LoopType::Atomic || !repeats_statement(&pieces) => {
                ranks(&values)
            }
            _ => {
                self.context.budget.charge((classes.len() * classes.len()) as u64)?;
                components(classes.len(), |a, b| {
                    is_tied(&classes[a], &classes[b])
                        || self.may_precede(&classes[a], &classes[b], &pieces, nest)
                })
            }
        };
        let mut cluster_of = alloc::vec![0; pieces.len()];
        for (class, &cluster) in classes.iter().zip(&order) {
            class.members.iter().for_each(|&member| cluster_of[member] = cluster);
        }
        let mut clusters = alloc::vec![Vec::new(); order.iter().max().map_or(0, |last| last + 1)];
        pieces
            .into_iter()
            .zip(cluster_of)
            .for_each(|(piece, cluster)| clusters[cluster].push(piece));
        Ok(clusters)
    }

    /// Whether an instance of `a` may have to run before one of `b`.
    fn may_precede(&self, a: &Class, b: &Class, pieces: &[Piece], nest: &Loop) -> bool {
        let given = || a.given.iter().chain(&b.given).map(|&row| row.clone());
        if self.may_be_less(a.bounds.iter().copied(), b.bounds.iter().copied(), given()) {
            return true;
        }
        if self
            .context
            .refutes(given().chain(a.bounds.iter().chain(&b.bounds).map(|&row| row.clone())))
        {
            return false;
        }
        let mut pairs = a
            .members
            .iter()
            .flat_map(|&i| b.members.iter().map(move |&j| (&pieces[i], &pieces[j])));
        pairs.any(|(a, b)| self.may_precede_at_tie(a, b, &nest.child))
    }

    /// Whether a value within the bounds `a` may be less than one within `b`, where `given` hold.
    fn may_be_less<'f>(
        &self,
        a: impl Iterator<Item = &'f Form>,
        b: impl Iterator<Item = &'f Form>,
        given: impl Iterator<Item = Form>,
    ) -> bool {
        let lowers = a.filter(|row| row.is_lower()).cloned();
        let uppers = b.filter(|row| !row.is_lower()).map(Form::for_successor);
        !self.context.refutes(lowers.chain(uppers).chain(given))
    }

    /// Whether an instance of `a` may have to run before one of `b` that agrees with it on all
    /// counters above `step`.
    fn may_precede_at_tie(&self, a: &Piece, b: &Piece, mut step: &Step) -> bool {
        let mut given: Vec<Form> = a.known().chain(b.known()).cloned().collect();
        loop {
            step = match step {
                Step::Leaf => return false,
                // The code below a mark runs once for each value of the outer counters.
                Step::Mark { .. } => break,
                Step::Assume { child, .. } | Step::Guard { child, .. } => child,
                Step::Branches { is_ordered, children } => {
                    let (first, second) = (branch_of(children, a), branch_of(children, b));
                    if first == second {
                        &children[first].1
                    } else if *is_ordered && first < second {
                        break;
                    } else {
                        return false;
                    }
                }
                Step::Loop(nest) => {
                    let (first, second) =
                        (inner_bounds(a, nest.level), inner_bounds(b, nest.level));
                    if self.may_be_less(first.clone(), second.clone(), given.iter().cloned()) {
                        return true;
                    }
                    given.extend(first.chain(second).cloned());
                    &nest.child
                }
            };
        }
        !self.context.refutes(given)
    }
}

fn inner_bounds(piece: &Piece, level: Level) -> impl Iterator<Item = &Form> + Clone {
    forms(&piece.inner).filter(move |row| row.bounds_counter(level))
}

fn repeats_statement(pieces: &[Piece]) -> bool {
    let mut statements: Vec<_> = pieces.iter().map(|piece| &piece.origin.statement).collect();
    statements.sort();
    statements.windows(2).any(|pair| pair[0] == pair[1])
}

/// For each value, the number of different smaller ones.
fn ranks<T: Ord>(values: &[T]) -> Vec<usize> {
    let mut sorted: Vec<&T> = values.iter().collect();
    sorted.sort();
    sorted.dedup();
    values.iter().map(|value| sorted.partition_point(|other| *other < value)).collect()
}

/// For each of `n` vertices, the place of its strongly connected component in a topological order.
///
/// `has_edge` is costly, so it is asked only of pairs that no known path joins, neighbours first.
fn components(n: usize, has_edge: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    // `before[v]` holds the vertices with a path to `v`.
    let mut before: Vec<BitVec> = (0..n).map(|v| (0..n).map(|u| u == v).collect()).collect();
    for (low, high) in
        (1..n).flat_map(|distance| (distance..n).map(move |high| (high - distance, high)))
    {
        for (from, to) in [(low, high), (high, low)] {
            if !before[to][from] && has_edge(from, to) {
                let sources = before[from].clone();
                before.iter_mut().filter(|set| set[to]).for_each(|set| *set |= &sources);
            }
        }
    }
    // A component has more vertices before it than any that precedes it.
    let key = |v: usize| (before[v].count_ones(), before[v].iter_ones().find(|&u| before[u][v]));
    ranks(&(0..n).map(key).collect::<Vec<_>>())
}
