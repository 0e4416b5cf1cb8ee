//! Schedules for random dependences, held against the pairs of instances one by one.

use std::cell::Cell;

use motzkin_presburger::{Int, Tuple, UnionMap, UnionSet};
use motzkin_schedule::scheduler::{Algorithm, BandOptions, Fusion, ScheduleOptions};
use motzkin_scop::tree::{Member, Node};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::{assert_legal, constraints};

/// Two instances, each with the value of `n` before its coordinates.
type Pair = [(Tuple, Vec<Int>); 2];

/// Each node that both instances reach, with the signs of their distances in it. The last node is a
/// leaf, or the first that tells them apart.
fn way<'a>(node: &'a Node, ends: &Pair) -> Vec<(&'a Node, Vec<i32>)> {
    let (signs, child): (Vec<i32>, _) = match node {
        Node::Band(band, child) => {
            let sign = |member: &Member| {
                let [from, to] = ends.each_ref().map(|(tuple, point)| {
                    member.function.on_tuple(tuple).unwrap().single_value().unwrap().eval(point)
                });
                to.cmp(&from) as i32
            };
            (band.members.iter().map(sign).collect(), &**child)
        }
        Node::Sequence(children) | Node::Set(children) => {
            let [from, to] = ends.each_ref().map(|(tuple, _)| {
                let takes = |filter: &UnionSet| filter.iter().any(|set| set.tuple() == Some(tuple));
                children.iter().position(|(filter, _)| takes(filter)).unwrap()
            });
            (vec![to.cmp(&from) as i32], &children[from].1)
        }
        _ => return vec![(node, Vec::new())],
    };
    let below = if is_tied(&signs) { way(child, ends) } else { Vec::new() };
    [vec![(node, signs)], below].concat()
}

fn is_tied(signs: &[i32]) -> bool {
    signs.iter().all(|&sign| sign == 0)
}

/// Confirms that the tree orders the pair, and forwards in every member if it `is_dependent`.
fn judge_pair(root: &Node, ends: &Pair, is_dependent: bool) {
    let (node, signs) = way(root, ends).pop().unwrap();
    let is_forwards = match node {
        Node::Band(band, _) => (band.members.iter().zip(&signs))
            .all(|(member, &sign)| sign == 0 || sign > 0 && !member.coincident),
        Node::Sequence(_) => signs == [1],
        Node::Set(_) => false,
        _ => panic!("nothing orders {ends:?}"),
    };
    assert!(is_forwards || !is_dependent, "{ends:?}");
}

/// The value of `n` at which pairs are enumerated.
const N: i64 = 3;
const DOMAINS: &str = "S0[i, j] : 0 <= i, j < n; S1[i, j] : 0 <= i, j < n; \
                       S2[i, j] : 0 <= i, j < n; S3[i, j] : 0 <= i, j < n";

/// Two statements, and conditions on an instance `[i, j]` of the first and `[a, b]` of the second.
type Link = (usize, usize, Vec<&'static str>);

fn link() -> impl Strategy<Value = Link> {
    let relation = select(vec![
        "a = i",
        "a = i + 1",
        "b = j",
        "b = j - 1",
        "b = j + 2",
        "a = j",
        "b = i",
        "b = n - 1 - j",
        "b = 2j",
        "j = n - 1",
        "b = 0",
        "b >= j",
        "2a = i + j",
        "a + b = i + j",
        "a mod 2 = 0",
    ]);
    (0..4_usize, 0..4_usize, vec(relation, 1..4))
}

/// The pairs of the links that follow a program in which neighbours share these numbers of loops.
fn dependences(links: &[Link], shared_loops: [usize; 3]) -> String {
    let dependence = |(from, to, conditions): &Link| {
        let n_shared =
            shared_loops[*from.min(to)..*from.max(to)].iter().copied().min().unwrap_or(2);
        let textual = if from < to { "0 = 0" } else { "0 = 1" };
        let levels = ["a > i or a = i and ", "b > j or b = j and "];
        let order = levels[..n_shared]
            .iter()
            .rev()
            .fold(textual.to_owned(), |inner, level| format!("({level}{inner})"));
        format!("S{from}[i, j] -> S{to}[a, b] : {order} and {}", conditions.join(" and "))
    };
    links.iter().map(dependence).collect::<Vec<_>>().join("; ")
}

fn all_pairs() -> Vec<Pair> {
    let instance = |k| {
        (Tuple::named(format!("S{}", k / N / N), 2), [N, k / N % N, k % N].map(Int::from).to_vec())
    };
    let later =
        |k| (0..4 * N * N).filter(move |&l| l != k).map(move |l| [instance(k), instance(l)]);
    (0..4 * N * N).flat_map(later).collect()
}

fn holds(relation: &UnionMap, [from, to]: &Pair) -> bool {
    let map = relation.get(&relation.space().map_space(from.0.clone(), to.0.clone()));
    map.is_some_and(|it| it.contains(&[&from.1, &to.1[1..]].concat(), None).unwrap())
}

fn runner(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

#[test]
fn schedules_respect_random_dependences() {
    let fusion = select(vec![Fusion::Minimal, Fusion::Preserving, Fusion::Maximal]);
    let algorithm = select(vec![
        Algorithm::Pluto,
        Algorithm::Pluto,
        Algorithm::OuterCoincidence,
        Algorithm::Feautrier,
    ]);
    let inputs = (vec(link(), 1..7), [0..3_usize, 0..3, 0..3], fusion, algorithm, any::<bool>());
    let n_pairs = Cell::new(0);
    let outcome = runner(400).run(
        &inputs,
        |(edges, shared_loops, fusion, algorithm, negative_coefficients)| {
            let problem = constraints(DOMAINS, &dependences(&edges, shared_loops));
            let band = BandOptions { negative_coefficients, ..Default::default() };
            let schedule = problem
                .compute_schedule(&ScheduleOptions { band, fusion, algorithm }, None)
                .unwrap();

            for ends in all_pairs() {
                let is_dependent = holds(&problem.validity, &ends);
                judge_pair(&schedule.root, &ends, is_dependent);
                n_pairs.set(n_pairs.get() + usize::from(is_dependent));
            }
            assert_legal(&schedule, &problem);
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(n_pairs.get() > 4000, "{n_pairs:?}");
}

#[test]
fn a_conditional_pair_is_broken_only_by_a_band_in_which_its_adjacent_conditions_are_local() {
    let local = (0..4_usize, 0..4_usize, Just(vec!["a = i", "b = j"]));
    let live_ranges = vec(prop_oneof![3 => local, 1 => link()], 1..5);
    let inputs = (live_ranges, vec(link(), 1..5), [1..3_usize, 1..3, 1..3]);
    let (pairs, n_broken) = (all_pairs(), Cell::new(0));
    let outcome = runner(300).run(&inputs, |(live_ranges, reuses, shared_loops)| {
        let mut problem = constraints(DOMAINS, &dependences(&live_ranges, shared_loops));
        problem.condition = problem.validity.clone();
        problem.conditional_validity =
            constraints(DOMAINS, &dependences(&reuses, shared_loops)).validity;
        let root = &problem.compute_schedule(&Default::default(), None).unwrap().root;

        let conditions = Vec::from_iter(pairs.iter().filter(|it| holds(&problem.condition, it)));
        conditions.iter().for_each(|ends| judge_pair(root, ends, true));
        for ends in pairs.iter().filter(|it| holds(&problem.conditional_validity, it)) {
            let levels = way(root, ends);
            match levels.last().unwrap() {
                (Node::Band(..), signs) if signs.contains(&-1) => {
                    n_broken.set(n_broken.get() + 1);
                    for other in conditions.iter().filter(|it| it[1] == ends[0] || it[0] == ends[1])
                    {
                        assert!(way(root, other).len() > levels.len(), "{ends:?} by {other:?}");
                    }
                }
                (Node::Band(..), _) => {}
                _ => judge_pair(root, ends, true),
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(n_broken.get() > 200, "{n_broken:?}");
}
