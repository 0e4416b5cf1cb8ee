//! Questions about the loops of a schedule: what they carry, and over what distances.

use alloc::vec::Vec;
use core::{cmp::Ordering, fmt};

use motzkin_presburger::{Aff, Budget, Dim, Int, Map, Result, Set, Space, Tuple, UnionMap};
use motzkin_scop::tree::{Band, Placement, Step, Timeline};

use crate::{
    Witness,
    legality::placed,
    order::{Gap, gaps},
};

/// A pair of instances that a member of a band carries: they depend on each other, agree in all
/// outer members and differ in this one. With `None`, the loop is parallel.
///
/// `band` must be borrowed from the tree of the timeline.
pub fn carried_pair<'b>(
    timeline: &Timeline,
    dependences: &UnionMap,
    band: &Band,
    member: usize,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Option<Witness>> {
    let is_loop = |step: &Step| match step {
        Step::Value(_, Some((own, position))) => core::ptr::eq(*own, band) && *position == member,
        _ => false,
    };
    let everywhere = Set::universe(Space::unit());
    Budget::with(budget, |budget| {
        for relation in dependences {
            for (pairs, source, sink) in placed(timeline, relation)? {
                let Some(level) = source.steps.iter().position(is_loop) else { continue };
                let carried = carried_at(level, pairs, gaps(&source.steps, &sink.steps))?;
                if let Some(witness) = Witness::find(&carried, &everywhere, budget)? {
                    return Ok(Some(witness));
                }
            }
        }
        Ok(None)
    })
}

/// The pairs that `level` is the first to tell apart.
fn carried_at<'a>(
    level: usize,
    pairs: Map,
    mut gaps: impl Iterator<Item = Gap<'a>>,
) -> Result<Map> {
    let tied =
        gaps.by_ref().take(level).fold(pairs, |tied, gap| gap.select(&tied, Ordering::Equal));
    match gaps.next() {
        Some(gap) => gap.select(&tied, Ordering::Less).union(&gap.select(&tied, Ordering::Greater)),
        None => Ok(Map::empty(tied.space().clone())),
    }
}

/// The range of a dependence's distances in one loop, over all parameter values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distance {
    /// The least distance, unless there is no bound.
    pub min: Option<Int>,
    /// The greatest distance, unless there is no bound.
    pub max: Option<Int>,
}

impl Distance {
    /// The entry of a classical direction vector: `<` if the source is always in an earlier
    /// iteration, and likewise `<=`, `=`, `>=`, `>`, or else `*`.
    pub fn direction(&self) -> &'static str {
        match (self.min.as_ref().map(Int::signum), self.max.as_ref().map(Int::signum)) {
            (Some(1), _) => "<",
            (Some(0), Some(0)) => "=",
            (Some(0), _) => "<=",
            (_, Some(0)) => ">=",
            (_, Some(-1)) => ">",
            _ => "*",
        }
    }
}

/// The distance if it is constant, and else the direction.
impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.min {
            Some(distance) if self.min == self.max => write!(f, "{distance}"),
            _ => f.write_str(self.direction()),
        }
    }
}

/// The set of a dependence's distance vectors, in the loops that surround both ends of all its
/// pairs. In a schedule map, a constant dimension is not a loop.
pub fn distance_vectors(timeline: &Timeline, dependence: &Map) -> Result<Set> {
    let parts = placed(timeline, dependence)?;
    let n_loops =
        parts.iter().map(|(_, source, sink)| common_loops(source, sink).0.len()).min().unwrap_or(0);
    let space = dependence.space().set_space(Tuple::anonymous(n_loops));
    parts.iter().try_fold(Set::empty(space), |all, (pairs, source, sink)| {
        let (from, to) = common_loops(source, sink);
        let times = pairs.apply_domain(&source.graph(from[..n_loops].to_vec())?)?;
        all.union(&times.apply_range(&sink.graph(to[..n_loops].to_vec())?)?.deltas()?)
    })
}

/// The range of each entry of [`distance_vectors`]; `None` if the dependence has no pair.
pub fn distances<'b>(
    timeline: &Timeline,
    dependence: &Map,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Option<Vec<Distance>>> {
    let vectors = distance_vectors(timeline, dependence)?;
    Budget::with(budget, |budget| {
        if vectors.is_empty(budget)? {
            return Ok(None);
        }
        let range = |dim| {
            let min = vectors.dim_min_val(Dim::Out(dim), budget)?.bounded();
            let max = vectors.dim_max_val(Dim::Out(dim), budget)?.bounded();
            Ok(Distance { min, max })
        };
        (0..vectors.n_dims()).map(range).collect::<Result<_>>().map(Some)
    })
}

fn common_loops(source: &Placement, sink: &Placement) -> (Vec<Aff>, Vec<Aff>) {
    let loop_values = |gap| {
        if let Gap::Varying(from, to) = gap { Some((from.clone(), to.clone())) } else { None }
    };
    gaps(&source.steps, &sink.steps).filter_map(loop_values).unzip()
}
