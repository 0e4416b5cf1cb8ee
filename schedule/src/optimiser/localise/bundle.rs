//! Which accesses have to move into a buffer together, and which elements have to be copied.

use alloc::vec::Vec;

use motzkin_deps::DependenceKind;
use motzkin_presburger::{Map, Result, Set};
use motzkin_scop::{AccessKind, ArrayId, Storage};

use super::{Localiser, Site, sites_of};
use crate::optimiser::{
    expand::is_affine,
    footprint::Prefix,
    plan::{Piece, Plan},
};

/// Accesses to one array that move into a buffer together.
pub(super) struct Bundle {
    pub sites: Vec<Site>,
    pub touched: Map,
    /// The elements whose old values are read.
    pub fetched: Option<Map>,
    pub written: Option<Map>,
    /// Whether some of them may not be written after all.
    pub is_conditional: bool,
}

impl Localiser<'_> {
    /// The least set of accesses that holds `seed` and shares no written element with any other
    /// access. `None` if copying its elements could touch one that the source does not.
    pub(super) fn bundle(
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
        let inside = self.entangled(plan, prefix, array, seed)?;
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

    /// The accesses that `seed` leads to through equal footprints and shared elements that are
    /// written, each with its footprint.
    fn entangled(
        &self,
        plan: &Plan,
        prefix: &Prefix,
        array: ArrayId,
        seed: Site,
    ) -> Result<Vec<(Site, Map)>> {
        let pieces = plan.pieces();
        let access = |(i, j): Site| &pieces[i].statement.accesses[j];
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
        Ok(inside)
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
}
