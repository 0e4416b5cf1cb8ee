//! Plans: loop trees that are cheap to build, copy and reorder while searching.
//!
//! A loop does not hold its function. It names a position in the list of rows that each piece below
//! it carries, so that permuting, tiling or sinking loops never touches the pieces.

use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};

use motzkin_presburger::{Aff, Result, Set};
use motzkin_scop::{Access, ArrayId, Scop, Statement, StatementId, tree::Annotation};

use super::{
    Planned,
    footprint::Prefix,
    profile::{Profile, nominal_trips},
    windows::Window,
};
use crate::scheduler::Row;

/// Some of the instances of a statement.
#[derive(Clone)]
pub(super) struct Piece {
    /// The statement of the model that is being planned.
    pub id: StatementId,
    pub statement: Rc<Statement>,
    pub profile: Rc<Profile>,
    /// On the statement's tuple.
    pub domain: Set,
    /// The functions of the loops around it, in the order in which they were found.
    pub rows: Vec<Row>,
    pub windows: Vec<Window>,
    /// The share that it has of the instances that its loops would have at nominal sizes.
    pub share: f64,
    /// The temporaries whose values are used up in the iteration that makes them.
    pub fleeting: Vec<ArrayId>,
}

/// Part of a piece's space, and perhaps a window that holds in it.
pub(super) type Region = (Set, Option<Window>);

#[derive(Clone)]
pub(super) enum Plan {
    Leaf(Box<Piece>),
    Sequence(Vec<Plan>),
    Loop(Level, Box<Plan>),
    /// The scope of the private arrays with this label.
    Mark(String, Box<Plan>),
}

/// One loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Level {
    /// The position of its function in each piece's rows.
    pub row: usize,
    /// The loop scans `⌊function / tile⌋`.
    pub tile: i64,
    /// The row and size of other tiles, whose number is added to make a wavefront of tiles. The
    /// next loop scans those tiles.
    pub front: Option<(usize, i64)>,
    pub order: Order,
    pub annotation: Annotation,
}

/// How a loop's iterations depend on each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Not at all.
    Free,
    /// Only across iterations of the loop inside, so that jammed iterations overlap.
    Staggered,
    /// Only through accumulators whose updates may be regrouped.
    Reducing,
    Chained,
}

impl Piece {
    /// Puts another statement in place of the piece's own, and profiles it.
    pub(super) fn set_statement(&mut self, statement: Statement, scop: &Scop) {
        self.profile = Rc::new(Profile::of(&statement, scop, nominal_trips(scop)));
        self.statement = Rc::new(statement);
    }

    /// The regions for [`Group::split`](super::group::Group::split) that leave the piece whole.
    pub(super) fn unsplit(&self) -> Vec<Region> {
        alloc::vec![(Set::universe(self.domain.space().clone()), None)]
    }

    /// The elements that an access of the piece touches, on a tuple without a name.
    pub(super) fn elements(&self, access: &Access) -> Result<Set> {
        Ok(Prefix::of(&[]).footprint(self, access)?.range())
    }
}

impl Level {
    pub(super) fn new(row: usize, order: Order) -> Self {
        Self { row, tile: 1, front: None, order, annotation: Annotation::Sequential }
    }

    pub(super) fn tiled(self, tile: i64) -> Self {
        Self { tile, annotation: Annotation::Sequential, ..self }
    }

    pub(super) fn annotated(self, annotation: Annotation) -> Self {
        Self { annotation, ..self }
    }

    /// The loop with `copies` iterations in lockstep.
    pub(super) fn jammed(self, copies: u32) -> Self {
        if copies > 1 { self.annotated(Annotation::Jam(copies)) } else { self }
    }

    pub(super) fn is_tile(&self) -> bool {
        self.tile > 1
    }

    pub(super) fn is_vector(&self) -> bool {
        matches!(self.annotation, Annotation::Vector { .. })
    }

    /// The annotation that tells the checker and lowering of its accumulators too.
    pub(super) fn emitted_annotation(&self) -> Annotation {
        match (self.order, self.annotation) {
            (Order::Reducing, Annotation::Vector { lanes, copies }) => {
                Annotation::ReducingVector { lanes, copies }
            }
            (Order::Reducing, Annotation::Parallel) => Annotation::ReducingParallel,
            (_, annotation) => annotation,
        }
    }

    /// How many iterations run in lockstep.
    pub(super) fn block(&self) -> u32 {
        match self.annotation {
            Annotation::Vector { lanes, copies } => lanes * copies,
            Annotation::Jam(copies) => copies,
            _ => 1,
        }
    }

    /// The value of the loop's counter for each instance of `piece`.
    pub(super) fn function(&self, piece: &Piece) -> Aff {
        let tiles = |row: usize, size: i64| {
            let function = piece.rows[row].to_aff(piece.domain.space());
            if size > 1 { function.floor_div(size) } else { function }
        };
        let own = tiles(self.row, self.tile);
        match self.front {
            Some((row, size)) => own.add(&tiles(row, size)).expect("both are on the piece's space"),
            None => own,
        }
    }
}

impl Plan {
    pub(super) fn sequence(parts: Vec<Self>) -> Self {
        let flat: Vec<Self> = parts.into_iter().flat_map(Self::into_parts).collect();
        match <[Self; 1]>::try_from(flat) {
            Ok([only]) => only,
            Err(flat) => Self::Sequence(flat),
        }
    }

    /// The plans that run one after the other.
    pub(super) fn into_parts(self) -> Vec<Self> {
        match self {
            Self::Sequence(parts) => parts,
            only => alloc::vec![only],
        }
    }

    /// The plan inside the given loops, outermost first.
    pub(super) fn under(self, levels: &[Level]) -> Self {
        levels.iter().rev().fold(self, |body, level| Self::Loop(*level, Box::new(body)))
    }

    pub(super) fn children(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => &[],
            Self::Sequence(parts) => parts,
            Self::Loop(_, body) | Self::Mark(_, body) => core::slice::from_ref(body),
        }
    }

    pub(super) fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Leaf(_) => &mut [],
            Self::Sequence(parts) => parts,
            Self::Loop(_, body) | Self::Mark(_, body) => core::slice::from_mut(body),
        }
    }

    pub(super) fn level(&self) -> Option<Level> {
        if let Self::Loop(level, _) = self { Some(*level) } else { None }
    }

    /// Shows `see` each piece, in order, with the loops around it; `path` holds those outside.
    pub(super) fn visit<'a>(
        &'a self,
        path: &mut Vec<Level>,
        see: &mut impl FnMut(&'a Piece, &[Level]),
    ) {
        if let Self::Leaf(piece) = self {
            return see(piece, path);
        }
        let depth = path.len();
        path.extend(self.level());
        self.children().iter().for_each(|child| child.visit(path, see));
        path.truncate(depth);
    }

    pub(super) fn pieces(&self) -> Vec<&Piece> {
        let mut pieces = Vec::new();
        self.visit(&mut Vec::new(), &mut |piece, _| pieces.push(piece));
        pieces
    }

    pub(super) fn pieces_mut(&mut self) -> Vec<&mut Piece> {
        match self {
            Self::Leaf(piece) => alloc::vec![piece],
            other => other.children_mut().iter_mut().flat_map(Self::pieces_mut).collect(),
        }
    }

    pub(super) fn has_loop(&self) -> bool {
        self.level().is_some() || self.children().iter().any(Self::has_loop)
    }

    /// Puts in place of each piece the pieces that `replace` makes of it.
    pub(super) fn replace_leaves(
        &mut self,
        replace: &mut impl FnMut(Piece) -> Planned<Vec<Piece>>,
    ) -> Planned<()> {
        if let Self::Leaf(piece) = self {
            let pieces = replace((**piece).clone())?;
            *self = Self::sequence(pieces.into_iter().map(|it| Self::Leaf(Box::new(it))).collect());
            return Ok(());
        }
        self.children_mut().iter_mut().try_for_each(|child| child.replace_leaves(replace))
    }

    /// Replaces the plan by a function of itself.
    pub(super) fn wrap(&mut self, around: impl FnOnce(Self) -> Self) {
        *self = around(core::mem::replace(self, Self::Sequence(Vec::new())));
    }
}
