//! A reducing loop carries nothing but the updates of its accumulators.

use alloc::vec::Vec;
use core::cmp::Ordering::{Equal, Less};

use motzkin_scop::{
    Statement,
    tree::{Placement, Step},
};

use super::{Checker, updates::confirm_accumulator};
use crate::{Fault, Violation, legality::annotation, order::gaps, reference::Site};

impl Checker<'_> {
    pub(super) fn check_reducing_loops(&self) -> Result<(), Violation> {
        if !self.timeline.placements().iter().any(|it| it.steps.iter().any(is_reducing)) {
            return Ok(());
        }
        let arrays = Vec::from_iter(self.transformed.arrays.indices());
        let sites = Site::all(self.transformed, self.timeline, &arrays, self.budget)?;
        for first in &sites {
            let steps = first.placement.steps.iter().enumerate();
            for (level, _) in steps.filter(|(_, step)| is_reducing(step)) {
                self.check_reducing_loop(first, level, &sites)?;
            }
        }
        Ok(())
    }

    /// No later iteration of the loop at `level` touches an element in conflict with `first`.
    fn check_reducing_loop(
        &self,
        first: &Site,
        level: usize,
        sites: &[Site],
    ) -> Result<(), Violation> {
        let is_inside = |placement: &Placement| {
            let mut above = gaps(&first.placement.steps, &placement.steps);
            above.nth(level).is_some()
        };
        let statements = self.transformed.statements.iter();
        let inside: Vec<&Statement> =
            statements.filter(|it| self.placements(it).iter().any(is_inside)).collect();
        let array = first.access.array;
        let is_private = first.scope.is_some_and(|scope| scope > level);
        // Lowering regroups the accumulators that the model names, by the operators that it names.
        let claim = self.transformed.accumulators(&inside).into_iter().find(|it| it.0 == array);
        if let Some(claim) = claim {
            return confirm_accumulator(claim, &self.transformed.arrays[array], &inside);
        }
        if is_private {
            return Ok(());
        }
        for second in sites.iter().filter(|it| it.access.array == array && is_inside(it.placement))
        {
            if first.access.is_write() || second.access.is_write() {
                let mut pairs = first.relation.apply_range(&second.relation.reverse())?;
                let gaps = gaps(&first.placement.steps, &second.placement.steps);
                for (depth, gap) in gaps.enumerate().take(level + 1) {
                    pairs = gap.select(&pairs, if depth < level { Equal } else { Less });
                }
                self.forbid(Fault::NotParallel, &pairs)?;
            }
        }
        Ok(())
    }
}

fn is_reducing(step: &Step) -> bool {
    annotation(step).is_reducing()
}
