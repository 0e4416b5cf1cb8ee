//! `motzkin scops`, `deps`, `schedule` and `ast`: one stage of each nest of a file.

use std::fmt::Write;

use motzkin::{
    Candidate, Location, Options, Source, Unchanged,
    deps::{Dependences, Reassociation, Reduction, Reductions},
    ir::Span,
    scop::{Region, Scop},
};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{Failure, arguments::Show, diagnostic, files, problems, reader::Task};

#[derive(Clone, Copy)]
pub enum Stage {
    Scops,
    Deps,
    Schedule,
    Ast,
}

/// What there is to say of one nest.
struct Finding {
    /// A phrase for the heading.
    summary: String,
    text: String,
    json: Value,
}

pub fn show(stage: Stage, arguments: &Show) -> Result<(), Failure> {
    if let Some(kind) = problems::kind(&arguments.input.file) {
        return problems::show(stage, &arguments.input.file, kind, arguments.json);
    }
    arguments.input.give_to(&Shown { stage, arguments })
}

struct Shown<'a> {
    stage: Stage,
    arguments: &'a Show,
}

impl Task for Shown<'_> {
    type Output = ();

    fn run(&self, source: &impl Source) -> Result<(), Failure> {
        let Self { stage, arguments } = *self;
        diagnostic::note_unread(source);
        let options = arguments.tuning.options();
        let (mut text, mut nests) = (String::new(), Vec::new());
        let candidates = motzkin::candidates(source, &options);
        let finding = |nest: &Candidate| {
            let outcome = nest.attempt(|region, options| examine(stage, source, region, options));
            outcome.unwrap_or_else(|why| left_alone(&why, source))
        };
        let findings: Vec<Finding> = candidates.par_iter().map(finding).collect();
        for (&Candidate { function, span, .. }, finding) in candidates.iter().zip(findings) {
            let function = &source.program().functions[function].name;
            writeln!(text, "{}: in `{function}`: {}", source.locate(span), finding.summary)?;
            for line in finding.text.lines() {
                writeln!(text, "  {line}")?;
            }
            let mut nest = finding.json;
            (nest["function"], nest["place"]) = (json!(function), place(&source.locate(span)));
            nests.push(nest);
        }
        if arguments.json {
            text = format!("{:#}\n", Value::from(nests));
        } else if nests.is_empty() {
            text = format!("{}: no loops\n", arguments.input.file.display());
        }
        files::print(text.as_bytes())
    }
}

fn examine(
    stage: Stage,
    source: &impl Source,
    region: &Region,
    options: &Options,
) -> Result<Finding, Unchanged> {
    let scop = &region.scop;
    let plan = || motzkin::splice(source, region, options).map(|(plan, _)| plan);
    Ok(match stage {
        Stage::Scops => {
            Finding { summary: "modelled".into(), text: region.to_string(), json: model(scop)? }
        }
        Stage::Deps => dependences(scop, options)?,
        Stage::Schedule => {
            let scop = plan()?.scop;
            Finding { summary: "rescheduled".into(), text: scop.to_string(), json: model(&scop)? }
        }
        Stage::Ast => {
            let scop = plan()?.scop;
            let text =
                format!("{:#}", motzkin::codegen::generate(&scop.schedule, &scop.context, None)?);
            Finding { summary: "rescheduled".into(), json: json!({ "ast": text }), text }
        }
    })
}

fn left_alone(why: &Unchanged, source: &impl Source) -> Finding {
    let cause = why.span();
    let quote = |span: Span| {
        let text = source.text(span);
        format!("{}: `{}`", source.locate(span), text.lines().next().unwrap_or_default())
    };
    Finding {
        summary: format!("left alone: {why}"),
        text: cause.map(quote).unwrap_or_default(),
        json: json!({
            "left_alone": why.to_string(),
            "cause": cause.map(|span| place(&source.locate(span))),
        }),
    }
}

fn place(Location { path, line, column }: &Location) -> Value {
    json!({ "file": path.to_string_lossy(), "line": line, "column": column })
}

fn model(scop: &Scop) -> Result<Value, Unchanged> {
    let mut statements = Vec::new();
    for statement in &scop.statements {
        let mut accesses = Vec::new();
        for access in &statement.accesses {
            accesses.push(json!({
                "writes": access.is_write(),
                "certain": access.is_certain(),
                "relation": scop.relation(statement, access)?.to_string(),
            }));
        }
        statements.push(json!({
            "name": *statement.name,
            "domain": statement.domain.to_string(),
            "accesses": accesses,
        }));
    }
    Ok(json!({
        "context": scop.context.to_string(),
        "statements": statements,
        "schedule": scop.schedule.to_string(),
    }))
}

fn dependences(scop: &Scop, options: &Options) -> Result<Finding, Unchanged> {
    let all = Dependences::of(scop, None)?;
    let list = &all.list;
    let (mut text, mut entries) = (String::new(), Vec::new());
    for dependence in list {
        let (kind, array) = (dependence.kind.to_string(), &scop.arrays[dependence.array].name);
        text += &format!("{kind} on {array}: {}\n", dependence.relation);
        entries.push(
            json!({ "kind": kind, "array": **array, "relation": dependence.relation.to_string() }),
        );
    }
    let mode = if options.reassociate { Reassociation::All } else { Reassociation::Integers };
    let mut reductions = Vec::new();
    for Reduction { write, operator, links, .. } in Reductions::find(scop, &all, mode, None)?.list {
        let (operator, array) = (operator.to_string(), &scop.arrays[write.of(scop).array].name);
        text += &format!("reduction by {operator} on {array}: {links}\n");
        let relation = links.to_string();
        reductions.push(json!({ "operator": operator, "array": **array, "relation": relation }));
    }
    let summary = format!("{} dependence{}", list.len(), if list.len() == 1 { "" } else { "s" });
    Ok(Finding { summary, text, json: json!({ "dependences": entries, "reductions": reductions }) })
}
