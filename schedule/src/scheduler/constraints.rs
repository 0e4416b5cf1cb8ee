//! What a whole schedule has to respect, and isl's `.sc` files that say so.

use alloc::{string::ToString, vec::Vec};
use core::str::FromStr;

use motzkin_presburger::{Budget, Error, Set, Space, UnionMap, UnionSet};
use motzkin_scop::{Schedule, tree::yaml::Document};

use super::{BandOptions, builder::Builder};

/// Statement instances, and the pairs of them that constrain their order.
///
/// It is read from isl's `.sc` notation, whose keys are the names of the fields.
#[derive(Clone, Debug)]
pub struct ScheduleConstraints {
    /// The instances to order.
    pub domain: UnionSet,
    /// What is known about the parameters.
    pub context: Set,
    /// Pairs whose source must run before their sink.
    pub validity: UnionMap,
    /// Pairs that must share the value of a member for it to be called coincident.
    pub coincidence: UnionMap,
    /// Pairs that should run close together.
    pub proximity: UnionMap,
    /// See [`Self::conditional_validity`].
    pub condition: UnionMap,
    /// Validity pairs that a band may break if all adjacent condition pairs have distance zero in
    /// it. Two pairs are adjacent if the source of one is the sink of the other. Both kinds may be
    /// tagged, as in `[S[i] -> tag[]] -> [T[j] -> tag[]]`, and then the tags must agree too.
    pub conditional_validity: UnionMap,
}

/// How to choose among the valid schedules.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScheduleOptions {
    /// What rows a band may have.
    pub band: BandOptions,
    /// Which statements share loops.
    pub fusion: Fusion,
    /// What to try first at each level.
    pub algorithm: Algorithm,
}

/// Which statements share loops. Those on a cycle of dependences always do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fusion {
    /// No others.
    Minimal,
    /// Those that come close to each other by it, if none loses depth or a coincident member.
    #[default]
    Preserving,
    /// All that a proximity pair links and that can.
    Maximal,
}

/// What to try first at each level. Each kind falls back on the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// A permutable band, for tiling.
    #[default]
    Pluto,
    /// A permutable band whose first member is coincident, and else a row that carries.
    OuterCoincidence,
    /// A row that carries as many dependences as it can, for inner parallelism.
    Feautrier,
}

/// Why there is no schedule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    /// The validity pairs among these statements form a cycle, or need more than affine rows.
    #[error("no affine schedule orders the dependences among {}", list(.0))]
    Unschedulable(Vec<Space>),
    /// An operation on sets failed, or the budget is spent.
    #[error(transparent)]
    Engine(#[from] Error),
}

fn list(statements: &[Space]) -> alloc::string::String {
    statements.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl ScheduleConstraints {
    /// No constraints on the given instances.
    pub fn on(domain: UnionSet) -> Self {
        Self {
            domain,
            context: Set::universe(Space::unit()),
            validity: UnionMap::default(),
            coincidence: UnionMap::default(),
            proximity: UnionMap::default(),
            condition: UnionMap::default(),
            conditional_validity: UnionMap::default(),
        }
    }

    /// A tree of bands, sequences and sets that respects the constraints and gives each instance
    /// of a statement a time of its own.
    pub fn compute_schedule<'b>(
        &self,
        options: &ScheduleOptions,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Schedule, ScheduleError> {
        let root = Budget::with(budget, |budget| Builder::build(self, options, budget))?;
        Ok(Schedule { domain: self.domain.clone(), root })
    }
}

impl FromStr for ScheduleConstraints {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let document = Document::parse(text)?;
        let mut fields = document.root().fields()?;
        let mut constraints = Self::on(fields.require("domain")?.parse()?);
        if let Some(context) = fields.take("context") {
            constraints.context = context.parse()?;
        }
        for (key, relation) in [
            ("validity", &mut constraints.validity),
            ("coincidence", &mut constraints.coincidence),
            ("proximity", &mut constraints.proximity),
            ("condition", &mut constraints.condition),
            ("conditional_validity", &mut constraints.conditional_validity),
        ] {
            *relation = fields.parse_or_default(key)?;
        }
        fields.finish()?;
        Ok(constraints)
    }
}
