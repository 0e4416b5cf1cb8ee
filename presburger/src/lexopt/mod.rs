//! Lexicographic optima as functions of the inputs and parameters, and explicit forms for
//! existential variables, which are found the same way.
//!
//! For one conjunction, `problem` substitutes the equalities; `levels` then takes the greatest
//! lower bound of one unknown after another, which is enough for most loop nests; and `pip` solves
//! the rest by parametric integer programming. `merge` picks the best of several disjuncts.

mod context;
mod levels;
mod merge;
mod pip;
mod problem;

use alloc::sync::Arc;
use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::conjunction::rounding::round_off;
use crate::conjunction::{Conjunction, Definitions, Part, Parts};
use crate::function::Expr;
use crate::simplify::difference::without_empty;
use crate::{Budget, Result};
use problem::Problem;

/// Which optimum is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Min,
    Max,
}

/// The optimum on one set of inputs and parameters. The domains of two solutions are disjoint.
#[derive(Clone)]
pub(crate) struct Solution {
    pub domain: Parts,
    pub values: Vec<Expr>,
}

/// A disjunct all of whose locals are known.
pub(crate) struct Explicit {
    pub part: Part,
    pub definitions: Definitions,
}

/// The optimum of the last `n_out` visible columns as a function of the others.
pub(crate) fn optimum(
    parts: &[Part],
    n_out: usize,
    direction: Direction,
    budget: &Budget,
) -> Result<Vec<Solution>> {
    let mut best = Vec::new();
    for part in parts {
        let solutions = if part.has_known_locals() {
            solve(part, n_out, direction, budget)?
        } else {
            let Some(part) = loosened(part, budget)? else { continue };
            solve(&part, n_out, direction, budget)?
        };
        merge::improve(&mut best, solutions, direction, budget)?;
    }
    merge::by_value(best, budget)
}

/// The graph of `optimum`.
pub(crate) fn optimal_graph(
    parts: &[Part],
    n_out: usize,
    direction: Direction,
    budget: &Budget,
) -> Result<Parts> {
    if let [part] = parts
        && part.is_obviously_single_valued(n_out)
    {
        return without_empty(parts, budget);
    }
    let mut graph = Parts::new();
    for Solution { domain, values } in optimum(parts, n_out, direction, budget)? {
        graph.extend(domain.iter().filter_map(|part| part.graph(&values).map(Arc::new)));
    }
    Ok(graph)
}

/// The same points in disjuncts whose locals are all known.
pub(crate) fn compute_divs(parts: &[Part], budget: &Budget) -> Result<Parts> {
    if parts.iter().all(|part| part.has_known_locals()) {
        return Ok(parts.into());
    }
    Ok(explicit(parts, budget)?.into_iter().map(|piece| piece.part).collect())
}

/// Like `compute_divs`, with the definitions.
pub(crate) fn explicit(parts: &[Part], budget: &Budget) -> Result<SmallVec<[Explicit; 2]>> {
    let mut pieces = SmallVec::with_capacity(parts.len());
    for part in parts {
        let definitions = part.definitions();
        if definitions.len() == part.n_locals {
            pieces.push(Explicit { part: part.clone(), definitions });
            continue;
        }
        let Some(part) = loosened(part, budget)? else { continue };
        let definitions = part.definitions();
        if definitions.len() == part.n_locals {
            pieces.push(Explicit { part: Arc::new(part), definitions });
            continue;
        }
        for part in solve(&part, 0, Direction::Min, budget)?
            .into_iter()
            .flat_map(|solution| solution.domain)
        {
            pieces.push(Explicit { definitions: part.definitions(), part });
        }
    }
    Ok(pieces)
}

/// The same points with as few locals as exact elimination leaves once the rows that stand in its
/// way have been rounded or found redundant, and locals that go together have been fused.
fn loosened(part: &Conjunction, budget: &Budget) -> Result<Option<Conjunction>> {
    let mut next = part.clone().simplified();
    while let Some(mut part) = next.take_if(|part| !part.has_known_locals()) {
        next = part.with_fused_locals();
        if next.is_some() {
            continue;
        }
        let (n_columns, n_locals) = (part.n_columns(), part.n_locals);
        let is_rounded = round_off(&mut part.inequalities, n_columns);
        next = if is_rounded { part.simplified() } else { part.irredundant(budget)? };
        if !is_rounded && next.as_ref().is_none_or(|part| part.n_locals == n_locals) {
            break;
        }
    }
    Ok(next)
}

fn solve(
    part: &Conjunction,
    n_out: usize,
    direction: Direction,
    budget: &Budget,
) -> Result<Vec<Solution>> {
    if part.n_vars == n_out
        && let Some(corners) = part.corners(budget)?
    {
        let best =
            if direction == Direction::Min { corners.iter().min() } else { corners.iter().max() };
        return Ok(Vec::from_iter(best.map(|point| Solution {
            domain: [Arc::new(Conjunction::universe(0))].into_iter().collect(),
            values: point[..n_out].iter().cloned().map(Expr::constant).collect(),
        })));
    }
    if part.is_empty(budget)? {
        return Ok(Vec::new());
    }
    let Some(problem) = Problem::new(part, n_out, direction) else { return Ok(Vec::new()) };
    if let Some(solutions) = problem.solve_by_levels(budget)? {
        return Ok(solutions);
    }
    if problem.has_parameters() {
        return problem.solve_by_pivoting(budget);
    }
    problem.solve_without_parameters(budget)
}
