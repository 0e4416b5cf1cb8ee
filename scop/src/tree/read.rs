//! Reads schedule trees in isl's YAML.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::str::FromStr;

use motzkin_presburger::{Dim, Error, MultiUnionPwAff, Result, Set, Tuple, UnionSet};

use super::{
    Band, LoopType, Member, Node, Schedule,
    yaml::{Document, Fields, Value},
};

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_yaml(Document::parse(text)?.root())
    }
}

impl Schedule {
    /// Reads a tree that is part of a larger file.
    pub fn from_yaml(value: Value) -> Result<Self> {
        let mut fields = value.fields()?;
        let domain = fields.require("domain")?.parse()?;
        Ok(Self { domain, root: child(fields)? })
    }
}

/// The subtree under `child`, which is the last key that a node may have.
fn child(mut fields: Fields) -> Result<Node> {
    let child = fields.take("child");
    fields.finish()?;
    child.map_or(Ok(Node::Leaf), node)
}

fn node(value: Value) -> Result<Node> {
    if matches!(value.as_text(), Some("leaf" | "{ leaf }" | "{leaf}")) {
        return Ok(Node::Leaf);
    }
    let mut fields = value.fields()?;
    for (key, make) in [("sequence", Node::Sequence as fn(_) -> _), ("set", Node::Set)] {
        if let Some(list) = fields.take(key) {
            fields.finish()?;
            return list.items()?.map(filtered).collect::<Result<_>>().map(make);
        }
    }
    let mut node = childless(value, &mut fields)?;
    match node.children_mut().next() {
        Some(below) => *below = child(fields)?,
        None => fields.finish()?,
    }
    Ok(node)
}

fn filtered(value: Value) -> Result<(UnionSet, Node)> {
    let mut fields = value.fields()?;
    Ok((fields.require("filter")?.parse()?, child(fields)?))
}

/// A node other than a sequence or a set, above a leaf.
fn childless(value: Value, fields: &mut Fields) -> Result<Node> {
    let child = Box::default();
    Ok(if let Some(schedule) = fields.take("schedule") {
        Node::Band(band(schedule, fields)?, child)
    } else if let Some(filter) = fields.take("filter") {
        Node::Filter(filter.parse()?, child)
    } else if let Some(context) = fields.take("context") {
        Node::Context(context.parse()?, child)
    } else if let Some(guard) = fields.take("guard") {
        Node::Guard(guard.parse()?, child)
    } else if let Some(label) = fields.take("mark") {
        Node::Mark(unescaped(label.text()?), child)
    } else if let Some(extension) = fields.take("extension") {
        Node::Extension(extension.parse()?, child)
    } else if let Some(contraction) = fields.take("contraction") {
        let expansion = fields.require("expansion")?.parse()?;
        Node::Expansion { contraction: contraction.parse()?, expansion, child }
    } else if fields.take("leaf").is_some() {
        Node::Leaf
    } else {
        return Err(value.error("expected a node of a schedule tree"));
    })
}

fn unescaped(text: &str) -> String {
    let mut chars = text.chars();
    core::iter::from_fn(|| {
        chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })
    })
    .collect()
}

fn band(schedule: Value, fields: &mut Fields) -> Result<Band> {
    let members: Vec<_> =
        schedule.parse::<MultiUnionPwAff>()?.iter().cloned().map(Member::new).collect();
    let permutable = fields.take("permutable").map_or(Ok(false), flag)?;
    let mut band = Band { members, permutable, isolate: None };
    if let Some(list) = fields.take("coincident") {
        if list.items()?.len() > band.members.len() {
            return Err(list.error("the band has fewer members than this list"));
        }
        for (member, item) in band.members.iter_mut().zip(list.items()?) {
            member.coincident = flag(item)?;
        }
    }
    if let Some(options) = fields.take("options") {
        for option in &options.parse::<UnionSet>()? {
            apply_option(&mut band, option, options)?;
        }
    }
    Ok(band)
}

fn flag(value: Value) -> Result<bool> {
    match value.text()? {
        "0" | "false" => Ok(false),
        "1" | "true" => Ok(true),
        _ => Err(value.error("expected 0 or 1")),
    }
}

/// Applies `isolate[[outer] -> [members]]`, `type[member]` or `[isolate[] -> type[member]]`.
fn apply_option(band: &mut Band, option: &Set, place: Value) -> Result<()> {
    let unknown = || place.error("expected `isolate`, `atomic`, `separate` or `unroll` options");
    let tuple = option.tuple().ok_or_else(unknown)?;
    let is_isolate = |tuple: &Tuple| tuple.name().is_some_and(|name| name.as_str() == "isolate");
    if is_isolate(tuple) {
        if tuple.as_pair().is_none_or(|(_, members)| members.n_dims() != band.members.len()) {
            return Err(place.error("expected `isolate[[outer members] -> [these members]]`"));
        }
        band.isolate = Some(option.with_tuple(tuple.without_name())?);
        return Ok(());
    }
    let isolated = tuple.as_pair().filter(|(first, _)| is_isolate(first)).map(|(_, second)| second);
    let name =
        isolated.unwrap_or(tuple).name().filter(|_| tuple.n_dims() == 1).ok_or_else(unknown)?;
    let loop_type = LoopType::NAMED.iter().find(|it| it.1 == name.as_str()).ok_or_else(unknown)?.0;
    for (position, member) in band.members.iter_mut().enumerate() {
        if !option.fix(Dim::Out(0), position).is_empty(None)? {
            match isolated {
                Some(_) => member.isolated_loop_type = loop_type,
                None => member.loop_type = loop_type,
            }
        }
    }
    Ok(())
}
