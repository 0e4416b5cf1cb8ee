//! What comes with a program that is a compiler's output.

use alloc::sync::Arc;
use core::{fmt::Debug, ops::RangeInclusive};

use crate::{FragmentId, FunctionId, Live, Span, normal::Normal};

/// Marks a program as a compiler's output. Its registers are then temporaries rather than the
/// author's variables, its loops may be rotated, and any store may change a value of any type,
/// unless the compiler promises that it does not.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// What the compiler says about overlap.
    pub promises: Arc<dyn Promises>,
    /// A pointer, so that a client which reads no compiler's output does not link the pass.
    pub(crate) raise: fn(&mut Normal, &Live),
}

impl Lowered {
    /// The mark for a program with the given promises.
    pub fn new(promises: impl Promises + 'static) -> Self {
        Self { promises: Arc::new(promises), raise: crate::normal::raise }
    }
}

/// Which loads and stores keep apart. The span of its address names an access; nothing is promised
/// of any other span.
pub trait Promises: Debug + Send + Sync {
    /// What separates each of the accesses `a` from each of `b`, throughout one execution of a run
    /// of a function's fragments.
    fn separation(
        &self,
        function: FunctionId,
        run: &RangeInclusive<FragmentId>,
        a: &[Span],
        b: &[Span],
    ) -> Separation;

    /// Whether anything is promised about a store of the function and another of its accesses.
    fn binds(&self, function: FunctionId) -> bool;
}

/// Why two accesses keep apart, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separation {
    /// They may overlap.
    None,
    /// They have different types, so neither reads what the other has stored. A store may still
    /// give memory a new type, and so overwrite what the other is done with.
    Types,
    /// They share no byte that either writes.
    Bytes,
}
