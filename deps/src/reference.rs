//! The array references of a model, as relations with a place in its schedule.

use alloc::vec::Vec;

use motzkin_presburger::{Dim, Map, Result, Set, Space, Tuple};
use motzkin_scop::{
    Access, AccessKind, ArrayId, Index, Scop, Statement, StatementId,
    tree::{Placement, Timeline},
};

use crate::search::{Source, sort_sources};

/// One access of one statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    /// The statement.
    pub statement: StatementId,
    /// The position in its list of accesses.
    pub access: usize,
}

impl Reference {
    /// All references of a model, in order.
    pub fn all(scop: &Scop) -> impl Iterator<Item = Self> {
        scop.statements.iter_enumerated().flat_map(|(statement, it)| {
            (0..it.accesses.len()).map(move |access| Self { statement, access })
        })
    }

    /// The access itself.
    pub fn of(self, scop: &Scop) -> &Access {
        &scop.statements[self.statement].accesses[self.access]
    }

    /// From the statement's instances to the elements that they may touch.
    pub fn relation(self, scop: &Scop) -> Result<Map> {
        self.relation_on(scop, &scop.statements[self.statement].domain)
    }

    fn relation_on(self, scop: &Scop, instances: &Set) -> Result<Map> {
        let access = self.of(scop);
        let mut relation = Map::from_domain(instances);
        for subscript in &access.subscripts {
            relation = match subscript {
                Index::Affine(value) => relation.flat_range_product(&Map::from(value))?,
                Index::Piecewise(value) => relation.flat_range_product(&Map::from(value))?,
                Index::Dynamic(_) => relation.insert_dims(Dim::Out(relation.space().n_out()), 1),
            };
        }
        relation.with_range_tuple(array_tuple(scop, access.array))
    }
}

pub(crate) fn array_tuple(scop: &Scop, array: ArrayId) -> Tuple {
    Tuple::named(&scop.arrays[array].name, scop.arrays[array].n_dims)
}

pub(crate) fn array_space(scop: &Scop, array: ArrayId) -> Space {
    scop.context.space().set_space(array_tuple(scop, array))
}

pub(crate) fn statement_tuple(statement: &Statement) -> Tuple {
    Tuple::named(&statement.name, statement.domain.n_dims())
}

pub(crate) fn is_write(access: &Access) -> bool {
    matches!(access.kind, AccessKind::MustWrite | AccessKind::MayWrite)
}

/// Whether the subscripts name one element.
pub(crate) fn is_exact(access: &Access) -> bool {
    !access.subscripts.iter().any(|subscript| matches!(subscript, Index::Dynamic(_)))
}

/// Whether every instance overwrites a known element.
pub(crate) fn is_certain_write(access: &Access) -> bool {
    access.kind == AccessKind::MustWrite && is_exact(access)
}

/// Whether two accesses have subscripts that are written alike and name one element.
pub(crate) fn has_same_subscripts(first: &Access, second: &Access) -> bool {
    is_exact(first) && has_same_form(first, second)
}

/// Whether two accesses have subscripts that are written alike, but for their statements' names.
pub(crate) fn has_same_form(first: &Access, second: &Access) -> bool {
    first.subscripts.len() == second.subscripts.len()
        && first.subscripts.iter().zip(&second.subscripts).all(|pair| match pair {
            (Index::Affine(first), Index::Affine(second)) => {
                first == second
                    || second.space().input().is_some_and(|tuple| {
                        first.with_domain_tuple(tuple.clone()).as_ref() == Ok(second)
                    })
            }
            (Index::Piecewise(first), Index::Piecewise(second)) => {
                first == second
                    || second.space().input().is_some_and(|tuple| {
                        first.with_domain_tuple(tuple.clone()).as_ref() == Ok(second)
                    })
            }
            (Index::Dynamic(first), Index::Dynamic(second)) => first == second,
            _ => false,
        })
}

/// A reference within one placement of its statement.
pub(crate) struct Site<'a> {
    pub reference: Reference,
    pub access: &'a Access,
    pub placement: &'a Placement<'a>,
    /// From the placement's instances to elements.
    pub relation: Map,
}

impl<'a> Site<'a> {
    /// The sites of the arrays that pass the test, in the order of their references.
    pub fn all(
        scop: &'a Scop,
        timeline: &'a Timeline,
        is_wanted: impl Fn(ArrayId) -> bool,
    ) -> Result<Vec<Self>> {
        let mut sites = Vec::new();
        for reference in
            Reference::all(scop).filter(|reference| is_wanted(reference.of(scop).array))
        {
            for placement in
                timeline.placements_of(&statement_tuple(&scop.statements[reference.statement]))
            {
                let relation = reference.relation_on(scop, &placement.domain)?;
                sites.push(Self { reference, access: reference.of(scop), placement, relation });
            }
        }
        Ok(sites)
    }

    /// For each array, its writes as sources. With `may_hide` false, none of them is certain.
    pub fn writers(
        sites: &[Self],
        n_arrays: usize,
        may_hide: bool,
    ) -> Vec<Vec<Source<'a, Reference>>> {
        let mut writers: Vec<Vec<_>> = (0..n_arrays).map(|_| Vec::new()).collect();
        for site in sites.iter().filter(|site| is_write(site.access)) {
            let is_certain = may_hide && is_certain_write(site.access);
            let source = Source::new(site.reference, &site.relation, site.placement, is_certain);
            writers[site.access.array.index()].push(source);
        }
        writers.iter_mut().for_each(|sources| sort_sources(sources));
        writers
    }
}
