//! The steps of the run-time check.
//!
//! An inequality is needed only where its scope is reached. For a scope that is empty only in
//! degenerate calls it is demanded everywhere, which keeps the context one conjunction.

use alloc::{collections::BTreeSet, vec::Vec};

use motzkin_ir::{Binary, Expr, Scalar, Span, VarId};
use motzkin_presburger::Set;

use super::{
    Builder, Result,
    body::Reference,
    bounds::{Verdict, keep_extreme},
    inputs::Event,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    premature::Risk,
    sets::{ScopeId, Scopes},
    symbols::{Formula, Source},
};
use crate::{Assumptions, MAX_PARAMETER, Reason, Step};

/// An inequality with a greater constant is like a type's bound, and stays out of the context.
const MAX_CONTEXT_CONSTANT: i128 = 1 << 24;

#[derive(Default)]
pub(super) struct Check {
    /// The steps that set the parameters and roots, with the tests that make them safe.
    inputs: Vec<Step>,
    /// The inputs that are set, each with the scope in which it is right.
    evaluated: Vec<(Atom, ScopeId)>,
    /// Affine polynomials of the parameters that must not be negative.
    facts: Vec<(ScopeId, Polynomial)>,
    /// The other tests of the parameters.
    tests: Vec<Step>,
    /// The slacks that `tests` are made of.
    tested: BTreeSet<(ScopeId, Polynomial)>,
    /// The extremes whose registers `later` sets.
    applied: BTreeSet<usize>,
    /// The steps that need the final parameters, and follow their tests.
    pub later: Vec<Step>,
    /// Any inspection, and then what moves a pointer that the source may not have used without it.
    pub last: Vec<Step>,
    /// The loads that the check makes, each with the input that it is for.
    pub preloads: Vec<(Atom, Reference)>,
    /// What the check evaluates that can fault.
    pub risks: Vec<Risk>,
    /// Whether a side exit has been passed.
    pub may_have_left: bool,
}

impl Builder<'_> {
    /// Turns the events that have been noted into steps.
    pub(super) fn settle_events(&mut self) -> Result<()> {
        for event in core::mem::take(&mut self.events) {
            match event {
                Event::Evaluate(atom, scope) => self.evaluate(atom, scope)?,
                Event::Preload(atom, reference) => self.check.preloads.push((atom, reference)),
                Event::Risk(expr, scope, n_statements) => {
                    let (n_loads, follows_exit) =
                        (self.check.preloads.len(), self.check.may_have_left);
                    self.check.risks.push(Risk {
                        expr,
                        scope,
                        n_statements,
                        n_loads,
                        follows_exit,
                    });
                }
                Event::Bound(slack, scope, span) => self.bound_below(&slack, scope, span)?,
                Event::Apart(ends, scope, span) => self.keep_apart(&ends, scope, span)?,
                Event::SideExit(scope, span) => {
                    if self.check.risks.iter().any(|it| self.scopes.may_overtake(scope, it.scope)) {
                        return Err(Reason::SideExit.at(span));
                    }
                    self.check.may_have_left = true;
                }
                Event::Confine(value, interval, scope, span) => {
                    self.confine_to(&value, interval, scope, span)?;
                }
                Event::Forbid(scope, span) => {
                    if self.is_reached(scope)? {
                        let forbidden = self.reached(scope)?;
                        if forbidden.is_obviously_universe() {
                            return Err(Reason::NeverHolds.at(span));
                        }
                        self.check.tests.push(Step::Outside(forbidden));
                    }
                }
            }
        }
        Ok(())
    }

    /// Has the check test that the invariant `slack` is not negative where `scope` is reached.
    pub(super) fn assume(&mut self, slack: &Polynomial, scope: ScopeId) -> Result<()> {
        self.assume_any(core::slice::from_ref(slack), scope)
    }

    /// Like `assume`, for one at least of the `slacks`.
    pub(super) fn assume_any(&mut self, slacks: &[Polynomial], scope: ScopeId) -> Result<()> {
        let condition = self.condition_of(scope);
        if slacks.iter().any(|slack| self.is_plainly_true(slack)) {
            return Ok(());
        }
        let is_plain =
            |slack: &Polynomial| slack.atoms().all(|it| matches!(it, Atom::Parameter(_)));
        match slacks {
            [slack] if slack.degree() <= 1 && is_plain(slack) && condition == Scopes::ROOT => {
                keep_extreme(&mut self.check.facts, Scopes::ROOT, slack.clone(), -1);
            }
            [slack] if !self.check.tested.insert((condition, slack.clone())) && is_plain(slack) => {
            }
            _ if slacks.iter().any(|slack| slack.degree() > 1) => {
                slacks.iter().try_for_each(|slack| self.exact_expr(slack).map(drop))?;
                let holds =
                    Formula::Any(slacks.iter().cloned().map(Formula::NonNegative).collect());
                let step = Step::Require(self.symbols.test(&holds));
                let is_early = slacks.iter().all(is_plain);
                if is_early { self.check.tests.push(step) } else { self.check.later.push(step) }
            }
            _ => {
                let holds =
                    Formula::Any(slacks.iter().cloned().map(Formula::NonNegative).collect());
                let fails = self.set(&holds.negated(), &self.parameter_space()?)?;
                let fails = fails.intersect(&self.reached(condition)?)?.coalesce(self.budget)?;
                let is_new = |test: &Step| !matches!(test, Step::Outside(known) if *known == fails);
                if self.check.tests.iter().all(is_new) {
                    self.check.tests.push(Step::Outside(fails));
                }
            }
        }
        Ok(())
    }

    /// An invariant polynomial as an exact expression for `Check::later`.
    pub(super) fn exact_expr(&mut self, value: &Polynomial) -> Result<Expr> {
        if !value.is_tame() {
            return Err(Reason::Limit { limit: 62, what: "bits in a constant" }.into());
        }
        for atom in value.atoms() {
            if let Atom::Extreme(index) = atom
                && self.check.applied.insert(index)
            {
                let (function, held) = &self.symbols.extremes[index];
                self.check.later.push(Step::Apply(held.register, function.clone()));
            }
        }
        Ok(self.symbols.expr(value))
    }

    /// The `Min` or `Max` of invariant polynomials, as an exact expression; zero if there are none.
    pub(super) fn extreme_expr<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Polynomial>,
        op: Binary,
    ) -> Result<Expr> {
        let values =
            values.into_iter().map(|value| self.exact_expr(value)).collect::<Result<_>>()?;
        Ok(extreme(values, op))
    }

    /// A new register that the check sets to an exact expression.
    pub(super) fn computed(&mut self, name: &str, value: Expr) -> VarId {
        let register = self.symbols.named_register(name, value.ty.scalar);
        self.check.later.push(Step::Compute(register, value));
        register
    }

    /// A `Bool` register that tells whether the parameters lie in `set`.
    pub(super) fn decided(&mut self, name: &str, set: Set) -> Expr {
        let register = self.symbols.named_register(name, Scalar::Bool);
        self.check.later.push(Step::Decide(register, set));
        Expr::var(register, Scalar::Bool)
    }

    /// All steps, and the context.
    pub(super) fn finish_check(&mut self) -> Result<(Assumptions, Set)> {
        self.settle_events()?;
        let copies = self.normal.copies.iter().map(|&(register, var)| Step::Read {
            register,
            value: Expr::var(var, self.symbols.variables[var].ty),
            when: None,
        });
        let mut steps: Vec<Step> = copies.collect();
        let tests = self.tests()?;
        steps.extend(self.check.inputs.drain(..).chain(tests).chain(self.check.later.drain(..)));
        steps.append(&mut self.check.last);

        let signs = self.symbols.parameters.iter().enumerate();
        let signs = signs
            .filter(|(_, it)| it.held.interval.low >= 0)
            .map(|(i, _)| Atom::Parameter(i).into());
        let facts = self.check.facts.iter().map(|(_, fact)| fact.clone());
        let facts = facts.filter(|fact| fact.coefficient(&[]).abs() <= MAX_CONTEXT_CONSTANT);
        let context = Formula::All(signs.chain(facts).map(Formula::NonNegative).collect());
        let context = self.set(&context, &self.parameter_space()?)?;
        if context.is_empty(self.budget)? {
            return Err(Reason::NeverHolds.into());
        }
        Ok((Assumptions { steps }, context))
    }

    /// The tests of the parameters that are known so far.
    fn tests(&self) -> Result<Vec<Step>> {
        let mut tests = Vec::new();
        if !self.check.facts.is_empty() {
            let facts = self.check.facts.iter().map(|(_, fact)| Formula::NonNegative(fact.clone()));
            tests.push(Step::Within(
                self.set(&Formula::All(facts.collect()), &self.parameter_space()?)?,
            ));
        }
        tests.extend(self.check.tests.iter().cloned());
        Ok(tests)
    }

    fn evaluate(&mut self, atom: Atom, scope: ScopeId) -> Result<()> {
        let source = self.symbols.input(atom).source.clone();
        let is_conditional = scope != Scopes::ROOT;
        let is_settled = |operand: &Polynomial| {
            operand.atoms().all(|atom| self.check.evaluated.contains(&(atom, Scopes::ROOT)))
        };
        let is_everywhere = match &source {
            Source::Program(_) => self.reached(scope)?.is_obviously_universe(),
            Source::Product(product) => is_settled(product),
            Source::Derived(derived) => derived.operands().into_iter().all(is_settled),
        };
        let scope = if is_everywhere { Scopes::ROOT } else { scope };
        let covers =
            |&(known, outer): &(Atom, ScopeId)| known == atom && self.scopes.encloses(outer, scope);
        if self.check.evaluated.iter().any(covers) {
            return Ok(());
        }
        self.check.evaluated.push((atom, scope));
        let held = self.symbols.input(atom).held;
        let register = held.register;
        let (step, range) = match source {
            Source::Program(value) => {
                let range = Interval::of(value.ty.scalar);
                let value = value.cast(self.symbols.variables[register].ty.scalar);
                let follows_exit =
                    self.check.may_have_left && value.may_trap(&self.symbols.variables);
                let is_conditional = is_conditional || follows_exit;
                let when = is_conditional.then(|| self.reached(scope)).transpose()?;
                if is_conditional {
                    // That the scope is reached, even always, follows only if nothing wraps round.
                    let tests = self.tests()?;
                    self.check.inputs.extend(tests);
                    self.check
                        .inputs
                        .extend(self.check.later.iter().filter(|_| follows_exit).cloned());
                }
                (Step::Read { register, value, when }, range)
            }
            Source::Product(product) => (
                Step::Compute(register, self.symbols.expr(&product)),
                self.symbols.interval(&product),
            ),
            Source::Derived(derived) => {
                let value = self.symbols.derived_expr(&derived);
                (Step::Compute(register, value), self.symbols.derived_interval(&derived))
            }
        };
        self.check.inputs.push(step);
        if matches!(atom, Atom::Parameter(_)) && !range.is_within(held.interval) {
            let least = if held.interval.low >= 0 { 0 } else { -MAX_PARAMETER };
            self.check.inputs.push(Step::Limit(register, least));
        }
        Ok(())
    }

    fn confine_to(
        &mut self,
        value: &Polynomial,
        limits: Interval,
        scope: ScopeId,
        span: Span,
    ) -> Result<()> {
        if !self.is_reached(scope)? {
            return Ok(());
        }
        let limits = limits.meet(Interval::around_zero(1 << 61));
        let range = self.range(value, scope)?.expect("a dynamic value is never confined");
        let rough = self.symbols.interval(value);
        // A counter's interval is itself what some of these events ensure.
        let is_counter = matches!(value.terms().collect::<Vec<_>>()[..], [([Atom::Counter(_)], 1)]);
        let slacks = [
            (is_counter || rough.low < limits.low).then(|| &range.low + -limits.low),
            (is_counter || rough.high > limits.high).then(|| &-&range.high + limits.high),
        ];
        for slack in slacks.into_iter().flatten() {
            match self.verdict(&slack, scope, None)? {
                Verdict::Always => {}
                Verdict::Sometimes => self.assume(&slack, scope)?,
                Verdict::Never => return Err(Reason::Wraps.at(span)),
            }
        }
        Ok(())
    }
}

/// The `Min` or `Max` of some `I64`s; zero if there are none.
pub(super) fn extreme(values: Vec<Expr>, op: Binary) -> Expr {
    values.into_iter().reduce(|a, b| a.folded(op, b)).unwrap_or(Expr::int(0))
}
