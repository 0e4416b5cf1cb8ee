//! `motzkin opt -o OUT.rs` and `-o OUT.wasm`.

use std::path::Path;

use motzkin::{
    Machine, Source, rust,
    standalone::{self, Module, Origin, Reason, Refusal},
    wasm,
};

use crate::{Failure, arguments::Opt, files, requests};

/// A writer of whole functions.
#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    Rust,
    Wasm,
}

impl Writer {
    /// The writer that the extension names.
    pub fn for_output(path: &Path) -> Option<Self> {
        let writers = [("rs", Self::Rust), ("wasm", Self::Wasm)];
        writers.into_iter().find(|(name, _)| files::has_extension(path, &[name])).map(|it| it.1)
    }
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
        let usual = if writer == Writer::Wasm { Machine::SSE2 } else { motzkin::host_machine() };
        let options = arguments.tuning.options_or(usual);
        requests::confirm(source, &options)?;
        module = standalone::optimise_as_requested(&module, &source.requests(), &options).0;
    }
    let output = match writer {
        Writer::Rust => rust::write(&module).map(String::into_bytes),
        Writer::Wasm => wasm::write(&module).inspect(|_| announce_globals(&module)),
    };
    Ok(output.map_err(failure)?)
}

/// JavaScript passes zero for a missing argument, so a caller would not notice these parameters.
fn announce_globals(module: &Module) {
    for signature in module.signatures() {
        let parameters = signature.parameters.iter();
        let globals = parameters.filter(|it| matches!(it.origin, Origin::Global { .. }));
        let names: Vec<String> = globals.map(|it| format!("`{}`", it.name)).collect();
        if !names.is_empty() {
            eprintln!(
                "motzkin: note: `{}` also takes the address of {}; the caller allocates globals and gives them their first values",
                signature.name,
                names.join(", ")
            );
        }
    }
}
