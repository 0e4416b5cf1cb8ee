//! Expressions for sets and piecewise functions.

use motzkin_codegen::Error;
use motzkin_codegen::ast::{expr_from_pw_aff, expr_from_set};

use crate::formula::{Condition, Random, SIZES, Term, seeds};
use crate::machine::eval;

#[test]
fn expressions_agree_with_their_sets_and_functions_within_the_context() -> Result<(), Error> {
    let mut n_points = 0;
    for seed in seeds(400) {
        let random = &mut Random(seed);
        let (context, condition) = (Condition::random(random, 2), Condition::random(random, 2));
        let (a, b) = (Term::random(random, 2), Term::random(random, 2));
        let set = |condition| format!("[n] -> {{ [x0, x1] : {condition} }}").parse();
        let function = format!(
            "[n] -> {{ [x0, x1] -> [{a}] : {condition}; [x0, x1] -> [{b}] : not ({condition}) }}"
        );
        let test = expr_from_set(&set(&condition)?, &set(&context)?, None)?;
        let value = expr_from_pw_aff(&function.parse()?, &set(&context)?, None)?;
        for n in SIZES {
            for point in context.points(n, 2) {
                let scope = vec![("n".into(), n), ("c0".into(), point[0]), ("c1".into(), point[1])];
                let holds = condition.holds(n, &point);
                assert_eq!(
                    eval(&test, &scope),
                    i64::from(holds),
                    "seed {seed}: {test} at {scope:?}"
                );
                assert_eq!(
                    eval(&value, &scope),
                    if holds { &a } else { &b }.eval(n, &point),
                    "seed {seed}: {value} at {scope:?}"
                );
                n_points += 1;
            }
        }
    }
    assert!(n_points > 50 * seeds(400).count(), "most contexts are empty");
    Ok(())
}

#[test]
fn the_context_shortens_expressions() -> Result<(), Error> {
    let context = "[n, m] -> { : n >= 1 }".parse()?;
    let test = expr_from_set(&"[n, m] -> { : n >= 0 and m > n }".parse()?, &context, None)?;
    assert_eq!(test.to_string(), "m > n");
    let value = expr_from_pw_aff(
        &"[n] -> { [floor(n / 4)] : n >= 0; [0] : n < 0 }".parse()?,
        &context,
        None,
    )?;
    assert_eq!(value.to_string(), "n / 4");
    Ok(())
}
