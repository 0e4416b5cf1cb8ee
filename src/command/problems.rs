//! `motzkin deps`, `schedule` and `ast` on files that hold sets and maps: isl's inputs, and JSCoP.

use std::{fmt::Display, path::Path, str::FromStr};

use motzkin::{
    codegen::{MapInput, ast::Node, generate},
    deps::{AccessInfo, jscop_dependences},
    presburger::{self, Set, Space, UnionMap},
    schedule::scheduler::{ScheduleConstraints, ScheduleError, ScheduleOptions},
    scop::{
        Schedule,
        jscop::{self, Jscop},
    },
};
use serde_json::{Value, json};

use crate::{Failure, files, stages::Stage};

/// The kinds of file, by extension, with the subcommands that take them.
const KINDS: [(&str, &str); 5] = [
    ("ai", "`deps`"),
    ("sc", "`schedule` and `ast`"),
    ("st", "`schedule` and `ast`"),
    ("in", "`ast`"),
    ("jscop", "`deps`, `schedule` and `ast`"),
];

/// An answer as text and as JSON.
type Answer = (String, Value);

/// The entry of [`KINDS`] for the file, unless it is source code.
pub fn kind(path: &Path) -> Option<(&'static str, &'static str)> {
    KINDS.into_iter().find(|(extension, _)| files::has_extension(path, &[extension]))
}

/// The error for a file of that `kind`, given to a subcommand that does not take it.
pub fn wrong_subcommand(path: &Path, (extension, subcommands): (&str, &str)) -> Failure {
    format!("{}: a .{extension} file is for {subcommands}", path.display()).into()
}

pub fn show(stage: Stage, path: &Path, kind: (&str, &str), as_json: bool) -> Result<(), Failure> {
    let answer = match (stage, kind.0) {
        (Stage::Deps, "ai") => dataflow(&read(path)?),
        (Stage::Deps, "jscop") => dependences(&read_jscop(path)?),
        (Stage::Schedule, "sc") => schedule(&read(path)?).map(|tree| of_schedule(&tree)),
        (Stage::Schedule, "st") => Ok(of_schedule(&read(path)?)),
        (Stage::Schedule, "jscop") => reschedule(&read_jscop(path)?),
        (Stage::Ast, "sc") => {
            let problem = read(path)?;
            schedule(&problem).and_then(|tree| loops(&tree, &problem.context))
        }
        (Stage::Ast, "st") => loops(&read(path)?, &Set::universe(Space::unit())),
        (Stage::Ast, "in") => {
            read::<MapInput>(path)?.generate(None).map(|code| of_code(&code)).map_err(Into::into)
        }
        (Stage::Ast, "jscop") => {
            let file = read_jscop(path)?;
            file.schedule(None).map_err(Into::into).and_then(|tree| loops(&tree, &file.context))
        }
        _ => return Err(wrong_subcommand(path, kind)),
    };
    let (text, value) = answer.map_err(|error| format!("{}: {error}", path.display()))?;
    let text = if as_json { format!("{value:#}") } else { text };
    files::print(text.lines().flat_map(|line| [line, "\n"]).collect::<String>().as_bytes())
}

pub fn read_jscop(path: &Path) -> Result<Jscop, Failure> {
    parse(path, |error| matches!(error, jscop::Error::Syntax { .. }))
}

fn read<T: FromStr<Err = presburger::Error>>(path: &Path) -> Result<T, Failure> {
    parse(path, |error| matches!(error, presburger::Error::Parse { .. }))
}

/// The content of a file. `has_position` tells whether an error starts with a line and a column.
fn parse<T: FromStr<Err: Display>>(
    path: &Path,
    has_position: fn(&T::Err) -> bool,
) -> Result<T, Failure> {
    String::from_utf8_lossy(&files::read(path)?).parse().map_err(|error| {
        format!("{}:{}{error}", path.display(), if has_position(&error) { "" } else { " " }).into()
    })
}

fn dataflow(problem: &AccessInfo) -> Result<Answer, Failure> {
    let flow = problem.compute_flow(None)?;
    let value = json!({
        "must_dependence": flow.must_dependence.to_string(),
        "may_dependence": flow.may_dependence.to_string(),
        "must_no_source": flow.must_no_source.to_string(),
        "may_no_source": flow.may_no_source.to_string(),
    });
    Ok((flow.to_string(), value))
}

fn dependences(file: &Jscop) -> Result<Answer, Failure> {
    let (mut text, mut entries) = (String::new(), Vec::new());
    for (kind, pairs) in jscop_dependences(file, &file.schedule(None)?, None)? {
        for relation in &pairs {
            text += &format!("{kind}: {relation}\n");
            entries.push(json!({ "kind": kind.to_string(), "relation": relation.to_string() }));
        }
    }
    if entries.is_empty() {
        text += "no dependences";
    }
    Ok((text, json!({ "dependences": entries })))
}

fn schedule(problem: &ScheduleConstraints) -> Result<Schedule, Failure> {
    Ok(problem.compute_schedule(&ScheduleOptions::default(), None)?)
}

/// A new schedule, or the file's own where its dependences need tiles, as those of packed arrays do.
fn reschedule(file: &Jscop) -> Result<Answer, Failure> {
    let written = file.schedule(None)?;
    let validity = jscop_dependences(file, &written, None)?
        .iter()
        .try_fold(UnionMap::default(), |all, (_, pairs)| all.union(pairs))?;
    let problem = ScheduleConstraints {
        context: file.context.clone(),
        coincidence: validity.clone(),
        proximity: validity.clone(),
        validity,
        ..ScheduleConstraints::on(written.domain.clone())
    };
    match problem.compute_schedule(&ScheduleOptions::default(), None) {
        Err(reason @ ScheduleError::Unschedulable(_)) => {
            let (text, mut value) = of_schedule(&written);
            value["unchanged"] = reason.to_string().into();
            Ok((format!("# The file's own schedule: {reason}\n{text}"), value))
        }
        tree => Ok(of_schedule(&tree?)),
    }
}

fn loops(tree: &Schedule, context: &Set) -> Result<Answer, Failure> {
    Ok(of_code(&generate(tree, context, None)?))
}

fn of_schedule(tree: &Schedule) -> Answer {
    (tree.to_string(), json!({ "schedule": tree.to_string() }))
}

fn of_code(code: &Node) -> Answer {
    let text = format!("{code:#}");
    (text.clone(), json!({ "ast": text }))
}
