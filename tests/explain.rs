//! What `explain` says, and how requests steer the optimiser.

mod common;

use std::fs;

use common::{MATMUL, command, complaint, folder_with, printed, read, run};
use expect_test::expect;
use motzkin::{
    Options,
    explain::{Explanation, Verdict, explain},
};
use serde_json::Value;

/// A nest on line 2 that gains, and its twin on line 4, which would join it in one region.
const TWINS: &str = "void twins(int n, double a[n][n], double b[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] *= 2;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) b[i][j] *= 2;
}
";

const SHEAR: &str = "void shear(int n, double a[n][n]) {
#pragma motzkin tile(16, 16)
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      a[i][j] = a[i - 1][j + 1] * 2;
}
";

fn explained(source: &str) -> (String, Vec<Explanation>) {
    let unit = read(source);
    let explained = explain(&unit, &Options::default());
    assert_eq!(explained.text, motzkin::optimise(&unit, &Options::default()).text);
    (String::from_utf8(explained.text).unwrap(), explained.nests)
}

fn outcomes(nests: &[Explanation]) -> Vec<(u32, &str)> {
    nests.iter().map(|nest| (nest.nest.location.line, nest.code)).collect()
}

fn with_line(source: &str, number: usize, line: &str) -> String {
    let mut lines: Vec<_> = source.lines().collect();
    lines.insert(number - 1, line);
    lines.join("\n")
}

#[test]
fn the_check_is_in_the_words_of_the_source() {
    let (_, nests) = explained(
        "struct image { int width, height; float *pixels; };
        void copy(struct image *to, float *from) {
          for (int x = 0; x < to->width; x++)
            for (int y = 0; y < to->height; y++)
              to->pixels[y * to->width + x] = from[y * to->width + x] + 1;
        }",
    );
    let checks = nests[0].checks.join("\n");
    assert!(checks.contains("`to->pixels` does not overlap `from` or `to`"), "{checks}");
    assert!(checks.contains("to->width * to->height"), "{checks}");
}

#[test]
fn a_cause_is_given_once_with_advice() {
    let (_, nests) = explained(
        "void f(int n, int *a) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) a[i] += note(j);
        }",
    );
    assert_eq!(outcomes(&nests), [(2, "call")]);
    assert_eq!(nests[0].causes[0].excerpt.text, "note(j)");
    assert!(nests[0].advice.as_ref().unwrap().contains("move the call"));
}

/// The first explanation of a function with this body.
fn first_of(body: &str) -> Explanation {
    let source = format!("void send_request(int); void f(int n, int s, double *a) {{ {body} }}");
    explained(&source).1.remove(0)
}

#[test]
fn the_marks_are_on_the_parts_of_a_loop_that_are_at_fault() {
    let outer = "for (int i = 0; i < n; i++)";
    let cases: [(&str, &str, &[&str]); 8] = [
        (&format!("{outer} for (int j = 0; j < i * i; j++) a[j]++;"), "bound", &["j < i * i"]),
        (&format!("{outer} for (int j = i * i; j < n; j++) a[j]++;"), "bound", &["i * i"]),
        ("for (int j = 0; j < n; j += j + s) a[j]++;", "uncounted", &["j < n", "j += j + s"]),
        ("do a[0] /= 2; while (a[0] > 1);", "data-test", &["a[0] > 1"]),
        ("while (a[0] > 1) a[0] /= 2;", "data-test", &["a[0] > 1"]),
        (&format!("{outer} {{ if (a[i] < 0) break; a[i]++; }}"), "data-test", &["break;"]),
        (&format!("{outer} a[i] += a[i ^ s];"), "no-gain", &["a[i ^ s]"]),
        (&format!("{outer} while (a[i] > 1) a[i]--;"), "no-gain", &["while (a[i] > 1) a[i]--;"]),
    ];
    for (body, code, expected) in cases {
        let nest = first_of(body);
        let marked: Vec<_> = nest.causes.iter().map(|it| it.excerpt.text.as_str()).collect();
        assert_eq!((nest.code, &marked[..]), (code, expected), "{body}");
    }
}

#[test]
fn the_advice_follows_the_obstacle_and_not_the_names_in_it() {
    let code = |statement| first_of(&format!("for (int i = 0; i < n; i++) {statement}")).code;
    assert_eq!(code("send_request(i);"), "call");
    assert_eq!(code("a[i] = missing;"), "undeclared");
    assert_eq!(code("__asm__(\"nop\");"), "assembly");
}

#[test]
fn a_misspelt_pragma_is_refused_even_before_no_loop() {
    let folder = folder_with("k.c", "void f(int *a) {\n#pragma motzkin of\n  a[0] = 1;\n}\n");
    let message = complaint(&folder, "opt k.c");
    assert!(message.contains("found `of`") && message.contains("k.c:2:1"), "{message}");
}

#[test]
fn a_pragma_reaches_its_nest_or_is_refused() {
    let codes = |source: &str| {
        let source = source
            .replace("HEAD", "(int n, double a[n][n])")
            .replace("NEST", "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j]++;")
            .replace("OFF", "\n#pragma motzkin off\n");
        explained(&source).1.iter().map(|nest| nest.code).collect::<Vec<_>>()
    };
    assert_eq!(codes("void f HEAD { OFF int unused[] = {0}; NEST }"), ["off"]);
    assert_eq!(codes("void f HEAD { OFF rows: NEST }"), ["off"]);
    assert_eq!(codes("void f HEAD OFF { NEST } void g HEAD { NEST }"), ["off", "rewritten"]);
    assert_eq!(codes("void f HEAD { OFF n--; NEST }"), ["bad-request", "rewritten"]);
    assert_eq!(codes("void f HEAD { { n--; OFF } NEST }"), ["bad-request", "rewritten"]);
    assert_eq!(codes("void f HEAD { OFF } void g HEAD { NEST }"), ["bad-request", "rewritten"]);
    let unread = "void f HEAD { EACH(row) { OFF NEST } } void g HEAD { NEST }";
    assert_eq!(codes(unread), ["not-read", "rewritten"]);
}

#[test]
fn a_long_line_is_quoted_in_part_and_keeps_its_columns() {
    let function =
        |k| format!("/* é */ void f{k}(int n) {{ for (int i = 0; i < n; i++) g{k}(i); }} ");
    let source: String = (0..50).map(function).collect();
    assert!(explained(&source).1.iter().all(|it| it.nest.line.chars().count() <= 500));
    let text = printed(&folder_with("k.c", &source), "explain k.c");
    let column = source[..source.find("g40(").unwrap()].chars().count() + 1;
    let shown = text.split("\n\n").find(|it| it.contains("`g40`")).unwrap();
    assert!(shown.contains(&format!("k.c:1:{column}\n")), "{shown}");
    let lines: Vec<_> = shown.lines().skip(1).collect();
    let column_of = |line: &str, text| line[..line.find(text).unwrap()].chars().count();
    assert_eq!(column_of(lines[1], "g40(i)"), column_of(lines[2], "^^^^^^"), "{lines:?}");
}

#[test]
fn a_pragma_turns_off_its_own_nest_alone() {
    assert_eq!(outcomes(&explained(TWINS).1), [(2, "rewritten")]);
    let off = |line| explained(&with_line(TWINS, line, "#pragma motzkin off"));
    assert_eq!(outcomes(&off(2).1), [(3, "off"), (5, "rewritten")]);
    assert_eq!(outcomes(&off(4).1), [(2, "rewritten"), (5, "off")]);
    assert_eq!(off(1).0, with_line(TWINS, 1, "#pragma motzkin off"));
    let skipped = with_line(TWINS, 1, "#if 0\n#pragma motzkin off\n#endif");
    assert_eq!(outcomes(&explained(&skipped).1), [(5, "rewritten")]);
}

#[test]
fn a_flag_does_what_the_pragma_does() {
    let folder = folder_with("k.c", TWINS);
    let codes = |flags: &str| {
        let json = printed(&folder, &format!("explain k.c --json {flags}"));
        let nests: Vec<Value> = serde_json::from_str(&json).unwrap();
        nests.iter().map(|nest| nest["code"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(codes("--off 2"), ["off", "rewritten"]);
    assert_eq!(codes("--off k.c:4"), ["rewritten", "off"]);
    assert_eq!(codes("--off ./k.c:4"), ["rewritten", "off"]);
    assert_eq!(printed(&folder, "opt k.c --off twins"), TWINS);
    assert!(complaint(&folder, "opt k.c --off 6").contains("`6` is neither"));
    assert_eq!(run(&folder, "opt k.c --tile 8,x").status.code(), Some(2));

    let schedule = printed(&folder, "schedule k.c --tile 4=24,56");
    let (first, second) = schedule.split_once("k.c:4:3").unwrap();
    assert!(
        !first.contains("/24") && second.contains("/24") && second.contains("/56"),
        "{schedule}"
    );
}

#[test]
fn a_pragma_names_the_machine() {
    let tuned =
        |name| explained(&with_line(MATMUL, 1, &format!("#pragma motzkin machine({name})")));
    assert!(tuned("avx512").0.contains("__vector_size__(64)"));
    assert!(!tuned("sse2").0.contains("__vector_size__(64)"));
    let (_, nests) = tuned("abacus");
    assert_eq!(nests[0].verdict, Verdict::Refused);
    assert!(nests[0].summary.contains("`abacus` is none of avx512"));
}

#[test]
fn illegal_tiles_are_refused_with_the_dependence() {
    let folder = folder_with("k.c", SHEAR);
    let message = complaint(&folder, "opt k.c -o out.c");
    assert!(!folder.path().join("out.c").exists());
    assert_eq!(complaint(&folder, "verify k.c"), message);
    let lines: Vec<_> = message.lines().filter(|line| !line.contains("= note")).collect();
    expect![[r#"
        refused: these tiles would reverse a read-after-write dependence on `a` with distance (1, -1)
         --> k.c:3:3
          |
        3 |   for (int i = 1; i < n; i++)
          |   --------------------------- in `shear`
          |
         ::: k.c:5:7
          |
        5 |       a[i][j] = a[i - 1][j + 1] * 2;
          |       ^^^^^^^   ^^^^^^^^^^^^^^^ a later iteration reads it here
          |       |
          |       this writes an element
          |
          = help: give the loop over `j` the size 0, or let the optimiser choose: it can skew

        motzkin: a request was refused"#]].assert_eq(&lines.join("\n"));
    assert_eq!(explained(&SHEAR.replace("16, 16", "16, 0")).1[0].verdict, Verdict::Rewritten);
}

#[test]
fn line_ends_and_accents_do_not_move_the_marks() {
    let plain =
        "void f(int n, int *a) {\n\t/* cafe */ for (int i = 0; i < n; i++) note(a[i]);\n}\n";
    let marked = format!("\u{feff}{}", plain.replace('\n', "\r\n").replace("cafe", "café"));
    let [plain, marked] =
        [plain, &marked].map(|it| printed(&folder_with("k.c", it), "explain k.c"));
    assert!(plain.contains("-^^^^^^^^^^-"), "{plain}");
    assert_eq!(marked.replace('é', "e"), plain);
}

#[test]
fn a_bad_file_does_not_hide_the_others() {
    let folder = folder_with("k.c", MATMUL);
    fs::write(folder.path().join("bad.c"), "int (").unwrap();
    let output = run(&folder, "explain bad.c k.c");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).ends_with("1 of 1 nest rewritten\n"));
    assert!(output.stderr.starts_with(b"motzkin: bad.c:1:"));
}

#[test]
fn colour_is_for_those_who_ask() {
    let folder = folder_with("k.c", MATMUL);
    let mut forced = command(folder.path(), "explain k.c");
    let forced = forced.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap();
    assert!(forced.stdout.contains(&0x1b));
    assert!(!printed(&folder, "explain k.c").contains('\x1b'));
}

#[test]
fn tables_of_rows_conditionals_and_idle_labels_are_modelled() {
    let codes = |source| explained(source).1.iter().map(|nest| nest.code).collect::<Vec<_>>();
    let tables = include_str!("../bench/kernels/traps/row_tables.c");
    assert_eq!(codes(tables), ["rewritten", "guarded-base", "rewritten"]);
    let checks = explained(tables).1[0].checks.join("\n");
    assert!(checks.contains("no two of the rows of `to` overlap"), "{checks}");
    let labels = include_str!("../bench/kernels/traps/choices_and_labels.c");
    assert_eq!(codes(labels), ["rewritten", "rewritten", "jump"]);
}

#[test]
fn a_nest_that_is_always_too_small_gets_no_code() {
    assert_eq!(outcomes(&explained(&TWINS.replace("< n", "< 300")).1), [(2, "rewritten")]);
    assert_eq!(outcomes(&explained(&TWINS.replace("< n", "< 8")).1), [(2, "no-gain")]);
}
