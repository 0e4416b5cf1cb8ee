//! Builds a schedule tree from the top: splits the graph, finds a band, and goes below it.
//!
//! It ends because a band lowers the greatest free rank, a carrying row replaces some piece by a
//! proper face of it, and a split leaves fewer statements.

use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};

use motzkin_presburger::{
    BasicMap, BasicSet, Budget, Dim, Int, Map, PwAff, Result, Set, Space, Tuple, UnionMap,
    UnionSet, parallel,
};
use motzkin_scop::tree::{Band, Member, Node};

use super::{
    Algorithm, BandMember, DualCache, Fusion, OuterBand, ScheduleConstraints, ScheduleError,
    ScheduleOptions,
    band::{FoundBand, find_band, find_carrying_row},
    cluster::cluster,
    common_params,
    components::{strong_components, weak_components},
    dual::{exact_cone, plain_hull},
    graph::{Graph, Piece, Roles, Vertex, distance},
};

/// How often a graph with no row is described more exactly before the scheduler gives up.
const MAX_REFINEMENTS: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Builder<'a> {
    options: &'a ScheduleOptions,
    context: &'a Set,
    /// The instances of each statement, sorted by tuple.
    domains: &'a [Set],
    /// For each conditional validity piece, the conditions adjacent to it.
    adjacent: &'a [Vec<usize>],

    budget: &'a Budget,
}

impl<'a> Builder<'a> {
    pub fn build(
        constraints: &ScheduleConstraints,
        options: &'a ScheduleOptions,
        budget: &'a Budget,
    ) -> Result<Node, ScheduleError> {
        let ScheduleConstraints { domain, context, validity, coincidence, proximity, .. } =
            constraints;
        let relations = [
            validity,
            coincidence,
            proximity,
            &constraints.condition,
            &constraints.conditional_validity,
        ];
        let space = common_params(
            [domain.space(), context.space()].into_iter().chain(relations.map(UnionMap::space)),
        );
        let domains: Vec<Set> = domain.align_params(&space).iter().cloned().collect();
        let context = &context.align_params(&space);
        let builder = Builder { options, context, domains: &domains, adjacent: &[], budget };
        let (graph, adjacent) =
            builder.graph(&space, relations.map(|relation| relation.align_params(&space)))?;
        Builder { adjacent: &adjacent, ..builder }.subtree(graph)
    }

    /// The whole graph, and the conditions adjacent to each conditional validity piece.
    fn graph(&self, space: &Space, relations: [UnionMap; 5]) -> Result<(Graph, Vec<Vec<usize>>)> {
        let [validity, coincidence, proximity, condition, conditional] = relations;
        let none = Roles::default();
        let (mut listed, mut adjacent) = (Vec::new(), Vec::new());
        for (relation, roles) in [
            (validity, Roles { validity: true, ..none }),
            (coincidence, Roles { coincidence: true, ..none }),
            (proximity, Roles { proximity: true, ..none }),
        ] {
            listed.extend(relation.iter().flat_map(Map::basic_maps).map(|piece| (piece, roles)));
        }
        let conditions: Vec<BasicMap> = condition.iter().flat_map(Map::basic_maps).collect();
        for (number, piece) in conditions.iter().enumerate() {
            listed.extend(
                self.untagged(piece)?.map(|it| (it, Roles { condition: Some(number), ..none })),
            );
        }
        for (number, piece) in conditional.iter().flat_map(Map::basic_maps).enumerate() {
            listed.extend(
                self.untagged(&piece)?.map(|it| (it, Roles { conditional: Some(number), ..none })),
            );
            adjacent.push(adjacent_conditions(&piece, &conditions, self.budget)?);
        }

        let mut graph = Graph::new(space.n_params());
        graph
            .vertices
            .extend(self.domains.iter().enumerate().map(|(id, domain)| Vertex::new(id, domain)));
        let context = plain_hull(self.context);
        let hull = |domain| plain_hull(domain).intersect(&context);
        let hulls: Vec<BasicSet> = self.domains.iter().map(hull).collect::<Result<_>>()?;
        let mut cache = DualCache::default();
        for (piece, roles) in listed {
            if let Some(source) = self.statement(piece.domain_tuple())
                && let Some(sink) = self.statement(piece.range_tuple())
                && !graph.add_roles(source, sink, roles, &piece)
            {
                let inside =
                    piece.intersect_domain(&hulls[source])?.intersect_range(&hulls[sink])?;
                let cone = cache.relaxed_cone(&inside, source == sink, self.budget)?;
                graph.add_piece(source, sink, roles, cone, piece);
            }
        }
        Ok((graph, adjacent))
    }

    fn statement(&self, tuple: &Tuple) -> Option<usize> {
        self.domains.binary_search_by(|domain| domain.tuple().cmp(&Some(tuple))).ok()
    }

    fn untagged(&self, piece: &BasicMap) -> Result<Option<BasicMap>> {
        let is_tagged =
            |tuple: &Tuple| tuple.as_pair().is_some() && self.statement(tuple).is_none();
        if is_tagged(piece.domain_tuple()) && is_tagged(piece.range_tuple()) {
            return Ok(piece.factor_domain()?.basic_maps().next());
        }
        Ok(Some(piece.clone()))
    }

    fn subtree(&self, graph: Graph) -> Result<Node, ScheduleError> {
        let n_vertices = graph.vertices.len();
        if n_vertices <= 1 {
            return self.fused(graph, None);
        }
        let links =
            graph.arcs(|roles| roles.orders() || roles.proximity || roles.condition.is_some());
        let parts = weak_components(n_vertices, &links);
        if parts.len() > 1 {
            return self.children(&graph, &parts, |it, _, part| it.subtree(part)).map(Node::Set);
        }
        let components = strong_components(n_vertices, &graph.arcs(Roles::orders));
        if components.len() == 1 {
            return self.fused(graph, None);
        }
        let may_fuse = self.options.fusion != Fusion::Minimal
            && self.options.algorithm != Algorithm::Feautrier
            && graph.max_free_rank() > 0;
        if !may_fuse {
            let children = self.children(&graph, &components, |it, _, part| it.subtree(part));
            return children.map(Node::Sequence);
        }
        let (parts, mut bands) = cluster(&graph, components, self.options.fusion, |requests| {
            let are_slow = graph.are_slow(requests.iter().map(|it| &it.0));
            parallel::map_known(
                are_slow,
                requests,
                self.budget,
                |(part, min_coincident), budget| {
                    Builder { budget, ..*self }.band(graph.subgraph(part), *min_coincident)
                },
            )
        })?;
        if parts.len() == 1 {
            return self.fused(graph, bands.pop());
        }
        self.children(&graph, &parts, |it, index, part| it.fused(part, Some(bands[index].clone())))
            .map(Node::Sequence)
    }

    /// A filter for each of `parts`, with the subtree that `build` makes of its number and graph.
    fn children(
        &self,
        graph: &Graph,
        parts: &[Vec<usize>],
        build: impl Fn(&Builder, usize, Graph) -> Result<Node, ScheduleError> + Sync,
    ) -> Result<Vec<(UnionSet, Node)>, ScheduleError> {
        let universe = |&vertex: &usize| {
            Set::universe(self.domains[graph.vertices[vertex].id].space().clone())
        };
        let numbered: Vec<_> = parts.iter().enumerate().collect();
        let are_slow = graph.are_slow(parts.iter());
        parallel::map_known(are_slow, &numbered, self.budget, |&(index, part), budget| {
            let child = build(&Builder { budget, ..*self }, index, graph.subgraph(part))?;
            Ok((part.iter().map(universe).collect(), child))
        })
    }

    /// A subtree that starts with a band over all of the graph, which may have been found already.
    fn fused(&self, mut graph: Graph, mut known: Option<FoundBand>) -> Result<Node, ScheduleError> {
        if graph.vertices.len() <= 1 && graph.max_free_rank() == 0 {
            return Ok(Node::Leaf);
        }
        for refinement in 0..=MAX_REFINEMENTS {
            if refinement > 0 {
                self.refine(&mut graph, refinement == MAX_REFINEMENTS)?;
                if strong_components(graph.vertices.len(), &graph.arcs(Roles::orders)).len() > 1 {
                    return self.subtree(graph);
                }
            }
            if let Some((band, permutable)) = self.next_band(&graph, known.take())? {
                let node = self.band_node(&graph, &band, permutable);
                graph.descend(&band, self.budget)?;
                return Ok(Node::Band(node, Box::new(self.subtree(graph)?)));
            }
        }
        let spaces = graph.vertices.iter().map(|vertex| self.domains[vertex.id].space().clone());
        Err(ScheduleError::Unschedulable(spaces.collect()))
    }

    /// The band that the algorithm prefers, and whether it is permutable.
    fn next_band(
        &self,
        graph: &Graph,
        known: Option<FoundBand>,
    ) -> Result<Option<(OuterBand, bool)>> {
        let carrying = || -> Result<_> {
            let Some(rows) = find_carrying_row(graph, &self.options.band, self.budget)? else {
                return Ok(None);
            };
            Ok(Some((OuterBand { members: vec![BandMember { rows, coincident: false }] }, false)))
        };
        let algorithm = self.options.algorithm;
        if algorithm == Algorithm::Feautrier
            && let Some(row) = carrying()?
        {
            return Ok(Some(row));
        }
        let band = known.map_or_else(|| self.band(graph.clone(), 0), Ok)?.band;
        Ok(match band.members.first() {
            None => carrying()?,
            Some(first) if algorithm == Algorithm::OuterCoincidence && !first.coincident => {
                carrying()?.or(Some((band, true)))
            }
            Some(_) => Some((band, true)),
        })
    }

    /// A permutable band that breaks conditional validity only where its conditions allow.
    fn band(&self, mut graph: Graph, min_coincident: usize) -> Result<FoundBand> {
        let find = |graph| find_band(graph, &self.options.band, min_coincident, self.budget);
        let conditions: Vec<usize> =
            graph.pieces.iter().filter_map(|piece| piece.roles.condition).collect();
        let mut has_choice = false;
        for piece in &mut graph.pieces {
            if let Some(number) = piece.roles.conditional {
                piece.roles.validity =
                    !self.adjacent[number].iter().all(|it| conditions.contains(it));
                has_choice |= !piece.roles.validity;
            }
        }
        if !has_choice {
            return find(graph);
        }
        let mut strict = graph.clone();
        strict.pieces.iter_mut().for_each(|piece| piece.roles.validity = piece.roles.orders());
        let strict = find(strict)?;
        loop {
            let found = find(graph.clone())?;
            let members = &found.band.members;
            let is_broken = |piece: &&Piece| {
                members.iter().any(|it| !piece.cone.satisfies(&piece.distance(&it.rows)))
            };
            let broken =
                graph.pieces.iter().filter(is_broken).filter_map(|piece| piece.roles.conditional);
            let needed: Vec<usize> =
                broken.flat_map(|number| &self.adjacent[number]).copied().collect();
            let mut is_settled = true;
            for piece in graph.pieces.iter_mut().filter(|piece| !piece.roles.local) {
                piece.roles.local = piece.roles.condition.is_some_and(|it| needed.contains(&it));
                is_settled &= !piece.roles.local;
            }
            if is_settled {
                return Ok(if members.len() > strict.band.members.len() { found } else { strict });
            }
        }
    }

    fn band_node(&self, graph: &Graph, band: &OuterBand, permutable: bool) -> Band {
        let mut members = Vec::with_capacity(band.members.len());
        for member in &band.members {
            let values = graph
                .vertices
                .iter()
                .zip(&member.rows)
                .map(|(vertex, row)| PwAff::from(row.to_aff(self.domains[vertex.id].space())));
            members.push(Member { coincident: member.coincident, ..Member::new(values.collect()) });
        }
        Band { members, permutable, isolate: None }
    }

    /// Replaces the cones, which hold rational points and ignore some constraints, by tighter ones.
    /// With `split`, each piece is also cut by the first coordinate in which its pairs differ.
    fn refine(&self, graph: &mut Graph, split: bool) -> Result<()> {
        for piece in core::mem::take(&mut graph.pieces) {
            let (source, sink) = (graph.vertices[piece.source].id, graph.vertices[piece.sink].id);
            let space = piece.relation.space();
            let rows = graph.vertices[piece.source]
                .outer_rows
                .iter()
                .zip(&*graph.vertices[piece.sink].outer_rows);
            let constant_last = |mut row: Vec<Int>| {
                row.rotate_left(1);
                row
            };
            let ties: Vec<_> = rows.map(|(from, to)| constant_last(distance(from, to))).collect();
            let tied = Map::from(piece.relation.intersect(&BasicMap::from_rows(
                space.clone(),
                0,
                &ties,
                &[],
            ))?);
            let mut exact = (tied.intersect_domain(&self.domains[source])?)
                .intersect_range(&self.domains[sink])?
                .intersect_params(self.context)?;
            if split {
                exact = cut_by_coordinates(exact)?;
            }
            for part in exact.detect_equalities(self.budget)?.basic_maps() {
                let cone = exact_cone(&part, self.budget)?;
                // The parts of a condition do not stand for the whole of it.
                let roles = Roles { condition: None, ..piece.roles };
                graph.pieces.push(Piece { cone, roles, relation: Arc::new(part), ..piece });
            }
        }
        Ok(())
    }
}

fn cut_by_coordinates(mut rest: Map) -> Result<Map> {
    let mut parts = Map::empty(rest.space().clone());
    for k in 0..rest.space().n_in().min(rest.space().n_out()) {
        let (input, output) = (Dim::In(k), Dim::Out(k));
        parts = parts.union(&rest.order_lt(input, output))?.union(&rest.order_lt(output, input))?;
        rest = rest.equate(input, output);
    }
    parts.union(&rest)
}

/// The conditions whose sink is a source of `piece`, or whose source is one of its sinks.
fn adjacent_conditions(
    piece: &BasicMap,
    conditions: &[BasicMap],
    budget: &Budget,
) -> Result<Vec<usize>> {
    let meet = |first: &BasicMap, second: &BasicMap| -> Result<bool> {
        Ok(first.range_tuple() == second.domain_tuple()
            && !first.range().is_disjoint(&second.domain(), budget)?)
    };
    let mut adjacent = Vec::new();
    for (number, condition) in conditions.iter().enumerate() {
        if meet(condition, piece)? || meet(piece, condition)? {
            adjacent.push(number);
        }
    }
    Ok(adjacent)
}
