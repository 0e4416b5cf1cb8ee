//! The dependences of models, against a run.

use std::{cell::Cell, collections::BTreeSet};

use motzkin_deps::{
    Analysis, DependenceKind, Dependences, Reference, Tagging, carried_pair, distance_vectors,
    distances,
};
use motzkin_presburger::{Budget, Error, Set};
use motzkin_scop::{
    AccessKind, Index, Scop,
    tree::{Node, Timeline},
};

use crate::{
    model::{Model, band, sequence},
    programs::{for_all, program, to_scop},
    run::{Event, events, holds},
};

/// The writes to the event's element that `others` reaches up to the first must-write, and whether
/// there is no such write.
fn visible<'a>(
    scop: &Scop,
    event: &Event,
    others: impl Iterator<Item = &'a Event>,
    analysis: Analysis,
) -> (Vec<&'a Event>, bool) {
    let mut found = Vec::new();
    for other in others.filter(|other| other.element == event.element && other.time != event.time) {
        if other.kind(scop) != AccessKind::Read {
            found.push(other);
        }
        if other.kind(scop) == AccessKind::MustWrite && analysis == Analysis::ValueBased {
            return (found, false);
        }
    }
    (found, true)
}

fn is_overwritten_by_itself(scop: &Scop, read: Reference) -> bool {
    let write = scop.statements[read.statement].accesses.last().unwrap();
    let alike =
        |pair: (&Index, &Index)| matches!(pair, (Index::Affine(a), Index::Affine(b)) if a == b);
    (write.kind, write.array) == (AccessKind::MustWrite, read.of(scop).array)
        && write.subscripts.iter().zip(&read.of(scop).subscripts).all(alike)
}

/// Compares with the definition, and returns the number of dependent pairs.
fn compare(scop: &Scop, analysis: Analysis, n: i64) -> usize {
    let arrays: Vec<_> = scop.arrays.indices().collect();
    let found = Dependences::compute(scop, &arrays, &DependenceKind::ALL, analysis, None).unwrap();
    let events = events(scop, n);
    let mut expected = BTreeSet::new();
    for (index, event) in events.iter().enumerate() {
        let is_listed = |list: &[(Reference, Set)]| {
            list.iter().any(|(reference, set)| {
                *reference == event.reference && holds(set, n, &[&event.instance])
            })
        };
        let (later, is_last) = visible(scop, event, events[index..].iter(), analysis);
        if event.kind(scop) == AccessKind::Read {
            let (earlier, is_first) = visible(scop, event, events[..index].iter().rev(), analysis);
            assert_eq!(is_listed(&found.live_in), is_first, "{event:?}\n{found}");
            expected.extend(earlier.into_iter().map(|write| (DependenceKind::Raw, write, event)));
            if analysis == Analysis::MemoryBased || !is_overwritten_by_itself(scop, event.reference)
            {
                expected.extend(later.into_iter().map(|write| (DependenceKind::War, event, write)));
            }
        } else {
            assert_eq!(is_listed(&found.live_out), is_last, "{event:?}\n{found}");
            expected.extend(later.into_iter().map(|write| (DependenceKind::Waw, event, write)));
        }
    }
    let mut actual = BTreeSet::new();
    for dependence in &found.list {
        let of = |reference| events.iter().filter(move |event| event.reference == reference);
        for source in of(dependence.source) {
            let sinks = of(dependence.sink)
                .filter(|sink| holds(&dependence.relation, n, &[&source.instance, &sink.instance]));
            actual.extend(sinks.map(|sink| (dependence.kind, source, sink)));
        }
    }
    assert_eq!(actual.symmetric_difference(&expected).next(), None, "{}{found}", scop.schedule);
    expected.len()
}

#[test]
fn dependences_are_those_of_a_run() {
    for (analysis, cases) in [(Analysis::ValueBased, 250), (Analysis::MemoryBased, 40)] {
        let n_pairs = Cell::new(0);
        for_all(cases, (program(true), 1..4_i64), |(program, n)| {
            n_pairs.set(n_pairs.get() + compare(&to_scop(&program, ""), analysis, n));
        });
        assert!(n_pairs.get() > 10 * cases as usize, "the programs have few dependences");
    }
}

#[test]
fn dependences_under_tiling_are_those_of_a_run_whether_it_is_legal_or_not() {
    let n_pairs = Cell::new(0);
    for_all(
        40,
        (0..3_i64, -2..3_i64, 0..3_i64, proptest::bool::ANY),
        |(rows, columns, skew, has_offsets)| {
            let across = format!("j + {skew}i");
            let points = if has_offsets {
                ["i mod 2".into(), format!("({across}) mod 3")]
            } else {
                ["i".into(), across.clone()]
            };
            let body = sequence(&[("S[i, j]", "leaf"), ("T[i, j]", "leaf")]);
            let both = ["S[i, j]", "T[i, j]"];
            let scop = (Model::new("").memory("A", 2).memory("V", 1))
                .statement(
                    "S[i, j] : 0 <= i, j < n",
                    &[&format!("r A[i - {rows}, j + {columns}]"), "r V[i]", "w V[i]"],
                )
                .statement("T[i, j] : 0 <= i, j < n", &["r V[i]", "w A[i, j]"])
                .scheduled(&band(
                    &both,
                    &["floor(i/2)", &format!("floor(({across})/3)"), &points[0], &points[1]],
                    &body,
                ));
            n_pairs.set(n_pairs.get() + compare(&scop, Analysis::ValueBased, 5));
        },
    );
    assert!(n_pairs.get() > 3000);
}

fn stencil() -> Scop {
    Model::new("")
        .memory("A", 2)
        .statement(
            "S[i, j] : 0 < i < n and 0 <= j < n",
            &["r A[i - 1, j + 2]", "r A[0, j]", "w A[i, j]"],
        )
        .scheduled(&band(&["S[i, j]"], &["i", "j"], "leaf"))
}

#[test]
fn tags_name_the_element_or_the_access() {
    let scop = stencil();
    let found = Dependences::of(&scop, None).unwrap();
    let domain = "0 < i < n - 1 and 2 <= j < n";
    for (tagging, expected) in [
        (Tagging::Statement, "S[i, j] -> S[i + 1, j - 2]"),
        (Tagging::Element, "[S[i, j] -> A[i, j]] -> [S[i + 1, j - 2] -> A[i, j]]"),
        (Tagging::Access, "[S[i, j] -> S_access2[]] -> [S[i + 1, j - 2] -> S_access0[]]"),
    ] {
        let relation = found.relation(&scop, &[DependenceKind::Raw], tagging).unwrap();
        let expected = format!("[n] -> {{ {expected} : {domain} }}").parse().unwrap();
        assert!(relation.is_equal(&expected, None).unwrap(), "{relation}");
    }
}

#[test]
fn loops_report_what_they_carry() {
    let scop = stencil();
    let timeline = Timeline::of_tree(&scop.schedule, None).unwrap();
    let Node::Band(band, _) = &scop.schedule.root else { unreachable!() };
    let all = Dependences::of(&scop, None)
        .unwrap()
        .relation(&scop, &DependenceKind::ALL, Tagging::Statement)
        .unwrap();
    let pair = carried_pair(&timeline, &all, band, 0, None).unwrap().unwrap();
    assert_eq!(&pair.points[0].1[0] + motzkin_presburger::Int::ONE, pair.points[1].1[0]);
    assert_eq!(carried_pair(&timeline, &all, band, 1, None), Ok(None));

    let vectors = distance_vectors(&timeline, all.single().unwrap()).unwrap();
    assert!(vectors.is_equal(&"[n] -> { [1, -2] : n >= 3 }".parse().unwrap(), None).unwrap());
    for (relation, expected) in [
        ("S[i, j] -> S[i + 1, j - 2]", "1 -2"),
        ("S[i, j] -> S[a, b] : a > i", "< *"),
        ("S[i, j] -> S[a, b] : a >= i and b < j", "<= >"),
    ] {
        let found = distances(&timeline, &format!("{{ {relation} }}").parse().unwrap(), None)
            .unwrap()
            .unwrap();
        assert_eq!(format!("{} {}", found[0], found[1]), expected);
    }
}

#[test]
fn the_context_rules_dependences_out() {
    let shifted = |context| {
        let model = Model::new(context)
            .memory("A", 1)
            .statement("S[i] : 0 <= i < 10", &["r A[i + n]", "w A[i]"]);
        Dependences::of(&model.scheduled(&band(&["S[i]"], &["i"], "leaf")), None)
            .unwrap()
            .list
            .len()
    };
    assert_eq!([shifted(""), shifted("n >= 0"), shifted("n >= 10")], [2, 1, 0]);
}

#[test]
fn a_spent_budget_is_an_error() {
    assert!(matches!(Dependences::of(&stencil(), &Budget::steps(3)), Err(Error::BudgetSpent)));
}
