//! Each instance runs once, at a time of its own.

use alloc::{vec, vec::Vec};
use core::cmp::Ordering;

use motzkin_presburger::{Dim, Map, Set};
use motzkin_scop::tree::Placement;

use super::Checker;
use crate::{
    Fault, Limit, Violation,
    legality::Pairs,
    order::{gaps, split},
    reference::statement_tuple,
};

impl Checker<'_> {
    pub(super) fn check_instances(&self) -> Result<(), Violation> {
        for (origin, statement) in self.original.statements.iter_enumerated() {
            let parts = self
                .parts(origin)
                .map(|(_, part)| part.domain.with_tuple(statement_tuple(statement)));
            self.check_partition(&statement.domain, &parts.collect::<Result<Vec<_>, _>>()?)?;
        }
        for statement in &self.transformed.statements {
            let parts: Vec<Set> =
                self.placements(statement).iter().map(|it| it.domain.clone()).collect();
            self.check_partition(&statement.domain, &parts)?;
        }
        self.check_total_order()
    }

    /// Each placement is of a statement of the model, and no two instances have one time.
    fn check_total_order(&self) -> Result<(), Violation> {
        let (placements, statements) = (self.timeline.placements(), &self.transformed.statements);
        for (index, first) in placements.iter().enumerate() {
            let tuple = first.domain.tuple();
            if !statements.iter().any(|statement| statement.domain.tuple() == tuple) {
                let name =
                    tuple.and_then(|tuple| tuple.name().cloned()).unwrap_or_else(|| "[]".into());
                return Err(Violation::Unsupported(Limit::UnknownStatement, name));
            }
            for second in &placements[index + usize::from(is_plainly_injective(first))..] {
                if !gaps(&first.steps, &second.steps).any(|gap| gap.separates()) {
                    let pairs = Map::from_domain_and_range(&first.domain, &second.domain);
                    let (_, tied) =
                        split(pairs, gaps(&first.steps, &second.steps), Ordering::Less)?;
                    self.walk(Pairs::Dependent).forbid_distinct(&tied)?;
                }
            }
        }
        Ok(())
    }

    fn check_partition(&self, whole: &Set, parts: &[Set]) -> Result<(), Violation> {
        let mut covered = Set::empty(whole.space().clone());
        for part in parts {
            self.require_subset(Fault::Extra, part, whole)?;
            self.forbid(Fault::Repeated, &part.intersect(&covered)?)?;
            covered = covered.union(part)?;
        }
        self.require_subset(Fault::Missing, whole, &covered)
    }
}

/// Whether the dimensions can be read off the schedule's values one after another.
fn is_plainly_injective(placement: &Placement) -> bool {
    let n_dims = placement.domain.n_dims();
    let mut is_known = vec![false; n_dims];
    for _ in 0..n_dims {
        let next = placement.values().filter(|value| value.n_divs() == 0).find_map(|value| {
            let mut unknown = (0..n_dims)
                .filter(|&dim| !is_known[dim] && !value.coefficient(Dim::Out(dim)).is_zero());
            unknown.next().filter(|_| unknown.next().is_none())
        });
        let Some(dim) = next else { return false };
        is_known[dim] = true;
    }
    true
}
