//! Guards: which to test where, and how neighbours share them.

use alloc::{boxed::Box, vec::Vec};

use super::Scan;
use crate::Result;
use crate::affine::{Cases, Form, Level};
use crate::ast::{Expr, Node, Op};
use crate::piece::{Piece, forms, required};

/// Code that must run only where `guard` holds. The guard is kept apart so that it can still move
/// outward, or be shared with neighbours.
pub(super) struct Fragment {
    pub guard: Vec<Test>,
    pub node: Node,
}

/// One conjunct of a guard.
#[derive(Clone, PartialEq)]
pub(super) enum Test {
    Row(Form),
    /// All rows of one of several cases hold.
    Any(Cases),
}

impl Test {
    /// The innermost level that it depends on.
    pub fn level(&self) -> Level {
        match self {
            Self::Row(row) => row.level(),
            Self::Any(cases) => cases.iter().flatten().map(Form::level).max().unwrap_or(0),
        }
    }

    pub fn as_row(&self) -> Option<&Form> {
        if let Self::Row(row) = self { Some(row) } else { None }
    }
}

/// The fragments, under the condition that all rows of one of the `cases` hold.
pub(super) fn under(mut cases: Cases, mut fragments: Vec<Fragment>) -> Vec<Fragment> {
    let tests = match cases.len() {
        0 => return Vec::new(),
        1 => cases.remove(0).into_iter().map(Test::Row).collect(),
        _ => alloc::vec![Test::Any(cases)],
    };
    for fragment in &mut fragments {
        fragment.guard.splice(0..0, tests.iter().cloned());
    }
    fragments
}

impl Scan<'_> {
    /// Runs `generate` under the pending rows that all `pieces` share, for code at `level`.
    pub(super) fn guarded(
        &mut self,
        level: Level,
        mut pieces: Vec<Piece>,
        generate: impl FnOnce(&mut Self, Vec<Piece>) -> Result<Vec<Fragment>>,
    ) -> Result<Vec<Fragment>> {
        let mut guard = self.take_guard(level, &mut pieces);
        if guard.is_empty() {
            return self.merged(level, pieces, generate);
        }
        if self.context.excludes(&guard) {
            return Ok(Vec::new());
        }
        if guard.len() > 1 || guard[0].has_floor() {
            guard.sort_by_key(|row| (row.is_huge(), row.length()));
            self.context.prune(&mut guard, &[]);
        }
        let snapshot = self.context.snapshot();
        guard.iter().for_each(|row| self.context.assume(row));
        pieces
            .iter_mut()
            .for_each(|piece| piece.pending.retain(|row| !self.context.states(&row.form)));
        let fragments = self.merged(level, pieces, generate)?;
        self.context.rollback(snapshot);
        Ok(under(alloc::vec![guard], fragments))
    }

    /// Runs `generate`. If the pieces differ only in their pending rows, it gets one of them, under
    /// a test that the rows of one hold.
    fn merged(
        &mut self,
        level: Level,
        mut pieces: Vec<Piece>,
        generate: impl FnOnce(&mut Self, Vec<Piece>) -> Result<Vec<Fragment>>,
    ) -> Result<Vec<Fragment>> {
        let are_twins =
            pieces.len() > 1 && pieces[1..].iter().all(|piece| piece.is_twin(&pieces[0]));
        let Some(values) = are_twins.then(|| self.shared_values(&pieces)).flatten() else {
            return generate(self, pieces);
        };
        pieces.iter_mut().for_each(|piece| self.drop_enforced(level, piece));
        let cases = pieces.iter().map(|piece| required(&piece.pending).cloned().collect());
        let cases = self.context.gist(cases.collect());
        pieces.truncate(1);
        (pieces[0].pending, pieces[0].values) = (Vec::new(), values);
        Ok(under(cases, generate(self, pieces)?))
    }

    /// For each value of some pieces of one statement, one of their forms that is right for all.
    fn shared_values(&self, pieces: &[Piece]) -> Option<Vec<Form>> {
        let shared = |position: usize| {
            let serves = |form: &Form, piece: &Piece| {
                let difference = form.minus(&piece.values[position]);
                [difference.negated(), difference]
                    .iter()
                    .all(|row| self.context.implies_given(piece.known(), row))
            };
            let mut candidates = pieces.iter().map(|piece| &piece.values[position]);
            candidates.find(|form| pieces.iter().all(|piece| serves(form, piece))).cloned()
        };
        (0..pieces[0].values.len()).map(shared).collect()
    }

    /// Drops the required pending rows that the context implies, or that the loops from `level` on
    /// enforce by being empty where they fail.
    pub(super) fn drop_enforced(&self, level: Level, piece: &mut Piece) {
        if piece.pending.iter().all(|row| !row.is_required()) {
            return;
        }
        let enforced = piece.pending.iter().filter(|row| row.is_enforced_from(level));
        let enforced: Vec<Form> = forms(enforced).cloned().collect();
        piece
            .pending
            .retain(|row| !row.is_required() || !self.context.implies_given(&enforced, &row.form));
    }

    /// Removes and returns the rows that some piece requires and that all imply.
    fn take_guard(&self, level: Level, pieces: &mut [Piece]) -> Vec<Form> {
        let mut shared: Vec<Form> = Vec::new();
        let mut rejected: Vec<&Form> = Vec::new();
        for row in pieces.iter().flat_map(|piece| required(&piece.pending)) {
            if shared.iter().any(|known| known.subsumes(row))
                || rejected.iter().any(|known| row.subsumes(known))
            {
                continue;
            }
            let implies = |piece: &Piece| {
                let pending = forms(&piece.pending);
                pending.clone().any(|own| own.subsumes(row))
                    || !piece.pending.is_empty() && self.context.implies_given(pending, row)
            };
            if pieces.iter().all(implies) { shared.push(row.clone()) } else { rejected.push(row) }
        }
        if shared.is_empty() {
            return shared;
        }
        pieces.iter_mut().for_each(|piece| self.drop_enforced(level, piece));
        let mut guard = Vec::new();
        for row in shared {
            let mut is_needed = false;
            for piece in &mut *pieces {
                is_needed |= piece
                    .pending
                    .extract_if(.., |own| own.is_required() && own.form == row)
                    .count()
                    > 0;
            }
            if is_needed {
                guard.push(row);
            }
        }
        guard
    }

    /// The fragments in order, with one test for each run of neighbours that share part of a guard.
    pub(super) fn assemble(&self, fragments: Vec<Fragment>) -> Node {
        self.assemble_nested(fragments, 0)
    }

    fn condition(&self, guard: &[Test]) -> Expr {
        let renderer = self.renderer();
        let rows: Vec<Form> = guard.iter().filter_map(Test::as_row).cloned().collect();
        let choices = guard.iter().filter_map(|test| match test {
            Test::Row(_) => None,
            Test::Any(cases) => Some(renderer.any(cases)),
        });
        let parts = (!rows.is_empty()).then(|| renderer.all(&rows)).into_iter().chain(choices);
        parts.reduce(|a, b| a.binary(Op::And, b)).unwrap_or(Expr::Bool(true))
    }

    fn assemble_nested(&self, fragments: Vec<Fragment>, nesting: usize) -> Node {
        /// Beyond this many shared tests, one inside the other, each fragment keeps its own.
        const MAX_NESTING: usize = 16;
        let mut nodes = Vec::new();
        let mut rest = fragments.into_iter();
        while let Some(first) = rest.next() {
            let lengths = first.guard.iter().map(|row| count_holding(rest.as_slice(), row));
            let n_more = if nesting < MAX_NESTING { lengths.max().unwrap_or(0) } else { 0 };
            let (guard, then) = if n_more == 0 {
                (first.guard, first.node)
            } else {
                let mut run: Vec<Fragment> =
                    [first].into_iter().chain(rest.by_ref().take(n_more)).collect();
                (take_shared(&mut run, |_| true), self.assemble_nested(run, nesting + 1))
            };
            if guard.is_empty() {
                match then {
                    Node::Block(inner) => nodes.extend(inner),
                    node => nodes.push(node),
                }
                continue;
            }
            let mut otherwise = None;
            if let [Test::Row(row)] = &guard[..]
                && nesting < MAX_NESTING
            {
                let opposite = Test::Row(row.complement().tightened());
                let n_opposite = count_holding(rest.as_slice(), &opposite);
                let mut run: Vec<Fragment> = rest.by_ref().take(n_opposite).collect();
                take_shared(&mut run, |row| *row == opposite);
                otherwise =
                    (n_opposite > 0).then(|| Box::new(self.assemble_nested(run, nesting + 1)));
            }
            nodes.push(Node::If {
                condition: self.condition(&guard),
                then: Box::new(then),
                otherwise,
            });
        }
        if nodes.len() == 1 { nodes.remove(0) } else { Node::Block(nodes) }
    }
}

/// Removes and returns the rows that `qualify` and that all fragments have in their guards.
pub(super) fn take_shared(
    fragments: &mut [Fragment],
    qualifies: impl Fn(&Test) -> bool,
) -> Vec<Test> {
    let Some((first, others)) = fragments.split_first_mut() else { return Vec::new() };
    let is_shared = |row: &mut Test| qualifies(row) && count_holding(others, row) == others.len();
    let shared: Vec<Test> = first.guard.extract_if(.., is_shared).collect();
    others.iter_mut().for_each(|other| other.guard.retain(|row| !shared.contains(row)));
    shared
}

/// The number of fragments, from the first on, whose guard has `row`.
fn count_holding(fragments: &[Fragment], row: &Test) -> usize {
    fragments.iter().take_while(|fragment| fragment.guard.contains(row)).count()
}
