//! Any text is an error or a problem of dataflow, scheduling or code generation.
#![no_main]

use motzkin::{
    codegen::MapInput, deps::AccessInfo, presburger::Budget,
    schedule::scheduler::ScheduleConstraints,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let budget = &Budget::steps(100_000);
    _ = text.parse::<AccessInfo>().map(|problem| problem.compute_flow(budget));
    _ = text
        .parse::<ScheduleConstraints>()
        .map(|problem| problem.compute_schedule(&Default::default(), budget));
    _ = text.parse::<MapInput>();
});
