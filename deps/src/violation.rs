//! What is wrong with a schedule, with instances that show it.

use alloc::{boxed::Box, vec::Vec};
use core::fmt;

use motzkin_presburger::{Budget, Error, Int, Name, Relation, Set, Tuple};

/// Why a schedule or a transformed model is not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    /// It is wrong, as the witness shows.
    #[error("{0}: {1}")]
    Found(Fault, Box<Witness>),
    /// The statement or array of this name breaks a rule of the model, or is beyond the checker.
    #[error("{1}: {0}")]
    Unsupported(Limit, Name),
    /// An operation on sets failed, or the budget is spent. Nothing is known.
    #[error("the check did not finish: {0}")]
    Undecided(#[from] Error),
}

/// The ways in which a schedule or a transformed model can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Fault {
    #[error("the context allows parameters for which the original is not modelled")]
    WiderContext,
    #[error("an instance does not run")]
    Missing,
    #[error("an instance runs that is not in the program")]
    Extra,
    #[error("an instance runs twice")]
    Repeated,
    #[error("nothing orders two instances")]
    Unordered,
    #[error("the sink of a dependence runs before its source")]
    Reversed,
    #[error("a band that is marked permutable has a negative distance")]
    NotPermutable,
    #[error("a member that is marked coincident has a distance other than zero")]
    NotCoincident,
    #[error("a loop that is to run in parallel or in vectors carries a dependence")]
    NotParallel,
    #[error("running iterations in lockstep reverses a dependence")]
    NotJammable,
    #[error("a read gets another value than before")]
    WrongValue,
    #[error("an element ends with another value than before")]
    WrongResult,
    #[error("a value is read before it is written")]
    Undefined,
    #[error("an access lies outside its array")]
    OutOfBounds,
    #[error("a copy touches an element that the program is not known to touch so")]
    StrayCopy,
}

/// What keeps the checker from judging a transformed model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Limit {
    #[error("the statement does not have the body and accesses of its origin, or of a copy")]
    Malformed,
    #[error("the statement is in the schedule and not in the model")]
    UnknownStatement,
    #[error("an access to the private array stands outside its mark")]
    OutsideMark,
    #[error("values are moved through an array that has subscripts which are not affine")]
    DynamicSubscript,
    #[error("the copy takes values that have passed through it already")]
    CopyCycle,
    #[error("the model takes the statement for the update of an accumulator, and it is none")]
    NoUpdate,
}

/// One or two instances or elements, at particular parameter values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    /// The value of each parameter.
    pub parameters: Vec<(Name, Int)>,
    /// The tuple and the coordinates of each.
    pub points: Vec<(Tuple, Vec<Int>)>,
}

impl Witness {
    /// A point or pair of `relation` within `context`, if there is one.
    pub(crate) fn find<K>(
        relation: &Relation<K>,
        context: &Set,
        budget: &Budget,
    ) -> Result<Option<Self>, Error> {
        if relation.is_empty(budget)? {
            return Ok(None);
        }
        let relation = relation.intersect_params(context)?;
        // Small parameters make a witness easier to follow.
        let space = relation.space();
        let small = (space.dims().take(space.n_params()))
            .fold(relation.clone(), |small, parameter| {
                small.lower_bound(parameter, 0).upper_bound(parameter, 64)
            });
        let Some(any) = relation.sample_point(budget)? else { return Ok(None) };
        let mut values = small.sample_point(budget)?.unwrap_or(any).into_iter();
        let parameters = space.param_names().iter().cloned().zip(&mut values).collect();
        let tuples = space.input().into_iter().chain(space.output());
        let points = tuples
            .map(|tuple| (tuple.clone(), values.by_ref().take(tuple.n_dims()).collect()))
            .collect();
        Ok(Some(Self { parameters, points }))
    }
}

/// Fails with `fault` unless `relation` is empty within `context`.
pub(crate) fn forbid<K>(
    fault: Fault,
    relation: &Relation<K>,
    context: &Set,
    budget: &Budget,
) -> Result<(), Violation> {
    Witness::find(relation, context, budget)?
        .map_or(Ok(()), |witness| Err(Violation::Found(fault, Box::new(witness))))
}

/// Fails with `fault` unless `part` is a subset of `whole` within `context`.
pub(crate) fn require_subset<K>(
    fault: Fault,
    part: &Relation<K>,
    whole: &Relation<K>,
    context: &Set,
    budget: &Budget,
) -> Result<(), Violation> {
    if part == whole || part.is_subset(whole, budget)? {
        return Ok(());
    }
    forbid(fault, &part.subtract(whole, budget)?, context, budget)
}

/// As in `S[0, 1] -> T[1] when n = 2`.
impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, (tuple, coordinates)) in self.points.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " -> " })?;
            write_point(f, tuple, coordinates)?;
        }
        for (index, (name, value)) in self.parameters.iter().enumerate() {
            let lead = match (index, self.points.len()) {
                (0, 0) => "when",
                (0, _) => " when",
                _ => ",",
            };
            write!(f, "{lead} {name} = {value}")?;
        }
        Ok(())
    }
}

fn write_point(f: &mut fmt::Formatter, tuple: &Tuple, coordinates: &[Int]) -> fmt::Result {
    write!(f, "{}[", tuple.name().map_or("", Name::as_str))?;
    if let Some((first, second)) = tuple.as_pair() {
        write_point(f, first, &coordinates[..first.n_dims()])?;
        f.write_str(" -> ")?;
        write_point(f, second, &coordinates[first.n_dims()..])?;
    } else {
        for (index, coordinate) in coordinates.iter().enumerate() {
            write!(f, "{}{coordinate}", if index == 0 { "" } else { ", " })?;
        }
    }
    f.write_str("]")
}
