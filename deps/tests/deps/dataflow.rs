//! Dataflow on plain maps, against a run.

use motzkin_deps::{AccessInfo, Order, Reference};
use motzkin_presburger::{Tuple, UnionMap};
use motzkin_scop::{AccessKind, Scop};

use crate::{
    programs::{for_all, program, to_scop},
    run::{Event, events, holds},
};

/// Every third statement's write is a kill.
fn is_kill(scop: &Scop, reference: Reference) -> bool {
    reference.statement.index() % 3 == 2 && reference.of(scop).kind != AccessKind::Read
}

fn problem(scop: &Scop, order: Order) -> AccessInfo {
    let accesses = |test: &dyn Fn(Reference) -> bool| -> UnionMap {
        Reference::all(scop).filter(|&it| test(it)).map(|it| it.relation(scop).unwrap()).collect()
    };
    let of_kind = |kind| accesses(&|it| it.of(scop).kind == kind && !is_kill(scop, it));
    AccessInfo {
        sink: of_kind(AccessKind::Read),
        must_source: of_kind(AccessKind::MustWrite),
        may_source: of_kind(AccessKind::MayWrite),
        kill: accesses(&|it| is_kill(scop, it)),
        order,
    }
}

#[test]
fn flow_is_that_of_a_run_under_a_tree_and_under_its_map() {
    let n = 3;
    for_all(200, (program(true), proptest::bool::ANY), |(program, is_flat)| {
        let scop = &to_scop(&program, "");
        let order = if is_flat {
            Order::Map(scop.schedule.to_map().unwrap())
        } else {
            Order::Tree(scop.schedule.clone())
        };
        let problem = problem(scop, order);
        let (flow, live_out) =
            (problem.compute_flow(None).unwrap(), problem.live_out(None).unwrap());
        let statement = |event: &Event| {
            scop.statements[event.reference.statement].domain.tuple().unwrap().clone()
        };
        let array =
            |event: &Event| Tuple::named(&scop.arrays[event.element.0].name, event.element.1.len());
        let has = |union: &UnionMap, input, output, coordinates: &[&[i64]]| {
            union
                .get(&union.space().map_space(input, output))
                .is_some_and(|map| holds(map, n, coordinates))
        };
        let hides = |event: &Event| {
            event.kind(scop) == AccessKind::MustWrite || is_kill(scop, event.reference)
        };
        let events = events(scop, n);
        for event in &events {
            let has_access = |union| {
                has(union, statement(event), array(event), &[&event.instance, &event.element.1])
            };
            let mut writes = events
                .iter()
                .filter(|it| it.element == event.element && it.kind(scop) != AccessKind::Read);
            if event.kind(scop) != AccessKind::Read {
                let is_dead = is_kill(scop, event.reference)
                    || writes.any(|it| it.time > event.time && hides(it));
                assert_eq!(has_access(&live_out), !is_dead);
                continue;
            }
            let earlier: Vec<_> = writes.clone().filter(|write| write.time < event.time).collect();
            let last_hiding = earlier.iter().rposition(|write| hides(write));
            assert_eq!(has_access(&flow.must_no_source), earlier.is_empty());
            assert_eq!(has_access(&flow.may_no_source), last_hiding.is_none());
            for write in writes {
                let is_source = earlier[last_hiding.unwrap_or(0)..].contains(&write)
                    && !is_kill(scop, write.reference);
                let has_pair = |union| {
                    let sink = Tuple::pair(statement(event), array(event));
                    has(
                        union,
                        statement(write),
                        sink,
                        &[&write.instance, &event.instance, &event.element.1],
                    )
                };
                assert_eq!(has_pair(&flow.may_dependence), is_source, "{flow}");
                assert_eq!(
                    has_pair(&flow.must_dependence),
                    is_source && hides(write) && earlier.last() == Some(&write)
                );
            }
        }
    });
}

#[test]
fn sources_at_one_time_are_both_uncertain() {
    let text = "sink: { R[] -> A[i] : 0 <= i < 4 }
must_source: { P[] -> A[i] : 0 <= i < 3; Q[] -> A[2] }
schedule:
  domain: { P[]; Q[]; R[] }
  child:
    sequence:
    - filter: { P[]; Q[] }
    - filter: { R[] }
";
    let flow = text.parse::<AccessInfo>().unwrap().compute_flow(None).unwrap();
    for (found, expected) in [
        (&flow.must_dependence, "{ P[] -> [R[] -> A[i]] : 0 <= i < 2 }"),
        (&flow.may_dependence, "{ P[] -> [R[] -> A[i]] : 0 <= i < 3; Q[] -> [R[] -> A[2]] }"),
        (&flow.must_no_source, "{ R[] -> A[3] }"),
    ] {
        assert!(found.is_equal(&expected.parse().unwrap(), None).unwrap(), "{found}");
    }
}

#[test]
fn an_unknown_key_is_an_error_with_its_place() {
    let error = "sink: { }\nschedule_map: { }\nsource: { }\n".parse::<AccessInfo>().unwrap_err();
    assert_eq!(error.to_string(), "3:1: the key `source` does not belong here");
}
