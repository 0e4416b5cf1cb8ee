//! Loops in lockstep.
//!
//! A loop takes *blocks* of iterations: one iteration, a jam of several, or several vectors. Its
//! range is cut in three. In the middle, whole blocks lie within the bounds of every strand and
//! lane. Before and after that, one iteration or vector runs at a time, under a mask.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Block, Execution, Expr, For, Stmt, StmtKind};
use motzkin_scop::tree::Annotation;

use super::{
    Failure, Lowered, Lowering, guarded,
    jam::keeps_schedule_order,
    linear::Linear,
    lockstep::{Lockstep, Strand, holds_loop, least_over_lanes},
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

/// A loop, with the bounds that each strand of the team gives it.
struct Range<'a> {
    header: &'a ast::For,
    team: &'a Lockstep,
    step: i64,
    /// For each strand, values that the counter is at least.
    lower: Vec<Vec<Linear>>,
    /// For each strand, values that the negated counter is at least.
    upper: Vec<Vec<Linear>>,
}

/// The parts of a loop's range.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Before,
    Middle,
    After,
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
        let unit = step * i64::from(shape.lanes);
        let block = unit * i64::from(shape.copies);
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
        let gap = if is_uniform(lower) {
            let mut strand = team.strands[0].clone();
            strand.names.push((header.counter.clone(), start.clone().with_lane(1)));
            straight.as_ref().and_then(|body| self.misalignment(body, &strand, shape.lanes))
        } else {
            let gap = tightest(lower, team.lanes).minus(&start);
            Some(gap.offset(unit - 1).floor_div(unit).times(unit))
        };
        if let Some(gap) = gap {
            let middle = self.named("first", start.clone().plus_times(&gap, 1), out);
            let last = Linear::extreme(Binary::Min, [middle.clone().offset(-1), hull_last.clone()]);
            out.push(self.part(range, Part::Before, single, &last)?.over(&start, &last));
            start = middle;
        }

        let carries = team.independent && shape.copies == 1;
        self.stream = straight.filter(|_| carries).map(|body| Stream::of(&body));
        let middle = self.part(range, Part::Middle, shape, &hull_last);
        let Stream { mut prelude, latch, .. } = self.stream.take().unwrap_or_default();
        let mut middle = middle?;
        let common_last = if is_uniform(upper) {
            hull_last.clone()
        } else {
            tightest(upper, team.lanes).times(-1)
        };
        let look_ahead = if latch.is_empty() { 0 } else { unit };
        let room = Linear::extreme(
            Binary::Max,
            [common_last.minus(&start).offset(step - look_ahead), 0.into()],
        );
        let rest = self.named("rest", start.clone().plus_times(&room.floor_div(block), block), out);
        let last = rest.clone().offset(-1);
        if latch.is_empty() {
            out.push(middle.over(&start, &last));
        } else {
            let mut at_start =
                |expr: &Expr| (expr.as_var() == Some(middle.0.counter)).then(|| start.to_ir());
            prelude.iter_mut().for_each(|stmt| stmt.rewrite(&mut at_start));
            middle.0.body.extend(latch);
            prelude.push(middle.over(&start, &last));
            out.extend(guarded(last.minus(&start).is_non_negative(), prelude));
        }

        if !is_uniform(upper) || block > *step {
            out.push(self.part(range, Part::After, single, &hull_last)?.over(&rest, &hull_last));
        }
        Ok(())
    }

    /// One part of the loop, whose iterations go no further than `last`.
    fn part(
        &mut self,
        range: &Range<'_>,
        part: Part,
        shape: Shape,
        last: &Linear,
    ) -> Lowered<Unbounded> {
        let Range { header, team, step, lower, upper } = range;
        let (counter, position) = self.counter(&header.counter);
        let unit = step * i64::from(shape.lanes);
        let lanes = team.lanes * shape.lanes;
        let mut body = Block::new();

        let mut strands: Vec<Strand> = Vec::new();
        let mut previous_tests = Vec::new();
        for (i, outer) in team.strands.iter().enumerate() {
            for copy in 0..i64::from(shape.copies) {
                let value = position.clone().offset(copy * unit);
                let value = if shape.lanes > 1 { value.with_lane(*step) } else { value };
                let mut tests = Vec::new();
                if part == Part::Before && is_uniform(lower) {
                    tests.push(last.clone().minus(&value));
                } else if part == Part::Before {
                    tests.extend(lower[i].iter().map(|bound| value.clone().minus(bound)));
                }
                if part != Part::Middle && (shape.lanes > 1 || !is_uniform(upper)) {
                    tests.extend(upper[i].iter().map(|bound| value.times(-1).minus(bound)));
                }
                let mut strand = outer.clone();
                strand.names.push((header.counter.clone(), value));
                strand.take_parts(copy as usize);
                // Strands that are masked alike share one mask, and so one test.
                match (strands.last(), i.checked_sub(1).map(|i| &team.strands[i])) {
                    (Some(twin), Some(before))
                        if tests == previous_tests
                            && (&before.active, &before.mask) == (&outer.active, &outer.mask) =>
                    {
                        (strand.active, strand.mask) = (twin.active.clone(), twin.mask.clone());
                    }
                    _ => self.narrow(&mut strand, lanes, &tests, &mut body),
                }
                previous_tests = tests;
                strands.push(strand);
            }
        }
        let independent =
            team.independent && (shape.copies == 1 || header.coincident || shape.lanes > 1);
        let inner = Lockstep { strands, lanes, independent };

        let execution = self.execution(range, shape);
        let was_parallel = self.in_parallel_loop;
        self.in_parallel_loop |= matches!(execution, Execution::Parallel { .. });
        let emitted = self
            .if_active(inner, &mut body, |this, inner, out| this.node(&header.body, inner, out));
        self.in_parallel_loop = was_parallel;
        emitted?;

        let (first, last, step) = (Expr::int(0), Expr::int(0), unit * i64::from(shape.copies));
        Ok(Unbounded(For { counter, first, last, step, execution, body }))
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

impl<'a> Range<'a> {
    fn of(header: &'a ast::For, team: &'a Lockstep) -> Lowered<Self> {
        let last = header.last.as_ref().ok_or(Error::Inexpressible("an endless loop"))?;
        let step =
            header.step.to_i64().ok_or_else(|| Error::ConstantTooLarge(header.step.clone()))?;
        let bounds = |bound: &ast::Expr, op: Op, sign: i64| -> Lowered<Vec<Vec<Linear>>> {
            let pieces = operands_of(bound, op);
            let of_strand = |strand: &Strand| {
                pieces.iter().map(|piece| Ok(strand.linear(piece)?.times(sign))).collect()
            };
            team.strands.iter().map(of_strand).collect()
        };
        let (lower, upper) = (bounds(&header.first, Op::Max, 1)?, bounds(last, Op::Min, -1)?);
        Ok(Self { header, team, step, lower, upper })
    }
}

fn operands_of(expr: &ast::Expr, op: Op) -> Vec<&ast::Expr> {
    match expr {
        ast::Expr::Binary(own, a, b) if *own == op => {
            [operands_of(a, op), operands_of(b, op)].concat()
        }
        _ => vec![expr],
    }
}

fn is_uniform(bounds: &[Vec<Linear>]) -> bool {
    bounds[0].iter().all(|bound| bound.lane() == 0) && bounds.iter().all(|own| *own == bounds[0])
}

/// A value at or below the lower bound of every strand and lane. The strands' lists have the same
/// length, and `max_p min_s b(s, p) ≤ min_s max_p b(s, p)`.
fn loosest(bounds: &[Vec<Linear>], lanes: u32) -> Linear {
    let least = |piece: usize| {
        Linear::extreme(Binary::Min, bounds.iter().map(|own| least_over_lanes(&own[piece], lanes)))
    };
    Linear::extreme(Binary::Max, (0..bounds[0].len()).map(least))
}

/// The greatest lower bound of any strand and lane.
fn tightest(bounds: &[Vec<Linear>], lanes: u32) -> Linear {
    let greatest = |bound: &Linear| least_over_lanes(&bound.times(-1), lanes).times(-1);
    Linear::extreme(Binary::Max, bounds.iter().flatten().map(greatest))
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
