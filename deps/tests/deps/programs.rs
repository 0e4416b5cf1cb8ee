//! Random loop nests over a scalar `x`, a vector `V` and a matrix `M`.

use motzkin_scop::Scop;
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::model::{Model, band, sequence};

const COUNTERS: [&str; 3] = ["i", "j", "k"];

/// The coefficients of the counters that are in scope, and a constant.
#[derive(Clone, Debug)]
pub struct Form([i64; 3], i64);

impl Form {
    pub fn text(&self, depth: usize) -> String {
        let terms = self
            .0
            .iter()
            .zip(COUNTERS)
            .take(depth)
            .map(|(factor, name)| format!("{factor}*{name} + "));
        format!("{}{}", terms.collect::<String>(), self.1)
    }
}

#[derive(Clone, Debug)]
pub enum Item {
    /// `bounds` has `#` for the counter and `@` for the one outside it, or for 1.
    Loop {
        bounds: &'static str,
        is_reversed: bool,
        body: Vec<Item>,
    },
    Statement {
        guard: Option<Form>,
        accesses: Vec<(&'static str, usize, [Form; 2])>,
    },
}

pub fn form() -> impl Strategy<Value = Form> {
    let factor = || select(vec![0, 0, 0, 0, 1, 1, 1, -1, 2]);
    ([factor(), factor(), factor()], 0..2_i64)
        .prop_map(|(factors, constant)| Form(factors, constant))
}

pub fn program(has_may_writes: bool) -> impl Strategy<Value = Vec<Item>> {
    let access = |kinds: Vec<&'static str>| (select(kinds), 0..3_usize, [form(), form()]);
    let writes = if has_may_writes { vec!["w", "w", "w?"] } else { vec!["w"] };
    let statement =
        (proptest::option::weighted(0.2, form()), vec(access(vec!["r"]), 0..3), access(writes))
            .prop_map(|(guard, reads, write)| Item::Statement {
                guard,
                accesses: [reads, vec![write]].concat(),
            })
            .boxed();
    let bounds = vec![
        "0 <= # < n",
        "0 <= # < n",
        "0 <= # <= @",
        "@ <= # < n",
        "0 <= # <= n and # mod 2 = 0",
    ];
    let nest = (0..3).fold(statement.clone(), |inner, _| {
        let around = (select(bounds.clone()), proptest::bool::weighted(0.15), vec(inner, 1..3))
            .prop_map(|(bounds, is_reversed, body)| Item::Loop { bounds, is_reversed, body });
        prop_oneof![2 => statement.clone(), 3 => around].boxed()
    });
    vec(nest, 1..3)
}

/// Runs a test on a fixed series of inputs.
pub fn for_all<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 100, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&inputs, |input| {
        test(input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

pub fn to_scop(program: &[Item], context: &str) -> Scop {
    let mut statements = Vec::new();
    let (_, root) = lay_out(program, &[], &mut statements);
    let mut model = Model::new(context).register("x", false).memory("V", 1).memory("M", 2);
    for (domain, accesses) in &statements {
        model = model.statement(domain, &accesses.iter().map(String::as_str).collect::<Vec<_>>());
    }
    model.scheduled(&root)
}

/// The instances of a block, and its subtree.
fn lay_out(
    block: &[Item],
    outer: &[String],
    statements: &mut Vec<(String, Vec<String>)>,
) -> (Vec<String>, String) {
    let depth = outer.len();
    let mut children = Vec::new();
    for item in block {
        children.push(match item {
            Item::Loop { bounds, is_reversed, body } => {
                let around = depth.checked_sub(1).map_or("1", |level| COUNTERS[level]);
                let bounds = bounds.replace('#', COUNTERS[depth]).replace('@', around);
                let (instances, child) = lay_out(body, &[outer, &[bounds]].concat(), statements);
                let value = format!("{}{}", if *is_reversed { "-" } else { "" }, COUNTERS[depth]);
                let tree = band(
                    &instances.iter().map(String::as_str).collect::<Vec<_>>(),
                    &[&value],
                    &child,
                );
                (instances, tree)
            }
            Item::Statement { guard, accesses } => {
                let instance = format!("S{}[{}]", statements.len(), COUNTERS[..depth].join(", "));
                let guard = guard.iter().map(|form| format!("{} >= 1", form.text(depth)));
                let conditions: Vec<_> = outer.iter().cloned().chain(guard).collect();
                let access = |(kind, n_dims, forms): &(&str, usize, [Form; 2])| {
                    let subscripts: Vec<_> =
                        forms[..*n_dims].iter().map(|form| form.text(depth)).collect();
                    format!("{kind} {}[{}]", ["x", "V", "M"][*n_dims], subscripts.join(", "))
                };
                statements.push((
                    format!("{instance} : {}", conditions.join(" and ")),
                    accesses.iter().map(access).collect(),
                ));
                (vec![instance], "leaf".into())
            }
        });
    }
    let filters: Vec<String> = children.iter().map(|(instances, _)| instances.join("; ")).collect();
    let tree = match &children[..] {
        [(_, only)] => only.clone(),
        _ => sequence(
            &filters
                .iter()
                .zip(&children)
                .map(|(filter, child)| (&**filter, &*child.1))
                .collect::<Vec<_>>(),
        ),
    };
    (children.into_iter().flat_map(|(instances, _)| instances).collect(), tree)
}
