//! What each `#pragma motzkin` applies to.

use motzkin_ir::Span;

use crate::{
    Unit,
    token::{Token, Tokens, span_of},
    trace::Mark,
};

/// A `#pragma motzkin`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pragma {
    /// What follows these two words.
    pub text: String,
    /// Where it stands.
    pub span: Span,
    /// What it applies to: the next statement of its block, or outside functions the rest of the
    /// file. `None` if that statement has neither a loop nor a call of a visible function.
    pub scope: Option<Span>,
}

impl Unit {
    /// The main file's `#pragma motzkin`s, in order.
    pub fn pragmas(&self) -> impl Iterator<Item = Pragma> {
        let (mut position, mut depth) = (0, 0);
        self.text.trace.requests.iter().map(move |(mark, text)| {
            depth += self.text.tokens[position..mark.at].iter().map(nesting).sum::<isize>();
            position = mark.at;
            Pragma { text: text.clone(), span: mark.span, scope: self.scope_of(mark, depth) }
        })
    }

    /// The scope of a pragma that stands within `depth` braces.
    fn scope_of(&self, mark: &Mark, depth: isize) -> Option<Span> {
        let mut functions = self.lowered.functions.iter().map(|it| &it.tokens);
        let tokens = match functions.find(|it| it.start < mark.at && mark.at < it.end) {
            None if depth == 0 => return Some(Span { end: u32::MAX, ..mark.span }),
            // Its function was not read, so nothing there is changed.
            None => return Some(mark.span),
            Some(function) if depth == 0 => function,
            Some(_) => self.next_statement(mark.at)?,
        };
        let may_loop = |token: &Token| {
            matches!(token.word(), "for" | "while")
                || self.lowered.callees.contains_key(&token.symbol)
        };
        let all = &self.text.tokens;
        all[tokens.clone()].iter().any(may_loop).then(|| span_of(all, tokens))
    }

    /// The first statement from `position` to the end of its block, past declarations and labels.
    fn next_statement(&self, position: usize) -> Option<&Tokens> {
        let fragments = &self.lowered.fragments.raw;
        let next = fragments.get(fragments.partition_point(|it| it.tokens.start < position))?;
        let deeper = |depth: isize, token| Some(depth + nesting(token)).filter(|&it| it >= 0);
        self.text.tokens[position..next.tokens.start].iter().try_fold(0, deeper)?;
        Some(&next.tokens)
    }
}

fn nesting(token: &Token) -> isize {
    match token.word() {
        "{" => 1,
        "}" => -1,
        _ => 0,
    }
}
