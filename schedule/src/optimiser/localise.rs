//! Moving elements into buffers that are private to a subtree.
//!
//! Three steps use the one mechanism, and differ in what they copy.
//!
//! - *Contraction* makes a temporary private to the innermost subtree that its values never leave.
//!   It copies nothing.
//! - *Packing* copies the panel that a vector loop reuses, with the lanes side by side.
//! - *Promotion* keeps an element in a scalar throughout a loop that updates it.

mod bundle;
mod contraction;
mod packing;
mod promotion;

use alloc::{boxed::Box, format, rc::Rc, vec, vec::Vec};

use motzkin_deps::Dependences;
use motzkin_presburger::{Budget, Map, Result};
use motzkin_scop::{Array, ArrayId, Scop, Storage};

use self::bundle::Bundle;
use super::{
    Effort, Options, Planned, Stop,
    copies::{Copier, Direction},
    footprint::{Layout, Prefix},
    plan::{Level, Plan},
};

/// An access: the position of its piece in a subtree, and its own in the statement.
type Site = (usize, usize);

/// Localises all that pays, and says whether that includes packing. The arrays after the original
/// ones that have no extents yet are those that expansion made.
pub(super) fn localise(
    plan: &mut Plan,
    scop: &mut Scop,
    n_original_arrays: usize,
    dependences: &Dependences,
    options: &Options,
    budget: &Budget,
) -> Planned<bool> {
    let mut pass = Localiser { scop, dependences, budget, packs: false };
    for array in pass.scop.arrays.indices().skip(n_original_arrays) {
        if let Storage::Temporary { extents, .. } = &pass.scop.arrays[array].storage
            && extents.is_empty()
        {
            pass.contract(plan, &mut Vec::new(), array)?;
        }
    }
    if options.effort == Effort::Full {
        pass.top_down(plan, &mut Vec::new(), Localiser::pack)?;
    }
    pass.top_down(plan, &mut Vec::new(), Localiser::promote)?;
    Ok(pass.packs)
}

struct Localiser<'a> {
    scop: &'a mut Scop,
    dependences: &'a Dependences,
    budget: &'a Budget,
    packs: bool,
}

/// A new buffer, with the copies into and out of it.
struct Buffer {
    array: ArrayId,
    before: Option<Plan>,
    after: Option<Plan>,
}

fn sites_of(plan: &Plan, array: ArrayId) -> Vec<Site> {
    let mut sites = Vec::new();
    for (i, piece) in plan.pieces().into_iter().enumerate() {
        let accesses = piece.statement.accesses.iter().enumerate();
        sites.extend(accesses.filter(|(_, access)| access.array == array).map(|(j, _)| (i, j)));
    }
    sites
}

impl Localiser<'_> {
    /// Applies `step` to the plan, and to its parts unless it says that it is done with them.
    fn top_down(
        &mut self,
        plan: &mut Plan,
        path: &mut Vec<Level>,
        step: fn(&mut Self, &mut Plan, &[Level]) -> Planned<bool>,
    ) -> Planned<()> {
        if step(self, plan, path)? {
            return Ok(());
        }
        let depth = path.len();
        path.extend(plan.level());
        for child in plan.children_mut() {
            self.top_down(child, path, step)?;
        }
        path.truncate(depth);
        Ok(())
    }

    fn footprint(&self, plan: &Plan, prefix: &Prefix, sites: &[Site]) -> Planned<Map> {
        let pieces = plan.pieces();
        let maps = sites
            .iter()
            .map(|&(i, j)| prefix.footprint(pieces[i], &pieces[i].statement.accesses[j]));
        self.union(maps.collect::<Result<_>>()?)?.ok_or(Stop::Unsupported)
    }

    /// The union of the footprints, unless it is empty.
    fn union(&self, footprints: Vec<Map>) -> Result<Option<Map>> {
        let mut footprints = footprints.into_iter();
        let Some(first) = footprints.next() else { return Ok(None) };
        let all = footprints.try_fold(first, |all, footprint| all.union(&footprint))?;
        let all = all.detect_equalities(self.budget)?.coalesce(self.budget)?;
        Ok((!all.is_obviously_empty()).then_some(all))
    }

    /// Redirects the bundle to a new buffer.
    fn buffer(
        &mut self,
        plan: &mut Plan,
        prefix: &Prefix,
        bundle: &Bundle,
        layout: &Layout,
        vector: Option<Level>,
    ) -> Planned<Buffer> {
        let (i, j) = bundle.sites[0];
        let model = plan.pieces()[i].clone();
        let access = &model.statement.accesses[j];
        let old = self.scop.arrays[access.array].clone();
        let name = self.scop.unused_name(&format!("{}_local", old.name));
        let buffer = self.scop.arrays.push(Array { name, ..old });
        self.move_into_buffer(plan, &bundle.sites, layout, buffer)?;

        let copier = Copier { model: &model, access, prefix, layout, buffer, vector };
        let mut copy = |elements: &Option<Map>, direction| {
            elements
                .as_ref()
                .map(|it| copier.copies(it, direction, self.scop, self.budget))
                .transpose()
        };
        let out = if bundle.is_conditional { Direction::OutIfChanged } else { Direction::Out };
        let (before, after) = (copy(&bundle.fetched, Direction::In)?, copy(&bundle.written, out)?);
        Ok(Buffer { array: buffer, before, after })
    }

    /// Puts the copies of the buffers around `plan`, and their marks around all that.
    fn surround(&self, plan: &mut Plan, mut buffers: Vec<Buffer>) {
        let before = buffers.iter_mut().filter_map(|it| it.before.take()).collect();
        let after = buffers.iter_mut().filter_map(|it| it.after.take()).collect();
        plan.wrap(|plan| {
            Plan::sequence([before, vec![plan], after].into_iter().flatten().collect())
        });
        buffers.iter().for_each(|buffer| self.scope(plan, buffer.array));
    }

    fn move_into_buffer(
        &mut self,
        plan: &mut Plan,
        sites: &[Site],
        layout: &Layout,
        buffer: ArrayId,
    ) -> Planned<()> {
        let array = &mut self.scop.arrays[buffer];
        let extents = layout.subscripts.iter().map(|subscript| subscript.extent.clone()).collect();
        array.n_dims = layout.subscripts.len();
        array.storage =
            Storage::Temporary { extents, private_to: Some(array.name.as_str().into()) };
        let mut pieces = plan.pieces_mut();
        for &(i, j) in sites {
            let subscripts =
                layout.place(pieces[i], &pieces[i].statement.accesses[j].subscripts)?;
            let access = &mut Rc::make_mut(&mut pieces[i].statement).accesses[j];
            (access.array, access.subscripts) = (buffer, subscripts);
        }
        Ok(())
    }

    /// Puts the mark of a private array around `plan`.
    fn scope(&self, plan: &mut Plan, array: ArrayId) {
        plan.wrap(|body| Plan::Mark(self.scop.arrays[array].name.as_str().into(), Box::new(body)));
    }
}
