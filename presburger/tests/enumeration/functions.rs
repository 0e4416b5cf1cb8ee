//! Quasi-affine functions.

use motzkin_presburger::{Aff, Int, Map, MultiAff, PwAff, PwMultiAff};
use proptest::prelude::*;

use motzkin_presburger::strategies::{
    Formula, Point, Term, formula, grid, grid_where, integers, points_of, term,
};

pub fn aff(term: &Term) -> Aff {
    format!("[n] -> {{ [x, y] -> [({term})] }}").parse().unwrap()
}

pub fn partial(term: &Term, domain: &Formula) -> PwAff {
    PwAff::new(&domain.set(), &aff(term)).unwrap()
}

/// Checks `function`, after a trip through text, at every third point of the grid.
pub fn check(
    function: &PwAff,
    expected: impl Fn(Point) -> Option<i128>,
) -> Result<(), TestCaseError> {
    let reread: PwAff = function.to_string().parse()?;
    for point in grid().step_by(3).chain([[0, 0, 0], [1, -1, 1], [-2, 3, -3]]) {
        let value = reread.eval(&integers(&point), None)?;
        prop_assert_eq!(
            value,
            expected(point).map(|value| Int::from(value).into()),
            "{} at {:?}",
            function,
            point
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn arithmetic_is_pointwise(f in term(3), g in term(3), divisor in 1..=6_i128) {
        let sum = PwAff::from(aff(&f).scale(3).sub(&aff(&g))?);
        let value = |point| 3 * f.value(point) - g.value(point);
        check(&sum, |point| Some(value(point)))?;
        check(&sum.floor_div(divisor), |point| Some(value(point).div_euclid(divisor)))?;
        check(&sum.ceil_div(divisor), |point| Some(-(-value(point)).div_euclid(divisor)))?;
        check(&sum.modulo(divisor), |point| Some(value(point).rem_euclid(divisor)))?;
        check(&sum.tdiv_q(-divisor), |point| Some(value(point) / -divisor))?;
        let varying: PwAff = "[n] -> { [x, y] -> [x < 0 ? -3 : y > 0 ? 2 : 0] }".parse()?;
        let divisor_at = |[_, x, y]: [i128; 3]| if x < 0 { Some(-3) } else { (y > 0).then_some(2) };
        check(&sum.tdiv_q_by(&varying)?, |point| Some(value(point) / divisor_at(point)?))?;
        check(&sum.tdiv_r_by(&varying)?, |point| Some(value(point) % divisor_at(point)?))?;
        check(&sum.tdiv_r(divisor), |point| Some(value(point) % divisor))?;
    }

    #[test]
    fn comparisons_give_the_points_where_they_hold(f in term(3), g in term(3)) {
        let (left, right) = (aff(&f).scale_down(2), aff(&g));
        prop_assert_eq!(points_of(&left.lt_set(&right)?), grid_where(|p| f.value(p) < 2 * g.value(p)));
        prop_assert_eq!(points_of(&left.ge_set(&right)?), grid_where(|p| f.value(p) >= 2 * g.value(p)));
        prop_assert_eq!(points_of(&left.ne_set(&right)?), grid_where(|p| f.value(p) != 2 * g.value(p)));
    }

    #[test]
    fn partial_functions_combine_where_they_are_defined(f in term(3), g in term(3), a in formula(), b in formula()) {
        let (left, right, on_left, on_right) = (partial(&f, &a), partial(&g, &b), a.points(), b.points());
        let values = |p: Point| [on_left.contains(&p).then(|| f.value(p)), on_right.contains(&p).then(|| g.value(p))];
        check(&left.min(&right)?, |p| values(p)[0].zip(values(p)[1]).map(|(a, b)| a.min(b)))?;
        check(&left.union_max(&right, None)?, |p| values(p).into_iter().flatten().max())?;
        check(&left.union_min(&right, None)?, |p| values(p).into_iter().flatten().min())?;
        let sum = left.union_add(&right, None)?;
        check(&sum.coalesce(None)?, |p| values(p).into_iter().flatten().reduce(|a, b| a + b))?;
        let simple = left.gist(&b.set(), None)?.intersect_domain(&b.set())?;
        check(&simple, |p| values(p)[1].and(values(p)[0]))?;
    }

    #[test]
    fn pullback_and_preimage_compose(f in term(3), g in term(3), h in term(3), a in formula()) {
        let inner: MultiAff = format!("[n] -> {{ [x, y] -> [({g}) mod 7, floor(({h})/2)] }}").parse()?;
        let image = |p: Point| [p[0], g.value(p).rem_euclid(7), h.value(p).div_euclid(2)];
        let points = a.points();
        prop_assert_eq!(points_of(&a.set().preimage_multi_aff(&inner)?), grid_where(|p| points.contains(&image(p))));
        let piecewise = a.set().preimage_pw_multi_aff(&inner.clone().into())?;
        prop_assert_eq!(points_of(&piecewise), grid_where(|p| points.contains(&image(p))));
        let inputs = Map::from_domain(&a.set()).preimage_domain_multi_aff(&inner)?.domain();
        prop_assert_eq!(points_of(&inputs), points_of(&piecewise));
        check(&partial(&f, &a).pullback(&inner.into())?, |p| points.contains(&image(p)).then(|| f.value(image(p))))?;
    }

    #[test]
    fn a_function_is_recovered_from_its_graph(f in term(3), a in formula()) {
        let (function, points) = (partial(&f, &a), a.points());
        let recovered = PwMultiAff::from_map(&Map::from(&function), None)?.at(0);
        check(&recovered, |p| points.contains(&p).then(|| f.value(p)))?;
    }
}

#[test]
fn composed_functions_may_have_different_parameters() -> motzkin_presburger::Result<()> {
    let outer: PwMultiAff = "[n] -> { [i] -> [i + 2n] : i < n }".parse()?;
    let inner: MultiAff = "[m] -> { [j] -> [j + m] }".parse()?;
    let composed: Map = "[n, m] -> { [j] -> [j + m + 2n] : j + m < n }".parse()?;
    assert!(Map::from(outer.pullback_multi_aff(&inner)?).is_equal(&composed, None)?);

    let product: Map = "[n, m] -> { [[i] -> [j]] -> [[i + 2n] -> [j + m]] : i < n }".parse()?;
    assert!(Map::from(outer.product(&inner.into())?).is_equal(&product, None)?);
    Ok(())
}
