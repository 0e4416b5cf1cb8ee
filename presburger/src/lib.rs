//! Exact integer sets, maps and quasi-affine functions.
//!
//! A [`Set`] is a union of conjunctions of affine constraints over integer dimensions, symbolic
//! parameters and existentially quantified variables. A [`Map`] relates two tuples in the same
//! way, and a [`UnionSet`] or [`UnionMap`] holds one of them for each of several spaces. All are
//! read and written in isl's notation.
//!
//! ```
//! use motzkin_presburger::Set;
//!
//! let square: Set = "[n] -> { S[i, j] : 0 <= i < n and 0 <= j < n }".parse()?;
//! let below: Set = "{ S[i, j] : j <= i }".parse()?;
//! let triangle = square.intersect(&below)?;
//! assert!(triangle.is_subset(&square, None)?);
//! assert_eq!(triangle.lexmax(None)?.to_string(), "[n] -> { S[n - 1, n - 1] : n > 0 }");
//! # Ok::<(), motzkin_presburger::Error>(())
//! ```
//!
//! The [`tour`] has an example for each family of operations.
//!
//! # What holds everywhere
//!
//! - Values are immutable, cheap to clone and `Send + Sync`. There is no context object.
//! - Integers have no size limit, and no floating point decides an answer.
//! - Binary operations match parameters by name.
//! - A search takes a [`Budget`], or `None` for the default limit, and fails once it is spent.
//! - A dimension or position out of range panics, as an index into a slice does.

#![no_std]

extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;

mod budget;
mod closure;
mod cone;
mod conjunction;
mod error;
mod function;
mod int;
mod lexopt;
mod notation;
mod operators;
pub mod packed;
pub mod parallel;
mod point;
mod polytope;
mod relation;
mod row;
#[cfg(feature = "serde")]
mod serialisation;
mod simplify;
mod solve;
mod space;
#[cfg(feature = "proptest")]
pub mod strategies;
#[cfg(any(doc, doctest))]
#[doc = include_str!("tour.md")]
pub mod tour {}
mod tuple;
mod union;
mod val;

pub use budget::Budget;
pub use closure::Closure;
pub use cone::Cone;
pub use error::{Error, Result, place_after};
pub use function::{
    Aff, Component, Function, Multi, MultiAff, MultiPwAff, MultiUnionPwAff, MultiVal, Piecewise,
    PwAff, PwMultiAff, Scalar, UnionPwAff, UnionPwMultiAff, Vector,
};
pub use int::{Int, Rational};
pub use point::Point;
pub use polytope::{RationalMap, RationalRelation, RationalSet};
pub use relation::{
    Basic, BasicMap, BasicSet, Constraint, FixedBox, Map, Pairs, Points, Relation, Set, Stride,
};
pub use solve::{Optimum, Simplex, Snapshot};
pub use space::{Dim, Space};
pub use tuple::{Name, Tuple};
pub use union::{Member, Union, UnionMap, UnionSet};
pub use val::Val;
