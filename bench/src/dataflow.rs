//! Dataflow analysis.

use motzkin_deps::{AccessInfo, Flow, Order};

use crate::case::Case;
use crate::timing::{Outcome, measure};

pub fn run(case: &Case) -> Option<Outcome> {
    let prepare = || {
        Ok(AccessInfo {
            sink: case.argument(0)?,
            must_source: case.argument(1)?,
            may_source: case.argument(2)?,
            kill: case.argument(3)?,
            order: match case.types.get(4) {
                Some(&"schedule") => Order::Tree(case.argument(4)?),
                _ => Order::Map(case.argument(4)?),
            },
        })
    };
    let show = |flow: &Flow| {
        let Flow { must_dependence, may_dependence, must_no_source, may_no_source } = flow;
        format!("{must_dependence}\n{may_dependence}\n{must_no_source}\n{may_no_source}")
    };
    (case.op == "compute_flow")
        .then(|| measure(prepare, |problem| problem.compute_flow(None), show))
}
