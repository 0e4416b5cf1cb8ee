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
    let (mut text, mut all, mut failures) = (String::new(), Vec::new(), Vec::new());
    for (path, outcome) in arguments.files.iter().zip(explain_all(arguments)?) {
        match outcome {
            Ok(nests) if nests.is_empty() => text += &format!("{}: no loops\n\n", path.display()),
            Ok(nests) => {
                text.extend(nests.iter().map(diagnostic::render));
                all.extend(nests);
            }
            Err(failure) => failures.push(failure),
        }
    }
    let count = |verdict| all.iter().filter(|nest| nest.verdict == verdict).count();
    if arguments.json {
        text = format!("{:#}\n", Value::from_iter(all.iter().map(Explanation::to_json)));
    } else if !all.is_empty() {
        let n_nests = all.len() - count(Verdict::NotRead);
        let noun = if n_nests == 1 { "nest" } else { "nests" };
        text += &format!("{} of {n_nests} {noun} rewritten\n", count(Verdict::Rewritten));
    }
    files::print(diagnostic::for_stream(&text, &std::io::stdout()).as_bytes())?;
    if count(Verdict::Refused) > 0 {
        failures.push(diagnostic::REFUSED.into());
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\nmotzkin: ").into()) }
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
        let outcome = reader::read(path, preprocessing, (places, reach), &task);
        bar.inc(1);
        outcome.map_err(|failure| failure.to_string())
    };
    let outcomes = files.par_iter().map(|path| one(path)).collect();
    bar.finish_and_clear();
    Ok(outcomes)
}
