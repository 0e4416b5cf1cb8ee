//! `--jscop DIR`: a folder with one file for each nest.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use motzkin::{Options, Source};

use crate::{Failure, diagnostic, files, problems, reader::Task, requests};

fn path_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.jscop"))
}

/// The task that writes the files, and lists them.
pub struct Export<'a> {
    pub input: &'a Path,
    pub folder: &'a Path,
}

impl Task for Export<'_> {
    type Output = ();

    fn run(&self, source: &impl Source) -> Result<(), Failure> {
        let Self { input, folder } = self;
        diagnostic::note_unread(source);
        let regions = motzkin::named_regions(source);
        if regions.is_empty() {
            return files::print(format!("{}: no nest has a model\n", input.display()).as_bytes());
        }
        files::make_folder(folder)?;
        for (name, region) in &regions {
            let path = path_of(folder, name);
            files::write(
                &path,
                motzkin::export_jscop(source, name, region)?.to_string().as_bytes(),
            )?;
            files::print(format!("{}\n", path.display()).as_bytes())?;
        }
        Ok(())
    }
}

/// The new source, and the files that prescribe its nests.
pub fn import(
    source: &impl Source,
    folder: &Path,
    options: &Options,
) -> Result<(Vec<u8>, Vec<PathBuf>), Failure> {
    requests::confirm(source, options)?;
    let regions = motzkin::named_regions(source);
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
    let imported = motzkin::import_jscop(source, &regions, &found, options)
        .map_err(|(name, error)| format!("{}: {error}", path_of(folder, &name).display()))?;
    for (name, reason) in &imported.changed_results {
        eprintln!(
            "motzkin: {}: warning: its accesses may change the results: {reason}",
            path_of(folder, name).display()
        );
    }
    Ok((imported.text, found.keys().map(|name| path_of(folder, name)).collect()))
}
