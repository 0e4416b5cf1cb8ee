//! The scheduler, on examples with known answers and on random dependences.

mod examples;
mod random;

use motzkin_deps::check_schedule;
use motzkin_schedule::scheduler::ScheduleConstraints;
use motzkin_scop::{Schedule, tree::Timeline};

/// The problem in which the dependences are constraints of all three kinds.
fn constraints(domain: &str, dependences: &str) -> ScheduleConstraints {
    let pairs = format!("[n] -> {{ {dependences} }}");
    format!(
        "domain: [n] -> {{ {domain} }}\nvalidity: {pairs}\ncoincidence: {pairs}\nproximity: {pairs}"
    )
    .parse()
    .unwrap()
}

fn assert_legal(schedule: &Schedule, problem: &ScheduleConstraints) {
    let timeline = Timeline::of_tree(schedule, None).unwrap();
    assert_eq!(check_schedule(&timeline, &problem.validity, None), Ok(()));
}
