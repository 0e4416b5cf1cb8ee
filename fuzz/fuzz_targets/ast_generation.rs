//! Generated loops run each point of a set once, in the order of its schedule.
#![no_main]

#[path = "../../codegen/tests/scanning/machine.rs"]
mod machine;

use motzkin_codegen::{Generator, MapInput};
use motzkin_presburger::strategies::{Decoder, RADIUS};

use machine::{Time, judge, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut decoder = Decoder::new(bytes);
    let (time, domain) = ([decoder.term(3), decoder.term(3)], decoder.formula());
    let text =
        format!("[n] -> {{ S[x, y] -> [{}, {}] : {domain:?} }}\n{{ : }}\n{{ }}", time[0], time[1]);
    // The machine counts in `i64`, one iteration at a time.
    if text.split(|c: char| !c.is_ascii_digit()).any(|number| number.len() > 2) {
        return;
    }
    let MapInput { schedule, context, options, .. } = text.parse().expect("it is a problem");
    let code = Generator::default().map(&schedule, &context, &options, None).expect(&text);
    let points = domain.points();
    for n in -RADIUS - 1..=RADIUS + 1 {
        let due = points.iter().filter(|point| point[0] == n).map(|&point| {
            let values = time.iter().map(|term| term.value(point) as i64).collect();
            (
                ("S".into(), vec![point[1] as i64, point[2] as i64]),
                Time { values, unordered: Vec::new() },
            )
        });
        judge(&run(&code, n as i64), due.collect())
            .unwrap_or_else(|fault| panic!("n = {n}: {fault}\n{text}"));
    }
});
