//! The checker, on right transformations and on seeded faults.

use std::cell::Cell;

use motzkin_deps::{Dependences, Fault, Limit, Violation, check};
use motzkin_ir::{Expr, Stmt, VarId};
use motzkin_presburger::Aff;
use motzkin_scop::{
    Index, Scop, StatementId, Storage,
    tree::{Annotation, Member, Node, Transformation},
};
use proptest::{collection::vec, prelude::*, sample::select};

use crate::{
    model::{Model, band, mark, sequence},
    programs::{for_all, form, program, to_scop},
    run::{outcome, time},
};

fn verdict(original: &Scop, transformed: &Scop) -> Result<(), Violation> {
    check(original, &Dependences::of(original, None).unwrap(), transformed, None)
}

fn fault(original: &Scop, transformed: &Scop) -> Option<Fault> {
    verdict(original, transformed).err().map(|violation| match violation {
        Violation::Found(fault, _) => fault,
        other => panic!("{other}"),
    })
}

fn transformation() -> impl Strategy<Value = (Vec<usize>, Transformation)> {
    use Transformation::{Distribute, Fuse, Reverse, Sink, Tile};
    (vec(0..2_usize, 0..3), select(vec![Tile(vec![2]), Reverse(0), Sink, Distribute, Fuse(0)]))
}

fn transform(scop: &mut Scop, steps: &[(Vec<usize>, Transformation)]) {
    for (path, transformation) in steps {
        scop.schedule =
            scop.schedule.transformed(path, transformation).unwrap_or(scop.schedule.clone());
    }
}

#[test]
fn a_new_order_is_accepted_only_if_a_run_agrees_and_refused_only_with_a_true_witness() {
    let counts = Cell::new([0, 0]);
    for_all(300, (program(true), vec(transformation(), 1..8)), |(program, steps)| {
        let original = to_scop(&program, "0 <= n <= 4");
        let mut transformed = original.clone();
        transform(&mut transformed, &steps);
        let [accepted, refused] = counts.get();
        match verdict(&original, &transformed) {
            Ok(()) => {
                (2..5).for_each(|n| assert_eq!(outcome(&original, n), outcome(&transformed, n)));
                counts.set([accepted + 1, refused]);
            }
            Err(Violation::Found(Fault::Reversed, witness)) => {
                let times = |scop: &Scop| -> Vec<_> {
                    let times = witness.points.iter().map(|(tuple, point)| {
                        let statement = scop
                            .statements
                            .position(|it| it.domain.tuple() == Some(tuple))
                            .unwrap();
                        let point: Vec<_> = point.iter().map(|x| x.to_i64().unwrap()).collect();
                        time(scop, statement, witness.parameters[0].1.to_i64().unwrap(), &point)
                    });
                    times.collect()
                };
                assert!(
                    times(&original).is_sorted() && !times(&transformed).is_sorted(),
                    "{witness}"
                );
                counts.set([accepted, refused + 1]);
            }
            Err(other) => panic!("{other}"),
        }
    });
    assert!(counts.get().iter().all(|&count| count > 50), "{counts:?}");
}

#[test]
fn an_expanded_scalar_is_accepted_exactly_if_a_run_agrees() {
    let counts = Cell::new([0, 0]);
    for_all(
        300,
        (program(false), form(), vec(transformation(), 0..3)),
        |(program, subscript, steps)| {
            let original = to_scop(&program, "n = 3");
            let mut transformed = Model(original.clone()).temporary("X", &["100"], None).0;
            let expanded = transformed.arrays.last_idx();
            assert!(matches!(transformed.arrays[0].storage, Storage::Register { .. }));
            for statement in &mut transformed.statements {
                let depth = statement.domain.n_dims();
                let counters = ["i", "j", "k"][..depth].join(", ");
                let text = format!(
                    "[n] -> {{ {}[{counters}] -> [({} + 50)] }}",
                    statement.name,
                    subscript.text(depth)
                );
                for access in
                    statement.accesses.iter_mut().filter(|access| access.array.index() == 0)
                {
                    (access.array, access.subscripts) =
                        (expanded, vec![Index::Affine(text.parse::<Aff>().unwrap())]);
                }
            }
            transform(&mut transformed, &steps);
            let (fault, agrees) =
                (fault(&original, &transformed), outcome(&original, 3) == outcome(&transformed, 3));
            // The other arrays keep the order of their dead writes too.
            assert!(fault.is_none() == agrees || fault == Some(Fault::Reversed), "{fault:?}");
            let mut counted = counts.get();
            counted[usize::from(agrees)] += 1;
            counts.set(counted);
        },
    );
    assert!(counts.get().iter().all(|&count| count > 50), "{counts:?}");
}

const INIT: &str = "Init[i, j] : 0 <= i < n and 0 <= j < n";
const ADD: &str = "Add[i, j, k] : 0 <= i < n and 0 <= j < n and 0 <= k < n";
const STORE: &str = "Store[i, j] : 0 <= i < n and 0 <= j < n";
const ALL: [&str; 3] = ["Init[i, j]", "Add[i, j, k]", "Store[i, j]"];

fn arrays() -> Model {
    Model::new("n >= 0").memory("A", 2).memory("B", 2).memory("C", 2).register("sum", false)
}

fn product() -> Scop {
    let body = sequence(&[
        (ALL[0], "leaf"),
        (ALL[1], &band(&ALL[1..2], &["k"], "leaf")),
        (ALL[2], "leaf"),
    ]);
    (arrays().statement(INIT, &["w sum[]"]))
        .statement(ADD, &["r sum[]", "r A[i, k]", "r B[k, j]", "w sum[]"])
        .statement(STORE, &["r sum[]", "w C[i, j]"])
        .scheduled(&band(&ALL, &["i", "j"], &body))
}

/// The product in panels of 4 columns, with `B` packed and the sums of a row of a panel kept in a
/// private array. Each entry of `faults` replaces a piece of its text.
fn packed_product(faults: &[(&str, &str)]) -> Scop {
    let text =
        |text: &str| faults.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    let row = sequence(&[
        (ALL[0], &band(&ALL[..1], &["j"], "leaf")),
        (ALL[1], &band(&ALL[1..2], &["k", "j"], "leaf")),
        (ALL[2], &band(&ALL[2..], &["j"], "leaf")),
    ]);
    let panel = sequence(&[
        ("Pack[k, j]", &band(&["Pack[k, j]"], &["k", "j"], "leaf")),
        (&ALL.join("; "), &band(&ALL, &["i"], &mark("row", &row))),
    ]);
    let tree = band(&[&ALL[..], &["Pack[k, j]"]].concat(), &["floor(j/4)"], &mark("panel", &panel));
    let private_to = text("own row");
    (arrays().temporary("sums", &[&text("2 + 2")], private_to.strip_prefix("own ")))
        .temporary("P", &["n", "4"], Some("panel"))
        .statement(&text(INIT), &[&text("w sums[j mod 4]")])
        .statement(
            ADD,
            &["r sums[j mod 4]", "r A[i, k]", &text("r P[k, j mod 4]"), "w sums[j mod 4]"],
        )
        .statement(STORE, &["r sums[j mod 4]", &text("w C[i, j]")])
        .part(
            None,
            &text("Pack[k, j] : 0 <= j <= n - 1 and 0 <= k <= n - 1"),
            &[&text("r B[k, j]"), "w P[k, j mod 4]"],
        )
        .scheduled(&text(&tree))
}

fn member<'a>(scop: &'a mut Scop, path: &[usize], position: usize) -> &'a mut Member {
    let Some(Node::Band(band, _)) = scop.schedule.node_mut(path) else {
        panic!("no band at {path:?}")
    };
    &mut band.members[position]
}

#[test]
fn faults_in_packing_and_privatisation_are_caught() {
    let original = product();
    assert_eq!(verdict(&original, &packed_product(&[])), Ok(()));
    for (old, new, expected) in [
        ("r B[k, j]", "r B[j, k]", Fault::WrongValue),
        ("r P[k, j mod 4]", "r P[k, 0]", Fault::WrongValue),
        ("w sums[j mod 4]", "w sums[0]", Fault::WrongValue),
        ("0 <= k <= n - 1", "1 <= k <= n - 1", Fault::Undefined),
        ("0 <= j <= n - 1", "0 <= j <= n", Fault::StrayCopy),
        ("2 + 2", "3", Fault::OutOfBounds),
        ("w C[i, j]", "w C[j, i]", Fault::WrongResult),
        ("Init[i, j] : 0 <= i", "Init[i, j] : 1 <= i", Fault::Missing),
        ("Init[i, j] : 0 <= i", "Init[i, j] : -1 <= i", Fault::Extra),
        ("{ Store[i, j] }", "{ Store[i, j] : i > 0 }", Fault::Missing),
        ("Add[i, j, k] -> [(k)]", "Add[i, j, k] -> [(-k)]", Fault::WrongValue),
        ("Store[i, j] -> [(j)]", "Store[i, j] -> [(0)]", Fault::Unordered),
        ("Pack[k, j] -> [(floor(j/4))]", "Pack[k, j] -> [(floor(j/4) - 1)]", Fault::WrongValue),
    ] {
        assert_eq!(fault(&original, &packed_product(&[(old, new)])), Some(expected), "{new}");
    }
    let wider = Scop { context: "[n] -> { : n >= -1 }".parse().unwrap(), ..product() };
    assert!(verdict(&original, &wider).unwrap_err().to_string().ends_with("modelled: when n = -1"));
    let unmarked = verdict(&original, &packed_product(&[("mark: row", "mark: other")]));
    assert_eq!(unmarked, Err(Violation::Unsupported(Limit::OutsideMark, "sums".into())));
}

#[test]
fn a_statement_or_a_copy_that_computes_something_else_is_refused() {
    for name in ["Init", "Pack"] {
        let mut transformed = packed_product(&[]);
        let id = transformed.statement_named(name).unwrap();
        let target = VarId::new(transformed.statements[id].accesses.len() - 1);
        transformed.statements[id].body = vec![Stmt::set(target, Expr::int(7))];
        let refusal = Violation::Unsupported(Limit::Malformed, name.into());
        assert_eq!(verdict(&product(), &transformed), Err(refusal));
    }
}

#[test]
fn a_jam_may_not_rest_on_the_order_of_statements_in_one_leaf() {
    let original = (Model::new("").memory("A", 1))
        .statement("S[i, j] : 0 <= i < 2 and 0 <= j < n", &["w A[j]"])
        .statement("T[i, j] : 2 <= i < 4 and 0 <= j < n", &["w A[j]"])
        .scheduled(&band(&["S[i, j]", "T[i, j]"], &["i", "j"], "leaf"));
    let mut transformed = original.clone();
    member(&mut transformed, &[], 0).annotation = Annotation::Jam(4);
    assert_eq!(fault(&original, &transformed), Some(Fault::NotJammable));
}

#[test]
fn claims_are_judged_with_private_arrays() {
    let (rows, sums) = (&[0, 0, 1][..], &[0, 0, 1, 0, 0, 1][..]);
    let vector = Annotation::Vector { lanes: 4, copies: 1 };
    for (faults, path, position, annotation, expected) in [
        (&[][..], &[][..], 0, Annotation::Parallel, None),
        (&[], rows, 0, Annotation::Parallel, None),
        (&[], rows, 0, Annotation::Jam(2), None),
        (&[], sums, 1, vector, None),
        (&[], sums, 0, Annotation::Independent, Some(Fault::NotParallel)),
        (&[("own row", "shared")], rows, 0, Annotation::Sequential, None),
        (&[("own row", "shared")], rows, 0, Annotation::Parallel, Some(Fault::NotParallel)),
        (&[("own row", "shared")], rows, 0, Annotation::Jam(2), Some(Fault::NotJammable)),
    ] {
        let mut transformed = packed_product(faults);
        member(&mut transformed, path, position).annotation = annotation;
        assert_eq!(fault(&product(), &transformed), expected, "{annotation} at {path:?}");
    }
    let mut transformed = product();
    member(&mut transformed, &[], 1).coincident = true;
    assert_eq!(fault(&product(), &transformed), Some(Fault::NotCoincident));
}

#[test]
fn two_jams_are_judged_together() {
    let original = (Model::new("").memory("A", 3))
        .statement("S[i, j, k] : 0 <= i, j, k < n", &["r A[i - 1, j - 1, k + 1]", "w A[i, j, k]"])
        .scheduled(&band(&["S[i, j, k]"], &["i", "j", "k"], "leaf"));
    for (jammed, expected) in [(&[0][..], None), (&[1], None), (&[0, 1], Some(Fault::NotJammable))]
    {
        let mut transformed = original.clone();
        jammed.iter().for_each(|&position| {
            member(&mut transformed, &[], position).annotation = Annotation::Jam(2)
        });
        assert_eq!(fault(&original, &transformed), expected);
    }
}

#[test]
fn a_statement_may_be_split_but_not_repeated() {
    let accesses = ["r A[i - 1]", "w A[i]"];
    let whole = || Model::new("").memory("A", 1).statement("S[i] : 0 <= i < n", &accesses);
    let original = whole().scheduled(&band(&["S[i]"], &["i"], "leaf"));
    for (first, second, expected) in [
        ("i < 5", "i >= 5", None),
        ("i <= 5", "i >= 5", Some(Fault::Repeated)),
        ("i < 5", "i > 5", Some(Fault::Missing)),
        ("i >= 5", "i < 5", Some(Fault::Reversed)),
    ] {
        let loops = ["S[i]", "T[i]"].map(|instance| band(&[instance], &["i"], "leaf"));
        let origin = Some(StatementId::new(0));
        let split = (Model::new("").memory("A", 1))
            .part(origin, &format!("S[i] : 0 <= i < n and {first}"), &accesses)
            .part(origin, &format!("T[i] : 0 <= i < n and {second}"), &accesses)
            .scheduled(&sequence(&[("S[i]", &loops[0]), ("T[i]", &loops[1])]));
        assert_eq!(fault(&original, &split), expected);
        let filters = [first, second].map(|condition| format!("S[i] : {condition}"));
        let filtered =
            whole().scheduled(&sequence(&[(&filters[0], &loops[0]), (&filters[1], &loops[0])]));
        assert_eq!(fault(&original, &filtered), expected);
    }
}

#[test]
fn a_register_that_lives_on_needs_its_last_value_back() {
    let model = || Model::new("n >= 1").register("last", true);
    let in_order = band(&["S[i]"], &["i"], "leaf");
    let original = model().statement("S[i] : 0 <= i < n", &["w last[]"]).scheduled(&in_order);
    for (domain, expected) in [
        ("i = n - 1", None),
        ("i = 0", Some(Fault::WrongResult)),
        ("i = n - 1 and n > 1", Some(Fault::WrongResult)),
    ] {
        let transformed =
            (model().temporary("all", &["n"], None).statement("S[i] : 0 <= i < n", &["w all[i]"]))
                .part(None, &format!("Back[i] : {domain}"), &["r all[i]", "w last[]"])
                .scheduled(&sequence(&[("S[i]", &in_order), ("Back[i]", "leaf")]));
        assert_eq!(fault(&original, &transformed), expected, "{domain}");
    }
}
