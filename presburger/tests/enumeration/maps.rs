//! Operations on maps and on unions.

use motzkin_presburger::{Dim, Map, Space, UnionMap};
use proptest::prelude::*;

use motzkin_presburger::strategies::{Points, RADIUS, formula, grid_where, points_of};

fn outputs(points: &Points, n: i128, x: i128) -> impl Iterator<Item = i128> {
    (-RADIUS..=RADIUS).filter(move |&y| points.contains(&[n, x, y]))
}

fn reversed(points: &Points) -> Points {
    points.iter().map(|&[n, x, y]| [n, y, x]).collect()
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn composition_follows_two_steps(a in formula(), b in formula()) {
        let (first, second) = (a.points(), b.points());
        let expected = grid_where(|[n, x, z]| outputs(&first, n, x).any(|y| second.contains(&[n, y, z])));
        prop_assert_eq!(&points_of(&a.map().apply_range(&b.map())?), &expected);
        prop_assert_eq!(&points_of(&b.map().apply_domain(&a.map().reverse())?), &expected);
        let image = grid_where(|[n, z, _]| expected.iter().any(|point| [point[0], point[2]] == [n, z]));
        prop_assert_eq!(points_of(&a.map().range().apply(&b.map())?), image);
    }

    #[test]
    fn sides_and_differences_are_those_of_the_pairs(a in formula(), b in formula()) {
        let (pairs, others) = (a.points(), b.points());
        prop_assert_eq!(points_of(&a.map().reverse()), reversed(&pairs));
        let deltas = grid_where(|[n, delta, _]| pairs.iter().any(|&[m, x, y]| m == n && y - x == delta));
        prop_assert_eq!(points_of(&a.map().deltas()?), deltas);
        let is_input = |n, x| outputs(&others, n, x).next().is_some();
        let restricted = |side: usize| grid_where(|point| pairs.contains(&point) && is_input(point[0], point[side]));
        prop_assert_eq!(points_of(&a.map().intersect_domain(&b.map().domain())?), restricted(1));
        prop_assert_eq!(points_of(&a.map().intersect_range(&b.map().domain())?), restricted(2));
        prop_assert_eq!(points_of(&a.map().subtract_domain(&b.map().domain(), None)?), &pairs - &restricted(1));
    }

    #[test]
    fn partial_optima_split_their_domain(a in formula(), b in formula()) {
        let (pairs, others) = (a.points(), b.points());
        let is_asked = |n, x| outputs(&others, n, x).next().is_some();
        let (greatest, rest) = a.map().partial_lexmax(&b.map().domain(), None)?;
        prop_assert_eq!(points_of(&greatest), grid_where(|[n, x, y]| is_asked(n, x) && outputs(&pairs, n, x).max() == Some(y)));
        prop_assert_eq!(points_of(&rest), grid_where(|[n, x, _]| is_asked(n, x) && outputs(&pairs, n, x).next().is_none()));
        prop_assert!(greatest.is_single_valued(None)?);
        let (least, same_rest) = a.map().partial_lexmin(&b.map().domain(), None)?;
        prop_assert_eq!(points_of(&least), grid_where(|[n, x, y]| is_asked(n, x) && outputs(&pairs, n, x).min() == Some(y)));
        prop_assert_eq!(points_of(&same_rest), points_of(&rest));
    }

    #[test]
    fn single_valued_means_at_most_one_output(a in formula(), b in formula()) {
        let (map, pairs) = (a.map().intersect(&b.map())?, &a.points() & &b.points());
        let is_function = |pairs: &Points| pairs.iter().all(|&[n, x, _]| outputs(pairs, n, x).count() == 1);
        prop_assert_eq!(map.is_single_valued(None)?, is_function(&pairs));
        prop_assert_eq!(map.is_injective(None)?, is_function(&reversed(&pairs)));
    }

    #[test]
    fn factors_undo_products(a in formula(), b in formula()) {
        let (pairs, others) = (a.points(), b.points());
        let shared = grid_where(|[n, x, y]| pairs.contains(&[n, x, y]) && outputs(&others, n, x).next().is_some());
        let product = a.map().range_product(&b.map())?;
        prop_assert_eq!(&points_of(&product.range_factor_domain()?), &shared);
        prop_assert_eq!(&points_of(&product.uncurry()?.domain().unwrap()?), &shared);
        prop_assert_eq!(&points_of(&a.map().product(&b.map()).zip()?.domain().unwrap()?), &points_of(&a.map().intersect_params(&b.map().params())?));
        prop_assert_eq!(&points_of(&a.map().domain_map().reverse().apply_range(&a.map().range_map())?), &pairs);
        let moved = Map::from_range(&a.set()).move_dims(Dim::In(0), Dim::Out(1), 1);
        prop_assert_eq!(points_of(&moved), reversed(&pairs));
    }

    #[test]
    fn columns_past_the_inline_ones_behave_alike(a in formula(), b in formula(), n_params in 38..70_usize) {
        let padding = Space::params((0..n_params).map(|k| format!("p{k}")));
        let (left, right) = (a.map().align_params(&padding), b.map());
        let narrowed = |map: Map| points_of(&map.project_out(Dim::Param(0), n_params));
        prop_assert_eq!(narrowed(left.subtract(&right, None)?.coalesce(None)?), &a.points() - &b.points());
        prop_assert_eq!(narrowed(left.lexmin(None)?), points_of(&a.map().lexmin(None)?));
        prop_assert_eq!(narrowed(left.apply_range(&right)?.detect_equalities(None)?), points_of(&a.map().apply_range(&right)?));
    }

    #[test]
    fn unions_work_space_by_space(a in formula(), b in formula()) {
        let union: UnionMap = format!("[n] -> {{ A[x] -> B[y] : {a:?}; B[x] -> C[y] : {b:?} }}").parse()?;
        let twice = union.apply_range(&union)?;
        let composed = twice.extract(&"{ A[x] -> C[y] }".parse()?);
        prop_assert_eq!(points_of(&composed), points_of(&a.map().apply_range(&b.map())?));
        prop_assert!(union.union(&twice)?.subtract(&union, None)?.is_equal(&twice, None)?);
        prop_assert!(union.to_string().parse::<UnionMap>()?.is_equal(&union, None)?);
    }
}
