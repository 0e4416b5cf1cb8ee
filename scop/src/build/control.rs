//! The walk over loops and branches, which makes a scope for each one that is affine.

use alloc::{format, vec, vec::Vec};

use motzkin_ir::{
    LoopOrigin, Scalar, Stmt, StmtKind,
    normal::{Counted, Node},
};

use super::{
    Builder, Result,
    branches::{as_selection, one_by_one},
    inputs::Event,
    inspect::Inspected,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    sets::{ScopeId, Scopes},
    slide::slide,
    symbols::{Formula, Held},
    translate::{Site, Value},
    within_limit,
};
use crate::{MAX_COUNTER, Reason};

/// The most loops around a statement.
const MAX_DEPTH: usize = 12;

/// A loop of the model.
pub(super) struct LoopInfo {
    /// The number of loops around it.
    pub depth: usize,
    /// 1 if its dimension goes up, and -1 if it goes down.
    pub direction: i64,
}

impl<'a> Builder<'a> {
    pub(super) fn walk(&mut self) -> Result<()> {
        let normal = self.normal;
        for node in &normal.body {
            node.visit_stmts(&mut |stmt| {
                if let StmtKind::Declare(var) = stmt.kind {
                    self.declared.insert(var);
                }
            });
        }
        self.nodes(&normal.body, Scopes::ROOT)
    }

    pub(super) fn nodes(&mut self, nodes: &'a [Node], scope: ScopeId) -> Result<()> {
        (0..nodes.len()).try_for_each(|last| self.walk_last(&nodes[..=last], scope))
    }

    /// Walks one node, which is given with those before it in its block.
    fn walk_last(&mut self, nodes: &'a [Node], scope: ScopeId) -> Result<()> {
        let node = &nodes[nodes.len() - 1];
        match node {
            Node::Simple(Stmt { kind: StmtKind::Declare(_), .. }) => Ok(()),
            Node::Simple(Stmt { kind: StmtKind::Expect(condition), span }) => {
                self.expect(condition, Site::sure(scope), *span)
            }
            Node::Simple(stmt) => self.statement(stmt.clone(), scope),
            Node::Counted(counted) => self.counted(counted, scope),
            Node::If(condition, then, otherwise, span) => {
                let has_loop = |arm: &[Node]| {
                    self.normal.is_lowered && arm.iter().any(|it| it.to_stmt().is_err())
                };
                let has_loops = [has_loop(then), has_loop(otherwise)];
                if has_loops == [true, true]
                    && let Some(holds) = self.usual_version(condition, scope, *span)?
                {
                    return self.nodes(if holds { then } else { otherwise }, scope);
                }
                match self.formula(condition, Site::sure(scope)) {
                    Some(holds) => {
                        let fails = self.scopes.guard(scope, holds.negated());
                        let holds = self.scopes.guard(scope, holds);
                        // A compiler puts a loop's first test in front of it.
                        if has_loops == [true, false] {
                            self.scopes.make_usual(holds);
                        }
                        self.nodes(then, holds)?;
                        self.nodes(otherwise, fails)
                    }
                    None => match Inspected::last_of(nodes) {
                        Some(inspected) if !self.scopes[scope].loops.is_empty() => {
                            self.assume_taken(inspected, scope)
                        }
                        _ => self.swallow(node, scope),
                    },
                }
            }
            Node::Irregular(..) => self.swallow(node, scope),
        }
    }

    /// Makes statements of control that is not affine. Loops that are counted or nested are
    /// better modelled on their own, and so is whatever an outermost loop holds.
    fn swallow(&mut self, node: &Node, scope: ScopeId) -> Result<()> {
        let mut stmt = node.to_stmt().map_err(|span| Reason::GuardedLoop.at(span))?;
        let is_move = &mut |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Loop(it) if it.origin == LoopOrigin::Move);
        if stmt.any(is_move) {
            return Err(Reason::Bound.at(stmt.span));
        }
        let is_outermost = self.scopes[scope].loops.is_empty();
        let is_loop = &mut |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_));
        let mut refusal = None;
        node.visit(&mut |node| {
            if let Node::Irregular(stmt, irregularity) = node
                && (is_outermost || stmt.blocks().into_iter().flatten().any(|it| it.any(is_loop)))
            {
                refusal.get_or_insert(Reason::from(*irregularity).at(stmt.span));
            }
        });
        refusal.map_or_else(|| self.take_expectations(&mut stmt, Site::sure(scope)), Err)?;
        let stmts = one_by_one(&stmt).unwrap_or_else(|| vec![as_selection(stmt)]);
        stmts.into_iter().try_for_each(|stmt| self.statement(stmt, scope))
    }

    /// The dimension is the source's counter, less its [`slide`], if that takes unit steps, and else
    /// the count.
    fn counted(&mut self, counted: &'a Counted, outer: ScopeId) -> Result<()> {
        let not_affine = || Reason::Bound.at(counted.span);
        let (site, depth) = (Site::test(outer), self.scopes[outer].loops.len());
        within_limit(depth + 1, MAX_DEPTH, "nested loops")?;
        let first = match &counted.counter {
            Some(counter) => self.affine(&counter.first, site).ok_or_else(not_affine)?,
            None => Polynomial::default(),
        };
        // The first test, and what the normal form asks of it.
        self.bind(counted, &first, &Polynomial::default());
        let entry = self.formula(&counted.condition, site).ok_or_else(not_affine)?;
        for requirement in &counted.requires {
            let fails = self.formula(requirement, site).ok_or_else(not_affine)?.negated();
            self.events.push(Event::Forbid(self.scopes.guard(outer, fails), counted.span));
        }

        let (name, direction, start) = match &counted.counter {
            Some(counter) if counter.step.abs() == 1 => {
                let shift = if counter.steps_early { counter.step.into() } else { 0 };
                let name = &self.symbols.variables[counter.var].name;
                let (name, start) = match slide(&first, counter.step, &entry, &self.symbols) {
                    Some(slide) => (format!("{name}_offset"), &first - &slide),
                    None => (name.clone(), first.clone()),
                };
                (name, counter.step, &start + shift)
            }
            _ => ("count".into(), 1, Polynomial::default()),
        };
        let index = self.loops.len();
        let register = self.symbols.register(&name, Scalar::I64);
        self.symbols.counters.push(Held { register, interval: Interval::around_zero(MAX_COUNTER) });
        self.loops.push(LoopInfo { depth, direction });
        let count = &(&Polynomial::from(Atom::Counter(index)) - &start) * i128::from(direction);
        let body = self.scopes.enter(outer, index);

        // Since no test goes from false to true, an iteration runs just if its own test holds.
        self.bind(counted, &first, &count);
        let n_events = self.events.len();
        let test = self.formula(&counted.condition, Site::test(body)).ok_or_else(not_affine)?;
        let noted = self.events.split_off(n_events);
        self.events.extend(noted.into_iter().filter(|event| !matches!(event, Event::Confine(..))));
        let bounds = Formula::All(vec![self.non_negative(count.clone(), 0), test]);
        self.limit_counter(index, &bounds, body, counted);
        self.scopes.bound(body, bounds);

        // Each later test follows an iteration, and must not wrap round either.
        self.bind(counted, &first, &(&count + 1));
        self.formula(&counted.condition, Site::test(body)).ok_or_else(not_affine)?;
        self.bind(counted, &first, &count);
        let n_drafts = self.drafts.len();
        self.nodes(&counted.body, body)?;
        if counted.origin == LoopOrigin::Move {
            self.admit_move(n_drafts, counted)?;
        }
        Ok(())
    }

    /// Fails if the statements from `first` on, which stand for a `memmove`, copy within one array.
    /// Different arrays are kept apart anyway.
    fn admit_move(&self, first: usize, counted: &Counted) -> Result<()> {
        let accesses = self.drafts[first..].iter().flat_map(|draft| &draft.accesses);
        let arrays: Vec<_> = accesses.map(|access| access.reference.array).collect();
        let mut repeated = arrays.iter().enumerate().filter(|(at, it)| arrays[..*at].contains(it));
        match repeated.next() {
            Some((_, array)) => {
                Err(Reason::Shift(self.base_name(array.base).into()).at(counted.span))
            }
            None => Ok(()),
        }
    }

    /// Gives the loop's registers their values after `count` iterations.
    fn bind(&mut self, counted: &Counted, first: &Polynomial, count: &Polynomial) {
        self.bindings.insert(counted.count, Value::exact(count.clone()));
        if let Some(counter) = &counted.counter {
            let polynomial = first + &(count * i128::from(counter.step));
            self.bindings.insert(counter.var, Value { polynomial, is_exact: !counter.wraps });
        }
    }

    /// Finds an interval for a loop's dimension, by an assumption if its bounds give none.
    fn limit_counter(&mut self, index: usize, bounds: &Formula, body: ScopeId, counted: &Counted) {
        let dimension = Atom::Counter(index);
        let mut interval = Interval::new(i128::MIN, i128::MAX);
        for bound in bounds.tested(true) {
            // `coefficient · dimension + rest ≥ 0`
            let coefficient = bound.coefficient(&[dimension]);
            let rest =
                self.symbols.interval(&(bound - &Polynomial::term(&[dimension], coefficient)));
            match coefficient.signum() {
                1 => interval.low = interval.low.max(-rest.high.div_euclid(coefficient)),
                -1 => interval.high = interval.high.min(rest.high.div_euclid(-coefficient)),
                _ => {}
            }
        }
        let limits = Interval::around_zero(MAX_COUNTER);
        if !interval.is_within(limits) {
            self.events.push(Event::Confine(dimension.into(), limits, body, counted.span));
        }
        // A loop that never runs may have any interval, so long as its ends are in order.
        let Interval { low, high } = interval.meet(limits);
        self.symbols.counters[index].interval = Interval::new(low.min(high), high);
    }
}
