//! The linear program whose solutions are the rows of one schedule dimension.
//!
//! Each statement gets `θ(x) = k + p·n + c·x` over the parameters `n` and its instances `x`. The
//! distance of a dependence `x → y` is `θ(y) − θ(x)`, and is linear in the unknowns at each
//! generator of the dependence's cone. In the order in which they are minimised, the coordinates
//! are:
//!
//! 1. the reach, which bounds the proximity distances; or the number of pieces left uncarried;
//! 2. the sums of all `p`, of all `|c|` and of the negative `c`;
//! 3. for each statement, `|c|` from its last dimension to its first, and then `k`, `p` and `c`;
//! 4. when carrying, for each piece, 1 if it is left uncarried.
//!
//! Only `c` may be negative. The reach is the `w` of the bound `u·n + w` of Bondhugula, Hartono,
//! Ramanujam and Sadayappan (PLDI 2008), for `u = 0`. Where distances have to grow with the
//! parameters, making them a little smaller gains nothing and costs skewing, so they are left free.

use alloc::{rc::Rc, vec, vec::Vec};

use motzkin_presburger::{Budget, Int, Result};

use super::{
    BandOptions, Row,
    graph::{Graph, Piece},
    lexmin::{Relaxation, Requirement, Term},
    linear::{content, dot},
};

const PRIMARY: usize = 0;
const PARAMETER_SUM: usize = 1;
const COEFFICIENT_SUM: usize = 2;
const NEGATIVE_SUM: usize = 3;
const N_OBJECTIVES: usize = 4;

/// How often fractions are rounded, for each statement, before the solution is scaled instead.
const ROUNDINGS_PER_STATEMENT: usize = 4;

/// What a row has to do besides respecting the validity pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// Be a member of a permutable band.
    Member {
        /// Whether the coincidence pieces have distance zero.
        is_coincident: bool,
        /// Whether the proximity distances have a constant bound, which is as small as can be.
        is_close: bool,
    },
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
    /// The statement of each coordinate from the objectives to the pieces.
    owners: Vec<usize>,
}

/// A least solution of the program under some further inequalities.
#[derive(Clone)]
pub(super) struct Solution {
    relaxation: Relaxation,
    further: Vec<Rc<Requirement>>,
}

/// The objectives of a solution, rounded up. Less is better.
pub(super) type Cost = [Int; N_OBJECTIVES];

/// Which constraints may have become violated: those of a statement or piece are looked at again
/// only once the apex has moved in their coordinates.
struct Suspects {
    statements: Vec<bool>,
    pieces: Vec<bool>,
    next_piece: usize,
}

impl<'a> Program<'a> {
    pub fn new(graph: &'a Graph, options: &'a BandOptions, goal: Goal) -> Self {
        let (mut offsets, mut owners) = (vec![N_OBJECTIVES], Vec::new());
        for (statement, vertex) in graph.vertices.iter().enumerate() {
            owners.resize(owners.len() + 2 * vertex.n_dims + graph.n_params + 1, statement);
            offsets.push(N_OBJECTIVES + owners.len());
        }
        Self { graph, options, goal, offsets, owners }
    }

    /// The origin, which solves the program unless it is to carry.
    pub fn origin(&self) -> Solution {
        let edge = |at: &[usize]| at.iter().map(|&at| (at, Int::ONE)).collect::<Rc<[Term]>>();
        let mut n_coordinates = self.uncarried(0);
        let mut edges = Vec::with_capacity(n_coordinates);
        if self.is_carrying() {
            edges.extend((0..self.graph.pieces.len()).map(|k| edge(&[PRIMARY, self.uncarried(k)])));
            n_coordinates += self.graph.pieces.len();
        } else {
            edges.push(edge(&[PRIMARY]));
        }
        for (statement, vertex) in self.graph.vertices.iter().enumerate() {
            for dim in 0..vertex.n_dims {
                let (magnitude, value) =
                    (self.magnitude(statement, dim), self.coefficient(statement, dim));
                edges.push(edge(&[COEFFICIENT_SUM, magnitude, value]));
                if self.options.negative_coefficients {
                    let one = |at| (at, Int::ONE);
                    edges.push(
                        [
                            one(COEFFICIENT_SUM),
                            one(NEGATIVE_SUM),
                            one(magnitude),
                            (value, Int::MINUS_ONE),
                        ]
                        .into(),
                    );
                }
            }
            // Shifting the only statement changes no distance.
            if self.graph.vertices.len() > 1 {
                let constant = self.constant(statement);
                edges.push(edge(&[constant]));
                if self.options.parametric_shifts {
                    edges.extend(
                        (1..=self.graph.n_params).map(|k| edge(&[PARAMETER_SUM, constant + k])),
                    );
                }
            }
        }
        Solution { relaxation: Relaxation::new(n_coordinates, edges), further: Vec::new() }
    }

    /// The least solution above `start` in which `direction · c ≥ 1` for the statement, unless its
    /// reach is beyond that of `rival`.
    pub fn advance(
        &self,
        start: &Solution,
        statement: usize,
        direction: &[Int],
        rival: Option<&Cost>,
        budget: &Budget,
    ) -> Result<Option<Solution>> {
        let first = self.coefficient(statement, 0);
        let terms =
            (first..).zip(direction.iter().cloned()).filter(|term| !term.1.is_zero()).collect();
        let mut solution = start.clone();
        solution.further.push(Rc::new(Requirement::at_least_zero(terms, Int::MINUS_ONE)));
        self.solve(solution, rival.map(|cost| &cost[PRIMARY]), budget)
    }

    /// Raises `solution` until it is one, with integer coefficients.
    ///
    /// The constraints are closed under scaling by factors above one, limits aside, so a fraction
    /// can be rounded away from zero without losing all solutions. Should rounding not settle, the
    /// rational solution is returned, and [`Self::rows`] scales it.
    pub fn solve(
        &self,
        mut solution: Solution,
        max_reach: Option<&Int>,
        budget: &Budget,
    ) -> Result<Option<Solution>> {
        let mut suspects = Suspects {
            statements: vec![false; self.graph.vertices.len()],
            pieces: vec![self.is_carrying(); self.graph.pieces.len()],
            next_piece: 0,
        };
        let mut first_rational = None;
        for _ in 0..ROUNDINGS_PER_STATEMENT * self.graph.vertices.len() {
            if !self.solve_rationally(&mut solution, &mut suspects, max_reach, budget)? {
                break;
            }
            let Some(rounding) = self.rounding(&solution.relaxation) else {
                return Ok(Some(solution));
            };
            first_rational.get_or_insert_with(|| solution.clone());
            solution.further.push(Rc::new(rounding));
        }
        let is_within_limits = |scaled: &Solution| {
            (0..self.graph.vertices.len())
                .all(|it| self.broken_limit(it, scaled.relaxation.apex(), &Int::ONE).is_none())
        };
        Ok(first_rational.filter(is_within_limits))
    }

    /// The cost of a solution, if `n_idle` statements are each to get one more coefficient.
    pub fn cost(&self, solution: &Solution, n_idle: usize) -> Cost {
        let (apex, denominator) = (solution.relaxation.apex(), solution.relaxation.denominator());
        let mut cost: Cost = core::array::from_fn(|at| apex[at].div_ceil(denominator));
        cost[COEFFICIENT_SUM] += Int::from(n_idle);
        cost
    }

    /// Whether the statement's row depends linearly on its earlier ones.
    pub fn is_dependent(&self, solution: &Solution, statement: usize) -> bool {
        let row = &solution.relaxation.apex()[self.coefficient(statement, 0)..];
        self.graph.vertices[statement].kernel.basis().iter().all(|free| dot(row, free).is_zero())
    }

    /// The row of each statement, unless a number does not fit.
    pub fn rows(&self, solution: &Solution) -> Option<Vec<Row>> {
        let (apex, statements) = (solution.relaxation.apex(), 0..self.graph.vertices.len());
        let coefficients = statements.clone().flat_map(|statement| self.function(apex, statement));
        let divisor = content([solution.relaxation.denominator()].into_iter().chain(coefficients));
        let row = |statement| {
            let mut values =
                self.function(apex, statement).iter().map(|it| (it / &divisor).to_i64());
            let constant = values.next()??;
            let params = values.by_ref().take(self.graph.n_params).collect::<Option<_>>()?;
            Some(Row { constant, params, dims: values.collect::<Option<_>>()? })
        };
        statements.map(row).collect()
    }

    fn is_carrying(&self) -> bool {
        matches!(self.goal, Goal::CarryWhole | Goal::CarryPart)
    }

    fn constant(&self, statement: usize) -> usize {
        self.offsets[statement] + self.graph.vertices[statement].n_dims
    }

    fn magnitude(&self, statement: usize, dim: usize) -> usize {
        self.constant(statement) - 1 - dim
    }

    fn coefficient(&self, statement: usize, dim: usize) -> usize {
        self.constant(statement) + 1 + self.graph.n_params + dim
    }

    fn uncarried(&self, piece: usize) -> usize {
        self.offsets[self.graph.vertices.len()] + piece
    }

    /// The statement's `k`, `p` and `c` at a point.
    fn function<'p>(&self, point: &'p [Int], statement: usize) -> &'p [Int] {
        &point[self.constant(statement)..self.offsets[statement + 1]]
    }

    /// Pivots until no constraint is violated, and says whether that came about.
    fn solve_rationally(
        &self,
        solution: &mut Solution,
        suspects: &mut Suspects,
        max_reach: Option<&Int>,
        budget: &Budget,
    ) -> Result<bool> {
        let pivot_cost = 1 + (solution.relaxation.apex().len() + suspects.pieces.len()) as u64 / 16;
        let mut distance = Vec::new();
        while let Some(violated) = self.violated(solution, suspects, &mut distance) {
            budget.charge(pivot_cost)?;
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
                    Goal::Member { is_coincident, is_close } => self.violated_distance(
                        piece,
                        &relaxation.apex()[PRIMARY],
                        distance,
                        is_coincident,
                        is_close,
                    ),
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
        let homogeneous = |terms| Some(Requirement::at_least_zero(terms, Int::ZERO));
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
    fn broken_limit(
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
            (point[at].abs() > denominator * limit).then(|| {
                Requirement::at_least_zero(vec![(at, towards_zero(&point[at]))], limit.into())
            })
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

    fn violated_distance(
        &self,
        piece: &Piece,
        reach: &Int,
        distance: &[Term],
        is_coincident: bool,
        is_close: bool,
    ) -> Option<Requirement> {
        let roles = piece.roles;
        let (is_zero, is_bounded) =
            (roles.local || roles.coincidence && is_coincident, roles.proximity && is_close);
        if distance.is_empty() || !(is_zero || is_bounded || roles.validity) {
            return None;
        }
        if let Some(crossed) = self.crossed_line(piece, distance) {
            return Some(crossed);
        }
        // The greatest violation is the one most likely to settle the others.
        let mut worst: Option<(Int, &[Int], Int)> = None;
        for ray in piece.cone.rays() {
            let value = value_at(distance, ray);
            if value.is_zero() {
                continue;
            }
            if is_zero || is_bounded && ray[0].is_zero() {
                return Some(self.zero_at(piece, ray, &value));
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

    /// A distance that is bounded on even one side does not change along a line.
    fn crossed_line(&self, piece: &Piece, distance: &[Term]) -> Option<Requirement> {
        piece.cone.lines().find_map(|line| {
            let value = value_at(distance, line);
            (!value.is_zero()).then(|| self.zero_at(piece, line, &value))
        })
    }

    fn violated_carry(
        &self,
        index: usize,
        relaxation: &Relaxation,
        distance: &[Term],
    ) -> Option<Requirement> {
        let (piece, uncarried) = (&self.graph.pieces[index], self.uncarried(index));
        if relaxation.apex()[uncarried].is_negative() {
            return Some(Requirement::at_least_zero(vec![(uncarried, Int::ONE)], Int::ZERO));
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
        self.crossed_line(piece, distance).or_else(|| match self.goal {
            Goal::CarryWhole => piece.cone.rays().find_map(carry_at),
            _ => carry_at(&piece.cone.interior()),
        })
    }

    /// The distance at a generator, which is `value` at the apex, is zero.
    fn zero_at(&self, piece: &Piece, generator: &[Int], value: &Int) -> Requirement {
        Requirement {
            is_equality: true,
            ..self.distance_at(piece, generator, &towards_zero(value))
        }
    }

    /// `sign` times the distance at a generator is non-negative.
    fn distance_at(&self, piece: &Piece, generator: &[Int], sign: &Int) -> Requirement {
        let (shared, dims) = generator.split_at(1 + self.graph.n_params);
        let (source_dims, sink_dims) = dims.split_at(self.graph.vertices[piece.source].n_dims);
        let mut terms = Vec::with_capacity(generator.len());
        for (statement, dims, sign) in
            [(piece.source, source_dims, &-sign), (piece.sink, sink_dims, sign)]
        {
            let coordinates = self.constant(statement)..self.offsets[statement + 1];
            for (at, entry) in coordinates.zip(shared.iter().chain(dims)) {
                if !entry.is_zero() {
                    terms.push((at, entry * sign));
                }
            }
        }
        Requirement::at_least_zero(terms, Int::ZERO)
    }

    /// A requirement that rounds the first fractional coefficient away from zero.
    fn rounding(&self, relaxation: &Relaxation) -> Option<Requirement> {
        let (apex, denominator) = (relaxation.apex(), relaxation.denominator());
        if denominator.is_one() {
            return None;
        }
        let statements = 0..self.graph.vertices.len();
        let mut coordinates =
            statements.flat_map(|it| (self.constant(it)..self.offsets[it + 1]).rev());
        let at = coordinates.find(|&at| !apex[at].is_multiple_of(denominator))?;
        Some(Requirement::at_least_zero(
            vec![(at, -towards_zero(&apex[at]))],
            -apex[at].abs().div_ceil(denominator),
        ))
    }
}

/// The sign that makes `value` no greater than zero.
fn towards_zero(value: &Int) -> Int {
    if value.is_negative() { Int::ONE } else { Int::MINUS_ONE }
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
