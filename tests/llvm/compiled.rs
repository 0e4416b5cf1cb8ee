//! C programs print the same with and without their new loops.

use std::{fs, path::Path, process::Command};

use motzkin::{Options, llvm};

use crate::{ROOT, clang, output_of, tiny_tiles};

/// Compares at each level of optimisation, where `n_nests` must be rewritten in the functions whose
/// names begin with `work`. `edit` gets the new IR.
fn compare(name: &str, options: &Options, n_nests: usize, edit: fn(String) -> String) {
    let Some(clang) = clang() else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let compile = |arguments: &str| {
        let mut command = Command::new(clang);
        output_of(command.current_dir(&folder).arg("-ffp-contract=off").args(arguments.split(' ')))
    };
    fs::copy(Path::new(ROOT).join("tests/llvm").join(name), path("p.c")).unwrap();
    compile("p.c -o old");
    let expected = output_of(&mut Command::new(path("old")));
    for level in ["-O0", "-O1", "-O2"] {
        compile(&format!(
            "{level} -g -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -S -emit-llvm p.c"
        ));
        let unit = llvm::read(&path("p.ll"), &fs::read(path("p.ll")).unwrap()).unwrap();
        let output = motzkin::optimise(&unit, options);
        let functions = &unit.program().functions;
        let nests =
            output.nests.iter().filter(|it| functions[it.function].name.starts_with("work"));
        let refused = nests.clone().filter_map(|nest| nest.outcome.as_ref().err());
        let refused: Vec<String> = refused.map(ToString::to_string).collect();
        assert_eq!((nests.count(), refused), (n_nests, Vec::new()), "{level}");
        fs::write(path("new.ll"), edit(String::from_utf8(output.text).unwrap())).unwrap();
        compile("-w -fverify-intermediate-code new.ll -o new");
        assert_eq!(output_of(&mut Command::new(path("new"))), expected, "{level}");
    }
}

#[test]
fn values_and_exits_are_those_of_the_version_that_ran() {
    compare("exits.c", &tiny_tiles(), 2, |text| text);
}

#[test]
fn moves_and_pure_calls_do_not_end_a_region() {
    compare("calls.c", &tiny_tiles(), 4, |text| text);
}

#[test]
fn a_register_stands_for_an_element_only_while_no_store_changes_that() {
    compare("scalars.c", &tiny_tiles(), 2, |text| text);
}

#[test]
fn a_register_comes_back_from_a_parallel_loop() {
    compare("threads.c", &Options { parallel: true, ..tiny_tiles() }, 1, |text| {
        assert!(text.contains("call void @GOMP_parallel("));
        let is_library = |line: &&str| {
            line.starts_with("declare") && (line.contains("@omp_") || line.contains("@GOMP_"))
        };
        let lines: Vec<&str> = text.lines().filter(|line| !is_library(line)).collect();
        lines.join("\n").replace("@GOMP_", "@team_").replace("@omp_", "@team_")
    });
}
