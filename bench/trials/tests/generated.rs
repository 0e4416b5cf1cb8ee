//! A seeded sample of generated programs. `trials shrink SEED` makes a failing one smaller.

use motzkin::schedule::Step::{
    Expansion, Jamming, Packing, Skewing, Threading, Tiling, Vectorisation,
};
use motzkin_trials::{Finding, Statistics, judge, seeded, trace_dependences};

#[test]
fn generated_programs_keep_their_results() {
    let mut statistics = Statistics::default();
    for seed in 0..60 {
        let case = seeded(seed);
        for finding in judge(&case, &mut statistics) {
            assert!(!matches!(finding, Finding::Wrong(_)), "seed {seed}: {finding}\n{case}");
        }
    }
    assert!(statistics.count("new loops ran") >= 48, "{statistics}");
    for step in [Expansion, Skewing, Tiling, Packing, Jamming, Vectorisation, Threading] {
        assert!(statistics.count(&step.to_string()) > 0, "nothing is {step}:\n{statistics}");
    }
}

#[test]
fn dependences_are_those_of_a_run() {
    let trace = |seed| {
        let case = seeded(seed);
        trace_dependences(&case).unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{case}"))
    };
    let counts: Vec<usize> = (0..100).filter_map(trace).collect();
    assert!(counts.len() >= 90, "only {} programs are traced", counts.len());
    // The others write each element once, or link their iterations through registers only.
    assert!(counts.iter().filter(|&&n_pairs| n_pairs > 0).count() >= 60);
}

#[test]
fn a_run_is_checked_without_listing_all_that_may_depend() {
    let source = "void f(int n, int *restrict y, const int *restrict pick) {
        for (int i = 0; i < 1000 * n; i++) y[pick[i] / 3] = i; }";
    assert_eq!(trace_dependences(&seeded(0).with_definition(source)), Ok(Some(4999)));
}

/// With tiny tiles and one long size, its skewed loops take a hundred times the source's steps.
#[test]
fn loops_that_idle_are_not_taken_for_wrong() {
    let case = seeded(30065).with_definition(include_str!("found/idle_skew.c"));
    let findings = judge(&case, &mut Statistics::default());
    assert!(!findings.iter().any(|finding| matches!(finding, Finding::Wrong(_))));
}

/// This program gets a pitch of 2^32 - 1, with which its rows reach far beyond their array.
#[test]
fn a_call_whose_rows_leave_their_array_is_not_held_against_the_plan() {
    let mut statistics = Statistics::default();
    let case = seeded(10588).with_definition(include_str!("found/huge_pitch.c"));
    let findings = judge(&case, &mut statistics);
    assert!(!findings.iter().any(|finding| matches!(finding, Finding::Wrong(_))));
    assert_eq!(statistics.count("new loops ran"), 1);
}

#[test]
fn the_planner_takes_no_liberty_that_the_checker_denies() {
    let cases = [
        (40342, include_str!("found/indirect_accumulator.c")),
        (40181, include_str!("found/overwritten_may_write.c")),
    ];
    for (seed, definition) in cases {
        let findings = judge(&seeded(seed).with_definition(definition), &mut Statistics::default());
        assert!(findings.is_empty(), "seed {seed}: {}", findings[0]);
    }
}

/// The two statements share only the bounds of their tile, which is far longer than their rows.
#[test]
fn a_loop_ends_with_its_last_statement_and_not_with_its_tile() {
    let mut statistics = Statistics::default();
    let case = seeded(50009).with_definition(include_str!("found/sparse_tile.c"));
    let findings = judge(&case, &mut statistics);
    assert!(findings.is_empty(), "{}", findings[0]);
    assert_eq!(statistics.count("changed as tuned"), 1);
}
