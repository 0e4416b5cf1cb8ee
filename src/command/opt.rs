//! `motzkin opt`.

use std::path::Path;

use crate::{Failure, arguments::Opt, files, jscop};

pub fn run(arguments: &Opt) -> Result<(), Failure> {
    let unit = arguments.input.read_c()?;
    let options = arguments.tuning.options();
    let (text, imports) = match &arguments.jscop {
        Some(folder) => jscop::import(&unit, folder, &options)?,
        None => (motzkin::optimise_c(&unit, &options).text, Vec::new()),
    };
    let Some(output) = &arguments.output else { return files::print(&text) };
    if let Some(path) = &arguments.dependency_file {
        let sources: Vec<String> =
            unit.files().chain(imports.iter().map(AsRef::as_ref)).map(for_make).collect();
        files::write(
            path,
            format!("{}: {}\n", for_make(output), sources.join(" \\\n  ")).as_bytes(),
        )?;
    }
    files::write(output, &text)
}

/// The path as make reads it.
fn for_make(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}
