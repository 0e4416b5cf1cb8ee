//! Reducing loops: each lane or thread gathers a part of each accumulator, and the parts are
//! combined after the loop, always in the same order.

use alloc::{vec, vec::Vec};

use motzkin_ir::{
    Binary, Block, Compare, Execution, Expr, ExprKind, For, Place, Stmt, StmtKind, Subscript, VarId,
};
use motzkin_scop::{ArrayId, Statement, tree::Annotation};

use super::{
    CACHE_LINE, Failure, Lowered, Lowering,
    buffers::address,
    call::Home,
    called_statement,
    lanes::{extract, splat, window},
    lockstep::{Lockstep, Private, Strand},
    loops::Shape,
};
use crate::ast;

/// The bytes of one thread's part of one accumulator.
pub(super) const SLOT_BYTES: i64 = CACHE_LINE;

/// A scalar whose updates are regrouped, as one strand sees it.
#[derive(Clone)]
pub(super) struct Accumulator {
    array: ArrayId,
    operator: Binary,
    /// Its value outside the loop.
    whole: Expr,
    /// In a vector loop, one register for each vector in flight.
    parts: Vec<VarId>,
}

impl Accumulator {
    /// What a part starts from: the operator's identity, or the whole where `x ⊕ x = x`.
    fn seed(&self) -> Expr {
        let scalar = self.whole.ty.scalar;
        let constant = |float: f64| match scalar.is_float() {
            true => Expr::new(ExprKind::Float(float.to_bits()), scalar),
            false => Expr::new(ExprKind::Int(float as i128), scalar),
        };
        match self.operator {
            Binary::Add | Binary::BitXor => constant(-0.0),
            Binary::Mul => constant(1.0),
            _ => self.whole.clone(),
        }
    }

    /// `a ⊕ b`, where both are cheap to repeat.
    fn combine(&self, a: Expr, b: Expr) -> Expr {
        let order = match self.operator {
            Binary::Min if a.ty.scalar.is_float() => Compare::Lt,
            Binary::Max if a.ty.scalar.is_float() => Compare::Gt,
            operator => return wrapping(a.binary(operator, b)),
        };
        // As with `fmin`, a number wins over a NaN.
        let if_number = b.clone().compare(order, a.clone()).select(b.clone(), a.clone());
        a.clone().compare(Compare::Eq, a).select(if_number, b)
    }

    fn add_to_whole(&self, part: Expr) -> Stmt {
        let whole = self.whole.as_var().expect("a scalar outside memory is a register");
        Stmt::set(whole, self.combine(self.whole.clone(), part))
    }
}

/// The value with signed sums and products that wrap. A part may overflow where the whole does not.
pub(super) fn wrapping(value: Expr) -> Expr {
    let scalar = value.ty.scalar;
    match value.kind {
        ExprKind::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b)
            if scalar.is_integer() && !value.ty.is_vector() =>
        {
            wrapping(*a).wrapping(op, wrapping(*b))
        }
        ExprKind::Cast(inner) if scalar.is_integer() => wrapping(*inner).cast(scalar),
        _ => value,
    }
}

impl Strand {
    /// Makes the strand, which is the given vector of a block, update its own parts.
    pub(super) fn take_parts(&mut self, copy: usize) {
        for Accumulator { array, parts, .. } in core::mem::take(&mut self.accumulators) {
            self.privates.push(Private { array, var: parts[copy], mask: None });
        }
    }
}

impl Lowering<'_> {
    pub(super) fn reducing_loop(
        &mut self,
        header: &ast::For,
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered {
        self.or_one_at_a_time(header, team, out, &|this, code| match header.annotation {
            Annotation::ReducingVector { lanes, copies } if team.lanes == 1 && team.independent => {
                this.reduce_in_lanes(header, team, Shape::new(lanes, copies)?, code)
            }
            Annotation::ReducingParallel if team.is_alone() && !this.in_parallel_loop => {
                this.reduce_on_threads(header, team, code)
            }
            _ => Err(Failure::Irregular),
        })
    }

    fn accumulators(&self, header: &ast::For, strand: &Strand) -> Lowered<Vec<Accumulator>> {
        let mut statements: Vec<&Statement> = Vec::new();
        header.body.walk(&mut |node| {
            if let ast::Node::Call(call) = node {
                statements.extend(called_statement(call, self.scop).ok());
            }
        });
        let of = |(array, operator)| {
            let Home::Register(var) = self.home(array, strand)? else {
                return Err(Failure::Irregular);
            };
            let whole = Expr::var(var, self.variables[var].ty);
            Ok(Accumulator { array, operator, whole, parts: Vec::new() })
        };
        self.scop.accumulators(&statements).into_iter().map(of).collect()
    }

    fn reduce_in_lanes(
        &mut self,
        header: &ast::For,
        team: &Lockstep,
        shape @ Shape { lanes, copies }: Shape,
        out: &mut Block,
    ) -> Lowered {
        let mut team = team.clone();
        for strand in &mut team.strands {
            strand.accumulators = self.accumulators(header, strand)?;
            for accumulator in &mut strand.accumulators {
                let seed = splat(accumulator.seed(), lanes);
                accumulator.parts =
                    (0..copies).map(|_| self.define("part", seed.clone(), out)).collect();
            }
        }
        self.in_blocks(header, &team, shape, out)?;

        for accumulator in team.strands.iter().flat_map(|strand| &strand.accumulators) {
            let part = |var: VarId| Expr::var(var, self.variables[var].ty);
            let first = accumulator.parts[0];
            let halves = (0..lanes.ilog2()).rev();
            let halves = halves.map(|power| window(part(first), part(first), 1 << power));
            let others = accumulator.parts[1..].iter().map(|&var| part(var)).chain(halves);
            out.extend(others.map(|it| Stmt::set(first, accumulator.combine(part(first), it))));
            out.push(accumulator.add_to_whole(extract(&part(first), 0)));
        }
        Ok(())
    }

    /// Each iteration gathers in a register, and adds that to its thread's slot.
    fn reduce_on_threads(
        &mut self,
        header: &ast::For,
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered {
        let (slots, n_threads) = self.buffers.slots().ok_or(Failure::Irregular)?;
        let accumulators = self.accumulators(header, &team.strands[0])?;
        let slot = |thread: &Expr, position: usize| {
            let stride = Expr::int(SLOT_BYTES * accumulators.len() as i64);
            let own =
                Subscript { index: Expr::int(position as i64), stride: Expr::int(SLOT_BYTES) };
            address(slots.clone(), vec![Subscript { index: thread.clone(), stride }, own])
        };
        let store = |address: Expr, value| StmtKind::Assign(Place::Memory(address), value).into();
        let for_each_slot = |this: &mut Self, action: &dyn Fn(&Accumulator, Expr) -> Stmt| {
            let (counter, thread) = this.counter("thread");
            let body = accumulators.iter().enumerate();
            let body = body.map(|(i, it)| action(it, slot(&thread.to_ir(), i))).collect();
            let (first, last) = (Expr::int(0), n_threads.clone().binary(Binary::Sub, Expr::int(1)));
            let execution = Execution::Sequential;
            StmtKind::For(For { counter, first, last, step: 1, execution, body }).into()
        };
        out.push(for_each_slot(self, &|it, slot| store(slot, it.seed())));

        let (mut inner, mut before, mut after) = (team.clone(), Block::new(), Block::new());
        let thread = self.query(StmtKind::ThreadNumber, &mut after);
        for (i, accumulator) in accumulators.iter().enumerate() {
            let (array, ty) = (accumulator.array, accumulator.whole.ty);
            let var = self.define("part", accumulator.seed(), &mut before);
            inner.strands[0].privates.push(Private { array, var, mask: None });
            let gathered = accumulator.combine(slot(&thread, i).load(ty), Expr::var(var, ty));
            after.push(store(slot(&thread, i), gathered));
        }
        inner.strands[0].wrapping = accumulators.iter().map(|it| it.array).collect();
        let mut code = Block::new();
        self.in_parallel_loop = true;
        let lowered = self.in_blocks(header, &inner, Shape::SINGLE, &mut code);
        self.in_parallel_loop = false;
        lowered?;
        let [Stmt { kind: StmtKind::For(only), .. }] = &mut code[..] else {
            return Err(Failure::Irregular);
        };
        // Dealing iterations out on demand would change the rounding from run to run.
        only.execution = Execution::Parallel { worthwhile: self.threaded.clone(), uneven: false };
        only.body = [before, core::mem::take(&mut only.body), after].concat();
        out.extend(code);

        out.push(for_each_slot(self, &|it, slot| it.add_to_whole(slot.load(it.whole.ty))));
        Ok(())
    }
}
