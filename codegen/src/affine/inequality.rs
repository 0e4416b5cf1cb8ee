//! Forms as constraints. The *row* `f` means `f ≥ 0`, and is a bound on its innermost variable.

use motzkin_presburger::Int;

use super::form::Floor;
use super::{Form, Level, Var};

impl Form {
    /// Whether this bounds its innermost variable from below.
    pub fn is_lower(&self) -> bool {
        self.last().is_some_and(|(_, coefficient)| coefficient.is_positive())
    }

    /// Whether the innermost variable is the counter of `level`.
    pub fn bounds_counter(&self, level: Level) -> bool {
        self.last_var() == Some(&Var::counter(level))
    }

    /// Whether the two inequalities together make an equality.
    pub fn is_negative_of(&self, other: &Self) -> bool {
        self.constant == -&other.constant && self.is_opposite(other)
    }

    /// Whether this is a lower bound that `upper` parallels at less than one step from it, so that
    /// the two leave their innermost variable one value at most.
    pub fn pins_with(&self, upper: &Self) -> bool {
        self.is_lower()
            && self.is_opposite(upper)
            && self.last().is_some_and(|(_, a)| &self.constant + &upper.constant < *a)
    }

    /// Whether `self ≥ 0` is `other ≥ 0` with the same or a tighter constant.
    pub fn subsumes(&self, other: &Self) -> bool {
        self.is_parallel(other) && self.constant <= other.constant
    }

    /// The inequality that holds exactly where this one does not.
    pub fn complement(&self) -> Self {
        self.negated().plus(&Int::MINUS_ONE)
    }

    /// The consequence of a lower and an upper bound on one variable that is free of it.
    pub fn resolve(&self, other: &Self) -> Self {
        let weight = |form: &Self| form.last().expect("a bound has a variable").1.abs();
        Self::combine(&weight(other), self, &weight(self), other).reduced()
    }

    /// The inequality with the same integer solutions and no common factor in its coefficients.
    pub fn reduced(self) -> Self {
        let content = self.content(&Int::ZERO);
        self.divided(&content)
    }

    /// Like [`Self::reduced`], and also unfolds `⌊e/d⌋ + f ≥ 0` into `e + d·f ≥ 0` where the
    /// division is the innermost variable or the only one.
    pub fn tightened(self) -> Self {
        let row = self.reduced();
        let mut floors = row.terms().iter().rev().filter_map(|(v, a)| Some((v, a, v.as_floor()?)));
        match floors.next() {
            Some((var, sign, Floor { numerator, denominator }))
                if sign.abs().is_one()
                    && (Some(var) == row.last_var() || floors.next().is_none()) =>
            {
                let unfolded = Self::combine(denominator, &row.without(var), sign, numerator);
                let slack = if sign.is_negative() { denominator - 1 } else { Int::ZERO };
                unfolded.plus(&slack).tightened()
            }
            _ => row,
        }
    }

    /// The inequality that holds exactly where `modulus` divides the value.
    pub fn divisibility(&self, modulus: &Int) -> Self {
        let residue = self.modulo(modulus);
        let residue = if residue.is_lower() { residue } else { residue.negated() };
        residue.clone().floor(modulus).scaled(modulus).minus(&residue).reduced()
    }

    /// For a bound on the innermost variable, `(e, d)` such that the extreme value is `⌊e/d⌋`.
    pub fn limit_fraction(&self) -> (Self, Int) {
        let (var, coefficient) = self.last().expect("a bound has a variable");
        let rest = self.without(var);
        if coefficient.is_negative() {
            return (rest, -coefficient);
        }
        (rest.negated().plus(&(coefficient - 1)), coefficient.clone())
    }

    /// For a bound on the innermost variable, the extreme value that it allows.
    pub fn limit(&self) -> Self {
        let (numerator, denominator) = self.limit_fraction();
        numerator.floor(&denominator)
    }

    /// For an upper bound on the innermost variable, the bound that its successor meets this one.
    pub fn for_successor(&self) -> Self {
        self.clone().plus(&self.last().expect("a bound has a variable").1)
    }
}
