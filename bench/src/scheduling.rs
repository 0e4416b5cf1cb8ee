//! Computing a schedule.

use motzkin_schedule::scheduler::{Algorithm, Fusion, ScheduleConstraints, ScheduleOptions};

use crate::case::{Case, Failure};
use crate::timing::{Outcome, measure};

pub fn run(case: &Case) -> Option<Outcome> {
    let prepare = || {
        let constraints = ScheduleConstraints {
            context: case.argument(1)?,
            validity: case.argument(2)?,
            coincidence: case.argument(3)?,
            proximity: case.argument(4)?,
            ..ScheduleConstraints::on(case.argument(0)?)
        };
        Ok((constraints, options(&case.argument::<String>(5)?)?))
    };
    (case.op == "compute_schedule").then(|| {
        measure(
            prepare,
            |(constraints, options)| constraints.compute_schedule(options, None),
            |tree| format!("{tree:#}"),
        )
    })
}

/// The counterparts of isl's options. Those that ask for what the defaults do anyway are ignored.
fn options(text: &str) -> Result<ScheduleOptions, Failure> {
    let mut options = ScheduleOptions::default();
    for setting in text.split_whitespace() {
        match setting.split_once('=').ok_or("expected `name=value`")? {
            ("max_coefficient", limit) if limit != "-1" => {
                options.band.max_coefficient = limit.parse()?
            }
            ("max_constant_term", limit) if limit != "-1" => {
                options.band.max_constant = Some(limit.parse()?)
            }
            ("serialize_sccs", "1") => options.fusion = Fusion::Minimal,
            ("algorithm", "feautrier") => options.algorithm = Algorithm::Feautrier,
            ("outer_coincidence", "1") => options.algorithm = Algorithm::OuterCoincidence,
            _ => {}
        }
    }
    Ok(options)
}
