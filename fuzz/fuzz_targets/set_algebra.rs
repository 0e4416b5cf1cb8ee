//! Operations on sets give the points that enumeration gives.
#![no_main]

use motzkin_presburger::{
    Result,
    strategies::{Decoder, Formula, points_of},
};

fn check(a: &Formula, b: &Formula) -> Result<()> {
    let (left, right) = (a.points(), b.points());
    let (difference, both) = (a.set().subtract(&b.set(), None)?, a.set().intersect(&b.set())?);
    assert_eq!(points_of(&difference), &left - &right);
    assert_eq!(both.is_empty(None)?, left.is_disjoint(&right));
    assert_eq!(points_of(&difference.union(&both)?.coalesce(None)?), left);
    assert_eq!(&points_of(&a.set().gist(&b.set(), None)?) & &right, &left & &right);
    let is_first = |point: &&[i128; 3]| left.iter().find(|it| it[0] == point[0]) == Some(point);
    assert_eq!(points_of(&a.set().lexmin(None)?), left.iter().filter(is_first).copied().collect());
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut decoder = Decoder::new(bytes);
    let (a, b) = (decoder.formula(), decoder.formula());
    check(&a, &b).unwrap_or_else(|error| panic!("{error}:\n{a:?}\n{b:?}"));
});
