//! A seeded sample of generated programs. `trials shrink SEED` makes a failing one smaller.

use motzkin::schedule::Step::{
    Expansion, Jamming, Packing, Skewing, Threading, Tiling, Vectorisation,
};
use motzkin_trials::{Finding, Statistics, judge, seeded};
use proptest::strategy::ValueTree;

#[test]
fn generated_programs_keep_their_results() {
    let mut statistics = Statistics::default();
    for seed in 0..60 {
        let case = seeded(seed).current();
        for finding in judge(&case, &mut statistics) {
            assert!(!matches!(finding, Finding::Wrong(_)), "seed {seed}: {finding}\n{case}");
        }
    }
    assert!(statistics.count("new loops ran") >= 48, "{statistics}");
    for step in [Expansion, Skewing, Tiling, Packing, Jamming, Vectorisation, Threading] {
        assert!(statistics.count(&step.to_string()) > 0, "nothing is {step}:\n{statistics}");
    }
}
