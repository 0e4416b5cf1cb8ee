//! What the preprocessor did that could go another way under other `-D` options.
//!
//! Places are positions in the preprocessed tokens: something `at` a position stands just before
//! the token there. Only the user's files leave a trace, but for the definitions of macros.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use motzkin_ir::Span;

use crate::token::{Symbol, Token, Tokens};

/// Each list is in the order of the text, but for `definitions`.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub uses: Vec<MacroUse>,
    pub marks: Vec<Mark>,
    /// The main file's `#pragma motzkin`s, each with the text after these words.
    pub requests: Vec<(Mark, String)>,
    pub groups: Vec<Group>,
    /// In the order of their ends.
    pub choices: Vec<Choice>,
    pub mentions: Vec<Mention>,
    /// Ordered by name, then by place, once preprocessing is over.
    pub definitions: Vec<Definition>,
    /// Names that may stand for something else than the reader saw: functions that skipped text
    /// declares, and variables that OpenMP makes private to a thread.
    pub doubtful: HashSet<Symbol>,
    /// The names in `#pragma weak` and the like, skipped or not.
    pub replaceable: HashSet<Symbol>,
    /// The positions of the pragmas, skipped or not, that may change how later code rounds.
    pub arithmetic_pragmas: Vec<usize>,
    /// Where `#pragma pack` is in force.
    pub packed: Vec<Tokens>,
    /// Whether the main file uses `__LINE__`.
    pub uses_line: bool,
    pub renumberings: Vec<Renumbering>,
    /// From each `#if` to the end of each of its `#elif`, `#else` and `#endif`, in the order of the latter.
    pub branches: Vec<Span>,
    /// The inclusions of the user's headers, by the main file and by each other.
    pub included: Vec<Included>,
}

/// A `#line`, by which the `line`th line of a file has another number.
#[derive(Debug)]
pub(crate) struct Renumbering {
    pub file: u32,
    pub line: u32,
    pub number: u32,
    /// What it calls the file, with any escapes left in.
    pub name: Option<String>,
}

impl Renumbering {
    /// The new number of a later line.
    pub fn number_of(&self, line: u32) -> u32 {
        self.number.saturating_add(line - self.line)
    }
}

/// One inclusion of a header.
#[derive(Debug)]
pub(crate) struct Included {
    pub file: u32,
    /// The position in `Trace::included` of the header that has the directive, unless the main file has.
    pub parent: Option<usize>,
    pub directive: Span,
    /// What it yields.
    pub tokens: Tokens,
    pub pragma_once: Option<Span>,
    /// False once its `#pragma once` has had an effect.
    pub is_movable: bool,
}

/// An outermost use of a macro.
#[derive(Debug)]
pub(crate) struct MacroUse {
    /// What it expanded to.
    pub tokens: Tokens,
    pub span: Span,
    /// The name and the arguments, on one line.
    pub call: String,
    /// The macros that took part.
    pub macros: Vec<Symbol>,
    pub check: Check,
}

/// How a compiler can confirm that a macro expands as it did here.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Check {
    /// Only the system's macros took part. Their text differs between compilers, but not its value.
    Trusted,
    /// By the text of the expansion.
    Text,
    /// By comparison with its own expansion of this, in which only the user's macros are replaced.
    SameAs(String),
    /// It cannot: the expansion depends on its place, or cannot be a macro's argument.
    Impossible,
}

/// A directive or the like.
#[derive(Debug)]
pub(crate) struct Mark {
    pub at: usize,
    pub kind: MarkKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkKind {
    /// A directive other than a pragma.
    Directive,
    /// A directive of a conditional that only chooses among whole statements, with its position in
    /// `Trace::choices`.
    Choice(usize),
    /// A pragma that tells the compiler how to optimise the next loop.
    LoopHint,
    /// An OpenMP or OpenACC pragma.
    Parallel,
    /// A `#pragma motzkin`.
    Request,
    /// Any other pragma that may have an effect.
    Pragma,
    /// Nothing here, but under other options perhaps a pragma or the head of a statement.
    Prefix,
    /// Skipped text that begins with `else`.
    Suffix,
}

/// The lines of a conditional directive that were not skipped.
#[derive(Debug)]
pub(crate) struct Group {
    pub tokens: Tokens,
    /// The position in `groups` of the one around it.
    pub parent: Option<usize>,
    /// An operand for `#if` that holds just when this group is chosen.
    pub condition: String,
    /// The names that the condition looked up.
    pub names: Vec<Symbol>,
    /// The number of definitions before its conditional began.
    pub n_earlier: usize,
    pub span: Span,
}

/// A conditional whose groups hold no directive that has an effect, and no brace without its partner.
#[derive(Debug)]
pub(crate) struct Choice {
    /// From its `#if` to its `#endif`.
    pub tokens: Tokens,
    /// The position in `Trace::groups` of the group that is chosen, which may be an empty one.
    pub group: usize,
}

/// An identifier or jump that the parser never sees: in skipped text, or in a dropped argument.
#[derive(Debug)]
pub(crate) struct Mention {
    pub at: usize,
    pub name: Symbol,
    /// Whether it follows a unary `&`.
    pub addressed: bool,
}

/// A `#define` or an `#undef`.
#[derive(Debug)]
pub(crate) struct Definition {
    pub name: Symbol,
    pub at: usize,
    /// The number of definitions before it in the text.
    pub n_earlier: usize,
    pub effect: Effect,
    /// Whether a `-D` could take its place: it is one itself, or a test of the name led to it.
    pub is_default: bool,
    /// The identifiers and jumps in the body of a user's macro, less its parameters.
    pub body: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Defines,
    Undefines,
    Skipped,
}

/// The items of an ordered list whose place is in `range`.
pub(crate) fn within<T>(items: &[T], range: Tokens, place: impl Fn(&T) -> usize) -> &[T] {
    let rest = &items[items.partition_point(|item| place(item) < range.start)..];
    &rest[..rest.partition_point(|item| place(item) < range.end)]
}

impl Trace {
    /// Forgets the tokens from `end` on, which turned out to be a `_Pragma`.
    pub fn rewind(&mut self, end: usize) {
        while self.uses.pop_if(|it| it.tokens.end > end && it.tokens.start >= end).is_some() {}
        let uses = self.uses.last_mut().map(|it| &mut it.tokens.end);
        let marks = self.marks.iter_mut().rev().map(|it| &mut it.at).take_while(|at| **at > end);
        let mentions =
            self.mentions.iter_mut().rev().map(|it| &mut it.at).take_while(|at| **at > end);
        uses.into_iter().chain(marks).chain(mentions).for_each(|at| *at = end.min(*at));
    }

    /// The number that a compiler gives to the `line`th line of a file.
    pub fn presumed_line(&self, file: u32, line: u32) -> u32 {
        self.renumbering(file, line).map_or(line, |it| it.number_of(line))
    }

    /// The ends of the directives that close a group around one of some `offsets` in a file, both in
    /// order. Lines that are added there count even if a compiler skips them and their `#line`.
    pub fn ends_of_groups_around(&self, file: u32, offsets: &[u32]) -> BTreeSet<u32> {
        let holds_one = |branch: &&Span| {
            let next = offsets.get(offsets.partition_point(|&offset| offset < branch.start));
            branch.file == file && next.is_some_and(|&offset| offset < branch.end)
        };
        self.branches.iter().filter(holds_one).map(|branch| branch.end).collect()
    }

    /// The last `#line` before the `line`th line of a file.
    pub fn renumbering(&self, file: u32, line: u32) -> Option<&Renumbering> {
        self.renumberings.iter().rfind(|it| it.file == file && it.line <= line)
    }

    /// The marks just before the token at `position`.
    pub fn marks_at(&self, position: usize) -> &[Mark] {
        within(&self.marks, position..position + 1, |mark| mark.at)
    }

    /// The marks between the first and the last of `tokens`.
    pub fn marks_inside(&self, tokens: &Tokens) -> &[Mark] {
        within(&self.marks, tokens.start + 1..tokens.end, |mark| mark.at)
    }

    /// The uses that yield one of `tokens`, or yield nothing between two of them.
    pub fn uses_in(&self, tokens: &Tokens) -> &[MacroUse] {
        let rest = &self.uses[self.uses.partition_point(|it| it.tokens.end <= tokens.start)..];
        &rest[..rest.partition_point(|it| it.tokens.start < tokens.end)]
    }

    /// The groups around the token at `position`, innermost first.
    pub fn groups_around(&self, position: usize) -> impl Iterator<Item = &Group> {
        let last = self.groups.partition_point(|group| group.tokens.start <= position);
        std::iter::successors(last.checked_sub(1), |&group| self.groups[group].parent)
            .map(|group| &self.groups[group])
            .filter(move |group| group.tokens.contains(&position))
    }

    fn definitions_of(&self, name: Symbol) -> &[Definition] {
        within(&self.definitions, name.index()..name.index() + 1, |it| it.name.index())
    }

    pub fn is_macro(&self, name: Symbol, position: usize) -> bool {
        let mut earlier = self.definitions_of(name).iter().rev();
        let last = earlier.find(|it| it.at <= position && it.effect != Effect::Skipped);
        last.is_some_and(|it| it.effect == Effect::Defines)
    }

    pub fn is_never_defined(&self, name: Symbol) -> bool {
        self.definitions_of(name).is_empty()
    }

    /// Whether a `-D` could take the place of a definition of `name`.
    pub fn is_default(&self, name: Symbol) -> bool {
        self.definitions_of(name).iter().any(|it| it.is_default)
    }

    /// Whether skipped text defines `name`.
    pub fn has_alternative(&self, name: Symbol) -> bool {
        self.definitions_of(name).iter().any(|it| it.effect == Effect::Skipped)
    }

    /// Whether, under any options, `name` may be defined differently for the tokens at `a` and `b`.
    pub fn may_change(&self, name: Symbol, a: usize, b: usize) -> bool {
        self.definitions_of(name).iter().any(|it| a.min(b) < it.at && it.at <= a.max(b))
    }

    /// Whether the condition of a group has the same value at `position`, under any options.
    pub fn can_repeat(&self, group: &Group, position: usize) -> bool {
        let lies_between =
            |it: &Definition| (it.n_earlier >= group.n_earlier) == (it.at <= position);
        !group.names.iter().any(|&name| self.definitions_of(name).iter().any(lies_between))
    }

    /// The names that, under other options, may be used among `tokens` where the parser sees none.
    pub fn hidden_names(&self, tokens: &Tokens, all: &[Token]) -> HashSet<Symbol> {
        let mentions = within(&self.mentions, tokens.clone(), |mention| mention.at);
        let macros = self.uses_in(tokens).iter().flat_map(|it| it.macros.iter().copied());
        let names = all[tokens.clone()].iter().filter(|it| it.is_identifier()).map(|it| it.symbol);
        let mut pending: Vec<_> = macros.chain(names).map(|name| (name, false)).collect();
        pending.extend(mentions.iter().map(|mention| (mention.name, true)));
        let mut reached = HashSet::new();
        while let Some((name, hidden)) = pending.pop() {
            if reached.insert((name, hidden)) {
                for definition in self.definitions_of(name) {
                    let hidden = hidden || definition.effect == Effect::Skipped;
                    pending.extend(definition.body.iter().map(|&name| (name, hidden)));
                }
            }
        }
        reached.into_iter().filter_map(|(name, hidden)| hidden.then_some(name)).collect()
    }
}
