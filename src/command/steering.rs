//! `--off` and `--tile`: requests that name their nests on the command line.

use std::{borrow::Cow, path::Path};

use clap::Args;
use motzkin::{
    Location, Refusal, Source,
    ir::{Function, Program, Replacement, Span, Stmt, StmtKind},
    steering::{BadWish, Request, Wish, parse_tile_sizes},
};

use crate::{Failure, files};

#[derive(Args)]
pub struct Places {
    /// Leave the nests at a PLACE alone: FUNCTION, LINE or FILE:LINE
    #[arg(long, value_name = "PLACE", value_parser = off)]
    off: Vec<Flag>,
    /// Tile all nests, or those at a PLACE, by sizes such as 32,0,64; 0 leaves a loop whole
    #[arg(long, value_name = "[PLACE=]SIZES", value_parser = tile)]
    tile: Vec<Flag>,
}

/// Where the places of the flags must be found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    ThisFile,
    ManyFiles,
}

#[derive(Clone)]
struct Flag {
    /// As the user wrote it; `None` for all nests.
    place: Option<String>,
    wish: Wish,
}

fn off(place: &str) -> Result<Flag, BadWish> {
    Ok(Flag { place: Some(place.into()), wish: Wish::Off })
}

fn tile(text: &str) -> Result<Flag, BadWish> {
    let (place, sizes) = text.rsplit_once('=').map_or((None, text), |it| (Some(it.0.into()), it.1));
    Ok(Flag { place, wish: Wish::Tile(parse_tile_sizes(sizes)?) })
}

impl Places {
    /// The source with these requests before its own, so that a pragma has the last word.
    pub fn apply<S: Source>(&self, source: S, reach: Reach) -> Result<Steered<S>, Failure> {
        let mut flags: Vec<_> = self.tile.iter().chain(&self.off).collect();
        flags.sort_by_key(|flag| flag.place.is_some());
        let mut requests = Vec::new();
        for Flag { place, wish } in flags {
            let everywhere = Span { file: 0, start: 0, end: u32::MAX };
            let scope = place.as_ref().map_or(Some(everywhere), |place| find(&source, place));
            if let (None, Some(place), Reach::ThisFile) = (scope, place, reach) {
                let file = source.locate(Span::default()).path;
                let problem =
                    format!("`{place}` is neither a function nor the first line of a loop");
                return Err(format!("{}: {problem}", file.display()).into());
            }
            requests.extend(scope.map(|scope| Request {
                scope,
                origin: None,
                wish: Ok(wish.clone()),
            }));
        }
        requests.extend(source.requests());
        Ok(Steered { source, requests })
    }
}

/// The statements of the main file that `place` names.
fn find(source: &impl Source, place: &str) -> Option<Span> {
    let (file, line) = place.rsplit_once(':').unwrap_or(("", place));
    let mut functions = source.program().functions.iter().filter(|it| it.span.file == 0);
    let Ok(line) = line.parse::<u32>() else {
        return functions.find(|function| function.name == place).map(extent);
    };
    let is_there = |at: Location| {
        at.line == line && (at.path.ends_with(file) || files::are_same(&at.path, file.as_ref()))
    };
    let mut found = None;
    for stmt in functions.flat_map(|function| &function.body) {
        stmt.visit(&mut |stmt| {
            if found.is_none() && is_loop(stmt) && is_there(source.locate(stmt.span)) {
                found = Some(stmt.span);
            }
        });
    }
    found
}

fn is_loop(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Fragment(fragment)
        if fragment.body.iter().any(|inner| matches!(inner.kind, StmtKind::Loop(_) | StmtKind::Call { .. })))
}

/// The text from a function's name to the end of its last statement.
fn extent(function: &Function) -> Span {
    let mut end = function.span.end;
    for stmt in &function.body {
        stmt.visit(&mut |stmt| end = end.max(if stmt.span.file == 0 { stmt.span.end } else { 0 }));
    }
    Span { end, ..function.span }
}

/// A source with other requests.
pub struct Steered<S> {
    source: S,
    requests: Vec<Request>,
}

impl<S: Source> Source for Steered<S> {
    type Splice = S::Splice;

    fn requests(&self) -> Vec<Request> {
        self.requests.clone()
    }

    fn program(&self) -> &Program {
        self.source.program()
    }

    fn render(&self, replacement: &Replacement) -> Result<S::Splice, Refusal> {
        self.source.render(replacement)
    }

    fn write(&self, splices: &[S::Splice]) -> Vec<u8> {
        self.source.write(splices)
    }

    fn locate(&self, span: Span) -> Location {
        self.source.locate(span)
    }

    fn text(&self, span: Span) -> Cow<'_, str> {
        self.source.text(span)
    }

    fn line(&self, span: Span) -> Cow<'_, str> {
        self.source.line(span)
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.source.files()
    }

    fn unread(&self) -> Vec<(Location, String)> {
        self.source.unread()
    }
}
