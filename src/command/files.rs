//! Reading and writing files, with errors that name them.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use motzkin::input;

use crate::Failure;

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    if path == "-" { input::read(io::stdin()) } else { input::read_file(path) }
        .map_err(|error| format!("{}: cannot read it: {error}", path.display()).into())
}

/// Whether the name ends in one of the extensions, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Whether two paths lead to one file.
pub fn are_same(a: &Path, b: &Path) -> bool {
    matches!([a, b].map(fs::canonicalize), [Ok(a), Ok(b)] if a == b)
}

/// Fails if writing `output` would destroy one of the `inputs`.
pub fn spare<'a>(inputs: impl IntoIterator<Item = &'a Path>, output: &Path) -> Result<(), Failure> {
    if output.is_file() && inputs.into_iter().any(|input| are_same(input, output)) {
        return Err(
            format!("{}: it is an input, so it is not overwritten", output.display()).into()
        );
    }
    Ok(())
}

pub fn make_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path)
        .map_err(|error| format!("{}: cannot make the folder: {error}", path.display()).into())
}

/// Writes what `-o` names, or to standard output if that is nothing or `-`.
pub fn deliver(output: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    match output.filter(|path| *path != "-") {
        Some(path) => write(path, bytes),
        None => print(bytes),
    }
}

/// Writes to standard output. A reader that stops early, such as `head`, is no failure.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Writes the file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace(path, bytes)
        .map_err(|error| format!("{}: cannot write it: {error}", path.display()).into())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        // A device or a pipe has no content to lose, and must not be replaced by a file.
        Some(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Some(metadata) if metadata.permissions().readonly() => {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
    // This gives the system's own words if the folder is missing.
    fs::metadata(folder)?;
    // The name of the draft is of no use to the user, so errors keep only their kind.
    let draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path));
    let mut draft = draft.map_err(|error| error.kind())?;
    draft.as_file_mut().write_all(bytes)?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.persist(&target)?;
    Ok(())
}

/// The path as make reads it.
pub fn for_make(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}
