//! Unions of many disjuncts and of many spaces, and answers that are too large to have.

use std::collections::BTreeSet;

use motzkin_presburger::{
    Budget, Error, Int, RationalSet, Result, Set, Tuple, UnionMap, UnionPwAff, UnionSet,
};

type Points = BTreeSet<[i64; 2]>;

fn braced(pieces: impl Iterator<Item = String>) -> String {
    format!("{{ {} }}", pieces.collect::<Vec<_>>().join("; "))
}

/// 300 boxes on a lattice, some of them flat and some overlapping, and one diagonal that no
/// constant bounds along `y`. With them come their points.
fn boxes(pitch: i64) -> (Set, Points) {
    let corners = |k: i64| [k % 20 * pitch, k % 20 * pitch + k % 4, k / 20 * 3, k / 20 * 3 + k % 5];
    let text = |[a, b, c, d]: [i64; 4]| format!("[x, y] : {a} <= x <= {b} and {c} <= y <= {d}");
    let points = |[a, b, c, d]: [i64; 4]| (a..=b).flat_map(move |x| (c..=d).map(move |y| [x, y]));
    let diagonal = format!("[x, x + {pitch}] : 0 <= x <= 9");
    let set = braced((0..300).map(corners).map(text).chain([diagonal])).parse().unwrap();
    let on_diagonal = (0..=9).map(|x| [x, x + pitch]);
    (set, (0..300).map(corners).flat_map(points).chain(on_diagonal).collect())
}

/// The points of each disjunct, one after the other.
fn listed(set: &Set) -> Vec<[i64; 2]> {
    let mut all = Vec::new();
    for disjunct in set.basic_sets() {
        for point in disjunct.points(None) {
            let point = point.unwrap();
            all.push([0, 1].map(|dim| point.coordinates()[dim].to_i64().unwrap()));
        }
    }
    all
}

#[test]
fn operations_on_many_disjuncts_are_those_of_the_points() -> Result<()> {
    let ((a, in_a), (b, in_b)) = (boxes(6), boxes(7));
    let (both, only_a) = (a.intersect(&b)?, a.subtract(&b, None)?);
    assert_eq!(Points::from_iter(listed(&both)), &in_a & &in_b);
    assert_eq!(Points::from_iter(listed(&only_a)), &in_a - &in_b);
    let mut once = listed(&a.make_disjoint(None)?);
    once.sort_unstable();
    assert_eq!(once, Vec::from_iter(in_a));
    assert!(only_a.is_disjoint(&b, None)? && !a.is_disjoint(&b, None)?);
    assert!(a.is_subset(&only_a.union(&b)?, None)? && !a.is_subset(&only_a, None)?);
    Ok(())
}

#[test]
fn disjuncts_that_lie_apart_take_steps_in_proportion_to_their_number() -> Result<()> {
    let intervals = |shift: i64| {
        braced((0..3000).map(|k| format!("[{}:{}]", 5 * k + shift, 5 * k + shift + 2)))
            .parse::<Set>()
    };
    let rest = intervals(0)?.subtract(&intervals(1)?, &Budget::steps(300_000))?;
    assert_eq!(rest.count(&Budget::steps(600_000))?, Int::from(3000));
    Ok(())
}

#[test]
fn each_of_many_spaces_meets_all_its_partners_and_no_other() -> Result<()> {
    let maps = |piece: &dyn Fn(usize) -> String| braced((0..200).map(piece)).parse::<UnionMap>();
    let first = maps(&|k| format!("A{k}[i] -> B{}[i + {k}]", k / 2))?;
    let second = maps(&|k| format!("B{}[i] -> C{k}[2i]", k / 2 + 50))?;
    let composed = |k: usize| {
        let path = |to: usize| format!("A{k}[i] -> C{to}[2i + {}]", 2 * k);
        [k / 2 * 2 - 100, k / 2 * 2 - 99].map(path)
    };
    let expected: UnionMap = braced((100..200).flat_map(composed)).parse()?;
    assert!(first.apply_range(&second)?.is_equal(&expected, None)?);
    assert!(first.is_single_valued(None)? && !second.is_single_valued(None)?);

    let domain: UnionSet = first.domain();
    let function = UnionPwAff::constant_on(&domain, 1);
    for k in 0..=200 {
        let tuple = Tuple::named(format!("A{k}"), 1);
        let found = function.on_tuple(&tuple).and_then(|member| member.space().input());
        assert_eq!(found, (k < 200).then_some(&tuple));
    }
    Ok(())
}

#[test]
fn a_shadow_with_a_facet_in_every_orthant_spends_the_budget() -> Result<()> {
    let diamond = |n_dims: usize, kind: &str| {
        let each = |separator: &str, term: &dyn Fn(usize) -> String| {
            (0..n_dims).map(term).collect::<Vec<_>>().join(separator)
        };
        let (dims, sizes) = (each(", ", &|k| format!("x{k}")), each(", ", &|k| format!("e{k}")));
        let bounds = each(" and ", &|k| format!("-e{k} <= x{k} <= e{k}"));
        let sum = each(" + ", &|k| format!("e{k}"));
        format!("{{ {kind}[{dims}] : exists {sizes} : {bounds} and {sum} <= 100 }}")
    };
    let small = diamond(7, "").parse::<Set>()?.remove_divs(None)?;
    assert_eq!(small.basic_sets().map(|basic| basic.n_constraints()).sum::<usize>(), 1 << 7);

    let (large, budget) = (diamond(20, "").parse::<Set>()?, || Budget::steps(100_000));
    assert_eq!(large.remove_divs(&budget()), Err(Error::BudgetSpent));
    assert_eq!(large.polyhedral_hull(&budget()).err(), Some(Error::BudgetSpent));
    assert!(matches!(diamond(20, "rat: ").parse::<RationalSet>(), Err(Error::Parse { .. })));
    Ok(())
}
