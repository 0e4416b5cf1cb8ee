//! The metadata of new code: an alias scope for each array, and the marks of independent loops.

use std::{collections::BTreeMap, fmt::Write};

use motzkin_ir::VarId;

use super::{
    emitter::Emitter,
    value::{Root, Value},
};

/// Stands around the number of a node, until the numbers in the module are known.
const MARK: char = '\0';

/// The nodes of one replacement.
#[derive(Default)]
pub(super) struct Metadata {
    /// Their definitions.
    pub text: String,
    pub n_nodes: u64,
    scopes: BTreeMap<VarId, Scope>,
}

/// The names of the nodes for one base.
struct Scope {
    itself: String,
    /// The list of this scope alone.
    own: String,
    /// The list of all others.
    others: String,
}

impl Metadata {
    /// A distinct node, whose operands may depend on its own name.
    pub fn distinct(&mut self, operands: impl FnOnce(&str) -> String) -> String {
        let name = self.name();
        _ = writeln!(self.text, "{name} = distinct !{{{}}}", operands(&name));
        name
    }

    fn name(&mut self) -> String {
        self.n_nodes += 1;
        format!("!{MARK}{}{MARK}", self.n_nodes - 1)
    }

    fn scope(&mut self, base: VarId) -> &Scope {
        if !self.scopes.contains_key(&base) {
            let scope = Scope { itself: self.name(), own: self.name(), others: self.name() };
            self.scopes.insert(base, scope);
        }
        &self.scopes[&base]
    }
}

impl Emitter<'_> {
    /// What is attached to an access at an address.
    pub(super) fn access_metadata(&mut self, address: &Value) -> String {
        let mut text = String::new();
        if let Some(group) = &self.frame.access_group {
            _ = write!(text, ", !llvm.access.group {group}");
        }
        if let Root::Base(base) = address.root {
            let Scope { own, others, .. } = self.metadata.scope(base);
            _ = write!(text, ", !alias.scope {own}, !noalias {others}");
        }
        text
    }

    /// Defines the scopes, and declares that they hold for one call only, in case it is inlined.
    pub(super) fn close_scopes(&mut self) {
        const DECLARE: &str = "llvm.experimental.noalias.scope.decl";
        let domain = self.metadata.distinct(str::to_owned);
        let Metadata { text, scopes, .. } = &mut self.metadata;
        for Scope { itself, own, others } in scopes.values() {
            let all = scopes.values().map(|scope| scope.itself.as_str());
            let rest: Vec<&str> = all.filter(|other| other != itself).collect();
            _ = writeln!(text, "{itself} = distinct !{{{itself}, {domain}}}");
            _ = writeln!(text, "{own} = !{{{itself}}}");
            _ = writeln!(text, "{others} = !{{{}}}", rest.join(", "));
            self.frame.allocas.push(format!("  call void @{DECLARE}(metadata {own})"));
        }
        if !self.is_declared(DECLARE) {
            let declaration = format!("declare void @{DECLARE}(metadata)");
            self.code.declarations.insert(DECLARE.into(), declaration);
        }
    }
}

/// The text of new code, with its nodes numbered from `first`.
pub(super) fn renumber(text: &str, first: u64) -> String {
    let part = |(position, part): (usize, &str)| match part.parse::<u64>() {
        Ok(number) if position % 2 == 1 => (first + number).to_string(),
        _ => part.to_owned(),
    };
    text.split(MARK).enumerate().map(part).collect()
}
