//! The loops that copy between an array and a buffer.

use alloc::{boxed::Box, rc::Rc, vec::Vec};

use motzkin_presburger::{Aff, Budget, Dim, Map, Tuple};
use motzkin_scop::{Access, ArrayId, Index, Scop, tree::Annotation};

use super::{
    Planned,
    expand::copy_statement,
    footprint::{Layout, Prefix},
    plan::{Level, Order, Piece, Plan},
    profile::{Profile, nominal_trips, windows},
};
use crate::scheduler::Row;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    In,
    Out,
}

pub(super) struct Copier<'a> {
    /// A piece and access that use the array.
    pub model: &'a Piece,
    pub access: &'a Access,
    pub prefix: &'a Prefix,
    pub layout: &'a Layout,
    pub buffer: ArrayId,
    /// The loop whose lanes are the buffer's last subscript.
    pub vector: Option<Level>,
}

impl Copier<'_> {
    /// Each convex part of a panel gets loops of its own, which then need no guards.
    pub(super) fn copies(
        &self,
        elements: &Map,
        direction: Direction,
        scop: &mut Scop,
        budget: &Budget,
    ) -> Planned<Plan> {
        if self.vector.is_none() {
            return self.copy(elements, direction, scop);
        }
        let parts = elements.make_disjoint(budget)?;
        let copies = parts.basic_maps().map(|part| self.copy(&part, direction, scop));
        Ok(Plan::sequence(copies.collect::<Planned<_>>()?))
    }

    /// The statement's dimensions are the prefix and then the element.
    fn copy(&self, elements: &Map, direction: Direction, scop: &mut Scop) -> Planned<Plan> {
        let name = if direction == Direction::In { "copy_in" } else { "copy_out" };
        let (first, n_subscripts) = (self.prefix.len(), elements.space().n_out());
        let domain =
            elements.wrap().flatten().with_tuple(Tuple::named(name, first + n_subscripts))?;
        let space = domain.space();
        let mut piece = Piece {
            rows: self.prefix.rows(space),
            windows: windows(&domain),
            domain: domain.clone(),
            ..self.model.clone()
        };

        let element: Vec<Index> = (0..n_subscripts)
            .map(|i| Index::Affine(Aff::var(space.clone(), Dim::Out(first + i))))
            .collect();
        let element = self.layout.shear.apply(&element, -1)?;
        let place = self.layout.place(&piece, &element)?;
        let far = Access { subscripts: element, ..self.access.clone() };
        let near = Access { array: self.buffer, subscripts: place, ..self.access.clone() };
        let (from, to) = if direction == Direction::In { (far, near) } else { (near, far) };
        let statement = copy_statement(name, domain.clone(), from, to, scop);
        piece.profile = Rc::new(Profile::of(&statement, scop, nominal_trips(scop)));
        piece.statement = Rc::new(statement);

        let mut positions: Vec<usize> =
            self.layout.subscripts.iter().map(|it| it.position).collect();
        let lanes_position = positions.last().copied();
        positions.sort_by_key(|&position| {
            (position + 1 == n_subscripts, Some(position) == lanes_position)
        });
        let mut levels = Vec::new();
        for &position in &positions {
            levels.push(Level::new(piece.rows.len(), Order::Free));
            piece.rows.push(Row::along(space, first + position, 1));
        }
        // Vectors run along what is written; what is read comes in square blocks.
        if let Some(vector @ Annotation::Vector { lanes, .. }) =
            self.vector.map(|level| level.annotation)
        {
            let single = Annotation::Vector { lanes, copies: 1 };
            match levels.as_mut_slice() {
                [.., across, along] if positions.last().copied() != lanes_position => {
                    [across.annotation, along.annotation] = match direction {
                        Direction::In => [single, Annotation::Jam(lanes)],
                        Direction::Out => [Annotation::Jam(lanes), single],
                    };
                }
                [.., along] => along.annotation = vector,
                [] => {}
            }
        }
        Ok(Plan::Leaf(Box::new(piece)).under(&levels))
    }
}
