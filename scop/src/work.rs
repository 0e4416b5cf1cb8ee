//! Run-time estimates of how much a nest has to do.

use alloc::vec::Vec;

use motzkin_presburger::PwAff;

/// The test `Π factors >= least` on the parameters. It steers speed only, never results.
#[derive(Clone, Debug)]
pub struct Threshold {
    /// Trip counts. Where one is negative or undefined, the test may go either way.
    pub factors: Vec<PwAff>,
    /// From 1 to 2^30.
    pub least: i64,
}

/// When transformed loops are worth running.
#[derive(Clone, Debug, Default)]
pub struct Thresholds {
    /// Unless all of these hold, the original loops run.
    pub transformed: Vec<Threshold>,
    /// Unless all of these hold, parallel loops run on one thread.
    pub threaded: Vec<Threshold>,
}
