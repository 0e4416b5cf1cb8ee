//! Grids stored by antidiagonals, for sweeps that update them in place.
//!
//! Such a sweep has independent points only along `f·i + j = d`. If an outer loop repeats it, then
//! it pays to copy each grid `a[i][j]` to `a'[f·i + j][i]` before that loop and back after it. The
//! sweep is then an ordinary stencil along the rows of the copy.

use alloc::{vec, vec::Vec};

use motzkin_presburger::{Budget, Dim, PwAff, Set, Tuple};
use motzkin_scop::{Access, Array, ArrayId, Index, Scop, Storage, Threshold};

use super::{
    Planned, Stop,
    copies::{Direction, copy_statement, counters},
    emit::emit,
    group::Group,
    plan::{Level, Order, Piece, Plan},
    profile::Touch,
    source::Source,
};
use crate::scheduler::Row;

/// The sweeps that outweigh the copies.
const LEAST_SWEEPS: i64 = 4;
/// The copy's bounding box grows with the square of the height, so that is at most this many widths.
const MOST_ASPECT: i64 = 2;
const MOST_FACTOR: i64 = 4;

/// The model with its first repeated sweep on sheared grids, and the sizes at which that is sound.
pub(super) fn sheared(
    scop: &Scop,
    source: &Source,
    budget: &Budget,
) -> Planned<Option<(Scop, Vec<Threshold>)>> {
    let whole = Group::unrelated(scop);
    let Some((sweep, factor)) = whole.pieces.iter().find_map(|it| Some((it, factor(it)?))) else {
        return Ok(None);
    };
    let mut scop = scop.clone();
    let mut plan = source.plan(&whole, budget)?.into_parts();
    let holds_sweep = |part: &Plan| part.pieces().iter().any(|piece| piece.id == sweep.id);
    let position = plan.iter().position(holds_sweep).ok_or(Stop::Unsupported)?;

    let mut grids: Vec<ArrayId> =
        sweep.profile.touches.iter().filter(|it| is_grid(it)).map(|it| it.array).collect();
    grids.sort_unstable();
    grids.dedup();
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for array in grids {
        let grid = Grid { array, factor, budget };
        let Some((fetch, restore)) = grid.redirect(&mut plan[position], &mut scop)? else {
            return Ok(None);
        };
        before.extend(fetch);
        after.extend(restore);
    }
    plan.splice(position + 1..position + 1, after);
    plan.splice(position..position, before);

    let (domain, n_dims) = (&sweep.domain, sweep.domain.n_dims());
    let span = |dim| domain.dim_max(dim, budget)?.sub(&domain.dim_min(dim, budget)?);
    let spare = span(n_dims - 1)?.scale(MOST_ASPECT).sub(&domain.dim_max(n_dims - 2, budget)?)?;
    let thresholds = vec![
        Threshold { factors: vec![span(0)?.add_constant(1)], least: LEAST_SWEEPS },
        Threshold { factors: vec![spare], least: 1 },
    ];
    Ok(Some((emit(&Plan::sequence(plan), &scop)?, thresholds)))
}

/// Whether the last two subscripts are the last two counters, up to constants.
fn is_grid(touch: &Touch) -> bool {
    let is_counter = |from_end: usize| {
        let slopes = touch.slopes.iter().rev().nth(from_end);
        slopes.is_some_and(|slopes| {
            slopes.iter().rev().enumerate().all(|(k, &slope)| slope == f64::from(k == from_end))
        })
    };
    !touch.placeable && !touch.uneven.contains(&true) && is_counter(0) && is_counter(1)
}

/// The least `f` for which the piece's instances on `f·i + j = d` do not read each other's results,
/// if it is a sweep in place that its outermost loop repeats.
fn factor(piece: &Piece) -> Option<i64> {
    let touches = &piece.profile.touches;
    let write = touches.iter().find(|touch| touch.writes && is_grid(touch))?;
    let is_repeated = write.slopes.iter().all(|slopes| matches!(slopes[..], [0.0, _, _, ..]));
    let offset = |read: &Touch| {
        let mut steps = read.offsets.iter().zip(&write.offsets).map(|(a, b)| (a - b) as i64).rev();
        let (along, across) = (steps.next()?, steps.next()?);
        steps.all(|step| step == 0).then_some((across, along))
    };
    let reads = touches.iter().filter(|it| it.moves_with(write));
    let offsets: Vec<(i64, i64)> = reads.filter_map(offset).collect();
    let is_chained = offsets.iter().any(|&(across, along)| across == 0 && along != 0)
        && offsets.iter().any(|&(across, _)| across != 0);
    let separates = |factor: &i64| {
        offsets.iter().all(|&(across, along)| across == 0 || across * (factor * across + along) > 0)
    };
    (1..=MOST_FACTOR)
        .find(separates)
        .filter(|_| is_repeated && is_chained && piece.profile.lanewise)
}

struct Grid<'a> {
    array: ArrayId,
    factor: i64,
    budget: &'a Budget,
}

impl Grid<'_> {
    /// Makes `nest` use a sheared copy, and returns the loops to run before and after it.
    fn redirect(
        &self,
        nest: &mut Plan,
        scop: &mut Scop,
    ) -> Planned<Option<(Vec<Plan>, Vec<Plan>)>> {
        let copy = scop.arrays.next_idx();
        let (mut touched, mut written, mut model) = (Vec::new(), Vec::new(), None);
        for piece in nest.pieces_mut() {
            let mut statement = (*piece.statement).clone();
            let is_conditional = (0..statement.accesses.len()).any(|i| statement.may_skip_store(i));
            for access in statement.accesses.iter_mut().filter(|it| it.array == self.array) {
                let Some(subscripts) = self.shear(&access.subscripts, 1) else { return Ok(None) };
                if !access.is_certain() || (access.is_write() && is_conditional) {
                    return Ok(None);
                }
                model.get_or_insert_with(|| (piece.clone(), access.clone()));
                (access.array, access.subscripts) = (copy, subscripts);
                let elements = piece.elements(access)?;
                written.extend(access.is_write().then(|| elements.clone()));
                touched.push(elements);
            }
            piece.statement = statement.into();
        }
        let (piece, access) = model.ok_or(Stop::Unsupported)?;
        let (touched, written) = (self.union(touched)?, self.union(written)?);
        let all = touched.as_ref().ok_or(Stop::Unsupported)?;

        let mut extents: Vec<PwAff> = Vec::new();
        for dim in 0..all.n_dims() {
            let least = all.dim_min_val(Dim::Out(dim), self.budget)?.bounded();
            if least.and_then(|least| least.to_i64()).is_none_or(|least| least < 0) {
                return Ok(None);
            }
            extents.push(all.dim_max(dim, self.budget)?.add_constant(1).coalesce(self.budget)?);
        }
        let old = scop.arrays[self.array].clone();
        let storage = Storage::Temporary { extents, private_to: None };
        scop.arrays.push(Array { name: scop.unused_name(&old.name), storage, ..old });

        let mut copies = |elements: Option<Set>, direction| -> Planned<Vec<Plan>> {
            let Some(elements) = elements else { return Ok(Vec::new()) };
            let parts = elements.make_disjoint(self.budget)?;
            let copy_of = |part| self.copy(&piece, &access, copy, Set::from(part), direction, scop);
            parts.basic_sets().map(copy_of).collect()
        };
        Ok(Some((copies(touched, Direction::In)?, copies(written, Direction::Out)?)))
    }

    fn union(&self, parts: Vec<Set>) -> Planned<Option<Set>> {
        let mut parts = parts.into_iter();
        let Some(first) = parts.next() else { return Ok(None) };
        Ok(Some(parts.try_fold(first, |all, part| all.union(&part))?.coalesce(self.budget)?))
    }

    /// The subscripts in the copy if `sign` is 1, and back in the array if it is -1.
    fn shear(&self, subscripts: &[Index], sign: i64) -> Option<Vec<Index>> {
        let [outer @ .., Index::Affine(a), Index::Affine(b)] = subscripts else { return None };
        let last = match sign {
            1 => [b.add(&a.scale(self.factor)).ok()?, a.clone()],
            _ => [b.clone(), a.sub(&b.scale(self.factor)).ok()?],
        };
        Some([outer, &last.map(Index::Affine)].concat())
    }

    /// The loops that move the given elements of the copy.
    fn copy(
        &self,
        piece: &Piece,
        access: &Access,
        copy: ArrayId,
        elements: Set,
        direction: Direction,
        scop: &mut Scop,
    ) -> Planned<Plan> {
        let name = if direction == Direction::In { "shear" } else { "unshear" };
        let n_dims = elements.n_dims();
        let domain = elements.with_tuple(Tuple::named(name, n_dims))?;
        let space = domain.space();
        let near = Access { array: copy, subscripts: counters(space, 0..n_dims), ..access.clone() };
        let subscripts = self.shear(&near.subscripts, -1).ok_or(Stop::Unsupported)?;
        let far = Access { subscripts, ..access.clone() };
        let (from, to) = direction.ends(far, near);
        let statement = copy_statement(name, domain.clone(), from, to, scop).into();
        let rows = (0..n_dims).map(|dim| Row::along(space, dim, 1)).collect();
        let levels: Vec<Level> = (0..n_dims).map(|row| Level::new(row, Order::Free)).collect();
        let piece = Piece { statement, rows, domain: domain.clone(), ..piece.clone() };
        Ok(Plan::Leaf(piece.into()).under(&levels))
    }
}
