//! Checks, made when the output is compiled, that the source means what the reader took it to.
//!
//! The meaning of a nest is fixed by its tokens after preprocessing, those of the functions that it
//! calls, and the declarations that these name. Each is confirmed at the place of the nest:
//! - a macro, by the text of its expansion; any other name, by `!defined`;
//! - a function, or a name that only a macro supplies, by the conditions around its declaration;
//! - a declaration that macros or conditions may change, by its type, value or layout.
//!
//! Conditions go in an `#if` around the new code, and the rest in an `if` that compilers fold.

use std::collections::BTreeSet;

use motzkin_ir::{FunctionId, Span};

use super::{Reason, Refusal, prelude::Prelude};
use crate::{
    Unit,
    scope::{DeclId, Meaning, Referent},
    token::{Symbol, Tokens, quote, span_of},
    trace::{Check, Group, MacroUse, MarkKind},
};

pub(super) type Result<T> = std::result::Result<T, Refusal>;

/// The words that new code needs, and that a source may have made macros of.
const KEYWORDS: &str = "_Bool break char continue double else extern float for goto if int long \
    return short signed sizeof unsigned void omp parallel schedule dynamic";

/// The guards of one nest.
pub(super) struct Guards<'a> {
    pub unit: &'a Unit,
    pub nest: Tokens,
    pub prelude: Prelude,
    /// Operands for `#if`.
    pub conditions: BTreeSet<String>,
    /// Names that must not be macros.
    pub plain_names: BTreeSet<Symbol>,
    /// Expressions that compilers fold, and questions to witnesses.
    pub checks: BTreeSet<String>,
    /// The declarations outside the nest on which it depends.
    pub declarations: BTreeSet<DeclId>,
    /// The functions of the file whose text is guarded.
    pub callees: Vec<FunctionId>,
}

impl<'a> Guards<'a> {
    /// Guards the text of `nest`, which may be empty, and of all functions that it calls.
    pub fn new(unit: &'a Unit, nest: Tokens, inlined: &[FunctionId]) -> Result<Self> {
        let is_macro = |word: &&str| {
            let symbol = unit.text.symbols.find(word.as_bytes());
            symbol.is_some_and(|it| unit.text.trace.is_macro(it, nest.start))
        };
        if let Some(word) = KEYWORDS.split(' ').find(is_macro) {
            return Err(Reason::Macro(word.to_owned()).at(span_of(&unit.text.tokens, &nest)));
        }
        let mut guards = Self {
            unit,
            nest: nest.clone(),
            prelude: Prelude::new(&unit.prefix),
            conditions: BTreeSet::new(),
            plain_names: BTreeSet::new(),
            checks: BTreeSet::new(),
            declarations: BTreeSet::new(),
            callees: Vec::new(),
        };
        let (mut pending, mut seen) = (inlined.to_vec(), BTreeSet::new());
        if !nest.is_empty() {
            pending.extend(guards.guard_text(&nest)?);
        }
        for link in unit.links.iter().filter(|it| inlined.contains(&it.function)) {
            guards.guard_link(link)?;
        }
        while let Some(callee) = pending.pop() {
            if let Some(text) = unit.lowered.functions.get(callee).filter(|_| seen.insert(callee)) {
                if let Some((what, span)) = text.obstacle {
                    return Err(Reason::Obstacle(what).at(span));
                }
                guards.require_same_arithmetic(&text.tokens)?;
                guards.callees.push(callee);
                guards.replay_conditions(text.tokens.start)?;
                pending.extend(guards.guard_text(&text.tokens)?);
            }
        }
        guards.guard_absent_reads();
        if !unit.options.wrapping {
            guards.guard_overflow();
        }
        Ok(guards)
    }

    /// The operands of the `#if`, all of which must hold.
    pub fn conditions(&self) -> Vec<String> {
        let text = |&name: &Symbol| format!("!defined({})", self.unit.text.symbols.text(name));
        let mut names: Vec<_> = self.plain_names.iter().map(text).collect();
        names.sort();
        self.conditions.iter().cloned().chain(names).collect()
    }

    pub fn span(&self, tokens: &Tokens) -> Span {
        span_of(&self.unit.text.tokens, tokens)
    }

    /// Confirms that the preprocessor yields these tokens again.
    pub fn guard_tokens(&mut self, tokens: &Tokens) -> Result<()> {
        let text = &self.unit.text;
        if let Some((what, span)) = text.obstacle_inside(tokens) {
            return Err(Reason::Obstacle(what).at(span));
        }
        for mark in text.trace.marks_inside(tokens) {
            if let MarkKind::Choice(choice) = mark.kind {
                self.replay(&text.trace.groups[text.trace.choices[choice].group])?;
            }
        }
        for macro_use in text.trace.uses_in(tokens) {
            if self.check_expansion(macro_use) {
                self.require_unchanged(&macro_use.macros, macro_use.tokens.start, macro_use.span)?;
            }
        }
        for (position, token) in tokens.clone().zip(&text.tokens[tokens.clone()]) {
            let is_users =
                token.is_identifier() && !text.symbols.bytes(token.symbol).starts_with(b"__");
            if (is_users || matches!(token.word(), "float" | "double"))
                && !text.trace.is_macro(token.symbol, position)
            {
                self.require_unchanged(&[token.symbol], position, token.span)?;
                self.plain_names.insert(token.symbol);
            }
        }

        Ok(())
    }

    /// Guards a run of tokens in a function, and returns the functions that it names.
    fn guard_text(&mut self, tokens: &Tokens) -> Result<Vec<FunctionId>> {
        let Unit { text, names, lowered, .. } = self.unit;
        self.guard_tokens(tokens)?;
        let functions = &lowered.functions.raw;
        let function = &functions[functions.partition_point(|it| it.tokens.end <= tokens.start)];
        for &(_, record) in function.used_whole.iter().filter(|it| tokens.contains(&it.0)) {
            self.guard_record(record)?;
        }
        // The new code runs only if nothing opaque would, so the names in that do not matter.
        let opaque: Vec<_> =
            function.opaque.iter().filter(|it| tokens.contains(&it.start)).collect();
        let mut callees = Vec::new();
        for &(position, referent) in names.references_in(tokens) {
            let declared_at = match referent {
                Referent::Declared(id) => names.declarations[id].text[1].start,
                Referent::Member(record, name) => names.records[record].members[&name].declared_at,
            };
            if tokens.contains(&declared_at) || opaque.iter().any(|it| it.contains(&position)) {
                continue;
            }
            let name = text.symbols.text(text.tokens[position].symbol);
            if text
                .trace
                .uses_in(&(position..position + 1))
                .iter()
                .any(|it| !has_word(&it.call, &name))
            {
                self.replay_conditions(declared_at)?;
            }
            match referent {
                Referent::Declared(id) if names.declarations[id].meaning == Meaning::Function => {
                    let callee = lowered.callees.get(&names.declarations[id].name);
                    callees.extend(callee.map(|it| it.id));
                }
                Referent::Declared(id) => self.guard_declaration(id)?,
                Referent::Member(record, name) => self.guard_member(record, name)?,
            }
        }
        Ok(callees)
    }

    /// Adds the test that a macro expands as it did, and says whether it needs and has one.
    pub fn check_expansion(&mut self, macro_use: &MacroUse) -> bool {
        let text = &self.unit.text;
        let expected = match &macro_use.check {
            Check::Trusted | Check::Impossible => return false,
            Check::Text => quote(&text.symbols.spell(&text.tokens[macro_use.tokens.clone()])),
            Check::SameAs(partial) => self.expansion(partial),
        };
        let actual = self.expansion(&macro_use.call);
        self.checks.insert(format!("!__builtin_strcmp({actual}, {expected})"));
        true
    }

    /// A string literal with the expansion of `text`.
    fn expansion(&mut self, text: &str) -> String {
        let definition = "#define $quote(...) #__VA_ARGS__\n#define @(...) $quote(__VA_ARGS__)";
        format!("{}({text})", self.prelude.define("expansion", |_| definition.to_owned()))
    }

    /// Fails unless `names` are defined at the nest as they are at `position`, under any options.
    fn require_unchanged(&self, names: &[Symbol], position: usize, span: Span) -> Result<()> {
        let text = &self.unit.text;
        match names.iter().find(|&&name| text.trace.may_change(name, position, self.nest.start)) {
            Some(&name) => {
                Err(Reason::Unguardable(format!("the macro `{}`", text.symbols.text(name)))
                    .at(span))
            }
            None => Ok(()),
        }
    }

    /// Fails if a pragma between a function and the nest may make the two round differently.
    fn require_same_arithmetic(&self, function: &Tokens) -> Result<()> {
        let (a, b) = (function.start, self.nest.start);
        let is_between = |&at: &usize| a.min(b) < at && at <= a.max(b);
        if !self.nest.is_empty() && self.unit.text.trace.arithmetic_pragmas.iter().any(is_between) {
            let what = "a call to a function under other pragmas";
            return Err(Reason::Obstacle(what).at(self.span(function)));
        }
        Ok(())
    }

    /// Repeats the tests of the conditional directives around `position` but not around the nest.
    pub fn replay_conditions(&mut self, position: usize) -> Result<()> {
        let (trace, start) = (&self.unit.text.trace, self.nest.start);
        let mut groups = trace.groups_around(position).filter(|it| !it.tokens.contains(&start));
        groups.try_for_each(|group| self.replay(group))
    }

    /// Repeats, at the nest, the tests that chose a group.
    fn replay(&mut self, group: &Group) -> Result<()> {
        if !self.unit.text.trace.can_repeat(group, self.nest.start) {
            let what = "the choice of a conditional directive";
            return Err(Reason::Unguardable(what.to_owned()).at(group.span));
        }
        self.conditions.insert(group.condition.clone());
        Ok(())
    }

    /// The name of a declaration, which must be visible at the nest.
    pub fn name(&mut self, id: DeclId) -> Result<String> {
        let Unit { text, names, .. } = self.unit;
        let declaration = &names.declarations[id];
        let (name, span) =
            (text.symbols.text(declaration.name).into_owned(), self.span(&declaration.text[1]));
        if !names.is_visible(id, self.nest.start) {
            return Err(Reason::NotVisible(name).at(span));
        } else if text.trace.is_macro(declaration.name, self.nest.start) {
            return Err(Reason::Macro(name).at(span));
        }
        self.plain_names.insert(declaration.name);
        Ok(if let Meaning::Tag(keyword) = declaration.meaning {
            format!("{keyword} {name}")
        } else {
            name
        })
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|part| part == word)
}
