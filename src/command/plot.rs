//! `motzkin plot`.

use std::path::PathBuf;

use clap::Args;
use motzkin::{
    Candidate, Source,
    plot::{self, Subject, View},
    presburger::Error,
    schedule::scheduler::ScheduleError,
};
use rayon::prelude::*;

use crate::{
    Failure,
    arguments::{Input, Tuning, wrong_call},
    diagnostic, files,
    reader::Task,
};

/// The extensions of files in isl's notation.
const NOTATION: [&str; 3] = ["isl", "sc", "st"];

#[derive(Args)]
#[command(after_help = "Examples:
  motzkin plot kernel.c -o kernel.svg --axes i,k --set n=8
  motzkin plot '{ S[i, j] : 0 <= j <= i < 10 }' -o triangle.svg")]
pub struct Plot {
    #[command(flatten)]
    input: Input,
    /// Where to write the SVG [default: standard output]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Give a parameter a value [default: one that fills the picture]
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    values: Vec<(String, i64)>,
    /// The counters of the loops that run down and across
    #[arg(long, value_name = "DOWN,ACROSS", value_parser = two_names)]
    axes: Option<[String; 2]>,
    /// The most iterations to show of each loop
    #[arg(long, value_name = "N", default_value_t = View::default().size, value_parser = clap::value_parser!(u32).range(1..=i64::from(View::MAX_SIZE)))]
    size: u32,
    #[command(flatten)]
    tuning: Tuning,
}

/// A heading, and what to draw below it.
type Row = (String, Option<Subject>);

pub fn run(arguments: &Plot) -> Result<(), Failure> {
    let path = &arguments.input.file;
    let written = path.to_string_lossy();
    if let Some(output) = &arguments.output {
        if files::has_extension(output, &["png", "jpg", "jpeg", "pdf"]) {
            wrong_call(&format!("the output is SVG, which {} is no name for", output.display()));
        }
        files::spare([path.as_path()], output)?;
    }
    let rows = if written.contains('{') && !path.exists() {
        notation(&written, "<argument>")?
    } else if files::has_extension(path, &NOTATION) {
        notation(&String::from_utf8_lossy(&files::read(path)?), &written)?
    } else {
        arguments.input.give_to(arguments)?
    };
    arguments.check_names(&rows)?;
    let view = View {
        values: arguments.values.clone(),
        axes: arguments.axes.clone(),
        size: arguments.size,
    };
    let draw = |(_, subject): &Row| subject.as_ref().map_or(Ok(Vec::new()), |it| it.panels(&view));
    let panels: Vec<_> = rows.par_iter().map(draw).collect();
    let panels = panels.into_iter().collect::<Result<Vec<_>, _>>()?;
    let drawn: Vec<_> = rows.iter().zip(&panels).map(|(row, it)| (&row.0[..], &it[..])).collect();
    files::deliver(arguments.output.as_deref(), plot::svg(&drawn).as_bytes())
}

impl Plot {
    /// Fails if an option names a parameter or loops that no subject has.
    fn check_names(&self, rows: &[Row]) -> Result<(), String> {
        let subjects = || rows.iter().filter_map(|(_, subject)| subject.as_ref());
        for (name, _) in &self.values {
            if !subjects().flat_map(Subject::parameters).any(|own| **own == **name) {
                return Err(format!("--set: there is no parameter `{name}`"));
            }
        }
        let Some([down, across]) = &self.axes else { return Ok(()) };
        if subjects().any(|it| it.loops().contains(down) && it.loops().contains(across)) {
            return Ok(());
        }
        Err(format!(
            "--axes: no nest has both `{down}` and `{across}` around its deepest statement"
        ))
    }
}

impl Task for Plot {
    type Output = Vec<Row>;

    fn run(&self, source: &impl Source) -> Result<Vec<Row>, Failure> {
        diagnostic::note_unread(source);
        let options = self.tuning.options();
        let row = |nest: &Candidate| {
            let name = &source.program().functions[nest.function].name;
            let mut heading = format!("{}: in {name}", source.locate(nest.span));
            let plan = nest.attempt(|region, options| motzkin::splice(source, region, options));
            let plan = plan.inspect_err(|why| heading += &format!(": left alone: {why}")).ok();
            let subject = nest.region().and_then(|region| {
                Subject::of_nest(&region.scop, plan.as_ref().map(|(plan, _)| plan)).ok()
            });
            (heading, subject)
        };
        let rows: Vec<Row> = motzkin::candidates(source, &options).par_iter().map(row).collect();
        if rows.is_empty() {
            return Err(format!("{}: no loops", self.input.file.display()).into());
        }
        Ok(rows)
    }
}

fn notation(text: &str, origin: &str) -> Result<Vec<Row>, Failure> {
    match Subject::from_notation(text) {
        Ok(subject) => Ok(vec![(String::new(), Some(subject))]),
        Err(ScheduleError::Engine(error @ Error::Parse { .. })) => {
            Err(format!("{origin}:{error}").into())
        }
        Err(error) => Err(format!("{origin}: {error}").into()),
    }
}

fn setting(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.parse().map_err(|_| "the value must be an integer")?))
}

fn two_names(text: &str) -> Result<[String; 2], &'static str> {
    let names = text.split_once(',').filter(|(down, across)| down != across);
    names
        .map(|(down, across)| [down.into(), across.into()])
        .ok_or("expected two different names, as in i,j")
}
