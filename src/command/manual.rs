//! `motzkin completions` and `motzkin man`: the command line, described for other programs.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Failure, arguments::Motzkin, files};

pub fn completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Motzkin::command(), "motzkin", &mut script);
    files::print(&script)
}

/// Prints the main page, or writes it and one for each subcommand to `folder`.
pub fn man(folder: Option<&Path>) -> Result<(), Failure> {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Motzkin::command()).render(&mut page)?;
        return files::print(&page);
    };
    files::make_folder(folder)?;
    clap_mangen::generate_to(Motzkin::command(), folder)
        .map_err(|error| format!("{}: cannot write to it: {error}", folder.display()).into())
}
