//! Code generation.

use motzkin_codegen::{Generator, generate};

use crate::case::Case;
use crate::timing::{Outcome, measure};

pub fn run(case: &Case) -> Option<Outcome> {
    Some(match (case.op, &case.types[..]) {
        ("generate_ast", ["schedule", "set"]) => measure(
            || Ok((case.argument(0)?, case.argument(1)?)),
            |(schedule, context)| generate(schedule, context, None),
            ToString::to_string,
        ),
        ("generate_ast", ["union_map", "set", "union_map"]) => measure(
            || Ok((case.argument(0)?, case.argument(1)?, case.argument(2)?)),
            |(schedule, context, options)| {
                Generator::default().map(schedule, context, options, None)
            },
            ToString::to_string,
        ),
        _ => return None,
    })
}
