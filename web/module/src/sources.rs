//! Whole C files. Options arrive as JSON and results leave as JSON, in the shapes of `sources.ts`.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use motzkin::{
    Machine, Options, c,
    explain::{Explanation, explain},
    steering::parse_machine,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::failure::{Failure, Result, answer};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    file_name: Option<PathBuf>,
    headers: BTreeMap<String, String>,
    defines: Vec<String>,
    machine: Option<String>,
    parallel: bool,
    reassociate: bool,
    tile_sizes: Vec<u32>,
    always: bool,
}

/// The optimised file, and what became of each nest.
#[wasm_bindgen]
pub fn optimise(source: &str, settings: &str) -> String {
    answer(|| {
        let (unit, options) = read(source, settings, Machine::default())?;
        let explained = explain(&unit, &options);
        let nests = Value::from_iter(explained.nests.iter().map(Explanation::to_json));
        Ok(json!({ "code": String::from_utf8_lossy(&explained.text), "nests": nests }).to_string())
    })
}

/// The file, and how to optimise it. `machine` is for settings that name none.
pub fn read(source: &str, settings: &str, machine: Machine) -> Result<(c::Unit, Options)> {
    let settings: Settings = from_json(settings)?;
    let Settings { parallel, reassociate, tile_sizes, always, .. } = settings;
    let machine = settings.machine.map_or(Ok(machine), |name| parse_machine(&name));
    let machine = machine.map_err(|error| Failure::new("invalid", &error))?;
    let headers = settings.headers.into_iter().map(|(name, text)| (name.into(), text.into()));
    let reading = c::Options {
        include_dirs: vec![PathBuf::new()],
        defines: settings.defines,
        files: Arc::new(headers.collect::<BTreeMap<PathBuf, Vec<u8>>>()),
        ..c::Options::self_contained()
    };
    let path = settings.file_name.unwrap_or_else(|| "input.c".into());
    let unit = c::read(&path, source.as_bytes(), &reading).map_err(|error| {
        let reason = match &error.problem {
            // The reader's own message advises `-I`, and there are no directories here.
            c::Problem::MissingHeader(name) => {
                format!("the header `{name}` is neither built in nor given")
            }
            problem => problem.to_string(),
        };
        Failure::at("syntax", &reason, &error.location)
    })?;
    Ok((unit, Options { machine, parallel, reassociate, tile_sizes, always, ..Options::default() }))
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        // The position is in text that the caller never saw.
        let message = error.to_string();
        let reason = message.rsplit_once(" at line ").map_or(&message[..], |(reason, _)| reason);
        Failure::new("invalid", &format!("in the options: {reason}"))
    })
}
