//! Labels that need no jump: those that nothing names, and those that end the body of a loop, to
//! which a `goto` from that body is a `continue`.

use hashbrown::HashMap;

use super::Lowering;
use crate::{
    syntax::{Stmt, StmtKind},
    token::{Symbol, Token, Tokens},
};

/// For each name that follows `goto` or `&&` in a function, the first and last place where it does.
pub(super) type LabelUses = HashMap<Symbol, Tokens>;

/// `None` if the function may reach a label in a way that is not seen here.
pub(super) fn label_uses(function: &Tokens, tokens: &[Token]) -> Option<LabelUses> {
    let mut uses = LabelUses::new();
    for position in function.start + 1..function.end {
        match tokens[position - 1].word() {
            // A computed `goto`, or `asm goto`.
            "goto" if !tokens[position].is_identifier() => return None,
            "__label__" => return None,
            "goto" | "&&" => {
                uses.entry(tokens[position].symbol).or_insert(position..position).end =
                    position + 1;
            }
            _ => {}
        }
    }
    Some(uses)
}

impl Lowering<'_> {
    /// Whether the label at `position` can be left out of the loop program.
    pub(super) fn is_idle_label(&self, position: usize) -> bool {
        let name = self.text.tokens[position].symbol;
        self.loop_end == Some(name)
            || self.label_uses.as_ref().is_some_and(|it| !it.contains_key(&name))
    }

    /// The label that ends the body of a loop, if it is named only in that body.
    pub(super) fn end_label(&self, body: &[Stmt]) -> Option<Symbol> {
        let [Stmt { kind: StmtKind::Compound(items), tokens }] = body else { return None };
        let is_empty = |item: &&Stmt| matches!(item.kind, StmtKind::Expression(None));
        let last = items.iter().rev().find(|item| !is_empty(item))?;
        let name = self.text.tokens[last.tokens.start].symbol;
        let uses = self.label_uses.as_ref()?.get(&name)?;
        let is_own = tokens.start < uses.start && uses.end < tokens.end;
        (matches!(last.kind, StmtKind::Label) && is_own).then_some(name)
    }
}
