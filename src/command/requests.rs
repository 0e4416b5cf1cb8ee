//! A refused request ends the command, with its explanation on standard error.

use motzkin::{
    Options, Source,
    explain::{Explained, explain},
    steering::Wish,
};

use crate::{Failure, diagnostic::show_refusals};

pub const REFUSED: &str = "a request was refused";

/// The optimised file, unless a request is refused.
pub fn optimise(source: &impl Source, options: &Options) -> Result<Vec<u8>, Failure> {
    if !may_refuse(source) {
        return Ok(motzkin::optimise(source, options).text);
    }
    let Explained { text, nests } = explain(source, options);
    if show_refusals(&nests) { Err(REFUSED.into()) } else { Ok(text) }
}

/// Fails if a request is refused.
pub fn confirm(source: &impl Source, options: &Options) -> Result<(), Failure> {
    if may_refuse(source) { optimise(source, options).map(drop) } else { Ok(()) }
}

fn may_refuse(source: &impl Source) -> bool {
    source.requests().iter().any(|it| !matches!(it.wish, Ok(Wish::Off | Wish::Machine(_))))
}
