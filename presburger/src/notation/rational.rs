//! Reading and printing sets of rational points, and numbers that may be infinite.

use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};
use core::str::FromStr;

use super::keywords::is_nan;
use super::lexer::Token;
use super::parser::Parser;
use super::printer::Printer;
use super::reading::one_space;
use super::tuples_of_functions::write_constants;
use super::writing::{separated, write_params};
use crate::{Error, Multi, Pairs, Points, Rational, RationalRelation, Result, Val};

macro_rules! readable {
    ($($kind:ty),*) => {$(
        impl FromStr for RationalRelation<$kind> {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                Parser::read_rational(text, |parser| {
                    Self::from_cone(&one_space(parser)?, &parser.budget)
                })
            }
        }
    )*};
}
readable!(Points, Pairs);

impl<K> Display for RationalRelation<K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let space = self.space();
        let piece = |f: &mut Formatter<'_>, is_plain: bool| {
            f.write_str("rat: ")?;
            Printer::new(f, &space).tuples(&[])?;
            f.write_str(if is_plain && !space.is_params() { "" } else { " : " })
        };
        write_params(f, &space)?;
        f.write_str("{ ")?;
        let disjuncts: Vec<_> = self.disjuncts().collect();
        separated(f, "; ", &disjuncts, |f, constraints| {
            piece(f, constraints.is_empty())?;
            separated(f, " and ", constraints, |f, (row, relation)| {
                Printer::new(f, &space).comparison(row, relation)
            })
        })?;
        if disjuncts.is_empty() {
            piece(f, false)?;
            f.write_str("false")?;
        }
        f.write_str(" }")
    }
}

impl<K> fmt::Debug for RationalRelation<K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl FromStr for Val {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::read(text, Parser::val)
    }
}

impl FromStr for Multi<Val> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::read(text, |parser| {
            let mut members = Vec::new();
            parser.lexer.expect('{')?;
            let tuple = parser.shape(&mut |parser| {
                members.push(parser.val()?);
                Ok(None)
            })?;
            parser.lexer.expect('}')?;
            Self::assemble(tuple, members, None)
        })
    }
}

impl Parser<'_> {
    fn val(&mut self) -> Result<Val> {
        let is_infinity =
            |name: &str| ["infty", "infinity"].iter().any(|it| name.eq_ignore_ascii_case(it));
        let is_negated = self.lexer.token == Token::Symbol('-')
            && matches!(self.lexer.peek(), Token::Name(_))
            && self.lexer.eat('-');
        let value = match self.lexer.token {
            Token::Name(name) if is_nan(name) => self.lexer.name().map(|_| Val::NaN)?,
            Token::Name(name) if is_infinity(name) => self.lexer.name().map(|_| Val::Infinity)?,
            _ => {
                let start = self.lexer.start;
                let value = self.entry_value()?.as_constant();
                let (numerator, denominator) =
                    value.ok_or_else(|| self.lexer.error_at(start, "expected a constant"))?;
                Rational::new(numerator, denominator).into()
            }
        };
        Ok(if is_negated { -&value } else { value })
    }
}

impl Display for Multi<Val> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_constants(f, self)
    }
}
