//! Packing: the panel that a vector loop reuses is copied to a buffer, with the lanes side by side.

use alloc::vec::Vec;

use motzkin_scop::{ArrayId, tree::Annotation};

use super::{Localiser, Site};
use crate::optimiser::{
    Planned,
    footprint::{Prefix, Shear},
    plan::{Level, Plan},
    profile::Touch,
    view::{Axis, View},
};

/// An access that is worth packing.
struct Seed {
    array: ArrayId,
    site: Site,
    /// The loop whose iterations are the lanes.
    vector: Level,
    shear: Shear,
}

impl Localiser<'_> {
    /// Packs the panels of the loop `plan`, if it is a loop over panels, and says whether it is.
    pub(super) fn pack(&mut self, plan: &mut Plan, outer: &[Level]) -> Planned<bool> {
        let Plan::Loop(level, body) = plan else { return Ok(false) };
        let path = [outer, &[*level]].concat();
        let (seeds, prefix) = (seeds(body, &path), Prefix::of(&path));
        let is_panel = !seeds.is_empty();
        let (mut handled, mut buffers) = (Vec::new(), Vec::new());
        for Seed { array, site, vector, shear } in seeds {
            if handled.contains(&site) {
                continue;
            }
            let Some(mut bundle) = self.bundle(body, &prefix, array, site)? else { continue };
            handled.extend_from_slice(&bundle.sites);
            bundle.touched = shear.footprint(&bundle.touched)?;
            for part in bundle.fetched.iter_mut().chain(&mut bundle.written) {
                *part = shear.footprint(part)?;
            }
            let mut layout = prefix.layout(&bundle.touched, self.budget)?;
            layout.subscripts.sort_by_key(|subscript| subscript.position == shear.lanes);
            layout.shear = shear;
            if let Some(last) = layout.subscripts.last_mut().filter(|last| last.is_within_tile())
                && let Annotation::Vector { lanes, .. } = vector.annotation
            {
                last.align(lanes.into());
                buffers.push(self.buffer(body, &prefix, &bundle, &layout, Some(vector))?);
                self.packs = true;
            }
        }
        self.surround(body, buffers);
        Ok(is_panel)
    }
}

/// The accesses in `body` whose panels are those of the last loop of `path`.
fn seeds(body: &Plan, path: &[Level]) -> Vec<Seed> {
    let mut seeds = Vec::new();
    for (i, view) in View::all(body, path).iter().enumerate() {
        if let Some(lanes) = view.vector().map(|vector| &view.axes[vector])
            && view.panel().is_some_and(|panel| view.axes[panel].depth + 1 == path.len())
        {
            let touches = view.piece.profile.touches.iter().enumerate();
            seeds.extend(touches.filter(|(_, touch)| view.is_packed(touch)).map(|(j, touch)| {
                let shear = shear_of(lanes, touch);
                Seed { array: touch.array, site: (i, j), vector: lanes.level, shear }
            }));
        }
    }
    seeds
}

fn shear_of(lanes: &Axis, touch: &Touch) -> Shear {
    let own = lanes.steps(touch).position(|step| step == 1.0).unwrap_or(0);
    let steps = lanes.steps(touch).map(|step| step as i64).enumerate();
    Shear {
        lanes: own,
        others: steps.filter(|&(position, step)| position != own && step != 0).collect(),
    }
}
