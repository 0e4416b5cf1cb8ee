//! `FromStr` for every public type.

use alloc::format;
use alloc::vec::Vec;
use core::str::FromStr;

use super::lexer::Token;
use super::parser::Parser;
use crate::function::{Function, Piecewise, Scalar, Vector};
use crate::{
    Basic, Error, Member, MultiUnionPwAff, Pairs, Points, Relation, Result, Space, Tuple, Union,
    UnionPwAff,
};

/// A type that one piece of text can describe.
trait Readable: Member {
    /// What such a piece looks like.
    const SHAPE: &str;

    fn read(parser: &mut Parser<'_>) -> Result<Self>;

    fn fits(space: &Space) -> bool;
}

macro_rules! readable {
    ($($type:ty, $read:ident, $shape:literal, |$space:ident| $fits:expr;)*) => {$(
        impl Readable for $type {
            const SHAPE: &str = $shape;

            fn read(parser: &mut Parser<'_>) -> Result<Self> {
                $read(parser)
            }

            fn fits($space: &Space) -> bool {
                $fits
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                Parser::read(text, one_space)
            }
        }

        impl FromStr for Union<$type> {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                Parser::read(text, union)
            }
        }
    )*};
}
readable! {
    Relation<Points>, relation, "a set", |space| !space.is_map();
    Relation<Pairs>, relation, "a map", |space| space.is_map();
    Piecewise<Scalar>, piecewise, "a function with one value", |space| space.output() == Some(&Tuple::anonymous(1));
    Piecewise<Vector>, piecewise, "a function", |space| !space.is_params();
}

impl<K> FromStr for Basic<K>
where
    Relation<K>: FromStr<Err = Error>,
{
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let relation: Relation<K> = text.parse()?;
        if relation.n_disjuncts() <= 1 {
            Ok(Self(relation))
        } else {
            Err(at_start("expected one disjunct"))
        }
    }
}

impl<K> FromStr for Function<K>
where
    Piecewise<K>: FromStr<Err = Error>,
{
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let function: Piecewise<K> = text.parse()?;
        let total = function.single_value().filter(|_| function.domain().is_obviously_universe());
        total.cloned().ok_or_else(|| at_start("expected one piece with no condition"))
    }
}

impl FromStr for Space {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut space = None;
        Parser::read(text, |parser| {
            parser.pieces(|parser| match space.replace(parser.relation::<Points>()?.space) {
                Some(_) => Err(at_start("expected one space")),
                None => Ok(()),
            })
        })?;
        space.ok_or_else(|| at_start("expected a space"))
    }
}

impl FromStr for MultiUnionPwAff {
    type Err = Error;

    /// Reads `[params] -> name[{ ... }, ...]`.
    fn from_str(text: &str) -> Result<Self> {
        Parser::read(text, |parser| {
            let name = matches!(parser.lexer.token, Token::Name(_))
                .then(|| parser.lexer.name())
                .transpose()?;
            parser.lexer.expect('[')?;
            let mut members: Vec<UnionPwAff> = Vec::new();
            while !parser.lexer.eat(']') {
                if !members.is_empty() {
                    parser.lexer.expect(',')?;
                }
                members.push(union(parser)?);
            }
            let function = Self::new(members);
            name.map_or(Ok(function.clone()), |name| {
                function.with_tuple(function.tuple().with_name(name))
            })
        })
    }
}

fn at_start(message: &str) -> Error {
    Error::Parse { line: 1, column: 1, message: message.into() }
}

fn relation<K>(parser: &mut Parser<'_>) -> Result<Relation<K>> {
    parser.relation()
}

fn piecewise<K>(parser: &mut Parser<'_>) -> Result<Piecewise<K>> {
    let (space, pieces) = parser.function()?;
    Ok(Piecewise::from_pieces(space, pieces))
}

fn member<T: Readable>(parser: &mut Parser<'_>) -> Result<T> {
    let start = parser.lexer.start;
    let member = T::read(parser)?;
    if T::fits(member.space()) {
        Ok(member)
    } else {
        Err(parser.lexer.error_at(start, format!("expected {}", T::SHAPE)))
    }
}

fn union<T: Readable>(parser: &mut Parser<'_>) -> Result<Union<T>> {
    let mut members = Vec::new();
    parser.pieces(|parser| member(parser).map(|member| members.push(member)))?;
    Ok(Union::from_members(&parser.params, members))
}

fn one_space<T: Readable>(parser: &mut Parser<'_>) -> Result<T> {
    let (opening, mut all) = (parser.lexer.start, None::<T>);
    parser.pieces(|parser| {
        let start = parser.lexer.start;
        let piece: T = member(parser)?;
        match &mut all {
            None => all = Some(piece),
            Some(all) if all.space().has_equal_tuples(piece.space()) => all.merge(&piece),
            Some(all) => {
                return Err(parser
                    .lexer
                    .error_at(start, format!("{}", Error::mismatch(all.space(), piece.space()))));
            }
        }
        Ok(())
    })?;
    all.ok_or_else(|| {
        parser
            .lexer
            .error_at(opening, format!("expected {} with a space; only a union has none", T::SHAPE))
    })
}
