//! The optimised file that the compiler reads in place of a source, and under the source's name.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use motzkin::{
    Options, Source, c,
    explain::{Explained, Explanation, explain},
};
use serde_json::Value;

use super::{compiler::View, flags::Flags, report};
use crate::{Failure, arguments::Cc, diagnostic, files, steering::Reach};

pub struct StandIn {
    /// The position of the source among the arguments.
    pub position: usize,
    /// It has the source's file name, from which the compiler derives those of its outputs.
    path: String,
    source: String,
    /// What makes a path absolute, unless the source's is so already. Its `/./` tells the paths that
    /// begin with it from any others.
    anchor: Option<String>,
}

impl StandIn {
    /// Writes the file below `folder`, unless no nest of the source is changed.
    pub fn write(
        position: usize,
        flags: &Flags,
        view: &View,
        options: &Cc,
        folder: &Path,
    ) -> Result<Option<Self>, Failure> {
        let source = flags.path(position);
        if !source.is_file() {
            return Err("it is not a file".into());
        }
        let folder = folder.join(position.to_string());
        let path = plain(&folder.join(source.file_name().unwrap_or_default()))?;
        let anchor =
            if source.is_absolute() { None } else { Some(plain(&env::current_dir()?)? + "/./") };
        let this = Self { position, path, source: plain(source)?, anchor };

        let original = c::relocate(&files::read(source)?, |name| this.neighbour(name))?;
        let text = optimise(c::read(source, &original, &view.reading)?, source, view, options)?;
        if text == original {
            return Ok(None);
        }
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        fs::create_dir(folder)?;
        fs::write(
            &this.path,
            [format!("#line 1 \"{}\"\n", this.source).as_bytes(), text].concat(),
        )?;
        Ok(Some(this))
    }

    /// The absolute path of a header that lies beside the source.
    fn neighbour(&self, name: &str) -> Option<String> {
        let folder = self.source.rfind('/').map_or("", |slash| &self.source[..=slash]);
        let path = format!("{}{folder}{name}", self.anchor.as_deref().unwrap_or_default());
        (!name.starts_with('/') && PathBuf::from(&path).is_file()).then_some(path)
    }

    /// The prefixes that only we put in paths, each with what the user would have there.
    fn renamings(&self) -> impl Iterator<Item = (&str, &str)> {
        let anchor = self.anchor.iter().map(|anchor| (anchor.as_str(), ""));
        anchor.chain([(self.path.as_str(), self.source.as_str())])
    }
}

/// The user's arguments with the stand-ins for their sources, and with no dependency file.
pub fn arguments(flags: &Flags, stand_ins: &[StandIn]) -> Vec<String> {
    let mut arguments = flags.arguments.clone();
    for stand_in in stand_ins {
        arguments[stand_in.position].clone_from(&stand_in.path);
        for (ours, users) in stand_in.renamings() {
            for kind in ["debug", "macro"] {
                arguments
                    .push(format!("-f{kind}-prefix-map={ours}={}", mapped(users, kind, flags)));
            }
        }
    }
    let kept =
        arguments.into_iter().enumerate().filter(|it| !flags.for_dependencies.contains(&it.0));
    kept.map(|(_, argument)| argument).collect()
}

/// Diagnostics of the stand-ins, as they would be of the sources.
pub fn in_users_names(diagnostics: &str, stand_ins: &[StandIn]) -> String {
    let renamings = stand_ins.iter().flat_map(StandIn::renamings);
    renamings.fold(diagnostics.to_owned(), |text, (ours, users)| text.replace(ours, users))
}

/// `path` as the user's own maps of this `kind` have it. A compiler applies one map at most.
fn mapped(path: &str, kind: &str, flags: &Flags) -> String {
    let apply = |option: &String| {
        let (name, map) = option.split_once('=')?;
        let (old, new) = map.split_once('=')?;
        let is_of_kind = name.contains(kind) || name.contains("file");
        path.strip_prefix(old).filter(|_| is_of_kind).map(|rest| format!("{new}{rest}"))
    };
    flags.prefix_maps.iter().rev().find_map(apply).unwrap_or_else(|| path.to_owned())
}

fn optimise(unit: c::Unit, path: &Path, view: &View, options: &Cc) -> Result<Vec<u8>, Failure> {
    let source = options.places.apply(unit, Reach::ManyFiles)?;
    let tuning = options.tuning.options_or(view.machine);
    let parallel = tuning.parallel && view.has_openmp;
    // With threads or regrouped sums, single loops gain too.
    let tuning = Options { parallel, sparing: !parallel && !tuning.reassociate, ..tuning };
    if options.report.is_none() && source.requests().is_empty() {
        return Ok(motzkin::optimise(&source, &tuning).text);
    }
    let Explained { text, nests } = explain(&source, &tuning);
    diagnostic::show_refusals(&nests);
    report(options, path, "nests", Value::from_iter(nests.iter().map(Explanation::to_json)));
    Ok(text)
}

/// The path, if it can stand as it is in a directive and in a prefix map.
fn plain(path: &Path) -> Result<String, Failure> {
    let is_odd = |letter: char| letter.is_control() || "\"\\=?".contains(letter);
    let text = path.to_str().filter(|text| !text.contains(is_odd));
    Ok(text.ok_or_else(|| format!("{path:?} has a character that cannot be quoted"))?.to_owned())
}
