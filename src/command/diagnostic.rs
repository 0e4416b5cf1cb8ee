//! An explanation in the form of a compiler's diagnostic.

use std::{io::stderr, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice, stream::RawStream};
use motzkin::{
    Location, Source,
    explain::{Cause, Excerpt, Explanation, Verdict},
};

/// Marks that are more lines apart than this are quoted separately.
const MAX_DISTANCE: u32 = 100;

/// The text in colour, and a blank line.
pub fn render(explanation: &Explanation) -> String {
    let Explanation { verdict, summary, steps, checks, notes, advice, .. } = explanation;
    let level = match verdict {
        Verdict::Rewritten => Level::NOTE,
        Verdict::LeftAlone if explanation.advice.is_none() => Level::INFO,
        Verdict::LeftAlone | Verdict::NotRead => Level::WARNING,
        Verdict::Refused => Level::ERROR,
    };
    let mut group = Group::with_title(level.with_name(verdict.name()).primary_title(summary));
    group = match verdict {
        Verdict::NotRead => group.element(origin(&explanation.nest.location)),
        _ => marks(explanation).chunk_by(Mark::adjoins).fold(group, quote),
    };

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

/// A piece of the source to underline.
struct Mark<'a> {
    excerpt: &'a Excerpt,
    kind: AnnotationKind,
    label: Option<String>,
}

impl Mark<'_> {
    /// Whether one quotation can hold this mark and the next.
    fn adjoins(&self, next: &Self) -> bool {
        let [a, b] = [self, next].map(|mark| mark.excerpt);
        let is_near = match b.location.line.checked_sub(a.location.line) {
            // The renderer folds a gap of several lines, but would show a gap of one.
            Some(2) | None => false,
            Some(distance) => distance <= MAX_DISTANCE,
        };
        is_near && a.location.path == b.location.path && a.first_column == b.first_column
    }

    /// Its bytes in the line of its excerpt.
    fn range(&self) -> Range<usize> {
        let Excerpt { location, line, first_column, text, .. } = self.excerpt;
        let offset = |column| line.char_indices().nth(column).map_or(line.len(), |it| it.0);
        let column = location.column.saturating_sub(*first_column) as usize;
        offset(column)..offset(column + text.chars().count())
    }
}

/// The nest and its causes in the order of their lines, those in the nest's file first.
fn marks(Explanation { function, nest, causes, .. }: &Explanation) -> Vec<Mark<'_>> {
    let kind = if causes.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
    let label = (!function.is_empty()).then(|| format!("in `{function}`"));
    let mut marks = vec![Mark { excerpt: nest, kind, label }];
    marks.extend(causes.iter().map(|Cause { excerpt, label }| Mark {
        excerpt,
        kind: AnnotationKind::Primary,
        label: Some(label.clone()),
    }));
    marks.sort_by_key(|&Mark { excerpt: Excerpt { location, .. }, .. }| {
        (location.path != nest.location.path, &location.path, location.line)
    });
    marks
}

/// Adds the lines of adjoining marks. The lines between them are left blank, and so are folded.
fn quote<'a>(group: Group<'a>, marks: &[Mark<'a>]) -> Group<'a> {
    let first = marks[0].excerpt;
    let (mut text, mut annotations) = (first.line.clone(), Vec::new());
    let (mut last_line, mut line_start) = (first.location.line, 0);
    for mark in marks {
        let Excerpt { location, line, .. } = mark.excerpt;
        if location.line > last_line {
            text += &"\n".repeat((location.line - last_line) as usize);
            (last_line, line_start) = (location.line, text.len());
            text += line;
        }
        let Range { start, end } = mark.range();
        annotations
            .push(mark.kind.span(line_start + start..line_start + end).label(mark.label.clone()));
    }
    let snippet =
        Snippet::source(text).line_start(first.location.line as usize).annotations(annotations);
    // The renderer counts columns from the start of what it is given.
    match first.first_column {
        1 => group.element(snippet.path(first.location.path.to_string_lossy())),
        _ => {
            let is_primary = |mark: &&Mark| mark.kind == AnnotationKind::Primary;
            let named = marks.iter().find(is_primary).map_or(first, |mark| mark.excerpt);
            let place = Level::NOTE.with_name("at").message(named.location.to_string());
            group.element(snippet).element(place)
        }
    }
}

fn origin(Location { path, line, column }: &Location) -> Origin<'_> {
    Origin::path(path.to_string_lossy()).line(*line as usize).char_column(*column as usize)
}
