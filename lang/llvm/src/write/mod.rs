//! Writing: each replacement becomes a function that returns whether it has done the work, with the
//! values that are needed afterwards. The original function calls it, and skips the old blocks if so.

mod control;
mod emitter;
mod expression;
mod interface;
mod lanes;
mod metadata;
mod parallel;
mod reroute;
mod scratch;
mod statement;
mod value;

use std::collections::BTreeMap;

use memchr::memmem;
use motzkin_ir::{Block, Expr, FunctionId, Replacement, Scalar, Stmt, StmtKind, Variable};

use self::{
    emitter::{Emitter, Outlined},
    interface::{Extent, Output},
    metadata::renumber,
};
use crate::{
    Unit,
    lift::{Exit, Origin, Point},
};

/// What generated names begin with, before any underscores that set them apart.
const STEM: &str = "motzkin.";

/// New code for some blocks of a function.
pub struct Splice {
    function: FunctionId,
    /// The name of the new function, with which all names that it needs begin.
    name: String,
    entry: Point,
    exit: Exit,
    extent: Extent,
    inputs: Vec<(Origin, Scalar)>,
    outputs: Vec<(Output, Scalar)>,
    code: Outlined,
}

/// Why a replacement cannot be written. The module stays as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The fragments are not those of a nest with one exit.
    #[error("control can go on from the nest to more than one block")]
    Exits,
    /// The nest defines the named value, which is used later and is no scalar.
    #[error("`{0}` is needed after the nest, and is no scalar")]
    Aggregate(String),
    /// The new code needs a function of the C library, and the module has its own of that name.
    #[error("the module defines its own `{0}`")]
    Shadowed(&'static str),
    /// The replacement is not one that the writer accepts.
    #[error("the new code has {0}")]
    Inexpressible(&'static str),
}

impl std::fmt::Debug for Splice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Splice").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Unit {
    /// Prints a replacement for fragments of this unit's program.
    ///
    /// # Errors
    ///
    /// If it cannot take their place.
    pub fn render(&self, replacement: &Replacement) -> Result<Splice, Refusal> {
        let Replacement { function, fragments, .. } = replacement;
        let site = |id| self.lifted.sites.get(id).and_then(Option::as_ref).ok_or(Refusal::Exits);
        let (first, last) = (site(*fragments.start())?, site(*fragments.end())?);
        let record = self.lifted.records[*function].as_ref().ok_or(Refusal::Exits)?;
        let exit = last.exit.clone().ok_or(Refusal::Exits)?;
        let extent = first.extent.start..last.extent.end;

        let results = self.outputs(replacement, record, last, &extent)?;
        let mut variables = replacement.variables.clone();
        let (mut returned, mut outputs) = (vec![replacement.done], Vec::new());
        let mut finish = Block::new();
        for (output, value) in results {
            let var = variables.push(Variable::register("result", value.ty));
            returned.push(var);
            outputs.push((output, value.ty.scalar));
            finish.push(Stmt::set(var, value));
        }
        let finish = StmtKind::If(Expr::var(replacement.done, Scalar::Bool), finish, Block::new());
        let body = [replacement.body.clone(), vec![finish.into()]].concat();
        let (mut parameters, mut inputs) = (Vec::new(), Vec::new());
        for (var, origin) in self.inputs(*function, record, &body, extent.start)? {
            parameters.push(var);
            inputs.push((origin, variables[var].ty.scalar));
        }

        let name = format!("{}{}", self.prefix(), fragments.start().index());
        let mut inlined =
            replacement.inlined.iter().filter_map(|id| self.lifted.records[*id].as_ref());
        let is_aligned = record.is_aligned && inlined.all(|it| it.is_aligned);
        let emitter = Emitter::new(self, record.global, &name, &variables, is_aligned);
        let code = emitter.outline(&parameters, &body, &returned)?;
        let (function, entry) = (*function, first.entry);
        Ok(Splice { function, name, entry, exit, extent, inputs, outputs, code })
    }

    /// The module with the splices in place. They must be of this unit, and share no fragment.
    pub fn write(&self, splices: &[Splice]) -> Vec<u8> {
        let mut splices: Vec<&Splice> = splices.iter().collect();
        splices.sort_by_key(|splice| (splice.function, splice.extent.start));
        let (mut out, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for group in splices.chunk_by(|a, b| a.function == b.function) {
            let record = self.lifted.records[group[0].function]
                .as_ref()
                .expect("a splice is of a lifted function");
            for (range, text) in reroute::edits(&self.text, record, group) {
                out.extend(&self.text[copied..range.start as usize]);
                out.extend(text.as_bytes());
                copied = range.end as usize;
            }
        }
        out.extend(&self.text[copied..]);
        let (mut next_metadata, mut declarations) = (self.module.next_metadata, BTreeMap::new());
        for Splice { code, .. } in splices {
            out.push(b'\n');
            out.extend(renumber(&code.text, next_metadata).as_bytes());
            next_metadata += code.n_metadata;
            declarations.extend(&code.declarations);
        }
        declarations.into_values().for_each(|line| out.extend(format!("\n{line}\n").as_bytes()));
        out
    }

    fn prefix(&self) -> &str {
        self.prefix.get_or_init(|| {
            let n_marks = |at: usize| {
                self.text[at + STEM.len()..].iter().take_while(|byte| **byte == b'_').count()
            };
            let most = memmem::find_iter(&self.text, STEM).map(n_marks).max();
            format!("{STEM}{}", "_".repeat(most.map_or(0, |most| most + 1)))
        })
    }
}
