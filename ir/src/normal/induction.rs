//! Induction variables and trip counts.
//!
//! A register is an induction variable if one iteration adds to it a step that the loop does not
//! change. After `k` iterations it holds `first + step · k`, reduced to its type. A comparison
//! `l < r` whose sides draw together by a constant `rate` in each iteration holds for the first
//! `⌈(r₀ − l₀) / rate⌉` of them, provided that neither side wraps round.

mod step;
mod stride;

use alloc::{boxed::Box, vec, vec::Vec};

use self::{
    step::{is_arithmetic, negative, wide_step, without_overflow},
    stride::Strided,
};
use super::{Changes, Irregularity};
use crate::{Address, Binary, Compare, Expr, ExprKind, Scalar, Subscript, Unary, VarId, Variables};

/// The largest constant step, and the largest rate.
const MAX_RATE: i128 = 1 << 31;

/// A register that steps evenly.
pub(super) struct Induction {
    pub var: VarId,
    /// Stands for its value at the head of an iteration.
    placeholder: VarId,
    pub first: Expr,
    /// The step is the sum of these products. For an integer, each stride is 1.
    step: Vec<Subscript>,
    /// Whether the source's increment may wrap round.
    pub wraps: bool,
}

impl Induction {
    /// Recognises `next = placeholder + step`, where `step` has none of the loop's `placeholders`.
    pub fn new(
        var: VarId,
        placeholder: VarId,
        first: &Expr,
        next: &Expr,
        placeholders: &[VarId],
    ) -> Option<Self> {
        let ty = first.ty.scalar;
        let unit = |index| Subscript { index, stride: Expr::int(1) };
        let (mut rest, mut step, mut wraps) = (next, Vec::new(), !ty.is_signed());
        while rest.as_var() != Some(placeholder) {
            // Arithmetic in a type at least as wide keeps the bits that the register holds.
            let keeps_bits = rest.ty.scalar.is_integer() && rest.ty.scalar.bytes() >= ty.bytes();
            rest = match &rest.kind {
                ExprKind::Address(address) if address.offset == 0 => {
                    let widened = |term: &Subscript| Subscript {
                        index: wide_step(&term.index),
                        ..term.clone()
                    };
                    step.extend(address.subscripts.iter().map(widened));
                    &address.base
                }
                _ if !keeps_bits || !ty.is_integer() => return None,
                ExprKind::Cast(operand) => {
                    wraps = true;
                    operand
                }
                ExprKind::Binary(Binary::Add, a, b) => {
                    let (rest, added) = if a.mentions(placeholder) { (a, b) } else { (b, a) };
                    step.push(unit(wide_step(added)));
                    rest
                }
                ExprKind::Binary(Binary::Sub, a, b) => {
                    step.push(unit(negative(b)));
                    a
                }
                _ => return None,
            };
        }
        let induction = Self { var, placeholder, first: first.clone(), step, wraps };
        let is_even = induction.factors().all(|factor| !mentions_any(factor, placeholders));
        is_even.then_some(induction)
    }

    fn factors(&self) -> impl Iterator<Item = &Expr> {
        self.step.iter().flat_map(|term| [&term.index, &term.stride])
    }

    /// The same variable, with a step that has a value even where the source does not evaluate it.
    fn total(&self) -> Self {
        let total = |term: &Subscript| Subscript {
            index: without_overflow(&term.index),
            stride: without_overflow(&term.stride),
        };
        Self { first: self.first.clone(), step: self.step.iter().map(total).collect(), ..*self }
    }

    fn constant_step(&self) -> Option<i128> {
        let step = self.step.iter().try_fold(0i128, |sum, term| {
            sum.checked_add(term.index.fold()?.checked_mul(term.stride.fold()?)?)
        })?;
        Some(self.first.ty.scalar.wrap_signed(step)).filter(|step| step.abs() <= MAX_RATE)
    }

    /// The value `count` iterations after the one that starts with `from`.
    fn advance(&self, from: &Expr, count: &Expr) -> Expr {
        let times = |index: &Expr| index.clone().folded(Binary::Mul, count.clone());
        let ty = from.ty.scalar;
        if ty == Scalar::Pointer {
            let scale = |term: &Subscript| Subscript { index: times(&term.index), ..term.clone() };
            let subscripts = self.step.iter().map(scale).collect();
            let address = Address { base: from.clone(), subscripts, offset: 0 };
            return Expr::new(ExprKind::Address(Box::new(address)), ty);
        }
        let steps = match self.constant_step() {
            Some(step) => vec![times(&constant(step))],
            None => self.step.iter().map(|term| times(&term.index)).collect(),
        };
        // A 64-bit register may hold any value, so the sum must be free to wrap.
        let sum = if ty.bytes() == 8 { Scalar::U64 } else { Scalar::I64 };
        let add = |total: Expr, step: Expr| total.folded(Binary::Add, step.cast(sum));
        steps.into_iter().fold(from.clone().cast(sum), add).cast(ty)
    }
}

/// The condition under which a loop goes on, in terms of the placeholders.
pub(super) enum Test {
    BeforeBody(Expr),
    AfterBody(Expr),
}

/// What a register holds after a loop.
pub(super) struct FinalValue {
    pub var: VarId,
    /// It is a polynomial in the steps if they are, so that subscripts can be split.
    pub value: Expr,
    /// The same without the steps of a loop that is not entered, if they could overflow.
    pub guarded: Option<Expr>,
}

/// The induction variables of a counted loop, and its test.
pub(super) struct Recurrence {
    inductions: Vec<Induction>,
    /// Conditions that must all hold, in order, each with the rate at which it runs out.
    conjuncts: Vec<(Expr, i128)>,
    /// In place of those, the number of iterations of a loop whose step is not a constant.
    strides: Option<Expr>,
    /// What must hold on entry.
    pub requires: Vec<Expr>,
    /// Pointers that trade values in pairs in each iteration: each with its first value and the other.
    pub swapped: Vec<(VarId, [Expr; 2])>,
}

impl Recurrence {
    pub fn new(
        inductions: Vec<Induction>,
        placeholders: &[VarId],
        test: Test,
        variables: &Variables,
        changes: &Changes,
    ) -> Result<Self, Irregularity> {
        let (conjuncts, requires, swapped) = Default::default();
        let mut this = Self { inductions, conjuncts, strides: None, requires, swapped };
        let is_while = matches!(test, Test::BeforeBody(_));
        let condition = match test {
            Test::BeforeBody(condition) => condition,
            // A `do` loop is a `while` loop that repeats the last test and passes it on entry.
            Test::AfterBody(condition) => {
                let mut conjuncts = Vec::new();
                split(&condition, true, &mut conjuncts);
                let earlier = conjuncts.iter().map(|it| this.one_earlier(it, placeholders));
                let condition = earlier.reduce(Expr::and).ok_or(Irregularity::Test)?;
                this.requires.push(this.on_entry(&condition));
                condition
            }
        };
        let mut conjuncts = Vec::new();
        split(&condition, true, &mut conjuncts);
        if let ([test], true) = (&conjuncts[..], is_while)
            && let Some(Strided { trips, requirement }) =
                this.strided(test, placeholders, variables, changes)
        {
            return Ok(Self { strides: Some(trips), requires: vec![requirement], ..this });
        }
        for conjunct in conjuncts {
            let bound = this.bound(conjunct, placeholders).ok_or(Irregularity::Test)?;
            this.conjuncts.push(bound);
        }
        let ends = this.conjuncts.iter().any(|(_, rate)| *rate > 0);
        let is_safe = this.requires.is_empty() || !this.short_circuits(variables);
        if ends && is_safe { Ok(this) } else { Err(Irregularity::Test) }
    }

    /// The integer to count with and its step: the one in the test that takes the smallest steps.
    pub fn counter(&self) -> Option<(&Induction, i64)> {
        let candidates = self.inductions.iter().filter(|induction| {
            induction.first.ty.scalar.is_integer()
                && self.conjuncts.iter().any(|(test, _)| test.mentions(induction.placeholder))
        });
        candidates
            .filter_map(|induction| Some((induction, induction.constant_step()?.try_into().ok()?)))
            .filter(|(_, step)| *step != 0)
            .min_by_key(|(_, step): &(_, i64)| step.abs())
    }

    /// The induction variables' values and the test, `later` iterations after the head of iteration
    /// `count`, at which the [`counter`](Self::counter) is held by the given register.
    pub fn at_head(
        &self,
        count: &Expr,
        counter: Option<VarId>,
        later: i64,
    ) -> (Vec<(VarId, Expr)>, Expr) {
        let counted = self.counter().map(|(induction, _)| induction.var);
        let count = count.clone().folded(Binary::Add, Expr::int(later));
        let value =
            |induction: &Induction| match counter.map(|var| Expr::var(var, induction.first.ty)) {
                Some(now) if counted == Some(induction.var) && later == 0 => now,
                Some(now) if counted == Some(induction.var) => {
                    induction.advance(&now, &Expr::int(later))
                }
                _ => induction.advance(&induction.first, &count),
            };
        let tests = self.conjuncts.iter().map(|(test, _)| self.replace(test, value));
        let is_left = self.strides.clone().map(|trips| count.clone().compare(Compare::Lt, trips));
        let condition = tests.chain(is_left).reduce(Expr::and).expect("a counted loop has a bound");
        (self.inductions.iter().map(|it| (it.var, value(it))).collect(), condition)
    }

    /// The values at the head of the iteration whose test fails, where they are safe to compute.
    pub fn final_values(&self, variables: &Variables) -> Vec<FinalValue> {
        if self.short_circuits(variables) {
            return Vec::new();
        }
        let trips = self.trips();
        let safe = self.inductions.iter().filter(|it| !it.factors().any(|e| e.may_trap(variables)));
        let is_even =
            trips.clone().binary(Binary::BitAnd, Expr::int(1)).compare(Compare::Eq, Expr::int(0));
        let swapped = self
            .swapped
            .iter()
            .cloned()
            .map(|(var, [own, other])| (var, is_even.clone().select(own, other)));
        let swapped = swapped.map(|(var, value)| FinalValue { var, guarded: None, value });
        let stepped = safe.map(|it| {
            let (var, value) = (it.var, it.advance(&it.first, &trips));
            if it.factors().all(|factor| factor.fold().is_some() || factor.is_harmless(variables)) {
                return FinalValue { var, value, guarded: None };
            }
            let is_entered = trips.clone().compare(Compare::Gt, Expr::int(0));
            let guarded = is_entered.select(value.clone(), it.first.clone());
            match it.factors().all(is_arithmetic) {
                true => FinalValue {
                    var,
                    value: it.total().advance(&it.first, &trips),
                    guarded: Some(guarded),
                },
                false => FinalValue { var, value: guarded, guarded: None },
            }
        });
        stepped.chain(swapped).collect()
    }

    /// A test as it was in the iteration before. An unsigned `i < n` was `i <= n`, since `i - 1` may
    /// wrap round in the first.
    fn one_earlier(&self, test: &Expr, placeholders: &[VarId]) -> Expr {
        fn is_bare(expr: &Expr) -> bool {
            if let ExprKind::Cast(operand) = &expr.kind {
                is_bare(operand)
            } else {
                expr.as_var().is_some()
            }
        }
        if let ExprKind::Compare(Compare::Lt, left, right) = &test.kind
            && is_bare(left)
            && matches!(left.ty.scalar.range(), Some((0, _)))
            && self.slope(left, placeholders) == Some(1)
            && !mentions_any(right, placeholders)
        {
            return Expr {
                kind: ExprKind::Compare(Compare::Le, left.clone(), right.clone()),
                ..*test
            };
        }
        // A loop of two iterations goes on while its counter is as it started.
        if let ExprKind::Compare(Compare::Eq, left, right) = &test.kind
            && right.fold().is_some_and(|start| self.on_entry(left).fold() == Some(start))
            && let Some(slope) = self.slope(left, placeholders).filter(|slope| *slope != 0)
            && let Some(second) = right.fold().map(|start| start + slope)
            && left.ty.scalar.wrap(second) == second
        {
            let op = if slope > 0 { Compare::Le } else { Compare::Ge };
            return Expr::clone(left).compare(op, Expr::new(ExprKind::Int(second), left.ty));
        }
        self.replace(test, |induction| {
            let now = Expr::var(induction.placeholder, induction.first.ty);
            induction.advance(&now, &Expr::int(-1))
        })
    }

    /// Whether a part of the test may be safe only because those before it hold.
    fn short_circuits(&self, variables: &Variables) -> bool {
        self.conjuncts.iter().skip(1).any(|(test, _)| test.may_trap(variables))
    }

    fn trips(&self) -> Expr {
        if let Some(trips) = &self.strides {
            return trips.clone();
        }
        let limits = self.conjuncts.iter().filter_map(|(test, rate)| match &test.kind {
            ExprKind::Compare(op, left, right) if *rate > 0 => {
                let slack = constant(rate - i128::from(*op == Compare::Lt));
                let distance = self.distance(left, right).folded(Binary::Add, slack);
                Some(distance.folded(Binary::FloorDiv, constant(*rate)))
            }
            _ => None,
        });
        let least = limits.reduce(|a, b| a.folded(Binary::Min, b));
        let trips = least.expect("a counted loop has a bound").folded(Binary::Max, Expr::int(0));
        let steady = self.conjuncts.iter().filter(|(_, rate)| *rate == 0);
        steady.fold(trips, |trips, (test, _)| self.on_entry(test).select(trips, Expr::int(0)))
    }

    /// `right − left` at the first test.
    fn distance(&self, left: &Expr, right: &Expr) -> Expr {
        wide(&self.on_entry(right)).folded(Binary::Sub, wide(&self.on_entry(left)))
    }

    /// A conjunct as `left < right` or `left <= right` with a positive rate, or with rate zero.
    fn bound(&mut self, conjunct: Expr, placeholders: &[VarId]) -> Option<(Expr, i128)> {
        if !mentions_any(&conjunct, placeholders) {
            return Some((conjunct, 0));
        }
        let ExprKind::Compare(op, left, right) = &conjunct.kind else { return None };
        let rate = self.slope(left, placeholders)? - self.slope(right, placeholders)?;
        let (op, left, right, rate) = match op {
            Compare::Gt | Compare::Ge => (op.mirrored(), right, left, -rate),
            Compare::Ne if rate < 0 => (Compare::Ne, right, left, -rate),
            _ => (*op, left, right, rate),
        };
        let compare =
            |left: Expr, op, right| Expr { span: conjunct.span, ..left.compare(op, right) };
        let (mut left, mut right) = (Expr::clone(left), Expr::clone(right));
        match op {
            Compare::Lt | Compare::Le if rate > 0 => Some((compare(left, op, right), rate)),
            Compare::Ne if rate > 0 => {
                self.requires.push(self.on_entry(&compare(
                    left.clone(),
                    Compare::Le,
                    right.clone(),
                )));
                if rate > 1 {
                    let rest = self.distance(&left, &right).binary(Binary::Rem, constant(rate));
                    self.requires.push(compare(rest, Compare::Eq, Expr::int(0)));
                }
                Some((compare(left, Compare::Lt, right), rate))
            }
            // An unsigned `i < n` that counts down from below `n` fails when `i + 1` is zero.
            Compare::Lt if rate == -1 && !mentions_any(&right, placeholders) => {
                let ty = left.ty.scalar;
                if !ty.is_integer() || ty.is_signed() {
                    return None;
                }
                left = left.binary(Binary::Add, Expr::new(ExprKind::Int(1), ty));
                self.requires.push(self.on_entry(&compare(left.clone(), Compare::Le, right)));
                right = Expr::new(ExprKind::Int(0), ty);
                Some((compare(right, Compare::Lt, left), 1))
            }
            _ => None,
        }
    }

    /// The constant by which `expr` grows in each iteration, if nothing wraps round.
    fn slope(&self, expr: &Expr, placeholders: &[VarId]) -> Option<i128> {
        if !mentions_any(expr, placeholders) {
            return Some(0);
        }
        let slope = |expr| self.slope(expr, placeholders);
        let product = |a: &Expr, b: &Expr| {
            let (varying, factor) = if mentions_any(a, placeholders) { (a, b) } else { (b, a) };
            match self.slope(varying, placeholders)? {
                0 if !mentions_any(factor, placeholders) => Some(0),
                slope => Some(slope * factor.ty.scalar.wrap_signed(factor.fold()?)),
            }
        };
        let slope = match &expr.kind {
            _ if expr.ty.scalar.is_float() || expr.ty.scalar == Scalar::Bool => return None,
            ExprKind::Var(var) => self.induction(*var)?.constant_step()?,
            ExprKind::Cast(a) => slope(a)?,
            ExprKind::Unary(Unary::Neg, a) => -slope(a)?,
            ExprKind::Binary(Binary::Add, a, b) => slope(a)? + slope(b)?,
            ExprKind::Binary(Binary::Sub, a, b) => slope(a)? - slope(b)?,
            ExprKind::Binary(Binary::Mul, a, b) => product(a, b)?,
            ExprKind::Address(address) => {
                let terms = address.subscripts.iter().map(|it| product(&it.index, &it.stride));
                slope(&address.base)? + terms.sum::<Option<i128>>()?
            }
            _ => return None,
        };
        (slope.abs() <= MAX_RATE).then_some(slope)
    }

    fn induction(&self, placeholder: VarId) -> Option<&Induction> {
        self.inductions.iter().find(|induction| induction.placeholder == placeholder)
    }

    fn replace(&self, expr: &Expr, value: impl Fn(&Induction) -> Expr) -> Expr {
        let mut expr = expr.clone();
        expr.rewrite(&mut |part| Some(value(self.induction(part.as_var()?)?)));
        expr
    }

    fn on_entry(&self, expr: &Expr) -> Expr {
        self.replace(expr, |induction| induction.first.clone())
    }
}

/// Appends conditions that all hold just when `condition` has the value `holds`.
fn split(condition: &Expr, holds: bool, conjuncts: &mut Vec<Expr>) {
    match &condition.kind {
        ExprKind::Unary(Unary::Not, operand) => split(operand, !holds, conjuncts),
        ExprKind::Select(a, b, c) if **c == Expr::truth(!holds) => {
            split(a, true, conjuncts);
            split(b, holds, conjuncts);
        }
        ExprKind::Select(a, b, c) if **b == Expr::truth(!holds) => {
            split(a, false, conjuncts);
            split(c, holds, conjuncts);
        }
        _ if holds => conjuncts.push(condition.clone()),
        ExprKind::Compare(op, a, b) if !a.ty.scalar.is_float() => {
            let kind = ExprKind::Compare(op.opposite(), a.clone(), b.clone());
            conjuncts.push(Expr { kind, ..*condition });
        }
        _ => conjuncts.push(condition.clone().negated()),
    }
}

fn mentions_any(expr: &Expr, vars: &[VarId]) -> bool {
    expr.any(&mut |part| part.as_var().is_some_and(|var| vars.contains(&var)))
}

fn wide(expr: &Expr) -> Expr {
    expr.clone().cast(Scalar::I64)
}

fn constant(value: i128) -> Expr {
    Expr::new(ExprKind::Int(value), Scalar::I64)
}
