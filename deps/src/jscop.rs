//! Dependences of JSCoP files, and the check of a model that such a file has edited.

use alloc::vec::Vec;

use motzkin_presburger::{Aff, Budget, Dim, Int, Map, PwAff, Result, Set, UnionMap};
use motzkin_scop::jscop::{Edit, Jscop};
use motzkin_scop::tree::{Node, Timeline};
use motzkin_scop::{Access, Schedule, Scop, Storage};

use crate::reference::{array_space, has_same_form, touched_elements, within_extent};
use crate::violation::forbid;
use crate::{
    AccessInfo, DependenceKind, Dependences, Fault, Order, Reference, Violation, check,
    check_schedule,
};

/// The value-based dependences of each kind among the instances of `file`, in the order `schedule`.
///
/// A file does not say which writes are certain. Those that name one element are taken to be. That
/// never admits a wrong schedule: the three kinds together order all conflicting accesses anyway.
pub fn jscop_dependences<'b>(
    file: &Jscop,
    schedule: &Schedule,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<[(DependenceKind, UnionMap); 3]> {
    Budget::with(budget, |budget| {
        // Dataflow is much harder in a tiled order. But a total order whose dependences the schedule
        // keeps has all conflicting accesses in the same order, and so has the same dependences.
        let timeline = Timeline::of_tree(schedule, budget)?;
        if let Some(untiled) = untiled(schedule)?
            && untiled.is_injective(budget)?
        {
            let kinds = in_order(file, &Order::Map(untiled), budget)?;
            if kinds.iter().all(|(_, pairs)| check_schedule(&timeline, pairs, budget).is_ok()) {
                return Ok(kinds);
            }
        }
        in_order(file, &Order::Tree(schedule.clone()), budget)
    })
}

/// The times of a schedule of one band without the terms that round, if it has such terms.
fn untiled(schedule: &Schedule) -> Result<Option<UnionMap>> {
    let Node::Band(band, child) = &schedule.root else { return Ok(None) };
    let (mut times, mut is_tiled) = (UnionMap::from_domain(&schedule.domain), false);
    for member in &band.members {
        let mut values = UnionMap::default();
        for (domain, value) in member.function.iter().flat_map(PwAff::pieces) {
            is_tiled |= value.n_divs() > 0;
            let space = value.domain_space();
            let coefficients: Vec<Int> = space.dims().map(|dim| value.coefficient(dim)).collect();
            let linear = Aff::from_coefficients(space, &coefficients, value.constant_term());
            values.insert(Map::from(linear).intersect_domain(domain)?);
        }
        times = times.flat_range_product(&values)?;
    }
    Ok((is_tiled && matches!(**child, Node::Leaf)).then_some(times))
}

fn in_order(
    file: &Jscop,
    order: &Order,
    budget: &Budget,
) -> Result<[(DependenceKind, UnionMap); 3]> {
    let [mut reads, mut must_writes, mut may_writes] = [(); 3].map(|()| UnionMap::default());
    for statement in &file.statements {
        for access in &statement.accesses {
            let relation = access.relation.intersect_domain(&statement.domain)?;
            let group = match access.is_write {
                false => &mut reads,
                true if relation.is_single_valued(budget)? => &mut must_writes,
                true => &mut may_writes,
            };
            group.insert(relation);
        }
    }
    let (writes, none) = (must_writes.union(&may_writes)?, UnionMap::default());
    let pairs = |accesses: [&UnionMap; 4]| {
        let [sink, must_source, may_source, kill] = accesses.map(Clone::clone);
        let problem = AccessInfo { sink, must_source, may_source, kill, order: order.clone() };
        problem.compute_flow(budget)?.may_dependence.range_factor_domain().coalesce(budget)
    };
    Ok([
        (DependenceKind::Raw, pairs([&reads, &must_writes, &may_writes, &none])?),
        (DependenceKind::War, pairs([&writes, &none, &reads, &must_writes])?),
        (DependenceKind::Waw, pairs([&writes, &must_writes, &may_writes, &none])?),
    ])
}

/// The edited model in its new order, once it is confirmed that
///
/// - each changed access stays inside its array, and reads no scratch memory before it is written;
/// - the new order keeps the dataflow that the changed accesses have in the old order.
///
/// The changed accesses may compute other results than `original`; [`check`] tells whether they do.
pub fn check_edit<'b>(
    original: &Scop,
    edit: &Edit,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Scop, Violation> {
    Budget::with(budget, |budget| {
        let Edit { scop, schedule } = edit;
        for reference in Reference::all(scop) {
            let (old, new) = (reference.of(original), reference.of(scop));
            if old.array != new.array || !has_same_form(old, new) {
                let outside = permitted(original, scop, new, budget)?.complement(budget)?;
                let stray = reference.relation(scop)?.intersect_range(&outside)?;
                forbid(Fault::OutOfBounds, &stray, &scop.context, budget)?;
            }
        }
        let dependences = Dependences::of(scop, budget)?;
        for (read, instances) in &dependences.live_in {
            if read.of(scop).array >= original.arrays.len_idx() {
                let unwritten = read.relation(scop)?.intersect_domain(instances)?;
                forbid(Fault::Undefined, &unwritten, &scop.context, budget)?;
            }
        }
        let reordered = Scop { schedule: schedule.clone(), ..scop.clone() };
        check(scop, &dependences, &reordered, budget)?;
        Ok(reordered)
    })
}

/// The elements that a changed access of `scop` may touch.
///
/// The size of the program's own arrays is not known. But an element exists, and the run-time check
/// covers it, if it lies between elements that `original` surely touches, both in memory and in
/// each subscript. Only an array that `original` writes may be written.
fn permitted(original: &Scop, scop: &Scop, access: &Access, budget: &Budget) -> Result<Set> {
    let space = array_space(scop, access.array);
    let mut elements = Set::universe(space.clone());
    match &scop.arrays[access.array].storage {
        Storage::Register { .. } => {}
        Storage::Temporary { extents, .. } => {
            for (dim, extent) in extents.iter().enumerate() {
                elements = elements.intersect(&within_extent(&space, dim, extent)?)?;
            }
        }
        Storage::Memory { .. } => {
            let touched = touched_elements(original, access.array, &|statement, position| {
                let old = &statement.accesses[position];
                old.is_certain() && (old.is_write() || !access.is_write())
            })?;
            let pairs = Map::universe(space.map_from_set());
            let by_subscript =
                (1..space.n_out()).map(|dim| pairs.order_le(Dim::In(dim), Dim::Out(dim)));
            let in_one_block = !scop.arrays[access.array].storage.has_table();
            for order in by_subscript.chain(in_one_block.then(|| Map::lex_le(&space))) {
                let between =
                    touched.apply(&order)?.intersect(&touched.apply(&order.reverse())?)?;
                elements = elements.intersect(&between)?.coalesce(budget)?;
            }
        }
    }
    Ok(elements)
}
