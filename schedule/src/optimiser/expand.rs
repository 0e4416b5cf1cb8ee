//! Expansion of scalars and scratch arrays (Feautrier, 1988).
//!
//! The accesses to an array fall into *webs*, which no value flows between. If a web's values never
//! leave one iteration of the `d` outermost loops, it gets a temporary of its own with those `d`
//! counters as further subscripts. Values that outlive the region are copied back where they are
//! written for the last time.

use alloc::{borrow::Cow, rc::Rc, vec::Vec};

use motzkin_deps::{Dependence, DependenceKind, Dependences, Reference};
use motzkin_presburger::{Budget, Dim, Map, Result, Set};
use motzkin_scop::{AccessKind, Array, ArrayId, Scop, Storage};

use super::{
    Planned,
    copies::{copy_statement, counters},
    emit::emit,
    group::Group,
    plan::Piece,
    source::Source,
};
use crate::scheduler::components::weak_components;

/// The model with its webs expanded, and its dependences. Temporaries have no extents yet.
pub(super) fn expand<'a>(
    original: &Scop,
    dependences: &'a Dependences,
    budget: &Budget,
) -> Planned<(Scop, Cow<'a, Dependences>)> {
    let source = Source::of(original)?;
    let analysis = Analysis { scop: original, source: &source, dependences, budget };
    let mut scop = original.clone();
    let mut write_backs = Vec::new();
    for array in original.arrays.indices().filter(|&array| is_affine(array, original)) {
        for web in analysis.webs(array) {
            let Some(depth) = analysis.private_depth(array, &web)? else { continue };
            let old = &original.arrays[array];
            let storage = Storage::Temporary { extents: Vec::new(), private_to: None };
            let name = scop.unused_name(&old.name);
            let expanded = scop.arrays.push(Array {
                name,
                element: old.element,
                n_dims: depth + old.n_dims,
                storage,
            });
            for reference in web {
                let statement = &mut scop.statements[reference.statement];
                let space = statement.domain.space().clone();
                let access = &mut statement.accesses[reference.access];
                let before = access.clone();
                access.array = expanded;
                access.subscripts.splice(..0, counters(&space, 0..depth));
                if let Some(last) = analysis.last_writes(array, reference) {
                    write_backs.push((reference.statement, last.clone(), access.clone(), before));
                }
            }
        }
    }
    if scop.arrays.len() == original.arrays.len() {
        return Ok((scop, Cow::Borrowed(dependences)));
    }
    if !write_backs.is_empty() {
        let mut plan = source.plan(&Group::unrelated(&scop), budget)?;
        for (id, domain, from, to) in write_backs {
            let statement =
                Rc::new(copy_statement("write_back", domain.clone(), from, to, &mut scop));
            plan.replace_leaves(&mut |piece| {
                let is_writer = piece.id == id && piece.statement.origin.is_some();
                let (statement, domain) = (statement.clone(), domain.clone());
                let copy = is_writer.then(|| Piece { statement, domain, ..piece.clone() });
                Ok([piece].into_iter().chain(copy).collect())
            })?;
        }
        scop = emit(&plan, &scop)?;
    }
    let dependences = Dependences::of(&scop, budget)?;
    Ok((scop, Cow::Owned(dependences)))
}

/// Whether every access to the array names its element, so that values can be followed through it.
pub(super) fn is_affine(array: ArrayId, scop: &Scop) -> bool {
    let mut accesses = scop.statements.iter().flat_map(|it| &it.accesses);
    !accesses.any(|access| access.array == array && access.is_dynamic())
}

/// The most dimensions that one of the program's own arrays has, but at least one.
pub(super) fn most_dims(scop: &Scop) -> usize {
    let own = scop.arrays.iter().filter(|array| matches!(array.storage, Storage::Memory { .. }));
    own.map(|array| array.n_dims).max().unwrap_or(0).max(1)
}

/// Whether the pairs join different iterations of the loop at `depth`.
pub(super) fn crosses(pairs: &Map, depth: usize, budget: &Budget) -> Result<bool> {
    let (from, to) = (Dim::In(depth), Dim::Out(depth));
    Ok(!pairs.order_lt(from, to).is_empty(budget)? || !pairs.order_lt(to, from).is_empty(budget)?)
}

struct Analysis<'a> {
    scop: &'a Scop,
    source: &'a Source,
    dependences: &'a Dependences,
    budget: &'a Budget,
}

impl Analysis<'_> {
    /// The references to the array, grouped by the flows between their statements.
    fn webs(&self, array: ArrayId) -> Vec<Vec<Reference>> {
        let references: Vec<Reference> =
            Reference::all(self.scop).filter(|it| it.of(self.scop).array == array).collect();
        let flows = self.flows().filter(|it| it.array == array);
        let arcs: Vec<_> =
            flows.map(|it| (it.source.statement.index(), it.sink.statement.index())).collect();
        let web = |statements: Vec<usize>| -> Vec<Reference> {
            let is_inside = |it: &Reference| statements.contains(&it.statement.index());
            references.iter().copied().filter(is_inside).collect()
        };
        let webs = weak_components(self.scop.statements.len(), &arcs).into_iter().map(web);
        webs.filter(|web| web.iter().any(|it| it.of(self.scop).is_write())).collect()
    }

    fn flows(&self) -> impl Iterator<Item = &Dependence> {
        self.dependences.list.iter().filter(|it| it.kind == DependenceKind::Raw)
    }

    /// The instances whose write may be seen after the region.
    fn last_writes(&self, array: ArrayId, write: Reference) -> Option<&Set> {
        let outlives = match self.scop.arrays[array].storage {
            Storage::Memory { .. } => true,
            Storage::Register { live_out, .. } => live_out,
            Storage::Temporary { .. } => false,
        };
        let last = self.dependences.live_out.iter().find(|(reference, _)| *reference == write);
        last.filter(|_| outlives).map(|(_, instances)| instances)
    }

    /// The number of outer loops to expand the web by, if it can be and is worth it.
    fn private_depth(&self, array: ArrayId, web: &[Reference]) -> Result<Option<usize>> {
        let is_temporary = matches!(self.scop.arrays[array].storage, Storage::Temporary { .. });
        // The checker keeps a write that may not happen after the one before it. Within a loop, only
        // their dependence holds the plan to that.
        let is_tied_to_another = |it: &Dependence| {
            it.kind == DependenceKind::Waw
                && web.contains(&it.source) != web.contains(&it.sink)
                && it.sink.of(self.scop).kind == AccessKind::MayWrite
                && self.source.common_depth([it.source.statement, it.sink.statement]) > 0
        };
        if self.dependences.live_in.iter().any(|(read, _)| web.contains(read))
            || self.dependences.list.iter().any(is_tied_to_another)
        {
            return Ok(None);
        }
        let within = |it: &&Dependence| {
            it.array == array && web.contains(&it.source) && web.contains(&it.sink)
        };
        let (flows, reuses): (Vec<_>, Vec<_>) = self
            .dependences
            .list
            .iter()
            .filter(within)
            .partition(|it| it.kind == DependenceKind::Raw);
        let mut depth = 0;
        let common = self.source.common_depth(web.iter().map(|reference| reference.statement));
        while depth < common && !self.any_crosses(&flows, depth)? {
            depth += 1;
        }

        let n_dims = self.scop.arrays[array].n_dims;
        let outlives = web.iter().any(|reference| self.last_writes(array, *reference).is_some());
        if n_dims == 0
            && !outlives
            && !matches!(self.scop.arrays[array].storage, Storage::Memory { .. })
        {
            return Ok(Some(depth));
        }
        let exact = web.iter().all(|it| {
            is_temporary
                || (it.of(self.scop).is_certain()
                    && !self.scop.statements[it.statement].may_skip_store(it.access))
        });
        // What is written back cannot be contracted again, so its full size has to be bearable.
        if !exact || (outlives && depth + n_dims > most_dims(self.scop)) {
            return Ok(None);
        }
        // It is worth it if the web chains the iterations of a loop that might otherwise be parallel.
        for loop_depth in 0..depth {
            let in_loop = |id| self.source.common_depth([web[0].statement, id]) > loop_depth;
            let is_inside =
                |it: &&Dependence| in_loop(it.source.statement) && in_loop(it.sink.statement);
            let all_flows: Vec<_> = self.flows().filter(is_inside).collect();
            if self.any_crosses(&reuses, loop_depth)?
                && (is_temporary || !self.any_crosses(&all_flows, loop_depth)?)
            {
                return Ok(Some(depth));
            }
        }
        Ok(None)
    }

    fn any_crosses(&self, dependences: &[&Dependence], depth: usize) -> Result<bool> {
        for dependence in dependences {
            if crosses(&dependence.relation, depth, self.budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
