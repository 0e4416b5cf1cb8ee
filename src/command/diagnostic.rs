//! An explanation in the form of a compiler's diagnostic.

use std::io::stderr;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice, stream::RawStream};
use motzkin::{
    Location, Options, Source,
    explain::{Excerpt, Explained, Explanation, Verdict, explain},
    steering::Wish,
};

use crate::Failure;

pub const REFUSED: &str = "a request was refused";

/// The text in colour, and a blank line.
pub fn render(explanation: &Explanation) -> String {
    let Explanation { function, verdict, summary, steps, checks, notes, advice, .. } = explanation;
    let level = match verdict {
        Verdict::Rewritten => Level::NOTE,
        Verdict::LeftAlone if explanation.advice.is_none() => Level::INFO,
        Verdict::LeftAlone | Verdict::NotRead => Level::WARNING,
        Verdict::Refused => Level::ERROR,
    };
    let mut group = Group::with_title(level.with_name(verdict.name()).primary_title(summary));
    if *verdict == Verdict::NotRead {
        let place = &explanation.nest.location;
        let origin = Origin::path(place.path.to_string_lossy()).line(place.line as usize);
        group = group.element(origin.char_column(place.column as usize));
    } else {
        group = group.elements(snippets(explanation, format!("in `{function}`")));
    }

    let mut messages = Vec::new();
    let mut say = |name, text: String| messages.push(Level::NOTE.with_name(name).message(text));
    if !steps.is_empty() {
        let lines: Vec<_> = steps.iter().map(|it| format!("{} {}", it.what, it.why)).collect();
        say("why", lines.join("\n"));
    }
    if !checks.is_empty() {
        say("check", format!("the original loops run unless\n{}", checks.join("\n")));
    }
    notes.iter().for_each(|note| say("note", note.clone()));
    messages.extend(advice.iter().map(|advice| Level::HELP.message(advice)));
    Renderer::styled().render(&[group.elements(messages)]) + "\n\n"
}

/// The optimised file, unless a request is refused. That is shown on standard error.
pub fn optimise(source: &impl Source, options: &Options) -> Result<Vec<u8>, Failure> {
    if !may_refuse(source) {
        return Ok(motzkin::optimise(source, options).text);
    }
    let Explained { text, nests } = explain(source, options);
    if show_refusals(&nests) { Err(REFUSED.into()) } else { Ok(text) }
}

/// Fails if a request is refused. That is shown on standard error.
pub fn confirm_requests(source: &impl Source, options: &Options) -> Result<(), Failure> {
    if may_refuse(source) { optimise(source, options).map(drop) } else { Ok(()) }
}

fn may_refuse(source: &impl Source) -> bool {
    source.requests().iter().any(|it| !matches!(it.wish, Ok(Wish::Off | Wish::Machine(_))))
}

/// Names on standard error what the reader has passed over, since any loops there are not listed.
pub fn note_unread(source: &impl Source) {
    for (place, why) in source.unread() {
        eprintln!("motzkin: {place}: note: this part is not read: {why}");
    }
}

/// Shows the nests whose requests were refused on standard error, and says whether there were any.
pub fn show_refusals(nests: &[Explanation]) -> bool {
    let refused = nests.iter().filter(|nest| nest.verdict == Verdict::Refused);
    let text: String = refused.map(render).collect();
    eprint!("{}", for_stream(&text, &stderr()));
    !text.is_empty()
}

/// The text without its colours, unless the stream is a terminal or the environment asks for them.
pub fn for_stream(text: &str, stream: &impl RawStream) -> String {
    match AutoStream::choice(stream) {
        ColorChoice::Never => anstream::adapter::strip_str(text).to_string(),
        _ => text.to_owned(),
    }
}

/// The quoted lines, those in the nest's file first. Other lines are left blank.
fn snippets(explanation: &Explanation, label: String) -> Vec<Snippet<'_, Annotation<'_>>> {
    let has_cause = !explanation.causes.is_empty();
    let kind = if has_cause { AnnotationKind::Context } else { AnnotationKind::Primary };
    let causes = explanation.causes.iter();
    let mut marks = vec![(&explanation.nest, kind, label)];
    marks.extend(causes.map(|it| (&it.excerpt, AnnotationKind::Primary, it.label.clone())));
    marks.sort_by_key(|(Excerpt { location, .. }, ..)| {
        (location.path != explanation.nest.location.path, &location.path, location.line)
    });
    let of_file = |marks: &[(&Excerpt, AnnotationKind, String)]| {
        let first = &marks[0].0.location;
        let (mut text, mut annotations) = (String::new(), Vec::new());
        let (mut last_line, mut line_start) = (first.line, 0);
        text += &marks[0].0.line;
        for (Excerpt { location, line, text: piece, .. }, kind, label) in marks {
            if location.line > last_line {
                text += &"\n".repeat((location.line - last_line) as usize);
                (last_line, line_start) = (location.line, text.len());
                text += line;
            }
            let offset = |column| line.char_indices().nth(column).map_or(line.len(), |it| it.0);
            let column = location.column.saturating_sub(1) as usize;
            let [start, end] = [column, column + piece.chars().count()].map(offset);
            annotations.push(kind.span(line_start + start..line_start + end).label(label.clone()));
        }
        let path = first.path.display().to_string();
        Snippet::source(text).line_start(first.line as usize).path(path).annotations(annotations)
    };
    // The renderer folds a gap of several lines, but would show a gap of one.
    let can_share = |a: &Location, b: &Location| a.path == b.path && b.line != a.line + 2;
    marks.chunk_by(|a, b| can_share(&a.0.location, &b.0.location)).map(of_file).collect()
}
