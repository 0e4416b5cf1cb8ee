//! Random schedule trees with every kind of node and option.

use std::collections::{BTreeMap, BTreeSet};

use motzkin_codegen::ast::{Call, Node};
use motzkin_codegen::{Generator, Hooks, Site};
use motzkin_presburger::{PwAff, Tuple};

use crate::formula::{Condition, Random, SIZES, Term, dims, join, seeds};
use crate::machine::{Event, Time, judge, run};

/// The number of dimensions of each statement.
type Statements = BTreeMap<String, usize>;

/// A band member on one statement: the first term where the condition holds, else the second.
type Function = (Condition, Term, Term);

enum Tree {
    Leaf,
    Band {
        members: Vec<BTreeMap<String, Function>>,
        options: String,
        child: Box<Tree>,
    },
    Branches {
        is_ordered: bool,
        children: Vec<(BTreeMap<String, Condition>, Tree)>,
    },
    Mark {
        label: String,
        child: Box<Tree>,
    },
    Guard(Condition, Box<Tree>),
    Context(Box<Tree>),
    /// Adds `name[outer members]` where the condition on those holds.
    Extension {
        name: String,
        condition: Condition,
        child: Box<Tree>,
    },
    /// Replaces each `S[x]` by `SE[x, 0]` and `SE[x, 1]`.
    Expansion(Box<Tree>),
}

struct Instance {
    event: Event,
    outer: Vec<i64>,
    time: Time,
}

impl Tree {
    fn random(random: &mut Random, statements: &Statements, depth: usize, height: usize) -> Self {
        let child = |random: &mut Random, statements: &Statements, depth| {
            Box::new(Self::random(random, statements, depth, height - 1))
        };
        match random.below(14) {
            _ if height == 0 || statements.is_empty() => Self::Leaf,
            0..=5 if depth < 3 => {
                let n_members = 1 + random.below(2);
                let members = (0..n_members).map(|_| random_member(random, statements)).collect();
                let options = random_options(random, depth, n_members);
                Self::Band { members, options, child: child(random, statements, depth + n_members) }
            }
            0..=8 => {
                let children = random_filters(random, statements).map(|filter| {
                    let passed =
                        filter.keys().map(|name| (name.clone(), statements[name])).collect();
                    let subtree = *child(random, &passed, depth);
                    (filter, subtree)
                });
                Self::Branches { is_ordered: !random.one_in(4), children: children.into() }
            }
            9 => Self::Mark {
                label: format!("{depth} {}", random.0),
                child: child(random, statements, depth),
            },
            10 => Self::Guard(Condition::random(random, depth), child(random, statements, depth)),
            11 => Self::Context(child(random, statements, depth)),
            12 if depth < 3 => {
                let name = format!("X{}", random.0 % 1_000_000);
                let statements =
                    statements.clone().into_iter().chain([(name.clone(), depth)]).collect();
                Self::Extension {
                    name,
                    condition: Condition::random(random, depth),
                    child: child(random, &statements, depth),
                }
            }
            _ => Self::Expansion(child(random, &expanded(statements), depth)),
        }
    }

    /// The node in isl's YAML.
    fn text(&self, statements: &Statements, depth: usize) -> String {
        let tuple = |name: &String| format!("{name}[{}]", dims(0..statements[name]));
        let outer = dims(0..depth);
        let (node, child) = match self {
            Self::Leaf => return "{ leaf }".into(),
            Self::Band { members, options, child } => {
                let piecewise = |(name, (condition, a, b)): (&String, &Function)| {
                    let tuple = tuple(name);
                    format!(
                        "{tuple} -> [({a})] : {condition}; {tuple} -> [({b})] : not ({condition})"
                    )
                };
                let functions = members
                    .iter()
                    .map(|member| format!("{{ {} }}", join(member.iter().map(piecewise), "; ")));
                let band = format!(
                    r#"schedule: "[n] -> [{}]", options: "[n] -> {{ {options} }}""#,
                    join(functions, ", ")
                );
                (band, child.text(statements, depth + members.len()))
            }
            Self::Branches { is_ordered, children } => {
                let branch = |(filter, child): &(BTreeMap<_, _>, Self)| {
                    let sets = filter
                        .iter()
                        .map(|(name, condition)| format!("{} : {condition}", tuple(name)));
                    let passed = filter
                        .keys()
                        .map(|name: &String| (name.clone(), statements[name]))
                        .collect();
                    format!(
                        r#"{{ filter: "[n] -> {{ {} }}", child: {} }}"#,
                        join(sets, "; "),
                        child.text(&passed, depth)
                    )
                };
                let kind = if *is_ordered { "sequence" } else { "set" };
                return format!("{{ {kind}: [ {} ] }}", join(children.iter().map(branch), ", "));
            }
            Self::Mark { label, child } => {
                (format!(r#"mark: "{label}""#), child.text(statements, depth))
            }
            Self::Guard(condition, child) => (
                format!(r#"guard: "[n] -> {{ [{outer}] : {condition} }}""#),
                child.text(statements, depth),
            ),
            Self::Context(child) => (
                format!(r#"context: "[n] -> {{ [{outer}] : n <= 6 }}""#),
                child.text(statements, depth),
            ),
            Self::Extension { name, condition, child } => {
                let statements =
                    statements.clone().into_iter().chain([(name.clone(), depth)]).collect();
                (
                    format!(
                        r#"extension: "[n] -> {{ [{outer}] -> {name}[{outer}] : {condition} }}""#
                    ),
                    child.text(&statements, depth),
                )
            }
            Self::Expansion(child) => {
                let member = |name: &String| format!("{name}E[{}]", dims(0..statements[name] + 1));
                let contraction = join(
                    statements.keys().map(|name| format!("{} -> {}", member(name), tuple(name))),
                    "; ",
                );
                let pairs = statements.iter().map(|(name, last)| {
                    format!("{} -> {} : 0 <= x{last} <= 1", tuple(name), member(name))
                });
                let maps = format!(
                    r#"contraction: "{{ {contraction} }}", expansion: "{{ {} }}""#,
                    join(pairs, "; ")
                );
                (maps, child.text(&expanded(statements), depth))
            }
        };
        format!("{{ {node}, child: {child} }}")
    }

    /// Gives a time to each instance that reaches a leaf.
    fn order(&self, n: i64, mut instances: Vec<Instance>, due: &mut BTreeMap<Event, Time>) {
        let child = match self {
            Self::Leaf => {
                return due.extend(instances.into_iter().map(|one| (one.event, one.time)));
            }
            Self::Band { members, child, .. } => {
                for Instance { event: (name, point), outer, time } in &mut instances {
                    for (condition, a, b) in members.iter().map(|member| &member[name]) {
                        outer.push(if condition.holds(n, point) { a } else { b }.eval(n, point));
                        time.values.extend(outer.last());
                    }
                }
                child
            }
            Self::Branches { is_ordered, children } => {
                for (place, (filter, child)) in (0..).zip(children) {
                    let passes = |one: &mut Instance| {
                        filter.get(&one.event.0).is_some_and(|c| c.holds(n, &one.event.1))
                    };
                    let mut passed: Vec<Instance> = instances.extract_if(.., passes).collect();
                    for Instance { time, .. } in &mut passed {
                        time.unordered.extend((!is_ordered).then_some(time.values.len()));
                        time.values.push(place);
                    }
                    child.order(n, passed, due);
                }
                return;
            }
            Self::Mark { child, .. } | Self::Context(child) => child,
            Self::Guard(condition, child) => {
                instances.retain(|one| condition.holds(n, &one.outer));
                child
            }
            Self::Extension { name, condition, child } => {
                let reached: BTreeMap<_, _> =
                    instances.iter().map(|one| (one.outer.clone(), one.time.clone())).collect();
                let added = reached.into_iter().filter(|(outer, _)| condition.holds(n, outer));
                instances.extend(added.map(|(outer, time)| Instance {
                    event: (name.clone(), outer.clone()),
                    outer,
                    time,
                }));
                child
            }
            Self::Expansion(child) => {
                let members = |Instance { event: (name, point), outer, time }| {
                    [0, 1].map(|k| Instance {
                        event: (format!("{name}E"), [&point[..], &[k]].concat()),
                        outer: outer.clone(),
                        time: time.clone(),
                    })
                };
                instances = instances.into_iter().flat_map(members).collect();
                child
            }
        };
        child.order(n, instances, due);
    }
}

fn expanded(statements: &Statements) -> Statements {
    statements.iter().map(|(name, n_dims)| (format!("{name}E"), n_dims + 1)).collect()
}

fn random_member(random: &mut Random, statements: &Statements) -> BTreeMap<String, Function> {
    let function = |(name, &n_dims): (&String, &usize)| {
        let condition = if random.one_in(12) {
            Condition::inequality(random, n_dims)
        } else {
            Condition::All(Vec::new())
        };
        (name.clone(), (condition, Term::random(random, n_dims), Term::linear(random, n_dims)))
    };
    statements.iter().map(function).collect()
}

fn random_options(random: &mut Random, depth: usize, n_members: usize) -> String {
    let kind = |random: &mut Random| random.pick(&["separate", "atomic", "unroll"]);
    let mut options = Vec::new();
    if random.one_in(3) {
        options.push(format!("{}[{}]", kind(random), random.below(n_members)));
    }
    if random.one_in(5) {
        let (end, condition) = (depth + n_members, Condition::random(random, depth + n_members));
        options.push(format!(
            "isolate[[{}] -> [{}]] : {condition}",
            dims(0..depth),
            dims(depth..end)
        ));
        options.extend(random.one_in(2).then(|| format!("[isolate[] -> {}[0]]", kind(random))));
    }
    options.join("; ")
}

/// Two filters that share out the statements, and may split one.
fn random_filters(
    random: &mut Random,
    statements: &Statements,
) -> [BTreeMap<String, Condition>; 2] {
    let mut filters = [BTreeMap::new(), BTreeMap::new()];
    for (name, &n_dims) in statements {
        if random.one_in(4) {
            let term = Term::random(random, n_dims);
            let opposite = Term::Sum(
                Box::new(Term::Linear(Vec::new(), 0, -1)),
                Box::new(Term::Floor(-1, Box::new(term.clone()), 1)),
            );
            filters[0].insert(name.clone(), Condition::NonNegative(term));
            filters[1].insert(name.clone(), Condition::NonNegative(opposite));
        } else {
            filters[random.below(2)].insert(name.clone(), Condition::All(Vec::new()));
        }
    }
    filters
}

/// Calls `enter label(outer members)` and `leave label()` around each mark.
struct MarkCalls;

impl Hooks for MarkCalls {
    fn mark(&self, label: &str, body: Node, site: &Site<'_>) -> motzkin_codegen::Result<Node> {
        let depth = label.split(' ').next().and_then(|depth| depth.parse().ok()).expect("a depth");
        let member =
            |dim| site.value(&format!("{{ [{}] -> [x{dim}] }}", dims(0..depth)).parse::<PwAff>()?);
        let arguments = (0..depth).map(member).collect::<Result<_, _>>()?;
        let enter = Call { statement: Tuple::named(format!("enter {label}"), depth), arguments };
        let leave = Call { statement: Tuple::named("leave", 0), arguments: Vec::new() };
        Ok(Node::Block(vec![Node::Call(enter), body, Node::Call(leave)]))
    }
}

/// Removes the calls of [`MarkCalls`], and checks that no visit to a mark does the work of another.
fn without_marks(events: Vec<Event>) -> Result<Vec<Event>, String> {
    let (mut open, mut used, mut calls) = (Vec::new(), BTreeSet::new(), Vec::new());
    for event in events {
        if event.0.starts_with("enter") {
            open.push((event, calls.len()));
        } else if event.0 != "leave" {
            calls.push(event);
        } else if let Some((visit, start)) = open.pop().filter(|(_, start)| *start < calls.len())
            && !used.insert(visit.clone())
        {
            return Err(format!("{visit:?} is visited again at {:?}", calls[start]));
        }
    }
    Ok(calls)
}

#[test]
fn code_runs_each_instance_of_a_tree_once_and_in_order() {
    let (mut n_instances, mut n_skipped) = (0, 0);
    for seed in seeds(1200) {
        let random = &mut Random(seed);
        let statements: Statements = (0..1 + random.below(3))
            .map(|i| (format!("S{i}"), random.pick(&[0, 1, 1, 2, 2])))
            .collect();
        let domains: Vec<Condition> =
            statements.values().map(|&n_dims| Condition::domain(random, n_dims)).collect();
        let height = 2 + random.below(3);
        let tree = Tree::random(random, &statements, 0, height);
        let sets = statements
            .iter()
            .zip(&domains)
            .map(|((name, &n_dims), domain)| format!("{name}[{}] : {domain}", dims(0..n_dims)));
        let text = format!(
            r#"{{ domain: "[n] -> {{ {} }}", child: {} }}"#,
            join(sets, "; "),
            tree.text(&statements, 0)
        );
        let schedule = text.parse().unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        let context = random.pick(&["{ : }", "[n] -> { : n >= -1 }"]).parse().expect("a set");
        let budget = motzkin_presburger::Budget::steps(20_000_000);
        let code = match (Generator { hooks: Some(&MarkCalls) }).tree(&schedule, &context, &budget)
        {
            Ok(code) => code,
            Err(_) if budget.remaining() == 0 => {
                n_skipped += 1;
                continue;
            }
            Err(error) => panic!("seed {seed}: {error}\n{text}"),
        };
        for n in SIZES {
            let mut instances = Vec::new();
            for ((name, &n_dims), domain) in statements.iter().zip(&domains) {
                let instance = |point| Instance {
                    event: (name.clone(), point),
                    outer: Vec::new(),
                    time: Time::default(),
                };
                instances.extend(domain.points(n, n_dims).into_iter().map(instance));
            }
            let mut due = BTreeMap::new();
            tree.order(n, instances, &mut due);
            n_instances += due.len();
            if let Err(fault) = without_marks(run(&code, n)).and_then(|calls| judge(&calls, due)) {
                panic!("seed {seed}, n = {n}: {fault}\n{text}\n{code}");
            }
        }
    }
    assert!(n_instances > 20 * seeds(1200).count(), "most domains are empty");
    assert!(n_skipped * 50 <= seeds(1200).count(), "{n_skipped} trees spend the budget");
}
