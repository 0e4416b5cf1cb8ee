//! The loops that copy between an array and a buffer.

use alloc::{boxed::Box, vec, vec::Vec};
use core::ops::Range;

use motzkin_ir::{Compare, Expr, Scalar, Stmt, StmtKind, Variable};
use motzkin_presburger::{Aff, Budget, Dim, Map, Set, Space, Tuple};
use motzkin_scop::{Access, AccessKind, ArrayId, Index, Scop, Statement, tree::Annotation};

use super::{
    Planned,
    footprint::{Layout, Prefix},
    plan::{Level, Order, Piece, Plan},
    windows::windows,
};
use crate::scheduler::Row;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    In,
    Out,
    /// Stores only the elements that differ, and so only where the source has stored.
    OutIfChanged,
}

impl Direction {
    /// The source and the target of a copy between an array and its buffer.
    pub(super) fn ends(self, array: Access, buffer: Access) -> (Access, Access) {
        if self == Self::In { (array, buffer) } else { (buffer, array) }
    }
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

        let element = counters(space, first..first + n_subscripts);
        let element = self.layout.shear.apply(&element, -1)?;
        let place = self.layout.place(&piece, &element)?;
        let far = Access { subscripts: element, ..self.access.clone() };
        let near = Access { array: self.buffer, subscripts: place, ..self.access.clone() };
        let (from, to) = direction.ends(far, near);
        let mut statement = copy_statement(name, domain.clone(), from, to, scop);
        if direction == Direction::OutIfChanged {
            store_changes_only(&mut statement, scop);
        }
        piece.set_statement(statement, scop);
        Ok(self.loops(piece, n_subscripts, direction))
    }

    /// The loops of a copy over the buffer's subscripts, with the array's last one innermost.
    fn loops(&self, mut piece: Piece, n_subscripts: usize, direction: Direction) -> Plan {
        let mut positions: Vec<usize> =
            self.layout.subscripts.iter().map(|it| it.position).collect();
        let lanes_position = positions.last().copied();
        positions.sort_by_key(|&position| {
            (position + 1 == n_subscripts, Some(position) == lanes_position)
        });
        let mut levels = Vec::new();
        for &position in &positions {
            levels.push(Level::new(piece.rows.len(), Order::Free));
            piece.rows.push(Row::along(piece.domain.space(), self.prefix.len() + position, 1));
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
                        Direction::Out | Direction::OutIfChanged => {
                            [Annotation::Jam(lanes), single]
                        }
                    };
                }
                [.., along] => along.annotation = vector,
                [] => {}
            }
        }
        Plan::Leaf(Box::new(piece)).under(&levels)
    }
}

/// The given dimensions of a statement, as subscripts.
pub(super) fn counters(space: &Space, dims: Range<usize>) -> Vec<Index> {
    dims.map(|dim| Index::Affine(Aff::var(space.clone(), Dim::Out(dim)))).collect()
}

/// A statement that copies the element of `from` to that of `to`.
pub(super) fn copy_statement(
    name: &str,
    domain: Set,
    from: Access,
    to: Access,
    scop: &mut Scop,
) -> Statement {
    let element = scop.arrays[from.array].element;
    let mut register = |name: &str, ty: Scalar| scop.variables.push(Variable::register(name, ty));
    let from = Access { kind: AccessKind::Read, handle: register("from", element), ..from };
    let to = Access { kind: AccessKind::MustWrite, handle: register("to", element), ..to };
    Statement {
        name: name.into(),
        origin: None,
        counters: (0..domain.n_dims()).map(|_| register("index", Scalar::I64)).collect(),
        domain,
        body: vec![Stmt::set(to.handle, Expr::var(from.handle, element))],
        span: from.span,
        accesses: vec![from, to],
    }
}

fn store_changes_only(copy: &mut Statement, scop: &mut Scop) {
    let element = scop.arrays[copy.accesses[1].array].element;
    let handle = scop.variables.push(Variable::register("old", element));
    copy.accesses.push(Access { kind: AccessKind::Read, handle, ..copy.accesses[1].clone() });
    let differs = Expr::var(copy.accesses[0].handle, element)
        .compare(Compare::Ne, Expr::var(handle, element));
    copy.body = vec![StmtKind::If(differs, core::mem::take(&mut copy.body), Vec::new()).into()];
}
