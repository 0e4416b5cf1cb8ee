//! The proof, at run time, that a function which was inlined from another file is the one that the
//! program has.
//!
//! The file that defines `f` gets a small function, whose name has a hash of the file's tokens after
//! preprocessing. It says whether a pointer is `f`, and whether the guards of `f` hold. Files that
//! inline `f` refer to that name weakly. So another version of the file, other macros, another
//! library, `--wrap` and interposition all leave the original loops to run.

use std::hash::{DefaultHasher, Hash, Hasher};

use motzkin_ir::{FunctionId, Stmt, StmtKind};

use super::guards::{Guards, Result};
use crate::{Options, Unit, link::Link, token::Class};

/// It is no part of a library's interface, and need not be there.
const ATTRIBUTES: &str = "__attribute__((__weak__, __visibility__(\"hidden\")))";

/// Other formats have no such symbols.
const CONDITION: &str = "defined(__ELF__)";

/// A function that lets [linked](Options::linked) files use their copies of another.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The name by which their new code calls it.
    pub name: String,
    /// Its definition, which is to follow the file's last line.
    pub text: String,
}

impl Unit {
    /// The witnesses of the functions that other files may inline.
    pub fn witnesses(&self) -> Vec<Witness> {
        let private = self.private_functions();
        let exported = self.lowered.callees.iter().filter(|(name, _)| !private.contains(*name));
        let mut ids: Vec<_> = exported.map(|(_, callee)| callee.id).collect();
        ids.retain(|&id| {
            id < self.lowered.functions.len()
                && self.tie_to_file(id).is_none()
                && !is_surely_opaque(&self.lowered.program.functions[id].body)
        });
        ids.sort_unstable();
        ids.into_iter().filter_map(|id| self.witness(id).ok()).collect()
    }

    fn witness(&self, id: FunctionId) -> Result<Witness> {
        let end = self.text.tokens.len() - 1;
        let mut guards = Guards::new(self, end..end, &[id])?;
        let function = guards.name(self.lowered.functions[id].declaration)?;
        guards.conditions.insert(CONDITION.to_owned());
        let (name, pointer) = (self.witness_name(id), format!("{}function", self.prefix));
        let head = format!("int {name}(void (*{pointer})(void))");
        let (warnings_off, warnings_on) = guards.prelude.silence();
        let checks: String =
            guards.checks.iter().map(|check| format!(" &&\n    {check}")).collect();
        let text = format!(
            "\n\n#if {}\n{}{warnings_off}\n{head} {ATTRIBUTES};\n\
            {head} {{\n  return {pointer} == (void (*)(void)){function}{checks};\n}}\n\
            {warnings_on}\n#endif\n",
            guards.conditions().join(" && "),
            guards.prelude.text(),
        );
        Ok(Witness { name, text })
    }

    pub(crate) fn witness_name(&self, id: FunctionId) -> String {
        let fingerprint = self.fingerprint.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            // The predefined macros tell of options such as `-ffast-math`.
            let Options { predefined, signed_char, wrapping, strict_aliasing, .. } = &self.options;
            (predefined, signed_char, wrapping, strict_aliasing).hash(&mut hasher);
            self.text.trace.packed.hash(&mut hasher);
            // No string is inlined, and `__FILE__` depends on how the file is named.
            for token in self.text.tokens.iter().filter(|it| it.class != Class::String) {
                self.text.symbols.bytes(token.symbol).hash(&mut hasher);
            }
            hasher.finish()
        });
        format!("motzkin_{fingerprint:016x}_{}", self.lowered.program.functions[id].name)
    }
}

impl Guards<'_> {
    /// Asks the witness of a function that is inlined from a linked file.
    pub fn guard_link(&mut self, Link { declaration, witness }: &Link) -> Result<()> {
        let function = self.name(*declaration)?;
        let ask = self.prelude.define("is_linked", |_| {
            format!(
                "#define @(witness, f) __extension__({{ \\\n  \
                extern int witness(void (*)(void)) {ATTRIBUTES}; \\\n  \
                witness && witness((void (*)(void))f); }})"
            )
        });
        self.conditions.insert(CONDITION.to_owned());
        self.checks.insert(format!("{ask}({witness}, {function})"));
        Ok(())
    }
}

/// Whether something opaque stands under no branch, so that no check can rule it out.
fn is_surely_opaque(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Opaque(_) => true,
        StmtKind::If(..) => false,
        _ => stmt.blocks().into_iter().any(|inner| is_surely_opaque(inner)),
    })
}
