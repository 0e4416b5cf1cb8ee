//! The oracle for the whole optimiser: the interpreter, on the source and on the new code.

use std::{collections::BTreeMap, fmt};

use motzkin::{
    Options, Rewrite, Source, Unchanged, c,
    ir::Replacement,
    scop::Region,
    verify::{Doubt, Trials, compare, without_thresholds},
};

use crate::Case;

const TRIALS: Trials = Trials { n_calls: 6, max_steps: 40_000, seed: 0 };

/// A fault of the optimiser. The graver kind sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// The new code does something else than the source.
    Wrong(String),
    /// A later stage refused a plan, which costs speed only.
    Refused(String),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wrong(how) => write!(f, "WRONG: {how}"),
            Self::Refused(why) => write!(f, "refused: {why}"),
        }
    }
}

/// For each thing that may happen to a case, in how many it did.
#[derive(Clone, Debug, Default)]
pub struct Statistics(BTreeMap<String, usize>);

impl Statistics {
    /// The number of cases in which this happened: `tried`, `changed`, `new loops ran`, or a step.
    pub fn count(&self, event: &str) -> usize {
        self.0.get(event).copied().unwrap_or(0)
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(event, &count)| {
            writeln!(
                f,
                "{count:7} {:5.1}%  {event}",
                100.0 * count as f64 / self.count("tried") as f64
            )
        })
    }
}

/// Optimises the case with tiny tiles and as tuned, and returns all that is amiss.
pub fn judge(case: &Case, statistics: &mut Statistics) -> Vec<Finding> {
    let text = case.to_string();
    let (unit, trials) = (read(&text), Trials { seed: text.len() as u64, ..TRIALS });
    let (mut events, mut findings) = (vec!["tried".to_owned()], Vec::new());
    let regions = motzkin::find_regions(unit.program());
    let regions: Vec<Region> = regions.into_iter().flat_map(|(_, found)| found).collect();
    events.extend((!regions.is_empty()).then(|| "modelled".into()));
    for always in [true, false] {
        let options = Options { always, ..case.options.clone() };
        let label = if always { "with tiny tiles" } else { "as tuned" };
        let mut replacements = Vec::new();
        for region in &regions {
            match rewritten(&unit, region, &options) {
                Ok((replacement, steps)) => {
                    replacements.push(replacement);
                    events.push(if always { "changed" } else { "changed as tuned" }.into());
                    events.extend(steps);
                }
                Err(Unchanged::NoGain) => {}
                Err(Unchanged::CheckFailed(_)) if !options.tile_sizes.is_empty() => {
                    events.push("tiles were refused".into());
                }
                Err(why) => {
                    events.push("a plan was refused".into());
                    findings.push(Finding::Refused(format!("{label}, {why}")));
                }
            }
        }
        let Some(first) = replacements.first() else { continue };
        match compare(unit.program(), first.function, &replacements, &trials) {
            Ok(tally) if tally.n_new.iter().any(|&n| n > 0) => events.push("new loops ran".into()),
            Ok(_) | Err(Doubt::CannotRun(_)) => {}
            Err(Doubt::Mismatch(mismatch)) => {
                findings.push(Finding::Wrong(format!("{label}, {mismatch}")))
            }
        }
    }
    events.sort();
    events.dedup();
    events.into_iter().for_each(|event| *statistics.0.entry(event).or_default() += 1);
    findings
}

pub(crate) fn read(text: &str) -> c::Unit {
    let unit = c::read("case.c".as_ref(), text.as_bytes(), &c::Options::self_contained());
    let unit = unit.unwrap_or_else(|error| panic!("a case is C: {error}\n{text}"));
    assert!(unit.unread().is_empty(), "a case is understood: {:?}\n{text}", unit.unread());
    unit
}

/// The first plan's code, for all sizes, and the plan's steps.
pub(crate) fn rewritten(
    source: &impl Source,
    region: &Region,
    options: &Options,
) -> Result<(Replacement, Vec<String>), Unchanged> {
    let Rewrite { plan, replacement, dropped } = motzkin::rewrite(region, options)?;
    if let Some(why) = dropped {
        return Err(why);
    }
    let replacement = if options.always { None } else { without_thresholds(region, &plan) }
        .unwrap_or(replacement);
    source.render(&replacement).map_err(Unchanged::NotWritable)?;
    Ok((replacement, plan.steps.iter().map(ToString::to_string).collect()))
}
