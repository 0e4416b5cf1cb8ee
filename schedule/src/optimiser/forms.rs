//! The forms of a model: as it is, or with copies and splits that open the way to better loops.
//!
//! Each form gets a plan of its own, and the cost model chooses among them.

use alloc::{borrow::Cow, vec::Vec};

use motzkin_deps::Dependences;
use motzkin_presburger::Budget;
use motzkin_scop::{Scop, Threshold};

use super::{
    Effort, Options, Planned, REQUIRED_SHARE, Step, Stop, cost, group::Group, pivots, plan::Plan,
    search::Search, shear, source::Source, speculate, threads,
};

/// The steps that one other form may take. Beyond them it is given up, and the search goes on.
const STEPS_FOR_A_FORM: u64 = 1_000_000;

/// A form with its best plan.
pub(super) struct Form<'a> {
    pub scop: Scop,
    pub dependences: Cow<'a, Dependences>,
    pub plan: Plan,
    pub cost: f64,
    /// What made the form, and the sizes that it needs.
    pub step: Option<Step>,
    pub thresholds: Vec<Threshold>,
}

impl<'a> Form<'a> {
    /// The cheapest form, and the cost of the model's own loops.
    pub(super) fn best(
        scop: Scop,
        dependences: Cow<'a, Dependences>,
        options: &Options,
        budget: &Budget,
    ) -> Planned<(Self, f64)> {
        let source = Source::of(&scop)?;
        let (plain, whole) = Self::planned(scop, &source, dependences, options, budget)?;
        let before = cost::as_compiled(&source.plan(&whole, budget)?, &options.machine);
        if options.effort == Effort::Modest || !options.tile_sizes.is_empty() {
            return Ok((plain, before));
        }
        let mut best: Option<Self> = None;
        for step in [Step::Speculation, Step::PivotCopies, Step::Shearing] {
            let other = |budget: &Budget| match plain.other(step, &source, options, budget) {
                Err(Stop::Unsupported) => Ok(None),
                outcome => outcome,
            };
            let other = budget.attempt(STEPS_FOR_A_FORM, other)?.flatten();
            let least = best.as_ref().unwrap_or(&plain).cost;
            best = other.filter(|it| options.always || it.cost < REQUIRED_SHARE * least).or(best);
        }
        Ok((best.unwrap_or(plain), before))
    }

    fn other(
        &self,
        step: Step,
        source: &Source,
        options: &Options,
        budget: &Budget,
    ) -> Planned<Option<Self>> {
        let for_all_sizes = |scop| (scop, Vec::new());
        let changed = match step {
            Step::Speculation => {
                speculate::speculated(&self.scop, source, budget)?.map(for_all_sizes)
            }
            Step::PivotCopies => {
                pivots::copied(&self.scop, source, &self.dependences, budget)?.map(for_all_sizes)
            }
            _ => shear::sheared(&self.scop, source, budget)?,
        };
        let Some((scop, thresholds)) = changed else { return Ok(None) };
        let dependences = Cow::Owned(Dependences::of(&scop, budget)?);
        let source = Source::of(&scop)?;
        let (form, _) = Self::planned(scop, &source, dependences, options, budget)?;
        Ok(Some(Self { step: Some(step), thresholds, ..form }))
    }

    /// With it comes the group of all its statements.
    fn planned(
        scop: Scop,
        source: &Source,
        dependences: Cow<'a, Dependences>,
        options: &Options,
        budget: &Budget,
    ) -> Planned<(Self, Group)> {
        let whole = Group::whole(&scop, source, &dependences, options, budget)?;
        let mut plan = Search::new(&scop, source, options, budget).best(&whole)?;
        if options.parallel {
            threads::mark_parallel_loops(&mut plan);
        }
        let cost = cost::of(&plan, &[], &options.machine);
        Ok((Self { scop, dependences, plan, cost, step: None, thresholds: Vec::new() }, whole))
    }
}
