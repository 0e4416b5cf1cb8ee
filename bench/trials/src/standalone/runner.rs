//! Runs calls of a module, as Rust or as WebAssembly.

use std::{fs, path::Path, process::Command};

use motzkin::{
    ir::Scalar,
    rust,
    standalone::{Module, Parameter, Signature},
    wasm,
};

use super::{
    Call, Failure,
    wire::{Outcome, Reader, is_long, write_call},
};

/// What runs the written module.
#[derive(Clone, Debug)]
pub enum Runner {
    /// Node, with its optimising compiler only.
    Node,
    /// rustc, with these options. A warning is an error.
    Rustc(String),
}

impl Runner {
    /// A quick build of Rust, in which overflow panics and even confined accesses are checked.
    pub fn checked_rust() -> Self {
        Self::Rustc("-C opt-level=0".into())
    }

    /// Whether its program is installed.
    pub fn is_present(&self) -> bool {
        let program = if matches!(self, Self::Node) { "node" } else { "rustc" };
        Command::new(program).arg("--version").output().is_ok()
    }

    pub(super) fn run(&self, module: &Module, calls: &[&Call]) -> Result<Vec<Outcome>, Failure> {
        let temporary = tempfile::tempdir()?;
        let (folder, signatures) = (temporary.path(), module.signatures());
        let mut input = Vec::new();
        for (position, sample) in calls {
            write_call(*position, &signatures[*position], sample, &mut input);
        }
        fs::write(folder.join("calls"), input)?;
        match self {
            Self::Node => {
                fs::write(folder.join("module.wasm"), wasm::write(module)?)?;
                fs::write(folder.join("run.mjs"), include_str!("../../support/run.mjs"))?;
                let names = signatures.iter().map(|signature| &signature.name);
                execute(
                    Command::new("node").args(["--no-liftoff", "run.mjs"]).args(names),
                    folder,
                )?;
            }
            Self::Rustc(options) => {
                fs::write(folder.join("module.rs"), rust::write(module)?)?;
                fs::write(folder.join("dispatch.rs"), dispatch(signatures))?;
                fs::write(folder.join("run.rs"), include_str!("../../support/run.rs"))?;
                let mut rustc = Command::new("rustc");
                rustc
                    .args(["--edition=2024", "-Dwarnings", "run.rs"])
                    .args(options.split_whitespace());
                execute(&mut rustc, folder)?;
                execute(&mut Command::new(folder.join("run")), folder)?;
            }
        }
        let output = fs::read(folder.join("outcomes"))?;
        let mut reader = Reader(&output);
        Ok(calls
            .iter()
            .map(|_| reader.outcome())
            .collect::<Option<_>>()
            .ok_or("an outcome is missing")?)
    }
}

pub(super) fn execute(command: &mut Command, folder: &Path) -> Result<(), Failure> {
    let output =
        command.current_dir(folder).output().map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr))
        .into())
}

/// The expression that calls the export at `position` with the arguments `a`, and gives a word.
fn dispatch(signatures: &[Signature]) -> String {
    let argument = |(position, parameter): (usize, &Parameter)| match parameter.ty {
        Scalar::Pointer => format!("a[{position}].slice()"),
        Scalar::Bool => format!("a[{position}].number() != 0.0"),
        ty if is_long(ty) => format!("a[{position}].long() as _"),
        _ => format!("a[{position}].number() as _"),
    };
    let arm = |(position, signature): (usize, &Signature)| {
        let arguments: Vec<_> = signature.parameters.iter().enumerate().map(argument).collect();
        let call = format!("module::{}({})", signature.name, arguments.join(", "));
        match signature.result {
            None => format!("{position} => {{ {call}; 0 }}\n"),
            Some(ty) if is_long(ty) => format!("{position} => {call} as u64,\n"),
            Some(_) => format!("{position} => f64::from({call}).to_bits(),\n"),
        }
    };
    let arms: String = signatures.iter().enumerate().map(arm).collect();
    format!("match position {{\n{arms}_ => unreachable!(),\n}}")
}
