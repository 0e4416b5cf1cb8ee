//! Branches to code that no model can hold, such as `if (i >= n) fail("too long");`.
//!
//! Such a branch may become an `Expect` that it is not taken. That is always right, since the source
//! runs unless the check proves it. But the inner nests then run unoptimised too, so it pays only if
//! the branch ends the program, or if there are no inner nests to lose.

use super::Obstacle;
use crate::{Expr, Program, Span, Stmt, StmtKind};

/// What a function does behind this many calls is not looked at.
const MAX_CALLS: usize = 2;

/// A branch that the normal form expects not to be taken.
#[derive(Clone, Debug)]
pub struct ColdPath {
    /// What would keep the run from having a normal form otherwise.
    pub obstacle: Obstacle,
    /// Where that stands.
    pub span: Span,
    /// Whether it leads to a call that never returns.
    pub is_fatal: bool,
}

/// `arm` as a cold path, if it does something unknown whenever it runs, and is fatal or has no loop.
pub(super) fn cold_path(program: &Program, arm: &[Stmt], return_leaves: bool) -> Option<ColdPath> {
    let mut path = None;
    look(program, arm, return_leaves, 0, &mut path);
    path.filter(|path| path.is_fatal || !arm.iter().any(|stmt| stmt.any(&mut is_loop)))
}

fn look(
    program: &Program,
    block: &[Stmt],
    return_leaves: bool,
    n_calls: usize,
    path: &mut Option<ColdPath>,
) {
    for stmt in block {
        let found = |obstacle| ColdPath { obstacle, span: stmt.span, is_fatal: false };
        match &stmt.kind {
            StmtKind::Fragment(it) => look(program, &it.body, return_leaves, n_calls, path),
            StmtKind::Call { function, .. } if n_calls < MAX_CALLS => {
                look(program, &program.functions[*function].body, false, n_calls + 1, path);
            }
            StmtKind::Opaque(opaque) => {
                path.get_or_insert_with(|| found(Obstacle::Opaque(opaque.what.clone())));
            }
            StmtKind::Return(_) if return_leaves => _ = path.get_or_insert(found(Obstacle::Exit)),
            StmtKind::Expect(condition) if *condition == Expr::truth(false) => {
                path.iter_mut().for_each(|path| path.is_fatal = true);
            }
            _ => {}
        }
    }
}

/// Whether `run` has a loop within a loop that may well have a model of its own.
pub(super) fn has_clean_nest(run: &[Stmt]) -> bool {
    let is_obstacle = |it: &Stmt| matches!(it.kind, StmtKind::Opaque(_) | StmtKind::Return(_));
    let is_clean_nest = &mut |stmt: &Stmt| {
        is_loop(stmt)
            && stmt.blocks().into_iter().flatten().any(|inner| inner.any(&mut is_loop))
            && !stmt.any(&mut &is_obstacle)
    };
    run.iter().any(|stmt| stmt.any(is_clean_nest))
}

fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Loop(_))
}
