//! The dependences of a model, reference by reference.
//!
//! All three kinds are one search among the writes: back from a read for RAW, forward from a read
//! for WAR, and forward from a write for WAW.

use alloc::{collections::BTreeMap, format, vec::Vec};
use core::fmt;

use motzkin_presburger::{
    Budget, Error, Map, Name, Relation, Result, Set, Tuple, UnionMap, parallel,
};
use motzkin_scop::{ArrayId, Scop, tree::Timeline};

use crate::{
    Reference,
    reference::{Site, is_certain_write, is_same_element},
    search::{Direction, Source},
};

/// The pairs of instances that a new schedule has to keep in order, which is also enough.
#[derive(Clone, Debug, Default)]
pub struct Dependences {
    /// Sorted by kind, source and sink, with one entry for each such triple at most.
    pub list: Vec<Dependence>,
    /// For each read, the instances that may see a value from before the region, if there are any.
    pub live_in: Vec<(Reference, Set)>,
    /// For each write, the instances that may be the last to write their element, if there are any.
    pub live_out: Vec<(Reference, Set)>,
    /// The name of each array of the model.
    array_names: Vec<Name>,
}

/// Instances of two references that touch one element, at least one of them to write it.
#[derive(Clone, Debug)]
pub struct Dependence {
    /// Which of the two write.
    pub kind: DependenceKind,
    /// The array.
    pub array: ArrayId,
    /// The reference that runs first.
    pub source: Reference,
    /// The reference that runs second.
    pub sink: Reference,
    /// From source instances to sink instances. It is not empty within the model's context, it is
    /// coalesced, and it relates no instance to itself.
    pub relation: Map,
}

/// The three kinds of dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DependenceKind {
    /// Read after write: the sink may read what the source wrote.
    Raw,
    /// Write after read: the sink may overwrite what the source read. In a value-based analysis, a
    /// read whose own instance overwrites the element by the same subscripts has none.
    War,
    /// Write after write: the sink may overwrite what the source wrote.
    Waw,
}

/// Which pairs of accesses to one element count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Analysis {
    /// Those with no must-write between them.
    #[default]
    ValueBased,
    /// All of them. No write then counts as certain, so all accesses are live-in or live-out.
    MemoryBased,
}

/// How much the two sides of a dependence say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tagging {
    /// The instance: `S[i]`.
    Statement,
    /// The instance and the element: `[S[i] -> A[i + 1]]`.
    Element,
    /// The instance and the access, by its position in the statement: `[S[i] -> S_access0[]]`.
    Access,
}

impl DependenceKind {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Raw, Self::War, Self::Waw];
}

impl Dependences {
    /// The value-based dependences of all kinds.
    pub fn of<'b>(scop: &Scop, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Self::of_arrays(scop, &scop.arrays.indices().collect::<Vec<_>>(), budget)
    }

    /// The value-based dependences of all kinds through the given arrays.
    pub fn of_arrays<'b>(
        scop: &Scop,
        arrays: &[ArrayId],
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Self::compute(scop, arrays, &DependenceKind::ALL, Analysis::ValueBased, budget)
    }

    /// The value-based RAW dependences and the live-in reads of the given arrays.
    pub fn raw_of<'b>(
        scop: &Scop,
        arrays: &[ArrayId],
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Self::compute(scop, arrays, &[DependenceKind::Raw], Analysis::ValueBased, budget)
    }

    /// The dependences of the given kinds through the given arrays. Live-in reads come with RAW,
    /// and live-out writes with WAW.
    pub fn compute<'b>(
        scop: &Scop,
        arrays: &[ArrayId],
        kinds: &[DependenceKind],
        analysis: Analysis,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| {
            let timeline = Timeline::of_tree(&scop.schedule, budget)?;
            let sites = Site::all(scop, &timeline, arrays, budget)?;
            let writers = Site::writers(&sites, scop.arrays.len(), analysis);
            let is_overwritten = |site: &Site| {
                let mut own = scop.statements[site.reference.statement].accesses.iter();
                analysis == Analysis::ValueBased
                    && own.any(|it| is_certain_write(it) && is_same_element(it, site.access))
            };
            let mut tasks = Vec::new();
            for kind in DependenceKind::ALL.into_iter().filter(|kind| kinds.contains(kind)) {
                for sites in sites.chunk_by(|a, b| a.reference == b.reference) {
                    if sites[0].access.is_write() == (kind == DependenceKind::Waw)
                        && !(kind == DependenceKind::War && is_overwritten(&sites[0]))
                    {
                        tasks.push((kind, sites));
                    }
                }
            }
            let answers = parallel::map(&tasks, budget, |&(kind, sites), budget| {
                from_reference(
                    kind,
                    sites,
                    &writers[sites[0].access.array.index()],
                    &scop.context,
                    budget,
                )
            })?;
            let array_names = scop.arrays.iter().map(|array| array.name.clone()).collect();
            let mut all = Self { array_names, ..Self::default() };
            for answer in answers {
                all.list.extend(answer.list);
                all.live_in.extend(answer.live_in);
                all.live_out.extend(answer.live_out);
            }
            all.list
                .sort_by_key(|dependence| (dependence.kind, dependence.source, dependence.sink));
            Ok(all)
        })
    }

    /// The dependences of the given kinds as one relation.
    pub fn relation(
        &self,
        scop: &Scop,
        kinds: &[DependenceKind],
        tagging: Tagging,
    ) -> Result<UnionMap> {
        let wanted = self.list.iter().filter(|dependence| kinds.contains(&dependence.kind));
        wanted.map(|dependence| dependence.tagged(scop, tagging)).collect()
    }
}

impl Dependence {
    /// The relation, with the given detail on both sides.
    pub fn tagged(&self, scop: &Scop, tagging: Tagging) -> Result<Map> {
        let space = self.relation.space();
        let tags = match tagging {
            Tagging::Statement => return Ok(self.relation.clone()),
            Tagging::Element => {
                let (source, sink) = (self.source.relation(scop)?, self.sink.relation(scop)?);
                let same_element = source.range_map().apply_range(&sink.range_map().reverse())?;
                return self
                    .relation
                    .product(&Map::identity(&source.space().range()))
                    .intersect(&same_element);
            }
            Tagging::Access => [self.source, self.sink].map(|reference| {
                let statement = &scop.statements[reference.statement].name;
                Tuple::named(format!("{statement}_access{}", reference.access), 0)
            }),
        };
        let [source, sink] = tags;
        Ok(self.relation.product(&Map::universe(space.map_space(source, sink))))
    }
}

/// The dependences of one kind that a search from the sites of one reference finds.
fn from_reference(
    kind: DependenceKind,
    sites: &[Site],
    writers: &[Source<Reference>],
    context: &Set,
    budget: &Budget,
) -> Result<Dependences, Error> {
    let (reference, array) = (sites[0].reference, sites[0].access.array);
    let direction =
        if kind == DependenceKind::Raw { Direction::Backward } else { Direction::Forward };
    let mut relations: BTreeMap<Reference, Map> = BTreeMap::new();
    let mut open = Set::empty(sites[0].placement.domain.space().clone());
    for site in sites {
        let found = site.sink(direction).search(writers, budget)?;
        for link in found.links {
            let mut relation = link.relation.domain_factor_domain()?;
            if let Some(earlier) = relations.get(&link.source.tag) {
                relation = earlier.union(&relation)?;
            }
            relations.insert(link.source.tag, relation);
        }
        if kind != DependenceKind::War {
            open = open.union(&found.open.unwrap()?.domain())?;
        }
    }
    let mut answer = Dependences::default();
    for (write, relation) in relations {
        let relation = tidied(&relation, context, budget)?;
        let (source, sink, relation) = match direction {
            _ if relation.is_obviously_empty() => continue,
            Direction::Backward => (write, reference, relation.reverse()),
            Direction::Forward => (reference, write, relation),
        };
        answer.list.push(Dependence { kind, array, source, sink, relation });
    }
    let open = tidied(&open, context, budget)?;
    if !open.is_obviously_empty() {
        let live =
            if kind == DependenceKind::Raw { &mut answer.live_in } else { &mut answer.live_out };
        live.push((reference, open));
    }
    Ok(answer)
}

/// The disjuncts that meet the context, coalesced. The context's own constraints stay out.
fn tidied<K>(relation: &Relation<K>, context: &Set, budget: &Budget) -> Result<Relation<K>> {
    let mut kept = Relation::empty(relation.space().clone());
    for disjunct in relation.disjuncts() {
        if !disjunct.intersect_params(context)?.is_empty(budget)? {
            kept = kept.union(&disjunct)?;
        }
    }
    kept.coalesce(budget)
}

impl fmt::Display for DependenceKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Raw => "RAW",
            Self::War => "WAR",
            Self::Waw => "WAW",
        })
    }
}

/// One line for each dependence: its kind, its array, the positions of its two accesses in their
/// statements, and its relation. The live-in reads and the live-out writes follow.
impl fmt::Display for Dependences {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Dependence { kind, array, source, sink, relation } in &self.list {
            write!(f, "{kind} ")?;
            if let Some(name) = self.array_names.get(array.index()) {
                write!(f, "on {name} ")?;
            }
            writeln!(f, "(access {} to {}): {relation}", source.access, sink.access)?;
        }
        for (label, list) in [("live-in", &self.live_in), ("live-out", &self.live_out)] {
            for (reference, instances) in list {
                writeln!(f, "{label} (access {}): {instances}", reference.access)?;
            }
        }
        Ok(())
    }
}
