//! Transitive closures and powers.

use std::collections::BTreeSet;

use motzkin_presburger::{Budget, Dim, Error, Map, UnionMap};
use proptest::collection::vec;
use proptest::prelude::*;

use motzkin_presburger::strategies::{Points, formula, grid_where, integers, points_of};

fn composed(first: &Points, second: &Points) -> Points {
    let onward = |&[n, x, y]: &[i128; 3]| {
        second.range([n, y, i128::MIN]..=[n, y, i128::MAX]).map(move |next| [n, x, next[2]])
    };
    first.iter().flat_map(onward).collect()
}

fn closed(steps: &Points) -> Points {
    let mut paths = steps.clone();
    loop {
        let longer = &paths | &composed(&paths, steps);
        if longer == paths {
            return paths;
        }
        paths = longer;
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: crate::config().cases / 4, ..crate::config() })]

    #[test]
    fn a_closure_holds_all_paths_and_if_exact_no_more(a in formula()) {
        let (closure, paths) = (a.map().transitive_closure(None)?, closed(&a.points()));
        let found = points_of(&closure.map);
        prop_assert!(found == paths || !closure.is_exact && found.is_superset(&paths));
    }

    #[test]
    fn powers_follow_paths_of_one_length(a in formula()) {
        let (steps, powers) = (a.points(), a.map().power(None)?);
        let mut paths = steps.clone();
        for length in 1..=3 {
            let found = points_of(&powers.map.fix(Dim::In(0), length).range().unwrap()?);
            prop_assert!(found == paths || !powers.is_exact && found.is_superset(&paths));
            prop_assert_eq!(&points_of(&a.map().fixed_power(length, None)?), &paths);
            prop_assert_eq!(&points_of(&a.map().fixed_power(-length, None)?.reverse()), &paths);
            paths = composed(&paths, &steps);
        }
    }

    #[test]
    fn paths_lead_through_other_spaces(a in formula(), b in formula()) {
        let union: UnionMap = format!("[n] -> {{ A[x] -> B[y] : {a:?}; B[x] -> A[y] : {b:?} }}").parse()?;
        let closure = union.transitive_closure(None)?;
        let cycles = closed(&composed(&a.points(), &b.points()));
        let crossings = &a.points() | &composed(&cycles, &a.points());
        for (space, paths) in [("{ A[x] -> A[y] }", cycles), ("{ A[x] -> B[y] }", crossings)] {
            let found = points_of(&closure.map.extract(&space.parse()?));
            prop_assert!(found == paths || !closure.is_exact && found.is_superset(&paths));
        }
    }

    #[test]
    fn steps_in_the_plane_reach_what_a_search_reaches(
        steps in vec(([-1..=2_i128, -2..=2_i128], 0..=1_i128, -1..=1_i128, -2..=3_i128), 1..=3),
        scale in prop_oneof![Just(1_i128), Just(1 << 31), Just(1 << 63)],
    ) {
        // Each step moves by `d` or a little further, from the grid points on one side of a line.
        let piece = |([dx, dy], slack, slope, limit): &([i128; 2], i128, i128, i128)| format!(
            "[x, y] -> [x + {dx}*{scale}, v] : x mod {scale} = 0 and 0 <= x <= 3*{scale} and 0 <= y <= 3
             and 0 <= v - y - {dy} <= {slack} and {slope}*{scale}y + x >= {limit}*{scale}"
        );
        let map: Map = format!("{{ {} }}", steps.iter().map(piece).collect::<Vec<_>>().join("; ")).parse()?;
        let closure = map.transitive_closure(None)?;
        prop_assert!(closure.is_exact || steps.len() > 1 || steps[0].1 > 0 || scale > 1);
        let square = |low, high| (low..=high).flat_map(move |x| (low..=high).map(move |y| [x, y]));
        for start in square(0, 3) {
            let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some([x, y]) = pending.pop() {
                let is_inside = (0..=3).contains(&x) && (0..=3).contains(&y);
                for ([dx, dy], slack, ..) in steps.iter().filter(|step| is_inside && step.2 * y + x >= step.3) {
                    pending.extend((0..=*slack).map(|more| [x + dx, y + dy + more]).filter(|&next| reached.insert(next)));
                }
            }
            for end in square(-2, 6) {
                let found = closure.map.contains(&integers(&[start[0] * scale, start[1], end[0] * scale, end[1]]), None)?;
                prop_assert!(found == reached.contains(&end) || found && !closure.is_exact, "{start:?} to {end:?} in {map}");
            }
        }
    }
}

#[test]
fn common_dependence_patterns_close_exactly() -> Result<(), Error> {
    let cases = [
        ("{ [i] -> [i + 1]; [i] -> [i - 1] }", "{ [i] -> [j] }"),
        ("{ [i, j] -> [j, i] }", "{ [i, j] -> [j, i]; [i, j] -> [i, j] }"),
        (
            "[n] -> { [i] -> [i + 1] : 0 <= i < n; [n] -> [0] : n >= 0 }",
            "[n] -> { [0:n] -> [0:n] }",
        ),
        (
            "[n] -> { [i, j] -> [i, j + 1] : 0 <= j < i < n; [i, i] -> [i + 1, 0] : 0 <= i < n - 1 }",
            "[n] -> { [i, j] -> [a, b] : 0 <= j <= i and 0 <= b <= a < n and i, j << a, b }",
        ),
    ];
    for (steps, paths) in cases {
        let closure = steps.parse::<Map>()?.transitive_closure(None)?;
        assert!(closure.is_exact && closure.map.is_equal(&paths.parse()?, None)?, "{closure:?}");
    }
    Ok(())
}

#[test]
fn an_endless_row_does_not_prove_a_path_out_of_it() -> Result<(), Error> {
    let steps: Map = "{ [0, j] -> [0, j + 1]; [0, j] -> [1, k] : j < 0 }".parse()?;
    let closure = steps.transitive_closure(None)?;
    assert!(closure.is_exact);
    assert!(!closure.map.contains(&integers(&[0, 0, 1, 5]), None)?);
    Ok(())
}

#[test]
fn a_closure_needs_one_tuple_and_enough_budget() -> Result<(), Error> {
    let error = "{ A[i] -> B[i] }".parse::<Map>()?.transitive_closure(None).unwrap_err();
    assert_eq!(error.to_string(), "the spaces { A[i] } and { B[i0] } do not match");
    let doubling: Map = "{ [i] -> [2i] : i > 0 }".parse()?;
    assert_eq!(doubling.transitive_closure(&Budget::steps(300)), Err(Error::BudgetSpent));
    assert_eq!(doubling.fixed_power(1_i64 << 24, None), Err(Error::BudgetSpent));
    assert_eq!(points_of(&doubling.fixed_power(0, None)?), grid_where(|[x, y, _]| x == y));
    Ok(())
}

#[test]
fn steps_that_stay_in_place_do_not_spoil_exactness() -> Result<(), Error> {
    let steps: Map = "[n] -> { [i] -> [i:i + 2]; [i] -> [i + 3] : 0 <= i < n }".parse()?;
    let closure = steps.transitive_closure(None)?;
    assert!(closure.is_exact && closure.map.is_equal(&"{ [i] -> [i:] }".parse()?, None)?);
    Ok(())
}
