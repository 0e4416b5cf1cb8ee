//! Parts of a deep statement that one of its loops does not change, computed beforehand.
//!
//! In `c[i][j] += alpha * a[i][k] * b[k][j]`, no order of the loops both keeps `c` in registers and
//! multiplies by `alpha` once for each element of `a`. A table of those products does.

use alloc::{boxed::Box, format, vec, vec::Vec};

use motzkin_ir::{Expr, ExprKind, Scalar, Stmt, StmtKind, Variable};
use motzkin_presburger::{Aff, Budget, Dim, PwAff, Result, Set, Tuple, UnionSet};

use crate::{
    Access, AccessKind, Array, ArrayId, Index, Scop, Statement, StatementId, Storage,
    tree::{Band, Member, Node},
};

/// With fewer loops, the table would cost about as much as the statement.
const LEAST_LOOPS: usize = 3;
/// A loop that is known to have at most this many iterations does not repay a table.
const SHORT: i64 = 16;

impl Scop {
    /// An equivalent model with such floating-point values in tables, each filled just before the
    /// outermost loop around its statement.
    pub(super) fn with_invariants_hoisted(&self, budget: &Budget) -> Result<Self> {
        let mut scop = self.clone();
        let mut nests = match core::mem::take(&mut scop.schedule.root) {
            Node::Sequence(nests) => nests,
            only => vec![(self.schedule.domain.clone(), only)],
        };
        for at in (0..nests.len()).rev() {
            let inside =
                |id: &StatementId| nests[at].0.get(self.statements[*id].domain.space()).is_some();
            let ids: Vec<StatementId> = self.statements.indices().filter(inside).collect();
            let accesses = ids.iter().flat_map(|&id| &self.statements[id].accesses);
            let written: Vec<ArrayId> =
                accesses.filter(|it| it.is_write()).map(|it| it.array).collect();
            for id in
                ids.into_iter().filter(|&id| self.statements[id].domain.n_dims() >= LEAST_LOOPS)
            {
                while let Some((value, dims)) = scop.find_invariant(id, &written, budget)? {
                    let domain = scop.hoist(id, &value, &dims, budget)?;
                    nests.insert(
                        at,
                        (
                            UnionSet::from(Set::universe(domain.space().clone())),
                            loops_over(&domain),
                        ),
                    );
                    scop.schedule.domain = scop.schedule.domain.union(&domain.into())?;
                }
            }
        }
        if scop.statements.len() == self.statements.len() {
            return Ok(self.clone());
        }
        scop.schedule.root = Node::Sequence(nests);
        Ok(scop)
    }

    /// A largest part of the statement that deserves a table, and the loops that change it.
    fn find_invariant(
        &self,
        id: StatementId,
        written: &[ArrayId],
        budget: &Budget,
    ) -> Result<Option<(Expr, Vec<usize>)>> {
        let statement = &self.statements[id];
        let assignment = statement.assignment().filter(|it| {
            it.condition.is_none() && !statement.accesses.iter().any(Access::is_dynamic)
        });
        let mut pending = Vec::from_iter(assignment.map(|it| it.value));
        while let Some(part) = pending.pop() {
            if let Some(dims) = self.changed_by(part, statement, written)
                && starts_at_zero(&statement.domain, &dims, budget)?
            {
                for dim in (0..statement.domain.n_dims()).filter(|dim| !dims.contains(dim)) {
                    if is_long(&statement.domain, dim, budget)? {
                        return Ok(Some((part.clone(), dims)));
                    }
                }
            }
            // The arms of a choice are not always evaluated.
            if !matches!(part.kind, ExprKind::Select(..)) {
                pending.extend(part.operands());
            }
        }
        Ok(None)
    }

    /// The loops that change `part`, in the order of its subscripts, if it computes a value from elements that the nest leaves alone,
    /// and has no more values than one of those arrays has elements.
    fn changed_by(
        &self,
        part: &Expr,
        statement: &Statement,
        written: &[ArrayId],
    ) -> Option<Vec<usize>> {
        let computes =
            part.any(&mut |it| matches!(it.kind, ExprKind::Binary(..) | ExprKind::Math(_)));
        if !computes
            || !part.ty.scalar.is_float()
            || statement.counters.iter().any(|it| part.mentions(*it))
        {
            return None;
        }
        let mut each = Vec::new();
        for read in statement.accesses.iter().filter(|it| part.mentions(it.handle)) {
            let mut dims = Vec::new();
            for index in &read.subscripts {
                let Index::Affine(function) = index else { return None };
                let all = 0..statement.domain.n_dims();
                dims.extend(all.filter(|&dim| function.involves_dims(Dim::Out(dim), 1)));
            }
            if read.kind != AccessKind::Read
                || written.contains(&read.array)
                || dims.len() > read.subscripts.len()
            {
                return None;
            }
            each.push(dims);
        }
        let widest = each.iter().max_by_key(|dims| dims.len())?.clone();
        let is_diagonal = (1..widest.len()).any(|i| widest[..i].contains(&widest[i]));
        (!widest.is_empty() && !is_diagonal && each.concat().iter().all(|dim| widest.contains(dim)))
            .then_some(widest)
    }

    /// Adds the statement that fills the table, makes statement `id` read it, and returns its domain.
    fn hoist(
        &mut self,
        id: StatementId,
        value: &Expr,
        dims: &[usize],
        budget: &Budget,
    ) -> Result<Set> {
        let user = self.statements[id].clone();
        let (n_dims, element) = (user.domain.n_dims(), value.ty.scalar);
        let name = self.unused_name(&format!("{}_part", user.name));
        let tuple = Tuple::named(name.clone(), dims.len());
        let unused = || (0..n_dims).rev().filter(|dim| !dims.contains(dim));
        let domain =
            unused().fold(user.domain.clone(), |set, dim| set.project_out(Dim::Out(dim), 1));
        let domain = domain.with_tuple(tuple.clone())?;

        let own_dims = || dims.iter().map(|dim| dims.iter().filter(|other| *other < dim).count());
        let extent = |dim| domain.dim_max(dim, budget)?.add_constant(1).coalesce(budget);
        let extents = own_dims().map(extent).collect::<Result<_>>()?;
        let storage = Storage::Temporary { extents, private_to: None };
        let table = Array { name: self.unused_name("table"), element, n_dims: dims.len(), storage };
        let array = self.arrays.push(table);
        let mut entry = |kind, set: &Set, dims: &mut dyn Iterator<Item = usize>| {
            let subscripts =
                dims.map(|dim| Index::Affine(Aff::var(set.space().clone(), Dim::Out(dim))));
            let handle = self.variables.push(Variable::register("table", element));
            Access { array, kind, subscripts: subscripts.collect(), handle, span: value.span }
        };
        let write = entry(AccessKind::MustWrite, &domain, &mut own_dims());
        let read = entry(AccessKind::Read, &user.domain, &mut dims.iter().copied());

        let (mut accesses, mut own_value) = (Vec::new(), value.clone());
        for old in user.accesses.iter().filter(|it| value.mentions(it.handle)) {
            let mut access = Access {
                handle: self.variables.push(self.variables[old.handle].clone()),
                ..old.clone()
            };
            for index in &mut access.subscripts {
                if let Index::Affine(function) = index {
                    let fewer =
                        unused().fold(function.clone(), |it, dim| it.drop_dims(Dim::Out(dim), 1));
                    *function = fewer.with_domain_tuple(tuple.clone())?;
                }
            }
            own_value.rewrite(&mut |it| {
                (it.as_var() == Some(old.handle)).then(|| Expr::var(access.handle, it.ty))
            });
            accesses.push(access);
        }
        let body = vec![Stmt::set(write.handle, own_value)];
        accesses.push(write);
        let counters =
            dims.iter().map(|_| self.variables.push(Variable::register("index", Scalar::I64)));
        let (counters, origin) = (counters.collect(), Some(self.statements.next_idx()));
        self.statements.push(Statement {
            name,
            origin,
            domain: domain.clone(),
            counters,
            accesses,
            body,
            span: user.span,
        });

        let Statement { body, accesses, .. } = &mut self.statements[id];
        if let [Stmt { kind: StmtKind::Assign(_, whole), .. }] = &mut body[..] {
            whole.rewrite(&mut |it| (it == value).then(|| Expr::var(read.handle, element)));
            accesses.insert(0, read);
            accesses.retain(|it| it.is_write() || whole.mentions(it.handle));
        }
        Ok(domain)
    }
}

/// Whether the loop may take many values while all others stay fixed.
fn is_long(domain: &Set, dim: usize, budget: &Budget) -> Result<bool> {
    let others = (0..domain.n_dims()).filter(|&other| other != dim);
    let pairs = motzkin_presburger::Map::from_domain_and_range(domain, domain);
    let pairs = others.fold(pairs, |pairs, other| pairs.equate(Dim::In(other), Dim::Out(other)));
    Ok(!pairs.deltas()?.lower_bound(Dim::Out(dim), SHORT).is_empty(budget)?)
}

/// Whether the counters start at zero or just above, so that they can be a table's subscripts.
fn starts_at_zero(domain: &Set, dims: &[usize], budget: &Budget) -> Result<bool> {
    for &dim in dims {
        let least = domain.dim_min_val(Dim::Out(dim), budget)?.bounded().and_then(|it| it.to_i64());
        let varies_with_parameters = !domain
            .params()
            .is_subset(&domain.upper_bound(Dim::Out(dim), SHORT).params(), budget)?;
        if least.is_none_or(|least| least < 0) || varies_with_parameters {
            return Ok(false);
        }
    }
    Ok(true)
}

fn loops_over(domain: &Set) -> Node {
    let member = |dim| Member::new(PwAff::var(domain.space().clone(), Dim::Out(dim)).into());
    let members = (0..domain.n_dims()).map(member).collect();
    Node::Band(Band { members, ..Band::default() }, Box::new(Node::Leaf))
}
