//! Finding a constraint of the program that the apex violates, and pivoting until there is none.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, Int, Result};

use super::{Demands, Goal, N_OBJECTIVES, PRIMARY, Program, Solution, towards_zero};
use crate::scheduler::{
    graph::Piece,
    lexmin::{Relaxation, Requirement, Term},
};

/// Which constraints may have become violated: those of a statement or piece are looked at again
/// only once the apex has moved in their coordinates.
pub(super) struct Suspects {
    statements: Vec<bool>,
    pieces: Vec<bool>,
    next_piece: usize,
}

impl Suspects {
    /// A search starts from a solution, unless it is to carry and starts from the origin.
    pub fn at_start(program: &Program) -> Self {
        Self {
            statements: vec![false; program.graph.vertices.len()],
            pieces: vec![program.is_carrying(); program.graph.pieces.len()],
            next_piece: 0,
        }
    }
}

impl Program<'_> {
    /// Pivots until no constraint is violated, and says whether that came about.
    pub(super) fn solve_rationally(
        &self,
        solution: &mut Solution,
        suspects: &mut Suspects,
        max_reach: Option<&Int>,
        budget: &Budget,
    ) -> Result<bool> {
        let mut distance = Vec::new();
        while let Some(violated) = self.violated(solution, suspects, &mut distance) {
            budget.charge(self.pivot_cost())?;
            let relaxation = &mut solution.relaxation;
            let Some(step) = relaxation.enforce(&violated) else { return Ok(false) };
            if max_reach
                .is_some_and(|limit| relaxation.apex()[PRIMARY] > limit * relaxation.denominator())
            {
                return Ok(false);
            }
            // The reach only rises, which violates nothing.
            for (at, _) in step.iter().filter(|term| term.0 >= N_OBJECTIVES) {
                match self.owners.get(at - N_OBJECTIVES) {
                    Some(&statement) => suspects.statements[statement] = true,
                    None => suspects.pieces[at - self.uncarried(0)] = true,
                }
            }
            for (piece, is_suspect) in self.graph.pieces.iter().zip(&mut suspects.pieces) {
                *is_suspect |= suspects.statements[piece.source] || suspects.statements[piece.sink];
            }
        }
        Ok(true)
    }

    /// A constraint that the apex violates. `distance` is scratch.
    fn violated(
        &self,
        solution: &Solution,
        suspects: &mut Suspects,
        distance: &mut Vec<Term>,
    ) -> Option<Requirement> {
        let relaxation = &solution.relaxation;
        for (statement, is_suspect) in suspects.statements.iter_mut().enumerate().filter(|it| *it.1)
        {
            let (apex, denominator) = (relaxation.apex(), relaxation.denominator());
            let broken = self
                .broken_sign(statement, apex)
                .or_else(|| self.broken_limit(statement, apex, denominator));
            if broken.is_some() {
                return broken;
            }
            *is_suspect = false;
        }
        if let Some(further) =
            solution.further.iter().rfind(|it| relaxation.slack(it).is_negative())
        {
            return Some(Requirement::clone(further));
        }
        for index in (suspects.next_piece..suspects.pieces.len()).chain(0..suspects.next_piece) {
            if suspects.pieces[index] {
                let piece = &self.graph.pieces[index];
                self.fill_distance(piece, relaxation.apex(), distance);
                let violated = match self.goal {
                    Goal::Member { .. } => {
                        self.violated_distance(piece, &relaxation.apex()[PRIMARY], distance)
                    }
                    _ => self.violated_carry(index, relaxation, distance),
                };
                if violated.is_some() {
                    suspects.next_piece = index;
                    return violated;
                }
                suspects.pieces[index] = false;
            }
        }
        None
    }

    /// A violated constraint among `k ≥ 0`, `p ≥ 0`, `|c| ≥ −c` and `|c| ≥ c`.
    fn broken_sign(&self, statement: usize, point: &[Int]) -> Option<Requirement> {
        let homogeneous = |terms| Some(Requirement::new(terms, Int::ZERO));
        let mut shifts = self.constant(statement)..self.coefficient(statement, 0);
        if let Some(at) = shifts.find(|&at| point[at].is_negative()) {
            return homogeneous(vec![(at, Int::ONE)]);
        }
        for dim in 0..self.graph.vertices[statement].n_dims {
            let (magnitude, value) =
                (self.magnitude(statement, dim), self.coefficient(statement, dim));
            if point[magnitude] < point[value].abs() {
                return homogeneous(vec![
                    (magnitude, Int::ONE),
                    (value, towards_zero(&point[value])),
                ]);
            }
            if !self.options.negative_coefficients && point[value].is_negative() {
                return homogeneous(vec![(value, Int::ONE)]);
            }
        }
        None
    }

    /// A limit on the size of coefficients that the point exceeds. Carrying is the last resort,
    /// and knows no limits.
    pub(super) fn broken_limit(
        &self,
        statement: usize,
        point: &[Int],
        denominator: &Int,
    ) -> Option<Requirement> {
        let (constant, first_dim) = (self.constant(statement), self.coefficient(statement, 0));
        let mut used = (constant..self.offsets[statement + 1]).filter(|&at| !point[at].is_zero());
        used.find_map(|at| {
            let limit = match at.checked_sub(first_dim) {
                _ if self.is_carrying() => return None,
                _ if at == constant => self.options.max_constant?,
                Some(dim) => self
                    .options
                    .max_coefficient
                    .min(self.graph.vertices[statement].max_coefficients[dim]),
                None => self.options.max_coefficient,
            };
            (point[at].abs() > denominator * limit)
                .then(|| Requirement::new(vec![(at, towards_zero(&point[at]))], limit.into()))
        })
    }

    /// Sets `distance` to the piece's distance at a point, as terms over the columns of its cone.
    fn fill_distance(&self, piece: &Piece, point: &[Int], distance: &mut Vec<Term>) {
        let (source, sink) = (self.function(point, piece.source), self.function(point, piece.sink));
        let n_shared = 1 + self.graph.n_params;
        distance.clear();
        for column in (0..n_shared).filter(|&column| source[column] != sink[column]) {
            distance.push((column, &sink[column] - &source[column]));
        }
        for column in (n_shared..source.len()).filter(|&column| !source[column].is_zero()) {
            distance.push((column, -&source[column]));
        }
        for column in (n_shared..sink.len()).filter(|&column| !sink[column].is_zero()) {
            distance.push((source.len() + column - n_shared, sink[column].clone()));
        }
    }

    /// A violated inequality of a band's member. The equalities hold from the origin on.
    fn violated_distance(
        &self,
        piece: &Piece,
        reach: &Int,
        distance: &[Term],
    ) -> Option<Requirement> {
        let (roles, Demands { is_zero, is_bounded }) = (piece.roles, self.demands(piece));
        if distance.is_empty() || is_zero {
            return None;
        }
        // The greatest violation is the one most likely to settle the others.
        let mut worst: Option<(Int, &[Int], Int)> = None;
        for ray in piece.cone.rays() {
            let value = value_at(distance, ray);
            if value.is_zero() {
                continue;
            }

            let excess = match (roles.validity && value.is_negative(), is_bounded) {
                (true, _) => -&value,
                (false, true) => value.abs() - reach * &ray[0],
                (false, false) => continue,
            };
            if excess.is_positive() && worst.as_ref().is_none_or(|worst| excess > worst.0) {
                worst = Some((excess, ray, value));
            }
        }
        let (_, ray, value) = worst?;
        let mut requirement = self.distance_at(piece, ray, &towards_zero(&value));
        if !(roles.validity && value.is_negative()) {
            requirement.terms.push((PRIMARY, ray[0].clone()));
        }
        Some(requirement)
    }

    fn violated_carry(
        &self,
        index: usize,
        relaxation: &Relaxation,
        distance: &[Term],
    ) -> Option<Requirement> {
        let (piece, uncarried) = (&self.graph.pieces[index], self.uncarried(index));
        if relaxation.apex()[uncarried].is_negative() {
            return Some(Requirement::new(vec![(uncarried, Int::ONE)], Int::ZERO));
        }
        if !piece.roles.orders() {
            return None;
        }
        if let Some(ray) = piece.cone.rays().find(|ray| value_at(distance, ray).is_negative()) {
            return Some(self.distance_at(piece, ray, &Int::ONE));
        }
        // The distance at `point` is to be at least `1 − uncarried`.
        let wanted = relaxation.denominator() - &relaxation.apex()[uncarried];
        let carry_at = |point: &[Int]| {
            (value_at(distance, point) < &wanted * &point[0]).then(|| {
                let mut requirement = self.distance_at(piece, point, &Int::ONE);
                requirement.terms.push((uncarried, point[0].clone()));
                requirement.constant = -&point[0];
                requirement
            })
        };
        match self.goal {
            Goal::CarryWhole => piece.cone.rays().find_map(carry_at),
            _ => carry_at(&piece.cone.interior()),
        }
    }
}

fn value_at(distance: &[Term], generator: &[Int]) -> Int {
    let mut sum = Int::ZERO;
    for (column, factor) in distance {
        if !generator[*column].is_zero() {
            sum += factor * &generator[*column];
        }
    }
    sum
}
