//! `motzkin cc`: a compiler, with its C inputs optimised on the way in.
//!
//! Whatever is not understood, or goes wrong, ends with the user's own command. The user's command
//! also has the last word on diagnostics, on dependency files and on the exit status.

mod answer;
mod compiler;
mod dependencies;
mod flags;
mod others;
mod stand_in;

use std::{
    ffi::OsString,
    fs::OpenOptions,
    io::{self, IsTerminal, Write},
    panic::{self, AssertUnwindSafe},
    path::Path,
    process::{Command, ExitCode, Output, Stdio},
};

use serde_json::{Value, json};

use self::{
    answer::Question,
    compiler::View,
    flags::Flags,
    stand_in::{Draft, StandIn},
};
use crate::{Failure, arguments::Cc};

/// The variables by which a compiler can be given options that its command line does not show.
const HIDDEN_OPTIONS: [&str; 3] =
    ["DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "CCC_OVERRIDE_OPTIONS"];

/// One call of the compiler.
struct Call<'a> {
    options: &'a Cc,
    compiler: &'a OsString,
    arguments: Vec<OsString>,
}

pub fn run(options: &Cc) -> Result<ExitCode, Failure> {
    let (compiler, arguments) = options.command.split_first().ok_or("no compiler is named")?;
    let mut call = Call { options, compiler, arguments: arguments.to_vec() };
    if call.sources().any(has_our_pragma) {
        call.arguments.push("-Wno-unknown-pragmas".into());
    }
    // The build tool keeps the processors busy. If there is a pool already, it serves as well.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().ok();
    // A fault of ours must not break a build, nor add to its diagnostics.
    panic::set_hook(Box::new(|_| {}));
    let attempt = panic::catch_unwind(AssertUnwindSafe(|| call.optimised()));
    match attempt.unwrap_or_else(|_| Err("an internal error".into())) {
        Ok(Some(status)) => return Ok(status),
        Ok(None) => {}
        Err(reason) => {
            let reason = reason.to_string();
            call.sources().for_each(|path| report(options, path, "passed_on", reason.clone()));
        }
    }
    hand_over(call.original())
        .map_err(|error| format!("{}: cannot run it: {error}", compiler.display()).into())
}

impl Call<'_> {
    fn sources(&self) -> impl Iterator<Item = &Path> {
        self.arguments.iter().map(Path::new).filter(|it| flags::is_c(it))
    }

    fn original(&self) -> Command {
        let mut command = Command::new(self.compiler);
        command.args(&self.arguments);
        command
    }

    /// Does the whole call with optimised sources. Otherwise the original is still to be run:
    /// because nothing gains, or for the reason that is returned.
    fn optimised(&self) -> Result<Option<ExitCode>, Failure> {
        if self.sources().next().is_none() {
            return Ok(None);
        }
        if let Some(name) = HIDDEN_OPTIONS.iter().find(|name| std::env::var_os(name).is_some()) {
            return Err(format!("{name} is set").into());
        }
        let flags = Flags::parse(&self.arguments)?;
        if !flags.wants_speed && !self.options.tuning.always {
            return Err("the options do not ask for speed".into());
        }
        if let Some(missing) = self.options.with.iter().find(|it| !it.exists()) {
            eprintln!("motzkin: {}: --with names no file or folder", missing.display());
            return Ok(Some(ExitCode::FAILURE));
        }
        let draft_all = |answer| -> Result<_, Failure> {
            let view = View::of(answer, &flags)?;
            let draft = |&position: &usize| Draft::of(position, &flags, &view, self.options);
            let mut drafts: Vec<_> = flags.sources.iter().map(draft).collect();
            Draft::drop_idle_witnesses(&mut drafts.iter_mut().flatten().collect::<Vec<_>>());
            Ok((view, drafts))
        };
        let question = Question::new(self.compiler, &flags);
        let recalled = question.recall();
        let mut early = recalled.as_ref().and_then(|answer| draft_all(answer).ok());
        let is_idle = |draft: &Result<Draft, _>| draft.as_ref().is_ok_and(Draft::is_unchanged);
        if let Some((_, drafts)) = early.take_if(|it| it.1.iter().all(is_idle)) {
            drafts.into_iter().flatten().for_each(|draft| draft.tell(self.options));
            return Ok(None);
        }

        let folder = tempfile::Builder::new().prefix("motzkin-").tempdir()?;
        let answer = question.ask(folder.path())?;
        if recalled.as_ref() != Some(&answer) {
            question.remember(&answer);
            early = None;
        }
        let (view, drafts) = early.map_or_else(|| draft_all(&answer), Ok)?;
        let mut stand_ins = Vec::new();
        for (&position, draft) in flags.sources.iter().zip(drafts) {
            let written = draft.and_then(|draft| {
                draft.tell(self.options);
                draft.write(folder.path())
            });
            match written {
                Ok(stand_in) => stand_ins.extend(stand_in),
                Err(reason) => {
                    report(self.options, flags.path(position), "passed_on", reason.to_string());
                }
            }
        }
        if stand_ins.is_empty() {
            return Ok(None);
        }
        let status = self.compile(&flags, &view, &stand_ins)?;
        if status == ExitCode::SUCCESS {
            stand_ins.iter().try_for_each(|it| dependencies::extend(&flags, it))?;
        }
        Ok(Some(status))
    }

    fn compile(
        &self,
        flags: &Flags,
        view: &View,
        stand_ins: &[StandIn],
    ) -> Result<ExitCode, Failure> {
        // This run writes the dependency files, and shows what the front end says of the sources.
        let mut arguments = flags.arguments.clone();
        arguments.push("-fsyntax-only".into());
        arguments.extend(view.is_clang.then(|| "-Qunused-arguments".into()));
        let expected = self.capture(&arguments)?;
        if !expected.status.success() {
            return Err("the compiler finds fault with it".into());
        }

        let mut arguments = stand_in::arguments(flags, stand_ins);
        let ours = self.capture(&arguments)?;
        let said = stand_in::in_users_names(&String::from_utf8_lossy(&ours.stderr), stand_ins);
        if ours.status.success() && said == String::from_utf8_lossy(&expected.stderr) {
            // The output is made, whether or not anyone listens.
            io::stdout().write_all(&ours.stdout).and(io::stderr().write_all(&expected.stderr)).ok();
            return Ok(ExitCode::SUCCESS);
        }

        // Only a whole run on the sources tells which of the other diagnostics are the user's.
        let status = self.original().status()?;
        if !status.success() {
            return Ok(exit_code(status.code()));
        }
        arguments.push("-w".into());
        if self.capture(&arguments)?.status.success() {
            return Ok(ExitCode::SUCCESS);
        }
        for stand_in in stand_ins {
            let path = flags.path(stand_in.position);
            report(self.options, path, "passed_on", "the new code does not compile");
        }
        Ok(exit_code(self.original().stderr(Stdio::null()).status()?.code()))
    }

    /// Runs the compiler, and keeps what it says as it would have said it to the user.
    fn capture(&self, arguments: &[String]) -> io::Result<Output> {
        let colour = io::stderr().is_terminal().then_some("-fdiagnostics-color=always");
        Command::new(self.compiler).args(colour).args(arguments).output()
    }
}

/// Compilers do not know the pragma, and would warn of it.
fn has_our_pragma(path: &Path) -> bool {
    let is_ours = |line: &str| {
        line.split_once("pragma").is_some_and(|(before, after)| {
            before.trim() == "#" && after.trim_start().starts_with("motzkin")
        })
    };
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    bytes.is_some_and(|bytes| String::from_utf8_lossy(&bytes).lines().any(is_ours))
}

/// Adds a line to the report, if one is wanted. One write to a file that is open for appending
/// does not mix with those of other processes.
fn report(options: &Cc, source: &Path, key: &str, value: impl Into<Value>) {
    let Some(path) = &options.report else { return };
    let line = json!({ "file": source.to_string_lossy(), key: value.into() }).to_string() + "\n";
    let file = OpenOptions::new().append(true).create(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        eprintln!("motzkin: {}: cannot write it: {error}", path.display());
    }
}

fn exit_code(code: Option<i32>) -> ExitCode {
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

/// Becomes the compiler, so that signals, streams and the status are its own.
#[cfg(unix)]
fn hand_over(mut command: Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> io::Result<ExitCode> {
    Ok(exit_code(command.status()?.code()))
}
