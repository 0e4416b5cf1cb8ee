//! Runs a function with and without its new loops in the interpreter, and compares what they do.
//!
//! The calls are invented: small and awkward sizes, arrays that are apart or overlap, and memory
//! that gets its contents when it is first read, so that no array needs a known size. A call to
//! which the source gives no meaning tests nothing. For all others, the new code must run without
//! a fault or a race, return the same value and leave the same bytes. It must store only where the
//! source stores, and load only from objects that the source shows to be there.
//!
//! ```
//! use motzkin::{Options, c, verify};
//!
//! let source = b"void flip(int n, double *a, const double *b) {
//!   for (int j = 0; j < n; j++)
//!     for (int i = 0; i < n; i++)
//!       a[i * n + j] += b[i * n + j];
//! }";
//! let unit = c::read("flip.c".as_ref(), source, &c::Options::default())?;
//! let reports = verify::verify(unit.program(), &Options::default(), &Default::default());
//! let tally = reports[0].verdict.as_ref().expect("the new loops do what the old ones do");
//! assert!(0 < tally.n_new[0] && tally.n_new[0] < tally.n_calls);
//! # Ok::<(), c::Error>(())
//! ```

mod alone;
mod call;
mod compare;
mod sample;
mod verdict;
mod world;

use std::{fmt, slice};

use motzkin_ir::{Function, FunctionId, Program, Replacement, Span};
use motzkin_schedule::{Optimised, Options, Step};
use motzkin_scop::{Hints, Region};

use self::{
    alone::alone,
    compare::{Rounding, compare_each},
};
pub use self::{
    compare::{are_close, compare},
    sample::{Argument, Sample, samples},
    verdict::{Difference, Doubt, Mismatch, Tally},
};
use crate::{
    pipeline::{Candidate, Rewrite, candidates_in, each, lower, rewrite},
    steering::Request,
};

/// How much to try.
#[derive(Clone, Copy, Debug)]
pub struct Trials {
    /// The calls that are invented for each function and variant.
    pub n_calls: u32,
    /// The statements that the source may run in one call. Sizes shrink until they fit.
    pub max_steps: u64,
    /// What the calls are drawn from.
    pub seed: u64,
}

impl Default for Trials {
    fn default() -> Self {
        Self { n_calls: 24, max_steps: 200_000, seed: 0 }
    }
}

/// One way to rewrite a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// With [`Options::always`], so that small sizes have whole and partial tiles.
    TinyTiles,
    /// By the plan that the options give, but for all sizes.
    NoThresholds,
    /// As [`optimise`](crate::optimise) does.
    AsWritten,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TinyTiles => "with tiny tiles",
            Self::NoThresholds => "without thresholds",
            Self::AsWritten => "as written",
        })
    }
}

/// What the calls of one function showed of one variant.
#[derive(Debug)]
pub struct Report {
    /// The function.
    pub function: FunctionId,
    /// How its nests were rewritten.
    pub variant: Variant,
    /// The nests that were.
    pub nests: Vec<Span>,
    /// Whether the one nest was run by itself, because calls of the function do not reach it.
    pub is_alone: bool,
    /// How many calls agreed, or why the new code is in doubt.
    pub verdict: Result<Tally, Doubt>,
}

/// Reports for each function and each variant that changes it, in source order.
pub fn verify(program: &Program, options: &Options, trials: &Trials) -> Vec<Report> {
    verify_as_requested(program, &[], options, trials)
}

/// Like [`verify`], with the [`requests`](crate::Source::requests) of the program's source.
pub fn verify_as_requested(
    program: &Program,
    requests: &[Request],
    options: &Options,
    trials: &Trials,
) -> Vec<Report> {
    let candidates = candidates_in(program, requests, options);
    let functions: Vec<_> = candidates.chunk_by(|a, b| a.function == b.function).collect();
    let mut blank = program.clone();
    for function in &mut blank.functions {
        let (name, parameters, variables, body) = Default::default();
        *function = Function { name, parameters, variables, body, ..*function };
    }
    let reports = each(&functions, |nests| {
        // Each version is a copy of the program, so that holds only what the function reaches.
        let (function, mut part) = (nests[0].function, blank.clone());
        for id in motzkin_module::reachable(program, [function]) {
            part.functions[id] = program.functions[id].clone();
        }
        verify_function(&part, function, nests, trials)
    });
    reports.into_iter().flatten().collect()
}

/// A function with each nest rewritten that has a variant.
struct Version {
    variant: Variant,
    nests: Vec<(Span, Rounding)>,
    replacements: Vec<Replacement>,
}

fn verify_function(
    program: &Program,
    function: FunctionId,
    nests: &[Candidate],
    trials: &Trials,
) -> Vec<Report> {
    let mut versions = [Variant::TinyTiles, Variant::NoThresholds, Variant::AsWritten]
        .map(|variant| Version { variant, nests: Vec::new(), replacements: Vec::new() });
    for nest in nests {
        let all = nest.attempt(|region, options| Ok(variants(region, options)));
        for New { variant, replacement, rounding } in all.unwrap_or_default() {
            let version = &mut versions[variant as usize];
            version.nests.push((nest.span, rounding));
            version.replacements.push(replacement);
        }
    }
    let (versions, codes): (Vec<_>, Vec<_>) = (versions.iter())
        .filter_map(|it| Some((it, (&it.replacements[..], it.nests.iter().map(|it| it.1).max()?))))
        .unzip();
    let verdicts = compare_each(program, function, &codes, trials);
    let reports = |(version, verdict)| reports(program, function, version, verdict, trials);
    versions.into_iter().zip(verdicts).flat_map(reports).collect()
}

/// Reports the verdict on a version, and runs alone each nest that its calls do not reach.
fn reports(
    program: &Program,
    function: FunctionId,
    &Version { variant, ref nests, ref replacements }: &Version,
    verdict: Result<Tally, Doubt>,
    trials: &Trials,
) -> Vec<Report> {
    let is_settled = variant == Variant::AsWritten || matches!(verdict, Err(Doubt::Mismatch(_)));
    let (mut reports, mut rest, mut n_new) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (&(nest, rounding), replacement)) in nests.iter().zip(replacements).enumerate() {
        let n_runs = verdict.as_ref().map_or(0, |tally| tally.n_new[index]);
        let own = (n_runs == 0 && !is_settled).then(|| {
            let code = (slice::from_ref(replacement), rounding);
            compare_each(&alone(program, replacement), function, &[code], trials).remove(0)
        });
        if let Some(verdict @ (Ok(_) | Err(Doubt::Mismatch(_)))) = own {
            reports.push(Report { function, variant, nests: vec![nest], is_alone: true, verdict });
        } else {
            rest.push(nest);
            n_new.push(n_runs);
        }
    }
    if !rest.is_empty() {
        let verdict = verdict.map(|tally| Tally { n_new, ..tally });
        reports.insert(0, Report { function, variant, nests: rest, is_alone: false, verdict });
    }
    reports
}

/// The new code of one variant of a nest.
struct New {
    variant: Variant,
    replacement: Replacement,
    rounding: Rounding,
}

fn variants(region: &Region, options: &Options) -> Vec<New> {
    let new = |variant, replacement, plan: &Optimised| {
        let is_regrouped = options.reassociate && plan.steps.contains(&Step::Regrouping);
        New {
            variant,
            replacement,
            rounding: if is_regrouped { Rounding::Regrouped } else { Rounding::Same },
        }
    };
    let mut variants = Vec::new();
    if let Ok(tiny) = rewrite(region, &Options { always: true, ..options.clone() }) {
        variants.push(new(Variant::TinyTiles, tiny.replacement, &tiny.plan));
    }
    if !options.always
        && let Ok(Rewrite { plan, replacement, .. }) = rewrite(region, options)
    {
        let unlimited = without_thresholds(region, &plan);
        variants.extend(unlimited.map(|it| new(Variant::NoThresholds, it, &plan)));
        variants.push(new(Variant::AsWritten, replacement, &plan));
    }
    variants
}

/// The code of a checked plan for the region, which runs however little work there is.
pub fn without_thresholds(region: &Region, plan: &Optimised) -> Option<Replacement> {
    let hints = Hints { prefetches: plan.hints.prefetches.clone(), ..Hints::default() };
    lower(region, &plan.scop, &hints, &Default::default()).ok()
}
