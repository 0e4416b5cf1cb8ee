//! `--jscop DIR`: a folder with one file for each nest.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use motzkin::{Options, c::Unit};

use crate::{Failure, arguments::Input, files, problems};

fn path_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.jscop"))
}

/// Writes the files, and lists them.
pub fn export(input: &Input, folder: &Path) -> Result<(), Failure> {
    let unit = input.read_c()?;
    let regions = motzkin::named_regions(&unit);
    if regions.is_empty() {
        return files::print(format!("{}: no nest has a model\n", input.file.display()).as_bytes());
    }
    fs::create_dir_all(folder)
        .map_err(|error| format!("{}: cannot make the folder: {error}", folder.display()))?;
    for (name, region) in &regions {
        let path = path_of(folder, name);
        files::write(&path, motzkin::export_jscop(&unit, name, region)?.to_string().as_bytes())?;
        files::print(format!("{}\n", path.display()).as_bytes())?;
    }
    Ok(())
}

/// The new source, and the files that prescribe its nests.
pub fn import(
    unit: &Unit,
    folder: &Path,
    options: &Options,
) -> Result<(Vec<u8>, Vec<PathBuf>), Failure> {
    let regions = motzkin::named_regions(unit);
    let mut found = BTreeMap::new();
    for (name, _) in &regions {
        let path = path_of(folder, name);
        if path.exists() {
            found.insert(name.clone(), problems::read_jscop(&path)?);
        }
    }
    if let Some((first, _)) = regions.first().filter(|_| found.is_empty()) {
        let path = path_of(folder, first);
        return Err(format!(
            "{}: no such file, nor one for another nest; `motzkin scops --jscop` writes them",
            path.display()
        )
        .into());
    }
    let imported = motzkin::import_jscop(unit, &regions, &found, options)
        .map_err(|(name, error)| format!("{}: {error}", path_of(folder, &name).display()))?;
    for (name, reason) in &imported.changed_results {
        eprintln!(
            "motzkin: {}: warning: its accesses may change the results: {reason}",
            path_of(folder, name).display()
        );
    }
    Ok((imported.text, found.keys().map(|name| path_of(folder, name)).collect()))
}
