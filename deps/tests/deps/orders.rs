//! Dataflow in orders that leave instances unordered, or run one several times.

use std::collections::BTreeSet;

use motzkin_deps::{AccessInfo, Flow, Order};
use motzkin_presburger::UnionMap;
use proptest::{array::uniform4, prelude::*};

use crate::programs::for_all;

const N_INSTANCES: i64 = 3;

/// `S[i]` touches `A[stride·i + offset]` at the times from `slope·i + start` on, `n_runs` of them.
#[derive(Clone, Copy, Debug)]
struct Statement {
    stride: i64,
    offset: i64,
    slope: i64,
    start: i64,
    n_runs: i64,
}

fn statement() -> impl Strategy<Value = Statement> {
    (0..2_i64, 0..2_i64, prop_oneof![Just(2), Just(-2)], -2..3_i64, 1..3_i64).prop_map(
        |(stride, offset, slope, start, n_runs)| Statement { stride, offset, slope, start, n_runs },
    )
}

#[derive(Clone, Copy, PartialEq)]
struct Run {
    statement: usize,
    instance: i64,
    element: i64,
    time: i64,
}

const SINK: usize = 0;
const MAY_SOURCE: usize = 3;

/// The four answers by their definition. The statements `S1` and `S2` are must-sources.
fn enumerated(statements: &[Statement], is_before: impl Fn(&Run, &Run) -> bool) -> [UnionMap; 4] {
    let mut runs = Vec::new();
    for (statement, it) in statements.iter().enumerate() {
        for (instance, k) in (0..N_INSTANCES).flat_map(|i| (0..it.n_runs).map(move |k| (i, k))) {
            let (element, time) =
                (it.stride * instance + it.offset, it.slope * instance + it.start);
            runs.push(Run { statement, instance, element, time: time + k });
        }
    }
    let mut answers: [BTreeSet<String>; 4] = Default::default();
    for sink in runs.iter().filter(|run| run.statement == SINK) {
        let is_earlier_write = |run: &&Run| {
            run.statement != SINK && run.element == sink.element && is_before(run, sink)
        };
        let earlier = runs.iter().filter(is_earlier_write);
        let certain = || earlier.clone().filter(|run| run.statement != MAY_SOURCE);
        let visible: Vec<&Run> =
            earlier.clone().filter(|run| !certain().any(|later| is_before(run, later))).collect();
        let access = format!("S{SINK}[{}] -> A[{}]", sink.instance, sink.element);
        for source in &visible {
            let pair = format!("S{}[{}] -> [{access}]", source.statement, source.instance);
            if visible.len() == 1 && source.statement != MAY_SOURCE {
                answers[0].insert(pair.clone());
            }
            answers[1].insert(pair);
        }
        answers[2].extend(visible.is_empty().then(|| access.clone()));
        answers[3].extend(certain().next().is_none().then_some(access));
    }
    answers.map(|pieces| union(pieces).parse().unwrap())
}

fn union(pieces: impl IntoIterator<Item = String>) -> String {
    format!("{{ {} }}", Vec::from_iter(pieces).join("; "))
}

fn flow(statements: &[Statement], order: Order) -> [UnionMap; 4] {
    let accesses = |chosen: &[usize]| {
        let access = |&k: &usize| {
            format!("S{k}[i] -> A[{}i + {}]", statements[k].stride, statements[k].offset)
        };
        union(chosen.iter().map(access)).parse().unwrap()
    };
    let problem = AccessInfo {
        must_source: accesses(&[1, 2]),
        may_source: accesses(&[MAY_SOURCE]),
        ..AccessInfo::new(accesses(&[SINK]), order)
    };
    let Flow { must_dependence, may_dependence, must_no_source, may_no_source } =
        problem.compute_flow(None).unwrap();
    [must_dependence, may_dependence, must_no_source, may_no_source]
}

fn times(statements: &[Statement]) -> UnionMap {
    let piece = |(k, Statement { slope, start, n_runs, .. }): (usize, &Statement)| {
        format!(
            "S{k}[i] -> [t] : 0 <= i < {N_INSTANCES} and 0 <= t - ({slope}i + {start}) < {n_runs}"
        )
    };
    union(statements.iter().enumerate().map(piece)).parse().unwrap()
}

fn assert_same(found: [UnionMap; 4], expected: [UnionMap; 4]) {
    for (found, expected) in found.iter().zip(&expected) {
        assert!(found.is_equal(expected, None).unwrap(), "{found}\nis not\n{expected}");
    }
}

#[test]
fn tied_and_repeated_times_give_the_flow_of_the_definition() {
    for_all(150, uniform4(statement()), |statements| {
        let found = flow(&statements, Order::Map(times(&statements)));
        assert_same(found, enumerated(&statements, |a, b| a.time < b.time));
    });
}

#[test]
fn extensions_and_sets_give_the_flow_of_the_definition() {
    for_all(150, uniform4(statement()), |statements| {
        let tree = format!(
            r#"{{ domain: "{{ T[t] : -9 <= t <= 9 }}", child: {{ schedule: "[{{ T[t] -> [(t)] }}]",
            child: {{ extension: "{}", child: {{ sequence: [
                {{ filter: "{{ T[t]; S1[i]; S2[i]; S3[i] }}", child: {{ set: [
                    {{ filter: "{{ T[t]; S1[i] }}" }}, {{ filter: "{{ S2[i] }}" }},
                    {{ filter: "{{ S3[i] }}" }} ] }} }},
                {{ filter: "{{ S0[i] }}" }} ] }} }} }} }}"#,
            times(&statements).reverse()
        );
        let found = flow(&statements, Order::Tree(tree.parse().unwrap()));
        let key = |run: &Run| (run.time, run.statement == SINK);
        assert_same(found, enumerated(&statements, |a, b| key(a) < key(b)));
    });
}

#[test]
fn a_repeated_group_is_expanded_and_ordered_at_each_of_its_times() {
    let problem: AccessInfo = r#"
sink: { R[t] -> A[0] }
must_source: { W[j] -> A[0] }
schedule:
  domain: { R[t] : 0 <= t < 3 }
  child:
    schedule: "[{ R[t] -> [(t)] }]"
    child:
      extension: { [t] -> G[] : t > 0 }
      child:
        sequence:
        - filter: { G[] }
          child:
            contraction: { W[j] -> G[] }
            expansion: { G[] -> W[j] : 0 <= j < 4 }
            child:
              schedule: "[{ W[j] -> [(-j)] }]"
        - filter: { R[t] }
"#
    .parse()
    .unwrap();
    let Order::Tree(tree) = &problem.order else { panic!("the order is a tree") };
    for (found, expected) in [
        (problem.compute_flow(None).unwrap().must_dependence, "{ W[0] -> [R[1:2] -> A[0]] }"),
        (problem.live_out(None).unwrap(), "{ W[0] -> A[0] }"),
        (tree.to_map().unwrap(), "{ W[j = 0:3] -> [1:2, 0, -j]; R[t = 0:2] -> [t, 1, 0] }"),
    ] {
        assert!(found.is_equal(&expected.parse().unwrap(), None).unwrap(), "{found}");
    }
}
