//! Tuples of functions, and functions whose dimensions change.

use motzkin_presburger::{
    Dim, Int, Map, MultiAff, MultiPwAff, MultiUnionPwAff, MultiVal, PwAff, PwMultiAff, Rational,
    Set, Tuple, UnionMap, UnionPwAff, UnionSet,
};
use proptest::prelude::*;

use crate::functions::{aff, check, partial};
use motzkin_presburger::strategies::{formula, grid, integers, points_of, term};

fn pair(first: PwAff, second: PwAff) -> MultiPwAff {
    let pair = MultiPwAff::from_pw_affs("{ [x, y] -> A[a, b] }".parse().unwrap(), [first, second]);
    pair.unwrap().to_string().parse().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: crate::config().cases / 3, ..crate::config() })]

    #[test]
    fn each_value_keeps_its_own_domain(f in term(3), g in term(3), a in formula(), size in 1..=5_i128) {
        let (function, inside) = (pair(partial(&f, &a), aff(&g).into()), a.points());
        let first = |point| inside.contains(&point).then(|| f.value(point));
        let sizes: MultiVal = format!("{{ A[{size}, 3] }}").parse()?;
        check(function.at(0), first)?;
        check((&(&function * 3) - &function)?.at(1), |point| Some(2 * g.value(point)))?;
        check(function.modulo_by(&sizes)?.at(0), |point| Some(first(point)?.rem_euclid(size)))?;
        check(function.with_at(1, function.at(0).clone())?.drop_values(0, 1).at(0), first)?;
        let both = function.range_product(&-&function)?;
        check(both.range_factor_range()?.at(1), |point| Some(-g.value(point)))?;
        prop_assert!(both.range_factor_domain()?.is_equal(&function, None)?);
        prop_assert_eq!(&points_of(&function.domain()), &inside);
        check(&PwMultiAff::from(&function).at(1), |point| first(point).map(|_| g.value(point)))?;
    }

    #[test]
    fn a_tuple_of_no_functions_keeps_its_domain(f in term(3), a in formula(), b in formula()) {
        let none = MultiPwAff::zero("{ [x, y] -> [] }".parse()?).intersect_domain(&a.set())?;
        let none: MultiPwAff = none.to_string().parse()?;
        prop_assert_eq!(points_of(&Map::from(&none).domain()), a.points());
        prop_assert_eq!(points_of(&none.flat_range_product(&partial(&f, &b).into())?.domain()), &a.points() & &b.points());
        let none = MultiUnionPwAff::zero_on(&a.set().into(), Tuple::anonymous(0));
        let graph = UnionMap::from(&none.to_string().parse::<MultiUnionPwAff>()?);
        prop_assert!(graph.domain().is_equal(&a.set().into(), None)?);
    }

    #[test]
    fn a_band_adds_up_space_by_space(f in term(3), g in term(3), a in formula()) {
        let domain = UnionSet::from(a.set());
        let band = MultiUnionPwAff::new([UnionPwAff::on_domain(&domain, &aff(&f).into())?]);
        let total = MultiUnionPwAff::new([PwAff::from(aff(&g)).into()]);
        let (sum, inside) = (band.union_add(&total, None)?, a.points());
        check(sum.at(0).single()?, |point| Some(g.value(point) + if inside.contains(&point) { f.value(point) } else { 0 }))?;
        prop_assert!((&sum - &total)?.intersect_domain(&domain)?.is_equal(&band, None)?);
        prop_assert_eq!(band.is_equal(&band.add_constant(1), None)?, inside.is_empty());
    }

    #[test]
    fn moving_and_dropping_dimensions_moves_and_drops_arguments(f in term(3), a in formula()) {
        let (function, inside) = (partial(&f, &a), a.points());
        let value = |point| inside.contains(&point).then(|| f.value(point));
        check(&function.move_dims(Dim::In(0), Dim::In(1), 1), |[n, x, y]| value([n, y, x]))?;
        check(&function.drop_dims(Dim::In(0), 1).add_dims(1), |[n, y, _]| value([n, 0, y]))?;
        check(&function.fix(Dim::In(1), 1), |[n, x, y]| value([n, x, y]).filter(|_| y == 1))?;
        let renamed = function.with_dim_name(Dim::Param(0), "m")?;
        prop_assert_eq!(renamed.space().find_dim("m"), Some(Dim::Param(0)));
        check(&renamed, value)?;
    }

    #[test]
    fn a_product_takes_its_arguments_side_by_side(f in term(3), g in term(3)) {
        let (left, right) = (MultiAff::from(aff(&f)), MultiAff::from(aff(&g)));
        let product = left.product(&right)?;
        for [n, x, y] in grid().step_by(17) {
            let value = |position| product.at(position).eval(&integers(&[n, x, y, y, n]));
            prop_assert_eq!([value(0), value(1)], [f.value([n, x, y]), g.value([n, y, n])].map(|value| Rational::from(Int::from(value))));
        }
        let piecewise = PwMultiAff::from(left.clone()).product(&right.clone().into())?;
        prop_assert!(MultiPwAff::from(left).product(&right.into())?.is_equal(&piecewise.clone().into(), None)?);
        prop_assert!(piecewise.is_equal(&product.into(), None)?);
    }

    #[test]
    fn terms_are_edited_one_at_a_time(f in term(3), value in -9..=9_i128) {
        let (function, x) = (aff(&f), Dim::Out(0));
        check(&function.add_coefficient(x, value).into(), |point| Some(f.value(point) + value * point[1]))?;
        let edited = function.with_coefficient(x, value).with_constant(value + 1);
        prop_assert_eq!([edited.coefficient(x), edited.constant_term()], [value.into(), (value + 1).into()]);
    }

    #[test]
    fn the_only_point_of_a_set_is_a_function_of_the_parameters(a in formula()) {
        let least = a.set().lexmin(None)?;
        prop_assert_eq!(points_of(&Set::from(&PwMultiAff::from_set(&least, None)?)), points_of(&least));
    }
}
