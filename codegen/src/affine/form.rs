//! Integer-valued quasi-affine expressions.
//!
//! A floor division is a variable that carries its own definition, in a normal form, so forms need
//! no table beside them, and equal divisions from different sources are one variable.

use alloc::{collections::BTreeSet, sync::Arc, vec::Vec};
use core::cmp::Ordering;

use motzkin_presburger::Int;
use smallvec::SmallVec;

/// When a variable gets its value: 0 for parameters, then one level for each enclosing scope.
pub(crate) type Level = u16;

/// A variable. Each is greater than all those of outer levels and all those that define it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Var {
    /// The level in the upper half, and the place within the level in the lower half.
    rank: u32,
    floor: Option<Arc<Floor>>,
}

/// `⌊numerator / denominator⌋`.
///
/// Invariant: the denominator `d` is above 1 and shares no factor with all the coefficients; these
/// lie in `(−d/2, d/2]`, the last one is positive, and the constant lies in `[0, d)`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Floor {
    pub numerator: Form,
    pub denominator: Int,
}

/// `Σ coefficient·variable + constant`. Invariant: variables ascend, and no coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Form {
    terms: SmallVec<[(Var, Int); 3]>,
    pub constant: Int,
}

impl Var {
    /// Stands for the value that is being minimised. It is the outermost variable of all.
    pub const OBJECTIVE: Self = Self::plain(0, 0);
    /// The level of the variables that have no place in the loop nest yet.
    pub const LOCAL: Level = Level::MAX;
    /// The number of parameters, or of local variables, that can be told apart.
    pub const MAX_COUNT: usize = Self::FIRST_FLOOR as usize - 1;
    const FIRST_FLOOR: u16 = 0x8000;

    const fn plain(level: Level, place: u16) -> Self {
        Self { rank: (level as u32) << 16 | place as u32, floor: None }
    }

    /// The counter of the loop at `level`.
    pub const fn counter(level: Level) -> Self {
        Self::plain(level, 0)
    }

    /// The parameter or local variable number `index`, which is below [`Self::MAX_COUNT`].
    pub fn numbered(level: Level, index: usize) -> Self {
        let place = u16::try_from(index + 1).ok().filter(|&place| place < Self::FIRST_FLOOR);
        Self::plain(level, place.expect("the number of variables was checked"))
    }

    pub fn level(&self) -> Level {
        (self.rank >> 16) as Level
    }

    pub fn is_counter(&self) -> bool {
        self.rank & 0xffff == 0
    }

    /// The index that was given to [`Self::numbered`].
    pub fn index(&self) -> usize {
        (self.rank & 0xffff) as usize - 1
    }

    pub fn as_floor(&self) -> Option<&Floor> {
        self.floor.as_deref()
    }

    /// For `⌊e/d⌋`, the remainder `e − d·⌊e/d⌋`.
    pub fn remainder(&self) -> Option<Form> {
        let Floor { numerator, denominator } = self.as_floor()?;
        Some(numerator.clone().plus_term(self, -denominator))
    }

    /// For `⌊e/d⌋`, the two inequalities that pin it: `0 ≤ e − d·⌊e/d⌋ ≤ d − 1`.
    pub fn definition(&self) -> Option<[Form; 2]> {
        let remainder = self.remainder()?;
        Some([remainder.negated().plus(&(&self.as_floor()?.denominator - 1)), remainder])
    }
}

impl From<Var> for Form {
    fn from(var: Var) -> Self {
        Self { terms: core::iter::once((var, Int::ONE)).collect(), constant: Int::ZERO }
    }
}

impl From<Int> for Form {
    fn from(constant: Int) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl Form {
    pub fn terms(&self) -> &[(Var, Int)] {
        &self.terms
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    /// The innermost variable, with its coefficient.
    pub fn last(&self) -> Option<&(Var, Int)> {
        self.terms.last()
    }

    pub fn last_var(&self) -> Option<&Var> {
        self.last().map(|(var, _)| var)
    }

    pub fn level(&self) -> Level {
        self.last_var().map_or(0, Var::level)
    }

    pub fn coefficient(&self, var: &Var) -> Option<&Int> {
        self.terms.iter().find(|(own, _)| own == var).map(|(_, coefficient)| coefficient)
    }

    /// The coefficient of each of `columns`, which include all variables of the form.
    pub fn dense(&self, columns: &BTreeSet<Var>) -> Vec<Int> {
        let mut terms = self.terms.iter().peekable();
        let entry =
            |column| terms.next_if(|(var, _)| var == column).map_or(Int::ZERO, |(_, a)| a.clone());
        columns.iter().map(entry).collect()
    }

    pub fn has_floor(&self) -> bool {
        self.terms.iter().any(|(var, _)| var.floor.is_some())
    }

    /// Whether the value depends on `var`, perhaps through a floor division.
    pub fn mentions(&self, var: &Var) -> bool {
        self.terms.iter().rev().take_while(|(own, _)| own.rank >= var.rank).any(|(own, _)| {
            own == var || own.as_floor().is_some_and(|floor| floor.numerator.mentions(var))
        })
    }

    /// Whether the two differ by a constant.
    pub fn is_parallel(&self, other: &Self) -> bool {
        self.terms.len() == other.terms.len()
            && self
                .terms
                .iter()
                .zip(&other.terms)
                .all(|(a, b)| a.0.rank == b.0.rank && a.1 == b.1 && a.0 == b.0)
    }

    /// A hash of the terms that is linear in them: equal for parallel forms, and of opposite sign
    /// for opposite ones.
    pub fn signature(&self) -> i64 {
        let term = |(var, a): &(Var, Int)| {
            let weight = i64::from(var.rank).wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(29);
            weight.wrapping_mul(a.to_i64().unwrap_or(0))
        };
        self.terms.iter().map(term).fold(0, i64::wrapping_add)
    }

    /// Whether the sum of the two is a constant.
    pub fn is_opposite(&self, other: &Self) -> bool {
        self.terms.len() == other.terms.len()
            && self.terms.iter().zip(&other.terms).rev().all(|(a, b)| a.0 == b.0 && a.1 == -&b.1)
    }

    /// Whether a number in it looks like the range of a machine type rather than part of a program.
    pub fn is_huge(&self) -> bool {
        let is_huge =
            |value: &Int| value.to_i64().is_none_or(|value| value.unsigned_abs() >= 1 << 24);
        is_huge(&self.constant) || self.terms.iter().any(|(_, a)| is_huge(a))
    }

    /// About the number of tokens that it takes to write.
    pub fn length(&self) -> usize {
        let term = |(var, a): &(Var, Int)| {
            let operand = var.as_floor().map_or(2, |floor| floor.numerator.length() + 2);
            operand + if a.abs().is_one() { 0 } else { 2 }
        };
        self.terms.iter().map(term).sum::<usize>() + if self.constant.is_zero() { 0 } else { 2 }
    }

    pub fn plus(mut self, constant: &Int) -> Self {
        self.constant += constant;
        self
    }

    pub fn plus_term(mut self, var: &Var, coefficient: Int) -> Self {
        match self.terms.binary_search_by(|(own, _)| own.cmp(var)) {
            Ok(at) => {
                self.terms[at].1 += coefficient;
                if self.terms[at].1.is_zero() {
                    self.terms.remove(at);
                }
            }
            Err(_) if coefficient.is_zero() => {}
            Err(at) => self.terms.insert(at, (var.clone(), coefficient)),
        }
        self
    }

    /// The form without its term in `var`.
    pub fn without(&self, var: &Var) -> Self {
        let terms = self.terms.iter().filter(|(own, _)| own != var).cloned().collect();
        Self { terms, constant: self.constant.clone() }
    }

    /// The form with `change` applied to each coefficient.
    pub fn map_coefficients(&self, change: impl Fn(&Int) -> Int) -> Self {
        let terms = self.terms.iter().map(|(var, a)| (var.clone(), change(a)));
        Self {
            terms: terms.filter(|(_, a)| !a.is_zero()).collect(),
            constant: self.constant.clone(),
        }
    }

    pub fn scaled(&self, factor: &Int) -> Self {
        Self { constant: &self.constant * factor, ..self.map_coefficients(|a| a * factor) }
    }

    pub fn negated(&self) -> Self {
        Self { constant: -&self.constant, ..self.map_coefficients(|a| -a) }
    }

    /// `self + factor·other`.
    pub fn add_scaled(&self, factor: &Int, other: &Self) -> Self {
        Self::combine(&Int::ONE, self, factor, other)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.add_scaled(&Int::MINUS_ONE, other)
    }

    /// `a·x + b·y`, for `a ≠ 0`.
    pub fn combine(a: &Int, x: &Self, b: &Int, y: &Self) -> Self {
        let mut terms = SmallVec::with_capacity(x.terms.len().max(y.terms.len()).saturating_sub(1));
        let (mut left, mut right) = (&x.terms[..], if b.is_zero() { &[] } else { &y.terms[..] });
        loop {
            let order = match (left.first(), right.first()) {
                (Some(l), Some(r)) => l.0.cmp(&r.0),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => break,
            };
            let (var, sum) = match order {
                Ordering::Less => (&left[0].0, a * &left[0].1),
                Ordering::Greater => (&right[0].0, b * &right[0].1),
                Ordering::Equal => (&left[0].0, a * &left[0].1 + b * &right[0].1),
            };
            if !sum.is_zero() {
                terms.push((var.clone(), sum));
            }
            left = &left[usize::from(order.is_le())..];
            right = &right[usize::from(order.is_ge())..];
        }
        Self { terms, constant: a * &x.constant + b * &y.constant }
    }

    /// The greatest common divisor of the coefficients and `start`.
    pub fn content(&self, start: &Int) -> Int {
        let mut divisor = start.abs();
        for (_, coefficient) in self.terms.iter().rev() {
            if divisor.is_one() {
                break;
            }
            divisor = if divisor.is_zero() { coefficient.abs() } else { divisor.gcd(coefficient) };
        }
        divisor
    }

    /// `⌊self / divisor⌋`, where `divisor` divides every coefficient.
    pub fn divided(mut self, divisor: &Int) -> Self {
        if !divisor.is_one() && !divisor.is_zero() {
            self.terms.iter_mut().for_each(|(_, a)| *a = &*a / divisor);
            self.constant = self.constant.div_floor(divisor);
        }
        self
    }

    /// The congruent form whose coefficients lie in `(−m/2, m/2]` and whose constant in `[0, m)`.
    pub fn modulo(&self, m: &Int) -> Self {
        let half = (m - 1) / 2;
        let constant = self.constant.mod_floor(m);
        Self { constant, ..self.map_coefficients(|a| (a + &half).mod_floor(m) - &half) }
    }

    /// `⌊self / divisor⌋` for a positive divisor.
    pub fn floor(self, divisor: &Int) -> Self {
        let common = self.content(divisor);
        let (whole, denominator) = (self.divided(&common), divisor / &common);
        if denominator.is_one() {
            return whole;
        }
        let numerator = whole.modulo(&denominator);
        let outside = whole.minus(&numerator).divided(&denominator);
        let (var, coefficient) = numerator.last().expect("the content is prime to the denominator");
        if coefficient.is_negative() {
            return outside.minus(&numerator.negated().ceil(&denominator));
        }
        if let Some(inner) = var.as_floor().filter(|_| coefficient.is_one()) {
            let merged = inner.numerator.add_scaled(&inner.denominator, &numerator.without(var));
            return outside
                .add_scaled(&Int::ONE, &merged.floor(&(&inner.denominator * denominator)));
        }
        let rank = (var.rank + 1).max(Var::plain(var.level(), Var::FIRST_FLOOR).rank);
        let floor = Some(Arc::new(Floor { numerator, denominator }));
        outside.plus_term(&Var { rank, floor }, Int::ONE)
    }

    /// `⌈self / divisor⌉` for a positive divisor.
    pub fn ceil(self, divisor: &Int) -> Self {
        self.plus(&(divisor - 1)).floor(divisor)
    }

    /// The form with each variable replaced for which `value_of` has an answer, also inside the
    /// floor divisions for which it has none.
    pub fn replaced(&self, value_of: &mut impl FnMut(&Var) -> Option<Self>) -> Self {
        let mut sum = Self::from(self.constant.clone());
        for (var, coefficient) in &self.terms {
            let value = value_of(var).or_else(|| {
                let Floor { numerator, denominator } = var.as_floor()?;
                let new = numerator.replaced(value_of);
                (new != *numerator).then(|| new.floor(denominator))
            });
            sum = match value {
                Some(value) => sum.add_scaled(coefficient, &value),
                None => sum.plus_term(var, coefficient.clone()),
            };
        }
        sum
    }

    /// Replaces `var` by `value`, and tells whether it occurred.
    pub fn substitute(&mut self, var: &Var, value: &Self) -> bool {
        if !self.mentions(var) {
            return false;
        }
        if self.has_floor() {
            *self = self.replaced(&mut |own| (own == var).then(|| value.clone()));
        } else if let Some(at) = self.terms.iter().position(|(own, _)| own == var) {
            let (_, coefficient) = self.terms.remove(at);
            *self = self.add_scaled(&coefficient, value);
        }
        true
    }
}
