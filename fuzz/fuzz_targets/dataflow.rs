//! The dependences of a generated program are those of its run.
#![no_main]

use motzkin_trials::{Case, trace_dependences};

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let case = Case::new(choices);
    trace_dependences(&case).unwrap_or_else(|fault| panic!("{fault}\n{case}"));
});
