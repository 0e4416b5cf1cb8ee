//! What the optimiser tells code generation besides the model. It steers speed, never results.

use alloc::vec::Vec;

use motzkin_presburger::PwAff;

use crate::StatementId;

/// The test `Π factors >= least` on the parameters.
#[derive(Clone, Debug)]
pub struct Threshold {
    /// Trip counts. Where one is negative or undefined, the test may go either way.
    pub factors: Vec<PwAff>,
    /// From 1 to 2^30.
    pub least: i64,
}

/// An access whose later elements are worth fetching early.
#[derive(Clone, Debug)]
pub struct Prefetch {
    /// The statement.
    pub statement: StatementId,
    /// The position of the access in it.
    pub access: usize,
    /// What to add to each subscript to reach the element to fetch.
    pub lead: Vec<i64>,
}

/// When transformed loops are worth running, and what they should fetch early.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// Unless all of these hold, the original loops run.
    pub transformed: Vec<Threshold>,
    /// Unless all of these hold, parallel loops run on one thread.
    pub threaded: Vec<Threshold>,
    /// Followed inside vector loops.
    pub prefetches: Vec<Prefetch>,
    /// The size of the vector registers that the plan counts on; 0 if it is to run with any.
    pub vector_bytes: u32,
}
