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
    graph::{Graph, Roles},
    linear::negated,
    program::{Cost, Goal, Program, Solution},
};

/// The programs to solve, for each statement, in search of a row. One that is not found only makes
/// the band less deep.
const TRIES_FOR_ANY: usize = 32;

/// The programs to solve in search of a better row, times their statements, counted as 16 or more.
const TRIES_FOR_BETTER: usize = 128;

/// A band, and what it does for each statement.
#[derive(Clone, Debug, Default)]
pub(super) struct FoundBand {
    pub band: OuterBand,
    pub gains: Vec<Gain>,
}

/// The independent rows that a band gives a statement, and how many of these are coincident.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gain {
    pub n_rows: usize,
    pub n_coincident: usize,
}

/// The deepest band that the search finds, which may have no member. The search is abandoned if
/// there are not `min_coincident` coincident members.
pub(super) fn find_band(
    mut graph: Graph,
    options: &BandOptions,
    min_coincident: usize,
    budget: &Budget,
) -> Result<FoundBand> {
    let mut found = FoundBand {
        band: OuterBand::default(),
        gains: vec![Gain::default(); graph.vertices.len()],
    };
    let any_piece = |graph: &Graph, test: &dyn Fn(Roles) -> bool| {
        graph.pieces.iter().any(|piece| test(piece.roles))
    };
    let seeks_coincidence =
        options.coincident_first && any_piece(&graph, &|roles| roles.coincidence);
    for is_coincident in [true, false].into_iter().skip(usize::from(!seeks_coincidence)) {
        let has_choice =
            any_piece(&graph, &|roles| roles.proximity && !(is_coincident && roles.coincidence));
        for is_close in [true, false].into_iter().skip(usize::from(!has_choice)) {
            // More rows only narrow the choice, so a goal that has failed once is not tried again.
            let mut origin = None;
            while let Some(rows) = find_row(
                &graph,
                options,
                Goal::Member { is_coincident, is_close },
                &mut origin,
                budget,
            )? {
                found.add_member(&mut graph, rows, is_coincident);
            }
        }
        if is_coincident && found.band.members.len() < min_coincident {
            break;
        }
    }
    Ok(found)
}

impl FoundBand {
    fn add_member(&mut self, graph: &mut Graph, rows: Vec<Row>, is_known_coincident: bool) {
        let mut constraining = graph.pieces.iter().filter(|piece| piece.roles.coincidence);
        let coincident = is_known_coincident
            || constraining.all(|piece| piece.cone.annuls(&piece.distance(&rows)));
        for ((vertex, row), gain) in graph.vertices.iter_mut().zip(&rows).zip(&mut self.gains) {
            if vertex.kernel.add_row(&row.linear_part()) {
                gain.n_rows += 1;
                gain.n_coincident += usize::from(coincident);
            }
        }
        self.band.members.push(BandMember { rows, coincident });
    }
}

/// A row that orders as many pieces as it can (Feautrier, 1992), or else parts of them.
pub(super) fn find_carrying_row(
    graph: &Graph,
    options: &BandOptions,
    budget: &Budget,
) -> Result<Option<Vec<Row>>> {
    for goal in [Goal::CarryWhole, Goal::CarryPart] {
        let program = Program::new(graph, options, goal);
        let rows =
            program.solve(program.origin(budget)?, None, budget)?.and_then(|it| program.rows(&it));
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

/// A row that is independent for each statement that has the most rows left to find. `origin` keeps
/// the start of the search for the next row with this goal.
fn find_row(
    graph: &Graph,
    options: &BandOptions,
    goal: Goal,
    origin: &mut Option<Solution>,
    budget: &Budget,
) -> Result<Option<Vec<Row>>> {
    let rank = graph.max_free_rank();
    if rank == 0 {
        return Ok(None);
    }
    let program = Program::new(graph, options, goal);
    let needy: Vec<usize> =
        (0..graph.vertices.len()).filter(|&s| graph.vertices[s].kernel.rank() == rank).collect();
    let branch = |solution: Solution| {
        let idle: Vec<_> =
            needy.iter().copied().filter(|&s| program.is_dependent(&solution, s)).collect();
        Branch { cost: program.cost(&solution, idle.len()), solution, idle, resume: None }
    };
    let start = origin.take().map_or_else(|| program.origin(budget), Ok)?;
    let mut stack = vec![branch(origin.insert(start).clone())];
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
            tries_left = tries_left.min(TRIES_FOR_BETTER / needy.len().max(16));
            best = Some(parent);
            continue;
        };
        if tries_left == 0 {
            continue;
        }
        let fresh = last_failure.filter(|s| parent.idle.contains(s)).unwrap_or(first_idle);
        let (statement, first_choice) = parent.resume.unwrap_or((fresh, 0));
        let mut children: Vec<Branch> = Vec::new();
        let mut choice = first_choice;
        // The opposite directions wait unless the positive ones fail.
        while choice < 2 * rank && (choice != rank || children.is_empty()) {
            tries_left = tries_left.saturating_sub(1);
            let direction = direction(graph.vertices[statement].kernel.basis(), choice);
            choice += 1;
            let rival = best.as_ref().map(|best| &best.cost);
            children.extend(
                program
                    .advance(&parent.solution, statement, &direction, rival, budget)?
                    .map(branch),
            );
            if children.last().is_some_and(|child| child.cost <= parent.cost) {
                break;
            }
        }
        if children.is_empty() && first_choice == 0 {
            last_failure = Some(statement);
        }
        if choice < 2 * rank {
            stack.push(Branch { resume: Some((statement, choice)), ..parent });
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
