//! The values of the inputs and parameters for which a branch of a search is being solved.

use alloc::sync::Arc;

use super::Solution;
use crate::conjunction::{Conjunction, Definitions, Parts};
use crate::function::Div;
use crate::row::Row;
use crate::{Budget, Int, Result};

/// A set in normal form that has a point. Its rows mention only locals that are known; the columns
/// of the unknowns of the problem are locals that it does not use.
#[derive(Clone)]
pub(super) struct Context {
    pub set: Conjunction,
    pub definitions: Definitions,
}

impl Context {
    /// A row for `⌊numerator / denominator⌋`.
    pub fn floor(&mut self, numerator: Row, denominator: Int) -> Row {
        let (mut value, div) = Div::split_upright(numerator, denominator);
        if let Some((sign, div)) = div {
            let column = self.definitions.find(&div).unwrap_or_else(|| self.set.local_for(&div));
            if self.definitions.get(column).is_none() {
                self.definitions.push(column, div);
            }
            value.add_term(column, &sign);
        }
        value
    }

    /// Narrows the context to `rows ≥ 0`, which some of its points satisfy.
    pub fn assume(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.set.inequalities.extend(rows);
        self.set.normalise().expect("the context keeps a point");
    }

    /// Narrows the context to `row ≥ 0` if it has such a point, and tells whether it has.
    pub fn try_assume(&mut self, row: Row, budget: &Budget) -> Result<bool> {
        let is_possible = self.set.admits(&row, budget)?;
        if is_possible {
            self.assume([row]);
        }
        Ok(is_possible)
    }

    /// The solution that has `values` on the context.
    pub fn into_solution(self, values: impl Iterator<Item = Row>) -> Solution {
        let expression =
            |row| self.definitions.expression(&row).expect("values depend on the context only");
        let values = values.map(expression).collect();
        let mut set = self.set;
        let domain = if self.definitions.len() == 0 {
            set.n_locals = 0;
            Some(set)
        } else {
            // Eliminating one local can hide the definition of another.
            set.clone().simplified().filter(Conjunction::has_known_locals).or_else(|| {
                set.drop_unused_locals();
                set.normalised()
            })
        };
        Solution { domain: domain.into_iter().map(Arc::new).collect::<Parts>(), values }
    }
}
