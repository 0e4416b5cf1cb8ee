//! The other files whose functions the nests of a source may inline.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::flags::{Flags, is_c};
use crate::arguments::Cc;

/// The most bytes of C in a folder that is searched. Each of its sources may read them all.
const MAX_BYTES: u64 = 16 << 20;

/// The files to search for the functions that `source` lacks, the likeliest first.
pub fn of(source: &Path, flags: &Flags, options: &Cc) -> Vec<PathBuf> {
    let in_command = flags.sources.iter().map(|&at| flags.path(at)).filter(|it| *it != source);
    let mut files: Vec<_> = in_command.map(PathBuf::from).collect();
    let beside = source.parent().filter(|_| options.thorough);
    for place in options.with.iter().map(PathBuf::as_path).chain(beside) {
        files.extend(sources_in(place).unwrap_or_else(|| vec![place.to_owned()]));
    }
    files
}

/// Whether other commands may inline the functions of `source`.
pub fn is_shared(source: &Path, options: &Cc) -> bool {
    let folder = source.parent().map(|folder| Path::new(".").join(folder));
    let own = [Some(source), folder.as_deref()].map(|it| it?.canonicalize().ok());
    let is_own = |place: PathBuf| own.contains(&Some(place));
    options.thorough || options.with.iter().any(|it| it.canonicalize().is_ok_and(is_own))
}

/// The C files of a folder, in order; `None` if it is no folder.
fn sources_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(Path::new(".").join(folder)).ok()?.flatten();
    let paths = entries.map(|entry| folder.join(entry.file_name()));
    let mut sources: Vec<_> = paths.filter(|path| is_c(path)).collect();
    sources.sort();
    let n_bytes: u64 = sources.iter().flat_map(fs::metadata).map(|it| it.len()).sum();
    Some(if n_bytes <= MAX_BYTES { sources } else { Vec::new() })
}
