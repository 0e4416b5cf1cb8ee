//! Moving columns from one space to another, and intersecting there.
//!
//! Projection, composition, products and the alignment of parameters are all of this one kind. A
//! column that is placed past the visible ones of the target becomes a local.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::slice::from_ref;

use smallvec::SmallVec;

use super::{Conjunction, Part, Parts};
use crate::row::Row;
use crate::space::Params;
use crate::{Budget, Error, Space, parallel};

/// How many earlier disjuncts a new one is compared with.
const N_COMPARED: usize = 64;

/// A new column for each visible column of a conjunction.
pub(crate) struct Placement {
    n_columns: usize,
    /// The leading columns that stay where they are.
    n_fixed: usize,
    /// The new columns of the others.
    moved: SmallVec<[u32; 48]>,
    /// One more than the last new column.
    extent: usize,
}

impl Placement {
    #[inline]
    pub fn identity(n_columns: usize) -> Self {
        Self { n_columns, n_fixed: n_columns, moved: SmallVec::new(), extent: n_columns }
    }

    /// Cuts the columns into consecutive blocks, each given by its length and its new start.
    #[inline]
    pub fn of_blocks(blocks: &[(usize, usize)]) -> Self {
        let mut placement = Self::identity(0);
        blocks.iter().for_each(|&(length, start)| placement.push_block(length, start));
        placement
    }

    /// Puts the column `order[k]` in place `k`.
    pub fn of_order(order: &[usize]) -> Self {
        let mut blocks = alloc::vec![(1, 0); order.len()];
        order.iter().enumerate().for_each(|(place, &column)| blocks[column].1 = place);
        Self::of_blocks(&blocks)
    }

    /// Moves the columns of `space` to the same tuples over `params`, which include its own.
    pub fn of_params(space: &Space, params: &Params) -> Self {
        let mut placement = Self::identity(0);
        for name in space.param_names() {
            let position = params.iter().position(|param| param == name);
            placement.push_block(1, position.expect("the parameters include those of the space"));
        }
        placement.push_block(space.n_in() + space.n_out(), params.len());
        placement
    }

    /// The row with its visible columns placed, and its locals moved to `first_local` and on.
    #[inline]
    pub fn row(&self, row: &Row, first_local: usize) -> Row {
        if row.last_column().is_none_or(|last| last < self.n_fixed) {
            return row.clone();
        }
        let moved = &self.moved[..];
        row.remapped(|column| match column.checked_sub(self.n_fixed) {
            None => column,
            Some(index) => moved
                .get(index)
                .map_or_else(|| first_local + (column - self.n_columns), |&to| to as usize),
        })
    }

    /// The conjunction in a space of `n_vars` columns, not normalised.
    pub fn apply(&self, part: &Conjunction, n_vars: usize) -> Conjunction {
        let n_hidden = self.extent.saturating_sub(n_vars);
        let mut result = Conjunction { n_locals: n_hidden, ..Conjunction::universe(n_vars) };
        result.append(part, self);
        result
    }

    /// The disjuncts in a space of `n_vars` columns, in normal form.
    pub fn apply_to_all(&self, parts: &[Part], n_vars: usize) -> Parts {
        let is_projection = self.extent > n_vars;
        let keeps_order = self.moved.is_sorted()
            && self.moved.first().is_none_or(|&to| to as usize >= self.n_fixed);
        let mut results = Parts::with_capacity(parts.len());
        for part in parts {
            if self.is_identity(n_vars) {
                results.push(part.clone());
                continue;
            }
            let placed = self.apply(part, n_vars);
            let normal = match is_projection {
                true => placed.simplified(),
                false if keeps_order || placed.equalities.is_empty() => Some(placed),
                false => placed.normalised(),
            };
            results.extend(normal.map(Arc::new));
        }
        if is_projection && results.len() > 1 { without_covered(results) } else { results }
    }

    fn is_identity(&self, n_vars: usize) -> bool {
        self.n_fixed == self.n_columns && self.n_columns == n_vars
    }

    #[inline]
    fn push_block(&mut self, length: usize, start: usize) {
        if length == 0 {
            return;
        }
        if self.moved.is_empty() && start == self.n_fixed {
            self.n_fixed += length;
        } else {
            self.moved.extend(start as u32..(start + length) as u32);
        }
        self.n_columns += length;
        self.extent = self.extent.max(start + length);
    }
}

impl Conjunction {
    /// Adds the rows of `other`, and its locals after the own ones.
    fn append(&mut self, other: &Self, placement: &Placement) {
        let first_local = self.n_columns();
        self.n_locals += other.n_locals;
        self.equalities.extend(other.equalities.iter().map(|row| placement.row(row, first_local)));
        self.inequalities
            .extend(other.inequalities.iter().map(|row| placement.row(row, first_local)));
    }
}

/// The intersection of two unions of disjuncts, each placed in a space of `n_vars` columns.
pub(crate) fn join(
    left: &[Part],
    left_placement: &Placement,
    right: &[Part],
    right_placement: &Placement,
    n_vars: usize,
) -> Parts {
    if left.len() > 1 && left.len().saturating_mul(right.len()) >= parallel::MANY_PAIRS {
        let row = |a: &Part, _: &Budget| {
            Ok::<_, Error>(join(from_ref(a), left_placement, right, right_placement, n_vars))
        };
        let rows = parallel::map(left, &Budget::unlimited(), row).expect("nothing is charged");
        return rows.into_iter().flatten().collect();
    }
    let n_hidden = left_placement.extent.max(right_placement.extent).saturating_sub(n_vars);
    let mut results = Parts::new();
    for a in left {
        for b in right {
            if b.is_universe() && left_placement.is_identity(n_vars) {
                results.push(a.clone());
            } else if a.is_universe() && right_placement.is_identity(n_vars) {
                results.push(b.clone());
            } else {
                let mut both = Conjunction {
                    n_vars,
                    n_locals: n_hidden,
                    equalities: Vec::with_capacity(a.equalities.len() + b.equalities.len()),
                    inequalities: Vec::with_capacity(a.inequalities.len() + b.inequalities.len()),
                };
                both.append(a, left_placement);
                both.append(b, right_placement);
                push_distinct(&mut results, both.simplified());
            }
        }
    }
    results
}

/// The disjuncts without those that one of their neighbours in the list obviously holds.
pub(crate) fn without_covered(parts: impl IntoIterator<Item = Part>) -> Parts {
    let mut kept = Parts::new();
    for part in parts {
        let first = kept.len().saturating_sub(N_COMPARED);
        if !kept[first..].iter().any(|other| part.is_obviously_within(other)) {
            for index in (first..kept.len()).rev() {
                if kept[index].is_obviously_within(&part) {
                    kept.remove(index);
                }
            }
            kept.push(part);
        }
    }
    kept
}

/// Adds `part` unless it is empty or one of the last few has the very same rows.
fn push_distinct(parts: &mut Parts, part: Option<Conjunction>) {
    if let Some(part) = part
        && !parts.iter().rev().take(N_COMPARED).any(|other| **other == part)
    {
        parts.push(Arc::new(part));
    }
}
