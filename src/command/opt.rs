//! `motzkin opt`.

use std::path::{Path, PathBuf};

use motzkin::Source;

use crate::{Failure, arguments::Opt, diagnostic, files, jscop, reader::Task, standalone};

impl Task for Opt {
    type Output = ();

    fn run(&self, source: &impl Source) -> Result<(), Failure> {
        let (text, imports) = translate(source, self)?;
        let Some(output) = &self.output else { return files::print(&text) };
        if let Some(path) = &self.dependency_file {
            let sources: Vec<String> =
                source.files().chain(imports.iter().map(AsRef::as_ref)).map(for_make).collect();
            let rule = format!("{}: {}\n", for_make(output), sources.join(" \\\n  "));
            files::write(path, rule.as_bytes())?;
        }
        files::write(output, &text)
    }
}

/// Picks the writer. Returns its output, and the files beside the source's that it depends on.
fn translate(source: &impl Source, arguments: &Opt) -> Result<(Vec<u8>, Vec<PathBuf>), Failure> {
    let options = arguments.tuning.options();
    if let Some(writer) = standalone::writer(arguments) {
        return Ok((standalone::translate(source, writer, arguments)?, Vec::new()));
    }
    match &arguments.jscop {
        Some(folder) => jscop::import(source, folder, &options),
        None => Ok((diagnostic::optimise(source, &options)?, Vec::new())),
    }
}

/// The path as make reads it.
fn for_make(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}
