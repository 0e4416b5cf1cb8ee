//! Turns a fuzzer's bytes into the value of a proptest strategy.

use std::hash::{DefaultHasher, Hasher};

use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{Config, RngSeed, TestRunner},
};

/// The value that the strategy draws with the bytes as its seed. They cannot be its random numbers:
/// sampling by rejection never ends on the zeros that follow the last one.
pub fn draw<S: Strategy>(strategy: S, bytes: &[u8]) -> S::Value {
    let mut seed = DefaultHasher::new();
    seed.write(bytes);
    let config = Config { rng_seed: RngSeed::Fixed(seed.finish()), ..Config::default() };
    strategy.new_tree(&mut TestRunner::new(config)).expect("the strategy rejects nothing").current()
}
