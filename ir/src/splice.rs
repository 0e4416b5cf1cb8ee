//! The program that a writer would make of replacements, as a loop program that can be run.

use alloc::{vec, vec::Vec};

use crate::{Block, Expr, FragmentId, Place, Program, Replacement, Scalar, Stmt, StmtKind, VarId};

impl Program {
    /// A copy in which each replacement's body runs before its fragments, and they only if it has
    /// not set `done`. The replacements must be of this program, and share no fragment.
    pub fn with_replacements(&self, replacements: &[Replacement]) -> Self {
        let mut program = self.clone();
        for replacement in replacements {
            // Each replacement numbers its new variables from the end of the original table.
            let n_original = self.functions[replacement.function].variables.len();
            let function = &mut program.functions[replacement.function];
            let shift = function.variables.len() - n_original;
            function.variables.extend(replacement.variables.iter().skip(n_original).cloned());
            let done = replacement.done;
            let mut new = vec![StmtKind::Declare(done).into(), Stmt::set(done, Expr::truth(false))];
            new.extend(replacement.body.iter().cloned());
            let renamed = |var: VarId| if var.index() < n_original { var } else { var + shift };
            new.iter_mut().for_each(|stmt| rename(stmt, &renamed));
            let failed = Expr::var(renamed(done), Scalar::Bool).negated();
            splice(&mut function.body, replacement, &mut Some((new, failed)));
        }
        program
    }
}

/// Puts the `new` statements and a branch on their failure in place of the fragments, once.
fn splice(block: &mut Block, replacement: &Replacement, new: &mut Option<(Block, Expr)>) {
    let position = |id: &FragmentId| {
        block.iter().position(|stmt| matches!(&stmt.kind, StmtKind::Fragment(it) if it.id == *id))
    };
    let ends = position(replacement.fragments.start()).zip(position(replacement.fragments.end()));
    match ends.and_then(|ends| Some((ends, new.take()?))) {
        Some(((first, last), (mut stmts, failed))) => {
            stmts
                .push(StmtKind::If(failed, block.drain(first..=last).collect(), Vec::new()).into());
            block.splice(first..first, stmts);
        }
        None => {
            let inner = block.iter_mut().flat_map(Stmt::blocks_mut);
            inner.for_each(|inner| splice(inner, replacement, new));
        }
    }
}

fn rename(stmt: &mut Stmt, renamed: &impl Fn(VarId) -> VarId) {
    stmt.rewrite(&mut |part| Some(Expr::var(renamed(part.as_var()?), part.ty)));
    stmt.visit_mut(&mut |stmt| match &mut stmt.kind {
        StmtKind::Declare(var)
        | StmtKind::Assign(Place::Var(var), _)
        | StmtKind::Call { result: Some(var), .. }
        | StmtKind::CountThreads(var)
        | StmtKind::ThreadNumber(var) => *var = renamed(*var),
        StmtKind::For(counted) => counted.counter = renamed(counted.counter),
        StmtKind::Scratch(buffers, _) => {
            buffers.iter_mut().for_each(|buffer| buffer.pointer = renamed(buffer.pointer));
        }
        _ => {}
    });
}
