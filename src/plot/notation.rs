//! Subjects that are given as sets and maps.

use motzkin_deps::DependenceKind;
use motzkin_presburger::{Aff, Dim, PwAff, Set, UnionSet};
use motzkin_schedule::scheduler::{ScheduleConstraints, ScheduleError, ScheduleOptions};
use motzkin_scop::{
    Schedule,
    tree::{Band, Member, Node, Transformation},
};

use super::{Statement, Subject, deepest};
use crate::notation::{self, SetOrMap};

const TILE_SIZE: u32 = 32;

impl Subject {
    /// Reads isl's notation for one of these:
    ///
    /// - a set: its points, in lexicographic order;
    /// - a schedule tree: its instances, in its order;
    /// - schedule constraints, or a map as short for its `validity`, `coincidence` and `proximity`:
    ///   the instances in lexicographic order, and then scheduled and tiled.
    pub fn from_notation(text: &str) -> Result<Self, ScheduleError> {
        if has_key(text, "child") {
            return Ok(Self::unscheduled(text.parse()?));
        }
        if has_key(text, "domain") {
            return Self::scheduled(&text.parse()?);
        }
        let pairs = match notation::read(text)? {
            SetOrMap::Set(points) => return Ok(Self::unscheduled(lexicographic(&points))),
            SetOrMap::Map(pairs) => pairs,
        };
        let domain = pairs.domain().union(&pairs.range())?.coalesce(None)?;
        Self::scheduled(&ScheduleConstraints {
            validity: pairs.clone(),
            coincidence: pairs.clone(),
            proximity: pairs,
            ..ScheduleConstraints::on(domain)
        })
    }

    fn unscheduled(before: Schedule) -> Self {
        let statement = |domain: &Set| {
            let tuple = domain.tuple()?;
            let name = |position| domain.space().dim_name(Dim::Out(position)).to_string();
            let counters = (0..tuple.n_dims()).map(name).collect();
            Some(Statement { domain: domain.clone(), counters, successors: vec![tuple.clone()] })
        };
        Self {
            statements: deepest(before.domain.iter().filter_map(statement).collect()),
            n_statements: before.domain.n_members(),
            context: Set::universe(before.domain.space().clone()),
            dependences: Vec::new(),
            before,
            after: None,
            is_expanded: false,
        }
    }

    fn scheduled(problem: &ScheduleConstraints) -> Result<Self, ScheduleError> {
        let tree = problem.compute_schedule(&ScheduleOptions::default(), None)?;
        let subject = Self::unscheduled(lexicographic(&problem.domain));
        Ok(Self {
            context: subject
                .context
                .intersect(&problem.context)?
                .align_params(problem.validity.space()),
            dependences: problem
                .validity
                .iter()
                .map(|it| (DependenceKind::Raw, it.clone()))
                .collect(),
            after: Some(tiled(tree)),
            ..subject
        })
    }
}

/// Whether YAML's `key:` stands in the text, outside comments. Set notation has no such keys.
fn has_key(text: &str, key: &str) -> bool {
    let mut code = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    code.any(|line| {
        line.split(key).skip(1).any(|rest| rest.trim_start_matches(['"', ' ']).starts_with(':'))
    })
}

/// The order by coordinates, of which missing ones are zero, and then by statement.
fn lexicographic(domain: &UnionSet) -> Schedule {
    let domain = domain.filter(|set| set.tuple().is_some());
    let member = |position: usize| {
        Member::new(domain.map(|set| {
            let space = set.space().clone();
            let has_it = position < set.n_dims();
            PwAff::from(if has_it { Aff::var(space, Dim::Out(position)) } else { Aff::zero(space) })
        }))
    };
    let members: Vec<Member> =
        (0..domain.iter().map(Set::n_dims).max().unwrap_or(0)).map(member).collect();
    let alone = |set: &Set| (Set::universe(set.space().clone()).into(), Node::Leaf);
    let mut root = match domain.n_members() {
        0 | 1 => Node::Leaf,
        _ => Node::Sequence(domain.iter().map(alone).collect()),
    };
    if !members.is_empty() {
        root = Node::Band(Band { members, ..Band::default() }, Box::new(root));
    }
    Schedule { domain, root }
}

/// The tree with tile loops above each outermost permutable band of several members.
fn tiled(mut tree: Schedule) -> Schedule {
    let mut pending = vec![Vec::new()];
    while let Some(path) = pending.pop() {
        match tree.node(&path) {
            Some(Node::Band(band, _)) if band.permutable && band.members.len() > 1 => {
                let sizes = Transformation::Tile(vec![TILE_SIZE; band.members.len()]);
                tree = tree.transformed(&path, &sizes).expect("the scheduler anchors no band");
            }
            node => {
                let n_children = node.map_or(0, |node| node.children().count());
                pending.extend((0..n_children).map(|child| [&path[..], &[child]].concat()));
            }
        }
    }
    tree
}
