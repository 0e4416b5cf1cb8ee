//! Loops in lockstep.
//!
//! A loop takes *blocks* of iterations: one iteration, a jam of several, or several vectors. Its
//! range is cut in three. In the middle, whole blocks lie within the bounds of every strand and
//! lane. Before and after that, one iteration or vector runs at a time, under a mask.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Block, Execution, Expr, For, Stmt, StmtKind};
use motzkin_scop::tree::Annotation;

use super::{
    Failure, Lowered, Lowering,
    call::Instance,
    guarded,
    jam::keeps_schedule_order,
    linear::Linear,
    lockstep::{Lockstep, Strand, holds_loop},
    range::{Part, Range, is_uniform, loosest, operands_of, tightest},
    stream::Stream,
};
use crate::{
    Error, Result,
    ast::{self, Op},
};

/// The most iterations that one loop takes at a time.
pub(super) const MOST_IN_A_BLOCK: u32 = 1 << 11;

/// The shape of a block of iterations.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// A power of two; more than 1 if this loop's iterations are the lanes.
    pub lanes: u32,
    pub copies: u32,
}

impl Shape {
    pub(super) const SINGLE: Self = Self { lanes: 1, copies: 1 };

    /// The shape that an annotation asks for.
    pub(super) fn new(lanes: u32, copies: u32) -> Result<Self> {
        if lanes.is_power_of_two() && (1..=MOST_IN_A_BLOCK / lanes).contains(&copies) {
            Ok(Self { lanes, copies })
        } else {
            Err(Error::Inexpressible("a vector or a jam of an impossible size"))
        }
    }
}

/// A loop that has its body, but not yet its bounds.
struct Unbounded(For);

impl Unbounded {
    fn over(self, first: &Linear, last: &Linear) -> Stmt {
        StmtKind::For(For { first: first.to_ir(), last: last.to_ir(), ..self.0 }).into()
    }
}

impl Lowering<'_> {
    pub(super) fn for_loop(
        &mut self,
        header: &ast::For,
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered {
        let shape = match header.annotation {
            Annotation::Vector { lanes, copies } if team.lanes == 1 => Shape::new(lanes, copies)?,
            Annotation::Jam(copies) if header.coincident || keeps_schedule_order(header) => {
                Shape::new(1, copies)?
            }
            _ => return self.in_blocks(header, team, Shape::SINGLE, out),
        };
        self.or_one_at_a_time(header, team, out, &|this, code| {
            this.in_blocks(header, team, shape, code)
        })
    }

    /// The code that `attempt` makes of the loop, or a plain loop if that turns out irregular.
    pub(super) fn or_one_at_a_time(
        &mut self,
        header: &ast::For,
        team: &Lockstep,
        out: &mut Block,
        attempt: &dyn Fn(&mut Self, &mut Block) -> Lowered,
    ) -> Lowered {
        let mut code = Block::new();
        match attempt(self, &mut code) {
            Err(Failure::Irregular) => self.in_blocks(header, team, Shape::SINGLE, out),
            outcome => outcome.map(|()| out.extend(code)),
        }
    }

    /// The loop in blocks of the given shape, with what remains before and after them.
    pub(super) fn in_blocks(
        &mut self,
        header: &ast::For,
        team: &Lockstep,
        shape: Shape,
        out: &mut Block,
    ) -> Lowered {
        let range = &Range::of(header, team)?;
        let Range { step, lower, upper, .. } = range;
        let block = range.unit(shape) * i64::from(shape.copies);
        let hull_first = loosest(lower, team.lanes);
        let hull_last = loosest(upper, team.lanes).times(-1);
        if is_uniform(lower) && is_uniform(upper) && block == *step {
            let middle = self.part(range, Part::Middle, shape, &hull_last)?;
            out.push(middle.over(&hull_first, &hull_last));
            return Ok(());
        }
        if !is_uniform(lower) && *step > 1 {
            return Err(Failure::Irregular);
        }
        let single = Shape { copies: 1, ..shape };
        let streams = shape.lanes > 1 && *step == 1 && team.strands.iter().all(Strand::is_active);
        let straight = streams.then(|| self.straight_line(&header.body)).flatten();

        let hull_last = self.named("last", hull_last, out);
        let mut start = self.named("first", hull_first, out);
        if let Some(gap) = self.gap_before_blocks(range, shape, &start, straight.as_deref()) {
            let middle = self.named("first", start.clone().plus_times(&gap, 1), out);
            let last = Linear::extreme(Binary::Min, [middle.clone().offset(-1), hull_last.clone()]);
            out.push(self.part(range, Part::Before, single, &last)?.over(&start, &last));
            start = middle;
        }
        let carries = team.independent && shape.copies == 1;
        self.stream = straight.filter(|_| carries).map(|body| Stream::of(&body));
        let rest = self.whole_blocks(range, shape, &start, &hull_last, out)?;
        if !is_uniform(upper) || block > *step {
            out.push(self.part(range, Part::After, single, &hull_last)?.over(&rest, &hull_last));
        }
        Ok(())
    }

    /// How far past `start` the whole blocks begin: where every strand and lane has begun, or else
    /// where the stores of a `straight` body are aligned.
    fn gap_before_blocks(
        &self,
        range: &Range<'_>,
        shape: Shape,
        start: &Linear,
        straight: Option<&[Instance<'_>]>,
    ) -> Option<Linear> {
        let Range { header, team, lower, .. } = range;
        if !is_uniform(lower) {
            let (gap, unit) = (tightest(lower, team.lanes).minus(start), range.unit(shape));
            return Some(gap.offset(unit - 1).floor_div(unit).times(unit));
        }
        let mut strand = team.strands[0].clone();
        strand.names.push((header.counter.clone(), start.clone().with_lane(1)));
        self.misalignment(straight?, &strand, shape.lanes)
    }

    /// The middle part, from `start` on, which uses up the pending stream. Returns where it ends.
    fn whole_blocks(
        &mut self,
        range: &Range<'_>,
        shape: Shape,
        start: &Linear,
        hull_last: &Linear,
        out: &mut Block,
    ) -> Lowered<Linear> {
        let Range { team, step, upper, .. } = range;
        let block = range.unit(shape) * i64::from(shape.copies);
        let middle = self.part(range, Part::Middle, shape, hull_last);
        let Stream { mut prelude, latch, .. } = self.stream.take().unwrap_or_default();
        let mut middle = middle?;
        let common_last = if is_uniform(upper) {
            hull_last.clone()
        } else {
            tightest(upper, team.lanes).times(-1)
        };
        let look_ahead = if latch.is_empty() { 0 } else { range.unit(shape) };
        let room = common_last.minus(start).offset(step - look_ahead);
        let n_blocks = Linear::extreme(Binary::Max, [room, 0.into()]).floor_div(block);
        let rest = self.named("rest", start.clone().plus_times(&n_blocks, block), out);
        let last = rest.clone().offset(-1);
        if latch.is_empty() {
            out.push(middle.over(start, &last));
            return Ok(rest);
        }
        let mut at_start =
            |expr: &Expr| (expr.as_var() == Some(middle.0.counter)).then(|| start.to_ir());
        prelude.iter_mut().for_each(|stmt| stmt.rewrite(&mut at_start));
        middle.0.body.extend(latch);
        prelude.push(middle.over(start, &last));
        out.extend(guarded(last.minus(start).is_non_negative(), prelude));
        Ok(rest)
    }

    /// One part of the loop, whose iterations go no further than `last`.
    fn part(
        &mut self,
        range: &Range<'_>,
        part: Part,
        shape: Shape,
        last: &Linear,
    ) -> Lowered<Unbounded> {
        let header = range.header;
        let (counter, position) = self.counter(&header.counter);
        let mut body = Block::new();
        let tests = |strand, value: &Linear| range.tests(part, shape, strand, value, last);
        let inner = self.team_of_block(range, shape, &position, &tests, &mut body);

        let execution = self.execution(range, shape);
        let was_parallel = self.in_parallel_loop;
        self.in_parallel_loop |= matches!(execution, Execution::Parallel { .. });
        let emitted = self
            .if_active(inner, &mut body, |this, inner, out| this.node(&header.body, inner, out));
        self.in_parallel_loop = was_parallel;
        emitted?;

        let step = range.unit(shape) * i64::from(shape.copies);
        Ok(Unbounded(For {
            counter,
            first: Expr::int(0),
            last: Expr::int(0),
            step,
            execution,
            body,
        }))
    }

    /// The strands of the block at `position`. Each is masked by the `tests` for its outer strand and
    /// its value of the counter.
    fn team_of_block(
        &mut self,
        range: &Range<'_>,
        shape: Shape,
        position: &Linear,
        tests: &dyn Fn(usize, &Linear) -> Vec<Linear>,
        out: &mut Block,
    ) -> Lockstep {
        let Range { header, team, step, .. } = range;
        let lanes = team.lanes * shape.lanes;
        let mut strands: Vec<Strand> = Vec::new();
        let mut previous_tests = Vec::new();
        for (i, outer) in team.strands.iter().enumerate() {
            let is_masked_alike = team.strands[..i].last().is_some_and(|before| {
                (&before.active, &before.mask) == (&outer.active, &outer.mask)
            });
            for copy in 0..shape.copies {
                let value = position.clone().offset(i64::from(copy) * range.unit(shape));
                let value = if shape.lanes > 1 { value.with_lane(*step) } else { value };
                let tests = tests(i, &value);
                let mut strand = outer.clone();
                strand.names.push((header.counter.clone(), value));
                strand.take_parts(copy as usize);
                // Strands that are masked alike share one mask, and so one test.
                match strands.last().filter(|_| is_masked_alike && tests == previous_tests) {
                    Some(twin) => {
                        (strand.active, strand.mask) = (twin.active.clone(), twin.mask.clone())
                    }
                    None => self.narrow(&mut strand, lanes, &tests, out),
                }
                previous_tests = tests;
                strands.push(strand);
            }
        }
        let independent =
            team.independent && (shape.copies == 1 || header.coincident || shape.lanes > 1);
        Lockstep { strands, lanes, independent }
    }

    fn execution(&self, range: &Range<'_>, shape: Shape) -> Execution {
        let Range { header, team, .. } = range;
        match header.annotation {
            Annotation::Parallel if team.is_alone() && !self.in_parallel_loop => {
                Execution::Parallel { worthwhile: self.threaded.clone(), uneven: is_uneven(header) }
            }
            Annotation::Independent | Annotation::Vector { .. }
                if team.is_alone()
                    && shape.lanes == 1
                    && !holds_loop(&header.body)
                    && !self.reuses_buffer(&header.body) =>
            {
                Execution::Independent
            }
            _ => Execution::Sequential,
        }
    }
}

/// Whether the loop's iterations differ in cost: it is cut off like an antidiagonal of tiles, or a
/// loop inside has just one bound that moves with the counter. (Both bounds of a tile move.)
fn is_uneven(header: &ast::For) -> bool {
    let mut movers = vec![&header.counter];
    let mut uneven = operands_of(&header.first, Op::Max).len() > 1;
    header.body.walk(&mut |node| {
        if let ast::Node::For(inner) = node {
            let moves = |bound: &ast::Expr| movers.iter().any(|name| bound.mentions(name));
            let (first, last) = (moves(&inner.first), inner.last.as_ref().is_some_and(moves));
            uneven |= first != last;
            if first && last {
                movers.push(&inner.counter);
            }
        }
    });
    uneven
}
