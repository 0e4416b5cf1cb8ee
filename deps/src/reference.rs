//! The array references of a model, as relations with a place in its schedule.

use alloc::{borrow::Cow, vec::Vec};

use motzkin_presburger::{Budget, Dim, Map, PwAff, Result, Set, Space, Tuple};
use motzkin_scop::{
    Access, ArrayId, Index, Scop, Statement, StatementId, Storage,
    tree::{Placement, Step, Timeline},
};

use crate::{
    Analysis,
    search::{Direction, Sink, Source, sort_sources},
    tiling::{Timed, drop_tiles},
};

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
        let relation = access.append_subscripts(Map::from_domain(instances))?;
        relation.with_range_tuple(scop.arrays[access.array].tuple())
    }
}

pub(crate) fn array_space(scop: &Scop, array: ArrayId) -> Space {
    scop.context.space().set_space(scop.arrays[array].tuple())
}

pub(crate) fn statement_tuple(statement: &Statement) -> Tuple {
    Tuple::named(&statement.name, statement.domain.n_dims())
}

/// The elements of an array that the accesses which pass the test touch. The test is given a
/// statement and the position of an access in it.
pub(crate) fn touched_elements(
    scop: &Scop,
    array: ArrayId,
    test: &dyn Fn(&Statement, usize) -> bool,
) -> Result<Set> {
    let counts = |it: &Reference| {
        it.of(scop).array == array && test(&scop.statements[it.statement], it.access)
    };
    let none = Set::empty(array_space(scop, array));
    Reference::all(scop)
        .filter(counts)
        .try_fold(none, |all, it| all.union(&it.relation(scop)?.range()))
}

/// The elements of `space` whose subscript `dim` runs from zero to just below `extent`.
pub(crate) fn within_extent(space: &Space, dim: usize, extent: &PwAff) -> Result<Set> {
    let subscript = PwAff::var(space.clone(), Dim::Out(dim));
    Ok(subscript.lt_set(extent)?.lower_bound(Dim::Out(dim), 0))
}

/// Whether every instance overwrites a known element.
pub(crate) fn is_certain_write(access: &Access) -> bool {
    access.is_write() && access.is_certain()
}

/// Whether two accesses name one element of one array, by subscripts that are written alike.
pub(crate) fn is_same_element(first: &Access, second: &Access) -> bool {
    first.array == second.array && !first.is_dynamic() && has_same_form(first, second)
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
    /// For a private array, the number of leading levels that select the copy; `None` outside its
    /// mark. For any other array, zero.
    pub scope: Option<usize>,
    /// A way that orders the accesses to each element as that of the placement does.
    steps: Cow<'a, [Step<'a>]>,
}

impl<'a> Site<'a> {
    /// The sites of the given arrays, in the order of their references.
    pub fn all(
        scop: &'a Scop,
        timeline: &'a Timeline,
        arrays: &[ArrayId],
        budget: &Budget,
    ) -> Result<Vec<Self>> {
        let mut sites = Vec::new();
        for reference in Reference::all(scop).filter(|it| arrays.contains(&it.of(scop).array)) {
            let access = reference.of(scop);
            for placement in
                timeline.placements_of(&statement_tuple(&scop.statements[reference.statement]))
            {
                let relation = reference.relation_on(scop, &placement.domain)?;
                let scope = match &scop.arrays[access.array].storage {
                    Storage::Temporary { private_to: Some(label), .. } => {
                        let is_mark = |step: &Step| matches!(step, Step::Mark(it) if it == label);
                        placement.steps.iter().rposition(is_mark).map(|level| level + 1)
                    }
                    _ => Some(0),
                };
                let steps = Cow::Borrowed(&placement.steps[..]);
                sites.push(Self { reference, access, placement, relation, scope, steps });
            }
        }
        for &array in arrays {
            let timed =
                sites.iter_mut().filter(|site| site.access.array == array).map(|site| Timed {
                    relation: &site.relation,
                    steps: &mut site.steps,
                    is_sink: true,
                    is_source: site.access.is_write(),
                    is_certain: is_certain_write(site.access),
                    scope: site.scope.unwrap_or(0),
                });
            drop_tiles(&mut timed.collect::<Vec<_>>(), budget)?;
        }
        Ok(sites)
    }

    /// The site as the start of a search.
    pub fn sink(&self, direction: Direction) -> Sink<'_> {
        Sink {
            relation: &self.relation,
            steps: &self.steps,
            direction,
            scope: self.scope.unwrap_or(0),
        }
    }

    /// For each array, its writes as sources.
    pub fn writers(
        sites: &[Self],
        n_arrays: usize,
        analysis: Analysis,
    ) -> Vec<Vec<Source<'_, Reference>>> {
        let mut writers: Vec<Vec<_>> = (0..n_arrays).map(|_| Vec::new()).collect();
        for site in sites.iter().filter(|site| site.access.is_write()) {
            let is_certain = analysis == Analysis::ValueBased && is_certain_write(site.access);
            let source = Source::new(site.reference, &site.relation, &site.steps, is_certain);
            writers[site.access.array.index()].push(source);
        }
        writers.iter_mut().for_each(|sources| sort_sources(sources));
        writers
    }
}
