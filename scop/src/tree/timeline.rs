//! A schedule seen from its leaves: for each group of instances, the way down to it.
//!
//! Two instances are compared by going along their two ways, level by level, until a step tells
//! them apart. Up to there both ways pass through the same nodes.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{
    Aff, Budget, Error, Function, Map, MultiAff, Piecewise, PwMultiAff, Result, Set, Tuple,
    UnionMap, UnionPwMultiAff, UnionSet, parallel,
};

use super::{Band, Node, Schedule};

/// What a further placement costs, so that the default budget also limits their memory.
const STEPS_FOR_A_SPLIT: u64 = 4096;

/// The placements of a schedule, sorted by tuple.
#[derive(Clone, Debug)]
pub struct Timeline<'a> {
    placements: Vec<Placement<'a>>,
}

/// Instances of one statement that reach one leaf, and on which each band member is one function.
#[derive(Clone, Debug)]
pub struct Placement<'a> {
    /// The instances.
    pub domain: Set,
    /// The way from the root to the leaf.
    pub steps: Vec<Step<'a>>,
}

/// One level of a [`Placement`].
#[derive(Clone, Debug)]
pub enum Step<'a> {
    /// Into this child of a sequence.
    Sequence(usize),
    /// Into this child of a set.
    Set(usize),
    /// Past a mark with this label.
    Mark(&'a str),
    /// Past a schedule dimension with this value. In a tree it is the given member of a band.
    Value(Aff, Option<(&'a Band, usize)>),
}

impl Schedule {
    /// The order as a map to time vectors of one length, which compare lexicographically. The
    /// children of a set are taken in their written order. An instance that an extension adds
    /// several times has several.
    pub fn to_map(&self) -> Result<UnionMap> {
        match self.to_function() {
            Err(Error::NotSingleValued) => {
                let (executions, instance) = self.of_executions(None)?;
                executions.to_function()?.apply_domain(&instance)
            }
            times => times,
        }
    }

    /// For the instances that reach the node at `path`, the values of the band members above it.
    /// There are none if the tree has no such node.
    pub fn prefix_schedule<'b>(
        &self,
        path: &[usize],
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<UnionMap> {
        // All other ways end in an empty sequence, which no instance passes.
        let mut pruned = self.clone();
        let mut node = &mut pruned.root;
        for &position in path {
            let mut next = None;
            for (index, child) in node.children_mut().enumerate() {
                match index == position {
                    true => next = Some(child),
                    false => *child = Node::Sequence(Vec::new()),
                }
            }
            let Some(next) = next else { return Ok(UnionMap::default()) };
            node = next;
        }
        *node = Node::Leaf;
        let timeline = Timeline::of_tree(&pruned, budget)?;
        timeline.placements.iter().map(Placement::prefix_schedule).collect()
    }

    fn to_function(&self) -> Result<UnionMap> {
        let timeline = Timeline::of_tree(self, None)?;
        let times: Vec<Vec<Aff>> = timeline.placements.iter().map(Placement::time).collect();
        let length = times.iter().map(Vec::len).max().unwrap_or(0);
        let padded = timeline.placements.iter().zip(times).map(|(placement, mut time)| {
            time.resize(length, Aff::zero(placement.domain.space().clone()));
            placement.graph(time)
        });
        Ok(padded.collect::<Result<UnionMap>>()?.align_params(self.domain.space()))
    }
}

impl<'a> Timeline<'a> {
    /// The timeline of a tree. An instance that a filter, guard or context excludes, or on which
    /// a band member is undefined, has no placement. One that two filters take has two.
    ///
    /// Fails if an extension adds one instance at several times; see [`Schedule::of_executions`].
    pub fn of_tree<'b>(
        schedule: &'a Schedule,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        Budget::with(budget, |budget| {
            let start = |domain: &Set| Placement { domain: domain.clone(), steps: Vec::new() };
            let mut pending =
                vec![(&schedule.root, schedule.domain.iter().map(start).collect::<Vec<_>>())];
            let mut placements = Vec::new();
            while let Some((node, arriving)) = pending.pop() {
                budget.charge(arriving.len() as u64)?;
                match node {
                    Node::Leaf => placements.extend(arriving),
                    Node::Sequence(children) | Node::Set(children) => {
                        let step =
                            if matches!(node, Node::Set(_)) { Step::Set } else { Step::Sequence };
                        for (position, (filter, child)) in children.iter().enumerate().rev() {
                            pending
                                .push((child, past(step(position), filtered(&arriving, filter)?)));
                        }
                    }
                    Node::Band(band, child) => {
                        pending.push((child, through_band(arriving, band, budget)?))
                    }
                    Node::Filter(filter, child) => {
                        pending.push((child, filtered(&arriving, filter)?))
                    }
                    Node::Context(condition, child) | Node::Guard(condition, child) => {
                        pending.push((child, guarded(arriving, condition)?));
                    }
                    Node::Mark(label, child) => {
                        pending.push((child, past(Step::Mark(label), arriving)));
                    }
                    Node::Extension(map, child) => {
                        pending.push((child, extended(arriving, map, budget)?))
                    }
                    Node::Expansion { contraction, expansion, child } => {
                        pending.push((child, expanded(&arriving, contraction, expansion, budget)?));
                    }
                }
            }
            Ok(Self { placements: sorted(placements) })
        })
    }

    /// The timeline of a map to time vectors. Fails unless the map is single-valued.
    pub fn of_map<'b>(schedule: &UnionMap, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| {
            let maps: Vec<&Map> = schedule.iter().collect();
            let placements = parallel::map(&maps, budget, |map, budget| {
                let place = |(domain, time): (&Set, &MultiAff)| Placement {
                    domain: domain.clone(),
                    steps: time.affs().map(|value| Step::Value(value, None)).collect(),
                };
                Ok::<Vec<_>, Error>(
                    PwMultiAff::from_map(map, budget)?.pieces().map(place).collect(),
                )
            })?;
            Ok(Self { placements: sorted(placements.into_iter().flatten().collect()) })
        })
    }

    /// All placements.
    pub fn placements(&self) -> &[Placement<'a>] {
        &self.placements
    }

    /// The placements of one statement.
    pub fn placements_of(&self, statement: &Tuple) -> &[Placement<'a>] {
        of_tuple(&self.placements, Some(statement))
    }
}

impl Step<'_> {
    /// The value, if the step is past a schedule dimension.
    pub fn value(&self) -> Option<&Aff> {
        if let Self::Value(value, _) = self { Some(value) } else { None }
    }
}

impl Placement<'_> {
    /// The values of the schedule dimensions on the way.
    pub fn values(&self) -> impl Iterator<Item = &Aff> {
        self.steps.iter().filter_map(Step::value)
    }

    /// The map from the instances to the given functions of them.
    pub fn graph(&self, values: Vec<Aff>) -> Result<Map> {
        let tuple = self.domain.tuple().cloned().unwrap_or(Tuple::anonymous(0));
        let space = self.domain.space().map_space(tuple, Tuple::anonymous(values.len()));
        Map::from(MultiAff::from_affs(space, values)?).intersect_domain(&self.domain)
    }

    fn time(&self) -> Vec<Aff> {
        let coordinate = |step: &Step| match step {
            Step::Sequence(position) | Step::Set(position) => {
                Some(Aff::constant(self.domain.space().clone(), *position))
            }
            Step::Value(value, _) => Some(value.clone()),
            Step::Mark(_) => None,
        };
        self.steps.iter().filter_map(coordinate).collect()
    }

    fn prefix_schedule(&self) -> Result<Map> {
        self.graph(self.values().cloned().collect())
    }

    /// The same way for other instances, with each value replaced.
    fn transferred(&self, domain: Set, mut value: impl FnMut(&Aff) -> Result<Aff>) -> Result<Self> {
        let mut steps = self.steps.clone();
        for step in &mut steps {
            if let Step::Value(old, _) = step {
                *old = value(old)?;
            }
        }
        Ok(Self { domain, steps })
    }
}

fn sorted(mut placements: Vec<Placement>) -> Vec<Placement> {
    placements.retain(|placement| !placement.domain.is_obviously_empty());
    placements.sort_by(|a, b| a.domain.tuple().cmp(&b.domain.tuple()));
    placements
}

fn past<'a>(step: Step<'a>, mut placements: Vec<Placement<'a>>) -> Vec<Placement<'a>> {
    placements.iter_mut().for_each(|placement| placement.steps.push(step.clone()));
    placements
}

fn of_tuple<'p, 'a>(placements: &'p [Placement<'a>], tuple: Option<&Tuple>) -> &'p [Placement<'a>] {
    let rest =
        &placements[placements.partition_point(|placement| placement.domain.tuple() < tuple)..];
    &rest[..rest.iter().take_while(|placement| placement.domain.tuple() == tuple).count()]
}

/// `domain ∩ set`, at no cost for the usual filter that takes a whole statement.
fn within(domain: &Set, set: &Set) -> Result<Set> {
    if set.is_obviously_universe() { Ok(domain.clone()) } else { domain.intersect(set) }
}

fn filtered<'a>(arriving: &[Placement<'a>], filter: &UnionSet) -> Result<Vec<Placement<'a>>> {
    let mut taken = Vec::with_capacity(filter.n_members());
    for set in filter {
        for placement in of_tuple(arriving, set.tuple()) {
            let domain = within(&placement.domain, set)?;
            if !domain.is_obviously_empty() {
                let mut steps = Vec::with_capacity(placement.steps.len() + 4);
                steps.extend_from_slice(&placement.steps);
                taken.push(Placement { domain, steps });
            }
        }
    }
    Ok(taken)
}

/// The pieces of `function` that meet `domain`, each with its part of it.
fn pieces_on<'f, K>(
    domain: &Set,
    function: &'f Piecewise<K>,
    budget: &Budget,
) -> Result<Vec<(Set, &'f Function<K>)>> {
    let mut parts = Vec::with_capacity(1);
    for (piece, value) in function.pieces() {
        let mut part = within(domain, piece)?;
        // Pieces multiply from one member to the next, unless the empty ones go.
        if function.n_pieces() > 1 {
            part = part.remove_empty_disjuncts(budget)?;
        }
        if !part.is_obviously_empty() {
            parts.push((part, value));
        }
    }
    budget.charge(STEPS_FOR_A_SPLIT * parts.len().saturating_sub(1) as u64)?;
    Ok(parts)
}

fn through_band<'a>(
    mut arriving: Vec<Placement<'a>>,
    band: &'a Band,
    budget: &Budget,
) -> Result<Vec<Placement<'a>>> {
    for (position, member) in band.members.iter().enumerate() {
        let mut leaving = Vec::with_capacity(arriving.len());
        for Placement { domain, steps } in arriving {
            let Some(function) = domain.tuple().and_then(|tuple| member.function.on_tuple(tuple))
            else {
                continue;
            };
            let parts = pieces_on(&domain, function, budget)?;
            for (mut steps, (domain, value)) in core::iter::repeat_n(steps, parts.len()).zip(parts)
            {
                steps.push(Step::Value(value.clone(), Some((band, position))));
                leaving.push(Placement { domain, steps });
            }
        }
        arriving = leaving;
    }
    Ok(arriving)
}

fn guarded<'a>(mut arriving: Vec<Placement<'a>>, condition: &Set) -> Result<Vec<Placement<'a>>> {
    for placement in &mut arriving {
        placement.domain =
            placement.prefix_schedule()?.intersect_range(&condition.flatten())?.domain();
    }
    Ok(arriving)
}

fn extended<'a>(
    mut arriving: Vec<Placement<'a>>,
    extension: &UnionMap,
    budget: &Budget,
) -> Result<Vec<Placement<'a>>> {
    let Some(model) = arriving.first().cloned() else { return Ok(arriving) };
    let visits =
        arriving.iter().map(|placement| Ok::<_, Error>(placement.prefix_schedule()?.range()));
    let visits = visits.collect::<Result<UnionSet>>()?.coalesce(budget)?;
    for map in &extension.intersect_domain(&visits)? {
        for (domain, time) in PwMultiAff::from_map(&map.reverse(), budget)?.pieces() {
            let mut values = time.affs();
            arriving.push(model.transferred(domain.clone(), |_| {
                Ok(values.next().expect("one for each member"))
            })?);
        }
    }
    Ok(sorted(arriving))
}

fn expanded<'a>(
    arriving: &[Placement<'a>],
    contraction: &UnionPwMultiAff,
    expansion: &UnionMap,
    budget: &Budget,
) -> Result<Vec<Placement<'a>>> {
    let mut members = Vec::new();
    for function in contraction {
        let Some(groups) = expansion.get(&function.space().reverse()) else { continue };
        for group in of_tuple(arriving, function.space().output()) {
            let instances = group.domain.apply(groups)?;
            for (domain, group_of) in pieces_on(&instances, function, budget)? {
                members.push(group.transferred(domain, |value| value.pullback(group_of))?);
            }
        }
    }
    Ok(sorted(members))
}
