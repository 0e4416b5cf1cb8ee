//! `FromStr` for every public type.

use alloc::format;
use alloc::vec::Vec;
use core::str::FromStr;

use super::parser::Parser;
use crate::function::{Function, Piecewise, Scalar, Vector};
use crate::union::compare_tuples;
use crate::{Basic, Error, Member, Pairs, Points, Relation, Result, Space, Tuple, Union};

/// A type that one piece of text can describe.
pub(super) trait Readable: Member {
    /// What such a piece looks like.
    const SHAPE: &str;

    fn read(parser: &mut Parser<'_>) -> Result<Self>;

    fn fits(space: &Space) -> bool;

    /// The value of two pieces of one space. Where those of a function overlap, they add up.
    fn join(self, other: &Self) -> Result<Self>;
}

macro_rules! readable {
    ($($type:ty, $read:ident, $join:ident, $shape:literal, |$space:ident| $fits:expr;)*) => {$(
        impl Readable for $type {
            const SHAPE: &str = $shape;

            fn read(parser: &mut Parser<'_>) -> Result<Self> {
                $read(parser)
            }

            fn fits($space: &Space) -> bool {
                $fits
            }

            fn join(self, other: &Self) -> Result<Self> {
                $join(self, other)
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
    Relation<Points>, relation, united, "a set", |space| !space.is_map();
    Relation<Pairs>, relation, united, "a map", |space| space.is_map();
    Piecewise<Scalar>, piecewise, added, "a function with one value", |space| space.output() == Some(&Tuple::anonymous(1));
    Piecewise<Vector>, piecewise, added, "a function", |space| !space.is_params();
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

pub(super) fn at_start(message: &str) -> Error {
    Error::Parse { line: 1, column: 1, message: message.into() }
}

fn relation<K>(parser: &mut Parser<'_>) -> Result<Relation<K>> {
    parser.relation()
}

fn piecewise<K>(parser: &mut Parser<'_>) -> Result<Piecewise<K>> {
    parser.function()
}

fn united<K>(mut all: Relation<K>, other: &Relation<K>) -> Result<Relation<K>> {
    all.absorb(other);
    Ok(all)
}

fn added<K>(all: Piecewise<K>, other: &Piecewise<K>) -> Result<Piecewise<K>> {
    all.union_add(other, None)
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

pub(super) fn union<T: Readable>(parser: &mut Parser<'_>) -> Result<Union<T>> {
    let mut pieces: Vec<T> = Vec::new();
    parser.pieces(|parser| member(parser).map(|piece| pieces.push(piece)))?;
    pieces.sort_by(|a, b| compare_tuples(a.space(), b.space()));
    let mut members: Vec<T> = Vec::with_capacity(pieces.len());
    for piece in pieces {
        let earlier = members.pop_if(|last| last.space().has_equal_tuples(piece.space()));
        members.push(if let Some(earlier) = earlier { earlier.join(&piece)? } else { piece });
    }
    Ok(Union::from_members(&parser.params, members))
}

pub(super) fn one_space<T: Readable>(parser: &mut Parser<'_>) -> Result<T> {
    let (opening, mut all) = (parser.lexer.start, None::<T>);
    parser.pieces(|parser| {
        let start = parser.lexer.start;
        let piece: T = member(parser)?;
        all = Some(match all.take() {
            None => piece,
            Some(earlier) if earlier.space().has_equal_tuples(piece.space()) => {
                earlier.join(&piece)?
            }
            Some(earlier) => {
                let mismatch = Error::mismatch(earlier.space(), piece.space());
                return Err(parser.lexer.error_at(start, format!("{mismatch}")));
            }
        });
        Ok(())
    })?;
    all.ok_or_else(|| {
        let message = format!("expected {} with a space; only a union has none", T::SHAPE);
        parser.lexer.error_at(opening, message)
    })
}
