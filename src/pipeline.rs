//! The way from a loop program to faster loops: detect, analyse, plan, check, lower, write.

use motzkin_deps::{Dependences, Violation};
use motzkin_ir::{Expr, FunctionId, Program, Replacement, Scalar, Span, Stmt, Variable};
use motzkin_presburger::{Budget, parallel};
use motzkin_schedule::{Effort, Optimised, Options};
use motzkin_scop::{Hints, Region, Rejection, Scop};

use crate::{
    Refusal, Source,
    steering::{Request, Veto, isolate, options_for},
    thrift,
};

/// The steps that one region may take, from its dependences to its code, over all plans.
const STEPS_FOR_A_NEST: u64 = 8_000_000;

/// An optimised file.
#[derive(Debug)]
pub struct Output {
    /// The new source.
    pub text: Vec<u8>,
    /// What became of each nest, in source order.
    pub nests: Vec<Nest>,
}

/// What became of one nest.
#[derive(Debug)]
pub struct Nest {
    /// The function that holds it.
    pub function: FunctionId,
    /// Its text.
    pub span: Span,
    /// The plan that it runs by, or why it is as it was.
    pub outcome: Result<Optimised, Unchanged>,
}

/// Why a nest is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unchanged {
    /// It is no static control part.
    #[error("{}", .0.reason)]
    NotModelled(Rejection),
    /// The user has turned it off, or has made a request that is not well formed.
    #[error(transparent)]
    Vetoed(#[from] Veto),
    /// The cost model expects no gain.
    #[error("no other order of its loops would be faster")]
    NoGain,
    /// Under [`Options::sparing`], it gains by this factor, but is too small a part of the work.
    #[error("a gain of {0:.1} in this part of its function is not worth the longer build")]
    Minor(f64),
    /// The checker refused every plan.
    #[error("its plan failed the check: {0}")]
    CheckFailed(#[from] Violation),
    /// It has spent its budget.
    #[error("it needs more than the {STEPS_FOR_A_NEST} steps that a nest may take")]
    OverBudget,
    /// Its analysis reached another limit.
    #[error(transparent)]
    TooHard(#[from] motzkin_presburger::Error),
    /// Its plan has no loops that are sure to be right.
    #[error(transparent)]
    NoCode(#[from] motzkin_codegen::Error),
    /// The new loops cannot stand at that place in the source.
    #[error("{}", .0.reason)]
    NotWritable(Refusal),
}

impl Unchanged {
    /// The text at fault, if it is less than the whole nest.
    pub fn span(&self) -> Option<Span> {
        match self {
            Self::NotModelled(rejection) => Some(rejection.span),
            Self::NotWritable(refusal) => Some(refusal.span),
            Self::Vetoed(veto) => veto.origin,
            _ => None,
        }
    }
}

/// A checked plan for a region, and its code.
#[derive(Debug)]
pub struct Rewrite {
    /// The plan.
    pub plan: Optimised,
    /// The run-time check and the new loops.
    pub replacement: Replacement,
    /// What was wrong with a bolder plan, if this one takes its place.
    pub dropped: Option<Unchanged>,
}

/// A nest, and what is to be tried on it.
#[derive(Debug)]
pub struct Candidate {
    /// The function that holds it.
    pub function: FunctionId,
    /// Its text.
    pub span: Span,
    /// Its model and its options, or why there is nothing to try.
    pub(crate) work: Result<(Region, Options), Ineligible>,
}

#[derive(Debug)]
pub(crate) enum Ineligible {
    NotModelled(Rejection),
    Vetoed(Veto),
}

impl Candidate {
    /// The model, if there is something to try.
    pub fn region(&self) -> Option<&Region> {
        self.work.as_ref().ok().map(|(region, _)| region)
    }

    /// Runs `step` on the model, if there is something to try.
    pub fn attempt<T>(
        &self,
        step: impl FnOnce(&Region, &Options) -> Result<T, Unchanged>,
    ) -> Result<T, Unchanged> {
        match &self.work {
            Ok((region, options)) => step(region, options),
            Err(Ineligible::NotModelled(rejection)) => {
                Err(Unchanged::NotModelled(rejection.clone()))
            }
            Err(Ineligible::Vetoed(veto)) => Err(veto.clone().into()),
        }
    }

    /// Whether `why` finds fault with what the user asked for.
    pub(crate) fn is_refusal(&self, why: &Unchanged) -> bool {
        match (why, &self.work) {
            (Unchanged::Vetoed(veto), _) => veto.fault.is_some(),
            (Unchanged::CheckFailed(Violation::Found(..)), Ok((_, options))) => {
                !options.tile_sizes.is_empty()
            }
            _ => false,
        }
    }
}

/// The file with every nest rewritten that gains by it.
pub fn optimise(source: &impl Source, options: &Options) -> Output {
    let (splices, nests) =
        attempt_all(source.program(), &candidates(source, options), |region, options| {
            splice(source, region, options)
        });
    Output { text: source.write(&splices), nests }
}

/// The new code that `step` makes of the candidates, and what became of each.
pub(crate) fn attempt_all<T: Send>(
    program: &Program,
    candidates: &[Candidate],
    step: impl Fn(&Region, &Options) -> Result<(Optimised, T), Unchanged> + Sync + Send,
) -> (Vec<T>, Vec<Nest>) {
    let outcomes = attempt_each(program, candidates, step, |it| &it.0);
    let (mut splices, mut nests) = (Vec::new(), Vec::new());
    for (&Candidate { function, span, .. }, outcome) in candidates.iter().zip(outcomes) {
        let outcome = outcome.map(|(plan, splice)| {
            splices.push(splice);
            plan
        });
        nests.push(Nest { function, span, outcome });
    }
    (splices, nests)
}

/// What `step` makes of each candidate, unless its `plan` is not worth the compiler's time.
pub(crate) fn attempt_each<T: Send>(
    program: &Program,
    candidates: &[Candidate],
    step: impl Fn(&Region, &Options) -> Result<T, Unchanged> + Sync + Send,
    plan: fn(&T) -> &Optimised,
) -> Vec<Result<T, Unchanged>> {
    let mut outcomes = each(candidates, |nest| nest.attempt(&step));
    let gain = |outcome: &Result<T, _>| Some(plan(outcome.as_ref().ok()?).estimated_gain);
    let gains: Vec<_> = outcomes.iter().map(gain).collect();
    for at in thrift::minor(program, candidates, &gains) {
        outcomes[at] = Err(Unchanged::Minor(gains[at].unwrap_or(1.0)));
    }
    outcomes
}

/// The plan for one region of a file, and the text that takes its place.
pub fn splice<S: Source>(
    source: &S,
    region: &Region,
    options: &Options,
) -> Result<(Optimised, S::Splice), Unchanged> {
    let Rewrite { plan, replacement, .. } = rewrite(region, options)?;
    Ok((plan, source.render(&replacement).map_err(Unchanged::NotWritable)?))
}

/// The nests of the main file in source order, each with `options` as the user's requests amend them.
pub fn candidates(source: &impl Source, options: &Options) -> Vec<Candidate> {
    candidates_in(source.program(), &source.requests(), options)
}

pub(crate) fn candidates_in(
    program: &Program,
    requests: &[Request],
    options: &Options,
) -> Vec<Candidate> {
    let candidate = |(function, found): (FunctionId, Result<Region, Rejection>)| {
        let span = found.as_ref().map_or_else(|rejection| rejection.nest, |it| it.scop.span);
        let options = options_for(span, requests, options).map_err(Ineligible::Vetoed);
        let work =
            options.and_then(|options| Ok((found.map_err(Ineligible::NotModelled)?, options)));
        Candidate { function, span, work }
    };
    // A request may be for a single loop.
    let least_depth = if requests.is_empty() { thrift::least_depth(options) } else { 1 };
    regions_from_depth(&isolate(program, requests), least_depth)
        .into_iter()
        .map(candidate)
        .collect()
}

/// The regions of the main file that can be modelled, and the nests that cannot, in source order.
pub fn find_regions(program: &Program) -> Vec<(FunctionId, Result<Region, Rejection>)> {
    regions_from_depth(program, 1)
}

fn regions_from_depth(
    program: &Program,
    least_depth: usize,
) -> Vec<(FunctionId, Result<Region, Rejection>)> {
    let own = program.functions.iter_enumerated().filter(|(_, function)| function.span.file == 0);
    let functions: Vec<FunctionId> = own.map(|(id, _)| id).collect();
    let found = each(&functions, |&id| {
        motzkin_scop::detect(program, id, least_depth, None)
            .into_iter()
            .map(|found| (id, found))
            .collect::<Vec<_>>()
    });
    found.into_iter().flatten().collect()
}

/// Faster code for the region. A plan that fails is dropped for a more modest one.
pub fn rewrite(region: &Region, options: &Options) -> Result<Rewrite, Unchanged> {
    if thrift::depth(&region.scop) < thrift::least_depth(options) {
        return Err(Unchanged::NoGain);
    }
    let whole = &Budget::steps(STEPS_FOR_A_NEST);
    let analyse = |budget: &Budget| -> Result<_, Unchanged> {
        let scop = region.scop.prepared(budget)?;
        let dependences = Dependences::of(&scop, budget)?;
        Ok((scop, dependences))
    };
    let (scop, dependences) =
        whole.attempt(STEPS_FOR_A_NEST, analyse)?.ok_or(Unchanged::OverBudget)?;
    let attempt = |options: &Options, n_steps| {
        let rewrite = whole.attempt(n_steps, |budget| -> Result<_, Unchanged> {
            let plan = motzkin_schedule::optimise(&scop, &dependences, options, budget)?;
            let plan = plan.ok_or(Unchanged::NoGain)?;
            motzkin_deps::check(&scop, &dependences, &plan.scop, budget)?;
            let replacement = lower(region, &plan.scop, &plan.hints, budget)?;
            Ok(Rewrite { plan, replacement, dropped: None })
        });
        rewrite?.ok_or(Unchanged::OverBudget)
    };
    let modest = Options { effort: Effort::Modest, ..options.clone() };
    if options.effort == Effort::Modest {
        return attempt(&modest, whole.remaining());
    }
    attempt(options, whole.remaining() / 4 * 3).or_else(|first| match first {
        Unchanged::NoGain => Err(first),
        _ => match attempt(&modest, whole.remaining()) {
            Ok(modest) => Ok(Rewrite { dropped: Some(first), ..modest }),
            Err(_) => Err(first),
        },
    })
}

/// The code of `scop`, a checked transformation of the region's model, behind the run-time check.
pub fn lower(
    region: &Region,
    scop: &Scop,
    hints: &Hints,
    budget: &Budget,
) -> motzkin_codegen::Result<Replacement> {
    let mut variables = scop.variables.clone();
    let done = variables.push(Variable::register("done", Scalar::Bool));
    let mut finish = region.epilogue.clone();
    finish.push(Stmt::set(done, Expr::truth(true)));
    let loops = motzkin_codegen::lower(scop, hints, &mut variables, finish, budget)?;
    let checked = motzkin_codegen::check::sizes_first(region, &hints.transformed, &mut variables);
    let body = motzkin_codegen::check::guard(&checked, &mut variables, loops)?;
    let Region { function, fragments, inlined, .. } = region;
    Ok(Replacement {
        function: *function,
        fragments: fragments.clone(),
        inlined: inlined.clone(),
        variables,
        done,
        vector_bytes: hints.vector_bytes,
        body,
    })
}

/// Runs tasks that keep budgets of their own, on all threads.
pub(crate) fn each<T: Sync, R: Send>(items: &[T], task: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    let results = parallel::map_known(true, items, &Budget::unlimited(), |item, _| {
        Ok::<_, motzkin_presburger::Error>(task(item))
    });
    results.expect("an unlimited budget is never spent")
}
