//! The search for the nearest accesses to the same element (Feautrier, "Dataflow analysis of array
//! and scalar references", 1991), level by level from the innermost (Maslov, POPL 1994).
//!
//! A source that shares more levels with the sink is nearer than one that shares fewer. So the
//! instances that find a certain source at one level are settled, and only the others go on to the
//! level above. Most sinks are settled after a level or two, and the outer ones are never built.

use alloc::vec::Vec;
use core::cmp::Ordering;

use motzkin_presburger::{Aff, Budget, Dim, Int, Map, Result, Set};
use motzkin_scop::tree::{Placement, Step};

use crate::order::{Gap, gaps, split};

/// The number of disjuncts above which the open points are worth coalescing.
const MANY_PIECES: usize = 2;

/// Which way in time to look from a sink.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Backward,
    Forward,
}

impl Direction {
    /// How an instance stands to one that lies further in this direction.
    fn order(self) -> Ordering {
        match self {
            Self::Backward => Ordering::Greater,
            Self::Forward => Ordering::Less,
        }
    }
}

/// The accesses of one placement to one array that a search can find.
pub(crate) struct Source<'a, T> {
    /// What the caller knows it by.
    pub tag: T,
    /// Whether it hides all that lies beyond it.
    pub is_certain: bool,
    steps: &'a [Step<'a>],
    /// From elements to instances.
    accessors: Map,
    /// Whether time orders its instances as their coordinates do.
    is_lexical: bool,
}

impl<'a, T> Source<'a, T> {
    /// `relation` maps instances to elements, and `steps` is the way to those instances.
    pub fn new(tag: T, relation: &Map, steps: &'a [Step<'a>], is_certain: bool) -> Self {
        let is_lexical = is_certain && is_lexical(steps, relation.space().n_in());
        Self { tag, is_certain, steps, accessors: relation.reverse(), is_lexical }
    }
}

/// Puts the sources of one array in the order of the program's text, which makes searches cheaper.
pub(crate) fn sort_sources<T>(sources: &mut [Source<T>]) {
    let position = |step: &Step| match step {
        Step::Sequence(position) | Step::Set(position) => Some(Int::from(*position)),
        Step::Value(value, _) => value.as_constant(),
        Step::Mark(_) => None,
    };
    sources.sort_by(|a, b| a.steps.iter().map(position).cmp(b.steps.iter().map(position)));
}

/// The sources that a sink finds. Here a sink point is a pair `[instance -> element]`.
pub(crate) struct Found<'s, 'a, T> {
    pub links: Vec<Link<'s, 'a, T>>,
    /// The points that find no certain source.
    pub open: Set,
    /// Whether some point finds a certain source and another that is just as near.
    pub has_ties: bool,
}

/// The instances of one source that points find, with no certain source strictly nearer.
pub(crate) struct Link<'s, 'a, T> {
    pub source: &'s Source<'a, T>,
    /// From sink points to source instances. It is not empty.
    pub relation: Map,
}

/// One sink, and how to search from it.
pub(crate) struct Sink<'a> {
    /// From instances to elements.
    pub relation: &'a Map,
    pub steps: &'a [Step<'a>],
    pub direction: Direction,
    /// The number of leading levels in which a source has to agree with the sink.
    pub scope: usize,
}

/// A source as one sink sees it.
struct Candidate<'s, 'a, T> {
    source: &'s Source<'a, T>,
    gaps: Vec<Gap<'s>>,
    /// For each level so far, the pairs with the same element and the same time above that level.
    tied: Vec<Map>,
}

impl<'s> Sink<'s> {
    pub fn search<'a, T>(
        &self,
        sources: &'s [Source<'a, T>],
        budget: &Budget,
    ) -> Result<Found<'s, 'a, T>> {
        let candidate = |source: &'s Source<'a, T>| Candidate {
            source,
            gaps: gaps(self.steps, source.steps).collect(),
            tied: Vec::new(),
        };
        let mut candidates: Vec<_> = sources.iter().map(candidate).collect();
        if self.direction == Direction::Backward {
            candidates.reverse();
        }
        candidates.sort_by_key(|candidate| !candidate.source.is_certain);
        let n_levels = candidates.iter().map(|candidate| candidate.gaps.len()).max().unwrap_or(0);

        let mut search = Search {
            found: Found { links: Vec::new(), open: self.relation.wrap(), has_ties: false },
            is_untouched: true,
            direction: self.direction,
            budget,
        };
        let mut elements = None;
        for level in (self.scope..n_levels).rev() {
            let first_rival = search.found.links.len();
            for candidate in &mut candidates {
                if candidate.gaps.get(level).is_some_and(|gap| gap.allows(self.direction.order()))
                    && search.may_matter(candidate.source, level, first_rival)
                {
                    budget.charge(1)?;
                    let elements = elements.get_or_insert_with(|| self.relation.range_map());
                    let beyond = candidate.beyond_at(level, elements, self.direction)?;
                    if !beyond.is_obviously_empty() {
                        search.admit(candidate.source, &beyond, level, first_rival)?;
                    }
                }
            }
            if search.found.open.is_obviously_empty() {
                break;
            }
        }
        search.found.links.retain(|link| !link.relation.is_obviously_empty());
        Ok(search.found)
    }
}

impl<T> Candidate<'_, '_, T> {
    /// The source instances on the searched side of each point that `level` is the first to order.
    fn beyond_at(&mut self, level: usize, elements: &Map, direction: Direction) -> Result<Map> {
        if self.tied.is_empty() {
            self.tied.push(elements.apply_range(&self.source.accessors)?);
        }
        while self.tied.len() <= level {
            let above = self.tied.len() - 1;
            if self.tied[above].is_obviously_empty() {
                return Ok(self.tied[above].clone());
            }
            self.tied.push(self.gaps[above].select(&self.tied[above], Ordering::Equal));
        }
        Ok(self.gaps[level].select(&self.tied[level], direction.order()))
    }
}

struct Search<'s, 'a, 'b, T> {
    found: Found<'s, 'a, T>,
    /// Whether all points are still open.
    is_untouched: bool,
    direction: Direction,
    budget: &'b Budget,
}

impl<'s, 'a, T> Search<'s, 'a, '_, T> {
    /// Whether a point is open, or the source could be as near as one found at this level.
    fn may_matter(&self, source: &Source<T>, level: usize, first_rival: usize) -> bool {
        !self.found.open.is_obviously_empty()
            || self.found.links[first_rival..]
                .iter()
                .any(|link| self.may_rival(link, source, level))
    }

    fn may_rival(&self, link: &Link<T>, source: &Source<T>, level: usize) -> bool {
        let first_gap = gaps(&link.source.steps[level..], &source.steps[level..])
            .find(|gap| !matches!(gap, Gap::Fixed(Ordering::Equal)));
        link.source.is_certain
            && !matches!(first_gap, Some(Gap::Fixed(order)) if order == self.direction.order())
    }

    /// Takes in the instances `beyond`, which compete with the links from `first_rival` on.
    fn admit(
        &mut self,
        source: &'s Source<'a, T>,
        beyond: &Map,
        level: usize,
        first_rival: usize,
    ) -> Result<()> {
        let budget = self.budget;
        let unopposed = if self.is_untouched {
            beyond.clone()
        } else {
            beyond.intersect_domain(&self.found.open)?
        };
        let unopposed = unopposed.remove_empty_disjuncts(budget)?;
        let mut visible = unopposed.clone();
        for rival in first_rival..self.found.links.len() {
            let link = &self.found.links[rival];
            if !self.may_rival(link, source, level) {
                continue;
            }
            // [instance of the rival -> point] -> instance of the source
            let triples = link.relation.reverse().range_map().apply_range(beyond)?;
            let gaps = gaps(&link.source.steps[level..], &source.steps[level..]);
            let (nearer, tied) = split(triples, gaps, self.direction.order().reverse())?;
            let (nearer, tied) =
                (nearer.remove_empty_disjuncts(budget)?, tied.remove_empty_disjuncts(budget)?);
            if !tied.is_obviously_empty() {
                self.found.has_ties = true;
                visible = visible.union(&tied.domain_factor_range()?)?;
            }
            if !nearer.is_obviously_empty() {
                let nearer = nearer.domain_factor_range()?;
                if source.is_certain {
                    self.found.links[rival].relation =
                        link.relation.subtract_domain(&nearer.domain(), budget)?;
                }
                visible = visible.union(&nearer)?;
            }
        }
        if visible.is_obviously_empty() {
            return Ok(());
        }
        let has_won_points = visible.n_disjuncts() > unopposed.n_disjuncts();
        if has_won_points && visible.n_disjuncts() > 1 {
            visible = visible.coalesce(budget)?;
        }
        if source.is_certain {
            visible = self.nearest(source, &visible, level)?;
            if !unopposed.is_obviously_empty() {
                self.close(&unopposed, &visible)?;
            }
        }
        self.found.links.push(Link { source, relation: visible });
        Ok(())
    }

    /// Settles the open points that have a candidate. Among the open points both maps have the
    /// same domain; that of `nearest` is explicit, but may come in more pieces.
    fn close(&mut self, candidates: &Map, nearest: &Map) -> Result<()> {
        let mut settled = nearest.domain();
        if nearest.n_disjuncts() > candidates.n_disjuncts() {
            let projected = candidates.domain();
            if projected.basic_sets().all(|part| part.n_divs() == 0) {
                settled = projected;
            }
        }
        self.found.open = self.found.open.subtract(&settled, self.budget)?;
        if self.found.open.n_disjuncts() > MANY_PIECES {
            self.found.open = self.found.open.coalesce(self.budget)?;
        }
        self.is_untouched = false;
        Ok(())
    }

    /// For each point, the nearest of its instances, which agree in the levels above `level`.
    fn nearest(&self, source: &Source<T>, instances: &Map, level: usize) -> Result<Map> {
        let extreme = |map: &Map| match self.direction {
            Direction::Backward => map.lexmax(self.budget),
            Direction::Forward => map.lexmin(self.budget),
        };
        if source.is_lexical {
            return extreme(instances);
        }
        let space = source.accessors.space().range();
        let below = Placement {
            domain: Set::universe(space.clone()),
            steps: source.steps[level..].to_vec(),
        };
        let mut time: Vec<Aff> =
            below.values().filter(|value| !value.is_constant()).cloned().collect();
        let n_values = time.len();
        time.extend((0..space.n_out()).map(|dim| Aff::var(space.clone(), Dim::Out(dim))));
        let timed = instances.apply_range(&below.graph(time)?)?;
        extreme(&timed)?
            .project_out(Dim::Out(0), n_values)
            .with_range_tuple(instances.range_tuple().clone())
    }
}

/// Whether each value on the way depends on at most one further dimension, the next, and rises
/// with it.
fn is_lexical(steps: &[Step], n_dims: usize) -> bool {
    let mut n_fixed = 0;
    steps.iter().filter_map(Step::value).all(|value| {
        if !value.involves_dims(Dim::Out(n_fixed), n_dims - n_fixed) {
            return true;
        }
        n_fixed += 1;
        value.n_divs() == 0
            && value.coefficient(Dim::Out(n_fixed - 1)).is_positive()
            && !value.involves_dims(Dim::Out(n_fixed), n_dims - n_fixed)
    })
}
