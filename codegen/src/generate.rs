//! The entry points of the generator.

use motzkin_presburger::{Budget, Set, UnionMap};
use motzkin_scop::Schedule;

use crate::Result;
use crate::ast::Node;
use crate::hooks::Hooks;
use crate::plan::Plan;
use crate::scan::{Bounds, scan};

/// Code that runs each instance of `schedule` once, in its order, for parameters in `context`.
///
/// Fails if a loop has no lower bound, if a band leaves out a statement that reaches it, if the
/// tree nests deeper than [`MAX_NESTING`](crate::MAX_NESTING), or if the budget is spent.
pub fn generate<'b>(
    schedule: &Schedule,
    context: &Set,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Node> {
    Generator::default().tree(schedule, context, budget)
}

/// A generator with settings.
#[derive(Clone, Copy, Default)]
pub struct Generator<'h> {
    /// What to put at each statement and mark, if not a [`Node::Call`] and a [`Node::Mark`].
    pub hooks: Option<&'h dyn Hooks>,
}

impl Generator<'_> {
    /// Like [`generate`].
    pub fn tree<'b>(
        &self,
        schedule: &Schedule,
        context: &Set,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Node> {
        Budget::with(budget, |budget| {
            scan(&Plan::of_tree(schedule, context, budget)?, self.hooks, Bounds::Short, budget)
        })
    }

    /// Code that runs each instance once for each of its times in `schedule`, in their
    /// lexicographic order. Times in different spaces are not ordered.
    ///
    /// `options` maps times to `separate[d]`, `atomic[d]` or `unroll[d]`, which choose the type of
    /// the loop at depth `d` for those times, or to `separation_class[[d] -> [class]]`, which gives
    /// them a loop of their own.
    pub fn map<'b>(
        &self,
        schedule: &UnionMap,
        context: &Set,
        options: &UnionMap,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Node> {
        Budget::with(budget, |budget| {
            scan(
                &Plan::of_map(schedule, context, options, budget)?,
                self.hooks,
                Bounds::Short,
                budget,
            )
        })
    }
}
