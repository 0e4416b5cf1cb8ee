//! The tests of arrays whose rows are reached through a table, in time linear in the rows.
//!
//! The rows must lie in memory in the order of the table or in the opposite one, as they do when
//! they are cut from one block or allocated one after another. Any footprint is then a sequence of
//! ranges of one length with rising starts, and two such sequences are compared by merging them.

use alloc::{borrow::Cow, boxed::Box, vec, vec::Vec};

use motzkin_ir::{
    Address, Binary, Block, Compare, Expr, ExprKind, Loop, Scalar, Stmt, StmtKind, Subscript,
    VarId, Variable, Variables,
};
use motzkin_scop::{Footprint, Region, Rows, Step, Threshold};

use super::{Guard, integer, unsigned};

/// The region with a check that gives up below the `thresholds` before it runs any loop.
pub fn sizes_first<'a>(
    region: &'a Region,
    thresholds: &[Threshold],
    variables: &mut Variables,
) -> Cow<'a, Region> {
    let Some(position) = region.assumptions.steps.iter().position(Step::has_loop) else {
        return Cow::Borrowed(region);
    };
    let mut tests = Vec::new();
    for Threshold { factors, least } in thresholds {
        let mut product = Expr::int(1);
        for factor in factors {
            let register = variables.push(Variable::register("trips", Scalar::I64));
            tests.push(Step::Apply(register, factor.clone()));
            product = product.folded(Binary::Mul, integer(register));
        }
        tests.push(Step::Require(product.compare(Compare::Ge, Expr::int(*least))));
    }
    let mut region = region.clone();
    region.assumptions.steps.splice(position..position, tests);
    Cow::Owned(region)
}

/// The rows of a footprint in the order of their addresses: the `k`th is at `lowest + k · step` in
/// the table.
#[derive(Clone, Copy)]
pub(super) struct Order {
    lowest: VarId,
    step: VarId,
}

impl Guard<'_> {
    /// Tests that the rows are in order, with at least `gap` bytes from the start of each to the next.
    fn order(&mut self, footprint: &Footprint, rows: &Rows, gap: Expr) -> Order {
        self.branch();
        let (first, last) = (integer(rows.first), integer(rows.last));
        let has_several = first.clone().compare(Compare::Lt, last.clone());
        let falls =
            has_several.and(row(rows, last.clone()).compare(Compare::Lt, row(rows, first.clone())));
        let falls = Expr::var(self.define("falls", falls), Scalar::Bool);
        let order = Order {
            lowest: self.define("lowest", falls.clone().select(last, first)),
            step: self.define("step", falls.select(Expr::int(-1), Expr::int(1))),
        };
        self.orders.insert(footprint.start, order);

        let next = self.define("row", Expr::int(1));
        let before = integer(next).binary(Binary::Sub, Expr::int(1));
        let [before, here] = [before, integer(next)].map(|k| row(rows, order.position(k)));
        // The difference is taken only if it is not negative.
        let rises = before.clone().compare(Compare::Le, here.clone());
        let is_clear =
            rises.and(unsigned(gap).compare(Compare::Le, here.binary(Binary::Sub, before)));
        let remains = integer(next).compare(Compare::Lt, count(footprint));
        self.repeat(remains.clone().and(is_clear), vec![increment(next)]);
        self.pending.push(remains.negated());
        order
    }

    pub(super) fn distinct(&mut self, footprint: &Footprint) {
        if let Some(rows) = &footprint.rows {
            let length = unsigned(integer(footprint.end))
                .binary(Binary::Sub, unsigned(integer(footprint.start)));
            self.order(footprint, rows, length);
        }
    }

    /// Tests that no range of `a` meets one of `b`. Whichever of two ranges ends before the other
    /// starts is also before all later ones of the other, and is passed.
    pub(super) fn merge(&mut self, a: &Footprint, b: &Footprint) {
        let [(k, [a_start, a_end]), (l, [b_start, b_end])] = [a, b].map(|it| self.cursor(it));
        self.branch();
        let remain = integer(k)
            .compare(Compare::Lt, count(a))
            .and(integer(l).compare(Compare::Lt, count(b)));
        let a_precedes = a_end.compare(Compare::Le, b_start);
        let are_apart = a_precedes.clone().or(b_end.compare(Compare::Le, a_start));
        let advance = StmtKind::If(a_precedes, vec![increment(k)], vec![increment(l)]);
        self.repeat(remain.clone().and(are_apart), vec![advance.into()]);
        self.pending.push(remain.negated());
    }

    /// A register that counts the ranges of a footprint, and the ends of the range that it is at.
    fn cursor(&mut self, footprint: &Footprint) -> (VarId, [Expr; 2]) {
        let ends = [footprint.start, footprint.end].map(integer);
        let Some(rows) = &footprint.rows else { return (self.define("range", Expr::int(0)), ends) };
        let known = self.orders.get(&footprint.start).copied();
        let order = known.unwrap_or_else(|| self.order(footprint, rows, Expr::int(0)));
        let k = self.define("row", Expr::int(0));
        let pointer = row(rows, order.position(integer(k)));
        (
            k,
            ends.map(|offset| {
                pointer.clone().binary(Binary::Add, unsigned(offset)).cast(Scalar::I64)
            }),
        )
    }

    fn define(&mut self, name: &str, value: Expr) -> VarId {
        let register = self.variables.push(Variable::register(name, value.ty));
        self.set(register, value);
        register
    }

    fn repeat(&mut self, condition: Expr, body: Block) {
        let (head, latch) = Default::default();
        let origin = motzkin_ir::LoopOrigin::Source;
        self.current.push(StmtKind::Loop(Loop { head, condition, body, latch, origin }).into());
    }
}

impl Order {
    fn position(self, k: Expr) -> Expr {
        integer(self.lowest).binary(Binary::Add, k.binary(Binary::Mul, integer(self.step)))
    }
}

/// The number of ranges, which is negative if there are none.
fn count(footprint: &Footprint) -> Expr {
    footprint.rows.as_ref().map_or(Expr::int(1), |Rows { first, last, .. }| {
        integer(*last).binary(Binary::Sub, integer(*first)).binary(Binary::Add, Expr::int(1))
    })
}

/// The address of a row, as a `U64`.
fn row(rows: &Rows, position: Expr) -> Expr {
    row_pointer(&rows.table, position).cast(Scalar::U64)
}

/// The entry of a table of pointers.
pub(crate) fn row_pointer(table: &Expr, index: Expr) -> Expr {
    let subscripts = vec![Subscript { index, stride: Expr::int(Scalar::Pointer.bytes().into()) }];
    let entry = Address { base: table.clone(), subscripts, offset: 0 };
    Expr::new(ExprKind::Address(Box::new(entry)), Scalar::Pointer).load(Scalar::Pointer)
}

fn increment(register: VarId) -> Stmt {
    Stmt::set(register, integer(register).binary(Binary::Add, Expr::int(1)))
}
