//! Problems whose best schedule, or whose fault, is known.

use motzkin_deps::{Fault, Violation};
use motzkin_presburger::{Budget, Error, Map, Set, UnionMap};
use motzkin_schedule::scheduler::{
    Algorithm, BandOptions, BandProblem, BandStatement, DualCache, Edge, Fusion, Refusal,
    ScheduleConstraints, ScheduleError, ScheduleOptions, outer_band, transform_legally,
};
use motzkin_scop::{
    Schedule,
    tree::{Node, Transformation},
};

use crate::{assert_legal, constraints};

/// The rows of the outer band of one statement `S[i, j]`, with `!` after a coincident one.
fn band_of(dependence: &str, fixed: &[Vec<i64>], options: BandOptions) -> String {
    let domain: Set = "[n] -> { S[i, j] : 0 <= i, j < n }".parse().unwrap();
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

fn assert_order(schedule: &Schedule, expected: &str) {
    let expected = format!("[n] -> {{ {expected} }}").parse::<UnionMap>().unwrap();
    let expected = expected.intersect_domain(&schedule.domain).unwrap();
    assert!(schedule.to_map().unwrap().is_equal(&expected, None).unwrap(), "{schedule}");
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
    assert_legal(&schedule, &problem);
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

#[test]
fn a_dependence_with_many_divisions_stays_cheap() {
    let sum = (2..16).map(|d| format!("floor((i + {d}j)/{})", 2 * d + 1)).collect::<Vec<_>>();
    let validity = format!("S[i, j] -> S[a, b] : a > i and b >= j and a <= {}", sum.join(" + "));
    let problem = constraints("S[i, j] : 0 <= i, j < n", &validity);
    let budget = Budget::steps(2_000_000);
    let schedule = problem.compute_schedule(&ScheduleOptions::default(), &budget).unwrap();
    assert_legal(&schedule, &problem);
}
