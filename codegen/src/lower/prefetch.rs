//! The prefetches that the optimiser's hints ask for.

use alloc::vec::Vec;

use motzkin_ir::{Block, StmtKind};
use motzkin_scop::StatementId;

use super::{
    CACHE_LINE, Lowered, Lowering,
    call::{Home, Instance, element_address},
    linear::Linear,
    lockstep::Strand,
    vector::{Site, Spread},
};

impl Lowering<'_> {
    /// Fetches each cache line that the hints name for the strands, once.
    pub(super) fn prefetch(
        &self,
        instance: Instance<'_>,
        strands: &[Strand],
        lanes: u32,
        out: &mut Block,
    ) -> Lowered {
        let is_own = |id: StatementId| self.scop.statements[id].name == instance.statement.name;
        for hint in self.prefetches.iter().filter(|hint| is_own(hint.statement)) {
            // A table has no entry for a row beyond the last.
            let array = &self.scop.arrays[instance.statement.accesses[hint.access].array];
            if array.storage.has_table() && hint.lead[0] != 0 {
                continue;
            }
            let mut fetched: Vec<Vec<Linear>> = Vec::new();
            let per_line = CACHE_LINE / i64::from(array.element.bytes());
            for strand in strands.iter().filter(|strand| strand.mask.is_none()) {
                let site = Site { instance, position: hint.access, strand, lanes };
                let Home::Memory { base, strides } = site.home(self)? else { continue };
                let is_new = |ahead: &[Linear], fetched: &[Vec<Linear>]| {
                    let gaps =
                        fetched.iter().filter_map(|known| Linear::distance_along_row(ahead, known));
                    gaps.map(i64::abs).all(|gap| gap >= per_line)
                };
                let scattered = site.spread(&strides, array.element) == Spread::Scattered;
                // A lone strand with scattered lanes finishes a row; the blocks before it have fetched.
                let n_rows = if !scattered {
                    1
                } else if strands.len() >= lanes as usize {
                    lanes
                } else {
                    0
                };
                for lane in 0..n_rows {
                    let here = instance
                        .linear_subscripts(hint.access, &strand.at_lane(&i64::from(lane).into()))?;
                    let ahead: Vec<Linear> = here
                        .into_iter()
                        .zip(&hint.lead)
                        .map(|(at, lead)| at.offset(*lead))
                        .collect();
                    if is_new(&ahead, &fetched) {
                        let address =
                            element_address(&base, &strides, ahead.iter().map(Linear::to_ir));
                        out.push(StmtKind::Prefetch(address).into());
                        fetched.push(ahead);
                    }
                }
            }
        }
        Ok(())
    }
}
