//! Exact ways to build a closure from those of simpler relations.
//!
//! Each returns `None` if it does not apply, or if a closure that it needs is not exact. Products
//! read from left to right: `A·B` is a step of `A` and then one of `B`.

use alloc::vec;
use alloc::vec::Vec;

use super::{Closure, Graph, by_length, close, compose, counted};
use crate::{Budget, Map, Result, Set};

/// A method takes the steps, and how often their parts may be taken apart in turn.
type Method = fn(&Map, usize, &Budget) -> Result<Option<Map>>;

pub(super) const METHODS: [Method; 6] =
    [without_loops, by_reordering, by_regions, by_iteration, by_counting, one_disjunct_at_a_time];

/// How often each disjunct is appended to the known paths in search of a fixed point.
const MAX_ROUNDS: usize = 4;

/// Steps that stay in place shorten no path, and stop the induction: `R⁺ = (R − I)⁺ ∪ (R ∩ I)`.
fn without_loops(steps: &Map, depth: usize, budget: &Budget) -> Result<Option<Map>> {
    let identity = Map::identity(&steps.space);
    if steps.is_disjoint(&identity, budget)? {
        return Ok(None);
    }
    let paths = exactly(&steps.subtract(&identity, budget)?, depth, budget)?;
    paths.map(|paths| paths.union(&steps.intersect(&identity)?)?.coalesce(budget)).transpose()
}

/// `T ← T ∪ T·A⁺` for each disjunct `A` until nothing is new, which happens if every path can do
/// with a few changes of disjunct. Where `A⁺` is not known, `A` stands in for it.
fn by_iteration(steps: &Map, _: usize, budget: &Budget) -> Result<Option<Map>> {
    let mut runs = Vec::new();
    for step in steps.basic_maps() {
        let run = if steps.n_disjuncts() > 1 { exactly(&step, 0, budget)? } else { None };
        runs.push(run.unwrap_or_else(|| step.into()));
    }
    let mut paths = steps.with_parts(runs.iter().flat_map(|run| run.parts.clone()).collect());
    let mut n_idle = 0;
    for run in runs.iter().cycle().take(MAX_ROUNDS * runs.len()) {
        let mut is_idle = true;
        for longer in compose(&paths, run, budget)?.basic_maps() {
            if !longer.is_subset(&paths, budget)? {
                paths.absorb(&longer);
                is_idle = false;
            }
        }
        paths = paths.coalesce(budget)?;
        n_idle = if is_idle { n_idle + 1 } else { 0 };
        if n_idle == runs.len() {
            return Ok(Some(paths));
        }
    }
    Ok(None)
}

/// If `B·A ⊆ A·B`, every path can take its steps from `A` first: `(A ∪ B)⁺ = A⁺ ∪ B⁺ ∪ A⁺·B⁺`.
fn by_reordering(steps: &Map, depth: usize, budget: &Budget) -> Result<Option<Map>> {
    let disjuncts: Vec<Map> = steps.basic_maps().map(Map::from).collect();
    let n = disjuncts.len();
    // Whether a path may need a step from the first disjunct before one from the second.
    let mut precedes = vec![vec![true; n]; n];
    for (a, b) in (0..n).flat_map(|a| (0..n).map(move |b| (a, b))).filter(|(a, b)| a != b) {
        let swapped = disjuncts[b].apply_range(&disjuncts[a])?;
        precedes[a][b] = !disjuncts[a].apply_range(&disjuncts[b])?.is_subset(&swapped, budget)?;
    }
    for via in 0..n {
        let onward = precedes[via].clone();
        for row in precedes.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&onward).for_each(|(own, further)| *own |= further);
        }
    }
    // Disjuncts that precede each other have equal rows, and earlier groups have fuller ones.
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by_key(|&a| (precedes[a].iter().filter(|&&is_set| !is_set).count(), &precedes[a]));
    let mut paths = Map::empty(steps.space.clone());
    for group in order.chunk_by(|&a, &b| precedes[a] == precedes[b]) {
        if group.len() == n {
            return Ok(None);
        }
        let own = steps.with_parts(group.iter().map(|&a| steps.parts[a].clone()).collect());
        let Some(own) = exactly(&own, depth, budget)? else { return Ok(None) };
        paths = compose(&paths, &own, budget)?.union(&paths)?.union(&own)?.coalesce(budget)?;
    }
    Ok(Some(paths))
}

/// Where the domains and ranges of the disjuncts form disjoint regions, those are a finite graph.
fn by_regions(steps: &Map, depth: usize, budget: &Budget) -> Result<Option<Map>> {
    let ends: Vec<Set> =
        steps.basic_maps().flat_map(|step| [step.domain().into(), step.range().into()]).collect();
    let mut regions: Vec<usize> = (0..ends.len()).collect();
    for (a, b) in (0..ends.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (merged, kept) = (regions[a], regions[b]);
        if merged != kept && !ends[a].is_disjoint(&ends[b], budget)? {
            regions.iter_mut().filter(|region| **region == merged).for_each(|own| *own = kept);
        }
    }
    if regions.iter().all(|&region| region == regions[0]) {
        return Ok(None);
    }
    let mut graph = Graph::default();
    for (step, ends) in steps.basic_maps().zip(regions.chunks(2)) {
        graph.add(ends[0], ends[1], step.into());
    }
    let Closure { map: edges, is_exact } = graph.closed(|own| close(own, depth, budget), budget)?;
    let all = steps.with_parts(edges.into_iter().flat_map(|edge| edge.parts).collect());
    is_exact.then(|| all.coalesce(budget)).transpose()
}

/// The union of all powers. Counting the steps lets the induction succeed in spite of cycles.
fn by_counting(steps: &Map, _: usize, budget: &Budget) -> Result<Option<Map>> {
    if !may_return(steps, budget)? {
        return Ok(None);
    }
    let paths = exactly(&counted(steps), 0, budget)?;
    paths.map(|paths| by_length(&paths).range().unwrap()?.coalesce(budget)).transpose()
}

/// `(A ∪ B)⁺ = A⁺ ∪ A*·(B·A*)⁺ = A⁺ ∪ (A*·B·A*)⁺`, for some disjunct `A`.
fn one_disjunct_at_a_time(steps: &Map, depth: usize, budget: &Budget) -> Result<Option<Map>> {
    if steps.n_disjuncts() < 2 {
        return Ok(None);
    }
    for (index, chosen) in steps.basic_maps().enumerate() {
        let Some(inner) = exactly(&chosen, 0, budget)? else { continue };
        let mut others = steps.clone();
        others.parts.remove(index);
        let leaps = compose(&others, &inner, budget)?.union(&others)?.coalesce(budget)?;
        let widened = |leaps: &Map| compose(&inner, leaps, budget)?.union(leaps)?.coalesce(budget);
        let depth = if leaps.n_disjuncts() < steps.n_disjuncts() { depth } else { 0 };
        let outer = match exactly(&leaps, depth, budget)? {
            Some(outer) => Some(widened(&outer)?),
            None => exactly(&widened(&leaps)?, 0, budget)?,
        };
        if let Some(outer) = outer {
            return outer.union(&inner)?.coalesce(budget).map(Some);
        }
    }
    Ok(None)
}

/// Whether some steps are lexicographically forward and some are not, or some backward and some not.
fn may_return(steps: &Map, budget: &Budget) -> Result<bool> {
    Ok(!steps.is_disjoint(&Map::lex_le(&steps.space), budget)?
        && !steps.is_disjoint(&Map::lex_ge(&steps.space), budget)?)
}

fn exactly(steps: &Map, depth: usize, budget: &Budget) -> Result<Option<Map>> {
    let Closure { map, is_exact } = close(steps, depth, budget)?;
    Ok(is_exact.then_some(map))
}
