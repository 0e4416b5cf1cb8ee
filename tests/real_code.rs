//! What real sources have in their loops besides arithmetic: error exits, and calls to the library.

use motzkin::{
    Options, c,
    explain::{Explanation, explain},
};

const DECLARATIONS: &str = "#include <assert.h>
#include <stdio.h>
#include <string.h>
void fail(const char *file, int line);
struct pair { double re, im; };
struct padded { char c; double x; };
static struct pair swapped(struct pair z) { return (struct pair){z.im, z.re}; }
struct point { float x, y, z; };
static void clear(void *bytes, size_t size) { memset(bytes, 0, size); }
static void report(const char *message) { puts(message); }
_Noreturn void die(int code);
#define CHECK(x) do { if (!(x)) fail(__FILE__, __LINE__); } while (0)
";

/// The code of each nest in a function with this body.
fn codes(body: &str) -> Vec<&'static str> {
    let source = format!(
        "{DECLARATIONS} void f(int n, int m, int room, double *a, double *b, void (*hook)(void)) {{ {body} }}"
    );
    let unit = c::read("k.c".as_ref(), source.as_bytes(), &c::Options::self_contained()).unwrap();
    let options = Options { always: true, ..Options::default() };
    explain(&unit, &options).nests.iter().map(|nest| nest.code).collect()
}

/// The same for a nest of two loops with this statement in it.
fn with(statement: &str) -> Vec<&'static str> {
    let update = "a[i * m + j] += 1;";
    codes(&format!(
        "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) {{ {statement} {update} }}"
    ))
}

#[test]
fn an_error_exit_that_the_check_can_rule_out_is_no_obstacle() {
    let exits = [
        "assert(i < room);",
        "CHECK(i + j < room);",
        "if (i >= room) return;",
        "if (room < 0) { puts(\"no room\"); die(1); }",
        "if (room) hook();",
    ];
    for exit in exits {
        assert_eq!(with(exit), ["rewritten"], "{exit}");
    }
}

#[test]
fn a_call_that_surely_or_unpredictably_happens_is_named() {
    assert_eq!(with("putchar('.');"), ["effect"]);
    assert_eq!(with("if (i > 0) putchar(',');"), ["effect"]);
    assert_eq!(with("if (i % 8 == 0) hook();"), ["indirect-call"]);
    assert_eq!(with("CHECK(b[i] > 0);"), ["call"]);
    assert_eq!(with("if (b[i] < 0) die(1);"), ["side-exit"]);
}

#[test]
fn an_inner_nest_is_not_staked_on_a_branch_that_may_well_be_taken() {
    let inner = "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[i * m + j] += t;";
    let around = |branch| codes(&format!("for (int t = 0; t < n; t++) {{ {branch} {inner} }}"));
    assert_eq!(around("if (room) puts(\"step\");"), ["effect", "rewritten"]);
    assert_eq!(around("if (room) die(1);"), ["rewritten"]);
}

#[test]
fn calls_on_bytes_are_loops_over_elements() {
    let rows = |call| codes(&format!("for (int i = 0; i < n; i++) {call};"));
    assert_eq!(rows("memset(a + i * m, 0, m * sizeof *a)"), ["rewritten"]);
    assert_eq!(rows("memcpy(a + i * m, b + i * m, room)"), ["rewritten"]);
    assert_eq!(rows("memmove(a + i * m, b + i * m, m * sizeof *a)"), ["rewritten"]);
    assert_eq!(rows("memmove(a + 1, a, m * sizeof *a)"), ["shift"]);
    assert_eq!(rows("memset(a + i * m, 1, m * sizeof *a)"), ["call"]);
    assert_eq!(rows("memcpy(a + i, &room, sizeof room)"), ["call"]);
    assert!(codes("memset(a, 0, n * sizeof *a);").is_empty());
}

#[test]
fn calls_on_structures_are_loops_over_their_members() {
    let rows = |ty, call| {
        codes(&format!(
            "struct {ty} *p = (void *)a, *q = (void *)b; for (int i = 0; i < n; i++) {call};"
        ))
    };
    for ty in ["pair", "point"] {
        assert_eq!(rows(ty, "memset(p + i * m, 0, m * sizeof *p)"), ["rewritten"], "{ty}");
        assert_eq!(rows(ty, "memmove(p + i * m, q + i * m, m * sizeof *p)"), ["rewritten"], "{ty}");
        assert_eq!(rows(ty, "memmove(p + 1, p, m * sizeof *p)"), ["shift"], "{ty}");
        assert_eq!(rows(ty, "memset(p + i * m, 1, m * sizeof *p)"), ["call"], "{ty}");
    }
    assert_eq!(rows("padded", "memset(p + i * m, 0, m * sizeof *p)"), ["call"]);
}

#[test]
fn an_inner_nest_is_not_staked_on_an_array_that_has_two_types() {
    let clear = "clear(a + t * m, m * sizeof *a);";
    let inner = "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[t * m + j] += b[i];";
    assert_eq!(codes(&format!("for (int t = 0; t < n; t++) {clear}")), ["rewritten"]);
    let both = codes(&format!("for (int t = 0; t < n; t++) {{ {clear} {inner} }}"));
    assert_eq!(both, ["punned", "rewritten"]);
    assert_eq!(with("if (room) ((float *)b)[j] = 1; else b[j] = 1;"), ["rewritten"]);
}

#[test]
fn a_call_is_blamed_and_not_its_string() {
    assert_eq!(with("if (b[i] < 0) report(\"negative\");")[0], "call");
}

#[test]
fn a_step_may_be_any_value_that_the_nest_does_not_change() {
    let around =
        |head| codes(&format!("for ({head}) for (int j = 0; j < m; j++) *b++ = a[i + j];"));
    assert_eq!(around("int i = 0; i + 2 <= n; i += room"), ["rewritten"]);
    assert_eq!(around("unsigned i = 1; n > i; i += room"), ["rewritten"]);
    assert_eq!(around("short i = 0; i < n; i += room")[0], "uncounted");
    assert_eq!(around("int i = 0; i < n; i += *(int *)a")[0], "uncounted");
    let all = "for (int i = 0; i < n; i += room) for (int j = 0; j < m; j += room)";
    assert_eq!(codes(&format!("{all} b[i / room * m + j / room] = a[i];")), ["rewritten"]);
    assert_eq!(codes(&format!("for (int t = 0; t < n; t++) {all} *b++ = a[i];")), ["rewritten"]);
}

#[test]
fn the_number_of_a_line_is_never_computed_with() {
    assert_eq!(with("b[j] = __LINE__;"), ["unsupported"]);
}

#[test]
fn a_small_structure_is_copied_by_its_members() {
    let copy = |ty| with(&format!("(({ty} *)b)[j] = (({ty} *)b)[i];"));
    assert_eq!(copy("struct pair"), ["rewritten"]);
    assert_eq!(copy("struct padded"), ["unsupported"]);
}

#[test]
fn a_small_structure_is_a_value() {
    let values = [
        "struct padded p = {1, b[i]}, q = p; b[j] = q.x;",
        "b[j] = swapped((struct pair){.im = b[i]}).re;",
        "struct pair p = {0}; p = i > j ? p : swapped(p); b[j] = p.im;",
    ];
    for value in values {
        assert_eq!(with(value), ["rewritten"], "{value}");
    }
    assert_eq!(with("struct pair *p = &(struct pair){1, 2}; b[j] = p->re;"), ["unsupported"]);
    assert_eq!(with("struct pair p[2] = {1, 2, 3, 4}; b[j] = p[1].re;"), ["unsupported"]);
    assert_eq!(with("int none[2048][2048][2048][0] = {};"), ["unsupported"]);
}

#[test]
fn a_loop_may_be_skipped_for_a_zero_that_the_nest_does_not_change() {
    let guarded = |test: &str| {
        let inner = "for (int j = 0; j < m; j++) a[j * n + i] += 1;";
        codes(&format!("for (int i = 0; i < n; i++) {{ double t = 2 * b[i]; {test} {inner} }}"))
    };
    for test in ["if (b[i] != 0)", "if (t == 0) continue;", "if (t || b[i + 1])"] {
        assert_eq!(guarded(test), ["rewritten"], "{test}");
    }
    for test in ["if (a[i] != 0)", "if (t > 0)", "if (t == 0)", "if (i) t = a[0]; if (t != 0)"] {
        assert_eq!(guarded(test), ["guarded-loop", "rewritten"], "{test}");
    }
}

/// The explanation of a nest that calls through `shape`, after these definitions.
fn through_pointer(definitions: &str) -> Explanation {
    let source = format!(
        "int puts(const char *); {definitions}
        void f(int n, double *a, double (*shape)(double)) {{
          for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i * n + j] = shape(a[i * n + j]);
        }}"
    );
    let unit = c::read("k.c".as_ref(), source.as_bytes(), &c::Options::self_contained()).unwrap();
    explain(&unit, &Options { always: true, ..Options::default() }).nests.remove(0)
}

#[test]
fn a_pointer_is_guessed_to_lead_to_the_few_plain_functions_that_fit() {
    let define =
        |k| format!("static double g{k}(double x) {{ return x + {k}; }} void *p{k} = g{k};");
    let several = |count| (0..count).map(define).collect::<String>();
    let nest = through_pointer(&several(2));
    assert_eq!(nest.code, "rewritten");
    assert_eq!(nest.checks, ["`(shape == g0) || n < 1 || (shape == g1)`"]);
    assert_eq!(through_pointer(&several(4)).code, "rewritten");

    let unfit = [
        several(5),
        "double g(double x) { return x; }".to_owned(),
        "double g(double x) { return x; } double g(double) __attribute__((weak)); void *p = g;"
            .to_owned(),
        "inline double g(double x) { return x; } void *p = g;".to_owned(),
        "static double g(double x) { return x; } typedef __typeof__(g) shaper;".to_owned(),
        "static double g(double x) { return x; } static inline void *h() { return g; }".to_owned(),
        "extern int k; static double g(double x) { return k * x; } void *p = g;".to_owned(),
        "float g(float x) { return x; } void *p = g;".to_owned(),
        "double g(double x) { return puts(\"\"); } void *p = g;".to_owned(),
        "__attribute__((weak)) double g(double x) { return x; } void *p = g;".to_owned(),
    ];
    for definitions in unfit {
        assert_eq!(through_pointer(&definitions).code, "indirect-call", "{definitions}");
    }
}

#[test]
fn a_function_is_not_inlined_past_a_pragma_that_changes_its_rounding() {
    let plain = "static double g(double x) { return x * x + 1; } void *p = g;";
    let pragma = "\n#pragma GCC optimize(\"fp-contract=off\")\n";
    assert_eq!(through_pointer(&format!("{pragma}{plain}")).code, "rewritten");
    assert!(through_pointer(&format!("{plain}{pragma}")).summary.contains("other pragmas"));
}
