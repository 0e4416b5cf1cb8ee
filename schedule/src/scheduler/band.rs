//! Permutable bands, found a row at a time as in Pluto, and Feautrier's rows that carry.
//!
//! That a row is linearly independent of a statement's earlier ones is a disjunction: it is
//! positive or negative on one of the vectors of their kernel. The search branches on those, for
//! one statement at a time, and takes the cheapest branch first. Dependences tie the statements
//! together, so one choice mostly settles all of them.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, Int, Result};

use super::{
    BandMember, BandOptions, OuterBand, Row,
    graph::Graph,
    linear::negated,
    program::{Cost, Goal, Program, Solution},
};

/// The programs to solve, for each statement, in search of a first row and then of a better one.
/// A row that is not found only makes the band less deep.
const TRIES_FOR_ANY: usize = 64;
const TRIES_FOR_BETTER: usize = 8;

/// A band, and what it does for each statement.
#[derive(Clone, Debug, Default)]
pub(super) struct FoundBand {
    pub band: OuterBand,
    /// For each statement, its independent rows, and how many of these are coincident.
    pub gains: Vec<(usize, usize)>,
}

/// The deepest band that the search finds, which may have no member.
pub(super) fn find_band(
    graph: &Graph,
    options: &BandOptions,
    budget: &Budget,
) -> Result<FoundBand> {
    let mut graph = graph.clone();
    let mut found =
        FoundBand { band: OuterBand::default(), gains: vec![(0, 0); graph.vertices.len()] };
    let has_coincidence = graph.pieces.iter().any(|piece| piece.roles.coincidence);
    let mut goal =
        if options.coincident_first && has_coincidence { Goal::Coincident } else { Goal::Close };
    while graph.max_free_rank() > 0 {
        let Some(rows) = find_row(&graph, options, goal, budget)? else {
            if goal == Goal::Close {
                break;
            }
            goal = Goal::Close;
            continue;
        };
        let mut constraining = graph.pieces.iter().filter(|piece| piece.roles.coincidence);
        let coincident = goal == Goal::Coincident
            || constraining.all(|piece| piece.cone.annuls(&piece.distance(&rows)));
        for ((vertex, row), gain) in graph.vertices.iter_mut().zip(&rows).zip(&mut found.gains) {
            if vertex.kernel.add_row(&row.linear_part()) {
                *gain = (gain.0 + 1, gain.1 + usize::from(coincident));
            }
        }
        found.band.members.push(BandMember { rows, coincident });
    }
    Ok(found)
}

/// A row that orders as many pieces as it can (Feautrier, 1992), or else parts of them.
pub(super) fn find_carrying_row(
    graph: &Graph,
    options: &BandOptions,
    budget: &Budget,
) -> Result<Option<Vec<Row>>> {
    for goal in [Goal::CarryWhole, Goal::CarryPart] {
        let program = Program::new(graph, options, goal);
        let rows = program.solve(program.origin(), budget)?.and_then(|it| program.rows(&it));
        let carries = |rows: &Vec<Row>| {
            let mut ordering = graph.pieces.iter().filter(|piece| piece.roles.orders());
            ordering.any(|piece| !piece.cone.annuls(&piece.distance(rows)))
        };
        if rows.as_ref().is_some_and(carries) {
            return Ok(rows);
        }
    }
    Ok(None)
}

/// A node of the search.
struct Branch {
    solution: Solution,
    cost: Cost,
    /// The statements that still need an independent row.
    idle: Vec<usize>,
    /// The statement being branched on and its next choice, if some have been tried.
    resume: Option<(usize, usize)>,
}

/// A row that is independent for each statement that has the most rows left to find.
fn find_row(
    graph: &Graph,
    options: &BandOptions,
    goal: Goal,
    budget: &Budget,
) -> Result<Option<Vec<Row>>> {
    let program = Program::new(graph, options, goal);
    let rank = graph.max_free_rank();
    let needy: Vec<usize> =
        (0..graph.vertices.len()).filter(|&s| graph.vertices[s].kernel.rank() == rank).collect();
    let branch = |solution: Solution| {
        let idle: Vec<_> =
            needy.iter().copied().filter(|&s| program.is_dependent(&solution, s)).collect();
        Branch { cost: program.cost(&solution, idle.len()), solution, idle, resume: None }
    };
    let mut stack = vec![branch(program.origin())];
    let mut best: Option<Branch> = None;
    let mut tries_left = TRIES_FOR_ANY * needy.len();
    // Branching first on the statement that failed last exposes at once a failure that the choices
    // in between have no part in.
    let mut last_failure = None;
    while let Some(parent) = stack.pop() {
        if best.as_ref().is_some_and(|best| best.cost <= parent.cost) {
            continue;
        }
        let Some(&first_idle) = parent.idle.first() else {
            tries_left = tries_left.min(TRIES_FOR_BETTER * needy.len());
            best = Some(parent);
            continue;
        };
        if tries_left == 0 {
            continue;
        }
        let fresh = last_failure.filter(|s| parent.idle.contains(s)).unwrap_or(first_idle);
        let (statement, first_choice) = parent.resume.unwrap_or((fresh, 0));
        let mut children = Vec::new();
        for choice in first_choice..2 * rank {
            tries_left = tries_left.saturating_sub(1);
            let direction = direction(graph.vertices[statement].kernel.basis(), choice);
            let Some(solution) =
                program.advance(&parent.solution, statement, &direction, budget)?
            else {
                continue;
            };
            let child = branch(solution);
            let is_unbeatable = child.cost <= parent.cost;
            children.push(child);
            if is_unbeatable {
                stack.push(Branch { resume: Some((statement, choice + 1)), ..parent });
                break;
            }
        }
        if children.is_empty() && first_choice == 0 {
            last_failure = Some(statement);
        }
        children.sort_by(|a, b| a.cost.cmp(&b.cost));
        stack.extend(children.into_iter().rev());
    }
    Ok(best.and_then(|best| program.rows(&best.solution)))
}

/// The vectors of the basis, and then their opposites.
fn direction(basis: &[Vec<Int>], choice: usize) -> Vec<Int> {
    basis.get(choice).cloned().unwrap_or_else(|| negated(&basis[choice - basis.len()]))
}
