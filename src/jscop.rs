//! The nests of a file as JSCoP files, and code from such files once they have been edited.

use std::collections::BTreeMap;

use motzkin_deps::{Dependences, Violation};
use motzkin_presburger::Budget;
use motzkin_scop::jscop::{self, Jscop};
use motzkin_scop::{Hints, Region, Step};

use crate::{
    Options, Source, Unchanged, candidates, lower, pipeline::each, splice, steering::options_for,
};

/// Why a JSCoP file is refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// It does not fit the model of its nest.
    #[error(transparent)]
    Mismatch(#[from] jscop::Error),
    /// Its schedule or one of its accesses is not legal.
    #[error(transparent)]
    Illegal(#[from] Violation),
    /// No code can be made of it.
    #[error(transparent)]
    NoCode(#[from] Unchanged),
}

/// A file with the nests that JSCoP files prescribe.
#[derive(Debug)]
pub struct Imported {
    /// The new source.
    pub text: Vec<u8>,
    /// The names of the files whose accesses are not known to give the source's results, each with
    /// the reason.
    pub changed_results: Vec<(String, Violation)>,
}

/// The nests of `source` that have a model, each under a name: its function's, `___`, and its number
/// among these nests of the function, from 0. A nest that is turned off has no model.
pub fn named_regions(source: &impl Source) -> Vec<(String, Region)> {
    let mut counts = BTreeMap::new();
    let named = |region: Region| {
        let count = counts.entry(region.function).and_modify(|count| *count += 1).or_insert(0);
        (format!("{}___{count}", source.program().functions[region.function].name), region)
    };
    let nests = candidates(source, &Options::default());
    nests.iter().filter_map(|nest| nest.region().cloned()).map(named).collect()
}

/// The JSCoP file of one of the [`named_regions`] of `source`.
pub fn export_jscop(
    source: &impl Source,
    name: &str,
    region: &Region,
) -> motzkin_presburger::Result<Jscop> {
    let place = source.locate(region.scop.span);
    let last_line =
        place.line as usize + source.text(region.scop.span).lines().count().saturating_sub(1);
    let location = Some(format!("{}:{}-{last_line}", place.path.display(), place.line));
    Ok(Jscop { location, ..Jscop::of(&region.scop, name)? })
}

/// Rewrites each of `regions` as the file of its name prescribes, and optimises those that have
/// none as the source's requests say. An error comes with the name of the file at fault.
///
/// The new loops run at all sizes, behind the usual run-time check and a test of the file's context.
pub fn import_jscop(
    source: &impl Source,
    regions: &[(String, Region)],
    files: &BTreeMap<String, Jscop>,
    options: &Options,
) -> Result<Imported, (String, Box<ImportError>)> {
    let requests = source.requests();
    let outcomes = each(regions, |(name, region)| match files.get(name) {
        Some(file) => prescribed(source, region, file).map(Some).map_err(Box::new),
        None => Ok(options_for(region.scop.span, &requests, options)
            .ok()
            .and_then(|options| splice(source, region, &options).ok())
            .map(|(_, splice)| (splice, None))),
    });
    let (mut splices, mut changed_results) = (Vec::new(), Vec::new());
    for ((name, _), outcome) in regions.iter().zip(outcomes) {
        if let Some((splice, change)) = outcome.map_err(|error| (name.clone(), error))? {
            splices.push(splice);
            changed_results.extend(change.map(|violation| (name.clone(), violation)));
        }
    }
    Ok(Imported { text: source.write(&splices), changed_results })
}

/// The code that `file` prescribes for `region`, and the reason if it may give other results.
fn prescribed<S: Source>(
    source: &S,
    region: &Region,
    file: &Jscop,
) -> Result<(S::Splice, Option<Violation>), ImportError> {
    let (original, budget) = (&region.scop, &Budget::default());
    let edit = file.edit(original, budget)?;
    let scop = motzkin_deps::check_edit(original, &edit, budget)?;
    let dependences = Dependences::of(original, budget).map_err(Violation::from)?;
    let change = motzkin_deps::check(original, &dependences, &edit.scop, budget).err();

    let mut region = region.clone();
    let narrowing = scop.context.gist(&original.context, budget).map_err(Violation::from)?;
    region.assumptions.steps.push(Step::Within(narrowing));
    let replacement = lower(&region, &scop, &Hints::default(), budget).map_err(Unchanged::from)?;
    Ok((source.render(&replacement).map_err(Unchanged::NotWritable)?, change))
}
