//! Replaces a register by memory, if wherever it is read some element is known to hold its value.
//!
//! What is known at the head of a loop is found by induction. It holds on entry and at the end of
//! each iteration, with the same address, as for an accumulator, or with that of the iteration
//! before, as for `a[j - 1]`. An accumulator that is stored only after its loop is first
//! [stored in it](super::accumulate).

use alloc::{vec, vec::Vec};

use super::{
    accumulate::{drop_last_stores, store_early},
    distance::{Casts, distance},
};
use crate::{
    Binary, Compare, Expr, ExprKind, Live, Place, Scalar, Stmt, StmtKind, Type, VarId,
    normal::{Changes, Counted, Counter, Node, Normal, Role, sweep::surely_reads},
};

/// The most equalities that are kept at once.
const MAX_KNOWN: usize = 32;

/// The most iterations through which a value is followed from register to register.
const MAX_LAG: usize = 4;

/// The most statements that the walks pass. After that, nothing is known at the heads of loops.
const MAX_STEPS: usize = 100_000;

pub(super) fn mirror(normal: &mut Normal, live_out: &Live) {
    let mut pass = Pass {
        changes: &normal.changes,
        needed: live_out.clone(),
        counters: Vec::new(),
        n_steps: 0,
    };
    for walk in [Walk::Store, Walk::Survey, Walk::Replace] {
        pass.n_steps = 0;
        pass.block(&mut normal.body, &mut Known::new(), walk);
    }
}

/// A register or constant that equals what is at an address.
#[derive(Clone)]
struct Equality {
    value: Expr,
    address: Expr,
}

/// From the oldest to the newest.
type Known = Vec<Equality>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Walk {
    /// Only follows what is known.
    Dry,
    /// Moves the stores of accumulators into their loops.
    Store,
    /// Finds the registers that are needed.
    Survey,
    /// Replaces the others.
    Replace,
}

struct Pass<'a> {
    changes: &'a Changes,
    needed: Live,
    /// The counters of the loops around, each with its value in terms of the count.
    counters: Vec<(VarId, Expr)>,
    n_steps: usize,
}

impl Pass<'_> {
    fn block(&mut self, nodes: &mut Vec<Node>, known: &mut Known, walk: Walk) {
        // `just_set` is the target of the last assignment, unless a branch or loop has followed it.
        let (mut position, mut just_set) = (0, None);
        let mut accumulators = Vec::new();
        while let Some(node) = nodes.get_mut(position) {
            self.n_steps += 1;
            position += 1;
            match node {
                Node::Simple(stmt) => {
                    let before = known.clone();
                    self.learn(stmt, known);
                    // A store of what has just been set will take in that assignment.
                    if just_set.is_none() || stored_register(stmt) != just_set {
                        self.read(stmt.exprs_mut(), &before, walk);
                    }
                    if let StmtKind::Assign(..) = stmt.kind {
                        just_set = stmt.target();
                    }
                    if let (Some(var), Walk::Store) = (stmt.target(), walk)
                        && let Some(Equality { value, address }) =
                            known.iter().rfind(|it| it.value.as_var() == Some(var))
                    {
                        let is_same = |other: &Expr| self.are_equal(address, other, Casts::Opaque);
                        let found = store_early(
                            nodes,
                            position - 1,
                            (value, address),
                            &is_same,
                            self.changes,
                        );
                        accumulators.extend(found);
                    }
                    continue;
                }
                Node::If(condition, then, otherwise, _) if self.changes.is_known(condition) => {
                    let mut other = known.clone();
                    self.block(then, known, walk);
                    self.block(otherwise, &mut other, walk);
                    self.join(condition, known, other);
                }
                Node::Counted(counted) => {
                    for guess in self.repeat(counted, known, walk) {
                        nodes.insert(position - 1, guess);
                        position += 1;
                    }
                }
                Node::If(..) | Node::Irregular(..) => {
                    node.visit_exprs(&mut |part| self.needed.extend(part.as_var()));
                    known.retain(|Equality { value, address }| {
                        !self.changes.disturbs(node, value)
                            && !self.changes.disturbs(node, &address.clone().load(value.ty))
                    });
                }
            }
            just_set = None;
        }
        if !accumulators.is_empty() {
            drop_last_stores(nodes, &accumulators, self.changes);
        }
    }

    /// Keeps what is known after both arms of a branch. In an arm where a counter is zero, the
    /// compiler has put that into the addresses.
    fn join(&self, condition: &Expr, known: &mut Known, mut other: Known) {
        let test = zero_test(condition);
        if let Some((.., true)) = test {
            core::mem::swap(known, &mut other);
        }
        let at_zero = |Equality { value, address }: &Equality| {
            let (var, ty, _) = test?;
            let address = substituted(address.clone(), var, &Expr::new(ExprKind::Int(0), ty));
            Some(Equality { address, value: value.clone() })
        };
        let is_in_other = |it: &Equality| self.find(&other, it, Casts::Opaque).is_some();
        known.retain(|it| is_in_other(it) || at_zero(it).is_some_and(|it| is_in_other(&it)));
    }

    fn learn(&self, stmt: &Stmt, known: &mut Known) {
        match &stmt.kind {
            StmtKind::Declare(var) => {
                known.retain(|it| !it.value.mentions(*var) && !it.address.mentions(*var));
            }
            StmtKind::Assign(Place::Var(var), value) => {
                let addresses = match &value.kind {
                    ExprKind::Load(address) if self.changes.is_known(address) => {
                        vec![Expr::clone(address)]
                    }
                    _ => homes(known, value).cloned().collect(),
                };
                known.retain(|it| !it.value.mentions(*var));
                let equality = |address| Equality { value: Expr::var(*var, value.ty), address };
                known.extend(addresses.into_iter().map(equality));
            }
            StmtKind::Assign(Place::Memory(address), value) => {
                let stored = (address, value.ty);
                known.retain(|it| !self.changes.may_overlap((&it.address, it.value.ty), stored));
                if matches!(value.kind, ExprKind::Var(_) | ExprKind::Int(_) | ExprKind::Float(_))
                    && self.changes.is_known(address)
                {
                    known.push(Equality { value: value.clone(), address: address.clone() });
                }
            }
            _ => {}
        }
        known.drain(..known.len().saturating_sub(MAX_KNOWN));
    }

    /// Passes the expressions of a statement. A load is not put where it would be conditional.
    fn read(&mut self, exprs: Vec<&mut Expr>, known: &Known, walk: Walk) {
        match walk {
            Walk::Dry | Walk::Store => {}
            Walk::Survey => {
                let is_sure = |var| exprs.iter().any(|expr| surely_reads(expr, var));
                let mut note = |part: &Expr| {
                    let is_replaceable = |var| homes(known, part).next().is_some() && is_sure(var);
                    self.needed.extend(part.as_var().filter(|var| !is_replaceable(*var)));
                };
                exprs.iter().for_each(|expr| expr.visit(&mut note));
            }
            Walk::Replace => {
                let goes = |var: &VarId| {
                    !self.needed.contains(var) && self.changes.role(*var) == Role::Assigned
                };
                let mut load = |part: &Expr| {
                    part.as_var().filter(goes)?;
                    let newest = homes(known, part).next_back()?;
                    Some(Expr { span: part.span, ..newest.clone().load(part.ty) })
                };
                exprs.into_iter().for_each(|expr| expr.rewrite(&mut load));
            }
        }
    }

    /// Walks a loop, and returns what must be expected before it for the replacements to be right.
    fn repeat(&mut self, counted: &mut Counted, known: &mut Known, walk: Walk) -> Vec<Node> {
        let (entry, n_outer) = (known.clone(), self.counters.len());
        if let Some(Counter { var, first, step, .. }) = &counted.counter {
            let count = Expr::var(counted.count, Scalar::I64);
            self.counters.push((*var, stepped(first, count, *step)));
        }
        let mut end = self.keep_invariants(counted, known);
        let (mut head, mut guesses) = (known.clone(), Vec::new());
        let n_rounds = if matches!(walk, Walk::Survey | Walk::Replace) { MAX_LAG } else { 0 };
        for _ in 0..n_rounds {
            let n_known = head.len();
            guesses.extend(self.add_lagging(counted, &entry, end, &mut head));
            if head.len() == n_known {
                break;
            }
            end = self.after_iteration(counted, &head);
        }
        if walk != Walk::Dry {
            self.block(&mut counted.body, &mut head, walk);
        }
        self.counters.truncate(n_outer);
        let expect =
            |guess| Node::Simple(Stmt { kind: StmtKind::Expect(guess), span: counted.span });
        if walk == Walk::Replace { guesses.into_iter().map(expect).collect() } else { Vec::new() }
    }

    /// Keeps of `known` what each iteration restores, and returns what is known at the end of one.
    fn keep_invariants(&mut self, counted: &mut Counted, known: &mut Known) -> Known {
        loop {
            let (end, n_known) = (self.after_iteration(counted, known), known.len());
            known.retain(|it| self.find(&end, it, Casts::Opaque).is_some());
            if known.len() == n_known {
                return end;
            }
        }
    }

    /// Adds to `head` what the `end` of the iteration before leaves in registers, if the `entry`
    /// leaves the like for the first. Returns the equations between addresses that this supposes.
    fn add_lagging(
        &self,
        counted: &Counted,
        entry: &Known,
        end: Known,
        head: &mut Known,
    ) -> Vec<Expr> {
        let mut guesses = Vec::new();
        for Equality { value, address } in end.into_iter().filter(|it| it.value.as_var().is_some())
        {
            let address = one_earlier(counted, address);
            let first =
                Equality { value: value.clone(), address: at_start(counted, address.clone()) };
            let lagging = Equality { value, address };
            if let Some(witness) = self.find(entry, &first, Casts::Ignored)
                && self.find(head, &lagging, Casts::Ignored).is_none()
            {
                if self.find(entry, &first, Casts::Opaque).is_none() {
                    guesses.push(first.address.compare(Compare::Eq, witness.clone()));
                }
                head.push(lagging);
            }
        }
        guesses
    }

    fn after_iteration(&mut self, counted: &mut Counted, head: &Known) -> Known {
        let mut end = Known::new();
        if self.n_steps < MAX_STEPS {
            end.clone_from(head);
            self.block(&mut counted.body, &mut end, Walk::Dry);
        }
        end
    }

    /// The address in the known equality that says what `wanted` says.
    fn find<'k>(&self, known: &'k Known, wanted: &Equality, casts: Casts) -> Option<&'k Expr> {
        homes(known, &wanted.value).find(|address| self.are_equal(address, &wanted.address, casts))
    }

    fn are_equal(&self, a: &Expr, b: &Expr, casts: Casts) -> bool {
        let in_counts = |address: &Expr| {
            let counters = self.counters.iter().rev();
            counters
                .fold(address.clone(), |address, (var, value)| substituted(address, *var, value))
        };
        a == b || distance(&in_counts(a), &in_counts(b), casts) == Some(0)
    }
}

/// The addresses that are known to hold a value.
fn homes<'k>(known: &'k Known, value: &Expr) -> impl DoubleEndedIterator<Item = &'k Expr> {
    known.iter().filter(move |it| it.value == *value).map(|it| &it.address)
}

/// The register, if the statement only stores that.
fn stored_register(stmt: &Stmt) -> Option<VarId> {
    let StmtKind::Assign(Place::Memory(_), value) = &stmt.kind else { return None };
    value.as_var()
}

/// The register, and the value of the condition with which it is zero, if that is all that is tested.
fn zero_test(condition: &Expr) -> Option<(VarId, Type, bool)> {
    let ExprKind::Compare(op, a, b) = &condition.kind else { return None };
    let (mut tested, holds) = match (op, a.as_int(), b.as_int()) {
        (Compare::Eq | Compare::Ne, _, Some(0)) => (a, *op == Compare::Eq),
        (Compare::Lt, Some(0), _) if !b.ty.scalar.is_signed() => (b, false),
        _ => return None,
    };
    while let ExprKind::Cast(inner) = &tested.kind
        && inner.ty.scalar.bytes() <= tested.ty.scalar.bytes()
    {
        tested = inner;
    }
    tested.ty.scalar.is_integer().then_some((tested.as_var()?, tested.ty, holds))
}

/// `from + count · step`, wrapped round to the type of `from`.
fn stepped(from: &Expr, count: Expr, step: i64) -> Expr {
    let distance = count.folded(Binary::Mul, Expr::int(step)).cast(Scalar::U64);
    from.clone().cast(Scalar::U64).binary(Binary::Add, distance).cast(from.ty.scalar)
}

fn substituted(mut expr: Expr, var: VarId, value: &Expr) -> Expr {
    expr.rewrite(&mut |part| (part.as_var() == Some(var)).then(|| value.clone()));
    expr
}

/// An address in the iteration before.
fn one_earlier(counted: &Counted, address: Expr) -> Expr {
    let step_back = |address, var, ty: Type, step| {
        substituted(address, var, &stepped(&Expr::var(var, ty), Expr::int(-1), step))
    };
    let address = step_back(address, counted.count, Scalar::I64.into(), 1);
    counted
        .counter
        .iter()
        .fold(address, |address, it| step_back(address, it.var, it.first.ty, it.step))
}

/// An address in the first iteration.
fn at_start(counted: &Counted, address: Expr) -> Expr {
    let address = substituted(address, counted.count, &Expr::int(0));
    counted.counter.iter().fold(address, |address, it| substituted(address, it.var, &it.first))
}
