//! Holds replacements against the function that they are of.

use motzkin_ir::{
    Expr, Function, FunctionId, Place, Program, Replacement, Scalar, Stmt, StmtKind,
    interpret::{Fault, Problem, Value},
};
use motzkin_module::statements;

use super::{
    Difference, Doubt, Mismatch, Tally, Trials,
    call::Call,
    world::{COUNTER_ADDRESS, Unequal, World},
};

/// Sizes start from here: two whole tiny tiles and a part of one, after a margin.
pub(super) const FIRST_SCALE: u64 = 27;

/// How many times the source's allowance of steps the new code may take.
const SLACK: u64 = 100;

/// By how much, relative to 1 or to itself, a regrouped sum may differ: in `f32` and in `f64`.
const TOLERANCES: [f64; 2] = [1e-4, 1e-10];

/// The result of a call, or why it has none.
type Ending = Result<Option<Value>, Fault>;

/// A call in which the source ends or panics: the memory that it leaves, and its result.
type Run = (Call, World, Ending);

/// How the new code rounds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rounding {
    /// As the source does.
    Same,
    /// Otherwise. Later arithmetic can magnify that without bound, so values beyond the tolerance
    /// count only if more than a quarter of the calls that run the new loops have them.
    Regrouped,
}

/// Calls the function with and without the replacements, which share no fragment.
pub fn compare(
    program: &Program,
    function: FunctionId,
    replacements: &[Replacement],
    trials: &Trials,
) -> Result<Tally, Doubt> {
    compare_each(program, function, &[(replacements, Rounding::Same)], trials).remove(0)
}

/// Like [`compare`], for several versions of the function. The source runs once for all of them.
pub(super) fn compare_each(
    program: &Program,
    function: FunctionId,
    versions: &[(&[Replacement], Rounding)],
    trials: &Trials,
) -> Vec<Result<Tally, Doubt>> {
    let begin = |&(replacements, rounding)| Ok(Comparison::new(program, replacements, rounding));
    let mut comparisons: Vec<Result<Comparison, Doubt>> = versions.iter().map(begin).collect();
    let (mut scale, mut first_fault) = (FIRST_SCALE, None);
    for number in 0..trials.n_calls {
        if comparisons.iter().all(Result::is_err) {
            break;
        }
        let run = fit(program, function, number, trials, &mut scale);
        if let Err(fault) | Ok((_, _, Err(fault))) = &run {
            first_fault.get_or_insert_with(|| fault.clone());
        }
        let Ok(run) = run else { continue };
        for state in &mut comparisons {
            if let Ok(comparison) = state
                && let Err(doubt) = comparison.add(&program.functions[function], &run, trials)
            {
                *state = Err(doubt);
            }
        }
    }
    comparisons.into_iter().map(|state| state?.verdict(first_fault.as_ref())).collect()
}

/// What the calls so far show of one version.
struct Comparison {
    optimised: Program,
    /// Zero unless sums are regrouped.
    tolerance: f64,
    tally: Tally,
    /// The calls that differ in rounding, by more than the tolerance.
    beyond_tolerance: Vec<Doubt>,
    /// The calls that run new loops, and agree.
    n_agreeing: usize,
}

impl Comparison {
    fn new(program: &Program, replacements: &[Replacement], rounding: Rounding) -> Self {
        let counting: Vec<Replacement> = replacements.iter().enumerate().map(counting).collect();
        Self {
            optimised: program.with_replacements(&counting),
            tolerance: match rounding {
                Rounding::Same => 0.0,
                Rounding::Regrouped => TOLERANCES[usize::from(!has_single_precision(program))],
            },
            tally: Tally { n_new: vec![0; replacements.len()], ..Tally::default() },
            beyond_tolerance: Vec::new(),
            n_agreeing: 0,
        }
    }

    /// Repeats a run of the source with the new code. Fails if that is surely wrong.
    fn add(&mut self, source: &Function, run: &Run, trials: &Trials) -> Result<(), Doubt> {
        let (call, expected, ending) = run;
        let doubt = |difference| {
            Doubt::Mismatch(Mismatch { call: call.description.clone(), difference }.into())
        };
        let mut found = expected.rewound();
        let outcome = call.run(&self.optimised, &mut found, trials.max_steps.saturating_mul(SLACK));
        let (result, outcome) = match (ending, outcome) {
            (Err(_), Ok(_)) => return Err(doubt(Difference::NoPanic)),
            // Both panic, and must have made the same stores.
            (Err(_), Err(Fault { problem: Problem::Panic, .. })) => (None, Ok(None)),
            // With one size far above the others, skewed loops may idle for long. That shows no
            // wrong result, and loops that do not end show in the other calls.
            (_, Err(Fault { problem: Problem::TooManySteps, .. })) if call.has_long_size() => {
                return Ok(());
            }
            (_, outcome) => (ending.clone().ok().flatten(), outcome),
        };
        match difference(source, (expected, result), (&found, outcome), self.tolerance) {
            Some(rounding @ Difference::Value { expected: Some(_), found: Some(_), .. })
                if self.tolerance > 0.0 =>
            {
                self.beyond_tolerance.push(doubt(rounding));
            }
            Some(difference) => return Err(doubt(difference)),
            None if ending.is_err() => {}
            None => {
                self.n_agreeing += usize::from(!found.counted.is_empty());
                self.tally.n_calls += 1;
                self.tally.n_overlapping += u32::from(call.overlaps);
                for (index, n_new) in self.tally.n_new.iter_mut().enumerate() {
                    *n_new += u32::from(found.counted.contains(&index));
                }
            }
        }
        Ok(())
    }

    fn verdict(mut self, first_fault: Option<&Fault>) -> Result<Tally, Doubt> {
        if 3 * self.beyond_tolerance.len() > self.n_agreeing {
            return Err(self.beyond_tolerance.swap_remove(0));
        }
        match first_fault {
            Some(fault) if self.tally.n_calls == 0 => Err(Doubt::CannotRun(fault.clone())),
            _ => Ok(self.tally),
        }
    }
}

fn has_single_precision(program: &Program) -> bool {
    let mut exprs = program.functions.iter().flat_map(statements).flat_map(Stmt::exprs);
    exprs.any(|expr| expr.any(&mut |part| part.ty.scalar == Scalar::F32))
}

/// Runs the source in one call, with ever smaller sizes until it ends or panics in time. The next call
/// starts from a little above the scale that fitted.
pub(super) fn fit(
    program: &Program,
    function: FunctionId,
    number: u32,
    trials: &Trials,
    scale: &mut u64,
) -> Result<Run, Fault> {
    let mut tried = *scale;
    loop {
        let (call, mut world) = Call::invent(program, function, number, trials.seed, tried);
        match call.run(program, &mut world, trials.max_steps) {
            result @ (Ok(_) | Err(Fault { problem: Problem::Panic, .. })) => {
                *scale = (tried.max(*scale * 2 / 3) + 2).min(FIRST_SCALE);
                return Ok((call, world, result));
            }
            Err(Fault { problem: Problem::TooManySteps, .. })
                if tried > 2 && 4 * tried > *scale =>
            {
                tried = tried * 3 / 5
            }
            Err(fault) => {
                if fault.problem == Problem::TooManySteps && number == 0 {
                    *scale = tried;
                }
                return Err(fault);
            }
        }
    }
}

fn difference(
    source: &Function,
    (expected, result): (&World, Option<Value>),
    (found, outcome): (&World, Ending),
    tolerance: f64,
) -> Option<Difference> {
    match outcome {
        Err(Fault { problem: Problem::OutOfBounds(address), .. }) => {
            Some(Difference::Stray(found.describe(address, 1)))
        }
        Err(fault) => Some(Difference::Fault(fault)),
        Ok(own) => {
            let exports = expected.exported.iter().zip(&found.exported);
            let registers = exports.map(|(&(var, expected), &(_, found))| Unequal {
                place: format!("`{}`", source.variables[var].name),
                expected: Some(expected),
                found: Some(found),
            });
            let result = Unequal { place: "the result".into(), expected: result, found: own };
            let is_far = |it: &Unequal| !are_close(it.expected, it.found, tolerance);
            let in_memory = expected.differences(found).find(|it| tolerance == 0.0 || is_far(it));
            let first = in_memory.or_else(|| registers.chain([result]).find(is_far));
            first.map(|Unequal { place, expected, found }| Difference::Value {
                place,
                expected,
                found,
            })
        }
    }
}

/// Whether two values are equal, or are floating-point numbers within a tolerance, which is
/// relative to the expected one or to 1.
pub fn are_close(expected: Option<Value>, found: Option<Value>, tolerance: f64) -> bool {
    match (expected, found) {
        _ if expected == found => true,
        (Some(Value::Float(a)), Some(Value::Float(b))) => {
            (a - b).abs() < tolerance * a.abs().max(1.0)
        }
        _ => false,
    }
}

/// The replacement, and then a note to the world if it has run.
fn counting((index, replacement): (usize, &Replacement)) -> Replacement {
    let counter = Expr::int(COUNTER_ADDRESS as i64).cast(Scalar::Pointer);
    let note = StmtKind::Assign(Place::Memory(counter), Expr::int(index as i64)).into();
    let mut counting = replacement.clone();
    let done = Expr::var(replacement.done, Scalar::Bool);
    counting.body.push(StmtKind::If(done, vec![note], Vec::new()).into());
    counting
}
