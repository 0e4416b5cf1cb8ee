//! The plan of a schedule tree.

use alloc::{boxed::Box, string::ToString, vec::Vec};

use motzkin_presburger::{Budget, Int, Set, Tuple, UnionMap, UnionPwAff, UnionSet};
use motzkin_scop::Schedule;
use motzkin_scop::tree::{Band, Node};

use super::{Arrival, Loop, Plan, Region, Step, check_nesting, fitting, split};
use crate::affine::{Conjunction, Context, Form, Importer, Level, Var};
use crate::piece::Draft;
use crate::{Error, Result};

impl Plan {
    /// The plan of `schedule`, for parameters in `context`.
    pub fn of_tree(schedule: &Schedule, context: &Set, budget: &Budget) -> Result<Self> {
        let mut importer = Importer::default();
        importer.declare(schedule.domain.space(), 0)?;
        let cases = importer.assume(context, budget)?;
        let mut drafts = Vec::new();
        for set in &schedule.domain {
            let Some(statement) = set.tuple() else { continue };
            let draft = Draft::new(statement)?;
            let parts = importer.disjoint(set, &draft.dims, budget)?;
            drafts.extend(split(draft, parts));
        }
        let times = has_extension(&schedule.root).then(|| UnionMap::from_domain(&schedule.domain));
        let mut walk =
            Walk { importer, budget, outer: Vec::new(), arrivals: Vec::new(), n_leaves: 0 };
        let child = walk.node(&schedule.root, Flow { drafts, times, level: 0, nesting: 0 })?;
        let root = Step::Assume { cases, opens: None, child: Box::new(child) };
        Ok(Self { importer: walk.importer, root, arrivals: walk.arrivals })
    }
}

struct Walk<'b> {
    importer: Importer,
    budget: &'b Budget,
    /// The counters of the band members above the current node.
    outer: Vec<Form>,
    arrivals: Vec<Arrival>,
    n_leaves: usize,
}

/// What reaches a node.
struct Flow {
    drafts: Vec<Draft>,
    /// The same instances with the values of the outer members, if the tree has an extension.
    times: Option<UnionMap>,
    level: Level,
    nesting: usize,
}

impl Walk<'_> {
    fn node(&mut self, node: &Node, mut flow: Flow) -> Result<Step> {
        flow.nesting += 1;
        check_nesting(flow.nesting)?;
        self.budget.charge(flow.drafts.len() as u64 + 1)?;
        match node {
            Node::Leaf => {
                let (leaf, level) = (self.n_leaves, flow.level);
                self.arrivals.extend(flow.drafts.into_iter().map(|draft| Arrival {
                    draft,
                    leaf,
                    level,
                }));
                self.n_leaves += 1;
                Ok(Step::Leaf)
            }
            Node::Band(band, child) => self.band(band, child, flow),
            Node::Sequence(children) => self.branches(children, true, flow),
            Node::Set(children) => self.branches(children, false, flow),
            Node::Filter(filter, child) => {
                flow.sort();
                let passed = self.filtered(filter, &flow)?;
                self.node(child, passed)
            }
            Node::Context(facts, child) => self.context(facts, child, flow),
            Node::Guard(condition, child) => self.guard(condition, child, flow),
            Node::Mark(label, child) => {
                let child = Box::new(self.node(child, flow)?);
                Ok(Step::Mark { label: label.clone(), child })
            }
            Node::Extension(extension, child) => {
                self.extend(extension, &mut flow)?;
                self.node(child, flow)
            }
            Node::Expansion { expansion, child, .. } => {
                self.expand(expansion, &mut flow)?;
                self.node(child, flow)
            }
        }
    }

    fn band(&mut self, band: &Band, child: &Node, mut flow: Flow) -> Result<Step> {
        let (first_level, first_depth) = (flow.level + 1, self.outer.len());
        flow.nesting += band.members.len().saturating_sub(1);
        check_nesting(flow.nesting)?;
        for member in &band.members {
            flow.level += 1;
            self.outer.push(Var::counter(flow.level).into());
            self.schedule(&member.function, &mut flow)?;
        }
        let mut shadows = Vec::new();
        if let Some(isolate) = &band.isolate {
            for part in self.importer.set(isolate, fitting(isolate, &self.outer)?, self.budget)? {
                let draft = Draft::new(&Tuple::anonymous(0))?;
                shadows.extend(Region::shadow(draft, part, flow.level, self.budget)?);
            }
        }
        let mut step = self.node(child, flow)?;
        self.outer.truncate(first_depth);
        for (i, member) in band.members.iter().enumerate().rev() {
            let level = first_level + Level::try_from(i).expect("the nesting was checked");
            let region = |shadow: &Vec<_>| Region::new(shadow, level, member.isolated_loop_type);
            step = Step::Loop(Box::new(Loop {
                loop_type: member.loop_type,
                coincident: member.coincident,
                annotation: member.annotation,
                regions: shadows.iter().map(region).collect(),
                continues_region: i > 0,
                ..Loop::plain(level, first_depth + i, step)
            }));
        }
        Ok(step)
    }

    /// Equates the counter of the flow's level with `function`.
    fn schedule(&mut self, function: &UnionPwAff, flow: &mut Flow) -> Result<()> {
        let counter = Var::counter(flow.level);
        let mut scheduled = Vec::with_capacity(flow.drafts.len());
        for draft in flow.drafts.drain(..) {
            let Some(function) = function.on_tuple(&draft.statement) else {
                if is_plainly_empty(&draft, self.budget) {
                    continue;
                }
                let name = draft.statement.name().map(ToString::to_string);
                return Err(Error::Unscheduled(name.unwrap_or_default()));
            };
            let mut parts = Vec::new();
            for (domain, value) in function.pieces() {
                let value = self.importer.function(value, &draft.dims, self.budget)?;
                let equality = value.plus_term(&counter, Int::MINUS_ONE);
                let disjuncts = self.importer.disjoint(domain, &draft.dims, self.budget)?;
                let copies = core::iter::repeat_n(equality, disjuncts.len());
                parts.extend(disjuncts.into_iter().zip(copies).map(|(mut part, equality)| {
                    part.equalities.push(equality);
                    part
                }));
            }
            self.restrict(draft, parts, &mut scheduled);
        }
        flow.drafts = scheduled;
        if let Some(times) = &mut flow.times {
            *times = times.flat_range_product(&UnionMap::from(function))?;
        }
        Ok(())
    }

    fn branches(
        &mut self,
        children: &[(UnionSet, Node)],
        is_ordered: bool,
        mut flow: Flow,
    ) -> Result<Step> {
        flow.sort();
        let mut steps = Vec::with_capacity(children.len());
        for (filter, child) in children {
            let passed = self.filtered(filter, &flow)?;
            let step = self.node(child, passed)?;
            steps.push((self.n_leaves, step));
        }
        Ok(Step::Branches { is_ordered, children: steps })
    }

    /// What `filter` lets through of a sorted flow.
    fn filtered(&mut self, filter: &UnionSet, flow: &Flow) -> Result<Flow> {
        let mut drafts = Vec::new();
        for set in filter {
            for draft in set.tuple().map_or(&[][..], |statement| flow.drafts_of(statement)) {
                let parts = self.importer.disjoint(set, &draft.dims, self.budget)?;
                self.restrict(draft.clone(), parts, &mut drafts);
            }
        }
        let times = flow.times.as_ref().map(|times| times.intersect_domain(filter)).transpose()?;
        Ok(Flow { drafts, times, ..*flow })
    }

    fn context(&mut self, facts: &Set, child: &Node, mut flow: Flow) -> Result<Step> {
        let added = self.importer.declare(facts.space(), flow.level + 1)?;
        let opens = (!added.is_empty()).then_some(flow.level + 1);
        flow.level = opens.unwrap_or(flow.level);
        let cases = self.importer.cases(facts, &self.outer, self.budget)?;
        let child = Box::new(self.node(child, flow)?);
        self.importer.retire(&added);
        Ok(Step::Assume { cases, opens, child })
    }

    fn guard(&mut self, condition: &Set, child: &Node, mut flow: Flow) -> Result<Step> {
        let cases = self.importer.cases(condition, &self.outer, self.budget)?;
        if let [rows] = &cases[..] {
            // The outer loops can take a convex condition into their bounds.
            flow.drafts
                .iter_mut()
                .for_each(|draft| draft.constraints.inequalities.extend_from_slice(rows));
        }
        Ok(Step::Guard { cases, child: Box::new(self.node(child, flow)?) })
    }

    /// Adds the instances that `extension` gives for those values of the outer members at which
    /// some instance reaches it.
    fn extend(&mut self, extension: &UnionMap, flow: &mut Flow) -> Result<()> {
        let times = flow.times.as_mut().expect("the tree has an extension");
        let mut reached = Set::empty(times.space().set_space(Tuple::anonymous(self.outer.len())));
        for map in &*times {
            reached =
                reached.union(&map.range().with_tuple(Tuple::anonymous(self.outer.len()))?)?;
        }
        let reached = reached.coalesce(self.budget)?;
        for map in extension {
            fitting(&map.domain(), &self.outer)?;
            let added = map
                .with_domain_tuple(Tuple::anonymous(self.outer.len()))?
                .intersect_domain(&reached)?;
            let draft = Draft::new(added.range_tuple())?;
            let dims = [&self.outer[..], &draft.dims].concat();
            let parts = self.importer.disjoint(&added.wrap(), &dims, self.budget)?;
            flow.drafts.extend(split(draft, parts));
            *times = times.union(&added.reverse().into())?;
        }
        Ok(())
    }

    fn expand(&mut self, expansion: &UnionMap, flow: &mut Flow) -> Result<()> {
        flow.sort();
        let mut drafts = Vec::new();
        for map in expansion {
            for group in flow.drafts_of(map.domain_tuple()) {
                let draft = group.clone().expanded(map.range_tuple())?;
                let dims = [&group.dims[..], &draft.dims].concat();
                let parts = self.importer.disjoint(&map.wrap(), &dims, self.budget)?;
                self.restrict(draft, parts, &mut drafts);
            }
        }
        flow.drafts = drafts;
        if let Some(times) = &mut flow.times {
            *times = times.apply_domain(expansion)?;
        }
        Ok(())
    }

    /// Adds to `out` the restriction of `draft` to each of `parts`. Where these are several, empty
    /// ones are dropped at once, or they would multiply from node to node.
    fn restrict(&self, draft: Draft, parts: Vec<Conjunction>, out: &mut Vec<Draft>) {
        let is_single = parts.len() == 1;
        out.extend(
            split(draft, parts).filter(|part| is_single || !is_plainly_empty(part, self.budget)),
        );
    }
}

impl Flow {
    fn sort(&mut self) {
        self.drafts.sort_by(|a, b| a.statement.cmp(&b.statement));
    }

    /// The drafts of one statement, once they are sorted.
    fn drafts_of(&self, statement: &Tuple) -> &[Draft] {
        let rest =
            &self.drafts[self.drafts.partition_point(|draft| draft.statement < *statement)..];
        &rest[..rest.iter().take_while(|draft| draft.statement == *statement).count()]
    }
}

fn is_plainly_empty(draft: &Draft, budget: &Budget) -> bool {
    Context::new(budget).refutes(draft.constraints.clone().into_rows())
}

fn has_extension(root: &Node) -> bool {
    let mut unseen = alloc::vec![root];
    while let Some(node) = unseen.pop() {
        if matches!(node, Node::Extension(..)) {
            return true;
        }
        unseen.extend(node.children());
    }
    false
}
