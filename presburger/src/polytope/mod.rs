//! The geometry of rational polyhedra: convex hulls, vertices, boundedness and counting.

mod convex_hull;
mod count;
mod dual;
mod rational;
mod recession;
mod vertices;

use alloc::vec::Vec;

pub(crate) use rational::DENOMINATOR;
pub use rational::{RationalMap, RationalRelation, RationalSet};
pub(crate) use recession::recession_cone;

use crate::conjunction::Conjunction;
use crate::row::Row;

/// The columns that `rows` mention, in the smallest groups such that each row lies within one.
fn independent_blocks<'a>(
    n_columns: usize,
    rows: impl IntoIterator<Item = &'a Row>,
) -> Vec<Vec<usize>> {
    let mut labels: Vec<Option<usize>> = alloc::vec![None; n_columns];
    for row in rows {
        let Some(first) = row.columns().next() else { continue };
        let label = Some(labels[first].unwrap_or(first));
        for column in row.columns() {
            let old = core::mem::replace(&mut labels[column], label);
            if old.is_some() && old != label {
                labels.iter_mut().filter(|other| **other == old).for_each(|other| *other = label);
            }
        }
    }
    let mut used: Vec<usize> = (0..n_columns).filter(|&column| labels[column].is_some()).collect();
    used.sort_by_key(|&column| labels[column]);
    used.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::to_vec).collect()
}

/// The rows of `part` within the sorted `columns`, a union of blocks, over those columns alone.
fn restricted_to(part: &Conjunction, columns: &[usize]) -> Conjunction {
    let select = |rows: &[Row]| {
        let inside = |row: &&Row| row.last_column().is_some_and(|last| columns.contains(&last));
        let renumber = |column| columns.partition_point(|&other| other < column);
        rows.iter().filter(inside).map(|row| row.remapped(renumber)).collect()
    };
    Conjunction {
        equalities: select(&part.equalities),
        inequalities: select(&part.inequalities),
        ..Conjunction::universe(columns.len())
    }
}
