//! Each stage of a nest as text and pictures, in the shape of `Inspection` in `inspect.ts`.

use std::collections::BTreeMap;

use motzkin::{
    Machine, Source, codegen,
    ir::ExprKind,
    plot::{Subject, View, svg},
    presburger::Set,
    scop::{Schedule, Scop, Storage},
};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::{
    failure::{Result, answer},
    sources::{from_json, read},
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ViewSettings {
    values: BTreeMap<String, i64>,
    axes: Option<[String; 2]>,
    size: Option<u32>,
}

/// The nests of a C file that have a model.
#[wasm_bindgen]
pub fn inspect(source: &str, settings: &str, view: &str) -> String {
    answer(|| {
        let ((unit, options), view) = (read(source, settings, Machine::default())?, view_of(view)?);
        let mut nests = Vec::new();
        for nest in motzkin::candidates(&unit, &options) {
            let Some(region) = nest.region() else { continue };
            let plan = nest.attempt(|region, options| motzkin::splice(&unit, region, options)).ok();
            let subject = Subject::of_nest(&region.scop, plan.as_ref().map(|(plan, _)| plan));
            // A nest that is too hard to analyse has no stages, and does not hide those of the others.
            let Ok(mut stages) = subject.map_err(Into::into).and_then(|it| stages(&it, &view))
            else {
                continue;
            };
            let place = Source::locate(&unit, nest.span);
            (stages["line"], stages["column"]) = (place.line.into(), place.column.into());
            stages["function"] = unit.program().functions[nest.function].name.clone().into();
            stages["arrays"] = arrays(&region.scop)?;
            stages["model"] = region.to_string().into();
            nests.push(stages);
        }
        Ok(Value::from(nests).to_string())
    })
}

/// A set, a map, a schedule tree or schedule constraints.
#[wasm_bindgen]
pub fn inspect_notation(text: &str, view: &str) -> String {
    answer(|| Ok(stages(&Subject::from_notation(text)?, &view_of(view)?)?.to_string()))
}

/// The arrays in the program's memory, with the elements that the nest touches.
fn arrays(scop: &Scop) -> Result<Value> {
    let mut arrays = Vec::new();
    for (id, array) in scop.arrays.iter_enumerated() {
        let Storage::Memory { strides, .. } = &array.storage else { continue };
        let mut elements = Set::empty(scop.context.space().set_space(array.tuple()));
        for statement in &scop.statements {
            for access in statement.accesses.iter().filter(|access| access.array == id) {
                elements =
                    elements.union(&statement.domain.apply(&scop.relation(statement, access)?)?)?;
            }
        }
        let strides = strides.iter().map(|stride| match stride.kind {
            ExprKind::Int(bytes) => i64::try_from(bytes).ok(),
            _ => None,
        });
        let (strides, elements) = (Value::from_iter(strides), elements.flatten().to_string());
        arrays.push(json!({ "name": *array.name, "strides": strides, "elements": elements }));
    }
    Ok(arrays.into())
}

fn view_of(json: &str) -> Result<View> {
    let ViewSettings { values, axes, size } = from_json(json)?;
    Ok(View {
        values: values.into_iter().collect(),
        axes,
        size: size.unwrap_or(View::default().size),
    })
}

fn stages(subject: &Subject, view: &View) -> Result<Value> {
    let panels = subject.panels(view)?;
    let order = |position: usize, schedule: &Schedule| {
        // A set with no lower bound has a picture, but no loops.
        let code = codegen::generate(schedule, subject.context(), None).ok();
        json!({
            "schedule": schedule.to_string(),
            "loops": code.map(|code| format!("{code:#}")),
            "picture": svg(&[("", &panels[position..=position])]),
        })
    };
    let dependences = subject.dependences().iter();
    let dependences = dependences
        .map(|(kind, pairs)| json!({ "kind": kind.to_string(), "pairs": pairs.to_string() }));
    Ok(json!({
        "counters": subject.loops(),
        "axes": panels[0].axes(),
        "dependences": Value::from_iter(dependences),
        "before": order(0, subject.before()),
        "after": subject.after().map(|schedule| order(1, schedule)),
    }))
}
