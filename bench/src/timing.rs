//! Timing one operation, with the same repetitions as the isl baseline.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::case::Failure;

const MIN_REPETITIONS: usize = 3;
const MAX_REPETITIONS: usize = 9;
/// Repeating stops once this much has been measured,
const ENOUGH: Duration = Duration::from_millis(50);
/// or after the least number of repetitions once this much has passed.
const PATIENCE: Duration = Duration::from_millis(5);

/// The result of an operation as text, and its best time.
pub struct Answer {
    pub text: String,
    pub time: Duration,
}

pub type Outcome = Result<Answer, Failure>;

/// Times `operate` on arguments that `prepare` builds anew for each repetition. Preparing, freeing
/// and `show` are not timed.
pub fn measure<A, R, E: Into<Failure>>(
    prepare: impl Fn() -> Result<A, Failure>,
    operate: impl Fn(&A) -> Result<R, E>,
    show: impl FnOnce(&R) -> String,
) -> Outcome {
    let begun = Instant::now();
    let (mut best, mut spent, mut n_repetitions) = (Duration::MAX, Duration::ZERO, 0);
    loop {
        let arguments = prepare()?;
        let start = Instant::now();
        let result = black_box(operate(black_box(&arguments)));
        let time = start.elapsed();
        let result = result.map_err(Into::into)?;
        (best, spent, n_repetitions) = (best.min(time), spent + time, n_repetitions + 1);
        let is_tired = n_repetitions >= MIN_REPETITIONS && begun.elapsed() > PATIENCE;
        if n_repetitions == MAX_REPETITIONS || spent >= ENOUGH || is_tired {
            return Ok(Answer { text: show(&result), time: best });
        }
    }
}
