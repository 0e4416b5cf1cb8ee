//! Integer points of thin and unbounded sets, which rational reasoning gets wrong.
//!
//! A unimodular change of variables makes a small set huge and skewed, and keeps its points.

use motzkin_presburger::{BasicSet, Budget, Dim, Error, Int, MultiAff, Optimum, Set, Simplex};
use proptest::collection::vec;
use proptest::prelude::*;

use motzkin_presburger::strategies::{grid, integers, small_linear};

/// The product of shears `x[target] += factor·x[target + 1]`, with indices modulo four.
fn skew(shears: &[(usize, i64)]) -> MultiAff {
    let identity = MultiAff::identity(&"{ [a, b, c, d] }".parse().unwrap());
    shears.iter().fold(identity, |all, &(target, factor)| {
        let sheared = all.at(target).add(&all.at((target + 1) % 4).scale(factor)).unwrap();
        all.with_at(target, &sheared).unwrap()
    })
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn emptiness_survives_a_change_of_basis(
        slabs in vec((small_linear(3), small_linear(3), 0..6_i128), 2..=3),
        shears in vec((0..4_usize, -2000..2000_i64), 0..8),
    ) {
        let text: String = slabs.iter().map(|(f, g, width)| format!(" and 0 <= 7({f}) + {g} <= {width}")).collect();
        let set: Set = format!("{{ [n, x, y, far] : -4 <= n, x, y <= 4 and far >= 1000 + x{text} }}").parse()?;
        let is_inside = |[n, x, y]: [i128; 3]| {
            slabs.iter().all(|(f, g, width)| (0..=*width).contains(&(7 * f.value([n, x, y, 0]) + g.value([n, x, y, 0]))))
        };
        let skewed = set.preimage_multi_aff(&skew(&shears))?;
        prop_assert_eq!(skewed.is_empty(None)?, !grid().any(is_inside));
        if let Some(point) = skewed.sample_point(None)? {
            prop_assert!(skewed.contains(&point, None)?);
        }
        let least = grid().filter(|&point| is_inside(point)).map(|point| Int::from(point[0])).min();
        prop_assert_eq!(skewed.min_val(&skew(&shears).at(0), None)?.bounded(), least);
    }

    #[test]
    fn a_thin_polytope_has_the_points_that_enumeration_finds(
        slabs in vec((small_linear(3), small_linear(3), 0..60_i128), 2..=4),
        shears in vec((0..4_usize, prop_oneof![-9..9_i64, any::<i64>()]), 0..10),
    ) {
        let text: String = slabs.iter().map(|(f, g, width)| format!(" and 0 <= 7({f}) + {g} <= {width}")).collect();
        let set: Set = format!("{{ [n, x, y, w] : -4 <= n, x, y <= 4 and 0 <= 5w - 3x <= 4{text} }}").parse()?;
        let is_inside = |&[n, x, y]: &[i128; 3]| {
            slabs.iter().all(|(f, g, width)| (0..=*width).contains(&(7 * f.value([n, x, y, 0]) + g.value([n, x, y, 0]))))
        };
        let points = grid().filter(is_inside).map(|[n, x, y]| format!("; [{n}, {x}, {y}, ceil({}/5)]", 3 * x));
        let listed: Set = format!("{{ [n, x, y, w] : false{} }}", points.collect::<String>()).parse()?;
        let [skewed, listed] = [set.preimage_multi_aff(&skew(&shears))?, listed.preimage_multi_aff(&skew(&shears))?];
        prop_assert_eq!(skewed.is_empty(None)?, listed.is_obviously_empty());
        prop_assert!(skewed.sample(None)?.is_subset(&listed, None)?);
        prop_assert!(skewed.lexmax(None)?.is_equal(&listed.lexmax(None)?, None)?);
        prop_assert_eq!(skewed.dim_min_val(Dim::Out(1), None)?, listed.dim_min_val(Dim::Out(1), None)?);
        prop_assert!(skewed.affine_hull(None)?.is_equal(&*listed.affine_hull(None)?, None)?);
    }

    #[test]
    fn huge_numbers_have_the_common_divisor_that_euclid_finds(words in vec(vec(any::<u64>(), 0..9), 3)) {
        let number = |words: &[u64]| words.iter().fold(Int::ONE, |high, &low| high * Int::from(2).pow(64) + Int::from(low >> (low % 64)));
        let [a, b] = [number(&words[0]), -number(&words[1])].map(|it| it * number(&words[2]));
        let (mut larger, mut smaller) = (a.abs(), b.abs());
        while !smaller.is_zero() {
            (smaller, larger) = (larger % &smaller, smaller);
        }
        prop_assert_eq!(a.gcd(&b), larger);
    }

    #[test]
    fn the_simplex_bounds_the_integer_points_and_rolls_back(rows in vec(small_linear(3), 1..6), objective in small_linear(3)) {
        let cube: BasicSet = "{ [a, b, c] : -4 <= a, b, c <= 4 }".parse()?;
        let mut simplex = Simplex::from_basic(&cube, None)?;
        let (before, form) = (simplex.snapshot(), integers(&objective.coefficients[..3]));
        for row in &rows {
            simplex.add_inequality(&integers(&row.coefficients[..3]), row.constant, None)?;
        }
        let points = grid().map(|[a, b, c]| [a, b, c, 0]).filter(|&point| rows.iter().all(|row| row.value(point) >= 0));
        if let Some(least) = points.map(|point| objective.value(point)).min() {
            let relaxed = simplex.minimise(&form, objective.constant, None)?.bounded();
            prop_assert!(relaxed.is_some_and(|relaxed| relaxed <= Int::from(least).into()));
        }
        simplex.rollback(before);
        let corner = -4 * objective.coefficients.iter().map(|value| value.abs()).sum::<i128>();
        prop_assert_eq!(simplex.minimise(&form, 0, None)?, Optimum::Bounded(Int::from(corner).into()));
        prop_assert_eq!(simplex.maximise(&form, 0, None)?, Optimum::Bounded(Int::from(-corner).into()));
    }
}

#[test]
fn a_spent_budget_is_an_error_and_not_an_answer() -> Result<(), Error> {
    let thin: Set = "{ [x, y] : 27 <= 11x + 13y <= 45 and -10 <= 7x - 9y <= 4 }".parse()?;
    assert_eq!(thin.is_empty(&Budget::steps(10)), Err(Error::BudgetSpent));
    assert!(thin.is_empty(None)?);
    Ok(())
}

#[test]
fn huge_numbers_take_more_steps() -> Result<(), Error> {
    let steps = |bits: u32| -> Result<u64, Error> {
        let large = Int::from(2).pow(bits);
        let (quadrant, budget) =
            ("{ [x, y] : x, y >= 0 }".parse::<BasicSet>()?, &Budget::unlimited());
        let mut simplex = Simplex::from_basic(&quadrant, None)?;
        simplex.add_inequality(&[&large + 1, &large - 1], -large, budget)?;
        Ok(budget.spent())
    };
    assert!(steps(4000)? > 100 * steps(8)?);
    Ok(())
}

#[test]
fn an_optimum_that_does_not_exist_is_an_error() -> Result<(), Error> {
    for text in ["[n] -> { [x] : x <= n }", "[n] -> { [x, y] : n <= 3x - 5y <= n + 1 }"] {
        assert_eq!(text.parse::<Set>()?.lexmin(None), Err(Error::Unbounded), "{text}");
    }
    Ok(())
}
