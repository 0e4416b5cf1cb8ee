//! Operations that combine others: operators, orders, lifting, and bounds on single dimensions.

use motzkin_presburger::{Dim, Error, Map, Set, Space, UnionSet};
use proptest::prelude::*;

use motzkin_presburger::strategies::{formula, grid_where, points_of};

proptest! {
    #![proptest_config(ProptestConfig { cases: crate::config().cases / 3, ..crate::config() })]

    #[test]
    fn operators_are_those_of_the_points(a in formula(), b in formula()) {
        let (left, right) = (a.points(), b.points());
        let (first, second) = (UnionSet::from(a.set()), UnionSet::from(b.set()));
        let points = |union: UnionSet| points_of(&union.extract(a.set().space()));
        prop_assert_eq!(points((&first - &second)?), &left - &right);
        prop_assert_eq!(points((&first & &second)?), &left & &right);
        prop_assert_eq!(points((&first | &second)?), &left | &right);
        prop_assert_eq!(points_of(&(!&a.set())?), grid_where(|point| !left.contains(&point)));
        prop_assert_eq!(first.is_strict_subset(&(&first | &second)?, None)?, !right.is_subset(&left));
        prop_assert_eq!(points(first.sample(None)?).intersection(&left).count(), left.len().min(1));
    }

    #[test]
    fn orders_pair_the_points_of_two_sets(a in formula(), b in formula()) {
        let (left, right) = (a.map().domain(), b.map().domain());
        let (first, second) = (points_of(&left), points_of(&right));
        let pairs = |holds: fn(&i128, &i128) -> bool| {
            grid_where(|[n, x, y]| first.contains(&[n, x, 0]) && second.contains(&[n, y, 0]) && holds(&x, &y))
        };
        prop_assert_eq!(points_of(&left.lex_lt_set(&right)?), pairs(i128::lt));
        prop_assert_eq!(points_of(&left.lex_le_set(&right)?), pairs(i128::le));
        prop_assert_eq!(points_of(&left.lex_gt_set(&right)?), pairs(i128::gt));
        prop_assert_eq!(points_of(&left.lex_ge_set(&right)?), pairs(i128::ge));
    }

    #[test]
    fn single_dimensions_are_bounded_and_compared(a in formula(), value in -2..=2_i128) {
        let (set, inside, [x, y]) = (a.set(), a.points(), [0, 1].map(Dim::Out));
        let such_that = |holds: &dyn Fn(i128, i128) -> bool| grid_where(|point| inside.contains(&point) && holds(point[1], point[2]));
        prop_assert_eq!(points_of(&set.fix(x, value)), such_that(&|x, _| x == value));
        prop_assert_eq!(points_of(&set.lower_bound(x, value).upper_bound(y, value)), such_that(&|x, y| y <= value && value <= x));
        prop_assert_eq!(points_of(&set.equate(x, y)), such_that(&|x, y| x == y));
        prop_assert_eq!(points_of(&set.order_lt(x, y)), such_that(&|x, y| x < y));
    }

    #[test]
    fn lifting_and_differences_add_values_to_each_point(a in formula()) {
        let (lifted, inside) = (a.set().lift(None)?.unwrap()?, a.points());
        prop_assert_eq!(&points_of(&lifted.domain()), &inside);
        prop_assert!(lifted.is_single_valued(None)?);
        let differences = a.map().deltas_map()?.domain_factor_domain()?;
        prop_assert_eq!(points_of(&differences), grid_where(|[n, x, gap]| inside.contains(&[n, x, x + gap])));
    }
}

#[test]
fn spaces_change_as_their_maps_do() -> Result<(), Error> {
    let space: Space = "[n] -> { [A[i] -> B[j, k]] -> C[] }".parse()?;
    assert_eq!(space.curry()?.to_string(), "[n] -> { A[i] -> [B[j, k] -> C[]] }");
    assert_eq!(space.curry()?.uncurry()?, space);
    assert_eq!(
        space.domain_factor_range()?.drop_dims(Dim::In(0), 1).to_string(),
        "[n] -> { [k] -> C[] }"
    );
    assert!(space.domain().is_wrapping() && !space.range().is_wrapping());
    let error = space.product(&space.range()).unwrap_err().to_string();
    assert_eq!(
        error,
        "the spaces [n] -> { [A[i] -> B[j, k]] -> C[] } and [n] -> { C[] } do not match"
    );
    Ok(())
}

#[test]
fn names_of_dimensions_are_kept_apart_and_never_compared() -> Result<(), Error> {
    let set: Set = "{ S[n, e0] : n > e0 }".parse()?;
    assert_eq!(set, "{ S[a, b] : a > b }".parse()?);
    assert_eq!(set.space().dim_name(Dim::Out(1)).as_str(), "e0");
    let with_parameter = set.align_params(&Space::params(["n"]));
    assert_eq!(with_parameter.to_string(), "[n] -> { S[n', e0] : e0 < n' }");
    let pairs =
        Map::from_domain_and_range(&with_parameter, &set).with_dim_name(Dim::In(1), "and")?;
    assert_eq!(pairs.to_string().parse::<Map>()?, pairs);
    let two = Space::params(["n", "m"]);
    assert_eq!(two.with_dim_name(Dim::Param(0), "m"), Err(Error::NameTaken("m".into())));
    Ok(())
}
