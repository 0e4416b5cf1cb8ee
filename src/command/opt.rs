//! `motzkin opt`.

use std::path::{Path, PathBuf};

use motzkin::Source;

use crate::{
    Failure,
    arguments::{Opt, wrong_call},
    files::{self, for_make},
    jscop,
    reader::{self, Task},
    requests,
    standalone::{self, Writer},
};

pub fn run(arguments: &Opt) -> Result<(), Failure> {
    if let Some(message) = conflict(arguments) {
        wrong_call(&message);
    }
    arguments.input.give_to(arguments)
}

/// Why the output's extension does not suit the input or an option, if it does not.
fn conflict(arguments: &Opt) -> Option<String> {
    let output = arguments.output.as_deref().unwrap_or("".as_ref());
    let (is_llvm, is_whole) = (reader::is_llvm(&arguments.input.file), writer(arguments).is_some());
    let for_whole =
        [("--function", !arguments.functions.is_empty()), ("--unoptimised", arguments.unoptimised)];
    let for_spliced = [
        ("--parallel", arguments.tuning.options().parallel),
        ("--jscop", arguments.jscop.is_some()),
    ];
    let (flags, rule) =
        if is_whole { (for_spliced, "cannot be used with") } else { (for_whole, "needs") };
    if let Some((flag, _)) = flags.into_iter().find(|(_, is_given)| *is_given) {
        return Some(format!("{flag} {rule} an output that ends in .rs or .wasm"));
    }
    if arguments.dependency_file.as_deref() == Some(output) {
        return Some("--dependency-file and -o name the same file".into());
    }
    let (language, others) = match is_llvm {
        true => ("LLVM IR as text", &["bc", "c", "h", "o", "s"][..]),
        false => ("C", &["bc", "ll", "o", "s"][..]),
    };
    files::has_extension(output, others).then(|| {
        format!(
            "the output for this input is {language}, which {} is no name for",
            output.display()
        )
    })
}

fn writer(arguments: &Opt) -> Option<Writer> {
    arguments.output.as_deref().and_then(Writer::for_output)
}

impl Task for Opt {
    type Output = ();

    fn run(&self, source: &impl Source) -> Result<(), Failure> {
        let (text, imports) = translate(source, self)?;
        let inputs: Vec<&Path> = source.files().chain(imports.iter().map(AsRef::as_ref)).collect();
        if let Some(output) = &self.output {
            // Spliced output holds all of the main file, and so may take its place.
            let n_replaceable = usize::from(writer(self).is_none());
            files::spare(inputs[n_replaceable..].iter().copied(), output)?;
            if let Some(path) = &self.dependency_file {
                files::spare(inputs.iter().copied(), path)?;
                let inputs: Vec<String> = inputs.into_iter().map(for_make).collect();
                let rule = format!("{}: {}\n", for_make(output), inputs.join(" \\\n  "));
                files::write(path, rule.as_bytes())?;
            }
        }
        files::deliver(self.output.as_deref(), &text)
    }
}

/// Picks the writer. Returns its output, and the files beside the source's that it depends on.
fn translate(source: &impl Source, arguments: &Opt) -> Result<(Vec<u8>, Vec<PathBuf>), Failure> {
    let options = arguments.tuning.options();
    if let Some(writer) = writer(arguments) {
        return Ok((standalone::translate(source, writer, arguments)?, Vec::new()));
    }
    match &arguments.jscop {
        Some(folder) => jscop::import(source, folder, &options),
        None => Ok((requests::optimise(source, &options)?, Vec::new())),
    }
}
