//! The independent check of a transformed model against the original.
//!
//! It knows nothing of how the model was transformed. An access is *traced* if it is a copy's, if
//! it names other elements than in the original, or if some such access writes its array, before or
//! after. The other accesses only have to keep their dependences. For the traced ones, dataflow is
//! computed anew and followed through the copies.

mod form;
mod instances;
mod memory;
mod regrouping;
mod updates;
mod values;

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use motzkin_presburger::{Budget, Map, Name, Relation, parallel};
use motzkin_scop::{
    AccessKind, Array, ArrayId, Scop, Statement, StatementId, Storage,
    tree::{Placement, Timeline},
};

use crate::{
    Dependence, Dependences, Fault, Reference, Violation,
    legality::{Pairs, Walk},
    reference::{Site, has_same_form, statement_tuple},
    violation::{forbid, require_subset},
};

/// Confirms that `transformed` computes what `original` does, within the transformed context.
/// `dependences` are those of [`Dependences::of`] for the original. Arrays are matched by name.
///
/// - Each statement computes what its origin does, or is a copy.
/// - Each original instance runs exactly once, and the order is total.
/// - Each read gets its value from the same write as before, directly or through copies.
/// - Memory and live-out registers end with the same values.
/// - Copies read only memory that the original touches, and write only memory that it writes,
///   unless they store only what has changed.
/// - Accesses to temporary arrays lie within their extents, and below their marks.
/// - All annotations and coincident flags are true. A reducing loop is judged in its sequential
///   order, and may then regroup its accumulators, floating-point ones too.
pub fn check<'b>(
    original: &Scop,
    dependences: &Dependences,
    transformed: &Scop,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<(), Violation> {
    Budget::with(budget, |budget| {
        form::check_statements(original, transformed)?;
        let timeline = &Timeline::of_tree(&transformed.schedule, budget)?;
        let mut checker = Checker {
            original,
            dependences,
            transformed,
            timeline,
            rewritten: BTreeSet::new(),
            budget,
        };
        checker.rewritten = checker.rewritten_arrays();
        checker.require_subset(Fault::WiderContext, &transformed.context, &original.context)?;
        checker.check_instances()?;
        checker.check_dependences()?;
        checker.check_reducing_loops()?;

        let traced = Reference::all(transformed).filter(|&reference| checker.is_traced(reference));
        let arrays: BTreeSet<ArrayId> =
            traced.map(|reference| reference.of(transformed).array).collect();
        let sites = Site::all(transformed, timeline, &Vec::from_iter(arrays), budget)?;
        checker.check_memory(&sites)?;
        checker.check_values(&sites)
    })
}

struct Checker<'a> {
    original: &'a Scop,
    dependences: &'a Dependences,
    transformed: &'a Scop,
    /// That of the transformed schedule.
    timeline: &'a Timeline<'a>,
    /// The arrays whose writes are not those of the original.
    rewritten: BTreeSet<&'a Name>,
    budget: &'a Budget,
}

impl<'a> Checker<'a> {
    fn forbid<K>(&self, fault: Fault, relation: &Relation<K>) -> Result<(), Violation> {
        forbid(fault, relation, &self.transformed.context, self.budget)
    }

    fn require_subset<K>(
        &self,
        fault: Fault,
        part: &Relation<K>,
        whole: &Relation<K>,
    ) -> Result<(), Violation> {
        require_subset(fault, part, whole, &self.transformed.context, self.budget)
    }

    fn walk(&self, pairs: Pairs) -> Walk<'a> {
        Walk {
            pairs,
            tests_permutability: false,
            context: &self.transformed.context,
            budget: self.budget,
        }
    }

    fn placements(&self, statement: &Statement) -> &'a [Placement<'a>] {
        self.timeline.placements_of(&statement_tuple(statement))
    }

    /// The transformed statements that stand for an original one.
    fn parts(&self, origin: StatementId) -> impl Iterator<Item = (StatementId, &'a Statement)> {
        self.transformed
            .statements
            .iter_enumerated()
            .filter(move |(_, part)| part.origin == Some(origin))
    }

    /// The original reference of a transformed one that is not a copy's.
    fn origin(&self, reference: Reference) -> Option<Reference> {
        Some(Reference {
            statement: self.transformed.statements[reference.statement].origin?,
            ..reference
        })
    }

    /// The original array that a transformed one is, with the same elements in the same place.
    fn counterpart(&self, array: ArrayId) -> Option<ArrayId> {
        self.original.arrays.position(|old| is_same_array(old, &self.transformed.arrays[array]))
    }

    fn is_moved(&self, reference: Reference) -> bool {
        let new = reference.of(self.transformed);
        self.origin(reference).map(|origin| origin.of(self.original)).is_none_or(|old| {
            !is_same_array(&self.original.arrays[old.array], &self.transformed.arrays[new.array])
                || old.kind != new.kind
                || !has_same_form(old, new)
        })
    }

    fn is_traced(&self, reference: Reference) -> bool {
        self.rewritten.contains(&self.transformed.arrays[reference.of(self.transformed).array].name)
            || self.is_moved(reference)
    }

    fn rewritten_arrays(&self) -> BTreeSet<&'a Name> {
        let (original, transformed) = (self.original, self.transformed);
        let mut names = BTreeSet::new();
        for write in Reference::all(transformed)
            .filter(|it| it.of(transformed).is_write() && self.is_moved(*it))
        {
            names.insert(&transformed.arrays[write.of(transformed).array].name);
            names.extend(
                self.origin(write).map(|origin| &original.arrays[origin.of(original).array].name),
            );
        }
        names
    }

    /// The dependences between accesses that are not traced keep their order. So do those that end
    /// in a write that may not happen, since the set of a read's sources does not show their order.
    fn check_dependences(&self) -> Result<(), Violation> {
        let mut tasks: Vec<(&Map, &Statement, &Statement)> = Vec::new();
        // Several references of two statements often have one relation between them.
        let mut listed: BTreeMap<(&Name, &Name), Vec<&Map>> = BTreeMap::new();
        for dependence in &self.dependences.list {
            let Dependence { source, sink, relation, .. } = dependence;
            let orders_may_writes = source.of(self.original).is_write()
                && sink.of(self.original).kind == AccessKind::MayWrite;
            let kept = |end: Reference| {
                let is_kept = move |statement| {
                    orders_may_writes || !self.is_traced(Reference { statement, ..end })
                };
                self.parts(end.statement).filter(move |(id, _)| is_kept(*id)).map(|(_, part)| part)
            };
            for (from, to) in kept(*source).flat_map(|from| kept(*sink).map(move |to| (from, to))) {
                let known = listed.entry((&from.name, &to.name)).or_default();
                if !known.contains(&relation) {
                    known.push(relation);
                    tasks.push((relation, from, to));
                }
            }
        }
        let (timeline, context) = (self.timeline, &self.transformed.context);
        parallel::map(&tasks, self.budget, |&(relation, from, to), budget| {
            let walk =
                Walk { pairs: Pairs::Dependent, tests_permutability: false, context, budget };
            let space = relation.space().map_space(statement_tuple(from), statement_tuple(to));
            walk.run_all(timeline, &relation.with_space(space)?)
        })?;
        Ok(())
    }
}

fn is_same_array(old: &Array, new: &Array) -> bool {
    (&old.name, old.n_dims, old.element) == (&new.name, new.n_dims, new.element)
        && match (&old.storage, &new.storage) {
            (Storage::Memory { base: a, strides: s }, Storage::Memory { base: b, strides: t }) => {
                a == b && s == t
            }
            (Storage::Register { var: a, .. }, Storage::Register { var: b, .. }) => a == b,
            (
                Storage::Temporary { extents: a, private_to: p },
                Storage::Temporary { extents: b, private_to: q },
            ) => a == b && p == q,
            _ => false,
        }
}
