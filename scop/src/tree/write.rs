//! Writes schedule trees in isl's YAML.

use alloc::{format, string::String, vec, vec::Vec};
use core::fmt::{self, Display, Formatter};

use motzkin_presburger::{Dim, MultiUnionPwAff, Set, Space, Tuple, UnionSet};

use super::{Annotation, Band, LoopType, Node, Schedule};

/// Block style, with a comment for each annotation. The alternate form `{:#}` is on one line.
impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mapping = Mapping {
            scalars: vec![quoted("domain", &self.domain)],
            below: Below::Child(&self.root),
        };
        if f.alternate() { mapping.write_flow(f) } else { mapping.write_block(f, 0, "") }
    }
}

/// A node as YAML has it.
struct Mapping<'a> {
    /// Entries `key: value`, and comments.
    scalars: Vec<String>,
    below: Below<'a>,
}

enum Below<'a> {
    Child(&'a Node),
    List(&'static str, &'a [(UnionSet, Node)]),
}

fn quoted(key: &str, value: &impl Display) -> String {
    format!("{key}: \"{value}\"")
}

impl<'a> Mapping<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        let (scalars, below) = match node {
            Node::Leaf => return None,
            Node::Sequence(children) => (Vec::new(), Below::List("sequence", children)),
            Node::Set(children) => (Vec::new(), Below::List("set", children)),
            Node::Band(band, child) => (band_entries(band), Below::Child(child)),
            Node::Filter(filter, child) => return Some(Self::filtered(filter, child)),
            Node::Context(context, child) => {
                (vec![quoted("context", context)], Below::Child(child))
            }
            Node::Guard(guard, child) => (vec![quoted("guard", guard)], Below::Child(child)),
            Node::Extension(map, child) => (vec![quoted("extension", map)], Below::Child(child)),
            Node::Mark(label, child) => {
                let escaped = label.replace('\\', "\\\\").replace('"', "\\\"");
                (vec![quoted("mark", &escaped)], Below::Child(child))
            }
            Node::Expansion { contraction, expansion, child } => (
                vec![quoted("contraction", contraction), quoted("expansion", expansion)],
                Below::Child(child),
            ),
        };
        Some(Self { scalars, below })
    }

    fn filtered(filter: &UnionSet, child: &'a Node) -> Self {
        Self { scalars: vec![quoted("filter", filter)], below: Below::Child(child) }
    }

    /// `bullet` stands at the end of the first line's indentation.
    fn write_block(&self, f: &mut Formatter, indent: usize, bullet: &str) -> fmt::Result {
        for (index, line) in self.scalars.iter().enumerate() {
            writeln!(f, "{:>indent$}{line}", if index == 0 { bullet } else { "" })?;
        }
        match self.below {
            Below::Child(child) => Self::of(child).map_or(Ok(()), |child| {
                writeln!(f, "{:indent$}child:", "")?;
                child.write_block(f, indent + 2, "")
            }),
            Below::List(key, []) => writeln!(f, "{:indent$}{key}: []", ""),
            Below::List(key, children) => {
                writeln!(f, "{:indent$}{key}:", "")?;
                children.iter().try_for_each(|(filter, child)| {
                    Self::filtered(filter, child).write_block(f, indent + 2, "- ")
                })
            }
        }
    }

    fn write_flow(&self, f: &mut Formatter) -> fmt::Result {
        let entries = self.scalars.iter().filter(|line| !line.starts_with('#'));
        write!(f, "{{ {}", entries.map(String::as_str).collect::<Vec<_>>().join(", "))?;
        match self.below {
            Below::Child(child) => {
                if let Some(child) = Self::of(child) {
                    f.write_str(", child: ")?;
                    child.write_flow(f)?;
                }
            }
            Below::List(key, children) => {
                write!(f, "{key}: [")?;
                for (index, (filter, child)) in children.iter().enumerate() {
                    f.write_str(if index == 0 { " " } else { ", " })?;
                    Self::filtered(filter, child).write_flow(f)?;
                }
                f.write_str(" ]")?;
            }
        }
        f.write_str(" }")
    }
}

fn band_entries(band: &Band) -> Vec<String> {
    let functions: MultiUnionPwAff =
        band.members.iter().map(|member| member.function.clone()).collect();
    let mut entries = vec![quoted("schedule", &functions)];
    if band.permutable {
        entries.push("permutable: 1".into());
    }
    if band.members.iter().any(|member| member.coincident) {
        let flags: Vec<_> =
            band.members.iter().map(|member| if member.coincident { "1" } else { "0" }).collect();
        entries.push(format!("coincident: [ {} ]", flags.join(", ")));
    }
    let options = options(band);
    if !options.is_obviously_empty() {
        entries.push(quoted("options", &options));
    }
    for (position, member) in band.members.iter().enumerate() {
        if member.annotation != Annotation::Sequential {
            entries.push(format!("# member {position}: {}", member.annotation));
        }
    }
    entries
}

fn options(band: &Band) -> UnionSet {
    let mut options: UnionSet =
        band.isolate.iter().map(|set| set.with_tuple_name("isolate")).collect();
    for (position, member) in band.members.iter().enumerate() {
        let mut add = |tuple| {
            options.insert(Set::universe(Space::unit().set_space(tuple)).fix(Dim::Out(0), position))
        };
        for (loop_type, name) in LoopType::NAMED {
            if member.loop_type == loop_type {
                add(Tuple::named(name, 1));
            }
            if member.isolated_loop_type == loop_type {
                add(Tuple::pair(Tuple::named("isolate", 0), Tuple::named(name, 1)));
            }
        }
    }
    options
}

impl Display for Annotation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Sequential => f.write_str("sequential"),
            Self::Independent => f.write_str("independent"),
            Self::Parallel => f.write_str("parallel"),
            Self::Vector { lanes, copies } => write!(f, "vector, {copies} x {lanes} lanes"),
            Self::Jam(factor) => write!(f, "jam {factor}"),
            Self::ReducingVector { lanes, copies } => {
                write!(f, "vector reduction, {copies} x {lanes} lanes")
            }
            Self::ReducingParallel => f.write_str("parallel reduction"),
        }
    }
}
