//! Final values. A register that the region sets from counters alone, and never reads, needs only
//! its last assignment, which can run after the new loops at the last instance of its scope.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Block, Compare, Expr, Place, Scalar, StmtKind, VarId};
use motzkin_presburger::{Aff, Dim, Map, MultiAff};

use super::{
    Builder, Result,
    body::{Base, Draft},
    sets::ScopeId,
};
use crate::{AccessKind, Step};

/// The last instance of an assignment.
struct Last {
    /// Whether there is one.
    runs: Expr,
    /// For each loop around it, the loop and the dimension's value times its direction.
    times: Vec<(usize, Expr)>,
}

impl Builder<'_> {
    /// Removes the statements that only leave final values, and returns them with their registers.
    pub(super) fn take_final_values(&mut self) -> Vec<(VarId, Draft)> {
        let only_target = |draft: &Draft| match (&draft.body.kind, &draft.accesses[..]) {
            (StmtKind::Assign(..), [write]) if write.kind == AccessKind::MustWrite => {
                if let Base::Register(var) = write.reference.array.base {
                    Some(var)
                } else {
                    None
                }
            }
            _ => None,
        };
        let others = self.drafts.iter().filter(|draft| only_target(draft).is_none());
        let used: Vec<Base> =
            others.flat_map(|draft| &draft.accesses).map(|it| it.reference.array.base).collect();
        let mut finals = Vec::new();
        for draft in core::mem::take(&mut self.drafts) {
            match only_target(&draft).filter(|var| !used.contains(&Base::Register(*var))) {
                Some(var) if self.live_out.contains(&var) => finals.push((var, draft)),
                Some(_) => {}
                None => self.drafts.push(draft),
            }
        }
        finals
    }

    /// The assignments in source order, each unless an earlier one to its register runs later.
    pub(super) fn epilogue(&mut self, finals: Vec<(VarId, Draft)>) -> Result<Block> {
        let mut epilogue = Vec::new();
        let mut earlier: Vec<(VarId, Last)> = Vec::new();
        for (var, Draft { scope, mut body, .. }) in finals {
            let last = self.last_instance(scope)?;
            if let StmtKind::Assign(place, _) = &mut body.kind {
                *place = Place::Var(var);
            }
            body.rewrite(&mut |part| {
                let is_it = |it: &&(usize, Expr)| {
                    Some(self.symbols.counters[it.0].register) == part.as_var()
                };
                let (index, time) = last.times.iter().find(is_it)?;
                Some(Expr::int(self.loops[*index].direction).folded(Binary::Mul, time.clone()))
            });
            let rivals = earlier.iter().filter(|(other, _)| *other == var);
            let overtaken = rivals.filter_map(|(_, rival)| rival.runs_after(&last));
            let runs = overtaken.fold(last.runs.clone(), |runs, later| runs.and(later.negated()));
            let is_sure = runs == Expr::truth(true);
            epilogue.push(if is_sure {
                body
            } else {
                StmtKind::If(runs, vec![body], Vec::new()).into()
            });
            earlier.push((var, last));
        }
        Ok(epilogue)
    }

    fn last_instance(&mut self, scope: ScopeId) -> Result<Last> {
        let (reached, loops) = (self.reached(scope)?, self.scopes[scope].loops.clone());
        let is_sure = reached.is_obviously_universe();
        let runs = if is_sure { Expr::truth(true) } else { self.decided("runs", reached) };
        let mut times = Vec::new();
        if !loops.is_empty() {
            let instances = self.instances(scope)?;
            let space = instances.space();
            let time = |(depth, index): (usize, &usize)| {
                Aff::var(space.clone(), Dim::Out(depth)).scale(self.loops[*index].direction)
            };
            let order =
                MultiAff::from_affs(space.map_from_set(), loops.iter().enumerate().map(time))?;
            let last = instances.apply(&Map::from(order))?.lexmax_pw_multi_aff(self.budget)?;
            for (depth, index) in loops.into_iter().enumerate() {
                let register = self.symbols.named_register("last", Scalar::I64);
                self.check.later.push(Step::Apply(register, last.at(depth)));
                times.push((index, Expr::var(register, Scalar::I64)));
            }
        }
        Ok(Last { runs, times })
    }
}

impl Last {
    /// Whether this runs in a later iteration than `other`; `None` if they share no loop.
    fn runs_after(&self, other: &Self) -> Option<Expr> {
        let shared: Vec<_> =
            self.times.iter().zip(&other.times).take_while(|(a, b)| a.0 == b.0).collect();
        let is_later = shared.into_iter().rev().fold(None, |inner: Option<Expr>, (a, b)| {
            let compare = |op| a.1.clone().compare(op, b.1.clone());
            Some(match inner {
                Some(inner) => compare(Compare::Eq).select(inner, compare(Compare::Gt)),
                None => compare(Compare::Gt),
            })
        });
        Some(self.runs.clone().and(is_later?))
    }
}
