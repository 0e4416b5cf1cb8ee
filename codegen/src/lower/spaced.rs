//! Lanes that lie a few elements apart, as those of one channel or of every other column do.
//!
//! They are picked out of whole vectors. The elements between two that exist are part of the same
//! object, so they can be loaded; stores leave them out under a mask.

use motzkin_ir::{Block, Expr, ExprKind, Place, Scalar, StmtKind, Subscript, Type};
use motzkin_scop::Storage;

use super::{Lowering, buffers::address, lanes::shuffle, vector::Site};

/// Further apart, single loads are as fast.
pub(super) const MOST_SPACING: i128 = 4;

impl Lowering<'_> {
    /// Whether no other thread writes between the site's lanes, and all of them are active.
    pub(super) fn may_load_gaps(&self, site: Site<'_>) -> bool {
        let array = &self.scop.arrays[site.instance.statement.accesses[site.position].array];
        let Storage::Memory { base, strides } = &array.storage else { return false };
        // The members of a structure are arrays of their own, with its size as their stride.
        let is_dense = strides.last().and_then(Expr::as_int) == Some(array.element.bytes().into());
        let mut writes =
            self.scop.statements.iter().flat_map(|it| &it.accesses).filter(|it| it.is_write());
        let interleaves = |storage: &Storage| match storage {
            Storage::Memory { base: own, strides: theirs } => {
                own == base || (!is_dense && theirs.last() == strides.last())
            }
            _ => false,
        };
        site.strand.mask.is_none()
            && !(self.in_parallel_loop
                && writes.any(|it| interleaves(&self.scop.arrays[it.array].storage)))
    }
}

/// The first element of each of the vectors that cover the lanes. The last ends with the last lane.
fn starts(spacing: u32, lanes: u32) -> impl Iterator<Item = u32> {
    let last = (lanes - 1) * spacing + 1 - lanes;
    (0..=last.div_ceil(lanes)).map(move |vector| (vector * lanes).min(last))
}

fn advanced(first: &Expr, elements: u32, scalar: Scalar) -> Expr {
    let (index, stride) = (Expr::int(elements.into()), Expr::int(scalar.bytes().into()));
    address(first.clone(), alloc::vec![Subscript { index, stride }])
}

/// The elements `first[0]`, `first[spacing]` and so on.
pub(super) fn load(first: &Expr, spacing: u32, ty: Type) -> Expr {
    let lanes = ty.lanes;
    let vector = |start| advanced(first, start, ty.scalar).load(ty);
    let mut gathered = vector(0);
    for start in starts(spacing, lanes).skip(1) {
        let pick = |lane: u32| match (lane * spacing).checked_sub(start) {
            Some(position) => lanes + position.min(lanes - 1),
            None if start <= lanes => lane * spacing,
            None => lane,
        };
        gathered = shuffle(gathered, vector(start), (0..lanes).map(pick).collect());
    }
    gathered
}

/// Stores the lanes of `value`, which is cheap to repeat, where [`load`] finds them.
pub(super) fn store(first: &Expr, spacing: u32, value: &Expr, out: &mut Block) {
    let Type { scalar, lanes } = value.ty;
    for start in starts(spacing, lanes) {
        let positions = start..start + lanes;
        let picks = positions.clone().map(|position| position / spacing).collect();
        let chosen = positions.map(|position| Expr::truth(position % spacing == 0)).collect();
        let chosen = Expr::new(ExprKind::Gather(chosen), Type { scalar: Scalar::Bool, lanes });
        let place = Place::Masked(advanced(first, start, scalar), chosen);
        out.push(StmtKind::Assign(place, shuffle(value.clone(), value.clone(), picks)).into());
    }
}
