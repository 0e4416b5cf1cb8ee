//! A generated program keeps its results when it is optimised.
#![no_main]

use motzkin_trials::{Case, Finding, Statistics, judge};

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let case = Case::new(choices);
    for finding in judge(&case, &mut Statistics::default()) {
        assert!(!matches!(finding, Finding::Wrong(_)), "{finding}\n{case}");
    }
});
