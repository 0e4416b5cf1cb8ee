//! The calls at a leaf of the schedule.

use alloc::{boxed::Box, vec::Vec};

use super::{Fragment, Scan};
use crate::Result;
use crate::affine::Form;
use crate::ast::{Call, Expr, Node};
use crate::hooks::Site;
use crate::piece::{Piece, forms};
use crate::plan::{Loop, Step};

impl Scan<'_> {
    /// The code of pieces that the schedule does not order any further.
    pub(super) fn leaf(&mut self, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        let (level, depth) = (self.position.level, self.position.depth);
        let mut fragments = Vec::new();
        let mut rest = pieces.into_iter().peekable();
        while let Some(piece) = rest.next() {
            if piece.origin.last_level > level {
                let unordered = Loop::plain(level + 1, depth, Step::Leaf);
                fragments.extend(self.level(&unordered, alloc::vec![piece])?);
                continue;
            }
            let mut alike = alloc::vec![piece];
            while let Some(next) = rest.next_if(|next| self.is_same_call(&alike[0], next)) {
                alike.push(next);
            }
            fragments.extend(self.guarded(level + 1, alike, Self::call)?);
        }
        Ok(fragments)
    }

    /// Whether the call of `model` also serves for `other`.
    fn is_same_call(&self, model: &Piece, other: &Piece) -> bool {
        let is_zero = |form: Form| {
            let holds = |row: &Form| self.context.implies_given(forms(&other.pending), row);
            holds(&form) && holds(&form.negated())
        };
        model.origin.statement == other.origin.statement
            && model.origin.floors == other.origin.floors
            && other.origin.last_level <= self.position.level
            && model.values.iter().zip(&other.values).all(|(a, b)| is_zero(a.minus(b)))
    }

    /// One call for disjoint pieces that it serves alike.
    fn call(&mut self, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        let renderer = self.renderer();
        let required = |piece: &Piece| -> Vec<Form> {
            forms(piece.pending.iter().filter(|row| row.is_required())).cloned().collect()
        };
        let condition = renderer.any(pieces.iter().map(required).collect());
        let Piece { origin, values, .. } = &pieces[0];
        let dims = &values[..origin.statement.n_dims()];
        let arguments = dims.iter().map(|value| renderer.integer(value)).collect();
        let call = Call { statement: origin.statement.clone(), arguments };
        let node = match self.hooks {
            None => Node::Call(call),
            Some(hooks) => hooks
                .statement(call, &Site::new(&self.plan.importer, renderer, values, Some(origin)))?,
        };
        Ok(match condition {
            Expr::Bool(false) => Vec::new(),
            Expr::Bool(true) => alloc::vec![node.into()],
            condition => {
                alloc::vec![Node::If { condition, then: Box::new(node), otherwise: None }.into()]
            }
        })
    }
}
