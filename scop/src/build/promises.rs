//! Arrays that a compiler has promised to be apart.
//!
//! Different types say only that no value flows from one array to the other: in C, a store may reuse
//! memory for a new type, as a conversion in place does. That cannot be so if each store is to an
//! element that its statement has read, and it does not matter to a load that the check makes, which
//! comes before all stores.

use alloc::vec::Vec;

use motzkin_ir::{Expr, ExprKind, Scalar, Separation, Span};

use super::{
    Builder,
    body::{Base, DraftAccess},
    polynomial::Atom,
    shape::Shaped,
    symbols::Source,
};
use crate::AccessKind;

impl Builder<'_> {
    /// Whether the model may take two arrays to be apart. `b` is a load of the check if `is_preload`.
    pub(super) fn are_promised_apart(&self, a: &Shaped, b: &Shaped, is_preload: bool) -> bool {
        match self.separation(a, b) {
            Separation::None => false,
            Separation::Types => is_preload || (self.keeps_its_type(a) && self.keeps_its_type(b)),
            Separation::Bytes => true,
        }
    }

    pub(super) fn separation(&self, a: &Shaped, b: &Shaped) -> Separation {
        if !self.normal.is_lowered {
            return Separation::None;
        }
        self.normal.separation(&self.accesses_to(a), &self.accesses_to(b))
    }

    /// All accesses that may be to an array. Its references do not list them, since equal loads
    /// share one.
    fn accesses_to(&self, array: &Shaped) -> Vec<Span> {
        let is_root = |atom: Atom, address: &Expr| match &self.symbols.input(atom).source {
            Source::Program(root) => root == address.root().0,
            _ => false,
        };
        self.normal.accesses(&|address, element: Scalar| {
            element == array.key.element
                && match (array.key.base, &address.root().0.kind) {
                    (Base::Root(root), _) => is_root(root, address),
                    (Base::Rows(table), ExprKind::Load(entry)) => is_root(table.root, entry),
                    _ => false,
                }
        })
    }

    fn keeps_its_type(&self, array: &Shaped) -> bool {
        self.drafts.iter().all(|draft| {
            let own = || draft.accesses.iter().filter(|it| it.reference.array == array.key);
            let is_write = |kind| matches!(kind, AccessKind::MustWrite | AccessKind::MayWrite);
            let element = |it: &DraftAccess| {
                let row = it.reference.entry.as_ref().map(|entry| entry.position.clone());
                (row, it.reference.offset())
            };
            own().filter(|it| is_write(it.kind)).all(|write| {
                own().any(|it| it.kind == AccessKind::Read && element(it) == element(write))
            })
        })
    }
}
