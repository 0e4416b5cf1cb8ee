//! Panels as SVG. All coordinates are whole pixels, so the text is the same on every machine.

use std::fmt::{self, Display, Formatter};

use motzkin_deps::DependenceKind;
use motzkin_presburger::Int;

use super::{Dot, Panel, window::Axis};

/// The distance between cells, if each holds one dot at most, and otherwise.
const PITCHES: [i64; 2] = [36, 46];
/// The room for the title and the ticks, to the left of the cells and above them.
const MARGIN: Point = [52, 70];
const MIN_WIDTH: i64 = 400;
const LINE_HEIGHT: i64 = 19;
/// A generous width for one character of text.
const CHARACTER_WIDTH: i64 = 7;
const HEADING_HEIGHT: i64 = 36;

/// From the first dot to run to the last.
const RAMP: [[i64; 3]; 5] =
    [[49, 46, 129], [37, 99, 235], [13, 168, 158], [132, 204, 22], [250, 190, 21]];
const TILE_COLOURS: [&str; 5] = ["#d3e2fd", "#fde3c4", "#cdefda", "#e6d9fb", "#fbd9e3"];
/// The name and colour of each kind of dependence.
const KINDS: [(DependenceKind, &str, &str); 3] = [
    (DependenceKind::Raw, "flow", "#475569"),
    (DependenceKind::War, "anti", "#e8833a"),
    (DependenceKind::Waw, "output", "#d9539b"),
];
/// The outline of each statement's dots, around the origin.
const SHAPES: [&str; super::MAX_STATEMENTS] = [
    "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
    "m-4-4h8v8h-8z",
    "m0-6l6 6-6 6-6-6z",
    "m0-6l6 10h-12z",
    "m0 6l6-10h-12z",
    "m-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
];

/// Across and down.
type Point = [i64; 2];

/// A document with one row of panels for each entry, under its heading unless that is empty.
pub fn svg(rows: &[(&str, &[Panel])]) -> String {
    Document(rows).to_string()
}

struct Document<'a>(&'a [(&'a str, &'a [Panel])]);

impl Display for Document<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut headings, mut placed, mut width, mut y) = (Vec::new(), Vec::new(), 0, 0);
        for &(heading, panels) in self.0 {
            if !heading.is_empty() {
                y += HEADING_HEIGHT;
                headings.push((y - 10, heading));
                width = width.max(32 + text_width(heading) * 9 / 8);
            }
            let (mut x, top) = (0, y);
            for layout in panels.iter().map(Layout::new) {
                let [own_width, height] = layout.size();
                placed.push((x, top, layout));
                (x, y) = (x + own_width, y.max(top + height));
            }
            width = width.max(x);
        }
        writeln!(
            f,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" viewBox="0 0 {width} {y}" font-family="system-ui, sans-serif" font-size="12" fill="#475569">"##
        )?;
        for (_, name, colour) in KINDS {
            writeln!(
                f,
                r#"<marker id="{name}" markerUnits="userSpaceOnUse" markerWidth="6" markerHeight="6" refX="11" refY="3" orient="auto"><path d="M0 .5L6 3L0 5.5z" fill="{colour}"/></marker>"#
            )?;
        }
        writeln!(f, r##"<rect width="100%" height="100%" fill="#fff"/>"##)?;
        for (y, heading) in headings {
            let heading = Escaped(heading);
            writeln!(
                f,
                r##"<text x="16" y="{y}" font-size="14" fill="#0f172a">{heading}</text>"##
            )?;
        }
        for (x, y, layout) in placed {
            writeln!(f, r#"<g class="panel" transform="translate({x} {y})">"#)?;
            layout.draw(f)?;
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg>")
    }
}

/// A panel with the place of each part.
struct Layout<'a> {
    panel: &'a Panel,
    /// The first and the last row, and likewise column.
    extents: [(i64, i64); 2],
    /// How far each statement's dots stand from the centres of their cells, along the diagonal.
    offsets: Vec<i64>,
    pitch: i64,
}

impl<'a> Layout<'a> {
    fn new(panel: &'a Panel) -> Self {
        let extents = [0, 1].map(|axis| {
            let cells = panel.dots.iter().map(|dot| dot.cell[axis]);
            cells.fold((0, panel.axes[axis].length - 1), |(low, high), at| {
                (low.min(at), high.max(at))
            })
        });
        // Statements share cells only if they are inside the same loops.
        let lanes = |statement: usize| {
            let dot = panel.dots.iter().find(|dot| dot.statement == statement)?;
            Some([0, 1].map(|it| dot.cell[it].div_euclid(panel.axes[it].length)))
        };
        let offset = |statement: usize| {
            let sharing =
                |end: usize| (0..end).filter(|&it| lanes(it) == lanes(statement)).count() as i64;
            let (place, n_sharing) = (sharing(statement), sharing(panel.labels.len()));
            (2 * place + 1 - n_sharing) * 15 / n_sharing.max(2)
        };
        let offsets: Vec<i64> = (0..panel.labels.len()).map(offset).collect();
        let pitch = PITCHES[usize::from(offsets.iter().any(|&offset| offset != 0))];
        Self { panel, extents, offsets, pitch }
    }

    fn centre(&self, [row, column]: [i64; 2]) -> Point {
        let steps = [column - self.extents[1].0, row - self.extents[0].0];
        [0, 1].map(|it| MARGIN[it] + self.pitch / 2 + self.pitch * steps[it])
    }

    fn position(&self, dot: &Dot) -> Point {
        self.centre(dot.cell).map(|it| it + self.offsets[dot.statement])
    }

    /// The lower right corner of the cells.
    fn corner(&self) -> Point {
        self.centre([self.extents[0].1, self.extents[1].1]).map(|it| it + self.pitch / 2)
    }

    fn width(&self) -> i64 {
        MIN_WIDTH.max(self.corner()[0] + 20)
    }

    fn size(&self) -> Point {
        let bottom = self.legend().last().map_or(0, |([_, y], _)| *y);
        [self.width(), bottom + 16]
    }

    /// The entries below the cells, which flow like words, each with the start of its baseline.
    fn legend(&self) -> Vec<(Point, Entry<'a>)> {
        let panel = self.panel;
        let mut keys = vec![Entry::Ramp];
        keys.extend(panel.labels.iter().enumerate().map(|(at, label)| Entry::Statement(at, label)));
        let kinds = KINDS.iter().filter(|(kind, ..)| panel.arrows.values().any(|it| it == kind));
        keys.extend(kinds.map(|&(_, name, colour)| Entry::Arrow(name, colour)));
        if panel.dots.is_empty() {
            keys = vec![Entry::Note("There are no instances.")];
        }
        let notes = panel.notes.iter().map(|note| Entry::Note(note)).collect();
        let (mut placed, mut y) = (Vec::new(), self.corner()[1] + 8);
        for paragraph in [keys, notes] {
            let mut x = self.width();
            for entry in paragraph {
                if x + entry.width() > self.width() {
                    (x, y) = (16, y + LINE_HEIGHT);
                }
                placed.push(([x, y], entry));
                x += entry.width();
            }
        }
        placed
    }

    fn draw(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let title = self.panel.title;
        writeln!(
            f,
            r##"<text x="16" y="26" font-size="15" font-weight="600" fill="#0f172a">{title}</text>"##
        )?;
        self.draw_axes(f)?;
        self.draw_tiles(f)?;
        self.draw_arrows(f)?;
        self.draw_dots(f)?;
        self.legend().into_iter().try_for_each(|(start, entry)| entry.draw(start, f))
    }

    fn draw_tiles(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Panel { dots, tiles, .. } = self.panel;
        writeln!(f, r#"<g stroke-width="20" stroke-linejoin="round" stroke-linecap="round">"#)?;
        for (tile, colour) in tiles.iter().zip(TILE_COLOURS.iter().cycle()) {
            write!(f, r#"<path class="tile" fill="{colour}" stroke="{colour}" d="M"#)?;
            for [x, y] in hull(tile.iter().map(|&dot| self.position(&dots[dot])).collect()) {
                write!(f, " {x} {y}")?;
            }
            writeln!(f, r#"z"/>"#)?;
        }
        writeln!(f, "</g>")
    }

    fn draw_arrows(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Panel { dots, arrows, .. } = self.panel;
        for (kind, name, colour) in KINDS.into_iter().rev() {
            writeln!(
                f,
                r#"<g fill="none" stroke="{colour}" opacity=".7" marker-end="url(#{name})">"#
            )?;
            for (&(from, to), _) in arrows.iter().filter(|(_, own)| **own == kind) {
                let ([x0, y0], [x1, y1]) = (self.position(&dots[from]), self.position(&dots[to]));
                // A long arrow is bent and faint, so as not to hide the short ones.
                let bend = i64::from((x1 - x0).abs().max((y1 - y0).abs()) > self.pitch * 3 / 2);
                let x = (x0 + x1) / 2 + bend * (y1 - y0) / 7;
                let y = (y0 + y1) / 2 - bend * (x1 - x0) / 7;
                let faint = if bend == 1 { r#" stroke-opacity=".4""# } else { "" };
                writeln!(f, r#"<path class="{name}" d="M{x0} {y0}Q{x} {y} {x1} {y1}"{faint}/>"#)?;
            }
            writeln!(f, "</g>")?;
        }
        Ok(())
    }

    fn draw_dots(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Panel { dots, labels, .. } = self.panel;
        for dot in dots {
            let ([x, y], shape) = (self.position(dot), SHAPES[dot.statement]);
            let name = labels[dot.statement].split('[').next().unwrap_or_default();
            writeln!(
                f,
                r#"<path class="dot" d="M{x} {y}{shape}" fill="{}"><title>{}{:?} runs as number {}</title></path>"#,
                colour(dot.rank, dots.len()),
                Escaped(name),
                dot.instance,
                dot.rank + 1
            )?;
        }
        Ok(())
    }

    fn draw_axes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [down, across] = &self.panel.axes;
        writeln!(f, r##"<g font-size="10" fill="#64748b">"##)?;
        for (row, tick) in ticks(down, 1) {
            let (x, y) = (MARGIN[0] - 4, self.centre([row, 0])[1] + 4);
            writeln!(f, r#"<text x="{x}" y="{y}" text-anchor="end">{tick}</text>"#)?;
        }
        for (column, tick) in ticks(across, 1 + text_width(&across.first.to_string()) / self.pitch)
        {
            let (x, y) = (self.centre([0, column])[0], MARGIN[1] - 6);
            writeln!(f, r#"<text x="{x}" y="{y}" text-anchor="middle">{tick}</text>"#)?;
        }
        writeln!(f, "</g>")?;
        let names = [(down, 16, MARGIN[1] - 5, '↓'), (across, self.centre([0, 0])[0] - 4, 46, '→')];
        for (axis, x, y, arrow) in names.into_iter().filter(|(axis, ..)| axis.dim.is_some()) {
            let name = Escaped(&axis.name);
            writeln!(f, r#"<text x="{x}" y="{y}" font-size="13">{name} {arrow}</text>"#)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Ramp,
    Statement(usize, &'a str),
    /// A name and a colour.
    Arrow(&'static str, &'static str),
    Note(&'a str),
}

impl<'a> Entry<'a> {
    /// The width of the symbol, and the text after it.
    fn parts(self) -> (i64, &'a str) {
        match self {
            Self::Ramp => (46, "early to late"),
            Self::Statement(_, label) => (16, label),
            Self::Arrow(name, _) => (22, name),
            Self::Note(note) => (0, note),
        }
    }

    fn width(self) -> i64 {
        self.parts().0 + text_width(self.parts().1) + 4
    }

    fn draw(self, [x, y]: Point, f: &mut Formatter<'_>) -> fmt::Result {
        let middle = y - 4;
        match self {
            Self::Ramp => (0..8).try_for_each(|step| {
                let (x, fill) = (x + 5 * step as i64, colour(step, 8));
                write!(f, r#"<path d="M{x} {middle}m0-4h5v8h-5z" fill="{fill}"/>"#)
            }),
            Self::Statement(at, _) => write!(f, r#"<path d="M{} {middle}{}"/>"#, x + 6, SHAPES[at]),
            Self::Arrow(_, colour) => {
                write!(
                    f,
                    r#"<path d="M{x} {middle}h12v-2l5 2-5 2v-2" stroke="{colour}" fill="{colour}"/>"#
                )
            }
            Self::Note(_) => Ok(()),
        }?;
        let (indent, text) = self.parts();
        writeln!(f, r#"<text x="{}" y="{y}">{}</text>"#, x + indent, Escaped(text))
    }
}

/// Every `step`th row or column, with the counter's value there.
fn ticks(axis: &Axis, step: i64) -> impl Iterator<Item = (i64, Int)> {
    let length = if axis.dim.is_some() { axis.length } else { 0 };
    (0..length).step_by(step as usize).map(|at| (at, &axis.first + Int::from(at)))
}

fn text_width(text: &str) -> i64 {
    CHARACTER_WIDTH * text.chars().count() as i64
}

/// The colour of number `rank` of `count`.
fn colour(rank: usize, count: usize) -> String {
    let along = (rank * (RAMP.len() - 1) * 255 / (count.max(2) - 1)) as i64;
    let (stop, share) = ((along / 255) as usize, along % 255);
    let (from, to) = (RAMP[stop], RAMP[(stop + 1).min(RAMP.len() - 1)]);
    let [red, green, blue] = [0, 1, 2].map(|it| from[it] + (to[it] - from[it]) * share / 255);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The corners of the convex hull, by gift wrapping (Jarvis, 1973).
fn hull(points: Vec<Point>) -> Vec<Point> {
    let mut corners: Vec<Point> = points.iter().min().copied().into_iter().collect();
    while let Some(&here) = corners.last() {
        let from_here = |point: Point| [point[0] - here[0], point[1] - here[1]];
        let next = points.iter().fold(here, |best, &point| {
            let ([ax, ay], [bx, by]) = (from_here(best), from_here(point));
            let is_further_out = (ax * by - ay * bx, bx * bx + by * by) > (0, ax * ax + ay * ay);
            if is_further_out { point } else { best }
        });
        if next == corners[0] {
            break;
        }
        corners.push(next);
    }
    corners
}

/// Text that can be nothing but text in XML.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            _ if character.is_control() => f.write_str("\u{fffd}"),
            _ => character.fmt(f),
        })
    }
}
