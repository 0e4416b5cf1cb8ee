//! The price of the operators that take no budget in the engine.
//!
//! A product, an intersection or a composition makes one disjunct for each pair whose spaces fit, and
//! a union keeps those of both sides. One such step is harmless, but a script that repeats it squares
//! or doubles the size each time, so the result is paid for before it is made.

use std::collections::BTreeMap;

use motzkin_presburger::{Space, Tuple};

use super::value::Value;

/// The steps for one disjunct, beside one for each entry of a square matrix on its dimensions.
const STEPS_FOR_A_DISJUNCT: u64 = 64;

/// The tuples of a space that have to equal those of the other operand.
type Key = for<'a> fn(&'a Space) -> [Option<&'a Tuple>; 2];

/// The steps that the result of an infix operator costs.
pub(super) fn of_infix(operator: &str, left: &Value, right: &Value) -> u64 {
    let (nothing, whole): (Key, Key) = (|_| [None; 2], |it| [it.input(), it.output()]);
    let (input, output): (Key, Key) = (|it| [it.input(), None], |it| [it.output(), None]);
    let keys = match (operator, left, right) {
        ("+", ..) => None,
        ("cross" | "->", ..) => Some([nothing, nothing]),
        ("*", Value::Map(_), Value::Set(_)) | ("after" | "(", ..) => Some([input, output]),
        ("*", ..) => Some([whole, whole]),
        ("." | "before", ..) => Some([output, input]),
        ("cross_range", ..) => Some([input, input]),
        ("->*" | "<<" | "<<=" | ">>" | ">>=", ..) => Some([output, output]),
        _ => return 0,
    };
    let (left, right) = (members(left), members(right));
    let n_disjuncts = match keys {
        Some(keys) => n_pairs(&left, &right, keys),
        None => left.iter().chain(&right).map(|(_, n_disjuncts)| n_disjuncts).sum(),
    };
    let n_dims = most_dims(&left) + most_dims(&right);
    n_disjuncts.saturating_mul(STEPS_FOR_A_DISJUNCT + n_dims * n_dims)
}

/// The space of each member of a union, and its number of disjuncts.
fn members(value: &Value) -> Vec<(&Space, u64)> {
    match value {
        Value::Set(set) => set.iter().map(|it| (it.space(), it.n_disjuncts() as u64)).collect(),
        Value::Map(map) => map.iter().map(|it| (it.space(), it.n_disjuncts() as u64)).collect(),
        _ => Vec::new(),
    }
}

fn n_pairs(left: &[(&Space, u64)], right: &[(&Space, u64)], [of_left, of_right]: [Key; 2]) -> u64 {
    let mut partners = BTreeMap::new();
    for &(space, n_disjuncts) in right {
        *partners.entry(of_right(space)).or_insert(0) += n_disjuncts;
    }
    // A set of parameter values has no tuple, and meets every member.
    let is_params = |side: &[(&Space, u64)]| side.iter().any(|(space, _)| space.is_params());
    let everyone = (is_params(left) || is_params(right)).then(|| partners.values().sum());
    let n_partners = |space| everyone.or(partners.get(&of_left(space)).copied()).unwrap_or(0);
    left.iter().map(|&(space, n_disjuncts)| n_disjuncts * n_partners(space)).sum()
}

fn most_dims(members: &[(&Space, u64)]) -> u64 {
    members.iter().map(|(space, _)| (space.n_in() + space.n_out()) as u64).max().unwrap_or(0)
}
