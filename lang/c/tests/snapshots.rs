//! Each `cases/NAME.c` is read, and compared with `NAME.out`: its loop program, what stands in the
//! way of replacing it, and the file with each loop replaced by its own loop program.

mod common;

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use expect_test::expect_file;
use motzkin_c::{Options, Unit, print_block, read};
use motzkin_ir::StmtKind;

fn cases() -> Vec<PathBuf> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut cases: Vec<_> = fs::read_dir(directory).unwrap().map(|it| it.unwrap().path()).collect();
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    cases.sort();
    assert!(!cases.is_empty(), "no cases found");
    cases
}

fn unit(case: &Path, bytes: &[u8]) -> Unit {
    read(Path::new(case.file_name().unwrap()), bytes, &Options::self_contained()).unwrap()
}

fn describe(unit: &Unit) -> String {
    let mut text = String::new();
    for function in &unit.program().functions {
        let body = print_block(&function.body, &function.variables);
        write!(text, "== {}\n{body}", function.name).unwrap();
        let mut obstacles = Vec::new();
        for statement in &function.body {
            statement.visit(&mut |statement| {
                if let StmtKind::Fragment(fragment) = &statement.kind {
                    obstacles.extend(&fragment.obstacle);
                }
            });
        }
        obstacles.dedup();
        for (what, span) in obstacles {
            writeln!(text, "obstacle at {}: {what}", unit.locate(*span)).unwrap();
        }
    }
    for error in unit.unread() {
        writeln!(text, "unread at {error}").unwrap();
    }
    for refusal in common::rewrite(unit).1 {
        writeln!(text, "refused at {}: {refusal}", unit.locate(refusal.span)).unwrap();
    }
    text
}

#[test]
fn programs_and_outputs_match_snapshots() {
    for case in cases() {
        let unit = unit(&case, &fs::read(&case).unwrap());
        let output = String::from_utf8(common::rewrite(&unit).0).unwrap();
        let mut text = describe(&unit);
        if let Some((_preamble, code)) = output.split_once("#endif\n#endif\n") {
            write!(text, "== output\n{code}").unwrap();
        }
        expect_file![case.with_extension("out")].assert_eq(&text);
    }
}

#[test]
fn line_ends_a_byte_order_mark_and_stray_bytes_come_out_as_they_went_in() {
    let saved_otherwise = |text: &[u8]| {
        let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
        [b"\xEF\xBB\xBF", &lines.join(&b"\r\n"[..])[..], b"/* gr\xF6\xDFe */"].concat()
    };
    for case in cases() {
        let bytes = fs::read(&case).unwrap();
        let (plain, other) = (unit(&case, &bytes), unit(&case, &saved_otherwise(&bytes)));
        assert_eq!(describe(&other), describe(&plain));
        assert!(
            common::rewrite(&other).0 == saved_otherwise(&common::rewrite(&plain).0),
            "{case:?}"
        );
    }
}

#[test]
fn damaged_files_are_read_or_refused_without_a_panic() {
    use proptest::{
        collection::vec,
        prelude::any,
        sample::Index,
        test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
    };
    let texts: Vec<_> = cases().iter().map(|case| fs::read_to_string(case).unwrap()).collect();
    let config = Config { cases: 4000, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let n_read = std::cell::Cell::new(0);
    let edits = vec((any::<Index>(), any::<Index>(), any::<bool>()), 1..4);
    let outcome = runner.run(&(any::<Index>(), edits), |(text, edits)| {
        let mut words: Vec<_> =
            text.get(&texts).split_inclusive(|it: char| !it.is_alphanumeric()).collect();
        for (place, source, deletes) in edits {
            let word = if deletes { "" } else { *source.get(&words) };
            *place.get_mut(&mut words) = word;
        }
        let source = words.concat();
        if let Ok(unit) = read("damaged.c".as_ref(), source.as_bytes(), &Options::self_contained())
        {
            let mut output = common::rewrite(&unit).0.into_iter();
            assert!(source.bytes().all(|byte| output.any(|kept| kept == byte)), "a byte is lost");
            n_read.set(n_read.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(n_read.get() > 400, "nearly all the damaged files are errors");
}
