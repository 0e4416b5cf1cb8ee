//! Dataflow on plain sets and maps, and isl's `.ai` files that pose it.

use alloc::{collections::BTreeMap, vec::Vec};
use core::{fmt, str::FromStr};

use motzkin_presburger::{Budget, Error, Map, Result, Set, Tuple, UnionMap, parallel};
use motzkin_scop::{
    Schedule,
    tree::{Placement, Timeline, yaml::Document},
};

use crate::search::{Direction, Found, Sink, Source, sort_sources};

/// The order of statement instances.
#[derive(Clone, Debug)]
pub enum Order {
    /// By a schedule tree.
    Tree(Schedule),
    /// By a single-valued map to time vectors, which compare lexicographically.
    Map(UnionMap),
}

impl Order {
    /// The way to each group of instances.
    pub fn timeline<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Timeline<'_>> {
        match self {
            Self::Tree(tree) => Timeline::of_tree(tree, budget),
            Self::Map(map) => Timeline::of_map(map, budget),
        }
    }
}

/// A dataflow problem. Each access relation maps instances to the elements that they touch.
///
/// It is read from isl's `.ai` notation, whose keys are the names of the fields, with `schedule` or
/// `schedule_map` for the order.
#[derive(Clone, Debug)]
pub struct AccessInfo {
    /// The accesses whose sources are wanted.
    pub sink: UnionMap,
    /// Accesses that certainly happen, and so hide all earlier ones.
    pub must_source: UnionMap,
    /// Accesses that may happen.
    pub may_source: UnionMap,
    /// Accesses that hide all earlier ones without being sources.
    pub kill: UnionMap,
    /// The order of the instances. Those that it leaves out are ignored. Where it gives instances
    /// of one must-source the same time, the lexicographically last counts as the last.
    pub order: Order,
}

/// The answer to an [`AccessInfo`].
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// `source -> [sink -> element]`, where no other source can supply the sink.
    pub must_dependence: UnionMap,
    /// `source -> [sink -> element]`, for each source that comes before the sink with no
    /// must-source or kill strictly between them. It includes the must-dependences.
    pub may_dependence: UnionMap,
    /// The sink accesses with no source or kill before them.
    pub must_no_source: UnionMap,
    /// The sink accesses with no must-source or kill before them: those that may be live-in.
    pub may_no_source: UnionMap,
}

/// What part of a source is reported, where a kill is mixed into it.
#[derive(Clone, Default)]
struct Reported {
    has_kill: bool,
    must: Option<Map>,
    may: Option<Map>,
}

/// The members of a [`Flow`], in the order of its fields.
type Parts = [Vec<Map>; 4];

impl AccessInfo {
    /// A problem with no sources.
    pub fn new(sink: UnionMap, order: Order) -> Self {
        let none = UnionMap::default;
        Self { sink, must_source: none(), may_source: none(), kill: none(), order }
    }

    /// Finds the sources of each sink access.
    pub fn compute_flow<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Flow> {
        Budget::with(budget, |budget| {
            let timeline = self.order.timeline(budget)?;
            let sources = self.sources(&timeline, budget)?;
            let mut sinks = Vec::new();
            for access in &self.sink {
                for placement in timeline.placements_of(access.domain_tuple()) {
                    sinks.push((access, placement));
                }
            }
            let answers = parallel::map(&sinks, budget, |&(access, placement), budget| {
                let mut parts = Parts::default();
                for relation in &placed_disjuncts(access, placement)? {
                    let sink = Sink {
                        relation,
                        steps: &placement.steps,
                        direction: Direction::Backward,
                        scope: 0,
                    };
                    report(
                        sink.search(&sources[access.range_tuple()], budget)?,
                        &mut parts,
                        budget,
                    )?;
                }
                Ok::<_, Error>(parts)
            })?;
            let [must_dependence, may_dependence, must_no_source, may_no_source] =
                core::array::from_fn(|k| {
                    answers.iter().flat_map(|parts| &parts[k]).cloned().collect()
                });
            Ok(Flow { must_dependence, may_dependence, must_no_source, may_no_source })
        })
    }

    /// The writes that may be the last to their element: the source accesses with no must-source or
    /// kill after them.
    pub fn live_out<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<UnionMap> {
        Budget::with(budget, |budget| {
            let timeline = self.order.timeline(budget)?;
            let writes = self.must_source.union(&self.may_source)?;
            let hiding =
                Self { sink: writes.clone(), may_source: UnionMap::default(), ..self.clone() };
            let sources = hiding.sources(&timeline, budget)?;
            let mut live = Vec::new();
            for access in &writes {
                for placement in timeline.placements_of(access.domain_tuple()) {
                    let relation = &access.intersect_domain(&placement.domain)?;
                    let sink = Sink {
                        relation,
                        steps: &placement.steps,
                        direction: Direction::Forward,
                        scope: 0,
                    };
                    live.push(sink.search(&sources[access.range_tuple()], budget)?.open.unwrap()?);
                }
            }
            Ok(live.into_iter().collect())
        })
    }

    /// The sources of each array that a sink touches.
    fn sources<'a>(
        &'a self,
        timeline: &'a Timeline,
        budget: &Budget,
    ) -> Result<BTreeMap<&'a Tuple, Vec<Source<'a, Reported>>>> {
        let mut sources: BTreeMap<_, _> =
            self.sink.iter().map(|sink| (sink.range_tuple(), Vec::new())).collect();
        let certain = self.must_source.union(&self.kill)?;
        for (accesses, is_certain) in [(&certain, true), (&self.may_source, false)] {
            for access in accesses {
                let Some(list) = sources.get_mut(access.range_tuple()) else { continue };
                let space = access.space();
                let mut reported = Reported::default();
                if is_certain && self.kill.get(space).is_some() {
                    let (must, may) =
                        (self.must_source.get(space).cloned(), self.may_source.get(space).cloned());
                    reported = Reported { has_kill: true, must, may };
                }
                let access = match certain.get(space).filter(|_| !is_certain) {
                    Some(certain) if certain == access => continue,
                    Some(certain) => &access.subtract(certain, budget)?,
                    None => access,
                };
                for placement in timeline.placements_of(access.domain_tuple()) {
                    let relation = access.intersect_domain(&placement.domain)?;
                    if !relation.is_obviously_empty() {
                        list.push(Source::new(reported.clone(), &relation, placement, is_certain));
                    }
                }
            }
        }
        sources.values_mut().for_each(|list| sort_sources(list));
        Ok(sources)
    }
}

/// Each disjunct of an access, within a placement. Searching from each alone keeps the sets small.
fn placed_disjuncts(access: &Map, placement: &Placement) -> Result<Vec<Map>> {
    Ok(access.intersect_domain(&placement.domain)?.basic_maps().map(Map::from).collect())
}

fn report(found: Found<Reported>, parts: &mut Parts, budget: &Budget) -> Result<()> {
    let [must_dependence, may_dependence, must_no_source, may_no_source] = parts;
    // The points that find a source that may share them with another.
    let shares = |index: usize| found.has_ties || !found.links[index].source.is_certain;
    let shared: Vec<(usize, Set)> = (0..found.links.len())
        .filter(|&k| shares(k))
        .map(|k| (k, found.links[k].relation.domain()))
        .collect();
    for (index, link) in found.links.iter().enumerate() {
        let Reported { has_kill, must, may } = &link.source.tag;
        if *has_kill && must.is_none() && may.is_none() {
            continue;
        }
        let dependence = link.relation.reverse();
        let restricted = |accesses: &Option<Map>| match accesses {
            Some(accesses) => through(&dependence, accesses, budget),
            None => Ok(Map::empty(dependence.space().clone())),
        };
        let mut sole = if *has_kill { restricted(must)? } else { dependence.clone() };
        may_dependence.push(if *has_kill { sole.union(&restricted(may)?)? } else { dependence });
        if link.source.is_certain {
            for (_, points) in shared.iter().filter(|(other, _)| *other != index) {
                sole = sole.subtract_range(points, budget)?;
            }
            must_dependence.push(sole);
        }
    }
    if !found.open.is_obviously_empty() {
        let mut unsupplied = found.open.clone();
        for (_, points) in shared.iter().filter(|(k, _)| !found.links[*k].source.is_certain) {
            unsupplied = unsupplied.subtract(points, budget)?;
        }
        must_no_source.push(unsupplied.unwrap()?);
        may_no_source.push(found.open.unwrap()?);
    }
    Ok(())
}

/// The triples `source -> [sink -> element]` whose source touches the element by `accesses`.
fn through(dependence: &Map, accesses: &Map, budget: &Budget) -> Result<Map> {
    let (sink, _) = dependence.range_tuple().as_pair().expect("a sink point is a pair");
    let any_sink =
        Map::universe(accesses.space().map_space(accesses.domain_tuple().clone(), sink.clone()));
    dependence.intersect(&any_sink.range_product(accesses)?)?.remove_empty_disjuncts(budget)
}

impl FromStr for AccessInfo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let document = Document::parse(text)?;
        let mut fields = document.root().fields()?;
        let order = match fields.take("schedule_map") {
            Some(map) => Order::Map(map.parse()?),
            None => Order::Tree(Schedule::from_yaml(fields.require("schedule")?)?),
        };
        let info = Self {
            sink: fields.require("sink")?.parse()?,
            must_source: fields.parse_or_default("must_source")?,
            may_source: fields.parse_or_default("may_source")?,
            kill: fields.parse_or_default("kill")?,
            order,
        };
        fields.finish()?;
        Ok(info)
    }
}

/// isl's YAML for the result of a dataflow analysis.
impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "must_dependence: \"{}\"", self.must_dependence)?;
        writeln!(f, "may_dependence: \"{}\"", self.may_dependence)?;
        writeln!(f, "must_no_source: \"{}\"", self.must_no_source)?;
        writeln!(f, "may_no_source: \"{}\"", self.may_no_source)
    }
}
