//! Reductions: runs of updates `x = x ⊕ e` that may be done in any order (Doerfert, Streit, Hack
//! and Benaissa, "Polly's polyhedral scheduling in the presence of reductions", 2015).
//!
//! An update is *linked* to the next on its element if nothing else reads or overwrites the value
//! between them. A maximal run of linked updates is a group. Two updates are in one group exactly
//! if no unlinked update lies from the first up to the second, so the transitive closure of the
//! links is one subtraction away from the memory-based order, and is always exact.

use alloc::vec::Vec;
use core::cmp::Ordering;

use motzkin_ir::Binary;
use motzkin_presburger::{Budget, Map, Result, Set, UnionMap};
use motzkin_scop::{
    Scop, Statement, Update,
    tree::{Band, Timeline},
};

use crate::{
    DependenceKind, Dependences, Reference, Tagging, Witness, carried_pair,
    legality::placed,
    order::{gaps, split},
    reference::{is_certain_write, is_same_element},
};

/// Whether floating-point operations count as associative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reassociation {
    /// Only integer operations, which are taken to wrap.
    Integers,
    /// Floating-point operations too, whose results then change with the order.
    All,
}

/// A statement that updates an element with an associative and commutative operator.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// The write of the accumulator.
    pub write: Reference,
    /// `Add`, `Mul`, `BitAnd`, `BitOr`, `BitXor`, `Min` or `Max`.
    pub operator: Binary,
    /// From each update to the next in its group. It is not empty.
    pub links: Map,
    /// From each update to all later ones in its group.
    pub closure: Map,
}

/// The dependences of a model, with those of its reductions set apart.
#[derive(Clone, Debug)]
pub struct Reductions {
    /// In the order of their statements.
    pub list: Vec<Reduction>,
    /// The other dependences. Those into and out of a group are widened to all of it, so a schedule
    /// that respects them may run each group in any order.
    pub others: Dependences,
}

/// Whether the iterations of a loop may run at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parallelism {
    /// They may.
    Parallel,
    /// They may if each has its own copy of the accumulators of these writes.
    ButForReductions(Vec<Reference>),
    /// The loop carries this pair, which is not part of a reduction.
    Sequential(Witness),
}

impl Reductions {
    /// Finds the reductions of a model, given its value-based dependences of all kinds.
    pub fn find<'b>(
        scop: &Scop,
        dependences: &Dependences,
        reassociation: Reassociation,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| {
            let timeline = Timeline::of_tree(&scop.schedule, budget)?;
            let mut found = Self { list: Vec::new(), others: dependences.clone() };
            for (id, statement) in scop.statements.iter_enumerated() {
                let Some(Update { write: access, operator }) = update(statement, reassociation)
                else {
                    continue;
                };
                let write = Reference { statement: id, access };
                let is_accumulator = |it: Reference| {
                    it.statement == id && is_same_element(it.of(scop), write.of(scop))
                };
                let links = links(dependences, write, is_accumulator, &statement.domain, budget)?;
                if !links.is_empty(budget)? {
                    let closure = closure(scop, &timeline, write, &links, budget)?;
                    let reduction = Reduction { write, operator, links, closure };
                    found.set_apart(&reduction, is_accumulator, budget)?;
                    found.list.push(reduction);
                }
            }
            Ok(found)
        })
    }

    /// Whether a member of a band is parallel. `band` must be borrowed from the timeline's tree.
    pub fn parallelism<'b>(
        &self,
        scop: &Scop,
        timeline: &Timeline,
        band: &Band,
        member: usize,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Parallelism> {
        Budget::with(budget, |budget| {
            let others = self.others.relation(scop, &DependenceKind::ALL, Tagging::Statement)?;
            if let Some(pair) = carried_pair(timeline, &others, band, member, budget)? {
                return Ok(Parallelism::Sequential(pair));
            }
            let mut carried = Vec::new();
            for reduction in &self.list {
                let closure = UnionMap::from(reduction.closure.clone());
                carried.extend(
                    carried_pair(timeline, &closure, band, member, budget)?
                        .map(|_| reduction.write),
                );
            }
            Ok(if carried.is_empty() {
                Parallelism::Parallel
            } else {
                Parallelism::ButForReductions(carried)
            })
        })
    }

    fn set_apart(
        &mut self,
        reduction: &Reduction,
        is_accumulator: impl Fn(Reference) -> bool,
        budget: &Budget,
    ) -> Result<()> {
        let same = Map::identity(reduction.closure.space());
        let group = reduction
            .closure
            .union(&reduction.closure.reverse())?
            .union(&same)?
            .coalesce(budget)?;
        for dependence in &mut self.others.list {
            let (leaves, enters) =
                (is_accumulator(dependence.source), is_accumulator(dependence.sink));
            let mut relation = dependence.relation.clone();
            if leaves && enters {
                relation = relation.subtract(&reduction.links, budget)?;
            }
            if leaves {
                relation = group.apply_range(&relation)?;
            }
            if enters {
                relation = relation.apply_range(&group)?;
            }
            if leaves || enters {
                if dependence.source.statement == dependence.sink.statement {
                    relation = relation.subtract(&same, budget)?;
                }
                dependence.relation = relation.remove_empty_disjuncts(budget)?.coalesce(budget)?;
            }
        }
        self.others.list.retain(|dependence| !dependence.relation.is_obviously_empty());
        Ok(())
    }
}

/// The steps from one update to the next whose value nothing else touches.
fn links(
    dependences: &Dependences,
    write: Reference,
    is_accumulator: impl Fn(Reference) -> bool,
    instances: &Set,
    budget: &Budget,
) -> Result<Map> {
    let mut steps = Map::empty(instances.space().map_from_set());
    let mut observed = Set::empty(instances.space().clone());
    for dependence in dependences.list.iter().filter(|dependence| dependence.source == write) {
        if dependence.sink == write {
            steps = dependence.relation.clone();
        } else if !is_accumulator(dependence.sink) {
            observed = observed.union(&dependence.relation.domain())?;
        }
    }
    steps.subtract_domain(&observed, budget)?.coalesce(budget)
}

fn closure(
    scop: &Scop,
    timeline: &Timeline,
    write: Reference,
    links: &Map,
    budget: &Budget,
) -> Result<Map> {
    let elements = write.relation(scop)?;
    let mut later = Map::empty(links.space().clone());
    for (pairs, first, second) in placed(timeline, &elements.apply_range(&elements.reverse())?)? {
        later = later.union(&split(pairs, gaps(&first.steps, &second.steps), Ordering::Less)?.0)?;
    }
    let from_unlinked = later.subtract_domain(&links.domain(), budget)?;
    let across = from_unlinked.union(&later.apply_range(&from_unlinked)?)?;
    later.subtract(&across, budget)?.coalesce(budget)
}

/// The statement as an update, if each instance is one and its operator counts as associative.
fn update(statement: &Statement, reassociation: Reassociation) -> Option<Update> {
    statement.update().filter(|update| {
        let write = &statement.accesses[update.write];
        is_certain_write(write)
            && (reassociation == Reassociation::All
                || statement.assignment().is_some_and(|it| !it.value.ty.scalar.is_float()))
    })
}
