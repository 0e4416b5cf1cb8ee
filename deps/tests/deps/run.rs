//! Runs a model for one value of `n`, by testing points and evaluating functions.

use std::collections::BTreeMap;

use motzkin_deps::Reference;
use motzkin_presburger::{Aff, Int, Relation, Tuple};
use motzkin_scop::{AccessKind, ArrayId, Index, Scop, StatementId, Storage, tree::Node};

/// An access that happens.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub time: Vec<i64>,
    pub reference: Reference,
    pub instance: Vec<i64>,
    pub element: (ArrayId, Vec<i64>),
}

impl Event {
    pub fn kind(&self, scop: &Scop) -> AccessKind {
        self.reference.of(scop).kind
    }
}

fn point(n: i64, coordinates: &[&[i64]]) -> Vec<Int> {
    std::iter::once(n).chain(coordinates.concat()).map(Int::from).collect()
}

pub fn holds<K>(relation: &Relation<K>, n: i64, coordinates: &[&[i64]]) -> bool {
    relation.contains(&point(n, coordinates)[1 - relation.space().n_params()..], None).unwrap()
}

fn value(function: &Aff, n: i64, instance: &[i64]) -> i64 {
    function
        .eval(&point(n, &[instance])[1 - function.space().n_params()..])
        .to_integer()
        .to_i64()
        .unwrap()
}

pub fn time(scop: &Scop, statement: StatementId, n: i64, instance: &[i64]) -> Vec<i64> {
    let domain = &scop.statements[statement].domain;
    let tuple: &Tuple = domain.tuple().unwrap();
    let (mut node, mut time) = (&scop.schedule.root, Vec::new());
    loop {
        let mut position = 0;
        match node {
            Node::Band(band, _) => time.extend(band.members.iter().map(|member| {
                let mut pieces = member.function.on_tuple(tuple).unwrap().pieces();
                value(
                    pieces.find(|(piece, _)| holds(piece, n, &[instance])).unwrap().1,
                    n,
                    instance,
                )
            })),
            Node::Sequence(children) => {
                let takes = |filter: &motzkin_presburger::UnionSet| {
                    holds(&filter.extract(domain.space()), n, &[instance])
                };
                position = children.iter().position(|(filter, _)| takes(filter)).unwrap();
                time.push(position as i64);
            }
            _ => {}
        }
        let Some(child) = node.children().nth(position) else { return time };
        node = child;
    }
}

/// The accesses in the order in which they happen. No coordinate may lie outside `0..=n`.
pub fn events(scop: &Scop, n: i64) -> Vec<Event> {
    let mut events = Vec::new();
    for (id, statement) in scop.statements.iter_enumerated() {
        let extend = |points: Vec<Vec<i64>>, _| {
            points.iter().flat_map(|p| (0..=n).map(|x| [&p[..], &[x]].concat())).collect()
        };
        for instance in (0..statement.domain.n_dims()).fold(vec![vec![]], extend) {
            if !holds(&statement.domain, n, &[&instance]) {
                continue;
            }
            let time = time(scop, id, n, &instance);
            for (position, access) in statement.accesses.iter().enumerate() {
                let subscript = |index: &Index| match index {
                    Index::Affine(function) => value(function, n, &instance),
                    _ => unreachable!("the tests have affine subscripts"),
                };
                let element = (access.array, access.subscripts.iter().map(subscript).collect());
                let reference = Reference { statement: id, access: position };
                events.push(Event {
                    time: time.clone(),
                    reference,
                    instance: instance.clone(),
                    element,
                });
            }
        }
    }
    events.sort();
    events
}

/// For each read and each element of memory at the end, the history of its value.
pub fn outcome(scop: &Scop, n: i64) -> BTreeMap<String, String> {
    let (mut memory, mut outcome) = (BTreeMap::new(), BTreeMap::new());
    for event in events(scop, n) {
        let array = &scop.arrays[event.element.0];
        let element = format!("{}{:?}", array.name, event.element.1);
        let held = memory.entry(element.clone()).or_insert_with(|| element.clone());
        let access = format!("{:?}{:?}", event.reference, event.instance);
        match event.kind(scop) {
            AccessKind::MustWrite => *held = access,
            AccessKind::MayWrite => *held += &access,
            _ => {
                outcome.insert(access, held.clone());
                continue;
            }
        }
        if matches!(array.storage, Storage::Memory { .. }) {
            outcome.insert(element, held.clone());
        }
    }
    outcome
}
