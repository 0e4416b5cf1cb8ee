//! The dependence graph that remains below some outer loops.

use alloc::{sync::Arc, vec, vec::Vec};

use motzkin_presburger::{BasicMap, BasicSet, Budget, Dim, Int, Result, Set};

use super::{OuterBand, Row, linear::Kernel, polyhedron::Polyhedron};

/// The number of rows to find from which another thread pays.
const MANY_ROWS: usize = 12;

/// Statements, and the pairs of their instances that are not ordered yet.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub n_params: usize,
    pub vertices: Vec<Vertex>,
    pub pieces: Vec<Piece>,
}

/// A statement.
#[derive(Clone, Debug)]
pub(super) struct Vertex {
    /// Its index in the whole problem.
    pub id: usize,
    pub n_dims: usize,
    /// Its rows in the bands above.
    pub outer_rows: Arc<Vec<Row>>,
    /// The directions that neither its outer rows nor the equalities of its domain fix.
    pub kernel: Kernel,
    /// For each dimension, a limit that keeps a row from merging it with a short loop, as in
    /// `10i + j`, which would be legal and useless.
    pub max_coefficients: Arc<[i64]>,
}

/// One disjunct of a dependence.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    /// Indices of vertices.
    pub source: usize,
    pub sink: usize,
    pub roles: Roles,
    /// Holds the pairs that no outer row orders.
    pub cone: Arc<Polyhedron>,
    /// The pairs, including those that outer rows order.
    pub relation: Arc<BasicMap>,
}

/// What a piece asks of a schedule.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Roles {
    pub validity: bool,
    pub coincidence: bool,
    pub proximity: bool,
    /// All its distances are to be zero in the band at hand.
    pub local: bool,
    /// Its number as a condition, as long as all its distances have been zero.
    pub condition: Option<usize>,
    /// Its number as a conditional validity piece.
    pub conditional: Option<usize>,
}

impl Roles {
    /// Whether sources must precede sinks in a sequence and in a row that carries.
    pub fn orders(self) -> bool {
        self.validity || self.conditional.is_some()
    }

    fn is_plain(self) -> bool {
        self.condition.is_none() && self.conditional.is_none()
    }
}

impl Graph {
    pub fn new(n_params: usize) -> Self {
        Self { n_params, vertices: Vec::new(), pieces: Vec::new() }
    }

    /// Adds a piece, unless it is empty or can share one that is there.
    pub fn add_piece(
        &mut self,
        source: usize,
        sink: usize,
        roles: Roles,
        cone: Arc<Polyhedron>,
        relation: BasicMap,
    ) {
        if !cone.is_empty() && !self.add_roles(source, sink, roles, &relation) {
            self.pieces.push(Piece { source, sink, roles, cone, relation: Arc::new(relation) });
        }
    }

    /// Gives further roles to the piece with this very relation, if there is one.
    pub fn add_roles(
        &mut self,
        source: usize,
        sink: usize,
        roles: Roles,
        relation: &BasicMap,
    ) -> bool {
        let twin = self.pieces.iter_mut().find(|piece| {
            (piece.source, piece.sink) == (source, sink)
                && piece.roles.is_plain()
                && roles.is_plain()
                && *piece.relation == *relation
        });
        let Some(twin) = twin else { return false };
        twin.roles.validity |= roles.validity;
        twin.roles.coincidence |= roles.coincidence;
        twin.roles.proximity |= roles.proximity;
        true
    }

    /// The most rows that a statement still needs.
    pub fn max_free_rank(&self) -> usize {
        self.vertices.iter().map(|vertex| vertex.kernel.rank()).max().unwrap_or(0)
    }

    /// The source and sink of each piece whose roles pass the test.
    pub fn arcs(&self, test: impl Fn(Roles) -> bool) -> Vec<(usize, usize)> {
        let pieces = self.pieces.iter().filter(|piece| test(piece.roles));
        pieces.map(|piece| (piece.source, piece.sink)).collect()
    }

    /// Whether two of these parts take long enough to schedule for another thread to pay.
    pub fn are_slow<'p>(&self, parts: impl Iterator<Item = &'p Vec<usize>>) -> bool {
        let n_rows =
            |part: &Vec<usize>| part.iter().map(|&it| self.vertices[it].kernel.rank()).sum();
        parts.map(n_rows).filter(|&n_rows: &usize| n_rows >= MANY_ROWS).count() > 1
    }

    /// The given vertices and the pieces among them.
    pub fn subgraph(&self, vertices: &[usize]) -> Self {
        let mut renumbered = vec![None; self.vertices.len()];
        for (new, &old) in vertices.iter().enumerate() {
            renumbered[old] = Some(new);
        }
        let inside = |piece: &Piece| {
            let (source, sink) = (renumbered[piece.source]?, renumbered[piece.sink]?);
            Some(Piece { source, sink, ..piece.clone() })
        };
        Self {
            n_params: self.n_params,
            vertices: vertices.iter().map(|&old| self.vertices[old].clone()).collect(),
            pieces: self.pieces.iter().filter_map(inside).collect(),
        }
    }

    /// Goes below a band: keeps the pairs whose distances in it are all zero.
    pub fn descend(&mut self, band: &OuterBand, budget: &Budget) -> Result<()> {
        for member in &band.members {
            for (vertex, row) in self.vertices.iter_mut().zip(&member.rows) {
                vertex.kernel.add_row(&row.linear_part());
                Arc::make_mut(&mut vertex.outer_rows).push(row.clone());
            }
        }
        if self.vertices.len() == 1 && self.max_free_rank() == 0 {
            self.pieces.clear();
        }
        for member in &band.members {
            for piece in &mut self.pieces {
                let distance = piece.distance(&member.rows);
                if !piece.cone.annuls(&distance) {
                    piece.cone = Arc::new(piece.cone.section(&distance, budget)?);
                    piece.roles.condition = None;
                }
            }
            self.pieces.retain(|piece| !piece.cone.is_empty());
        }
        Ok(())
    }
}

impl Vertex {
    pub fn new(id: usize, domain: &Set) -> Self {
        let n_dims = domain.n_dims();
        let mut kernel = Kernel::full(n_dims);
        let mut sizes = vec![None; n_dims];
        let mut disjuncts = domain.basic_sets();
        if let (Some(only), None) = (disjuncts.next(), disjuncts.next()) {
            for equality in only.constraints().filter(|it| it.is_equality() && !it.involves_divs())
            {
                kernel.add_row(
                    &(0..n_dims).map(|k| equality.coefficient(Dim::Out(k))).collect::<Vec<_>>(),
                );
            }
            sizes = constant_sizes(&only);
        }
        let limit = |dim: usize| {
            let others = sizes.iter().enumerate().filter(|&(other, _)| other != dim);
            others
                .filter_map(|(_, size)| *size)
                .map(|size| (size / 2).max(2))
                .min()
                .unwrap_or(i64::MAX)
        };
        let max_coefficients = (0..n_dims).map(limit).collect();
        Self { id, n_dims, outer_rows: Arc::default(), kernel, max_coefficients }
    }
}

/// For each dimension between two constant bounds, the difference of the bounds.
fn constant_sizes(domain: &BasicSet) -> Vec<Option<i64>> {
    let n_params = domain.space().n_params();
    let mut slacks = vec![[None, None]; domain.n_dims()];
    for constraint in domain.constraints().filter(|constraint| !constraint.is_equality()) {
        let coefficients = constraint.coefficients();
        let mut used = coefficients.iter().enumerate().filter(|(_, entry)| !entry.is_zero());
        if let (Some((column, entry)), None) = (used.next(), used.next())
            && let Some(slack) = column.checked_sub(n_params).and_then(|dim| slacks.get_mut(dim))
        {
            slack[usize::from(entry.is_negative())] = constraint.constant_term().to_i64();
        }
    }
    slacks.into_iter().map(|[lower, upper]: [Option<i64>; 2]| lower?.checked_add(upper?)).collect()
}

impl Piece {
    /// The distance under one row for each vertex, as a row over the columns of the cone.
    pub fn distance(&self, rows: &[Row]) -> Vec<Int> {
        distance(&rows[self.source], &rows[self.sink])
    }
}

/// `sink(y) − source(x)` over the constant, the parameters, `x` and `y`.
pub(super) fn distance(source: &Row, sink: &Row) -> Vec<Int> {
    let shift = |(from, to): (&i64, &i64)| Int::from(*to) - Int::from(*from);
    core::iter::once(shift((&source.constant, &sink.constant)))
        .chain(source.params.iter().zip(&sink.params).map(shift))
        .chain(source.dims.iter().map(|&c| -Int::from(c)))
        .chain(sink.dims.iter().map(|&c| Int::from(c)))
        .collect()
}
