//! Transformations of a tree that are refused if they break a dependence.

use motzkin_deps::{Violation, check_schedule};
use motzkin_presburger::{Budget, UnionMap};
use motzkin_scop::{
    Schedule,
    tree::{Timeline, TransformError, Transformation},
};

/// Why a transformation is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It does not fit the node.
    #[error(transparent)]
    Inapplicable(#[from] TransformError),
    /// The result breaks a dependence, or could not be checked.
    #[error(transparent)]
    Illegal(#[from] Violation),
}

/// [`Schedule::transformed`], if the result keeps each of the `dependences` in order.
pub fn transform_legally<'b>(
    schedule: &Schedule,
    path: &[usize],
    transformation: &Transformation,
    dependences: &UnionMap,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Schedule, Refusal> {
    let result = schedule.transformed(path, transformation)?;
    Budget::with(budget, |budget| {
        check_schedule(&Timeline::of_tree(&result, budget)?, dependences, budget)
    })?;
    Ok(result)
}
