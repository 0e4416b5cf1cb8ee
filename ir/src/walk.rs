//! Traversals of statements and expressions.

use alloc::{vec, vec::Vec};

use crate::{
    Block, Buffer, Execution, Expr, ExprKind, For, Lanes, Loop, Place, Stmt, StmtKind, VarId,
};

/// Lists the blocks directly inside `$kind`, which is borrowed as `&` or as `&mut`.
macro_rules! blocks {
    ($kind:expr, $($borrow:tt)+) => {
        match $kind {
            StmtKind::If(_, then, otherwise) => vec![then, otherwise],
            StmtKind::Loop(Loop { head, body, latch, .. }) => vec![head, body, latch],
            StmtKind::For(For { body, .. }) | StmtKind::Scratch(_, body) => vec![body],
            StmtKind::Opaque(opaque) => ($($borrow)+ opaque.blocks).into_iter().collect(),
            StmtKind::Fragment(fragment) => vec![$($borrow)+ fragment.body],
            _ => Vec::new(),
        }
    };
}

/// Lists the expressions of `$kind` itself, which is borrowed as `&` or as `&mut`.
macro_rules! exprs {
    ($kind:expr) => {
        match $kind {
            StmtKind::Assign(Place::Var(_), expr)
            | StmtKind::If(expr, ..)
            | StmtKind::Loop(Loop { condition: expr, .. })
            | StmtKind::Return(Some(expr))
            | StmtKind::Expect(expr)
            | StmtKind::Prefetch(expr) => vec![expr],
            StmtKind::Assign(Place::Memory(address), value) => vec![address, value],
            StmtKind::Assign(Place::Lanes(address, Lanes { first, end }), value) => {
                vec![address, first, end, value]
            }
            StmtKind::Assign(Place::Masked(address, mask), value) => vec![address, mask, value],
            StmtKind::For(For { first, last, execution, .. }) => match execution {
                Execution::Parallel { worthwhile, .. } => vec![first, last, worthwhile],
                _ => vec![first, last],
            },
            StmtKind::Call { arguments, .. } => arguments.into_iter().collect(),
            StmtKind::Scratch(buffers, _) => {
                buffers.into_iter().map(|Buffer { bytes, .. }| bytes).collect()
            }
            _ => Vec::new(),
        }
    };
}

impl Stmt {
    /// The blocks directly inside the statement, in source order.
    pub fn blocks(&self) -> Vec<&Block> {
        blocks!(&self.kind, &)
    }

    /// The blocks directly inside the statement, in source order.
    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        blocks!(&mut self.kind, &mut)
    }

    /// The statement's own expressions, without those of its blocks.
    pub fn exprs(&self) -> Vec<&Expr> {
        exprs!(&self.kind)
    }

    /// The statement's own expressions, without those of its blocks.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        exprs!(&mut self.kind)
    }

    /// Calls `visit` on this statement and then on each one inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.blocks().into_iter().flatten().for_each(|inner| inner.visit(visit));
    }

    /// Calls `visit` on this statement and then on each one inside it.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        visit(self);
        self.blocks_mut().into_iter().flatten().for_each(|inner| inner.visit_mut(visit));
    }

    /// Whether `test` holds of this statement or of one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().into_iter().flatten().any(|inner| inner.any(test))
    }

    /// Applies [`Expr::rewrite`] to every expression in the statement, at any depth.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(&Expr) -> Option<Expr>) {
        self.visit_mut(&mut |stmt| {
            stmt.exprs_mut().into_iter().for_each(|expr| expr.rewrite(replace));
        });
    }

    /// The register that the statement itself is sure to set.
    pub fn target(&self) -> Option<VarId> {
        match self.kind {
            StmtKind::Assign(Place::Var(var), _)
            | StmtKind::Call { result: Some(var), .. }
            | StmtKind::CountThreads(var)
            | StmtKind::ThreadNumber(var) => Some(var),
            _ => None,
        }
    }
}

impl Expr {
    /// Calls `visit` on this expression and then on each one inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.each_operand(&mut |operand| operand.visit(visit));
    }

    /// The variable, if the expression is nothing else.
    pub fn as_var(&self) -> Option<VarId> {
        match self.kind {
            ExprKind::Var(var) => Some(var),
            _ => None,
        }
    }

    /// Calls `visit` on each occurrence of a variable.
    pub fn visit_vars(&self, visit: &mut impl FnMut(VarId)) {
        self.visit(&mut |expr| expr.as_var().into_iter().for_each(&mut *visit));
    }

    /// Whether `var` occurs in the expression.
    pub fn mentions(&self, var: VarId) -> bool {
        self.any(&mut |expr| expr.as_var() == Some(var))
    }

    /// The number of operations and leaves.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.visit(&mut |_| size += 1);
        size
    }

    /// The pointer from which an address is computed, and the sum of the members' offsets on the
    /// way: `s->rows[i].x` gives `s` and the offsets of `rows` and `x`.
    pub fn root(&self) -> (&Expr, i64) {
        let (mut root, mut member) = (self, 0i64);
        while let ExprKind::Address(address) = &root.kind {
            (root, member) = (&address.base, member.wrapping_add(address.offset));
        }
        (root, member)
    }
}
