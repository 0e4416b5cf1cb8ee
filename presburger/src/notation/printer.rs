//! Printing tuples, affine forms and constraints.

use alloc::format;
use alloc::vec::Vec;
use core::fmt::{Formatter, Result, Write};

use smallvec::SmallVec;

use super::keywords::is_plain_name;
use crate::conjunction::{Conjunction, Definitions};
use crate::function::Expr;
use crate::row::Row;
use crate::{Int, Name, Set, Space, Tuple};

/// Nested divisions can grow exponentially when written out. Longer ones are printed as quantifiers.
const MAX_DIVISION_TERMS: u64 = 2000;

/// Prints in one space. Inputs and set dimensions without a name are `i0, i1, …`, outputs
/// `o0, o1, …`, and quantified variables `e0, e1, …`. Primes keep all names apart.
pub(super) struct Printer<'a, 'f> {
    pub out: &'a mut Formatter<'f>,
    space: &'a Space,
    /// For each dimension, or for none, the name that it was given.
    dim_names: Vec<Option<Name>>,
    n_primes: usize,
    /// The locals that are printed as floor divisions.
    definitions: Definitions,
}

impl<'a, 'f> Printer<'a, 'f> {
    pub fn new(out: &'a mut Formatter<'f>, space: &'a Space) -> Self {
        let primes_to_avoid = |name: &str| {
            let stem = name.trim_end_matches('\'');
            let digits = stem.strip_prefix(['i', 'o', 'e'])?;
            digits.parse::<usize>().ok().map(|_| name.len() - stem.len() + 1)
        };
        let dim_names = distinct_dim_names(space);
        let taken = space.param_names().iter().chain(dim_names.iter().flatten());
        let n_primes = taken.filter_map(|name| primes_to_avoid(name)).max().unwrap_or(0);
        Self { out, space, dim_names, n_primes, definitions: Definitions::new(space.n_vars()) }
    }

    /// Prints the tuples, with the value of each dimension that one of `solved` has as its pivot.
    pub fn tuples(&mut self, solved: &[&Row]) -> Result {
        let space = self.space;
        let mut column = space.n_params();
        let mut entry = |printer: &mut Self| {
            column += 1;
            match solved.iter().find(|row| row.last_column() == Some(column - 1)) {
                Some(row) => printer.sum(row, -1, Some(column - 1), &row.constant()),
                None => printer.column(column - 1),
            }
        };
        if let Some(input) = space.input() {
            self.tuple(input, &mut entry)?;
            self.out.write_str(" -> ")?;
        }
        space.output().map_or(Ok(()), |output| self.tuple(output, &mut entry))
    }

    pub fn tuple(&mut self, tuple: &Tuple, entry: &mut dyn FnMut(&mut Self) -> Result) -> Result {
        self.out.write_str(tuple.name().map_or("", |name| name))?;
        self.out.write_char('[')?;
        if let Some((first, second)) = tuple.as_pair() {
            self.tuple(first, entry)?;
            self.out.write_str(" -> ")?;
            self.tuple(second, entry)?;
        } else {
            for position in 0..tuple.n_dims() {
                self.out.write_str(if position > 0 { ", " } else { "" })?;
                entry(self)?;
            }
        }
        self.out.write_char(']')
    }

    /// Prints the condition of a function that is defined on `domain`, if there is any.
    pub fn restriction(&mut self, domain: &Set) -> Result {
        if domain.is_obviously_universe() {
            return Ok(());
        }
        self.out.write_str(if self.space.is_params() { " " } else { "" })?;
        self.condition(&domain.parts, &[])
    }

    pub fn expr(&mut self, expr: &Expr) -> Result {
        let n_vars = self.space.n_vars();
        self.definitions = Definitions::new(n_vars);
        (n_vars..)
            .zip(&expr.divs)
            .for_each(|(column, div)| self.definitions.push(column, div.clone()));
        self.out.write_char('(')?;
        self.fraction(&expr.numerator, &expr.denominator)?;
        self.out.write_char(')')
    }

    /// Prints the disjunction of `parts`, but for the equalities `solved`, after a colon if there is
    /// anything to print or no tuple before it.
    pub fn condition(&mut self, parts: &[impl AsRef<Conjunction>], solved: &[&Row]) -> Result {
        let is_silent = parts.iter().any(|part| part.as_ref().n_rows() == solved.len());
        match (self.space.is_params(), is_silent) {
            (true, true) => return self.out.write_char(':'),
            (false, true) => return Ok(()),
            (is_params, false) => self.out.write_str(if is_params { ": " } else { " : " })?,
        }
        for (index, part) in parts.iter().map(AsRef::as_ref).enumerate() {
            let is_bracketed = parts.len() > 1 && part.n_rows() > 1;
            self.out.write_str(if index > 0 { " or " } else { "" })?;
            self.out.write_str(if is_bracketed { "(" } else { "" })?;
            self.conjunction(part, solved)?;
            self.out.write_str(if is_bracketed { ")" } else { "" })?;
        }
        self.out.write_str(if parts.is_empty() { "false" } else { "" })
    }

    /// Prints `row = 0` or `row ≥ 0` alone, with the locals of `owner`.
    pub fn constraint(&mut self, owner: &Conjunction, row: &Row, is_equality: bool) -> Result {
        self.definitions = owner.definitions();
        if is_equality { self.equality(row) } else { self.bounds(row, None) }
    }

    /// Prints `row` in relation to zero, with every term on the side where it is positive.
    pub fn comparison(&mut self, row: &Row, relation: &str) -> Result {
        let side = |sign: i32| {
            let constant = if row.constant_sign() == sign { row.constant() } else { Int::ZERO };
            Row::from_terms(row.terms().filter(|term| term.1.signum() == sign), constant)
        };
        let (left, right) = (side(1), side(-1));
        self.sum(&left, 1, None, &left.constant())?;
        write!(self.out, " {relation} ")?;
        self.sum(&right, -1, None, &right.constant())
    }

    fn conjunction(&mut self, part: &Conjunction, solved: &[&Row]) -> Result {
        self.definitions = part.definitions();
        self.definitions.forget_longer_than(MAX_DIVISION_TERMS);
        let is_stride_pivot =
            |column| part.equalities.iter().any(|row| row.last_column() == Some(column));
        let quantified: Vec<usize> = part
            .locals()
            .filter(|&column| self.definitions.get(column).is_none() && !is_stride_pivot(column))
            .collect();
        for (index, &column) in quantified.iter().enumerate() {
            self.out.write_str(if index == 0 { "exists (" } else { ", " })?;
            self.column(column)?;
        }
        self.out.write_str(if quantified.is_empty() { "" } else { ": " })?;
        let mut separator = "";
        for row in part.equalities.iter().filter(|row| !solved.contains(row)) {
            self.out.write_str(core::mem::replace(&mut separator, " and "))?;
            match row.last_column().filter(|&pivot| pivot >= part.n_vars) {
                Some(pivot) => self.stride(row, pivot)?,
                None => self.equality(row)?,
            }
        }
        let implied: Vec<Row> = self.definitions.rows().collect();
        let mut rows: SmallVec<[&Row; 32]> =
            part.inequalities.iter().filter(|row| !implied.contains(row)).collect();
        rows.sort_by_key(|row| {
            core::cmp::Reverse(row.last_column().map(|last| (last, -row.sign(last), row.support())))
        });
        while let Some(row) = rows.pop() {
            self.out.write_str(core::mem::replace(&mut separator, " and "))?;
            let last = row.last_column().unwrap_or(0);
            let closes = |other: &&Row| {
                other.last_column() == Some(last) && other.get(last) == -row.get(last)
            };
            let upper = rows.iter().rposition(closes).map(|index| rows.remove(index));
            self.bounds(row, upper)?;
        }
        self.out.write_str(if separator.is_empty() { "true" } else { "" })?;
        self.out.write_str(if quantified.is_empty() { "" } else { ")" })
    }

    fn equality(&mut self, row: &Row) -> Result {
        let Some(last) = row.last_column() else {
            return write!(self.out, "{} = 0", row.constant());
        };
        self.term(&row.get(last).abs(), last)?;
        self.out.write_str(" = ")?;
        self.sum(row, -row.sign(last), Some(last), &row.constant())
    }

    /// Prints an equality whose pivot is a local, and so is in no other row.
    fn stride(&mut self, row: &Row, pivot: usize) -> Result {
        let sign = row
            .columns()
            .filter(|&column| column != pivot)
            .last()
            .map_or(1, |column| row.sign(column));
        self.out.write_char('(')?;
        self.sum(row, sign, Some(pivot), &row.constant())?;
        write!(self.out, ") mod {} = 0", row.get(pivot))
    }

    /// Prints `row ≥ 0` as a bound on its last column, chained with the `upper` bound if any.
    fn bounds(&mut self, row: &Row, upper: Option<&Row>) -> Result {
        let Some(last) = row.last_column() else {
            return write!(self.out, "{} >= 0", row.constant());
        };
        // A constant of −1 makes the comparison strict.
        let split = |row: &Row| {
            if row.constant() == Int::MINUS_ONE { (0, Int::ZERO) } else { (1, row.constant()) }
        };
        if upper.is_some() {
            let (closed, constant) = split(row);
            self.sum(row, -1, Some(last), &constant)?;
            self.out.write_str([" < ", " <= "][closed])?;
        }
        let row = upper.unwrap_or(row);
        let ((closed, constant), sign) = (split(row), row.sign(last));
        self.term(&row.get(last).abs(), last)?;
        self.out.write_str(if sign > 0 { [" > ", " >= "] } else { [" < ", " <= "] }[closed])?;
        self.sum(row, -sign, Some(last), &constant)
    }

    /// Prints `sign` times the sum of `constant` and the terms of `row` other than `skipped`,
    /// starting with a positive one if there is any.
    fn sum(&mut self, row: &Row, sign: i32, skipped: Option<usize>, constant: &Int) -> Result {
        let terms = |wanted: i32| {
            row.terms()
                .filter(move |term| Some(term.0) != skipped && term.1.signum() * sign == wanted)
        };
        let constant_leads = constant.signum() * sign > 0 && terms(1).next().is_none();
        let mut is_first = !constant_leads;
        if constant_leads {
            write!(self.out, "{}", constant.abs())?;
        }
        let mut operator = |out: &mut Formatter<'_>, term_sign: i32| {
            let operators = if core::mem::take(&mut is_first) { ["", "-"] } else { [" + ", " - "] };
            out.write_str(operators[usize::from(term_sign < 0)])
        };
        let mut is_empty = true;
        for (column, value) in terms(1).chain(terms(-1)) {
            operator(self.out, value.signum() * sign)?;
            self.term(&value.abs(), column)?;
            is_empty = false;
        }
        if !constant_leads && (is_empty || !constant.is_zero()) {
            operator(self.out, constant.signum() * sign)?;
            write!(self.out, "{}", constant.abs())?;
        }
        Ok(())
    }

    fn fraction(&mut self, numerator: &Row, denominator: &Int) -> Result {
        let is_name = numerator.only_column().is_some_and(|column| numerator.get(column).is_one())
            && numerator.constant_sign() == 0;
        let is_bracketed = !denominator.is_one() && !is_name;
        self.out.write_str(if is_bracketed { "(" } else { "" })?;
        self.sum(numerator, 1, None, &numerator.constant())?;
        self.out.write_str(if is_bracketed { ")" } else { "" })?;
        if denominator.is_one() { Ok(()) } else { write!(self.out, "/{denominator}") }
    }

    fn term(&mut self, factor: &Int, column: usize) -> Result {
        if !factor.is_one() {
            write!(self.out, "{factor}")?;
            self.out.write_str(if self.definitions.get(column).is_some() { "*" } else { "" })?;
        }
        self.column(column)
    }

    fn column(&mut self, column: usize) -> Result {
        let space = self.space;
        if let Some(name) = space.param_names().get(column) {
            return self.out.write_str(name);
        }
        if let Some(div) = self.definitions.get(column).cloned() {
            self.out.write_str("floor(")?;
            self.fraction(&div.numerator, &div.denominator)?;
            return self.out.write_char(')');
        }
        let position = column - space.n_params();
        if let Some(Some(name)) = self.dim_names.get(position) {
            return self.out.write_str(name);
        }
        let (letter, position) = match position {
            _ if column >= space.n_vars() => ('e', column - space.n_vars()),
            _ if space.is_map() && position >= space.n_in() => ('o', position - space.n_in()),
            _ => ('i', position),
        };
        self.out.write_char(letter)?;
        write!(self.out, "{position}")?;
        (0..self.n_primes).try_for_each(|_| self.out.write_char('\''))
    }
}

/// The given names of the dimensions that can be read back, with primes where one is repeated.
fn distinct_dim_names(space: &Space) -> Vec<Option<Name>> {
    let (tuples, mut names) = (space.input().into_iter().chain(space.output()), Vec::new());
    if !tuples.clone().any(Tuple::has_dim_names) {
        return names;
    }
    for given in tuples.flat_map(|tuple| (0..tuple.n_dims()).map(|at| tuple.dim_name(at))) {
        let mut name = given.filter(|name| is_plain_name(name)).cloned();
        while let Some(own) = &name
            && (space.param_names().contains(own) || names.contains(&name))
        {
            name = Some(format!("{own}'").into());
        }
        names.push(name);
    }
    names
}
