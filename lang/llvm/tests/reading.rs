//! What the reader makes of modules, whole and broken.

use std::{fmt::Write, fs, path::Path};

use expect_test::expect_file;
use motzkin_ir::Printer;
use motzkin_llvm::{Problem, Unit, Unread, read};

fn cases() -> Vec<(std::path::PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lifted");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|it| it.extension().is_some_and(|it| it == "ll")).collect();
    paths.sort();
    assert!(!paths.is_empty(), "no cases found");
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn unit(text: &str) -> Unit {
    read("test.ll".as_ref(), text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn printed(unit: &Unit) -> String {
    let mut text = String::new();
    for function in &unit.program().functions {
        let body = Printer(&function.variables).block(&function.body, 2);
        write!(text, "{}:\n{body}", function.name).unwrap();
    }
    text
}

#[test]
fn loop_programs_match_snapshots() {
    for (path, text) in cases() {
        expect_file![path.with_extension("out")].assert_eq(&printed(&unit(&text)));
    }
}

#[test]
fn line_ends_marks_tabs_and_accents_change_nothing() {
    for (_, text) in cases() {
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{text}"),
            text.replace("\n  ", "\n\t"),
            text.replace('\n', " ; déjà {\"\n"),
            text.trim_end().to_owned(),
        ];
        for variant in variants {
            assert_eq!(printed(&unit(&variant)), printed(&unit(&text)));
            assert_eq!(unit(&variant).write(&[]), variant.as_bytes());
        }
    }
}

#[test]
fn a_module_without_one_line_or_word_is_read_or_refused() {
    let mut n_refused = 0;
    for (_, text) in cases() {
        for separator in ['\n', ' '] {
            let parts: Vec<&str> = text.split_inclusive(separator).collect();
            for gap in 0..parts.len() {
                let damaged = parts[..gap].concat() + &parts[gap + 1..].concat();
                match read("test.ll".as_ref(), damaged.as_bytes()) {
                    Ok(unit) => assert_eq!(unit.write(&[]), damaged.as_bytes()),
                    Err(_) => n_refused += 1,
                }
            }
        }
    }
    assert!(n_refused > 100);
}

#[test]
fn broken_structure_is_an_error_with_its_line() {
    let function = |lines: &str| format!("define void @f(i32 %n) {{\nentry:\n{lines}\n}}\n");
    let cases = [
        (function("  %a = ad i32 %n, 1\n  ret void"), "3:8: `ad` is not an instruction"),
        (function("  %a = add i32 %n\n  ret void"), "3:18: expected another operand"),
        (function("  %a = add i32 %m, 1\n  ret void"), "3:16: `%m` is not defined"),
        (function("  %n = add i32 1, 1\n  ret void"), "3:3: `%n` is defined twice"),
        (function("  br label %gone"), "3:12: `%gone` is not defined"),
        (function("  call void @g(i32 %n\n  ret void"), "3:15: this `(` is not closed"),
        (function("  fence seq_cst"), "4:1: expected an instruction that ends the block"),
        ("define void @f() {\n  ret void\n".into(), "1:18: this `{` is not closed"),
        ("\n@s = constant [1 x i8] c\"a\n".into(), "2:25: this `\"` is not closed"),
        ("int main() { return 0; }".into(), "1:12: this `{` is not closed"),
        ("\n\nint n\n".into(), "3:1: expected a definition or declaration"),
    ];
    for (text, expected) in cases {
        let error = read("test.ll".as_ref(), text.as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), format!("test.ll:{expected}"));
    }
}

#[test]
fn bitcode_is_told_apart() {
    let error = read("test.ll".as_ref(), b"BC\xC0\xDE\x35\x14").unwrap_err();
    assert_eq!(error.problem, Problem::Bitcode);
    assert!(error.to_string().contains("llvm-dis"));
}

#[test]
fn functions_past_a_limit_are_passed_over_on_a_small_stack() {
    let spin = "spin:\n  br i1 %c, label %spin, label %end\nend:\n  ret void\n}";
    let ladder = |n: usize, other: &dyn Fn(usize) -> String| {
        let rung = |i| format!("b{i}:\n  br i1 %c{i}, label %b{}, label %{}\n", i + 1, other(i));
        let flags: String = (0..n).map(|i| format!("i1 %c{i}, ")).collect();
        let rungs: String = (0..n).map(rung).collect();
        format!("define void @f({flags}i1 %c) {{\n{rungs}b{n}:\n  br label %spin\n{spin}")
    };
    let twisted = "define void @f(i1 %c) {\n  br i1 %c, label %a, label %b\n\
                   a:\n  br label %b\nb:\n  br i1 %c, label %a, label %end\nend:\n  ret void\n}";
    let defining = |home: &str, user: &str| {
        let defined =
            ladder(1, &|_| "end".into()).replace(home, &format!("{home}  %x = xor i1 %c, true\n"));
        defined.replace(user, &format!("{user}  %y = xor i1 %x, true\n"))
    };
    let cases = [
        (ladder(60, &|_| "end".into()), None),
        (ladder(70, &|_| "end".into()), Some(Unread::TooDeep)),
        (ladder(19_000, &|i| format!("b{}", i + 1)), None),
        (ladder(21_000, &|i| format!("b{}", i + 1)), Some(Unread::TooManyBlocks)),
        (twisted.into(), Some(Unread::Irreducible)),
        (defining("b0:\n", "b1:\n"), None),
        (defining("b1:\n", "b0:\n"), Some(Unread::UsedTooEarly)),
        (defining("b1:\n", "b1:\n"), Some(Unread::UsedTooEarly)),
        (defining("b1:\n", "end:\n"), Some(Unread::UsedTooEarly)),
        (ladder(1, &|_| "end".into()).replace("i1 %c)", "i8 %c)"), Some(Unread::IllTyped)),
        (ladder(1, &|_| "end".into()).replace("i1 %c)", "half %c)"), Some(Unread::IllTyped)),
    ];
    let run = move || {
        for (text, expected) in cases {
            assert_eq!(unit(&text).unread().first().map(|it| it.1), expected);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}
