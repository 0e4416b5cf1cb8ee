//! Loops, guards and calls over exact integers: what the generator makes of a schedule.
//!
//! The tree is a plain value. Walk it with [`Node::walk`], rewrite or annotate it with
//! [`Node::walk_mut`], and print it as C with `Display`.

mod expr;
mod print;

use alloc::{boxed::Box, string::String, vec::Vec};

use motzkin_presburger::{Int, Name, Tuple};
use motzkin_scop::tree::Annotation;

pub use crate::hooks::{expr_from_pw_aff, expr_from_set};
pub use expr::{Expr, Op};

/// A statement. `{}` prints it as C in isl's dialect; `{:#}` adds each loop's claims as comments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// Statements in order.
    Block(Vec<Node>),
    /// A counted loop.
    For(For),
    /// A branch.
    If {
        /// A truth value.
        condition: Expr,
        /// What runs if it holds.
        then: Box<Node>,
        /// What runs if it does not.
        otherwise: Option<Box<Node>>,
    },
    /// A schedule dimension that takes one value only.
    Let {
        /// The counter.
        name: Name,
        /// Its value.
        value: Expr,
        /// The code in which it has that value.
        body: Box<Node>,
    },
    /// The code of the subtree below a mark node.
    Mark {
        /// The mark's label.
        label: String,
        /// The code.
        body: Box<Node>,
    },
    /// One statement instance.
    Call(Call),
}

/// `for (counter = first; counter <= last; counter += step) body`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct For {
    /// No parameter and no enclosing counter has this name.
    pub counter: Name,
    /// The first value.
    pub first: Expr,
    /// An inclusive bound, free of the counter, which the counter need not hit exactly. `None` if
    /// the instances have no upper bound.
    pub last: Option<Expr>,
    /// Positive.
    pub step: Int,
    /// Whether the counter numbers the member's values, which lie a stride apart, and so is not
    /// the member's value itself.
    pub is_rescaled: bool,
    /// The number of band members above the one that this loop scans.
    pub depth: usize,
    /// The member's claim of the same name.
    pub coincident: bool,
    /// The member's annotation.
    pub annotation: Annotation,
    /// One iteration.
    pub body: Box<Node>,
}

/// The instance `statement[arguments]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The statement's tuple in the schedule's domain.
    pub statement: Tuple,
    /// One for each of its dimensions.
    pub arguments: Vec<Expr>,
}

/// Lists the children of `$node`, which is borrowed as `&` or as `&mut`.
macro_rules! children {
    ($node:expr, $($borrow:tt)+) => {
        match $node {
            Node::Block(nodes) => nodes.into_iter().collect(),
            Node::For(For { body, .. }) | Node::Let { body, .. } | Node::Mark { body, .. } => {
                alloc::vec![$($borrow)+ **body]
            }
            Node::If { then, otherwise, .. } => {
                core::iter::once(then).chain(otherwise).map(|node| $($borrow)+ **node).collect()
            }
            Node::Call(_) => Vec::new(),
        }
    };
}

impl Node {
    /// The statements directly inside this one, in the order of the text.
    pub fn children(&self) -> Vec<&Node> {
        children!(self, &)
    }

    /// The statements directly inside this one, in the order of the text.
    pub fn children_mut(&mut self) -> Vec<&mut Node> {
        children!(self, &mut)
    }

    /// Shows `visit` this statement and then, in the order of the text, all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Whether `test` holds of this statement or of one inside it.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Lets `visit` change each statement, after those inside it.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        self.children_mut().into_iter().for_each(|child| child.walk_mut(visit));
        visit(self);
    }
}
