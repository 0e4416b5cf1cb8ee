//! The linear program whose solutions are the rows of one schedule dimension.
//!
//! Each statement `S` gets `θ(x) = c·x + p·n + k` over its instances `x` and the parameters `n`.
//! The distance of a dependence `x → y` is `θ(y) − θ(x)`, and is linear in the unknowns at each
//! generator of the dependence's cone. In the order in which they are minimised, the coordinates
//! are:
//!
//! 1. the growth, a bound on the distances along the unbounded directions of proximity pairs, or
//!    in Feautrier's method the number of pieces left uncarried;
//! 2. the reach, a bound on the distances at their vertices;
//! 3. the sums of all `p`, of all `|c|` and of the negative `c`;
//! 4. for each statement: `c = c⁺ − c⁻` from its last dimension to its first, then `p`, then `k`;
//! 5. in Feautrier's method, for each piece, 1 if it is left uncarried.
//!
//! All are non-negative. Growth and reach play the part of `u` and `w` in the bound `u·n + w` of
//! Bondhugula, Hartono, Ramanujam and Sadayappan (PLDI 2008), but need no sign of a parameter, so
//! proximity never makes the program infeasible.

use alloc::{rc::Rc, vec, vec::Vec};

use motzkin_presburger::{Budget, Int, Result};

use super::{
    BandOptions, Row,
    graph::{Graph, Piece},
    lexmin::{Inequality, Relaxation, Term},
    linear::{content, dot},
};

const GROWTH: usize = 0;
const REACH: usize = 1;
const PARAMETER_SUM: usize = 2;
const COEFFICIENT_SUM: usize = 3;
const NEGATIVE_SUM: usize = 4;
const N_OBJECTIVES: usize = 5;

/// How often fractions are rounded up, for each statement, before the solution is scaled instead.
const ROUNDINGS_PER_STATEMENT: usize = 8;

/// What a row has to do besides respecting the validity pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// Keep proximity distances small.
    Close,
    /// The same, with distance zero on the coincidence pieces.
    Coincident,
    /// Give a positive distance throughout to as many pieces as possible.
    CarryWhole,
    /// Give a positive distance somewhere to as many pieces as possible.
    CarryPart,
}

/// The constraints on one row.
pub(super) struct Program<'a> {
    graph: &'a Graph,
    options: &'a BandOptions,
    goal: Goal,
    /// The first coordinate of each statement, and then that of the pieces.
    offsets: Vec<usize>,
}

/// A least solution of the program under some further inequalities.
#[derive(Clone)]
pub(super) struct Solution {
    relaxation: Relaxation,
    further: Vec<Rc<Inequality>>,
}

/// The objectives of a solution, rounded up. Less is better.
pub(super) type Cost = [Int; N_OBJECTIVES];

impl<'a> Program<'a> {
    pub fn new(graph: &'a Graph, options: &'a BandOptions, goal: Goal) -> Self {
        let mut offsets = vec![N_OBJECTIVES];
        for (index, vertex) in graph.vertices.iter().enumerate() {
            offsets.push(offsets[index] + 2 * vertex.n_dims + graph.n_params + 1);
        }
        Self { graph, options, goal, offsets }
    }

    /// The origin, which solves the program unless it is to carry.
    pub fn origin(&self) -> Solution {
        let edge = |at: &[usize]| at.iter().map(|&at| (at, Int::ONE)).collect::<Rc<[Term]>>();
        let (mut edges, mut n_coordinates) = (Vec::new(), self.uncarried(0));
        if self.is_carrying() {
            edges.extend((0..self.graph.pieces.len()).map(|k| edge(&[GROWTH, self.uncarried(k)])));
            n_coordinates += self.graph.pieces.len();
        } else {
            edges.extend([edge(&[GROWTH]), edge(&[REACH])]);
        }
        for (statement, vertex) in self.graph.vertices.iter().enumerate() {
            for dim in 0..vertex.n_dims {
                let positive = self.positive(statement, dim);
                edges.push(edge(&[COEFFICIENT_SUM, positive]));
                if self.options.negative_coefficients {
                    edges.push(edge(&[COEFFICIENT_SUM, NEGATIVE_SUM, positive - 1]));
                }
            }
            if self.options.parametric_shifts {
                let parameters = (0..self.graph.n_params).map(|k| self.parameter(statement, k));
                edges.extend(parameters.map(|at| edge(&[PARAMETER_SUM, at])));
            }
            edges.push(edge(&[self.constant(statement)]));
        }
        Solution { relaxation: Relaxation::new(n_coordinates, edges), further: Vec::new() }
    }

    /// The least solution above `start` in which `direction · c ≥ 1` for the statement.
    pub fn advance(
        &self,
        start: &Solution,
        statement: usize,
        direction: &[Int],
        budget: &Budget,
    ) -> Result<Option<Solution>> {
        let mut terms = Vec::new();
        self.push_linear_terms(&mut terms, statement, direction, &Int::ONE);
        let mut solution = start.clone();
        solution.further.push(Rc::new(Inequality { terms, constant: -Int::ONE }));
        self.solve(solution, budget)
    }

    /// Raises `solution` until it is one, with integer coefficients.
    ///
    /// The constraints are closed under scaling by factors above one, limits aside, so a fraction
    /// can be rounded up without losing all solutions. Should rounding not settle, the rational
    /// solution is returned, and [`Self::rows`] takes its numerators.
    pub fn solve(&self, mut solution: Solution, budget: &Budget) -> Result<Option<Solution>> {
        let mut first_rational = None;
        for _ in 0..ROUNDINGS_PER_STATEMENT * self.graph.vertices.len() {
            if !self.solve_rationally(&mut solution, budget)? {
                break;
            }
            let Some(rounding) = self.rounding(&solution.relaxation) else {
                return Ok(Some(solution));
            };
            first_rational.get_or_insert_with(|| solution.clone());
            solution.further.push(Rc::new(rounding));
        }
        Ok(first_rational.filter(|it| self.broken_limit(it.relaxation.apex(), &Int::ONE).is_none()))
    }

    /// The cost of a solution, if `n_idle` statements are each to get one more coefficient.
    pub fn cost(&self, solution: &Solution, n_idle: usize) -> Cost {
        let (apex, denominator) = (solution.relaxation.apex(), solution.relaxation.denominator());
        let mut cost: Cost = core::array::from_fn(|at| apex[at].div_ceil(denominator));
        cost[COEFFICIENT_SUM] = &cost[COEFFICIENT_SUM] + &Int::from(n_idle as i64);
        cost
    }

    /// Whether the statement's row depends linearly on its earlier ones.
    pub fn is_dependent(&self, solution: &Solution, statement: usize) -> bool {
        let row: Vec<Int> = self.linear_part(solution.relaxation.apex(), statement).collect();
        self.graph.vertices[statement].kernel.basis().iter().all(|free| dot(&row, free).is_zero())
    }

    /// The row of each statement, unless a number does not fit.
    pub fn rows(&self, solution: &Solution) -> Option<Vec<Row>> {
        let relaxation = &solution.relaxation;
        let coefficients = &relaxation.apex()[N_OBJECTIVES..self.uncarried(0)];
        let divisor = content(coefficients.iter().chain([relaxation.denominator()]));
        let apex: &[Int] =
            &relaxation.apex().iter().map(|x| x.div_floor(&divisor)).collect::<Vec<_>>();
        let row = |statement| {
            let parameters = &apex[self.parameter(statement, 0)..self.constant(statement)];
            Some(Row {
                dims: self
                    .linear_part(apex, statement)
                    .map(|c| c.to_i64())
                    .collect::<Option<_>>()?,
                params: parameters.iter().map(Int::to_i64).collect::<Option<_>>()?,
                constant: apex[self.constant(statement)].to_i64()?,
            })
        };
        (0..self.graph.vertices.len()).map(row).collect()
    }

    fn is_carrying(&self) -> bool {
        matches!(self.goal, Goal::CarryWhole | Goal::CarryPart)
    }

    /// The coordinate of `c⁺`. That of `c⁻` is the one before.
    fn positive(&self, statement: usize, dim: usize) -> usize {
        self.parameter(statement, 0) - 2 * dim - 1
    }

    fn parameter(&self, statement: usize, index: usize) -> usize {
        self.constant(statement) - self.graph.n_params + index
    }

    fn constant(&self, statement: usize) -> usize {
        self.offsets[statement + 1] - 1
    }

    fn uncarried(&self, piece: usize) -> usize {
        self.offsets[self.graph.vertices.len()] + piece
    }

    fn linear_part(&self, apex: &[Int], statement: usize) -> impl Iterator<Item = Int> {
        let pairs = apex[self.offsets[statement]..self.parameter(statement, 0)].rchunks_exact(2);
        pairs.map(|pair| &pair[1] - &pair[0])
    }

    /// Goes round the pieces until none has a violated constraint.
    fn solve_rationally(&self, solution: &mut Solution, budget: &Budget) -> Result<bool> {
        let n_groups = self.graph.pieces.len() + 1;
        let pivot_cost = 1 + solution.relaxation.apex().len() as u64 / 16;
        let (mut group, mut n_satisfied, mut distance) = (0, 0, Vec::new());
        budget.charge(n_groups as u64)?;
        while n_satisfied < n_groups {
            let violated = match group {
                0 => self.violated_bound(solution),
                _ => self.violated_by_piece(group - 1, &solution.relaxation, &mut distance),
            };
            if let Some(inequality) = violated {
                budget.charge(pivot_cost)?;
                if !solution.relaxation.enforce(&inequality) {
                    return Ok(false);
                }
                n_satisfied = 0;
            } else {
                n_satisfied += 1;
                group = (group + 1) % n_groups;
            }
        }
        Ok(true)
    }

    /// A violated constraint that no piece is responsible for.
    fn violated_bound(&self, solution: &Solution) -> Option<Inequality> {
        let relaxation = &solution.relaxation;
        if let Some(at) = relaxation.apex().iter().position(Int::is_negative) {
            return Some(Inequality { terms: vec![(at, Int::ONE)], constant: Int::ZERO });
        }
        let further = solution.further.iter().find(|it| relaxation.slack(it).is_negative());
        further
            .map(|inequality| Inequality::clone(inequality))
            .or_else(|| self.broken_limit(relaxation.apex(), relaxation.denominator()))
    }

    /// A limit on the size of coefficients that the point exceeds. Carrying is the last resort,
    /// and knows no limits.
    fn broken_limit(&self, point: &[Int], denominator: &Int) -> Option<Inequality> {
        if self.is_carrying() {
            return None;
        }
        let broken = |at: usize, limit: i64| {
            (!point[at].is_zero() && point[at] > denominator * &Int::from(limit))
                .then(|| Inequality { terms: vec![(at, -Int::ONE)], constant: limit.into() })
        };
        self.graph.vertices.iter().enumerate().find_map(|(statement, vertex)| {
            let of_dim = |dim| {
                let limit = self.options.max_coefficient.min(vertex.max_coefficients[dim]);
                let positive = self.positive(statement, dim);
                broken(positive, limit).or_else(|| broken(positive - 1, limit))
            };
            let mut parameters = self.parameter(statement, 0)..self.constant(statement);
            (0..vertex.n_dims)
                .find_map(of_dim)
                .or_else(|| parameters.find_map(|at| broken(at, self.options.max_coefficient)))
                .or_else(|| broken(self.constant(statement), self.options.max_constant?))
        })
    }

    /// A constraint from a generator of the piece that the apex violates. `distance` is scratch.
    fn violated_by_piece(
        &self,
        index: usize,
        relaxation: &Relaxation,
        distance: &mut Vec<Int>,
    ) -> Option<Inequality> {
        let (piece, apex) = (&self.graph.pieces[index], relaxation.apex());
        let shift = |a: usize, b: usize| &apex[a] - &apex[b];
        let (source, sink) = (piece.source, piece.sink);
        distance.clear();
        distance.push(shift(self.constant(sink), self.constant(source)));
        distance.extend(
            (0..self.graph.n_params)
                .map(|k| shift(self.parameter(sink, k), self.parameter(source, k))),
        );
        distance.extend(self.linear_part(apex, source).map(|c| -c));
        distance.extend(self.linear_part(apex, sink));
        if self.is_carrying() {
            self.violated_carry(index, relaxation, distance)
        } else if distance.iter().all(Int::is_zero) {
            None
        } else {
            self.violated_distance(piece, apex, distance)
        }
    }

    fn violated_distance(
        &self,
        piece: &Piece,
        apex: &[Int],
        distance: &[Int],
    ) -> Option<Inequality> {
        let roles = piece.roles;
        let is_zero = roles.local || (roles.coincidence && self.goal == Goal::Coincident);
        let lines = piece.cone.lines().map(|line| (line, true));
        lines.chain(piece.cone.rays().map(|ray| (ray, false))).find_map(|(generator, is_line)| {
            let value = dot(distance, generator);
            if value.is_zero() {
                return None;
            }
            let towards_zero = if value.is_negative() { Int::ONE } else { -Int::ONE };
            if is_zero || (roles.validity && (is_line || value.is_negative())) {
                return Some(self.distance_at(piece, generator, &towards_zero));
            }
            let (bound, weight) =
                if generator[0].is_zero() { (GROWTH, &Int::ONE) } else { (REACH, &generator[0]) };
            (roles.proximity && value.abs() > &apex[bound] * weight).then(|| {
                let mut inequality = self.distance_at(piece, generator, &towards_zero);
                inequality.terms.push((bound, weight.clone()));
                inequality
            })
        })
    }

    fn violated_carry(
        &self,
        index: usize,
        relaxation: &Relaxation,
        distance: &[Int],
    ) -> Option<Inequality> {
        let piece = &self.graph.pieces[index];
        if !piece.roles.orders() {
            return None;
        }
        for line in piece.cone.lines() {
            let value = dot(distance, line);
            if !value.is_zero() {
                let towards_zero = if value.is_negative() { Int::ONE } else { -Int::ONE };
                return Some(self.distance_at(piece, line, &towards_zero));
            }
        }
        if let Some(ray) = piece.cone.rays().find(|ray| dot(distance, ray).is_negative()) {
            return Some(self.distance_at(piece, ray, &Int::ONE));
        }
        // The distance at `point` is to be at least `1 − uncarried`.
        let wanted = relaxation.denominator() - &relaxation.apex()[self.uncarried(index)];
        let carry_at = |point: &[Int]| {
            (dot(distance, point) < &wanted * &point[0]).then(|| {
                let mut inequality = self.distance_at(piece, point, &Int::ONE);
                inequality.terms.push((self.uncarried(index), point[0].clone()));
                inequality.constant = -&point[0];
                inequality
            })
        };
        if self.goal == Goal::CarryWhole {
            return piece.cone.rays().find_map(carry_at);
        }
        let mut interior = vec![Int::ZERO; distance.len()];
        for ray in piece.cone.rays() {
            interior.iter_mut().zip(ray).for_each(|(sum, entry)| *sum = &*sum + entry);
        }
        carry_at(&interior)
    }

    /// `sign` times the distance at a generator is non-negative.
    fn distance_at(&self, piece: &Piece, generator: &[Int], sign: &Int) -> Inequality {
        let (shared, dims) = generator.split_at(1 + self.graph.n_params);
        let (source_dims, sink_dims) = dims.split_at(self.graph.vertices[piece.source].n_dims);
        let mut terms = Vec::with_capacity(2 * generator.len() + 1);
        for (statement, dims, sign) in
            [(piece.source, source_dims, &-sign), (piece.sink, sink_dims, sign)]
        {
            self.push_linear_terms(&mut terms, statement, dims, sign);
            for (k, entry) in shared.iter().enumerate().filter(|(_, entry)| !entry.is_zero()) {
                let at = if k == 0 {
                    self.constant(statement)
                } else {
                    self.parameter(statement, k - 1)
                };
                terms.push((at, entry * sign));
            }
        }
        Inequality { terms, constant: Int::ZERO }
    }

    /// Adds the terms of `sign · (c · vector)`.
    fn push_linear_terms(
        &self,
        terms: &mut Vec<Term>,
        statement: usize,
        vector: &[Int],
        sign: &Int,
    ) {
        let entries = vector.iter().take(self.graph.vertices[statement].n_dims).enumerate();
        for (dim, entry) in entries.filter(|(_, entry)| !entry.is_zero()) {
            let (positive, factor) = (self.positive(statement, dim), entry * sign);
            terms.push((positive - 1, -&factor));
            terms.push((positive, factor));
        }
    }

    /// An inequality that rounds up the first fractional coefficient.
    fn rounding(&self, relaxation: &Relaxation) -> Option<Inequality> {
        let (apex, denominator) = (relaxation.apex(), relaxation.denominator());
        if *denominator == Int::ONE {
            return None;
        }
        (N_OBJECTIVES..self.uncarried(0)).find_map(|at| {
            let ceiling = apex[at].div_ceil(denominator);
            (&ceiling * denominator != apex[at])
                .then(|| Inequality { terms: vec![(at, Int::ONE)], constant: -ceiling })
        })
    }
}
