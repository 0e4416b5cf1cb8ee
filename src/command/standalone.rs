//! `motzkin opt -o OUT.rs` and `-o OUT.wasm`.

use clap::error::ErrorKind;
use motzkin::{
    Machine, Source, rust,
    standalone::{self, Module, Reason, Refusal},
    wasm,
};

use crate::{Failure, arguments::Opt, diagnostic};

/// A writer of whole functions.
#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    Rust,
    Wasm,
}

/// The writer that the output's extension names. Other options that do not suit it end the command.
pub fn writer(arguments: &Opt) -> Option<Writer> {
    let writer = match arguments.output.as_ref().and_then(|path| path.extension()?.to_str()) {
        Some("rs") => Some(Writer::Rust),
        Some("wasm") => Some(Writer::Wasm),
        _ => None,
    };
    let (flags, rule) = match writer {
        Some(_) => (
            [
                ("--parallel", arguments.tuning.options().parallel),
                ("--jscop", arguments.jscop.is_some()),
            ],
            "cannot be used with",
        ),
        None => (
            [
                ("--function", !arguments.functions.is_empty()),
                ("--unoptimised", arguments.unoptimised),
            ],
            "needs",
        ),
    };
    if let Some((flag, _)) = flags.into_iter().find(|(_, is_given)| *is_given) {
        let message = format!("{flag} {rule} an output that ends in .rs or .wasm\n");
        clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
    }
    writer
}

pub fn translate(
    source: &impl Source,
    writer: Writer,
    arguments: &Opt,
) -> Result<Vec<u8>, Failure> {
    let names: Vec<&str> = arguments.functions.iter().map(String::as_str).collect();
    let unread = source.unread().into_iter().next();
    let unread = unread.map(|(place, why)| format!("{place}: this part cannot be read: {why}"));
    let advice =
        if names.is_empty() { "\n  --function NAME writes only some functions" } else { "" };
    let failure = |refusal: Refusal| match (&refusal.reason, &unread) {
        (Reason::Missing, Some(unread)) => format!("{refusal}\n{unread}"),
        (Reason::Missing, None) => format!("{}: {refusal}", arguments.input.file.display()),
        _ => format!("{}: {refusal}{advice}", source.locate(refusal.span)),
    };
    if let Some(unread) = unread.as_ref().filter(|_| names.is_empty()) {
        return Err(format!("{unread}{advice}").into());
    }
    let mut module = Module::new(source.program(), &names).map_err(failure)?;
    if module.signatures().is_empty() {
        return Err(format!("{}: it defines no function", arguments.input.file.display()).into());
    }
    module.name_members(|span| source.text(span).into());
    if !arguments.unoptimised {
        let mut options = arguments.tuning.options();
        if writer == Writer::Wasm && arguments.tuning.machine.is_none() {
            options.machine = Machine::SSE2;
        }
        let requests = source.requests();
        if !requests.is_empty() {
            // This shows what is refused.
            diagnostic::optimise(source, &options)?;
        }
        module = standalone::optimise_as_requested(&module, &requests, &options).0;
    }
    let output = match writer {
        Writer::Rust => rust::write(&module).map(String::into_bytes),
        Writer::Wasm => wasm::write(&module),
    };
    Ok(output.map_err(failure)?)
}
