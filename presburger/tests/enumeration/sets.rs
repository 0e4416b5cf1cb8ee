//! Operations on sets.

use motzkin_presburger::{Aff, Dim, Int, Optimum, Set};
use proptest::prelude::*;

use motzkin_presburger::strategies::{
    RADIUS, formula, grid, grid_where, integers, points_of, term,
};

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn parsing_and_printing_keep_the_points(a in formula()) {
        prop_assert_eq!(points_of(&a.set()), a.points());
    }

    #[test]
    fn boolean_operations_are_those_of_the_points(a in formula(), b in formula()) {
        let (left, right) = (a.points(), b.points());
        prop_assert_eq!(points_of(&a.set().intersect(&b.set())?), &left & &right);
        prop_assert_eq!(points_of(&a.set().union(&b.set())?), &left | &right);
        prop_assert_eq!(points_of(&a.set().subtract(&b.set(), None)?), &left - &right);
        prop_assert_eq!(points_of(&a.set().complement(None)?), grid_where(|point| !left.contains(&point)));
    }

    #[test]
    fn tests_agree_with_the_points(a in formula(), b in formula()) {
        let (left, right, both) = (a.points(), b.points(), a.set().intersect(&b.set())?);
        prop_assert_eq!(a.set().is_empty(None)?, left.is_empty());
        prop_assert_eq!(a.set().is_subset(&b.set(), None)?, left.is_subset(&right));
        prop_assert_eq!(a.set().is_disjoint(&b.set(), None)?, left.is_disjoint(&right));
        prop_assert_eq!(both.is_equal(&b.set(), None)?, right.is_subset(&left));
    }

    #[test]
    fn a_sample_is_a_point(a in formula()) {
        let sample = points_of(&Set::from(a.set().sample(None)?));
        prop_assert_eq!(sample.len(), a.points().len().min(1));
        prop_assert!(sample.is_subset(&a.points()));
    }

    #[test]
    fn projection_keeps_exactly_the_points_with_a_witness(a in formula()) {
        let points = a.points();
        let shadow = grid_where(|[n, x, _]| points.iter().any(|point| point[..2] == [n, x]));
        prop_assert_eq!(&points_of(&a.set().project_out(Dim::Out(1), 1)), &shadow);
        prop_assert_eq!(&points_of(&a.set().eliminate(Dim::Out(1), 1).compute_divs(None)?), &shadow);
        prop_assert_eq!(points_of(&a.set().params()), grid_where(|[n, ..]| points.iter().any(|point| point[0] == n)));
    }

    #[test]
    fn rewriting_keeps_the_points(a in formula()) {
        let (set, points) = (a.set(), a.points());
        prop_assert_eq!(&points_of(&set.remove_redundancies(None)?), &points);
        prop_assert_eq!(&points_of(&set.detect_equalities(None)?), &points);
        let explicit = set.compute_divs(None)?;
        prop_assert_eq!(&points_of(&explicit), &points);
        prop_assert!(explicit.basic_sets().all(|basic| basic.divs().iter().all(Option::is_some)));
        let disjoint = set.make_disjoint(None)?;
        prop_assert_eq!(&points_of(&disjoint), &points);
        prop_assert_eq!(disjoint.basic_sets().map(|basic| points_of(&basic).len()).sum::<usize>(), points.len());
    }

    #[test]
    fn coalescing_keeps_the_points_and_adds_no_disjunct(a in formula(), b in formula()) {
        let shattered = a.set().subtract(&b.set(), None)?.union(&a.set().intersect(&b.set())?)?;
        for set in [a.set(), shattered] {
            let coalesced = set.coalesce(None)?;
            prop_assert_eq!(points_of(&coalesced), a.points());
            prop_assert!(coalesced.n_disjuncts() <= set.n_disjuncts());
        }
    }

    #[test]
    fn a_gist_agrees_within_its_context(a in formula(), b in formula()) {
        let context = b.points();
        prop_assert_eq!(&points_of(&a.set().gist(&b.set(), None)?) & &context, &a.points() & &context);
    }

    #[test]
    fn relaxations_hold_the_points(a in formula()) {
        let set = a.set();
        let relaxations: [Set; 6] = [
            set.simple_hull(None)?.into(),
            set.unshifted_simple_hull(None)?.into(),
            set.remove_divs(None)?,
            set.remove_unknown_divs(None)?,
            set.drop_constraints_involving_dims(Dim::Out(0), 1),
            set.drop_constraints_not_involving_dims(Dim::Out(0), 1),
        ];
        for relaxation in relaxations {
            prop_assert!(points_of(&relaxation).is_superset(&a.points()), "{}", relaxation);
        }
    }

    #[test]
    fn removing_divisions_leaves_none_and_keeps_the_box(a in formula()) {
        let plain = a.set().remove_divs(None)?;
        prop_assert!(plain.basic_sets().all(|basic| basic.n_divs() == 0));
        prop_assert!(points_of(&plain).iter().flatten().all(|value| value.abs() <= RADIUS));
        let explicit = a.set().remove_unknown_divs(None)?;
        prop_assert!(explicit.basic_sets().all(|basic| basic.divs().iter().all(Option::is_some)));
    }

    #[test]
    fn the_affine_hull_has_the_dimension_of_the_points(a in formula(), b in formula()) {
        let points: Vec<_> = (&a.points() & &b.points()).into_iter().collect();
        let hull = a.set().intersect(&b.set())?.affine_hull(None)?;
        prop_assert_eq!(hull.is_obviously_empty(), points.is_empty());
        let Some(origin) = points.first() else { return Ok(()) };
        let mut steps: Vec<[i128; 3]> = points.iter().map(|point| std::array::from_fn(|k| point[k] - origin[k])).collect();
        let mut rank = 0;
        for k in 0..3 {
            let Some(pivot) = steps.iter().find(|step| step[k] != 0).copied() else { continue };
            steps = steps.iter().map(|step| std::array::from_fn(|j| step[j] * pivot[k] - pivot[j] * step[k])).collect();
            rank += 1;
        }
        prop_assert_eq!(hull.n_constraints(), 3 - rank);
        prop_assert!(points_of(&hull).is_superset(&points.into_iter().collect()));
    }

    #[test]
    fn optima_are_the_extreme_values(a in formula(), objective in term(3)) {
        let aff: Aff = format!("[n] -> {{ [x, y] -> [({objective})] }}").parse()?;
        let values: Vec<Int> = a.points().into_iter().map(|point| objective.value(point).into()).collect();
        let expected = |value: Option<&Int>| value.cloned().map_or(Optimum::Empty, Optimum::Bounded);
        prop_assert_eq!(a.set().min_val(&aff, None)?, expected(values.iter().min()));
        prop_assert_eq!(a.set().max_val(&aff, None)?, expected(values.iter().max()));
    }

    #[test]
    fn lexicographic_optima_are_the_first_and_last_points(a in formula()) {
        let points = a.points();
        let fibre = |n: i128| points.iter().copied().filter(move |point| point[0] == n);
        let params = || -RADIUS..=RADIUS;
        prop_assert_eq!(points_of(&a.set().lexmin(None)?), params().filter_map(|n| fibre(n).min()).collect());
        prop_assert_eq!(points_of(&a.set().lexmax(None)?), params().filter_map(|n| fibre(n).max()).collect());
        let greatest = a.set().dim_max(1, None)?;
        for n in params() {
            let expected = fibre(n).map(|point| Int::from(point[2]).into()).max();
            prop_assert_eq!(greatest.eval(&[n.into()], None)?, expected);
        }
        for basic in a.set().basic_sets() {
            prop_assert_eq!(basic.lexmin_point(None)?, points_of(&basic).first().map(|point| integers(point)));
        }
    }

    #[test]
    fn a_stride_divides_every_distance_from_its_offset(a in formula()) {
        let found = a.set().stride(1, None)?;
        for point in a.points() {
            let distance = found.offset.eval(&integers(&point)) - Int::from(point[2]);
            prop_assert!((distance / &found.stride).is_integer(), "{:?}", found);
        }
    }

    #[test]
    fn the_dual_holds_only_forms_that_are_not_negative(a in formula()) {
        let (dual, points) = (a.set().coefficients(None)?, a.points());
        for (form, constant) in grid().step_by(7).zip((0..12).cycle()) {
            let is_valid = |point: &[i128; 3]| constant + (0..3).map(|k| form[k] * point[k]).sum::<i128>() >= 0;
            if dual.contains(&integers(&[constant, form[0], form[1], form[2]]), None)? {
                prop_assert!(points.iter().all(is_valid));
            } else {
                prop_assert!(constant < RADIUS * form.iter().map(|value| value.abs()).sum::<i128>());
            }
        }
    }
}
