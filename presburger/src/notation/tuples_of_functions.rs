//! Reading and printing tuples whose members are independent of each other, and single points.
//!
//! ```text
//! multi value     = "{" tuple of constants "}"
//! multi piecewise = "{" [ tuple "->" ] tuple of cases [ ":" formula ] "}"
//! cases           = expression | "(" expression ":" formula { ";" expression ":" formula } ")"
//! multi union     = tuple of unions | "(" tuple of unions ":" union set ")"
//! ```

use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};
use core::str::FromStr;

use super::formula::Formula;
use super::parser::Parser;
use super::printer::Printer;
use super::reading::{at_start, union};
use super::writing::{Pieces, write_params};
use crate::{
    Aff, Error, Int, Multi, MultiAff, MultiPwAff, MultiUnionPwAff, MultiVal, Point, PwAff, Result,
    Set, Space, UnionPwAff, UnionSet,
};

impl FromStr for MultiVal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let function: MultiAff = text.parse()?;
        if function.space().is_map() || !function.affs().all(|value| value.is_constant()) {
            return Err(at_start("expected a tuple of constants"));
        }
        let origin = Point::zero(&function.domain_space());
        let values = function.affs().map(|value| value.eval(origin.coordinates()));
        Self::new(values).with_tuple(function.space().output_or_unit())
    }
}

impl FromStr for Point {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let set: Set = text.parse()?;
        let values: Option<Vec<Int>> =
            set.space().dims().map(|dim| set.obviously_fixed_value(dim)).collect();
        let values = values.filter(|_| !set.is_obviously_empty());
        Ok(Self::new(set.space(), values.ok_or_else(|| at_start("expected one point"))?))
    }
}

impl FromStr for MultiPwAff {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::read(text, |parser| {
            parser.lexer.expect('{')?;
            let mut condition = parser.assumed.clone();
            let has_domain = parser.is_arrow_after_tuple();
            let input = has_domain.then(|| parser.tuple(&mut condition, 'i')).transpose()?;
            if has_domain {
                parser.lexer.expect('→')?;
            }
            let (domain, mut members) = (parser.params.with_tuples(None, input), Vec::new());
            let tuple = parser.shape(&mut |parser| {
                members.push(parser.cases(&domain)?);
                Ok(None)
            })?;
            let support = parser.condition(condition)?;
            let support = PwAff::new(&parser.finish(domain.clone(), support)?, &Aff::zero(domain))?;
            parser.lexer.expect('}')?;
            Self::assemble(tuple, members, [support])
        })
    }
}

impl FromStr for MultiUnionPwAff {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::read(text, |parser| {
            let (has_domain, mut members) = (parser.lexer.eat('('), Vec::new());
            let tuple = parser.shape(&mut |parser| {
                members.push(union(parser)?);
                Ok(None)
            })?;
            if !has_domain {
                return Self::assemble(tuple, members, None);
            }
            parser.lexer.expect(':')?;
            let domain: UnionSet = union(parser)?;
            parser.lexer.expect(')')?;
            match domain.single() {
                Ok(values) if values.space().is_params() && !members.is_empty() => {
                    Self::assemble(tuple, members, None)?.intersect_params(values)
                }
                _ => Self::assemble(tuple, members, [UnionPwAff::constant_on(&domain, 0)]),
            }
        })
    }
}

impl Parser<'_> {
    /// Reads one value of a function on `domain`, whose tuple has been read.
    fn cases(&mut self, domain: &Space) -> Result<PwAff> {
        let (n_columns, is_listed) = (self.columns.0.len(), self.is_at_cases());
        let mut sum = PwAff::empty(domain.clone());
        if is_listed {
            self.lexer.advance();
        }
        loop {
            let value = self.entry_value()?;
            let truth = Formula::truth();
            let guard = if is_listed { self.condition(truth)? } else { truth };
            sum = sum.union_add(&self.scalar(domain, value, guard)?, None)?;
            self.columns.0.truncate(n_columns);
            if !is_listed || !self.lexer.eat(';') {
                break;
            }
        }
        if is_listed {
            self.lexer.expect(')')?;
        }
        Ok(sum)
    }
}

impl Display for MultiVal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_constants(f, self)
    }
}

pub(super) fn write_constants<T: crate::Component + Display>(
    f: &mut Formatter<'_>,
    constants: &Multi<T>,
) -> fmt::Result {
    f.write_str("{ ")?;
    write_members(&mut Printer::new(f, &Space::unit()), constants, |printer, value| {
        write!(printer.out, "{value}")
    })?;
    f.write_str(" }")
}

impl Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (space, mut values) = (self.space(), self.coordinates().iter());
        for (index, (name, value)) in space.param_names().iter().zip(&mut values).enumerate() {
            write!(f, "{}{name} = {value}", if index == 0 { "[" } else { ", " })?;
        }
        f.write_str(if space.n_params() == 0 { "{ " } else { "] -> { " })?;
        match space.output() {
            Some(tuple) => Printer::new(f, space).tuple(tuple, &mut |printer| {
                values.next().map_or(Ok(()), |value| write!(printer.out, "{value}"))
            })?,
            None => f.write_str(":")?,
        }
        f.write_str(" }")
    }
}

impl Display for MultiPwAff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let domain = self.domain_space();
        write_params(f, &domain)?;
        f.write_str("{ ")?;
        let mut printer = Printer::new(f, &domain);
        printer.tuples(&[])?;
        printer.out.write_str(if domain.is_params() { "" } else { " -> " })?;
        write_members(&mut printer, self, write_cases)?;
        if let Some(support) = &self.support {
            printer.restriction(&support.domain())?;
        }
        f.write_str(" }")
    }
}

impl Display for MultiUnionPwAff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params = self.space().params_space();
        write_params(f, &params)?;
        f.write_str(if self.support.is_some() { "(" } else { "" })?;
        write_members(&mut Printer::new(f, &params), self, |printer, member| {
            member.align_params(&params).write_braced(printer.out)
        })?;
        let Some(support) = &self.support else { return Ok(()) };
        f.write_str(" : ")?;
        support.domain().write_braced(f)?;
        f.write_str(")")
    }
}

macro_rules! debug_as_display {
    ($($type:ty),*) => {$(
        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Display::fmt(self, f)
            }
        }
    )*};
}
debug_as_display!(MultiVal, Multi<crate::Val>, MultiPwAff, MultiUnionPwAff, Point);

fn write_members<T: crate::Component>(
    printer: &mut Printer<'_, '_>,
    multi: &Multi<T>,
    write: impl Fn(&mut Printer<'_, '_>, &T) -> fmt::Result,
) -> fmt::Result {
    let mut members = multi.iter();
    printer.tuple(multi.tuple(), &mut |printer| {
        members.next().map_or(Ok(()), |member| write(printer, member))
    })
}

fn write_cases(printer: &mut Printer<'_, '_>, function: &PwAff) -> fmt::Result {
    match function.single_value() {
        Some(value) if function.domain().is_obviously_universe() => printer.expr(value.expr()),
        None if function.n_pieces() == 0 => printer.out.write_str("(0 : false)"),
        _ => {
            for (index, (domain, value)) in function.pieces().enumerate() {
                printer.out.write_str(if index == 0 { "(" } else { "; " })?;
                printer.expr(value.expr())?;
                printer.restriction(domain)?;
            }
            printer.out.write_str(")")
        }
    }
}
