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
                let n_rows = match site.spread(&strides, array.element) {
                    Spread::Scattered if strands.len() >= lanes as usize => lanes,
                    // A lone strand finishes a row; the blocks before it have fetched.
                    Spread::Scattered => 0,
                    _ => 1,
                };
                for lane in 0..i64::from(n_rows) {
                    let here =
                        instance.linear_subscripts(hint.access, &strand.at_lane(&lane.into()))?;
                    let ahead = here.into_iter().zip(&hint.lead).map(|(at, lead)| at.offset(*lead));
                    let ahead: Vec<Linear> = ahead.collect();
                    let mut gaps =
                        fetched.iter().filter_map(|it| Linear::distance_along_row(&ahead, it));
                    if gaps.all(|gap| gap.abs() >= per_line) {
                        let indices = ahead.iter().map(Linear::to_ir);
                        out.push(
                            StmtKind::Prefetch(element_address(&base, &strides, indices)).into(),
                        );
                        fetched.push(ahead);
                    }
                }
            }
        }
        Ok(())
    }
}
