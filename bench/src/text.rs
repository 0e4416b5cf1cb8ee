//! Reading and printing, which the other operations leave out of their times.

use std::convert::Infallible;
use std::fmt::Display;
use std::str::FromStr;

use motzkin_presburger::{Error, Map, Set, UnionMap, UnionSet};

use crate::case::Case;
use crate::timing::{Outcome, measure};

pub fn run(case: &Case) -> Option<Outcome> {
    match case.types[..] {
        ["set"] => on::<Set>(case),
        ["map"] => on::<Map>(case),
        ["union_set"] => on::<UnionSet>(case),
        ["union_map"] => on::<UnionMap>(case),
        _ => None,
    }
}

fn on<T: FromStr<Err = Error> + Display>(case: &Case) -> Option<Outcome> {
    let read = || case.argument::<T>(0);
    Some(match case.op {
        "read" => measure(|| Ok(()), |()| read(), T::to_string),
        "print" => measure(read, |value| Ok::<_, Infallible>(value.to_string()), String::clone),
        _ => return None,
    })
}
