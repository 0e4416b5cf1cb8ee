//! Moving elements into buffers that are private to a subtree.
//!
//! Three steps use the one mechanism, and differ in what they copy.
//!
//! - *Contraction* makes a temporary private to the innermost subtree that its values never leave.
//!   It copies nothing.
//! - *Packing* copies the panel that a vector loop reuses, with the lanes side by side.
//! - *Promotion* keeps an element in a scalar throughout a loop that updates it.

mod contraction;

use alloc::{boxed::Box, format, rc::Rc, vec, vec::Vec};

use motzkin_deps::{DependenceKind, Dependences};
use motzkin_presburger::{Budget, Map, Result, Set};
use motzkin_scop::{AccessKind, Array, ArrayId, Scop, Storage, tree::Annotation};

use super::{
    Effort, Options, Planned, Stop,
    copies::{Copier, Direction},
    expand::is_affine,
    footprint::{Layout, Prefix, Shear},
    plan::{Level, Order, Piece, Plan},
    profile::Touch,
    view::{Axis, Motion, View},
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
        if matches!(&pass.scop.arrays[array].storage, Storage::Temporary { extents, .. } if extents.is_empty())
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

/// Accesses to one array that move into a buffer together.
struct Bundle {
    sites: Vec<Site>,
    touched: Map,
    /// The elements whose old values are read.
    fetched: Option<Map>,
    written: Option<Map>,
    /// Whether some of them may not be written after all.
    is_conditional: bool,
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

    /// Packs the panels of the loop `plan`, if it is a loop over panels, and says whether it is.
    fn pack(&mut self, plan: &mut Plan, outer: &[Level]) -> Planned<bool> {
        let Plan::Loop(level, body) = plan else { return Ok(false) };
        let path = [outer, &[*level]].concat();
        let mut seeds = Vec::new();
        let mut n_pieces = 0;
        body.visit(&mut path.clone(), &mut |piece, whole| {
            let view = View::of(piece, whole);
            if let Some(vector) = view.vector()
                && view.panel().is_some_and(|panel| view.axes[panel].depth == outer.len())
            {
                let touches = piece.profile.touches.iter().enumerate();
                let packed = touches.filter(|(_, touch)| view.is_packed(touch));
                let lanes = &view.axes[vector];
                seeds.extend(packed.map(|(j, touch)| {
                    (touch.array, (n_pieces, j), lanes.level, shear_of(lanes, touch))
                }));
            }
            n_pieces += 1;
        });
        let is_panel = !seeds.is_empty();

        let prefix = Prefix::of(&path);
        let (mut before, mut after, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
        while let Some((array, seed, vector, shear)) = seeds.first().cloned() {
            let bundle = self.bundle(body, &prefix, array, seed)?;
            seeds.retain(|other| {
                other.1 != seed && bundle.as_ref().is_none_or(|it| !it.sites.contains(&other.1))
            });
            let Some(mut bundle) = bundle else { continue };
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
                let copies = self.buffer(body, &prefix, &bundle, &layout, Some(vector))?;
                before.extend(copies.before);
                after.extend(copies.after);
                buffers.push(copies.buffer);
                self.packs = true;
            }
        }
        body.wrap(|body| Plan::sequence([before, vec![body], after].concat()));
        buffers.into_iter().for_each(|buffer| self.scope(body, buffer));
        Ok(is_panel)
    }

    /// Promotes the elements that the loop `plan` updates in each iteration.
    fn promote(&mut self, plan: &mut Plan, path: &[Level]) -> Planned<bool> {
        // Copies around the loop would come between jammed iterations that depend on each other.
        let entangled = |level: &Level| level.block() > 1 && level.order != Order::Free;
        let Some(level) = plan.level().filter(|level| level.order != Order::Free) else {
            return Ok(false);
        };
        if path.iter().any(entangled) || (level.is_tile() && level.order != Order::Reducing) {
            return Ok(false);
        }
        let mut seeds = Vec::new();
        let mut n_pieces = 0;
        plan.visit(&mut path.to_vec(), &mut |piece, whole| {
            let view = View::of(piece, whole);
            let inside = || view.axes.iter().filter(|axis| axis.depth >= path.len());
            for (j, (touch, access)) in
                piece.profile.touches.iter().zip(&piece.statement.accesses).enumerate()
            {
                let array = &self.scop.arrays[access.array];
                let in_memory = array.n_dims > 0 || matches!(array.storage, Storage::Memory { .. });
                let held = inside().next().is_some()
                    && inside().all(|axis| axis.motion(touch) == Motion::Still);
                seeds.extend(
                    (touch.writes && in_memory && held).then_some((access.array, (n_pieces, j))),
                );
            }
            n_pieces += 1;
        });

        let prefix = Prefix::of(path);
        let (mut before, mut after, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
        for (array, seed) in seeds {
            if plan.pieces()[seed.0].statement.accesses[seed.1].array == array
                && let Some(bundle) = self.bundle(plan, &prefix, array, seed)?
                && bundle.touched.is_single_valued(self.budget)?
            {
                let copies = self.buffer(plan, &prefix, &bundle, &Layout::default(), None)?;
                before.extend(copies.before);
                after.extend(copies.after);
                buffers.push(copies.buffer);
            }
        }
        if buffers.is_empty() {
            return Ok(false);
        }
        plan.wrap(|plan| Plan::sequence([before, vec![plan], after].concat()));
        buffers.into_iter().for_each(|buffer| self.scope(plan, buffer));
        Ok(true)
    }

    /// The least set of accesses that holds `seed` and shares no written element with any other
    /// access. `None` if copying its elements could touch one that the source does not.
    fn bundle(
        &self,
        plan: &Plan,
        prefix: &Prefix,
        array: ArrayId,
        seed: Site,
    ) -> Result<Option<Bundle>> {
        let pieces = plan.pieces();
        let access = |(i, j): Site| &pieces[i].statement.accesses[j];
        if !is_affine(array, self.scop) {
            return Ok(None);
        }
        let mut outside = Vec::new();
        for site in sites_of(plan, array) {
            outside.push((site, prefix.footprint(pieces[site.0], access(site))?));
        }
        let mut inside: Vec<_> = outside.extract_if(.., |(site, _)| *site == seed).collect();
        let mut next = 0;
        while let Some((site, footprint)) = inside.get(next).cloned() {
            for (other, theirs) in core::mem::take(&mut outside) {
                let conflict = access(site).is_write() || access(other).is_write();
                let joins = footprint == theirs
                    || (conflict && !footprint.is_disjoint(&theirs, self.budget)?);
                if joins { &mut inside } else { &mut outside }.push((other, theirs));
            }
            next += 1;
        }

        let is_certain = |site: Site| access(site).is_certain();
        let covered = |site: Site, footprint: &Map| {
            access(site).kind == AccessKind::MayRead
                && inside.iter().any(|(other, theirs)| is_certain(*other) && theirs == footprint)
        };
        let is_conditional =
            inside.iter().any(|&((i, j), _)| pieces[i].statement.may_skip_store(j))
                && matches!(self.scop.arrays[array].storage, Storage::Memory { .. });
        // Whether an integer has changed tells whether the source has stored to it.
        if !inside.iter().all(|(site, footprint)| is_certain(*site) || covered(*site, footprint))
            || (is_conditional && !self.scop.arrays[array].element.is_integer())
        {
            return Ok(None);
        }
        let (mut fetched, mut written) = (Vec::new(), Vec::new());
        let writers: Vec<Site> =
            inside.iter().map(|(site, _)| *site).filter(|site| access(*site).is_write()).collect();
        for (site, footprint) in &inside {
            if access(*site).is_write() {
                written.push(footprint.clone());
            } else {
                let domain = self.exposed(&pieces, *site, &writers, prefix)?;
                fetched.push(
                    prefix.footprint(&Piece { domain, ..pieces[site.0].clone() }, access(*site))?,
                );
            }
        }
        let (fetched, written) = (self.union(fetched)?, self.union(written)?);
        let sites = inside.iter().map(|(site, _)| *site).collect();
        let touched = self.union(inside.into_iter().map(|(_, footprint)| footprint).collect())?;
        Ok(touched.map(|touched| Bundle { sites, touched, fetched, written, is_conditional }))
    }

    /// The union of the footprints, unless it is empty.
    fn union(&self, footprints: Vec<Map>) -> Result<Option<Map>> {
        let mut footprints = footprints.into_iter();
        let Some(first) = footprints.next() else { return Ok(None) };
        let all = footprints.try_fold(first, |all, footprint| all.union(&footprint))?;
        let all = all.detect_equalities(self.budget)?.coalesce(self.budget)?;
        Ok((!all.is_obviously_empty()).then_some(all))
    }

    /// The instances of a read that get no value from the writers in the same iteration of the
    /// prefix. A read of what its own statement updates counts whole: the first update needs each
    /// element anyway.
    fn exposed(
        &self,
        pieces: &[&Piece],
        (i, j): Site,
        writers: &[Site],
        prefix: &Prefix,
    ) -> Result<Set> {
        let reader = pieces[i];
        let mut exposed = reader.domain.clone();
        let accesses = &reader.statement.accesses;
        if reader.statement.origin.is_none()
            || accesses.iter().any(|it| it.is_write() && it.is_same_element(&accesses[j]))
                && writers.len() == 1
        {
            return Ok(exposed);
        }
        for &(k, l) in writers.iter().filter(|site| pieces[site.0].statement.origin.is_some()) {
            let together =
                prefix.values(pieces[k])?.apply_range(&prefix.values(reader)?.reverse())?;
            for flow in self.dependences.list.iter().filter(|it| it.kind == DependenceKind::Raw) {
                let ends = [flow.source, flow.sink].map(|end| (end.statement, end.access));
                if ends == [(pieces[k].id, l), (reader.id, j)] {
                    exposed = exposed
                        .subtract(&flow.relation.intersect(&together)?.range(), self.budget)?;
                }
            }
        }
        Ok(exposed)
    }

    /// Redirects the bundle to a new buffer, and returns the copies into and out of it.
    fn buffer(
        &mut self,
        plan: &mut Plan,
        prefix: &Prefix,
        bundle: &Bundle,
        layout: &Layout,
        vector: Option<Level>,
    ) -> Planned<Copies> {
        let (i, j) = bundle.sites[0];
        let model = plan.pieces()[i].clone();
        let access = &model.statement.accesses[j];
        let old = self.scop.arrays[access.array].clone();
        let name = self.scop.unused_name(&format!("{}_local", old.name));
        let buffer = self.scop.arrays.push(Array { name, ..old });
        self.move_into_buffer(plan, &bundle.sites, layout, buffer)?;

        let copier = Copier { model: &model, access, prefix, layout, buffer, vector };
        let before = bundle
            .fetched
            .as_ref()
            .map(|it| copier.copies(it, Direction::In, self.scop, self.budget))
            .transpose()?;
        let out = if bundle.is_conditional { Direction::OutIfChanged } else { Direction::Out };
        let after = bundle
            .written
            .as_ref()
            .map(|it| copier.copies(it, out, self.scop, self.budget))
            .transpose()?;
        Ok(Copies { buffer, before, after })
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

fn shear_of(lanes: &Axis, touch: &Touch) -> Shear {
    let own = lanes.steps(touch).position(|step| step == 1.0).unwrap_or(0);
    let steps = lanes.steps(touch).map(|step| step as i64).enumerate();
    Shear {
        lanes: own,
        others: steps.filter(|&(position, step)| position != own && step != 0).collect(),
    }
}

struct Copies {
    buffer: ArrayId,
    before: Option<Plan>,
    after: Option<Plan>,
}
