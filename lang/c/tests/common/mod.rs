//! Replaces each loop by its own loop program, which is the simplest use of the writer.

use motzkin_c::{Refusal, Unit};
use motzkin_ir::{Block, Expr, FunctionId, Replacement, Scalar, Stmt, StmtKind, Variable};

/// The output with every outermost loop that can be replaced, and why the others were refused.
pub fn rewrite(unit: &Unit) -> (Vec<u8>, Vec<Refusal>) {
    let mut replacements = Vec::new();
    for (id, function) in unit.program().functions.iter_enumerated() {
        collect(unit, id, &function.body, &mut replacements);
    }
    let (mut splices, mut refusals) = (Vec::new(), Vec::new());
    for replacement in &replacements {
        match unit.render(replacement) {
            Ok(splice) => splices.push(splice),
            Err(refusal) => refusals.push(refusal),
        }
    }
    (unit.write(&splices), refusals)
}

fn collect(unit: &Unit, function: FunctionId, block: &Block, found: &mut Vec<Replacement>) {
    let mut is_foreign = |it: &Stmt| {
        matches!(it.kind, StmtKind::Opaque(_) | StmtKind::Call { .. } | StmtKind::Return(_))
    };
    for statement in block {
        match &statement.kind {
            StmtKind::Fragment(fragment)
                if fragment.body.iter().any(|it| matches!(it.kind, StmtKind::Loop(_)))
                    && fragment.obstacle.is_none()
                    && !statement.any(&mut is_foreign) =>
            {
                let mut variables = unit.program().functions[function].variables.clone();
                let done = variables.push(Variable::register("done", Scalar::Bool));
                let mut body = fragment.body.clone();
                body.push(Stmt::set(done, Expr::truth(true)));
                let fragments = fragment.id..=fragment.id;
                found.push(Replacement {
                    function,
                    fragments,
                    inlined: Vec::new(),
                    variables,
                    done,
                    vector_bytes: 0,
                    body,
                });
            }
            _ => statement.blocks().into_iter().for_each(|it| collect(unit, function, it, found)),
        }
    }
}
