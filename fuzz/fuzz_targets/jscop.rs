//! Any text is an error or a JSCoP file, which reads back as it is printed.
#![no_main]

use motzkin::{presburger::Budget, scop::jscop::Jscop};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(jscop) = text.parse::<Jscop>() else { return };
    jscop.to_string().parse::<Jscop>().expect("a printed file reads back");
    _ = jscop.schedule(&Budget::steps(100_000));
});
