//! Pieces that still have to be ordered among themselves, with the dependences between them.

use alloc::{rc::Rc, vec::Vec};

use motzkin_deps::{Dependence, DependenceKind, Dependences};
use motzkin_presburger::{Budget, Constraint, Dim, Map, Result, Set};
use motzkin_scop::{Access, ArrayId, Scop, Statement, Storage};

use super::{
    Options,
    plan::{Level, Order, Piece, Region},
    profile::{Profile, nominal_trips},
    regroup::is_between_updates,
    source::Source,
    windows::windows,
};
use crate::scheduler::{Row, components::strong_components};

#[derive(Clone, Default)]
pub(super) struct Group {
    pub pieces: Vec<Piece>,
    /// The dependences that the loops of `path` have not ordered. Some that a tile loop has ordered
    /// may remain.
    pub edges: Vec<Edge>,
    /// The loops around the group.
    pub path: Vec<Level>,
}

#[derive(Clone)]
pub(super) struct Edge {
    pub source: usize,
    pub sink: usize,
    /// Not empty.
    pub relation: Map,
    /// The arrays through which a value flows along it.
    pub flows: Vec<ArrayId>,
    /// A tie is no dependence but the reverse of one. With both, the two ends get the same loops
    /// for as long as the producer has any, so that the value between them stays in a register.
    pub is_tie: bool,
    /// Whether it only orders updates of an accumulator that may change places.
    pub joins_updates: bool,
}

impl Group {
    /// All of the model's statements, outside any loop.
    pub(super) fn whole(
        scop: &Scop,
        source: &Source,
        dependences: &Dependences,
        options: &Options,
        budget: &Budget,
    ) -> Result<Self> {
        let mut group = Self::unrelated(scop);
        let (mut fleeting, mut lasting) = (Vec::new(), Vec::new());
        for dependence in &dependences.list {
            let (from, to) = (dependence.source.statement, dependence.sink.statement);
            let flows = (dependence.kind == DependenceKind::Raw).then_some(dependence.array);
            group.add_edge(Edge {
                source: from.index(),
                sink: to.index(),
                relation: dependence.relation.clone(),
                flows: Vec::from_iter(flows),
                is_tie: false,
                joins_updates: is_between_updates(dependence, scop, options),
            });

            let is_tied = flows.is_some() && deserves_tie(dependence, scop, source, budget)?;
            if is_tied {
                group.edges.push(Edge::tie(
                    to.index(),
                    from.index(),
                    dependence.relation.reverse(),
                ));
            }
            let space = dependence.relation.space();
            let is_used_up = is_tied && space.n_in() == space.n_out();
            if is_used_up { fleeting.extend(flows) } else { lasting.extend(flows) }
        }
        fleeting.retain(|array| !lasting.contains(array));
        group.pieces.iter_mut().for_each(|piece| piece.fleeting = fleeting.clone());
        Ok(group)
    }

    /// All of the model's statements, with no edges.
    pub(super) fn unrelated(scop: &Scop) -> Self {
        let trips = nominal_trips(scop);
        // The parts of a split statement share its instances, but for those that have a short loop instead.
        let share = |statement: &Statement| {
            let n_windows = windows(&statement.domain).len();
            let is_peer = |it: &&Statement| {
                it.origin.is_some()
                    && it.origin == statement.origin
                    && windows(&it.domain).len() == n_windows
            };
            1.0 / scop.statements.iter().filter(is_peer).count().max(1) as f64
        };
        let pieces = scop.statements.iter_enumerated().map(|(id, statement)| Piece {
            id,
            statement: Rc::new(statement.clone()),
            profile: Rc::new(Profile::of(statement, scop, trips)),
            domain: statement.domain.clone(),
            rows: Vec::new(),
            windows: windows(&statement.domain),
            share: share(statement),
            fleeting: Vec::new(),
        });
        Self { pieces: pieces.collect(), ..Self::default() }
    }

    fn add_edge(&mut self, new: Edge) {
        let same = |edge: &&mut Edge| {
            (edge.source, edge.sink, edge.is_tie) == (new.source, new.sink, false)
                && edge.relation == new.relation
        };
        match self.edges.iter_mut().find(same) {
            Some(edge) => {
                edge.flows.extend(new.flows);
                edge.joins_updates &= new.joins_updates;
            }
            None => self.edges.push(new),
        }
    }

    /// Each access, with its piece.
    pub(super) fn accesses(&self) -> impl Iterator<Item = (&Piece, &Access)> {
        self.pieces
            .iter()
            .flat_map(|piece| piece.statement.accesses.iter().map(move |it| (piece, it)))
    }

    /// The given pieces and the edges between them.
    pub(super) fn part(&self, members: &[usize]) -> Self {
        let renumber = |old: usize| members.iter().position(|&member| member == old);
        let edges = self.edges.iter().filter_map(|edge| {
            Some(Edge {
                source: renumber(edge.source)?,
                sink: renumber(edge.sink)?,
                ..edge.clone()
            })
        });
        let pieces = members.iter().map(|&i| self.pieces[i].clone()).collect();
        Self { pieces, edges: edges.collect(), path: self.path.clone() }
    }

    /// For a group that a tile keeps close together anyway: there, such ties only entangle parts.
    pub(super) fn untie_initial_values(&mut self) {
        let rank = |piece: usize| self.pieces[piece].domain.n_dims();
        self.edges.retain(|edge| !edge.is_tie || rank(edge.source) == rank(edge.sink));
    }

    /// The pieces that cycles of edges hold together, in a legal order.
    pub(super) fn components(&self) -> Vec<Vec<usize>> {
        let arcs: Vec<_> = self.edges.iter().map(|edge| (edge.source, edge.sink)).collect();
        strong_components(self.pieces.len(), &arcs)
    }

    /// The loop within the tile that is directly around the group, if all pieces lie in windows.
    pub(super) fn steps_of_block(&self) -> Option<Level> {
        let tile = self.path.last().filter(|it| it.is_tile() && it.order == Order::Chained)?;
        let is_confined =
            |piece: &Piece| piece.windows.iter().any(|(_, width)| *width == tile.tile);
        self.pieces.iter().all(is_confined).then(|| tile.tiled(1))
    }

    /// Gives each piece one more row, and returns its position.
    pub(super) fn add_row(&mut self, row_of: impl Fn(usize, &Piece) -> Row) -> usize {
        for (i, piece) in self.pieces.iter_mut().enumerate() {
            let row = row_of(i, piece);
            piece.rows.push(row);
        }
        self.pieces[0].rows.len() - 1
    }

    /// Whether an edge leads to a greater value of the row.
    pub(super) fn carries(&self, row: usize, budget: &Budget) -> Result<bool> {
        self.has_distance(row, 1, budget)
    }

    /// Whether both ends of each edge have the same value of the row.
    pub(super) fn is_independent_of(&self, row: usize, budget: &Budget) -> Result<bool> {
        Ok(!self.has_distance(row, 1, budget)? && !self.has_distance(row, -1, budget)?)
    }

    /// Whether an edge leads to a greater value of the row if `sign` is 1, or a lesser if it is -1.
    pub(super) fn has_distance(&self, row: usize, sign: i64, budget: &Budget) -> Result<bool> {
        for edge in &self.edges {
            let (terms, constant) = self.distance(edge, row);
            let terms = terms.into_iter().map(|(dim, factor)| (dim, sign * factor));
            let apart =
                Constraint::inequality(edge.relation.space().clone(), terms, sign * constant - 1);
            if !edge.relation.add_constraint(&apart)?.is_empty(budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves the group inside a loop, which orders some of its edges.
    pub(super) fn enter(&mut self, level: Level, budget: &Budget) -> Result<()> {
        self.path.push(level);
        if level.order == Order::Free {
            return Ok(());
        }
        let mut kept = Vec::new();
        for edge in &self.edges {
            let relation = if level.is_tile() {
                let [from, to] =
                    [edge.source, edge.sink].map(|i| Map::from(level.function(&self.pieces[i])));
                edge.relation.intersect(&from.apply_range(&to.reverse())?)?
            } else {
                let (terms, constant) = self.distance(edge, level.row);
                edge.relation.add_constraint(&Constraint::equality(
                    edge.relation.space().clone(),
                    terms,
                    constant,
                ))?
            };
            kept.extend(edge.restricted(&relation, budget)?);
        }
        self.edges = kept;
        Ok(())
    }

    /// The row at the sink less the row at the source.
    fn distance(&self, edge: &Edge, row: usize) -> (Vec<(Dim, i64)>, i64) {
        let (from, to) = (&self.pieces[edge.source].rows[row], &self.pieces[edge.sink].rows[row]);
        let params = to
            .params
            .iter()
            .zip(&from.params)
            .enumerate()
            .map(|(i, (a, b))| (Dim::Param(i), a - b));
        let inputs = from.dims.iter().enumerate().map(|(i, c)| (Dim::In(i), -c));
        let outputs = to.dims.iter().enumerate().map(|(i, c)| (Dim::Out(i), *c));
        (params.chain(inputs).chain(outputs).collect(), to.constant - from.constant)
    }

    /// Replaces each piece by its parts within the disjoint regions that `regions` lists for it,
    /// given its position.
    pub(super) fn split(
        &self,
        regions: impl Fn(usize, &Piece) -> Result<Vec<Region>>,
        budget: &Budget,
    ) -> Result<Self> {
        let mut pieces = Vec::new();
        // For each old piece, the new ones and their regions.
        let mut parts: Vec<Vec<(usize, Set)>> = Vec::new();
        for (position, piece) in self.pieces.iter().enumerate() {
            let mut own = Vec::new();
            for (region, window) in regions(position, piece)? {
                let domain = piece.domain.intersect(&region)?.remove_empty_disjuncts(budget)?;
                if !domain.is_obviously_empty() {
                    own.push((pieces.len(), region));
                    let windows = piece.windows.iter().cloned().chain(window).collect();
                    pieces.push(Piece { domain, windows, ..piece.clone() });
                }
            }
            // A part in a window has a short loop instead.
            let is_wide = |part: &&mut Piece| part.windows.len() == piece.windows.len();
            let first = pieces.len() - own.len();
            let wide: Vec<&mut Piece> = pieces[first..].iter_mut().filter(is_wide).collect();
            let share = piece.share / wide.len() as f64;
            wide.into_iter().for_each(|part| part.share = share);
            parts.push(own);
        }
        let mut edges = Vec::new();
        for edge in &self.edges {
            for (source, from) in &parts[edge.source] {
                let leaving = edge.relation.intersect_domain(from)?;
                for (sink, to) in &parts[edge.sink] {
                    let part = edge.restricted(&leaving.intersect_range(to)?, budget)?;
                    edges.extend(part.map(|part| Edge { source: *source, sink: *sink, ..part }));
                }
            }
        }
        Ok(Self { pieces, edges, path: self.path.clone() })
    }
}

impl Edge {
    pub(super) fn tie(source: usize, sink: usize, relation: Map) -> Self {
        Self { source, sink, relation, flows: Vec::new(), is_tie: true, joins_updates: false }
    }

    fn restricted(&self, relation: &Map, budget: &Budget) -> Result<Option<Self>> {
        let relation = relation.remove_empty_disjuncts(budget)?;
        Ok((!relation.is_obviously_empty()).then(|| Self { relation, ..self.clone() }))
    }
}

/// The pairs whose two instances have the same values in the given dimensions.
pub(super) fn agreeing(pairs: Map, dims: impl Iterator<Item = usize>) -> Map {
    dims.fold(pairs, |pairs, dim| pairs.equate(Dim::In(dim), Dim::Out(dim)))
}

/// Whether a flow is through a scalar that is used up in the same iteration, or that starts an
/// accumulation in the loops just inside with a value that nothing in the nest changes.
fn deserves_tie(flow: &Dependence, scop: &Scop, source: &Source, budget: &Budget) -> Result<bool> {
    let (from, to) = (flow.source.statement, flow.sink.statement);
    let (producer, consumer) = (&scop.statements[from], &scop.statements[to]);
    let n_loops = source.place(from).loops.len();
    let array = &scop.arrays[flow.array];
    if from == to
        || !matches!(array.storage, Storage::Temporary { .. })
        || (source.common_depth([from, to]), array.n_dims) != (n_loops, n_loops)
    {
        return Ok(false);
    }
    if source.place(to).loops.len() == n_loops {
        let pairs = Map::from_domain_and_range(&producer.domain, &consumer.domain);
        return flow.relation.is_equal(&agreeing(pairs, 0..n_loops), budget);
    }
    let mut reads = producer.accesses.iter().filter(|access| access.is_read());
    let writes = scop.statements.iter().flat_map(|it| &it.accesses).filter(|it| it.is_write());
    let is_fresh = reads.all(|read| writes.clone().all(|write| write.array != read.array));
    Ok(is_fresh && flow.relation.is_single_valued(budget)?)
}
