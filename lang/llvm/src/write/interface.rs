//! What passes between a function and its new code.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use motzkin_ir::{Expr, FunctionId, Replacement, Stmt, StmtKind, VarId, VarKind};

use super::Refusal;
use crate::{
    Unit,
    flow::Position,
    lift::{Exit, Origin, Record, Site},
    text::LocalId,
};

/// The positions of the instructions that new code stands for.
pub(super) type Extent = Range<Position>;

/// What a result of the new function is for.
#[derive(Clone, Copy)]
pub(super) enum Output {
    /// It is a value that the old blocks define, or the content of a slot.
    Like(Origin),
    /// It is an operand of the phi at this position in the block that comes next.
    Phi(usize),
}

impl Unit {
    /// What is needed after the `last` nest of a replacement, each with its value there.
    pub(super) fn outputs(
        &self,
        replacement: &Replacement,
        record: &Record,
        last: &Site,
        extent: &Extent,
    ) -> Result<Vec<(Output, Expr)>, Refusal> {
        let (mut outputs, mut values) = (Vec::new(), BTreeMap::new());
        let is_inside = |local| extent.contains(&record.position(local));
        // A later region may read a register although the text does not use its value again.
        for var in outer_targets(&replacement.body) {
            let value = Expr::var(var, replacement.variables[var].ty);
            match record.origins.get(&var) {
                Some(&slot @ Origin::Slot(_)) => outputs.push((Output::Like(slot), value)),
                Some(&Origin::Value(local)) if is_inside(local) => _ = values.insert(local, value),
                _ => {}
            }
        }
        for (local, value) in last.live.iter().filter(|it| is_inside(it.0)) {
            let missing = || Refusal::Aggregate(record.body.spelling(&self.text, *local));
            values.insert(*local, value.clone().ok_or_else(missing)?);
        }
        for (local, value) in values {
            outputs.push((Output::Like(Origin::Value(local)), value));
        }
        if let Some(Exit::Join(_, operands)) = &last.exit {
            outputs.extend((0..).map(Output::Phi).zip(operands.iter().cloned()));
        }
        Ok(outputs)
    }

    /// The variables of new code that get their values from the function, before `start`.
    pub(super) fn inputs(
        &self,
        function: FunctionId,
        record: &Record,
        body: &[Stmt],
        start: Position,
    ) -> Result<Vec<(VarId, Origin)>, Refusal> {
        let own = &self.lifted.program.functions[function].variables;
        let is_register = |var| own.get(var).is_some_and(|it| it.kind == VarKind::Register);
        let is_set = |var| body.iter().any(|stmt| stmt.any(&mut |it| it.target() == Some(var)));
        let mut inputs = Vec::new();
        for var in &reads(body) | &outer_targets(body) {
            match record.origins.get(&var) {
                Some(&Origin::Value(local)) if record.position(local) >= start => {}
                Some(&origin) => inputs.push((var, origin)),
                // Some registers stand for no value of the text, and so cannot be passed.
                None if is_register(var) && !is_set(var) => {
                    return Err(Refusal::Inexpressible(
                        "an input that the function does not compute",
                    ));
                }
                None => {}
            }
        }
        Ok(inputs)
    }
}

impl Record {
    fn position(&self, local: LocalId) -> Position {
        self.flow.positions.of_definition(&self.body, &self.flow.graph, local)
    }
}

/// The variables that some statements read.
pub(super) fn reads(block: &[Stmt]) -> BTreeSet<VarId> {
    let mut read = BTreeSet::new();
    let mut note = |stmt: &Stmt| {
        stmt.exprs().into_iter().for_each(|it| it.visit_vars(&mut |var| _ = read.insert(var)))
    };
    block.iter().for_each(|stmt| stmt.visit(&mut note));
    read
}

/// The registers that some statements set and do not declare.
pub(super) fn outer_targets<'a>(block: impl IntoIterator<Item = &'a Stmt>) -> BTreeSet<VarId> {
    let (mut set, mut declared) = (BTreeSet::new(), BTreeSet::new());
    for stmt in block {
        stmt.visit(&mut |stmt| match stmt.kind {
            StmtKind::Declare(var) => _ = declared.insert(var),
            _ => set.extend(stmt.target()),
        });
    }
    &set - &declared
}
