//! Promotion: an element stays in a scalar throughout a loop that updates it.

use alloc::vec::Vec;

use motzkin_scop::{ArrayId, Storage};

use super::{Localiser, Site};
use crate::optimiser::{
    Planned,
    footprint::{Layout, Prefix},
    plan::{Level, Order, Plan},
    view::View,
};

impl Localiser<'_> {
    /// Promotes the elements that the loop `plan` updates in each iteration, and says whether there
    /// are any.
    pub(super) fn promote(&mut self, plan: &mut Plan, path: &[Level]) -> Planned<bool> {
        let Some(level) = plan.level().filter(|level| level.order != Order::Free) else {
            return Ok(false);
        };
        // Copies around the loop would come between jammed iterations that depend on each other.
        let entangled = |level: &Level| level.block() > 1 && level.order != Order::Free;
        if path.iter().any(entangled) || (level.is_tile() && level.order != Order::Reducing) {
            return Ok(false);
        }
        let (prefix, mut buffers) = (Prefix::of(path), Vec::new());
        for (array, (i, j)) in self.still_writes(plan, path) {
            let has_moved = plan.pieces()[i].statement.accesses[j].array != array;
            if !has_moved
                && let Some(bundle) = self.bundle(plan, &prefix, array, (i, j))?
                && bundle.touched.is_single_valued(self.budget)?
            {
                buffers.push(self.buffer(plan, &prefix, &bundle, &Layout::default(), None)?);
            }
        }
        let promotes = !buffers.is_empty();
        self.surround(plan, buffers);
        Ok(promotes)
    }

    /// The writes to memory that stay on one element throughout the loops of `plan`.
    fn still_writes(&self, plan: &Plan, path: &[Level]) -> Vec<(ArrayId, Site)> {
        let mut writes = Vec::new();
        for (i, view) in View::all(plan, path).iter().enumerate() {
            let touches = view.piece.profile.touches.iter().zip(&view.piece.statement.accesses);
            for (j, (touch, access)) in touches.enumerate() {
                let array = &self.scop.arrays[access.array];
                let in_memory = array.n_dims > 0 || matches!(array.storage, Storage::Memory { .. });
                let is_repeated = !view.axes_from(path.len()).is_empty();
                if touch.writes && in_memory && is_repeated && view.is_still_from(path.len(), touch)
                {
                    writes.push((access.array, (i, j)));
                }
            }
        }
        writes
    }
}
