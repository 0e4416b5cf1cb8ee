//! The dependence that forbids a tiling.
//!
//! Tiling a loop lets any two of its tiles run in either order with respect to the outer loops. A
//! dependence whose distance in that loop may be negative is then reversed.

use motzkin_deps::{Dependence, DependenceKind, Dependences, Distance, distances};
use motzkin_scop::{Scop, tree::Timeline};

use super::{Cause, Excerpt, Explanation};
use crate::Source;

/// Words the refusal of `sizes` in terms of two accesses, if one dependence plainly forbids them.
/// The checker's own finding stays as a note.
pub(super) fn blame(source: &impl Source, scop: &Scop, sizes: &[u32], out: &mut Explanation) {
    let Some((dependence, vector, level)) = backward(scop, sizes) else {
        out.summary = format!("the tile sizes are illegal: {}", out.summary);
        return;
    };
    let (kind, first, second) = match dependence.kind {
        DependenceKind::Raw => ("read-after-write", "writes", "reads it"),
        DependenceKind::War => ("write-after-read", "reads", "overwrites it"),
        DependenceKind::Waw => ("write-after-write", "writes", "overwrites it"),
    };
    let array = &scop.arrays[dependence.array].name;
    let vector = vector.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let summary = format!(
        "these tiles would reverse a {kind} dependence on `{array}` with distance ({vector})"
    );
    out.notes.push(std::mem::replace(&mut out.summary, summary));
    out.causes = [
        (dependence.source, format!("this {first} an element")),
        (dependence.sink, format!("a later iteration {second} here")),
    ]
    .map(|(it, label)| Cause { excerpt: Excerpt::of(source, it.of(scop).span), label })
    .into();
    let counter = scop.statements[dependence.sink.statement].counters.get(level);
    out.advice = counter.map(|&counter| {
        let name = &scop.variables[counter].name;
        format!("give the loop over `{name}` the size 0, or let the optimiser choose: it can skew")
    });
}

/// A dependence with its distances, and a tiled loop in which it may point backward.
fn backward(scop: &Scop, sizes: &[u32]) -> Option<(Dependence, Vec<Distance>, usize)> {
    let timeline = Timeline::of_tree(&scop.schedule, None).ok()?;
    let is_backward = |distance: &Distance| distance.min.as_ref().is_none_or(|it| it.signum() < 0);
    let found = Dependences::of(scop, None).ok()?.list.into_iter().filter_map(|dependence| {
        let vector = distances(&timeline, &dependence.relation, None).ok()??;
        let level = vector.iter().zip(sizes).position(|(it, &size)| size > 0 && is_backward(it))?;
        Some((dependence, vector, level))
    });
    // A scalar has such dependences in plenty, but the optimiser privatises it.
    found.min_by_key(|(dependence, ..)| scop.arrays[dependence.array].n_dims == 0)
}
