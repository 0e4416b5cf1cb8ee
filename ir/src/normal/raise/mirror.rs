//! Replaces a register by memory, if wherever it is read some element is known to hold its value.
//!
//! What is known at the head of a loop is found by induction. It holds on entry and at the end of
//! each iteration, with the same address, as for an accumulator, or with that of the iteration
//! before, as for `a[j - 1]`. An accumulator that is stored only after its loop is first stored in it.

use alloc::vec::Vec;

use super::distance::{Casts, distance};
use crate::{
    Binary, Compare, Expr, ExprKind, Live, Place, Scalar, Stmt, StmtKind, Type, VarId,
    normal::{Changes, Counted, Node, Normal, Role, sweep::surely_reads},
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
struct Copy {
    value: Expr,
    address: Expr,
}

type Known = Vec<Copy>;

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
        let (mut position, mut just_set) = (0, None);
        while let Some(node) = nodes.get_mut(position) {
            self.n_steps += 1;
            match node {
                Node::Simple(stmt) => {
                    let before = known.clone();
                    self.learn(stmt, known);
                    // Such a store will take in the assignment before it.
                    let is_handover = matches!(&stmt.kind, StmtKind::Assign(Place::Memory(_), value) if value.as_var().is_some_and(|it| Some(it) == just_set));
                    if !is_handover {
                        self.read(stmt.exprs_mut(), &before, walk);
                    }
                    just_set = stmt
                        .target()
                        .or(just_set.filter(|_| !matches!(stmt.kind, StmtKind::Assign(..))));
                    if let Some(var) = stmt.target().filter(|_| walk == Walk::Store) {
                        self.store_early(var, nodes, position, known);
                    }
                }
                Node::If(condition, then, otherwise, _) if self.changes.is_known(condition) => {
                    let mut other = known.clone();
                    self.block(then, known, walk);
                    self.block(otherwise, &mut other, walk);
                    self.join(condition, known, other);
                }
                Node::Counted(counted) => {
                    let guesses = self.repeat(counted, known, walk);
                    let n_guesses = guesses.len();
                    nodes.splice(position..position, guesses);
                    position += n_guesses;
                }
                Node::If(..) | Node::Irregular(..) => {
                    node.visit_exprs(&mut |part| self.needed.extend(part.as_var()));
                    known.retain(|Copy { value, address }| {
                        !self.changes.disturbs(node, value)
                            && !self.changes.disturbs(node, &address.clone().load(value.ty))
                    });
                }
            }
            just_set = just_set.filter(|_| matches!(nodes[position], Node::Simple(_)));
            position += 1;
        }
    }

    /// Keeps what is known after both arms of a branch. In an arm where a counter is zero, the
    /// compiler has put that into the addresses.
    fn join(&self, condition: &Expr, known: &mut Known, mut other: Known) {
        let test = zero_test(condition);
        if let Some((.., true)) = test {
            core::mem::swap(known, &mut other);
        }
        let at_zero = |copy: &Copy| {
            let (var, ty, _) = test?;
            let address = substituted(copy.address.clone(), var, &Expr::new(ExprKind::Int(0), ty));
            Some(Copy { address, value: copy.value.clone() })
        };
        let is_in_other = |copy: &Copy| self.has(&other, copy, Casts::Opaque).is_some();
        known.retain(|copy| is_in_other(copy) || at_zero(copy).is_some_and(|it| is_in_other(&it)));
    }

    fn learn(&self, stmt: &Stmt, known: &mut Known) {
        let is_plain = |value: &Expr| {
            matches!(value.kind, ExprKind::Var(_) | ExprKind::Int(_) | ExprKind::Float(_))
        };
        match &stmt.kind {
            StmtKind::Declare(var) => {
                known.retain(|copy| !copy.value.mentions(*var) && !copy.address.mentions(*var))
            }
            StmtKind::Assign(Place::Var(var), value) => {
                let same =
                    known.iter().filter(|copy| copy.value == *value).map(|copy| &copy.address);
                let addresses: Vec<Expr> = match &value.kind {
                    ExprKind::Load(address) => [&**address]
                        .into_iter()
                        .filter(|it| self.changes.is_known(it))
                        .cloned()
                        .collect(),
                    _ => same.cloned().collect(),
                };
                known.retain(|copy| !copy.value.mentions(*var));
                known.extend(
                    addresses
                        .into_iter()
                        .map(|address| Copy { value: Expr::var(*var, value.ty), address }),
                );
            }
            StmtKind::Assign(Place::Memory(address), value) => {
                known.retain(|copy| {
                    !self.changes.may_overlap((&copy.address, copy.value.ty), (address, value.ty))
                });
                if is_plain(value) && self.changes.is_known(address) {
                    known.push(Copy { value: value.clone(), address: address.clone() });
                }
            }
            _ => {}
        }
        known.drain(..known.len().saturating_sub(MAX_KNOWN));
    }

    fn read(&mut self, mut exprs: Vec<&mut Expr>, known: &Known, walk: Walk) {
        let home =
            |part: &Expr| known.iter().rfind(|copy| copy.value == *part).map(|copy| &copy.address);
        if walk == Walk::Survey {
            for expr in &exprs {
                expr.visit(&mut |part| {
                    let is_replaceable =
                        |var| home(part).is_some() && exprs.iter().any(|it| surely_reads(it, var));
                    self.needed.extend(part.as_var().filter(|var| !is_replaceable(*var)));
                });
            }
        }
        for expr in exprs.iter_mut().filter(|_| walk == Walk::Replace) {
            expr.rewrite(&mut |part| {
                part.as_var().filter(|var| {
                    !self.needed.contains(var) && self.changes.role(*var) == Role::Assigned
                })?;
                Some(Expr { span: part.span, ..home(part)?.clone().load(part.ty) })
            });
        }
    }

    /// Walks a loop, and returns what must be expected before it for the replacements to be right.
    fn repeat(&mut self, counted: &mut Counted, known: &mut Known, walk: Walk) -> Vec<Node> {
        let (entry, n_outer) = (known.clone(), self.counters.len());
        let count = Expr::var(counted.count, Scalar::I64);
        self.counters.extend(
            counted.counter.iter().map(|it| (it.var, stepped(&it.first, count.clone(), it.step))),
        );
        let mut end = loop {
            let end = self.after_iteration(counted, known);
            let n_known = known.len();
            known.retain(|copy| self.has(&end, copy, Casts::Opaque).is_some());
            if known.len() == n_known {
                break end;
            }
        };
        let (mut head, mut guesses) = (known.clone(), Vec::new());
        for _ in (0..MAX_LAG).filter(|_| matches!(walk, Walk::Survey | Walk::Replace)) {
            let n_known = head.len();
            for Copy { value, address } in
                end.into_iter().filter(|copy| copy.value.as_var().is_some())
            {
                let lagging = Copy { value, address: one_earlier(counted, address) };
                let first =
                    Copy { address: at_start(counted, lagging.address.clone()), ..lagging.clone() };
                let Some(witness) = self.has(&entry, &first, Casts::Ignored) else { continue };
                if self.has(&head, &lagging, Casts::Ignored).is_none() {
                    if walk == Walk::Replace && self.has(&entry, &first, Casts::Opaque).is_none() {
                        let same =
                            StmtKind::Expect(first.address.compare(Compare::Eq, witness.clone()));
                        guesses.push(Node::Simple(Stmt { kind: same, span: counted.span }));
                    }
                    head.push(lagging);
                }
            }
            if head.len() == n_known {
                break;
            }
            end = self.after_iteration(counted, &head);
        }
        if walk != Walk::Dry {
            self.block(&mut counted.body, &mut head, walk);
        }
        self.counters.truncate(n_outer);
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

    /// The address in the equality that says what `copy` says, if that is known.
    fn has<'k>(&self, known: &'k Known, copy: &Copy, casts: Casts) -> Option<&'k Expr> {
        let same = known
            .iter()
            .find(|it| it.value == copy.value && self.are_equal(&it.address, &copy.address, casts));
        same.map(|it| &it.address)
    }

    fn are_equal(&self, a: &Expr, b: &Expr, casts: Casts) -> bool {
        let in_counts = |address: &Expr| {
            self.counters
                .iter()
                .rev()
                .fold(address.clone(), |address, (var, value)| substituted(address, *var, value))
        };
        a == b || distance(&in_counts(a), &in_counts(b), casts) == Some(0)
    }

    /// Given `var = *p` at `position`, then loops that set `var` and keep clear of `p`, and then
    /// `*p = var`: stores after each assignment instead.
    fn store_early(&self, var: VarId, nodes: &mut Vec<Node>, position: usize, known: &Known) {
        let Some(Copy { value, address }) =
            known.iter().rfind(|copy| copy.value.as_var() == Some(var))
        else {
            return;
        };
        let meets = |other: &Expr, ty| self.changes.may_overlap((address, value.ty), (other, ty));
        let touches = |node: &Node| {
            let mut is_loaded = false;
            node.visit_exprs(&mut |part| {
                is_loaded |= matches!(&part.kind, ExprKind::Load(other) if meets(other, part.ty))
            });
            is_loaded
                || node.any_stmt(|stmt| match &stmt.kind {
                    StmtKind::Assign(Place::Memory(other), stored) => meets(other, stored.ty),
                    kind => matches!(kind, StmtKind::Loop(_)),
                })
        };
        let Some(end) = nodes[position + 1..].iter().position(touches).map(|it| position + 1 + it)
        else {
            return;
        };
        let accumulates = |node: &Node| {
            node.to_stmt().is_err() && node.any_stmt(|stmt| stmt.target() == Some(var))
        };
        if let Some((Place::Memory(other), stored)) = nodes[end].assignment()
            && stored == value
            && self.are_equal(address, other, Casts::Opaque)
            && nodes[position + 1..end].iter().any(accumulates)
        {
            let store = nodes.remove(end);
            let mut between: Vec<Node> = nodes.drain(position + 1..end).collect();
            follow_assignments(&mut between, var, &store);
            nodes.splice(position + 1..position + 1, between);
        }
    }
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

fn follow_assignments(nodes: &mut Vec<Node>, var: VarId, store: &Node) {
    for mut node in core::mem::take(nodes) {
        node.blocks_mut().into_iter().for_each(|inner| follow_assignments(inner, var, store));
        let sets = matches!(&node, Node::Simple(stmt) if stmt.target() == Some(var));
        nodes.push(node);
        nodes.extend(sets.then(|| store.clone()));
    }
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

fn one_earlier(counted: &Counted, address: Expr) -> Expr {
    let steps = counted.counter.iter().map(|it| (it.var, it.first.ty, it.step));
    steps.chain([(counted.count, Scalar::I64.into(), 1)]).fold(
        address,
        |address, (var, ty, step)| {
            substituted(address, var, &stepped(&Expr::var(var, ty), Expr::int(-1), step))
        },
    )
}

fn at_start(counted: &Counted, address: Expr) -> Expr {
    let address = substituted(address, counted.count, &Expr::int(0));
    counted.counter.iter().fold(address, |address, it| substituted(address, it.var, &it.first))
}
