//! What options, marks and limits promise about the shape of the code.

use motzkin_codegen::ast::{Call, Node};
use motzkin_codegen::{Error, Generator, Hooks, MAX_NESTING, MapInput, Site, generate};
use motzkin_presburger::{Budget, Name};

use crate::formula::{Condition, Random, join, seeds};

fn count(code: &Node, matches: impl Fn(&Node) -> bool) -> usize {
    let mut count = 0;
    code.walk(&mut |node| count += usize::from(matches(node)));
    count
}

/// The code of one loop over three statements with random convex domains within `0..=9`.
fn random_loop(seed: u64, option: &str) -> Result<Node, Error> {
    let random = &mut Random(seed);
    let mut statement = |i| {
        let rows = [Condition::inequality(random, 1), Condition::inequality(random, 1)];
        format!("S{i}[x0] -> [x0, {i}] : 0 <= x0 <= 9 and {}", join(rows, " and "))
    };
    let maps = join([statement(0), statement(1), statement(2)], "; ");
    format!("[n] -> {{ {maps} }} {{ : }} {{ [x, s] -> {option}[0] }}")
        .parse::<MapInput>()?
        .generate(None)
}

#[test]
fn separated_loops_hold_no_guard() -> Result<(), Error> {
    let mut n_loops = 0;
    for seed in seeds(300) {
        let code = random_loop(seed, "separate")?;
        let has_guard = |node: &Node| {
            matches!(node, Node::For(_))
                && count(node, |inner| matches!(inner, Node::If { .. })) > 0
        };
        assert_eq!(count(&code, has_guard), 0, "seed {seed}:\n{code}");
        n_loops += count(&code, |node| matches!(node, Node::For(_)));
    }
    assert!(n_loops > 2 * seeds(300).count(), "few loops are split");
    Ok(())
}

#[test]
fn atomic_loops_call_each_statement_in_one_place() -> Result<(), Error> {
    let input = "[n] -> { S[i] -> [i] : 0 <= i < n or 2n <= i < 3n } { : } { [i] -> atomic[0] }";
    let code = input.parse::<MapInput>()?.generate(None)?;
    assert_eq!(count(&code, |node| matches!(node, Node::Call(_))), 1, "{code}");
    for seed in seeds(300) {
        let code = random_loop(seed, "atomic")?;
        assert!(count(&code, |node| matches!(node, Node::Call(_))) <= 3, "seed {seed}:\n{code}");
    }
    Ok(())
}

#[test]
fn unrolled_code_holds_no_loop() -> Result<(), Error> {
    for seed in seeds(300) {
        let code = random_loop(seed, "unroll")?;
        assert_eq!(count(&code, |node| matches!(node, Node::For(_))), 0, "seed {seed}:\n{code}");
    }
    Ok(())
}

#[test]
fn a_hook_sees_the_divisions_of_the_schedule_as_counters() -> Result<(), Error> {
    struct Offset;
    impl Hooks for Offset {
        fn statement(&self, call: Call, site: &Site<'_>) -> Result<Node, Error> {
            let offset = site.value(&"{ S[i] -> [i - 32 * floor(i / 32)] }".parse()?)?;
            Ok(Node::Call(Call { arguments: vec![offset], ..call }))
        }
    }
    let schedule = r#"{ domain: "[n] -> { S[i] : 0 <= i < n }",
        child: { schedule: "[{ S[i] -> [(floor(i / 32))] }, { S[i] -> [(i)] }]" } }"#;
    let code =
        Generator { hooks: Some(&Offset) }.tree(&schedule.parse()?, &"{ : }".parse()?, None)?;
    assert!(code.to_string().ends_with("S(c1 - 32 * c0);\n"), "{code}");
    Ok(())
}

#[test]
fn a_hook_names_the_counters_and_sees_the_members() -> Result<(), Error> {
    struct Times;
    impl Hooks for Times {
        fn counter_name(&self, depth: usize) -> Option<Name> {
            Some(format!("t{depth}").into())
        }

        fn statement(&self, call: Call, site: &Site<'_>) -> Result<Node, Error> {
            Ok(Node::Call(Call { arguments: site.members(), ..call }))
        }
    }
    let MapInput { schedule, context, options } =
        "{ S[i] -> [7, 2i + 1] : 0 <= i < 4 } { : } { }".parse()?;
    let code = Generator { hooks: Some(&Times) }.map(&schedule, &context, &options, None)?;
    assert_eq!(code.to_string(), "for (int t1 = 0; t1 <= 3; t1 += 1)\n  S(7, 2 * t1 + 1);\n");
    Ok(())
}

#[test]
fn the_deepest_nest_fits_a_small_stack_and_a_deeper_one_is_refused() {
    let nest = |depth: usize| {
        let point = join((0..depth).map(|dim| format!("x{dim}")), ", ");
        let text = format!("[n] -> {{ S[{point}] -> [{point}] : 0 <= {point} < n }} {{ : }} {{ }}");
        text.parse::<MapInput>()
            .expect("an input")
            .generate(None)
            .map(|code| code.to_string().lines().count())
    };
    let thread = std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(move || (nest(MAX_NESTING), nest(MAX_NESTING + 1)));
    let (deepest, deeper) = thread.expect("a thread").join().expect("no panic");
    assert_eq!(deepest.ok(), Some(MAX_NESTING + 1));
    assert!(matches!(deeper, Err(Error::TooDeep { .. })));
}

#[test]
fn a_spent_budget_is_an_error_wherever_it_runs_out() -> Result<(), Error> {
    let schedule = include_str!("../loops/skewed_tiles.st").parse()?;
    let (context, enough) = ("{ : }".parse()?, Budget::unlimited());
    generate(&schedule, &context, &enough)?;
    for steps in (0..enough.spent()).step_by(enough.spent() as usize / 40) {
        let outcome = generate(&schedule, &context, &Budget::steps(steps));
        assert!(
            matches!(outcome, Err(Error::Presburger(motzkin_presburger::Error::BudgetSpent))),
            "{steps} steps"
        );
    }
    Ok(())
}

#[test]
fn remainders_of_remainders_have_a_limit() {
    let code = |depth: usize| {
        let remainders: String = (1..=depth).map(|k| format!(" % {}", 100_003 - 997 * k)).collect();
        let map = format!("{{ S[i] -> [i, i {remainders}] : 0 <= i < 1000000 }}").parse().unwrap();
        Generator::default().map(&map, &"{ : }".parse().unwrap(), &Default::default(), None)
    };
    assert!(code(3).is_ok());
    assert!(matches!(code(40), Err(Error::TooManyDivisions { .. })));
}
