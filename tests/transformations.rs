//! Each transformation fires on the nests that it is for, passes the checker, and keeps their results.

mod common;

use common::read;
use motzkin::{
    Machine, Options, Rewrite, c,
    deps::{self, Dependences},
    ir::{
        ExprKind, Program, Scalar,
        interpret::{Interpreter, Value},
    },
    schedule::Step,
    scop::{
        Region, Scop,
        tree::{Annotation, Node},
    },
    verify::{Trials, compare, verify, without_thresholds},
};

const TRIALS: Trials = Trials { n_calls: 10, max_steps: 20_000, seed: 0 };

fn tuned() -> Options {
    Options { machine: Machine::AVX512, ..Options::default() }
}

/// The first plan for the source's last nest, once the interpreter has found no fault in it.
fn verified(source: &str, options: &Options) -> Rewrite {
    let unit = read(source);
    let (_, region) = motzkin::find_regions(unit.program()).pop().unwrap();
    let rewrite = motzkin::rewrite(&region.unwrap(), options).unwrap();
    assert!(rewrite.dropped.is_none(), "{:?}", rewrite.dropped);
    let reports = verify(unit.program(), options, &TRIALS);
    let ran_new_code = reports.iter().map(|it| it.verdict.as_ref().unwrap().n_new[0]).sum::<u32>();
    assert!(ran_new_code > 0);
    rewrite
}

fn steps(source: &str) -> Vec<Step> {
    verified(source, &tuned()).plan.steps
}

fn element_of(scop: &Scop, name: &str) -> Scalar {
    scop.arrays.iter().find(|array| &*array.name == name).unwrap().element
}

#[test]
fn repeated_sweeps_in_place_run_on_a_sheared_grid() {
    let steps = steps(
        "void f(int t, int n, double a[n][n], double b[n][n]) {
           for (int s = 0; s < t; s++)
             for (int i = 1; i < n - 1; i++)
               for (int j = 1; j < n - 1; j++)
                 a[i][j] = (a[i - 1][j + 1] + a[i][j - 1] + a[i + 1][j] + b[i][j]) / 3;
         }",
    );
    assert!(steps.contains(&Step::Shearing) && steps.contains(&Step::Vectorisation), "{steps:?}");
}

#[test]
fn a_statement_that_drifts_away_from_a_stencil_keeps_it_from_being_tiled_in_time() {
    let is_skewed = |place: &str| {
        let unit = read(&format!(
            "void f(int t, int n, float *restrict x, float *restrict y) {{
               for (int s = 0; s < t; s++) {{
                 for (int i = 1; i < n; i++) y[i] = x[i - 1] + x[i] + x[i + 1];
                 float pulse = 1, more = 2;
                 if (s % 3 == 0) pulse = more;
                 y[{place}] += pulse;
                 for (int i = 1; i < n; i++) x[i] = (y[i - 1] + y[i + 1]) / 4;
               }}
             }}"
        ));
        let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
        let plan = motzkin::rewrite(&region, &tuned()).map(|it| it.plan.steps).unwrap_or_default();
        plan.contains(&Step::Skewing) && plan.contains(&Step::Tiling)
    };
    assert!(is_skewed("1") && !is_skewed("s"));
}

#[test]
fn overwritten_pivots_are_copied_and_a_conditional_store_stays_conditional() {
    let steps = steps(
        "void f(int n, unsigned d[n][n]) {
           for (int k = 0; k < n; k++)
             for (int i = 0; i < n; i++)
               for (int j = 0; j < n; j++)
                 if (d[i][k] - d[k][j] < d[i][j]) d[i][j] = d[i][k] - d[k][j];
         }",
    );
    assert!(steps.contains(&Step::PivotCopies) && steps.contains(&Step::Jamming), "{steps:?}");
}

#[test]
fn conditional_reads_of_a_table_do_not_keep_it_from_vectors() {
    let steps = steps(
        "void f(int n, int m, const char *a, const char *b, unsigned char l[n + 1][m + 1]) {
           for (int i = 1; i <= n; i++)
             for (int j = 1; j <= m; j++)
               if (a[i - 1] == b[j - 1]) l[i][j] = l[i - 1][j - 1] + 1;
               else l[i][j] = l[i - 1][j] > l[i][j - 1] ? l[i - 1][j] : l[i][j - 1];
         }",
    );
    assert!(
        steps.contains(&Step::Speculation) && steps.contains(&Step::Vectorisation),
        "{steps:?}"
    );
}

#[test]
fn a_running_maximum_does_not_hold_back_the_table_that_feeds_it() {
    let steps = steps(
        "unsigned f(int n, int m, unsigned h[n][m]) {
           unsigned best = 0;
           for (int i = 1; i < n; i++)
             for (int j = 1; j < m; j++) {
               unsigned up = h[i - 1][j] * 3, left = h[i][j - 1] * 5;
               unsigned here = (up > left ? up : left) * 7 ^ h[i - 1][j - 1];
               h[i][j] = here;
               if (here > best) best = here;
             }
           return best;
         }",
    );
    assert!(steps.contains(&Step::Regrouping), "{steps:?}");
}

#[test]
fn the_ready_terms_of_an_interval_come_apart_from_the_others() {
    let plan = verified(
        "#define MAX(a, b) ((a) > (b) ? (a) : (b))
         void f(int n, unsigned t[n][n]) {
           for (int i = n - 1; i >= 0; i--)
             for (int j = i + 1; j < n; j++) {
               t[i][j] = MAX(t[i][j], t[i][j - 1]);
               for (int k = i + 1; k < j; k++) t[i][j] = MAX(t[i][j], t[i][k] + t[k + 1][j]);
             }
         }",
        &tuned(),
    )
    .plan;
    assert!(plan.steps.contains(&Step::Splitting), "{:?}", plan.steps);
}

#[test]
fn a_range_of_terms_that_reads_its_own_result_keeps_its_place() {
    let unit = read(
        "void f(int n, unsigned t[n][n]) {
           for (int i = 0; i < n; i++) {
             t[i][i] |= t[i][0] >> 1;
             for (int k = 0; k < n; k++) t[i][i] |= t[i][k] << 1;
           }
         }",
    );
    let scop = motzkin::find_regions(unit.program()).remove(0).1.unwrap().scop;
    let prepared = scop.prepared(&Default::default()).unwrap();
    assert_eq!(prepared.schedule.to_string(), scop.schedule.to_string());
}

#[test]
fn clamped_borders_come_apart_from_the_interior() {
    let steps = steps(
        "static int clamp(int v, int last) { return v < 0 ? 0 : v > last ? last : v; }
         void f(int h, int w, const float *in, float *out) {
           for (int y = 0; y < h; y++)
             for (int x = 0; x < w; x++) {
               float sum = 0;
               for (int u = -1; u <= 1; u++)
                 for (int v = -1; v <= 1; v++) sum += in[clamp(y + u, h - 1) * w + clamp(x + v, w - 1)];
               out[y * w + x] = sum;
             }
         }",
    );
    assert!(steps.contains(&Step::Splitting) && steps.contains(&Step::Vectorisation), "{steps:?}");
}

#[test]
fn a_sum_is_as_narrow_as_the_length_of_its_loop_allows() {
    let sum_of = |taps: u32| {
        let source = format!(
            "void f(int n, int m, const unsigned char *in, unsigned char *out) {{
               for (int x = 0; x < m; x++)
                 for (int y = 0; y < n; y++) {{
                   int sum = 0;
                   for (int k = 0; k < {taps}; k++) sum += in[(y + k) * m + x];
                   out[y * m + x] = sum / {taps};
                 }}
             }}"
        );
        element_of(&verified(&source, &tuned()).plan.scop, "sum")
    };
    // 257 · 255 is the greatest value of 16 bits.
    assert_eq!([sum_of(7), sum_of(257), sum_of(258)], [Scalar::U16, Scalar::U16, Scalar::I32]);
}

#[test]
fn an_invariant_factor_is_computed_once() {
    let plan = verified(
        "void f(int n, double alpha, double a[n][n], double b[n][n], double c[n][n]) {
           for (int i = 0; i < n; i++)
             for (int j = 0; j < n; j++)
               for (int k = 0; k < n; k++) c[i][j] += alpha * a[k][i] * b[k][j];
         }",
        &tuned(),
    )
    .plan;
    assert_eq!(element_of(&plan.scop, "table"), Scalar::F64);
}

#[test]
fn interleaved_channels_keep_their_results_on_any_number_of_threads() {
    for parallel in [false, true] {
        let source = "void f(int h, int w, const short *in, short *out) {
           for (int c = 0; c < 3; c++)
             for (int x = 1; x < w; x++)
               for (int y = 0; y < h; y++)
                 out[(y * w + x) * 3 + c] = in[(y * w + x) * 3 + c] - in[(y * w + x - 1) * 3 + c];
         }";
        let steps = verified(source, &Options { parallel, ..tuned() }).plan.steps;
        assert!(steps.contains(&Step::Vectorisation), "{steps:?}");
    }
}

#[test]
fn stencils_on_threads_keep_their_results() {
    let source = "void f(int t, int n, double a[n][n], double b[n][n]) {
       for (int s = 0; s < t; s++) {
         for (int i = 1; i < n - 1; i++)
           for (int j = 1; j < n - 1; j++) b[i][j] = a[i - 1][j] + a[i + 1][j] - a[i][j + 1];
         for (int i = 1; i < n - 1; i++)
           for (int j = 1; j < n - 1; j++) a[i][j] = b[i - 1][j] - b[i + 1][j] + b[i][j - 1];
       }
     }";
    let steps = verified(source, &Options { parallel: true, ..tuned() }).plan.steps;
    assert!(steps.contains(&Step::Threading) && steps.contains(&Step::Skewing), "{steps:?}");
}

/// The source's one function with its nest regrouped, at all sizes.
fn regrouped(source: &str, options: &Options) -> Program {
    let unit = read(source);
    let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    let plan = motzkin::rewrite(&region, options).unwrap().plan;
    assert!(plan.steps.contains(&Step::Regrouping), "{:?}", plan.steps);
    assert_eq!(plan.steps.contains(&Step::Threading), options.parallel);
    unit.program().with_replacements(&[without_thresholds(&region, &plan).unwrap()])
}

/// The result of `f(n, values)` on three threads.
fn call(program: &Program, element: Scalar, values: &[Value]) -> Value {
    let mut interpreter = Interpreter::new(program);
    interpreter.n_threads = 3;
    let size = u64::from(element.bytes());
    let start = interpreter.memory.allocate(size * values.len() as u64);
    for (i, value) in (0..).zip(values) {
        interpreter.memory.store(start + i * size, element, *value).unwrap();
    }
    let arguments = [Value::Int(values.len() as i128), Value::Int(start.into())];
    interpreter.call(program.functions.last_idx(), &arguments).unwrap().unwrap()
}

const FLOAT_SUM: &str = "float f(int n, const float *x) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i];
  return sum;
}";

#[test]
fn a_floating_point_sum_is_regrouped_only_on_request() {
    for parallel in [false, true] {
        let output = motzkin::optimise(&read(FLOAT_SUM), &Options { parallel, ..tuned() });
        assert_eq!(output.text, FLOAT_SUM.as_bytes());
    }
}

/// In any order, the error of a sum of `n` terms is at most `(n − 1) u / (1 − (n − 1) u)` times the
/// sum of their magnitudes (Higham, "Accuracy and Stability of Numerical Algorithms", §4.2).
#[test]
fn a_regrouped_sum_stays_within_the_error_bound() {
    let mut random = fastrand::Rng::with_seed(1);
    for parallel in [false, true] {
        let program = regrouped(FLOAT_SUM, &Options { parallel, reassociate: true, ..tuned() });
        for n in [1, 15, 16, 17, 64, 65, 300, 9001] {
            let sum = |terms: &[f32]| {
                let values: Vec<Value> = terms.iter().map(|&it| Value::Float(it.into())).collect();
                let Value::Float(sum) = call(&program, Scalar::F32, &values) else { panic!() };
                sum
            };
            let terms: Vec<f32> = (0..n).map(|_| 2.0 * random.f32() - 1.0).collect();
            let exact: f64 = terms.iter().map(|&it| f64::from(it)).sum();
            let magnitude: f64 = terms.iter().map(|&it| f64::from(it.abs())).sum();
            let roundings = f64::from(n - 1) * f64::from(f32::EPSILON) / 2.0;
            assert!(
                (sum(&terms) - exact).abs() <= magnitude * roundings / (1.0 - roundings),
                "{n}"
            );
            // Whole numbers add exactly, so a lost or repeated term shows.
            let whole: Vec<f32> = (0..n).map(|_| f32::from(random.u8(1..))).collect();
            assert_eq!(sum(&whole), whole.iter().map(|&it| f64::from(it)).sum::<f64>(), "{n}");
        }
    }
}

#[test]
fn parts_of_an_integer_sum_may_overflow_where_the_whole_does_not() {
    let source = "int f(int n, const int *x) {
      int sum = 0;
      for (int i = 0; i < n; i++) sum += x[i];
      return sum;
    }";
    let program = regrouped(source, &Options { parallel: true, ..tuned() });
    let terms =
        (0..9001).map(|i| Value::Int(if i % 2 == 0 { 2_000_000_000 } else { -2_000_000_000 }));
    assert_eq!(call(&program, Scalar::I32, &Vec::from_iter(terms)), Value::Int(2_000_000_000));
}

#[test]
fn the_checker_lets_a_reducing_loop_carry_nothing_but_its_accumulators() {
    let passes = |body: &str| {
        let source = format!(
            "float f(int n, float *restrict x, float *restrict y) {{
               float sum = 0;
               for (int i = 0; i < n; i++) {{ {body} }}
               return sum;
             }}"
        );
        let scop = motzkin::find_regions(read(&source).program()).remove(0).1.unwrap().scop;
        let mut plan = scop.clone();
        let Node::Band(band, _) = &mut plan.schedule.root else { panic!("{scop}") };
        band.members[0].annotation = Annotation::ReducingVector { lanes: 4, copies: 1 };
        deps::check(&scop, &Dependences::of(&scop, None).unwrap(), &plan, None).is_ok()
    };
    assert!(passes("sum += x[i]; y[i] = x[i];"));
    assert!(!passes("sum += x[i]; y[i] = sum;"));
    assert!(!passes("sum += x[i]; sum *= y[i];"));
    assert!(!passes("sum = 2 * sum + x[i];"));
    assert!(!passes("sum += x[i]; x[i + 1] = y[i];"));
}

#[test]
fn an_update_that_looks_up_its_term_by_its_own_value_is_no_reduction() {
    for body in ["h ^= t[(h + b[i]) & 255];", "if (t[h & 255]) h += b[i];"] {
        let source = format!(
            "unsigned f(int n, const unsigned *t, const unsigned char *b) {{
               unsigned h = 1;
               for (int i = 0; i < n; i++) {body}
               return h;
             }}"
        );
        let output = motzkin::optimise(&read(&source), &Options { parallel: true, ..tuned() });
        assert!(matches!(output.nests[0].outcome, Err(motzkin::Unchanged::NoGain)), "{body}");
    }
}

#[test]
fn a_load_stays_before_a_store_through_a_pointer_into_its_array() {
    let source = "void f(int n, int *restrict a, int *restrict b, const int *restrict bins) {
        for (int i = 0; i < n; i++) {
          int before = a[0];
          int *p = a + (bins[i] & 1);
          *p = i;
          b[i] = before;
        }
      }";
    verified(source, &Options { always: true, ..tuned() });
}

#[test]
fn iterations_that_share_the_buffer_of_a_local_array_are_not_called_independent() {
    let steps = steps(
        "void f(int n, int m, unsigned *a, unsigned *b) {
           for (int j = 0; j < m; j++)
             for (int i = 0; i < n; i++) {
               unsigned t[2];
               t[0] = a[i * m + j];
               t[1] = 1000 / (a[i * m + j] | 1);
               b[i * m + j] = t[i % 2];
             }
         }",
    );
    assert!(steps.contains(&Step::Expansion), "{steps:?}");
}

#[test]
fn a_jam_keeps_the_order_of_updates_from_different_parts_of_a_domain() {
    let steps = steps(
        "void f(int n, unsigned *y, unsigned *a) {
           for (int j = 0; j < n; j++)
             for (int k = 0; k < n; k++)
               if ((j + k) % 3 == 0 || j > k) y[j] = y[j] * 3 + a[k * n + j];
         }",
    );
    assert!(steps.contains(&Step::Jamming), "{steps:?}");
}

/// The region of a nest of two loops, and a plan in which the outer one has the annotation and the
/// inner one scans the given function. The checker accepts it.
fn replanned(unit: &c::Unit, annotation: Annotation, inner: &str) -> (Region, Scop) {
    let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    let mut plan = region.scop.clone();
    let members = format!("[{{ S0[i, j] -> [(i)] }}, {{ S0[i, j] -> [({inner})] }}]");
    let tree =
        format!("{{ domain: \"{}\", child: {{ schedule: {members} }} }}", plan.schedule.domain);
    plan.schedule = tree.parse().unwrap();
    let Node::Band(band, _) = &mut plan.schedule.root else { panic!("{tree}") };
    band.members[0].annotation = annotation;
    deps::check(&region.scop, &Dependences::of(&region.scop, None).unwrap(), &plan, None).unwrap();
    (region, plan)
}

#[test]
fn a_jam_follows_the_values_of_a_strided_member_and_not_their_numbers() {
    let unit = read(
        "void f(int n, unsigned a[n][n]) {
           for (int i = 0; i < n - 2; i++)
             for (int j = 0; j < n - 1; j++) a[i + 2][j] += 3 * a[i][j + 1];
         }",
    );
    let (region, plan) = replanned(&unit, Annotation::Jam(4), "i + 2j");
    let code = motzkin::lower(&region, &plan, &Default::default(), &Default::default()).unwrap();
    assert!(compare(unit.program(), region.function, &[code], &TRIALS).unwrap().n_new[0] > 0);
}

#[test]
fn blocks_of_impossible_sizes_are_errors() {
    let unit = read(
        "void f(int n, int a[n][n]) {
           for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i][j] = 0;
         }",
    );
    let vector = |lanes, copies| Annotation::Vector { lanes, copies };
    for annotation in [Annotation::Jam(0), Annotation::Jam(u32::MAX), vector(3, 1), vector(0, 1)] {
        let (region, plan) = replanned(&unit, annotation, "j");
        let code = motzkin::lower(&region, &plan, &Default::default(), &Default::default());
        assert!(matches!(code, Err(motzkin::codegen::Error::Inexpressible(_))), "{annotation}");
    }
}

#[test]
fn an_odd_machine_changes_no_result() {
    for (vector_bytes, size) in [(0, 0), (24, 1), (u32::MAX, u32::MAX)] {
        let machine = Machine { vector_bytes, registers: size, l1_bytes: size, l2_bytes: size };
        let source = "void f(int n, double a[n][n], double b[n][n], double c[n][n]) {
           for (int i = 0; i < n; i++)
             for (int j = 0; j < n; j++)
               for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
         }";
        let steps = verified(source, &Options { machine, ..Options::default() }).plan.steps;
        assert!(steps.contains(&Step::Vectorisation), "{steps:?}");
    }
}

#[test]
fn a_square_root_that_is_the_same_in_all_lanes_is_taken_only_where_the_source_takes_it() {
    let source = "double sqrt(double);
       void f(int n, double x, double a[n][n]) {
         for (int j = 0; j < n; j++)
           for (int i = 0; i < n; i++) if (a[i][j] > 0) a[i][j] = sqrt(x);
       }";
    let mut n_roots = 0;
    for stmt in &mut verified(source, &tuned()).replacement.body {
        stmt.rewrite(&mut |expr| {
            if let ExprKind::Math(call) = &expr.kind {
                assert!(matches!(call.arguments[0].kind, ExprKind::Select(..)), "{expr:?}");
                n_roots += 1;
            }
            None
        });
    }
    assert!(n_roots > 0);
}

/// The least of each window of `side` by `side` bytes, which lie `step` apart.
fn windows(side: usize, step: usize) -> String {
    format!(
        "void f(int h, int w, const unsigned char in[][4096], unsigned char out[][4096]) {{
           for (int y = 0; y < h; y++)
             for (int x = 0; x < w; x++) {{
               unsigned char least = 255;
               for (int v = 0; v < {side}; v++)
                 for (int u = 0; u < {side}; u++)
                   if (in[{step} * y + v][{step} * x + u] < least) least = in[{step} * y + v][{step} * x + u];
               out[y][x] = least;
             }}
         }}"
    )
}

fn is_rewritten(source: &str) -> bool {
    motzkin::optimise(&read(source), &tuned()).nests[0].outcome.is_ok()
}

#[test]
fn a_window_is_left_to_the_compiler_only_if_that_unrolls_it() {
    assert!(!is_rewritten(&windows(5, 1)));
    assert!(is_rewritten(&windows(9, 1)));
    assert!(is_rewritten(&windows(15, 1)));
}

#[test]
fn groups_of_neighbours_are_left_to_the_compiler() {
    assert!(!is_rewritten(&windows(2, 2)));
    assert!(!is_rewritten(&windows(3, 2)));
    assert!(!is_rewritten(&windows(4, 4)));
    for (pixels, input, output) in [("", "3 * i + c", "3 * i + r"), ("[3]", "i][c", "i][r")] {
        assert!(!is_rewritten(&format!(
            "void f(int n, const float in[]{pixels}, const float k[3][3], float out[]{pixels}) {{
               for (int i = 0; i < n; i++)
                 for (int r = 0; r < 3; r++) {{
                   float sum = 0;
                   for (int c = 0; c < 3; c++) sum += k[r][c] * in[{input}];
                   out[{output}] = sum;
                 }}
             }}"
        )));
    }
}

#[test]
fn a_search_that_keeps_the_place_of_its_best_runs_in_lanes() {
    let source = "void f(int n, int m, int cost[n][m], int *place) {
           for (int j = 0; j < m; j++) {
             int best = 1 << 30, at = 0;
             for (int i = 0; i < n; i++)
               if (cost[i][j] < best) { best = cost[i][j]; at = i; }
             place[j] = at;
           }
         }";
    let scop = verified(source, &tuned()).plan.scop;
    assert!(scop.statements.iter().all(|it| scop.lanewise(it).is_some()));
}
