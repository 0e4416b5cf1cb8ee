//! For each reason to leave a nest alone, a short name and what the user can change.

use motzkin_ir::normal::{Irregularity, Obstacle};
use motzkin_schedule::Options;
use motzkin_scop::{Reason, Region};

use crate::{Unchanged, rewrite};

/// A short name, and advice if there is any.
type Entry = (&'static str, Option<&'static str>);

const SPLIT: &str = "split the nest, so that its hot loops stand alone";

/// Readers name what they cannot express by a noun phrase. The first row with a word of it holds.
const PHRASES: [(&[&str], &str, &str); 15] = [
    (&["turned off", "request"], "inner-request", "put the request on the outermost loop"),
    (&["side effects"], "effect", "move the call out of the loops that do the work"),
    (
        &["through a pointer"],
        "indirect-call",
        "call the function by name, or define it above the nest in the file that takes its address",
    ),
    (
        &["given a string"],
        "call",
        "if it reports an error, record that in a variable and make the call after the nest",
    ),
    (
        &["a call"],
        "call",
        "move the call out of the nest, define the function in this file, or build with `cc --thorough` or `cc --with`",
    ),
    (&["assembly"], "assembly", "move it out of the loops that do the work"),
    (
        &["unknown type", "undeclared", "is not known"],
        "undeclared",
        "give the compiler's -I and -D options, so that the declaration is read",
    ),
    (&["volatile", "atomic"], "volatile", "work on a plain copy, and store it after the nest"),
    (&["OpenMP"], "openmp", "remove the pragma, and let --parallel choose the parallel loop"),
    (&["pragma"], "pragma", "remove the pragma"),
    (&["directive", "-D options"], "directive", "put the directive around the whole nest"),
    (&["macro"], "macro", "write the macro out, or make it an inline function"),
    (
        &["another file"],
        "included",
        "build with `motzkin cc`, or move the function into the file that is compiled",
    ),
    (
        &["`goto`", "label", "`switch`", "jump"],
        "jump",
        "write it with `if`, or make the choice outside the nest",
    ),
    (&["`errno`", "environment"], "errno", "move the nest to a function or file of its own"),
];

pub(super) fn of(why: &Unchanged) -> Entry {
    match why {
        Unchanged::NotModelled(rejection) => of_rejection(&rejection.reason),
        Unchanged::NoGain => ("no-gain", None),
        Unchanged::Minor(_) => ("minor", Some("build with `motzkin cc --thorough`")),
        Unchanged::Vetoed(veto) => (if veto.fault.is_some() { "bad-request" } else { "off" }, None),
        Unchanged::CheckFailed(_) => ("check-failed", None),
        Unchanged::OverBudget | Unchanged::TooHard(_) => ("too-hard", Some(SPLIT)),
        Unchanged::NoCode(_) => ("no-code", Some(SPLIT)),
        Unchanged::NotWritable(refusal) => of_phrase(&refusal.to_string()).unwrap_or((
            "not-writable",
            Some("declare it before the nest, under a name that nothing hides"),
        )),
    }
}

/// What would let a nest gain that does not as it is.
pub(super) fn for_no_gain(region: &Region, options: &Options) -> Option<String> {
    if options.sparing {
        return None;
    }
    let regrouped = Options { reassociate: true, ..options.clone() };
    (!options.reassociate && rewrite(region, &regrouped).is_ok()).then(|| {
        "it gains with --reassociate, which regroups its sums and so changes their rounding".into()
    })
}

fn of_phrase(phrase: &str) -> Option<Entry> {
    // What is quoted may be a name of the user's, such as `send_request`.
    let unquoted: String = phrase.split('`').step_by(2).collect();
    let has = |word: &&str| if word.starts_with('`') { phrase } else { &unquoted }.contains(word);
    let row = PHRASES.iter().find(|(words, ..)| words.iter().any(has));
    row.map(|&(_, code, advice)| (code, Some(advice)))
}

fn of_rejection(reason: &Reason) -> Entry {
    let (code, advice) = match reason {
        Reason::Obstacle(Obstacle::Opaque(phrase)) => {
            let advice = "compute it outside the nest, or use plain integers and floats";
            return of_phrase(phrase).unwrap_or(("unsupported", Some(advice)));
        }
        Reason::Obstacle(Obstacle::Exit) | Reason::Irregular(Irregularity::Exit) => {
            ("exit", "record the condition in a variable, and test it after the nest")
        }
        Reason::Obstacle(Obstacle::Recursion(_)) => ("recursion", "write the recursion as a loop"),
        Reason::Irregular(Irregularity::Data) => {
            ("data-test", "compute the number of iterations before the loop")
        }
        Reason::Irregular(Irregularity::Test) => {
            ("uncounted", "count with an integer that steps by a constant to a fixed bound")
        }
        Reason::Bound => (
            "bound",
            "make each bound a sum of outer counters times constants, and of values that the nest does not change",
        ),
        Reason::GuardedLoop => ("guarded-loop", "move the condition inside the innermost loop"),
        Reason::VaryingBase => (
            "varying-base",
            "index one block, as in `a[i * columns + j]`, or one table of rows that the nest does not change",
        ),
        Reason::GuardedBase => ("guarded-base", "load the pointer into a variable before the nest"),
        Reason::Escape(_) => ("escape", "declare it before the nest"),
        Reason::Shape(_) => ("shape", "index it with the same row length everywhere in the nest"),
        Reason::Overlap(..) => {
            ("overlap", "if they never overlap, declare the pointers `restrict`")
        }
        Reason::Punned(_) => ("punned", "use one type of pointer for it throughout the nest"),
        Reason::Shift(_) => ("shift", "call `memcpy` if the ranges are apart, or write a loop"),
        Reason::Premature(_) => ("premature", "load the value into a variable before the nest"),
        Reason::Wraps => ("wraps", "compute it in a signed type that is wide enough"),
        Reason::SideExit => {
            ("side-exit", "make the check before the nest, or index with a narrower type")
        }
        Reason::NeverHolds => {
            ("never-holds", "look for a subscript that always leaves its row, or an endless loop")
        }
        Reason::Empty => return ("empty", None),
        _ => ("too-hard", SPLIT),
    };
    (code, Some(advice))
}
