//! `motzkin cc` beside the compiler alone: all that the user sees is the same, but for the code.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;
#[cfg(target_os = "linux")]
mod other_files;

use std::{fs, os::unix::fs::PermissionsExt};

use common::{compilers, content, execute, executed, folder_with, printed, run};
use serde_json::Value;
use tempfile::TempDir;

const PROGRAM: &str = r#"#include <stdio.h>
#include "beside.h"
#include "deep.h"
static double a[N][N];
void scale(int n, double m[][N], char by);
void scale(int n, double m[][N], char by) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) m[i][j] += by * FACTOR + i; /* tail */
}
int main(void) {
  scale(N, a, (char)-2);
  printf("%g %s:%d %s %s\n", a[3][5], __FILE__, __LINE__, __BASE_FILE__, header());
  return 0;
}
"#;

/// `deep.h` asks for a `config.h`, and must not find the one that lies beside the source.
fn project(program: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let files = [
        ("src/k.c", program),
        ("src/beside.h", "#define N 96\nstatic const char *header(void) { return __FILE__; }\n"),
        ("src/config.h", "#error the wrong config.h\n"),
        ("include/beside.h", "#error the wrong beside.h\n"),
        ("include/deep.h", "#include \"config.h\"\n"),
        ("build/config.h", "#ifdef __OPTIMIZE__\n#define FACTOR 3\n#endif\n"),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

const FLAGS: &str = "-O2 -Iinclude -I build -Wall -Wextra -Wpedantic -Wshadow";

fn bytes(folder: &TempDir, name: &str) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

fn has(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn names_lines_and_dependencies_are_the_users() {
    for compiler in compilers() {
        let folder = project(PROGRAM);
        let line = format!("{compiler} {FLAGS} -Werror -g -MD -MP -c src/k.c");
        executed(&folder, &line);
        let rule = content(&folder, "k.d");
        assert!(!has(&bytes(&folder, "k.o"), "mz_done"));
        executed(&folder, &format!("{compiler} k.o -o plain"));
        fs::remove_file(folder.path().join("k.d")).unwrap();

        let output = run(&folder, &format!("cc {line}"));
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        assert_eq!(content(&folder, "k.d"), rule);
        let object = bytes(&folder, "k.o");
        assert!(has(&object, "mz_done"), "{compiler} was not given the new code");
        assert!(!has(&object, "motzkin-") && !has(&object, "/./"), "a path of ours is left");
        printed(&folder, &format!("cc {compiler} k.o -o ours"));
        assert_eq!(executed(&folder, "ours"), "-3 src/k.c:12 src/k.c src/beside.h\n");
        assert_eq!(executed(&folder, "ours"), executed(&folder, "plain"));
    }
}

#[test]
fn options_that_change_the_meaning_are_followed() {
    for compiler in compilers() {
        let folder = project(PROGRAM);
        let line =
            format!("{compiler} {FLAGS} -g -funsigned-char -fwrapv -std=c99 src/k.c -o ours");
        printed(&folder, &format!("cc --always {line}"));
        assert!(has(&bytes(&folder, "ours"), "mz_done"));
        assert!(executed(&folder, "ours").starts_with("765 "));
    }
}

#[test]
fn diagnostics_and_the_status_are_the_compilers() {
    let changes = [
        ("/* tail */", "int unused;", ""),
        ("/* tail */", "int unused;", " -Werror"),
        ("/* tail */", "undeclared = 1;", ""),
        ("int main", "static void idle(void) {}\nint main", ""),
    ];
    for compiler in compilers() {
        for (old, new, flag) in changes {
            let folder = project(&PROGRAM.replace(old, new));
            let line = format!("{compiler} {FLAGS}{flag} -g -c src/k.c");
            let (plain, ours) = (execute(&folder, &line), run(&folder, &format!("cc {line}")));
            assert!(has(&plain.stderr, "src/k.c:"));
            assert_eq!(ours, plain, "{line}");
            assert!(!ours.status.success() || has(&bytes(&folder, "k.o"), "mz_done"), "{line}");
        }
    }
}

#[test]
fn what_is_not_understood_reaches_the_compiler_as_it_is() {
    let folder = project(PROGRAM);
    let script = folder.path().join("echo-cc");
    fs::write(&script, "#!/bin/sh\nprintf '%s\\n' \"$@\"\nexit 7\n").unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let lines = [
        "-O2 -m32 -c src/k.c",
        "-O2 -c src/k.c -DX=$(date);'*'",
        "-O0 -c src/k.c",
        "-O2 -c k.cpp",
        "k.o -o k -lm",
        "--help --always -- -V",
    ];
    for line in lines {
        let output = run(&folder, &format!("cc ./echo-cc {line}"));
        assert_eq!(String::from_utf8(output.stdout).unwrap(), line.replace(' ', "\n") + "\n");
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(7), &b""[..]));
    }
    let output = run(&folder, "cc ./absent -c src/k.c");
    assert!(has(&output.stderr, "./absent: cannot run it") && output.status.code() == Some(1));
}

#[test]
fn the_report_says_what_became_of_each_source() {
    let Some(compiler) = compilers().pop() else { return };
    let folder = project(&PROGRAM.replace("  for (int j", "#pragma motzkin off\n  for (int j"));
    for flag in ["-Werror", "-fshort-enums -Werror"] {
        printed(&folder, &format!("cc --report log {compiler} {FLAGS} {flag} -c src/k.c"));
    }
    let log = content(&folder, "log");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["nests"][0]["code"], "off");
    assert_eq!(lines[1]["passed_on"], "`-fshort-enums` is not known");
}

/// The codes of the nests in the last line of the report.
fn reported(folder: &TempDir) -> Vec<String> {
    let line: Value = serde_json::from_str(content(folder, "log").lines().last().unwrap()).unwrap();
    let nests = line["nests"].as_array().unwrap();
    nests.iter().map(|nest| nest["code"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_small_part_of_a_function_is_rewritten_only_on_request() {
    let Some(compiler) = compilers().pop() else { return };
    let source = "void g(int); void f(int n, double *a, double *x, double *y) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) g(j);
    }";
    let folder = folder_with("k.c", source);
    for (flag, code) in [("", "minor"), (" --thorough", "rewritten")] {
        printed(&folder, &format!("cc --machine avx2 --report log{flag} {compiler} -O2 -c k.c"));
        assert_eq!(reported(&folder), [code, "call"]);
    }
}

#[test]
fn the_compilers_limits_of_double_are_constants() {
    let source = "#include <float.h>
        void f(int n, double *a) { for (int i = 0; i < n; i++) a[i] += DBL_EPSILON; }";
    let folder = folder_with("k.c", source);
    for compiler in compilers() {
        printed(&folder, &format!("cc --always --report log {compiler} -O2 -c k.c"));
        assert_eq!(reported(&folder), ["rewritten"]);
    }
}

#[test]
fn a_remembered_answer_never_decides_what_new_code_means() {
    let Some(compiler) = compilers().pop() else { return };
    let folder = project(PROGRAM);
    let line = format!("cc --always {compiler} {FLAGS} -g src/k.c -o ours");
    printed(&folder, &line);
    let slot = fs::read_dir(folder.path().join(".cache/motzkin")).unwrap().next().unwrap().unwrap();
    let answer = fs::read_to_string(slot.path()).unwrap();
    for stale in ["#define __CHAR_UNSIGNED__ 1\n#define", "#error\n#define"] {
        fs::write(slot.path(), answer.replacen("#define", stale, 1)).unwrap();
        printed(&folder, &line);
        assert!(executed(&folder, "ours").starts_with("-3 "));
        assert_eq!(fs::read_to_string(slot.path()).unwrap(), answer);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn gcc_gets_no_vectors_wider_than_its_target_has() {
    let folder = folder_with("k.c", common::MATMUL);
    printed(&folder, "opt --machine avx2 k.c -o new.c");
    for compiler in compilers() {
        for target in ["-msse2", "-mavx2"] {
            let output = execute(&folder, &format!("{compiler} -O1 -g -Werror {target} -c new.c"));
            let is_left_out = (compiler, target) == ("gcc", "-msse2");
            assert!(output.status.success());
            assert_eq!(has(&output.stderr, "they need -mavx2"), is_left_out);
            assert_eq!(has(&bytes(&folder, "new.o"), "mz_c0"), !is_left_out, "{compiler} {target}");
        }
    }
}

#[test]
fn nests_in_headers_are_rewritten_under_their_own_names() {
    let main = "#include <stdio.h>\n#include <once.h>\n\
        #define T float\n#define NAME narrow\n#include \"lib/template.h\" /* two\nlines */\n\
        #undef T\n#undef NAME\n#define T double\n#define NAME wide\n#include \"lib/template.h\"\n\
        int main(void) { static float a[81]; static double b[81];\n\
          narrow(9, a); wide(9, b); clear(2, b);\n\
          printf(\"%g %g %g %s:%d\", a[10], b[10], b[1], __FILE__, __LINE__); }\n";
    let nest = |value| {
        format!("for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i * n + j] = {value};")
    };
    let (fill, clear) = (nest("STEP * (T)i"), nest("7"));
    let template = format!(
        "\u{feff}#include \"step.h\"\r\n#include \"config.h\"\r\nstatic void NAME(int n, T *a) {{\r\n\
        {fill}\r\nprintf(\"%s:%d \", __FILE__, __LINE__); }}"
    );
    let once = format!(
        "#pragma once\nstatic void clear(int n, double *a) {{\n{clear} }}\n#include \"idle.h\"\n"
    );
    let idle = format!("static inline void idle(int n, double *a) {{ {clear} }}\n");
    for compiler in compilers() {
        let folder = project(main);
        fs::create_dir(folder.path().join("src/lib")).unwrap();
        let files = [
            ("src/lib/template.h", &template[..]),
            ("src/lib/step.h", "#define STEP FACTOR\n"),
            ("include/once.h", &once),
            ("include/idle.h", &idle),
        ];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let line = format!("{compiler} {FLAGS} -Werror -g -MD src/k.c -o ours");
        executed(&folder, &line);
        let (rule, output) = (content(&folder, "ours.d"), executed(&folder, "ours"));
        assert_eq!(output, "src/lib/template.h:5 src/lib/template.h:5 3 3 7 src/k.c:14");

        printed(&folder, &format!("cc --always --report log {line}"));
        assert_eq!((content(&folder, "ours.d"), executed(&folder, "ours")), (rule, output));
        let object = bytes(&folder, "ours");
        assert!(has(&object, "mz_done") && !has(&object, "motzkin-") && !has(&object, "/./"));
        let report: Value = serde_json::from_str(&content(&folder, "log")).unwrap();
        let places = [("include/once.h", 3), ("src/lib/template.h", 4), ("src/lib/template.h", 4)];
        for (nest, (file, line)) in report["nests"].as_array().unwrap().iter().zip(places) {
            assert_eq!(nest["place"]["file"], file);
            assert_eq!(
                (&nest["place"]["line"], &nest["code"]),
                (&line.into(), &"rewritten".into())
            );
        }

        // A second `#include` of a header that is read once keeps it where it is.
        let twice = main.replace("#define T float", "#include <once.h>\n#define T float");
        fs::write(folder.path().join("src/k.c"), twice).unwrap();
        printed(&folder, &format!("cc --always --report log {line}"));
        assert_eq!(reported(&folder)[..2], ["rewritten", "rewritten"]);
        assert!(!content(&folder, "log").lines().last().unwrap().contains("\"function\":\"clear"));
    }
}

#[test]
fn a_function_behind_an_include_guard_is_inlined_from_a_pasted_header() {
    let Some(compiler) = compilers().pop() else { return };
    let folder = folder_with(
        "k.c",
        "#include \"sum.h\"
        void f(int n, double *a, double *y) { for (int i = 0; i < n; i++) y[i] = sum(n, a + i); }",
    );
    let header = "/* Sums. */\n#ifndef SUM_H\n#define SUM_H
        static double sum(int n, double *a) { double s = 0; while (n--) s += *a++; return s; }\n#endif";
    fs::write(folder.path().join("sum.h"), header).unwrap();
    printed(&folder, &format!("cc --always --report log {compiler} -O2 -c k.c"));
    assert_eq!(reported(&folder), ["rewritten", "rewritten"]);
}

#[test]
fn names_and_lines_hold_under_maps_and_after_new_code_that_the_compiler_skips() {
    let nest = "void NAME(int n, float *a) {
        for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i * n + j] = i; }\n";
    let main = format!(
        "#include <stdio.h>\n#include \"name.h\"\n#if !__has_attribute(cold)\n#include \"nest.h\"\n\
        #else /* read */\nint first = __LINE__;\n#endif\n#if !__has_attribute(cold)\n{}#endif\n\
        int main(void) {{ printf(\"%s %d %d\", name, first, __LINE__); }}\n{}",
        nest.replace("NAME", "skipped"),
        nest.replace("NAME", "compiled"),
    );
    for compiler in compilers() {
        let folder = project(&main);
        fs::write(folder.path().join("src/nest.h"), nest).unwrap();
        fs::write(folder.path().join("src/name.h"), "const char *name = __FILE__;\n").unwrap();
        for map in ["", " -ffile-prefix-map=src/=X/"] {
            let line = format!("{compiler} -O2 -g{map} src/k.c -o ours");
            executed(&folder, &line);
            let expected = executed(&folder, "ours");
            printed(&folder, &format!("cc --always {line}"));
            assert!(has(&bytes(&folder, "ours"), "mz_done") && expected.ends_with(" 6 12"));
            assert_eq!(executed(&folder, "ours"), expected, "{line}");
        }
    }
}

#[test]
fn a_store_may_change_a_bound_of_another_type_without_strict_aliasing() {
    let Some(compiler) = compilers().pop() else { return };
    let source = "void f(double *a, int *n, int *m) { for (int i = 0; i < 9; i++) { a[i] = 0;
        for (int j = 0; j < *n; j++) for (int k = 0; k < *m; k++) a[k + 9]++; } }";
    let folder = folder_with("k.c", source);
    for (flag, code) in [("-fstrict-aliasing", "rewritten"), ("-fno-strict-aliasing", "premature")]
    {
        printed(&folder, &format!("cc --always --report log {compiler} -O2 {flag} -c k.c"));
        assert_eq!(reported(&folder)[0], code);
    }
}

/// What `source` prints when `opt` has not seen the compiler's `later` options.
fn assert_prints(source: &str, later: &str, expected: &str) {
    let folder = folder_with("k.c", source);
    printed(&folder, "opt k.c --always -o fast.c");
    assert!(content(&folder, "fast.c").contains("mz_done"));
    for compiler in compilers() {
        executed(&folder, &format!("{compiler} -O2 -w {later} fast.c -o fast -lm"));
        assert_eq!(executed(&folder, "fast"), expected, "{compiler} {later}");
    }
}

#[test]
fn a_later_fwrapv_runs_the_original_loops() {
    let source = r#"#include <stdio.h>
        __attribute__((noinline)) void count(int from, int to, float *a) {
          for (int i = 0; i < 16; i++)
            if (from + i < to) a[i] += 1;
        }
        int main(void) {
          volatile int from = 2147483640;
          float a[16] = {0};
          count(from, 0, a);
          printf("%g %g", a[7], a[8]);
        }"#;
    assert_prints(source, "-fwrapv", "0 1");
    assert_prints(source, "-fwrapv -O0", "0 1");
}

#[test]
fn a_later_macro_may_read_what_the_nest_has_left() {
    let source = r#"#include <stdio.h>
        #ifndef HOOK
        #define HOOK 0
        #endif
        void plain(void) {}
        int main(int n, char **words) {
          static int a[16];
          int last = -1, shown = 0;
          for (int i = 0; i < 16; i++) { last = i + n; a[i] += last; }
          HOOK;
          AFTER;
          printf("%d", a[1]);
        }"#;
    let hooked = source.replace("AFTER;", "");
    assert_prints(&hooked, r#"-DHOOK=printf("%d,",last)"#, "16,2");
    assert_prints(source, r#"-DAFTER=printf("%d,",last)"#, "16,2");
}

#[test]
fn a_later_option_may_put_a_member_into_padding() {
    let source = r#"#include <stdio.h>
        struct cell { char kind;
        #ifdef TAG
          char tag;
        #endif
          int value; };
        int main(int n, char **words) {
          static int a[16];
          for (int i = 0; i < 16; i++) { struct cell c = {n, 5}; a[i] += c.value + c.kind; }
          printf("%d", a[1]);
        }"#;
    assert_prints(source, "-O2", "6");
    assert_prints(source, "-DTAG", "1");
}

#[test]
fn the_value_of_a_structures_assignment_outlasts_a_call_that_changes_its_target() {
    let source = r#"#include <stdio.h>
        struct pair { int x, y; };
        static int clear(struct pair *p) { p->x = 0; return 0; }
        static int first(struct pair p, int more) { return p.x + more; }
        int main(int n, char **words) {
          static int a[16];
          struct pair s = {n, n}, t = s;
          for (int i = 0; i < 16; i++) a[i] += first(t = s, clear(&t));
          printf("%d", a[1]);
        }"#;
    assert_prints(source, "-O2", "1");
}

#[test]
fn errno_is_set_just_when_the_source_sets_it() {
    let source = r#"#include <errno.h>
        #include <math.h>
        #include <stdio.h>
        void all(int n, double *a) { for (int i = 0; i < n; i++) a[i] = sqrt(a[i] - 1); }
        void some(int n, double *a) { for (int i = 0; i < n; i++) a[i] = a[i] > 0 ? sqrt(a[i]) : 2; }
        void only(int n, double *a) { for (int i = 0; i < n; i++) if (a[i] > 0) a[i] = sqrt(a[i]); }
        void (*volatile kernels[])(int, double *) = {all, some, only};
        int main(void) {
          for (int k = 0; k < 6; k++) {
            double a[19] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1};
            a[5] = k % 2 ? -1 : 1;
            errno = 0;
            kernels[k / 2](19, a);
            printf("%d", errno != 0);
          }
        }"#;
    assert_prints(source, "-march=native", "010000");
}
