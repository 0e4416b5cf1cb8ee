//! Traced reads, and the arrays that outlive the region, get the values that they got before.

use alloc::{collections::BTreeMap, vec::Vec};

use motzkin_presburger::{Error, Map, Set};
use motzkin_scop::{AccessKind, ArrayId, Statement, StatementId, Storage};

use super::Checker;
use crate::{
    Analysis, DependenceKind, Fault, Limit, Reference, Violation,
    reference::{Site, is_certain_write, statement_tuple, touched_elements},
    search::{Direction, Source},
};

/// The longest chain of copies that a value is followed through.
const MAX_COPIES: usize = 32;

/// Where a value comes from, in the terms of the original model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Producer {
    /// An instance of this write.
    Write(Reference),
    /// An element of this array before the region.
    Initial(ArrayId),
    /// An element of this transformed array that nothing has written.
    Nothing(ArrayId),
}

/// For each producer, the map from consumers to its instances or elements.
#[derive(Clone, Default)]
struct Values(BTreeMap<Producer, Map>);

impl Values {
    fn add(&mut self, producer: Producer, relation: Map) -> Result<(), Error> {
        if !relation.is_obviously_empty() {
            let all = match self.0.get(&producer) {
                Some(known) => known.union(&relation)?,
                None => relation,
            };
            self.0.insert(producer, all);
        }
        Ok(())
    }

    /// Adds the values of `other` for the consumers that `link` leads to its consumers.
    fn add_through(&mut self, link: &Map, other: &Self) -> Result<(), Error> {
        for (&producer, relation) in &other.0 {
            self.add(producer, link.apply_range(relation)?)?;
        }
        Ok(())
    }
}

struct Tracer<'a, 's> {
    checker: &'a Checker<'a>,
    sites: &'a [Site<'s>],
    writers: &'a [Vec<Source<'a, Reference>>],
    /// What each copy reads, once that is known.
    copied: BTreeMap<StatementId, Values>,
    /// The copies that are being traced.
    chain: Vec<StatementId>,
}

impl Checker<'_> {
    pub(super) fn check_values(&self, sites: &[Site]) -> Result<(), Violation> {
        let writers = &Site::writers(sites, self.transformed.arrays.len(), Analysis::ValueBased);
        let mut tracer =
            Tracer { checker: self, sites, writers, copied: BTreeMap::new(), chain: Vec::new() };
        for site in sites.iter().filter(|site| self.is_traced(site.reference)) {
            let Some(origin) = self.origin(site.reference) else { continue };
            self.check_inner_flow(site, origin)?;
            if !site.access.is_write() {
                let consumers = site.placement.domain.identity();
                let tuple = statement_tuple(&self.original.statements[origin.statement]);
                let mut expected = Values::default();
                expected.add_through(
                    &consumers.with_range_tuple(tuple)?,
                    &self.original_values(origin)?,
                )?;
                let found = tracer.values_read(site)?;
                self.require_among(Fault::WrongValue, &found, &expected)?;
                // Each read has a producer, so if it had only one, that is the same.
                if self.has_may_write(origin.of(self.original).array) {
                    self.require_among(Fault::WrongValue, &expected, &found)?;
                }
            }
        }
        for (array, old) in self.original.arrays.iter_enumerated() {
            let outlives = matches!(
                old.storage,
                Storage::Memory { .. } | Storage::Register { live_out: true, .. }
            );
            if outlives && self.rewritten.contains(&old.name) {
                self.check_result(array, &tracer.values_left_in(array)?)?;
            }
        }
        Ok(())
    }

    fn has_may_write(&self, array: ArrayId) -> bool {
        let mut accesses =
            Reference::all(self.original).map(|reference| reference.of(self.original));
        accesses.any(|access| access.array == array && access.kind == AccessKind::MayWrite)
    }

    fn require_among(&self, fault: Fault, some: &Values, all: &Values) -> Result<(), Violation> {
        some.0.iter().try_for_each(|(producer, relation)| match all.0.get(producer) {
            Some(allowed) => self.require_subset(fault, relation, allowed),
            None if matches!(producer, Producer::Nothing(_)) => {
                self.forbid(Fault::Undefined, relation)
            }
            None => self.forbid(fault, relation),
        })
    }

    /// The values that a read of the original gets.
    fn original_values(&self, read: Reference) -> Result<Values, Error> {
        let mut values = Values::default();
        let dependences = self.dependences.list.iter();
        for flow in dependences.filter(|it| it.kind == DependenceKind::Raw && it.sink == read) {
            values.add(Producer::Write(flow.source), flow.relation.reverse())?;
        }
        for (_, instances) in
            self.dependences.live_in.iter().filter(|(reference, _)| *reference == read)
        {
            let elements = read.relation(self.original)?.intersect_domain(instances)?;
            values.add(Producer::Initial(read.of(self.original).array), elements)?;
        }
        Ok(values)
    }

    /// `found` are the last values of the elements that the transformed model writes.
    fn check_result(&self, array: ArrayId, found: &Values) -> Result<(), Violation> {
        let mut expected = Values::default();
        for (write, instances) in
            self.dependences.live_out.iter().filter(|it| it.0.of(self.original).array == array)
        {
            expected.add(
                Producer::Write(*write),
                write.relation(self.original)?.intersect_domain(instances)?.reverse(),
            )?;
        }
        self.require_among(Fault::WrongResult, &expected, found)?;
        if found.0.contains_key(&Producer::Initial(array)) {
            let overwrites = |it: &Statement, at: usize| is_certain_write(&it.accesses[at]);
            let unchanged =
                touched_elements(self.original, array, &overwrites)?.complement(self.budget)?;
            expected.add(Producer::Initial(array), unchanged.identity())?;
        }
        self.require_among(Fault::WrongResult, found, &expected)
    }

    /// An instance of more than one assignment may pass values to itself, so its accesses must
    /// meet in the same instances as before. So must a store that may be skipped and the read whose
    /// value then stays.
    fn check_inner_flow(&self, site: &Site, origin: Reference) -> Result<(), Violation> {
        let statement = &self.original.statements[origin.statement];
        let own = &statement.accesses[origin.access];
        for (access, other) in statement.accesses.iter().enumerate() {
            let may_pass_value = match statement.assignment() {
                Some(assignment) => {
                    statement.may_skip_store(assignment.target) && other.is_same_element(own)
                }
                None => true,
            };
            if access != origin.access
                && may_pass_value
                && (other.is_write() || site.access.is_write())
            {
                let meeting = |scop, one: Reference| -> Result<_, Error> {
                    let (first, second) =
                        (one.relation(scop)?, Reference { access, ..one }.relation(scop)?);
                    let mut instances = Set::empty(first.space().domain());
                    if first.range_tuple() == second.range_tuple() {
                        instances = first.intersect(&second)?.domain();
                    }
                    instances
                        .with_space(site.placement.domain.space().clone())?
                        .intersect(&site.placement.domain)
                };
                let (before, after) =
                    (meeting(self.original, origin)?, meeting(self.transformed, site.reference)?);
                self.require_subset(Fault::WrongValue, &before, &after)?;
                self.require_subset(Fault::WrongValue, &after, &before)?;
            }
        }
        Ok(())
    }
}

impl Tracer<'_, '_> {
    /// The values that the instances of a transformed read get.
    fn values_read(&mut self, site: &Site) -> Result<Values, Violation> {
        let (checker, array) = (self.checker, site.access.array);
        let found =
            site.sink(Direction::Backward).search(&self.writers[array.index()], checker.budget)?;
        let mut values = Values::default();
        for link in &found.links {
            self.add_written(&mut values, link.source.tag, &link.relation.domain_factor_domain()?)?;
        }
        let producer =
            checker.counterpart(array).map_or(Producer::Nothing(array), Producer::Initial);
        values.add(producer, found.open.unwrap()?)?;
        Ok(values)
    }

    /// The values that the written elements of an original array end with.
    fn values_left_in(&mut self, array: ArrayId) -> Result<Values, Violation> {
        let (checker, mut values) = (self.checker, Values::default());
        let writes = self.sites.iter().filter(|site| site.access.is_write());
        for site in writes.filter(|site| checker.counterpart(site.access.array) == Some(array)) {
            let writers = &self.writers[site.access.array.index()];
            let last =
                site.sink(Direction::Forward).search(writers, checker.budget)?.open.unwrap()?;
            self.add_written(&mut values, site.reference, &last.reverse())?;
        }
        Ok(values)
    }

    /// Adds the values of consumers that `link` leads to instances of a transformed write.
    fn add_written(
        &mut self,
        values: &mut Values,
        write: Reference,
        link: &Map,
    ) -> Result<(), Violation> {
        let Some(origin) = self.checker.origin(write) else {
            return Ok(values.add_through(link, self.values_copied(write.statement)?)?);
        };
        let tuple = statement_tuple(&self.checker.original.statements[origin.statement]);
        Ok(values.add(Producer::Write(origin), link.with_range_tuple(tuple)?)?)
    }

    fn values_copied(&mut self, copy: StatementId) -> Result<&Values, Violation> {
        if !self.copied.contains_key(&copy) {
            let statement = &self.checker.transformed.statements[copy];
            if self.chain.contains(&copy) || self.chain.len() == MAX_COPIES {
                return Err(Violation::Unsupported(Limit::CopyCycle, statement.name.clone()));
            }
            self.chain.push(copy);
            let mut values = Values::default();
            let read = Reference { statement: copy, access: 0 };
            for site in self.sites.iter().filter(|site| site.reference == read) {
                for (producer, relation) in self.values_read(site)?.0 {
                    values.add(producer, relation)?;
                }
            }
            self.chain.pop();
            self.copied.insert(copy, values);
        }
        Ok(&self.copied[&copy])
    }
}
