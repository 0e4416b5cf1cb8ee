//! The `motzkin` command.

mod arguments;
mod calc;
mod cc;
mod diagnostic;
mod explain;
mod files;
mod jscop;
mod manual;
mod opt;
mod plot;
mod problems;
mod reader;
mod requests;
mod stages;
mod standalone;
mod steering;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use self::{
    arguments::{Command, Motzkin},
    stages::Stage,
};

/// A message for the user, which ends the command with status 1.
type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    run(Motzkin::parse().command).unwrap_or_else(|failure| {
        eprintln!("motzkin: {failure}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode, Failure> {
    let outcome = match command {
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Verify(arguments) => arguments.input.give_to(&arguments),
        Command::Scops { show, jscop: Some(folder) } => {
            show.input.give_to(&jscop::Export { input: &show.input.file, folder: &folder })
        }
        Command::Scops { show, jscop: None } => stages::show(Stage::Scops, &show),
        Command::Deps(arguments) => stages::show(Stage::Deps, &arguments),
        Command::Schedule(arguments) => stages::show(Stage::Schedule, &arguments),
        Command::Ast(arguments) => stages::show(Stage::Ast, &arguments),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::man(folder.as_deref()),
        Command::Cc(arguments) => return cc::run(&arguments),
        Command::Calc(arguments) => calc::run(&arguments),
        Command::Plot(arguments) => plot::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}
