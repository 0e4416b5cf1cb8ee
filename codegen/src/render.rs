//! Writes forms as short expressions.

use alloc::{boxed::Box, string::String, vec::Vec};

use motzkin_presburger::{Int, Name};

use crate::affine::{Context, Form, Level, Var};
use crate::ast::{Expr, Op};
use crate::piece::Stride;

/// A counter of the generated code.
#[derive(Clone)]
pub(crate) struct Counter {
    pub level: Level,
    pub name: Name,
    /// With a stride, the name stands for `modulus·t + offset`, where `t` is the level's variable.
    pub stride: Option<Stride>,
}

/// The names and facts at one point of the generated code.
#[derive(Clone, Copy)]
pub(crate) struct Renderer<'a> {
    pub parameters: &'a [Name],
    /// Outermost first.
    pub counters: &'a [Counter],
    pub context: &'a Context<'a>,
}

/// `Σ coefficient·operand + constant`.
#[derive(Default)]
struct Sum {
    terms: Vec<(Int, Expr)>,
    constant: Int,
}

/// A prefix that, with a number after it, is none of the `taken` names.
pub(crate) fn free_prefix<'n>(taken: impl Iterator<Item = &'n Name>) -> String {
    let n_underscores = |name: &Name| {
        let rest = name.strip_prefix('c')?;
        let digits = rest.trim_start_matches('_');
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then_some(rest.len() - digits.len() + 1)
    };
    String::from("c") + &"_".repeat(taken.filter_map(n_underscores).max().unwrap_or(0))
}

impl Renderer<'_> {
    /// The value of `form`.
    pub fn integer(&self, form: &Form) -> Expr {
        self.sum(form).into_expr()
    }

    /// The extreme value that `bound` allows its innermost variable.
    pub fn limit(&self, bound: &Form) -> Expr {
        let (numerator, denominator) = bound.limit_fraction();
        self.quotient(numerator, &denominator)
    }

    /// The same for a counter with a stride. An upper limit need not lie on the stride.
    pub fn strided_limit(&self, bound: &Form, Stride { modulus, offset, .. }: &Stride) -> Expr {
        if bound.is_lower() {
            return self.integer(&offset.add_scaled(modulus, &bound.limit()));
        }
        let (numerator, denominator) = bound.limit_fraction();
        self.quotient(Form::combine(modulus, &numerator, &denominator, offset), &denominator)
    }

    /// Whether all `rows` hold.
    pub fn all(&self, rows: &[Form]) -> Expr {
        let test = |(i, row): (usize, &Form)| match rows
            .iter()
            .position(|other| other.is_negative_of(row))
        {
            Some(twin) if twin < i => None,
            Some(_) if row.is_lower() => Some(self.sum(row).compare(Op::Eq)),
            Some(twin) => Some(self.sum(&rows[twin]).compare(Op::Eq)),
            None => Some(self.divisibility(row).unwrap_or_else(|| self.sum(row).compare(Op::Ge))),
        };
        let tests = rows.iter().enumerate().filter_map(test);
        tests.reduce(|a, b| a.binary(Op::And, b)).unwrap_or(Expr::Bool(true))
    }

    /// Whether all rows of one of the `cases` hold.
    pub fn any(&self, cases: &[Vec<Form>]) -> Expr {
        cases
            .iter()
            .map(|rows| self.all(rows))
            .reduce(|a, b| a.binary(Op::Or, b))
            .unwrap_or(Expr::Bool(false))
    }

    /// `row` as a test for a remainder of zero, if it is one.
    fn divisibility(&self, row: &Form) -> Option<Expr> {
        let var = row.last_var()?;
        let (floor, remainder) = (var.as_floor()?, var.remainder()?);
        let (op, shift) = if row.is_parallel(&remainder) {
            let least = &remainder.constant - &row.constant;
            [(Op::Ne, Int::ONE, 0), (Op::Eq, &floor.denominator - 1, 1)]
                .into_iter()
                .find(|case| case.1 == least)
        } else if row.is_opposite(&remainder) {
            let most = &remainder.constant + &row.constant;
            [(Op::Eq, Int::ZERO, 0), (Op::Ne, &floor.denominator - 2, 1)]
                .into_iter()
                .find(|case| case.1 == most)
        } else {
            None
        }
        .map(|(op, _, shift)| (op, Int::from(shift)))?;
        let dividend =
            self.integer(&floor.numerator.clone().plus(&shift).modulo(&floor.denominator));
        Some(dividend.binary(Op::Rem, Expr::Int(floor.denominator.clone())).binary(op, 0.into()))
    }

    /// `⌊numerator / denominator⌋`.
    fn quotient(&self, numerator: Form, denominator: &Int) -> Expr {
        let leaves = |(_, a): &(Var, Int)| a.is_multiple_of(denominator);
        if numerator.terms().iter().any(leaves)
            || !numerator.content(denominator).is_one()
            || numerator.is_constant()
        {
            return self.integer(&numerator.floor(denominator));
        }
        self.division(&numerator, denominator, false)
    }

    fn division(&self, numerator: &Form, denominator: &Int, is_exact: bool) -> Expr {
        let op = if is_exact || self.context.implies(numerator) { Op::Div } else { Op::FloorDiv };
        self.integer(numerator).binary(op, Expr::Int(denominator.clone()))
    }

    fn sum(&self, form: &Form) -> Sum {
        if !form.has_floor() {
            return self.affine(form);
        }
        let (mut rest, mut divisions) = (form.clone(), Vec::new());
        while let Some((var, a)) =
            rest.terms().iter().rfind(|(var, _)| var.as_floor().is_some()).cloned()
        {
            rest = rest.without(&var);
            if let Some(multiple) = self.as_multiple(&var, &a) {
                rest = rest.add_scaled(&Int::ONE, &multiple);
                continue;
            }
            divisions.push(match self.as_remainder(&var, &a, &mut rest) {
                Some(term) => term,
                None => (a.clone(), self.absorbing_division(&var, &a, &mut rest)),
            });
        }
        let mut sum = self.affine(&rest);
        sum.terms.extend(divisions.into_iter().rev());
        sum
    }

    /// `a·⌊e/d⌋` without the division, if `d` divides `a` and the remainder is known.
    fn as_multiple(&self, var: &Var, a: &Int) -> Option<Form> {
        let floor = var.as_floor().filter(|floor| a.is_multiple_of(&floor.denominator))?;
        let remainder = self.context.fixed_value(&var.remainder()?)?;
        Some(floor.numerator.clone().plus(&-remainder).scaled(&(a / &floor.denominator)))
    }

    /// Rewrites `a·⌊e/d⌋ + rest` with `e % d`, if that leaves fewer terms in `rest`.
    fn as_remainder(&self, var: &Var, a: &Int, rest: &mut Form) -> Option<(Int, Expr)> {
        let floor = var.as_floor().filter(|floor| a.is_multiple_of(&floor.denominator))?;
        let (d, factor) = (&floor.denominator, a / &floor.denominator);
        let shorter = rest.add_scaled(&factor, &floor.numerator);
        if shorter.terms().len() >= rest.terms().len() {
            return None;
        }
        let term = |dividend: Form| {
            let deficit = self.context.upper_bound([], &dividend.negated())?.max(Int::ZERO);
            let dividend = dividend.plus(&(deficit.div_ceil(d) * d));
            (!dividend.is_huge())
                .then(|| self.integer(&dividend).binary(Op::Rem, Expr::Int(d.clone())))
        };
        if let Some(remainder) = term(floor.numerator.clone()) {
            *rest = shorter;
            return Some((-factor, remainder));
        }
        // e mod d = d − 1 − (d − 1 − e) mod d.
        let mirrored = term(floor.numerator.negated().plus(&(d - 1)))?;
        *rest = shorter.plus(&(&factor * (Int::ONE - d)));
        Some((factor, mirrored))
    }

    /// The division `var`, into which it moves those terms of `rest` that cost nothing there.
    fn absorbing_division(&self, var: &Var, a: &Int, rest: &mut Form) -> Expr {
        let floor = var.as_floor().expect("the variable is a division");
        let is_exact =
            var.remainder().is_some_and(|remainder| self.context.implies(&remainder.negated()));
        let mut moved = Form::default();
        for (own, b) in rest.terms() {
            if floor.numerator.coefficient(own).is_some() && b.is_multiple_of(a) {
                moved = moved.plus_term(own, b / a);
            }
        }
        if !floor.numerator.constant.is_zero() && rest.constant.is_multiple_of(a) {
            moved.constant = &rest.constant / a;
        }
        *rest = rest.add_scaled(&-a, &moved);
        self.division(
            &floor.numerator.add_scaled(&floor.denominator, &moved),
            &floor.denominator,
            is_exact,
        )
    }

    /// A form without divisions, in the counters of the code.
    fn affine(&self, form: &Form) -> Sum {
        let mut strides =
            self.counters.iter().rev().filter_map(|counter| counter.stride.as_ref()).peekable();
        if strides.peek().is_none() {
            return self.named(form);
        }
        let (mut numerator, mut denominator) = (form.clone(), Int::ONE);
        for Stride { level, modulus, offset } in strides {
            let counter = Var::counter(*level);
            if let Some(a) = numerator.coefficient(&counter) {
                let common = a.gcd(modulus);
                let (scale, steps) = (modulus / &common, Form::from(counter.clone()).minus(offset));
                numerator =
                    Form::combine(&scale, &numerator.without(&counter), &(a / &common), &steps);
                denominator *= scale;
            }
        }
        let sum = self.named(&numerator);
        if denominator.is_one() {
            return sum;
        }
        let exact = sum.into_expr().binary(Op::Div, Expr::Int(denominator));
        Sum { terms: alloc::vec![(Int::ONE, exact)], constant: Int::ZERO }
    }

    fn named(&self, form: &Form) -> Sum {
        let name = |var: &Var| {
            if !var.is_counter() {
                return self.parameters[var.index()].clone();
            }
            let counter = self.counters.iter().find(|counter| counter.level == var.level());
            counter.expect("the counter is in scope").name.clone()
        };
        let terms = form.terms().iter().map(|(var, a)| (a.clone(), Expr::Name(name(var))));
        Sum { terms: terms.collect(), constant: form.constant.clone() }
    }
}

impl Sum {
    /// Starts with a positive term if there is one, which saves a sign.
    fn into_expr(mut self) -> Expr {
        let product = |factor: Int, operand| {
            if factor.is_one() { operand } else { Expr::Int(factor).binary(Op::Mul, operand) }
        };
        let mut sum = match self.terms.iter().position(|(a, _)| a.is_positive()) {
            Some(first) => {
                let (a, operand) = self.terms.remove(first);
                product(a, operand)
            }
            None if self.terms.is_empty() || self.constant.is_positive() => {
                Expr::Int(core::mem::take(&mut self.constant))
            }
            None => match self.terms.remove(0) {
                (a, operand) if a == Int::MINUS_ONE => Expr::Neg(Box::new(operand)),
                (a, operand) => product(a, operand),
            },
        };
        let sign = |value: &Int| if value.is_negative() { Op::Sub } else { Op::Add };
        for (a, operand) in self.terms {
            sum = sum.binary(sign(&a), product(a.abs(), operand));
        }
        if self.constant.is_zero() {
            sum
        } else {
            sum.binary(sign(&self.constant), Expr::Int(self.constant.abs()))
        }
    }

    /// `self op 0`, for `==` or `>=`, with no negative term on either side.
    fn compare(self, op: Op) -> Expr {
        let (positive, mut negative): (Vec<_>, Vec<_>) =
            self.terms.into_iter().partition(|(a, _)| a.is_positive());
        negative.iter_mut().for_each(|(a, _)| *a = a.abs());
        let side = |terms, constant| Self { terms, constant }.into_expr();
        if positive.is_empty() {
            let mirrored = if op == Op::Ge { Op::Le } else { op };
            return side(negative, Int::ZERO).binary(mirrored, Expr::Int(self.constant));
        }
        if negative.is_empty() {
            return side(positive, Int::ZERO).binary(op, Expr::Int(-self.constant));
        }
        if op == Op::Ge && self.constant == Int::MINUS_ONE {
            return side(positive, Int::ZERO).binary(Op::Gt, side(negative, Int::ZERO));
        }
        let surplus = self.constant.clone().max(Int::ZERO);
        let deficit = &surplus - self.constant;
        side(positive, surplus).binary(op, side(negative, deficit))
    }
}
