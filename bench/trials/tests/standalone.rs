//! The Rust and WebAssembly writers give the interpreter's results. The tests of WebAssembly need
//! Node, and pass with a message without it.

use std::{fs, path::Path};

use motzkin::{
    Machine, Options, c,
    standalone::{Module, optimise},
    verify::Trials,
};
use motzkin_trials::{
    seeded,
    standalone::{Runner, Verdict, invented, judge, judge_cases},
};

const TRIALS: Trials = Trials { n_calls: 6, max_steps: 20_000, seed: 0 };

fn module(text: &[u8]) -> Module {
    let unit = c::read("test.c".as_ref(), text, &c::Options::self_contained()).unwrap();
    Module::new(unit.program(), &[]).unwrap()
}

fn kernels(names: &[&str]) -> Module {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernels/speed");
    let read = |name| fs::read(folder.join(format!("{name}.c"))).unwrap();
    module(&names.iter().flat_map(read).collect::<Vec<_>>())
}

fn with_tiny_tiles(module: &Module, machine: Machine, runner: &Runner) -> Verdict {
    let (fast, _) = optimise(module, &Options { machine, always: true, ..Options::default() });
    judge(&fast, &invented(module, &TRIALS), runner).unwrap()
}

fn assert_agrees(verdict: Verdict, n_least: usize) {
    assert!(verdict.faults.is_empty() && verdict.n_same >= n_least, "{verdict}");
}

fn node() -> Option<Runner> {
    if !Runner::Node.is_present() {
        eprintln!("skipped: Node is not installed");
        return None;
    }
    Some(Runner::Node)
}

const VARIED: [&str; 5] =
    ["matmul_naive", "box_blur", "transpose", "shallow_water", "causal_attention"];
const CONSTRUCTS: &[u8] = include_bytes!("constructs.c");

#[test]
fn webassembly_kernels_keep_their_results() {
    let Some(node) = node() else { return };
    for machine in [Machine::SSE2, Machine::AVX512] {
        assert_agrees(with_tiny_tiles(&kernels(&VARIED), machine, &node), 15);
    }
}

#[test]
fn rust_kernels_keep_their_results() {
    assert_agrees(with_tiny_tiles(&kernels(&VARIED), Machine::AVX2, &Runner::checked_rust()), 12);
}

#[test]
fn every_construct_keeps_its_meaning() {
    for runner in node().into_iter().chain([Runner::checked_rust()]) {
        assert_agrees(with_tiny_tiles(&module(CONSTRUCTS), Machine::AVX2, &runner), 30);
    }
}

#[test]
fn generated_programs_keep_their_results() {
    for (first, runner) in (0..).step_by(6).zip([Runner::checked_rust()].into_iter().chain(node()))
    {
        let cases: Vec<_> = (first..first + 6).map(|seed| (seed, seeded(seed))).collect();
        assert_agrees(judge_cases(&cases, &runner, true).unwrap(), 15);
    }
}

/// Confined accesses have no checks of their own in this build.
#[test]
fn a_slice_that_lacks_its_last_element_causes_a_panic() {
    let module = kernels(&["matmul_naive", "transpose"]);
    let (fast, _) = optimise(&module, &Options { always: true, ..Options::default() });
    let mut short = Vec::new();
    // These have no room after their arrays.
    for (position, sample) in invented(&module, &TRIALS).into_iter().skip(1).step_by(2) {
        let n_pointers = module.signatures()[position]
            .parameters
            .iter()
            .filter(|it| it.element.is_some())
            .count();
        for array in (0..n_pointers)
            .filter(|&it| sample.before.len() == n_pointers && !sample.before[it].is_empty())
        {
            let mut sample = sample.clone();
            sample.before[array].pop();
            short.push((position, sample));
        }
    }
    let verdict = judge(&fast, &short, &Runner::Rustc("-C debug-assertions=off".into())).unwrap();
    assert!(short.len() >= 8 && verdict.faults.len() == short.len(), "{verdict}");
    assert!(verdict.faults.iter().all(|fault| fault.contains("elements, but the index is")));
}
