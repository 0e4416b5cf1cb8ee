//! Every operation against its definition, by enumerating the points of small boxes.

mod closures;
mod derived;
mod functions;
mod maps;
mod multi;
mod polytopes;
mod rationals;
mod sets;
mod solver;

use proptest::test_runner::{Config, RngSeed};

/// A fixed seed, and `PROPTEST_CASES` cases if that is set.
fn config() -> Config {
    let default = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { default.cases } else { 150 };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..default }
}
