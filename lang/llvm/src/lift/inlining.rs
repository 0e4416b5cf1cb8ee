//! The functions that a nest may inline: those that are small, cannot be replaced by the linker, and
//! call only their like.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::call;
use crate::text::{GlobalId, Module, Role};

/// The most instructions in a function that is inlined.
const MAX_INLINED: usize = 2000;

/// The most calls between a nest and a function that is inlined into it.
const MAX_CALLS: usize = 6;

/// Those that the `callers` reach.
pub(super) fn callees(
    text: &[u8],
    module: &Module,
    callers: impl Iterator<Item = GlobalId>,
) -> BTreeSet<GlobalId> {
    let mut inlining = Inlining { text, module, verdicts: HashMap::new() };
    for caller in callers {
        inlining
            .callees_of(caller)
            .flatten()
            .for_each(|callee| _ = inlining.is_possible(callee, 0));
    }
    inlining.verdicts.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

struct Inlining<'a> {
    text: &'a [u8],
    module: &'a Module,
    verdicts: HashMap<GlobalId, bool>,
}

impl<'a> Inlining<'a> {
    /// The callees of a function; `None` for each indirect call.
    fn callees_of(&self, id: GlobalId) -> impl Iterator<Item = Option<GlobalId>> + use<'a> {
        let Self { text, module, .. } = *self;
        let names = match &module.globals[id].role {
            Role::Definition(summary) => &summary.callees[..],
            _ => &[],
        };
        names.iter().map(|name| module.named(text, *name))
    }

    fn is_possible(&mut self, id: GlobalId, depth: usize) -> bool {
        let (text, module, global) = (self.text, self.module, &self.module.globals[id]);
        let Role::Definition(summary) = &global.role else {
            return call::is_math(&global.name.of(text)[1..]) || module.is_pure(text, id);
        };
        if let Some(verdict) = self.verdicts.get(&id) {
            return *verdict;
        }
        self.verdicts.insert(id, false);
        let is_final = || {
            !module.has_any(text, global.text, &[b"weak", b"linkonce", b"naked"])
                && (!module.has_interposition
                    || module.has_any(text, global.text, &[b"dso_local", b"internal", b"private"]))
        };
        let verdict = depth < MAX_CALLS
            && summary.n_instructions <= MAX_INLINED
            && self
                .callees_of(id)
                .all(|callee| callee.is_some_and(|it| self.is_possible(it, depth + 1)))
            && is_final();
        self.verdicts.insert(id, verdict);
        verdict
    }
}
