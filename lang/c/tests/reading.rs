//! Headers, errors, limits, and what other `-D` options may read.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use motzkin_c::{Error, Limit, Options, Problem, Unit, print_block, read};

fn with_headers(source: &str, headers: &[(&str, &str)]) -> Result<Unit, Error> {
    let files: BTreeMap<_, _> =
        headers.iter().map(|&(path, text)| (PathBuf::from(path), text.into())).collect();
    let options = Options {
        include_dirs: vec!["first".into(), "second".into()],
        defines: vec!["ONE".into(), "DOUBLE(x)=(2*x)".into(), "GONE=1".into()],
        undefines: vec!["GONE".into()],
        files: Arc::new(files),
        ..Options::self_contained()
    };
    read("src/main.c".as_ref(), source.as_bytes(), &options)
}

fn last_body(unit: &Unit) -> String {
    let function = unit.program().functions.last().unwrap();
    print_block(&function.body, &function.variables)
}

#[test]
fn a_definition_in_an_option_ends_with_its_first_line() {
    let defines = ["A=1\n#define B 9", "C\n#define B 9\n", "D=\\", "E=2"].map(String::from);
    let options = Options { defines: defines.into(), ..Options::self_contained() };
    let source = "#ifdef B\n#error injected\n#endif\nint f(void) { return A C + E; }";
    let unit = read("k.c".as_ref(), source.as_bytes(), &options).unwrap();
    assert_eq!(last_body(&unit).trim(), "return 3;");
}

#[test]
fn headers_are_found_in_order_and_read_once() {
    let source = "#include \"near.h\"\n#include \"near.h\"\n#define NAME <far.h>\n#include NAME\n\
        #if defined GONE || __has_include(<absent.h>)\n#error\n#endif\n\
        int f(void) { return NEAR + FIRST + SECOND + DOUBLE(ONE); }";
    let headers = [
        ("src/near.h", "#pragma once\n#ifdef NEAR\n#error\n#endif\n#define NEAR 1000"),
        ("first/near.h", "#error"),
        ("first/far.h", "#include_next <far.h>\n#define FIRST 100"),
        ("second/far.h", "#define SECOND 10"),
    ];
    let unit = with_headers(source, &headers).unwrap();
    assert_eq!(last_body(&unit), "return 1112;\n");
    let files: Vec<_> = unit.files().map(|path| path.to_str().unwrap()).collect();
    assert_eq!(files, ["src/main.c", "src/near.h", "first/far.h", "second/far.h"]);
}

#[test]
fn a_unit_can_be_shared_between_threads() {
    let unit = with_headers("int f(void) { return 1; }", &[]).unwrap();
    let body = std::thread::scope(|scope| scope.spawn(|| last_body(&unit)).join().unwrap());
    assert_eq!(body, "return 1;\n");
}

#[test]
fn continuations_and_digraphs_are_undone() {
    let source = "int f(int *a) <% // goes on \\\n oops\n ret\\\r\nurn 1<:a:> + 0\\\nx5; %>";
    let expected = "return ((int *)a)[1] + 5;\n";
    assert_eq!(last_body(&with_headers(source, &[]).unwrap()), expected);
}

#[test]
fn broken_code_is_an_error_with_its_place() {
    let cases = [
        ("void f(int n) {\n  n = 1\n  n++;\n}", "2:8: expected `;`, found `n`"),
        ("void f(int n) { puts(\"é\") n++; }", "1:26: expected `;`, found `n`"),
        ("void f(int n) { n = n + ; }", "1:25: expected an expression, found `;`"),
        ("void f(int n) { for (n = 0; n < 3) {} }", "1:34: expected `;`, found `)`"),
        ("void f(int n) { if (n) {\n}", "1:15: `{` is never closed"),
        ("void f(int *a) { a[0 = 1; }", "1:19: `[` is never closed"),
        ("int x; }", "1:8: `}` matches nothing before it"),
        ("int x = 09;", "1:9: `09` is not a valid constant"),
        ("int x\nint y;", "1:6: expected `;`, found `int`"),
        ("this is not C", "1:8: expected `;`, found `not`"),
        ("/* open", "1:1: the comment is never closed"),
        ("\n#if 0\n", "2:1: the conditional is never closed"),
        ("#endif", "1:1: `#endif` matches nothing before it"),
        ("#if 1\n#else\n#else\n#endif", "3:1: `#else` follows `#else`"),
        ("#if 1 / 0\n#endif", "1:1: the condition divides by zero"),
        ("#inclde <x>", "1:2: `inclde` is not a directive"),
        ("#include \"x.h\"", "1:1: cannot find the header `x.h`; name its directory with -I"),
        ("int x = DOUBLE(1, 2);", "1:9: the macro `DOUBLE` has the wrong number of arguments"),
        ("int x = DOUBLE(1;", "1:9: the call of `DOUBLE` is never closed"),
    ];
    for (source, expected) in cases {
        let error = with_headers(source, &[]).expect_err(source);
        assert_eq!(error.to_string(), format!("src/main.c:{expected}"));
    }
}

/// The limit that stops the reader, or one function, when it has a stack of 1 MB.
fn limit_met(source: String) -> Option<Limit> {
    let run = move || {
        let problem = match with_headers(&source, &[("src/main.c", &source)]) {
            Ok(unit) => unit.unread().first()?.problem.clone(),
            Err(error) => error.problem,
        };
        let Problem::Limit(limit) = problem else { panic!("{problem}") };
        Some(limit)
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap()
}

#[test]
fn nesting_of_any_depth_fits_a_small_stack() {
    let shapes = [
        ("n = ", "(", "n", ")", ";"),
        ("n = ", "a[", "n", "]", ";"),
        ("n = ", "f(", "n", ", a)", ";"),
        ("n = ", "-(long)", "n", "", ";"),
        ("n = ", "n ? 1 : ", "n", "", ";"),
        ("n = ", "n + (", "n", ")", ";"),
        ("n = ", "sizeof(int[", "n", "])", ";"),
        ("n = ", "({ int m = ", "n", "; m; })", ";"),
        ("n = ", "DOUBLE(", "n", ")", ";"),
        ("", "n = ", "n", "", ";"),
        ("n = n", " + n", "", "", ";"),
        ("n = n", " && n++", "", "", ";"),
        ("n", ", n++", "", "", ";"),
        ("", "{", "", "}", ""),
        ("", "if (n) n++; else ", ";", "", ""),
        ("", "for (;;) ", ";", "", ""),
        ("", "switch (n) case 1: ", ";", "", ""),
        ("int ", "(*", "p", ")", ";"),
        ("int p", "(int", "", ")", ";"),
        ("int b[1] = ", "{", "1", "}", ";"),
        ("", "struct { ", "int x;", "} s;", ""),
        ("\n#if ", "(", "1", ")", "\n#endif\n"),
    ];
    for (before, open, middle, close, after) in shapes {
        let at_depth = |depth| {
            let (open, close) = (open.repeat(depth), close.repeat(depth));
            limit_met(format!("int f(int n, int *a) {{ {before}{open}{middle}{close}{after} }}"))
        };
        assert_eq!(at_depth(20), None, "{open}");
        assert!(at_depth(5000).is_some(), "{open}");
        // The deepest that is accepted goes through the translation too.
        let depths: Vec<_> = (20..500).collect();
        assert!(
            depths.partition_point(|&depth| at_depth(depth).is_none()) < depths.len(),
            "{open}"
        );
    }
}

#[test]
fn runaway_includes_and_macros_meet_a_limit() {
    assert_eq!(limit_met("#include \"main.c\"".into()), Some(Limit::IncludeDepth));
    let doubling: String = (0..60).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    assert_eq!(limit_met(format!("#define M0\n{doubling}M60")), Some(Limit::Expansion));
    let pasting =
        format!("#define P(x) x##x\n#define Q(x) P(x)\n{}a{}", "Q(".repeat(60), ")".repeat(60));
    assert!(limit_met(pasting).is_some());
}

#[test]
fn a_variable_that_other_options_may_read_is_observed() {
    let observed = |prefix: &str, after: &str| {
        let source = format!("{prefix}\nint f(void) {{ int i, j; i = j = 1;\n{after}\n}}");
        let unit = with_headers(&source, &[]).unwrap();
        let variables = unit.program().functions[0].variables.iter();
        variables.filter(|it| it.observed).map(|it| it.name.as_str()).collect::<String>()
    };
    assert_eq!(observed("#define USE (i + j)", "return USE;"), "");
    assert_eq!(observed("", "#ifdef DEBUG\nshow(i);\n#endif"), "i");
    assert_eq!(observed("#define SHOW show(j)", "#if 0\nSHOW;\n#endif"), "j");
    assert_eq!(observed("#if 0\n#define HOOK(i) show(i, j)\n#endif", "HOOK(1);"), "j");
    assert_eq!(observed("#define NDEBUG\n#include <assert.h>", "assert(i > 0);"), "i");
    assert_eq!(observed("#define DEBUG 0", "return DEBUG && j;"), "j");
    assert_eq!(observed("", "#ifndef KEEP\ni = 0;\n#endif\nreturn i;"), "i");
    assert_eq!(observed("", "#ifndef KEEP\nreturn 0;\n#endif\nreturn i;"), "ij");
    assert_eq!(observed("", "for (int k = 0; k < 2; k++);\n#if 0\nshow(k);\n#endif"), "");
}

#[test]
fn packing_holds_until_its_own_pop() {
    let source = "#pragma pack(push, 1)\n#pragma pack(push, 2)\n#pragma pack(pop)\n\
        struct packed { char c; double x; };\n#pragma pack(pop)\nstruct plain { char c; double x; };\n";
    let size = |tag| {
        let function = format!("long f(void) {{ return sizeof(struct {tag}); }}");
        last_body(&with_headers(&format!("{source}{function}"), &[]).unwrap())
    };
    assert!(size("packed").contains("a type whose size is not known"));
    assert_eq!(size("plain"), "return 16;\n");
}

#[test]
fn lines_are_numbered_as_the_source_says() {
    let source = "#define FIRST 70\n#line FIRST\n\n#if __LINE__ == 71\nint f(void) { return 1; }\n\
        #else\nint f(void) { return 0; }\n#endif\n";
    assert_eq!(last_body(&with_headers(source, &[]).unwrap()), "return 1;\n");
}

/// Most of such a header is passed over in haste.
#[test]
fn a_header_of_the_system_means_what_a_users_does() {
    let header = r#"#define IDLE '"' /* a comment that hides
#define FACTOR 5
        */ 1 / 2 // and /* another
#define SCALED(x, \
  y) ((x) * FACTOR + sizeof "/*" * 0 + y)
#if 0
  it's not C /* at all
  "/*" a / b /*
#else
  */
#else
#define FACTOR 3
#endif
#undef SCALED
#define SCALED(x, \
  y) ((x) * /* "
  */ FACTOR + y)
typedef float real;
extern real idle(real), scale;
extern real (*hook)(void);
extern void unused(int) __attribute__((noreturn));
extern double sqrt(double);"#;
    let source = b"#include <h.h>\nvoid f(real *a) { *a = SCALED(scale, sqrt(!hook)); }";
    let body = |is_systems: bool| {
        let files = BTreeMap::from([(PathBuf::from("/h/h.h"), header.as_bytes().to_vec())]);
        let mut options = Options { files: Arc::new(files), ..Options::self_contained() };
        let dirs =
            if is_systems { &mut options.system_include_dirs } else { &mut options.include_dirs };
        dirs.push("/h".into());
        let unit = read("f.c".as_ref(), source, &options).unwrap();
        let function = &unit.program().functions[0];
        print_block(&function.body, &function.variables)
    };
    assert!(body(true).contains("* 3.0f") && body(true).contains("hook"), "{}", body(true));
    assert_eq!(body(true), body(false));
}
