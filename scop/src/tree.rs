//! Schedule trees (Verdoolaege, Guelton, Grosser and Cohen, IMPACT 2014), as plain values.
//!
//! A tree orders statement instances: two instances run in the order given by the first node, from
//! the root down, that tells them apart.

mod executions;
mod packed;
mod read;
mod timeline;
mod transform;
mod write;
pub mod yaml;

use alloc::{boxed::Box, string::String, vec::Vec};

use motzkin_presburger::{Set, UnionMap, UnionPwAff, UnionPwMultiAff, UnionSet};

pub use timeline::{Placement, Step, Timeline};
pub use transform::{Side, TransformError, Transformation};

/// Statement instances and their order.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// The instances.
    pub domain: UnionSet,
    /// Their order.
    pub root: Node,
}

/// A subtree. Each node applies to the instances that reach it.
#[derive(Clone, Debug, Default)]
pub enum Node {
    /// Orders nothing.
    #[default]
    Leaf,
    /// Orders instances by the values of its members, lexicographically: a nest of loops.
    Band(Band, Box<Node>),
    /// Runs the instances of each filter before those of the next.
    Sequence(Vec<(UnionSet, Node)>),
    /// Like a sequence, but the children may run in any order.
    Set(Vec<(UnionSet, Node)>),
    /// Lets only the given instances through.
    Filter(UnionSet, Box<Node>),
    /// Facts about the parameters and the outer band members, which may add parameters.
    Context(Set, Box<Node>),
    /// A condition on the parameters and the outer band members that generated code tests here.
    Guard(Set, Box<Node>),
    /// A label, which generated code keeps.
    Mark(String, Box<Node>),
    /// Adds instances, as a map from the values of the outer band members.
    Extension(UnionMap, Box<Node>),
    /// Replaces each instance by a group of them.
    Expansion {
        /// From a member of a group to the instance that stands for it.
        contraction: UnionPwMultiAff,
        /// From that instance to the members.
        expansion: UnionMap,
        /// The order of the members.
        child: Box<Node>,
    },
}

/// Consecutive schedule dimensions.
#[derive(Clone, Debug, Default)]
pub struct Band {
    /// Outermost first.
    pub members: Vec<Member>,
    /// Whether the members may be reordered, and so tiled.
    pub permutable: bool,
    /// A part to generate apart from the rest, as a set in `[[outer members] -> [these members]]`.
    pub isolate: Option<Set>,
}

/// One schedule dimension.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its value for each instance.
    pub function: UnionPwAff,
    /// Whether instances that depend on each other, and that no outer node orders, have the same
    /// value. In a permutable band, the band's other members do not count as outer.
    pub coincident: bool,
    /// How to generate its loop.
    pub loop_type: LoopType,
    /// How to generate its loop in the isolated part.
    pub isolated_loop_type: LoopType,
    /// How the loop is to run.
    pub annotation: Annotation,
}

/// How the AST generator shapes a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoopType {
    /// As the generator sees fit.
    #[default]
    Default,
    /// Each statement appears once, under guards if need be.
    Atomic,
    /// The range is split wherever the set of statements that run changes.
    Separate,
    /// One copy of the body for each value.
    Unroll,
}

/// How a loop is to run. Each kind makes a claim, which the checker tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Annotation {
    /// In order.
    #[default]
    Sequential,
    /// In order, for the target's compiler to vectorise. Claims that it carries no dependence.
    Independent,
    /// On several threads. Claims that it carries no dependence.
    Parallel,
    /// `lanes · copies` iterations at a time, in lockstep through all that the loop holds, as
    /// `copies` vectors. Claims that it carries no dependence.
    Vector {
        /// The lanes of a vector.
        lanes: u32,
        /// The vectors in flight.
        copies: u32,
    },
    /// This many iterations at a time, in lockstep: unroll and jam. Claims that the schedule stays
    /// legal when this member is moved below all that it encloses.
    Jam(u32),
    /// Like `Vector`, with a part of each accumulator in each lane. Claims that it carries
    /// dependences only through the [accumulators](crate::Scop::accumulators) of its statements.
    ReducingVector {
        /// The lanes of a vector.
        lanes: u32,
        /// The vectors in flight.
        copies: u32,
    },
    /// Like `Parallel`, with a part of each accumulator in each thread, and the same claim.
    ReducingParallel,
}

impl Annotation {
    /// Whether the loop regroups the updates of accumulators.
    pub fn is_reducing(self) -> bool {
        matches!(self, Self::ReducingVector { .. } | Self::ReducingParallel)
    }
}

impl Node {
    /// The subtrees directly below, in order.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (only, listed) = match self {
            Self::Leaf => (None, &[][..]),
            Self::Sequence(children) | Self::Set(children) => (None, &children[..]),
            Self::Band(_, child)
            | Self::Filter(_, child)
            | Self::Context(_, child)
            | Self::Guard(_, child)
            | Self::Mark(_, child)
            | Self::Extension(_, child)
            | Self::Expansion { child, .. } => (Some(&**child), &[][..]),
        };
        only.into_iter().chain(listed.iter().map(|(_, child)| child))
    }

    /// The subtrees directly below, in order, to be changed.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (only, listed) = match self {
            Self::Leaf => (None, &mut [][..]),
            Self::Sequence(children) | Self::Set(children) => (None, &mut children[..]),
            Self::Band(_, child)
            | Self::Filter(_, child)
            | Self::Context(_, child)
            | Self::Guard(_, child)
            | Self::Mark(_, child)
            | Self::Extension(_, child)
            | Self::Expansion { child, .. } => (Some(&mut **child), &mut [][..]),
        };
        only.into_iter().chain(listed.iter_mut().map(|(_, child)| child))
    }
}

impl LoopType {
    /// The types that isl's band options can name.
    const NAMED: [(Self, &str); 3] =
        [(Self::Atomic, "atomic"), (Self::Separate, "separate"), (Self::Unroll, "unroll")];
}

impl Member {
    /// A member that claims nothing.
    pub fn new(function: UnionPwAff) -> Self {
        Self {
            function,
            coincident: false,
            loop_type: LoopType::Default,
            isolated_loop_type: LoopType::Default,
            annotation: Annotation::Sequential,
        }
    }
}
