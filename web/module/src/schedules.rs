//! Dataflow, scheduling and loop generation on plain sets and maps.

#![allow(unused_parens, reason = "the macro matches one operand as it does several")]

use motzkin::{
    codegen::{self, Generator},
    deps::{AccessInfo, Flow, Order, Violation, check_schedule},
    presburger::{Budget, UnionMap},
    schedule::scheduler::{
        Algorithm, BandOptions, Fusion, ScheduleConstraints, ScheduleError, ScheduleOptions,
    },
    scop::tree::{Timeline, TransformError, Transformation},
};

use crate::{
    ast,
    failure::{Failure, Result},
    table::{Slot, keep},
};

operations!((sink, must, may, kill, order), budget in [(UnionMap(sink), UnionMap(must), UnionMap(may), UnionMap(kill), order)] {
    fn compute_flow() -> Vec<Slot> = {
        let [sink, must_source, may_source, kill] = [sink, must, may, kill].map(Clone::clone);
        let order = match order {
            Schedule(tree) => Order::Tree(tree.clone()),
            UnionMap(map) => Order::Map(map.clone()),
            _ => unreachable!("an order is a tree or a map"),
        };
        flow(AccessInfo { sink, must_source, may_source, kill, order }.compute_flow(budget)?)
    };
});

operations!((tagged), budget in [UnionMap(tagged)] {
    fn without_elements() -> Slot = keep(tagged.range_factor_domain());
});

operations!((domain, context, validity, coincidence, proximity), budget in [(UnionSet(domain), Set(context), UnionMap(validity), UnionMap(coincidence), UnionMap(proximity))] {
    fn compute_schedule(algorithm: u8, fusion: u8, max_coefficient: Option<u32>, max_constant: Option<u32>) -> Slot = {
        let constraints = ScheduleConstraints {
            context: context.clone(),
            validity: validity.clone(),
            coincidence: coincidence.clone(),
            proximity: proximity.clone(),
            ..ScheduleConstraints::on(domain.clone())
        };
        let options = options(algorithm, fusion, max_coefficient, max_constant);
        keep(constraints.compute_schedule(&options, budget)?)
    };
});

operations!((tree), budget in [Schedule(tree)] {
    fn schedule_domain() -> Slot = keep(tree.domain.clone());
    fn schedule_line() -> String = format!("{tree:#}");
    fn schedule_map() -> Slot = keep(tree.to_map()?);
    fn tile(path: &[usize], sizes: Vec<u32>) -> Slot = keep(tree.transformed(path, &Transformation::Tile(sizes))?);
    fn interchange(path: &[usize], order: Vec<usize>) -> Slot = keep(tree.transformed(path, &Transformation::Interchange(order))?);
    fn skew(path: &[usize], member: usize, by: usize, factor: i32) -> Slot = keep(tree.transformed(path, &Transformation::Skew { member, by, factor: factor.into() })?);
});

operations!((tree, pairs), budget in [(Schedule(tree), UnionMap(pairs))] {
    fn violation() -> Option<String> = first_violation(&Timeline::of_tree(tree, budget)?, pairs, budget)?;
});

operations!((tree, context), budget in [(Schedule(tree), Set(context))] {
    fn loops_of_tree() -> Vec<String> = ast::describe(&codegen::generate(tree, context, budget)?);
});

operations!((map, context, options), budget in [(UnionMap(map), Set(context), UnionMap(options))] {
    fn loops_of_map() -> Vec<String> = ast::describe(&Generator::default().map(map, context, options, budget)?);
});

fn flow(flow: Flow) -> Vec<Slot> {
    let Flow { must_dependence, may_dependence, must_no_source, may_no_source } = flow;
    [must_dependence, may_dependence, must_no_source, may_no_source].map(keep).into()
}

/// `algorithm` and `fusion` are positions in the lists of `schedules.ts`.
fn options(
    algorithm: u8,
    fusion: u8,
    max_coefficient: Option<u32>,
    max_constant: Option<u32>,
) -> ScheduleOptions {
    let algorithms = [Algorithm::Pluto, Algorithm::OuterCoincidence, Algorithm::Feautrier];
    let fusions = [Fusion::Preserving, Fusion::Minimal, Fusion::Maximal];
    let usual = BandOptions::default();
    ScheduleOptions {
        algorithm: algorithms[usize::from(algorithm)],
        fusion: fusions[usize::from(fusion)],
        band: BandOptions {
            max_coefficient: max_coefficient.map_or(usual.max_coefficient, Into::into),
            max_constant: max_constant.map(Into::into),
            ..usual
        },
    }
}

fn first_violation(order: &Timeline, pairs: &UnionMap, budget: &Budget) -> Result<Option<String>> {
    match check_schedule(order, pairs, budget) {
        Err(Violation::Undecided(error)) => Err(error.into()),
        outcome => Ok(outcome.err().map(|violation| violation.to_string())),
    }
}

impl From<ScheduleError> for Box<Failure> {
    fn from(error: ScheduleError) -> Self {
        match error {
            ScheduleError::Engine(error) => error.into(),
            ScheduleError::Unschedulable(_) => Failure::new("unschedulable", &error),
        }
    }
}

impl From<TransformError> for Box<Failure> {
    fn from(error: TransformError) -> Self {
        match error {
            TransformError::Engine(error) => error.into(),
            _ => Failure::new("invalid", &error),
        }
    }
}

impl From<codegen::Error> for Box<Failure> {
    fn from(error: codegen::Error) -> Self {
        match error {
            codegen::Error::Presburger(error) => error.into(),
            _ => Failure::new("invalid", &error),
        }
    }
}
