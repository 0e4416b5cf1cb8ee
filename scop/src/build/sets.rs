//! Scopes, and polynomials and formulas as the engine's functions and sets.
//!
//! A scope is a place in the nest of loops and affine conditions. Its instances are the values of
//! the enclosing loops' dimensions with which control gets there.

use alloc::{vec, vec::Vec};
use core::ops::Index;

use motzkin_presburger::{Aff, Dim, Int, PwAff, Set, Space, Tuple};

use super::{
    Builder, Result,
    polynomial::{Atom, Polynomial},
    symbols::{Derived, Formula},
    within_limit,
};

/// The most disjuncts in a domain, and pieces in a function.
const MAX_PIECES: usize = 48;

/// The most parameters.
const MAX_PARAMETERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ScopeId(usize);

pub(super) struct Scope {
    parent: Option<ScopeId>,
    /// The loops around it, outermost first.
    pub loops: Vec<usize>,
    /// What it adds to its parent's constraints.
    condition: Formula,
    /// Whether a branch on the parameters leads to it. If not, it is empty only in degenerate
    /// calls, for which the check need not pass.
    pub is_optional: bool,
    /// Whether the source gets there only on data that the check inspects last of all.
    pub is_inspected: bool,
    /// The instances, once they are known. Only attempts that cannot be undone compute them.
    instances: Option<Set>,
}

pub(super) struct Scopes(Vec<Scope>);

impl Scopes {
    /// The whole region.
    pub const ROOT: ScopeId = ScopeId(0);

    pub fn new() -> Self {
        let condition = Formula::truth(true);
        Self(vec![Scope {
            parent: None,
            loops: Vec::new(),
            condition,
            is_optional: false,
            is_inspected: false,
            instances: None,
        }])
    }

    /// The part of `parent` where `condition` holds.
    pub fn guard(&mut self, parent: ScopeId, condition: Formula) -> ScopeId {
        let is_fixed = |value: &&Polynomial| value.atoms().all(|it| matches!(it, Atom::Counter(_)));
        let is_optional = self[parent].is_optional || !condition.tested(false).iter().all(is_fixed);
        let (loops, is_inspected) = (self[parent].loops.clone(), self[parent].is_inspected);
        let (parent, instances) = (Some(parent), None);
        self.0.push(Scope { parent, loops, condition, is_optional, is_inspected, instances });
        ScopeId(self.0.len() - 1)
    }

    /// The body of a loop in `parent`, whose bounds are given later.
    pub fn enter(&mut self, parent: ScopeId, counter: usize) -> ScopeId {
        let body = self.guard(parent, Formula::truth(true));
        self.0[body.0].loops.push(counter);
        body
    }

    /// The arm of a branch in `parent` that is assumed to be taken.
    pub fn inspected(&mut self, parent: ScopeId) -> ScopeId {
        let arm = self.guard(parent, Formula::truth(true));
        self.0[arm.0].is_inspected = true;
        arm
    }

    /// Takes a branch's scope to be empty only in degenerate calls, if its parent is.
    pub fn make_usual(&mut self, scope: ScopeId) {
        self.0[scope.0].is_optional = self[scope].parent.is_some_and(|it| self[it].is_optional);
    }

    /// Whether `other` may be reached in an iteration of their common loops that comes before the
    /// first to reach `scope`.
    pub fn may_overtake(&self, other: ScopeId, scope: ScopeId) -> bool {
        let is_shared = |atom| match atom {
            Atom::Counter(index) => self[other].loops.contains(&index),
            _ => atom.varies() && self[scope].loops.first() == self[other].loops.first(),
        };
        let around = core::iter::successors(Some(scope), |scope| self[*scope].parent);
        let own = around.take_while(|scope| !self.encloses(*scope, other));
        own.flat_map(|scope| self[scope].condition.tested(false))
            .any(|it| it.atoms().any(is_shared))
    }

    pub fn bound(&mut self, body: ScopeId, bounds: Formula) {
        self.0[body.0].condition = bounds;
    }

    /// Whether `inner` is `outer` or lies in it.
    pub fn encloses(&self, outer: ScopeId, inner: ScopeId) -> bool {
        core::iter::successors(Some(inner), |scope| self[*scope].parent).any(|scope| scope == outer)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, scope: ScopeId) -> &Scope {
        &self.0[scope.0]
    }
}

impl Builder<'_> {
    /// The space of the parameters that are known so far.
    pub(super) fn parameter_space(&self) -> Result<Space> {
        within_limit(self.symbols.parameters.len(), MAX_PARAMETERS, "parameters")?;
        Ok(Space::params(self.symbols.parameters.iter().map(|parameter| &parameter.name)))
    }

    pub(super) fn space(&self, scope: ScopeId) -> Result<Space> {
        Ok(self.parameter_space()?.set_space(Tuple::anonymous(self.scopes[scope].loops.len())))
    }

    pub(super) fn instances(&mut self, scope: ScopeId) -> Result<Set> {
        if let Some(instances) = &self.scopes[scope].instances {
            return Ok(instances.clone());
        }
        let space = self.space(scope)?;
        let mut instances = self.set(&self.scopes[scope].condition, &space)?;
        if let Some(parent) = self.scopes[scope].parent {
            let outer = self.instances(parent)?;
            let outer = outer.add_dims(space.n_out() - outer.n_dims());
            instances = self.tidy(outer.intersect(&instances)?)?;
        }
        self.scopes.0[scope.0].instances = Some(instances.clone());
        Ok(instances)
    }

    /// The points of `space` that satisfy a formula.
    pub(super) fn set(&self, formula: &Formula, space: &Space) -> Result<Set> {
        self.budget.charge(1)?;
        match formula {
            Formula::NonNegative(value) => self.tidy(self.function(value, space)?.nonneg_set()),
            Formula::All(parts) => {
                parts.iter().try_fold(Set::universe(space.clone()), |all, part| {
                    self.tidy(all.intersect(&self.set(part, space)?)?)
                })
            }
            Formula::Any(parts) => parts.iter().try_fold(Set::empty(space.clone()), |any, part| {
                self.tidy(any.union(&self.set(part, space)?)?)
            }),
        }
    }

    fn tidy(&self, set: Set) -> Result<Set> {
        if set.n_disjuncts() <= 1 {
            return Ok(set);
        }
        let set = set.coalesce(self.budget)?;
        within_limit(set.n_disjuncts(), MAX_PIECES, "cases in one condition")?;
        Ok(set)
    }

    /// An affine polynomial as a function on `space`, which has all parameters known so far.
    pub(super) fn function(&self, value: &Polynomial, space: &Space) -> Result<PwAff> {
        self.budget.charge(1)?;
        let mut coefficients = vec![Int::from(0); space.n_vars()];
        let mut others = Vec::new();
        for (atoms, coefficient) in value.terms() {
            let function = match *atoms {
                [] => continue,
                [Atom::Parameter(index)] => {
                    coefficients[index] = coefficient.into();
                    continue;
                }
                [Atom::Counter(index)] => {
                    coefficients[space.n_params() + self.loops[index].depth] = coefficient.into();
                    continue;
                }
                [Atom::Derived(index)] => self.operation_on(&self.symbols.derived[index], space)?,
                [Atom::Extreme(index)] => self.symbols.extremes[index].0.clone(),
                _ => unreachable!("the polynomial is affine"),
            };
            others.push(function.scale(coefficient));
        }
        let plain = Aff::from_coefficients(space.clone(), &coefficients, value.coefficient(&[]));
        others.iter().try_fold(PwAff::from(plain), |sum, other| {
            let sum = sum.add(other)?;
            within_limit(sum.n_pieces(), MAX_PIECES, "cases in one expression")?;
            Ok(sum)
        })
    }

    fn operation_on(&self, derived: &Derived, space: &Space) -> Result<PwAff> {
        let function = |value| self.function(value, space);
        Ok(match derived {
            Derived::Floor(value, divisor) => function(value)?.floor_div(*divisor),
            Derived::Quotient(value, divisor) => function(value)?.tdiv_q(*divisor),
            Derived::Min(a, b) => function(a)?.min(&function(b)?)?,
            Derived::Max(a, b) => function(a)?.max(&function(b)?)?,
            Derived::Choice(condition, a, b) => {
                let then = function(a)?.intersect_domain(&self.set(condition, space)?)?;
                let otherwise =
                    function(b)?.intersect_domain(&self.set(&condition.negated(), space)?)?;
                then.union_disjoint(&otherwise)?
            }
        })
    }

    /// A function of the parameters as a polynomial, if it is plainly affine.
    pub(super) fn polynomial(&self, function: &Aff) -> Option<Polynomial> {
        if function.n_divs() > 0 || function.denominator() != Int::from(1) {
            return None;
        }
        let mut sum = Polynomial::from(i128::from(function.constant_term().to_i64()?));
        for (position, name) in function.space().param_names().iter().enumerate() {
            let coefficient = function.coefficient(Dim::Param(position)).to_i64()?;
            if coefficient != 0 {
                let index = self.symbols.parameters.iter().position(|it| it.name == *name)?;
                sum = &sum + &Polynomial::term(&[Atom::Parameter(index)], coefficient.into());
            }
        }
        Some(sum)
    }
}
