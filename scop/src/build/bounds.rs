//! The extremes of a polynomial over a scope, and inequalities on the parameters.

use alloc::{collections::BTreeMap, vec::Vec};

use motzkin_ir::Scalar;
use motzkin_presburger::{Map, PwAff, Set};

use super::{
    Builder, Result,
    interval::Interval,
    polynomial::{Atom, Polynomial},
    sets::{ScopeId, Scopes},
    symbols::{Formula, Held, Source},
};

/// A dynamic value in a wider range than this counts as unbounded.
const MAX_DYNAMIC: i64 = 1 << 16;

/// An inequality that fails for all rows of this length or more does not describe the program.
const TYPICAL_ROW: i128 = 16;

/// The least and the greatest value, as functions of the parameters. They may be anything where
/// the scope has no instance.
#[derive(Clone)]
pub(super) struct Range {
    pub low: Polynomial,
    pub high: Polynomial,
}

/// Whether an inequality holds wherever a scope has an instance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Always,
    /// For some parameter values, so the check can test it.
    Sometimes,
    /// For none, or only for tiny arrays.
    Never,
}

/// Answers of the engine. Many accesses differ by constants only, and ask the same questions.
#[derive(Default)]
pub(super) struct Memo {
    reached: BTreeMap<ScopeId, Set>,
    is_reached: BTreeMap<ScopeId, bool>,
    ranges: BTreeMap<(ScopeId, Polynomial), Range>,
}

impl Builder<'_> {
    /// The parameter values for which a scope has an instance.
    pub(super) fn reached(&mut self, scope: ScopeId) -> Result<Set> {
        if !self.memo.reached.contains_key(&scope) {
            let reached = self.instances(scope)?.params();
            self.memo.reached.insert(scope, reached);
        }
        Ok(self.memo.reached[&scope].clone())
    }

    /// Whether a scope has an instance for some parameter values.
    pub(super) fn is_reached(&mut self, scope: ScopeId) -> Result<bool> {
        if !self.memo.is_reached.contains_key(&scope) {
            let is_reached = !self.reached(scope)?.is_empty(self.budget)?;
            self.memo.is_reached.insert(scope, is_reached);
        }
        Ok(self.memo.is_reached[&scope])
    }

    /// Bounds on `value` over a scope that is reached; `None` if it is dynamic and unbounded.
    ///
    /// They are attained if the value is affine. Otherwise it is a sum of affine values times
    /// [sizes](Self::sizes), which are assumed not to be negative, and each is bounded alone.
    pub(super) fn range(&mut self, value: &Polynomial, scope: ScopeId) -> Result<Option<Range>> {
        let mut parts: BTreeMap<Polynomial, Polynomial> = BTreeMap::new();
        for (atom, slope) in value.slopes() {
            for (factor, coefficient) in self.sizes(&slope, scope)? {
                let part = parts.entry(factor).or_default();
                *part = &*part + &Polynomial::term(&[atom], coefficient);
            }
        }
        let mut sum = Range { low: value.invariant_part(), high: value.invariant_part() };
        for (factor, part) in parts {
            let dynamic = part.filter(|atoms, _| matches!(atoms, [Atom::Dynamic(_)]));
            let spread = self.symbols.interval(&dynamic);
            let unit = dynamic.content().max(1);
            if !spread.map(|end| end / unit).is_within(Interval::around_zero(MAX_DYNAMIC)) {
                return Ok(None);
            }
            let Range { low, high } = self.affine_range(&(&part - &dynamic), scope)?;
            self.assume(&factor, scope)?;
            sum.low = &sum.low + &(&factor * &(&low + spread.low));
            sum.high = &sum.high + &(&factor * &(&high + spread.high));
        }
        Ok(Some(sum))
    }

    /// A slope as a sum of multiples of what is most likely not negative: its products of parameters
    /// or, if some of those are subtracted as in `h - k + 1`, the whole.
    fn sizes(&mut self, slope: &Polynomial, scope: ScopeId) -> Result<Vec<(Polynomial, i128)>> {
        let has_sign = |sign: i128| slope.terms().any(|term| term.1.signum() == sign);
        let unit = slope.content();
        let Some(size) = slope.divide_exactly(&unit.into()).filter(|_| has_sign(1) && has_sign(-1))
        else {
            return Ok(slope.terms().map(|(atoms, it)| (Polynomial::term(atoms, 1), it)).collect());
        };
        let descends = size.terms().all(|(atoms, coefficient)| atoms.is_empty() || coefficient < 0)
            || self.verdict(&-&size, scope, None)? == Verdict::Always;
        Ok(Vec::from([if descends { (-&size, -unit) } else { (size, unit) }]))
    }

    /// The range of a sum of multiples of counters and derived atoms.
    fn affine_range(&mut self, value: &Polynomial, scope: ScopeId) -> Result<Range> {
        let Some((_, leading)) = value.leading() else {
            return Ok(Range { low: value.clone(), high: value.clone() });
        };
        let unit = value.content() * leading.signum();
        let key = (scope, value.divide_exactly(&unit.into()).unwrap_or_else(|| value.clone()));
        let unit = if key.1 == *value { 1 } else { unit };
        if !self.memo.ranges.contains_key(&key) {
            let instances = self.instances(scope)?;
            let (values, position) = match key.1.atoms().collect::<Vec<_>>()[..] {
                [Atom::Counter(index)] if key.1.content() == 1 => {
                    (instances, self.loops[index].depth)
                }
                _ => {
                    let function = self.function(&key.1, &self.space(scope)?)?;
                    (Map::from(function).intersect_domain(&instances)?.range(), 0)
                }
            };
            let interval = self.symbols.interval(&key.1);
            let low = self.extreme(values.dim_min(position, self.budget)?, interval)?;
            let high = self.extreme(values.dim_max(position, self.budget)?, interval)?;
            self.memo.ranges.insert(key.clone(), Range { low, high });
        }
        let Range { low, high } = &self.memo.ranges[&key];
        let (low, high) = if unit > 0 { (low, high) } else { (high, low) };
        Ok(Range { low: low * unit, high: high * unit })
    }

    fn extreme(&mut self, mut function: PwAff, interval: Interval) -> Result<Polynomial> {
        if function.single_value().is_none() {
            function = function.coalesce(self.budget)?;
        }
        if let Some(polynomial) = function.single_value().and_then(|value| self.polynomial(value)) {
            return Ok(polynomial);
        }
        let is_same =
            |(known, held): &(PwAff, Held)| *known == function && held.interval == interval;
        if let Some(index) = self.symbols.extremes.iter().position(is_same) {
            return Ok(Atom::Extreme(index).into());
        }
        let held = Held { register: self.symbols.named_register("extreme", Scalar::I64), interval };
        self.symbols.extremes.push((function, held));
        Ok(Atom::Extreme(self.symbols.extremes.len() - 1).into())
    }

    /// Whether the invariant `slack` is at least zero where `scope` is reached. With a `row`
    /// length, the answer is `Never` also if it holds only for tiny rows.
    pub(super) fn verdict(
        &mut self,
        slack: &Polynomial,
        scope: ScopeId,
        row: Option<&Polynomial>,
    ) -> Result<Verdict> {
        if self.is_plainly_true(slack) {
            return Ok(Verdict::Always);
        } else if slack.as_constant().is_some() {
            return Ok(Verdict::Never);
        } else if slack.degree() > 1 {
            return Ok(Verdict::Sometimes);
        }
        let (reached, space) = (self.reached(scope)?, self.parameter_space()?);
        let holds = Formula::NonNegative(slack.clone());
        if self.set(&holds.negated(), &space)?.is_disjoint(&reached, self.budget)? {
            return Ok(Verdict::Always);
        }
        let mut typical = Vec::from([holds]);
        if let Some(row) = row.filter(|row| row.degree() == 1) {
            typical.push(Formula::NonNegative(row + -TYPICAL_ROW));
            typical.extend(self.products_exceed_factors());
        }
        let is_never =
            self.set(&Formula::All(typical), &space)?.is_disjoint(&reached, self.budget)?;
        Ok(if is_never { Verdict::Never } else { Verdict::Sometimes })
    }

    /// Whether intervals show that `slack` is at least zero. An extreme keeps to its interval only
    /// where its scope is reached, which is all that matters.
    pub(super) fn is_plainly_true(&self, slack: &Polynomial) -> bool {
        self.symbols.interval(slack).low >= 0
    }

    /// In a typical call, a product of parameters is at least twice each factor.
    fn products_exceed_factors(&self) -> Vec<Formula> {
        let mut facts = Vec::new();
        for (index, parameter) in self.symbols.parameters.iter().enumerate() {
            if let Source::Product(product) = &parameter.source {
                let whole = Polynomial::from(Atom::Parameter(index));
                let excess =
                    |factor| Formula::NonNegative(&whole - &Polynomial::term(&[factor], 2));
                facts.extend(product.atoms().map(excess));
            }
        }
        facts
    }

    /// Bounds on several values, each in its scope. Within a scope, a bound that differs from
    /// another by a constant is merged with it.
    pub(super) fn ranges<'v>(
        &mut self,
        values: impl IntoIterator<Item = (&'v Polynomial, ScopeId)>,
    ) -> Result<Option<Extremes>> {
        let mut extremes = Extremes::default();
        for (value, scope) in values {
            if self.is_reached(scope)? {
                let Some(Range { low, high }) = self.range(value, scope)? else { return Ok(None) };
                keep_extreme(&mut extremes.lows, scope, low, -1);
                keep_extreme(&mut extremes.highs, scope, high, 1);
            }
        }
        Ok(Some(extremes))
    }

    /// The scope whose emptiness the check must allow for, in place of `scope`.
    pub(super) fn condition_of(&self, scope: ScopeId) -> ScopeId {
        if self.scopes[scope].is_optional { scope } else { Scopes::ROOT }
    }
}

/// Candidates for the least and for the greatest of some values, each valid where a scope is reached.
#[derive(Default)]
pub(super) struct Extremes {
    pub lows: Vec<(ScopeId, Polynomial)>,
    pub highs: Vec<(ScopeId, Polynomial)>,
}

/// Adds a candidate for the greatest value if `sign` is 1, or for the least if it is -1.
pub(super) fn keep_extreme(
    candidates: &mut Vec<(ScopeId, Polynomial)>,
    scope: ScopeId,
    value: Polynomial,
    sign: i128,
) {
    for (_, known) in candidates.iter_mut().filter(|(other, _)| *other == scope) {
        if let Some(difference) = (&value - known).as_constant() {
            if difference * sign > 0 {
                *known = value;
            }
            return;
        }
    }
    candidates.push((scope, value));
}
