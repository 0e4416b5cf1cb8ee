//! Iterations that run together, and the masks that tell which of them are active.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Block, Expr, Lanes, Scalar, StmtKind, VarId};
use motzkin_presburger::Name;
use motzkin_scop::{ArrayId, Scop};

use super::{Failure, Lowered, Lowering, both, guarded, linear::Linear, regroup::Accumulator};
use crate::{
    Error,
    ast::{self, Op},
};

/// The strands that walk a subtree together, in the order in which they run each statement.
#[derive(Clone)]
pub(super) struct Lockstep {
    pub strands: Vec<Strand>,
    /// The lanes of each strand; 1 outside vector loops.
    pub lanes: u32,
    /// Whether no strand touches an element that another writes.
    pub independent: bool,
}

/// One iteration, or one vector of iterations.
#[derive(Clone)]
pub(super) struct Strand {
    /// The parameters and counters in scope.
    pub names: Vec<(Name, Linear)>,
    pub privates: Vec<Private>,
    /// Those that the next loop shares out among its lanes.
    pub accumulators: Vec<Accumulator>,
    /// The scalars of which the strand has only a part, whose updates have to wrap.
    pub wrapping: Vec<ArrayId>,
    /// Whether the strand runs at all. If it holds, at least one lane is active.
    pub active: Expr,
    /// The active lanes, within the vector; `None` for all.
    pub mask: Option<Lanes>,
}

/// A strand's own version of a private array.
#[derive(Clone)]
pub(super) struct Private {
    pub array: ArrayId,
    /// The register of a scalar, or the address of an array.
    pub var: VarId,
    /// The lanes that were active when it was made. No other lane is ever read.
    pub mask: Option<Lanes>,
}

impl Lockstep {
    pub(super) fn alone(scop: &Scop) -> Self {
        let value = |register| Linear::atom(Expr::var(register, Scalar::I64));
        let names =
            scop.parameters.iter().map(|it| (it.name.clone(), value(it.register))).collect();
        let strand = Strand {
            names,
            privates: Vec::new(),
            accumulators: Vec::new(),
            wrapping: Vec::new(),
            active: Expr::truth(true),
            mask: None,
        };
        Self { strands: vec![strand], lanes: 1, independent: true }
    }

    pub(super) fn is_alone(&self) -> bool {
        self.strands.len() == 1 && self.lanes == 1
    }
}

impl Strand {
    /// Whether it is known to run.
    pub(super) fn is_active(&self) -> bool {
        self.active.as_int() == Some(1)
    }

    /// The value of an integer expression; irregular if it is not linear in the lane.
    pub(super) fn linear(&self, expr: &ast::Expr) -> Lowered<Linear> {
        Ok(match expr {
            ast::Expr::Int(value) => {
                value.to_i64().ok_or_else(|| Error::ConstantTooLarge(value.clone()))?.into()
            }
            ast::Expr::Name(name) => self.value_of(name).clone(),
            ast::Expr::Neg(a) => self.linear(a)?.times(-1),
            ast::Expr::Binary(Op::Add, a, b) => self.linear(a)?.plus_times(&self.linear(b)?, 1),
            ast::Expr::Binary(Op::Sub, a, b) => self.linear(a)?.minus(&self.linear(b)?),
            ast::Expr::Binary(Op::Mul, a, b) => {
                let (a, b) = (self.linear(a)?, self.linear(b)?);
                match (a.as_constant(), b.as_constant()) {
                    (Some(factor), _) => b.times(factor),
                    (_, Some(factor)) => a.times(factor),
                    (None, None) => Linear::atom(self.uniform(expr)?),
                }
            }
            _ => Linear::atom(self.uniform(expr)?),
        })
    }

    /// The value of any expression; irregular if it depends on the lane.
    pub(super) fn uniform(&self, expr: &ast::Expr) -> Lowered<Expr> {
        let mut varies = false;
        let value = expr.to_ir(&mut |name| {
            let value = self.value_of(name);
            varies |= value.lane() != 0;
            value.to_ir()
        })?;
        if varies { Err(Failure::Irregular) } else { Ok(value) }
    }

    fn value_of(&self, name: &Name) -> &Linear {
        let binding = self.names.iter().rfind(|(own, _)| own == name);
        &binding.expect("the AST names only parameters and enclosing counters").1
    }

    /// The single iteration in the given lane.
    pub(super) fn at_lane(&self, lane: &Linear) -> Self {
        let names = self.names.iter().map(|(name, value)| (name.clone(), value.at_lane(lane)));
        Self {
            names: names.collect(),
            privates: self.privates.clone(),
            accumulators: Vec::new(),
            wrapping: Vec::new(),
            active: Expr::truth(true),
            mask: None,
        }
    }

    /// The active lane nearest to `lane`. Spare lanes load from there, which cannot fault.
    pub(super) fn nearest_active(&self, lane: u32) -> Linear {
        let lane = Linear::from(i64::from(lane));
        let Some(Lanes { first, end }) = &self.mask else { return lane };
        let last = Linear::atom(end.clone()).offset(-1);
        let raised = Linear::extreme(Binary::Max, [lane, Linear::atom(first.clone())]);
        Linear::extreme(Binary::Min, [raised, last])
    }

    /// Splits `condition` into a part that is the same in all lanes and values that must be at
    /// least zero.
    fn split(&self, condition: &ast::Expr, tests: &mut Vec<Linear>) -> Lowered<Expr> {
        let ast::Expr::Binary(op, a, b) = condition else { return self.uniform(condition) };
        let excess = || Ok::<_, Failure>(self.linear(a)?.minus(&self.linear(b)?));
        match op {
            Op::And => return Ok(both(self.split(a, tests)?, self.split(b, tests)?)),
            Op::Ge => tests.push(excess()?),
            Op::Gt => tests.push(excess()?.offset(-1)),
            Op::Le => tests.push(excess()?.times(-1)),
            Op::Lt => tests.push(excess()?.times(-1).offset(-1)),
            Op::Eq => tests.extend([excess()?, excess()?.times(-1)]),
            _ => return self.uniform(condition),
        }
        Ok(Expr::truth(true))
    }
}

impl Lowering<'_> {
    /// Leaves active only the lanes of `strand` in which every test is at least zero.
    pub(super) fn narrow(
        &mut self,
        strand: &mut Strand,
        lanes: u32,
        tests: &[Linear],
        out: &mut Block,
    ) {
        let mut active = strand.active.clone();
        let whole = Lanes { first: Expr::int(0), end: Expr::int(lanes.into()) };
        let Lanes { first, end } = strand.mask.clone().unwrap_or(whole);
        let (mut firsts, mut ends) = (vec![Linear::atom(first)], vec![Linear::atom(end)]);
        for test in tests {
            // `a·lane + r ≥ 0` means `lane ≥ −⌊r / a⌋` if `a > 0`, and `lane ≤ ⌊r / −a⌋` if not.
            match test.lane() {
                0 => active = both(active, test.is_non_negative()),
                a if a > 0 => firsts.push(test.floor_div(a).times(-1)),
                a => ends.push(test.floor_div(-a).offset(1)),
            }
        }
        if firsts.len() + ends.len() > 2 {
            let first = self.hold("first_lane", Linear::extreme(Binary::Max, firsts).to_ir(), out);
            let end = self.hold("end_lane", Linear::extreme(Binary::Min, ends).to_ir(), out);
            let count = Linear::atom(end.clone()).minus(&Linear::atom(first.clone()));
            active = both(active, count.offset(-1).is_non_negative());
            strand.mask = Some(Lanes { first, end });
        }
        if active != strand.active {
            strand.active = self.hold("active", active, out);
        }
    }

    /// Runs `emit` for the team, under one test if its strands are all active or all idle.
    pub(super) fn if_active(
        &mut self,
        mut team: Lockstep,
        out: &mut Block,
        emit: impl FnOnce(&mut Self, &Lockstep, &mut Block) -> Lowered,
    ) -> Lowered {
        let active = team.strands[0].active.clone();
        if team.strands.iter().any(|strand| strand.active != active) {
            return emit(self, &team, out);
        }
        team.strands.iter_mut().for_each(|strand| strand.active = Expr::truth(true));
        let mut body = Block::new();
        emit(self, &team, &mut body)?;
        out.extend(guarded(active, body));
        Ok(())
    }

    pub(super) fn branch(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Node,
        otherwise: Option<&ast::Node>,
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered {
        let test = team.strands[0].uniform(condition).ok();
        let agree = |test: &Expr| {
            team.strands
                .iter()
                .all(|strand| strand.uniform(condition).is_ok_and(|own| own == *test))
        };
        if let Some(test) = test.filter(agree) {
            let mut arms = [Block::new(), Block::new()];
            self.node(then, team, &mut arms[0])?;
            otherwise.map(|node| self.node(node, team, &mut arms[1])).transpose()?;
            let [then, otherwise] = arms;
            out.push(StmtKind::If(test, then, otherwise).into());
            return Ok(());
        }
        if otherwise.is_some() {
            // The two arms would change the order in which the strands run.
            return Err(Failure::Irregular);
        }
        self.masked_branch(condition, then, team, out)
    }

    /// A branch that only some strands or lanes take. A loop in it also gets a version for all.
    fn masked_branch(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Node,
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered {
        let (mut masked, mut inner) = (Block::new(), team.clone());
        let mut everywhere = Expr::truth(true);
        for strand in &mut inner.strands {
            let mut tests = Vec::new();
            let uniform = strand.split(condition, &mut tests)?;
            let least =
                tests.iter().map(|test| least_over_lanes(test, team.lanes).is_non_negative());
            everywhere = least.fold(both(everywhere, uniform.clone()), both);
            if uniform.as_int().is_none() {
                strand.active =
                    self.hold("active", both(strand.active.clone(), uniform), &mut masked);
            }
            self.narrow(strand, team.lanes, &tests, &mut masked);
        }
        self.if_active(inner, &mut masked, |this, inner, out| this.node(then, inner, out))?;
        if holds_loop(then) {
            let mut unmasked = Block::new();
            self.node(then, team, &mut unmasked)?;
            masked = vec![StmtKind::If(everywhere, unmasked, masked).into()];
        }
        out.extend(masked);
        Ok(())
    }
}

pub(super) fn least_over_lanes(value: &Linear, lanes: u32) -> Linear {
    value.at_lane(&Linear::from(if value.lane() < 0 { i64::from(lanes) - 1 } else { 0 }))
}

pub(super) fn holds_loop(node: &ast::Node) -> bool {
    node.any(&|node| matches!(node, ast::Node::For(_)))
}
