//! The order of the source's loops, which is a legal plan for any of its instances.

use alloc::{boxed::Box, vec::Vec};

use motzkin_presburger::{Budget, Set};
use motzkin_scop::{Scop, StatementId, tree::Node};

use super::{
    Planned, Stop,
    group::Group,
    plan::{Level, Order, Piece, Plan},
};
use crate::scheduler::Row;

/// Where each statement stands in the source.
pub(super) struct Source(Vec<Place>);

#[derive(Clone, Default)]
pub(super) struct Place {
    /// The position of its leaf in the text.
    pub position: usize,
    /// The loops around it, outermost first: a number for each loop, and its function.
    pub loops: Vec<(usize, Row)>,
}

impl Source {
    pub(super) fn of(scop: &Scop) -> Planned<Self> {
        let mut source = Self(alloc::vec![Place::default(); scop.statements.len()]);
        let all: Vec<_> = scop.statements.indices().collect();
        source.read(&scop.schedule.root, &all, scop, &mut 0)?;
        Ok(source)
    }

    fn read(
        &mut self,
        node: &Node,
        here: &[StatementId],
        scop: &Scop,
        next: &mut usize,
    ) -> Planned<()> {
        match node {
            Node::Leaf => {
                for id in here {
                    *next += 1;
                    self.0[id.index()].position = *next;
                }
            }
            Node::Band(band, child) => {
                for member in &band.members {
                    *next += 1;
                    for &id in here {
                        let tuple = scop.statements[id].domain.tuple().ok_or(Stop::Unsupported)?;
                        let function =
                            member.function.on_tuple(tuple).and_then(|it| it.single_value());
                        let row = function.and_then(Row::of).ok_or(Stop::Unsupported)?;
                        self.0[id.index()].loops.push((*next, row));
                    }
                }
                self.read(child, here, scop, next)?;
            }
            Node::Sequence(children) => {
                for (filter, child) in children {
                    let passes = |id: &StatementId| {
                        filter.get(scop.statements[*id].domain.space()).is_some()
                    };
                    self.read(
                        child,
                        &here.iter().copied().filter(passes).collect::<Vec<_>>(),
                        scop,
                        next,
                    )?;
                }
            }
            _ => return Err(Stop::Unsupported),
        }
        Ok(())
    }

    pub(super) fn place(&self, id: StatementId) -> &Place {
        &self.0[id.index()]
    }

    /// The number of loops that are around all the given statements.
    pub(super) fn common_depth(&self, ids: impl IntoIterator<Item = StatementId>) -> usize {
        let mut places = ids.into_iter().map(|id| &self.place(id).loops);
        let Some(first) = places.next() else { return 0 };
        let shared = |other: &Vec<(usize, Row)>| {
            first.iter().zip(other).take_while(|(a, b)| a.0 == b.0).count()
        };
        places.map(shared).fold(first.len(), usize::min)
    }

    /// Whether the two statements have the same loops around them.
    pub(super) fn is_same_body(&self, a: StatementId, b: StatementId) -> bool {
        let loops = |id| self.place(id).loops.iter().map(|(number, _)| number);
        loops(a).eq(loops(b))
    }

    /// Splits each piece in the loop body of statement `id` into its part in `region` and convex parts
    /// outside. All are split alike, so that the scalars between them can stay in registers.
    pub(super) fn split_body(
        &self,
        plan: &mut Plan,
        id: StatementId,
        region: &Set,
        budget: &Budget,
    ) -> Planned<()> {
        plan.replace_leaves(&mut |piece| {
            if !self.is_same_body(piece.id, id) {
                return Ok(alloc::vec![piece]);
            }
            let region = region.with_space(piece.domain.space().clone())?;
            let mut parts = Vec::new();
            for side in [piece.domain.subtract(&region, budget)?, piece.domain.intersect(&region)?]
            {
                let side =
                    side.remove_empty_disjuncts(budget)?.coalesce(budget)?.make_disjoint(budget)?;
                parts.extend(
                    side.basic_sets().map(|it| Piece { domain: it.into(), ..piece.clone() }),
                );
            }
            Ok(parts)
        })
    }

    /// The group's instances in the source's order.
    pub(super) fn plan(&self, group: &Group, budget: &Budget) -> Planned<Plan> {
        self.plan_from(0, group, budget)
    }

    fn plan_from(&self, depth: usize, group: &Group, budget: &Budget) -> Planned<Plan> {
        let mut parts = Vec::new();
        for (mut inner, row) in self.parts(group, depth) {
            let Some(row) = row else {
                parts.push(Plan::Leaf(Box::new(inner.pieces.remove(0))));
                continue;
            };
            let order = if inner.carries(row, budget)? { Order::Chained } else { Order::Free };
            let level = Level::new(row, order);
            inner.enter(level, budget)?;
            parts.push(self.plan_from(depth + 1, &inner, budget)?.under(&[level]));
        }
        Ok(Plan::sequence(parts))
    }

    /// The pieces in each of the source's loops at `depth`, with the loop's row, and each of the
    /// others alone, in the order of the text.
    pub(super) fn parts(&self, group: &Group, depth: usize) -> Vec<(Group, Option<usize>)> {
        let place = |i: usize| self.place(group.pieces[i].id);
        let loop_of = |i: usize| place(i).loops.get(depth).map(|(number, _)| *number);
        let mut order: Vec<usize> = (0..group.pieces.len()).collect();
        order.sort_by_key(|&i| place(i).position);
        let part = |members: &[usize]| {
            let mut inner = group.part(members);
            let row = loop_of(members[0])
                .map(|_| inner.add_row(|_, piece| self.place(piece.id).loops[depth].1.clone()));
            (inner, row)
        };
        order
            .chunk_by(|&a, &b| loop_of(a).is_some() && loop_of(a) == loop_of(b))
            .map(part)
            .collect()
    }
}
