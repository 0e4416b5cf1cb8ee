//! `Display` and `Debug` for every public type. Both give isl's notation.

use core::fmt::{Debug, Display, Formatter, Result};

use smallvec::SmallVec;

use super::printer::Printer;
use crate::conjunction::{Conjunction, Part};
use crate::function::{Function, Piecewise};
use crate::row::Row;
use crate::{Basic, Constraint, Member, MultiAff, Relation, Set, Space, Tuple, Union};

/// A value that prints as pieces between braces.
pub(super) trait Pieces {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result;

    fn write_braced(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str("{ ")?;
        self.write_pieces(f)?;
        f.write_str(" }")
    }
}

impl Pieces for Space {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        if self.is_params() { f.write_str(":") } else { Printer::new(f, self).tuples(&[]) }
    }
}

impl<K> Pieces for Relation<K> {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        write_disjuncts(f, &self.space, &self.parts)
    }
}

impl<K> Pieces for Basic<K> {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        self.0.write_pieces(f)
    }
}

impl<K> Pieces for Function<K> {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        write_function(f, self, None)
    }
}

impl<K> Pieces for Piecewise<K> {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        if self.n_pieces() == 0 {
            return write_function(
                f,
                &MultiAff::zero(self.space().clone()),
                Some(&Set::empty(self.domain_space())),
            );
        }
        separated(f, "; ", self.pieces(), |f, (domain, value)| {
            write_function(f, value, Some(domain))
        })
    }
}

impl Pieces for Constraint {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        let mut printer = Printer::new(f, self.space());
        printer.tuples(&[])?;
        printer.out.write_str(if self.space().is_params() { ": " } else { " : " })?;
        printer.constraint(self.owner(), self.row(), self.is_equality())
    }
}

macro_rules! display {
    ($([$($generics:tt)*] $type:ty, |$value:ident| $space:expr;)*) => {$(
        impl<$($generics)*> Display for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> Result {
                let $value = self;
                write_params(f, $space)?;
                self.write_braced(f)
            }
        }

        impl<$($generics)*> Debug for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> Result {
                Display::fmt(self, f)
            }
        }
    )*};
}
display! {
    [] Space, |space| space;
    [] Constraint, |constraint| constraint.space();
    [K] Relation<K>, |relation| relation.space();
    [K] Basic<K>, |basic| basic.space();
    [K] Function<K>, |function| function.space();
    [K] Piecewise<K>, |function| function.space();
    [K] Union<Relation<K>>, |union| union.space();
    [K] Union<Piecewise<K>>, |union| union.space();
}

impl<T: Member + Pieces> Pieces for Union<T> {
    fn write_pieces(&self, f: &mut Formatter<'_>) -> Result {
        separated(f, "; ", self, |f, member| member.write_pieces(f))
    }
}

impl Display for Tuple {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Space::unit().set_space(self.clone()).write_pieces(f)
    }
}

impl Debug for Tuple {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Display::fmt(self, f)
    }
}

pub(super) fn separated<T>(
    f: &mut Formatter<'_>,
    separator: &str,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Formatter<'_>, T) -> Result,
) -> Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index > 0 { separator } else { "" })?;
        write(f, item)
    })
}

pub(super) fn write_params(f: &mut Formatter<'_>, space: &Space) -> Result {
    if space.n_params() == 0 {
        return Ok(());
    }
    f.write_str("[")?;
    separated(f, ", ", space.param_names(), |f, name| f.write_str(name))?;
    f.write_str("] -> ")
}

/// Prints one piece if the disjuncts have the same entries in their tuples, and else one for each.
fn write_disjuncts(f: &mut Formatter<'_>, space: &Space, parts: &[Part]) -> Result {
    let write = |f: &mut Formatter<'_>, parts: &[Part]| {
        let solved = parts.first().map(|part| solved_dims(part, space)).unwrap_or_default();
        let mut printer = Printer::new(f, space);
        printer.tuples(&solved)?;
        printer.condition(parts, &solved)
    };
    if parts.is_empty() {
        return write(f, parts);
    }
    separated(f, "; ", parts.chunk_by(|a, b| solved_dims(a, space) == solved_dims(b, space)), write)
}

/// The equalities that give a dimension as an integer expression in earlier ones.
fn solved_dims<'a>(part: &'a Conjunction, space: &Space) -> SmallVec<[&'a Row; 16]> {
    let dims = space.n_params()..part.n_vars;
    let is_solved = |row: &&Row| {
        row.last_column().is_some_and(|pivot| dims.contains(&pivot) && row.is_unit(pivot))
    };
    part.equalities.iter().filter(is_solved).collect()
}

fn write_function<K>(
    f: &mut Formatter<'_>,
    function: &Function<K>,
    domain: Option<&Set>,
) -> Result {
    let space = function.domain_space();
    let mut printer = Printer::new(f, &space);
    printer.tuples(&[])?;
    printer.out.write_str(if space.is_params() { "" } else { " -> " })?;
    let mut values = function.exprs.iter();
    printer.tuple(&function.space().output_or_unit(), &mut |printer| {
        values.next().map_or(Ok(()), |value| printer.expr(value))
    })?;
    domain.map_or(Ok(()), |domain| printer.restriction(domain))
}
