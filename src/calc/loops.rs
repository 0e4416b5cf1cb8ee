//! The operators on loop nests: reading one from C, its dataflow, a new schedule, and its code.

use std::collections::BTreeMap;

use motzkin_codegen::Generator;
use motzkin_deps::{AccessInfo, Order};
use motzkin_presburger::{Budget, Set, Space, UnionMap};
use motzkin_schedule::scheduler::{ScheduleConstraints, ScheduleOptions};
use motzkin_scop::{AccessKind, Scop};

use super::{Reason, Value};

/// The operands of a phrase, by the keyword before each.
struct Clauses<'a>(BTreeMap<&'a str, Value>);

impl Clauses<'_> {
    fn take(&mut self, keyword: &str) -> Value {
        self.0.remove(keyword).unwrap_or(Value::Map(UnionMap::default()))
    }

    /// The map after `keyword`, which is empty if the clause is left out.
    fn map(&mut self, keyword: &str) -> Result<UnionMap, Reason> {
        self.take(keyword).into_map(keyword)
    }
}

/// The value of the phrase that starts with `keyword`.
pub(super) fn phrase(
    keyword: &str,
    clauses: BTreeMap<&str, Value>,
    budget: &Budget,
) -> Result<Value, Reason> {
    match keyword {
        "schedule" => schedule(Clauses(clauses), budget),
        "codegen" => code(Clauses(clauses), budget),
        _ => dependences(Clauses(clauses), budget),
    }
}

/// The domain, must-writes, may-writes, reads and schedule of the first nest that can be modelled.
pub(super) fn parse_file(path: &str) -> Result<Value, Reason> {
    let bytes = super::read_bytes(path)?;
    let unit = motzkin_c::read(path.as_ref(), &bytes, &motzkin_c::Options::default())?;
    let nests = crate::find_regions(unit.program());
    if let Some(region) = nests.iter().find_map(|(_, nest)| nest.as_ref().ok()) {
        return model(&region.scop);
    }
    Err(Reason::NoNest(match nests.iter().find_map(|(_, nest)| nest.as_ref().err()) {
        Some(rejection) => format!("{}: {}", unit.locate(rejection.span), rejection.reason),
        None => format!("{path}: there is no loop nest"),
    }))
}

fn model(scop: &Scop) -> Result<Value, Reason> {
    let [mut must_writes, mut may_writes, mut reads] = [(); 3].map(|()| UnionMap::default());
    for statement in &scop.statements {
        for access in &statement.accesses {
            let relation = scop.relation(statement, access)?;
            if access.kind == AccessKind::MustWrite {
                must_writes.insert(relation.clone());
            }
            if access.is_write() { &mut may_writes } else { &mut reads }.insert(relation);
        }
    }
    let domain = Value::Set(scop.statements.iter().map(|own| own.domain.clone()).collect());
    let order = Value::Schedule(Box::new(scop.schedule.clone()));
    Ok(Value::List(vec![domain, must_writes.into(), may_writes.into(), reads.into(), order]))
}

fn dependences(mut clauses: Clauses, budget: &Budget) -> Result<Value, Reason> {
    let order = match clauses.take("under") {
        Value::Schedule(tree) => Order::Tree(*tree),
        other => Order::Map(other.into_map("under")?),
    };
    let is_exact = !clauses.0.contains_key("any");
    let problem = AccessInfo {
        must_source: clauses.map("last")?,
        may_source: clauses.map("any")?,
        ..AccessInfo::new(clauses.map("before")?, order)
    };
    let flow = problem.compute_flow(budget)?;
    let pairs = flow.may_dependence.range_factor_domain().coalesce(budget)?.into();
    let no_source = flow.may_no_source.coalesce(budget)?.into();
    Ok(if is_exact { Value::List(vec![pairs, no_source]) } else { pairs })
}

fn schedule(mut clauses: Clauses, budget: &Budget) -> Result<Value, Reason> {
    let domain = match clauses.take("schedule") {
        Value::Set(domain) => domain,
        other => return Err(Reason::operands("schedule", [&other])),
    };
    let validity = clauses.map("respecting")?;
    let constraints = ScheduleConstraints {
        coincidence: validity.clone(),
        validity,
        proximity: clauses.map("minimizing")?,
        ..ScheduleConstraints::on(domain)
    };
    Ok(Value::Schedule(Box::new(
        constraints.compute_schedule(&ScheduleOptions::default(), budget)?,
    )))
}

fn code(mut clauses: Clauses, budget: &Budget) -> Result<Value, Reason> {
    let (generator, context) = (Generator::default(), Set::universe(Space::unit()));
    let options = clauses.map("using")?;
    let loops = match clauses.take("codegen") {
        Value::Schedule(tree) if options.is_obviously_empty() => {
            generator.tree(&tree, &context, budget)?
        }
        Value::Set(set) => generator.map(&set.identity(), &context, &options, budget)?,
        Value::Map(map) => generator.map(&map, &context, &options, budget)?,
        other if options.is_obviously_empty() => return Err(Reason::operands("codegen", [&other])),
        other => return Err(Reason::operands("codegen … using", [&other])),
    };
    Ok(Value::Code(loops.to_string()))
}
