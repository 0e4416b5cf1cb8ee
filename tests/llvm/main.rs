//! LLVM IR through the whole pipeline.

mod compiled;
mod promises;

use std::{fs, path::Path, process::Command};

use motzkin::{
    Options, llvm,
    scop::Step,
    verify::{Trials, compare, verify},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn tiny_tiles() -> Options {
    Options { always: true, ..Options::default() }
}

/// A clang that reads the IR of LLVM 22.
fn clang() -> Option<&'static str> {
    let is_recent = |name: &&str| {
        let version = Command::new(name).arg("-dumpversion").output().map(|it| it.stdout);
        version.is_ok_and(|version| version.as_slice() >= b"22".as_slice() && version[1] != b'.')
    };
    let found = ["clang-22", "clang"].into_iter().find(is_recent);
    if found.is_none() {
        eprintln!("skipped: there is no clang 22");
    }
    found
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_call_that_has_a_result_is_no_hint_whatever_its_name() {
    for hint in ["lifetime.", "assume.", "donothing."] {
        let text = include_str!("slot.ll").replace("@llvm.", &format!("@llvm.{hint}"));
        let unit = llvm::read("slot.ll".as_ref(), text.as_bytes()).unwrap();
        assert_eq!(motzkin::optimise(&unit, &tiny_tiles()).text, text.as_bytes(), "{hint}");
    }
}

#[test]
fn new_loops_do_what_the_lifted_ones_do() {
    for name in ["accumulator", "iterators"] {
        let path = Path::new(ROOT).join(format!("lang/llvm/tests/lifted/{name}.ll"));
        let unit = llvm::read(&path, &fs::read(&path).unwrap()).unwrap();
        let reports =
            verify(unit.program(), &tiny_tiles(), &Trials { n_calls: 60, ..Trials::default() });
        assert!(reports[0].verdict.as_ref().unwrap().n_new[0] > 0, "{name}");
    }
}

#[test]
fn verifying_rust_meets_slices_that_are_long_enough_and_ones_that_panic() {
    let path = Path::new(ROOT).join("tests/llvm/slices.ll");
    let unit = llvm::read(&path, &fs::read(&path).unwrap()).unwrap();
    let mut region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    let verdict = |region: &_| {
        let new = motzkin::rewrite(region, &tiny_tiles()).unwrap().replacement;
        compare(unit.program(), new.function, &[new], &Trials { n_calls: 60, ..Trials::default() })
    };
    assert!(verdict(&region).unwrap().n_new[0] > 30);
    // Without the tests of the lengths, the new loops run where the source panics.
    region.assumptions.steps.retain(|step| !matches!(step, Step::Require(_)));
    assert!(verdict(&region).unwrap_err().to_string().contains("the new code touches"));
}

#[test]
fn a_sum_that_is_used_after_its_guarded_loop_is_an_element_again() {
    let path = Path::new(ROOT).join("tests/llvm/substitution.ll");
    let unit = llvm::read(&path, &fs::read(&path).unwrap()).unwrap();
    let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    assert_eq!((region.scop.statements.len(), region.scop.arrays.len()), (2, 2));
    let reports = verify(unit.program(), &tiny_tiles(), &Trials::default());
    assert!(reports[0].verdict.as_ref().unwrap().n_new[0] > 0);
}

#[test]
fn a_branch_that_picks_a_value_runs_in_lanes() {
    let path = Path::new(ROOT).join("tests/llvm/slices.ll");
    let diamond = "%is_small = fcmp olt float %old, 1.0
        br i1 %is_small, label %small, label %join
      small:
        %twice = fmul float %old, 2.0
        %more = fadd float %twice, 1.0
        br label %join
      join:
        %new = phi float [ %more, %small ], [ %old, %update ]";
    let text = fs::read_to_string(&path).unwrap().replace("%next_i, %update", "%next_i, %join");
    let text = text.replace("%new = fadd float %old, 1.0", diamond);
    let unit = llvm::read(&path, text.as_bytes()).unwrap();
    let scop = motzkin::find_regions(unit.program()).remove(0).1.unwrap().scop;
    assert!(scop.statements.iter().all(|statement| scop.lanewise(statement).is_some()));
    let reports = verify(unit.program(), &tiny_tiles(), &Trials::default());
    assert!(reports[0].verdict.as_ref().unwrap().n_new[0] > 0);
}

#[test]
fn a_promoted_accumulator_is_an_element_again_and_keeps_its_flags() {
    let path = Path::new(ROOT).join("lang/llvm/tests/lifted/accumulator.ll");
    let unit = llvm::read(&path, &fs::read(&path).unwrap()).unwrap();
    let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    assert_eq!((region.scop.statements.len(), region.scop.arrays.len()), (1, 2));
    let text = String::from_utf8(motzkin::optimise(&unit, &tiny_tiles()).text).unwrap();
    let new = text.split_once("define internal").unwrap().1;
    assert!(
        new.contains("call nsz <") && new.contains("@llvm.fmuladd.v") && !new.contains("fmul ")
    );
    llvm::read(&path, text.as_bytes()).unwrap();
}

#[test]
fn two_promoted_accumulators_need_no_store_after_their_loop() {
    let unit = llvm::read("sums.ll".as_ref(), include_bytes!("sums.ll")).unwrap();
    let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    assert_eq!((region.scop.statements.len(), region.scop.arrays.len()), (2, 3));
    let reports = verify(unit.program(), &tiny_tiles(), &Trials::default());
    assert!(reports[0].verdict.as_ref().unwrap().n_new[0] > 0);
}

/// The new functions for a module.
fn new_code(text: &str) -> String {
    let unit = llvm::read("test.ll".as_ref(), text.as_bytes()).unwrap();
    let output = String::from_utf8(motzkin::optimise(&unit, &tiny_tiles()).text).unwrap();
    output.split_once("define internal").unwrap().1.into()
}

#[test]
fn a_value_that_passes_through_a_slot_keeps_its_flags() {
    let new = new_code(include_str!("slot.ll"));
    assert!(new.contains("call nsz <") && new.contains("@llvm.fmuladd.v"), "{new}");
}

#[test]
fn new_code_may_call_only_what_its_caller_may() {
    let attributes = r#"noimplicitfloat "no-builtins" "no-builtin-memset" "target-cpu"="x86-64""#;
    let text = include_str!("slot.ll").replace("i64 %n) {", &format!("i64 %n) {attributes} {{"));
    assert!(new_code(&text).contains(attributes));
}

#[test]
#[cfg(target_os = "linux")]
fn the_cargo_recipe_rewrites_a_function_and_keeps_its_bits() {
    let Some(clang) = clang() else { return };
    let (folder, example) = (tempfile::tempdir().unwrap(), Path::new(ROOT).join("examples/cargo"));
    fs::create_dir(folder.path().join("src")).unwrap();
    for name in ["Cargo.toml", "src/lib.rs", "src/main.rs"] {
        fs::copy(example.join(name), folder.path().join(name)).unwrap();
    }
    let program = folder.path().join("target/release/product");
    let build = |flags: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&folder).args(["build", "--release", "--target-dir", "target"]);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        output_of(cargo.env("MOTZKIN", env!("CARGO_BIN_EXE_motzkin")).env("CLANG", clang));
        // Only the new code, for its packed panels, asks for huge pages.
        let is_rewritten =
            fs::read(&program).unwrap().windows(8).any(|bytes| bytes == b"madvise\0");
        (output_of(Command::new(&program).arg("101")), is_rewritten)
    };
    let (expected, is_rewritten) = build(&[]);
    assert!(!is_rewritten);
    let linker = format!("-Clinker={}", example.join("linker").display());
    assert_eq!(build(&["-Clinker-plugin-lto", &linker]), (expected, true));
}
