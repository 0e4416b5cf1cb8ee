//! Parameters and base pointers: the values that the run-time check computes before the region.
//!
//! The check may evaluate an expression that can fault only for parameter values with which the
//! source is sure to evaluate it. So each use of an input is noted with its scope.

use alloc::{string::String, vec::Vec};

use motzkin_ir::{Expr, ExprKind, Scalar, Span};

use super::{
    Builder,
    body::Reference,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    sets::{ScopeId, Scopes},
    symbols::{Derived, Held, Input, Source},
    translate::Site,
};
use crate::MAX_PARAMETER;

/// Something that the check must do for a translation to be right.
pub(super) enum Event {
    /// Compute an input, if the scope has an instance.
    Evaluate(Atom, ScopeId),
    /// See that the region does not store to what is loaded for an input.
    Preload(Atom, Reference),
    /// See that the loads so far cannot mislead it into a fault in this expression, which stands
    /// after so many statements.
    Risk(Expr, ScopeId, usize),
    /// Test that a value lies in an interval at every instance of a scope.
    Confine(Polynomial, Interval, ScopeId, Span),
    /// Test that a scope has no instance.
    Forbid(ScopeId, Span),
    /// Test that a value is not negative at any instance of a scope.
    Bound(Polynomial, ScopeId, Span),
    /// Test that the first pointer is never below the second, or else the third below the fourth.
    Apart([Polynomial; 4], ScopeId, Span),
    /// Allow for the source leaving from a scope, unless the tests so far pass.
    SideExit(ScopeId, Span),
}

impl Builder<'_> {
    /// Runs `attempt`, and forgets all that it noted if it fails.
    pub(super) fn try_or_undo<T>(
        &mut self,
        attempt: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let symbols = &self.symbols;
        let (n_parameters, n_roots) = (symbols.parameters.len(), symbols.roots.len());
        let (n_derived, n_dynamics) = (symbols.derived.len(), symbols.dynamics.len());
        let (n_names, n_variables) = (symbols.names.len(), symbols.variables.len());
        let (n_events, n_scopes) = (self.events.len(), self.scopes.len());
        let result = attempt(self);
        if result.is_none() {
            self.symbols.parameters.truncate(n_parameters);
            self.symbols.roots.truncate(n_roots);
            self.symbols.derived.truncate(n_derived);
            self.symbols.dynamics.truncate(n_dynamics);
            self.symbols.names.truncate(n_names);
            self.symbols.variables.truncate(n_variables);
            self.events.truncate(n_events);
            self.scopes.truncate(n_scopes);
        }
        result
    }

    /// The input for an expression of the source, if it is invariant and safe to evaluate early.
    pub(super) fn hoist(&mut self, expr: &Expr, site: Site) -> Option<Atom> {
        if !self.normal.is_invariant(expr) {
            return None;
        }
        if let Some(atom) = self.hoisted(expr, site.scope) {
            return Some(atom);
        }
        let is_harmless = expr.is_harmless(&self.symbols.variables);
        if !is_harmless && !self.is_foreseen(site) {
            return None;
        }
        let mut preloads = Vec::new();
        self.preload(expr, site, &mut preloads)?;
        let hint = self.hint(expr);
        let atom = self.input(Source::Program(expr.clone()), &hint, Interval::of(expr.ty.scalar));
        self.events
            .push(Event::Evaluate(atom, if is_harmless { Scopes::ROOT } else { site.scope }));
        self.events.extend(preloads.into_iter().map(|reference| Event::Preload(atom, reference)));
        if expr.may_trap(&self.symbols.variables) {
            self.events.push(Event::Risk(expr.clone(), site.scope, self.drafts.len()));
        }
        Some(atom)
    }

    /// Whether the parameters alone tell the check that the source gets to `site`.
    pub(super) fn is_foreseen(&self, site: Site) -> bool {
        site.is_sure && !self.scopes[site.scope].is_inspected
    }

    /// The input that already holds the value of `expr` wherever `scope` has an instance.
    pub(super) fn hoisted(&self, expr: &Expr, scope: ScopeId) -> Option<Atom> {
        self.events.iter().find_map(|event| match event {
            Event::Evaluate(atom, outer) if self.scopes.encloses(*outer, scope) => {
                let source = &self.symbols.input(*atom).source;
                matches!(source, Source::Program(known) if known == expr).then_some(*atom)
            }
            _ => None,
        })
    }

    /// A quasi-affine operation: a parameter if its operands are invariant.
    pub(super) fn derive(&mut self, derived: Derived, scope: ScopeId) -> Polynomial {
        if derived.operands().into_iter().any(Polynomial::varies) {
            return Atom::Derived(intern(&mut self.symbols.derived, derived)).into();
        }
        let interval = self.symbols.derived_interval(&derived);
        let hint = match derived {
            Derived::Floor(..) | Derived::Quotient(..) => "quotient",
            Derived::Min(..) => "least",
            Derived::Max(..) => "greatest",
            Derived::Choice(..) => "choice",
        };
        self.compute(Source::Derived(derived), hint, interval, scope)
    }

    /// `value` with a parameter for each product of parameters.
    pub(super) fn linearise(&mut self, value: &Polynomial, scope: ScopeId) -> Polynomial {
        let is_product = |atoms: &[Atom], _| {
            atoms.len() > 1 && atoms.iter().all(|atom| matches!(atom, Atom::Parameter(_)))
        };
        let products = value.filter(is_product);
        products.terms().fold(value - &products, |sum, (atoms, coefficient)| {
            let product = Polynomial::term(atoms, 1);
            let names: Vec<&str> =
                atoms.iter().map(|it| self.symbols.input(*it).name.as_str()).collect();
            let (hint, interval) = (names.join("_"), self.symbols.interval(&product));
            &sum + &(&self.compute(Source::Product(product), &hint, interval, scope) * coefficient)
        })
    }

    fn compute(
        &mut self,
        source: Source,
        hint: &str,
        range: Interval,
        scope: ScopeId,
    ) -> Polynomial {
        let atom = self.input(source, hint, range);
        self.events.push(Event::Evaluate(atom, scope));
        atom.into()
    }

    fn input(&mut self, source: Source, hint: &str, range: Interval) -> Atom {
        let is_root = matches!(&source, Source::Program(expr) if expr.ty.scalar == Scalar::Pointer);
        let symbols = &mut self.symbols;
        let table = if is_root { &symbols.roots } else { &symbols.parameters };
        let index = table.iter().position(|input| input.source == source).unwrap_or(table.len());
        if index == table.len() && is_root {
            let held = Held { register: symbols.register(hint, Scalar::Pointer), interval: range };
            symbols.roots.push(Input { name: hint.into(), source, held });
        } else if index == table.len() {
            let name = symbols.fresh_name(hint);
            let interval = range.meet(Interval::around_zero(MAX_PARAMETER));
            let held = Held { register: symbols.register(&name, Scalar::I64), interval };
            symbols.parameters.push(Input { name, source, held });
        }
        if is_root { Atom::Root(index) } else { Atom::Parameter(index) }
    }

    /// Collects the loads in an invariant expression.
    fn preload(&mut self, expr: &Expr, site: Site, loads: &mut Vec<Reference>) -> Option<()> {
        match &expr.kind {
            ExprKind::Load(address) => {
                let reference = self.reference(address, expr, site).ok()?;
                let is_located = !reference.offset().varies();
                is_located.then(|| loads.push(reference))
            }
            ExprKind::Select(condition, then, otherwise) => {
                self.preload(condition, site, loads)?;
                self.preload(then, site.unsure(), loads)?;
                self.preload(otherwise, site.unsure(), loads)
            }
            _ => expr.operands().into_iter().try_for_each(|part| self.preload(part, site, loads)),
        }
    }

    /// The name of the first variable in `expr`.
    fn hint(&self, expr: &Expr) -> String {
        let mut first = None;
        expr.visit_vars(&mut |var| first = first.or(Some(var)));
        first.map_or("value".into(), |var| self.symbols.variables[var].name.clone())
    }
}

/// The position of `item` in `table`, to which it is added if need be.
pub(super) fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> usize {
    table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    })
}
