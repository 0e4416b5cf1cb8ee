//! Contraction: a temporary becomes private to the innermost subtree that its values never leave.

use alloc::{rc::Rc, vec::Vec};

use motzkin_scop::{Array, ArrayId};

use super::{Localiser, Site, sites_of};
use crate::optimiser::{
    Planned,
    footprint::{Layout, Prefix},
    plan::{Level, Order, Plan},
    view::View,
};

impl Localiser<'_> {
    /// Makes `array` private to `plan` or to a subtree of it. Says whether it could: in lockstep,
    /// only scalars can be private.
    pub(super) fn contract(
        &mut self,
        plan: &mut Plan,
        path: &mut Vec<Level>,
        array: ArrayId,
    ) -> Planned<bool> {
        let sites = sites_of(plan, array);
        if sites.is_empty() {
            return Ok(true);
        }
        if let Some(twin) = self.set_apart(plan, path, array)? {
            return Ok(self.contract(plan, path, twin)? && self.contract(plan, path, array)?);
        }
        let depth = path.len();
        path.extend(plan.level());
        let stays_inside = match plan.level() {
            Some(level) if level.order != Order::Free => {
                self.footprint(plan, &Prefix::of(path), &sites)?.is_injective(self.budget)?
            }
            _ => true,
        };
        let mut users =
            plan.children_mut().iter_mut().filter(|child| !sites_of(child, array).is_empty());
        let done = match (users.next(), users.next()) {
            (Some(only), None) if stays_inside => self.contract(only, path, array)?,
            _ => false,
        };
        path.truncate(depth);
        if done || path.last().is_some_and(|level| level.front.is_some()) {
            return Ok(done);
        }

        let prefix = Prefix::of(path);
        let mut layout = prefix.layout(&self.footprint(plan, &prefix, &sites)?, self.budget)?;
        if in_lockstep(path) && !layout.subscripts.is_empty() {
            return Ok(false);
        }
        put_lanes_last(&mut layout, plan, path, &sites);
        self.move_into_buffer(plan, &sites, &layout, array)?;
        self.scope(plan, array);
        Ok(true)
    }

    /// Gives a temporary of its own to a part of a sequence that shares no element of `array` with the
    /// others, as happens where statements are split.
    fn set_apart(
        &mut self,
        plan: &mut Plan,
        path: &[Level],
        array: ArrayId,
    ) -> Planned<Option<ArrayId>> {
        let Plan::Sequence(parts) = plan else { return Ok(None) };
        // For each part that uses the array: its position, its accesses and their elements.
        let mut users = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            let sites = sites_of(part, array);
            if !sites.is_empty() {
                let footprint = self.footprint(part, &Prefix::of(path), &sites)?;
                users.push((position, sites, footprint));
            }
        }
        for (position, sites, own) in &users {
            let mut is_alone = users.len() > 1 && reads_and_writes(&parts[*position], sites);
            for (.., other) in users.iter().filter(|(other, ..)| other != position) {
                is_alone = is_alone && own.is_disjoint(other, self.budget)?;
            }
            if is_alone {
                return Ok(Some(self.move_to_twin(&mut parts[*position], array)));
            }
        }
        Ok(None)
    }

    /// Makes `plan` use a new array like `array` in its place.
    fn move_to_twin(&mut self, plan: &mut Plan, array: ArrayId) -> ArrayId {
        let old = self.scop.arrays[array].clone();
        let twin = self.scop.arrays.push(Array { name: self.scop.unused_name(&old.name), ..old });
        for piece in plan.pieces_mut() {
            let accesses = Rc::make_mut(&mut piece.statement).accesses.iter_mut();
            accesses.filter(|it| it.array == array).for_each(|access| access.array = twin);
        }
        twin
    }
}

fn reads_and_writes(plan: &Plan, sites: &[Site]) -> bool {
    let pieces = plan.pieces();
    let writes = |&(piece, access): &Site| pieces[piece].statement.accesses[access].is_write();
    sites.iter().any(writes) && !sites.iter().all(writes)
}

fn in_lockstep(path: &[Level]) -> bool {
    path.iter().any(|level| level.block() > 1)
}

/// Makes the subscript that moves with the lanes of the busiest access the buffer's last.
fn put_lanes_last(layout: &mut Layout, plan: &Plan, path: &[Level], sites: &[Site]) {
    let mut busiest = (0.0, None);
    let views = View::all(plan, path);
    for &(i, j) in sites {
        let (view, touch) = (&views[i], &views[i].piece.profile.touches[j]);
        if let Some(vector) = view.vector()
            && view.instances() > busiest.0
            && let Some(moving) = view.axes[vector].steps(touch).position(|step| step != 0.0)
        {
            busiest = (view.instances(), Some(moving));
        }
    }
    layout.subscripts.sort_by_key(|subscript| Some(subscript.position) == busiest.1);
}
