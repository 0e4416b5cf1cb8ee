//! The affine scheduler: from dependences to permutable bands and whole schedule trees.
//!
//! [`outer_band`] finds one band, for a caller that builds the tree itself.
//! [`ScheduleConstraints::compute_schedule`] builds a whole tree.
//!
//! ```
//! use motzkin_schedule::scheduler::ScheduleConstraints;
//!
//! let mut constraints = ScheduleConstraints::on("[n] -> { S[t, i] : 0 <= t, i < n }".parse()?);
//! constraints.validity = "{ S[t, i] -> S[t + 1, j] : i - 1 <= j <= i + 1 }".parse()?;
//! constraints.proximity = constraints.validity.clone();
//! let schedule = constraints.compute_schedule(&Default::default(), None)?;
//!
//! let skewed = "[n] -> { S[t, i] -> [t, t + i] : 0 <= t, i < n }".parse()?;
//! assert!(schedule.to_map()?.is_equal(&skewed, None)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod band;
mod builder;
mod cluster;
pub(crate) mod components;

mod constraints;
mod dual;
mod graph;
mod legal;
mod lexmin;
pub(crate) mod linear;
mod polyhedron;
mod program;

use alloc::vec::Vec;

use motzkin_presburger::{Aff, Budget, Int, Map, Result, Set, Space};

pub use constraints::{Algorithm, Fusion, ScheduleConstraints, ScheduleError, ScheduleOptions};
pub use dual::DualCache;
use graph::{Graph, Roles, Vertex};
pub use legal::{Refusal, transform_legally};

/// Statements and dependences for which to find a band.
///
/// The parameters of the problem are those of the first domain, followed by any further ones in
/// their order of appearance.
#[derive(Clone, Debug, Default)]
pub struct BandProblem {
    /// The statements.
    pub statements: Vec<BandStatement>,
    /// The pairs of instances that outer loops have not ordered.
    pub edges: Vec<Edge>,
    /// What rows to consider.
    pub options: BandOptions,
}

/// A statement of a [`BandProblem`].
#[derive(Clone, Debug)]
pub struct BandStatement {
    /// Its instances.
    pub domain: Set,
    /// The coefficients of its dimensions in each outer loop. New rows are independent of these.
    pub fixed: Vec<Vec<i64>>,
}

/// Pairs of instances that constrain a band. The distance of a pair in a member is the member's
/// value at the sink less that at the source.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The index of the statement of the relation's inputs.
    pub source: usize,
    /// The index of the statement of its outputs.
    pub sink: usize,
    /// The pairs.
    pub relation: Map,
    /// No distance may be negative.
    pub validity: bool,
    /// A member is coincident if all distances are zero.
    pub coincidence: bool,
    /// Distances should be small.
    pub proximity: bool,
}

/// What rows a band may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BandOptions {
    /// Whether dimensions may have negative coefficients. On by default.
    pub negative_coefficients: bool,
    /// Whether parameters may have coefficients other than zero. On by default.
    pub parametric_shifts: bool,
    /// The greatest magnitude of a coefficient; 1024 by default.
    pub max_coefficient: i64,
    /// The greatest constant term; none by default.
    pub max_constant: Option<i64>,
    /// Whether to look for coincident members before any others. On by default.
    pub coincident_first: bool,
}

impl Default for BandOptions {
    fn default() -> Self {
        Self {
            negative_coefficients: true,
            parametric_shifts: true,
            max_coefficient: 1024,
            max_constant: None,
            coincident_first: true,
        }
    }
}

/// Schedule dimensions in none of which a validity pair has a negative distance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OuterBand {
    /// Outermost first.
    pub members: Vec<BandMember>,
}

/// One dimension of an [`OuterBand`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BandMember {
    /// One for each statement. It is independent of the statement's earlier rows, unless some other
    /// statement had more dimensions left.
    pub rows: Vec<Row>,
    /// Whether all coincidence pairs have distance zero.
    pub coincident: bool,
}

/// An affine function of a statement's instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The coefficients of the statement's dimensions.
    pub dims: Vec<i64>,
    /// The coefficients of the problem's parameters.
    pub params: Vec<i64>,
    /// The constant term.
    pub constant: i64,
}

impl Row {
    /// The function on a statement's space, which must have the problem's parameters.
    pub fn to_aff(&self, space: &Space) -> Aff {
        let coefficients: Vec<Int> =
            self.params.iter().chain(&self.dims).map(|&c| c.into()).collect();
        Aff::from_coefficients(space.clone(), &coefficients, self.constant)
    }

    fn linear_part(&self) -> Vec<Int> {
        self.dims.iter().map(|&c| c.into()).collect()
    }
}

/// The deepest outermost permutable band, or `None` if there is not even one member.
///
/// Of the possible rows it prefers those with small proximity distances, then those without
/// parameters, then those with small coefficients, and then the statements' own order of loops.
pub fn outer_band<'b>(
    problem: &BandProblem,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Option<OuterBand>> {
    DualCache::default().outer_band(problem, budget)
}

impl DualCache {
    /// [`outer_band`], reusing the work done for dependences that this cache has seen.
    pub fn outer_band<'b>(
        &mut self,
        problem: &BandProblem,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Option<OuterBand>> {
        Budget::with(budget, |budget| {
            let domains = problem.statements.iter().map(|statement| statement.domain.space());
            let space =
                common_params(domains.chain(problem.edges.iter().map(|e| e.relation.space())));
            let mut graph = Graph::new(space.n_params());
            for (id, statement) in problem.statements.iter().enumerate() {
                let mut vertex = Vertex::new(id, &statement.domain);
                for row in &statement.fixed {
                    vertex.kernel.add_row(&row.iter().map(|&c| c.into()).collect::<Vec<_>>());
                }
                graph.vertices.push(vertex);
            }
            for edge in &problem.edges {
                let &Edge { source, sink, validity, coincidence, proximity, .. } = edge;
                let roles = Roles { validity, coincidence, proximity, ..Roles::default() };
                for relation in edge.relation.align_params(&space).basic_maps() {
                    let cone = self.relaxed_cone(&relation, source == sink, budget)?;
                    graph.add_piece(source, sink, roles, cone, relation);
                }
            }
            let band = band::find_band(graph, &problem.options, 0, budget)?.band;
            Ok((!band.members.is_empty()).then_some(band))
        })
    }
}

/// The parameters of all the spaces, in their order of appearance.
fn common_params<'a>(spaces: impl Iterator<Item = &'a Space>) -> Space {
    spaces.fold(Space::unit(), |params, space| space.params_space().align_params(&params))
}
