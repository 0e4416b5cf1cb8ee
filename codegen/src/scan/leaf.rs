//! The calls at a leaf of the schedule.

use alloc::vec::Vec;

use super::{Fragment, Scan};
use crate::Result;
use crate::ast::{Call, Node};

use crate::piece::Piece;
use crate::plan::{Loop, Step};

impl Scan<'_> {
    /// The code of pieces that the schedule does not order any further.
    pub(super) fn leaf(&mut self, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        let (level, depth) = (self.position.level, self.position.depth);
        let mut fragments = Vec::new();
        let mut rest = pieces.into_iter().peekable();
        while let Some(piece) = rest.next() {
            let mut twins = alloc::vec![piece];
            while let Some(next) = rest.next_if(|next| next.is_twin(&twins[0])) {
                twins.push(next);
            }
            fragments.extend(if twins[0].origin.last_level > level {
                self.level(&Loop::plain(level + 1, depth, Step::Leaf), twins)?
            } else {
                self.guarded(level + 1, twins, Self::calls)?
            });
        }
        Ok(fragments)
    }

    /// The calls of pieces whose shared guard has been tested.
    fn calls(&mut self, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        if let [piece] = &pieces[..] {
            return self.call(piece);
        }
        let mut fragments = Vec::new();
        for piece in pieces {
            fragments.extend(self.guarded(
                self.position.level + 1,
                alloc::vec![piece],
                Self::calls,
            )?);
        }
        Ok(fragments)
    }

    /// The call of a piece that needs no further test.
    fn call(&self, piece: &Piece) -> Result<Vec<Fragment>> {
        let Piece { origin, values, .. } = piece;
        let renderer = self.renderer();
        let dims = &values[..origin.statement.n_dims()];
        let arguments = dims.iter().map(|value| renderer.integer(value)).collect();
        let call = Call { statement: origin.statement.clone(), arguments };
        let node = match self.hooks {
            None => Node::Call(call),
            Some(hooks) => hooks.statement(call, &self.site(Some(piece)))?,
        };
        Ok(alloc::vec![Fragment { guard: Vec::new(), node }])
    }
}
