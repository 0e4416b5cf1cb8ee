//! Operations on sets give the points that enumeration gives.
#![no_main]

use motzkin_presburger::{
    Budget, Error, Result,
    strategies::{Decoder, Formula, points_of},
};

fn check(a: &Formula, b: &Formula) -> Result<()> {
    let budget = &Budget::steps(2_000_000);
    let (left, right) = (a.points(), b.points());
    let (difference, both) = (a.set().subtract(&b.set(), budget)?, a.set().intersect(&b.set())?);
    assert_eq!(points_of(&difference), &left - &right);
    assert_eq!(both.is_empty(budget)?, left.is_disjoint(&right));
    assert_eq!(points_of(&difference.union(&both)?.coalesce(budget)?), left);
    assert_eq!(&points_of(&a.set().gist(&b.set(), budget)?) & &right, &left & &right);
    let is_first = |point: &&[i128; 3]| left.iter().find(|it| it[0] == point[0]) == Some(point);
    assert_eq!(
        points_of(&a.set().lexmin(budget)?),
        left.iter().filter(is_first).copied().collect()
    );
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut decoder = Decoder::new(bytes);
    let (a, b) = (decoder.formula(), decoder.formula());
    let outcome = check(&a, &b);
    assert!(matches!(outcome, Ok(()) | Err(Error::BudgetSpent)), "{outcome:?}:\n{a:?}\n{b:?}");
});
