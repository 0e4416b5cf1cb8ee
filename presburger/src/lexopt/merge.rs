//! The better of two piecewise optima.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Direction, Solution};
use crate::conjunction::{Conjunction, Part, Parts};
use crate::function::Expr;
use crate::simplify::coalesce;
use crate::simplify::difference::{intersect, subtract, without_empty};
use crate::{Budget, Result};

/// Makes `best` the optimum of itself and `rivals` wherever either is defined.
pub(super) fn improve(
    best: &mut Vec<Solution>,
    rivals: Vec<Solution>,
    direction: Direction,
    budget: &Budget,
) -> Result<()> {
    let n_holders = best.len();
    for mut rival in rivals {
        for holder in &mut best[..n_holders] {
            contest(holder, &mut rival, direction, budget)?;
        }
        best.push(rival);
    }
    best.retain(|solution| !solution.domain.is_empty());
    Ok(())
}

/// Joins the domains of the solutions that have the same values.
pub(super) fn by_value(solutions: Vec<Solution>, budget: &Budget) -> Result<Vec<Solution>> {
    let mut joined: Vec<Solution> = Vec::with_capacity(solutions.len());
    for solution in solutions {
        match joined.iter_mut().find(|other| other.values == solution.values) {
            Some(other) => other.domain.extend(solution.domain),
            None => joined.push(solution),
        }
    }
    for solution in joined.iter_mut().filter(|solution| solution.domain.len() > 1) {
        solution.domain = coalesce(&solution.domain, budget)?;
    }
    Ok(joined)
}

/// Takes from the domain of each solution the points where the other wins.
fn contest(
    holder: &mut Solution,
    rival: &mut Solution,
    direction: Direction,
    budget: &Budget,
) -> Result<()> {
    let misses = |part: &Part| rival.domain.iter().all(|other| part.obviously_misses(other));
    if holder.domain.iter().all(misses) {
        return Ok(());
    }
    let shared = without_empty(&intersect(&holder.domain, &rival.domain), budget)?;
    if shared.is_empty() {
        return Ok(());
    }
    let (mut rival_less, mut holder_less) = (Parts::new(), Parts::new());
    for part in &shared {
        compare(part, &rival.values, &holder.values, [&mut rival_less, &mut holder_less], budget)?;
    }
    let (rival_wins, holder_wins) = match direction {
        Direction::Min => (rival_less, holder_less),
        Direction::Max => (holder_less, rival_less),
    };
    if !rival_wins.is_empty() {
        if holder_wins.is_empty() {
            holder.domain = subtract(&holder.domain, &rival.domain, budget)?;
            return Ok(());
        }
        holder.domain = subtract(&holder.domain, &rival_wins, budget)?;
    }
    rival.domain = subtract(&rival.domain, &holder.domain, budget)?;
    Ok(())
}

/// Adds to `less[0]` the points of `part` where `left` is lexicographically less than `right`, and
/// to `less[1]` those where it is greater.
fn compare(
    part: &Conjunction,
    left: &[Expr],
    right: &[Expr],
    mut less: [&mut Parts; 2],
    budget: &Budget,
) -> Result<()> {
    let mut tied = part.clone();
    for (left, right) in left.iter().zip(right).filter(|(left, right)| left != right) {
        let gap = tied.embed(left).minus(&tied.embed(right));
        for (parts, row) in less.iter_mut().zip([gap.complement(), gap.negated().complement()]) {
            if tied.admits_all(core::slice::from_ref(&row), budget)? {
                parts.extend(tied.with_rows(&[], &[row]).simplified().map(Arc::new));
            }
        }
        tied.equalities.push(gap);
        if tied.normalise().is_none() {
            break;
        }
    }
    Ok(())
}
