//! Holds replacements against the function that they are of.

use std::fmt;

use motzkin_ir::{
    Expr, Function, FunctionId, Place, Program, Replacement, Scalar, Stmt, StmtKind,
    interpret::{Fault, Problem, Value},
};
use motzkin_module::statements;

use super::{
    Trials,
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

/// How the new code rounds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rounding {
    /// As the source does.
    Same,
    /// Otherwise. Later arithmetic can magnify that without bound, so values beyond the tolerance
    /// count only if more than a quarter of the calls that run the new loops have them.
    Regrouped,
}

/// The calls in which the new code did what the source does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them; at least one.
    pub n_calls: u32,
    /// Those in which arrays overlap.
    pub n_overlapping: u32,
    /// For each replacement, those in which its check passed and its loops ran.
    pub n_new: Vec<u32>,
}

/// Why the new code is not shown to be right.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Doubt {
    /// It is wrong.
    #[error(transparent)]
    Mismatch(Box<Mismatch>),
    /// The source stops in every call; this is the first reason.
    #[error("{0}")]
    CannotRun(Fault),
}

/// A call in which the new code does something else than the source.
#[derive(Clone, Debug, thiserror::Error)]
#[error("for {call}, {difference}")]
pub struct Mismatch {
    /// The integer arguments, and the pointers that point into another's array.
    pub call: String,
    /// The first thing that differs.
    pub difference: Difference,
}

/// What the new code does wrong.
#[derive(Clone, Debug)]
pub enum Difference {
    /// It touches memory that is not known to be there.
    Stray(String),
    /// It does something else that has no meaning, or does not end.
    Fault(Fault),
    /// It runs to its end, where the source panics or aborts.
    NoPanic,
    /// A place gets another value. `None` stands for none at all.
    Value {
        /// An element, or the result.
        place: String,
        /// What the source puts there.
        expected: Option<Value>,
        /// What the new code puts there.
        found: Option<Value>,
    },
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: &Option<Value>| match value {
            Some(Value::Int(value)) => value.to_string(),
            Some(Value::Float(value)) => format!("{value:?}"),
            None => "nothing".into(),
        };
        match self {
            Self::Stray(place) => write!(f, "the new code touches {place}, which may not exist"),
            Self::Fault(fault) => write!(f, "the new code stops: {fault}"),
            Self::NoPanic => f.write_str("the source panics, and the new code does not"),
            Self::Value { place, expected, found } => {
                write!(f, "{place} gets {} and should get {}", show(found), show(expected))
            }
        }
    }
}

/// Calls the function with and without the replacements, which share no fragment.
pub fn compare(
    program: &Program,
    function: FunctionId,
    replacements: &[Replacement],
    trials: &Trials,
) -> Result<Tally, Doubt> {
    compare_with(program, function, replacements, trials, Rounding::Same)
}

pub(super) fn compare_with(
    program: &Program,
    function: FunctionId,
    replacements: &[Replacement],
    trials: &Trials,
    rounding: Rounding,
) -> Result<Tally, Doubt> {
    let source = &program.functions[function];
    let tolerance = match rounding {
        Rounding::Same => 0.0,
        Rounding::Regrouped => TOLERANCES[usize::from(!has_single_precision(program))],
    };
    let (mut beyond_tolerance, mut n_agreeing) = (Vec::new(), 0);
    let counting: Vec<Replacement> = replacements.iter().enumerate().map(counting).collect();
    let optimised = program.with_replacements(&counting);
    let mut tally = Tally { n_new: vec![0; replacements.len()], ..Tally::default() };
    let (mut scale, mut first_fault) = (FIRST_SCALE, None);
    for number in 0..trials.n_calls {
        let (call, expected, result) = match fit(program, function, number, trials, &mut scale) {
            Ok(run) => run,
            Err(fault) => {
                first_fault.get_or_insert(fault);
                continue;
            }
        };
        let mut found = expected.rewound();
        let outcome = call.run(&optimised, &mut found, trials.max_steps.saturating_mul(SLACK));
        let result = match (result, &outcome) {
            (Ok(result), _) => result,
            (Err(_), Ok(_)) => {
                let difference = Difference::NoPanic;
                return Err(Doubt::Mismatch(
                    Mismatch { call: call.description, difference }.into(),
                ));
            }
            (Err(panic), Err(_)) => {
                first_fault.get_or_insert(panic);
                continue;
            }
        };
        // With one size at the end of its type and another at zero, the new loops may idle for long.
        if call.is_extreme()
            && matches!(&outcome, Err(fault) if fault.problem == Problem::TooManySteps)
        {
            continue;
        }
        if let Some(difference) =
            difference(source, (&expected, result), (&found, outcome), tolerance)
        {
            let is_rounding = rounding == Rounding::Regrouped
                && matches!(
                    difference,
                    Difference::Value { expected: Some(_), found: Some(_), .. }
                );
            let doubt = Doubt::Mismatch(Mismatch { call: call.description, difference }.into());
            if !is_rounding {
                return Err(doubt);
            }
            beyond_tolerance.push(doubt);
            continue;
        }
        n_agreeing += usize::from(!found.counted.is_empty());
        tally.n_calls += 1;
        tally.n_overlapping += u32::from(call.overlaps);
        for (index, n_new) in tally.n_new.iter_mut().enumerate() {
            *n_new += u32::from(found.counted.contains(&index));
        }
    }
    if 3 * beyond_tolerance.len() > n_agreeing {
        return Err(beyond_tolerance.swap_remove(0));
    }
    first_fault.filter(|_| tally.n_calls == 0).map_or(Ok(tally), |it| Err(Doubt::CannotRun(it)))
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
) -> Result<(Call, World, Ending), Fault> {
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
