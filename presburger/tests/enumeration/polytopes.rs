//! Counting, enumeration, convex hulls, boxes, vertices and duals.

use std::collections::BTreeSet;

use motzkin_presburger::{Aff, BasicSet, Dim, Error, Int, Map, Optimum, Point, Rational, Set};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::functions::aff;
use motzkin_presburger::strategies::{
    RADIUS, formula, grid_where, integers, points_of, small_linear, term,
};

/// Whether `point` lies in a triangle, a segment or a point of `corners`.
fn is_in_hull([x, y]: [i128; 2], corners: &[[i128; 2]]) -> bool {
    let moved: Vec<[i128; 2]> = corners.iter().map(|[a, b]| [a - x, b - y]).collect();
    let cross = |a: &[i128; 2], b: &[i128; 2]| a[0] * b[1] - a[1] * b[0];
    let surrounds = |a: &[i128; 2], b: &[i128; 2]| {
        cross(a, b) == 0 && a[0] * b[0] + a[1] * b[1] <= 0
            || cross(a, b) > 0 && moved.iter().any(|c| cross(b, c) > 0 && cross(c, a) > 0)
    };
    moved.iter().any(|a| moved.iter().any(|b| surrounds(a, b)))
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn the_points_are_listed_in_order_and_counted(a in formula()) {
        let expected: Vec<Vec<Int>> = a.points().iter().map(|point| integers(point)).collect();
        let listed: Vec<Point> = a.set().points(None).collect::<Result<_, _>>()?;
        prop_assert_eq!(&listed.iter().map(|point| point.coordinates().to_vec()).collect::<Vec<_>>(), &expected);
        prop_assert_eq!(a.set().count(None)?, Int::from(expected.len()));
        match a.set().any_point(None)? {
            Some(point) => prop_assert!(listed.contains(&point.to_string().parse()?)),
            None => prop_assert!(listed.is_empty()),
        }
    }

    #[test]
    fn counts_of_wide_polytopes_are_those_of_a_scan(rows in vec((small_linear(3), 0..=60_i128), 1..=4)) {
        let cuts: String = rows.iter().map(|(row, margin)| format!(" and {row} + {margin} >= 0")).collect();
        let set: Set = format!("{{ [n, x, y] : -20 <= n, x, y <= 20{cuts} }}").parse()?;
        let cube = (-20..=20).flat_map(|n| (-20..=20).flat_map(move |x| (-20..=20).map(move |y| [n, x, y, 0])));
        let inside = cube.filter(|&point| rows.iter().all(|(row, margin)| row.value(point) + margin >= 0));
        prop_assert_eq!(set.count(None)?, Int::from(inside.count()));
    }

    #[test]
    fn a_set_is_bounded_or_a_singleton_for_each_parameter_value(a in formula()) {
        let (set, points) = (a.set(), a.points());
        let values: BTreeSet<i128> = points.iter().map(|point| point[0]).collect();
        prop_assert_eq!(set.is_singleton(None)?, values.len() == points.len());
        prop_assert!(set.eliminate(Dim::Param(0), 1).is_bounded(None)?);
        prop_assert_eq!(set.eliminate(Dim::Out(1), 1).is_bounded(None)?, points.is_empty());
    }

    #[test]
    fn the_hull_of_points_is_the_union_of_their_triangles(
        corners in vec([-RADIUS..=RADIUS, -RADIUS..=RADIUS], 1..=6),
        shear in prop_oneof![Just(0_i128), Just(1 << 31), Just(1 << 63)],
    ) {
        let pieces: Vec<String> = corners.iter().map(|[x, y]| format!("[{x}, {}]", y + shear * x)).collect();
        let hull = format!("[n] -> {{ {} }}", pieces.join("; ")).parse::<Set>()?.convex_hull(None)?;
        let upright = hull.apply(&format!("{{ [x, y] -> [x, y - {shear}x] }}").parse()?)?;
        prop_assert_eq!(points_of(&upright), grid_where(|[_, x, y]| is_in_hull([x, y], &corners)));
    }

    #[test]
    fn a_convex_hull_holds_the_points_and_stays_in_their_box(a in formula()) {
        let in_box = grid_where(|point| point.iter().all(|value| value.abs() <= RADIUS));
        for hull in [a.set().convex_hull(None)?, a.set().polyhedral_hull(None)?] {
            let found = points_of(&hull);
            prop_assert!(found.is_superset(&a.points()) && found.is_subset(&in_box));
        }
    }

    #[test]
    fn rational_optima_enclose_all_values(a in formula(), objective in term(3)) {
        let (least, most) = (a.set().rational_min(&aff(&objective), None)?, a.set().rational_max(&aff(&objective), None)?);
        for point in a.points() {
            let value = Some(Rational::from(Int::from(objective.value(point))));
            prop_assert!(least.clone().bounded().is_some() && least.clone().bounded() <= value && value <= most.clone().bounded());
        }
    }

    #[test]
    fn the_best_vertex_lies_between_the_rational_and_the_integer_optimum(rows in vec(small_linear(3), 1..=3), objective in small_linear(3), n in -2..=2_i128) {
        let cuts: String = rows.iter().map(|row| format!(" and {row} >= 0")).collect();
        let set: BasicSet = format!("[n] -> {{ [x, y] : -3 <= x, y <= 3{cuts} }}").parse()?;
        let objective: Aff = format!("[n] -> {{ [x, y] -> [{objective}] }}").parse()?;
        let mut values = Vec::new();
        for vertex in set.vertices(None)? {
            let (x, y) = (vertex.at(0).eval(&integers(&[n]), None)?, vertex.at(1).eval(&integers(&[n]), None)?);
            let part = |value: Rational, dim| value * objective.coefficient(dim);
            values.extend(x.zip(y).map(|(x, y)| part(x, Dim::Out(0)) + part(y, Dim::Out(1)) + objective.eval(&integers(&[n, 0, 0]))));
        }
        // Fixing the parameter tightens the constraints, which can only raise the least value.
        match set.fix(Dim::Param(0), n).min_val(&objective, None)? {
            Optimum::Bounded(least) => prop_assert!(values.iter().min().is_some_and(|low| *low <= least.into())),
            other => prop_assert_eq!(other, Optimum::Empty),
        }
        let relaxed = set.rational_min(&objective, None)?;
        prop_assert!(values.iter().all(|value| relaxed.clone().bounded().is_none_or(|low| low <= *value)));
    }

    #[test]
    fn the_solutions_of_the_dual_hold_the_hull_and_reach_no_further_than_the_set(a in formula()) {
        let set = a.set().remove_divs(None)?.detect_equalities(None)?;
        let back = set.coefficients(None)?.solutions(set.space(), None)?;
        prop_assert!(points_of(&back).is_superset(&points_of(&set.convex_hull(None)?.into())));
        for constraint in set.basic_sets().flat_map(|part| part.constraints()).filter(|row| !row.involves_divs()) {
            let form = constraint.aff()?;
            prop_assert!(back.rational_min(&form, None)?.bounded() >= set.rational_min(&form, None)?.bounded());
        }
    }

    #[test]
    fn outputs_lie_in_their_box_and_on_their_lattice(a in formula()) {
        let (tile, lattice) = (a.map().fixed_box(None)?, a.map().range_stride(0, None)?);
        prop_assert_eq!(tile.is_none(), a.points().is_empty());
        for (tile, [n, x, y]) in tile.iter().flat_map(|tile| a.points().into_iter().map(move |point| (tile, point))) {
            let from = |offset: &Aff| Rational::from(Int::from(y)) - offset.eval(&integers(&[n, x]));
            let place = from(&tile.offset.at(0));
            prop_assert!(place >= Int::ZERO.into() && place < tile.sizes[0].clone().into());
            prop_assert!(tile.sizes[0] <= Int::from(2 * RADIUS + 1));
            prop_assert!((from(&lattice.offset) / &lattice.stride).is_integer());
        }
    }
}

#[test]
fn a_hull_ends_at_the_last_point_of_a_lattice() -> Result<(), Error> {
    let set: Set = "{ [x, y] : x = 2y and 0 <= x <= 11; [0, y] }".parse()?;
    assert_eq!(set.convex_hull(None)?.to_string(), "{ [x, y] : 0 <= x <= 10 }");
    Ok(())
}

#[test]
fn huge_sets_are_counted_in_closed_form() -> Result<(), Error> {
    let side = Int::from(1_i128 << 63);
    let simplex: Set = "{ [i, j, k] : 0 <= k < j < i < 2^63 }".parse()?;
    assert_eq!(simplex.count(None)?, &side * (&side - 1) * (&side - 2) / 6);
    let tiled: Map = "{ [i, j] -> [floor(i/32), floor(j/32)] : 0 <= j <= i < 2^63 }".parse()?;
    assert_eq!(tiled.count(None)?, &side * (&side + 1) / 2);
    assert_eq!("[n] -> { [i] : i = 0 }".parse::<Set>()?.count(None), Err(Error::Unbounded));
    Ok(())
}

#[test]
fn enumeration_ends_in_an_error_where_no_point_is_next() -> Result<(), Error> {
    let items: Vec<_> = "{ [0, 0]; [1, j] : j < 0 }".parse::<Set>()?.points(None).collect();
    assert_eq!(items.last(), Some(&Err(Error::Unbounded)));
    Ok(())
}

#[test]
fn a_hull_with_thousands_of_vertices_and_few_facets_is_cheap() -> Result<(), Error> {
    let dims = (0..12).map(|k| format!("x{k}")).collect::<Vec<_>>().join(", ");
    let set = |condition: &str| format!("{{ [t, {dims}] : {condition} }}").parse::<Set>();
    let ends = set(&format!("t = 0 and 0 <= {dims} <= 3 or t = 5 and 5 <= {dims} <= 8"))?;
    let hull = ends.convex_hull(&motzkin_presburger::Budget::steps(500_000))?;
    assert!(hull.is_equal(&set(&format!("0 <= t <= 5 and t <= {dims} <= t + 3"))?, None)?);
    Ok(())
}
