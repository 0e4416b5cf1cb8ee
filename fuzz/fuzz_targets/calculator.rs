//! Any script runs to its end or to an error.
#![no_main]

use motzkin::calc::Calculator;

libfuzzer_sys::fuzz_target!(|script: &str| {
    // These words open the files that they name.
    if !["source", "read", "write"].iter().any(|word| script.contains(word)) {
        _ = Calculator::with_steps(100_000).run("fuzz", script, &mut Vec::new());
    }
});
