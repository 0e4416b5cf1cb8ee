//! Writing: each replacement becomes a function that returns whether it has done the work, with the
//! values that are needed afterwards. The original function calls it, and skips the old blocks if so.

mod emitter;
mod expression;
mod lanes;
mod parallel;
mod reroute;
mod scratch;
mod statement;
mod value;

use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;
use motzkin_ir::{
    Block, Expr, FunctionId, Replacement, Scalar, Stmt, StmtKind, VarId, VarKind, Variable,
};

use self::emitter::{Emitter, Outlined, renumber};
use crate::{
    Unit,
    flow::Position,
    lift::{Exit, Origin, Point, Record},
    text::LocalId,
};

/// New code for some blocks of a function.
pub struct Splice {
    function: FunctionId,
    /// The name of the new function, with which all names that it needs begin.
    name: String,
    entry: Point,
    exit: Exit,
    extent: std::ops::Range<Position>,
    inputs: Vec<(Origin, Scalar)>,
    outputs: Vec<(Output, Scalar)>,
    code: Outlined,
}

/// What a result of the new function is for.
#[derive(Clone, Copy)]
enum Output {
    /// It is a value that the old blocks define, or the content of a slot.
    Like(Origin),
    /// It is an operand of the phi at this position in the block that comes next.
    Phi(usize),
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

        let mut results: BTreeMap<LocalId, Expr> = BTreeMap::new();
        let mut outputs: Vec<(Output, Expr)> = Vec::new();
        let is_inside = |local| extent.contains(&record.position(local));
        // A later region may read a register although the text does not use its value again.
        for var in outer_targets(&replacement.body) {
            let value = Expr::var(var, replacement.variables[var].ty);
            match record.origins.get(&var) {
                Some(slot @ Origin::Slot(_)) => outputs.push((Output::Like(*slot), value)),
                Some(Origin::Value(local)) if is_inside(*local) => {
                    _ = results.insert(*local, value)
                }
                _ => {}
            }
        }
        for (local, value) in last.live.iter().filter(|it| is_inside(it.0)) {
            let missing = || Refusal::Aggregate(record.body.spelling(&self.text, *local));
            results.insert(*local, value.clone().ok_or_else(missing)?);
        }
        outputs.extend(
            results.into_iter().map(|(local, value)| (Output::Like(Origin::Value(local)), value)),
        );
        if let Exit::Join(_, values) = &exit {
            outputs.extend(
                values.iter().cloned().enumerate().map(|(at, value)| (Output::Phi(at), value)),
            );
        }

        let mut variables = replacement.variables.clone();
        let (mut returned, mut finish) = (vec![replacement.done], Block::new());
        for (_, value) in &outputs {
            returned.push(variables.push(Variable::register("result", value.ty)));
            finish.push(Stmt::set(returned[returned.len() - 1], value.clone()));
        }
        let finish = StmtKind::If(Expr::var(replacement.done, Scalar::Bool), finish, Block::new());
        let body = [replacement.body.clone(), vec![finish.into()]].concat();
        let is_input = |(_, origin): &(VarId, Origin)| match origin {
            Origin::Value(local) => record.position(*local) < extent.start,
            Origin::Slot(_) => true,
        };
        let mentioned = &reads(&body) | &outer_targets(&body);
        // Some registers of the function stand for no value of its text, and so cannot be passed.
        let own = &self.lifted.program.functions[*function].variables;
        let is_lost = |var: &VarId| {
            own.get(*var).is_some_and(|it| it.kind == VarKind::Register)
                && !record.origins.contains_key(var)
                && !body.iter().any(|stmt| stmt.any(&mut |it| it.target() == Some(*var)))
        };
        if mentioned.iter().any(is_lost) {
            return Err(Refusal::Inexpressible("an input that the function does not compute"));
        }
        let origin = |var| Some((var, *record.origins.get(&var)?));
        let (parameters, origins): (Vec<_>, Vec<_>) =
            mentioned.into_iter().filter_map(origin).filter(is_input).unzip();

        let name = format!("{}{}", self.prefix(), fragments.start().index());
        let mut records =
            replacement.inlined.iter().filter_map(|id| self.lifted.records[*id].as_ref());
        let is_aligned = record.is_aligned && records.all(|it| it.is_aligned);
        let code = Emitter::new(self, record.global, &name, &variables, is_aligned).outline(
            &parameters,
            &body,
            &returned,
        )?;
        let inputs = origins
            .into_iter()
            .zip(parameters.iter().map(|var| variables[*var].ty.scalar))
            .collect();
        let outputs =
            outputs.into_iter().map(|(output, value)| (output, value.ty.scalar)).collect();
        Ok(Splice {
            function: *function,
            name,
            entry: first.entry,
            exit,
            extent,
            inputs,
            outputs,
            code,
        })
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
            let used = memmem::find_iter(&self.text, b"motzkin.");
            let n_marks = used
                .map(|at| self.text[at + 8..].iter().take_while(|it| **it == b'_').count() + 1)
                .max();
            format!("motzkin.{}", "_".repeat(n_marks.unwrap_or(0)))
        })
    }
}

impl Record {
    fn position(&self, local: LocalId) -> Position {
        self.flow.positions.of_definition(&self.body, &self.flow.graph, local)
    }
}

/// The variables that some statements read.
fn reads(block: &[Stmt]) -> BTreeSet<VarId> {
    let mut read = BTreeSet::new();
    let mut note = |stmt: &Stmt| {
        stmt.exprs().into_iter().for_each(|it| it.visit_vars(&mut |var| _ = read.insert(var)))
    };
    block.iter().for_each(|stmt| stmt.visit(&mut note));
    read
}

/// The registers that some statements set and do not declare.
fn outer_targets<'a>(block: impl IntoIterator<Item = &'a Stmt>) -> BTreeSet<VarId> {
    let (mut set, mut declared) = (BTreeSet::new(), BTreeSet::new());
    for stmt in block {
        stmt.visit(&mut |stmt| match stmt.kind {
            StmtKind::Declare(var) => _ = declared.insert(var),
            _ => set.extend(stmt.target()),
        });
    }
    &set - &declared
}
