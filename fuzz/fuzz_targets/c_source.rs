//! Any bytes are an error or a C file, which stays readable when optimised and keeps its results.
//! The Rust and WebAssembly writers take it or refuse it.
#![no_main]

use motzkin::{
    Options, c, rust,
    standalone::{self, Module},
    verify::{Doubt, Trials, verify},
    wasm,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = |bytes| c::read("fuzz.c".as_ref(), bytes, &c::Options::self_contained());
    let Ok(unit) = read(bytes) else { return };
    let options = Options { always: true, ..Options::default() };
    if let Ok(module) = Module::new(unit.program(), &[]) {
        let (fast, _) = standalone::optimise(&module, &options);
        _ = (rust::write(&fast), wasm::write(&fast));
    }
    let output = motzkin::optimise(&unit, &options);
    if output.nests.iter().all(|nest| nest.outcome.is_err()) {
        return assert_eq!(output.text, bytes);
    }
    read(&output.text).expect("the output is C");
    for report in verify(unit.program(), &options, &Trials { n_calls: 4, max_steps: 2000, seed: 0 })
    {
        assert!(!matches!(report.verdict, Err(Doubt::Mismatch(_))), "{report:?}");
    }
});
