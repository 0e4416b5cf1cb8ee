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

use super::{compiler::View, flags::Flags, others, report};
use crate::{Failure, arguments::Cc, diagnostic, files, steering::Reach};

/// A source that has been optimised, of which nothing is yet shown or written.
pub struct Draft {
    position: usize,
    source: String,
    anchor: String,
    linked: Vec<PathBuf>,
    text: Vec<u8>,
    has_new_loops: bool,
    witnesses: Vec<c::Witness>,
    /// Whether other commands may need the witnesses.
    is_shared: bool,
    /// What became of the nests, if the user is to hear of it.
    nests: Vec<Explanation>,
}

pub struct StandIn {
    /// The position of the source among the arguments.
    pub position: usize,
    /// The other files whose functions its new loops may have, and their headers.
    pub linked: Vec<PathBuf>,
    /// It has the source's file name, from which the compiler derives those of its outputs.
    path: String,
    source: String,
    /// What makes a path absolute. Its `/./` tells the paths that begin with it from any others.
    anchor: String,
}

impl Draft {
    /// Optimises the source at `position` among the arguments.
    pub fn of(position: usize, flags: &Flags, view: &View, options: &Cc) -> Result<Self, Failure> {
        let path = flags.path(position);
        if !path.is_file() {
            return Err("it is not a file".into());
        }
        let source = plain(path)?;
        let anchor = plain(&env::current_dir()?)? + "/./";
        let beside = |file: &Path, name: &str| {
            let file = plain(file).ok()?;
            let folder = file.rfind('/').map_or("", |slash| &file[..=slash]);
            let root = if folder.starts_with('/') { "" } else { &anchor };
            let path = format!("{root}{folder}{name}");
            (!name.starts_with('/') && Path::new(&path).is_file()).then_some(path)
        };
        let tuning = tuning(view, options);
        let relocated = c::relocate(&files::read(path)?, |name| beside(path, name))?;
        let others = others::of(path, flags, options);
        let unit = c::read_linked(path, &relocated, &view.reading, &others)?;
        let unit = unit.with_headers_pasted(motzkin::least_depth(&tuning), beside)?.unwrap_or(unit);
        let original = unit.write(&[]);
        let linked = unit.linked_files().map(PathBuf::from).collect();
        let is_shared = others::is_shared(path, options);
        let has_company = is_shared || flags.sources.len() > 1;
        let witnesses = if has_company { unit.witnesses() } else { Vec::new() };
        let Explained { text, nests } = optimise(unit, &tuning, options)?;
        let has_new_loops = text != original;
        let linked = if has_new_loops { linked } else { Vec::new() };
        Ok(Self {
            position,
            source,
            anchor,
            linked,
            text,
            has_new_loops,
            witnesses,
            is_shared,
            nests,
        })
    }

    /// Drops the witnesses that only the sources of one command could call, and that none does.
    pub fn drop_idle_witnesses(drafts: &mut [&mut Self]) {
        let callers = drafts.iter().filter(|it| !it.linked.is_empty());
        let texts: String = callers.map(|it| String::from_utf8_lossy(&it.text)).collect();
        for draft in drafts.iter_mut().filter(|it| !it.is_shared) {
            draft.witnesses.retain(|witness| texts.contains(&witness.name));
        }
    }

    pub fn is_unchanged(&self) -> bool {
        !self.has_new_loops && self.witnesses.is_empty()
    }

    /// Shows the requests that are refused, and adds to the report.
    pub fn tell(&self, options: &Cc) {
        diagnostic::show_refusals(&self.nests);
        let nests = Value::from_iter(self.nests.iter().map(Explanation::to_json));
        let in_users_names = serde_json::from_str(&nests.to_string().replace(&self.anchor, ""));
        report(options, Path::new(&self.source), "nests", in_users_names.unwrap_or(nests));
    }

    /// Writes the file below `folder`, unless it is unchanged.
    pub fn write(self, folder: &Path) -> Result<Option<StandIn>, Failure> {
        if self.is_unchanged() {
            return Ok(None);
        }
        let Self { position, source, anchor, linked, mut text, witnesses, .. } = self;
        text.extend(witnesses.iter().flat_map(|witness| witness.text.bytes()));
        let folder = folder.join(position.to_string());
        let path = plain(&folder.join(Path::new(&source).file_name().unwrap_or_default()))?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        fs::create_dir(folder)?;
        fs::write(&path, [format!("#line 1 \"{source}\"\n").as_bytes(), text].concat())?;
        Ok(Some(StandIn { position, linked, path, source, anchor }))
    }
}

impl StandIn {
    /// The prefixes that only we put in paths, each with what the user would have there.
    fn renamings(&self) -> impl Iterator<Item = (&str, &str)> {
        [(self.anchor.as_str(), ""), (self.path.as_str(), self.source.as_str())].into_iter()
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
        // The user's maps of relative paths must apply to those that we have made absolute.
        let maps = flags.prefix_maps.iter().filter_map(|option| option.split_once('='));
        let relative = maps.filter(|(_, map)| !map.starts_with('/'));
        arguments.extend(relative.map(|(name, map)| format!("{name}={}{map}", stand_in.anchor)));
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

fn tuning(view: &View, options: &Cc) -> Options {
    let tuning = options.tuning.options_or(view.machine);
    let parallel = tuning.parallel && view.has_openmp;
    // With threads or regrouped sums, single loops gain too.
    let sparing = !(options.thorough || parallel || tuning.reassociate);
    Options { parallel, sparing, ..tuning }
}

fn optimise(unit: c::Unit, tuning: &Options, options: &Cc) -> Result<Explained, Failure> {
    let source = options.places.apply(unit, Reach::ManyFiles)?;
    let explained = if options.report.is_none() && source.requests().is_empty() {
        Explained { text: motzkin::optimise(&source, tuning).text, nests: Vec::new() }
    } else {
        explain(&source, tuning)
    };
    // The process is about to become the compiler, or to end.
    std::mem::forget(source);
    Ok(explained)
}

/// The path, if it can stand as it is in a directive and in a prefix map.
fn plain(path: &Path) -> Result<String, Failure> {
    let is_odd = |letter: char| letter.is_control() || "\"\\=?".contains(letter);
    let text = path.to_str().filter(|text| !text.contains(is_odd));
    Ok(text.ok_or_else(|| format!("{path:?} has a character that cannot be quoted"))?.to_owned())
}
