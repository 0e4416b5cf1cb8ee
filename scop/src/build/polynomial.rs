//! Polynomials with integer coefficients, the form of bounds and addresses before they are affine.
//!
//! Invariant: no coefficient is zero, each monomial's atoms are sorted, and the monomials rise
//! strictly. Equal polynomials are thus `==`. Coefficients saturate far beyond what
//! [`Polynomial::is_tame`] accepts.

use alloc::{collections::BTreeMap, vec, vec::Vec};
use core::ops::{Add, Mul, Neg, Sub};

use num_integer::Integer;

/// An unknown. Each holds an index into the table of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Atom {
    /// A parameter of the model.
    Parameter(usize),
    /// A pointer that the region does not change.
    Root(usize),
    /// A piecewise function of the parameters: the extreme of something over a domain.
    Extreme(usize),
    /// The dimension of a loop.
    Counter(usize),
    /// A quotient, minimum or choice of affine values, not all invariant.
    Derived(usize),
    /// A value that the model does not see.
    Dynamic(usize),
}

impl Atom {
    /// Whether its value may differ between instances.
    pub fn varies(self) -> bool {
        matches!(self, Self::Counter(_) | Self::Derived(_) | Self::Dynamic(_))
    }
}

/// A sum of products of atoms.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Polynomial(Vec<(Vec<Atom>, i128)>);

impl Polynomial {
    /// `coefficient` times the product of `atoms`.
    pub fn term(atoms: &[Atom], coefficient: i128) -> Self {
        let mut term = Self::default();
        term.add_term(atoms.to_vec(), coefficient);
        term
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&[Atom], i128)> + Clone {
        self.0.iter().map(|(atoms, coefficient)| (&atoms[..], *coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.iter().flat_map(|(atoms, _)| atoms).copied()
    }

    /// The coefficient of the product of the sorted `atoms`.
    pub fn coefficient(&self, atoms: &[Atom]) -> i128 {
        self.position(atoms).map_or(0, |at| self.0[at].1)
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.degree() == 0).then(|| self.coefficient(&[]))
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn degree(&self) -> usize {
        self.terms().map(|(atoms, _)| atoms.len()).max().unwrap_or(0)
    }

    pub fn varies(&self) -> bool {
        self.atoms().any(Atom::varies)
    }

    pub fn is_dynamic(&self) -> bool {
        self.atoms().any(|atom| matches!(atom, Atom::Dynamic(_)))
    }

    /// Whether no atom that varies is multiplied by another atom.
    pub fn has_constant_slopes(&self) -> bool {
        self.terms().all(|(atoms, _)| atoms.len() == 1 || !atoms.iter().any(|atom| atom.varies()))
    }

    /// Whether it is small enough to work with, and its coefficients fit 64 bits with room.
    pub fn is_tame(&self) -> bool {
        self.0.len() <= 64
            && self.degree() <= 8
            && self.terms().all(|(_, c)| c.unsigned_abs() <= 1 << 62)
    }

    /// The terms whose atoms and coefficient pass a test.
    pub fn filter(&self, keep: impl Fn(&[Atom], i128) -> bool) -> Self {
        let kept = self.0.iter().filter(|(atoms, coefficient)| keep(atoms, *coefficient));
        Self(kept.cloned().collect())
    }

    /// The terms that vary, each as its invariant atoms, its one other atom and its coefficient.
    pub fn varying_terms(&self) -> impl Iterator<Item = (&[Atom], Atom, i128)> {
        self.terms().filter_map(|(atoms, coefficient)| {
            let (last, rest) = atoms.split_last()?;
            last.varies().then_some((rest, *last, coefficient))
        })
    }

    /// For each atom that varies, what it is multiplied by.
    pub fn slopes(&self) -> BTreeMap<Atom, Self> {
        let mut slopes: BTreeMap<Atom, Self> = BTreeMap::new();
        for (factor, atom, coefficient) in self.varying_terms() {
            slopes.entry(atom).or_default().add_term(factor.to_vec(), coefficient);
        }
        slopes
    }

    /// The terms that do not vary.
    pub fn invariant_part(&self) -> Self {
        self.filter(|atoms, _| !atoms.iter().any(|atom| atom.varies()))
    }

    /// The greatest common divisor of the coefficients; zero for the zero polynomial.
    pub fn content(&self) -> i128 {
        self.terms().fold(0, |content, (_, coefficient)| content.gcd(&coefficient))
    }

    /// The greatest term in the graded lexicographic order, which products preserve.
    pub fn leading(&self) -> Option<(&[Atom], i128)> {
        self.terms().max_by_key(|(atoms, _)| (atoms.len(), *atoms))
    }

    /// `(q, r)` with `self = q · divisor + r`. Where the divisor's leading monomial divides one of
    /// `r`, the coefficient is at most half the leading one. `None` if that grows out of hand.
    pub fn divide(&self, divisor: &Self) -> Option<(Self, Self)> {
        let (lead, unit) = divisor.leading()?;
        let (mut quotient, mut remainder, mut rest) =
            (Self::default(), Self::default(), self.clone());
        // Each turn removes the leading term of `rest`, and adds only lesser ones.
        while let Some((atoms, coefficient)) = rest.leading() {
            let atoms = atoms.to_vec();
            if let Some(cofactor) = cofactor(&atoms, lead) {
                let nearest = (coefficient.abs() + (unit.abs() - 1) / 2) / unit.abs();
                let step = Self::term(&cofactor, nearest * coefficient.signum() * unit.signum());
                rest = &rest - &(&step * divisor);
                quotient = &quotient + &step;
            }
            let left = rest.position(&atoms).map_or(0, |at| rest.0.remove(at).1);
            remainder.add_term(atoms, left);
            if !rest.is_tame() || !quotient.is_tame() {
                return None;
            }
        }
        Some((quotient, remainder))
    }

    /// The quotient, if there is no remainder.
    pub fn divide_exactly(&self, divisor: &Self) -> Option<Self> {
        self.divide(divisor).filter(|(_, remainder)| remainder.is_zero()).map(|division| division.0)
    }

    /// Where the product of the sorted `atoms` is, or else where it belongs.
    fn position(&self, atoms: &[Atom]) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| other[..].cmp(atoms))
    }

    fn add_term(&mut self, mut atoms: Vec<Atom>, coefficient: i128) {
        atoms.sort_unstable();
        let (at, sum) = match self.position(&atoms) {
            Ok(at) => (at, self.0.remove(at).1.saturating_add(coefficient)),
            Err(at) => (at, coefficient),
        };
        if sum != 0 {
            self.0.insert(at, (atoms, sum.clamp(-i128::MAX / 4, i128::MAX / 4)));
        }
    }
}

/// The atoms of `product` without those of `factor`, if it has them all.
pub(super) fn cofactor(product: &[Atom], factor: &[Atom]) -> Option<Vec<Atom>> {
    let mut rest = product.to_vec();
    for atom in factor {
        rest.remove(rest.iter().position(|other| other == atom)?);
    }
    Some(rest)
}

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Self {
        Self::term(&[], constant)
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self(vec![(vec![atom], 1)])
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        let mut sum = self.clone();
        other.terms().for_each(|(atoms, coefficient)| sum.add_term(atoms.to_vec(), coefficient));
        sum
    }
}

impl Add<i128> for &Polynomial {
    type Output = Polynomial;

    fn add(self, constant: i128) -> Polynomial {
        let mut sum = self.clone();
        sum.add_term(Vec::new(), constant);
        sum
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        let mut sum = self.clone();
        other.terms().for_each(|(atoms, coefficient)| sum.add_term(atoms.to_vec(), -coefficient));
        sum
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        self * -1
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let mut product = Polynomial::default();
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                product.add_term([left, right].concat(), a.saturating_mul(b));
            }
        }
        product
    }
}

impl Mul<i128> for &Polynomial {
    type Output = Polynomial;

    fn mul(self, factor: i128) -> Polynomial {
        self * &Polynomial::from(factor)
    }
}
