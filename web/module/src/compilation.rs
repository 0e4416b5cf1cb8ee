//! C functions as WebAssembly modules, in the shape of `Compiled` in `compile.ts`.

use motzkin::{
    Machine, Source,
    ir::Scalar,
    standalone::{self, Module, Origin, Parameter, Reason, Refusal, Signature},
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::{
    failure::{Failure, answer},
    sources::read,
};

/// The module's bytes, and its signatures as JSON.
#[wasm_bindgen]
pub fn compile(source: &str, settings: &str, names: Vec<String>, optimise: bool) -> Vec<JsValue> {
    answer(|| {
        let (unit, options) = read(source, settings, Machine::SSE2)?;
        let refused = |refusal: Refusal| match refusal.reason {
            Reason::Missing => Failure::new("invalid", &refusal),
            _ => Failure::at("unsupported", &refusal, &Source::locate(&unit, refusal.span)),
        };
        if let Some((place, why)) = Source::unread(&unit).first().filter(|_| names.is_empty()) {
            return Err(Failure::at("unsupported", why, place));
        }
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut module = Module::new(unit.program(), &names).map_err(refused)?;
        module.name_members(|span| unit.text(span).into());
        if optimise {
            module = standalone::optimise_as_requested(&module, &unit.requests(), &options).0;
        }
        let bytes = motzkin::wasm::write(&module).map_err(refused)?;
        let signatures = Value::from_iter(module.signatures().iter().map(signature));
        Ok(vec![bytes.into_boxed_slice().into(), signatures.to_string().into()])
    })
}

fn signature(signature: &Signature) -> Value {
    let name = |scalar: Scalar| format!("{scalar:?}").to_ascii_lowercase();
    let parameter = |it: &Parameter| {
        json!({
            "name": it.name,
            "type": name(it.ty),
            "element": it.element.map(name),
            "is_written": it.is_written,
            "bytes": if let Origin::Global { bytes } = it.origin { bytes } else { None },
        })
    };
    let parameters = Value::from_iter(signature.parameters.iter().map(parameter));
    json!({ "name": signature.name, "parameters": parameters, "result": signature.result.map(name) })
}
