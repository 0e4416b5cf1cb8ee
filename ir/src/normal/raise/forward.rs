//! Puts the value of a register that is set once in place of all its reads.
//!
//! That is right if nothing on the way changes the value. It pays if the work is not repeated, or is
//! so little that a perfect nest is worth more. No load moves under a condition on data, where it
//! could not be vectorised. None moves past a store only to be copied, since `accumulate` must see
//! the stores that follow the load of an accumulator.

use alloc::{collections::BTreeMap, vec::Vec};

use crate::{
    Binary, Expr, ExprKind, Live, Place, StmtKind, VarId,
    normal::{Changes, Node, Normal, Role, sweep::surely_reads},
};

/// The largest value that is moved.
const MAX_SIZE: usize = 2000;

/// The most operations that move into a loop, or are repeated if they are invariant.
const MAX_REPEATED: usize = 2;

/// The most statements that are passed in search of a register's reads.
const MAX_DISTANCE: usize = 400;

pub(super) fn forward(normal: &mut Normal, live_out: &Live) {
    let (mut n_sets, mut n_reads) = (Counts::new(), Counts::new());
    let count = |counts: &mut Counts, var: Option<VarId>| {
        var.into_iter().for_each(|var| *counts.entry(var).or_default() += 1);
    };
    for node in &normal.body {
        node.visit_stmts(&mut |stmt| count(&mut n_sets, stmt.target()));
        node.visit_exprs(&mut |part| count(&mut n_reads, part.as_var()));
    }
    Pass { changes: &normal.changes, live_out, n_sets, n_reads }.block(&mut normal.body);
}

type Counts = BTreeMap<VarId, usize>;

struct Pass<'a> {
    changes: &'a Changes,
    live_out: &'a Live,
    n_sets: Counts,
    n_reads: Counts,
}

/// A walk from the assignment of a register to its last read.
struct Search<'a> {
    changes: &'a Changes,
    var: VarId,
    value: &'a Expr,
    /// The reads that are still to come.
    n_unseen: usize,
    n_passed: usize,
    /// The statements that read it, expectations aside.
    n_readers: usize,
    /// Whether a read is in a loop that the assignment is not in.
    is_in_loop: bool,
    /// Whether something on the way to here may have changed the value.
    is_stale: bool,
    /// Whether the value is a load, and there may be a store on the way to here.
    is_past_store: bool,
}

impl Pass<'_> {
    fn block(&mut self, nodes: &mut Vec<Node>) {
        let mut position = 0;
        while let Some((node, rest)) = nodes[position..].split_first_mut() {
            if let Some((&Place::Var(var), value)) = node.assignment()
                && let Some(n_nodes) = self.movable(var, value, rest)
            {
                let n_copies = self.n_reads[&var] - 1;
                value.visit_vars(&mut |read| *self.n_reads.entry(read).or_default() += n_copies);
                let mut substitute = |part: &Expr| {
                    (part.as_var() == Some(var)).then(|| value.clone().in_place_of(part))
                };
                rest[..n_nodes].iter_mut().for_each(|user| user.rewrite(&mut substitute));
                nodes.remove(position);
            } else {
                node.blocks_mut().into_iter().for_each(|inner| self.block(inner));
                position += 1;
            }
        }
    }

    /// How many of the nodes that follow `var = value` hold its reads, if it should go.
    fn movable(&self, var: VarId, value: &Expr, rest: &[Node]) -> Option<usize> {
        let changes = self.changes;
        let n_reads = *self.n_reads.get(&var)?;
        if self.n_sets[&var] > 1
            || self.live_out.contains(&var)
            || n_reads * value.size() > MAX_SIZE
        {
            return None;
        }
        let mut search = Search {
            changes,
            var,
            value,
            n_unseen: n_reads,
            n_passed: 0,
            n_readers: 0,
            is_in_loop: false,
            is_stale: false,
            is_past_store: false,
        };
        let n_nodes = search.block(rest, false).filter(|_| search.n_unseen == 0)?;
        let reads_scalar = value
            .any(&mut |part| part.as_var().is_some_and(|it| changes.role(it) == Role::Assigned));
        let pays = match work(value) {
            Some(0) => true,
            None if n_reads > 1 => false,
            _ if search.n_readers <= 1 && !search.is_in_loop => true,
            work => {
                work.is_some_and(|work| work <= MAX_REPEATED)
                    && (changes.is_invariant(value) || (search.n_readers == 1 && !reads_scalar))
            }
        };
        pays.then_some(n_nodes)
    }
}

impl Search<'_> {
    /// How many nodes it takes to see all reads; `None` if one of them must stay. `is_inner` if they
    /// are under a condition on data that has read the register.
    fn block(&mut self, nodes: &[Node], is_inner: bool) -> Option<usize> {
        for (position, node) in nodes.iter().enumerate() {
            self.n_passed += 1;
            if self.n_unseen == 0 {
                return Some(position);
            } else if self.n_passed > MAX_DISTANCE {
                return None;
            }
            let passes_store = matches!(self.value.kind, ExprKind::Load(_)) && node.stores();
            self.is_past_store |= passes_store && matches!(node, Node::Counted(_));
            if node.n_reads(self.var) > 0 {
                self.reader(node, is_inner)?;
            }
            self.is_past_store |= passes_store;
            self.is_stale =
                self.is_stale || (self.n_unseen > 0 && self.changes.disturbs(node, self.value));
        }
        Some(nodes.len())
    }

    fn reader(&mut self, node: &Node, is_inner: bool) -> Option<()> {
        match node {
            Node::Simple(stmt) if matches!(stmt.kind, StmtKind::Expect(_)) => {
                self.see(&stmt.exprs())?
            }
            Node::Simple(_) if self.is_past_store && is_copy(node) => return None,
            Node::Simple(stmt) => self.statement(&stmt.exprs(), is_inner)?,
            Node::If(condition, then, otherwise, _) => {
                let is_data = !self.changes.is_known(condition);
                if is_data {
                    self.statement(&[condition], is_inner)?;
                }
                let was_stale = self.is_stale;
                self.block(then, is_inner || is_data)?;
                self.is_stale = was_stale;
                self.block(otherwise, is_inner || is_data)?;
            }
            Node::Counted(counted) if !self.changes.disturbs(node, self.value) => {
                self.is_in_loop = true;
                self.block(&counted.body, is_inner)?;
            }
            Node::Counted(_) | Node::Irregular(..) => return None,
        }
        Some(())
    }

    /// Passes a statement, or with `is_inner` a part of one whose condition has read the register.
    fn statement(&mut self, exprs: &[&Expr], is_inner: bool) -> Option<()> {
        let has_load = self.value.any(&mut |part| matches!(part.kind, ExprKind::Load(_)));
        if has_load && !is_inner && !exprs.iter().any(|it| surely_reads(it, self.var)) {
            return None;
        }
        self.n_readers += 1;
        self.see(exprs)
    }

    /// Counts the reads in some expressions; `None` if the value may have changed by then.
    fn see(&mut self, exprs: &[&Expr]) -> Option<()> {
        for expr in exprs {
            expr.visit_vars(&mut |var| self.n_unseen -= usize::from(var == self.var));
        }
        (!self.is_stale).then_some(())
    }
}

fn is_copy(node: &Node) -> bool {
    matches!(node.assignment(), Some((Place::Var(_), value)) if value.as_var().is_some())
}

/// The operations in a value, but for those in addresses; `None` if one is slow.
fn work(value: &Expr) -> Option<usize> {
    let own = match &value.kind {
        ExprKind::Load(_) => return Some(0),
        ExprKind::Math(call) if !call.name.starts_with("fabs") => return None,
        ExprKind::Binary(Binary::Div | Binary::Rem, ..) => return None,
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Var(_) | ExprKind::Cast(_) => 0,
        _ => 1,
    };
    value.operands().into_iter().map(work).sum::<Option<usize>>().map(|inner| inner + own)
}
