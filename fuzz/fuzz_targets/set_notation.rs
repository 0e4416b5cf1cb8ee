//! Any text is an error or a value, which reads back as it is printed.
#![no_main]

use motzkin_presburger::{Budget, MultiUnionPwAff, UnionMap, UnionPwMultiAff, UnionSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let budget = &Budget::steps(100_000);
    if let Ok(set) = text.parse::<UnionSet>() {
        let reread = set.to_string().parse().expect("a printed set reads back");
        assert_ne!(set.is_equal(&reread, budget).ok(), Some(false));
    }
    if let Ok(map) = text.parse::<UnionMap>() {
        let reread = map.to_string().parse().expect("a printed map reads back");
        assert_ne!(map.is_equal(&reread, budget).ok(), Some(false));
    }
    if let Ok(function) = text.parse::<UnionPwMultiAff>() {
        function.to_string().parse::<UnionPwMultiAff>().expect("a printed function reads back");
    }
    if let Ok(tuple) = text.parse::<MultiUnionPwAff>() {
        tuple.to_string().parse::<MultiUnionPwAff>().expect("a printed tuple reads back");
    }
});
