//! Which statements are reductions, and which updates form groups.

use std::cell::Cell;

use motzkin_deps::{Dependences, Parallelism, Reassociation, Reductions};
use motzkin_ir::{Binary, Compare, Expr, Scalar, StmtKind, VarId};
use motzkin_scop::{
    AccessKind, Scop,
    tree::{Node, Timeline},
};

use crate::{
    model::{Model, band, sequence},
    programs::{Item, for_all, program, to_scop},
    run::{events, holds},
};

fn find(scop: &Scop, reassociation: Reassociation) -> Reductions {
    Reductions::find(scop, &Dependences::of(scop, None).unwrap(), reassociation, None).unwrap()
}

fn read(access: usize, scalar: Scalar) -> Expr {
    Expr::var(VarId::new(access), scalar)
}

/// Accesses 0 and 1 read the accumulator, and 2 and 3 the operand.
fn row_sums(value: Expr) -> Scop {
    let body = sequence(&[
        ("Init[i]", "leaf"),
        ("S[i, j]", &band(&["S[i, j]"], &["j"], "leaf")),
        ("Use[i]", "leaf"),
    ]);
    (Model::new("").memory("s", 1).memory("A", 2).statement("Init[i] : 0 <= i < n", &["w s[i]"]))
        .statement(
            "S[i, j] : 0 <= i, j < n",
            &["r s[i]", "r s[i]", "r A[i, j]", "r A[i, j]", "w s[i]"],
        )
        .computing(value)
        .statement("Use[i] : 0 <= i < n", &["r s[i]", "w A[i, -1]"])
        .scheduled(&band(&["Init[i]", "S[i, j]", "Use[i]"], &["i"], &body))
}

#[test]
fn only_associative_and_commutative_updates_count() {
    use Binary::{Add, BitXor, Div, Max, Min, Mul, Sub};
    let [s, same_s, a, same_a] = [0, 1, 2, 3].map(|access| move || read(access, Scalar::I32));
    let wide = |it: Expr| it.cast(Scalar::I64);
    for (value, expected) in [
        (a().binary(Add, s()).binary(Add, same_a()), Some(Add)),
        (s().binary(Sub, a().binary(Mul, same_a())), Some(Add)),
        (s().binary(BitXor, a()), Some(BitXor)),
        (wide(s()).binary(Mul, wide(a())).cast(Scalar::I32), Some(Mul)),
        (s().compare(Compare::Lt, a()).select(same_s(), same_a()), Some(Min)),
        (s().compare(Compare::Lt, a()).select(same_a(), same_s()), Some(Max)),
        (wide(s()).binary(Max, wide(a())).cast(Scalar::I32), None),
        (a().binary(Sub, s()), None),
        (s().binary(Div, a()), None),
        (s().binary(Add, same_s()), None),
        (s().binary(Mul, a()).binary(Add, same_a()), None),
    ] {
        let found = find(&row_sums(value.clone()), Reassociation::Integers);
        assert_eq!(found.list.first().map(|reduction| reduction.operator), expected, "{value:?}");
    }
    let float_sum = row_sums(read(0, Scalar::F32).binary(Add, read(2, Scalar::F32)));
    assert_eq!(
        [Reassociation::Integers, Reassociation::All].map(|mode| find(&float_sum, mode).list.len()),
        [0, 1]
    );
}

#[test]
fn a_sum_is_parallel_but_for_its_reduction_and_stays_between_its_neighbours() {
    let scop = row_sums(read(0, Scalar::I32).binary(Binary::Add, read(2, Scalar::I32)));
    let found = find(&scop, Reassociation::Integers);
    let timeline = Timeline::of_tree(&scop.schedule, None).unwrap();
    for (path, expected) in [
        (&[][..], Parallelism::Parallel),
        (&[0, 1], Parallelism::ButForReductions(vec![found.list[0].write])),
    ] {
        let Some(Node::Band(band, _)) = scop.schedule.node(path) else { unreachable!() };
        assert_eq!(found.parallelism(&scop, &timeline, band, 0, None), Ok(expected));
    }
    let others = found
        .others
        .relation(&scop, &motzkin_deps::DependenceKind::ALL, motzkin_deps::Tagging::Statement)
        .unwrap();
    let expected =
        "[n] -> { Init[i] -> S[i, j] : 0 <= i, j < n; S[i, j] -> Use[i] : 0 <= i, j < n }";
    assert!(others.is_equal(&expected.parse().unwrap(), None).unwrap(), "{others}");
}

/// Makes each statement read the element that it writes, before its other accesses.
fn accumulate(block: &mut [Item]) {
    for item in block {
        match item {
            Item::Loop { body, .. } => accumulate(body),
            Item::Statement { accesses, .. } => {
                let (_, n_dims, forms) = accesses.last().unwrap().clone();
                accesses.retain(|access| access.0 != "r" || access.1 > 0);
                accesses.insert(0, ("r", n_dims, forms));
            }
        }
    }
}

#[test]
fn groups_are_the_undisturbed_runs_of_updates() {
    let (n, n_pairs) = (3, Cell::new(0));
    for_all(40, program(false), |mut program| {
        accumulate(&mut program);
        let mut scop = to_scop(&program, "n = 3");
        for statement in &mut scop.statements {
            let StmtKind::Assign(_, value) = &mut statement.body[0].kind else { unreachable!() };
            *value = read(0, Scalar::I32).binary(Binary::Add, read(100, Scalar::I32));
        }
        let events = events(&scop, n);
        for reduction in find(&scop, Reassociation::Integers).list {
            let write = reduction.write.of(&scop);
            let updates = || events.iter().filter(|event| event.reference == reduction.write);
            for (first, second) in
                updates().flat_map(|first| updates().map(move |second| (first, second)))
            {
                let mut between = events
                    .iter()
                    .filter(|it| first < *it && *it < second && it.element == first.element);
                let is_undisturbed = between.all(|event| {
                    let access = event.reference.of(&scop);
                    event.reference.statement == reduction.write.statement
                        && (access.kind != AccessKind::Read
                            || format!("{:?}", access.subscripts)
                                == format!("{:?}", write.subscripts))
                });
                let expected = first < second && first.element == second.element && is_undisturbed;
                assert_eq!(
                    holds(&reduction.closure, n, &[&first.instance, &second.instance]),
                    expected
                );
                n_pairs.set(n_pairs.get() + usize::from(expected));
            }
        }
    });
    assert!(n_pairs.get() > 100, "{n_pairs:?}");
}
