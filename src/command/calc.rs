//! `motzkin calc`: a script from a file or from standard input, or a prompt.

use std::{
    env,
    io::{self, ErrorKind, IsTerminal},
};

use motzkin::calc::{Calculator, Reason};
use rustyline::{DefaultEditor, error::ReadlineError};

use crate::{Failure, arguments::Calc, files};

/// The file in the home folder that keeps what was typed at the prompt.
const HISTORY: &str = ".motzkin_history";

pub fn run(arguments: &Calc) -> Result<(), Failure> {
    let mut calculator = Calculator::with_steps(arguments.steps);
    let (name, script) = match &arguments.file {
        Some(path) if path != "-" => (path.display().to_string(), files::read(path)?),
        None if io::stdin().is_terminal() => return prompt(&mut calculator),
        _ => ("<stdin>".into(), files::read("-".as_ref())?),
    };
    let outcome = calculator.run(&name, &String::from_utf8_lossy(&script), &mut io::stdout());
    outcome.or_else(|failure| match &*failure.reason {
        Reason::Output(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        _ => Err(failure.into()),
    })
}

/// Reads statements until Ctrl-D. An error ends only its own input, and Ctrl-C drops what is typed.
fn prompt(calculator: &mut Calculator) -> Result<(), Failure> {
    let mut editor = DefaultEditor::new()?;
    // A history that cannot be read or kept is no reason to stop calculating.
    let history = env::home_dir().map(|home| home.join(HISTORY));
    if let Some(path) = &history {
        editor.load_history(path).ok();
    }
    let mut input = String::new();
    loop {
        match editor.readline(if input.is_empty() { "> " } else { ". " }) {
            Ok(line) => input += &(line + "\n"),
            Err(ReadlineError::Interrupted) => input.clear(),
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
        if Calculator::is_unfinished(&input) {
            continue;
        }
        editor.add_history_entry(input.trim())?;
        if let Some(path) = &history {
            editor.append_history(path).ok();
        }
        if let Err(error) = calculator.run("<prompt>", &input, &mut io::stdout()) {
            eprintln!("{error}");
        }
        input.clear();
    }
}
