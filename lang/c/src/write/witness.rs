//! The proof, at run time, that a function which was inlined is the one that the program has.
//!
//! The file that defines `f` gets a small function, whose name has a hash of the file's tokens after
//! preprocessing. It says whether the name `f`, and those of its callees, have been bound to this file's
//! definitions, and whether their guards hold. New code refers to it weakly. So another version of the
//! file, other macros, another library, `--wrap` and interposition all leave the original loops to run.
//!
//! A file's own nests need to ask only in a shared library, whose functions a program may replace.

use std::hash::{DefaultHasher, Hash, Hasher};

use motzkin_ir::{FunctionId, Stmt, StmtKind};

use super::{
    guards::{Guards, Result},
    prelude::{Prelude, by_case},
};
use crate::{Options, Unit, link::Link, token::Class};

/// It is no part of a library's interface, and need not be there.
const ATTRIBUTES: &str = "__attribute__((__weak__, __visibility__(\"hidden\")))";

/// Other formats have no such symbols.
const CONDITION: &str = "defined(__ELF__)";

/// Whether the code may be for a shared library.
pub(super) const MAY_BE_REPLACED: &str =
    "defined(__ELF__) && defined(__PIC__) && !defined(__PIE__)";

/// A function that lets [linked](crate::read_linked) files use their copies of another.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The name by which their new code calls it.
    pub name: String,
    /// Its definition, which is to follow the file's last line. It may be repeated.
    pub text: String,
}

impl Unit {
    /// The witnesses of the functions that other files may inline.
    pub fn witnesses(&self) -> Vec<Witness> {
        let mut ids: Vec<_> = self.lowered.callees.values().map(|callee| callee.id).collect();
        ids.sort_unstable();
        let mut ids = self.exported(&ids);
        ids.retain(|&id| {
            self.tie_to_file(id).is_none()
                && !is_surely_opaque(&self.lowered.program.functions[id].body)
        });
        ids.into_iter().filter_map(|id| self.witness(id).ok()).collect()
    }

    /// Those of the functions that are this file's and that others can name.
    fn exported(&self, ids: &[FunctionId]) -> Vec<FunctionId> {
        let is_exported = |&id: &FunctionId| {
            self.lowered.functions.get(id).is_some_and(|own| {
                !self.private_functions().contains(&self.names.declarations[own.declaration].name)
            })
        };
        ids.iter().copied().filter(is_exported).collect()
    }

    /// The witness takes the address that its caller has for the function, or else a null pointer.
    fn witness(&self, id: FunctionId) -> Result<Witness> {
        let end = self.text.tokens.len() - 1;
        let mut guards = Guards::new(self, end..end, &[id])?;
        let (name, pointer) = (self.witness_name(id), format!("{}function", self.prefix));
        let (mut aliases, mut tests) = (String::new(), Vec::new());
        for callee in self.exported(&guards.callees) {
            let function = guards.name(self.lowered.functions[callee].declaration)?;
            let alias = format!("{}{}_{function}", self.prefix, id.index());
            aliases += &format!(
                "static __typeof__({function}) {alias} __attribute__((__alias__(\"{function}\")));\n"
            );
            let own = format!("{}({alias})", unseen(&mut guards.prelude));
            tests.push(format!("(void (*)(void)){function} == {own}"));
            tests.extend((callee == id).then(|| format!("(!{pointer} || {pointer} == {own})")));
        }
        tests.extend(guards.checks.iter().cloned());
        guards.conditions.extend([CONDITION.to_owned(), format!("!defined({name}_is_there)")]);
        let head = format!("int {name}(void (*{pointer})(void))");
        let (warnings_off, warnings_on) = guards.prelude.silence();
        let text = format!(
            "\n\n#if {}\n#define {name}_is_there\n#ifdef {name}_is_there\n{}{warnings_off}\n{aliases}\
            {head} {ATTRIBUTES};\n{head} {{\n  return {};\n}}\n{warnings_on}\n#endif\n#endif\n",
            guards.conditions().join(" && "),
            guards.prelude.text(),
            tests.join(" &&\n    "),
        );
        Ok(Witness { name, text })
    }

    pub(crate) fn witness_name(&self, id: FunctionId) -> String {
        let fingerprint = self.fingerprint.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            let Options { predefined, signed_char, wrapping, strict_aliasing, contraction, .. } =
                &self.options;
            // The predefined macros tell of options such as `-ffast-math`. As text, all this is the
            // same on any host.
            let [predefined, contraction] =
                [predefined, contraction].map(|it| it.as_deref().unwrap_or(""));
            format!("{predefined} {contraction} {signed_char} {wrapping} {strict_aliasing}")
                .hash(&mut hasher);
            for packed in &self.text.trace.packed {
                format!("{} {}", packed.start, packed.end.min(self.text.tokens.len()))
                    .hash(&mut hasher);
            }
            // No string is inlined, and `__FILE__` depends on how the file is named.
            for token in self.text.tokens.iter().filter(|it| it.class != Class::String) {
                hasher.write(self.text.symbols.bytes(token.symbol));
                hasher.write_u8(0xff);
            }
            hasher.finish()
        });
        format!("motzkin_{fingerprint:016x}_{}", self.lowered.program.functions[id].name)
    }
}

impl Guards<'_> {
    /// Asks the witness of a function that is inlined from a linked file.
    pub fn guard_link(&mut self, Link { declaration, witness, .. }: &Link) -> Result<()> {
        let check = format!("{}({witness}, {})", ask(&mut self.prelude), self.name(*declaration)?);
        self.conditions.insert(CONDITION.to_owned());
        self.checks.insert(check);
        Ok(())
    }

    /// Asks the witnesses of the file's own functions that are `inlined`, and returns those that can
    /// be written.
    pub fn guard_own(&mut self, inlined: &[FunctionId]) -> Vec<Witness> {
        let ids = self.unit.exported(inlined);
        for &id in &ids {
            let is_own = self.prelude.define("is_own", |prelude| {
                let question = format!("{}(witness, 0)", ask(prelude));
                by_case("@(witness)", &[(MAY_BE_REPLACED, &question)], "1")
            });
            self.checks.insert(format!("{is_own}({})", self.unit.witness_name(id)));
        }
        ids.into_iter().filter_map(|id| self.unit.witness(id).ok()).collect()
    }
}

/// A macro for the address of a function, of which the compiler can assume nothing. clang would take
/// it that a function and its alias differ.
fn unseen(prelude: &mut Prelude) -> String {
    prelude.define("unseen", |_| {
        "#define @(f) __extension__({ void (*$p)(void) = (void (*)(void))f; \
        __asm__(\"\" : \"+r\"($p)); $p; })"
            .to_owned()
    })
}

/// A macro that says whether a witness is there, and confirms a function.
fn ask(prelude: &mut Prelude) -> String {
    prelude.define("is_linked", |_| {
        format!(
            "#define @(witness, f) __extension__({{ \\\n  \
            extern int witness(void (*)(void)) {ATTRIBUTES}; \\\n  \
            witness && witness((void (*)(void))f); }})"
        )
    })
}

/// Whether something opaque stands under no branch, so that no check can rule it out.
fn is_surely_opaque(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Opaque(_) => true,
        StmtKind::If(..) => false,
        _ => stmt.blocks().into_iter().any(|inner| is_surely_opaque(inner)),
    })
}
