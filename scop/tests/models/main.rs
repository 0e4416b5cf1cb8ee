//! Models of C nests: pinned by snapshots, and held against the interpreter.

mod generated;
mod oracle;
mod replay;

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use expect_test::expect_file;
use motzkin_c::{Options, Unit};
use motzkin_ir::FunctionId;
use motzkin_presburger::{Budget, Error};
use motzkin_scop::{Index, Reason, detect};

use oracle::{Oracle, Random};

fn read(text: &str) -> Unit {
    let unit = motzkin_c::read(Path::new("nest.c"), text.as_bytes(), &Options::self_contained());
    let unit = unit.unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert!(unit.unread().is_empty(), "{:?}\n{text}", unit.unread());
    unit
}

/// The C files in a directory of cases, with their paths.
fn cases(directory: &str) -> Vec<(PathBuf, Unit)> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models").join(directory);
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|it| it.extension().is_some_and(|it| it == "c")).collect();
    paths.sort();
    assert!(!paths.is_empty(), "no cases found");
    paths.into_iter().map(|path| (path.clone(), read(&fs::read_to_string(path).unwrap()))).collect()
}

#[test]
fn models_and_refusals_match_snapshots() {
    for (path, unit) in cases("nests") {
        let mut text = String::new();
        for (id, function) in unit.program().functions.iter_enumerated() {
            for found in detect(unit.program(), id, 1, None) {
                match found {
                    Ok(region) => writeln!(text, "== {}\n{region}", function.name),
                    Err(refusal) => {
                        let culprit = unit.text(refusal.span);
                        let culprit = culprit.lines().next().unwrap_or_default();
                        writeln!(text, "== {}: {refusal}: {culprit}\n", function.name)
                    }
                }
                .unwrap();
            }
        }
        expect_file![path.with_extension("model")].assert_eq(&text);
    }
}

#[test]
fn models_do_what_their_sources_do_and_their_checks_can_pass() {
    for (path, unit) in cases("nests").into_iter().chain(cases("classics")) {
        let oracle = Oracle::new(unit.program());
        for (id, function) in unit.program().functions.iter_enumerated() {
            let mut random = Random::new(1);
            let mut trial = || oracle.trial(id, &mut random);
            let place = format!("{}: {}", path.display(), function.name);
            let n_passes: usize =
                (0..150).map(|_| trial().unwrap_or_else(|it| panic!("{place}: {it}"))).sum();
            assert!(n_passes > 0 || !oracle.has_region(id), "{place}: the check never passes");
        }
    }
}

#[test]
fn each_classic_kernel_is_one_exact_region() {
    for (_, unit) in cases("classics") {
        for (id, function) in unit.program().functions.iter_enumerated() {
            let found = detect(unit.program(), id, 1, None);
            let [Ok(region)] = &found[..] else { panic!("{}: {found:?}", function.name) };
            let accesses = region.scop.statements.iter().flat_map(|it| &it.accesses);
            let mut subscripts = accesses.flat_map(|access| &access.subscripts);
            assert!(subscripts.all(|it| matches!(it, Index::Affine(_))), "{region}");
        }
    }
}

#[test]
fn a_spent_budget_is_a_refusal() {
    let unit = read("void f(int n, double *a) { for (int i = 0; i < n; i++) a[i] = 0; }");
    let found = detect(unit.program(), FunctionId::new(0), 1, &Budget::steps(1));
    let [Err(refusal)] = &found[..] else { panic!("{found:?}") };
    assert_eq!(refusal.reason, Reason::Engine(Error::BudgetSpent));
}

#[test]
fn long_functions_are_cut_at_calls_and_at_the_limit_on_nests() {
    let nest = "for (int i = 0; i < n; i++) a[i] += 1;\n";
    let body = format!("{}stop();{}", nest.repeat(3), nest.repeat(100));
    let unit = read(&format!("void stop(void); void f(int n, double *a) {{ {body} }}"));
    let found = detect(unit.program(), FunctionId::new(0), 1, None);
    let sizes: Vec<_> = found.iter().map(|it| it.as_ref().unwrap().scop.statements.len()).collect();
    assert_eq!(sizes, [3, 29, 32, 32, 7]);
}

#[test]
fn nests_past_the_limits_are_refused_on_a_small_stack() {
    let deep: String = (0..14).map(|d| format!("for (int i{d} = 0; i{d} < n; i{d}++) ")).collect();
    let doubling = "k = k + k * i;".repeat(300);
    let skips: String = (0..200).map(|k| format!("if (a[i] == {k}) continue;")).collect();
    let unit = read(&format!(
        "void deep(int n, double *a) {{ {deep} a[i13] += 1; }}
         void doubling(int n, double *a) {{ for (int i = 0; i < n; i++) {{ int k = 1; {doubling} a[k] = 0; }} }}
         void skips(int n, double *a) {{ for (int i = 0; i < n; i++) {{ {skips} a[i] = 0; }} }}"
    ));
    let program = unit.program().clone();
    let run = move || {
        program.functions.indices().map(|id| detect(&program, id, 1, None)).collect::<Vec<_>>()
    };
    let found = std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
    let [Err(first), Err(_), Ok(inner)] = &found[0][..] else { panic!("{:?}", found[0]) };
    assert_eq!(first.to_string(), "the nest has more than 12 nested loops");
    assert_eq!(inner.scop.statements[0].counters.len(), 12);
    assert!(found[1][0].is_ok());
    assert_eq!(
        found[2][0].as_ref().unwrap_err().to_string(),
        "the loop can be left from the middle"
    );
}

#[test]
fn the_check_makes_no_load_that_a_store_could_have_prevented() {
    let is_refused = |parameters: &str, body: &str| {
        let head = "struct s { int n, m; struct s *next; };";
        let unit = read(&format!("{head} void f({parameters}) {{ {body} }}"));
        let found = detect(unit.program(), FunctionId::new(0), 1, None).remove(0);
        found.inspect_err(|it| assert!(matches!(it.reason, Reason::Premature(_)), "{it}")).is_err()
    };
    let guarded = "for (int i = 0; i < 9; i++) { a[i] = 0; for (int j = 0; j < *n; j++) for (int k = 0; k < *m; k++) a[k + 9]++; }";
    assert!(is_refused("int *a, int *n, int *m", guarded));
    assert!(is_refused("char *a, int *n, int *m", guarded));
    assert!(!is_refused("double *a, int *n, int *m", guarded));
    assert!(!is_refused("int *restrict a, int *n, int *m", guarded));
    let members = guarded.replace("*n", "p->n").replace("*m", "p->m");
    assert!(!is_refused("int *a, struct s *p", &members));
    let stores_last = "for (int j = 0; j < *n; j++) for (int k = 0; k < *m; k++) a[k] += j;";
    assert!(!is_refused("int *a, int *n, int *m", stores_last));
    let linked =
        "for (int i = 0; i < 9; i++) { a[i] = p; for (int k = 0; k < p->next->n; k++) b[k]++; }";
    assert!(is_refused("struct s **a, struct s *p, double *b", linked));
    let divided =
        "for (int i = 0; i < 9; i++) { a[i] = 1; for (int k = 0; k < 99 / *n; k++) a[k + 9]++; }";
    assert!(is_refused("int *a, int *n", divided));
}
