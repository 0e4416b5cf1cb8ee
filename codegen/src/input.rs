//! isl's `.in` files.

use alloc::string::String;
use core::str::FromStr;

use motzkin_presburger::{Budget, Error, Set, UnionMap};

use crate::{Generator, ast::Node};

/// The arguments of [`Generator::map`]. As text they stand one after another, with `#` comments.
///
/// ```
/// let input: motzkin_codegen::MapInput =
///     "{ S[i] -> [i] : 0 <= i < 2 }  { : }  { [i] -> unroll[0] }".parse()?;
/// assert_eq!(input.generate(None)?.to_string(), "S(0);\nS(1);\n");
/// # Ok::<(), motzkin_codegen::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MapInput {
    /// The time of each instance.
    pub schedule: UnionMap,
    /// The values of the parameters.
    pub context: Set,
    /// How to generate each loop.
    pub options: UnionMap,
}

impl MapInput {
    /// Code that runs the schedule.
    pub fn generate<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> crate::Result<Node> {
        Generator::default().map(&self.schedule, &self.context, &self.options, budget)
    }
}

impl FromStr for MapInput {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let first = object_end(text, 0);
        let second = object_end(text, first);
        Ok(Self {
            schedule: text[..first].parse()?,
            context: in_place(text, first, second).parse()?,
            options: in_place(text, second, text.len()).parse()?,
        })
    }
}

/// The end of the first closing brace from `start` on that is not in a comment.
fn object_end(text: &str, start: usize) -> usize {
    let mut is_comment = false;
    let closes = |character: char| {
        is_comment = character == '#' || is_comment && character != '\n';
        character == '}' && !is_comment
    };
    text[start..].find(closes).map_or(text.len(), |at| start + at + 1)
}

/// `text[start..end]` at its own line and column, so that errors name the right place.
fn in_place(text: &str, start: usize, end: usize) -> String {
    let blanks = text[..start].chars().map(|character| if character == '\n' { '\n' } else { ' ' });
    blanks.chain(text[start..end].chars()).collect()
}
