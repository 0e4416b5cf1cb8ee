//! Why a replacement cannot be written.

use motzkin_ir::Span;

/// A replacement that cannot be written safely. The source stays as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// What stands in the way.
    pub reason: Reason,
    /// Where that is, or else the nest.
    pub span: Span,
}

/// What stands in the way of a replacement.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    /// Something in the text of the nest, or of a function that it calls.
    #[error("the text cannot be replaced because of {0}")]
    Obstacle(&'static str),
    /// The new code, or a guard, needs a name that means something else at the nest.
    #[error("`{0}` is hidden or not declared where the nest begins")]
    NotVisible(String),
    /// The new code needs a name that the source has defined as a macro.
    #[error("`{0}` is a macro where the nest begins")]
    Macro(String),
    /// No expression at the nest can confirm that this is as the reader saw it.
    #[error("{0} may differ under other -D options, and cannot be checked when compiling")]
    Unguardable(String),
    /// The replacement is not one that the writer accepts.
    #[error("the new code has {0}")]
    Inexpressible(&'static str),
}

impl Reason {
    pub(super) fn at(self, span: Span) -> Refusal {
        Refusal { reason: self, span }
    }
}
