//! Traced accesses stay where they may, and do not meet in loops that claim to be free of that.

use motzkin_presburger::Set;
use motzkin_scop::{
    Statement, Storage,
    tree::{Annotation, Step},
};

use super::Checker;
use crate::{
    Fault, Limit, Violation,
    legality::Pairs,
    order::gaps,
    reference::{Site, array_space, touched_elements, within_extent},
};

impl Checker<'_> {
    pub(super) fn check_memory(&self, sites: &[Site]) -> Result<(), Violation> {
        for site in sites {
            let is_traced = self.is_traced(site.reference);
            if is_traced {
                self.check_elements(site)?;
            }
            for other in sites.iter().filter(|other| other.access.array == site.access.array) {
                if (site.access.is_write() || other.access.is_write())
                    && (is_traced || self.is_traced(other.reference))
                {
                    self.check_conflicts(site, other)?;
                }
            }
        }
        Ok(())
    }

    fn check_elements(&self, site: &Site) -> Result<(), Violation> {
        let array = &self.transformed.arrays[site.access.array];
        if site.scope.is_none() {
            return Err(Violation::Unsupported(Limit::OutsideMark, array.name.clone()));
        }
        let origin = self.origin(site.reference);
        if site.access.is_dynamic() || origin.is_some_and(|it| it.of(self.original).is_dynamic()) {
            return Err(Violation::Unsupported(Limit::DynamicSubscript, array.name.clone()));
        }
        let space = array_space(self.transformed, site.access.array);
        match &array.storage {
            Storage::Temporary { extents, .. } => {
                for (dim, extent) in extents.iter().enumerate() {
                    let outside = within_extent(&space, dim, extent)?.complement(self.budget)?;
                    self.forbid(Fault::OutOfBounds, &site.relation.intersect_range(&outside)?)?;
                }
            }
            Storage::Memory { .. } if self.is_moved(site.reference) => {
                let statement = &self.transformed.statements[site.reference.statement];
                let stores_changes_only = origin.is_none() && statement.accesses.len() == 3;
                let is_there = |statement: &Statement, position: usize| {
                    let access = &statement.accesses[position];
                    let only_exists = !site.access.is_write() || stores_changes_only;
                    access.is_certain()
                        && (only_exists || access.is_write() && !statement.may_skip_store(position))
                };
                let allowed = match self.counterpart(site.access.array) {
                    Some(array) => touched_elements(self.original, array, &is_there)?,
                    None => Set::empty(space),
                };
                self.require_subset(Fault::StrayCopy, &site.relation.range(), &allowed)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Tests the claims of the tree on all pairs of instances that touch one element. A loop that
    /// carries such a pair also carries a value-based dependence, so nothing legal is refused.
    fn check_conflicts(&self, first: &Site, second: &Site) -> Result<(), Violation> {
        let scope = first.scope.min(second.scope).unwrap_or(0);
        let n_shared = gaps(&first.placement.steps, &second.placement.steps).count();
        if first.placement.steps[..n_shared].iter().skip(scope).any(makes_claim) {
            let pairs = first.relation.apply_range(&second.relation.reverse())?;
            self.walk(Pairs::Conflicting { scope }).run(
                &pairs,
                first.placement,
                second.placement,
            )?;
        }
        Ok(())
    }
}

fn makes_claim(step: &Step) -> bool {
    match step {
        Step::Value(_, Some((band, _))) => band
            .members
            .iter()
            .any(|member| member.coincident || member.annotation != Annotation::Sequential),
        _ => matches!(step, Step::Set(_)),
    }
}
