//! The lattice and the box that the outputs of a map lie in, as needed to copy them into a buffer.

use alloc::vec::Vec;

use super::{Map, Relation, Set, Stride};
use crate::{Aff, Budget, Dim, Int, MultiAff, Optimum, Result};

/// A box of constant size whose position depends on the input and the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixedBox {
    /// The least corner.
    pub offset: MultiAff,
    /// The number of values along each dimension.
    pub sizes: Vec<Int>,
}

impl<K> Relation<K> {
    /// A box that holds the outputs for each input, or the points of a set for each value of the
    /// parameters. Each offset is the lower bound, among those of the constraints, that gives the
    /// least size. `None` if there is no point, or if no such bound gives a constant size.
    ///
    /// ```
    /// use motzkin_presburger::Map;
    ///
    /// let reads: Map = "[n] -> { T[t] -> A[a] : 0 <= a < n and 32t - 1 <= a <= 32t + 32 }".parse()?;
    /// let tile = reads.fixed_box(None)?.unwrap();
    /// assert_eq!(tile.offset.to_string(), "[n] -> { T[t] -> A[(32t - 1)] }");
    /// assert_eq!(tile.sizes, [34.into()]);
    ///
    /// let odd: Map = "{ [i] -> [a] : exists k : a = i + 2k + 1 }".parse()?;
    /// assert_eq!(odd.range_stride(0, None)?.stride, 2.into());
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn fixed_box<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Option<FixedBox>> {
        Budget::with(budget, |budget| {
            let (mut offsets, mut sizes) = (Vec::new(), Vec::new());
            for position in 0..self.space.n_out() {
                let Some((offset, size)) = narrowest(&self.pairs_with(position), budget)? else {
                    return Ok(None);
                };
                offsets.push(self.on_input(&offset));
                sizes.push(size);
            }
            let space =
                self.space.with_tuples(self.space.input.clone(), Some(self.space.output_or_unit()));
            Ok(Some(FixedBox { offset: MultiAff::from_affs(space, offsets)?, sizes }))
        })
    }

    /// The set of the inputs, each followed by its output number `position`.
    fn pairs_with(&self, position: usize) -> Set {
        let pairs = self.only_output(position);
        pairs.relabelled(pairs.space.wrap())
    }

    /// A function on `pairs_with` that ignores the output, as one of the input.
    fn on_input(&self, function: &Aff) -> Aff {
        let function = function.drop_dims(Dim::Out(self.space.n_in()), 1);
        Aff::from_expr(&self.space.domain(), function.expr().clone())
    }
}

impl Map {
    /// A stride of output number `position`, whose offset is a function of the input.
    pub fn range_stride<'b>(
        &self,
        position: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Stride> {
        let Stride { stride, offset } =
            self.pairs_with(position).stride(self.space.n_in(), budget)?;
        Ok(Stride { stride, offset: self.on_input(&offset) })
    }
}

/// The offset and the size of the shortest interval for the last dimension of `pairs`.
fn narrowest(pairs: &Set, budget: &Budget) -> Result<Option<(Aff, Int)>> {
    let last = Dim::Out(pairs.n_dims() - 1);
    let value = Aff::var(pairs.space.clone(), last);
    let relaxed = pairs.detect_equalities(budget)?.remove_divs_involving_dims(last, 1, budget)?;
    let mut bounds = alloc::vec![Aff::zero(pairs.space.clone())];
    for constraint in relaxed.basic_sets().flat_map(|basic| basic.constraints()) {
        let factor = constraint.coefficient(last);
        if factor.is_positive() || constraint.is_equality() && factor.is_negative() {
            bounds.push(value.sub(&constraint.aff()?.scale_down(factor))?.ceil());
        }
    }
    let mut best: Option<(Aff, Int)> = None;
    for bound in bounds.iter().filter(|bound| !bound.involves_dims(last, 1)) {
        let distance = value.sub(bound)?;
        if let Optimum::Bounded(most) = pairs.max_val(&distance, budget)?
            && let Optimum::Bounded(least) = pairs.min_val(&distance, budget)?
        {
            let size = most - &least + 1;
            if best.as_ref().is_none_or(|best| size < best.1) {
                best = Some((bound.add_constant(least), size));
            }
        }
    }
    Ok(best)
}
