//! Square blocks loaded along their rows and transposed in registers.
//!
//! Where each lane reads a row of its own and `n` strands read `n` neighbouring columns, `n` vector
//! loads and `n log n` shuffles replace `n²` scalar loads.

use alloc::vec::Vec;

use motzkin_ir::{Block, Expr, Type};

use super::{
    Lowered, Lowering,
    call::Home,
    lanes::shuffle,
    linear::Linear,
    vector::{Site, Spread},
};

impl Lowering<'_> {
    /// The values of those sites, all of one access, that form square blocks; by position.
    pub(super) fn load_transposed(
        &mut self,
        sites: &[Site<'_>],
        out: &mut Block,
    ) -> Lowered<Vec<(usize, Expr)>> {
        let (lanes, scalar) = (sites[0].lanes, sites[0].element(self));
        let mut values = Vec::new();
        let Home::Memory { base, strides } = sites[0].home(self)? else { return Ok(values) };
        if sites[0].spread(&strides, scalar) != Spread::Scattered
            || strides.last().and_then(Expr::as_int) != Some(scalar.bytes().into())
        {
            return Ok(values);
        }
        for (i, block) in sites.chunks_exact(lanes as usize).enumerate() {
            let Some(step) =
                [1, -1].into_iter().find(|&step| are_neighbouring_columns(block, step))
            else {
                continue;
            };
            let lowest = &block[if step == 1 { 0 } else { block.len() - 1 }];
            let mut rows = Vec::new();
            for lane in 0..lanes {
                let row = lowest.address(&base, &strides, &lowest.strand.nearest_active(lane))?;
                rows.push(self.hold("row", row.load(Type { scalar, lanes }), out));
            }
            let mut columns = self.transpose(rows, out);
            if step == -1 {
                columns.reverse();
            }
            values.extend((i * lanes as usize..).zip(columns));
        }
        Ok(values)
    }

    /// Each round interleaves the first half of the rows with the second, which rotates the bits of
    /// an element's (row, lane) number by one place; `log n` rounds exchange row and lane.
    fn transpose(&mut self, mut rows: Vec<Expr>, out: &mut Block) -> Vec<Expr> {
        let ty = rows[0].ty;
        let half = ty.lanes / 2;
        for _ in 0..ty.lanes.ilog2() {
            let (upper, lower) = rows.split_at(half as usize);
            let mut next = Vec::new();
            for (a, b) in upper.iter().zip(lower) {
                for start in [0, half] {
                    let picks =
                        (0..ty.lanes).map(|lane| start + lane / 2 + lane % 2 * ty.lanes).collect();
                    next.push(self.hold("row", shuffle(a.clone(), b.clone(), picks), out));
                }
            }
            rows = next;
        }
        rows
    }
}

/// Whether, in every lane, each site reads the element `step` past that of the site before it.
fn are_neighbouring_columns(block: &[Site<'_>], step: i64) -> bool {
    let subscripts =
        |site: &Site<'_>| site.instance.linear_subscripts(site.position, site.strand).ok();
    block.windows(2).all(|pair| {
        pair[0].strand.mask == pair[1].strand.mask
            && subscripts(&pair[0])
                .zip(subscripts(&pair[1]))
                .is_some_and(|(a, b)| Linear::distance_along_row(&b, &a) == Some(step))
    })
}
