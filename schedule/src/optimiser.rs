//! The optimiser: from a model and its dependences to a faster model with the same dataflow.
//!
//! Every step is general; none knows any algorithm.
//!
//! 1. `expand` gives scalars and scratch arrays one element for each iteration, which frees the
//!    schedule of their false dependences.
//! 2. `forms` tries the model as it is, with conditional reads made certain (`speculate`), with
//!    copies of its pivots (`pivots`), and with sheared grids (`shear`).
//! 3. For each form, `search` builds the loops from the outside in. It distributes and fuses
//!    statements (`fuse`, `strips`), asks the scheduler for a band, and lets `cost` choose among
//!    the ways to run it: as vectors and register tiles where the band has parallel members
//!    (`lanes`), and blocked, tiled in time or as a wavefront where it has none (`carried`).
//!    It starts inside any tiles that the source has (`own_tiles`). `threads` then marks parallel loops.
//! 4. `localise` contracts the temporaries, packs panels and keeps invariant elements in registers,
//!    and `emit` turns the plan back into a model.
//!
//! Nothing here is trusted: the caller holds the result against the original with the checker.

mod blocks;
mod borders;
mod carried;
mod copies;
mod cost;
mod emit;
mod expand;
mod footprint;
mod forms;
mod fuse;
mod group;
mod lanes;
mod localise;
mod own_tiles;
mod pivots;
mod plan;
mod prefetch;
mod profile;
mod regroup;
mod row;
mod search;
mod shear;
mod source;
mod speculate;
mod steer;
mod strips;
mod threads;
mod thresholds;
mod time;
mod traffic;
mod view;
mod windows;

use alloc::vec::Vec;
use core::fmt;

use motzkin_deps::Dependences;
use motzkin_presburger::{Budget, Error, Int, Result};
use motzkin_scop::{Hints, Scop, Threshold, tree::Annotation};

use self::{forms::Form, plan::Plan};
use crate::Machine;

/// A new plan must be estimated at no more than this share of the source's time.
const REQUIRED_SHARE: f64 = 0.8;
/// The same with [`Options::sparing`].
const SPARING_SHARE: f64 = 0.5;

/// How to optimise.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The processor to tune for.
    pub machine: Machine,
    /// Whether loops may run on several threads.
    pub parallel: bool,
    /// Whether floating-point sums and products may be regrouped, which changes their rounding.
    pub reassociate: bool,
    /// Tile the source's loops by these sizes, outermost first, and optimise inside the tiles. A
    /// size of 0 leaves its loop whole. Whether that is legal is for the checker to say.
    pub tile_sizes: Vec<u32>,
    /// For tests: transform whatever the gain, with tiny tiles and no run-time thresholds.
    pub always: bool,
    /// Whether to save the compiler's time, by leaving single loops and small gains alone.
    pub sparing: bool,
    /// How hard to search.
    pub effort: Effort,
}

/// How hard the optimiser searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// Every transformation.
    #[default]
    Full,
    /// No splitting, blocking, time tiling, regrouping or packing: for when a full plan fails or
    /// costs too much.
    Modest,
}

/// A transformed model.
#[derive(Clone, Debug)]
pub struct Optimised {
    /// The new statements, arrays and schedule.
    pub scop: Scop,
    /// The sizes from which it pays, and what to fetch early.
    pub hints: Hints,
    /// What was done, each once.
    pub steps: Vec<Step>,
    /// The cost model's estimate of the speed-up on large inputs.
    pub estimated_gain: f64,
}

/// A transformation that a plan uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Step {
    /// Scalars or scratch arrays were privatised or expanded.
    Expansion,
    /// Conditional reads of elements that are known to exist were made unconditional.
    Speculation,
    /// Pivot rows and columns were copied before later steps overwrite them.
    PivotCopies,
    /// Grids were stored by antidiagonals.
    Shearing,
    /// Statements were split into parts that get loops of their own.
    Splitting,
    /// Loops were skewed.
    Skewing,
    /// Loops were tiled.
    Tiling,
    /// Panels were copied to contiguous buffers.
    Packing,
    /// Loops were unrolled and jammed.
    Jamming,
    /// Loops were vectorised.
    Vectorisation,
    /// The updates of a sum or the like are shared out among lanes or threads.
    Regrouping,
    /// Loops run on several threads.
    Threading,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Expansion => "temporaries privatised",
            Self::Speculation => "reads made unconditional",
            Self::PivotCopies => "pivots copied",
            Self::Shearing => "grids sheared",
            Self::Splitting => "split into parts",
            Self::Skewing => "skewed",
            Self::Tiling => "tiled",
            Self::Packing => "panels packed",
            Self::Jamming => "unrolled and jammed",
            Self::Vectorisation => "vectorised",
            Self::Regrouping => "reductions regrouped",
            Self::Threading => "run on several threads",
        })
    }
}

/// A faster model with the dataflow of `scop`, or `None` if nothing would be gained.
///
/// `scop` has the schedule of its source: sequences, and bands of affine functions. Fails when the
/// budget is spent.
pub fn optimise<'b>(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Option<Optimised>> {
    let options = &Options { machine: options.machine.plausible(), ..options.clone() };
    Budget::with(budget, |budget| match find_plan(scop, dependences, options, budget) {
        Ok(optimised) => Ok(optimised),
        Err(Stop::Unsupported) => Ok(None),
        Err(Stop::Error(error)) => Err(error),
    })
}

/// Why the search for a plan ended without one.
enum Stop {
    /// The model has something that plans cannot express, such as a huge coefficient.
    Unsupported,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

type Planned<T> = core::result::Result<T, Stop>;

fn find_plan(
    original: &Scop,
    dependences: &Dependences,
    options: &Options,
    budget: &Budget,
) -> Planned<Option<Optimised>> {
    if original.statements.is_empty() {
        return Ok(None);
    }
    let (scop, dependences) = expand::expand(original, dependences, budget)?;
    let is_expanded = scop.arrays.len() > original.arrays.len();
    let is_forced = options.always || !options.tile_sizes.is_empty();
    if options.sparing && !is_forced && scop.statements.iter().all(|it| it.counters.len() < 2) {
        return Ok(None);
    }
    let (form, before) = Form::best(scop, dependences, options, budget)?;
    let Form { mut scop, dependences, mut plan, cost: after, step, thresholds } = form;
    let share = if options.sparing { SPARING_SHARE } else { REQUIRED_SHARE };
    if !is_forced && after > share * before {
        return Ok(None);
    }

    let mut hints = if options.always {
        shrink(&mut plan);
        Hints::default()
    } else {
        let on_one_thread = after * if options.parallel { cost::THREADED_GAIN } else { 1.0 };
        let hints = thresholds::of(&plan, on_one_thread, before, budget)?;
        Hints { vector_bytes: options.machine.vector_bytes, ..hints }
    };
    if !options.tile_sizes.is_empty() {
        hints.transformed.clear();
    } else if hints.transformed.iter().any(never_holds) {
        return Ok(None);
    }
    hints.transformed.extend(thresholds.into_iter().filter(|_| !options.always));
    let mut steps = steps_of(&plan);
    steps.extend(step.into_iter().chain(is_expanded.then_some(Step::Expansion)));
    let packs = localise::localise(
        &mut plan,
        &mut scop,
        original.arrays.len(),
        &dependences,
        options,
        budget,
    )?;
    steps.extend(packs.then_some(Step::Packing));
    hints.prefetches = prefetch::of(&plan, &scop, &options.machine);
    steps.sort_unstable();
    steps.dedup();
    let scop = emit::emit(&plan, &scop)?;
    Ok(Some(Optimised { scop, hints, steps, estimated_gain: before / after }))
}

/// Whether the trip counts are constants that fall short.
fn never_holds(Threshold { factors, least }: &Threshold) -> bool {
    let product = factors.iter().try_fold(Int::from(1), |all, it| Some(&all * &it.as_constant()?));
    product.is_some_and(|product| product < Int::from(*least))
}

fn steps_of(plan: &Plan) -> Vec<Step> {
    let (mut steps, mut origins) = (Vec::new(), Vec::new());
    plan.visit(&mut Vec::new(), &mut |piece, path| {
        if let Some(origin) = piece.statement.origin {
            steps.extend(origins.contains(&origin).then_some(Step::Splitting));
            origins.push(origin);
        }
        for level in path {
            steps.extend(piece.rows[level.row].is_skewed().then_some(Step::Skewing));
            steps.extend(level.is_tile().then_some(Step::Tiling));
            steps.extend(level.emitted_annotation().is_reducing().then_some(Step::Regrouping));
            steps.extend(match level.annotation {
                Annotation::Sequential
                | Annotation::ReducingVector { .. }
                | Annotation::ReducingParallel => None,
                Annotation::Independent | Annotation::Vector { .. } => Some(Step::Vectorisation),
                Annotation::Jam(_) => Some(Step::Jamming),
                Annotation::Parallel => Some(Step::Threading),
            });
        }
    });
    steps
}

/// Makes tiles, vectors and jams so small that small inputs have whole and partial ones.
fn shrink(plan: &mut Plan) {
    const TILE: i64 = 8;
    if let Plan::Loop(level, _) = plan {
        level.tile = level.tile.min(TILE);
        level.front = level.front.map(|(row, size)| (row, size.min(TILE)));
        level.annotation = match level.annotation {
            Annotation::Vector { lanes, copies } => {
                Annotation::Vector { lanes: lanes.min(4), copies: copies.min(2) }
            }
            Annotation::Jam(copies) => Annotation::Jam(copies.min(4)),
            other => other,
        };
    }
    plan.children_mut().iter_mut().for_each(shrink);
}
