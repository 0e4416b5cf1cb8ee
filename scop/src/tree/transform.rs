//! Loop transformations as changes of one node of a tree.
//!
//! They know no dependences, so they say nothing of legality. Each clears the permutable and
//! coincident flags and the annotations that it could make untrue.

use alloc::{boxed::Box, vec, vec::Vec};

use motzkin_presburger::{Error, UnionMap, UnionPwAff, UnionSet};

use super::{Annotation, Band, LoopType, Member, Node, Schedule};

/// A change of one node. Members and children are counted from zero.
#[derive(Clone, Debug)]
pub enum Transformation {
    /// Puts a band of tile loops `⌊f / size⌋` above a band, one positive size for each member.
    Tile(Vec<u32>),
    /// Makes the listed members of a band its first, second and so on. Each is listed once.
    Interchange(Vec<usize>),
    /// Adds a multiple of one member of a band to another.
    Skew {
        /// The member that changes.
        member: usize,
        /// The member that is added.
        by: usize,
        /// How many times it is added.
        factor: i64,
    },
    /// Adds a function to a member of a band, for the instances on which the function is defined.
    Shift(usize, UnionPwAff),
    /// Runs a member of a band backwards.
    Reverse(usize),
    /// Asks for one copy of the body for each value of a member of a band.
    Unroll(usize),
    /// Cuts a band in two, with this many members in the outer part.
    Split(usize),
    /// Moves a band below all that it encloses.
    Sink,
    /// Repeats a band in each child of the sequence or set directly below it.
    Distribute,
    /// In a sequence or set, merges the band that starts this child with the one that starts the
    /// next, in as many members as both have.
    Fuse(usize),
    /// Adds instances, given as a map from the values of the outer band members, before or after
    /// a subtree.
    Graft {
        /// The new instances.
        extension: UnionMap,
        /// Their order among themselves.
        order: Node,
        /// Where they run.
        side: Side,
    },
}

/// Where grafted instances run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before the subtree.
    Before,
    /// After the subtree.
    After,
}

/// Why a transformation does not apply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransformError {
    /// The path leaves the tree.
    #[error("the tree has no node at that path")]
    NoSuchNode,
    /// The node, or one below it, is of the wrong kind.
    #[error("the transformation does not apply to that kind of node")]
    WrongKind,
    /// A position, a size or the length of a list does not fit the node.
    #[error("an argument of the transformation does not fit the node")]
    BadArgument,
    /// A context, guard or extension below refers to the members that would change.
    #[error("a context, guard or extension node below depends on the band")]
    Anchored,
    /// An operation on sets failed.
    #[error(transparent)]
    Engine(#[from] Error),
}

type Result<T> = core::result::Result<T, TransformError>;

impl Schedule {
    /// The node that is reached from the root by taking the children at the given positions.
    pub fn node(&self, path: &[usize]) -> Option<&Node> {
        path.iter().try_fold(&self.root, |node, &position| node.children().nth(position))
    }

    /// [`Self::node`], to be changed.
    pub fn node_mut(&mut self, path: &[usize]) -> Option<&mut Node> {
        path.iter().try_fold(&mut self.root, |node, &position| node.children_mut().nth(position))
    }

    /// The tree with the node at `path` transformed.
    pub fn transformed(&self, path: &[usize], transformation: &Transformation) -> Result<Self> {
        let mut result = self.clone();
        let mut node = &mut result.root;
        for &position in path {
            node.forget_jams();
            node = node.children_mut().nth(position).ok_or(TransformError::NoSuchNode)?;
        }
        node.forget_jams();
        let old = core::mem::take(node);
        *node = match (transformation, old) {
            (Transformation::Graft { extension, order, side }, old) => {
                let (new, others) = self.filters_apart(extension.range())?;
                let mut children = vec![(new, order.clone()), (others, old)];
                if *side == Side::After {
                    children.reverse();
                }
                Node::Extension(extension.clone(), Box::new(Node::Sequence(children)))
            }
            (Transformation::Fuse(first), Node::Sequence(children) | Node::Set(children)) => {
                fused(children, *first)?
            }
            (_, Node::Band(band, child)) => transformed_band(band, *child, transformation)?,
            _ => return Err(TransformError::WrongKind),
        };
        Ok(result)
    }

    /// A filter for the `added` instances, and one for all others. Where no statement is both old
    /// and added, they take whole statements.
    fn filters_apart(&self, added: UnionSet) -> Result<(UnionSet, UnionSet)> {
        let (statements, whole) = (self.statements()?, added.universe());
        if statements.intersect(&whole)?.is_obviously_empty() {
            return Ok((whole, statements));
        }
        let others = statements.subtract(&added, None)?;
        Ok((added, others))
    }

    /// All points of the spaces of the tree's statements.
    fn statements(&self) -> Result<UnionSet> {
        let (mut statements, mut pending) = (self.domain.universe(), vec![&self.root]);
        while let Some(node) = pending.pop() {
            if let Node::Extension(added, _) | Node::Expansion { expansion: added, .. } = node {
                statements = statements.union(&added.range().universe())?;
            }
            pending.extend(node.children());
        }
        Ok(statements)
    }
}

fn transformed_band(
    mut band: Band,
    mut child: Node,
    transformation: &Transformation,
) -> Result<Node> {
    let n_members = band.members.len();
    let require = |fits: bool| if fits { Ok(()) } else { Err(TransformError::BadArgument) };
    if !matches!(transformation, Transformation::Unroll(_)) {
        band.isolate = None;
    }
    match transformation {
        Transformation::Unroll(member) => {
            require(*member < n_members)?;
            band.members[*member].loop_type = LoopType::Unroll;
        }
        Transformation::Split(n_outer) => {
            require((1..n_members).contains(n_outer))?;
            let inner = Band { members: band.members.split_off(*n_outer), ..band.clone() };
            child = Node::Band(inner, Box::new(child));
        }
        Transformation::Distribute => {
            let (Node::Sequence(children) | Node::Set(children)) = child else {
                return Err(TransformError::WrongKind);
            };
            let under_band = |(filter, below)| (filter, Node::Band(band.clone(), Box::new(below)));
            return Ok(Node::Sequence(children.into_iter().map(under_band).collect()));
        }
        Transformation::Tile(sizes) => {
            require(sizes.len() == n_members && !sizes.contains(&0))?;
            detach(&mut child)?;
            band.forget_order();
            let tile = |(member, size): (&Member, &u32)| Member {
                coincident: member.coincident,
                ..Member::new(member.function.floor_div(*size))
            };
            let tiles = Band {
                members: band.members.iter().zip(sizes).map(tile).collect(),
                ..band.clone()
            };
            return Ok(Node::Band(tiles, Box::new(Node::Band(band, Box::new(child)))));
        }
        Transformation::Interchange(order) => {
            require(
                order.len() == n_members && (0..n_members).all(|member| order.contains(&member)),
            )?;
            detach(&mut child)?;
            band.forget_order();
            band.members = order.iter().map(|&member| band.members[member].clone()).collect();
        }
        Transformation::Skew { member, by, factor } => {
            require(*member < n_members && *by < n_members && member != by)?;
            detach(&mut child)?;
            band.forget_order();
            let added = band.members[*by].clone();
            band.permutable &= *factor >= 0 || added.coincident;
            band.members[*member].coincident &= added.coincident;
            band.members[*member].function =
                band.members[*member].function.add(&added.function.scale(*factor))?;
        }
        Transformation::Reverse(member) => {
            require(*member < n_members)?;
            detach(&mut child)?;
            band.permutable &= band.members[*member].coincident;
            band.members[*member].function = band.members[*member].function.neg();
        }
        Transformation::Shift(member, amount) => {
            require(*member < n_members)?;
            detach(&mut child)?;
            let function = &mut band.members[*member].function;
            *function = function.union_add(&amount.intersect_domain(&function.domain())?, None)?;
            band.forget_claims();
            forget_claims(&mut child);
        }
        Transformation::Sink => {
            detach(&mut child)?;
            band.forget_claims();
            forget_claims(&mut child);
            sink(&band, &mut child)?;
            return Ok(child);
        }
        Transformation::Fuse(_) | Transformation::Graft { .. } => {
            return Err(TransformError::WrongKind);
        }
    }
    Ok(Node::Band(band, Box::new(child)))
}

fn sink(band: &Band, node: &mut Node) -> Result<()> {
    match node {
        Node::Leaf => *node = Node::Band(band.clone(), Box::default()),
        Node::Expansion { contraction, child, .. } => {
            let mut band = band.clone();
            for member in &mut band.members {
                member.function = member.function.pullback(contraction)?;
            }
            sink(&band, child)?;
        }
        _ => node.children_mut().try_for_each(|child| sink(band, child))?,
    }
    Ok(())
}

fn fused(mut children: Vec<(UnionSet, Node)>, first: usize) -> Result<Node> {
    let pair = children
        .get(first..)
        .and_then(|rest| rest.first_chunk::<2>())
        .ok_or(TransformError::BadArgument)?;
    let [(first_filter, Node::Band(first_band, _)), (second_filter, Node::Band(second_band, _))] =
        pair
    else {
        return Err(TransformError::WrongKind);
    };
    let merged = |(a, b): (&Member, &Member)| {
        let (a, b) = (
            a.function.intersect_domain(first_filter)?,
            b.function.intersect_domain(second_filter)?,
        );
        Ok(Member::new(a.union_add(&b, None)?))
    };
    let members: Vec<Member> =
        first_band.members.iter().zip(&second_band.members).map(merged).collect::<Result<_>>()?;
    let filter = first_filter.union(second_filter)?;
    let mut bodies: Vec<_> = children.drain(first..first + 2).collect();
    for (_, body) in &mut bodies {
        if let Node::Band(rest, child) = body {
            rest.members.drain(..members.len());
            rest.isolate = None;
            if rest.members.is_empty() {
                *body = core::mem::take(child);
            }
        }
    }
    let band = Node::Band(Band { members, ..Band::default() }, Box::new(Node::Sequence(bodies)));
    if children.is_empty() {
        return Ok(band);
    }
    children.insert(first, (filter, band));
    Ok(Node::Sequence(children))
}

/// Prepares a subtree for a change of the members above it.
fn detach(node: &mut Node) -> Result<()> {
    match node {
        Node::Context(set, _) | Node::Guard(set, _) if set.space().is_params() => {}
        Node::Context(..) | Node::Guard(..) | Node::Extension(..) => {
            return Err(TransformError::Anchored);
        }
        Node::Band(band, _) => band.isolate = None,
        _ => {}
    }
    node.children_mut().try_for_each(detach)
}

/// Prepares a subtree for pairs of instances that did not reach it together before.
fn forget_claims(node: &mut Node) {
    match node {
        Node::Band(band, _) => band.forget_claims(),
        Node::Set(children) => *node = Node::Sequence(core::mem::take(children)),
        _ => {}
    }
    node.children_mut().for_each(forget_claims);
}

impl Node {
    /// A jam's claim rests on the order of all that it encloses.
    fn forget_jams(&mut self) {
        let Self::Band(band, _) = self else { return };
        for member in &mut band.members {
            if matches!(member.annotation, Annotation::Jam(_)) {
                member.annotation = Annotation::Sequential;
            }
        }
    }
}

impl Band {
    /// Clears the claims that rest on the order of the members.
    fn forget_order(&mut self) {
        for member in &mut self.members {
            member.coincident &= self.permutable;
            member.annotation = Annotation::Sequential;
        }
    }

    fn forget_claims(&mut self) {
        self.permutable = false;
        self.forget_order();
    }
}
