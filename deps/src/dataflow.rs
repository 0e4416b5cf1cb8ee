//! Dataflow on plain sets and maps, and isl's `.ai` files that pose it.

use alloc::{borrow::Cow, collections::BTreeMap, vec::Vec};
use core::{fmt, str::FromStr};

use motzkin_presburger::{Budget, Error, Map, Result, Set, Tuple, UnionMap, parallel};
use motzkin_scop::{
    Schedule,
    tree::{Step, Timeline, yaml::Document},
};

use crate::{
    search::{Direction, Found, Sink, Source, sort_sources},
    tiling::{Timed, drop_tiles},
};

/// The order of statement instances.
#[derive(Clone, Debug)]
pub enum Order {
    /// By a schedule tree.
    Tree(Schedule),
    /// By a map to time vectors, which compare lexicographically.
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
    /// of one must-source the same time, the lexicographically last counts as the last. An instance
    /// with several times runs at each, and the answers hold what is true of any of its runs.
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

/// What part of a source is reported.
#[derive(Clone, Copy)]
enum Reported<'a> {
    All,
    /// It has a kill mixed into it, and only these accesses are true sources.
    Only {
        must: Option<&'a Map>,
        may: Option<&'a Map>,
    },
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Sink,
    Source { is_certain: bool, reported: Reported<'a> },
}

/// The accesses to one array.
#[derive(Default)]
struct Accesses<'a> {
    sinks: Vec<&'a Map>,
    /// Each with whether it is certain.
    sources: Vec<(&'a Map, bool)>,
}

/// An access within one placement.
struct Placed<'a> {
    relation: Map,
    steps: Cow<'a, [Step<'a>]>,
    role: Role<'a>,
}

/// What one sink adds to each field of a [`Flow`].
#[derive(Default)]
struct Parts {
    must_dependence: Vec<Map>,
    may_dependence: Vec<Map>,
    must_no_source: Vec<Map>,
    may_no_source: Vec<Map>,
}

impl AccessInfo {
    /// A problem with no sources.
    pub fn new(sink: UnionMap, order: Order) -> Self {
        let none = UnionMap::default;
        Self { sink, must_source: none(), may_source: none(), kill: none(), order }
    }

    /// Finds the sources of each sink access.
    pub fn compute_flow<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Flow> {
        Budget::with(budget, |budget| match self.flow_of_single_runs(budget) {
            Err(Error::NotSingleValued) => {
                let (problem, instance) = self.of_executions(budget)?;
                problem.flow_of_single_runs(budget)?.renamed(&instance, &self.sink)
            }
            flow => flow,
        })
    }

    /// The writes that may be the last to their element: the source accesses with no must-source or
    /// kill after them.
    pub fn live_out<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<UnionMap> {
        Budget::with(budget, |budget| match self.live_out_of_single_runs(budget) {
            Err(Error::NotSingleValued) => {
                let (problem, instance) = self.of_executions(budget)?;
                problem.live_out_of_single_runs(budget)?.apply_domain(&instance)
            }
            writes => writes,
        })
    }

    fn flow_of_single_runs(&self, budget: &Budget) -> Result<Flow> {
        let answers = self.search(&self.sink, Direction::Backward, budget, report)?;
        let all =
            |field: fn(&Parts) -> &Vec<Map>| answers.iter().flat_map(field).cloned().collect();
        Ok(Flow {
            must_dependence: all(|parts| &parts.must_dependence),
            may_dependence: all(|parts| &parts.may_dependence),
            must_no_source: all(|parts| &parts.must_no_source),
            may_no_source: all(|parts| &parts.may_no_source),
        })
    }

    fn live_out_of_single_runs(&self, budget: &Budget) -> Result<UnionMap> {
        let writes = self.must_source.union(&self.may_source)?;
        let hiding = Self { may_source: UnionMap::default(), ..self.clone() };
        let last = |found: Found<Reported>, _: &Budget| found.open.unwrap();
        Ok(hiding.search(&writes, Direction::Forward, budget, last)?.into_iter().collect())
    }

    /// The same problem on pairs `[instance -> time]`, each of which runs once, and the map from
    /// those to their instances.
    fn of_executions(&self, budget: &Budget) -> Result<(Self, UnionMap)> {
        let (order, instance) = match &self.order {
            Order::Tree(tree) => {
                tree.of_executions(budget).map(|(tree, instance)| (Order::Tree(tree), instance))?
            }
            Order::Map(map) => (Order::Map(map.range_map()), map.universe().domain_map()),
        };
        let [sink, must_source, may_source, kill] =
            [&self.sink, &self.must_source, &self.may_source, &self.kill]
                .map(|accesses| instance.apply_range(accesses));
        let problem = Self {
            sink: sink?,
            must_source: must_source?,
            may_source: may_source?,
            kill: kill?,
            order,
        };
        Ok((problem, instance))
    }

    /// Searches the sources from each disjunct of `sinks` alone, which keeps the sets small.
    fn search<R: Send>(
        &self,
        sinks: &UnionMap,
        direction: Direction,
        budget: &Budget,
        conclude: impl Fn(Found<Reported>, &Budget) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let timeline = self.order.timeline(budget)?;
        let certain = self.must_source.union(&self.kill)?;
        let mut arrays: BTreeMap<&Tuple, Accesses> = BTreeMap::new();
        for sink in sinks {
            arrays.entry(sink.range_tuple()).or_default().sinks.push(sink);
        }
        for (sources, is_certain) in [(&certain, true), (&self.may_source, false)] {
            for source in sources {
                if let Some(accesses) = arrays.get_mut(source.range_tuple()) {
                    accesses.sources.push((source, is_certain));
                }
            }
        }
        let arrays: Vec<Accesses> = arrays.into_values().collect();
        let answers = parallel::map(&arrays, budget, |accesses, budget| {
            let placed = self.placed(accesses, &certain, &timeline, budget)?;
            let (mut sinks, mut sources) = (Vec::new(), Vec::new());
            for Placed { relation, steps, role } in &placed {
                match *role {
                    Role::Sink => sinks.push(Sink { relation, steps, direction, scope: 0 }),
                    Role::Source { is_certain, reported } => {
                        sources.push(Source::new(reported, relation, steps, is_certain))
                    }
                }
            }
            sort_sources(&mut sources);
            parallel::map(&sinks, budget, |sink, budget| {
                conclude(sink.search(&sources, budget)?, budget)
            })
        })?;
        Ok(answers.into_iter().flatten().collect())
    }

    /// The parts of `accesses` in each placement, without the tile loops that order nothing.
    fn placed<'a>(
        &'a self,
        accesses: &Accesses,
        certain: &UnionMap,
        timeline: &'a Timeline,
        budget: &Budget,
    ) -> Result<Vec<Placed<'a>>> {
        let mut placed = Vec::new();
        for disjunct in accesses.sinks.iter().flat_map(|sink| sink.basic_maps()) {
            place(&mut placed, &disjunct, Role::Sink, timeline)?;
        }
        for &(access, is_certain) in &accesses.sources {
            let space = access.space();
            let reported = match self.kill.get(space) {
                Some(_) if is_certain => Reported::Only {
                    must: self.must_source.get(space),
                    may: self.may_source.get(space),
                },
                _ => Reported::All,
            };
            let access = match certain.get(space) {
                Some(certain) if !is_certain => &access.subtract(certain, budget)?,
                _ => access,
            };
            place(&mut placed, access, Role::Source { is_certain, reported }, timeline)?;
        }
        let timed = placed.iter_mut().map(|Placed { relation, steps, role }| Timed {
            relation,
            steps,
            is_sink: matches!(role, Role::Sink),
            is_source: !matches!(role, Role::Sink),
            is_certain: matches!(role, Role::Source { is_certain: true, .. }),
            scope: 0,
        });
        drop_tiles(&mut timed.collect::<Vec<_>>(), budget)?;
        Ok(placed)
    }
}

impl Flow {
    /// The flow to the arrays of `sink`, with each statement instance replaced by its image.
    fn renamed(&self, image: &UnionMap, sink: &UnionMap) -> Result<Self> {
        let point_image = image.product(&sink.range().universe().identity());
        let on_both = |pairs: &UnionMap| pairs.apply_domain(image)?.apply_range(&point_image);
        Ok(Self {
            must_dependence: on_both(&self.must_dependence)?,
            may_dependence: on_both(&self.may_dependence)?,
            must_no_source: self.must_no_source.apply_domain(image)?,
            may_no_source: self.may_no_source.apply_domain(image)?,
        })
    }
}

/// Adds the part of `access` in each placement of its statement.
fn place<'a>(
    accesses: &mut Vec<Placed<'a>>,
    access: &Map,
    role: Role<'a>,
    timeline: &'a Timeline,
) -> Result<()> {
    for placement in timeline.placements_of(access.domain_tuple()) {
        let relation = access.intersect_domain(&placement.domain)?;
        if !relation.is_obviously_empty() {
            accesses.push(Placed { relation, steps: Cow::Borrowed(&placement.steps), role });
        }
    }
    Ok(())
}

fn report(found: Found<Reported>, budget: &Budget) -> Result<Parts> {
    let mut parts = Parts::default();
    let Parts { must_dependence, may_dependence, must_no_source, may_no_source } = &mut parts;
    // The points that find a source that may share them with another.
    let shares = |index: usize| found.has_ties || !found.links[index].source.is_certain;
    let shared: Vec<(usize, Set)> = (0..found.links.len())
        .filter(|&k| shares(k))
        .map(|k| (k, found.links[k].relation.domain()))
        .collect();
    for (index, link) in found.links.iter().enumerate() {
        let (mut sole, possible) = match link.source.tag {
            Reported::All => {
                let dependence = link.relation.reverse();
                (dependence.clone(), dependence)
            }
            Reported::Only { must: None, may: None } => continue,
            Reported::Only { must, may } => {
                let dependence = link.relation.reverse();
                let from_must = through(&dependence, must, budget)?;
                (from_must.clone(), from_must.union(&through(&dependence, may, budget)?)?)
            }
        };
        may_dependence.push(possible);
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
    Ok(parts)
}

/// The triples `source -> [sink -> element]` whose source touches the element by `accesses`.
fn through(dependence: &Map, accesses: Option<&Map>, budget: &Budget) -> Result<Map> {
    let Some(accesses) = accesses else { return Ok(Map::empty(dependence.space().clone())) };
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
