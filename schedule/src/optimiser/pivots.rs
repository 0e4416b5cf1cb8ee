//! Copies of pivot rows and columns that later steps overwrite.
//!
//! Step `k` of an elimination in place reads `a[i][k]` and `a[k][j]` everywhere. If later steps
//! change those elements, no two steps can overlap. Once each step reads copies of its own, steps
//! can be blocked like those of a factorisation. A step may itself change its pivots, so readers
//! before and after that write get a copy each.

use alloc::{rc::Rc, vec::Vec};

use motzkin_deps::{DependenceKind, Dependences, Reference};
use motzkin_presburger::{Budget, Map, Set};
use motzkin_scop::{Access, Array, Scop, Storage};

use super::{
    Planned,
    copies::{copy_statement, counters},
    emit::emit,
    expand::{crosses, is_affine},
    group::{Group, agreeing},
    plan::Piece,
    source::Source,
};
use crate::scheduler::Row;

/// Each read may double the number of statements.
const MOST_READS: usize = 3;

/// A read of a pivot.
struct Pivot {
    read: Reference,
    /// The depth of the loop over steps.
    depth: usize,
    /// The subscript that is the step's number.
    position: usize,
    /// The instances that read what their own step has written.
    late: Set,
}

/// The model with copies of its pivots, if it has any that are overwritten.
pub(super) fn copied(
    scop: &Scop,
    source: &Source,
    dependences: &Dependences,
    budget: &Budget,
) -> Planned<Option<Scop>> {
    let whole = Group::unrelated(scop);
    let mut pivots = Vec::new();
    // The first reader is then the least.
    let ascends = |piece: &&Piece| {
        source.place(piece.id).loops.iter().all(|(_, row)| row.dims.iter().all(|&c| c >= 0))
    };
    for piece in whole.pieces.iter().filter(ascends) {
        for access in 0..piece.statement.accesses.len() {
            pivots.extend(Pivot::of(piece, access, scop, dependences, budget)?);
        }
    }
    if pivots.is_empty() || pivots.len() > MOST_READS {
        return Ok(None);
    }

    let mut plan = source.plan(&whole, budget)?;
    for pivot in &pivots {
        source.split_body(&mut plan, pivot.read.statement, &pivot.late, budget)?;
    }
    let mut scop = scop.clone();
    plan.replace_leaves(&mut |mut piece| {
        let id = piece.id;
        let own = pivots.iter().filter(|pivot| pivot.read.statement == id);
        let copies = own.map(|pivot| pivot.copy_for(&mut piece, &mut scop, budget));
        let mut pieces = copies.collect::<Planned<Vec<_>>>()?;
        pieces.push(piece);
        Ok(pieces)
    })?;
    Ok(Some(emit(&plan, &scop)?))
}

impl Pivot {
    fn of(
        piece: &Piece,
        access: usize,
        scop: &Scop,
        dependences: &Dependences,
        budget: &Budget,
    ) -> Planned<Option<Self>> {
        let (read, touch) = (&piece.statement.accesses[access], &piece.profile.touches[access]);
        let is_twin = |it: &Access| it.is_same_element(read) && (it.is_write() || it.is_certain());
        let is_first = piece.statement.accesses.iter().position(is_twin) == Some(access)
            && !piece.statement.accesses.iter().any(|it| it.is_write() && is_twin(it));
        if !is_first || touch.placeable || !read.is_certain() || !is_affine(read.array, scop) {
            return Ok(None);
        }
        let moves = |dim: usize| touch.slopes.iter().any(|slopes| slopes[dim] != 0.0);
        let reuse = (0..piece.domain.n_dims()).rfind(|&dim| !moves(dim));
        let step = |position: usize| {
            let row = Row::of_index(&read.subscripts[position]).filter(|row| !row.is_skewed())?;
            Some((row.first_dim()?, position))
        };
        let first = (0..read.subscripts.len()).filter_map(step).min();
        let Some((depth, position)) =
            first.filter(|it| Some(it.0) < reuse && read.subscripts.len() > 1)
        else {
            return Ok(None);
        };

        let reference = Reference { statement: piece.id, access };
        let (mut is_overwritten, mut late) = (false, Set::empty(piece.domain.space().clone()));
        let is_deep = |it: &Map| it.space().n_in().min(it.space().n_out()) > depth;
        for dependence in dependences.list.iter().filter(|it| is_deep(&it.relation)) {
            let in_step = |n_loops| agreeing(dependence.relation.clone(), 0..n_loops);
            if dependence.kind == DependenceKind::War && dependence.source == reference {
                is_overwritten = is_overwritten || crosses(&in_step(depth), depth, budget)?;
            } else if dependence.kind == DependenceKind::Raw && dependence.sink == reference {
                let flow = in_step(depth + 1).remove_empty_disjuncts(budget)?;
                if flow.is_obviously_empty() {
                    continue;
                }
                // One copy serves all late readers only if the step writes each element once.
                let elements = dependence.source.relation(scop)?;
                let rewrites = elements.apply_range(&elements.reverse())?;
                let writes_once = agreeing(rewrites, 0..depth + 1).is_single_valued(budget)?;
                if !writes_once || !late.is_obviously_empty() {
                    return Ok(None);
                }
                late = flow.range();
            }
        }
        let late = late.coalesce(budget)?;
        Ok(is_overwritten.then_some(Self { read: reference, depth, position, late }))
    }

    /// Makes the piece read a new temporary, and returns the piece that fills each element of that
    /// just before its first reader.
    fn copy_for(&self, piece: &mut Piece, scop: &mut Scop, budget: &Budget) -> Planned<Piece> {
        let old = piece.statement.accesses[self.read.access].clone();
        let mut subscripts = old.subscripts.clone();
        subscripts.remove(self.position);
        subscripts.splice(..0, counters(piece.domain.space(), 0..self.depth + 1));

        let array = scop.arrays.push(Array {
            name: scop.unused_name("pivot"),
            element: scop.arrays[old.array].element,
            n_dims: subscripts.len(),
            storage: Storage::Temporary { extents: Vec::new(), private_to: None },
        });
        let new = Access { array, subscripts, ..old.clone() };
        let readers = scop.relation(&piece.statement, &new)?.intersect_domain(&piece.domain)?;
        let domain = readers.reverse().lexmin(budget)?.range().coalesce(budget)?;
        for twin in Rc::make_mut(&mut piece.statement)
            .accesses
            .iter_mut()
            .filter(|it| it.is_same_element(&old))
        {
            (twin.array, twin.subscripts) = (array, new.subscripts.clone());
        }
        let statement = Rc::new(copy_statement("copy_pivot", domain.clone(), old, new, scop));
        Ok(Piece { statement, domain, ..piece.clone() })
    }
}
