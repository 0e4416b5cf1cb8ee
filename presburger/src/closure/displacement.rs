//! A superset of the closure from the displacements `y − x` that sums of steps can have.
//!
//! A *run* is a set of points `[f, k]` that holds every displacement `f` of `k ≥ 1` steps from some
//! disjuncts. Runs add, since displacements commute. A path starts in the domain and ends in the
//! range, which gives the superset `T`.
//!
//! If `T ⊆ R ∪ R·T`, every pair of `T` is a step, or a step to a pair of `T` with the same end. So
//! `T` is exact if that descent must stop: if each displacement has a longest run, or if `T` has no
//! cycle and the domain is finite.

use alloc::vec::Vec;

use crate::conjunction::{Conjunction, Part, Placement};
use crate::polytope::recession_cone;
use crate::row::Row;
use crate::{Budget, Dim, Int, Map, MultiAff, Optimum, Result, Set, Space, Tuple};

/// The most sets of varying steps that are summed one by one. Each doubles the disjuncts.
const MAX_VARYING: usize = 5;

/// A superset of the closure of `steps`.
pub(super) struct Estimate<'a> {
    steps: &'a Map,
    runs: Set,
    domain: Set,
    pub paths: Map,
}

impl<'a> Estimate<'a> {
    pub fn of(steps: &'a Map, budget: &Budget) -> Result<Self> {
        let runs = runs(&steps.deltas()?.flatten().detect_equalities(budget)?, budget)?;
        let moves = translations(&runs.project_out(Dim::Out(steps.space.n_in()), 1))?;
        let (domain, range) = (steps.domain().coalesce(budget)?, steps.range().coalesce(budget)?);
        super::charge_composition(
            moves.n_disjuncts() * domain.n_disjuncts(),
            range.n_disjuncts(),
            budget,
        )?;
        let paths = moves.with_space(steps.space.clone())?.intersect_domain(&domain)?;
        let paths = paths.intersect_range(&range)?.remove_empty_disjuncts(budget)?;
        Ok(Self { steps, runs, domain, paths })
    }

    /// Whether the induction shows that a path connects every pair of the estimate.
    pub fn is_provably_exact(&self, budget: &Budget) -> Result<bool> {
        if !self.descent_stops(budget)? {
            return Ok(false);
        }
        super::charge_composition(self.steps.n_disjuncts(), self.paths.n_disjuncts(), budget)?;
        let unrolled = self.steps.union(&self.steps.apply_range(&self.paths)?)?;
        self.paths.is_subset(&unrolled, budget)
    }

    fn descent_stops(&self, budget: &Budget) -> Result<bool> {
        let length = self.runs.space.n_vars() - 1;
        for part in &self.runs.parts {
            let mut cone = recession_cone(part, 0..length, budget)?;
            if cone.maximum(&Row::unit(length), budget)? == Optimum::Unbounded {
                return Ok(self.paths.is_disjoint(&Map::identity(&self.paths.space), budget)?
                    && self.domain.is_bounded(budget)?);
            }
        }
        Ok(true)
    }
}

/// The runs of one or more steps from `deltas`.
fn runs(deltas: &Set, budget: &Budget) -> Result<Set> {
    let (n_params, length) = (deltas.space.n_params(), deltas.space.n_vars());
    let space = deltas.space.set_space(Tuple::anonymous(deltas.n_dims() + 1));
    let (mut constant, mut varying) = (Vec::new(), deltas.with_parts(Default::default()));
    for part in &deltas.parts {
        match (n_params..length).map(|column| part.fixed_value(column)).collect() {
            Some(step) if constant.contains(&step) => {}
            Some(step) => constant.push(step),
            None => varying.parts.push(part.clone()),
        }
    }
    varying = varying.coalesce(budget)?;
    if varying.n_disjuncts() > MAX_VARYING {
        varying = varying.remove_divs(budget)?.simple_hull(budget)?.into();
    }
    let mut all = Set::from_conjunction(space.clone(), constant_runs(&constant, &space));
    for part in &varying.parts {
        let own = Set::from_conjunction(space.clone(), varying_runs(part, n_params, budget)?);
        super::charge_composition(all.n_disjuncts(), 1, budget)?;
        all = all.apply(&translations(&own)?)?.union(&all)?.union(&own)?.coalesce(budget)?;
    }
    Ok(all)
}

/// `[Σ kᵢ·stepᵢ, Σ kᵢ]` for all `kᵢ ≥ 0` that are not all zero.
fn constant_runs(steps: &[Vec<Int>], space: &Space) -> Option<Conjunction> {
    let (first, length) = (space.n_params(), space.n_vars() - 1);
    let mut runs = Conjunction::universe(space.n_vars());
    runs.equalities = (first..=length).map(Row::unit).collect();
    runs.inequalities.push(Row::unit(length).plus_constant(&Int::MINUS_ONE));
    for step in steps {
        let count = runs.add_local();
        runs.inequalities.push(Row::unit(count));
        for (total, distance) in runs.equalities.iter_mut().zip(step.iter().chain([&Int::ONE])) {
            total.set(count, &-distance);
        }
    }
    runs.simplified()
}

/// The runs of steps from the conjunction `deltas`.
///
/// Summing a constraint `a·δ + β ≥ 0` over `k` steps gives `a·f + k·β ≥ 0`, where `β` depends on the
/// parameters alone. That is affine if `β` is a constant. If not, and `β ≤ m` throughout, it implies
/// `a·f + β + (k − 1)·m ≥ 0`. The constraints with the parameters eliminated are summed too.
fn varying_runs(deltas: &Part, n_params: usize, budget: &Budget) -> Result<Option<Conjunction>> {
    let length = deltas.n_vars;
    let mut runs = Placement::identity(length).apply(deltas, length + 1);
    let is_summed = deltas.dependent_locals(&deltas.definitions(), n_params..length);
    let varies = |column: usize| match column.checked_sub(length + 1) {
        Some(local) => is_summed[local],
        None => column >= n_params,
    };
    let (before, mut rows) = (runs.clone(), Vec::new());
    let mut has_lost_a_row = false;
    for row in before.half_spaces() {
        let fixed = Row::from_terms(row.terms().filter(|term| !varies(term.0)), row.constant());
        if !row.columns().any(varies) {
            rows.push(row);
        } else if fixed.is_constant() {
            rows.push(per_step(row, length, &fixed.constant()));
        } else {
            has_lost_a_row = true;
            if let Optimum::Bounded(least) = before.clone().into_minimum(fixed.negated(), budget)? {
                rows.push(per_step(row, length, &-least));
            }
        }
    }
    (runs.equalities, runs.inequalities) = (Vec::new(), rows);
    runs.inequalities.push(Row::unit(length).plus_constant(&Int::MINUS_ONE));
    if has_lost_a_row {
        let hidden = Placement::of_blocks(&[(n_params, length), (length - n_params, n_params)]);
        let shadow = hidden.apply(deltas, length).without_locals(budget)?;
        let rows = shadow.iter().flat_map(Conjunction::half_spaces);
        runs.inequalities.extend(rows.map(|row| per_step(row.clone(), length, &row.constant())));
    }
    Ok(runs.simplified())
}

/// `row + (k − 1)·gain`, where `k` is the column `length`.
fn per_step(mut row: Row, length: usize, gain: &Int) -> Row {
    row.set(length, gain);
    row.plus_constant(&-gain)
}

/// `x -> x + f` for all `f` in `displacements`.
fn translations(displacements: &Set) -> Result<Map> {
    let space = displacements.space.map_from_set();
    let difference = MultiAff::range_map(&space).sub(&MultiAff::domain_map(&space))?;
    displacements.preimage_multi_aff(&difference)?.unwrap()
}
