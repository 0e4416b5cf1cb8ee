//! Random schedule maps with options, and a hook that evaluates a function at each statement.

use std::collections::BTreeMap;

use motzkin_codegen::ast::{Call, Node};
use motzkin_codegen::{Generator, Hooks, MapInput, Site};
use motzkin_presburger::PwAff;

use crate::formula::{Condition, Random, SIZES, Term, dims, join, seeds};
use crate::machine::{Time, judge, run};

/// Appends the value of a function to the arguments of each call.
struct Subscript(PwAff);

impl Hooks for Subscript {
    fn statement(&self, mut call: Call, site: &Site<'_>) -> motzkin_codegen::Result<Node> {
        call.arguments.push(site.value(&self.0)?);
        Ok(Node::Call(call))
    }
}

fn random_option(random: &mut Random, depth: usize) -> String {
    let level = random.below(depth);
    let kinds = [
        format!("separate[{level}]"),
        format!("atomic[{level}]"),
        format!("unroll[{level}]"),
        format!("separation_class[[{level}] -> [0]]"),
    ];
    let condition = if random.one_in(2) {
        Condition::random(random, depth)
    } else {
        Condition::All(Vec::new())
    };
    format!("[{}] -> {} : {condition}", dims(0..depth), random.pick(&kinds))
}

#[test]
fn code_runs_each_instance_of_a_map_once_and_in_order() {
    let mut n_instances = 0;
    for seed in seeds(600) {
        let random = &mut Random(seed);
        let (n_dims, depth) = (1 + random.below(2), 1 + random.below(3));
        let point = dims(0..n_dims);
        let statement = |i| {
            (
                format!("S{i}"),
                Condition::domain(random, n_dims),
                (0..depth).map(|_| Term::random(random, n_dims)).collect(),
            )
        };
        let statements: Vec<(String, Condition, Vec<Term>)> =
            (0..1 + seed % 3).map(statement).collect();
        let subscript = if random.one_in(2) {
            statements[0].2[0].clone()
        } else {
            Term::random(random, n_dims)
        };
        let maps = statements.iter().map(|(name, domain, time)| {
            format!("{name}[{point}] -> [{}] : {domain}", join(time, ", "))
        });
        let options = join((0..random.below(3)).map(|_| random_option(random, depth)), "; ");
        let text = format!("[n] -> {{ {} }}\n{{ : }}\n[n] -> {{ {options} }}", join(maps, "; "));
        let input: MapInput =
            text.parse().unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        let hooks = Subscript(
            format!("[n] -> {{ [{point}] -> [{subscript}] }}").parse().expect("a function"),
        );
        let code = Generator { hooks: Some(&hooks) }.map(
            &input.schedule,
            &input.context,
            &input.options,
            None,
        );
        let code = code.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        for n in SIZES {
            let mut due = BTreeMap::new();
            for (name, domain, time) in &statements {
                for point in domain.points(n, n_dims) {
                    let values = time.iter().map(|term| term.eval(n, &point)).collect();
                    let arguments = [&point[..], &[subscript.eval(n, &point)]].concat();
                    due.insert((name.clone(), arguments), Time { values, unordered: Vec::new() });
                }
            }
            n_instances += due.len();
            if let Err(fault) = judge(&run(&code, n), due) {
                panic!("seed {seed}, n = {n}: {fault}\n{text}\n{subscript}\n{code}");
            }
        }
    }
    assert!(n_instances > 20 * seeds(600).count(), "most domains are empty");
}
