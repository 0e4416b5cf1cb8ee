//! A schedule, translated once into what the scan needs: a tree of steps, and the pieces that reach
//! its leaves.

mod flat;
mod tree;

use alloc::{boxed::Box, string::String, vec::Vec};

use motzkin_presburger::{Budget, Set, Tuple, parallel};
use motzkin_scop::tree::{Annotation, LoopType};

use crate::affine::{Cases, Conjunction, Form, Importer, Level};
use crate::piece::{Draft, Piece, Row};
use crate::{Error, Result};

/// How deeply band members and other nodes may nest.
pub const MAX_NESTING: usize = 128;

/// The steps of a schedule, and what reaches its leaves.
pub(crate) struct Plan {
    pub importer: Importer,
    pub root: Step,
    /// The drafts of the pieces, by leaf.
    arrivals: Vec<Arrival>,
}

/// A node of the schedule that shapes the code.
pub(crate) enum Step {
    Leaf,
    Loop(Box<Loop>),
    /// Each child comes with the number of the first leaf after it.
    Branches {
        is_ordered: bool,
        children: Vec<(usize, Step)>,
    },
    Mark {
        label: String,
        child: Box<Step>,
    },
    /// One of the cases holds. Parameters that first appear here have the level `opens`.
    Assume {
        cases: Cases,
        opens: Option<Level>,
        child: Box<Step>,
    },
    /// The code must have tested that one of the cases holds.
    Guard {
        cases: Cases,
        child: Box<Step>,
    },
}

/// One schedule dimension.
pub(crate) struct Loop {
    pub level: Level,
    pub depth: usize,
    pub loop_type: LoopType,
    pub coincident: bool,
    pub annotation: Annotation,
    /// Parts to generate apart from the rest.
    pub regions: Vec<Region>,
    /// Whether only that region applies inside which the loop just outside this one is.
    pub continues_region: bool,
    pub child: Step,
}

/// A convex set of values of a loop's counter and the outer ones.
pub(crate) struct Region {
    /// Outermost first.
    pub rows: Vec<Form>,
    /// How to generate the loop inside the region.
    pub loop_type: LoopType,
}

/// A draft at the leaf that it reaches.
struct Arrival {
    draft: Draft,
    leaf: usize,
    level: Level,
}

impl Plan {
    /// The pieces, by leaf. They know the values of their divisions if `keep_floors`.
    pub fn pieces(&self, keep_floors: bool, budget: &Budget) -> Result<Vec<Piece>> {
        let finish = |Arrival { draft, leaf, level }: &Arrival, budget: &Budget| {
            draft.finish(*leaf, *level, keep_floors, budget)
        };
        let pieces = parallel::map(&self.arrivals, budget, finish)?;
        Ok(pieces.into_iter().flatten().collect())
    }

    /// The tuples of the statements, perhaps more than once.
    pub fn statements(&self) -> impl Iterator<Item = &Tuple> {
        self.arrivals.iter().map(|arrival| &arrival.draft.statement)
    }
}

impl Loop {
    /// A loop without options or claims.
    pub fn plain(level: Level, depth: usize, child: Step) -> Self {
        Self {
            level,
            depth,
            loop_type: LoopType::Default,
            coincident: false,
            annotation: Annotation::Sequential,
            regions: Vec::new(),
            continues_region: false,
            child,
        }
    }
}

impl Region {
    /// The rows, innermost first, that bound each level of `set`, whose variables are the counters
    /// down to `last` and those of `draft`. `None` if the set is plainly empty.
    fn shadow(
        mut draft: Draft,
        set: Conjunction,
        last: Level,
        budget: &Budget,
    ) -> Result<Option<Vec<Row>>> {
        draft.constraints = set;
        Ok(draft.finish(0, last, false, budget)?.map(|piece| piece.inner))
    }

    /// The region that a `shadow` casts on `level`. Strides are left out, which only widens it.
    fn new(shadow: &[Row], level: Level, loop_type: LoopType) -> Self {
        let counts = |row: &&Row| {
            row.form.bounds_counter(level) || row.form.level() < level && row.is_required()
        };
        let rows = shadow.iter().rev().filter(counts).map(|row| row.form.clone()).collect();
        Self { rows, loop_type }
    }
}

impl Importer {
    /// The disjuncts of a set of the parameters alone, or of those and `dims`.
    pub(crate) fn cases(&mut self, set: &Set, dims: &[Form], budget: &Budget) -> Result<Cases> {
        let disjuncts = self.set(set, fitting(set, dims)?, budget)?;
        Ok(disjuncts.into_iter().map(Conjunction::into_rows).collect())
    }
}

/// The values of the dimensions of `set`: none for a set of parameters, else all of `dims`.
pub(crate) fn fitting<'a>(set: &Set, dims: &'a [Form]) -> Result<&'a [Form]> {
    match set.n_dims() {
        0 => Ok(&[]),
        n_dims if n_dims == dims.len() => Ok(dims),
        _ => Err(Error::WrongDimension {
            space: Box::new(set.space().clone()),
            expected: dims.len(),
        }),
    }
}

pub(crate) fn check_nesting(nesting: usize) -> Result<()> {
    if nesting > MAX_NESTING { Err(Error::TooDeep { limit: MAX_NESTING }) } else { Ok(()) }
}

/// `draft` restricted to each of `parts`.
fn split(draft: Draft, parts: Vec<Conjunction>) -> impl Iterator<Item = Draft> {
    core::iter::repeat_n(draft, parts.len()).zip(parts).map(|(mut draft, part)| {
        draft.constraints.extend(part);
        draft
    })
}
