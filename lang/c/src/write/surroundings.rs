//! Guards for what the new code assumes of the code around its nest, and of the compiler.

use hashbrown::HashSet;

use super::{guards::Guards, prelude::by_case};
use crate::{
    Unit,
    scope::{Meaning, Referent},
    token::{Symbol, Tokens},
    trace::within,
};

impl Guards<'_> {
    /// The new code need not set a variable that nothing reads after the nest. A later `-D` could
    /// add such a read, by making a macro of a plain name or by overriding a macro's default.
    ///
    /// Where an overridden macro cannot be checked, the reader has marked the variables as observed.
    pub fn guard_absent_reads(&mut self) {
        let Unit { text, names, sources, .. } = self.unit;
        let Some(scope) = self.scope_of_assigned() else { return };
        let (trace, start) = (&text.trace, self.nest.start);

        let of_system = |&(position, referent): &(usize, Referent)| {
            let Referent::Declared(id) = referent else { return None };
            let file = text.tokens[names.declarations[id].text[1].start].span.file;
            sources[file as usize].origin.is_trusted().then_some(text.tokens[position].symbol)
        };
        let system: HashSet<Symbol> =
            names.references_in(&scope).iter().filter_map(of_system).collect();
        let seen = text.tokens[scope.clone()].iter().filter(|token| token.is_identifier());
        let hidden = within(&trace.mentions, scope.clone(), |mention| mention.at);
        for name in seen.map(|token| token.symbol).chain(hidden.iter().map(|it| it.name)) {
            // Another compiler's headers may well make macros of the system's names.
            let is_users = !system.contains(&name) && !text.symbols.bytes(name).starts_with(b"_");
            if is_users && name.word().is_empty() && trace.is_never_defined(name) {
                self.plain_names.insert(name);
            }
        }

        for macro_use in trace.uses_in(&scope) {
            let (macros, at) = (&macro_use.macros, macro_use.tokens.start);
            if macros.iter().any(|&name| trace.is_default(name))
                && !macros.iter().any(|&name| trace.may_change(name, at, start))
            {
                self.check_expansion(macro_use);
            }
        }
    }

    /// The widest scope of a variable that is declared before the nest and may be assigned in it.
    fn scope_of_assigned(&self) -> Option<Tokens> {
        let names = &self.unit.names;
        let outer = names.named_in(&self.nest).map(|id| &names.declarations[id]).filter(|it| {
            it.meaning == Meaning::Automatic && it.assigned && it.scope.start <= self.nest.start
        });
        outer.map(|it| it.scope.clone()).min_by_key(|scope| scope.start)
    }

    /// The model takes it that signed integers do not overflow, which `-fwrapv` makes untrue. No
    /// macro tells of that option, but only without it does a compiler fold `x + 1 > x`.
    pub fn guard_overflow(&mut self) {
        let test = self.prelude.define("never_wraps", |_| {
            let folds = "__extension__({ int $x; __asm__(\"\" : \"=r\"($x)); \
                __builtin_constant_p($x + 1 > $x); })";
            // clang does not fold it where it looks for overflow, which `-fwrapv` turns off too.
            let sanitised =
                format!("(__has_feature(signed_integer_overflow_sanitizer) || {folds})");
            by_case("@", &[("defined(__clang__)", &sanitised)], folds)
        });
        self.checks.insert(test);
    }
}
