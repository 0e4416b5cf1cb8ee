//! Fragments, and the places in the text where a run of them can be left and joined again.

use motzkin_ir::{Block, Expr, Fragment, Span, Stmt, StmtKind, VarId};

use super::{control::Piece, lifter::Lifter};
use crate::{
    flow::{Direction, NodeId, Position},
    text::{BlockId, InstructionId, LocalId},
};

/// A place that control passes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Point {
    Before(InstructionId),
    /// The only edge between two blocks.
    Edge(BlockId, BlockId),
}

/// Where control goes after a nest.
#[derive(Clone)]
pub(crate) enum Exit {
    At(Point),
    /// Into a block that other edges may lead to, with a value for each of its phis.
    Join(BlockId, Vec<Expr>),
}

/// The place of a nest.
pub(crate) struct Site {
    pub span: Span,
    pub entry: Point,
    /// `None` if control may go on to one of several blocks.
    pub exit: Option<Exit>,
    /// The positions of its instructions.
    pub extent: std::ops::Range<Position>,
    /// The values of its chain that are needed after it, where the loop program has them.
    pub live: Vec<(LocalId, Option<Expr>)>,
}

impl Site {
    /// The expressions that the writer evaluates after the nest.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let joined = match &self.exit {
            Some(Exit::Join(_, values)) => &values[..],
            _ => &[],
        };
        self.live.iter().filter_map(|it| it.1.as_ref()).chain(joined)
    }
}

impl Lifter<'_> {
    /// The place of a node that has just been lifted, with its arms and merges.
    pub(super) fn site(
        &mut self,
        id: NodeId,
        entry: Point,
        start: Position,
        n_defined: usize,
    ) -> Site {
        let (body, node) = (self.body, &self.flow.tree.nodes[id]);
        let (block, end) = (&body.blocks[node.block], self.flow.positions.ends[id]);
        let exit = node.exit.and_then(|to| self.exit(to, end));
        let first = if node.repeats.is_some() { block.first } else { block.terminator };
        let [first, last] = [first, block.terminator].map(|id| body.instructions[id].text);
        let span = Span { end: last.end, ..first.span() };
        Site { span, entry, exit, extent: start..end, live: self.live_at(end, n_defined) }
    }

    /// The way into a block from a node that ends at `end`.
    fn exit(&self, to: BlockId, end: Position) -> Option<Exit> {
        let graph = &self.flow.graph;
        let is_back = graph.headed_by(to).is_some() && self.flow.positions.starts[to] < end;
        let direction = if is_back { Direction::Back } else { Direction::Forward };
        let registers = self.arrivals.get(&(to, direction))?.registers.as_ref();
        Some(match *graph.blocks[to].sources(direction) {
            [from] => Exit::At(Point::Edge(from, to)),
            _ => Exit::Join(to, registers?.iter().map(|it| self.plain(*it)).collect()),
        })
    }

    /// One fragment of the pieces of a node.
    pub(super) fn nest(&mut self, pieces: Vec<Piece>, site: Site) -> Piece {
        let (body, span) = (pieces.into_iter().filter_map(Piece::into_stmt).collect(), site.span);
        Piece::Nest(self.fragment(body, Some(site), span))
    }

    /// One fragment of the pieces of an instruction that is a loop or a call.
    pub(super) fn lone_nest(
        &mut self,
        id: InstructionId,
        pieces: Vec<Piece>,
        n_defined: usize,
    ) -> Piece {
        let (exit, end) = (Some(Exit::At(Point::Before(id + 1))), self.position + 1);
        let site = Site {
            span: self.span,
            entry: Point::Before(id),
            exit,
            extent: self.position..end,
            live: self.live_at(end, n_defined),
        };
        self.nest(pieces, site)
    }

    /// The statements of a chain. Those between two nests become a fragment, which joins them.
    pub(super) fn assemble(&mut self, pieces: Vec<Piece>) -> Block {
        let (mut block, mut gap) = (Block::new(), None);
        for piece in pieces {
            if let (Piece::Nest(_), Some(start)) =
                (&piece, gap.filter(|start| *start < block.len()))
            {
                let between = block.split_off(start);
                let span = between[0].span;
                block.push(self.fragment(between, None, span));
            }
            match piece {
                Piece::Nest(_) => gap = Some(block.len() + 1),
                Piece::Barrier(_) | Piece::Fence(_) => gap = None,
                Piece::Plain(_) | Piece::Test(_) => {}
            }
            block.extend(piece.into_stmt());
        }
        block
    }

    fn fragment(&mut self, body: Block, site: Option<Site>, span: Span) -> Stmt {
        let mut exports: Vec<VarId> = Vec::new();
        if let Some(site) = &site {
            site.exprs().for_each(|expr| expr.visit_vars(&mut |var| exports.push(var)));
            exports.extend(&self.stack.read_when_cold);
        }
        let id = self.lifted.sites.push(site);
        let fragment = Fragment { id, joins_previous: true, obstacle: None, exports, body };
        Stmt { kind: StmtKind::Fragment(fragment), span }
    }

    /// Forgets the values from `n_defined` on that are not used at `position` or later, and returns
    /// the others.
    pub(super) fn still_needed(&mut self, position: Position, n_defined: usize) -> Vec<LocalId> {
        let mut needed = self.defined.split_off(n_defined);
        needed.retain(|local| self.flow.positions.last_uses[*local] >= position);
        self.defined.extend(&needed);
        needed
    }

    fn live_at(&mut self, position: Position, n_defined: usize) -> Vec<(LocalId, Option<Expr>)> {
        let needed = self.still_needed(position, n_defined).into_iter();
        needed.map(|local| (local, self.values[local].map(|term| self.plain(term)))).collect()
    }
}
