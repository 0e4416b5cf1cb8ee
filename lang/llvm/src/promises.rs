//! What the metadata of loads and stores says about overlap: `!tbaa`, `!alias.scope` and `!noalias`.
//!
//! The rules are those of LLVM's Language Reference. A scope is a promise for one execution of its
//! `llvm.experimental.noalias.scope.decl` only, so it counts where a region cannot span two of those.
//! One without a declaration does not count: LLVM makes such scopes for a single run of a loop that
//! it has put behind a test.
//!
//! Few accesses are ever asked about, so their text is read only then.

use std::{
    collections::BTreeSet,
    fmt,
    ops::{self, RangeInclusive},
    sync::Arc,
};

use index_vec::IndexVec;
use motzkin_ir::{FragmentId, FunctionId, Promises, Separation, Span};

use crate::{
    flow::Position,
    lift::{Lifted, Record},
    text::{Attachments, Class, Item, Metadata, NodeNumber, Range},
};

/// The most types between that of a structure and the root.
const MAX_PATH: usize = 64;

pub(crate) struct Annotations {
    text: Arc<[u8]>,
    metadata: Metadata,
    functions: IndexVec<FunctionId, Function>,
    extents: IndexVec<FragmentId, Option<ops::Range<Position>>>,
}

#[derive(Default)]
struct Function {
    text: Range,
    /// Its loads and stores, each with whether it is a store.
    accesses: Vec<(Span, bool)>,
    declarations: Vec<Declaration>,
}

/// A call of `llvm.experimental.noalias.scope.decl`.
struct Declaration {
    text: Range,
    position: Position,
    is_in_loop: bool,
}

/// What is said of one access.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Tag {
    /// The types that hold it, from the outermost structure to the root, each with its offset there.
    path: Vec<(NodeNumber, u64)>,
    /// The scalar type that it is accessed with.
    scalar: NodeNumber,
    /// The scopes that it is in, each after its domain.
    scopes: Vec<(NodeNumber, NodeNumber)>,
    /// The scopes that it keeps out of.
    avoided: BTreeSet<NodeNumber>,
}

impl Promises for Annotations {
    fn separation(
        &self,
        function: FunctionId,
        run: &RangeInclusive<FragmentId>,
        a: &[Span],
        b: &[Span],
    ) -> Separation {
        let function = &self.functions[function];
        let [a, b] = [a, b].map(|spans| self.tags(function, spans.iter().copied()));
        let mut lasting = None;
        let mut lasts = |scope| {
            lasting.get_or_insert_with(|| self.lasting_scopes(function, run)).contains(&scope)
        };
        let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| a.separation(b, &mut lasts)).min().unwrap_or(Separation::None)
    }

    fn binds(&self, function: FunctionId) -> bool {
        let function = &self.functions[function];
        let stores = self.tags(function, function.accesses.iter().filter(|it| it.1).map(|it| it.0));
        let all = self.tags(function, function.accesses.iter().map(|it| it.0));
        stores.iter().any(|a| all.iter().any(|b| a.separation(b, &mut |_| true) > Separation::None))
    }
}

impl fmt::Debug for Annotations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Annotations").finish_non_exhaustive()
    }
}

impl Annotations {
    pub fn new(text: Arc<[u8]>, metadata: Metadata, lifted: &Lifted) -> Self {
        let function = |record: &Option<Record>| {
            record.as_ref().map_or_else(Function::default, |it| Function::of(&text, it))
        };
        let functions = lifted.records.iter().map(function).collect();
        let extents = lifted.sites.iter().map(|site| Some(site.as_ref()?.extent.clone())).collect();
        Self { text, metadata, functions, extents }
    }

    /// The different tags of some accesses in a function, or in those that are inlined into it.
    fn tags(&self, function: &Function, spans: impl Iterator<Item = Span>) -> BTreeSet<Tag> {
        let attachments = |Span { start, end, .. }| {
            let all = Attachments::of_access(&self.text, Range { start, end });
            // The scopes of an inlined function hold for one call.
            let is_own = (function.text.start..function.text.end).contains(&start);
            if is_own { all } else { Attachments { tbaa: all.tbaa, ..Attachments::default() } }
        };
        let tag = |Attachments { tbaa, scopes, noalias }| {
            let (path, scalar) = tbaa.and_then(|it| self.path(it)).unwrap_or_default();
            let with_domain = |scope| Some((self.operands(scope).get(1)?.node()?, scope));
            let scopes = self.list(scopes).map(with_domain).collect::<Option<_>>();
            let avoided = self.list(noalias).collect();
            Tag { path, scalar, scopes: scopes.unwrap_or_default(), avoided }
        };
        spans.map(attachments).collect::<BTreeSet<_>>().into_iter().map(tag).collect()
    }

    /// The scopes of which one execution of a run meets only one instance.
    fn lasting_scopes(
        &self,
        function: &Function,
        run: &RangeInclusive<FragmentId>,
    ) -> BTreeSet<NodeNumber> {
        let mut declared = BTreeSet::new();
        let (Some(first), Some(last)) = (&self.extents[*run.start()], &self.extents[*run.end()])
        else {
            return declared;
        };
        let (mut inside, mut repeated) = (BTreeSet::new(), BTreeSet::new());
        for Declaration { text, position, is_in_loop } in &function.declarations {
            for scope in self.list(Attachments::argument(&self.text, *text)) {
                if !declared.insert(scope) || *is_in_loop {
                    repeated.insert(scope);
                }
                inside.extend((first.start..last.end).contains(position).then_some(scope));
            }
        }
        &declared - &(&inside & &repeated)
    }

    /// The path and the scalar type of a tag `!{base, scalar, offset}`. A type is its name and its
    /// members, each with its offset; the only member of a scalar type is the type that may alias it.
    fn path(&self, tag: NodeNumber) -> Option<(Vec<(NodeNumber, u64)>, NodeNumber)> {
        let [Item::Node(mut ty), Item::Node(scalar), Item::Number(mut offset), ..] =
            self.operands(tag)[..]
        else {
            return None;
        };
        let mut path = Vec::new();
        while path.len() < MAX_PATH {
            path.push((ty, offset));
            let operands = self.operands(ty);
            let members = match &operands[..] {
                [Item::Name] => {
                    return path.iter().any(|it| it.0 == scalar).then_some((path, scalar));
                }
                [Item::Name, members @ ..] => members.chunks(2),
                _ => return None,
            };
            let mut members = members.map(|member| match *member {
                [Item::Node(ty)] => Some((ty, 0)),
                [Item::Node(ty), Item::Number(start)] => Some((ty, start)),
                _ => None,
            });
            let (member, start) = members.rfind(|it| it.is_none_or(|it| it.1 <= offset))??;
            (ty, offset) = (member, offset - start);
        }
        None
    }

    fn operands(&self, node: NodeNumber) -> Vec<Item> {
        self.metadata.operands(&self.text, node)
    }

    fn list(&self, node: Option<NodeNumber>) -> impl Iterator<Item = NodeNumber> {
        node.into_iter().flat_map(|node| self.operands(node)).filter_map(Item::node)
    }
}

impl Function {
    fn of(text: &[u8], Record { body, flow, .. }: &Record) -> Self {
        let all = &body.instructions;
        let mut function = Self {
            text: Range { start: all[0].text.start, end: all[all.len() - 1].text.end },
            ..Self::default()
        };
        for (id, instruction) in all.iter_enumerated().filter(|it| flow.graph.is_warm(it.1.block)) {
            if matches!(instruction.class, Class::Load | Class::Store) {
                function.accesses.push((instruction.access(), instruction.class == Class::Store));
            } else if instruction.callee.of(text) == b"@llvm.experimental.noalias.scope.decl" {
                function.declarations.push(Declaration {
                    text: instruction.text,
                    position: flow.positions.of_instruction(body, &flow.graph, id),
                    is_in_loop: flow.graph.blocks[instruction.block].inside.is_some(),
                });
            }
        }
        function
    }
}

impl Tag {
    fn separation(&self, other: &Self, lasts: &mut dyn FnMut(NodeNumber) -> bool) -> Separation {
        let root = |tag: &Self| tag.path.last().map(|it| it.0);
        if self.is_avoided_by(other, lasts) || other.is_avoided_by(self, lasts) {
            Separation::Bytes
        } else if root(self).is_some()
            && root(self) == root(other)
            && !self.may_reach(other)
            && !other.may_reach(self)
        {
            Separation::Types
        } else {
            Separation::None
        }
    }

    /// Whether `other` keeps out of all the scopes that this has in some domain.
    fn is_avoided_by(&self, other: &Self, lasts: &mut dyn FnMut(NodeNumber) -> bool) -> bool {
        self.scopes.iter().any(|(domain, _)| {
            let mut own = self.scopes.iter().filter(|it| it.0 == *domain);
            own.all(|(_, scope)| other.avoided.contains(scope) && lasts(*scope))
        })
    }

    /// Whether this access lies in an object of the type that `other` starts from, and may be to
    /// the same member of it.
    fn may_reach(&self, other: &Self) -> bool {
        let (base, offset) = other.path[0];
        let is_whole = base == other.scalar || base == self.scalar;
        self.path.iter().any(|it| it.0 == base && (it.1 == offset || is_whole))
    }
}
