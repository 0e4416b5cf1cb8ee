//! Adds the files whose functions are inlined to the dependency file, which the compiler cannot.

use std::{fs, path::PathBuf};

use super::{flags::Flags, stand_in::StandIn};
use crate::{Failure, files::for_make};

/// Appends a rule for the same targets to the dependency file of a source, if it has one.
pub fn extend(flags: &Flags, stand_in: &StandIn) -> Result<(), Failure> {
    let Some(path) = file(flags, stand_in).filter(|_| !stand_in.linked.is_empty()) else {
        return Ok(());
    };
    let mut rules = fs::read_to_string(&path)?;
    let ends_targets = |&(at, _): &(usize, &str)| rules[at + 1..].starts_with([' ', '\n']);
    let (end, _) =
        rules.match_indices(':').find(ends_targets).ok_or("it has no dependency rule")?;
    let names: Vec<_> = stand_in.linked.iter().map(|it| for_make(it)).collect();
    rules += &format!("{}: {}\n", &rules[..end], names.join(" "));
    if flags.arguments.iter().any(|it| it == "-MP") {
        rules.extend(names.iter().map(|name| format!("{name}:\n")));
    }
    Ok(fs::write(path, rules)?)
}

/// The dependency file that the compiler writes for a source.
fn file(flags: &Flags, stand_in: &StandIn) -> Option<PathBuf> {
    flags.for_dependencies.first()?;
    let source = || flags.path(stand_in.position).file_name().map(PathBuf::from);
    let beside_output = || Some(flags.output.clone().or_else(source)?.with_extension("d"));
    flags.dependency_file.clone().or_else(beside_output)
}
