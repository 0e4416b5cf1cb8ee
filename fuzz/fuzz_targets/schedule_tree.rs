//! Any text is an error or a schedule tree, which reads back and yields code or an error.
#![no_main]

use motzkin::{
    codegen::generate,
    presburger::{Budget, Set},
    scop::Schedule,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(schedule) = text.parse::<Schedule>() else { return };
    schedule.to_string().parse::<Schedule>().expect("a printed tree reads back");
    let context: Set = "{ : }".parse().expect("it is the universe");
    _ = generate(&schedule, &context, &Budget::steps(100_000));
});
