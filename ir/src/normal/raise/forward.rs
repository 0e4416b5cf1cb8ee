//! Puts the value of a register that is set once in place of all its reads.
//!
//! That is right if nothing on the way changes the value. It pays if the work is not repeated, or is
//! so little that a perfect nest is worth more. No load moves under a condition on data, where it
//! could not be vectorised.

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
    let mut pass = Pass {
        changes: &normal.changes,
        live_out,
        n_sets: BTreeMap::new(),
        n_reads: BTreeMap::new(),
    };
    for node in &normal.body {
        node.visit_stmts(&mut |stmt| {
            stmt.target().into_iter().for_each(|var| *pass.n_sets.entry(var).or_default() += 1)
        });
        node.visit_exprs(&mut |part| {
            part.as_var().into_iter().for_each(|var| *pass.n_reads.entry(var).or_default() += 1)
        });
    }
    pass.block(&mut normal.body);
}

struct Pass<'a> {
    changes: &'a Changes,
    live_out: &'a Live,
    n_sets: BTreeMap<VarId, usize>,
    n_reads: BTreeMap<VarId, usize>,
}

/// A walk from the assignment of a register to its last read.
struct Search<'a> {
    changes: &'a Changes,
    var: VarId,
    value: &'a Expr,
    n_unseen: usize,
    n_passed: usize,
    /// The statements that read it, expectations aside.
    n_readers: usize,
    is_in_loop: bool,
    is_stale: bool,
}

impl Pass<'_> {
    fn block(&mut self, nodes: &mut Vec<Node>) {
        let mut position = 0;
        while let Some((node, rest)) = nodes[position..].split_first_mut() {
            match node
                .assignment()
                .and_then(|(place, value)| Some((self.movable(place, value, rest)?, value)))
            {
                Some(((var, n_nodes), value)) => {
                    let n_copies = self.n_reads[&var] - 1;
                    value
                        .visit_vars(&mut |read| *self.n_reads.entry(read).or_default() += n_copies);
                    for user in &mut rest[..n_nodes] {
                        user.rewrite(&mut |part| {
                            (part.as_var() == Some(var)).then(|| value.clone().in_place_of(part))
                        });
                    }
                    nodes.remove(position);
                }
                None => {
                    node.blocks_mut().into_iter().for_each(|inner| self.block(inner));
                    position += 1;
                }
            }
        }
    }

    /// The register, and how many of the nodes that follow hold its reads, if it should go.
    fn movable(&self, place: &Place, value: &Expr, rest: &[Node]) -> Option<(VarId, usize)> {
        let (&Place::Var(var), changes) = (place, self.changes) else { return None };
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
        pays.then_some((var, n_nodes))
    }
}

impl Search<'_> {
    /// How many nodes it takes to see all reads; `None` if one of them must stay.
    fn block(&mut self, nodes: &[Node], is_inner: bool) -> Option<usize> {
        for (position, node) in nodes.iter().enumerate() {
            self.n_passed += 1;
            if self.n_unseen == 0 {
                return Some(position);
            } else if self.n_passed > MAX_DISTANCE {
                return None;
            }
            let mut n_reads = 0;
            node.visit_exprs(&mut |part| n_reads += usize::from(part.as_var() == Some(self.var)));
            if n_reads > 0 {
                self.reader(node, is_inner)?;
            }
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
        self.n_readers += 1;
        (!has_load || is_inner || exprs.iter().any(|it| surely_reads(it, self.var)))
            .then(|| self.see(exprs))?
    }

    fn see(&mut self, exprs: &[&Expr]) -> Option<()> {
        exprs
            .iter()
            .for_each(|it| it.visit_vars(&mut |var| self.n_unseen -= usize::from(var == self.var)));
        (!self.is_stale).then_some(())
    }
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
