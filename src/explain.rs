//! What became of each nest and why, as plain data in the terms of the source.
//!
//! ```
//! use motzkin::{Options, c, explain::{Verdict, explain}};
//!
//! let source = b"void show(int n, int *a) { for (int i = 0; i < n; i++) report(a[i]); }";
//! let unit = c::read("show.c".as_ref(), source, &c::Options::self_contained())?;
//! let nest = &explain(&unit, &Options::default()).nests[0];
//! assert_eq!(nest.verdict, Verdict::LeftAlone);
//! assert_eq!(nest.causes[0].excerpt.text, "report(a[i])");
//! # Ok::<(), c::Error>(())
//! ```

mod advice;
mod checks;
mod culprits;
mod excerpt;
#[cfg(feature = "json")]
mod json;
mod tiling;

use motzkin_ir::Span;
use motzkin_schedule::{Optimised, Options, Step};
use motzkin_scop::Region;

use self::culprits::Loops;
pub use self::excerpt::Excerpt;
use crate::{
    Location, Source, Unchanged,
    pipeline::{Candidate, Rewrite, attempt_each, candidates, each, rewrite},
    steering::{Request, covers},
};

/// An optimised file, with the reasons.
#[derive(Clone, Debug)]
pub struct Explained {
    /// The new source, as [`optimise`](crate::optimise) gives it.
    pub text: Vec<u8>,
    /// In source order. An inner nest is left out if it only repeats the cause of the outer one.
    pub nests: Vec<Explanation>,
}

/// What became of one nest.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The function that holds it; empty if it was not read, or is a pragma for no nest.
    pub function: String,
    /// The nest.
    pub nest: Excerpt,
    /// The kind of outcome.
    pub verdict: Verdict,
    /// A short name for the reason, such as `call` or `no-gain`, for tools to count by.
    pub code: &'static str,
    /// What was done, or why nothing was, as a clause.
    pub summary: String,
    /// The transformations.
    pub steps: Vec<Action>,
    /// The cost model's estimate of the speed-up on large inputs, if the nest was rewritten.
    pub estimated_gain: Option<f64>,
    /// What must hold at run time for the new loops to run, each as a clause.
    pub checks: Vec<String>,
    /// The expressions that stopped it.
    pub causes: Vec<Cause>,
    /// Further facts, each as a clause.
    pub notes: Vec<String>,
    /// What the user can change.
    pub advice: Option<String>,
}

/// The kinds of outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// New loops stand before the original ones.
    Rewritten,
    /// The nest is as it was.
    LeftAlone,
    /// The user's request for it is illegal or not well formed, so it is as it was.
    Refused,
    /// The reader passed over this text, and any loops in it.
    NotRead,
}

/// A transformation and its purpose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// As in `tiled`.
    pub what: String,
    /// As in `so that data is used again while it is in the cache`; may be empty.
    pub why: &'static str,
}

/// A piece of the source that is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The piece.
    pub excerpt: Excerpt,
    /// A few words to stand beside it.
    pub label: String,
}

impl Verdict {
    /// The words by which it is shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rewritten => "rewritten",
            Self::LeftAlone => "left alone",
            Self::Refused => "refused",
            Self::NotRead => "not read",
        }
    }
}

/// A [`Rewrite`] without its code, which is large and is not needed once it is printed.
struct Change {
    plan: Optimised,
    dropped: Option<Unchanged>,
}

/// Optimises the file, and says what became of each nest.
pub fn explain(source: &impl Source, options: &Options) -> Explained {
    let candidates = candidates(source, options);
    let step = |region: &Region, options: &Options| {
        let Rewrite { plan, replacement, dropped } = rewrite(region, options)?;
        let splice = source.render(&replacement).map_err(Unchanged::NotWritable)?;
        Ok((splice, Change { plan, dropped }))
    };
    let (mut splices, mut outcomes) = (Vec::new(), Vec::new());
    let attempts = attempt_each(source.program(), &candidates, step, |it| &it.1.plan);
    for (candidate, attempt) in candidates.iter().zip(attempts) {
        let outcome = attempt.map(|(splice, change)| {
            splices.push(splice);
            change
        });
        outcomes.push((candidate, outcome));
    }
    let loops = Loops::of(source.program());
    let mut nests = without_repeats(each(&outcomes, |(candidate, outcome)| match outcome {
        Ok(change) => (candidate.span, rewritten(source, candidate, change)),
        Err(why) => (candidate.span, left_alone(source, &loops, candidate, why)),
    }));
    nests.extend(source.unread().into_iter().map(not_read));
    nests.extend(source.requests().iter().filter_map(|it| stray(source, it, &candidates)));
    nests.sort_by_key(|it| (it.nest.location.line, it.nest.location.column));
    Explained { text: source.write(&splices), nests }
}

/// Leaves out each nest that only repeats the cause of one around it.
fn without_repeats(explanations: Vec<(Span, Explanation)>) -> Vec<Explanation> {
    let mut nests = Vec::<Explanation>::new();
    // The nests around the present one, each with its position in `nests`.
    let mut outer: Vec<(Span, usize)> = Vec::new();
    for (span, nest) in explanations {
        outer.retain(|&(around, _)| covers(around, span));
        if !outer.iter().any(|&(_, position)| nest.repeats(&nests[position])) {
            outer.push((span, nests.len()));
            nests.push(nest);
        }
    }
    nests
}

impl Explanation {
    fn new(nest: Excerpt, verdict: Verdict, code: &'static str, summary: String) -> Self {
        Self {
            function: String::new(),
            nest,
            verdict,
            code,
            summary,
            steps: Vec::new(),
            estimated_gain: None,
            checks: Vec::new(),
            causes: Vec::new(),
            notes: Vec::new(),
            advice: None,
        }
    }

    fn repeats(&self, outer: &Self) -> bool {
        self.verdict != Verdict::Rewritten
            && (&self.summary, &self.causes) == (&outer.summary, &outer.causes)
    }
}

fn rewritten(source: &impl Source, candidate: &Candidate, change: &Change) -> Explanation {
    let Optimised { steps, estimated_gain, hints, .. } = &change.plan;
    let mut steps: Vec<Action> =
        steps.iter().map(|&step| Action { what: step.to_string(), why: purpose(step) }).collect();
    if steps.is_empty() {
        let why = "so that memory is visited in a better order";
        steps.push(Action { what: "loops reordered".into(), why });
    }
    let summary = steps.iter().map(|step| step.what.as_str()).collect::<Vec<_>>().join(", ");
    let dropped = change.dropped.iter().map(|why| format!("a bolder plan was dropped: {why}"));
    let checks = candidate.region().map(|region| checks::of(source, region, hints));
    let nest = Excerpt::of(source, candidate.span);
    Explanation {
        function: source.program().functions[candidate.function].name.clone(),
        steps,
        estimated_gain: Some(*estimated_gain),
        checks: checks.unwrap_or_default(),
        notes: dropped.collect(),
        ..Explanation::new(nest, Verdict::Rewritten, "rewritten", summary)
    }
}

fn purpose(step: Step) -> &'static str {
    match step {
        Step::Expansion => "so that iterations do not wait for one another's scratch variables",
        Step::Skewing => "so that all dependences point forward, which tiles and vectors need",
        Step::Tiling => "so that data is used again while it is in the cache",
        Step::Packing => "so that the innermost loop reads contiguous, aligned memory",
        Step::Jamming => "so that values are used again while they are in registers",
        Step::Vectorisation => "across iterations that do not depend on one another",
        Step::Threading => "where iterations are independent and there is enough work",
        Step::Regrouping => "so that lanes or threads gather partial results side by side",
        Step::Speculation => "where the elements surely exist, so that whole vectors can be loaded",
        Step::PivotCopies => "so that several steps can update a block while it is in registers",
        Step::Shearing => "so that the points that are independent lie side by side in memory",
        Step::Splitting => "so that most instances get loops that are parallel or free of tests",
        _ => "",
    }
}

fn left_alone(
    source: &impl Source,
    loops: &Loops,
    candidate: &Candidate,
    why: &Unchanged,
) -> Explanation {
    let (code, advice) = advice::of(why);
    let verdict = if candidate.is_refusal(why) { Verdict::Refused } else { Verdict::LeftAlone };
    let marks = match (why, candidate.region()) {
        (Unchanged::NoGain, Some(region)) => Vec::from_iter(culprits::approximation(&region.scop)),
        _ => loops.culprits(why),
    };
    let causes = marks
        .into_iter()
        .filter(|&(span, _)| span != candidate.span && span != Span::default())
        .map(|(span, label)| Cause { excerpt: Excerpt::of(source, span), label: label.into() });
    let mut explanation = Explanation {
        function: source.program().functions[candidate.function].name.clone(),
        causes: causes.collect(),
        advice: advice.map(Into::into),
        ..Explanation::new(Excerpt::of(source, candidate.span), verdict, code, why.to_string())
    };
    if let Ok((region, options)) = &candidate.work {
        match why {
            Unchanged::CheckFailed(_) if verdict == Verdict::Refused => {
                tiling::blame(source, &region.scop, &options.tile_sizes, &mut explanation);
            }
            Unchanged::NoGain => explanation.advice = advice::for_no_gain(region, options),
            _ => {}
        }
    }
    explanation
}

/// The refusal of a pragma that is malformed or misplaced, unless a nest reports it.
fn stray(source: &impl Source, request: &Request, nests: &[Candidate]) -> Option<Explanation> {
    let (fault, origin) = request.wish.as_ref().err().zip(request.origin)?;
    let is_stray = !nests.iter().any(|nest| covers(request.scope, nest.span));
    is_stray.then(|| {
        let pragma = Excerpt::of(source, origin);
        Explanation::new(pragma, Verdict::Refused, "bad-request", fault.to_string())
    })
}

fn not_read((location, problem): (Location, String)) -> Explanation {
    Explanation {
        advice: Some("if a type or macro is missing, give the compiler's -I and -D options".into()),
        ..Explanation::new(Excerpt::blank(location), Verdict::NotRead, "not-read", problem)
    }
}
