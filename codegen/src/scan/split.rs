//! Splits the range of a loop: into regions that options name, and into parts without guards.
//!
//! Both cut all pieces along one row at a time. The two sides of a cut are ordered by the sign of
//! the counter's coefficient, or exclude each other if it has none, so the parts come out in order.

use alloc::vec::Vec;

use motzkin_scop::tree::LoopType;

use super::stride::Lattice;
use super::{Fragment, Scan};
use crate::Result;
use crate::affine::{Form, Level};
use crate::piece::{Piece, forms, required};
use crate::plan::Loop;

/// Pieces, with the region that they lie in.
type Part = (Option<usize>, Vec<Piece>);

impl Scan<'_> {
    /// The code of one schedule dimension and all inside it.
    pub(super) fn level(&mut self, nest: &Loop, mut pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        pieces.iter_mut().for_each(|piece| piece.enter(nest.level));
        let (level, depth, outer_region) =
            (self.position.level, self.position.depth, self.position.region);
        (self.position.level, self.position.depth) = (nest.level, nest.depth + 1);
        let mut parts = alloc::vec![(None, pieces)];
        for (index, region) in nest.regions.iter().enumerate() {
            if !nest.continues_region || outer_region == Some(index) {
                let rows: Vec<Form> =
                    region.rows.iter().map(|row| self.bound(row).tightened()).collect();
                let carve = |part: Part| match part {
                    (None, pieces) => self.carve(pieces, &rows, index, nest.level),
                    inside => alloc::vec![inside],
                };
                parts = parts.into_iter().flat_map(carve).collect();
            }
        }
        let mut tasks = Vec::new();
        for (region, pieces) in parts {
            let loop_type = region.map_or(nest.loop_type, |index| nest.regions[index].loop_type);
            let mut clusters = self.clusters(nest, loop_type, pieces)?;
            if loop_type == LoopType::Separate {
                clusters = self.separated(nest, clusters)?;
            }
            tasks.extend(clusters.into_iter().map(|cluster| ((region, loop_type), cluster)));
        }
        let fragments = self.in_order(tasks, |scan, (region, loop_type), cluster| {
            scan.position.region = region;
            scan.guarded(nest.level, cluster, |scan, pieces| scan.cluster(nest, loop_type, pieces))
        })?;
        (self.position.level, self.position.depth, self.position.region) =
            (level, depth, outer_region);
        Ok(fragments)
    }

    /// The parts of `pieces`, in order, of which one lies in the region `index` with these `rows`.
    fn carve(
        &self,
        mut pieces: Vec<Piece>,
        rows: &[Form],
        index: usize,
        level: Level,
    ) -> Vec<Part> {
        let is_cut_by = |row: &&Form| !pieces.iter().all(|piece| self.piece_implies(piece, row));
        let mut cuts: Vec<Form> = rows.iter().filter(is_cut_by).cloned().collect();
        if pieces.iter().all(|piece| self.context.refutes(piece.known().chain(&cuts).cloned())) {
            return alloc::vec![(None, pieces)];
        }
        for i in (0..cuts.len()).rev() {
            let others = cuts[..i].iter().chain(&cuts[i + 1..]);
            let is_implied = |piece: &Piece| {
                self.context.implies_given(piece.known().chain(others.clone()), &cuts[i])
            };
            if cuts.len() > 1 && pieces.iter().all(is_implied) {
                cuts.remove(i);
            }
        }
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for cut in &cuts {
            let [inside, outside] = self.cut(&pieces, cut, level);
            if comes_first(cut, level) { &mut after } else { &mut before }.push((None, outside));
            pieces = inside;
        }
        before.push((Some(index), pieces));
        before.extend(after.into_iter().rev());
        before
    }

    /// Cuts `clusters` until the pieces of each need the same rows.
    fn separated(&self, nest: &Loop, clusters: Vec<Vec<Piece>>) -> Result<Vec<Vec<Piece>>> {
        let mut done = Vec::new();
        // Last first, each with the cuts that led to it, which are not made again.
        let mut work: Vec<_> =
            clusters.into_iter().rev().map(|cluster| (cluster, Vec::new())).collect();
        while let Some((mut cluster, mut cuts)) = work.pop() {
            self.context.budget.charge(cluster.len() as u64)?;
            let cut = self.next_cut(&mut cluster, nest.level).filter(|cut| !cuts.contains(cut));
            let Some(cut) = cut else {
                done.push(cluster);
                continue;
            };
            let mut sides = self.cut(&cluster, &cut, nest.level);
            if comes_first(&cut, nest.level) {
                sides.reverse();
            }
            cuts.push(cut);
            for side in sides {
                let parts = self.clusters(nest, LoopType::Separate, side)?;
                work.extend(parts.into_iter().rev().map(|part| (part, cuts.clone())));
            }
        }
        Ok(done)
    }

    /// A cut that removes a guard from the loop of `pieces`. It falls between whole strides.
    fn next_cut(&self, pieces: &mut [Piece], level: Level) -> Option<Form> {
        if pieces.len() < 2 {
            return None;
        }
        pieces.iter_mut().for_each(|piece| self.drop_enforced(level, piece));
        if !Lattice::has_stride(pieces, level) {
            return self.separating_row(pieces, level);
        }
        let lattice = Lattice::new(pieces.to_vec(), level, &self.context);
        self.separating_row(&lattice.pieces, level).map(|row| lattice.unscaled(row, level))
    }

    /// A row that one of `pieces` would have to test inside a loop that it shares with the others.
    fn separating_row(&self, pieces: &[Piece], level: Level) -> Option<Form> {
        let separates = |row: &Form| !pieces.iter().all(|piece| self.piece_implies(piece, row));
        let binding = |piece: &Piece| {
            let mut rows: Vec<Form> =
                required(&piece.own).filter(|row| row.bounds_counter(level)).cloned().collect();
            if !rows.iter().any(separates) {
                return None;
            }
            let enforced = piece.own.iter().filter(|row| row.is_enforced_from(level + 1));
            self.context.prune(&mut rows, &forms(enforced).cloned().collect::<Vec<_>>());
            rows.into_iter().find(separates)
        };
        let mut pending = pieces.iter().flat_map(|piece| required(&piece.pending));
        pieces.iter().find_map(binding).or_else(|| pending.find(|row| separates(row)).cloned())
    }

    fn piece_implies(&self, piece: &Piece, row: &Form) -> bool {
        piece.known().any(|own| own.subsumes(row)) || self.context.implies_given(piece.known(), row)
    }

    /// The parts of `pieces` that satisfy `row`, and those that do not.
    fn cut(&self, pieces: &[Piece], row: &Form, level: Level) -> [Vec<Piece>; 2] {
        [row.clone(), row.complement().tightened()].map(|side| {
            pieces
                .iter()
                .filter_map(|piece| piece.restricted(&side, level, &self.context))
                .collect()
        })
    }
}

/// Whether the side on which `cut` holds may run before the other.
fn comes_first(cut: &Form, level: Level) -> bool {
    !(cut.bounds_counter(level) && cut.is_lower())
}
