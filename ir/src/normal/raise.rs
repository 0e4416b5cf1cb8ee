//! Undoes what a compiler does to scalars, since each scalar that crosses statements ties them
//! together.
//!
//! `forward` rebuilds expressions from temporaries, and sinks what was hoisted. `coalesce` gives the
//! copies that stand for phis one register. `mirror` reads from memory what a register only repeats,
//! such as a forwarded store, or a promoted accumulator that `accumulate` has stored in its loop.
//! They ask `distance` which accesses meet, and `tidy` clears up after each.
//!
//! All rely on the third condition of the normal form, that different roots do not overlap. That is
//! tested only for the accesses that remain, so each element on which a pass relies must keep one.

mod accumulate;
mod coalesce;
mod distance;
mod forward;
mod mirror;
mod tidy;

use alloc::{vec, vec::Vec};

use super::{Changes, Node, Normal, sweep};
use crate::{Expr, ExprKind, Live, Place, Stmt, StmtKind, Type, VarId};

/// Leaves the run swept.
pub(crate) fn raise(normal: &mut Normal, live_out: &Live) {
    // The passes copy this set at each branch, so it holds only the registers of the run.
    let mut own = Live::new();
    normal.visit_vars(&mut |var| own.extend(live_out.get(&var)));
    let clean = |normal: &mut Normal| {
        sweep::sweep(normal, &own);
        tidy::tidy(normal);
    };
    clean(normal);
    for pass in [forward::forward, coalesce::coalesce, mirror::mirror, forward::forward] {
        pass(normal, &own);
        clean(normal);
    }
}

impl Normal {
    /// Calls `visit` on each variable that is set or read, but for those that only control loops.
    fn visit_vars(&self, visit: &mut dyn FnMut(VarId)) {
        for node in &self.body {
            node.visit_stmts(&mut |stmt| stmt.target().into_iter().for_each(&mut *visit));
            node.visit_exprs(&mut |part| part.as_var().into_iter().for_each(&mut *visit));
        }
    }
}

impl Node {
    fn blocks_mut(&mut self) -> Vec<&mut Vec<Node>> {
        match self {
            Self::If(_, then, otherwise, _) => vec![then, otherwise],
            Self::Counted(counted) => vec![&mut counted.body],
            Self::Simple(_) | Self::Irregular(..) => Vec::new(),
        }
    }

    /// Calls `visit` on each part of each expression, but for those that control counted loops.
    pub(super) fn visit_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.visit(&mut |node| match node {
            Self::If(condition, ..) => condition.visit(visit),
            Self::Simple(stmt) | Self::Irregular(stmt, _) => {
                stmt.visit(&mut |stmt| stmt.exprs().into_iter().for_each(|it| it.visit(visit)));
            }
            Self::Counted(_) => {}
        });
    }

    /// Applies [`Expr::rewrite`] to those expressions.
    fn rewrite(&mut self, replace: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match self {
            Self::If(condition, ..) => condition.rewrite(replace),
            Self::Simple(stmt) | Self::Irregular(stmt, _) => stmt.rewrite(replace),
            Self::Counted(_) => {}
        }
        self.blocks_mut().into_iter().flatten().for_each(|inner| inner.rewrite(replace));
    }

    fn any_stmt(&self, mut test: impl FnMut(&Stmt) -> bool) -> bool {
        let mut found = false;
        self.visit_stmts(&mut |stmt| found = found || test(stmt));
        found
    }

    fn stores(&self) -> bool {
        self.any_stmt(|stmt| matches!(stmt.kind, StmtKind::Assign(Place::Memory(_), _)))
    }

    /// The reads of a register, but for those that control counted loops.
    fn n_reads(&self, var: VarId) -> usize {
        let mut n_reads = 0;
        self.visit_exprs(&mut |part| n_reads += usize::from(part.as_var() == Some(var)));
        n_reads
    }

    /// The place and the value, if the node is an assignment.
    fn assignment(&self) -> Option<(&Place, &Expr)> {
        let Self::Simple(Stmt { kind: StmtKind::Assign(place, value), .. }) = self else {
            return None;
        };
        Some((place, value))
    }
}

impl Changes {
    /// Whether running `node` may change the value of `expr`.
    fn disturbs(&self, node: &Node, expr: &Expr) -> bool {
        node.any_stmt(|stmt| match &stmt.kind {
            StmtKind::Declare(var) | StmtKind::Assign(Place::Var(var), _) => expr.mentions(*var),
            StmtKind::Assign(Place::Memory(stored), value) => {
                expr.any(&mut |part| self.may_load((stored, value.ty), part))
            }
            _ => false,
        })
    }

    /// Whether the outermost operation of `expr` is a load that may share a byte with an access.
    fn may_load(&self, access: (&Expr, Type), expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Load(loaded) if self.may_overlap(access, (loaded, expr.ty)))
    }
}
