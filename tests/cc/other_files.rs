//! Functions that are inlined from other files, or that the linker may replace.

use std::fs;

use tempfile::TempDir;

use crate::{
    bytes,
    common::{compilers, complaint, content, executed, folder_with, printed},
    has, reported,
};

#[test]
fn functions_of_a_linked_file_are_inlined_unless_they_need_that_file() {
    let main = r#"#include <stdio.h>
        double dot(), counted(), own();
        static double a[99][99], y[3][99];
        int main(void) {
          for (int i = 0; i < 99 * 99; i++) a[i / 99][i % 99] = i % 7;
          puts("");
          for (int i = 0; i < 99; i++) y[0][i] = dot(a[i], a[2], 99);
          for (int i = 0; i < 99; i++) y[1][i] = counted();
          for (int i = 0; i < 99; i++) y[2][i] = own();
          printf("%g %g %g", y[0][5], y[1][5], y[2][5]);
        }"#;
    let library = "#include \"real.h\"
        static real own(void) { return 1; }
        real counted(void) { static int n; return ++n + own(); }
        real dot(x, y, n) real *x, *y; int n; { real s = 0; while (n--) s += *x++ * *y++; return s; }";
    for compiler in compilers() {
        let folder = folder_with("k.c", main);
        let other = "double own(void) { return 9; }";
        for (name, text) in
            [("lib.c", library), ("real.h", "#define real double"), ("own.c", other)]
        {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let flags = "--always --report log --with lib.c";
        printed(&folder, &format!("cc {flags} {compiler} -O2 -w -MMD -c k.c"));
        assert_eq!(reported(&folder)[1..], ["rewritten", "call", "call"]);
        assert_eq!(content(&folder, "k.d"), "k.o: k.c\nk.o: lib.c real.h\n");
        printed(&folder, &format!("cc {flags} {compiler} -O2 -w k.o lib.c own.c -o ours"));
        executed(&folder, &format!("{compiler} -w k.c lib.c own.c -o plain"));
        assert_eq!(executed(&folder, "ours"), executed(&folder, "plain"));
        assert!(
            complaint(&folder, &format!("cc --with no.c {compiler} -O2 -c k.c")).contains("no.c")
        );
    }
}

const CALLER: &str = r#"#include <stdio.h>
#include "lib.h"
static double a[99][99], c[99][99];
int main(void) {
  for (int i = 0; i < 99 * 99; i++) a[i / 99][i % 99] = i % 7;
  puts("");
  for (int i = 0; i < 99; i++) for (int j = 0; j < 99; j++) c[i][j] = dot(a[i], a[j], 99);
  printf("%g", c[3][5]);
}"#;

fn two_files() -> TempDir {
    let folder = folder_with("k.c", CALLER);
    let library = "#include \"lib.h\"\r\n#ifndef START\r\n#define START 0\r\n#endif\r\n\
        double dot(const double *x, const double *y, int n) {\r\n\
          double s = START; while (n--) s += *x++ * *y++; return s; } // no line end";
    let files = [
        ("lib.h", "double dot(const double *x, const double *y, int n);"),
        ("lib.c", library),
        ("broken.c", "#error not for these options\ndouble dot(void) { return 0; }"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// Whether `k.o` takes the witness in `lib.o` for its own, and then has no need to call `dot`. That
/// witness must confirm `dot`, and no other function.
fn inlines(folder: &TempDir, compiler: &str) -> bool {
    let symbols = executed(folder, "nm lib.o");
    let witness = symbols.split_whitespace().find(|it| it.starts_with("motzkin_")).unwrap();
    let asker = format!(
        "int {witness}(void *), dot(); int main(void) {{ return !{witness}(dot) || {witness}(main); }}"
    );
    fs::write(folder.path().join("asker.i"), asker).unwrap();
    executed(folder, &format!("{compiler} -w asker.i lib.o -o asker"));
    executed(folder, "asker");
    let stub = format!("double dot() {{ return 0; }} int {witness}() {{ return 1; }}");
    fs::write(folder.path().join("stub.i"), stub).unwrap();
    executed(folder, &format!("{compiler} -w k.o stub.i -o stubbed"));
    executed(folder, "stubbed") != "\n0"
}

#[test]
fn an_inlined_function_runs_only_if_it_is_the_one_that_is_linked() {
    let flags = "-O2 -Wall -Wextra -Wpedantic -Wmissing-prototypes -Wnested-externs -Werror";
    for compiler in compilers() {
        let folder = two_files();
        let result = |objects: &str| {
            executed(&folder, &format!("{compiler} {objects} -o ours"));
            executed(&folder, "ours")
        };
        let [plain, from_one] = ["k.c lib.c", "-DSTART=1 k.c lib.c"].map(result);
        assert_ne!(plain, from_one);
        for sharing in ["--thorough", "--with .", "--with lib.c"] {
            printed(&folder, &format!("cc {sharing} {compiler} {flags} -c k.c"));
            printed(&folder, &format!("cc {sharing} {compiler} {flags} -c ./lib.c"));
            assert_eq!(result("k.o lib.o"), plain);
            assert!(inlines(&folder, compiler), "{sharing}");
        }
        printed(&folder, &format!("cc --thorough {compiler} {flags} -DSTART=1 -c lib.c"));
        assert!(!inlines(&folder, compiler));
        assert_eq!(result("k.o lib.o"), from_one);
        assert_eq!(result("k.o -DSTART=1 lib.c"), from_one);

        // The witness is there, but calls go elsewhere.
        printed(&folder, &format!("cc --thorough {compiler} {flags} -c lib.c"));
        fs::write(folder.path().join("wrap.i"), "double __wrap_dot() { return 7; }").unwrap();
        assert_eq!(result("-w k.o lib.o wrap.i -Wl,--wrap=dot"), "\n7");
    }
}

#[test]
fn a_function_that_the_program_replaces_is_called() {
    let nest = "static double a[99][99]; double run(void) {
        for (int j = 0; j < 99; j++) for (int i = 0; i < 99; i++) a[i][j] += CALL(i + j);
        return a[3][5]; }";
    let definition = "double twice(double x) { return 2 * x; }";
    let declared = "double twice(double), outer(double);";
    let by_pointer = "double (*shape)(double) = twice;";
    let weak = "double twice(double) __attribute__((weak));";
    // The source of the nest, the other source, and whether they make a shared library.
    let cases = [
        (format!("{definition}\n#define CALL twice"), String::new(), true),
        (format!("{definition} {by_pointer}\n#define CALL shape"), String::new(), true),
        (format!("{declared}\n#define CALL twice"), definition.to_owned(), true),
        (format!("#pragma weak twice\n{definition}\n#define CALL twice"), String::new(), false),
        (format!("{declared}\n#define CALL twice"), format!("{weak} {definition}"), false),
        (
            format!("{declared}\n#define CALL outer"),
            format!("{definition} double outer(double x) {{ return twice(x); }}"),
            true,
        ),
    ];
    let main = r#"int printf(const char *, ...); double run(void);
        double twice(double x) { return 7; } int main(void) { printf("%g", run()); }"#;
    for compiler in compilers() {
        for (head, other, is_shared) in &cases {
            let folder = folder_with("k.c", &format!("{head}\n{nest}"));
            fs::write(folder.path().join("other.c"), other).unwrap();
            fs::write(folder.path().join("main.i"), main).unwrap();
            if *is_shared {
                let flags = "-O2 -g -fPIC -shared -fsemantic-interposition -Wall -Werror";
                printed(&folder, &format!("cc --always {compiler} {flags} k.c other.c -o k.so"));
                assert!(has(&bytes(&folder, "k.so"), "mz_done"), "{head}");
            } else {
                printed(&folder, &format!("cc --always {compiler} -O2 -c k.c other.c"));
            }
            let objects = if *is_shared { "./k.so" } else { "k.o other.o" };
            executed(&folder, &format!("{compiler} main.i {objects} -o ours"));
            assert_eq!(executed(&folder, "ours"), "7", "{compiler}: {head}\n{other}");
        }
    }
}

#[test]
fn files_that_may_round_differently_share_no_function() {
    let Some(compiler) = compilers().pop() else { return };
    let folder = two_files();
    printed(&folder, &format!("cc --thorough {compiler} -O2 -c k.c"));
    printed(&folder, &format!("cc --thorough {compiler} -O2 -ffp-contract=off -c lib.c"));
    assert!(!inlines(&folder, compiler));
    let library = format!("#pragma STDC FP_CONTRACT OFF\n{}", content(&folder, "lib.c"));
    fs::write(folder.path().join("lib.c"), library).unwrap();
    printed(&folder, &format!("cc --thorough --report log {compiler} -O2 -c k.c"));
    assert_eq!(reported(&folder)[1], "call");
}

#[test]
fn the_sources_of_one_command_share_their_functions() {
    for compiler in compilers() {
        let folder = two_files();
        printed(&folder, &format!("cc {compiler} -O2 -c k.c lib.c"));
        assert!(inlines(&folder, compiler));
        // Nothing is added for a function that no loop calls.
        fs::write(folder.path().join("k.c"), "int main(void) { return 0; }").unwrap();
        printed(&folder, &format!("cc {compiler} -O2 -c k.c lib.c"));
        assert!(!has(&bytes(&folder, "lib.o"), "motzkin_"));
    }
}
