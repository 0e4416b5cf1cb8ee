//! Any bytes are an error or a module, which stays readable when optimised and keeps its results.
#![no_main]

use motzkin::{
    Options, llvm,
    verify::{Doubt, Trials, verify},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(unit) = llvm::read("fuzz.ll".as_ref(), bytes) else { return };
    let options = Options { always: true, ..Options::default() };
    let output = motzkin::optimise(&unit, &options);
    if output.nests.iter().all(|nest| nest.outcome.is_err()) {
        return assert_eq!(output.text, bytes);
    }
    llvm::read("fuzz.ll".as_ref(), &output.text).expect("the output is IR");
    let trials = Trials { n_calls: 4, max_steps: 2000, seed: 0 };
    for report in verify(unit.program(), &options, &trials) {
        assert!(!matches!(report.verdict, Err(Doubt::Mismatch(_))), "{report:?}");
    }
});
