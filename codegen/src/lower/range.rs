//! The bounds of a loop in lockstep, which may differ from strand to strand and from lane to lane.

use alloc::{vec, vec::Vec};

use motzkin_ir::Binary;

use super::{
    Lowered,
    linear::Linear,
    lockstep::{Lockstep, Strand, least_over_lanes},
    loops::Shape,
};
use crate::{
    Error,
    ast::{self, Op},
};

/// A loop, with the bounds that each strand of the team gives it.
pub(super) struct Range<'a> {
    pub header: &'a ast::For,
    pub team: &'a Lockstep,
    pub step: i64,
    /// For each strand, values that the counter is at least.
    pub lower: Vec<Vec<Linear>>,
    /// For each strand, values that the negated counter is at least.
    pub upper: Vec<Vec<Linear>>,
}

/// The parts of a loop's range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Before,
    Middle,
    After,
}

impl<'a> Range<'a> {
    pub(super) fn of(header: &'a ast::For, team: &'a Lockstep) -> Lowered<Self> {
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

    /// How far the counter moves from one strand of a block to the next.
    pub(super) fn unit(&self, shape: Shape) -> i64 {
        self.step * i64::from(shape.lanes)
    }

    /// The values that must be at least zero for the counter's `value` to be within the bounds of
    /// the outer `strand`, in a part that ends at `last`.
    pub(super) fn tests(
        &self,
        part: Part,
        shape: Shape,
        strand: usize,
        value: &Linear,
        last: &Linear,
    ) -> Vec<Linear> {
        let mut tests = Vec::new();
        if part == Part::Before && is_uniform(&self.lower) {
            tests.push(last.clone().minus(value));
        } else if part == Part::Before {
            tests.extend(self.lower[strand].iter().map(|bound| value.clone().minus(bound)));
        }
        if part != Part::Middle && (shape.lanes > 1 || !is_uniform(&self.upper)) {
            tests.extend(self.upper[strand].iter().map(|bound| value.times(-1).minus(bound)));
        }
        tests
    }
}

pub(super) fn operands_of(expr: &ast::Expr, op: Op) -> Vec<&ast::Expr> {
    match expr {
        ast::Expr::Binary(own, a, b) if *own == op => {
            [operands_of(a, op), operands_of(b, op)].concat()
        }
        _ => vec![expr],
    }
}

pub(super) fn is_uniform(bounds: &[Vec<Linear>]) -> bool {
    bounds[0].iter().all(|bound| bound.lane() == 0) && bounds.iter().all(|own| *own == bounds[0])
}

/// A value at or below the lower bound of every strand and lane. The strands' lists have the same
/// length, and `max_p min_s b(s, p) ≤ min_s max_p b(s, p)`.
pub(super) fn loosest(bounds: &[Vec<Linear>], lanes: u32) -> Linear {
    let least = |piece: usize| {
        Linear::extreme(Binary::Min, bounds.iter().map(|own| least_over_lanes(&own[piece], lanes)))
    };
    Linear::extreme(Binary::Max, (0..bounds[0].len()).map(least))
}

/// The greatest lower bound of any strand and lane.
pub(super) fn tightest(bounds: &[Vec<Linear>], lanes: u32) -> Linear {
    let greatest = |bound: &Linear| least_over_lanes(&bound.times(-1), lanes).times(-1);
    Linear::extreme(Binary::Max, bounds.iter().flatten().map(greatest))
}
