//! Whether a schedule keeps pairs of instances in order, and whether its claims about them hold.
//!
//! The pairs are followed down the tree. At each level those that it orders drop out, once the
//! level's claims have been tested on them.
//!
//! Tiled schedules are first tried without their divisions. If `f(x) ≤ f(y)` then
//! `⌊f(x)/T⌋ ≤ ⌊f(y)/T⌋`, and likewise for equality, so a tile loop passes if its point loop would.
//! No pair drops out at such a level, which only makes the later tests harder to pass. The exact
//! walk is taken only if this one fails.

use alloc::vec::Vec;
use core::cmp::Ordering::{Equal, Greater, Less};

use motzkin_presburger::{Budget, Error, Map, Set, Space, UnionMap};
use motzkin_scop::tree::{Annotation, Placement, Step, Timeline};

use crate::{
    Fault, Violation,
    order::{Gap, gaps},
    tiling::untiled,
    violation::{forbid, require_subset},
};

/// Confirms that the source of each dependence runs before its sink, and that all permutable and
/// coincident flags and all annotations are true of the dependences. Pairs of an instance with
/// itself are ignored, and so are instances that the schedule leaves out.
pub fn check_schedule<'b>(
    timeline: &Timeline,
    dependences: &UnionMap,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<(), Violation> {
    Budget::with(budget, |budget| {
        let context = &Set::universe(Space::unit());
        let walk = Walk { pairs: Pairs::Dependent, tests_permutability: true, context, budget };
        for relation in dependences {
            walk.run_all(timeline, relation)?;
        }
        Ok(())
    })
}

/// The pairs of `relation` from each placement to each other, with the two placements.
pub(crate) fn placed<'a>(
    timeline: &'a Timeline,
    relation: &Map,
) -> Result<Vec<(Map, &'a Placement<'a>, &'a Placement<'a>)>, Error> {
    let mut parts = Vec::new();
    for source in timeline.placements_of(relation.domain_tuple()) {
        let leaving = relation.intersect_domain(&source.domain)?;
        for sink in timeline.placements_of(relation.range_tuple()) {
            parts.push((leaving.intersect_range(&sink.domain)?, source, sink));
        }
    }
    parts.retain(|(pairs, ..)| !pairs.is_obviously_empty());
    Ok(parts)
}

/// What is known of the pairs to be followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pairs {
    /// The first instance has to run before the second.
    Dependent,
    /// If the first runs before the second, it has to stay so. The other pairs are ignored, and so
    /// are those that differ in the given number of leading levels.
    Conflicting { scope: usize },
}

pub(crate) struct Walk<'a> {
    pub pairs: Pairs,
    pub tests_permutability: bool,
    pub context: &'a Set,
    pub budget: &'a Budget,
}

/// How a walk takes the levels that round.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tiles {
    Exact,
    /// As their point loops, with no pair dropping out.
    Ignored,
}

/// The pairs that are still to be ordered.
struct State {
    /// Equal at all levels so far.
    tied: Map,
    /// Told apart only by members whose iterations run in lockstep.
    jammed: Map,
    /// Equal at all levels above the permutable band at hand.
    above_band: Map,
}

impl Walk<'_> {
    pub fn run_all(&self, timeline: &Timeline, relation: &Map) -> Result<(), Violation> {
        placed(timeline, relation)?
            .iter()
            .try_for_each(|(pairs, source, sink)| self.run(pairs, source, sink))
    }

    pub fn run(&self, pairs: &Map, source: &Placement, sink: &Placement) -> Result<(), Violation> {
        let is_tiled = source.values().any(|value| value.n_divs() > 0);
        if is_tiled && self.pairs == Pairs::Dependent {
            match self.follow(pairs, source, sink, Tiles::Ignored) {
                Err(Violation::Found(..)) => {}
                verdict => return verdict,
            }
        }
        self.follow(pairs, source, sink, Tiles::Exact)
    }

    fn forbid(&self, fault: Fault, pairs: &Map) -> Result<(), Violation> {
        forbid(fault, pairs, self.context, self.budget)
    }

    fn follow(
        &self,
        pairs: &Map,
        source: &Placement,
        sink: &Placement,
        tiles: Tiles,
    ) -> Result<(), Violation> {
        let none = Map::empty(pairs.space().clone());
        let mut state = State { tied: pairs.clone(), jammed: none.clone(), above_band: none };
        for (level, (gap, step)) in gaps(&source.steps, &sink.steps).zip(&source.steps).enumerate()
        {
            if matches!(self.pairs, Pairs::Conflicting { scope } if level < scope) {
                state.tied = gap.select(&state.tied, Equal);
                continue;
            }
            let continues_band =
                matches!(step, Step::Value(_, Some((band, 1..))) if band.permutable);
            if !continues_band {
                if state.tied.is_obviously_empty() && state.jammed.is_obviously_empty() {
                    return Ok(());
                }
                state.above_band = state.tied.clone();
            }
            let is_jam = matches!(annotation(step), Annotation::Jam(_));
            if tiles == Tiles::Ignored
                && !is_jam
                && let Some((first, second)) = untiled(gap)
            {
                self.test_level(&state, Gap::Varying(&first, &second), step)?;
                continue;
            }
            self.test_level(&state, gap, step)?;
            state.jammed = if is_jam {
                state.jammed.union(&gap.select(&state.tied, Less))?
            } else {
                gap.select(&state.jammed, Equal)
            };
            state.tied = gap.select(&state.tied, Equal);
        }
        self.test_rest_of_band(&state, source, sink)?;
        // In lockstep, statements that no node orders run one after the other, in either order.
        if source.domain.tuple() != sink.domain.tuple() {
            self.forbid(Fault::NotJammable, &state.jammed)?;
        }
        match self.pairs {
            Pairs::Dependent => self.forbid_distinct(&state.tied),
            Pairs::Conflicting { .. } => Ok(()),
        }
    }

    /// A member that is constant on both placements can separate them in the middle of a band,
    /// whose further members make claims about the pairs all the same.
    fn test_rest_of_band(
        &self,
        state: &State,
        source: &Placement,
        sink: &Placement,
    ) -> Result<(), Violation> {
        let n_levels = gaps(&source.steps, &sink.steps).count();
        for steps in source.steps.iter().zip(&sink.steps).skip(n_levels) {
            match steps {
                (step @ Step::Value(first, Some((band, 1..))), Step::Value(second, _))
                    if band.permutable =>
                {
                    self.test_band_claims(&state.above_band, Gap::Varying(first, second), step)?;
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn test_level(&self, state: &State, gap: Gap, step: &Step) -> Result<(), Violation> {
        if matches!(gap, Gap::Unordered) {
            return self.forbid(Fault::Unordered, &state.tied.union(&state.jammed)?);
        }
        if self.pairs == Pairs::Dependent {
            self.forbid(Fault::Reversed, &gap.select(&state.tied, Greater))?;
        }
        self.forbid(Fault::NotJammable, &gap.select(&state.jammed, Greater))?;
        if matches!(
            annotation(step),
            Annotation::Independent | Annotation::Parallel | Annotation::Vector { .. }
        ) {
            self.forbid(Fault::NotParallel, &gap.select(&state.tied, Less))?;
            self.forbid(Fault::NotJammable, &gap.select(&state.jammed, Less))?;
        }
        self.test_band_claims(&state.above_band, gap, step)
    }

    fn test_band_claims(&self, pairs: &Map, gap: Gap, step: &Step) -> Result<(), Violation> {
        let Step::Value(_, Some((band, position))) = step else { return Ok(()) };
        if self.tests_permutability && band.permutable {
            self.forbid(Fault::NotPermutable, &gap.select(pairs, Greater))?;
        }
        if band.members[*position].coincident {
            self.forbid(Fault::NotCoincident, &gap.select(pairs, Less))?;
            self.forbid(Fault::NotCoincident, &gap.select(pairs, Greater))?;
        }
        Ok(())
    }

    /// Fails unless each pair is one instance twice.
    pub fn forbid_distinct(&self, tied: &Map) -> Result<(), Violation> {
        if tied.is_obviously_empty() || tied.domain_tuple() != tied.range_tuple() {
            return self.forbid(Fault::Unordered, tied);
        }
        require_subset(
            Fault::Unordered,
            tied,
            &Map::identity(tied.space()),
            self.context,
            self.budget,
        )
    }
}

pub(crate) fn annotation(step: &Step) -> Annotation {
    match step {
        Step::Value(_, Some((band, position))) => band.members[*position].annotation,
        _ => Annotation::Sequential,
    }
}
