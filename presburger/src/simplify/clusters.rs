//! Large unions, taken apart into clusters of disjuncts that may meet.
//!
//! Constant bounds confine each disjunct to an interval along each column. Where the intervals of a
//! cluster leave a gap, no disjunct on one side meets one on the other. An operation that compares
//! all pairs then has to do so only within each cluster.

use alloc::{vec, vec::Vec};

use crate::conjunction::{Conjunction, Part, Parts};
use crate::{Budget, Result, parallel};

/// The number of pairs of disjuncts from which it pays to look for clusters.
const MIN_PAIRS: usize = 1 << 16;

/// The union of what `combine` makes of the disjuncts of `left` and `right` in each cluster.
#[inline]
pub(super) fn unite(
    left: &[Part],
    right: &[Part],
    budget: &Budget,
    combine: fn(&[Part], &[Part], &Budget) -> Result<Parts>,
) -> Result<Parts> {
    if are_few(left, right) {
        return combine(left, right, budget);
    }
    let in_cluster = |[left, right]: &[Parts; 2], budget: &Budget| combine(left, right, budget);
    let results = parallel::map(&clusters([left, right]), budget, in_cluster)?;
    Ok(results.into_iter().flatten().collect())
}

/// Whether `test` holds of the disjuncts of `left` and `right` in each cluster.
#[inline]
pub(super) fn all(
    left: &[Part],
    right: &[Part],
    budget: &Budget,
    test: fn(&[Part], &[Part], &Budget) -> Result<bool>,
) -> Result<bool> {
    if are_few(left, right) {
        return test(left, right, budget);
    }
    for [left, right] in clusters([left, right]) {
        if !test(&left, &right, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

#[inline]
fn are_few(left: &[Part], right: &[Part]) -> bool {
    left.len().saturating_mul(right.len()) < MIN_PAIRS
}

/// The disjuncts of each side in each cluster, in their old order. Neither side may be empty.
#[cold]
fn clusters(sides: [&[Part]; 2]) -> Vec<[Parts; 2]> {
    let parts = sides.concat();
    let (mut cluster_of, mut n_clusters) = (vec![0; parts.len()], 1);
    for column in 0..parts[0].n_vars {
        let place = |(index, part): (usize, &Part)| (cluster_of[index], span(part, column), index);
        let mut sorted: Vec<_> = parts.iter().enumerate().map(place).collect();
        sorted.sort_unstable();
        n_clusters = 0;
        for cluster in sorted.chunk_by(|a, b| a.0 == b.0) {
            let mut reach = None;
            for &(_, [low, high], index) in cluster {
                n_clusters += usize::from(reach < Some(low));
                reach = reach.max(Some(high));
                cluster_of[index] = n_clusters - 1;
            }
        }
    }
    let mut clusters = vec![[Parts::new(), Parts::new()]; n_clusters];
    for (index, part) in parts.into_iter().enumerate() {
        clusters[cluster_of[index]][usize::from(index >= sides[0].len())].push(part);
    }
    clusters
}

/// Constant bounds on `column`. The least and the greatest `i128` stand for none.
fn span(part: &Conjunction, column: usize) -> [i128; 2] {
    let (mut low, mut high) = (i128::MIN, i128::MAX);
    for (index, row) in part.rows().enumerate() {
        let is_bound = row.only_column() == Some(column) && row.is_unit(column);
        let constant = row.constant().to_i128().filter(|it| is_bound && *it != i128::MIN);
        let Some(constant) = constant else { continue };
        let (is_lower, is_equality) = (row.sign(column) > 0, index < part.equalities.len());
        let value = if is_lower { -constant } else { constant };
        if is_lower || is_equality {
            low = low.max(value);
        }
        if !is_lower || is_equality {
            high = high.min(value);
        }
    }
    [low, high]
}
