//! Comparing a function of a map's inputs with a function of its outputs.

use alloc::sync::Arc;
use core::cmp::Ordering;

use super::Map;
use crate::Aff;
use crate::conjunction::{Conjunction, Part, Placement, Verdict};
use crate::function::Expr;
use crate::row::Row;
use crate::space::same_params;

impl Map {
    /// The pairs `x -> y` for which `input(x)` stands in `order` to `output(y)`.
    ///
    /// Each function takes the leading coordinates of its side, whatever the tuple. It panics if
    /// the side has too few.
    pub fn order_by(&self, input: &Aff, order: Ordering, output: &Aff) -> Self {
        if self.is_obviously_empty() {
            return self.clone();
        }
        if ![input, output]
            .iter()
            .all(|function| same_params(&function.space.params, &self.space.params))
        {
            let space = output.space.align_params(&input.space.align_params(&self.space));
            let (input, output) = (input.align_params(&space), output.align_params(&space));
            return self.align_params(&space).order_by(&input, order, &output);
        }
        let (n_params, n_in, n_out) = self.shape();
        assert!(
            input.space.n_in() <= n_in && output.space.n_in() <= n_out,
            "a function does not fit {}",
            self.space
        );
        let on_side = |function: &Aff, start| {
            let placement = Placement::of_blocks(&[(n_params, 0), (function.space.n_in(), start)]);
            function.expr().placed(&placement, self.space.n_vars())
        };
        let (input, output) = (on_side(input, n_params), on_side(output, n_params + n_in));
        let (lesser, greater) = if order.is_gt() { (&output, &input) } else { (&input, &output) };
        self.with_parts(
            self.parts
                .iter()
                .filter_map(|part| ordered(part, lesser, greater, order.is_eq()))
                .collect(),
        )
    }
}

/// The points of `part` where `lesser < greater`, or where the two are equal.
fn ordered(part: &Part, lesser: &Expr, greater: &Expr, is_equality: bool) -> Option<Part> {
    let constraint = |mut excess: Row, subtracted: &Row| {
        excess.combine(&lesser.denominator, &-&greater.denominator, subtracted);
        if is_equality { excess } else { excess.negated().complement() }
    };
    if !lesser.divs.is_empty() || !greater.divs.is_empty() {
        let mut result = Conjunction::clone(part);
        let row = constraint(result.embed(greater), &result.embed(lesser));
        result.push(row, is_equality);
        return result.simplified().map(Arc::new);
    }
    // The equalities of a dependence settle most comparisons, and then nothing is copied.
    let row = constraint(greater.numerator.clone(), &lesser.numerator);
    let result = if is_equality {
        let row = part.reduce(&row);
        if row.is_constant() {
            return row.is_zero().then(|| part.clone());
        }
        part.with_rows(&[row], &[])
    } else {
        let row = part.reduce_inequality(&row);
        match part.verdict_on_reduced(&row) {
            Verdict::Always => return Some(part.clone()),
            Verdict::Never => return None,
            Verdict::Unknown => part.with_rows(&[], &[row]),
        }
    };
    result.simplified().map(Arc::new)
}
