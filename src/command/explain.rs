//! `motzkin explain`: each nest of some files as a diagnostic.

use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use motzkin::{
    Options, Source,
    explain::{Explanation, Verdict, explain},
};
use rayon::prelude::*;
use serde_json::Value;

use crate::{
    Failure,
    arguments::Explain,
    diagnostic, files,
    reader::{self, Task},
    requests,
    steering::Reach,
};

/// The task of explaining one file.
struct Reasons(Options);

impl Task for Reasons {
    type Output = Vec<Explanation>;

    fn run(&self, source: &impl Source) -> Result<Self::Output, Failure> {
        Ok(explain(source, &self.0).nests)
    }
}

/// A file that cannot be read is reported, and the others are still explained.
pub fn run(arguments: &Explain) -> Result<(), Failure> {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for (path, outcome) in arguments.files.iter().zip(explain_all(arguments)?) {
        match outcome {
            Ok(nests) => files.push((path.as_path(), nests)),
            Err(failure) => failures.push(failure),
        }
    }
    let all: Vec<&Explanation> = files.iter().flat_map(|(_, nests)| nests).collect();
    let text = if arguments.json {
        format!("{:#}\n", Value::from_iter(all.iter().map(|nest| nest.to_json())))
    } else {
        let text: String = files.iter().map(|(path, nests)| diagnostics(path, nests)).collect();
        diagnostic::for_stream(&(text + &summary(&all)), &std::io::stdout())
    };
    files::print(text.as_bytes())?;
    if all.iter().any(|nest| nest.verdict == Verdict::Refused) {
        failures.push(requests::REFUSED.into());
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\nmotzkin: ").into()) }
}

fn diagnostics(path: &Path, nests: &[Explanation]) -> String {
    match nests {
        [] => format!("{}: no loops\n\n", path.display()),
        _ => nests.iter().map(diagnostic::render).collect(),
    }
}

/// The last line, if there are nests to count.
fn summary(all: &[&Explanation]) -> String {
    let n_rewritten = all.iter().filter(|nest| nest.verdict == Verdict::Rewritten).count();
    match all.iter().filter(|nest| !nest.function.is_empty()).count() {
        0 => String::new(),
        1 => format!("{n_rewritten} of 1 nest rewritten\n"),
        n_nests => format!("{n_rewritten} of {n_nests} nests rewritten\n"),
    }
}

/// Works on all threads. The bar is drawn only on a terminal.
fn explain_all(arguments: &Explain) -> Result<Vec<Result<Vec<Explanation>, String>>, Failure> {
    let Explain { files, preprocessing, places, tuning, .. } = arguments;
    let (bar, reach) = match files.len() {
        1 => (ProgressBar::hidden(), Reach::ThisFile),
        n_files => (ProgressBar::new(n_files as u64), Reach::ManyFiles),
    };
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let task = Reasons(tuning.options());
    let one = |path: &Path| {
        bar.set_message(path.display().to_string());
        let outcome = reader::read(path, preprocessing, places, reach, &task);
        bar.inc(1);
        outcome.map_err(|failure| failure.to_string())
    };
    let outcomes = files.par_iter().map(|path| one(path)).collect();
    bar.finish_and_clear();
    Ok(outcomes)
}
