//! Programs that are described in Rust: what they mean, and that the optimiser takes them.

use motzkin::{
    Options,
    ir::{
        Program,
        build::{self, Builder, Mistake},
        interpret::{Interpreter, Value},
    },
    standalone::{self, Module},
    verify::{Trials, verify},
};

/// The result of a function of one array.
fn result_for<T: build::Element>(program: &Program, elements: &[T]) -> Value {
    let mut interpreter = Interpreter::new(program);
    let array = interpreter.array(elements);
    interpreter.call(0.into(), &[(elements.len() as i64).into(), array]).unwrap().unwrap()
}

#[test]
fn operators_branches_and_steps_mean_what_they_do_in_rust() {
    let program = build::function("mix", |f| {
        let [n] = f.sizes(["n"]);
        let x = f.array::<u8, _>("x", n);
        let mut total = f.local("total", 0i64);
        f.each_by(n - 1, -1, -2, |i| {
            let own = x.at(i).cast::<i64>();
            f.either(
                i.gt(0) & x.at(i - 1).lt(x.at(i)),
                || total.update(|old| 3 * old - (own % 7).max(2)),
                || x.at(i).update(|old| !old + 200),
            );
            total ^= (x.at(i).cast::<i64>() << 2) + (i.eq(4) | own.ge(90)).select(5, -own).abs();
        });
        f.result(total);
    });
    let elements: Vec<u8> = (0..9u8).map(|i| i.wrapping_mul(83)).collect();
    let (mut x, mut total) = (elements.clone(), 0);
    for i in (0..9).rev().step_by(2) {
        if i > 0 && x[i - 1] < x[i] {
            total = 3 * total - (i64::from(x[i]) % 7).max(2);
        } else {
            x[i] = (!x[i]).wrapping_add(200);
        }
        total ^= (i64::from(x[i]) << 2) + if i == 4 || x[i] >= 90 { 5 } else { i64::from(x[i]) };
    }
    assert_eq!(result_for(&program.unwrap(), &elements), total.into());
}

#[test]
fn a_bound_is_evaluated_once() {
    let program = build::function("count", |f| {
        let [n] = f.sizes(["n"]);
        let (x, mut turns) = (f.array::<i64, _>("x", n), f.local("turns", 0.0f32));
        f.each(0, x.at(0), |_| {
            x.at(0).set(0);
            turns += 1.0;
        });
        f.result(turns.sqrt());
    });
    assert_eq!(result_for(&program.unwrap(), &[9i64]), 3.0.into());
}

#[test]
fn a_described_stencil_is_optimised_and_keeps_its_results() {
    let program = build::function("relax", |f| {
        let [steps, n, m] = f.sizes(["steps", "n", "m"]);
        let [a, b] = ["a", "b"].map(|name| f.array::<f32, _>(name, (n, m)));
        f.each(0, steps, |_| {
            for (to, from) in [(b, a), (a, b)] {
                f.each(1, n - 1, |i| {
                    f.each(1, m - 1, |j| {
                        let around =
                            from.at((i - 1, j)) + from.at((i + 1, j)) + from.at((i, j + 1));
                        to.at((i, j)).set(0.25 * (around + from.at((i, j - 1))));
                    });
                });
            }
        });
    });
    let module = Module::new(&program.unwrap(), &[]).unwrap();
    let (_, nests) = standalone::optimise(&module, &Options::default());
    assert!(matches!(&nests[..], [nest] if nest.outcome.is_ok()), "{nests:?}");
    let reports =
        verify(module.program(), &Options::default(), &Trials { n_calls: 6, ..Trials::default() });
    assert!(reports[0].verdict.as_ref().unwrap().n_new[0] > 0);
    assert!(reports.iter().all(|report| report.verdict.is_ok()));
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let mistake = |describe: fn(&Builder)| build::function("f", describe).unwrap_err().mistake;
    let escape = build::function("f", |f| {
        let mut counter = None;
        f.each(0, 3, |i| counter = Some(i));
        f.result(counter.unwrap());
    });
    let error = escape.unwrap_err();
    assert_eq!(error.location.line(), line!() - 3);
    assert_eq!(error.mistake, Mistake::OutOfScope("i".into()));
    assert_eq!(mistake(|f| f.each_by(0, 3, 0, |_| {})), Mistake::ZeroStep);
    assert_eq!(mistake(|f| f.when(true, || f.result(1))), Mistake::Result);
    assert_eq!(mistake(|f| _ = (0..60).fold(f.scalar::<f64>("x"), |x, _| x * x)), Mistake::Formula);
    fn endless(f: &Builder) {
        f.each(0, 2, |_| endless(f));
    }
    assert_eq!(mistake(endless), Mistake::Nesting);
    build::function("outer", |outer| {
        let x = outer.scalar::<f64>("x");
        assert_eq!(build::function("f", |f| f.result(x)).unwrap_err().mistake, Mistake::Foreign);
    })
    .unwrap();
}
