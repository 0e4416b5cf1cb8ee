//! From the engine's sets and functions to forms.

use alloc::{collections::BTreeMap, vec::Vec};

use motzkin_presburger::{Aff, BasicSet, Budget, Dim, Int, Name, Set, Space};

use super::{Cases, Context, Form, Level, Var};
use crate::{Error, Result};

/// The most terms inside the divisions of one expression, which forms hold written out.
const MAX_DIVISION_TERMS: u64 = 1024;

/// Forms that are zero, and forms that are not negative.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conjunction {
    pub equalities: Vec<Form>,
    pub inequalities: Vec<Form>,
}

impl Conjunction {
    pub fn extend(&mut self, other: Self) {
        self.equalities.extend(other.equalities);
        self.inequalities.extend(other.inequalities);
    }

    /// Replaces `var` by `value`, and drops what becomes trivial. Tells whether nothing became false.
    pub fn substitute(&mut self, var: &Var, value: &Form) -> bool {
        for form in self.equalities.iter_mut().chain(&mut self.inequalities) {
            form.substitute(var, value);
        }
        self.equalities.retain(|form| !form.is_constant() || !form.constant.is_zero());
        self.inequalities.retain(|form| !form.is_constant() || form.constant.is_negative());
        !self.equalities.iter().chain(&self.inequalities).any(Form::is_constant)
    }

    /// The same points, by tight inequalities alone.
    pub fn into_rows(self) -> Vec<Form> {
        let pairs = self.equalities.into_iter().flat_map(|form| [form.negated(), form]);
        pairs.chain(self.inequalities).map(Form::tightened).collect()
    }
}

/// Gives each parameter a variable, and translates with those.
#[derive(Clone, Default)]
pub(crate) struct Importer {
    /// The name of each parameter, by the index of its variable.
    pub names: Vec<Name>,
    /// The parameters that are in scope.
    scope: BTreeMap<Name, Var>,
    /// The last list of parameters that was translated, which nearly all operands share.
    recent: Vec<(Name, Var)>,
    /// What holds of the parameters everywhere.
    facts: Cases,
}

impl Importer {
    /// Brings into scope, at `level`, those parameters of `space` that are not, and lists them.
    pub fn declare(&mut self, space: &Space, level: Level) -> Result<Vec<Name>> {
        let mut added = Vec::new();
        for name in space.param_names() {
            if !self.scope.contains_key(name) {
                if self.names.len() == Var::MAX_COUNT {
                    return Err(Error::TooManyVariables { limit: Var::MAX_COUNT });
                }
                self.scope.insert(name.clone(), Var::numbered(level, self.names.len()));
                self.names.push(name.clone());
                added.push(name.clone());
            }
        }
        Ok(added)
    }

    /// Ends the scope of parameters.
    pub fn retire(&mut self, names: &[Name]) {
        self.scope.retain(|name, _| !names.contains(name));
        self.recent.clear();
    }

    /// The disjuncts of a set of parameters that holds everywhere. From here on, a division that it
    /// fixes, as it often does for those that model wrap-around, is translated to a constant.
    pub fn assume(&mut self, context: &Set, budget: &Budget) -> Result<Cases> {
        self.facts = self.cases(context, &[], budget)?;
        let mut cases = self.facts.clone();
        for rows in &mut cases {
            let floors = rows.iter().flat_map(Form::terms).filter_map(|(var, _)| var.definition());
            let definitions: Vec<Form> = floors.flatten().collect();
            rows.extend(definitions);
            rows.iter_mut()
                .for_each(|row| *row = self.simplified(core::mem::take(row), budget).reduced());
        }
        Ok(cases)
    }

    /// The value of `function`, rounded down, where its dimensions are `dims`.
    pub fn function(&mut self, function: &Aff, dims: &[Form], budget: &Budget) -> Result<Form> {
        self.select(function.space())?;
        self.translated(function, dims, budget)
    }

    /// The disjuncts of `set`, which may overlap, where its dimensions are `dims`.
    pub fn set(&mut self, set: &Set, dims: &[Form], budget: &Budget) -> Result<Vec<Conjunction>> {
        if set.is_obviously_universe() {
            return Ok(alloc::vec![Conjunction::default()]);
        }
        if set.n_disjuncts() > 1 || has_unknown_divisions(set) {
            let explicit = set.compute_divs(budget)?.coalesce(budget)?.compute_divs(budget)?;
            return self.disjuncts(&explicit, dims, budget);
        }
        self.disjuncts(set, dims, budget)
    }

    /// Like [`Self::set`], but no two disjuncts share a point.
    pub fn disjoint(
        &mut self,
        set: &Set,
        dims: &[Form],
        budget: &Budget,
    ) -> Result<Vec<Conjunction>> {
        if set.n_disjuncts() <= 1 && !has_unknown_divisions(set) {
            return self.set(set, dims, budget);
        }
        let explicit = set.compute_divs(budget)?.coalesce(budget)?.compute_divs(budget)?;
        self.disjuncts(&explicit.make_disjoint(budget)?, dims, budget)
    }

    fn disjuncts(&mut self, set: &Set, dims: &[Form], budget: &Budget) -> Result<Vec<Conjunction>> {
        self.select(set.space())?;
        set.basic_sets().map(|basic| self.conjunction(&basic, dims, budget)).collect()
    }

    fn conjunction(&self, basic: &BasicSet, dims: &[Form], budget: &Budget) -> Result<Conjunction> {
        let mut divisions = Vec::new();
        if basic.n_divs() > 0 {
            for division in basic.divs() {
                let division = division.ok_or(motzkin_presburger::Error::UnknownDivision)?;
                divisions.push(self.translated(&division, dims, budget)?);
            }
        }
        let mut all = Conjunction::default();
        for constraint in basic.constraints() {
            let mut form = self.linear(|dim| constraint.coefficient(dim), dims);
            for (position, division) in divisions.iter().enumerate() {
                form = form.add_scaled(&constraint.div_coefficient(position), division);
            }
            let list =
                if constraint.is_equality() { &mut all.equalities } else { &mut all.inequalities };
            list.push(form.plus(&constraint.constant_term()));
        }
        Ok(all)
    }

    /// `form` with its value for each division of the parameters that the facts fix.
    fn simplified(&self, mut form: Form, budget: &Budget) -> Form {
        if form.terms().iter().any(|(var, _)| var.level() == 0 && var.as_floor().is_some()) {
            let mut context = Context::new(budget);
            context.assume_one_of(&self.facts);
            context.simplify(&mut form, 0);
        }
        form
    }

    /// Makes `recent` list the parameters of `space`.
    fn select(&mut self, space: &Space) -> Result<()> {
        let names = space.param_names();
        if !self.recent.iter().map(|(name, _)| name).eq(names) {
            self.declare(space, 0)?;
            self.recent =
                names.iter().map(|name| (name.clone(), self.scope[name].clone())).collect();
        }
        Ok(())
    }

    fn translated(&self, function: &Aff, dims: &[Form], budget: &Budget) -> Result<Form> {
        if function.n_division_terms() > MAX_DIVISION_TERMS {
            return Err(Error::TooManyDivisions { limit: MAX_DIVISION_TERMS });
        }
        Ok(self.simplified(self.value(function, dims), budget))
    }

    fn value(&self, function: &Aff, dims: &[Form]) -> Form {
        let mut form = self.linear(|dim| function.coefficient(dim), dims);
        if function.n_divs() > 0 {
            for (position, argument) in function.divs().iter().enumerate() {
                let coefficient = function.div_coefficient(position);
                if !coefficient.is_zero() {
                    form = form.add_scaled(&coefficient, &self.value(argument, dims));
                }
            }
        }
        form.plus(&function.constant_term()).floor(&function.denominator())
    }

    fn linear(&self, coefficient: impl Fn(Dim) -> Int, dims: &[Form]) -> Form {
        let mut form = Form::default();
        for (position, (_, var)) in self.recent.iter().enumerate() {
            let factor = coefficient(Dim::Param(position));
            if !factor.is_zero() {
                form = form.plus_term(var, factor);
            }
        }
        for (position, dim) in dims.iter().enumerate() {
            let factor = coefficient(Dim::Out(position));
            if !factor.is_zero() {
                form = form.add_scaled(&factor, dim);
            }
        }
        form
    }
}

fn has_unknown_divisions(set: &Set) -> bool {
    set.basic_sets().any(|basic| basic.n_divs() > 0 && basic.divs().iter().any(Option::is_none))
}
