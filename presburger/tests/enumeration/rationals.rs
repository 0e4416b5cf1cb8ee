//! Sets of rational points, on a grid of sixths.

use motzkin_presburger::strategies::{Linear, small_linear};
use motzkin_presburger::{Rational, RationalSet};
use proptest::{collection::vec, prelude::*, sample::select};

const DENOMINATOR: i128 = 6;

type Clause = Vec<(Linear, &'static str)>;

fn clause() -> impl Strategy<Value = Clause> {
    vec((small_linear(2), select(&[">=", ">", "=", "!="][..])), 1..4)
}

fn set(clause: &Clause) -> RationalSet {
    let atoms: Vec<_> = clause.iter().map(|(form, sign)| format!("{form} {sign} 0")).collect();
    format!("[n] -> {{ rat: [x] : {} }}", atoms.join(" and ")).parse().unwrap()
}

fn holds(clause: &Clause, [n, x]: [i128; 2]) -> bool {
    clause.iter().all(|(form, sign)| {
        let value = form.value([n, x, 0, 0]) + (DENOMINATOR - 1) * form.constant;
        match *sign {
            ">=" => value >= 0,
            ">" => value > 0,
            "=" => value == 0,
            _ => value != 0,
        }
    })
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn boolean_operations_keep_the_fractions_that_they_should(
        a in clause(), b in clause(), c in clause()
    ) {
        let found = set(&a).union(&set(&b))?.subtract(&set(&c), None)?;
        let found: RationalSet = found.to_string().parse()?;
        for point in (-7..=7).flat_map(|n| (-7..=7).map(move |x| [n, x])) {
            let fractions = point.map(|value| Rational::new(value.into(), DENOMINATOR.into()));
            let expected = (holds(&a, point) || holds(&b, point)) && !holds(&c, point);
            prop_assert_eq!(found.contains(&fractions, None)?, expected, "{}", found);
        }
        prop_assert!(found.intersect(&set(&c))?.is_empty(None)?);
    }
}

#[test]
fn quantified_variables_and_extrema_are_rational_too() {
    for (text, plain) in [
        ("[x] : exists y : 2y = x and y > 1/3", "[x] : 3x > 2"),
        ("[x] : not exists y : x < 3y < 1", "[x] : x >= 1"),
        ("[x, min(x, 1/2)]", "[x, y] : y = x <= 1/2 or y = 1/2 <= x"),
    ] {
        let [left, right]: [RationalSet; 2] =
            [text, plain].map(|text| format!("{{ rat: {text} }}").parse().unwrap());
        assert!(left.is_subset(&right, None).unwrap(), "{left}");
        assert!(right.is_subset(&left, None).unwrap(), "{left}");
    }
    assert!("{ rat: [x] : floor(x/2) = 1 }".parse::<RationalSet>().is_err());
    assert!("{ [x] : x >= 0 }".parse::<RationalSet>().is_err());
}
