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

mod separation;

use alloc::{rc::Rc, vec, vec::Vec};

use motzkin_presburger::{Budget, Int, Result};

use super::{
    BandOptions, Row,
    graph::{Graph, Piece},
    lexmin::{Relaxation, Requirement},
    linear::{content, dot},
};
use separation::Suspects;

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

/// What a goal asks of one piece's distances, besides their sign.
#[derive(Clone, Copy, Default)]
struct Demands {
    is_zero: bool,
    is_bounded: bool,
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

    /// The cone of all rows that the options allow, before any dependence narrows it.
    fn unconstrained(&self) -> Relaxation {
        let edge = |at: &[usize]| Rc::new(at.iter().map(|&at| (at, Int::ONE)).collect());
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
                    edges.push(Rc::new(vec![
                        one(COEFFICIENT_SUM),
                        one(NEGATIVE_SUM),
                        one(magnitude),
                        (value, Int::MINUS_ONE),
                    ]));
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
        Relaxation::new(n_coordinates, edges)
    }

    /// The origin, which solves the program unless it is to carry, with all equalities applied.
    pub fn origin(&self, budget: &Budget) -> Result<Solution> {
        let mut relaxation = self.unconstrained();
        // Equalities hold in every branch of the search, and each removes an edge.
        for piece in &self.graph.pieces {
            let Demands { is_zero, is_bounded } = self.demands(piece);
            let has_sign =
                if self.is_carrying() { piece.roles.orders() } else { piece.roles.validity };
            // A distance that is bounded on even one side does not change along a line.
            let lines = piece.cone.lines().filter(|_| is_zero || is_bounded || has_sign);
            let rays = piece.cone.rays().filter(|ray| is_zero || is_bounded && ray[0].is_zero());
            for generator in lines.chain(rays) {
                let is_new =
                    relaxation.confine(&self.distance_at(piece, generator, &Int::ONE).terms);
                budget.charge(if is_new {
                    self.pivot_cost()
                } else {
                    1 + self.pivot_cost() / 32
                })?;
            }
        }
        // Equal coefficients have equal magnitudes, which spares a pivot for each in every branch.
        for (first, second) in relaxation.twins(|at| self.magnitude_of(at).is_some()) {
            let terms = [(first, Int::ONE), (second, Int::MINUS_ONE)];
            relaxation
                .confine(&terms.map(|(at, sign)| (self.magnitude_of(at).unwrap_or(at), sign)));
        }
        Ok(Solution { relaxation, further: Vec::new() })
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
        solution.further.push(Rc::new(Requirement::new(terms, Int::MINUS_ONE)));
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
        let mut suspects = Suspects::at_start(self);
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

    fn pivot_cost(&self) -> u64 {
        1 + (self.owners.len() + self.graph.pieces.len()) as u64 / 4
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

    /// The coordinate of `|c|`, if `at` is that of some `c`.
    fn magnitude_of(&self, at: usize) -> Option<usize> {
        let statement = *self.owners.get(at.checked_sub(N_OBJECTIVES)?)?;
        Some(self.magnitude(statement, at.checked_sub(self.coefficient(statement, 0))?))
    }

    fn uncarried(&self, piece: usize) -> usize {
        self.offsets[self.graph.vertices.len()] + piece
    }

    /// The statement's `k`, `p` and `c` at a point.
    fn function<'p>(&self, point: &'p [Int], statement: usize) -> &'p [Int] {
        &point[self.constant(statement)..self.offsets[statement + 1]]
    }

    fn demands(&self, piece: &Piece) -> Demands {
        let Goal::Member { is_coincident, is_close } = self.goal else { return Demands::default() };
        let roles = piece.roles;
        Demands {
            is_zero: roles.local || roles.coincidence && is_coincident,
            is_bounded: roles.proximity && is_close,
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
        Requirement::new(terms, Int::ZERO)
    }

    /// A requirement that rounds a fraction away from zero, if some coefficient is one.
    fn rounding(&self, relaxation: &Relaxation) -> Option<Requirement> {
        let (apex, denominator) = (relaxation.apex(), relaxation.denominator());
        if denominator.is_one() {
            return None;
        }
        let statements = 0..self.graph.vertices.len();
        let mut coordinates =
            statements.flat_map(|it| (self.constant(it)..self.offsets[it + 1]).rev());
        let is_fraction = |&at: &usize| !apex[at].is_multiple_of(denominator);
        let first = coordinates.find(is_fraction)?;
        // Under a fractional reach, rounding one constant would only push the fraction to the next.
        let at = Some(PRIMARY).filter(is_fraction).unwrap_or(first);
        Some(Requirement::new(
            vec![(at, -towards_zero(&apex[at]))],
            -apex[at].abs().div_ceil(denominator),
        ))
    }
}

/// The sign that makes `value` no greater than zero.
fn towards_zero(value: &Int) -> Int {
    if value.is_negative() { Int::ONE } else { Int::MINUS_ONE }
}
