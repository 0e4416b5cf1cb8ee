//! The values of the calculator, and their text.

use std::fmt;

use motzkin_presburger::{Closure, Error, Int, PwMultiAff, Space, Tuple, UnionMap, UnionSet};
use motzkin_scop::Schedule;

use super::Reason;
use crate::notation::{self, SetOrMap};

/// The most dimensions and nested tuples in one space, and the most bits in an integer.
const MAX_SHAPE: usize = 1 << 10;
const MAX_BITS: u64 = 1 << 20;

/// How deep lists may nest, the most values in one at all depths, and the most bytes in a string.
const MAX_LIST_DEPTH: usize = 4;
const MAX_ITEMS: usize = 1 << 16;
const MAX_TEXT: usize = 1 << 24;

/// The result of an expression. It displays as one line; `{:#}` lays out code and schedule trees.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// `True` or `False`.
    Truth(bool),
    /// An integer.
    Integer(Int),
    /// A string.
    Text(String),
    /// Sets in several spaces. With no points, it serves as a map too.
    Set(UnionSet),
    /// Maps in several spaces.
    Map(UnionMap),
    /// A schedule tree.
    Schedule(Box<Schedule>),
    /// A vertex, as a function of the parameters.
    Vertex(PwMultiAff),
    /// Generated loops, in C.
    Code(String),
    /// Several values.
    List(Vec<Self>),
}

impl Value {
    /// The word that `typeof` gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Truth(_) => "boolean",
            Self::Integer(_) => "integer",
            Self::Text(_) => "string",
            Self::Set(_) => "set",
            Self::Map(_) => "map",
            Self::Schedule(_) => "schedule",
            Self::Vertex(_) => "vertex",
            Self::Code(_) => "program",
            Self::List(_) => "list",
        }
    }

    pub(super) fn type_in_words(&self) -> String {
        format!(
            "{} {}",
            if matches!(self, Self::Integer(_)) { "an" } else { "a" },
            self.type_name()
        )
    }

    /// Reads a schedule tree, a set or a map.
    pub(super) fn from_braces(text: &str) -> Result<Self, Error> {
        let first_key = text[1..].split_once(':').map(|(key, _)| key.trim().trim_matches('"'));
        if first_key == Some("domain") {
            return Ok(Self::Schedule(Box::new(text.parse()?)));
        }
        Ok(match notation::read(text)? {
            SetOrMap::Set(set) => Self::Set(set),
            SetOrMap::Map(map) => Self::Map(map),
        })
    }

    pub(super) fn into_text(self, operator: &str) -> Result<String, Reason> {
        if let Self::Text(text) = self {
            Ok(text)
        } else {
            Err(Reason::operands(operator, [&self]))
        }
    }

    pub(super) fn into_map(self, operator: &str) -> Result<UnionMap, Reason> {
        match self.empty_set_as_map() {
            Self::Map(map) => Ok(map),
            other => Err(Reason::operands(operator, [&other])),
        }
    }

    /// `{ }` does not show whether it is a set or a map, and is read as a set.
    pub(super) fn empty_set_as_map(&self) -> Self {
        match self {
            Self::Set(set) if set.is_obviously_empty() => {
                Self::Map(UnionMap::empty(set.space().clone()))
            }
            _ => self.clone(),
        }
    }

    /// Refuses the shapes that a few statements could double beyond the memory or the stack.
    pub(super) fn within_limits(self) -> Result<Self, Reason> {
        let is_large = |space: &Space| {
            space.input().into_iter().chain(space.output()).map(shape_size).sum::<usize>()
                > MAX_SHAPE
        };
        let excess = match &self {
            Self::Integer(value) if value.to_big().bits() > MAX_BITS => "the size of the integer",
            Self::Text(text) if text.len() > MAX_TEXT => "the length of the string",
            Self::Set(set) if set.iter().any(|own| is_large(own.space())) => {
                "the size of the tuple"
            }
            Self::Map(map) if map.iter().any(|own| is_large(own.space())) => {
                "the size of the tuples"
            }
            _ if self.list_depth() > MAX_LIST_DEPTH => "the nesting of the list",
            _ if self.n_values() > MAX_ITEMS => "the length of the list",
            _ => return Ok(self),
        };
        Err(Reason::TooLarge(excess))
    }

    fn n_values(&self) -> usize {
        let Self::List(items) = self else { return 1 };
        1 + items.iter().map(Self::n_values).sum::<usize>()
    }

    fn list_depth(&self) -> usize {
        let Self::List(items) = self else { return 0 };
        1 + items.iter().map(Self::list_depth).max().unwrap_or(0)
    }
}

fn shape_size(tuple: &Tuple) -> usize {
    1 + tuple.as_pair().map_or(tuple.n_dims(), |(a, b)| shape_size(a) + shape_size(b))
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Truth(truth)
    }
}

impl From<UnionSet> for Value {
    fn from(set: UnionSet) -> Self {
        Self::Set(set)
    }
}

impl From<UnionMap> for Value {
    fn from(map: UnionMap) -> Self {
        Self::Map(map)
    }
}

impl From<Closure<UnionMap>> for Value {
    fn from(closure: Closure<UnionMap>) -> Self {
        Self::List(vec![Self::Map(closure.map), Self::Truth(closure.is_exact)])
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truth(truth) => f.write_str(if *truth { "True" } else { "False" }),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Text(text) if f.alternate() => f.write_str(text),
            Self::Text(text) => write!(f, "\"{text}\""),
            Self::Set(set) => write!(f, "{set}"),
            Self::Map(map) => write!(f, "{map}"),
            Self::Vertex(vertex) => write!(f, "{vertex}"),
            Self::Schedule(tree) if f.alternate() => f.write_str(tree.to_string().trim_end()),
            Self::Schedule(tree) => write!(f, "{tree:#}"),
            Self::Code(code) if f.alternate() => f.write_str(code.trim_end()),
            Self::Code(code) => {
                let close_comment = |line: &str| match line.trim().strip_prefix("//") {
                    Some(comment) => format!("/*{comment} */"),
                    None => line.trim().into(),
                };
                f.write_str(&code.lines().map(close_comment).collect::<Vec<_>>().join(" "))
            }
            Self::List(items) => {
                let texts: Vec<String> = items.iter().map(Self::to_string).collect();
                write!(f, "({}{})", texts.join(", "), if items.len() == 1 { "," } else { "" })
            }
        }
    }
}
