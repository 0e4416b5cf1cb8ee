//! LLVM IR through the whole pipeline.

use std::{fs, path::Path, process::Command};

use motzkin::{
    Options, llvm,
    verify::{Trials, verify},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Nests whose counters, sums and pointers are used afterwards, by one another, by a shared exit and
/// by a path that aborts. `main` prints a hash.
const PROGRAM: &str = r#"
int printf(const char *, ...);
void abort(void);
static float a[40 * 40], b[40 * 40];

__attribute__((noinline)) double work(int n, int m, int skip, float *p, const float *q) {
  int i = -1, j = -1;
  double sum = 0.5;
  if (skip) goto end;
  for (j = 0; j < m; j++)
    for (i = 0; i < n; i++) {
      if (i * m + j >= 1600) { printf("%d %d\n", i, j); abort(); }
      p[i * m + j] += q[j * n + i];
    }
  printf("%d %d\n", i, j);
  for (int k = 0; k < j; k++)
    for (int l = 0; l < i; l++) sum += p[l * m + k] *= 0.5f;
end:
  return sum + i + 3 * j;
}

int main(void) {
  for (int i = 0; i < 1600; i++) a[i] = i % 7, b[i] = i % 11;
  for (int n = 0; n < 40; n += 13)
    for (int m = 0; m < 40; m += 3)
      printf("%a %a\n", work(n, m, m == 9, a, b), work(n, m, 0, a, a + 1));
  return 0;
}
"#;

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
fn compiled_results_stay_the_same_at_each_level() {
    let Some(clang) = clang() else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let compile = |arguments: &str| {
        output_of(Command::new(clang).current_dir(&folder).args(arguments.split(' ')))
    };
    fs::write(path("p.c"), PROGRAM).unwrap();
    compile("-ffp-contract=off p.c -o old");
    let expected = output_of(&mut Command::new(path("old")));
    for level in ["-O0", "-O1", "-O2"] {
        compile(&format!(
            "{level} -g -ffp-contract=off -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -S -emit-llvm p.c"
        ));
        let unit = llvm::read(&path("p.ll"), &fs::read(path("p.ll")).unwrap()).unwrap();
        let output = motzkin::optimise(&unit, &tiny_tiles());
        let in_work =
            output.nests.iter().filter(|it| unit.program().functions[it.function].name == "work");
        assert_eq!(in_work.filter(|nest| nest.outcome.is_ok()).count(), 2, "{level}");
        fs::write(path("new.ll"), output.text).unwrap();
        compile("-w -fverify-intermediate-code new.ll -o new");
        assert_eq!(output_of(&mut Command::new(path("new"))), expected, "{level}");
    }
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
