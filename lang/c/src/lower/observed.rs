//! Which variables may be read, under other `-D` options, where the loop program shows no read.
//!
//! The guards cover a nest, but not the code after it, from which the optimiser learns that a value
//! is dead. That code may gain a read or a jump, or lose an assignment or a jump.

use hashbrown::HashSet;

use crate::{
    preprocess::Text,
    scope::{DeclId, Names, Referent},
    token::{Symbol, Token, Tokens},
    trace::{Check, within},
};

/// The variables of one block that must keep their values.
pub(super) struct Observed {
    names: HashSet<Symbol>,
    /// Whether control may take other paths, so that this holds of all of them.
    all: bool,
}

impl Observed {
    pub fn in_scope(scope: &Tokens, text: &Text, declared: &Names) -> Self {
        let trace = &text.trace;
        let mut names = trace.hidden_names(scope, &text.tokens);
        // A `return` that is added only makes fewer values live.
        let mut all = names.iter().any(|name| matches!(name.word(), "goto" | "break" | "continue"));

        // A macro that a `-D` overrides may read anything. The writer guards the uses that it can.
        let is_default = |&name: &Symbol| trace.is_default(name);
        all |= names.iter().any(is_default);
        all |=
            trace.uses_in(scope).iter().filter(|it| it.macros.iter().any(is_default)).any(|it| {
                let is_redefined = |&name: &Symbol| trace.may_change(name, scope.start, scope.end);
                it.check == Check::Impossible || it.macros.iter().any(is_redefined)
            });

        let groups = within(&trace.groups, scope.clone(), |group| group.tokens.start);
        let uses = trace.uses_in(scope).iter();
        let uses = uses.filter(|it| it.macros.iter().any(|&name| trace.has_alternative(name)));
        for tokens in groups.iter().map(|it| &it.tokens).chain(uses.map(|it| &it.tokens)) {
            all |= text.tokens.get(tokens.clone()).is_some_and(|it| it.iter().any(Token::is_jump));
            for &(position, referent) in declared.references_in(tokens) {
                if matches!(referent, Referent::Declared(_))
                    && text.tokens[position + 1].word() == "="
                {
                    names.insert(text.tokens[position].symbol);
                }
            }
        }
        Self { names, all }
    }

    pub fn contains(&self, id: DeclId, declared: &Names) -> bool {
        let declaration = &declared.declarations[id];
        self.all || declaration.overlooked || self.names.contains(&declaration.name)
    }
}
