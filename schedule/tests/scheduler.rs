//! The scheduler's results, held against the pairs of instances one by one.

use std::cell::Cell;

use motzkin_deps::{Fault, Violation, check_schedule};
use motzkin_presburger::{Budget, Error, Int, Map, Tuple, UnionMap, UnionSet};
use motzkin_schedule::scheduler::{
    Algorithm, BandOptions, BandProblem, BandStatement, DualCache, Edge, Fusion, Refusal,
    ScheduleConstraints, ScheduleError, ScheduleOptions, outer_band, transform_legally,
};
use motzkin_scop::{
    Schedule,
    tree::{Member, Node, Timeline, Transformation},
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

/// The rows of the outer band of one statement `S[i, j]`, with `!` after a coincident one.
fn band_of(dependence: &str, fixed: &[Vec<i64>], options: BandOptions) -> String {
    let domain: motzkin_presburger::Set = "[n] -> { S[i, j] : 0 <= i, j < n }".parse().unwrap();
    let relation = format!("[n] -> {{ {dependence} }}").parse::<Map>().unwrap();
    let relation = relation.intersect_domain(&domain).unwrap().intersect_range(&domain).unwrap();
    let problem = BandProblem {
        statements: vec![BandStatement { domain, fixed: fixed.to_vec() }],
        edges: vec![Edge {
            source: 0,
            sink: 0,
            relation,
            validity: true,
            coincidence: true,
            proximity: true,
        }],
        options,
    };
    let (band, mut cache) = (outer_band(&problem, None).unwrap(), DualCache::default());
    (0..2).for_each(|_| assert_eq!(cache.outer_band(&problem, None).unwrap(), band));
    let members = band.into_iter().flat_map(|band| band.members);
    members
        .map(|it| format!("{:?}{}", it.rows[0].dims, if it.coincident { "!" } else { "" }))
        .collect()
}

#[test]
fn bands_are_deep_parallel_and_plain_in_that_order() {
    let default = BandOptions::default;
    let positive = || BandOptions { negative_coefficients: false, ..default() };
    let steep = "S[i, j] -> S[i + 1, k] : j - 3 <= k <= j + 3";
    for (dependence, fixed, options, expected) in [
        ("S[i, j] -> S[i, j + 1]", vec![], default(), "[1, 0]![0, 1]"),
        ("S[i, j] -> S[i + 1, j]", vec![], default(), "[0, 1]![1, 0]"),
        ("S[i, j] -> S[i + 1, j + 1]", vec![], default(), "[1, -1]![1, 0]"),
        ("S[i, j] -> S[i + 1, j + 1]", vec![], positive(), "[1, 0][0, 1]"),
        ("S[i, j] -> S[i, j - 1]", vec![vec![1, 0]], default(), "[0, -1]"),
        ("S[i, j] -> S[i, j - 1]", vec![vec![1, 0]], positive(), ""),
        (steep, vec![], default(), "[1, 0][3, 1]"),
        (steep, vec![], BandOptions { max_coefficient: 2, ..default() }, "[1, 0]"),
        ("S[i, j] -> S[i + 1, k]", vec![], default(), "[1, 0]"),
    ] {
        assert_eq!(band_of(dependence, &fixed, options), expected, "{dependence}");
    }
}

fn constraints(domain: &str, dependences: &str) -> ScheduleConstraints {
    let pairs = format!("[n] -> {{ {dependences} }}");
    format!(
        "domain: [n] -> {{ {domain} }}\nvalidity: {pairs}\ncoincidence: {pairs}\nproximity: {pairs}"
    )
    .parse()
    .unwrap()
}

fn assert_order(schedule: &Schedule, expected: &str) {
    let expected = format!("[n] -> {{ {expected} }}").parse::<UnionMap>().unwrap();
    assert!(
        schedule
            .to_map()
            .unwrap()
            .is_equal(&expected.intersect_domain(&schedule.domain).unwrap(), None)
            .unwrap(),
        "{schedule}"
    );
}

#[test]
fn fusion_follows_the_option() {
    let domain = "A[i] : 0 <= i < n; B[i] : 0 <= i < n; C[i] : 0 <= i < n";
    let chain = constraints(domain, "A[i] -> B[i]; B[i] -> C[j] : i - 1 <= j <= i + 1");
    for (fusion, expected) in [
        (Fusion::Minimal, "A[i] -> [0, i]; B[i] -> [1, i]; C[i] -> [2, i]"),
        (Fusion::Preserving, "A[i] -> [0, i, 0]; B[i] -> [0, i, 1]; C[i] -> [1, i, 0]"),
        (Fusion::Maximal, "A[i] -> [i, 0]; B[i] -> [i, 1]; C[i] -> [i + 1, 2]"),
    ] {
        assert_order(
            &chain
                .compute_schedule(&ScheduleOptions { fusion, ..Default::default() }, None)
                .unwrap(),
            expected,
        );
    }
}

#[test]
fn carrying_gives_a_wavefront() {
    let grid =
        constraints("S[i, j] : 0 <= i, j < n", "S[i, j] -> S[i + 1, j]; S[i, j] -> S[i, j + 1]");
    for algorithm in [Algorithm::Feautrier, Algorithm::OuterCoincidence] {
        let schedule = grid
            .compute_schedule(&ScheduleOptions { algorithm, ..Default::default() }, None)
            .unwrap();
        assert_order(&schedule, "S[i, j] -> [i + j, i]");
    }
}

#[test]
fn a_cycle_and_a_spent_budget_are_errors() {
    let cycle = constraints("A[i] : 0 <= i < n; B[i] : 0 <= i < n", "A[i] -> B[i]; B[i] -> A[i]");
    let options = ScheduleOptions::default();
    assert!(
        matches!(cycle.compute_schedule(&options, None), Err(ScheduleError::Unschedulable(it)) if it.len() == 2)
    );
    assert_eq!(
        cycle.compute_schedule(&options, &Budget::steps(2)).unwrap_err(),
        Error::BudgetSpent.into()
    );
}

#[test]
fn live_ranges_that_stay_local_may_be_reordered() {
    // `W` sets a scalar and `R` uses it; the next `W` must wait unless each pair stays together.
    let mut problem =
        constraints("W[i, j] : 0 <= i, j < n; R[i, j] : 0 <= i, j < n", "W[i, j] -> R[i, j]");
    let reuse = "[R[i, j] -> r[]] -> [W[a, b] -> w[]] : a > i or (a = i and b > j)";
    problem.conditional_validity = format!("{{ {reuse} }}").parse().unwrap();
    let depth = |problem: &ScheduleConstraints| {
        let schedule = problem.compute_schedule(&Default::default(), None).unwrap();
        assert_order(&schedule, "W[i, j] -> [i, j, 0]; R[i, j] -> [i, j, 1]");
        let Node::Band(band, _) = &schedule.root else { panic!("{schedule}") };
        band.members.len()
    };
    problem.condition = "{ [W[i, j] -> w[]] -> [R[i, j] -> r[]] }".parse().unwrap();
    assert_eq!(depth(&problem), 2);
    problem.condition = "{ [W[i, 0] -> w[]] -> [R[i, j] -> r[]] }".parse().unwrap();
    assert_eq!(depth(&problem), 1);
}

#[test]
fn a_hundred_statements_in_a_time_loop_form_one_band() {
    let domains: Vec<_> = (0..100).map(|k| format!("S{k}[t, i] : 0 <= t, i < n")).collect();
    let edge = |k| {
        format!("S{k}[t, i] -> S{}[t + {}, j] : i - 1 <= j <= i + 1", (k + 1) % 100, (k + 1) / 100)
    };
    let problem =
        constraints(&domains.join("; "), &(0..100).map(edge).collect::<Vec<_>>().join("; "));
    let schedule = problem.compute_schedule(&Default::default(), None).unwrap();
    assert!(matches!(&schedule.root, Node::Band(band, _) if band.members.len() == 2));
    assert_eq!(
        check_schedule(&Timeline::of_tree(&schedule, None).unwrap(), &problem.validity, None),
        Ok(())
    );
}

#[test]
fn an_illegal_transformation_is_refused_with_a_pair() {
    let tree = "domain: { S[i, j] : 0 <= i, j < 2 }\nchild:\n  schedule: [{ S[i, j] -> [(i)] }, { S[i, j] -> [(j)] }]";
    let (schedule, dependences) =
        (tree.parse().unwrap(), "{ S[i, j] -> S[i + 1, j - 1] }".parse().unwrap());
    let swap = Transformation::Interchange(vec![1, 0]);
    let Err(Refusal::Illegal(Violation::Found(Fault::Reversed, pair))) =
        transform_legally(&schedule, &[], &swap, &dependences, None)
    else {
        panic!("the interchange is accepted");
    };
    assert_eq!(pair.to_string(), "S[0, 1] -> S[1, 0]");
    let skew = Transformation::Skew { member: 1, by: 0, factor: 1 };
    let skewed = transform_legally(&schedule, &[], &skew, &dependences, None).unwrap();
    assert!(transform_legally(&skewed, &[], &swap, &dependences, None).is_ok());
}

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
            assert_eq!(
                check_schedule(
                    &Timeline::of_tree(&schedule, None).unwrap(),
                    &problem.validity,
                    None
                ),
                Ok(())
            );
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

#[test]
fn a_dependence_with_many_divisions_stays_cheap() {
    let sum = (2..16).map(|d| format!("floor((i + {d}j)/{})", 2 * d + 1)).collect::<Vec<_>>();
    let validity = format!("S[i, j] -> S[a, b] : a > i and b >= j and a <= {}", sum.join(" + "));
    let problem = constraints("S[i, j] : 0 <= i, j < n", &validity);
    let budget = motzkin_presburger::Budget::steps(2_000_000);
    let schedule = problem.compute_schedule(&ScheduleOptions::default(), &budget).unwrap();
    let timeline = Timeline::of_tree(&schedule, None).unwrap();
    assert_eq!(check_schedule(&timeline, &problem.validity, None), Ok(()));
}
