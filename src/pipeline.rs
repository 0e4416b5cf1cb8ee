//! The way from a loop program to faster loops: detect, analyse, plan, check, lower, write.

use motzkin_deps::{Dependences, Violation};
use motzkin_ir::{Expr, FunctionId, Program, Replacement, Scalar, Span, Stmt, Variable};
use motzkin_presburger::{Budget, parallel};
use motzkin_schedule::{Effort, Optimised, Options};
use motzkin_scop::{Hints, Region, Rejection, Scop};

use crate::{Refusal, Source};

/// The steps that the dependences of one region may take, and then each plan with its check and
/// code. That is one or two seconds, and over ten times what any of the bundled kernels needs.
const STEPS_FOR_A_NEST: u64 = 4_000_000;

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
    /// The cost model expects no gain.
    #[error("no other order of its loops would be faster")]
    NoGain,
    /// The checker refused every plan.
    #[error("its plan failed the check: {0}")]
    CheckFailed(#[from] Violation),
    /// Its analysis reached a limit.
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

/// The file with every nest rewritten that gains by it.
pub fn optimise(source: &impl Source, options: &Options) -> Output {
    let outcomes = each(&find_regions(source.program()), |(function, found)| {
        let (span, outcome) = match found {
            Ok(region) => (region.scop.span, splice(source, region, options)),
            Err(rejection) => (rejection.nest, Err(Unchanged::NotModelled(rejection.clone()))),
        };
        (*function, span, outcome)
    });
    let (mut splices, mut nests) = (Vec::new(), Vec::new());
    for (function, span, outcome) in outcomes {
        let outcome = outcome.map(|(plan, splice)| {
            splices.push(splice);
            plan
        });
        nests.push(Nest { function, span, outcome });
    }
    Output { text: source.write(&splices), nests }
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

/// The regions of the main file that can be modelled, and the nests that cannot, in source order.
pub fn find_regions(program: &Program) -> Vec<(FunctionId, Result<Region, Rejection>)> {
    let own = program.functions.iter_enumerated().filter(|(_, function)| function.span.file == 0);
    let functions: Vec<FunctionId> = own.map(|(id, _)| id).collect();
    let found = each(&functions, |&id| {
        motzkin_scop::detect(program, id, None)
            .into_iter()
            .map(|found| (id, found))
            .collect::<Vec<_>>()
    });
    found.into_iter().flatten().collect()
}

/// Faster code for the region. A plan that fails is dropped for a more modest one.
pub fn rewrite(region: &Region, options: &Options) -> Result<Rewrite, Unchanged> {
    let dependences = Dependences::of(&region.scop, &Budget::steps(STEPS_FOR_A_NEST))?;
    let attempt = |options: &Options| {
        let budget = &Budget::steps(STEPS_FOR_A_NEST);
        let plan = motzkin_schedule::optimise(&region.scop, &dependences, options, budget)?;
        let plan = plan.ok_or(Unchanged::NoGain)?;
        motzkin_deps::check(&region.scop, &dependences, &plan.scop, budget)?;
        let replacement = lower(region, &plan.scop, &plan.hints, budget)?;
        Ok(Rewrite { plan, replacement, dropped: None })
    };
    attempt(options).or_else(|first| match first {
        Unchanged::NoGain => Err(first),
        _ if options.effort == Effort::Modest => Err(first),
        _ => match attempt(&Options { effort: Effort::Modest, ..options.clone() }) {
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
    let body = motzkin_codegen::check::guard(region, &mut variables, loops)?;
    let Region { function, fragments, inlined, .. } = region;
    Ok(Replacement {
        function: *function,
        fragments: fragments.clone(),
        inlined: inlined.clone(),
        variables,
        done,
        body,
    })
}

/// Runs tasks that keep budgets of their own, on all threads.
pub(crate) fn each<T: Sync, R: Send>(items: &[T], task: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    let results = parallel::map(items, &Budget::unlimited(), |item, _| {
        Ok::<_, motzkin_presburger::Error>(task(item))
    });
    results.expect("an unlimited budget is never spent")
}
