//! What detection finds: regions with their models, and refusals with their reasons.

use alloc::{string::String, vec::Vec};
use core::ops::RangeInclusive;

use motzkin_ir::{
    Block, FragmentId, FunctionId, Span,
    normal::{Irregularity, Obstacle},
};

use crate::{Assumptions, Scop};

/// A run of source statements and its model.
///
/// If the assumptions hold, then running the model's instances in the order of its schedule, and
/// then the epilogue, does what the statements do.
#[derive(Clone, Debug)]
pub struct Region {
    /// The function that holds the statements.
    pub function: FunctionId,
    /// The first and the last of them.
    pub fragments: RangeInclusive<FragmentId>,
    /// The functions whose bodies were copied into the model.
    pub inlined: Vec<FunctionId>,
    /// The model.
    pub scop: Scop,
    /// What the run-time check must compute and test.
    pub assumptions: Assumptions,
    /// Gives counters and induction variables that are read later their final values. It reads
    /// registers that the check sets.
    pub epilogue: Block,
}

/// A nest that has no model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Rejection {
    /// The nest.
    pub nest: Span,
    /// The smallest part at fault, which may be in an inlined function.
    pub span: Span,
    /// What is wrong with it.
    pub reason: Reason,
}

/// Why a nest has no model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The nest has no normal form.
    #[error(transparent)]
    Obstacle(#[from] Obstacle),
    /// The outermost loop, or one that holds other loops, is not counted.
    #[error(transparent)]
    Irregular(#[from] Irregularity),
    /// A loop's bounds are not affine.
    #[error("the loop's bounds are not affine in the outer counters")]
    Bound,
    /// A condition that is not affine guards a loop, which is better modelled on its own.
    #[error("a loop runs under a condition that is not affine")]
    GuardedLoop,
    /// An address is computed from a pointer that is neither invariant nor an induction variable.
    #[error("the base pointer of this access changes in the nest")]
    VaryingBase,
    /// The run-time check would have to load a pointer that the source may never load.
    #[error("the base pointer of this access is computed only under a condition on data")]
    GuardedBase,
    /// The address of an object that the nest declares is used as a value.
    #[error("the address of `{0}`, which is declared in the nest, is used as a value")]
    Escape(String),
    /// No rows and columns make all subscripts of an array affine and keep its elements apart.
    #[error("the subscripts of `{0}` fit no single shape")]
    Shape(String),
    /// Two arrays may overlap, and the extent of one is not known.
    #[error("`{0}` may overlap `{1}`, and no check can rule that out")]
    Overlap(String, String),
    /// An array is written, and is used with two types of element.
    #[error("`{0}` is used as an array of two different types")]
    Punned(String),
    /// A `memmove` within one array, whose direction is not known.
    #[error("this call moves elements within `{0}`")]
    Shift(String),
    /// The check would load or divide on the strength of a value that the nest may first change.
    #[error(
        "the run-time check could fault here, since a store to `{0}` may change what leads to it"
    )]
    Premature(String),
    /// A bound, condition or subscript wraps round whenever it is evaluated.
    #[error("this integer wraps round")]
    Wraps,
    /// The source may panic or abort in the nest, and the check cannot rule that out.
    #[error("this check, which panics or aborts if it fails, cannot be made ahead of the nest")]
    SideExit,
    /// The assumptions contradict each other.
    #[error("the run-time check could never pass")]
    NeverHolds,
    /// Nothing in the nest has an effect beyond its counters.
    #[error("the nest computes nothing")]
    Empty,
    /// The nest is past a limit on the size of models.
    #[error("the nest has more than {limit} {what}")]
    Limit {
        /// The greatest number allowed.
        limit: usize,
        /// What is counted, in the plural.
        what: &'static str,
    },
    /// An operation on sets failed: as a rule, the budget is spent.
    #[error(transparent)]
    Engine(#[from] motzkin_presburger::Error),
}
