//! Nests that their authors have tiled or unrolled, and the sizes below which a plan is not used.

mod common;

use std::fs;

use common::{MATMUL, folder_with, printed};

fn kernel(path: &str) -> String {
    fs::read_to_string(format!("{}/bench/kernels/{path}.c", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn output(subcommand: &str, source: &str) -> String {
    printed(&folder_with("nest.c", source), &format!("{subcommand} nest.c"))
}

/// The sizes that `explain` asks for.
fn thresholds(source: &str) -> String {
    let text = output("explain --machine avx2", source);
    let line = text.lines().find_map(|it| it.strip_suffix(", since smaller inputs gain nothing"));
    line.unwrap_or_else(|| panic!("{text}")).trim().to_owned()
}

#[test]
fn a_loop_within_a_tile_is_counted_from_the_start_of_the_tile() {
    let model = output("scops", &kernel("more/tiled_product"));
    assert!(model.contains("S0[count, count, count, i_offset, k_offset, j_offset]"), "{model}");
}

#[test]
fn a_triangular_loop_keeps_its_counter() {
    let source = "void f(int n, double a[n][n]) {
      for (int i = 0; i < n; i++) for (int j = i; j < n; j++) a[i][j] = 0;
    }";
    assert!(output("scops", source).contains("S0[i, j]"));
}

#[test]
fn the_loops_over_the_tiles_of_the_source_stay_outermost_and_plain() {
    let source = kernel("more/tiled_product");
    let schedule = output("schedule --machine avx2", &source);
    let notes = schedule.lines().map(str::trim).filter(|it| it.starts_with(['s', '#']));
    let loops: Vec<_> = notes.skip_while(|it| !it.starts_with("schedule: ")).collect();
    for (dim, line) in loops[..3].iter().enumerate() {
        assert!(line.contains(&format!("-> [(i{dim})]")), "{schedule}");
    }
    assert!(loops[3].starts_with("schedule: ") && schedule.contains("vector"), "{schedule}");
    assert!(output("verify --calls 6", &source).contains("the same"));
}

#[test]
fn an_unrolled_loop_that_a_compiler_vectorises_is_left_alone() {
    let source = "void f(int n, const double *restrict x, double s, double *restrict y) {
      for (int i = 0; i + 3 < n; i += 4) {
        y[i] += s * x[i]; y[i + 1] += s * x[i + 1]; y[i + 2] += s * x[i + 2]; y[i + 3] += s * x[i + 3];
      }
    }";
    assert_eq!(output("opt --machine avx512", source), source);
}

#[test]
fn the_remainder_of_an_unrolled_loop_does_not_set_the_thresholds() {
    let thresholds = thresholds(&kernel("more/unrolled_product"));
    assert!(thresholds.ends_with("`n * m * floord(p, 4) >= 8192`"), "{thresholds}");
}

#[test]
fn a_thin_product_runs_as_written_only_if_its_loops_are_in_a_good_order() {
    let in_good_order = thresholds(&kernel("speed/matmul_update"));
    assert!(in_good_order.starts_with("`depth >= 16`, `rows >= 8`"), "{in_good_order}");
    assert!(!thresholds(MATMUL).contains(">= 16`"));
}

#[test]
fn a_threshold_that_others_imply_is_not_tested() {
    assert_eq!(thresholds(&kernel("speed/cholesky_columns")), "`n - 1 >= 160`");
    assert_eq!(thresholds(&kernel("speed/back_substitute")).matches(">= 48").count(), 1);
}
