//! The oracle for the Rust and WebAssembly writers: calls with known results, run by rustc and Node.
//!
//! The calls are either invented and run in the interpreter, or [recorded] from a kernel's own
//! driver as a C compiler runs it.

pub mod recorded;
mod runner;
mod wire;

use std::{error::Error, fmt};

use motzkin::{
    Machine, Options,
    ir::{Expr, ExprKind, Scalar, Stmt, interpret::Value},
    standalone::{Module, Signature, optimise},
    verify::{Argument, Sample, Trials, are_close, samples},
};

pub use self::runner::Runner;
use self::wire::Outcome;
use crate::{Case, case::HEADERS, judge::read};

/// A failure to run the trial at all.
pub type Failure = Box<dyn Error>;

/// A sample of the export at this position.
pub type Call = (usize, Sample);

/// Maths libraries differ in the last place, and a kernel's arithmetic magnifies that.
const LIBRARY_TOLERANCE: f64 = 1e-4;

/// The functions that every maths library computes exactly.
const EXACT: [&str; 8] = ["abs", "labs", "fabs", "sqrt", "floor", "ceil", "fmin", "fmax"];

/// How a module did in some calls.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The calls that gave the known result.
    pub n_same: usize,
    /// The calls that reach before the start of a slice, and duly panic.
    pub n_stopped: usize,
    /// How each of the others went wrong.
    pub faults: Vec<String>,
    /// The processor time of all calls.
    pub seconds: f64,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} calls agree", self.n_same)?;
        if self.n_stopped > 0 {
            write!(f, ", {} panic as they should", self.n_stopped)?;
        }
        self.faults.iter().take(3).try_for_each(|fault| write!(f, "\n  WRONG: {fault}"))
    }
}

/// Calls of each export, with the interpreter's results. Every other call has room after its
/// arrays, and the rest have not a byte to spare.
pub fn invented(module: &Module, trials: &Trials) -> Vec<Call> {
    let mut calls = Vec::new();
    for (position, signature) in module.signatures().iter().enumerate() {
        let own = samples(module.program(), signature.function, trials);
        let own = own.into_iter().filter(|sample| !may_show_nans(signature, sample));
        calls.extend(own.map(|sample| (position, sample)));
    }
    for (_, sample) in calls.iter_mut().step_by(2) {
        for array in sample.before.iter_mut().chain(&mut sample.after) {
            array.resize(2 * array.len() + 64, 1);
        }
    }
    calls
}

/// Judges one optimised module of generated programs. The first case chooses the machine.
pub fn judge_cases(
    cases: &[(u64, Case)],
    runner: &Runner,
    always: bool,
) -> Result<Verdict, Failure> {
    let definitions = cases.iter().map(|(seed, case)| case.named(&format!("case{seed}")));
    let unit = read(&(HEADERS.to_owned() + &definitions.collect::<String>()));
    let module = Module::new(unit.program(), &[])?;
    let machine = cases.first().map_or(Machine::SSE2, |(_, case)| case.options.machine);
    let (fast, _) = optimise(&module, &Options { machine, always, ..Options::default() });
    judge(&fast, &invented(&module, &Trials { n_calls: 8, max_steps: 60_000, seed: 0 }), runner)
}

/// Runs the calls that the runner's language can make.
pub fn judge(module: &Module, calls: &[Call], runner: &Runner) -> Result<Verdict, Failure> {
    let signature = |call: &Call| &module.signatures()[call.0];
    let is_rust = matches!(runner, Runner::Rustc(_));
    let calls: Vec<&Call> = calls
        .iter()
        .filter(|call| !(is_rust && shares_mutably(signature(call), &call.1)))
        .collect();
    let mut verdict = Verdict::default();
    for (call, outcome) in calls.iter().zip(runner.run(module, &calls)?) {
        let (signature, sample) = (signature(call), &call.1);
        let is_inside = |it: &Argument| matches!(it, Argument::Pointer { offset: 1.., .. });
        let fault = match outcome {
            Outcome::Stopped(why)
                if why.contains("the index is -") && sample.arguments.iter().any(is_inside) =>
            {
                verdict.n_stopped += 1;
                continue;
            }
            Outcome::Stopped(why) => Some(format!("it stops: {why}")),
            Outcome::Returned { result, arrays, seconds } => {
                verdict.seconds += seconds;
                difference(signature, sample, result, &arrays, tolerance(module, signature))
            }
        };
        match fault {
            Some(how) => {
                verdict.faults.push(format!("{}({}): {how}", signature.name, sample.description))
            }
            None => verdict.n_same += 1,
        }
    }
    Ok(verdict)
}

/// Whether floating-point values can be read as another type, which shows the bits of NaNs.
fn may_show_nans(signature: &Signature, sample: &Sample) -> bool {
    (0..sample.before.len()).any(|array| {
        let types = Vec::from_iter(
            wire::pointers_into(array, signature, sample).iter().filter_map(|it| it.element),
        );
        types.iter().any(|ty| ty.is_float()) && types.iter().any(|ty| *ty != types[0])
    })
}

/// Whether an array that is written has two pointers into it, which slices rule out.
fn shares_mutably(signature: &Signature, sample: &Sample) -> bool {
    (0..sample.before.len()).any(|array| {
        let pointers = wire::pointers_into(array, signature, sample);
        pointers.len() > 1 && pointers.iter().any(|parameter| parameter.is_written)
    })
}

fn tolerance(module: &Module, signature: &Signature) -> f64 {
    let is_exact = |name: &str| EXACT.iter().any(|it| name.trim_end_matches('f') == *it);
    let mut is_inexact =
        |it: &Expr| matches!(&it.kind, ExprKind::Math(call) if !is_exact(&call.name));
    let mut has_inexact = |it: &Stmt| it.exprs().into_iter().any(|it| it.any(&mut is_inexact));
    let body = &module.program().functions[signature.function].body;
    if body.iter().any(|stmt| stmt.any(&mut has_inexact)) { LIBRARY_TOLERANCE } else { 0.0 }
}

fn difference(
    signature: &Signature,
    sample: &Sample,
    result: u64,
    arrays: &[Vec<u8>],
    tolerance: f64,
) -> Option<String> {
    let differs = |expected, found| !are_close(Some(expected), Some(found), tolerance);
    if let Some((ty, expected)) = signature.result.zip(sample.result)
        && differs(expected, wire::decode(result, ty))
    {
        return Some(format!("it returns {:?}, not {expected:?}", wire::decode(result, ty)));
    }
    if !sample.after.iter().map(Vec::len).eq(arrays.iter().map(Vec::len)) {
        return Some("the arrays come back with other sizes".into());
    }
    let mut unequal = sample.after.iter().zip(arrays).enumerate().filter(|(_, (a, b))| a != b);
    unequal.find_map(|(array, (expected, found))| {
        let pointers = wire::pointers_into(array, signature, sample);
        let pointer = pointers.iter().find(|it| it.is_written).unwrap_or(&pointers[0]);
        let ty = pointer.element.unwrap_or(Scalar::U8);
        let mut pairs = elements(expected, ty).zip(elements(found, ty)).enumerate();
        let (index, (expected, found)) = pairs.find(|&(_, (a, b))| differs(a, b))?;
        Some(format!("element {index} of `{}` is {found:?}, not {expected:?}", pointer.name))
    })
}

fn elements(array: &[u8], ty: Scalar) -> impl Iterator<Item = Value> {
    let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    array.chunks(ty.bytes() as usize).map(move |bytes| Value::from_bits(bits(bytes), ty))
}
