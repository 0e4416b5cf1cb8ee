//! The proof that generated bounds and subscripts do not overflow, by interval arithmetic.
//!
//! The run-time check keeps each parameter within [`MAX_PARAMETER`]. A value passes if it stays
//! within ±2^56, which leaves room for the offsets of lanes and strands and for regrouping its sums.

use alloc::vec::Vec;

use motzkin_presburger::Name;
use motzkin_scop::MAX_PARAMETER;

use super::loops::MOST_IN_A_BLOCK;
use crate::{
    Error, Result,
    ast::{Expr, Node, Op},
};

const VALUE_LIMIT: i128 = 1 << 56;

pub(super) fn confirm_no_overflow(tree: &Node) -> Result<()> {
    Magnitudes::default().node(tree)
}

pub(super) fn confirm_fits(value: &Expr) -> Result<()> {
    Magnitudes::default().of(value).map(drop)
}

/// A bound on the absolute value of each counter in scope.
#[derive(Default)]
struct Magnitudes(Vec<(Name, i128)>);

impl Magnitudes {
    fn node(&mut self, node: &Node) -> Result<()> {
        let depth = self.0.len();
        match node {
            Node::For(header) => {
                let last = header.last.as_ref().ok_or(Error::Inexpressible("an endless loop"))?;
                let step = self.of(&Expr::Int(header.step.clone()))?;
                // Strands and lanes run past the bound, by less than two blocks.
                let overshoot = 2 * step * i128::from(MOST_IN_A_BLOCK);
                let reach = self.of(&header.first)?.max(self.of(last)?) + overshoot;
                self.0.push((header.counter.clone(), reach));
            }
            Node::Let { name, value, .. } => self.0.push((name.clone(), self.of(value)?)),
            Node::If { condition, .. } => drop(self.of(condition)?),
            Node::Call(call) => {
                for value in &call.arguments {
                    self.of(value)?;
                }
            }
            Node::Block(_) | Node::Mark { .. } => {}
        }
        node.children().into_iter().try_for_each(|child| self.node(child))?;
        self.0.truncate(depth);
        Ok(())
    }

    fn of(&self, expr: &Expr) -> Result<i128> {
        let bound = match expr {
            Expr::Int(value) => value.to_i64().map_or(i128::MAX, |value| i128::from(value).abs()),
            Expr::Bool(_) => 1,
            Expr::Name(name) => {
                let counter = self.0.iter().rfind(|(own, _)| own == name);
                counter.map_or(MAX_PARAMETER.into(), |(_, bound)| *bound)
            }
            Expr::Neg(a) => self.of(a)?,
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.of(a)?, self.of(b)?);
                match op {
                    Op::Add | Op::Sub => a + b,
                    Op::Mul => a * b,
                    Op::FloorDiv | Op::Div => a / b.max(1) + 1,
                    Op::Rem => b,
                    _ => a.max(b),
                }
            }
            Expr::Select(condition, a, b) => {
                self.of(condition)?;
                self.of(a)?.max(self.of(b)?)
            }
        };
        if bound > VALUE_LIMIT {
            return Err(Error::Inexpressible("a bound that might overflow 64 bits"));
        }
        Ok(bound)
    }
}
