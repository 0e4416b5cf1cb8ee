//! Transitive closures and powers.
//!
//! The closure `R⁺ = R ∪ R² ∪ …` of a Presburger relation need not be one, so the result is a
//! superset that says whether it is exact. The methods are those of Kelly, Pugh, Rosser and
//! Shpeisman, *Transitive closure of infinite graphs and its applications* (1996), and of
//! Verdoolaege, Cohen and Beletska, *Transitive closures of affine integer tuple relations and
//! their overapproximations* (2011). In order of cost:
//!
//! 1. a translation on a convex domain has a closed form (`translation`);
//! 2. sums of steps give a superset, which an induction may prove exact (`displacement`);
//! 3. the relation may fall into simpler ones, whose closures combine exactly (`decomposition`).

mod decomposition;
mod displacement;
mod graph;
mod translation;

use alloc::vec::Vec;

use crate::{BasicMap, Budget, Error, Int, Map, Result, Space, Tuple, UnionMap};
use displacement::Estimate;
use graph::Graph;

/// How often a relation is taken apart within its own parts.
const MAX_DEPTH: usize = 3;

/// The steps that one attempt to prove or to reach exactness may take.
const ATTEMPT_STEPS: u64 = 3_000_000;

/// A superset of a transitive closure, or of the powers of a relation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure<T> {
    /// Holds every pair that a path connects.
    pub map: T,
    /// Whether `map` is proved to hold no other pair.
    pub is_exact: bool,
}

impl Map {
    /// The pairs that a path of one or more steps connects, or a superset of them. Both tuples
    /// must be the same.
    ///
    /// ```
    /// use motzkin_presburger::Map;
    ///
    /// let next: Map = "[n] -> { [i] -> [i + 1] : 0 <= i < n }".parse()?;
    /// let later = next.transitive_closure(None)?;
    /// assert!(later.is_exact);
    /// assert!(later.map.is_equal(&"[n] -> { [i] -> [j] : 0 <= i < j <= n }".parse()?, None)?);
    ///
    /// let doubling: Map = "{ [i] -> [2i] : i > 0 }".parse()?;
    /// assert!(!doubling.transitive_closure(None)?.is_exact);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn transitive_closure<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Closure<Self>> {
        self.require_one_tuple()?;
        Budget::with(budget, |budget| close(self, MAX_DEPTH, budget))
    }

    /// `[k] -> [a -> b]` where a path of `k ≥ 1` steps leads from `a` to `b`, or a superset of that.
    ///
    /// ```
    /// use motzkin_presburger::Map;
    ///
    /// let powers = "{ [i] -> [i + 2] }".parse::<Map>()?.power(None)?;
    /// assert!(powers.is_exact);
    /// assert!(powers.map.is_equal(&"{ [k] -> [[i] -> [i + 2k]] : k > 0 }".parse()?, None)?);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn power<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Closure<Self>> {
        self.require_one_tuple()?;
        let Closure { map, is_exact } = counted(self).transitive_closure(budget)?;
        Ok(Closure { map: by_length(&map), is_exact })
    }

    /// The composition of `exponent` copies of the map, or of its inverse if that is negative. With
    /// none, it is the identity on the whole space.
    pub fn fixed_power<'b>(
        &self,
        exponent: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let exponent = exponent.into();
        if exponent.abs().is_one() {
            return Ok(if exponent.is_one() { self.clone() } else { self.reverse() });
        }
        self.require_one_tuple()?;
        let power = UnionMap::from(self.clone()).fixed_power(&exponent, budget)?;
        Ok(if exponent.is_zero() {
            Self::identity(&self.space)
        } else {
            power.extract(&self.space)
        })
    }

    fn require_one_tuple(&self) -> Result<()> {
        if self.space.input == self.space.output {
            Ok(())
        } else {
            Err(Error::mismatch(&self.space.domain(), &self.space.range()))
        }
    }
}

impl UnionMap {
    /// [`Map::transitive_closure`], along paths through all spaces.
    pub fn transitive_closure<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Closure<Self>> {
        Budget::with(budget, |budget| {
            let close = |cycle: &Map| close(cycle, MAX_DEPTH, budget);
            let mut graph = Graph::default();
            for member in self {
                graph.add(member.domain_tuple(), member.range_tuple(), member.clone());
            }
            let Closure { map: edges, is_exact } = graph.closed(close, budget)?;
            Ok(Closure { map: Self::from_members(self.space(), edges), is_exact })
        })
    }

    /// [`Map::power`], along paths through all spaces.
    pub fn power<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Closure<Self>> {
        let Closure { map, is_exact } = self.map(counted).transitive_closure(budget)?;
        Ok(Closure { map: map.map(by_length), is_exact })
    }

    /// The composition of `exponent` copies of the union, or of its inverse if that is negative.
    /// With none, it is the identity on the spaces of its domain and range.
    pub fn fixed_power<'b>(
        &self,
        exponent: impl Into<Int>,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Self> {
        let exponent: Int = exponent.into();
        if exponent.is_zero() {
            return Ok(self.domain().union(&self.range())?.universe().identity());
        }
        let base = if exponent.is_negative() { self.reverse() } else { self.clone() };
        let bits = exponent.abs().to_big();
        Budget::with(budget, |budget| {
            let compose = |first: &Self, second: &Self| {
                // Squaring may double the length of the coefficients.
                let rows = first.iter().flat_map(|map| &map.parts).flat_map(|part| part.rows());
                budget.charge_rows(rows.map(|row| row.steps()).sum())?;
                charge_composition(first.n_disjuncts(), second.n_disjuncts(), budget)?;
                first.apply_range(second)?.coalesce(budget)
            };
            (0..bits.bits() - 1).rev().try_fold(base.clone(), |half, position| {
                let even = compose(&half, &half)?;
                if bits.bit(position) { compose(&even, &base) } else { Ok(even) }
            })
        })
    }
}

/// Pays in advance for composing two unions of disjuncts, so that a huge product is never built.
fn charge_composition(n_first: usize, n_second: usize, budget: &Budget) -> Result<()> {
    const STEPS_PER_PAIR: usize = 256;
    budget.charge_rows(n_first.saturating_mul(n_second).saturating_mul(STEPS_PER_PAIR))
}

/// `first` and then `second`, in few disjuncts.
fn compose(first: &Map, second: &Map, budget: &Budget) -> Result<Map> {
    charge_composition(first.n_disjuncts(), second.n_disjuncts(), budget)?;
    first.apply_range(second)?.coalesce(budget)
}

/// The closure of `steps`, which may be taken apart `depth` times.
fn close(steps: &Map, depth: usize, budget: &Budget) -> Result<Closure<Map>> {
    let exact = |map| Ok(Closure { map, is_exact: true });
    if let Some(closure) = translation::closure(steps) {
        return exact(closure);
    }
    let steps = steps.coalesce(budget)?.detect_equalities(budget)?;
    if let Some(closure) = translation::closure(&steps) {
        return exact(closure);
    }
    let estimate = Estimate::of(&steps, budget)?;
    if budget.attempt(ATTEMPT_STEPS, |budget| estimate.is_provably_exact(budget))? == Some(true) {
        return exact(estimate.paths.coalesce(budget)?);
    }
    for method in decomposition::METHODS.iter().filter(|_| depth > 0) {
        let outcome = budget.attempt(ATTEMPT_STEPS, |budget| method(&steps, depth - 1, budget))?;
        if let Some(closure) = outcome.flatten() {
            return exact(closure);
        }
    }
    Ok(Closure { map: estimate.paths.coalesce(budget)?, is_exact: false })
}

/// `[a -> [c]] -> [b -> [c + 1]]` for `a -> b`: the same steps with a counter, and so no cycles.
fn counted(steps: &Map) -> Map {
    steps.product(&on_counter(Tuple::anonymous(1), [-1, 1, -1]))
}

/// `[k] -> [a -> b]` for `[a -> [c]] -> [b -> [c + k]]`.
fn by_length(paths: &Map) -> Map {
    let counters = Tuple::pair(Tuple::anonymous(1), Tuple::anonymous(1));
    let length = on_counter(counters, [1, -1, 1, 0]);
    let lengths = paths.zip().and_then(|zipped| zipped.apply_range(&length));
    lengths.expect("both sides carry a counter").reverse()
}

/// The map from `input` to one dimension on which the row `equality` is zero.
fn on_counter<const N: usize>(input: Tuple, equality: [i64; N]) -> Map {
    let space = Space::unit().map_space(input, Tuple::anonymous(1));
    let row: Vec<Int> = equality.map(Int::from).into();
    BasicMap::from_rows(space, 0, &[row], &[]).into()
}
