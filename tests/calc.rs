//! The calculator: scripts beside their output, errors, files, and the command.

mod common;

use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

use expect_test::expect_file;
use motzkin::calc::Calculator;

/// What the script prints, followed by its error if it has one.
fn run(script: &str) -> String {
    let mut output = Vec::new();
    if let Err(error) = Calculator::default().run("in", script, &mut output) {
        write!(output, "{error}").unwrap();
    }
    String::from_utf8(output).unwrap()
}

fn scripts() -> impl Iterator<Item = (PathBuf, String)> {
    let with_text = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    common::files_in("tests/calc", "iscc").into_iter().map(with_text)
}

#[test]
fn scripts_hold_their_assertions_and_print_their_snapshots() {
    for (path, script) in scripts() {
        let output = run(&script);
        assert!(output.ends_with('\n'), "{}: {output}", path.display());
        expect_file![path.with_extension("out")].assert_eq(&output);
        for line_end in ["\r\n", "\r"] {
            assert_eq!(run(&format!("\u{feff}# café\n{script}").replace('\n', line_end)), output);
        }
    }
}

#[test]
fn errors_give_their_place_and_cause() {
    let cases = [
        ("1;\n  x + 1;", "1\nin:2:3: `x` is not defined"),
        ("A := { [i] :\n  i < j };", "in:2:7: `j` is not declared"),
        ("A := { [i] :\r  i < j };", "in:2:7: `j` is not declared"),
        ("{ [i] -> [j] : j < };", "in:1:20: expected an expression, found `}`"),
        ("{ [i]; [i] -> [j] };", "in:1:8: expected a set"),
        ("1 + 2", "in:1:6: expected `;`, but the text ends"),
        ("1; { [i];", "1\nin:1:4: the `{` is not closed"),
        ("dom { [1] };", "in:1:1: `dom` does not apply to a set"),
        ("{ [1] } + { [1] -> [2] };", "in:1:9: `+` does not apply to a set and a map"),
        ("(1, 2)[2];", "in:1:7: the list has 2 items, numbered from 0"),
        ("map := 1;", "in:1:1: expected the name of a variable that is no keyword, found `map`"),
        ("assert 1 > 2;", "in:1:1: the assertion failed"),
        ("lexmin { [i] : i < 0 };", "in:1:1: the set is unbounded"),
        ("card { [i] : i > 0 };", "in:1:1: the set is unbounded"),
        ("scan { [0:9999999] };", "in:1:1: the number of points is beyond the calculator's limit"),
    ];
    for (script, expected) in cases {
        assert_eq!(run(script), expected);
    }
}

#[test]
fn operators_on_quasi_polynomials_are_refused_by_name() {
    let cases = [
        ("sum x;", "`sum`"),
        ("ub [n] -> { [i] -> i * i };", "`ub`"),
        ("lattice_width { [0:3] };", "`lattice_width`"),
        ("{ [1] } @ { [1] };", "`@`"),
        ("{ [1] } == { [1] };", "`==`"),
        ("card [n] -> { [0:n] };", "`card` of a set with parameters"),
        ("card { [1] -> [0:3] };", "`card` of a map"),
    ];
    for (script, name) in cases {
        let message = run(script);
        assert!(message.contains(&format!("{name} is not supported")), "{message}");
    }
}

#[test]
fn a_spent_budget_is_an_error() {
    let script = "card { [i, j, k] : 0 <= i < j < k < 100 };";
    let error = Calculator::with_steps(20).run("in", script, &mut Vec::new()).unwrap_err();
    assert_eq!(error.to_string(), "in:1:1: the budget of steps is spent");
}

#[test]
fn repeated_products_spend_the_budget_and_not_the_memory() {
    let start = "s := { [0]; [2] }; m := { [i] -> [2i]; [i] -> [3i + 1] };";
    for step in ["s := s cross s;", "s := wrap (s -> s);", "m := m . m;", "m := m cross_range m;"] {
        let script = start.to_owned() + &step.repeat(6);
        let error =
            Calculator::with_steps(100_000).run("in", &script, &mut Vec::new()).unwrap_err();
        assert!(error.to_string().ends_with("the budget of steps is spent"), "{step} {error}");
    }
    // Members in different spaces do not meet, and so cost nothing.
    let members: String = (0..300).map(|k| format!("S{k}[i] -> S{k}[i + 1]; ")).collect();
    let script = format!("m := {{ {members} }}; m := m . m * m;");
    Calculator::with_steps(100_000).run("in", &script, &mut Vec::new()).unwrap();
}

#[test]
fn growth_and_nesting_end_in_an_error_on_a_small_stack() {
    let scripts = [
        "(".repeat(100_000),
        "dom ".repeat(100_000),
        "A := { [] };".to_owned() + &"A := A cross A;".repeat(100),
        "A := { [] };".to_owned() + &"A := A cross { [] };".repeat(100_000),
        "a := 3;".to_owned() + &"a := a * a;".repeat(100),
        "a := \"x\";".to_owned() + &"a := a + a;".repeat(100),
        "a := 1;".to_owned() + &"a := (a, a);".repeat(100),
        "a := 1;".to_owned() + &format!("a := ({});", "a, ".repeat(100)).repeat(4),
    ];
    let check = move || {
        for script in scripts {
            assert!(run(&script).ends_with("is beyond the calculator's limit"), "{script:.40}");
        }
        assert_eq!(run(&("1 + ".repeat(100_000) + "1;")), "100001\n");
    };
    thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn no_statement_cut_short_or_missing_a_character_panics() {
    let mut n_errors = 0;
    for (_, script) in scripts() {
        for line in script.lines() {
            for (at, letter) in line.char_indices() {
                let (head, tail) = (&line[..at], &line[at + letter.len_utf8()..]);
                for damaged in
                    [format!("{head};"), format!("{head}{tail}"), format!("{head}é{tail}")]
                {
                    n_errors += usize::from(run(&damaged).starts_with("in:1:"));
                }
            }
        }
    }
    assert!(n_errors > 1000);
}

#[test]
fn files_are_written_read_and_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let (value, script, cycle) = (path("value"), path("script"), path("cycle"));
    let list = "([n] -> { A[i] -> B[i] : i < n }, -3, \"x\", True, ({ [1] },))";
    assert_eq!(run(&format!("write \"{value}\" {list}; read \"{value}\";")), format!("{list}\n"));

    fs::write(&script, "x := 2;\nx;\ny;").unwrap();
    assert_eq!(
        run(&format!("source \"{script}\";")),
        format!("2\n{script}:3:1: `y` is not defined")
    );
    fs::write(&cycle, format!("source \"{cycle}\";")).unwrap();
    assert!(run(&format!("source \"{cycle}\";")).ends_with("beyond the calculator's limit"));
    assert!(
        run(&format!("read \"{}\";", path("none")))
            .starts_with(&format!("in:1:1: {}: ", path("none")))
    );
}

#[test]
fn parse_file_gives_the_model_of_the_first_nest() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("smear.c");
    let script = format!(
        "P := parse_file \"{}\"; card P[0]; card ran P[1]; P[1] = P[2]; card ran P[3];
         card wrap (last P[1] before P[3] under P[4])[0];",
        path.display()
    );
    let source = "void f(double *restrict a) { for (int i = 1; i < 9; i++) a[i] += a[i - 1]; }";
    fs::write(&path, source).unwrap();
    assert_eq!(run(&script), "8\n8\nTrue\n9\n7\n");
    fs::write(&path, "int x;").unwrap();
    assert!(run(&script).ends_with("there is no loop nest"));
}

#[test]
fn a_prompt_waits_for_the_end_of_the_statement() {
    let unfinished = ["A := 1", "{ A[];", "[n] -> { A[];\n", "1 # ;"];
    assert!(unfinished.into_iter().all(Calculator::is_unfinished));
    assert!(!["", "1; # note", "{ A[]; };", "\"open;"].into_iter().any(Calculator::is_unfinished));
}

#[test]
fn the_command_reads_standard_input_and_fails_with_status_one() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_motzkin"));
    command.arg("calc").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"{ [1] } <= { [0:2] };\nx;\n2;").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.stdout, b"True\n");
    assert_eq!(output.stderr, b"motzkin: <stdin>:2:1: `x` is not defined\n");
    assert_eq!(output.status.code(), Some(1));
}
