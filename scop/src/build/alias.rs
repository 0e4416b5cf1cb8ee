//! Keeping arrays apart: two of them must share no byte if one is written.
//!
//! That is known for different objects, for `restrict` pointers and for different members of the
//! same structures. For other pairs the check compares the ranges of addresses that they touch.
//! A load that the check itself makes counts as an array that is read.

use alloc::{format, string::String, vec, vec::Vec};

use motzkin_ir::{Binary, Expr, VarKind};

use super::{
    Builder, Result,
    body::{Base, Reference},
    bounds::keep_extreme,
    check::extreme,
    inputs::intern,
    interval::Interval,
    polynomial::Polynomial,
    sets::{ScopeId, Scopes},
    shape::Shaped,
    symbols::Source,
    within_limit,
};
use crate::{Footprint, Reason, Step};

/// The most pairs of arrays that the check compares.
const MAX_PAIRS: usize = 600;

/// What is known of where a root points.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// It is the address of a named object.
    Object {
        is_local: bool,
    },
    /// It is an argument, which the function has not changed.
    Argument {
        is_restrict: bool,
    },
    /// It is some other register that is `restrict`.
    Restrict,
    Unknown,
}

impl Builder<'_> {
    pub(super) fn separate(&mut self, arrays: &[Shaped]) -> Result<()> {
        let alone = |(_, reference): &(_, Reference)| {
            let (key, offset, references) =
                (reference.array, reference.offset(), vec![reference.clone()]);
            Shaped { key, is_written: false, references, dimensions: Vec::new(), offset }
        };
        let loads: Vec<Shaped> = self.check.preloads.iter().map(alone).collect();
        arrays.iter().try_for_each(|array| self.admit_table(array, arrays))?;
        self.rule_out_premature_faults(arrays, &loads)?;
        let mut preloads: Vec<(String, Shaped)> = Vec::new();
        for (&(input, _), load) in self.check.preloads.iter().zip(loads) {
            match preloads.iter_mut().find(|(_, it)| it.key == load.key && it.offset == load.offset)
            {
                Some((_, known)) => known.references.extend(load.references),
                None => preloads.push((self.symbols.input(input).name.as_str().into(), load)),
            }
        }
        let in_memory = arrays.iter().filter(|array| !matches!(array.key.base, Base::Register(_)));
        let named = in_memory.map(|array| (String::from(self.base_name(array.key.base)), array));
        let all: Vec<_> =
            named.chain(preloads.iter().map(|(name, load)| (name.clone(), load))).collect();
        let n_arrays = all.len() - preloads.len();
        let mut footprints = vec![None; all.len()];
        let mut pairs = Vec::new();
        for (second, (_, b)) in all.iter().enumerate() {
            for (first, (_, a)) in all[..second].iter().enumerate() {
                if (a.is_written || b.is_written)
                    && !self.are_apart(a, b)
                    && !self.are_promised_apart(a, b, second >= n_arrays)
                {
                    // The test would as good as always fail, and cost the inner nests their gain.
                    if self.are_punned(a, b) {
                        let reason = Reason::Punned(self.base_name(a.key.base).into());
                        return Err(reason.at(b.references[0].span));
                    }
                    pairs.push([first, second]);
                    within_limit(pairs.len(), MAX_PAIRS, "pairs of arrays that may overlap")?;
                }
            }
        }
        let mut tests = Vec::new();
        for pair in pairs {
            for position in pair {
                if footprints[position].is_none() {
                    let (name, array) = &all[position];
                    let [a, b] = pair.map(|position| all[position].0.clone());
                    let unknown = Reason::Overlap(a, b).at(array.references[0].span);
                    footprints[position] = Some(self.footprint(name, array)?.ok_or(unknown)?);
                }
            }
            if let [Some(a), Some(b)] = pair.map(|position| footprints[position].clone()) {
                tests.push(Step::Apart(a, b));
            }
        }
        if all.iter().any(|(_, array)| matches!(array.key.base, Base::Rows(_))) {
            let stores_and_rows = self.stores_and_rows(&all, footprints)?;
            tests.extend(self.table_tests(&stores_and_rows));
            // The order of a written array's rows is tested once, with their distance.
            tests.sort_by_key(|test| (test.has_loop(), matches!(test, Step::Apart(..))));
        }
        self.check.later.extend(tests);
        Ok(())
    }

    /// The arrays in memory that are written or have rows, each with its footprint, of which some
    /// are `known`.
    fn stores_and_rows<'s>(
        &mut self,
        arrays: &[(String, &'s Shaped)],
        known: Vec<Option<Footprint>>,
    ) -> Result<Vec<(&'s Shaped, Footprint)>> {
        let mut needed = Vec::new();
        for (&(ref name, array), known) in arrays.iter().zip(known) {
            let is_needed = match array.key.base {
                Base::Root(_) => array.is_written,
                base => matches!(base, Base::Rows(_)),
            };
            if is_needed {
                let unknown = Reason::Overlap(name.clone(), "a table of rows".into());
                let footprint = if known.is_some() { known } else { self.footprint(name, array)? };
                needed.push((array, footprint.ok_or(unknown.at(array.references[0].span))?));
            }
        }
        Ok(needed)
    }

    pub(super) fn are_apart(&self, a: &Shaped, b: &Shaped) -> bool {
        if a.key.base == b.key.base {
            return self.are_different_members(a, b);
        }
        let (Some(a), Some(b)) = (self.origin(a.key.base), self.origin(b.key.base)) else {
            return true;
        };
        // A pointer that the function computes may be derived from a `restrict` one.
        let excludes = |a, b| match a {
            Origin::Object { is_local } => {
                matches!(b, Origin::Object { .. })
                    || (is_local && matches!(b, Origin::Argument { .. }))
            }
            Origin::Argument { is_restrict } => {
                is_restrict && matches!(b, Origin::Object { .. } | Origin::Argument { .. })
            }
            Origin::Restrict => matches!(b, Origin::Restrict | Origin::Object { .. }),
            Origin::Unknown => false,
        };
        excludes(a, b) || excludes(b, a)
    }

    /// Whether two arrays of different types begin at one address, and are used under one condition.
    fn are_punned(&self, a: &Shaped, b: &Shaped) -> bool {
        let start = |it: &Shaped| (it.key.base, &it.offset + i128::from(it.key.member));
        let condition = |it: &Reference| self.condition_of(it.scope);
        a.key.element != b.key.element
            && start(a) == start(b)
            && (a.references.iter().map(condition))
                .any(|own| b.references.iter().any(|other| condition(other) == own))
    }

    /// `None` for what the region declares, whose address nothing else has.
    fn origin(&self, base: Base) -> Option<Origin> {
        let root = match base {
            Base::Root(root) => root,
            Base::Rows(_) => return Some(Origin::Unknown),
            Base::Register(_) | Base::Object(_) => return None,
        };
        let Source::Program(pointer) = &self.symbols.input(root).source else { return None };
        let Some(var) = pointer.as_var() else { return Some(Origin::Unknown) };
        let variable = &self.symbols.variables[var];
        Some(match variable.kind {
            VarKind::Local { .. } => Origin::Object { is_local: true },
            VarKind::Global { .. } => Origin::Object { is_local: false },
            VarKind::Register if self.arguments.contains(&var) => {
                Origin::Argument { is_restrict: variable.restrict }
            }
            VarKind::Register if variable.restrict => Origin::Restrict,
            VarKind::Register => Origin::Unknown,
        })
    }

    /// Whether two arrays with one base keep to different bytes, as such or modulo a stride.
    fn are_different_members(&self, a: &Shaped, b: &Shaped) -> bool {
        // The bytes that an array may touch, but for multiples of the period; zero is no period.
        let bytes = |array: &Shaped, period: i128| {
            let size = Interval::new(0, i128::from(array.key.element.bytes()) - 1);
            let within = |reference: &Reference| {
                let rest = reference.offset().filter(|_, it| period == 0 || it % period != 0);
                self.symbols.interval(&(&rest + i128::from(array.key.member))) + size
            };
            array.references.iter().map(within).reduce(Interval::hull).unwrap_or(size)
        };
        let subscripts = a.references.iter().chain(&b.references).flat_map(|it| &it.subscripts);
        let mut periods = vec![0];
        subscripts.for_each(|(stride, _)| _ = intern(&mut periods, stride.content()));
        periods.into_iter().any(|period| {
            let (a, b) = (bytes(a, period), bytes(b, period));
            let both = a.hull(b);
            (a.high < b.low || b.high < a.low) && (period == 0 || both.high - both.low < period)
        })
    }

    /// Has the check compute the addresses of the box around the elements that are touched.
    fn footprint(&mut self, name: &str, array: &Shaped) -> Result<Option<Footprint>> {
        let base = match array.key.base {
            Base::Root(root) => self.exact_expr(&root.into())?,
            Base::Rows(_) => Expr::int(0),
            Base::Register(_) | Base::Object(_) => return Ok(None),
        };
        let mut conditions = Vec::new();
        for reference in &array.references {
            intern(&mut conditions, self.condition_of(reference.scope));
        }
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for condition in conditions {
            let Some([first, last]) = self.corners(array, condition)? else { return Ok(None) };
            let [mut start, mut end] =
                [first, last].map(|offset| base.clone().folded(Binary::Add, offset));
            if condition != Scopes::ROOT {
                let reached = self.reached(condition)?;
                let is_used = self.decided("is_used", reached);
                start = is_used.clone().select(start, Expr::int(i64::MAX));
                end = is_used.select(end, Expr::int(-i64::MAX));
            }
            starts.push(start);
            ends.push(end);
        }
        let start = self.computed(&format!("{name}_start"), extreme(starts, Binary::Min));
        let end = self.computed(&format!("{name}_end"), extreme(ends, Binary::Max));
        Ok(Some(Footprint { name: name.into(), start, end, rows: self.rows(name, array)? }))
    }

    /// The offsets of the first byte, and of the one after the last, of the box around the
    /// references that depend on `condition`.
    fn corners(&mut self, array: &Shaped, condition: ScopeId) -> Result<Option<[Expr; 2]>> {
        let first = &array.offset + i128::from(array.key.member);
        // Plain bounds are summed as polynomials, in which much cancels.
        let mut plain = [first.clone(), &first + i128::from(array.key.element.bytes())];
        let mut others = [Expr::int(0), Expr::int(0)];
        for dimension in &array.dimensions {
            let scopes = array.references.iter().map(|reference| reference.scope);
            let subscripts = dimension.subscripts.iter().zip(scopes);
            let subscripts: Vec<_> =
                subscripts.filter(|it| self.condition_of(it.1) == condition).collect();
            let Some(extremes) = self.ranges(subscripts)? else { return Ok(None) };
            let may_descend = dimension.may_descend && !self.is_plainly_true(&dimension.stride);
            let mut candidates = [Vec::new(), Vec::new()];
            for (side, sign, bounds) in [(0, -1, extremes.lows), (1, 1, extremes.highs)] {
                for (_, bound) in bounds {
                    keep_extreme(&mut candidates[side], condition, bound, sign);
                }
            }
            for (side, op) in [Binary::Min, Binary::Max].into_iter().enumerate() {
                let bounds =
                    if may_descend { candidates.concat() } else { candidates[side].clone() };
                let offsets: Vec<Polynomial> =
                    bounds.iter().map(|it| &dimension.stride * &it.1).collect();
                if let [only] = &offsets[..] {
                    plain[side] = &plain[side] + only;
                } else {
                    let offset = self.extreme_expr(&offsets, op)?;
                    others[side] = others[side].clone().folded(Binary::Add, offset);
                }
            }
        }
        let [start, end] = others;
        let start = self.exact_expr(&plain[0])?.folded(Binary::Add, start);
        Ok(Some([start, self.exact_expr(&plain[1])?.folded(Binary::Add, end)]))
    }
}
