//! Rebuilds the expressions of unoptimised code, in which each load of a variable and each operation
//! has a register. One that only the next statement reads is put into that. Later passes would do
//! the same, but for each nest that they try, and at a cost that grows with the statements.

use index_vec::{IndexVec, index_vec};
use motzkin_ir::{Block, Expr, Place, Stmt, StmtKind, VarId};

/// The most statements that go into one.
const MAX_FOLDED: usize = 48;

pub(super) fn fold(body: &mut Block, n_variables: usize) {
    let mut counts: Counts = index_vec![0; n_variables];
    let mut count = |var: VarId, weight: u8| counts[var] = counts[var].saturating_add(weight);
    for stmt in &*body {
        stmt.visit(&mut |stmt| match &stmt.kind {
            StmtKind::Declare(var) => count(*var, u8::MAX),
            StmtKind::Fragment(it) => it.exports.iter().for_each(|var| count(*var, u8::MAX)),
            _ => {
                stmt.target().into_iter().for_each(|var| count(var, 1));
                stmt.exprs().into_iter().for_each(|it| it.visit_vars(&mut |var| count(var, 1)));
            }
        });
    }
    block(body, &counts);
}

/// How often each register is set or read.
type Counts = IndexVec<VarId, u8>;

fn block(stmts: &mut Block, counts: &Counts) {
    let (mut kept, mut rest) = (Block::new(), std::mem::take(stmts));
    while let Some(mut stmt) = rest.pop() {
        stmt.blocks_mut().into_iter().for_each(|inner| block(inner, counts));
        match &mut stmt.kind {
            StmtKind::Loop(it) => absorb(vec![&mut it.condition], &mut it.head, counts),
            _ => absorb(stmt.exprs_mut(), &mut rest, counts),
        }
        kept.push(stmt);
    }
    kept.reverse();
    *stmts = kept;
}

/// Moves assignments from the end of `before` into the expressions that follow it.
fn absorb(mut exprs: Vec<&mut Expr>, before: &mut Block, counts: &Counts) {
    for _ in 0..MAX_FOLDED {
        let is_read = |var: VarId| counts[var] == 2 && exprs.iter().any(|it| it.mentions(var));
        let is_temporary = |stmt: &mut Stmt| match stmt.kind {
            StmtKind::Assign(Place::Var(var), _) => is_read(var),
            _ => false,
        };
        let Some(StmtKind::Assign(Place::Var(var), value)) =
            before.pop_if(is_temporary).map(|it| it.kind)
        else {
            return;
        };
        let mut value = Some(value);
        for expr in &mut exprs {
            expr.rewrite(&mut |part| {
                let value = value.take_if(|_| part.as_var() == Some(var))?;
                Some(value.in_place_of(part))
            });
        }
    }
}
