//! Whether a piece of text is a unit that can be replaced, under any `-D` options.

use motzkin_ir::Span;

use crate::{
    preprocess::Text,
    token::{Tokens, depth_after},
    trace::{Check, MarkKind},
};

/// A noun phrase for users, and where the cause stands.
pub(crate) type Obstacle = (&'static str, Span);

const PARALLEL: &str = "an OpenMP or OpenACC pragma";

/// The most tokens in a statement that has conditionals in it, each of which takes a pass over them.
const MAX_WITH_CHOICES: usize = 1 << 14;

impl Text {
    /// What, between the first and the last of `tokens`, a copy of their meaning would lose.
    pub fn obstacle_inside(&self, tokens: &Tokens) -> Option<Obstacle> {
        let mark = self.trace.marks_inside(tokens).iter().find_map(|mark| match mark.kind {
            MarkKind::Choice(choice) if self.is_in_braces(choice, tokens) => None,
            MarkKind::Directive | MarkKind::Choice(_) => {
                Some(("a preprocessor directive", mark.span))
            }
            MarkKind::Parallel => Some((PARALLEL, mark.span)),
            MarkKind::Pragma => Some(("a pragma", mark.span)),
            MarkKind::Request => Some(("a loop with a request of its own", mark.span)),
            MarkKind::LoopHint | MarkKind::Prefix | MarkKind::Suffix => None,
        });
        mark.or_else(|| {
            let unchecked =
                self.trace.uses_in(tokens).iter().find(|it| it.check == Check::Impossible);
            unchecked
                .map(|it| ("a macro whose expansion cannot be checked when compiling", it.span))
        })
    }

    /// Whether a choice lies between braces among `tokens`, so that they end where they do whichever
    /// way it goes.
    fn is_in_braces(&self, choice: usize, tokens: &Tokens) -> bool {
        let own = &self.trace.choices[choice].tokens;
        tokens.len() <= MAX_WITH_CHOICES
            && tokens.start < own.start
            && own.end < tokens.end
            && depth_after(&self.tokens[tokens.start..own.start], ["{", "}"]) > Some(0)
    }

    /// What precedes a statement and may govern it and all statements in it.
    pub fn obstacle_over(&self, tokens: &Tokens) -> Option<Obstacle> {
        self.trace.marks_at(tokens.start).iter().find_map(|mark| match mark.kind {
            MarkKind::Parallel => Some((PARALLEL, mark.span)),
            MarkKind::Prefix => Some(("text before it that depends on the -D options", mark.span)),
            _ => None,
        })
    }

    /// The use of a macro that yields some of `tokens` and some others.
    pub fn shared_macro(&self, tokens: &Tokens) -> Option<Span> {
        let uses = self.trace.uses_in(tokens);
        let mut outer = uses.first().into_iter().chain(uses.last());
        let shared = outer.find(|it| it.tokens.start < tokens.start || it.tokens.end > tokens.end);
        shared.map(|it| it.span)
    }

    /// What keeps a statement from being put in braces.
    pub fn obstacle_at_ends(&self, tokens: &Tokens) -> Option<Obstacle> {
        let (first, last) = (self.tokens[tokens.start].span, self.tokens[tokens.end - 1].span);
        if let Some(shared) = self.shared_macro(tokens) {
            return Some(("a macro that holds both part of it and other code", shared));
        } else if first.file != 0 || last.file != 0 {
            return Some(("text in another file", first));
        }
        let is_loop = matches!(self.tokens[tokens.start].word(), "for" | "while" | "do");
        let before = self.trace.marks_at(tokens.start).iter().find(|mark| {
            mark.kind == MarkKind::LoopHint || (mark.kind == MarkKind::Pragma && is_loop)
        });
        let after =
            || self.trace.marks_at(tokens.end).iter().find(|it| it.kind == MarkKind::Suffix);
        let before = before.map(|mark| ("a pragma that applies to the loop", mark.span));
        before
            .or_else(|| after().map(|mark| ("an `else` that depends on the -D options", mark.span)))
    }
}
