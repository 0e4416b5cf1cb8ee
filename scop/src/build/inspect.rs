//! Loops that are skipped where a factor is zero, as in the reference BLAS:
//! `t = alpha * a[i][k]; if (t != 0) for (j …) c[i][j] += t * b[k][j];`
//!
//! The model is that of data without zeros. If the region does not write what is tested, the check
//! can make all tests ahead of it, in the source's own loops, and give up at the first zero. That is
//! the inspector of Saltz, Mirchandaney and Crowley (IEEE Transactions on Computers, 1991).
//!
//! The inspection is the check's last test, so the earlier ones must not count on the guarded code.

use alloc::{vec, vec::Vec};

use motzkin_ir::{
    Binary, Block, Compare, Expr, ExprKind, Loop, LoopOrigin, Place, Scalar, Stmt, StmtKind, Unary,
    VarId,
    normal::{Counted, Node},
};

use super::{Builder, Result, body::Base, sets::ScopeId, shape::Shaped};
use crate::{Reason, Step};

/// The largest test, once its variables are replaced by their values.
const MAX_SIZE: usize = 200;

/// A branch that the check inspects.
pub(super) struct Inspected<'a> {
    branch: &'a Node,
    /// The arm that has the loops.
    arm: &'a [Node],
    /// Whether that arm runs, in terms of counters, invariants and loads.
    test: Expr,
}

impl<'a> Inspected<'a> {
    /// The last of `nodes`, if it skips single loops where the data is zero. A deeper nest is better
    /// modelled on its own, since it then gains whatever the data.
    pub fn last_of(nodes: &'a [Node]) -> Option<Self> {
        let (branch @ Node::If(condition, then, otherwise, _), before) = nodes.split_last()? else {
            return None;
        };
        let (arm, mut test) = match (&then[..], &otherwise[..]) {
            (arm, []) => (arm, condition.clone()),
            ([], arm) => (arm, condition.clone().negated()),
            _ => return None,
        };
        if depth(arm) != 1 || !rules_out_zero(&test, true) {
            return None;
        }
        for node in before.iter().rev() {
            if let Node::Simple(Stmt { kind: StmtKind::Assign(Place::Var(var), value), .. }) = node
            {
                test.rewrite(&mut |part| (part.as_var() == Some(*var)).then(|| value.clone()));
            } else if may_assign(node, &test) {
                return None;
            }
            if test.size() > MAX_SIZE {
                return None;
            }
        }
        let has_call = test.any(&mut |part| matches!(part.kind, ExprKind::Math(_)));
        (!has_call).then_some(Self { branch, arm, test })
    }
}

/// The most counted loops around a statement of `nodes`.
fn depth(nodes: &[Node]) -> usize {
    let own = |node: &Node| match node {
        Node::Counted(counted) => 1 + depth(&counted.body),
        Node::If(_, then, otherwise, _) => depth(then).max(depth(otherwise)),
        Node::Simple(_) | Node::Irregular(..) => 0,
    };
    nodes.iter().map(own).max().unwrap_or(0)
}

/// Whether `condition` has the value `holds` unless floating-point numbers are zero.
fn rules_out_zero(condition: &Expr, holds: bool) -> bool {
    let is_zero = |expr: &Expr| matches!(expr.kind, ExprKind::Float(0));
    match &condition.kind {
        ExprKind::Unary(Unary::Not, opposite) => rules_out_zero(opposite, !holds),
        ExprKind::Compare(op, a, b) => {
            *op == (if holds { Compare::Ne } else { Compare::Eq }) && (is_zero(a) || is_zero(b))
        }
        // `first && second`, or `first || second`.
        ExprKind::Select(first, second, no) if **no == Expr::truth(false) => {
            rules_out_zero(first, holds) && rules_out_zero(second, holds)
        }
        ExprKind::Select(first, yes, second) if **yes == Expr::truth(true) => {
            rules_out_zero(first, holds) && rules_out_zero(second, holds)
        }
        _ => false,
    }
}

fn may_assign(node: &Node, test: &Expr) -> bool {
    let mut assigns = false;
    node.visit_stmts(&mut |stmt| assigns |= stmt.target().is_some_and(|var| test.mentions(var)));
    assigns
}

impl<'a> Builder<'a> {
    /// Models the arm of a branch in `scope` as if it always ran.
    pub(super) fn assume_taken(&mut self, inspected: Inspected<'a>, scope: ScopeId) -> Result<()> {
        // A statement that only makes the test's loads has them kept apart from the stores.
        let (n_drafts, span) = (self.drafts.len(), inspected.test.span);
        let kind = StmtKind::If(inspected.test.clone(), Block::new(), Block::new());
        self.statement(Stmt { kind, span }, scope)?;
        self.drafts[n_drafts..].iter_mut().for_each(|draft| draft.is_inspection = true);
        let (arm, inner) = (inspected.arm, self.scopes.inspected(scope));
        self.inspected.push(inspected);
        self.nodes(arm, inner)
    }

    /// Has the check make the tests, unless the region may change their outcome.
    pub(super) fn inspect(&mut self, arrays: &[Shaped]) -> Result<()> {
        let Some(first) = self.inspected.first() else { return Ok(()) };
        let span = first.test.span;
        let tests = self.drafts.iter().filter(|draft| draft.is_inspection);
        let may_change = tests.flat_map(|draft| &draft.accesses).any(|access| {
            let key = access.reference.array;
            matches!(key.base, Base::Register(_) | Base::Object(_))
                || arrays.iter().any(|array| array.is_written && array.key == key)
        });
        if may_change {
            return Err(Reason::GuardedLoop.at(span));
        }
        let passes = self.symbols.named_register("has_no_zero", Scalar::Bool);
        let loops = self.tests_in(&self.normal.body, passes);
        self.check.last.push(Step::Inspect { passes, loops, span });
        Ok(())
    }

    /// The tests in `nodes`, within the control around them. A failure clears `passes`.
    fn tests_in(&self, nodes: &[Node], passes: VarId) -> Block {
        let tests = |node: &Node| -> Option<StmtKind> {
            if let Some(own) = self.inspected.iter().find(|it| core::ptr::eq(it.branch, node)) {
                let fail = vec![Stmt::set(passes, Expr::truth(false))];
                return Some(StmtKind::If(own.test.clone(), self.tests_in(own.arm, passes), fail));
            }
            match node {
                Node::If(condition, then, otherwise, _) => {
                    let [then, otherwise] = [then, otherwise].map(|arm| self.tests_in(arm, passes));
                    let has_tests = !then.is_empty() || !otherwise.is_empty();
                    has_tests.then(|| StmtKind::If(condition.clone(), then, otherwise))
                }
                Node::Counted(counted) => {
                    let body = self.tests_in(&counted.body, passes);
                    (!body.is_empty()).then(|| repeated(counted, body, passes))
                }
                Node::Simple(_) | Node::Irregular(..) => None,
            }
        };
        nodes.iter().filter_map(tests).map(Stmt::from).collect()
    }
}

/// `body` for each iteration of a loop, so long as `passes` holds.
fn repeated(counted: &Counted, body: Block, passes: VarId) -> StmtKind {
    let (count, passes) = (Expr::var(counted.count, Scalar::I64), Expr::var(passes, Scalar::Bool));
    let mut start = vec![StmtKind::Declare(counted.count).into()];
    start.push(Stmt::set(counted.count, Expr::int(0)));
    let mut latch = vec![Stmt::set(counted.count, count.clone().binary(Binary::Add, Expr::int(1)))];
    if let Some(counter) = &counted.counter {
        start.push(StmtKind::Declare(counter.var).into());
        start.push(Stmt::set(counter.var, counter.first.clone()));
        let ty = counter.first.ty.scalar;
        let [now, step] =
            [Expr::var(counter.var, ty), Expr::int(counter.step)].map(|it| it.cast(Scalar::U64));
        latch.push(Stmt::set(counter.var, now.binary(Binary::Add, step).cast(ty)));
    }
    let (head, condition) = (Vec::new(), passes.clone().and(counted.condition.clone()));
    let origin = LoopOrigin::Source;
    start.push(StmtKind::Loop(Loop { head, condition, body, latch, origin }).into());
    StmtKind::If(passes, start, Block::new())
}
