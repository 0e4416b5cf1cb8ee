//! The values that integer scalars and expressions can take, as far as the types and the lengths of
//! short loops bound them.

use alloc::vec::Vec;

use index_vec::IndexVec;
use motzkin_ir::{Binary, Expr, ExprKind, Unary};
use motzkin_presburger::{Budget, Dim, Map, Result};

use crate::{
    ArrayId, Scop, Statement, StatementId, Storage, build::interval::Interval, tree::Node,
};

/// The rounds after which a scalar's range must have stopped growing.
const ROUNDS: usize = 3;

pub(super) struct Ranges<'a> {
    scop: &'a Scop,
    /// The values of each array's elements.
    pub arrays: IndexVec<ArrayId, Interval>,
}

impl<'a> Ranges<'a> {
    pub(super) fn of(scop: &'a Scop, budget: &Budget) -> Result<Self> {
        let arrays = scop.arrays.iter().map(|array| Interval::of(array.element)).collect();
        let mut ranges = Self { scop, arrays };
        ranges.visit(&scop.schedule.root, 0, budget)?;
        Ok(ranges)
    }

    /// Bounds each local scalar that one statement sets, and only the rest of its sequence changes.
    fn visit(&mut self, node: &Node, mut depth: usize, budget: &Budget) -> Result<()> {
        let scop = self.scop;
        match node {
            Node::Band(band, _) => depth += band.members.len(),
            Node::Sequence(parts) => {
                for (at, (filter, child)) in parts.iter().enumerate() {
                    let is_later = |id: &StatementId| {
                        let space = scop.statements[*id].domain.space();
                        parts[at + 1..].iter().any(|(filter, _)| filter.get(space).is_some())
                    };
                    if let (Node::Leaf, Some(start)) = (child, scop.sole_statement(filter)) {
                        self.bound(start, is_later, depth, budget)?;
                    }
                    self.visit(child, depth, budget)?;
                }
                return Ok(());
            }
            _ => {}
        }
        node.children().try_for_each(|child| self.visit(child, depth, budget))
    }

    fn bound(
        &mut self,
        start: StatementId,
        is_later: impl Fn(&StatementId) -> bool,
        depth: usize,
        budget: &Budget,
    ) -> Result<()> {
        let (scop, first) = (self.scop, &self.scop.statements[start]);
        let Some(initial) = first.assignment().filter(|it| it.condition.is_none()) else {
            return Ok(());
        };
        let id = first.accesses[initial.target].array;
        let array = &scop.arrays[id];
        let writes = |it: &Statement| it.accesses.iter().any(|it| it.array == id && it.is_write());
        let others: Vec<StatementId> = scop
            .statements
            .indices()
            .filter(|&it| it != start && writes(&scop.statements[it]))
            .collect();
        let is_local = array.n_dims == 0 && matches!(array.storage, Storage::Temporary { .. });
        if !is_local || !array.element.is_integer() || !others.iter().all(is_later) {
            return Ok(());
        }

        let whole = self.arrays[id];
        let mut range = self.of_expr(initial.value, first);
        let updates = || others.iter().map(|&it| &scop.statements[it]);
        if updates().all(|it| it.update().is_some_and(|it| it.operator == Binary::Add)) {
            // With the scalar at zero, an update's value is the term that it adds.
            self.arrays[id] = Interval::point(0);
            let mut total = Some(range);
            for update in updates() {
                let term = update.assignment().map(|it| self.of_expr(it.value, update));
                let count = runs_after_each(update, first, depth, budget)?;
                let added = term.zip(count).map(|(term, count)| term * Interval::new(0, count));
                total = total.zip(added).map(|(total, added)| total + added);
            }
            self.arrays[id] = total.filter(|it| it.is_within(whole)).unwrap_or(whole);
            return Ok(());
        }
        for _ in 0..ROUNDS {
            self.arrays[id] = range;
            let value =
                |it: &Statement| it.assignment().map_or(whole, |own| self.of_expr(own.value, it));
            range = updates().map(value).fold(range, Interval::hull);
            if range == self.arrays[id] {
                return Ok(());
            }
        }
        self.arrays[id] = whole;
        Ok(())
    }

    /// The values of an integer or truth value in the statement's body.
    pub(super) fn of_expr(&self, expr: &Expr, statement: &Statement) -> Interval {
        let whole = Interval::of(expr.ty.scalar);
        let of = |operand: &Expr| self.of_expr(operand, statement);
        let negated = |range: Interval| range * Interval::point(-1);
        let exact = match &expr.kind {
            ExprKind::Int(value) => Interval::point(*value),
            ExprKind::Var(var) => {
                let access = statement.accesses.iter().find(|it| it.handle == *var);
                access.map_or(whole, |access| self.arrays[access.array])
            }
            ExprKind::Cast(inner) if inner.ty.scalar.range().is_some() => of(inner),
            ExprKind::Unary(Unary::Neg, inner) => negated(of(inner)),
            ExprKind::Select(_, then, otherwise) => of(then).hull(of(otherwise)),
            ExprKind::Math(call) if call.name == "abs" => {
                let range = of(&call.arguments[0]);
                Interval::new(0, range.high.max(-range.low))
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b, constant) = (of(a), of(b), b.as_int().filter(|it| *it > 0));
                let shift = constant.filter(|it| *it < 32);
                match (op, constant, shift) {
                    (Binary::Add, ..) => a + b,
                    (Binary::Sub, ..) => a + negated(b),
                    (Binary::Mul, ..) => a * b,
                    (Binary::Min | Binary::Max, ..) => a.hull(b),
                    (Binary::Div, Some(divisor), _) => a.map(|end| end / divisor),
                    (Binary::Shr, _, Some(count)) => a.map(|end| end >> count),
                    (Binary::Shl, _, Some(count)) => a * Interval::point(1 << count),
                    (Binary::BitAnd | Binary::BitOr | Binary::BitXor, ..) if a.hull(b).low >= 0 => {
                        let high = a.high.max(b.high).unsigned_abs() + 1;
                        Interval::new(0, high.next_power_of_two() as i128 - 1)
                    }
                    _ => whole,
                }
            }
            _ => whole,
        };
        if exact.is_within(whole) { exact } else { whole }
    }
}

/// The most instances of `update` in one iteration of the `depth` outer loops, if that is bounded
/// and `start` runs in each such iteration.
fn runs_after_each(
    update: &Statement,
    start: &Statement,
    depth: usize,
    budget: &Budget,
) -> Result<Option<i128>> {
    let n_dims = update.domain.n_dims();
    let iterations = update.domain.project_out(Dim::Out(depth), n_dims - depth);
    if !iterations.with_space(start.domain.space().clone())?.is_subset(&start.domain, budget)? {
        return Ok(None);
    }
    let pairs = Map::from_domain_and_range(&update.domain, &update.domain);
    let gaps = (0..depth).fold(pairs, |it, dim| it.equate(Dim::In(dim), Dim::Out(dim))).deltas()?;
    let mut count = Interval::point(1);
    for dim in depth..n_dims {
        let most = gaps.dim_max_val(Dim::Out(dim), budget)?.bounded().and_then(|it| it.to_i64());
        let Some(most) = most else { return Ok(None) };
        count = count * Interval::point(i128::from(most) + 1);
    }
    Ok(Some(count.high))
}
