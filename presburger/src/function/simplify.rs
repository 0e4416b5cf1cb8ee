//! Simplifying and comparing piecewise functions.

use alloc::vec::Vec;

use super::{Function, Piecewise};
use crate::{Aff, Budget, Int, Result, Set};

impl<K> Piecewise<K> {
    /// A simpler function that is the same on `context`, which may be a set of parameter values.
    ///
    /// Outside the context the domains of its pieces may overlap.
    pub fn gist<'b>(&self, context: &Set, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        let function = self.on_domain_of(&context.space)?;
        let context = Set::universe(function.domain_space()).intersect(context)?;
        Budget::with(budget, |budget| {
            let mut pieces = Vec::new();
            for (domain, value) in function.pieces() {
                let relevant = domain.intersect(&context)?;
                if !relevant.is_empty(budget)? {
                    pieces.push((domain.gist(&context, budget)?, value.gist(&relevant, budget)?));
                }
            }
            Ok(Self::from_pieces(function.space().clone(), pieces))
        })
    }

    /// The same function with equal pieces merged, empty ones dropped and each domain coalesced.
    pub fn coalesce<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Self> {
        Budget::with(budget, |budget| {
            let mut pieces: Vec<(Set, Function<K>)> = Vec::new();
            for (domain, value) in self.pieces() {
                let domain = domain.remove_empty_disjuncts(budget)?;
                absorb_piece(&mut pieces, domain, value);
            }
            Self::from_pieces(self.space().clone(), pieces)
                .map_domains(|domain| domain.coalesce(budget))
        })
    }

    /// Whether both have the same domain and the same values on it.
    pub fn is_equal<'b>(
        &self,
        other: &Self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<bool> {
        let (left, right) = self.on_same_domain(other)?;
        Budget::with(budget, |budget| {
            for (domain, gap) in left.sub(&right)?.pieces() {
                for expr in gap.exprs.iter() {
                    let differing = Aff::from_expr(&domain.space, expr.clone()).non_zero_set();
                    if !differing.is_disjoint(domain, budget)? {
                        return Ok(false);
                    }
                }
            }
            left.domain().is_equal(&right.domain(), budget)
        })
    }
}

/// Adds a piece, as part of the first known one if one of the two formulas serves for both.
fn absorb_piece<K>(pieces: &mut Vec<(Set, Function<K>)>, domain: Set, value: &Function<K>) {
    for (known, formula) in pieces.iter_mut() {
        if formula.is_obviously_equal_on(value, &domain) {
            return known.absorb(&domain);
        }
        if formula.is_obviously_equal_on(value, known) {
            *formula = value.clone();
            return known.absorb(&domain);
        }
    }
    pieces.push((domain, value.clone()));
}

impl<K> Function<K> {
    /// Whether the equalities of `domain` show the two functions to agree on it.
    fn is_obviously_equal_on(&self, other: &Self, domain: &Set) -> bool {
        self.exprs.iter().zip(&*other.exprs).all(|(a, b)| {
            a == b || {
                let n_vars = self.n_vars();
                let gap = a.add(&b.scaled(&Int::MINUS_ONE, &Int::ONE, n_vars), n_vars);
                gap.divs.is_empty()
                    && domain.parts.iter().all(|part| part.reduce(&gap.numerator).is_zero())
            }
        })
    }
}
